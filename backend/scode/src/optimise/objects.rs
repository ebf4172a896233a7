//! Passes over the whole program's memory: blocks that can be tables, and objects that share blocks.

use rustc_hash::{FxHashMap, FxHashSet};

use super::usage::Usage;
use super::with_stack;
use crate::budgets::{LARGEST_OVERLAID, LARGEST_TABLE};
use crate::model::*;
use crate::visit::{walk, walk_mut};

/// Makes a table of each allocation of a fixed size whose earlier block is dead whenever it is reached again.
pub(super) fn place_in_tables(program: &mut Program) {
    let recursive: Vec<bool> = (0..program.functions.len()).map(|index| program.is_recursive(index)).collect();
    for (index, function) in program.functions.iter_mut().enumerate().filter(|(index, _)| !recursive[*index]) {
        let usage = Usage::of(function);
        let mut kept = FxHashSet::default();
        walk(&function.body, &mut |stmt| {
            if let StmtKind::Assign(_, Expr::Copy(_) | Expr::Select(..)) | StmtKind::Return(_) = stmt.kind {
                stmt.each_read(&mut |var| _ = kept.insert(var));
            }
        });
        let runs_once = index == program.entry.index();
        let mut place = |stmt: &mut Stmt, in_loop: bool| {
            if let StmtKind::Allocate { target, object, words: Operand::Int(words @ 0..=LARGEST_TABLE) } = stmt.kind
                && (runs_once && !in_loop || usage.is_written_once(target) && !kept.contains(&target))
            {
                program.tables.push(Table { object, words: words as usize, values: Vec::new(), constant: false });
                let table = Operand::Table(TableId(program.tables.len() as u32 - 1));
                stmt.kind = StmtKind::Assign(target, Expr::Copy(table));
            }
        };
        each_with_depth(&mut function.body, false, &mut place);
    }
}

/// Drops the stores to each object that nothing loads.
pub(super) fn drop_unread_stores(program: &mut Program) {
    let mut read = FxHashSet::default();
    for function in &program.functions {
        walk(&function.body, &mut |stmt| match stmt.kind {
            StmtKind::Assign(_, Expr::Load(Address { object, .. })) | StmtKind::Transfer { from: object, .. } => {
                _ = read.insert(object)
            }
            _ => {}
        });
    }
    let is_unread = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Store(address, _) if !read.contains(&address.object));
    for function in &mut program.functions {
        function.body.retain(|stmt| !is_unread(stmt));
        walk_mut(&mut function.body, &mut |stmt| {
            stmt.blocks_mut().for_each(|block| block.retain(|inner| !is_unread(inner)))
        });
    }
}

/// Lets a table that the entry has finished with hold a later one, whose words are then already in the cache.
pub(super) fn overlay_tables(program: &mut Program) {
    // The first and last of the entry's statements that name each object; one that other functions use is never done.
    let mut spans = vec![(usize::MAX, 0); program.objects.len()];
    for (index, function) in program.functions.iter().enumerate() {
        for (position, outermost) in function.body.iter().enumerate() {
            walk(std::slice::from_ref(outermost), &mut |stmt| {
                let (first, last) = if index == program.entry.index() { (position, position) } else { (0, usize::MAX) };
                if let Some(span) = stmt.kind.accessed().map(|address| &mut spans[address.object.index()]) {
                    *span = (span.0.min(first), span.1.max(last));
                }
            });
        }
    }
    let span = |table: &Table| spans[table.object.index()];
    let mut private = FxHashSet::default();
    each_tasks(&mut program.functions, |tasks| private.extend(tasks.private.iter().map(|table| table.index())));
    let is_free = |table: &usize| !program.tables[*table].constant && !private.contains(table);
    let mut order: Vec<usize> = (0..program.tables.len()).filter(is_free).collect();
    order.sort_by_key(|&table| span(&program.tables[table]));
    let (mut hosts, mut moved, mut transfers) = (Vec::<(usize, usize)>::new(), FxHashMap::default(), Block::new());
    for table in order {
        let Table { object, words, ref values, .. } = program.tables[table];
        let (first, last) = span(&program.tables[table]);
        let free = hosts.iter_mut().filter(|(host, done)| {
            *done < first && values.is_empty() && program.tables[*host].words <= LARGEST_OVERLAID
        });
        match free
            .min_by_key(|(host, _)| program.tables[*host].words.abs_diff(words))
            .filter(|_| words <= LARGEST_OVERLAID)
        {
            Some((host, done)) => {
                *done = last;
                let kept = &mut program.tables[*host];
                kept.words = kept.words.max(words);
                moved.insert(Operand::Table(TableId(table as u32)), Operand::Table(TableId(*host as u32)));
                transfers.push(Stmt {
                    kind: StmtKind::Transfer { from: object, to: kept.object },
                    origin: Origin::default(),
                });
            }
            None => hosts.push((table, last)),
        }
    }
    let entry = &mut program.functions[program.entry.index()];
    walk_mut(&mut entry.body, &mut |stmt| {
        stmt.each_operand_mut(&mut |operand| *operand = moved.get(operand).copied().unwrap_or(*operand))
    });
    entry.body.splice(0..0, transfers);
    merge_objects(program);
}

