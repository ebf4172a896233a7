//! A store that fills the next word each time that a count goes up, as `find` and a mask do. Once a scan has given each
//! tile the count before its share, it knows which words it will store.

use scode::trace::{Atom, Polynomial, Tracer, compute};
use scode::{Binary, Expr, For, ObjectId, Operand, Reduction, Stmt, StmtKind, Var, walk, written_in};

use super::Chainer;
use super::code::{Code, less};
use super::holdings::{Reach, Routine, Share};
use super::pointers::{Root, Roots};
use super::uses::Use;

pub struct Packed {
    pub object: ObjectId,
    pub count: Var,
    base: Operand,
    /// In terms of the variables before the loop.
    first_address: Polynomial,
}

pub fn stores(code: &Code, nest: &Stmt, counted: &For, scanned: &[Reduction]) -> Vec<Packed> {
    let (written, mut blocks, mut accessed) = (written_in(std::slice::from_ref(nest)), vec![&counted.body], Vec::new());
    walk(&counted.body, &mut |stmt| {
        blocks.extend(stmt.blocks());
        accessed.extend(stmt.kind.accessed_object());
    });
    let mut packed = Vec::new();
    for (block, &Reduction { var: count, .. }) in
        blocks.iter().flat_map(|block| scanned.iter().map(move |it| (block, it)))
    {
        let mut writes = 0;
        walk(&counted.body, &mut |stmt| stmt.each_written(&mut |var| writes += usize::from(var == count)));
        let is_step = |stmt: &Stmt| match stmt.kind {
            StmtKind::Assign(var, Expr::Binary(operator, _, Operand::Int(1))) => {
                var == count && operator.unchecked() == Binary::Add
            }
            _ => false,
        };
        let Some(step) = block.iter().position(is_step).filter(|_| writes == 1) else { continue };
        let mut tracer = Tracer::new(code.precision);
        // The tracer is not told of the step, so it gives addresses in terms of the count that they were computed from.
        for (position, stmt) in block.iter().enumerate().filter(|&(position, _)| position != step) {
            tracer.step(stmt, &code.function);
            stmt.blocks().for_each(|inner| tracer.forget(&written_in(inner)));
            let StmtKind::Store(to, _) = &stmt.kind else { continue };
            let Some(address) = tracer.of_address(to) else { continue };
            let (stride, start) = address.factor(Atom::Var(count));
            let reads_count = |stmt: &Stmt| super::scalars::reads(std::slice::from_ref(stmt)).contains_key(&count);
            let (is_before, is_after) = (position < step, !block[..step].iter().any(reads_count));
            if stride == Polynomial::from(code.word())
                && (is_before || is_after)
                && !start.atoms().any(|atom| atom.is_among(&written))
                && accessed.iter().filter(|&&object| object == to.object).count() == 1
            {
                let first_address = address.shifted(if is_before { 0 } else { code.word() });
                packed.push(Packed { object: to.object, count, base: to.base, first_address });
            }
        }
    }
    packed
}

impl Chainer<'_> {
    /// Its iterations are the steps of the count.
    pub(super) fn packed_use(&mut self, nest: &Stmt, packed: &Packed) -> Option<Use> {
        self.distributed[packed.object.index()].then_some(())?;
        let Root::Before(pointer) = Roots::new(self.pointers, self.number, nest).of(packed.base)? else { return None };
        let (whole, word) = (self.whole_block(packed.object, pointer), self.code.word().into());
        let operand = |atom: Atom| atom.as_operand().unwrap_or(0.into());
        let start =
            compute(&packed.first_address, operand, |operator, left, right| self.code.binary(operator, left, right));
        Some(Use { stores: true, reach: Reach { start, length: word, stride: word }, ..whole })
    }
}

/// The counts are those before this tile's share, after it, and after the loop.
pub fn claim(code: &mut Code, stored: &Use, initial: Var, counts: [Var; 3]) {
    let [first, end, trips] = counts.map(|count| code.sub(count, initial));
    code.when(less(0, trips), |code| stored.call(code, Routine::Claim, Share { first, end, trips }));
}
