//! Writing the SCODE of a chain: links, calls of its routines, and the sums that they need.

use std::ops::{Deref, DerefMut};

use scode::{
    Address, Binary, Builder, Compare, Condition, Expr, For, FunctionId, Induction, ObjectId, Operand, Reduction,
    StmtKind, Subscripts, Type, Var,
};

use super::holdings::Routine;
use crate::budgets::LONGEST_PRELUDE;
use crate::mcode::Link;
use crate::select::identity;

pub struct Code<'a> {
    pub builder: Builder,
    pub hardware: &'a raw::Hardware,
    /// The routines have the numbers from here on, and then each link has the number of a function.
    pub first_routine: u32,
    /// The variables from this number on are the chain's own. One that holds a sum is written once.
    pub source_variables: usize,
    pub links: &'a mut Vec<Link>,
}

impl Deref for Code<'_> {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl DerefMut for Code<'_> {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

pub fn less(left: impl Into<Operand>, right: impl Into<Operand>) -> Condition {
    Condition::new(Compare::Less, left, right)
}

pub fn at_most(left: impl Into<Operand>, right: impl Into<Operand>) -> Condition {
    Condition::new(Compare::LessEqual, left, right)
}

pub fn equal(left: impl Into<Operand>, right: impl Into<Operand>) -> Condition {
    Condition::new(Compare::Equal, left, right)
}

pub fn nonzero(value: impl Into<Operand>) -> Condition {
    Condition::new(Compare::NotEqual, value, 0)
}

macro_rules! operators {
    ($($name:ident $operator:ident),*) => {$(
        pub fn $name(&mut self, left: impl Into<Operand>, right: impl Into<Operand>) -> Operand {
            self.binary(Binary::$operator, left, right)
        }
    )*};
}

impl Code<'_> {
    operators!(add Add, mul Mul, and And, or Or);

    pub fn sub(&mut self, left: impl Into<Operand>, right: impl Into<Operand>) -> Operand {
        let (left, right) = (left.into(), right.into());
        self.distance(left, right).map_or_else(|| self.binary(Binary::Sub, left, right), Operand::Int)
    }

    pub fn min(&mut self, left: impl Into<Operand>, right: impl Into<Operand>) -> Operand {
        self.extreme(Binary::Min, left.into(), right.into())
    }

    pub fn max(&mut self, left: impl Into<Operand>, right: impl Into<Operand>) -> Operand {
        self.extreme(Binary::Max, left.into(), right.into())
    }

    fn extreme(&mut self, operator: Binary, left: Operand, right: Operand) -> Operand {
        match self.distance(left, right) {
            Some(distance) if (distance < 0) == (operator == Binary::Min) => left,
            Some(_) => right,
            None => self.binary(operator, left, right),
        }
    }

    /// `left - right`, if both add a literal to one value, as two addresses in a block often do.
    fn distance(&self, left: Operand, right: Operand) -> Option<i64> {
        let [(base, left), (other_base, right)] = [left, right].map(|mut operand| {
            let mut offset = 0;
            for stmt in self.function.body.iter().rev().take(LONGEST_PRELUDE) {
                if let StmtKind::Assign(sum, Expr::Binary(Binary::Add, one, other)) = stmt.kind
                    && let (base, Operand::Int(literal)) | (Operand::Int(literal), base) = (one, other)
                    && operand == sum.into()
                    && sum.index() >= self.source_variables
                {
                    (operand, offset) = (base, offset + literal);
                }
            }
            (operand, offset)
        });
        (base == other_base).then_some(left - right)
    }

    /// Of a dividend that is not negative.
    pub fn quotient(&mut self, dividend: Operand, divisor: impl Into<Operand>) -> Operand {
        match divisor.into() {
            Operand::Int(power @ 1..) if power.count_ones() == 1 => {
                self.binary(Binary::ShiftRight, dividend, i64::from(power.ilog2()))
            }
            divisor => self.binary(Binary::Div, dividend, divisor),
        }
    }

