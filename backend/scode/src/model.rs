//! The SCODE program: functions of structured statements over scalar variables and memory objects.
//!
//! Variables are mutable and local to a call. A pointer is an integer that counts bytes, and every
//! element in memory is one word. Reading a variable or a word that was never written gives an
//! unspecified value, which a correct program only copies.

pub use loops::Placing;
pub use runtime::{Math, Service, Type};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// A position in [`Function::variables`].
    Var,
    /// A position in [`Program::functions`].
    FunctionId,
    /// A position in [`Program::objects`].
    ObjectId,
    /// A position in [`Program::tables`].
    TableId,
    /// A position in [`Program::texts`].
    TextId,
    /// Where a statement came from. Only the front end knows what it means; 0 is nowhere.
    Origin
}

/// The width of a word, for integers and floats alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Precision {
    #[default]
    Single,
    Double,
}

impl Precision {
    pub fn word_bytes(self) -> i64 {
        match self {
            Precision::Single => 4,
            Precision::Double => 8,
        }
    }

    /// The float of this precision that is nearest to `value`.
    pub fn round(self, value: f64) -> f64 {
        match self {
            Precision::Single => f64::from(value as f32),
            Precision::Double => value,
        }
    }

    /// The low word of `value`, as a signed integer.
    pub fn wrap(self, value: i128) -> i64 {
        match self {
            Precision::Single => i64::from(value as i32),
            Precision::Double => value as i64,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    pub precision: Precision,
    /// It is to become C for the user's own computer, and not to run on tiles.
    pub for_host: bool,
    pub functions: Vec<Function>,
    /// Takes no parameters and returns nothing.
    pub entry: FunctionId,
    pub objects: Vec<Object>,
    pub tables: Vec<Table>,
    /// Formats, printed texts and the messages of checks.
    pub texts: Vec<String>,
    /// The loop directives that were not followed. They are no part of the text form.
    pub warnings: Vec<Warning>,
    /// What the optimiser has done to nests of its own accord, in words for the user. Nor are these.
    pub choices: Vec<Warning>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub origin: Origin,
    pub message: String,
}

/// An alias class. While a block is allocated, every access to it names the same object, so two
/// objects never share a word, and each may have its own home.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    /// The user's names for the arrays that it holds, joined by ", ". Empty if there are none.
    pub name: String,
}

impl Object {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.name.split(", ").filter(|name| !name.is_empty())
    }

    pub fn add_name(&mut self, name: &str) {
        if !name.is_empty() && self.names().all(|known| known != name) {
            self.name += if self.name.is_empty() { "" } else { ", " };
            self.name += name;
        }
    }
}

