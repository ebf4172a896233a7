//! `matile.genarray` and `matile.fold` around an anonymous function, written out as the loops that they stand for
//! (Williams, figure 3). So inference, dependence tests and directives see them as they see any nest.

use smol_str::SmolStr;
use syntax::TextRange;
use syntax::ast::{self, AstNode};

use super::builder::{Builder, Steps};
use super::{BinaryOp, Bound, Call, Generator, LoopKind, Number, Op, Role, Selector, Storage, ValueId, VariableId};

/// The loop over one parameter of the anonymous function.
struct Index {
    name: ast::Name,
    variable: VariableId,
    ends: [ValueId; 2],
}

/// How a fold takes in each value.
enum Folding {
    Operator(BinaryOp),
    Named(SmolStr),
    Handle(ValueId),
}

impl Builder {
    /// The value of the call, if it is a with-loop that can be written out. Any other goes to the library.
    pub(super) fn with_loop(&mut self, name: &str, arguments: &[ast::Expr], range: TextRange) -> Option<ValueId> {
        let (operator, first, lower, upper, lambda) = match (name, arguments) {
            ("matile.genarray", [shape, lower, upper, ast::Expr::Lambda(each)]) => (None, shape, lower, upper, each),
            ("matile.fold", [operator, start, lower, upper, ast::Expr::Lambda(each)]) => {
                (Some(operator), start, lower, upper, each)
            }
            _ => return None,
        };
        let names: Vec<ast::Name> = lambda.params().collect();
        if names.is_empty() || names.iter().any(|name| name.text() == "varargin") {
            return None;
        }
        self.capture_for(lambda)?;
        let (mut steps, target) = (self.frame.waiting_steps.take(), self.frame.target.take());
        let folding = operator.map(|operator| self.folding(operator));
        let [first, lower, upper] = [first, lower, upper].map(|argument| self.expression(argument));
        let ends: Vec<[ValueId; 2]> = (0..names.len())
            .map(|position| [lower, upper].map(|bounds| self.bound(bounds, position, names.len())))
            .collect();
        let shape = folding.is_none().then_some(first);
        let zeros = self.emit(Op::Generator(Box::new(Generator { shape, lower, upper, ends: ends.clone() })), range);

        let result_name = target.filter(|(_, whole)| *whole == range).map_or("result".into(), |(name, _)| name);
        let result = self.hidden(result_name, if shape.is_some() { Role::Generated } else { Role::Folded });
        self.assign(result, if shape.is_some() { zeros } else { first }, false, range);
        let index =
            |(name, ends): (ast::Name, _)| Index { variable: self.hidden(name.text().into(), Role::Index), name, ends };
        let indices: Vec<Index> = names.into_iter().zip(ends).map(index).collect();
        let hiding: Vec<_> =
            indices.iter().map(|it| self.frame.scope.rebind(&it.name.text(), Some(it.variable))).collect();
        // A directive speaks of the loops as they are written. Otherwise they follow the order of memory.
        let mut nest: Vec<&Index> = indices.iter().collect();
        if steps.is_none() || folding.is_some() {
            nest.reverse();
        }
        self.nest(&nest, result, &mut steps, &mut |builder| {
            let value = builder.operand(lambda.body(), range);
            let next = match &folding {
                Some(folding) => builder.folded(folding, result, value, range),
                None => builder.generated(&indices, result, value, range),
            };
            builder.assign(result, next, false, range);
        });
        let value = self.emit(Op::Read(result, self.frame.current[result.index()]), range);
        self.frame.current[result.index()] = ValueId::UNSET;
        for (index, hidden) in indices.iter().zip(hiding).rev() {
            self.frame.scope.rebind(&index.name.text(), hidden);
            self.frame.current[index.variable.index()] = ValueId::UNSET;
        }
        Some(value)
    }

    /// Makes sure that the function's variables have their values before the loops. `None` if one is not local, as a
    /// call could then change it, where a handle keeps the value that it was made with.
    fn capture_for(&mut self, lambda: &ast::LambdaExpr) -> Option<()> {
        let inside = || lambda.syntax().descendants();
        let own: Vec<String> = inside().filter_map(ast::Name::cast).map(|name| name.text().into()).collect();
        let names: Vec<ast::NameRef> =
            inside().filter_map(ast::NameRef::cast).filter(|name| own.iter().all(|own| own != name.text())).collect();
        let is_local = |name: &ast::NameRef| {
            self.outer_frames.iter().chain([&self.frame]).all(|frame| {
                let variable = frame.scope.find(name.text());
                variable.is_none_or(|variable| frame.scope.variables[variable.index()].storage == Storage::Local)
            })
        };
        names.iter().all(is_local).then_some(())?;
        names.iter().for_each(|name| _ = self.variable_named(name.text(), name.range()));
        Some(())
    }

