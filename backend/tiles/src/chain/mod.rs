//! A program and the nests to divide in; a program that every tile runs whole, on its own copies of the arrays, out.
//!
//! The tiles form a chain. All of them compute every scalar, so sizes, pointers and calls need nothing special. Only in a
//! divided nest do they differ: each runs a share, in the order of the chain. An object that such a nest stores to is
//! *distributed*, and `holdings` brings a tile its words when it is about to read them. All that is decided while the
//! program runs, from the nest's footprint, so it works for any size.

mod code;
mod delivery;
mod flat;
mod holdings;
mod independent;
mod interchange;
mod leaders;
mod packing;
mod pipeline;
mod pointers;
mod probes;
mod scalars;
mod scan;
mod serial;
mod shares;
mod uses;

use code::Code;
pub use holdings::HEADER_WORDS;
use holdings::Routine;
use pointers::Pointers;
use raw::Hardware;
use rustc_hash::{FxHashMap, FxHashSet};
use scode::{Builder, For, Function, FunctionId, ObjectId, Operand, Program, Stmt, StmtKind, Var, walk};
pub use uses::statements_of;

use crate::flow::mark_reachable;
use crate::mcode::{Chain, Link, LoopKey};
use crate::plan::Plan;
use crate::select::Survey;

/// How one nest is divided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Division {
    pub divided: LoopKey,
    pub manner: Manner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Manner {
    /// An iteration goes to the owner of what it stores.
    ByOwner,
    /// The shares are of one length, wherever the data is.
    Even,
    /// The divided loop is cut into stripes, which follow one another through the turns of the nest's other loop.
    Striped,
    /// The shares are of one length, and no word changes its owner: each tile then sends what it has stored to the holders.
    Delivered,
    /// The shares have equal work, where an inner loop's count rises or falls with the divided loop.
    Weighted,
    /// The divided loop and the one inside it count as one, in shares of one length.
    Flat,
}

pub struct Chained {
    pub program: Program,
    /// The calls that stand for links.
    pub links: FxHashMap<FunctionId, Link>,
    /// The numbers of the functions that keep track of the blocks.
    pub routines: std::ops::Range<usize>,
    pub blocks: Chain,
}

/// A nest that can be divided.
pub struct Nest<'a> {
    pub stmt: &'a Stmt,
    /// The loops around it, the outermost first.
    pub outer: Vec<&'a Stmt>,
    pub ways: Vec<Way>,
}

pub struct Way {
    pub division: Division,
    pub form: Form,
    /// How many parts of blocks it must fetch or claim.
    pub uses: usize,
    /// Its iterations go along the rows of some matrix, so each tile needs nearly all of that.
    pub is_crosswise: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// Its iterations share nothing but reductions.
    Independent,
    /// Some of those are into arrays.
    Folding,
    /// They also read running totals, so it takes two passes.
    Scan,
    /// Its stripes pass words on as they are made.
    Pipeline,
}

/// Writes one function.
struct Chainer<'a> {
    code: Code<'a>,
    source: &'a Program,
    number: usize,
    pointers: &'a Pointers<'a>,
    distributed: &'a [bool],
    header: ObjectId,
    /// For a variable that points inside a block: another that points to its start.
    starts: FxHashMap<Var, Var>,
    /// For a pointer that is written once, before any read: the one pointer that it is computed from.
    parents: FxHashMap<Var, Operand>,
    reads: FxHashMap<Var, usize>,
    /// The objects that the nests so far have stored to.
    claimed: Vec<ObjectId>,
    /// The loads of serial code whose words have been brought before a loop around them.
    fetched: FxHashSet<LoopKey>,
    /// Those of them that may ask for one word at a time instead.
    probed: FxHashMap<LoopKey, probes::Probed>,
}

