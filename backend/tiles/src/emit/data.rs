//! Tables, texts and stacks. Tile 0's file holds what all tiles share.

use raw::{Hardware, TileId};
use scode::Operand;

use super::{Section, Writer};
use crate::mcode::{Op, Program};

/// Room for this many frames is kept when functions are recursive, up to [`LARGEST_STACK`].
const DEEPEST_CALL: u64 = 10_000;
const LARGEST_STACK: u64 = 1 << 20;

pub struct Layout {
    /// By table: bytes from the start of the data.
    pub tables: Vec<u64>,
    pub tables_end: u64,
    /// By function. All tiles use one size, so they run out of stack at the same depth.
    pub frames: Vec<u64>,
    /// The stack that a recursive function leaves for itself and for those that are not.
    pub reserve: u64,
    pub stack: u64,
}

impl Layout {
    pub fn new(program: &Program, source: &scode::Program, hardware: &Hardware) -> Layout {
        let (word, line) = (u64::from(hardware.word.bytes()), u64::from(hardware.cache.line_bytes));
        // Tables with different homes must not share a line.
        let alignment = if program.used.len() > 1 { line } else { word };
        let (mut tables_end, tiles) = (0u64, hardware.grid.tile_count() as u64);
        let place = |table: &scode::Table| {
            let start = tables_end + header_bytes(program, table, hardware);
            let bytes = match program.copies.get(table.object.index()).copied().flatten() {
                // The gap keeps a tile's parts of arrays of one size out of each other's sets.
                Some(copies) => copies.stride as u64 * tiles + copies.stride as u64 / tiles * 3 / 2 + line,
                None => (table.words as u64).clamp(1, 1 << 40) * word,
            };
            tables_end = start.saturating_add(bytes).next_multiple_of(alignment);
            start
        };
        let tables = source.tables.iter().map(place).collect();
        let frame = |function: &crate::mcode::Function| {
            let spills = function.tiles.iter().map(|tile| tile.spill_words).max().unwrap_or(0);
            (function.passed_words + spills + 1) as u64 * word
        };
        let frames: Vec<_> = program.functions.iter().map(frame).collect();
        let reserve = frames.iter().sum::<u64>().next_multiple_of(line);
        let recursive = program.functions.iter().zip(&frames).filter(|(function, _)| function.recursive);
        let deep = recursive.map(|(_, frame)| (frame * DEEPEST_CALL).min(LARGEST_STACK)).max().unwrap_or(0);
        Layout { tables, tables_end, frames, reserve, stack: (2 * reserve + deep).next_multiple_of(line) }
    }
}

fn header_bytes(program: &Program, table: &scode::Table, hardware: &Hardware) -> u64 {
    let has_header = program.chain.as_ref().is_some_and(|chain| chain.is_distributed[table.object.index()]);
    if has_header { crate::chain::HEADER_WORDS as u64 * u64::from(hardware.word.bytes()) } else { 0 }
}

/// Whether the function's code on this tile overwrites `$ra`.
pub fn makes_calls(code: &crate::mcode::TileFunction) -> bool {
    let mut instructions = code.blocks.iter().flat_map(|block| &block.instructions);
    instructions.any(|instruction| matches!(instruction.op, Op::Call(_)) || instruction.op.calls_routine())
}

impl Writer<'_> {
    pub(super) fn data(&self) -> Section {
        let mut data = Section::default();
        if self.tile == TileId::FIRST {
            let added = [runtime::OVERFLOW_MESSAGE, runtime::RECURSION_MESSAGE];
            for text in self.source.texts.iter().map(String::as_str).chain(added) {
                data.directive(format!(".string {}", raw::quote(text)));
            }
        }
        let is_here = |&number: &usize| self.tile == TileId::FIRST || self.has_own_copy(number);
        (0..self.source.tables.len()).filter(is_here).for_each(|number| self.table(number, &mut data));
        if self.program.used.contains(self.tile) {
            data.directive(format!(".align {}", self.hardware.cache.line_bytes));
            data.directive(format!(".space {}", self.layout.reserve));
            data.label("stack_limit");
            data.directive(format!(".space {}", self.layout.stack - self.layout.reserve));
            data.label("stack_top");
        }
        data
    }

    /// Whether this tile's file has a table that hides tile 0's.
    pub(super) fn has_own_copy(&self, table: usize) -> bool {
        let object = self.source.tables[table].object;
        self.tile != TileId::FIRST && self.program.chain.as_ref().is_some_and(|chain| chain.is_own[object.index()])
    }

    fn table(&self, number: usize, data: &mut Section) {
        let table = &self.source.tables[number];
        let header = |table| header_bytes(self.program, table, self.hardware);
        space(header(table), data);
        if self.tile == TileId::FIRST {
            data.directive(format!(".global table{number}"));
        }
        data.label(format!("table{number}"));
        let values = &table.values[..table.values.len().min(table.words)];
        let (bytes, start) = (values.len() as u64 * u64::from(self.hardware.word.bytes()), self.layout.tables[number]);
        let mut rest = self.layout.tables.get(number + 1).unwrap_or(&self.layout.tables_end) - start - bytes;
        rest -= self.source.tables.get(number + 1).map_or(0, header);
        words(values, data);
        if let Some(copies) = self.program.copies.get(table.object.index()).copied().flatten().filter(|_| bytes > 0) {
            for _ in 1..self.hardware.grid.tile_count() {
                space(copies.stride as u64 - bytes, data);
                words(values, data);
                rest -= copies.stride as u64;
            }
        }
        space(rest, data);
    }
}

fn space(bytes: u64, data: &mut Section) {
    if bytes > 0 {
        data.directive(format!(".space {bytes}"));
    }
}

fn words(values: &[Operand], data: &mut Section) {
    let is_float = |value: &Operand| matches!(value, Operand::Float(_));
    for row in values.chunk_by(|a, b| is_float(a) == is_float(b)).flat_map(|run| run.chunks(8)) {
        let show = |value: &Operand| match value {
            Operand::Float(value) => format!("{value:?}"),
            other => other.as_int().unwrap_or(0).to_string(),
        };
        let texts: Vec<_> = row.iter().map(show).collect();
        data.directive(format!("{} {}", if is_float(&row[0]) { ".float" } else { ".word" }, texts.join(", ")));
    }
}
