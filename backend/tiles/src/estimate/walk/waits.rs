//! How long the tiles wait for one another in a region. Each is walked alone and notes what it needs of the others, with
//! the time on its own clock. The notes are then played together.

use crate::mcode::Neighbour;

/// So many words fit in the queues on the way, so their sender waits for nobody.
const QUEUED_WORDS: f64 = 8.0;

#[derive(Clone, Copy)]
pub struct Event {
    pub clock: f64,
    pub need: Need,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// All the tiles arrive.
    Meeting,
    /// Of the single words that go one way, only the first and the last are noted.
    Gives(Word),
    Takes(Word),
    Run(Run),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Word {
    pub towards: Neighbour,
    pub is_first: bool,
}

/// A tile's part in moving a run of words, and what that costs it if it never waits.
#[derive(Clone, Copy, PartialEq)]
pub struct Run {
    pub towards: Neighbour,
    pub takes: bool,
    pub gives: bool,
    pub words: f64,
    pub busy: f64,
    pub cache: f64,
}

#[derive(Clone, Copy, Default)]
pub struct Waits {
    pub send: f64,
    pub receive: f64,
}

#[derive(Default)]
struct Player<'a> {
    events: &'a [Event],
    waits: Waits,
    /// Within a run: how many of its words have moved, and by when.
    moved: Option<(f64, f64)>,
    given: Vec<(Word, f64)>,
}

/// `events` are by rank. A tile's clock counts `weight` cycles for each, as it stands for so many entries.
pub fn played<'a>(events: impl Iterator<Item = &'a [Event]>, weight: f64) -> Vec<Waits> {
    let mut players = Vec::from_iter(events.map(|events| Player { events, ..Player::default() }));
    while let Some(first) = players.iter().position(|player| !player.events.is_empty()) {
        let mut has_moved = false;
        for rank in 0..players.len() {
            while advance(&mut players, rank, weight).is_some() {
                has_moved = true;
            }
        }
        if has_moved {
            continue;
        }
        // Where the tiles have guessed differently, one may wait for what no other does.
        let is_stuck = |player: &Player| player.need().is_some_and(|need| need != Need::Meeting);
        match players.iter().position(is_stuck) {
            Some(stuck) => players[stuck].finish(f64::MIN, false),
            None => {
                let last = players[first..].iter().filter_map(Player::now).fold(f64::MIN, f64::max);
                players.iter_mut().for_each(|player| player.finish(last, false));
            }
        }
    }
    players.into_iter().map(|player| player.waits).collect()
}

fn advance(players: &mut [Player], rank: usize, weight: f64) -> Option<()> {
    let step = |rank: usize, side: Neighbour| rank.checked_add_signed(if side == Neighbour::Next { 1 } else { -1 });
    let now = players[rank].now()?;
    match players[rank].need()? {
        Need::Gives(word) => {
            players[rank].given.push((word, now));
            players[rank].finish(now, true);
        }
        Need::Takes(word) => {
            let sender = players.get(step(rank, word.towards.opposite())?)?;
            let &(_, sent) = sender.given.iter().find(|given| given.0 == word)?;
            players[rank].finish(sent, false);
        }
        Need::Run(first @ Run { takes: false, .. }) => {
            let (mut path, mut at) = (vec![(rank, first)], rank);
            while path.last()?.1.gives {
                at = step(at, first.towards)?;
                let Need::Run(run) = players.get(at)?.need()? else { return None };
                (run.takes && run.towards == first.towards).then(|| path.push((at, run)))?;
            }
            stream(players, &path, weight);
        }
        _ => return None,
    }
    Some(())
}

/// Moves as many words as all the tiles on the path have left, at the pace of the slowest. The queues hide one's misses behind another's.
fn stream(players: &mut [Player], path: &[(usize, Run)], weight: f64) {
    let moved = |player: &Player| player.moved.map_or(0.0, |moved| moved.0);
    let words = path.iter().map(|(rank, run)| run.words - moved(&players[*rank])).fold(f64::MAX, f64::min);
    let ready = |players: &[Player], part: &[(usize, Run)]| {
        let starts =
            part.iter().zip(0..).filter_map(|((rank, _), hops)| Some(players[*rank].now()? - f64::from(hops) * weight));
        starts.fold(f64::MIN, f64::max)
    };
    let pace =
        |part: &[(usize, Run)]| part.iter().map(|(_, run)| (run.busy + run.cache) / run.words).fold(weight, f64::max);
    let end_of = |hops: usize| {
        let part = if words <= QUEUED_WORDS { &path[..=hops] } else { path };
        ready(players, part) + words * pace(part) + hops as f64 * weight
    };
    for (&(rank, run), end) in path.iter().zip(Vec::from_iter((0..path.len()).map(end_of))) {
        let player = &mut players[rank];
        let done = moved(player) + words;
        player.moved = (done < run.words).then_some((done, end));
        if player.moved.is_none() {
            player.finish(end - run.busy - run.cache, !run.takes);
        }
    }
}

impl Player<'_> {
    fn need(&self) -> Option<Need> {
        Some(self.events.first()?.need)
    }

    fn now(&self) -> Option<f64> {
        let start = self.events.first()?.clock + self.waits.send + self.waits.receive;
        Some(self.moved.map_or(start, |moved| moved.1))
    }

    /// Passes an event that cannot start before `earliest`.
    fn finish(&mut self, earliest: f64, sends: bool) {
        self.moved = None;
        let Some(start) = self.now() else { return };
        *if sends { &mut self.waits.send } else { &mut self.waits.receive } += (earliest - start).max(0.0);
        self.events = &self.events[1..];
    }
}
