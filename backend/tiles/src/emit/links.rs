//! The code for each [`Link`], which differs from tile to tile only in its routes.

use raw::TileId;

use super::Writer;
use crate::mcode::*;
use crate::tile_set::TileSet;

impl Writer<'_> {
    /// The target and the operands are registers.
    pub(super) fn link(&mut self, link: Link, target: &str, [first, second]: [&str; 2]) {
        let (grid, tile) = (self.hardware.grid, self.tile);
        let port = |side: Neighbour| Some(Port::Link(grid.towards(tile, side.of(tile, grid)?)?));
        let own = Some(Port::Processor);
        // The program never uses a link that its tile lacks.
        let route = |from: Option<Port>, to: &[Option<Port>]| {
            Some(Route { from: from?, to: to.iter().copied().collect::<Option<_>>()? })
        };
        match link {
            Link::Rank => self.constant(target, (rank_of(tile, grid) as i64).into()),
            Link::Give(side) => self.word(route(own, &[port(side)]), first, target, None),
            Link::Take(side) => self.word(route(port(side), &[own]), first, target, None),
            Link::Send(side) => self.words(route(own, &[port(side)]), first, second),
            Link::Receive(side) => self.words(route(port(side), &[own]), first, second),
            Link::Relay(side) => self.words(route(port(side.opposite()), &[port(side), own]), first, second),
            Link::Gather(level) => {
                let route =
                    gathering(level, grid).find_map(|(child, parent)| self.own_route(child, TileSet::of(parent)));
                self.word(route, first, target, Some(second));
            }
            Link::Announce => {
                let route = self.own_route(TileId::FIRST, TileSet::all(grid).without(TileSet::FIRST));
                self.word(route, first, target, Some(first));
            }
            Link::Likely => self.word(None, first, target, Some(first)),
            Link::Barrier | Link::Enter(_) | Link::Meet | Link::Leave => {
                unreachable!("{link:?} has no code of this kind")
            }
        }
    }

    /// `target` gets the word that `route` brings, or else `otherwise`.
    fn word(&mut self, route: Option<Route>, sent: &str, target: &str, otherwise: Option<&str>) {
        route.iter().for_each(|route| self.start_route(route, false));
        if route.as_ref().is_some_and(|route| route.from == Port::Processor) {
            self.text.line(format!("move $csto, {sent}"));
        }
        let receives = route.is_some_and(|route| route.to.contains(&Port::Processor));
        if let Some(source) = receives.then_some("$csti").or(otherwise).filter(|&source| source != target) {
            self.text.line(format!("move {target}, {source}"));
        }
    }

    fn words(&mut self, route: Option<Route>, address: &str, count: &str) {
        route.iter().for_each(|route| self.move_words(route, address, Some(count)));
    }
}
