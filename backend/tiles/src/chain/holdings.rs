//! The routines that keep track, while the program runs, of which tiles hold each word of a distributed block.
//!
//! Each tile *owns* one run of a block, and the runs lie in the order of the chain. Its copy is *valid* over a run that
//! holds that one, and both ends of the valid runs rise along the chain too. So all that a tile lacks on one side comes
//! from its neighbour on that side, who has it or receives it too. A header before each copy gives the runs, in bytes
//! from the block's start. It also gives what the neighbours hold, so both ends of a link know what will cross it.

use scode::{Address, ObjectId, Operand, StmtKind, Subscripts, Type};

use super::code::{Code, at_most, equal, less, nonzero};
use super::shares;
use crate::mcode::{Link, Neighbour};

pub const HEADER_WORDS: i64 = 16;
/// To fetch so many words takes about as long as to ask for one.
pub const WORDS_FOR_A_PROBE: i64 = 32;

#[derive(Clone, Copy)]
pub enum Field {
    Size = 1,
    OwnStart,
    OwnEnd,
    ValidStart,
    ValidEnd,
    /// 0 on the last tile, which so has nobody to send to.
    NextValidStart,
    /// The size on the first tile.
    PreviousValidEnd,
    /// How many more words serial code may ask for [singly](super::probes).
    Credit,
    /// What to free, which is 0 for a table.
    Allocation,
}

#[derive(Clone, Copy, Debug)]
pub enum Routine {
    /// Takes a block, its size and its allocation. Every copy is valid, and the tiles own even parts.
    Open,
    /// Takes a block, a [`Reach`] and a [`Share`], and brings each tile the words of its share.
    Fetch,
    /// The same, and makes it their only holder. No two iterations may reach one word, unless one tile has them all.
    Claim,
    /// The same, after the tiles have stored to those words without a claim. Every valid copy gets them.
    Deliver,
    /// As `Fetch`, for one word of each column. The words between are not brought, so no run becomes valid.
    FetchRow,
}

/// Iteration `k` accesses only the `length` bytes from the address `start + k * stride`. The stride is not negative.
#[derive(Clone, Copy, PartialEq)]
pub struct Reach {
    pub start: Operand,
    pub length: Operand,
    pub stride: Operand,
}

/// A tile runs the iterations from `first` up to `end`, of a positive number of `trips`. The next tile starts at `end`.
#[derive(Clone, Copy)]
pub struct Share {
    pub first: Operand,
    pub end: Operand,
    pub trips: Operand,
}

impl Share {
    /// For a reach with no stride, which every tile needs.
    pub const ONCE: Share = Share { first: Operand::Int(0), end: Operand::Int(1), trips: Operand::Int(1) };
}

/// One tile's copy of a block.
#[derive(Clone, Copy)]
pub struct OwnCopy {
    pub base: Operand,
    /// That of all headers.
    pub header: ObjectId,
}

/// What a tile and its neighbours want, and the bounds on what any tile does.
struct Wanted {
    start: Operand,
    end: Operand,
    next_start: Operand,
    previous_end: Operand,
    lowest: Operand,
    highest: Operand,
    /// Only the words at `lowest` and at each multiple of this after it.
    every: Option<Operand>,
}

/// The start and the end of what a tile has, the start of what the next has, and the end of what the previous has.
const HELD: [Field; 4] = [Field::ValidStart, Field::ValidEnd, Field::NextValidStart, Field::PreviousValidEnd];

impl Routine {
    pub const ALL: [Routine; 5] = [Routine::Open, Routine::Fetch, Routine::Claim, Routine::Deliver, Routine::FetchRow];

    pub fn write(self, code: &mut Code, header: ObjectId) {
        let copy = OwnCopy { base: code.parameter(Type::Int).into(), header };
        let mut parameter = || Operand::from(code.parameter(Type::Int));
        if let Routine::Open = self {
            let (size, allocation) = (parameter(), parameter());
            copy.set(code, Field::Allocation, allocation);
            return copy.open(code, size);
        }
        let reach = Reach { start: parameter(), length: parameter(), stride: parameter() };
        let share = Share { first: parameter(), end: parameter(), trips: parameter() };
        match self {
            Routine::Fetch | Routine::FetchRow => copy.fetch(code, reach, share, matches!(self, Routine::FetchRow)),
            Routine::Claim => copy.claim(code, reach, share),
            _ => copy.deliver(code, reach, share),
        }
    }
}

