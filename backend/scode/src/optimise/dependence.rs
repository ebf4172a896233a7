//! Traced accesses in; their subscripts in the terms of the crate `loops`, which tests for dependences, out.

use loops::{Affine, Effect, Mode, Nest, Node, Unknown};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::budgets::MOST_PAIRS;
use crate::model::*;
use crate::trace::{Access, Atom, Count, Polynomial, Product, Trace};
use crate::visit::written_in;

/// Gives polynomials their meaning in one nest.
pub(super) struct Translator {
    /// The variables that the nest assigns.
    pub varying: FxHashSet<Var>,
    /// The iteration number of each loop in the nest.
    pub counters: FxHashMap<Atom, Affine>,
    pub symbols: Vec<Symbol>,
    /// Only accesses with their object's first layout are compared by their positions.
    layouts: FxHashMap<ObjectId, Vec<Polynomial>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Symbol {
    /// Of values that the nest does not change.
    Fixed(Product),
    /// Of the atoms of another tracer, which has followed the code around the nest.
    Outer(Product),
}

impl Translator {
    pub fn new(nest: &Stmt) -> Translator {
        let varying = written_in(std::slice::from_ref(nest));
        Translator { varying, counters: FxHashMap::default(), symbols: Vec::new(), layouts: FxHashMap::default() }
    }

    pub fn affine(&mut self, form: &Polynomial) -> Option<Affine> {
        form.mapped(|product| match product.as_atom().and_then(|atom| self.counters.get(&atom)) {
            Some(count) => Some(count.clone()),
            None => self.is_fixed(product.atoms()).then(|| self.symbol(Symbol::Fixed(product))),
        })
    }

    pub fn symbol(&mut self, symbol: Symbol) -> Affine {
        Unknown::Symbol(loops::numbered(&mut self.symbols, symbol)).into()
    }

    fn is_fixed(&self, mut atoms: impl Iterator<Item = Atom>) -> bool {
        atoms.all(|atom| !atom.is_among(&self.varying) && !self.counters.contains_key(&atom))
    }

    /// The address and then the positions, which stay affine where sizes that are not known make the address a product.
    pub fn subscripts(&mut self, access: &Access) -> Vec<Option<Affine>> {
        let mut subscripts = vec![access.address.as_ref().and_then(|address| self.affine(address))];
        if let Some(element) = &access.element
            && self.is_fixed(element.layout.iter().flat_map(Polynomial::atoms))
            && *self.layouts.entry(access.object).or_insert_with(|| element.layout.clone()) == element.layout
        {
            subscripts.extend(element.positions.iter().map(|position| self.affine(position)));
        }
        subscripts.resize(1 + Subscripts::MOST, None);
        subscripts
    }

    /// The constraints on a loop's counter while its body runs.
    fn bounds(&mut self, count: &Count) -> impl Iterator<Item = Affine> + use<> {
        let counter = Polynomial::atom(count.counter);
        let below = count.most_trips.iter().map(|most| most.minus(&counter).shifted(-1));
        Vec::from_iter(below.chain([counter.clone()]).filter_map(|bound| self.affine(&bound))).into_iter()
    }

