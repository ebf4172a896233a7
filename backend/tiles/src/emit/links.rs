//! The code for each [`Link`], which differs from tile to tile only in its routes.

use raw::TileId;

use super::Writer;
use crate::mcode::*;
use crate::tile_set::TileSet;

impl Writer<'_> {
    /// The target and the operands are registers. Gives the port or register that holds the word for the target.
    pub(super) fn link<'r>(&mut self, link: Link, target: &str, [first, second]: [&'r str; 2]) -> Option<&'r str> {
        let (grid, tile) = (self.hardware.grid, self.tile);
        let port = |side: Neighbour| Some(Port::Link(grid.towards(tile, side.of(tile, grid)?)?));
        let own = Some(Port::Processor);
        // The program never uses a link that its tile lacks.
        let route = |from: Option<Port>, to: &[Option<Port>]| {
            Some(Route { from: from?, to: to.iter().copied().collect::<Option<_>>()? })
        };
        match link {
            Link::Rank => self.constant(target, (rank_of(tile, grid) as i64).into()),
            Link::Give(side) => _ = self.word(route(own, &[port(side)]), first),
            Link::Open(side) => route(own, &[port(side)]).iter().for_each(|route| self.start_route(route, false)),
            Link::Take(side) => return self.word(route(port(side), &[own]), first),
            Link::Send(side) => self.words(route(own, &[port(side)]), first, second),
            Link::Receive(side) => self.words(route(port(side), &[own]), first, second),
            Link::Relay(side) => self.words(route(port(side.opposite()), &[port(side), own]), first, second),
            Link::Pass(side) => self.words(route(port(side.opposite()), &[port(side)]), first, second),
            Link::Gather(level) => {
                let route =
                    gathering(level, grid).find_map(|(child, parent)| self.own_route(child, TileSet::of(parent)));
                return self.word(route, first).or(Some(second));
            }
            Link::Announce => {
                let route = self.own_route(TileId::FIRST, TileSet::all(grid).without(TileSet::FIRST));
                return self.word(route, first).or(Some(first));
            }
            Link::Likely => return Some(first),
            Link::Barrier | Link::Enter(_) | Link::Leave => {
                unreachable!("{link:?} has no code of this kind")
            }
        }
        None
    }

    /// Gives the port to read, if `route` brings a word.
    fn word(&mut self, route: Option<Route>, sent: &str) -> Option<&'static str> {
        route.iter().for_each(|route| self.start_route(route, false));
        if route.as_ref().is_some_and(|route| route.from == Port::Processor) {
            self.text.line(format!("move $csto, {sent}"));
        }
        route?.to.contains(&Port::Processor).then_some("$csti")
    }

    fn words(&mut self, route: Option<Route>, address: &str, count: &str) {
        route.iter().for_each(|route| self.move_words(route, address, Some(count)));
    }
}