impl OwnCopy {
    pub fn call(self, code: &mut Code, routine: Routine, reach: Reach, share: Share) {
        code.call(routine, &[self.base, reach.start, reach.length, reach.stride, share.first, share.end, share.trips]);
    }

    pub fn get(self, code: &mut Code, field: Field) -> Operand {
        let address = self.address(code, field);
        code.load(Type::Int, address)
    }

    pub fn set(self, code: &mut Code, field: Field, value: Operand) {
        let address = self.address(code, field);
        code.push(StmtKind::Store(address, value));
    }

    fn address(self, code: &Code, field: Field) -> Address {
        Address {
            object: self.header,
            base: self.base,
            offset: -(field as i64) * code.word(),
            subscripts: Subscripts::NONE,
        }
    }

    /// The start and the end of this tile's even part of `size` bytes.
    pub fn even_part(code: &mut Code, size: Operand) -> [Operand; 2] {
        shares::equal_parts(code, size, code.word(), code.tiles())
    }

    fn open(self, code: &mut Code, size: Operand) {
        let [start, end] = OwnCopy::even_part(code, size);
        let fields = [
            (Field::Size, size),
            (Field::OwnStart, start),
            (Field::OwnEnd, end),
            (Field::ValidStart, 0.into()),
            (Field::ValidEnd, size),
            (Field::NextValidStart, 0.into()),
            (Field::PreviousValidEnd, size),
            (Field::Credit, 0.into()),
        ];
        fields.into_iter().for_each(|(field, value)| self.set(code, field, value));
    }

    /// Where the share starts, where the next one does, and where the last iteration's successor would.
    fn edges(self, code: &mut Code, reach: Reach, share: Share) -> (Operand, [Operand; 3]) {
        let lowest = code.sub(reach.start, self.base);
        let edge = |iteration| {
            let distance = code.mul(iteration, reach.stride);
            code.add(lowest, distance)
        };
        (lowest, [share.first, share.end, share.trips].map(edge))
    }

    fn fetch(self, code: &mut Code, reach: Reach, share: Share, is_row: bool) {
        let (lowest, edges @ [start, next_start, _]) = self.edges(code, reach, share);
        let excess = code.sub(reach.length, reach.stride);
        let [previous_end, end, highest] = edges.map(|edge| code.add(edge, excess));
        let word = code.word();
        let every = is_row.then(|| code.max(reach.stride, word));
        self.bring(code, &Wanted { start, end, next_start, previous_end, lowest, highest, every }, !is_row);
    }

    fn claim(self, code: &mut Code, reach: Reach, share: Share) {
        let (lowest, [start, end, beyond]) = self.edges(code, reach, share);
        let (size, excess) = (self.get(code, Field::Size), code.sub(reach.length, reach.stride));
        let highest = code.add(beyond, excess);
        // An edge that lies outside what is stored stays where it is.
        let moved = |(field, iteration, within): (Field, Operand, Operand)| {
            let (old, edge) = (self.get(code, field), code.variable(Type::Int));
            code.assign(edge, within);
            for (at, operator, limit) in
                [(0.into(), scode::Binary::Min, lowest), (share.trips, scode::Binary::Max, highest)]
            {
                code.when(equal(iteration, at), |code| {
                    code.push(StmtKind::Assign(edge, scode::Expr::Binary(operator, old, limit)))
                });
            }
            let edge = code.max(edge, 0);
            let edge = code.min(edge, size);
            self.set(code, field, edge);
            edge
        };
        let [start, end] = [(Field::OwnStart, share.first, start), (Field::OwnEnd, share.end, end)].map(moved);
        self.bring(
            code,
            &Wanted { start, end, next_start: end, previous_end: start, lowest: 0.into(), highest: size, every: None },
            false,
        );
        let (held, word) = (OwnCopy::held_alone(code, [start, end], size), code.word());
        HELD.into_iter().zip(held).for_each(|(field, value)| self.set(code, field, value));
        let credit = code.quotient(size, WORDS_FOR_A_PROBE * word);
        self.set(code, Field::Credit, credit);
    }

