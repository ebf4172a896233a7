//! Allocated MCODE in, one assembly text for each tile out.
//!
//! A switch follows its processor: it waits at `jr $csto`, and a block that has routes starts by
//! sending it their address. So it takes every branch, call and return without a word of its own.

mod data;
mod function;
mod links;
mod messages;
mod routines;

pub use data::Layout;
pub use routines::{FLUSH_REGISTER, LINES_PER_TURN};

use raw::{Hardware, TileId};
use rustc_hash::FxHashMap;

use crate::Error;
use crate::mcode::{Op, Program, Route};

/// The texts that the back end adds after the program's own.
pub fn overflow_text(source: &scode::Program) -> usize {
    source.texts.len()
}

fn recursion_text(source: &scode::Program) -> usize {
    source.texts.len() + 1
}

/// What `Writer::finish` puts before the processor's code.
const HEADER_LINES: usize = 4;

pub struct Assembly {
    pub texts: Vec<String>,
    pub line_origins: Vec<Vec<u32>>,
    /// The most instructions that any processor has, and any switch.
    pub sizes: [usize; 2],
}

pub fn emit(
    program: &Program,
    source: &scode::Program,
    hardware: &Hardware,
    layout: &Layout,
    poll: &dyn Fn() -> Result<(), Error>,
) -> Result<Assembly, Error> {
    let mut assembly = Assembly { texts: Vec::new(), line_origins: Vec::new(), sizes: [0; 2] };
    for tile in hardware.grid.tiles() {
        poll()?;
        let mut writer = Writer::new(program, source, hardware, layout, tile);
        if program.used.contains(tile) {
            writer.program();
        } else {
            writer.text.label("begin");
            writer.text.line("halt");
        }
        assembly.sizes = [assembly.sizes[0].max(writer.text.count), assembly.sizes[1].max(writer.switch.count)];
        assembly.line_origins.push([&[0; HEADER_LINES], &writer.text.origins[..]].concat());
        assembly.texts.push(writer.finish());
    }
    Ok(assembly)
}

#[derive(Default)]
struct Section {
    text: String,
    /// Instructions, with macros expanded.
    count: usize,
    /// Of each line so far, and of those that come next.
    origins: Vec<u32>,
    origin: u32,
}

impl Section {
    fn line(&mut self, instruction: impl AsRef<str>) {
        self.count += 1;
        self.directive(instruction);
    }

    fn directive(&mut self, directive: impl AsRef<str>) {
        self.text.extend(["        ", directive.as_ref(), "\n"]);
        self.origins.push(self.origin);
    }

    fn label(&mut self, name: impl AsRef<str>) {
        self.text.extend([name.as_ref(), ":\n"]);
        self.origins.push(self.origin);
    }
}

struct Writer<'a> {
    program: &'a Program,
    source: &'a scode::Program,
    hardware: &'a Hardware,
    layout: &'a Layout,
    tile: TileId,
    text: Section,
    switch: Section,
    /// Where the switch's routine for a message's route starts, by whether it repeats.
    routes: FxHashMap<(Route, bool), usize>,
}

impl<'a> Writer<'a> {
    fn new(
        program: &'a Program,
        source: &'a scode::Program,
        hardware: &'a Hardware,
        layout: &'a Layout,
        tile: TileId,
    ) -> Self {
        let (text, switch, routes) = Default::default();
        Writer { program, source, hardware, layout, tile, text, switch, routes }
    }

    fn program(&mut self) {
        let has_messages = self.uses(Op::moves_words);
        if has_messages {
            self.message_routines();
        }
        if self.program.chain.is_some() {
            self.text.directive(format!(".rank {}", crate::mcode::rank_of(self.tile, self.hardware.grid)));
        }
        self.text.label("begin");
        if has_messages || self.uses(|op| matches!(op, Op::StartRoutes | Op::Barrier | Op::Link(_))) {
            self.text.line("mtsri SW_PC, %lo(sw_wait)");
            self.text.line("mtsri SW_FREEZE, 0");
            self.switch.label("sw_wait");
            self.switch.line("jr $csto");
        }
        self.load_address("$sp", "stack_top", false);
        let entry = self.program.entry.index();
        if self.program.functions[entry].recursive {
            self.text.line(format!("jal f{entry}"));
            self.text.line("halt");
        }
        let others = (0..self.program.functions.len()).filter(|&number| number != entry);
        for number in std::iter::once(entry).chain(others) {
            if self.program.functions[number].followers().contains(self.tile) {
                self.function(number);
            }
        }
        self.set_origin(scode::Origin::default());
        if self.uses(|op| op == Op::Barrier) {
            self.barrier_routine();
        }
        if self.uses(|op| matches!(op, Op::FlushRange | Op::Sweep)) {
            self.flush_routines();
        }
    }

    fn uses(&self, test: impl Fn(Op) -> bool) -> bool {
        let blocks = self.program.functions.iter().flat_map(|function| &function.tiles[self.tile.index()].blocks);
        blocks.flat_map(|block| &block.instructions).any(|instruction| test(instruction.op))
    }

    /// `is_low` says that the address fits in 16 bits.
    fn load_address(&mut self, register: &str, label: &str, is_low: bool) {
        self.text.count += usize::from(!is_low);
        self.text.line(if is_low {
            format!("ori {register}, $0, %lo({label})")
        } else {
            format!("la {register}, {label}")
        });
    }

    /// Sends the switch to the routine that is written next.
    fn start_switch_routine(&mut self, label: &str) {
        self.load_address("$csto", label, u16::try_from(self.switch.count).is_ok());
        self.switch.label(label);
    }

    fn finish(self) -> String {
        let mut file = format!("# Tile {} of {}\n", self.tile.0, self.hardware.grid.tile_count());
        file.extend(["        .version 1\n        .text\n        .global begin\n", &self.text.text]);
        file.extend(["\n        .swtext\n", &self.switch.text, "\n        .data\n", &self.data().text]);
        file
    }
}
