//! Writes one PCODE function. Its blocks stay open until the end, so a conversion can be added to an edge once all the
//! edges into a `phi` are known.

use facts::rules::Env;
use facts::{Class, Dim, Range, Shape};
use hir::body::BinaryOp;
use pcode::{Branch, Inst, Op, Real, Relation, Size, Use, VarId};
use rustc_hash::FxHashMap;

use super::value::{Held, Number, Part, Value};
use super::{Lowerer, Lowering, Stop};
use crate::budgets::{MOST_FIELDS_NAMED, MOST_ITEMS};

/// Whole numbers up to this are exact as doubles.
pub(super) const EXACT_IN_DOUBLE: f64 = 9_007_199_254_740_992.0;
/// A bound from here up says only that the value is finite.
pub(super) const NO_REAL_BOUND: f64 = 1e14;

/// A size from here up does not fit a 32-bit word, and counts as having no bound.
pub(super) const UNBOUNDED: u64 = i32::MAX as u64;

pub(super) type BlockId = usize;

pub(super) struct Unit {
    pub blocks: Vec<Block>,
    pub open: BlockId,
    pub variables: Vec<Variable>,
    /// It is called from several places, so what the library does in it has no one origin.
    pub is_shared: bool,
    /// How many have been written and not given up.
    pub instructions: usize,
    /// The pure instructions that are available here.
    common: FxHashMap<Computation, VarId>,
    added: Vec<Learnt>,
    /// The operands of each comparison of scalars.
    pub comparisons: FxHashMap<VarId, (BinaryOp, Part, Part)>,
    /// For a whole scalar that is a float only because it may be -0, the same number as an integer.
    pub integer_twins: FxHashMap<VarId, Use>,
    /// Bounds that hold here, the tightest last.
    pub narrowed: FxHashMap<VarId, Vec<Range>>,
}

enum Learnt {
    Computation(Computation),
    Bounds(VarId),
}

type Computation = (Op, Vec<Use>, pcode::Kind);

#[derive(Clone)]
pub(super) struct Variable {
    pub name: String,
    pub ty: pcode::Type,
    /// The most elements that it may have.
    pub most_elements: u64,
}

#[derive(Default)]
pub(super) struct Block {
    pub nodes: Vec<Node>,
    pub jump: Option<Inst>,
}

pub(super) enum Node {
    Inst(Inst),
    If(Branch, [BlockId; 2]),
    Loop {
        head: Vec<Inst>,
        exit: Option<Branch>,
        body: BlockId,
        directives: Vec<String>,
    },
    Inline(BlockId),
    /// Stands first in a loop's body, and belongs in its head.
    BeforeTest(BlockId),
}

impl Default for Unit {
    fn default() -> Self {
        let blocks = vec![Block::default()];
        Self {
            blocks,
            open: 0,
            variables: Vec::new(),
            is_shared: false,
            instructions: 0,
            common: <_>::default(),
            added: Vec::new(),
            comparisons: <_>::default(),
            integer_twins: <_>::default(),
            narrowed: <_>::default(),
        }
    }
}

impl Unit {
    pub fn new_block(&mut self) -> BlockId {
        self.blocks.push(Block::default());
        self.blocks.len() - 1
    }

    pub fn push(&mut self, node: Node) {
        self.instructions += 1;
        self.blocks[self.open].nodes.push(node);
    }

    pub fn mark(&self) -> usize {
        self.added.len()
    }

    /// Forgets the instructions since `mark`, which do not run on every path to what follows.
    pub fn forget_since(&mut self, mark: usize) {
        for learnt in self.added.drain(mark.min(self.added.len())..) {
            match learnt {
                Learnt::Computation(computation) => drop(self.common.remove(&computation)),
                Learnt::Bounds(var) => drop(self.narrowed.get_mut(&var).and_then(Vec::pop)),
            }
        }
    }

    pub fn narrow(&mut self, operand: &Use, range: Range) {
        let Use::Var(var) = *operand else { return };
        let known = self.narrowed.entry(var).or_default();
        known.push(known.last().map_or(range, |known| known.meet(range)));
        self.added.push(Learnt::Bounds(var));
    }

    /// Whether the open block's last instruction defines `operand`.
    pub fn has_just_defined(&self, operand: &Use) -> bool {
        matches!(self.blocks[self.open].nodes.last(), Some(Node::Inst(inst)) if inst.defs.first().copied() == operand.as_var() && inst.op.label().is_none() && inst.op != Op::Phi)
    }
}

