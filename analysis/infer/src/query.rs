//! Facts by their place in the source, joined over the contexts in which the code runs.

use base::{Db, SourceFile};
use facts::{Dim, Fact};
use hir::body::{Op, body, source_map};
use hir::items::FunctionId;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use syntax::TextRange;

use crate::{CalleeKind, Context, Reached, contexts_of, infer};

/// A variable after one assignment.
pub struct Assigned {
    pub name: SmolStr,
    /// Of the variable's name.
    pub range: TextRange,
    pub fact: Fact,
    /// A context in which its symbols have their names.
    pub context: Context,
}

/// The contexts of each function of `file`, in the order in which they are reached.
pub fn contexts_by_function(db: &dyn Db, file: SourceFile) -> FxHashMap<&FunctionId, Vec<&Context>> {
    by_function(contexts_of(db, file))
}

fn by_function(contexts: &[Reached]) -> FxHashMap<&FunctionId, Vec<&Context>> {
    let mut grouped: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for reached in contexts.iter().filter(|reached| reached.kind != CalleeKind::Probed) {
        grouped.entry(&reached.context.function).or_default().push(&reached.context);
    }
    grouped
}

/// Every assignment that may run, in the order of the text.
pub fn assignments(db: &dyn Db, file: SourceFile) -> Vec<Assigned> {
    assignments_in(db, contexts_of(db, file))
}

/// The same for these contexts of a file.
pub fn assignments_in(db: &dyn Db, contexts: &[Reached]) -> Vec<Assigned> {
    let mut all = Vec::new();
    for (function, contexts) in by_function(contexts) {
        let (body, map) = (body(db, function), source_map(db, function));
        let inferences: Vec<_> = contexts.iter().map(|context| infer(db, context)).collect();
        for (value, op) in body.values() {
            let Op::Assign { variable, .. } = op else { continue };
            if body.role(*variable).is_some() {
                continue;
            }
            let mut running =
                contexts.iter().zip(&inferences).filter(|(_, inference)| inference.fact(value).has_value()).peekable();
            let Some(&(&context, _)) = running.peek() else { continue };
            let fact = running.fold(Fact::NOTHING, |all, (_, inference)| all.join(inference.fact(value)));
            // A symbol that stands for this very value tells nothing about it.
            let shape = fact.shape.map(&mut |dim| {
                if dim.sym().is_some_and(|sym| sym.varies_from(value)) { Dim::loosened(dim) } else { dim.clone() }
            });
            all.push(Assigned {
                name: body.variable(*variable).name.clone(),
                range: map.range(value),
                fact: Fact { shape, ..fact },
                context: context.clone(),
            });
        }
    }
    all.sort_by_key(|assigned| assigned.range.start());
    all
}