    fn translated(&mut self, access: &Access, subscripts: Vec<Option<Affine>>, trace: &Trace) -> loops::Access {
        loops::Access {
            array: access.object.index(),
            effect: if access.stored.is_some() { Effect::Write } else { Effect::Read },
            subscripts,
            guards: trace.counts_around(access.scope).flat_map(|count| self.bounds(count)).collect(),
            is_certain: true,
        }
    }
}

/// Whether no iteration of the counted loop at `scope` touches a word that another stores, outside the objects in `own`.
pub(super) fn are_independent(trace: &Trace, scope: usize, own: &[ObjectId]) -> bool {
    let (root, position) = (&trace.scopes[scope], Unknown::Loop(0));
    let mut translator = Translator::new(root.stmt);
    let inside = trace.scopes[scope..].iter().take_while(|inner| inner.accesses.start < root.accesses.end);
    for (number, count) in inside.filter_map(|inner| inner.count.as_ref()).enumerate() {
        translator.counters.insert(count.counter, if number == 0 { position } else { Unknown::Local(number) }.into());
    }
    let mut accesses =
        Vec::from_iter(trace.accesses[root.accesses.clone()].iter().filter(|it| !own.contains(&it.object)));
    accesses.sort_by_key(|access| access.object);
    let (mut statement, mut pairs) = (Vec::new(), 0);
    for alike in accesses.chunk_by(|one, other| one.object == other.object) {
        let stores = alike.iter().filter(|access| access.stored.is_some()).count();
        pairs += stores * alike.len();
        if stores == 0 || is_counted_through(alike, trace, &translator) {
            continue;
        }
        if pairs <= MOST_PAIRS
            && root.count.as_ref().is_some_and(|it| keep_to_windows(alike, it, trace, &mut translator))
        {
            continue;
        }
        for access in alike {
            let subscripts = translator.subscripts(access);
            statement.push(translator.translated(access, subscripts, trace));
        }
    }
    let (name, bounds, private, body) = (String::new(), Vec::new(), Vec::new(), vec![Node::Statement(0)]);
    let header = loops::Loop { name, alias: None, position, bounds, private, mode: Mode::Serial, body };
    let nest = Nest { tree: vec![Node::Loop(header)], statements: vec![statement], facts: Vec::new() };
    pairs <= MOST_PAIRS && loops::is_parallel(&nest)
}

/// Whether the accesses move together by a stride that is not known, and those of one iteration lie less than that stride
/// apart. So it is with the runs that a merge sort joins, and with the butterflies of a transform.
fn keep_to_windows(accesses: &[&Access], root: &Count, trace: &Trace, translator: &mut Translator) -> bool {
    let parts = |access: &&Access| access.address.as_ref().map(|address| address.factor(root.counter));
    let Some(parts) = accesses.iter().map(parts).collect::<Option<Vec<_>>>() else { return false };
    let stride = &parts[0].0;
    let is_steady = translator.is_fixed(stride.atoms()) && parts.iter().all(|(own, _)| own == stride);
    let Some(stride) = translator.affine(stride).filter(|it| is_steady && it.as_constant().is_none()) else {
        return false;
    };
    let within = |(access, (_, offset)): (&&Access, &(Polynomial, Polynomial))| {
        let offset = translator.affine(offset);
        translator.translated(access, vec![offset], trace)
    };
    let offsets: Vec<loops::Access> = accesses.iter().zip(&parts).map(within).collect();
    let nonzero = root.nonzero.as_ref().and_then(|value| translator.affine(value));
    loops::keep_to_windows(&offsets, &stride, nonzero.as_ref())
}

/// Whether the accesses all have one address that counts through an array, as `x((j - 1) * n + i)` does for `i` up to
/// `n`, and so is another in each iteration. Such a subscript is not affine, and the program gives no sizes for it.
fn is_counted_through(accesses: &[&Access], trace: &Trace, translator: &Translator) -> bool {
    let (first, counts) = (accesses[0], |access: &Access| trace.counts_around(access.scope));
    let innermost = |access: &Access| counts(access).next().map(|count| count.counter);
    let is_alike = |other: &&Access| other.address == first.address && innermost(other) == innermost(first);
    let Some(address) = first.address.as_ref().filter(|_| accesses.iter().all(is_alike)) else { return false };
    let in_nest = counts(first).filter(|count| translator.counters.contains_key(&count.counter));
    let mut strides: Vec<_> = in_nest.map(|count| (address.factor(count.counter).0, count)).collect();
    let moves = strides.last().is_some_and(|(stride, _)| *stride != 0.into());
    strides.retain(|(stride, _)| *stride != 0.into());
    let is_steady = |(stride, count): &(Polynomial, &Count)| {
        translator.is_fixed([stride, &count.trips, &count.positive_trips].into_iter().flat_map(Polynomial::atoms))
    };
    if !moves || address.atoms().any(|atom| atom.is_among(&translator.varying)) || !strides.iter().all(is_steady) {
        return false;
    }
    // Each stride in turn must clear all that the smaller ones reach.
    let mut reaches = vec![Polynomial::from(1)];
    while let Some(next) = strides.iter().position(|(stride, _)| {
        reaches.iter().any(|reach| stride.minus(reach).as_constant().is_some_and(|gap| gap >= 0))
    }) {
        let (stride, count) = strides.swap_remove(next);
        reaches = vec![stride.times(&count.trips), stride.times(&count.positive_trips)];
    }
    strides.is_empty()
}
