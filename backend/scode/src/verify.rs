//! Checks that a program is well formed: ids exist, types agree, and loops keep their promises about
//! variables. What a parallel loop promises about memory is checked by running it backwards.

use crate::model::*;
use crate::visit::written_in;

#[derive(Debug, thiserror::Error)]
#[error("in `{function}`: {message}")]
pub struct VerifyError {
    pub function: String,
    pub message: String,
}

type Verdict = Result<(), String>;

pub fn verify(program: &Program) -> Result<(), VerifyError> {
    let entry = program.functions.get(program.entry.index());
    if !entry.is_some_and(|entry| entry.parameters.is_empty() && entry.results.is_empty()) {
        return Err(VerifyError { function: "the entry".into(), message: "it is missing, or passes values".into() });
    }
    program.functions.iter().try_for_each(|function| {
        let verdict = Verifier { program, function }.block(&function.body, false);
        verdict.map_err(|message| VerifyError { function: function.name.clone(), message })
    })
}

struct Verifier<'a> {
    program: &'a Program,
    function: &'a Function,
}

fn require(holds: bool, message: &str) -> Verdict {
    if holds { Ok(()) } else { Err(message.to_owned()) }
}

impl Verifier<'_> {
    fn block(&self, block: &Block, in_loop: bool) -> Verdict {
        for stmt in block {
            let describe = |message| format!("{message}: {:.200}", format!("{:?}", stmt.kind));
            self.operands(stmt).and_then(|()| self.statement(stmt, in_loop)).map_err(describe)?;
            let is_loop = matches!(stmt.kind, StmtKind::For(_) | StmtKind::Loop(_));
            stmt.blocks().try_for_each(|inner| self.block(inner, in_loop || is_loop))?;
        }
        Ok(())
    }

    fn operands(&self, stmt: &Stmt) -> Verdict {
        let mut valid = true;
        let mut check = |operand: &Operand| {
            valid &= match *operand {
                Operand::Var(var) => var.index() < self.function.variables.len(),
                Operand::Table(table) => table.index() < self.program.tables.len(),
                Operand::Int(value) => self.program.precision.wrap(value.into()) == value,
                Operand::Float(_) => true,
            }
        };
        stmt.each_operand(&mut check);
        stmt.each_written(&mut |var| check(&var.into()));
        require(valid, "an operand does not exist or does not fit the word")
    }

    fn statement(&self, stmt: &Stmt, in_loop: bool) -> Verdict {
        match &stmt.kind {
            StmtKind::Assign(target, expr) => {
                self.expr(expr)?;
                self.typed(&[*target], &[self.function.type_of_expr(expr).unwrap_or(self.type_of(*target))])
            }
            StmtKind::Store(address, _) => self.address(address),
            StmtKind::Allocate { target, object, words } => {
                self.pointer(*object, (*target).into())?;
                self.typed(&[*words], &[Type::Int])
            }
            StmtKind::Free { object, pointer } => self.pointer(*object, *pointer),
            StmtKind::Check { holds, message } => {
                require(message.index() < self.program.texts.len(), "no such text")?;
                self.condition(holds)
            }
            StmtKind::Service { service, argument, result } => {
                self.typed(argument.as_slice(), service.parameter().as_slice())?;
                self.typed(result.as_slice(), service.result().as_slice())
            }
            StmtKind::Call { function, arguments, results } => {
                let callee = self.program.functions.get(function.index()).ok_or("no such function")?;
                let parameters: Vec<_> = callee.parameters.iter().map(|&var| callee.type_of(var.into())).collect();
                self.typed(arguments, &parameters)?;
                self.typed(results, &callee.results)
            }
            StmtKind::If { condition, .. } => self.condition(condition),
            StmtKind::For(counted) => self.counted(stmt, counted),
            StmtKind::Break | StmtKind::Continue => require(in_loop, "not in a loop"),
            StmtKind::Return(values) => self.typed(values, &self.function.results),
            StmtKind::Loop(_) | StmtKind::Transfer { .. } => Ok(()),
        }
    }

    fn counted(&self, stmt: &Stmt, counted: &For) -> Verdict {
        let mut control = Vec::new();
        stmt.each_operand(&mut |&operand| control.push(operand));
        stmt.each_written(&mut |var| control.push(var.into()));
        self.typed(&control, &vec![Type::Int; control.len()])?;
        let written = written_in(&counted.body);
        let is_assigned = |operand: &Operand| operand.as_var().is_some_and(|var| written.contains(&var));
        require(!control.iter().any(is_assigned), "the body assigns what controls the loop")?;
        let may_be_parallel = counted.may_reorder() || self.program.for_host && counted.runs_to_its_end();
        require(counted.parallel.is_none() || may_be_parallel, "a parallel loop has an effect or an exit")
    }

    fn expr(&self, expr: &Expr) -> Verdict {
        match *expr {
            Expr::Copy(_) => Ok(()),
            Expr::Unary(Unary::ToFloat, operand) => self.typed(&[operand], &[Type::Int]),
            Expr::Unary(_, operand) => self.typed(&[operand], &[Type::Float]),
            Expr::Binary(operator, left, right) => {
                let ty = if operator.takes_floats() { self.type_of(left) } else { Type::Int };
                self.typed(&[left, right], &[ty, ty])
            }
            Expr::Test(condition) => self.condition(&condition),
            Expr::Select(condition, yes, no) => self.condition(&condition).and(self.typed(&[no], &[self.type_of(yes)])),
            Expr::Math(function, first, second) => {
                let operands: Vec<_> = std::iter::once(first).chain(second).collect();
                self.typed(&operands, &vec![Type::Float; function.arity()])
            }
            Expr::Load(address) => self.address(&address),
        }
    }

    fn condition(&self, condition: &Condition) -> Verdict {
        let ty = if condition.compare == Compare::Below { Type::Int } else { self.type_of(condition.left) };
        self.typed(&[condition.left, condition.right], &[ty, ty])
    }

    fn address(&self, address: &Address) -> Verdict {
        let mut are_integers = true;
        address.each_operand(&mut |&operand| are_integers &= self.type_of(operand) == Type::Int);
        require(are_integers, "a subscript is no integer").and(self.pointer(address.object, address.base))
    }

    fn pointer(&self, object: ObjectId, pointer: Operand) -> Verdict {
        require(object.index() < self.program.objects.len(), "no such object")?;
        self.typed(&[pointer], &[Type::Int])
    }

    fn type_of(&self, operand: impl Into<Operand>) -> Type {
        self.function.type_of(operand.into())
    }

    fn typed(&self, operands: &[impl Into<Operand> + Copy], types: &[Type]) -> Verdict {
        require(operands.iter().map(|&operand| self.type_of(operand)).eq(types.iter().copied()), "the types disagree")
    }
}