    pub(super) fn hidden(&mut self, name: SmolStr, role: Role) -> VariableId {
        let variable = self.frame.scope.add_hidden(name);
        self.frame.current.resize(self.frame.scope.variables.len(), ValueId::UNSET);
        self.frame.body.bound.push(Bound { variable, role, from: self.frame.next_value() });
        variable
    }

    fn folding(&mut self, operator: &ast::Expr) -> Folding {
        let ast::Expr::Handle(handle) = operator else { return Folding::Handle(self.expression(operator)) };
        match handle.name().map(|name| SmolStr::new(name.text())).unwrap_or_default() {
            name if name == "plus" => Folding::Operator(BinaryOp::Add),
            name if name == "times" => Folding::Operator(BinaryOp::Times),
            name if name == "and" => Folding::Operator(BinaryOp::And),
            name if name == "or" => Folding::Operator(BinaryOp::Or),
            name => Folding::Named(name),
        }
    }

    /// One of `count` bounds. It is taken straight from its brackets, where it can be, so that it stays affine.
    fn bound(&mut self, bounds: ValueId, position: usize, count: usize) -> ValueId {
        match self.frame.body.op(bounds) {
            // Too few bounds are reported as such, not as a subscript.
            op if count == 1 || matches!(op, Op::Number(_)) => bounds,
            Op::Matrix(rows) if matches!(&rows[..], [only] if only.len() == count) => rows[0][position],
            _ => {
                let range = self.frame.ranges.values[bounds.index()];
                let selector = Selector::Paren(vec![self.emit(Op::Number(Number::Real(position as f64 + 1.0)), range)]);
                self.emit(Op::Index { base: bounds, selector, outputs: 1, tentative: false }, range)
            }
        }
    }

    fn nest(
        &mut self,
        indices: &[&Index],
        result: VariableId,
        steps: &mut Steps,
        innermost: &mut dyn FnMut(&mut Self),
    ) {
        let [Index { name, variable, ends: [start, limit] }, inner @ ..] = indices else { return innermost(self) };
        let iterable = self.emit(Op::Range { start: *start, step: None, limit: *limit }, name.range());
        let written = std::iter::once(result).chain(indices.iter().map(|index| index.variable)).collect();
        self.loop_over(written, name.range(), steps.take(), |builder| {
            let element = builder.frame.reserve(Op::Element, name.range());
            let body = builder.iteration(|builder| {
                builder.assign(*variable, element, false, name.range());
                builder.nest(inner, result, &mut None, innermost);
            });
            (LoopKind::For { iterable, element, variable: Some(*variable), is_parfor: false }, body)
        });
    }

    fn generated(&mut self, indices: &[Index], result: VariableId, value: ValueId, range: TextRange) -> ValueId {
        let read = |Index { name, variable, .. }: &Index| {
            self.emit(Op::Read(*variable, self.frame.current[variable.index()]), name.range())
        };
        let path = vec![Selector::Paren(indices.iter().map(read).collect())];
        self.emit(Op::Store { base: self.frame.current[result.index()], path, value: Some(value) }, range)
    }

    fn folded(&mut self, folding: &Folding, result: VariableId, value: ValueId, range: TextRange) -> ValueId {
        let so_far = self.emit(Op::Read(result, self.frame.current[result.index()]), range);
        let op = match *folding {
            Folding::Operator(operator) => Op::Binary(operator, so_far, value),
            Folding::Named(ref name) => {
                let arguments = vec![so_far, value];
                Op::Call(Box::new(Call { name: name.clone(), arguments, outputs: 1, is_bare: false, variable: None }))
            }
            Folding::Handle(handle) => {
                let arguments = vec![handle, so_far, value];
                Op::Call(Box::new(Call { name: "feval".into(), arguments, outputs: 1, is_bare: false, variable: None }))
            }
        };
        self.emit(op, range)
    }
}
