//! Recognises nests with the shape of a matrix product, in any order of their loops.
//!
//! Three loops with fixed bounds surround a statement. The element that they store moves with two of them, its *row* and
//! its *column*, and not with the *term*. The statement reads one operand by row and term, and another by term and column.

use crate::affine::Unknown;
use crate::nest::{Access, Effect, Loop, Nest, Path};
use crate::schedule::Schedule;

pub enum Products<'a> {
    None,
    /// They start further in.
    Inside,
    /// With columns outermost and terms innermost.
    Ordered(Schedule<'a>),
}

/// The nest's loops must have different names.
pub fn products(nest: &Nest) -> Products<'_> {
    let (paths, mut found) = (Path::all(&nest.tree, nest.statements.len()), Products::None);
    for (statement, path) in paths.iter().enumerate() {
        let Some(wanted) = roles(nest, &paths, statement) else { continue };
        if path.loops.len() > 3 {
            return Products::Inside;
        }
        // Loops that are in place stay out of the step, which would part them from the statements beside them.
        let moves = |&depth: &usize| wanted[depth].position != path.loops[depth].position;
        let names = Vec::from_iter((0..3).filter(moves).map(|depth| &*wanted[depth].name));
        let so_far = if let Products::Ordered(schedule) = &found { schedule.clone() } else { Schedule::new(nest) };
        let ordered = if names.is_empty() { Ok(so_far) } else { so_far.then(&format!("reorder {}", names.join(", "))) };
        found = ordered.map_or(found, Products::Ordered);
    }
    found
}

/// The loops over columns, rows and terms.
fn roles<'a>(nest: &Nest, paths: &[Path<'a>], statement: usize) -> Option<[&'a Loop; 3]> {
    let loops: [&Loop; 3] = *paths[statement].loops.last_chunk()?;
    let is_fixed = |own: &&Loop| {
        let others = loops.iter().filter(|other| other.position != own.position);
        others.flat_map(|other| &other.bounds).all(|bound| bound.multiple(own.position) == 0)
    };
    loops.iter().all(is_fixed).then_some(())?;
    let moving = |access: &Access, loops: [&Loop; 3]| loops.map(|it| pace(access, it.position).is_some());
    let is_read = |loops, wanted| {
        nest.statements[statement].iter().any(|it| it.effect == Effect::Read && moving(it, loops) == wanted)
    };
    let is_near = |&(other, _): &(usize, _)| paths[other].loops.iter().any(|it| it.position == loops[1].position);
    let accesses = nest.statements.iter().enumerate().filter(is_near).flat_map(|(_, accesses)| accesses);
    accesses.filter(|access| access.effect == Effect::Write).find_map(|store| {
        let mut order = loops;
        order.sort_by_key(|it| std::cmp::Reverse(pace(store, it.position)));
        let has_shape = moving(store, order) == [true, true, false]
            && is_read(order, [false, true, true])
            && is_read(order, [true, false, true]);
        has_shape.then_some(order)
    })
}

/// Greater for a loop that moves the access further through memory, and `None` for one that leaves it alone.
fn pace(access: &Access, position: Unknown) -> Option<(usize, i64)> {
    let multiples =
        access.subscripts.iter().map(|subscript| subscript.as_ref().map_or(0, |it| it.multiple(position).abs()));
    multiples.enumerate().rfind(|&(_, multiple)| multiple != 0)
}