fn each_with_depth(block: &mut Block, in_loop: bool, visit: &mut impl FnMut(&mut Stmt, bool)) {
    for stmt in block {
        visit(stmt, in_loop);
        let in_loop = in_loop || !matches!(stmt.kind, StmtKind::If { .. });
        stmt.blocks_mut().for_each(|inner| with_stack(|| each_with_depth(inner, in_loop, visit)));
    }
}

/// Makes one object of all those that pass blocks among them, and drops the objects and tables that are not used.
pub(crate) fn merge_objects(program: &mut Program) {
    let mut parents: Vec<usize> = (0..program.objects.len()).collect();
    let root = |parents: &mut Vec<usize>, object: ObjectId| {
        let mut at = object.index();
        while parents[at] != at {
            parents[at] = parents[parents[at]];
            at = parents[at];
        }
        at
    };
    for function in &mut program.functions {
        drop_transfers(&mut function.body, &mut |from, to| {
            let (from, to) = (root(&mut parents, from), root(&mut parents, to));
            parents[from] = to;
        });
    }
    let mut objects = vec![Object { name: String::new() }; parents.len()];
    for (index, object) in std::mem::take(&mut program.objects).iter().enumerate() {
        let merged = &mut objects[root(&mut parents, ObjectId(index as u32))];
        object.names().for_each(|name| merged.add_name(name));
    }
    let tables = std::mem::take(&mut program.tables);
    let (mut new_objects, mut new_tables) = (FxHashMap::default(), FxHashMap::default());
    let mut renumber = |object: &mut ObjectId| {
        let root = root(&mut parents, *object);
        *object = *new_objects.entry(root).or_insert_with(|| {
            program.objects.push(objects[root].clone());
            ObjectId(program.objects.len() as u32 - 1)
        });
    };
    for function in &mut program.functions {
        walk_mut(&mut function.body, &mut |stmt| {
            if let StmtKind::Assign(_, Expr::Load(Address { object, .. }))
            | StmtKind::Store(Address { object, .. }, _)
            | StmtKind::Allocate { object, .. }
            | StmtKind::Free { object, .. } = &mut stmt.kind
            {
                renumber(object);
            }
            stmt.each_operand_mut(&mut |operand| {
                let Operand::Table(id) = operand else { return };
                *id = *new_tables.entry(*id).or_insert_with(|| {
                    let mut table = tables[id.index()].clone();
                    renumber(&mut table.object);
                    program.tables.push(table);
                    TableId(program.tables.len() as u32 - 1)
                });
            });
        });
    }
    each_tasks(&mut program.functions, |tasks| {
        tasks.folded.iter_mut().for_each(|fold| renumber(&mut fold.object));
        tasks.private.retain_mut(|table| new_tables.get(table).map(|&new| *table = new).is_some());
    });
}

fn each_tasks(functions: &mut [Function], mut visit: impl FnMut(&mut Tasks)) {
    for function in functions {
        walk_mut(&mut function.body, &mut |stmt| {
            if let StmtKind::For(counted) = &mut stmt.kind {
                counted.notes.tasks.iter_mut().for_each(&mut visit);
            }
        });
    }
}

fn drop_transfers(block: &mut Block, merge: &mut impl FnMut(ObjectId, ObjectId)) {
    block.retain_mut(|stmt| {
        stmt.blocks_mut().for_each(|inner| with_stack(|| drop_transfers(inner, merge)));
        let StmtKind::Transfer { from, to } = stmt.kind else { return true };
        merge(from, to);
        false
    });
}