/// Every nest that can be divided. One comes after those around it.
pub fn nests<'a>(source: &'a Program, hardware: &Hardware) -> Vec<Nest<'a>> {
    let (survey, pointers, mut nests) = (Survey::new(source, &Plan::serial()), Pointers::new(source), Vec::new());
    let possible = possible(&survey, &pointers);
    let is_open = |&number: &usize| survey.reached[number] && !survey.is_entry_called;
    for number in (0..source.functions.len()).filter(is_open) {
        let mut links = Vec::new();
        let mut chainer = Chainer::new(source, number, &pointers, &possible, hardware, &mut links);
        let mut pending = Vec::from_iter(source.functions[number].body.iter().rev().map(|stmt| (stmt, Vec::new())));
        while let Some((stmt, mut outer)) = pending.pop() {
            let mut ways = Vec::from_iter(candidates(stmt).into_iter().filter_map(|it| chainer.region(stmt, it)));
            let by_owner = ways.iter().filter(|way| way.division.manner == Manner::Even && way.uses > 0);
            let by_owner =
                by_owner.map(|way| Way { division: Division { manner: Manner::ByOwner, ..way.division }, ..*way });
            ways.splice(..0, Vec::from_iter(by_owner));
            nests.extend((!ways.is_empty()).then(|| Nest { stmt, outer: outer.clone(), ways }));
            outer.extend((!matches!(stmt.kind, StmtKind::If { .. })).then_some(stmt));
            pending.extend(stmt.blocks().flat_map(|block| block.iter().rev()).map(|inner| (inner, outer.clone())));
        }
    }
    nests
}

/// By object: whether it can be distributed.
fn possible(survey: &Survey, pointers: &Pointers) -> Vec<bool> {
    pointers
        .traceable(&survey.reached)
        .into_iter()
        .zip(&survey.constant)
        .map(|(is_traceable, is_constant)| is_traceable && !is_constant)
        .collect()
}

/// Whatever can be divided evenly can be divided by owner too.
fn candidates(nest: &Stmt) -> Vec<Division> {
    let StmtKind::For(counted) = &nest.kind else { return Vec::new() };
    let inner = counted.body.iter().filter(|stmt| matches!(stmt.kind, StmtKind::For(_)));
    let division = |manner| move |stmt| Division { divided: LoopKey::of(stmt), manner };
    let even = [nest].into_iter().chain(independent::inner_loops(nest)).map(division(Manner::Even));
    let mut all = Vec::from_iter(even.chain(inner.chain([nest]).map(division(Manner::Striped))));
    let own = |manner| Division { divided: LoopKey::of(nest), manner };
    if counted.parallel.is_some() || counted.notes.tasks.is_some() {
        let is_uneven = |kind: &StmtKind| matches!(kind, StmtKind::For(For { trips: Operand::Var(_), .. }));
        all.extend((!crate::distribute::stored_in(&counted.body).is_empty()).then(|| own(Manner::Delivered)));
        all.extend(scode::any(&counted.body, &is_uneven).then(|| own(Manner::Weighted)));
        all.extend(
            [nest].into_iter().chain(independent::inner_loops(nest).first().copied()).map(division(Manner::Flat)),
        );
    }
    all
}

/// `divisions` must be among the ways that [`nests`] gives.
pub fn chained(source: &Program, hardware: &Hardware, divisions: &FxHashMap<LoopKey, Division>) -> Chained {
    let (survey, pointers) = (Survey::new(source, &Plan::serial()), Pointers::new(source));
    let (possible, mut distributed) = (possible(&survey, &pointers), vec![false; source.objects.len()]);
    let (mut dividing, mut callers) = (Vec::new(), vec![Vec::new(); source.functions.len()]);
    for (number, function) in source.functions.iter().enumerate() {
        let mut links = Vec::new();
        let mut trial = Chainer::new(source, number, &pointers, &possible, hardware, &mut links);
        walk(&function.body, &mut |stmt| {
            if let Some(&division) = divisions.get(&LoopKey::of(stmt)) {
                trial.region(stmt, division);
                dividing.push(number);
            } else if let StmtKind::Call { function: callee, .. } = stmt.kind {
                callers[callee.index()].push(number);
            }
        });
        trial.claimed.iter().for_each(|object| distributed[object.index()] = true);
    }
    let mut plan = serial::Plan { nests: divisions, divides: vec![false; source.functions.len()] };
    mark_reachable(&mut plan.divides, dividing, &callers);
    // A share calls the functions as they were, and all other code calls their versions for the chain.
    let (mut program, mut links) = (source.clone(), Vec::new());
    let header = program.add_object("");
    program.entry = FunctionId(source.entry.0 + source.functions.len() as u32);
    for number in 0..source.functions.len() {
        program
            .add_function(Chainer::new(source, number, &pointers, &distributed, hardware, &mut links).function(&plan));
    }
    let first_routine = program.functions.len() as u32;
    for routine in Routine::ALL {
        let builder = Builder::new(&format!("{routine:?}").to_lowercase(), source.precision);
        let mut code = Code { builder, hardware, first_routine, source_variables: 0, links: &mut links };
        routine.write(&mut code, header);
        program.add_function(code.builder.finish());
    }
    let routines = first_routine as usize..program.functions.len();
    let links = links.into_iter().map(|link| (program.add_function(Function::default()), link)).collect();
    let is_own = survey.constant.iter().map(|is_constant| !is_constant).collect();
    Chained { program, links, routines, blocks: Chain { header, is_own, is_distributed: distributed } }
}

