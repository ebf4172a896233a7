//! A program in, its text form out.

use std::fmt::{self, Display, Formatter};

use super::*;

impl Display for Program {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "precision {}", name_in(PRECISION, self.precision))?;
        for (number, object) in self.objects.iter().enumerate() {
            writeln!(out, "object o{number} {}", quoted(&object.name))?;
        }
        for (number, table) in self.tables.iter().enumerate() {
            let kind = if table.constant { "constant" } else { "variable" };
            let values = Printer(&Function::default()).operands(&table.values);
            writeln!(out, "table t{number} o{} {kind} {} ({values})", table.object.0, table.words)?;
        }
        for (number, text) in self.texts.iter().enumerate() {
            writeln!(out, "text s{number} {}", quoted(text))?;
        }
        writeln!(out, "entry f{}", self.entry.0)?;
        for (number, function) in self.functions.iter().enumerate() {
            let printer = Printer(function);
            let (name, parameters) = (quoted(&function.name), printer.operands(&function.parameters));
            let results: Vec<_> = function.results.iter().map(|&ty| name_in(TYPE, ty)).collect();
            writeln!(out, "function f{number} {name} ({parameters}) -> ({}) {{", results.join(" "))?;
            printer.block(&function.body, 1, out)?;
            writeln!(out, "}}")?;
        }
        Ok(())
    }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

struct Printer<'a>(&'a Function);

impl Printer<'_> {
    fn block(&self, block: &Block, depth: usize, out: &mut Formatter) -> fmt::Result {
        let indent = "  ".repeat(depth);
        for stmt in block {
            let origin = if stmt.origin.0 == 0 { String::new() } else { format!(" @{}", stmt.origin.0) };
            let mut blocks = stmt.blocks();
            let Some(first) = blocks.next() else {
                writeln!(out, "{indent}{}{origin}", self.header(&stmt.kind))?;
                continue;
            };
            writeln!(out, "{indent}{} {{{origin}", self.header(&stmt.kind))?;
            self.block(first, depth + 1, out)?;
            if let Some(second) = blocks.next().filter(|second| !second.is_empty()) {
                writeln!(out, "{indent}}} else {{")?;
                self.block(second, depth + 1, out)?;
            }
            writeln!(out, "{indent}}}")?;
        }
        Ok(())
    }

    fn header(&self, kind: &StmtKind) -> String {
        let assigned =
            |targets: &[Var]| if targets.is_empty() { String::new() } else { self.operands(targets) + " = " };
        let header = match kind {
            StmtKind::Assign(target, expr) => assigned(&[*target]) + &self.expr(expr),
            StmtKind::Store(address, value) => format!("store {} {}", self.address(address), self.operand(*value)),
            StmtKind::Allocate { target, object, words } => {
                format!("{}allocate o{} {}", assigned(&[*target]), object.0, self.operand(*words))
            }
            StmtKind::Free { object, pointer } => format!("free o{} {}", object.0, self.operand(*pointer)),
            StmtKind::Check { holds, message } => format!("check {} s{}", self.condition(holds), message.0),
            StmtKind::Service { service, argument, result } => {
                format!("{}{} {}", assigned(result.as_slice()), service.name(), self.operands(argument.as_slice()))
            }
            StmtKind::Call { function, arguments, results } => {
                format!("{}call f{} ({})", assigned(results), function.0, self.operands(arguments))
            }
            StmtKind::If { condition, .. } => format!("if {}", self.condition(condition)),
            StmtKind::For(counted) => self.counted(counted),
            StmtKind::Loop(_) => "loop".into(),
            StmtKind::Break => "break".into(),
            StmtKind::Continue => "continue".into(),
            StmtKind::Return(values) => format!("return ({})", self.operands(values)),
            StmtKind::Transfer { from, to } => format!("transfer o{} o{}", from.0, to.0),
        };
        header.trim_end().to_owned()
    }

    fn counted(&self, counted: &For) -> String {
        let mut header = format!("for {}", self.operand(counted.trips));
        for &Induction { var, start, step } in &counted.inductions {
            header += &format!(" ({} = {} by {})", self.operand(var), self.operand(start), self.operand(step));
        }
        if let Some(parallel) = &counted.parallel {
            header += " parallel";
            for reduction in &parallel.reductions {
                header += &format!(" ({} {})", name_in(BINARY, reduction.operator), self.operand(reduction.var));
            }
        }
        if let Some(placing) = counted.notes.placing {
            header += &format!(" placed \"{}\"", placing.step(&counted.notes.label));
        }
        header
    }

    fn expr(&self, expr: &Expr) -> String {
        match *expr {
            Expr::Copy(operand) => self.operand(operand),
            Expr::Unary(operator, operand) => format!("{} {}", name_in(UNARY, operator), self.operand(operand)),
            Expr::Binary(operator, left, right) => {
                format!("{} {}", name_in(BINARY, operator), self.operands(&[left, right]))
            }
            Expr::Test(condition) => self.condition(&condition),
            Expr::Select(condition, yes, no) => {
                format!("select {} {}", self.condition(&condition), self.operands(&[yes, no]))
            }
            Expr::Math(function, first, None) => format!("{} {}", function.name(), self.operand(first)),
            Expr::Math(function, first, Some(second)) => {
                format!("{} {}", function.name(), self.operands(&[first, second]))
            }
            Expr::Load(address) => format!("load {}", self.address(&address)),
        }
    }

    fn condition(&self, condition: &Condition) -> String {
        format!("{} {}", name_in(COMPARE, condition.compare), self.operands(&[condition.left, condition.right]))
    }

    fn address(&self, address: &Address) -> String {
        let Address { object, base, offset, subscripts } = *address;
        let mut text = format!("o{} {} {offset}", object.0, self.operand(base));
        if subscripts != Subscripts::NONE {
            let axis = |axis: Axis| format!("{} of {} ", self.operand(axis.at), self.operand(axis.size));
            text +=
                &format!(" ({}{})", String::from_iter(subscripts.leading().map(axis)), self.operand(subscripts.last));
        }
        text
    }

    fn operands(&self, operands: &[impl Into<Operand> + Copy]) -> String {
        operands.iter().map(|&operand| self.operand(operand)).collect::<Vec<_>>().join(" ")
    }

    fn operand(&self, operand: impl Into<Operand>) -> String {
        match operand.into() {
            Operand::Int(value) => value.to_string(),
            Operand::Float(value) => format!("{value:?}"),
            Operand::Table(table) => format!("t{}", table.0),
            Operand::Var(var) => {
                let Some(Variable { ty, name }) = self.0.variables.get(var.index()) else {
                    return format!("?{}", var.0);
                };
                let name: String = name.chars().filter(|c| c.is_alphanumeric() || *c == '_').collect();
                let (letter, dot) = (if *ty == Type::Int { 'i' } else { 'x' }, if name.is_empty() { "" } else { "." });
                format!("{letter}{}{dot}{name}", var.0)
            }
        }
    }
}
