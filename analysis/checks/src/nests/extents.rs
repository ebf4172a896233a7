//! Bounds the subscripts of the stores in a nest that are not proved to lie within their arrays.

use base::Db;
use hir::body::{Loop, ValueId, VariableId};
use infer::Context;
use loops::{Affine, Effect, Node, Unknown};

use super::model::{Model, Symbol, Touch};

/// A store that cannot grow its array if, before the nest, each size is at least the bound on that subscript.
pub struct Reach {
    pub store: ValueId,
    pub variable: VariableId,
    /// In terms of scalars that the nest does not change; `None` for `:`.
    pub highest: Vec<Option<Affine<ValueId>>>,
}

pub fn reaches(db: &dyn Db, context: &Context, root: &Loop) -> Vec<Reach> {
    let (model, mut found) = (Model::of(db, context, root), Vec::new());
    model.collect_reaches(&model.nest.tree, &[], &mut found);
    found
}

impl Model<'_> {
    fn collect_reaches(&self, nodes: &[Node], around: &[&loops::Loop], found: &mut Vec<Reach>) {
        for node in nodes {
            match node {
                Node::Loop(inner) => self.collect_reaches(&inner.body, &[around, &[inner]].concat(), found),
                Node::Statement(number) => {
                    let touches = &self.statements[*number].touches;
                    // A condition with several cases makes several touches, and one bound would not cover them all.
                    let is_alone = |store| touches.iter().filter(|other| other.value == store).count() == 1;
                    let stores = touches.iter().filter(|it| it.access.effect == Effect::Write && is_alone(it.value));
                    found.extend(stores.filter_map(|touch| self.reach(touch, around)));
                }
            }
        }
    }

    fn reach(&self, touch: &Touch, around: &[&loops::Loop]) -> Option<Reach> {
        let (variable, access) = (touch.variable?, &touch.access);
        let mut all = self.statements.iter().flat_map(|statement| &statement.touches);
        let is_replaced = all.any(|other| {
            other.variable == touch.variable
                && other.access.effect != Effect::Read
                && other.access.subscripts.is_empty()
        });
        (touch.field.is_none() && !is_replaced && !self.inference.is_in_range(touch.value)).then_some(())?;
        let highest = |subscript: &Option<Affine>| {
            let mut bound = subscript.clone()?;
            for (local, _) in bound.clone().terms().filter(|(unknown, _)| matches!(unknown, Unknown::Local(_))) {
                if access.guards.iter().all(|guard| guard.multiple(local) == 0) {
                    return Some(None);
                }
                bound = raised(&bound, local, &access.guards)?;
            }
            let bound = around.iter().rev().try_fold(bound, |bound, it| raised(&bound, it.position, &it.bounds))?;
            let scalar = |unknown| match unknown {
                Unknown::Symbol(number) if let (Symbol::Value(value), _) = self.symbols[number] => {
                    Some(Affine::of(value))
                }
                _ => None,
            };
            bound.mapped(scalar).map(Some)
        };
        let highest: Vec<_> = access.subscripts.iter().map(highest).collect::<Option<_>>()?;
        highest.iter().any(Option::is_some).then_some(Reach { store: touch.value, variable, highest })
    }
}

/// `value` plus the multiple of one constraint, which is never negative, that cancels `unknown`.
fn raised(value: &Affine, unknown: Unknown, constraints: &[Affine]) -> Option<Affine> {
    let multiple = value.multiple(unknown);
    let cancelling = |constraint: &Affine| {
        let own = constraint.multiple(unknown);
        (own.signum() == -multiple.signum() && multiple % own == 0).then(|| value.plus(constraint, -multiple / own))
    };
    if multiple == 0 { Some(value.clone()) } else { constraints.iter().find_map(cancelling) }
}