impl Lowerer<'_> {
    pub(super) fn fits_word(&self, range: Range) -> bool {
        let limit = if self.options.is_double { EXACT_IN_DOUBLE } else { f64::from(i32::MAX) };
        range.whole && !range.nan && range.min >= -limit - 1.0 && range.max <= limit
    }

    /// In single precision a whole number with no real bound is an integer, and is checked.
    pub(super) fn held_for(&self, range: Range) -> Held {
        let is_open =
            |bound: f64| bound.abs() <= f64::from(i32::MAX) || (NO_REAL_BOUND..f64::INFINITY).contains(&bound.abs());
        let is_checked = !self.options.is_double && range.whole && !range.nan && range.min < range.max;
        let is_checked = is_checked
            && is_open(range.min)
            && is_open(range.max)
            && range.min < NO_REAL_BOUND
            && range.max > -NO_REAL_BOUND;
        if self.fits_word(range) || is_checked { Held::Int } else { Held::FloatWithoutNegativeZero }
    }

    pub(super) fn literal(&self, value: f64) -> Part {
        let (at, held) = match value {
            0.0 if value.is_sign_negative() => (Use::float(value), Held::Float),
            _ if self.fits_word(Range::of(value)) => (Use::Int(value as i64), Held::Int),
            _ => (Use::float(value), Held::FloatWithoutNegativeZero),
        };
        Part { at, held, range: Range::of(value) }
    }

    pub(super) fn constant(&self, value: f64) -> Number {
        Number::scalar(Class::Double, self.literal(value))
    }

    pub(super) fn truth(&self, value: bool) -> Number {
        self.constant(f64::from(value)).with_class(Class::Logical)
    }

    pub(super) fn blank(&mut self) -> Number {
        self.matrix_of(Class::Double, [0, 0], Vec::new())
    }

    pub(super) fn text(&mut self, text: &str) -> Number {
        let codes: Vec<Part> = text.encode_utf16().map(|unit| self.literal(f64::from(unit))).collect();
        let sizes = [codes.len().min(1), codes.len()];
        let number = if codes.len() < 2 || !fits_attribute(text) {
            self.matrix_of(Class::Char, sizes, codes)
        } else {
            let real = Part { at: Use::Str(text.to_owned()), held: Held::Int, range: joined(&codes) };
            Number::new(Class::Char, Shape::of(1, codes.len()), real)
        };
        Number { text: Some(text.into()), ..number }
    }

    /// An array of scalars, which are listed row by row.
    pub(super) fn matrix_of(&mut self, class: Class, [rows, columns]: [usize; 2], mut elements: Vec<Part>) -> Number {
        if elements.len() == 1 {
            return Number::scalar(class, elements.swap_remove(0));
        }
        let sizes = [2, rows, columns].map(|size| Use::Int(size as i64));
        let uses = sizes.into_iter().chain(elements.iter().map(|element| element.at.clone())).collect();
        let held = elements.iter().map(|element| element.held).max().unwrap_or(Held::Int);
        let shape = Shape::of(rows, columns);
        let real = self.emit(Op::Alloc, uses, &shape, held, joined(&elements));
        let items = (rows == 1 && columns <= MOST_ITEMS).then(|| elements.into());
        Number { items, ..Number::new(class, shape, real) }
    }

    pub(super) fn row_of(&mut self, class: Class, elements: Vec<Part>) -> Number {
        self.matrix_of(class, [1, elements.len()], elements)
    }

    pub(super) fn pcode_type(&self, shape: &Shape, held: Held, range: Range) -> pcode::Type {
        let size = |dim: &Dim| {
            dim.constant().filter(|&size| size < UNBOUNDED).map_or(Size::Unknown, |size| Size::Known(size as u32))
        };
        let sizes = if shape.is_scalar() { Vec::new() } else { shape.dims().map(size).collect() };
        let is_exact = held == Held::Int && self.options.is_double;
        let limit = if is_exact { EXACT_IN_DOUBLE } else { f64::INFINITY };
        let bound = |bound: f64| Real(if bound.abs() < NO_REAL_BOUND { bound } else { limit.copysign(bound) });
        let says_something = is_exact || range.min > -NO_REAL_BOUND || range.max < NO_REAL_BOUND;
        let range = (range.has_numbers() && !range.nan && says_something).then(|| (bound(range.min), bound(range.max)));
        pcode::Type { held: held.into(), class: pcode::Class::Number, sizes, range }
    }

    pub(super) fn variable(&mut self, shape: &Shape, held: Held, range: Range) -> VarId {
        let ty = self.pcode_type(shape, held, range);
        self.unit.variables.push(Variable { name: String::new(), ty, most_elements: shape.numel().most() });
        VarId(self.unit.variables.len() as u32 - 1)
    }

    pub(super) fn instruction(&mut self, op: Op, defs: Vec<VarId>, uses: Vec<Use>) -> Inst {
        Inst { op, defs, uses, origin: self.origin() }
    }

    pub(super) fn push(&mut self, op: Op, defs: Vec<VarId>, uses: Vec<Use>) {
        let inst = self.instruction(op, defs, uses);
        self.unit.push(Node::Inst(inst));
    }

    /// An instruction with one result and no effect. Scalars, ranges and renamings that are at hand are used again.
    pub(super) fn emit(&mut self, op: Op, uses: Vec<Use>, shape: &Shape, held: Held, range: Range) -> Part {
        let kind = self.pcode_type(shape, held, range).kind();
        let is_reused = shape.is_scalar() && op != Op::Move || op == Op::Colon;
        let computation = is_reused.then(|| (op.clone(), uses.clone(), kind));
        if let Some(&var) = computation.as_ref().and_then(|computation| self.unit.common.get(computation)) {
            return Part { at: var.into(), held, range };
        }
        let var = self.variable(shape, held, range);
        self.push(op, vec![var], uses);
        if let Some(computation) = computation {
            self.unit.common.insert(computation.clone(), var);
            self.unit.added.push(Learnt::Computation(computation));
        }
        Part { at: var.into(), held, range }
    }

    /// Applies an operation that only moves elements to each part of `number`, which is its first operand.
    pub(super) fn rearranged(&mut self, op: &Op, number: &Number, more: &[Use], shape: Shape) -> Number {
        let mut apply = |part: &Part| {
            let uses = [std::slice::from_ref(&part.at), more].concat();
            self.emit(op.clone(), uses, &shape, part.held, part.range)
        };
        let (real, imaginary) = (apply(&number.real), number.imaginary.as_ref().map(apply));
        number.with_parts(shape, real, imaginary)
    }

    /// Ends the open block.
    pub(super) fn leave(&mut self, op: Op, uses: Vec<Use>) -> Stop {
        let jump = self.instruction(op, Vec::new(), uses);
        self.unit.blocks[self.unit.open].jump = Some(jump);
        Stop::Left
    }

    /// Stops the program here when it runs.
    pub(super) fn fail<T>(&mut self, message: impl AsRef<str>) -> Lowering<T> {
        self.last_fault = Some(message.as_ref().to_owned());
        let format = message.as_ref().replace('%', "%%").replace('\\', "\\\\").replace(char::is_control, " ");
        Err(self.leave(Op::Error, vec![Use::Str(format)]))
    }

    /// What a rule gives. Where it finds a fault, the program stops with that.
    pub(super) fn ruled<T>(&mut self, rule: impl FnOnce(&Env<'_>) -> Option<T>) -> Lowering<T> {
        let env = Env::compiled();
        match (rule(&env), env.fault.into_inner()) {
            (Some(result), _) => Ok(result),
            (None, fault) => self.fail(fault.as_ref().map_or("the operands do not fit", |fault| &fault.message)),
        }
    }

    pub(super) fn branch(&mut self, relation: Relation, left: Use, right: Use) -> Branch {
        Branch { relation, left, right, origin: self.origin() }
    }

    /// The range of a size.
    pub(super) fn size_range(&self, extent: &Dim) -> Range {
        let unbounded = if self.options.is_double { 2f64.powi(40) } else { Range::FINITE.max };
        let (least, most) = extent.bounds();
        Range::whole(least.min(UNBOUNDED - 1) as f64, if most >= UNBOUNDED { unbounded } else { most as f64 })
    }

    /// The size along `axis`; with `is_last`, along that and all later ones together.
    pub(super) fn size_of(&mut self, number: &Number, axis: usize, is_last: bool) -> Part {
        let shape = &number.shape;
        let extent = shape.extent(axis, is_last);
        if let Some(size) = extent.constant() {
            return self.literal(size as f64);
        }
        let (axis, is_last) = match shape.vector_axis() {
            Some(only) if is_last => (only, false),
            _ => (axis, is_last && axis + 1 < shape.listed()),
        };
        let dimension = Use::Int(axis as i64 + 1);
        let uses = [number.real.at.clone()].into_iter().chain(vec![dimension; 1 + usize::from(is_last)]).collect();
        self.emit(Op::Size, uses, &Shape::SCALAR, Held::Int, self.size_range(&extent))
    }

    /// An array of the shape of `number` with every element `value`.
    pub(super) fn filled_like(&mut self, number: &Number, value: Part) -> Part {
        if number.is_scalar() {
            return value;
        }
        let sizes: Vec<Use> = (0..number.shape.listed()).map(|axis| self.size_of(number, axis, false).at).collect();
        self.emit(Op::Fill, [vec![value.at], sizes].concat(), &number.shape, value.held, value.range)
    }

    pub(super) fn imaginary_part(&mut self, number: &Number) -> Part {
        number.imaginary.clone().unwrap_or_else(|| self.filled_like(number, self.literal(0.0)))
    }

    /// Gives the user's name to the variables that hold `value`, if they have none.
    pub(super) fn name(&mut self, value: &Value, name: &str) {
        match value {
            Value::Number(number) => {
                for (part, suffix) in number.parts().zip(["", ".im"]) {
                    if let Use::Var(var) = part.at
                        && self.unit.variables[var.index()].name.is_empty()
                    {
                        self.unit.variables[var.index()].name = format!("{name}{suffix}");
                    }
                }
            }
            Value::Struct(fields) => fields
                .iter()
                .take(MOST_FIELDS_NAMED)
                .for_each(|(field, inner)| self.name(inner, &format!("{name}.{field}"))),
            Value::Partial(inner, _) => self.name(inner, name),
            _ => {}
        }
    }
}

/// XML would not keep a control character in an attribute, and PCODE takes each character there for one element.
pub(super) fn fits_attribute(text: &str) -> bool {
    !text.contains(|c: char| c.is_control() || c >= '\u{fffe}')
}

pub(super) fn joined(parts: &[Part]) -> Range {
    parts.iter().fold(Range::NONE, |all, part| all.join(part.range))
}
