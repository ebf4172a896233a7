//! A transformed nest in; the same nest out, as MATLAB that runs. The statements keep their own text.

use base::parse;
use hir::body::{LoopKind, Op};
use loops::{Affine, Bound, Mode, Node, Schedule, Unknown};
use syntax::TextRange;
use syntax::ast::{self, AstNode};

use super::model::{Model, Statement, Symbol};

const INDENT: &str = "    ";
/// Holds the array whose columns the root runs over.
const ITEMS: &str = "all_columns";

pub(super) fn text(model: &Model<'_>, schedule: &Schedule<'_>) -> String {
    let mut writer = Writer { model, schedule, names: Vec::new(), bound: Vec::new(), out: String::new() };
    if let (true, LoopKind::For { iterable, .. }) = (model.counts_columns, &model.root.kind) {
        writer.line(&format!("{ITEMS} = {};", writer.source(model.map.range(*iterable))));
    }
    writer.nodes(schedule.tree());
    writer.out
}

struct Writer<'a> {
    model: &'a Model<'a>,
    schedule: &'a Schedule<'a>,
    /// Of the loops around here.
    names: Vec<(Unknown, String)>,
    /// The assignments to loop variables that are in force.
    bound: Vec<String>,
    out: String,
}

impl<'a> Writer<'a> {
    fn nodes(&mut self, nodes: &[Node]) {
        let outer_bindings = self.bound.len();
        for node in nodes {
            match node {
                Node::Loop(repeated) => self.repeated(repeated),
                Node::Statement(number) => {
                    let statement = &self.model.statements[*number];
                    for (variable, value) in &statement.bindings {
                        let name = &self.model.body.variable(*variable).name;
                        let value = self.affine(&self.schedule.translated(*number, value));
                        let line = format!("{name} = {value};");
                        if *name != value && !self.bound.contains(&line) {
                            self.line(&line);
                            self.bound.push(line);
                        }
                    }
                    self.statement(*number, statement);
                }
            }
        }
        self.bound.truncate(outer_bindings);
    }

    fn repeated(&mut self, repeated: &loops::Loop) {
        // A loop keeps its name only while it counts through that variable's own values.
        let is_own = |statement: usize| {
            let bindings = self.model.statements[statement].bindings.iter();
            let mut named = bindings.filter(|(variable, _)| self.model.body.variable(*variable).name == repeated.name);
            named
                .next_back()
                .is_some_and(|(_, value)| self.schedule.translated(statement, value) == repeated.position.into())
        };
        let is_variable = self.model.body.variables.iter().any(|variable| variable.name == repeated.name);
        let keeps_name = !is_variable || repeated.body.iter().flat_map(Node::statements).all(is_own);
        let name = if keeps_name { repeated.name.clone() } else { format!("{}_step", repeated.name) };
        let first = self.extreme(&repeated.lower_bounds(), "max", "ceil");
        let last = self.extreme(&repeated.upper_bounds(), "min", "floor");
        let remark = match repeated.mode {
            Mode::Serial => String::new(),
            Mode::Unrolled(copies) => format!("  % unrolled by {copies}"),
            Mode::Vector => "  % vectorized".to_owned(),
            Mode::Parallel => "  % parallel".to_owned(),
        };
        self.line(&format!("for {name} = {first}:{last}{remark}"));
        self.names.push((repeated.position, name));
        self.nodes(&repeated.body);
        self.names.pop();
        self.line("end");
    }

    fn statement(&mut self, number: usize, statement: &Statement) {
        let (model, (loop_id, inside)) = (self.model, statement.place);
        let header = model.map.range(loop_id);
        let tree = parse(model.db, model.context.function.file).syntax();
        let Some(around) = tree.covering_element(header).ancestors().find_map(ast::ForStmt::cast) else { return };
        let sets_variable = inside.is_none_or(|inside| header.contains_range(model.map.range(inside)));
        if let (true, LoopKind::For { element, .. }) = (sets_variable && model.counts_columns, &model.root.kind)
            && let (true, Some(name)) = (loop_id == model.root.id, around.variable())
        {
            let column = self.affine(&self.schedule.translated(number, &Unknown::Loop(element.index()).into()));
            self.line(&format!("{} = {ITEMS}(:, {column});", name.text()));
        } else if let Some(&Op::Assign { variable, value, .. }) =
            inside.filter(|_| sets_variable).map(|it| model.body.op(it))
            && let Some(Some(value)) = model.affine.get(&value)
        {
            let value = self.affine(&self.schedule.translated(number, value));
            self.line(&format!("{} = {value};", model.body.variable(variable).name));
        }
        let is_meant = |range: &TextRange| inside.is_none_or(|inside| range.contains_range(model.map.range(inside)));
        let statements = around.block().into_iter().flat_map(|block| block.syntax().children());
        for range in statements.map(|it| it.text_range()).filter(is_meant) {
            let before = &model.context.function.file.text(model.db)[..range.start().into()];
            let margin = before.len() - before.trim_end_matches([' ', '\t']).len();
            for line in self.source(range).trim_end().lines() {
                self.line(&line[margin.min(line.len() - line.trim_start_matches([' ', '\t']).len())..]);
            }
        }
    }

    fn extreme(&self, bounds: &[Bound], choice: &str, rounding: &str) -> String {
        let text = |Bound { dividend, divisor }: &Bound| match (self.affine(dividend), divisor) {
            (dividend, 1) => dividend,
            (dividend, _) if dividend.contains([' ', '*']) => format!("{rounding}(({dividend}) / {divisor})"),
            (dividend, _) => format!("{rounding}({dividend} / {divisor})"),
        };
        bounds.iter().map(text).reduce(|one, other| format!("{choice}({one}, {other})")).unwrap_or_default()
    }

    fn affine(&self, affine: &Affine) -> String {
        let mut terms: Vec<(i64, String)> =
            affine.terms().map(|(unknown, multiple)| (multiple, self.name(unknown))).collect();
        terms.extend((affine.constant != 0 || terms.is_empty()).then_some((affine.constant, String::new())));
        terms.sort_by_key(|(multiple, _)| *multiple < 0);
        let mut text = String::new();
        for (multiple, name) in terms {
            text += [["", "-"], [" + ", " - "]][usize::from(!text.is_empty())][usize::from(multiple < 0)];
            text += &match (multiple.abs(), name.is_empty()) {
                (size, true) => size.to_string(),
                (1, false) => name,
                (size, false) => format!("{size} * {name}"),
            };
        }
        text
    }

    fn name(&self, unknown: Unknown) -> String {
        let Unknown::Symbol(number) = unknown else {
            return self.names.iter().rfind(|(known, _)| *known == unknown).map(|it| it.1.clone()).unwrap_or_default();
        };
        let (symbol, value) = &self.model.symbols[number];
        let source = self.source(self.model.map.range(*value));
        match self.model.body.op(*value) {
            _ if *symbol == Symbol::Columns => format!("size({ITEMS}, 2)"),
            Op::Binary(..) | Op::Unary(..) => format!("({source})"),
            _ => source.to_owned(),
        }
    }

    fn source(&self, range: TextRange) -> &'a str {
        &self.model.context.function.file.text(self.model.db)[range]
    }

    fn line(&mut self, text: &str) {
        self.out.extend([&INDENT.repeat(self.names.len()), text, "\n"]);
    }
}
