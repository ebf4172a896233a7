//! The integers in the small tables, as far as they are known before the run. They may be subscripts.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use scode::{Program, Stmt, StmtKind, Table, TableId};

use super::accesses::Access;
use super::values::{Source, Value};
use crate::budgets::LARGEST_TABLE_FOLLOWED;

type Words = Rc<Vec<Option<i64>>>;

#[derive(Clone)]
pub struct Tables<'a> {
    program: &'a Program,
    contents: FxHashMap<TableId, Words>,
}

impl<'a> Tables<'a> {
    pub fn new(program: &'a Program) -> Tables<'a> {
        // Sample arguments are not constant, and the code must not depend on them.
        let followed = (0..).zip(&program.tables).filter(|(_, it)| it.constant && it.words <= LARGEST_TABLE_FOLLOWED);
        let words = |table: &Table| Rc::new(table.values.iter().map(|word| word.as_int()).collect());
        Tables { program, contents: followed.map(|(id, table)| (TableId(id), words(table))).collect() }
    }

    /// The least and the greatest word that a load from `address` may give.
    pub fn bounds_at(&self, address: &Value) -> Option<(i64, i64)> {
        let Source::Table(table) = address.block?.source else { return None };
        let (contents, (low, high)) = (self.contents.get(&table)?, address.bounds()?);
        let [low, high] = [low, high].map(|bytes| usize::try_from(bytes / self.program.precision.word_bytes()).ok());
        let mut words = contents.get(low?..=high?)?.iter();
        words.try_fold((i64::MAX, i64::MIN), |(least, most), &word| {
            word.filter(|&word| i32::try_from(word).is_ok()).map(|word| (least.min(word), most.max(word)))
        })
    }

    pub fn forget_stores(&mut self, stmt: &Stmt) {
        let tables = &self.program.tables;
        let mut forget = |changes: &dyn Fn(&Table) -> bool| {
            self.contents.retain(|id, _| tables[id.index()].constant || !changes(&tables[id.index()]))
        };
        scode::walk(std::slice::from_ref(stmt), &mut |inner| match &inner.kind {
            StmtKind::Store(address, _) => forget(&|table| table.object == address.object),
            StmtKind::Call { .. } => forget(&|_| true),
            _ => {}
        });
    }

    /// Notes what a statement with these accesses leaves in the tables, which were `before`.
    pub fn remember(&mut self, before: &Tables, accesses: &[Access]) {
        let stores: Vec<_> = accesses.iter().filter(|access| access.stored.is_some()).collect();
        for store in &stores {
            let is_only = stores.iter().filter(|other| other.object == store.object).count() == 1;
            self.contents.extend(before.filled(store).filter(|_| is_only));
        }
    }

    fn filled(&self, store: &Access) -> Option<(TableId, Words)> {
        let (Source::Table(table), value) = (store.address.block?.source, store.stored.as_ref()?) else { return None };
        let size = self.program.tables[table.index()].words;
        (store.is_certain && size <= LARGEST_TABLE_FOLLOWED && value.block.is_none()).then_some(())?;
        let (address, value) = (store.address.offset.as_ref()?, value.offset.as_ref()?);
        let (count, stride, step) = match Vec::from_iter(address.terms())[..] {
            [] if value.as_constant().is_some() => (1, 0, 0),
            [(at, stride)] if value.terms().all(|(by, _)| by == at) => (at.count, stride, value.multiple(at)),
            _ => return None,
        };
        let mut words = self.contents.get(&table).map_or(Vec::new(), |words| words.to_vec());
        words.resize(size, None);
        for iteration in 0..count {
            let position = (address.constant + iteration * stride) / self.program.precision.word_bytes();
            *words.get_mut(usize::try_from(position).ok()?)? = Some(value.constant + iteration * step);
        }
        Some((table, Rc::new(words)))
    }
}
