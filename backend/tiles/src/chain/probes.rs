//! A serial loop that loads from a large block at addresses that follow no rule, as a walk back through a table does.
//!
//! It may read few words or many. So the owner sends each word when it is wanted, until that has cost about as much as
//! fetching the block would, and then the block is fetched.

use scode::{Address, Expr, Operand, Stmt, StmtKind, Type, Var};

use super::Chainer;
use super::code::{equal, nonzero};
use super::holdings::{Field, Routine, Share, WORDS_FOR_A_PROBE};
use super::uses::Use;
use crate::budgets::MOST_PROBED_LOADS;
use crate::mcode::{Link, LoopKey};

#[derive(Clone)]
pub struct Probed {
    block: Use,
    /// How many more words may be sent singly. At 0, the whole block has been fetched.
    credit: Var,
}

impl Chainer<'_> {
    /// Prepares for the loads of `block` in `stmt`.
    pub(super) fn fetch_or_probe(&mut self, stmt: &Stmt, block: &Use) {
        let is_small = matches!(block.copy.base, Operand::Table(table)
            if (self.source.tables[table.index()].words as i64) < WORDS_FOR_A_PROBE * WORDS_FOR_A_PROBE);
        let is_loop = matches!(stmt.kind, StmtKind::For(_) | StmtKind::Loop(_));
        let stores = crate::distribute::stored_in(std::slice::from_ref(stmt)).contains(&block.object);
        if !is_loop || !block.is_scattered() || is_small || stores || block.statements.len() > MOST_PROBED_LOADS {
            return block.call(&mut self.code, Routine::Fetch, Share::ONCE);
        }
        let credit = self.code.variable(Type::Int);
        self.code.assign(credit, 0);
        block.unless_null(&mut self.code, |code| {
            let left = block.copy.get(code, Field::Credit);
            code.assign(credit, left);
            code.when(equal(credit, 0), |code| block.copy.call(code, Routine::Fetch, block.reach, Share::ONCE));
        });
        self.probed.extend(block.statements.iter().map(|&load| (load, Probed { block: block.clone(), credit })));
    }

    /// Writes `stmt`, if it is one of those loads.
    pub(super) fn probe(&mut self, stmt: &Stmt) -> Option<()> {
        let (Probed { block, credit }, code) = (self.probed.get(&LoopKey::of(stmt))?, &mut self.code);
        let &StmtKind::Assign(target, Expr::Load(address)) = &stmt.kind else { return None };
        code.open();
        code.link(Link::Enter(None), &[], None);
        let [start, end] = [Field::OwnStart, Field::OwnEnd].map(|field| block.copy.get(code, field));
        let (at, first) = (code.add(address.base, address.offset), code.add(block.copy.base, start));
        let owns = scode::Condition::new(scode::Compare::Below, code.sub(at, first), code.sub(end, start));
        // The others load a word that their caches are likely to have.
        let base = code.select(owns, at, block.copy.base);
        let ty = code.function.type_of(target.into());
        let word = code.variable(ty);
        code.push(StmtKind::Assign(word, Expr::Load(Address { base, offset: 0, ..address })));
        code.take_from_one(owns, word);
        let (left, old) = (code.variable(Type::Int), *credit);
        code.push(StmtKind::Assign(left, Expr::Binary(scode::Binary::Sub, old.into(), 1.into())));
        block.copy.set(code, Field::Credit, left.into());
        code.when(equal(left, 0), |code| block.copy.call(code, Routine::Fetch, block.reach, Share::ONCE));
        code.link(Link::Leave, &[], None);
        code.assign(old, left);
        code.assign(target, word);
        let then = code.close();
        code.push(StmtKind::If { condition: nonzero(old), then, otherwise: vec![stmt.clone()] });
        Some(())
    }
}
