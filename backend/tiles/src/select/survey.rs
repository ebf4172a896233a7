//! What selection needs to know of the whole program: who calls whom, and how each object is used.

use scode::{Block, FunctionId, Program, Stmt, StmtKind, walk};

use crate::flow::mark_reachable;
use crate::mcode::LoopKey;
use crate::plan::{Migration, Plan};

pub struct Survey {
    /// By object: never stored to or allocated, so it needs no home and no flush.
    pub constant: Vec<bool>,
    /// By object: a region that flushes accesses it.
    pub shared: Vec<bool>,
    /// By object: its accesses, each counted eight times for every loop around it.
    pub accesses: Vec<u64>,
    /// By function: it, or something that it calls, has a spread region.
    pub spreads: Vec<bool>,
    /// By function: it may lie on a cycle of calls.
    pub recursive: Vec<bool>,
    /// By function: the entry can reach it.
    pub reached: Vec<bool>,
    pub is_entry_called: bool,
}

impl Survey {
    pub fn new(program: &Program, plan: &Plan) -> Survey {
        let (objects, functions) = (program.objects.len(), program.functions.len());
        let mut survey = Survey {
            constant: vec![true; objects],
            shared: vec![false; objects],
            accesses: vec![0; objects],
            spreads: vec![false; functions],
            recursive: vec![true; functions],
            reached: vec![false; functions],
            is_entry_called: false,
        };
        let (mut callees, mut callers) = (vec![Vec::new(); functions], vec![Vec::new(); functions]);
        let mut spreading = Vec::new();
        for (number, function) in program.functions.iter().enumerate() {
            survey.count(&function.body, 1);
            walk(&function.body, &mut |stmt| match stmt.kind {
                StmtKind::Call { function: FunctionId(callee), .. } => {
                    callees[number].push(callee as usize);
                    callers[callee as usize].push(number);
                }
                StmtKind::Store(scode::Address { object, .. }, _) | StmtKind::Allocate { object, .. } => {
                    survey.constant[object.index()] = false
                }
                StmtKind::For(_) if let Some(spread) = plan.spread.get(&LoopKey::of(stmt)) => {
                    if spread.migration != Migration::Network {
                        survey.share(stmt);
                    }
                    spreading.push(number);
                }
                _ => {}
            });
        }
        survey.is_entry_called = !callers[program.entry.index()].is_empty();
        mark_reachable(&mut survey.spreads, spreading, &callers);
        mark_reachable(&mut survey.reached, vec![program.entry.index()], &callees);
        // What remains after peeling off leaves, again and again, can reach a cycle.
        let mut waiting: Vec<_> = callees.iter().map(Vec::len).collect();
        let mut leaves: Vec<_> = (0..functions).filter(|&function| waiting[function] == 0).collect();
        while let Some(leaf) = leaves.pop() {
            survey.recursive[leaf] = false;
            for &caller in &callers[leaf] {
                waiting[caller] -= 1;
                leaves.extend((waiting[caller] == 0).then_some(caller));
            }
        }
        survey
    }

    fn share(&mut self, nest: &Stmt) {
        walk(std::slice::from_ref(nest), &mut |stmt| {
            stmt.kind.accessed_object().into_iter().for_each(|object| self.shared[object.index()] = true)
        });
    }

    fn count(&mut self, block: &Block, weight: u64) {
        for stmt in block {
            stmt.kind.accessed_object().into_iter().for_each(|object| self.accesses[object.index()] += weight);
            let factor = if matches!(stmt.kind, StmtKind::If { .. }) { 1 } else { 8 };
            stmt.blocks().for_each(|inner| self.count(inner, (weight * factor).min(1 << 30)));
        }
    }
}
