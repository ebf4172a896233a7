//! Blocks each nest that has the shape of a matrix product, for a tile's registers and its cache.
//!
//! The nest is a parallel loop over *columns*, around a parallel loop over *rows*, around a loop over *terms* in which
//! all rows read one word alike. Several rows are summed side by side, so a term costs one load and its arithmetic. The
//! loop over such blocks of rows goes outermost, so their operands stay in the cache from column to column. The loop over
//! columns stays plain, and tiles can divide it evenly at any size. Every sum keeps its order.

use rustc_hash::{FxHashMap, FxHashSet};

use super::jam::{self, in_turn, rename_own, varying};
use super::usage::{Effects, each_mention};
use super::writer::Writer;
use super::{Context, with_stack};
use crate::budgets::{FEWEST_BLOCKS, LARGEST_TERM, LONGEST_RUN, MOST_ROWS_JAMMED, SHORTEST_RUN};
use crate::model::*;
use crate::trace::{Polynomial, Tracer};
use crate::visit::{any, walk, written_in};

pub(super) fn block(function: &mut Function, context: Context, choices: &mut Vec<Warning>) {
    let mut body = std::mem::take(&mut function.body);
    in_block(&mut body, function, context, choices);
    function.body = body;
}

fn in_block(block: &mut Block, function: &mut Function, context: Context, choices: &mut Vec<Warning>) {
    for mut stmt in std::mem::take(block) {
        match Product::of(&stmt, function, context) {
            Some(product) => {
                let message = format!("its sums are blocked for registers, {} rows at a time", product.rows_jammed);
                choices.push(Warning { origin: stmt.origin, message });
                product.write(context, &mut Writer { function, out: block, origin: stmt.origin });
            }
            None => {
                stmt.blocks_mut().for_each(|inner| with_stack(|| in_block(inner, function, context, choices)));
                block.push(stmt);
            }
        }
    }
}

struct Product<'a> {
    columns: &'a For,
    /// What each column runs before its rows.
    head: &'a [Stmt],
    rows: &'a For,
    row_origin: Origin,
    /// What each row runs before and after its terms.
    before: &'a [Stmt],
    terms: &'a For,
    term_origin: Origin,
    after: &'a [Stmt],
    /// The bytes from one term to the next, in what each row reads for itself.
    term_stride: Polynomial,
    rows_jammed: i64,
}

impl<'a> Product<'a> {
    fn of(stmt: &'a Stmt, function: &Function, context: Context) -> Option<Product<'a>> {
        let independent = |stmt: &'a Stmt| match &stmt.kind {
            StmtKind::For(counted) if counted.parallel == Some(Parallel::default()) => Some(counted),
            _ => None,
        };
        let columns = independent(stmt)?;
        let (row_stmt, head) = columns.body.split_last()?;
        let rows = independent(row_stmt)?;
        let position = rows.body.iter().position(|stmt| stmt.blocks().next().is_some())?;
        let (before, [term_stmt, after @ ..]) = rows.body.split_at(position) else { return None };
        let StmtKind::For(terms) = &term_stmt.kind else { return None };

        // Only the outermost loop of a nest that may fault can be divided.
        let computes = |stmt: &Stmt| match stmt.kind {
            StmtKind::Assign(_, Expr::Binary(operator, ..)) => !operator.is_checked(),
            _ => matches!(stmt.kind, StmtKind::Assign(..)),
        };
        let (effects, mut is_fixed) = (Effects::of_stmt(stmt), true);
        let is_repeatable = |stmt: &Stmt| match stmt.kind {
            StmtKind::Check { .. } => true,
            _ => computes(stmt) && stmt.kind.accessed().is_none_or(|from| !effects.changes(from.object)),
        };
        [row_stmt, term_stmt]
            .iter()
            .for_each(|it| it.each_read(&mut |var| is_fixed &= !effects.variables.contains(&var)));
        let is_free = matches!(columns.notes.placing, None | Some(Placing::Parallel | Placing::Spread { .. }))
            && !columns.notes.is_directed
            && [rows, terms].iter().all(|inner| inner.notes.placing.is_none());
        let is_plain = head.iter().all(is_repeatable)
            && before.iter().chain(after).all(|stmt| computes(stmt) || matches!(stmt.kind, StmtKind::Store(..)))
            && terms.body.iter().all(computes);
        (is_fixed && is_free && is_plain && terms.body.len() <= LARGEST_TERM).then_some(())?;

        let mut tracer = Tracer::new(context.precision);
        let [_, row, term] = [(stmt, head), (row_stmt, before), (term_stmt, &terms.body)].map(|(stmt, statements)| {
            let counter = tracer.enter(stmt, &written_in(std::slice::from_ref(stmt)));
            statements.iter().for_each(|stmt| tracer.step(stmt, function));
            counter
        });
        let by_row = varying(rows);
        let (own, shared): (Vec<&Address>, Vec<_>) =
            terms.body.iter().filter_map(|stmt| stmt.kind.accessed()).partition(|from| from.depends_on(&by_row));
        let address = tracer.of_address(own.first().filter(|_| !shared.is_empty())?)?;
        let term_stride = address.factor(term).0;
        let is_known = term_stride.atoms().all(|it| it.as_operand().is_some() && !it.is_among(&effects.variables));
        // Unless the rows lie a literal apart, each takes a register for its address too.
        let most = if address.factor(row).0.as_constant().is_some() { MOST_ROWS_JAMMED } else { MOST_ROWS_JAMMED / 2 };
        let rows_jammed = rows.trips.as_int().map_or(1 << most.ilog2(), |rows| best_count(rows, most));
        let blocks =
            rows.trips.as_int().zip(columns.trips.as_int()).map(|(rows, columns)| rows / rows_jammed * columns);
        let (row_origin, term_origin) = (row_stmt.origin, term_stmt.origin);
        (is_known && blocks.is_none_or(|blocks| blocks >= FEWEST_BLOCKS)).then_some(Product {
            columns,
            head,
            rows,
            row_origin,
            before,
            terms,
            term_origin,
            after,
            term_stride,
            rows_jammed,
        })
    }

