//! Writes a function statement by statement, folding operations on literals as it goes.

use crate::model::*;

pub struct Builder {
    pub function: Function,
    pub precision: Precision,
    /// Given to each statement that is pushed.
    pub origin: Origin,
    /// The blocks that enclose the one being written, which is `function.body`.
    enclosing: Vec<Block>,
}

impl Builder {
    pub fn new(name: &str, precision: Precision) -> Builder {
        let function = Function { name: name.to_owned(), ..Function::default() };
        Builder { function, precision, origin: Origin::default(), enclosing: Vec::new() }
    }

    pub fn finish(self) -> Function {
        self.function
    }

    pub fn variable(&mut self, ty: Type) -> Var {
        self.function.add_variable(ty, "")
    }

    pub fn parameter(&mut self, ty: Type) -> Var {
        let var = self.variable(ty);
        self.function.parameters.push(var);
        var
    }

    pub fn push(&mut self, kind: StmtKind) {
        self.function.body.push(Stmt { kind, origin: self.origin });
    }

    /// Starts a nested block, which [`Builder::close`] ends and returns.
    pub fn open(&mut self) {
        self.enclosing.push(std::mem::take(&mut self.function.body));
    }

    pub fn close(&mut self) -> Block {
        std::mem::replace(&mut self.function.body, self.enclosing.pop().unwrap_or_default())
    }

    pub fn block(&mut self, write: impl FnOnce(&mut Builder)) -> Block {
        self.open();
        write(self);
        self.close()
    }

    pub fn assign(&mut self, target: Var, value: impl Into<Operand>) {
        self.push(StmtKind::Assign(target, Expr::Copy(value.into())));
    }

    /// The value of an expression that is not a load. After folding, this may be one of its operands.
    pub fn compute(&mut self, expr: Expr) -> Operand {
        expr.fold(self.precision).unwrap_or_else(|| {
            let target = self.variable(self.function.type_of_expr(&expr).unwrap_or(Type::Int));
            self.push(StmtKind::Assign(target, expr));
            target.into()
        })
    }

    pub fn binary(&mut self, operator: Binary, left: impl Into<Operand>, right: impl Into<Operand>) -> Operand {
        self.compute(Expr::Binary(operator, left.into(), right.into()))
    }

    pub fn load(&mut self, ty: Type, address: Address) -> Operand {
        let target = self.variable(ty);
        self.push(StmtKind::Assign(target, Expr::Load(address)));
        target.into()
    }

    pub fn allocate(&mut self, object: ObjectId, words: impl Into<Operand>) -> Var {
        let target = self.variable(Type::Int);
        self.push(StmtKind::Allocate { target, object, words: words.into() });
        target
    }

    pub fn service(&mut self, service: Service, argument: Option<Operand>) -> Option<Var> {
        let result = service.result().map(|ty| self.variable(ty));
        self.push(StmtKind::Service { service, argument, result });
        result
    }

    /// A loop whose body is written by `write`, given a counter that runs from 0.
    pub fn repeat(&mut self, trips: impl Into<Operand>, write: impl FnOnce(&mut Builder, Var)) {
        let counter = self.variable(Type::Int);
        let body = self.block(|builder| write(builder, counter));
        self.push_counted(trips.into(), counter, body);
    }

    pub fn push_counted(&mut self, trips: Operand, counter: Var, body: Block) {
        let inductions = vec![Induction { var: counter, start: 0.into(), step: 1.into() }];
        self.push(StmtKind::For(For { trips, inductions, body, parallel: None, notes: Notes::default() }));
    }

    pub fn when(&mut self, condition: Condition, write: impl FnOnce(&mut Builder)) {
        let then = self.block(write);
        self.push(StmtKind::If { condition, then, otherwise: Vec::new() });
    }
}