/// A block that exists before the program starts, and so costs no cycles to build: constants, sample
/// arguments, and arrays of a fixed size. It is never freed.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub object: ObjectId,
    pub words: usize,
    /// The first words, each an `Int` or a `Float`; the rest are zero.
    pub values: Vec<Operand>,
    /// Nothing stores to it, so any tile may cache it and the optimiser may read it.
    pub constant: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    pub name: String,
    pub parameters: Vec<Var>,
    pub results: Vec<Type>,
    pub variables: Vec<Variable>,
    /// A function with no results may run off its end.
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub ty: Type,
    /// The user's name for it, or empty.
    pub name: String,
}

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug, PartialEq)]
pub struct Stmt {
    pub kind: StmtKind,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StmtKind {
    Assign(Var, Expr),
    Store(Address, Operand),
    /// Points `target` at a new block of `words` words (perhaps none) with unspecified contents.
    Allocate {
        target: Var,
        object: ObjectId,
        words: Operand,
    },
    /// Ends a block. A pointer to a table, or 0, is left alone.
    Free {
        object: ObjectId,
        pointer: Operand,
    },
    /// Stops the program unless the condition holds; see [`runtime::check_message`].
    Check {
        holds: Condition,
        message: TextId,
    },
    Service {
        service: Service,
        argument: Option<Operand>,
        result: Option<Var>,
    },
    Call {
        function: FunctionId,
        arguments: Vec<Operand>,
        results: Vec<Var>,
    },
    If {
        condition: Condition,
        then: Block,
        otherwise: Block,
    },
    For(For),
    /// Repeats its body until a `Break` or a `Return`.
    Loop(Block),
    Break,
    Continue,
    Return(Vec<Operand>),
    /// A block passes from one object to another. Only the optimiser sees this: it ends by merging the
    /// two objects and dropping the statement.
    Transfer {
        from: ObjectId,
        to: ObjectId,
    },
}

/// A counted loop. It runs `trips` times, or not at all if that is not positive.
///
/// The body assigns neither the inductions nor the variables in `trips`, `start` and `step`, and
/// nothing reads an induction after the loop.
#[derive(Clone, Debug, PartialEq)]
pub struct For {
    pub trips: Operand,
    pub inductions: Vec<Induction>,
    pub body: Block,
    /// Present if the iterations may run in any order, or at once.
    pub parallel: Option<Parallel>,
    pub notes: Notes,
}

/// What a directive or an early pass says of a loop. The optimiser leaves only `tasks` and [`Notes::placed`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Notes {
    /// The name that steps know it by.
    pub label: String,
    pub steps: Vec<String>,
    /// Where a step wants its iterations to run.
    pub placing: Option<Placing>,
    /// It is proved that no iteration touches a word that another stores.
    pub is_independent: bool,
    /// The user has chosen its order, so it is not blocked.
    pub is_directed: bool,
    /// Steps have made it, so it is not fused with another.
    pub is_scheduled: bool,
    /// It makes arrays or calls functions, but has no effect. Each iteration has its own blocks of these objects.
    pub own: Option<Vec<ObjectId>>,
    pub tasks: Option<Tasks>,
}

/// For tiles, a weaker promise than [`Parallel`]. An iteration may make blocks and call functions that have no effect, and
/// no word that one stores is touched by another, but for these.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tasks {
    /// An iteration reads only what it has stored in them, and nothing else reads that.
    pub private: Vec<TableId>,
    pub folded: Vec<Folded>,
}

/// The loop only folds values into words of this object, as it would into a [`Reduction`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Folded {
    pub object: ObjectId,
    pub operator: Binary,
    pub ty: Type,
}

impl Notes {
    pub fn of(directives: &[String]) -> Notes {
        let label = directives.iter().find_map(|step| step.strip_prefix("label ")).unwrap_or("").to_owned();
        let steps = directives.iter().filter(|step| !step.starts_with("label ")).cloned().collect();
        Notes { label, steps, ..Notes::default() }
    }

    /// Only what the user has asked of the loop.
    pub fn placed(&self) -> Notes {
        let label = if self.placing.is_some() { self.label.clone() } else { String::new() };
        Notes { label, placing: self.placing, is_directed: self.is_directed, ..Notes::default() }
    }
}

/// An integer that is `start + step * k`, wrapping, in iteration `k`, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Induction {
    pub var: Var,
    pub start: Operand,
    pub step: Operand,
}

/// The promise on a loop whose iterations are independent:
/// - no iteration touches a word that another stores;
/// - each variable that the body assigns is a reduction, or is written before it is read in each
///   iteration and is not read after the loop;
/// - the body holds no `Allocate`, `Free`, `Service`, `Call` or `Return`, and no `Break` of this loop.
///
/// It may hold checks, branches and further loops, which may be parallel too. On the host, an iteration may also use
/// blocks of its own, share blocks that the loop does not store to, and call functions that have no effect.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parallel {
    pub reductions: Vec<Reduction>,
}

/// The body uses `var` only to fold values into it. A share of the iterations may start from the
/// operator's identity, and the shares be combined with the value from before the loop.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reduction {
    pub var: Var,
    /// `Add`, `CheckedAdd`, `Mul`, `CheckedMul`, `Min`, `Max`, `And` or `Or`.
    pub operator: Binary,
}

