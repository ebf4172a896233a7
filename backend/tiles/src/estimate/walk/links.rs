//! What the links of a chain cost a tile, and what it then needs of the others.

use super::messages::COUNTED_CALL;
use super::waits::{Event, Need, Run, Word};
use super::{ASSUMED_TURNS, Cost, Frame, Value, Walker};
use crate::mcode::*;
use crate::tile_set::TileSet;

/// From telling the switch its route until the word is there.
const ROUTE_LATENCY: f64 = 3.0;

impl Walker<'_> {
    pub(super) fn link(&mut self, frame: &Frame, at: BlockId, link: Link, [first, second]: [Value; 2]) -> Value {
        let (grid, tile) = (self.hardware.grid, self.present_tile());
        let (mut cost, mut words) = (Cost::default(), 1);
        match link {
            Link::Rank => return Some(rank_of(tile, grid) as i64),
            Link::Likely => {
                self.undivided.extend(self.share.as_ref().and_then(|share| share.nest).filter(|_| first == Some(0)));
                return first.or(Some(1));
            }
            Link::Give(towards) => self.note_word(Need::Gives, towards),
            Link::Take(side) => {
                cost.receive = ROUTE_LATENCY;
                self.note_word(Need::Takes, side.opposite());
            }
            Link::Send(side) | Link::Receive(side) | Link::Relay(side) | Link::Pass(side) => {
                words = second.unwrap_or(ASSUMED_TURNS).max(1);
                let (takes, gives) = (!matches!(link, Link::Send(_)), !matches!(link, Link::Receive(_)));
                if !matches!(link, Link::Pass(_)) {
                    let mispredict = f64::from(self.hardware.latencies.mispredict);
                    self.charge(frame, at, tile, Cost { busy: COUNTED_CALL, mispredict, ..cost } * self.weight);
                    let runs = [Runs { start: 0, length: words, step: 0, count: 1 }];
                    let cache = self.message_misses(tile, &runs, takes, first.map(|address| (address, 0)));
                    cost = Cost { busy: 1.06 * words as f64, cache, mispredict, ..cost };
                }
                let (towards, Cost { busy, cache, .. }) =
                    (if gives { side } else { side.opposite() }, cost * self.weight);
                self.note(Need::Run(Run { towards, takes, gives, words: words as f64, busy, cache }));
            }
            Link::Gather(level) => {
                self.note(Need::Meeting);
                cost.receive = ROUTE_LATENCY + f64::from(level);
            }
            Link::Announce if self.share.is_some() => {
                self.note(Need::Meeting);
                cost.receive = ROUTE_LATENCY + grid.hops(raw::TileId::FIRST, tile) as f64;
            }
            _ => {}
        }
        self.charge(frame, at, tile, cost * self.weight);
        if let Link::Give(side) | Link::Send(side) | Link::Relay(side) | Link::Pass(side) = link
            && let Some(to) = side.of(tile, grid)
        {
            *self.accounts[frame.function].sent.entry((tile, TileSet::of(to))).or_default() +=
                words as f64 * self.weight;
            let object =
                self.subject.or_else(|| self.memory.object_at(first.filter(|_| !matches!(link, Link::Give(_)))?));
            self.ledger.sent(tile, object, words as f64 * self.weight);
        }
        None
    }

    /// Notes what the tile whose share is being walked needs now.
    pub(super) fn note(&mut self, need: Need) {
        if let Some(share) = &mut self.share {
            share.events.push(Event { clock: self.totals[share.tile.index()].total(), need });
        }
    }

    fn note_word(&mut self, need: fn(Word) -> Need, towards: Neighbour) {
        let Some(share) = &mut self.share else { return };
        let [first, last] = [true, false].map(|is_first| need(Word { towards, is_first }));
        match share.events.iter().rposition(|event| event.need == last) {
            Some(earlier) => _ = share.events.remove(earlier),
            None => self.note(first),
        }
        self.note(last);
    }
}
