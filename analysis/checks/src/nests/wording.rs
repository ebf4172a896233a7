//! Dependences and refusals, in the words of the user's program.

use base::parse;
use hir::body::{BodyKind, LoopKind, Op, all_loops};
use loops::{Dependence, Distance, Effect, Kind, Refusal, Schedule, Site};
use syntax::TextRange;
use syntax::ast::{self, AstNode};

use super::Carried;
use super::model::{Model, Outside, Touch};
use crate::budgets::LONGEST_QUOTE;

/// Why a directive or a `parfor` is wrong, or cannot be shown right.
pub(crate) struct Complaint {
    pub message: String,
    pub is_certain: bool,
    pub labels: Vec<(TextRange, String)>,
}

impl Complaint {
    pub fn plain(message: String, is_certain: bool) -> Self {
        Self { message, is_certain, labels: Vec::new() }
    }
}

impl Model<'_> {
    /// `depth` is the number of loops around the root, in which the distance is 0.
    pub fn carried(&self, found: &Dependence, depth: usize) -> Carried {
        let (source, sink) = (self.quoted(found.source), self.quoted(found.sink));
        let when = |side: &str| match found.distance.first() {
            Some(Distance::Exactly(1)) => format!("one iteration {side}"),
            Some(Distance::Exactly(count)) => format!("{count} iterations {side}"),
            _ => format!("in {} {side} iteration", if side == "later" { "a" } else { "an" }),
        };
        let is = if found.is_certain { "is" } else { "may be" };
        let by = |other: &str| if source == sink { String::new() } else { format!(", as {other}") };
        let reason = match (self.touch_at(found.sink).outside, found.kind) {
            (Some(outside), _) => self.outside(outside, found.sink),
            (None, Kind::Flow) => format!("{sink} {is} written {}{}", when("earlier"), by(&source)),
            (None, Kind::Anti) => format!("{source} {is} overwritten {}{}", when("later"), by(&sink)),
            (None, Kind::Output) => format!("{source} {is} written again {}{}", when("later"), by(&sink)),
        };
        let distance = [&vec![Distance::Exactly(0); depth][..], &found.distance].concat();
        Carried {
            array: self.array_name(found.array),
            kind: found.kind,
            distance,
            is_certain: found.is_certain,
            reason,
        }
    }

    fn outside(&self, outside: Outside, site: Site) -> String {
        match outside {
            Outside::Output => format!("{} prints, and output keeps its order", self.quoted(site)),
            Outside::Random => format!("{} draws random numbers in turn", self.quoted(site)),
            Outside::Exit => "an iteration may end the loop".to_owned(),
            Outside::Unseen => format!("{} may have effects", self.quoted(site)),
        }
    }

    /// The names of the reductions, and of the private variables.
    pub fn set_aside(&self) -> (Vec<String>, Vec<String>) {
        let private = self.nest.tree.iter().flat_map(loops::Node::loops).next().map_or(&[][..], |root| &root.private);
        let is_reduction = |array: &usize| {
            let mut accesses = self.nest.statements.iter().flatten().filter(|access| access.array == *array);
            !private.contains(array) && accesses.all(|access| matches!(access.effect, Effect::Fold(_)))
        };
        let reductions = (1..self.arrays.len()).filter(is_reduction).filter_map(|array| self.array_name(array));
        let is_written = |array: &&usize| {
            self.nest.statements.iter().flatten().any(|it| it.array == **array && it.effect != Effect::Read)
        };
        (reductions.collect(), private.iter().filter(is_written).filter_map(|&array| self.array_name(array)).collect())
    }

    /// A private variable whose value from the last iteration is read after the nest.
    pub fn last_value(&self) -> Option<&str> {
        let loops = || self.nest.tree.iter().flat_map(loops::Node::loops);
        let writes = self.nest.statements.iter().flatten().filter(|access| access.effect == Effect::Write);
        let private = writes.filter(|access| loops().any(|it| it.private.contains(&access.array)));
        let mut variables = private.filter_map(|access| Some(self.arrays[access.array].as_ref()?.0));
        let is_read_after =
            |variable: &_| self.root.carried.iter().any(|it| it.variable == *variable && self.body.is_live(it.after));
        variables
            .find(is_read_after)
            .filter(|_| self.body.kind != BodyKind::Script)
            .map(|it| &*self.body.variable(it).name)
    }

    pub fn matters_to_parfor(&self, found: &Dependence) -> bool {
        let is_element = !self.touch_at(found.source).access.subscripts.is_empty();
        found.is_certain && self.arrays[found.array].is_some() && (is_element || found.kind == Kind::Flow)
    }

    pub fn refused(&self, step: &str, refusal: &Refusal, before: &Schedule<'_>) -> Complaint {
        match refusal {
            Refusal::Malformed(cause) => Complaint::plain(format!("cannot `{step}`: {cause}"), true),
            Refusal::TooComplex => {
                Complaint::plain(format!("`{step}` makes the bounds too complex, so no step is applied"), false)
            }
            Refusal::NoSuchLoop(name) if self.has_unmodelled_loop(name) => {
                let cause = "is under a branch, may be cut short, or has bounds that are not affine";
                Complaint::plain(
                    format!("no step is applied, as `{step}` names the loop `{name}`, which {cause}"),
                    false,
                )
            }
            Refusal::NoSuchLoop(name) => {
                let mut names: Vec<&str> = Vec::new();
                for it in before.loops() {
                    names.extend(Some(&*it.name).filter(|name| !names.contains(name)));
                }
                let message = format!("`{step}` names no loop `{name}`: this nest has `{}`", names.join("`, `"));
                Complaint::plain(message, true)
            }
            Refusal::Breaks(found) => {
                let distance: Vec<String> = found.distance.iter().map(Distance::to_string).collect();
                let (source, sink) = (self.quoted(found.source), self.quoted(found.sink));
                let what = match self.touch_at(found.sink).outside {
                    Some(outside) => format!("the order of iterations: {}", self.outside(outside, found.sink)),
                    None => format!(
                        "the {} dependence from {source} to {sink}, at distance ({})",
                        found.kind.name(),
                        distance.join(", ")
                    ),
                };
                self.complaint(
                    format!("`{step}` {} break {what}", if found.is_certain { "would" } else { "may" }),
                    found,
                )
            }
        }
    }

    pub fn complaint(&self, message: String, found: &Dependence) -> Complaint {
        let verbs = match found.kind {
            Kind::Flow => ["written here", "then read here"],
            Kind::Anti => ["read here", "then overwritten here"],
            Kind::Output => ["first here", "then here"],
        };
        let mut labels: Vec<_> = [found.source, found.sink]
            .into_iter()
            .zip(verbs)
            .map(|(site, verb)| (self.place(site), verb.to_owned()))
            .collect();
        labels.dedup_by_key(|(range, _)| *range);
        Complaint { message, is_certain: found.is_certain, labels }
    }

    fn has_unmodelled_loop(&self, name: &str) -> bool {
        let is_modelled = self.nest.tree.iter().flat_map(loops::Node::loops).any(|it| it.name == name);
        let is_named = |(inner, _): &(&hir::body::Loop, usize)| match inner.kind {
            LoopKind::For { variable: Some(variable), .. } if (self.root.id..self.root.end).contains(&inner.id) => {
                self.body.variable(variable).name == name
            }
            _ => false,
        };
        !is_modelled && all_loops(self.body).iter().any(is_named)
    }

    fn touch_at(&self, site: Site) -> &Touch {
        &self.statements[site.statement].touches[site.access]
    }

    fn array_name(&self, array: usize) -> Option<String> {
        let (variable, field) = self.arrays[array].as_ref()?;
        let name = &self.body.variable(*variable).name;
        Some(field.as_ref().map_or(name.to_string(), |field| format!("{name}.{field}")))
    }

    /// The range of a store covers its whole statement, so the target is looked up.
    fn place(&self, site: Site) -> TextRange {
        let value = self.touch_at(site).value;
        let (range, tree) = (self.map.range(value), parse(self.db, self.context.function.file).syntax());
        let target = || match tree.covering_element(range).ancestors().find_map(ast::Stmt::cast)? {
            ast::Stmt::Assign(assignment) => Some(assignment.parts().target?.range()),
            _ => None,
        };
        matches!(self.body.op(value), Op::Store { .. }).then(target).flatten().unwrap_or(range)
    }

    fn quoted(&self, site: Site) -> String {
        let text = &self.context.function.file.text(self.db)[self.place(site)];
        let short: String = text.chars().take_while(|c| !"\r\n`".contains(*c)).take(LONGEST_QUOTE).collect();
        format!("`{short}{}`", if short.len() < text.len() { "…" } else { "" })
    }
}