#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Var(Var),
    /// Fits the word.
    Int(i64),
    /// Already rounded to the precision.
    Float(f64),
    /// The address of a table's first word.
    Table(TableId),
}

/// An element of the array that starts at `base + offset`, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub object: ObjectId,
    pub base: Operand,
    pub offset: i64,
    /// C shows them as they are. For tiles, strength reduction folds them into the base, and leaves [`Subscripts::NONE`].
    pub subscripts: Subscripts,
}

/// The positions of an element, counted from 0, in an array that is stored by columns.
///
/// Each position is promised to lie within its size, so two accesses with one base and the same sizes touch one word only
/// if all their positions are equal. The last size has no part in the address, and is not kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Subscripts {
    pub(crate) leading: [Option<Axis>; Subscripts::MOST - 1],
    pub last: Operand,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Axis {
    pub at: Operand,
    pub size: Operand,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    Copy(Operand),
    Unary(Unary, Operand),
    /// Both operands have the type of the result.
    Binary(Binary, Operand, Operand),
    /// The integer 1 if the condition holds, else 0.
    Test(Condition),
    /// The first operand if the condition holds, else the second.
    Select(Condition, Operand, Operand),
    /// The second operand is present if the function takes two.
    Math(Math, Operand, Option<Operand>),
    /// Has the type of the variable that it is assigned to.
    Load(Address),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// Floats only; an integer is subtracted from 0.
    Negate,
    /// Floats only.
    Abs,
    ToFloat,
    /// To an integer, towards zero. NaN, or a value that does not fit, gives an unspecified integer.
    Truncate,
    /// Rounds a float to single precision, which does nothing on a 32-bit word.
    Narrow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// `Add`, `Sub` and `Mul` wrap on integers.
    Add,
    Sub,
    Mul,
    /// On integers, towards zero; the divisor is never 0.
    Div,
    /// Of two floats, `Min` and `Max` give the one that is not NaN.
    Min,
    Max,
    /// This and all below take integers only. The result has the dividend's sign.
    Rem,
    /// The upper word of the signed product.
    MulHigh,
    And,
    Or,
    Xor,
    /// A shift's count is below the word's bits.
    ShiftLeft,
    /// Keeps the sign.
    ShiftRight,
    /// The checked operations stop the program with [`runtime::OVERFLOW_MESSAGE`] instead of wrapping.
    CheckedAdd,
    CheckedSub,
    CheckedMul,
}

/// A comparison of two operands of one type. With a NaN, only `NotEqual` holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Condition {
    pub compare: Compare,
    pub left: Operand,
    pub right: Operand,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compare {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    /// Less, of two integers taken as unsigned: one test for both ends of an index.
    Below,
}

impl Program {
    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.index()]
    }

    pub fn add_function(&mut self, function: Function) -> FunctionId {
        self.functions.push(function);
        FunctionId(self.functions.len() as u32 - 1)
    }

    pub fn add_object(&mut self, name: &str) -> ObjectId {
        self.objects.push(Object { name: name.to_owned() });
        ObjectId(self.objects.len() as u32 - 1)
    }

    pub fn add_table(&mut self, table: Table) -> TableId {
        self.tables.push(table);
        TableId(self.tables.len() as u32 - 1)
    }

    /// The id of `text`, which is added if it is new.
    pub fn text(&mut self, text: &str) -> TextId {
        let known = self.texts.iter().position(|known| known == text);
        TextId(known.unwrap_or_else(|| {
            self.texts.push(text.to_owned());
            self.texts.len() - 1
        }) as u32)
    }
}

impl Function {
    pub fn add_variable(&mut self, ty: Type, name: &str) -> Var {
        self.variables.push(Variable { ty, name: name.to_owned() });
        Var(self.variables.len() as u32 - 1)
    }

