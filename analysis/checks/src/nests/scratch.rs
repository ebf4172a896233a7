//! Finds the arrays that each iteration of the root fills, element by element, before it reads them.

use hir::body::{Carried, Op, Storage};
use loops::{Affine, Effect, Site, Unknown};

use super::model::Model;

impl Model<'_> {
    pub fn mark_scratch_arrays(&mut self) {
        // Any other step could run parts of two iterations between one another.
        let mut steps = self.root.directive.iter().flat_map(|(steps, _)| super::each_step(steps));
        if !steps.all(|step| loops::Placing::of(step).is_some() || step.starts_with("unroll")) {
            return;
        }
        for carried in &self.root.carried {
            let array = self.arrays.iter().position(|known| *known == Some((carried.variable, None)));
            if let Some(array) = array.filter(|&array| self.is_scratch(array, carried))
                && let [loops::Node::Loop(root)] = &mut self.nest.tree[..]
            {
                root.private.push(array);
            }
        }
    }

    fn is_scratch(&mut self, array: usize, carried: &Carried) -> bool {
        let (body, variable, inside) = (self.body, carried.variable, self.root.id..self.root.end);
        let is_read_outside = body.outputs.contains(&variable)
            || body
                .values()
                .any(|(at, op)| matches!(*op, Op::Read(read, _) if read == variable && !inside.contains(&at)));
        let accesses = || self.nest.statements.iter().flatten().filter(|access| access.array == array);
        let mut counts = accesses().filter(|access| access.effect != Effect::Read).map(|it| it.subscripts.len());
        let Some(count @ 1..) = counts.next().filter(|&first| counts.all(|count| count == first)) else { return false };
        if body.variable(variable).storage != Storage::Local || is_read_outside && body.is_live(carried.after) {
            return false;
        }
        // A read lies within the array, and one of the whole array is a read of each element.
        let shape = &self.inference.fact(carried.header).shape;
        let size = |axis: usize| if axis + 1 == count { shape.folded(axis) } else { shape.dim(axis).clone() };
        let sizes: Vec<Option<Affine>> = (0..count).map(|axis| self.fixed_size(&size(axis))).collect();
        let anywhere: Vec<Affine> = (0..count).map(|_| self.new_local()).collect();
        let mut nest = self.nest.clone();
        for read in nest.statements.iter_mut().flatten().filter(|it| it.array == array && it.effect == Effect::Read) {
            if read.subscripts.len() != count {
                read.subscripts = vec![None; count];
            }
            for ((subscript, size), any) in read.subscripts.iter_mut().zip(&sizes).zip(&anywhere) {
                let subscript = subscript.get_or_insert_with(|| any.clone());
                read.guards
                    .extend([subscript.shifted(-1)].into_iter().chain(size.iter().map(|it| it.minus(subscript))));
            }
        }
        // In an array that may grow, `:` does not reach as far in each iteration.
        let is_sure = |site: Site| {
            let touch = &self.statements[site.statement].touches[site.access];
            let mut terms = touch.access.subscripts.iter().flatten().flat_map(Affine::terms);
            touch.is_sure && !(sizes.contains(&None) && terms.any(|(unknown, _)| matches!(unknown, Unknown::Local(_))))
        };
        // With nothing to set aside, as where each iteration has its own elements, it is no scratch array.
        loops::is_scratch(&nest, array, &is_sure) && loops::dependences(&self.nest).iter().any(|it| it.array == array)
    }
}
