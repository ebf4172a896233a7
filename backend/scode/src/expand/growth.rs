//! Arrays that grow. A block may hold more words than its array uses; when it runs out, its capacity doubles.

use std::rc::Rc;

use pcode::{Inst, Size};

use super::array::{Array, Source, Storage, Value};
use super::{Expander, Expanding, Shared, is_true};
use crate::model::*;

/// The variables that describe an array while it may change size.
pub(super) struct Growing {
    ty: Type,
    object: ObjectId,
    pointer: Var,
    capacity: Var,
    pub sizes: Vec<Operand>,
}

impl Growing {
    pub fn finish(&self) -> Rc<Array> {
        let storage = Storage { object: self.object, pointer: self.pointer.into(), capacity: self.capacity.into() };
        Array::new(self.ty, self.sizes.clone(), Source::Stored(storage))
    }
}

impl<'p> Expander<'p, '_> {
    /// `array` must have been taken.
    pub(super) fn growing(&mut self, array: &Array, rank: usize) -> Expanding<Growing> {
        let Some(storage) = array.storage() else { return self.refuse("an array was left with no storage") };
        let (pointer, capacity) = (self.mutable(storage.pointer), self.mutable(storage.capacity));
        let sizes = (0..rank.max(array.sizes.len())).map(|axis| array.size(axis)).collect();
        Ok(Growing { ty: array.ty, object: storage.object, pointer, capacity, sizes })
    }

    /// Makes room for the highest index of each subscript.
    pub(super) fn grown_to(&mut self, array: &Array, needed: &[Operand], ty: &pcode::Type) -> Expanding<Rc<Array>> {
        let mut growing = self.growing(array, needed.len())?;
        if let [needed] = *needed {
            return self.grow_vector(growing, needed, ty);
        }
        for (axis, &needed) in needed.iter().enumerate().filter(|(_, needed)| **needed != 0.into()) {
            let old = growing.sizes[axis];
            let size = self.mutable(old);
            self.when(Condition::new(Compare::Less, old, needed), |this| {
                this.grow(&growing, axis, needed, 0.into());
                this.out.assign(size, needed);
                Ok(())
            })?;
            growing.sizes[axis] = size.into();
        }
        if needed.len() < array.sizes.len() {
            let rest = self.product(&array.sizes[needed.len()..]);
            let last = self.select(Condition::new(Compare::Equal, rest, 1), array.size(needed.len() - 1), 0);
            let has_grown = self.test(Compare::NotEqual, growing.sizes[needed.len() - 1], array.size(needed.len() - 1));
            let is_unclear = self.select(is_true(has_grown), last, 1);
            self.check(
                Compare::NotEqual,
                is_unclear,
                0,
                "an array cannot grow by fewer subscripts than it has dimensions",
            );
        }
        Ok(growing.finish())
    }

    /// With one subscript, a column grows down, and a row, a scalar or `[]` grows across.
    fn grow_vector(&mut self, mut growing: Growing, needed: Operand, ty: &pcode::Type) -> Expanding<Rc<Array>> {
        let (old, count) = (growing.sizes.clone(), self.product(&growing.sizes));
        let [rows, columns] = [0, 1].map(|axis| self.mutable(old[axis]));
        self.when(Condition::new(Compare::Less, count, needed), |this| {
            let is_row = this.test(Compare::LessEqual, old[0], 1);
            let is_column = this.test(Compare::Equal, old[1], 1);
            let is_vector = this.out.binary(Binary::Or, is_row, is_column);
            let pages = this.product(&old[2..]);
            let limit = this.select(Condition::new(Compare::Equal, is_vector, pages), needed, count);
            this.check(
                Compare::LessEqual,
                needed,
                limit,
                "index {0} is out of range: a matrix of {1} elements cannot grow by one subscript",
            );
            growing.sizes = vec![count];
            this.grow(&growing, 0, needed, 0.into());
            let goes_down = this.select(is_true(is_row), 0, is_column);
            if ty.sizes.get(1) == Some(&Size::Known(1)) {
                this.check(
                    Compare::NotEqual,
                    goes_down,
                    0,
                    "a column of one element would grow into a row; index it as `x(k, 1)`",
                );
            }
            for (var, yes, no) in [(rows, needed, 1.into()), (columns, 1.into(), needed)] {
                let size = this.select(is_true(goes_down), yes, no);
                this.out.assign(var, size);
            }
            Ok(())
        })?;
        growing.sizes = old;
        for (axis, var) in [rows, columns].into_iter().enumerate() {
            let keeps_one =
                growing.sizes[axis] == 1.into() && (axis == 0 || ty.sizes.get(axis) == Some(&Size::Known(1)));
            if !keeps_one {
                growing.sizes[axis] = var.into();
            }
        }
        Ok(growing.finish())
    }

    /// Lengthens one dimension to `length`, moving the old elements along it by `shift`. The rest become zero.
    pub(super) fn grow(&mut self, array: &Growing, axis: usize, length: Operand, shift: Operand) {
        let mut sizes = array.sizes.clone();
        sizes[axis] = length;
        self.words(&sizes);
        let (inner, outer) = (self.product(&sizes[..axis]), self.product(&sizes[axis + 1..]));
        let [old, new, shift] =
            [array.sizes[axis], length, shift].map(|count| self.out.binary(Binary::Mul, count, inner));
        let words = self.out.binary(Binary::Mul, new, outer);
        // The allocation stays here, so that running out of memory names this line.
        let target = self.mutable(array.pointer);
        let then = self.out.block(|out| {
            // Neither `[]` nor a scalar had a block to speak of.
            out.when(Condition::new(Compare::Less, 1, array.capacity), |out| {
                _ = out.service(Service::CountResize, None)
            });
            let doubled = out.binary(Binary::Add, array.capacity, array.capacity);
            out.push(StmtKind::Assign(array.capacity, Expr::Binary(Binary::Max, doubled, words)));
            out.push(StmtKind::Allocate { target, object: array.object, words: array.capacity.into() });
        });
        let condition = Condition::new(Compare::Less, array.capacity, words);
        self.out.push(StmtKind::If { condition, then, otherwise: Vec::new() });
        let function = mover(self.shared, array.object, array.ty);
        let arguments = vec![array.pointer.into(), target.into(), old, new, outer, shift];
        self.out.push(StmtKind::Call { function, arguments, results: Vec::new() });
        self.out.assign(array.pointer, target);
    }

    /// `reserve`: the same array, in a block of at least so many words.
    pub(super) fn reserve(&mut self, inst: &'p Inst) -> Expanding<Value> {
        let (array, wanted) = (self.array(&inst.uses[0]), self.value(&inst.uses[1]));
        let array = self.converted(array, self.result_type(inst));
        let wanted = self.only_element(wanted)?;
        let (wanted, count) = (self.convert(wanted, Type::Int, None), self.words(&array.sizes));
        let words = self.out.binary(Binary::Max, wanted, count);
        if !self.steal(&array) {
            let storage = self.allocate(words);
            return self.write_all(&array, storage).map(Value::Array);
        }
        let growing = self.growing(&array, 0)?;
        self.when(Condition::new(Compare::Less, growing.capacity, words), |this| {
            let object = growing.object;
            let pointer = this.out.allocate(object, words).into();
            this.write_all(&array, Storage { object, pointer, capacity: words })?;
            this.out.push(StmtKind::Free { object, pointer: growing.pointer.into() });
            this.out.assign(growing.pointer, pointer);
            this.out.assign(growing.capacity, words);
            Ok(())
        })?;
        let reserved = growing.finish();
        self.frame.temporaries.extend(reserved.storage());
        Ok(Value::Array(reserved))
    }
}

