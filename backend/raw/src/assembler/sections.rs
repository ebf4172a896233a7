//! The assembler's first pass: labels, directives, data and texts.

use rustc_hash::FxHashMap;

use super::program::Place;
use super::{AssemblyError, float_word, integer, processor, split_word, strings, word};
use crate::{Hardware, TileId};

const FORMAT_VERSION: &str = "1";
/// Nothing lies below this address, so that a null pointer is never an array.
const DATA_START: u64 = 1024;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Section {
    #[default]
    Processor,
    Switch,
    Data,
}

impl Section {
    pub fn name(self) -> &'static str {
        match self {
            Section::Processor => ".text",
            Section::Switch => ".swtext",
            Section::Data => ".data",
        }
    }
}

/// The position of an instruction, or the address of data.
#[derive(Clone, Copy, Debug)]
pub(super) struct Symbol {
    pub section: Section,
    pub value: u64,
}

/// What the files of a program build together.
pub(super) struct Shared<'a> {
    pub next_address: u64,
    pub data: Vec<(u64, i64)>,
    pub globals: FxHashMap<&'a str, Symbol>,
    pub texts: Vec<String>,
}

impl Shared<'_> {
    pub fn new(hardware: &Hardware) -> Self {
        let next_address = DATA_START.next_multiple_of(hardware.cache.line_bytes.into());
        Shared { next_address, data: Vec::new(), globals: FxHashMap::default(), texts: Vec::new() }
    }

    fn reserve(&mut self, bytes: u64, hardware: &Hardware) -> Result<(), String> {
        self.next_address = self.next_address.saturating_add(bytes);
        if self.next_address > hardware.memory_bytes() {
            return Err(format!("the data does not fit in {} MB of memory", hardware.memory_megabytes));
        }
        Ok(())
    }

    fn align(&mut self, bytes: u64, hardware: &Hardware) -> Result<(), String> {
        self.reserve(self.next_address.next_multiple_of(bytes) - self.next_address, hardware)
    }
}

#[derive(Default)]
pub(super) struct Sections<'a> {
    pub processor: Vec<(&'a str, Place)>,
    pub switch: Vec<(&'a str, u32)>,
    pub labels: FxHashMap<&'a str, Symbol>,
    pub rank: Option<u8>,
    section: Section,
    place: Place,
    /// With macros expanded.
    instruction_count: usize,
    exported: Vec<(&'a str, u32)>,
}

impl<'a> Sections<'a> {
    pub fn read(
        source: &'a str,
        tile: TileId,
        hardware: &Hardware,
        shared: &mut Shared<'a>,
    ) -> Result<Sections<'a>, AssemblyError> {
        let at = |line: u32| move |cause: String| AssemblyError { tile, line, cause };
        // No two tiles' data share a cache line.
        shared.align(hardware.cache.line_bytes.into(), hardware).map_err(at(1))?;
        let mut file = Sections::default();
        for (line, text) in (1..).zip(source.lines()) {
            file.place.line = line;
            file.read_line(text.trim(), hardware, shared).map_err(at(line))?;
        }
        for &(name, line) in &file.exported {
            let symbol =
                *file.labels.get(name).ok_or_else(|| at(line)(format!("the label `{name}` is not defined")))?;
            if symbol.section == Section::Data && shared.globals.insert(name, symbol).is_some() {
                return Err(at(line)(format!("the global label `{name}` is defined twice")));
            }
        }
        Ok(file)
    }

    fn read_line(&mut self, mut text: &'a str, hardware: &Hardware, shared: &mut Shared) -> Result<(), String> {
        while let Some((label, rest)) = text.split_once(':').filter(|(label, _)| is_label(label)) {
            self.define(label, shared)?;
            text = rest.trim_start();
        }
        if let (".string", quoted) = split_word(text) {
            shared.texts.push(strings::unquote(quoted)?);
            return Ok(());
        }
        let text = text.split('#').next().unwrap_or_default().trim_end();
        match self.section {
            _ if text.is_empty() => {}
            _ if text.starts_with('.') => self.directive(text, hardware, shared)?,
            Section::Processor => {
                self.instruction_count += processor::length(text, hardware)?;
                self.processor.push((text, self.place));
            }
            Section::Switch => self.switch.push((text, self.place.line)),
            Section::Data => return Err("an instruction cannot stand in .data".into()),
        }
        Ok(())
    }

    fn define(&mut self, label: &'a str, shared: &Shared) -> Result<(), String> {
        let value = match self.section {
            Section::Processor => self.instruction_count as u64,
            Section::Switch => self.switch.len() as u64,
            Section::Data => shared.next_address,
        };
        match self.labels.insert(label, Symbol { section: self.section, value }) {
            Some(_) => Err(format!("the label `{label}` is defined twice")),
            None => Ok(()),
        }
    }

    fn directive(&mut self, text: &'a str, hardware: &Hardware, shared: &mut Shared) -> Result<(), String> {
        match split_word(text) {
            (".text", "") => self.section = Section::Processor,
            (".swtext", "") => self.section = Section::Switch,
            (".data", "") => self.section = Section::Data,
            (".global", name) => self.exported.push((name, self.place.line)),
            (".origin", number) => {
                self.place.origin = number.parse().map_err(|_| format!("expected an origin, found `{number}`"))?;
            }
            (".rank", number) => {
                self.rank =
                    Some(number.parse().map_err(|_| format!("expected a rank from 0 to 255, found `{number}`"))?);
            }
            (".version", FORMAT_VERSION) => {}
            (".version", other) => return Err(format!("this release reads version {FORMAT_VERSION}, not `{other}`")),
            (name @ (".word" | ".float" | ".space" | ".align"), _) if self.section != Section::Data => {
                return Err(format!("`{name}` belongs in .data"));
            }
            (name @ (".word" | ".float"), values) => {
                let read = if name == ".word" { word } else { float_word };
                for value in values.split(',') {
                    shared.data.push((shared.next_address, read(value.trim(), hardware)?));
                    shared.reserve(hardware.word.bytes().into(), hardware)?;
                }
            }
            (".space", bytes) => shared.reserve(whole_words(bytes, hardware)?, hardware)?,
            (".align", bytes) => shared.align(whole_words(bytes, hardware)?.max(1), hardware)?,
            _ => return Err(format!("unknown directive `{text}`")),
        }
        Ok(())
    }
}

fn is_label(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'.')
}

fn whole_words(bytes: &str, hardware: &Hardware) -> Result<u64, String> {
    let count = u64::try_from(integer(bytes)?).ok().filter(|count| count.is_multiple_of(hardware.word.bytes().into()));
    count.ok_or_else(|| format!("{bytes} bytes are not a whole number of words"))
}
