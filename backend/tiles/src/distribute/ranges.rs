//! Tells the tracer what is known before the run of each value that is no sum: its range, or the block that it points to.

use loops::Affine;
use rustc_hash::FxHashMap;
use scode::trace::{Atom, Knowledge, Polynomial, Product, Tracer};
use scode::{Binary, Condition, Expr, For, Function, ObjectId, Operand, Program, Stmt, StmtKind, Type, Var};

use super::tables::Tables;
use super::values::{Block, Ranged, Source, Value};
use crate::mcode::LoopKey;

/// `count` iterations, `step` apart.
#[derive(Clone, Copy)]
pub struct Span {
    pub first: i64,
    pub count: i64,
    pub step: i64,
}

pub struct Ranges<'a> {
    program: &'a Program,
    /// The variables that only ever point to the start of a block of one object, or nowhere.
    pub pointers: &'a FxHashMap<Var, ObjectId>,
    pub tables: Tables<'a>,
    /// The loops that run only some of their iterations.
    pub spans: Vec<(LoopKey, Span)>,
    /// The unknown that counts the iterations of each loop, as it was last entered.
    pub counters: FxHashMap<LoopKey, u32>,
    unknowns: Vec<Unknown>,
}

#[derive(Clone, Copy)]
enum Unknown {
    Any,
    /// From 0 up to, but not including, this.
    Below(i64),
    StartOf(Block),
}

impl Knowledge for Ranges<'_> {
    fn function(&self) -> &Function {
        self.program.function(self.program.entry)
    }

    fn value(&mut self, tracer: &Tracer, stmt: &Stmt, var: Var) -> Option<Polynomial> {
        (self.function().type_of(var.into()) == Type::Int).then_some(())?;
        let start_of = |object, source| Unknown::StartOf(Block { object, source });
        let unknown = match (&stmt.kind, self.pointers.get(&var)) {
            (StmtKind::Assign(_, expr), _) if let Some(value) = self.expr(tracer, expr) => return Some(value),
            (&StmtKind::Allocate { object, .. }, _) => start_of(object, Source::Allocated(self.next_number())),
            (_, Some(&object)) => start_of(object, Source::Merged(self.next_number())),
            _ => Unknown::Any,
        };
        Some(self.numbered(unknown))
    }

    fn may_run(&self, tracer: &Tracer, stmt: &Stmt, counted: &For) -> bool {
        let trips = self.span(LoopKey::of(stmt)).map(|span| span.count).or_else(|| self.literal(tracer, counted.trips));
        trips.is_none_or(|trips| trips > 0)
    }

    fn iteration(&mut self, tracer: &Tracer, stmt: &Stmt, counted: &For) -> Option<Polynomial> {
        let key = LoopKey::of(stmt);
        self.counters.insert(key, self.next_number());
        Some(match (self.span(key), self.bounds(tracer, counted.trips)) {
            (Some(span), _) => self.between(0, span.count - 1).scaled(span.step).shifted(span.first),
            (None, Some((_, most))) => self.between(0, most - 1),
            (None, None) => self.numbered(Unknown::Any),
        })
    }
}