    fn write(&self, context: Context, writer: &mut Writer) {
        if any(self.head, &|kind| matches!(kind, StmtKind::Check { .. })) {
            let checks = For { body: self.head.to_vec(), ..self.columns.without_body() };
            let checks = fresh(looped(checks, writer.origin), writer.function);
            writer.out.push(checks);
        }
        let Some(resumed) = self.resumed() else {
            return self.pass(self.before, self.terms.clone(), self.after, writer);
        };
        let [more, length, first] = self.runs(context, writer);
        self.pass(self.before, For { trips: first, ..self.terms.clone() }, self.after, writer);
        if more != 0.into() {
            let (var, mut body) = (writer.function.add_variable(Type::Int, ""), Block::new());
            let inner = &mut Writer { function: writer.function, out: &mut body, origin: writer.origin };
            let mut terms = For { trips: length, ..self.terms.clone() };
            jam::skip(&mut terms, var.into(), inner);
            self.pass(&resumed, terms, &self.after[self.after.len() - 1..], inner);
            let inductions = vec![Induction { var, start: first, step: length }];
            let runs = For { trips: more, inductions, body, parallel: None, notes: Notes::default() };
            writer.out.push(looped(runs, writer.origin));
        }
    }

    /// Cuts the terms into runs whose operands, for one block of rows, keep to one way of the cache. Gives how many runs
    /// follow the first, their length, and the length of the first.
    fn runs(&self, Context { cache, .. }: Context, writer: &mut Writer) -> [Operand; 3] {
        use Binary::*;
        let (stride, near) = (writer.polynomial(&self.term_stride, &|_| 0.into()), 2 * cache.line_bytes);
        let stride = writer.folded(Max, stride, near);
        // A run must end before a term that comes back to the sets of the first.
        let clearance = |writer: &mut Writer, term: Operand| {
            let distance = writer.folded(Mul, stride, term);
            let shifted = writer.folded(Add, distance, near - 1);
            let in_way = writer.folded(And, shifted, cache.bytes / cache.ways - 1);
            writer.folded(Div, in_way, 2 * near)
        };
        let count = writer.folded(Max, self.terms.trips, 0);
        let fitting = if stride.as_int().is_some() {
            (1..LONGEST_RUN).find(|&term| clearance(writer, term.into()) == 0.into()).unwrap_or(LONGEST_RUN).into()
        } else {
            let ([least, var], mut body) =
                ([(); 2].map(|()| writer.function.add_variable(Type::Int, "")), Block::new());
            let origin = writer.origin;
            let own = clearance(&mut Writer { function: writer.function, out: &mut body, origin }, var.into());
            let then = [StmtKind::Assign(least, Expr::Copy(var.into())), StmtKind::Break]
                .map(|kind| Stmt { kind, origin })
                .into();
            let condition = Condition::new(Compare::Equal, own, 0);
            body.push(Stmt { kind: StmtKind::If { condition, then, otherwise: Block::new() }, origin });
            // A product of few terms is not worth the search.
            let whole = writer.folded(And, count, -SHORTEST_RUN);
            let trips = writer.folded(Min, whole, LONGEST_RUN);
            let inductions = vec![Induction { var, start: 1.into(), step: 1.into() }];
            writer.out.push(Stmt { kind: StmtKind::Assign(least, Expr::Copy(LONGEST_RUN.into())), origin });
            writer.out.push(looped(For { trips, inductions, body, parallel: None, notes: Notes::default() }, origin));
            Operand::from(least)
        };
        let longest = writer.folded(Max, fitting, SHORTEST_RUN);
        let last = writer.folded(Sub, count, 1);
        let more = writer.folded(Div, last, longest);
        let runs = writer.folded(Add, more, 1);
        let padded = writer.folded(Add, count, more);
        let length = writer.folded(Div, padded, runs);
        let later = writer.folded(Mul, more, length);
        [more, length, writer.folded(Sub, count, later)]
    }

