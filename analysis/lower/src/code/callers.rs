//! The calls in the user's code that lead to the place that is being lowered.
//!
//! Inlined code has one chain of callers. A function of its own has those that all its calls have in common, which are
//! known only once the whole program is lowered.

use hir::items::FunctionId;
use rustc_hash::FxHashMap;

use crate::budgets::MOST_CALLERS;
use crate::outcome::Place;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Chain(usize);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Link {
    Site(Place, Option<Chain>),
    /// Whatever calls this function, which is not inlined.
    Into(FunctionId),
}

#[derive(Default)]
pub struct Callers {
    links: Vec<Link>,
    chains: FxHashMap<Link, Chain>,
    /// The calls that are being lowered, outermost first.
    open: Vec<(Place, Chain)>,
    /// For a function that is not inlined: its first call, and how many of those callers its other calls share.
    shared: FxHashMap<FunctionId, (Chain, usize)>,
}

impl Callers {
    pub fn current(&self) -> Option<Chain> {
        self.open.last().map(|&(_, chain)| chain)
    }

    /// Innermost first.
    pub fn open_places(&self) -> Box<[Place]> {
        self.open.iter().rev().take(MOST_CALLERS).map(|(place, _)| place.clone()).collect()
    }

    pub fn enter_inlined(&mut self, site: &Place) {
        let chain = self.chain(Link::Site(site.clone(), self.current()));
        self.open.push((site.clone(), chain));
    }

    pub fn enter_called(&mut self, site: &Place, callee: &FunctionId) {
        let (own, into) =
            (self.chain(Link::Site(site.clone(), self.current())), self.chain(Link::Into(callee.clone())));
        let (first, length) = *self.shared.entry(callee.clone()).or_insert((own, MOST_CALLERS));
        let pairs = self.places(Some(first)).into_iter().zip(self.places(Some(own)));
        let common = pairs.take_while(|(one, other)| one == other).count();
        // A recursion through one call only repeats its innermost caller.
        let repeats = common > 0 && self.open.iter().any(|&(_, chain)| chain == into);
        if first != own && !repeats {
            self.shared.insert(callee.clone(), (first, length.min(common)));
        }
        self.open.push((site.clone(), into));
    }

    pub fn leave(&mut self) {
        self.open.pop();
    }

    /// Innermost first.
    pub fn places(&self, mut chain: Option<Chain>) -> Vec<Place> {
        let (mut places, mut most) = (Vec::new(), MOST_CALLERS);
        while let Some(Chain(link)) = chain.filter(|_| places.len() < most) {
            match &self.links[link] {
                Link::Site(place, outer) => {
                    places.push(place.clone());
                    chain = *outer;
                }
                Link::Into(function) => {
                    let (first, length) = self.shared[function];
                    (chain, most) = (Some(first), most.min(places.len() + length));
                }
            }
        }
        places
    }

    fn chain(&mut self, link: Link) -> Chain {
        *self.chains.entry(link).or_insert_with_key(|link| {
            self.links.push(link.clone());
            Chain(self.links.len() - 1)
        })
    }
}
