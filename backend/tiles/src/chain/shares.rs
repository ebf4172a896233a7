//! Which iterations of a loop a tile runs, as code that it runs to find out.

use scode::{For, Induction, Operand, Stmt, StmtKind, Type};

use super::Manner;
use super::code::{Code, at_most, equal, nonzero};
use super::holdings::{Field, OwnCopy, Share};
use super::uses::Use;
use crate::mcode::LoopKey;

/// By the owners of `guide`, if there is one and `manner` asks for that, and else evenly.
pub fn dealt(code: &mut Code, trips: Operand, manner: Manner, guide: Option<&Use>) -> Share {
    match guide.filter(|_| manner == Manner::ByOwner) {
        Some(guide) => by_owner(code, trips, guide),
        None => even(code, trips, code.tiles().into()),
    }
}

/// Shares of one length, give or take one, on the first `tiles` tiles.
pub fn even(code: &mut Code, trips: Operand, tiles: Operand) -> Share {
    let (rank, length) = (code.rank(), code.quotient(trips, tiles));
    let (dealt, next) = (code.mul(length, tiles), code.add(rank, 1));
    let longer = code.sub(trips, dealt);
    let [first, end] = [rank, next].map(|rank| {
        let rank = if tiles == code.tiles().into() { rank } else { code.min(rank, tiles) };
        let (whole, extra) = (code.mul(length, rank), if longer == 0.into() { longer } else { code.min(rank, longer) });
        code.add(whole, extra)
    });
    Share { first, end, trips }
}

/// Each iteration goes to the owner of the middle of its reach in `guide`. A loop over most of a block goes by the even
/// parts, so that all such loops agree, and the block returns to them.
fn by_owner(code: &mut Code, trips: Operand, guide: &Use) -> Share {
    let [first, end] = [(); 2].map(|()| code.variable(Type::Int));
    let (OwnCopy { base, .. }, reach) = (guide.copy, guide.reach);
    if base.as_var().is_some() {
        let alone = first_tile_alone(code, trips);
        code.assign(first, alone.first);
        code.assign(end, alone.end);
    }
    guide.unless_null(code, |code| {
        for (edge, field) in [(first, Field::OwnStart), (end, Field::OwnEnd)] {
            let own = guide.copy.get(code, field);
            code.assign(edge, own);
        }
        let (size, extent) = (guide.copy.get(code, Field::Size), code.mul(trips, reach.stride));
        let quarter = code.quotient(size, 4);
        let most = code.sub(size, quarter);
        code.when(at_most(most, extent), |code| {
            let [start, finish] = OwnCopy::even_part(code, size);
            code.assign(first, start);
            code.assign(end, finish);
        });
        let (stride, half) = (code.max(reach.stride, 1), code.quotient(reach.length, 2));
        let (lowest, rounding) = (code.sub(reach.start, base), code.sub(stride, 1));
        let middle = code.add(lowest, half);
        let (shift, rank, last) = (code.sub(rounding, middle), code.rank(), code.tiles() - 1);
        for (edge, outermost, limit) in [(first, 0, 0.into()), (end, last, trips)] {
            let distance = code.add(edge, shift);
            let distance = code.max(distance, 0);
            let iteration = code.quotient(distance, stride);
            let iteration = code.min(iteration, trips);
            let iteration = code.select(equal(rank, outermost), limit, iteration);
            code.assign(edge, iteration);
        }
    });
    Share { first: first.into(), end: end.into(), trips }
}

fn first_tile_alone(code: &mut Code, trips: Operand) -> Share {
    let rank = code.rank();
    Share { first: code.select(equal(rank, 0), 0, trips), end: trips, trips }
}

/// `share` if `holds` is not 0, and else the whole loop on the first tile. `None` if it never holds.
pub fn provided(code: &mut Code, holds: Operand, share: Share) -> Option<Share> {
    if let Some(holds) = holds.as_int() {
        return (holds != 0).then_some(share);
    }
    let (alone, holds) = (first_tile_alone(code, share.trips), code.likely(holds));
    let (first, end) =
        (code.select(nonzero(holds), share.first, alone.first), code.select(nonzero(holds), share.end, alone.end));
    Some(Share { first, end, ..share })
}

/// Writes `nest`, with the loop `divided` cut to `share`. That is the nest's own loop, or the last loop of a body.
pub fn push(code: &mut Code, nest: &Stmt, divided: LoopKey, share: Share, body: &dyn Fn(&[Stmt]) -> Vec<Stmt>) {
    let StmtKind::For(counted) = &nest.kind else { return };
    let own = if LoopKey::of(nest) == divided {
        let advance = |induction: &Induction| {
            let skipped = code.mul(induction.step, share.first);
            Induction { start: code.add(induction.start, skipped), ..*induction }
        };
        let inductions = counted.inductions.iter().map(advance).collect();
        For { trips: code.sub(share.end, share.first), inductions, body: body(&counted.body), ..counted.without_body() }
    } else {
        code.open();
        if let Some(position) = counted.body.iter().rposition(|stmt| matches!(stmt.kind, StmtKind::For(_))) {
            code.function.body.extend_from_slice(&counted.body[..position]);
            push(code, &counted.body[position], divided, share, body);
            code.function.body.extend_from_slice(&counted.body[position + 1..]);
        }
        For { body: code.close(), ..counted.without_body() }
    };
    code.function.body.push(Stmt { kind: StmtKind::For(own), origin: nest.origin });
}

/// A copy of `block` without the statements that `drops` chooses.
pub fn without(block: &[Stmt], drops: &dyn Fn(&Stmt) -> bool) -> Vec<Stmt> {
    let copy = |stmt: &Stmt| {
        let inner = |block: &[Stmt]| scode::with_stack(|| without(block, drops));
        let kind = match &stmt.kind {
            StmtKind::If { condition, then, otherwise } => {
                StmtKind::If { condition: *condition, then: inner(then), otherwise: inner(otherwise) }
            }
            StmtKind::For(counted) => StmtKind::For(For { body: inner(&counted.body), ..counted.without_body() }),
            StmtKind::Loop(body) => StmtKind::Loop(inner(body)),
            simple => simple.clone(),
        };
        Stmt { kind, origin: stmt.origin }
    };
    block.iter().filter(|stmt| !drops(stmt)).map(copy).collect()
}
