//! Counted loops as C. An innermost one whose iterations are independent is marked for the vector unit.

use std::collections::VecDeque;

use scode::*;

use crate::expressions::Term;
use crate::function::Writer;
use crate::layout::Kind;

/// A loop that is known to be shorter is left to the C compiler, which may write it out.
const FEWEST_LANES: i64 = 8;
/// In a shorter loop, sums keep their order and maths may stay scalar, so that small cases give MATLAB's last digits.
const FEWEST_REORDERED: i64 = 256;

/// A loop whose body is being written.
#[derive(Default)]
pub(crate) struct Open {
    pub is_vector: bool,
    pub is_long_vector: bool,
    /// It has enough iterations for every thread, so no loop inside it is shared out.
    pub fills_threads: bool,
    /// In a vector loop, which cannot stop half way: the variable that notes the failure of each check to come.
    pub flags: VecDeque<String>,
}

/// The iterations to run, counted from 0.
pub(crate) struct Span {
    pub first: Term,
    pub end: Term,
}

impl<'p> Writer<'_, 'p> {
    pub(crate) fn counted(&mut self, stmt: &'p Stmt, counted: &'p For) {
        if !self.block_transfer(counted, stmt.origin) && !self.shared_out(stmt, counted) {
            let span = Span { first: Term::integer(0), end: self.term(counted.trips) };
            self.in_order(counted, span, Open::default(), stmt.origin);
        }
    }

    pub(crate) fn in_order(&mut self, counted: &'p For, span: Span, mut open: Open, origin: Origin) {
        let steps: Vec<[Term; 2]> =
            counted.inductions.iter().map(|it| [it.start, it.step].map(|part| self.term(part).into_word())).collect();
        // The loop's own variable runs the C loop, if it rises by one.
        let leading = counted.inductions.iter().position(|induction| induction.step == 1.into());
        let (name, start) = match leading {
            Some(position) => (self.name(counted.inductions[position].var), steps[position][0].clone()),
            None => (self.fresh_name("trip"), Term::integer(0)),
        };
        let mut failures = Vec::new();
        if let Some(checks) = self.vector_checks(counted) {
            for (message, origin) in checks {
                let flag = self.fresh_name("failed");
                self.code.line(&format!("int64_t {flag} = 0;"));
                failures.push((origin, format!("if ({flag}) {}", self.failure(message, origin))));
                open.flags.push_back(flag);
            }
            open.is_vector = true;
            open.is_long_vector = counted.trips.as_int().is_none_or(|trips| trips >= FEWEST_REORDERED);
            let pragma = self.vector_pragma(counted, &open);
            self.code.line(&pragma);
        }
        let [first, end] = [span.first, span.end].map(|part| Term::folded(Binary::Add, start.clone(), part).text);
        self.line(origin, &format!("for (int64_t {name} = {first}; {name} < {end}; {name}++) {{"));
        let trip = Term::name(&name, Kind::INT);
        let trip = if start.text == "0" { trip } else { Term::combined(Binary::Sub, trip, start) };
        for (position, (induction, [start, step])) in counted.inductions.iter().zip(steps).enumerate() {
            self.declared.insert(induction.var);
            if Some(position) != leading {
                let moved = Term::folded(Binary::Mul, step, trip.clone());
                let line = format!(
                    "const {} = {};",
                    self.declaration(induction.var),
                    Term::folded(Binary::Add, start, moved).text
                );
                self.code.line(&line);
            }
        }
        self.loop_body(&counted.body, open);
        counted.inductions.iter().for_each(|induction| _ = self.declared.remove(&induction.var));
        failures.into_iter().for_each(|(origin, line)| self.line(origin, &line));
    }

    pub(crate) fn loop_body(&mut self, body: &'p [Stmt], open: Open) {
        self.loops.push(open);
        self.block(body);
        self.loops.pop();
        self.code.line("}");
    }

    /// `None` unless the loop should run on vectors. Its checks must guard no access, and show no value.
    fn vector_checks(&self, counted: &For) -> Option<Vec<(TextId, Origin)>> {
        let reductions = &counted.parallel.as_ref()?.reductions;
        let reorders = reductions.iter().any(|it| self.kind(it.var) == Kind::FLOAT);
        let fewest = if reorders { FEWEST_REORDERED } else { FEWEST_LANES };
        let mut is_plain = counted.trips.as_int().is_none_or(|trips| trips >= fewest);
        let (mut checks, mut truncates) = (Vec::new(), false);
        walk(&counted.body, &mut |stmt| match stmt.kind {
            StmtKind::Assign(_, Expr::Binary(operator, _, right)) => {
                let may_trap = matches!(operator, Binary::Div | Binary::Rem)
                    && self.kind(right) == Kind::INT
                    && right.as_int().is_none();
                is_plain &= !operator.is_checked() && !may_trap;
            }
            StmtKind::Assign(_, Expr::Unary(Unary::Truncate, _)) => truncates = true,
            StmtKind::Assign(..) | StmtKind::Store(..) | StmtKind::If { .. } | StmtKind::Continue => {}
            StmtKind::Check { holds, message } => {
                // A test of integers may be what keeps a later subscript in range.
                is_plain &=
                    self.kind(holds.left) == Kind::FLOAT && !self.unit.program.texts[message.index()].contains('{');
                checks.push((message, stmt.origin));
            }
            _ => is_plain = false,
        });
        // A value that failed its check could go on to be a subscript.
        (is_plain && (checks.is_empty() || !truncates)).then_some(checks)
    }

    fn vector_pragma(&mut self, counted: &For, open: &Open) -> String {
        let mut pragma = String::from("#pragma omp simd");
        let reductions = counted.reductions();
        for &Reduction { var, operator } in reductions {
            let sign = match (operator, self.kind(var)) {
                (Binary::Min, Kind::FLOAT) => "mt_min",
                (Binary::Max, Kind::FLOAT) => "mt_max",
                (Binary::Min, _) => "min",
                (Binary::Max, _) => "max",
                (Binary::Mul, _) => "*",
                (Binary::And, _) => "&",
                (Binary::Or, _) => "|",
                _ => "+",
            };
            pragma += &format!(" reduction({sign} : {})", self.name(var));
        }
        open.flags.iter().for_each(|flag| pragma += &format!(" reduction(| : {flag})"));
        pragma
    }

    /// Hands a whole array to the runtime or takes one from it, if that is all that the loop does.
    fn block_transfer(&mut self, counted: &For, origin: Origin) -> bool {
        use StmtKind::{Assign, Service as Serve, Store};
        let [Induction { var: counter, start: Operand::Int(0), step: Operand::Int(1) }] = counted.inductions[..] else {
            return false;
        };
        let [first, second] = &counted.body[..] else { return false };
        let (routine, address) = match [&first.kind, &second.kind] {
            [&Serve { service: Service::NextValue, result: Some(value), .. }, &Store(address, stored)]
                if stored == value.into() =>
            {
                ("mt_next_values", address)
            }
            [&Assign(value, Expr::Load(address)), &Serve { service: Service::PushFloat, argument, .. }]
                if argument == Some(value.into()) =>
            {
                ("mt_push_numbers", address)
            }
            _ => return false,
        };
        let pointer = address.base;
        if address != Address::element(address.object, pointer, counter)
            || self.kind(pointer) != Kind::Pointer(Type::Float)
        {
            return false;
        }
        let [pointer, count] = [pointer, counted.trips].map(|operand| self.term(operand).text);
        self.line(origin, &format!("{routine}({pointer}, {count});"));
        true
    }
}