    pub fn type_of(&self, operand: Operand) -> Type {
        match operand {
            Operand::Var(var) => self.variables[var.index()].ty,
            Operand::Int(_) | Operand::Table(_) => Type::Int,
            Operand::Float(_) => Type::Float,
        }
    }

    /// The type of the value, or `None` for a load, which takes its target's.
    pub fn type_of_expr(&self, expr: &Expr) -> Option<Type> {
        match *expr {
            Expr::Copy(operand) | Expr::Binary(_, operand, _) | Expr::Select(_, operand, _) => {
                Some(self.type_of(operand))
            }
            Expr::Unary(Unary::Truncate, _) | Expr::Test(_) => Some(Type::Int),
            Expr::Unary(..) | Expr::Math(..) => Some(Type::Float),
            Expr::Load(_) => None,
        }
    }
}

impl Operand {
    pub fn as_var(self) -> Option<Var> {
        if let Operand::Var(var) = self { Some(var) } else { None }
    }

    pub fn as_int(self) -> Option<i64> {
        if let Operand::Int(value) = self { Some(value) } else { None }
    }

    /// Floats are compared by their bits, so that NaN equals itself and 0 differs from -0.
    fn key(self) -> (u8, u64) {
        match self {
            Operand::Var(var) => (0, var.0.into()),
            Operand::Table(table) => (1, table.0.into()),
            Operand::Int(value) => (2, value as u64),
            Operand::Float(value) => (3, value.to_bits()),
        }
    }
}

impl PartialEq for Operand {
    fn eq(&self, other: &Operand) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Operand {}

impl PartialOrd for Operand {
    fn partial_cmp(&self, other: &Operand) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Operand {
    fn cmp(&self, other: &Operand) -> std::cmp::Ordering {
        self.key().cmp(&other.key())
    }
}

impl std::hash::Hash for Operand {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl From<Var> for Operand {
    fn from(var: Var) -> Operand {
        Operand::Var(var)
    }
}

impl From<i64> for Operand {
    fn from(value: i64) -> Operand {
        Operand::Int(value)
    }
}

impl Address {
    /// Word `index`, counted from 0, of the block at `base`.
    pub fn element(object: ObjectId, base: impl Into<Operand>, index: impl Into<Operand>) -> Address {
        Address { object, base: base.into(), offset: 0, subscripts: Subscripts::new(&[], index) }
    }
}

impl Subscripts {
    /// The dimensions from this one on count as one.
    pub const MOST: usize = 4;
    pub const NONE: Subscripts = Subscripts { leading: [None; Self::MOST - 1], last: Operand::Int(0) };

    /// There must be fewer `leading` axes than [`Self::MOST`].
    pub fn new(leading: &[Axis], last: impl Into<Operand>) -> Subscripts {
        assert!(leading.len() < Self::MOST);
        Subscripts { leading: std::array::from_fn(|axis| leading.get(axis).copied()), last: last.into() }
    }

    /// All but the last, the first dimension first.
    pub fn leading(&self) -> impl DoubleEndedIterator<Item = Axis> + use<> {
        self.leading.into_iter().flatten()
    }

    pub fn positions(&self) -> impl Iterator<Item = Operand> + use<> {
        self.leading().map(|axis| axis.at).chain([self.last])
    }

    /// The operations that, starting from 0, give how many words come before the element. This is Horner's rule.
    pub fn index_steps(&self) -> impl Iterator<Item = (Binary, Operand)> + use<> {
        let inwards = self.leading().rev().flat_map(|Axis { at, size }| [(Binary::Mul, size), (Binary::Add, at)]);
        [(Binary::Add, self.last)].into_iter().chain(inwards)
    }
}

impl Condition {
    pub fn new(compare: Compare, left: impl Into<Operand>, right: impl Into<Operand>) -> Condition {
        Condition { compare, left: left.into(), right: right.into() }
    }
}