    /// What a row runs before a later run of terms, if its sum can wait in the element that it ends up in.
    fn resumed(&self) -> Option<Block> {
        let ([Reduction { var: sum, .. }], (store, addressing)) = (self.terms.reductions(), self.after.split_last()?)
        else {
            return None;
        };
        let StmtKind::Store(address, stored) = store.kind else { return None };
        let (mut lost, mut resumed) = (written_in(&self.terms.body), Block::new());
        // The element's first value is gone by then, and so is all that was made from it.
        for stmt in self.before.iter().chain(addressing) {
            let mut is_lost = stmt.kind.accessed_object() == Some(address.object);
            stmt.each_read(&mut |var| is_lost |= lost.contains(&var));
            match stmt.kind {
                StmtKind::Store(at, _) => (at == address).then_some(())?,
                _ if is_lost => stmt.each_written(&mut |var| _ = lost.insert(var)),
                _ => resumed.push(stmt.clone()),
            }
        }
        let own = written_in(&self.terms.body);
        let mut is_apart =
            stored == (*sum).into() && !address.depends_on(&lost) && written_in(addressing).is_disjoint(&lost);
        let later = written_in(addressing);
        walk(&self.terms.body, &mut |stmt| {
            each_mention(stmt, &mut |var| {
                is_apart &= !later.contains(&var) && (own.contains(&var) || !lost.contains(&var))
            });
            is_apart &= stmt.kind.accessed_object() != Some(address.object);
        });
        resumed.push(Stmt { kind: StmtKind::Assign(*sum, Expr::Load(address)), origin: store.origin });
        is_apart.then_some(resumed)
    }

    /// Writes the whole nest for one run of terms: the blocks of rows, and then the rows left over.
    fn pass(&self, before: &[Stmt], terms: For, after: &[Stmt], writer: &mut Writer) {
        let head = self.head.iter().filter(|stmt| matches!(stmt.kind, StmtKind::Assign(..)));
        let body = head.chain(before).cloned().chain([looped(terms, self.term_origin)]).chain(after.to_vec()).collect();
        let columns =
            looped(For { body, notes: self.columns.notes.clone(), ..self.columns.without_body() }, writer.origin);
        let rows = looped(For { body: vec![columns], ..self.rows.without_body() }, self.row_origin);
        let mut rest = jam::unroll(rows, self.rows_jammed, writer.function, writer.out, &in_turn);
        if let Some(StmtKind::For(For { trips: Operand::Int(left), .. })) = rest.as_ref().map(|rest| &rest.kind) {
            let left = *left;
            rest = rest.and_then(|rest| jam::unroll(rest, left, writer.function, writer.out, &in_turn));
        }
        let rest = rest.map(|rest| fresh(rest, writer.function));
        writer.out.extend(rest);
    }
}

/// How many rows to sum side by side. Tiles may divide the blocks by four too, so that should leave little over.
fn best_count(rows: i64, most: i64) -> i64 {
    let cost = |rows: i64| if rows == 0 { 0 } else { 3 * rows + 5 };
    let total = |&count: &i64| {
        let blocks = rows / count;
        (blocks + (blocks + 3) / 4 * 4) * cost(count) + 5 * cost(rows % count)
    };
    (1..=most.min(rows)).min_by_key(total).unwrap_or(1)
}

fn looped(counted: For, origin: Origin) -> Stmt {
    Stmt { kind: StmtKind::For(counted), origin }
}

/// The same statement, with variables of its own.
fn fresh(stmt: Stmt, function: &mut Function) -> Stmt {
    let mut block = [stmt];
    let own: FxHashSet<Var> = written_in(&block);
    rename_own(&mut block, &own, &mut FxHashMap::default(), function);
    let [stmt] = block;
    stmt
}