    /// The values for [`HELD`] where the tiles' runs lie end to end.
    fn held_alone(code: &mut Code, [start, end]: [Operand; 2], size: Operand) -> [Operand; 4] {
        let (rank, last) = (code.rank(), code.tiles() - 1);
        [start, end, code.select(equal(rank, last), 0, end), code.select(equal(rank, 0), size, start)]
    }

    fn deliver(self, code: &mut Code, reach: Reach, share: Share) {
        let (lowest, [start, end, beyond]) = self.edges(code, reach, share);
        let (size, excess) = (self.get(code, Field::Size), code.sub(reach.length, reach.stride));
        let (lowest, highest) = (code.max(lowest, 0), code.add(beyond, excess));
        let highest = code.min(highest, size);
        let stored = [(share.first, start), (share.end, end)].map(|(iteration, edge)| {
            let edge = code.select(equal(iteration, share.trips), highest, edge);
            let edge = code.max(edge, lowest);
            code.min(edge, highest)
        });
        let [start, end, next_start, previous_end] = HELD.map(|field| self.get(code, field));
        let [start, next_start] = [start, next_start].map(|edge| code.max(edge, lowest));
        let [end, previous_end] = [end, previous_end].map(|edge| code.min(edge, highest));
        let wanted = Wanted { start, end, next_start, previous_end, lowest, highest, every: None };
        let held = OwnCopy::held_alone(code, stored, size);
        self.pass(code, &wanted, held, false);
    }

    fn bring(self, code: &mut Code, wanted: &Wanted, widens: bool) {
        let held = HELD.map(|field| self.get(code, field));
        self.pass(code, wanted, held, widens);
    }

    /// Moves what is `wanted` and not `held`. If it `widens`, the header then counts those words as valid.
    fn pass(self, code: &mut Code, wanted: &Wanted, held: [Operand; 4], widens: bool) {
        let [start, end, next_start, previous_end] = held;
        let mut either = |one, other| {
            let (one, other) = (code.test(one), code.test(other));
            nonzero(code.or(one, other))
        };
        let lacks_below = either(less(wanted.start, start), less(wanted.next_start, next_start));
        let lacks_above = either(less(end, wanted.end), less(previous_end, wanted.previous_end));
        code.when(lacks_below, |code| self.pass_up(code, wanted, [start, next_start], widens));
        code.when(lacks_above, |code| self.pass_down(code, wanted, [end, previous_end], widens));
    }

    /// Where nothing is relayed, every other tile sends first, so that all the links work at once.
    fn pass_up(self, code: &mut Code, wanted: &Wanted, [valid, next_valid]: [Operand; 2], widens: bool) {
        let [start, next_start] = [wanted.start, wanted.next_start].map(|edge| code.max(edge, 0));
        let [end, next_end] = [valid, next_valid].map(|edge| code.min(edge, wanted.highest));
        let relay_end = code.min(end, next_end);
        let send = |code: &mut Code, from| self.convey(code, wanted, Link::Send(Neighbour::Next), from, next_end);
        let receive = |code: &mut Code, to| self.convey(code, wanted, Link::Receive(Neighbour::Previous), start, to);
        let relaying = |code: &mut Code| {
            receive(code, next_start);
            let is_kept = if widens { at_most(valid, wanted.highest) } else { less(0, 0) };
            let kept_end = code.select(is_kept, relay_end, wanted.end);
            let kept_end = code.max(kept_end, next_start);
            let kept_end = code.min(kept_end, relay_end);
            self.convey(code, wanted, Link::Relay(Neighbour::Next), next_start, kept_end);
            self.convey(code, wanted, Link::Pass(Neighbour::Next), kept_end, relay_end);
            send(code, relay_end);
        };
        OwnCopy::in_order(code, less(next_start, relay_end), relaying, &|code| send(code, next_start), &|code| {
            receive(code, end)
        });
        for (field, valid, start) in
            [(Field::ValidStart, valid, start), (Field::NextValidStart, next_valid, next_start)]
                .into_iter()
                .filter(|_| widens)
        {
            code.when(at_most(valid, wanted.highest), |code| {
                let wider = code.min(valid, start);
                self.set(code, field, wider);
            });
        }
    }