    pub fn select(&mut self, condition: Condition, yes: impl Into<Operand>, no: impl Into<Operand>) -> Operand {
        self.compute(Expr::Select(condition, yes.into(), no.into()))
    }

    pub fn test(&mut self, condition: Condition) -> Operand {
        self.compute(Expr::Test(condition))
    }

    pub fn tiles(&self) -> i64 {
        self.hardware.grid.tile_count() as i64
    }

    pub fn word(&self) -> i64 {
        self.precision.word_bytes()
    }

    pub fn when(&mut self, condition: Condition, write: impl FnOnce(&mut Self)) {
        self.open();
        write(self);
        let then = self.close();
        self.push(StmtKind::If { condition, then, otherwise: Vec::new() });
    }

    /// A loop through `trips` words of `object` that lie `step` bytes apart.
    pub fn each_address(
        &mut self,
        object: ObjectId,
        start: Operand,
        step: Operand,
        trips: Operand,
        write: impl FnOnce(&mut Self, Address),
    ) {
        let at = self.variable(Type::Int);
        self.open();
        write(self, Address { object, base: at.into(), offset: 0, subscripts: Subscripts::NONE });
        let (body, inductions) = (self.close(), vec![Induction { var: at, start, step }]);
        self.push(StmtKind::For(For { trips, inductions, body, parallel: None, notes: Default::default() }));
    }

    pub fn call(&mut self, routine: Routine, arguments: &[Operand]) {
        let function = FunctionId(self.first_routine + routine as u32);
        self.push(StmtKind::Call { function, arguments: arguments.to_vec(), results: Vec::new() });
    }

    pub fn link(&mut self, link: Link, arguments: &[Operand], result: Option<Var>) {
        let position = Routine::ALL.len() + loops::numbered(self.links, link);
        let function = FunctionId(self.first_routine + position as u32);
        self.push(StmtKind::Call { function, arguments: arguments.to_vec(), results: Vec::from_iter(result) });
    }

    pub fn rank(&mut self) -> Operand {
        let rank = self.variable(Type::Int);
        self.link(Link::Rank, &[], Some(rank));
        rank.into()
    }

    /// A new variable with its present value.
    pub fn copy_of(&mut self, var: Var) -> Var {
        let ty = self.function.type_of(var.into());
        let copy = self.variable(ty);
        self.assign(copy, var);
        copy
    }

    pub fn likely(&mut self, test: Operand) -> Operand {
        if test.as_int().is_some() {
            return test;
        }
        let copy = self.variable(Type::Int);
        self.link(Link::Likely, &[test], Some(copy));
        copy.into()
    }

    pub fn identity(&self, Reduction { var, operator }: Reduction) -> Operand {
        identity(operator, self.function.type_of(var.into()), self.hardware)
    }

    /// Leaves the value so far on the first tile alone.
    pub fn start_reductions(&mut self, reductions: &[Reduction]) {
        if !reductions.is_empty() {
            let rank = self.rank();
            self.when(nonzero(rank), |code| {
                for &reduction in reductions {
                    let identity = code.identity(reduction);
                    code.assign(reduction.var, identity);
                }
            });
        }
    }

    /// Gives `var` on every tile the value that it has on the one tile where `is_chosen` holds.
    pub fn take_from_one(&mut self, is_chosen: Condition, var: Var) {
        let sum = Reduction { var, operator: Binary::Add };
        let nothing = self.identity(sum);
        self.push(StmtKind::Assign(var, Expr::Select(is_chosen, var.into(), nothing)));
        self.finish_reduction(sum);
    }

    /// Folds the tiles' parts, and gives every tile the result.
    pub fn finish_reduction(&mut self, reduction @ Reduction { var, operator }: Reduction) {
        for level in 0..self.hardware.grid.tile_count().next_power_of_two().ilog2() {
            let ty = self.function.type_of(var.into());
            let part = self.variable(ty);
            self.link(Link::Gather(level as u8), &[var.into(), self.identity(reduction)], Some(part));
            self.push(StmtKind::Assign(var, Expr::Binary(operator, var.into(), part.into())));
        }
        self.link(Link::Announce, &[var.into()], Some(var));
    }
}
