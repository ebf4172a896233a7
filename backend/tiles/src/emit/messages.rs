//! The code that moves words of memory between tiles. It changes only `$1`, `$ra` and [`FLUSH_REGISTER`].
//!
//! The sender loads each word straight into its switch, and a receiver stores it straight from its own. A switch on the
//! way repeats one route, for a count that its processor gives it; that processor then goes on with its own work.

use raw::TileId;

use super::{FLUSH_REGISTER, Writer};
use crate::mcode::*;
use crate::tile_set::TileSet;

impl Writer<'_> {
    /// `base` is the register that holds the address of tile 0's copy.
    pub(super) fn exchange(&mut self, exchange: &Exchange, base: &str) {
        let own_copy = exchange.stride * self.tile.index() as i64;
        for message in &exchange.messages {
            let Some(route) = self.own_route(message.from, message.to) else { continue };
            let words = message.words();
            self.start_route(&route, words > 1);
            if words > 1 {
                self.constant("$csto", (words - 1).into());
            }
            if let Some(sends) = role(&route) {
                message.runs.iter().for_each(|runs| self.runs(runs, sends, base, own_copy));
            }
        }
    }

    fn runs(&mut self, runs: &Runs, sends: bool, base: &str, own_copy: i64) {
        let word = i64::from(self.hardware.word.bytes());
        // The routines work back from the end of a run.
        self.add("$1", base, own_copy + (runs.start + runs.length) * word);
        let again = format!("runs{}", self.text.count);
        if runs.count > 1 {
            self.constant(&format!("${FLUSH_REGISTER}"), runs.count.into());
            self.text.label(&again);
        }
        if runs.is_inline() {
            (1..=runs.length).rev().for_each(|left| self.text.line(move_word(sends, "$1", -left * word)));
        } else {
            self.text.line(format!("jal {}{}", routine(sends), runs.length));
        }
        if runs.count > 1 {
            self.add("$1", "$1", runs.step * word);
            self.text.line(format!("addiu ${FLUSH_REGISTER}, ${FLUSH_REGISTER}, -1"));
            self.text.line(format!("bgtz+ ${FLUSH_REGISTER}, {again}"));
        }
    }

    fn add(&mut self, target: &str, source: &str, bytes: i64) {
        let low = i64::from(bytes as i16);
        self.text.line(format!("addiu {target}, {source}, {low}"));
        if bytes != low {
            self.text.line(format!("aui {target}, {target}, {}", (bytes - low) >> 16));
        }
    }

    /// Sends `count` words, or one, from `address` in the sender's own copy to the same place in every other.
    pub(super) fn broadcast(&mut self, from: TileId, address: &str, count: Option<&str>) {
        let to = TileSet::all(self.hardware.grid).without(TileSet::of(from));
        self.own_route(from, to).iter().for_each(|route| self.move_words(route, address, count));
    }

    /// A single word must start or end at this tile's processor.
    pub(super) fn move_words(&mut self, route: &Route, address: &str, count: Option<&str>) {
        self.start_route(route, count.is_some());
        let sends = route.from == Port::Processor;
        let Some(count) = count else { return self.text.line(move_word(sends, address, 0)) };
        self.text.line(format!("addiu $csto, {count}, -1"));
        if role(route).is_none() {
            return;
        }
        self.text.line(format!("move $1, {address}"));
        self.text.line(format!("move ${FLUSH_REGISTER}, {count}"));
        self.text.line(format!("jal {}", routine(sends)));
    }

    /// A store to this tile's own copy of a replicated block.
    pub(super) fn store_own(&mut self, value: &str, base: &str, bytes: i64) {
        self.add("$1", base, bytes);
        self.text.line(format!("sw {value}, 0($1)"));
    }

    pub(super) fn own_route(&self, from: TileId, to: TileSet) -> Option<Route> {
        route_tree(self.hardware.grid, from, to).into_iter().find(|(tile, _)| *tile == self.tile).map(|hop| hop.1)
    }

    /// Sends the switch to a routine that follows `route` once, or else once more than the next word says.
    pub(super) fn start_route(&mut self, route: &Route, repeats: bool) {
        let known = self.routes.get(&(route.clone(), repeats)).copied();
        let position = known.unwrap_or(self.switch.count);
        let label = format!("sw_route{position}");
        self.load_address("$csto", &label, u16::try_from(position).is_ok());
        if known.is_none() {
            self.routes.insert((route.clone(), repeats), position);
            self.switch.label(&label);
            if repeats {
                self.switch.line("move $1, $csto");
                self.switch.label(format!("{label}_again"));
                self.switch.line(format!("bnezd $1, $1, {label}_again {route}"));
            } else {
                self.switch.line(format!("nop {route}"));
            }
            self.switch.line("jr $csto");
        }
    }

    /// `sendN` sends the N words before `$1`. `send` takes a start in `$1` and any positive count in the flush register.
    /// They come first in the file, where an immediate can hold their addresses.
    pub(super) fn message_routines(&mut self) {
        let (word, count) = (i64::from(self.hardware.word.bytes()), format!("${FLUSH_REGISTER}"));
        for sends in [true, false] {
            let (name, text) = (routine(sends), &mut self.text);
            text.label(format!("{name}_long"));
            (0..LONGEST_RUN / 2).for_each(|position| text.line(move_word(sends, "$1", position * word)));
            text.line(format!("addiu $1, $1, {}", LONGEST_RUN / 2 * word));
            text.line(format!("addiu {count}, {count}, {}", LONGEST_RUN / 2));
            text.label(name);
            text.line(format!("addiu {count}, {count}, -{LONGEST_RUN}"));
            text.line(format!("bgtz- {count}, {name}_long"));
            text.line(format!("addiu {count}, {count}, {LONGEST_RUN}"));
            text.line(format!("sll {count}, {count}, {}", word.ilog2()));
            text.line(format!("addu $1, $1, {count}"));
            text.line(format!("srl {count}, {count}, {}", word.ilog2()));
            text.line(format!("subu {count}, $0, {count}"));
            text.line(format!("addiu {count}, {count}, %lo({name}0)"));
            text.line(format!("jr {count}"));
            for left in (1..=LONGEST_RUN).rev() {
                text.label(format!("{name}{left}"));
                text.line(move_word(sends, "$1", -left * word));
            }
            text.label(format!("{name}0"));
            text.line("jr $ra");
        }
    }
}

/// Whether the processor sends, unless its switch only passes the words on.
fn role(route: &Route) -> Option<bool> {
    (route.from == Port::Processor || route.to.contains(&Port::Processor)).then_some(route.from == Port::Processor)
}

fn routine(sends: bool) -> &'static str {
    if sends { "send" } else { "receive" }
}

fn move_word(sends: bool, base: &str, offset: i64) -> String {
    format!("{}, {offset}({base})", if sends { "lw $csto" } else { "sw $csti" })
}