/// The function that spreads `runs` runs of `old` words to a spacing of `new`, each moved on by `shift`, and zeroes
/// the gaps. It works from the end, so the two blocks may be one; if they are not, it frees the first.
fn mover(shared: &mut Shared, object: ObjectId, ty: Type) -> FunctionId {
    if let Some(&known) = shared.growers.get(&object) {
        return known;
    }
    let mut out = crate::Builder::new("grow", shared.program.precision);
    let [from, to, old, new, runs, shift] = [(); 6].map(|()| out.parameter(Type::Int));
    let zero = if ty == Type::Int { Operand::Int(0) } else { Operand::Float(0.0) };
    let last_run = out.binary(Binary::Sub, runs, 1);
    out.repeat(runs, |out, from_end| {
        let run = out.binary(Binary::Sub, last_run, from_end);
        let [source, start] = [old, new].map(|spacing| out.binary(Binary::Mul, run, spacing));
        let target = out.binary(Binary::Add, start, shift);
        let [source, start, target] =
            [(from, source), (to, start), (to, target)].map(|(base, words)| advanced(out, base.into(), words));
        let moved = out.compute(Expr::Select(Condition::new(Compare::Equal, source, target), 0.into(), old.into()));
        let last = out.binary(Binary::Sub, old, 1);
        out.repeat(moved, |out, from_end| {
            let index = out.binary(Binary::Sub, last, from_end);
            let [source, target] = [source, target].map(|base| Address::element(object, base, index));
            let word = out.load(ty, source);
            out.push(StmtKind::Store(target, word));
        });
        let used = out.binary(Binary::Add, shift, old);
        let (rest, after) = (out.binary(Binary::Sub, new, used), advanced(out, target, old.into()));
        for (base, count) in [(start, shift.into()), (after, rest)] {
            out.repeat(count, |out, index| {
                let address = Address::element(object, base, index);
                out.push(StmtKind::Store(address, zero));
            });
        }
    });
    out.when(Condition::new(Compare::NotEqual, from, to), |out| {
        out.push(StmtKind::Free { object, pointer: from.into() })
    });
    let function = shared.program.add_function(out.finish());
    shared.growers.insert(object, function);
    function
}

fn advanced(out: &mut crate::Builder, pointer: Operand, words: Operand) -> Operand {
    let bytes = out.binary(Binary::Mul, words, out.precision.word_bytes());
    out.binary(Binary::Add, pointer, bytes)
}
