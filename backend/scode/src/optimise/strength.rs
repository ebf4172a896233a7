//! Strength reduction of addresses. Each is rebuilt from its polynomial: the constant becomes the offset, the part that
//! moves steadily with a loop becomes an induction of that loop, and the part that a loop leaves alone is computed
//! before it, in the same way. No access has subscripts afterwards.

use rustc_hash::{FxHashMap, FxHashSet};

use super::writer::Writer;
use super::{Context, with_stack};
use crate::model::*;
use crate::trace::{Atom, Polynomial, Tracer};
use crate::visit::written_in;

/// An offset must fit in an instruction.
const LARGEST_OFFSET: i64 = 32_000;

pub(super) fn reduce(function: &mut Function, Context { precision, .. }: Context) {
    let mut body = std::mem::take(&mut function.body);
    Reducer { function, precision, tracer: Tracer::new(precision), loops: Vec::new(), origin: Origin::default() }
        .block(&mut body);
    function.body = body;
}

/// Writes each remainder by a literal in terms of the quotient, which may become one multiplication.
pub(super) fn split_remainders(function: &mut Function) {
    let mut body = std::mem::take(&mut function.body);
    let mut split = |block: &mut Block| {
        for stmt in std::mem::take(block) {
            let StmtKind::Assign(target, Expr::Binary(Binary::Rem, dividend, divisor @ Operand::Int(3..))) = stmt.kind
            else {
                block.push(stmt);
                continue;
            };
            let mut writer = Writer { function, out: block, origin: stmt.origin };
            let quotient = writer.binary(Binary::Div, dividend, divisor);
            let multiple = writer.binary(Binary::Mul, quotient, divisor);
            block.push(Stmt { kind: StmtKind::Assign(target, Expr::Binary(Binary::Sub, dividend, multiple)), ..stmt });
        }
    };
    crate::visit::walk_mut(&mut body, &mut |stmt| stmt.blocks_mut().for_each(&mut split));
    function.body = body;
}

struct Reducer<'f> {
    function: &'f mut Function,
    precision: Precision,
    tracer: Tracer,
    loops: Vec<OpenLoop>,
    origin: Origin,
}

struct OpenLoop {
    counter: Atom,
    written: FxHashSet<Var>,
    before: Block,
    inductions: Vec<Induction>,
    /// The operand for each start and step.
    made: FxHashMap<(Polynomial, Polynomial), Operand>,
}

impl Reducer<'_> {
    fn block(&mut self, block: &mut Block) {
        for mut stmt in std::mem::take(block) {
            self.origin = stmt.origin;
            match &mut stmt.kind {
                StmtKind::Assign(_, Expr::Load(address)) | StmtKind::Store(address, _) => self.address(address, block),
                StmtKind::If { then, otherwise, .. } => {
                    for arm in [then, otherwise] {
                        with_stack(|| self.block(arm));
                        self.tracer.forget(&written_in(arm));
                    }
                }
                StmtKind::For(_) | StmtKind::Loop(_) => {
                    self.repeated(&mut stmt, block);
                    block.push(stmt);
                    continue;
                }
                _ => {}
            }
            self.tracer.step(&stmt, self.function);
            block.push(stmt);
        }
    }

    fn repeated(&mut self, stmt: &mut Stmt, out: &mut Block) {
        let written = written_in(std::slice::from_ref(stmt));
        let counter = self.tracer.enter(stmt, &written);
        self.loops.push(OpenLoop {
            counter,
            written,
            before: Vec::new(),
            inductions: Vec::new(),
            made: <_>::default(),
        });
        stmt.blocks_mut().for_each(|body| with_stack(|| self.block(body)));
        let Some(open) = self.loops.pop() else { return };
        self.tracer.forget(&open.written);
        out.extend(open.before);
        if let StmtKind::For(counted) = &mut stmt.kind {
            counted.inductions.extend(open.inductions);
        }
    }

    fn address(&mut self, address: &mut Address, out: &mut Block) {
        (address.base, address.offset) = match self.tracer.of_address(address) {
            Some(form) => {
                let offset = form.constant % LARGEST_OFFSET;
                (self.compute(&form.shifted(-offset), self.loops.len(), out), offset)
            }
            None => {
                let mut writer = Writer { function: self.function, out, origin: self.origin };
                let steps = address.subscripts.index_steps().chain([(Binary::Mul, self.precision.word_bytes().into())]);
                let bytes = steps.fold(0.into(), |sum, (operator, operand)| writer.binary(operator, sum, operand));
                (writer.binary(Binary::Add, address.base, bytes), address.offset)
            }
        };
        address.subscripts = Subscripts::NONE;
    }

    /// Computes `form` inside the first `depth` open loops, adding to `out` what cannot be done earlier.
    fn compute(&mut self, form: &Polynomial, depth: usize, out: &mut Block) -> Operand {
        let Some(level) = depth.checked_sub(1) else {
            return Writer { function: self.function, out, origin: self.origin }.polynomial(form, &|_| 0.into());
        };
        let OpenLoop { counter, written, .. } = &self.loops[level];
        let (irregular, regular) = form.split(|product| {
            product.atoms().any(|atom| atom.is_among(written))
                || product.atoms().filter(|atom| atom == counter).count() > 1
        });
        let (step, start) = regular.factor(*counter);
        let steady = self.steady(start, step, level);
        let mut counters = FxHashMap::default();
        for level in 0..depth {
            let counter = self.loops[level].counter;
            if irregular.atoms().any(|atom| atom == counter) {
                counters.insert(counter, self.steady(0.into(), 1.into(), level));
            }
        }
        let mut writer = Writer { function: self.function, out, origin: self.origin };
        let rest = writer.polynomial(&irregular, &|atom| counters.get(&atom).copied().unwrap_or(0.into()));
        writer.binary(Binary::Add, steady, rest)
    }

    /// An operand that is `start` in the first iteration of a loop, and moves by `step`.
    fn steady(&mut self, start: Polynomial, step: Polynomial, level: usize) -> Operand {
        let key = (start, step);
        if let Some(&made) = self.loops[level].made.get(&key) {
            return made;
        }
        let mut before = std::mem::take(&mut self.loops[level].before);
        let [start, step] = [&key.0, &key.1].map(|form| match form.as_constant() {
            Some(constant) => constant.into(),
            None => self.compute(form, level, &mut before),
        });
        let open = &mut self.loops[level];
        open.before = before;
        let mut made = start;
        if step != 0.into() {
            let var = self.function.add_variable(Type::Int, "");
            open.inductions.push(Induction { var, start, step });
            made = var.into();
        }
        open.made.insert(key, made);
        made
    }
}
