//! The persistent variables of a MEX function, which its runtime keeps between calls, one array to a numbered slot.

use facts::{Class, Dim, Shape};
use hir::body::Storage;
use pcode::{Op, Use};

use super::emit::UNBOUNDED;
use super::value::{Number, Part, Value};
use super::{Lowerer, Lowering};

impl Lowerer<'_> {
    /// The static variables that outlive the call.
    pub(super) fn persistent_variables(&mut self) -> Lowering<Value> {
        let globals = self.declarations.iter().filter(|(_, (storage, _))| *storage == Storage::Global);
        if let Some((_, (_, place))) = globals.min_by_key(|(key, _)| *key) {
            self.place = place.clone();
            return self.refuse(
                "a MEX function cannot share the host's global variables",
                "pass the value as an argument, or make it persistent",
            );
        }
        let Value::Struct(all) = &self.statics else { return Ok(self.statics.clone()) };
        let lasts = |key: &str| self.declarations.get(key).is_none_or(|(storage, _)| *storage == Storage::Persistent);
        Ok(Value::record(all.iter().filter(|(key, _)| lasts(key)).cloned().collect()))
    }

    pub(super) fn recalled(&mut self, template: &Value) -> Lowering<Value> {
        let mut operands = Vec::new();
        for (slot, (shape, part)) in slots(template).into_iter().enumerate() {
            let most = |dim: &Dim| if dim.most() < UNBOUNDED { dim.most() as f64 } else { 2f64.powi(44) };
            let bounds: [&dyn Fn(&Dim) -> f64; 2] = [&|dim| dim.least() as f64, &most];
            let rows = bounds.map(|bound| {
                let sizes = shape.dims().map(|extent| self.literal(bound(extent))).collect();
                self.row_of(Class::Double, sizes).into()
            });
            let kept = self.call_library("mex_kept", [self.count(slot)].into_iter().chain(rows).collect())?;
            let kept = self.number(&kept, "kept")?.real.at;
            operands.push(self.emit(Op::Move, vec![kept], &shape, part.held, part.range).at);
        }
        let mut operands = operands.into_iter();
        Ok(template.instantiate(&mut |_, _| operands.next().unwrap_or(Use::Undefined)))
    }

    pub(super) fn keep_for_next_call(&mut self, template: &Value, statics: &Value) -> Lowering<()> {
        let mut operands = Vec::new();
        self.flatten(template, statics, &mut operands)?;
        let operands = self.typed_as(template, operands);
        for (slot, ((shape, part), at)) in slots(template).into_iter().zip(operands).enumerate() {
            let array = Number::new(Class::Double, shape, Part { at, ..part });
            self.call_for_effect("mex_keep", vec![self.count(slot), array.into()])?;
        }
        Ok(())
    }
}

/// The arrays that a template leaves open.
fn slots(template: &Value) -> Vec<(Shape, Part)> {
    let mut slots = Vec::new();
    template.instantiate(&mut |shape, part| {
        slots.push((shape.clone(), part.clone()));
        Use::Undefined
    });
    slots
}
