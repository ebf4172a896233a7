//! Assembly text, one file for each tile, to a [`Program`].
//!
//! The first pass splits each file into sections, places its data and finds its labels. The second
//! decodes the instructions, when the `.global` data of every file is known.

mod processor;
pub(crate) mod program;
mod sections;
mod strings;
mod switch;

use rustc_hash::FxHashMap;

pub use program::Program;
pub use strings::quote;

use crate::{Hardware, TileId};
use program::TileCode;
use sections::{Section, Sections, Shared, Symbol};

/// The processor starts at this label.
const ENTRY: &str = "begin";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}:{line}: {cause}", tile.file_name())]
pub struct AssemblyError {
    pub tile: TileId,
    pub line: u32,
    pub cause: String,
}

/// `sources` holds the text of `tile0.S`, `tile1.S` and so on, for every tile of the hardware's grid.
pub fn assemble(sources: &[impl AsRef<str>], hardware: &Hardware) -> Result<Program, AssemblyError> {
    let (given, needed) = (sources.len(), hardware.grid.tile_count());
    if given != needed {
        let cause = format!("the hardware has {needed} tiles, but there is assembly for {given}");
        return Err(AssemblyError { tile: TileId(given.min(needed) as u8), line: 1, cause });
    }
    let mut shared = Shared::new(hardware);
    let files = (hardware.grid.tiles().zip(sources))
        .map(|(tile, source)| Sections::read(source.as_ref(), tile, hardware, &mut shared))
        .collect::<Result<Vec<_>, _>>()?;
    let tiles = (hardware.grid.tiles().zip(&files))
        .map(|(tile, file)| decode(file, &Scope { tile, hardware, labels: &file.labels, shared: &shared }))
        .collect::<Result<_, _>>()?;
    let heap_start = shared.next_address.next_multiple_of(hardware.cache.line_bytes.into());
    Ok(Program { hardware: hardware.clone(), tiles, data: shared.data, heap_start, texts: shared.texts })
}

fn decode(file: &Sections, scope: &Scope) -> Result<TileCode, AssemblyError> {
    let at = |line: u32| move |cause: String| AssemblyError { tile: scope.tile, line, cause };
    let mut code = TileCode {
        entry: scope.code_label(ENTRY, Section::Processor).map_err(at(1))?,
        rank: file.rank.unwrap_or(scope.tile.0),
        ..Default::default()
    };
    for (text, place) in &file.processor {
        processor::decode(text, scope, &mut code.instructions).map_err(at(place.line))?;
        code.places.resize(code.instructions.len(), *place);
    }
    for &(text, line) in &file.switch {
        code.switch.push(switch::decode(text, line, scope).map_err(at(line))?);
    }
    Ok(code)
}

/// What one file's instructions can refer to.
struct Scope<'a> {
    tile: TileId,
    hardware: &'a Hardware,
    labels: &'a FxHashMap<&'a str, Symbol>,
    shared: &'a Shared<'a>,
}

impl Scope<'_> {
    fn symbol(&self, name: &str) -> Result<Symbol, String> {
        let symbol = self.labels.get(name).or_else(|| self.shared.globals.get(name));
        symbol.copied().ok_or_else(|| format!("the label `{name}` is not defined"))
    }

    /// A label of instructions, which may be written inside `%lo()`.
    fn code_label(&self, text: &str, section: Section) -> Result<usize, String> {
        let name = text.strip_prefix("%lo(").and_then(|rest| rest.strip_suffix(')')).unwrap_or(text);
        let symbol = self.symbol(name)?;
        if symbol.section != section {
            return Err(format!("`{name}` is a label of {}, not of {}", symbol.section.name(), section.name()));
        }
        Ok(symbol.value as usize)
    }
}

/// Splits an instruction or a directive into its first word and the rest.
fn split_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

/// Exactly `N` operands, separated by commas.
fn operands<'a, const N: usize>(mnemonic: &str, text: &'a str) -> Result<[&'a str; N], String> {
    let count = if text.is_empty() { 0 } else { text.split(',').count() };
    if count != N {
        return Err(format!("`{mnemonic}` takes {N} operands, not {count}"));
    }
    let mut parts = text.split(',').map(str::trim);
    Ok(std::array::from_fn(|_| parts.next().unwrap_or_default()))
}

fn integer(text: &str) -> Result<i64, String> {
    let value = match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).map(|bits| bits as i64),
        None => text.parse(),
    };
    value.map_err(|_| format!("expected a number, found `{text}`"))
}

/// An integer that fits the word, signed or not.
fn word(text: &str, hardware: &Hardware) -> Result<i64, String> {
    let value = integer(text)?;
    let word = hardware.word.wrap(value);
    if word != value && hardware.word.unsigned(word) != value as u64 {
        return Err(format!("{text} does not fit in {} bits", hardware.word.bits()));
    }
    Ok(word)
}

fn float_word(text: &str, hardware: &Hardware) -> Result<i64, String> {
    let value = text.parse().map_err(|_| format!("expected a float, found `{text}`"))?;
    Ok(hardware.word.encode_float(value))
}