impl<'a> Chainer<'a> {
    fn new(
        source: &'a Program,
        number: usize,
        pointers: &'a Pointers<'a>,
        distributed: &'a [bool],
        hardware: &'a Hardware,
        links: &'a mut Vec<Link>,
    ) -> Chainer<'a> {
        let (Function { name, parameters, results, variables, body }, mut builder) =
            (&source.functions[number], Builder::new("", source.precision));
        builder.function = Function {
            name: name.clone(),
            parameters: parameters.clone(),
            results: results.clone(),
            variables: variables.clone(),
            body: Vec::new(),
        };
        Chainer {
            code: Code {
                builder,
                hardware,
                first_routine: 2 * source.functions.len() as u32,
                source_variables: variables.len(),
                links,
            },
            source,
            number,
            pointers,
            distributed,
            header: ObjectId(source.objects.len() as u32),
            starts: FxHashMap::default(),
            parents: pointers.parents(number),
            reads: scalars::reads(body),
            claimed: Vec::new(),
            fetched: FxHashSet::default(),
            probed: FxHashMap::default(),
        }
    }

    /// Writes this tile's part in `nest`. `None` if it cannot be divided so, and what was written is then of no use.
    fn region(&mut self, nest: &Stmt, division: Division) -> Option<Way> {
        let StmtKind::For(counted) = &nest.kind else { return None };
        self.code.origin = nest.origin;
        self.code.open();
        self.code.link(Link::Enter(Some(LoopKey::of(nest))), &[], None);
        let (form, uses) = match division.manner {
            Manner::Striped if division.divided == LoopKey::of(nest) => self.interchanged_pipeline(nest, counted)?,
            Manner::Striped => self.pipeline(nest, counted, division.divided)?,
            Manner::Flat => self.flat(nest, counted, division.divided)?,
            _ if counted.parallel.is_some() || counted.notes.tasks.is_some() => {
                self.independent(nest, counted, division)?
            }
            _ => self.scan(nest, counted, division)?,
        };
        self.code.link(Link::Leave, &[], None);
        let written = self.code.close();
        self.code.function.body.extend(written);
        let crosswise = Vec::from_iter(uses.iter().filter(|each| each.is_crosswise(self.code.word())));
        // Such stores would all go to the first tile, unless an inner loop has one iteration.
        crosswise.iter().all(|each| !each.stores).then_some(())?;
        let is_crosswise = !crosswise.is_empty();
        self.claimed.extend(uses.iter().filter(|each| each.stores).map(|each| each.object));
        Some(Way { division, form, uses: uses.len(), is_crosswise })
    }

    /// The variables that `counted` only folds into. `None` if any other that it writes, besides `carried`, passes a value
    /// to a later iteration or to the code after it.
    fn reductions(&self, counted: &For, carried: &[Var]) -> Option<Vec<scode::Reduction>> {
        let (reads, inputs) = (scalars::reads(&counted.body), scalars::inputs(&counted.body));
        let folds =
            scalars::folds(&counted.body).into_iter().filter(|(fold, count)| reads.get(&fold.var) == Some(count));
        let reductions = Vec::from_iter(folds.map(|(fold, _)| fold));
        let is_settled = |var: &Var| {
            carried.contains(var)
                || reductions.iter().any(|reduction| reduction.var == *var)
                || !inputs.contains(var) && reads.get(var) == self.reads.get(var)
        };
        scode::written_in(&counted.body).iter().all(is_settled).then_some(reductions)
    }
}