impl<'a> Ranges<'a> {
    pub fn new(program: &'a Program, pointers: &'a FxHashMap<Var, ObjectId>) -> Ranges<'a> {
        let (spans, counters, unknowns) = Default::default();
        Ranges { program, pointers, tables: Tables::new(program), spans, counters, unknowns }
    }

    pub fn span(&self, key: LoopKey) -> Option<Span> {
        self.spans.iter().find(|(divided, _)| *divided == key).map(|&(_, span)| span)
    }

    /// The numbers grow as the program is followed.
    pub fn next_number(&self) -> u32 {
        self.unknowns.len() as u32
    }

    pub fn resolved(&self, form: &Polynomial) -> Value {
        let mut blocks = form.terms().filter_map(|(product, multiple)| Some((self.block(product)?, multiple)));
        let block = blocks.next().filter(|&(_, multiple)| multiple == 1 && blocks.next().is_none()).map(|it| it.0);
        let offset = form.mapped(|product| match product.as_atom()? {
            Atom::Unknown(number) if let Unknown::Below(count) = self.unknowns[number as usize] => {
                Some(Affine::of(Ranged { number, count }))
            }
            _ => block.and(self.block(product)).map(|_| 0.into()),
        });
        Value::new(block, offset)
    }

    fn block(&self, product: Product) -> Option<Block> {
        match product.as_atom()? {
            Atom::Table(id) => {
                Some(Block { object: self.program.tables[id.index()].object, source: Source::Table(id) })
            }
            Atom::Unknown(number) if let Unknown::StartOf(block) = self.unknowns[number as usize] => Some(block),
            _ => None,
        }
    }

    fn expr(&mut self, tracer: &Tracer, expr: &Expr) -> Option<Polynomial> {
        let (low, high) = match *expr {
            Expr::Binary(operator, left, right) => return self.binary(tracer, operator.unchecked(), left, right),
            Expr::Test(condition) => self.holds(tracer, condition).map_or((0, 1), |it| (it.into(), it.into())),
            Expr::Select(condition, yes, no) if let Some(holds) = self.holds(tracer, condition) => {
                return Some(tracer.of(if holds { yes } else { no }));
            }
            Expr::Select(_, yes, no) => {
                let (one, other) = (self.bounds(tracer, yes)?, self.bounds(tracer, no)?);
                (one.0.min(other.0), one.1.max(other.1))
            }
            Expr::Load(address) => self.tables.bounds_at(&self.resolved(&tracer.of_address(&address)?))?,
            Expr::Copy(_) | Expr::Unary(..) | Expr::Math(..) => return None,
        };
        Some(self.between(low, high))
    }

    fn binary(&mut self, tracer: &Tracer, operator: Binary, left: Operand, right: Operand) -> Option<Polynomial> {
        match (operator, self.literal(tracer, left), self.literal(tracer, right)) {
            (_, Some(left), Some(right)) => {
                Expr::Binary(operator, left.into(), right.into()).fold(self.program.precision).map(|it| tracer.of(it))
            }
            (Binary::And, _, Some(mask @ 0..)) => Some(self.between(0, mask)),
            (Binary::Min | Binary::Max, ..) => {
                let (one, other) = (self.bounds(tracer, left)?, self.bounds(tracer, right)?);
                let pick = if operator == Binary::Min { i64::min } else { i64::max };
                Some(match (one.1 <= other.0, other.1 <= one.0, operator == Binary::Min) {
                    (true, _, true) | (_, true, false) => tracer.of(left),
                    (true, _, false) | (_, true, true) => tracer.of(right),
                    _ => self.between(pick(one.0, other.0), pick(one.1, other.1)),
                })
            }
            _ => None,
        }
    }

    fn holds(&self, tracer: &Tracer, Condition { compare, left, right }: Condition) -> Option<bool> {
        Condition::new(compare, self.literal(tracer, left)?, self.literal(tracer, right)?).constant()
    }

    fn literal(&self, tracer: &Tracer, operand: Operand) -> Option<i64> {
        self.resolved(&tracer.of(operand)).as_literal()
    }

    /// Of a number that is no address.
    fn bounds(&self, tracer: &Tracer, operand: Operand) -> Option<(i64, i64)> {
        let value = self.resolved(&tracer.of(operand));
        value.bounds().filter(|_| value.block.is_none())
    }

    /// Some value from `low` to `high`. It takes a number even if there is only one.
    fn between(&mut self, low: i64, high: i64) -> Polynomial {
        let unknown = self.numbered(Unknown::Below(high - low + 1));
        if high > low { unknown.shifted(low) } else { low.into() }
    }

    fn numbered(&mut self, unknown: Unknown) -> Polynomial {
        self.unknowns.push(unknown);
        Polynomial::atom(Atom::Unknown(self.next_number() - 1))
    }
}
