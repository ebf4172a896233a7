//! Which iterations of a loop a tile runs, as code that it runs to find out.

use scode::{Binary, Expr, For, Induction, Math, Operand, Placing, Stmt, StmtKind, Type, Unary};

use super::Manner;
use super::code::{Code, at_most, equal, nonzero};
use super::holdings::{Field, OwnCopy, Share};
use super::uses::Use;
use crate::mcode::LoopKey;

/// By the owners of `guide`, if there is one and `manner` asks for that, and else evenly.
pub fn dealt(code: &mut Code, divided: &For, manner: Manner, guide: Option<&Use>) -> Share {
    let tiles = most_tiles(code, divided);
    match guide.filter(|_| manner == Manner::ByOwner && tiles == code.tiles()) {
        Some(guide) => by_owner(code, divided.trips, guide),
        None => even(code, divided.trips, tiles.into()),
    }
}

/// How many tiles a directive lets share a loop.
pub fn most_tiles(code: &Code, divided: &For) -> i64 {
    match divided.notes.placing {
        Some(Placing::Spread { tiles: Some(tiles), .. } | Placing::Grid { tiles: Some(tiles) }) => {
            code.tiles().min(tiles as i64)
        }
        _ => code.tiles(),
    }
}

/// The start and the end of this tile's part of `size`, where all parts but the last have one number of whole units.
pub fn equal_parts(code: &mut Code, size: Operand, unit: i64, tiles: i64) -> [Operand; 2] {
    let (rank, raised) = (code.rank(), code.add(size, tiles * unit - 1));
    let units = code.quotient(raised, tiles * unit);
    let part = code.mul(units, unit);
    let start = code.mul(part, rank);
    [start, code.add(start, part)].map(|edge| code.min(edge, size))
}

/// Shares of equal work, where an iteration's work rises or falls steadily from one of `counts` to the other.
///
/// With work from `a` to `b`, a part `t` of all of it is done after a part `t (a + b) / (a + sqrt(a² + t (b² - a²)))` of the loop.
pub fn weighted(code: &mut Code, trips: Operand, counts: [Operand; 2]) -> Share {
    let float = |code: &mut Code, integer| code.compute(Expr::Unary(Unary::ToFloat, integer));
    let [a, b] = counts.map(|count| {
        let count = code.max(count, 0);
        let work = code.add(count, 1);
        float(code, work)
    });
    let (low, high, sum, whole) = (code.mul(a, a), code.mul(b, b), code.add(a, b), float(code, trips));
    let (rise, scale, rank, tiles) =
        (code.binary(Binary::Sub, high, low), code.mul(sum, whole), code.rank(), code.tiles());
    let [first, end] = [rank, code.add(rank, 1)].map(|rank| {
        let done = float(code, rank);
        let part = code.mul(done, Operand::Float(1.0 / tiles as f64));
        let risen = code.mul(part, rise);
        let square = code.add(low, risen);
        let root = code.compute(Expr::Math(Math::Sqrt, square, None));
        let (dividend, divisor) = (code.mul(part, scale), code.add(a, root));
        let edge = code.binary(Binary::Div, dividend, divisor);
        let edge = code.add(edge, Operand::Float(0.5));
        let edge = code.compute(Expr::Unary(Unary::Truncate, edge));
        let edge = code.min(edge, trips);
        code.select(equal(rank, tiles), trips, edge)
    });
    Share { first, end, trips }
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