    fn pass_down(self, code: &mut Code, wanted: &Wanted, [valid, previous_valid]: [Operand; 2], widens: bool) {
        let size = self.get(code, Field::Size);
        let [end, previous_end] = [wanted.end, wanted.previous_end].map(|edge| code.min(edge, size));
        let [start, previous_start] = [valid, previous_valid].map(|edge| code.max(edge, wanted.lowest));
        let relay_start = code.max(start, previous_start);
        let send = |code: &mut Code, to| self.convey(code, wanted, Link::Send(Neighbour::Previous), previous_start, to);
        let receive = |code: &mut Code, from| self.convey(code, wanted, Link::Receive(Neighbour::Next), from, end);
        let relaying = |code: &mut Code| {
            send(code, relay_start);
            let is_kept = if widens { at_most(wanted.lowest, valid) } else { less(0, 0) };
            let kept_start = code.select(is_kept, relay_start, wanted.start);
            let kept_start = code.max(kept_start, relay_start);
            let kept_start = code.min(kept_start, previous_end);
            self.convey(code, wanted, Link::Pass(Neighbour::Previous), relay_start, kept_start);
            self.convey(code, wanted, Link::Relay(Neighbour::Previous), kept_start, previous_end);
            receive(code, previous_end);
        };
        OwnCopy::in_order(code, less(relay_start, previous_end), relaying, &|code| send(code, previous_end), &|code| {
            receive(code, start)
        });
        for (field, valid, end) in
            [(Field::ValidEnd, valid, end), (Field::PreviousValidEnd, previous_valid, previous_end)]
                .into_iter()
                .filter(|_| widens)
        {
            code.when(at_most(wanted.lowest, valid), |code| {
                let wider = code.max(valid, end);
                self.set(code, field, wider);
            });
        }
    }

    fn in_order(
        code: &mut Code,
        relays: scode::Condition,
        relaying: impl FnOnce(&mut Code),
        send: &dyn Fn(&mut Code),
        receive: &dyn Fn(&mut Code),
    ) {
        code.open();
        relaying(code);
        let then = code.close();
        code.open();
        let rank = code.rank();
        let is_odd = code.and(rank, 1);
        code.when(nonzero(is_odd), send);
        receive(code);
        code.when(equal(is_odd, 0), send);
        let otherwise = code.close();
        code.push(StmtKind::If { condition: relays, then, otherwise });
    }

    /// Moves the wanted words from `start` up to `end`.
    fn convey(self, code: &mut Code, wanted: &Wanted, link: Link, start: Operand, end: Operand) {
        let Some(step) = wanted.every else { return self.transfer(code, link, start, end) };
        code.when(less(start, end), |code| {
            let before = code.sub(step, 1);
            let [first, end] = [start, end].map(|edge| {
                let distance = code.sub(edge, wanted.lowest);
                let raised = code.add(distance, before);
                code.quotient(raised, step)
            });
            let (origin, skipped) = (code.add(self.base, wanted.lowest), code.mul(first, step));
            let (start, trips) = (code.add(origin, skipped), code.sub(end, first));
            code.each_address(self.header, start, step, trips, |code, at| {
                let word = code.variable(Type::Int);
                match link {
                    Link::Receive(from) => code.link(Link::Take(from), &[], Some(word)),
                    Link::Relay(to) | Link::Pass(to) => code.link(Link::Take(to.opposite()), &[], Some(word)),
                    _ => code.push(StmtKind::Assign(word, scode::Expr::Load(at))),
                }
                if let Link::Send(to) | Link::Relay(to) | Link::Pass(to) = link {
                    code.link(Link::Give(to), &[word.into()], None);
                }
                if matches!(link, Link::Receive(_) | Link::Relay(_)) {
                    code.push(StmtKind::Store(at, word.into()));
                }
            });
        });
    }

    /// Moves the words from `start` up to `end`, if there are any.
    pub fn transfer(self, code: &mut Code, link: Link, start: Operand, end: Operand) {
        code.when(less(start, end), |code| {
            let (address, bytes, word) = (code.add(self.base, start), code.sub(end, start), code.word());
            let count = code.quotient(bytes, word);
            code.link(link, &[address, count], None);
        });
    }
}
