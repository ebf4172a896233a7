//! The last resort of slice hoisting: a copy of a `while` loop, cut down to its condition, counts the iterations first.

use checks::growth::Inspector;
use hir::body::{BinaryOp, Loop, Node, ValueId};

use crate::budgets::MOST_COUNTED;
use crate::evaluator::Lowerer;
use crate::evaluator::flow::Goal;
use crate::outcome::Lowering;
use crate::value::Value;

/// The loop being inspected. The place that the growing array has among its variables carries the count instead.
#[derive(Clone)]
pub struct Inspection {
    slice: Vec<ValueId>,
    counter: usize,
}

impl<'db> Lowerer<'db> {
    /// The most elements that the loop adds to its variable at `position`.
    pub(super) fn inspect(
        &mut self,
        region: &'db Loop,
        inspector: &Inspector,
        position: usize,
        before: &[Value],
    ) -> Lowering<Value> {
        let is_needed = |header: ValueId| inspector.slice.contains(&header);
        let start = |(carried, value): (&hir::body::Carried, &Value)| {
            if is_needed(carried.header) { value.clone() } else { Value::Unset }
        };
        let mut start: Vec<Value> = region.carried.iter().zip(before).map(start).collect();
        start[position] = self.word.constant(0.0).into();
        // The facts describe the array, and not the count.
        let (facts, path) = (self.frame.facts.take(), self.frame.path);
        self.frame.path = self.frame.path_to((region.id, u64::MAX));
        self.frame.growth.inspection = Some(Inspection { slice: inspector.slice.clone(), counter: position });
        let after = self.rolled(region, None, start);
        (self.frame.facts, self.frame.path, self.frame.growth.inspection) = (facts, path, None);
        self.binary(BinaryOp::Times, &after?[position], &self.word.constant(inspector.gain as f64).into())
    }

    /// One iteration of a loop, or of its slice if it is being inspected, with what it hands to the next.
    pub fn iteration(&mut self, region: &'db Loop) -> Lowering<Vec<Value>> {
        let Some(Inspection { slice, counter }) = &self.frame.growth.inspection.clone() else {
            return self.block(&region.body);
        };
        let mut values = self.values_of(&region.carried.iter().map(|carried| carried.header).collect::<Vec<_>>());
        let is_endless =
            self.binary(BinaryOp::GreaterEqual, &values[*counter], &self.word.constant(MOST_COUNTED).into())?;
        let (is_endless, goal): (_, Option<Goal>) =
            (self.condition(&is_endless)?, self.frame.loops.last().map(|goals| goals.on_break));
        self.choose(&is_endless.into(), &mut |this, holds| match goal {
            Some(goal) if holds => Err(this.jump(goal, values.clone())),
            _ => Ok(Vec::new()),
        })?;
        for node in region.body.nodes.iter().filter(|node| matches!(node, Node::Value(value) if slice.contains(value)))
        {
            self.node(node)?;
        }
        if let hir::body::Exit::Next(states) = &region.body.exit {
            for (position, _) in
                region.carried.iter().enumerate().filter(|(_, carried)| slice.contains(&carried.header))
            {
                values[position] = self.frame.values[states[position].index()].clone();
            }
        }
        values[*counter] = self.binary(BinaryOp::Add, &values[*counter], &self.word.constant(1.0).into())?;
        Ok(values)
    }
}
