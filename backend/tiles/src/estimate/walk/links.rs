//! What the links of a chain cost. Each tile is walked alone, so it waits only where the tiles meet and for the first word
//! of a pipeline.

use super::messages::COUNTED_CALL;
use super::{ASSUMED_TURNS, Cost, Frame, Value, Walker};
use crate::mcode::*;
use crate::tile_set::TileSet;

/// From telling the switch its route until the word is there.
const ROUTE_LATENCY: f64 = 3.0;

const LONGEST_WAIT: f64 = 136.0;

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
            Link::Meet => self.meet(),
            Link::Give(Neighbour::Next) => {
                let now = self.since_meeting();
                self.share.iter_mut().for_each(|share| _ = share.first_given.get_or_insert(now));
            }
            Link::Take(side) => {
                let share = self.share.as_mut().filter(|_| side == Neighbour::Previous);
                let arrival = share.and_then(|share| share.first_arrival.take()).unwrap_or(0.0);
                cost.receive = ROUTE_LATENCY + (arrival - self.since_meeting()).max(0.0) / self.weight;
            }
            Link::Send(_) | Link::Receive(_) | Link::Relay(_) => {
                words = second.unwrap_or(ASSUMED_TURNS).max(1);
                let (runs, stores) =
                    ([Runs { start: 0, length: words, step: 0, count: 1 }], !matches!(link, Link::Send(_)));
                cost.cache = self.message_misses(tile, &runs, stores, first.map(|address| (address, 0)));
                // A neighbour is often busy with another run first, and a relay needs both neighbours at once.
                let waits = match link {
                    Link::Send(_) => 0.5,
                    Link::Receive(_) => 1.0,
                    _ => 4.0,
                };
                cost.receive = waits * (5.0 * words as f64).min(LONGEST_WAIT);
                cost.busy = COUNTED_CALL + 1.1 * words as f64;
                cost.mispredict = f64::from(2 * self.hardware.latencies.mispredict);
            }
            // The processor is free meanwhile, but most often waits for the switch straight after.
            Link::Pass(_) => {
                words = second.unwrap_or(ASSUMED_TURNS).max(1);
                cost.receive = words as f64;
            }
            Link::Gather(level) => {
                self.meet();
                cost.receive = ROUTE_LATENCY + f64::from(level);
            }
            Link::Announce if self.share.is_some() => {
                self.meet();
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
        }
        None
    }

    /// Notes the clock of the tile whose share is being walked, for the others to catch up with.
    pub(super) fn meet(&mut self) {
        self.share.iter_mut().for_each(|share| share.clocks.push(self.totals[share.tile.index()].total()));
    }

    fn since_meeting(&self) -> f64 {
        let met = self.share.as_ref().and_then(|share| share.clocks.last()).unwrap_or(&0.0);
        self.totals[self.present_tile().index()].total() - met
    }
}
