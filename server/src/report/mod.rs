//! The tile view. A compiled program and its runs come in; the data to draw, and a page that draws it, go out.
//!
//! The editor's panel and `--report FILE.html` are the same page. Its script is in `editors/vscode/view`.

mod page;

use std::hash::Hash;
use std::path::{Path, PathBuf};

use anyhow::Context;
pub use page::page;
use raw::{Hardware, Report};
use rustc_hash::FxHashMap;
use serde::Serialize;
use tiles::view::{Array, BlockMap, Slot};

use crate::driver::profile::{Line, STALL_KINDS, StallKind};
use crate::driver::{Built, Places, Program, Run, Scaled, SourceLine, assumptions};
use crate::ide::advice::Advice;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct View {
    name: String,
    width: usize,
    height: usize,
    word_bits: usize,
    /// Assembly that is run from a folder has none.
    estimate: Option<Report>,
    measured: Option<Report>,
    /// What the run printed.
    output: String,
    /// Where a single-precision run differs from one in doubles.
    warnings: Vec<String>,
    pub search: Option<Search>,
    /// The costliest first. They are measured if there was a run.
    lines: Vec<LineView>,
    stall_kinds: Vec<StallKind>,
    /// The editor asks for these two apart, as they take longer.
    pub advice: Vec<Advice>,
    pub scaling: Vec<Scaled>,
    /// The estimate for the text that was last saved.
    pub saved_cycles: Option<u64>,
    arrays: Vec<Array>,
    notes: Vec<String>,
    /// In the order of the text.
    loops: Vec<Loop>,
    /// These three are referred to by position, since the tiles and the loops of a nest repeat them.
    blocks: Table<Block>,
    texts: Table<String>,
    sources: Table<Source>,
}

#[derive(Serialize)]
struct LineView {
    source: usize,
    #[serde(flatten)]
    line: Line,
}

/// Measured cycles: of the best placement after each generation, and of the one that the search started from.
#[derive(Clone, Serialize)]
pub struct Search {
    pub generations: Vec<u64>,
    pub heuristic: Option<u64>,
}

impl Search {
    pub fn best(&self) -> Option<u64> {
        self.generations.last().copied().or(self.heuristic)
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Loop {
    source: usize,
    report: Report,
    tiles: usize,
    obstacle: Option<String>,
    is_count_guessed: bool,
    blocks: Vec<usize>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
struct Block {
    number: usize,
    depth: u32,
    is_spread: bool,
    columns: Vec<Column>,
}

/// Neighbouring tiles with the same schedule share a column.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct Column {
    tiles: Vec<usize>,
    compute: Vec<Cell>,
    switch: Vec<Cell>,
}

/// A cycle, a text, and a source if it has one.
type Cell = (u32, usize, Option<usize>);

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct Source {
    path: PathBuf,
    line: usize,
    text: String,
}

/// Whether `--report` asks for a page rather than JSON.
pub fn is_page(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("html") || it.eq_ignore_ascii_case("htm"))
}

impl View {
    pub fn new(name: &str, hardware: &Hardware) -> View {
        let (width, height) = (hardware.grid.width(), hardware.grid.height());
        View {
            name: name.to_owned(),
            width,
            height,
            word_bits: hardware.word.bits() as usize,
            stall_kinds: STALL_KINDS.into(),
            ..View::default()
        }
    }

    pub fn of(program: &Program, built: &Built) -> View {
        let lines = program.estimated_lines(built);
        View::new(&program.code.entry, &program.target.hardware)
            .with_code(&built.tiles, program, &lines)
            .with_lines(lines)
    }

    pub fn with_run(self, Run { report, lines, output, warnings }: Run) -> View {
        View { measured: Some(report), output, warnings, ..self }.with_lines(lines)
    }

    fn with_lines(mut self, lines: Vec<Line>) -> View {
        let view = |line: Line| {
            let source =
                self.sources.position(Source { path: line.path.clone(), line: line.line, text: line.text.clone() });
            LineView { source, line }
        };
        self.lines = lines.into_iter().map(view).collect();
        self
    }

    /// From the best run of each generation of a search, if there was one.
    pub fn with_generations(self, generations: &[Report]) -> View {
        let generations: Vec<u64> = generations.iter().map(|report| report.cycles).collect();
        View { search: (!generations.is_empty()).then_some(Search { generations, heuristic: None }), ..self }
    }

    fn with_code(
        mut self,
        compiled: &tiles::Compiled,
        Program { places, loops: names, .. }: &Program,
        lines: &[Line],
    ) -> View {
        let figures = names.loops(&compiled.estimate, places, lines);
        let mut loops: Vec<_> = (figures.iter().filter(|figure| figure.report.cycles > 0))
            .filter_map(|figure| Some((places.line(figure.origin.0)?, figure)))
            .collect();
        loops.sort_by_key(|&(line, _)| (&line.path, line.line));
        for (line, figure) in loops {
            let blocks = compiled.space_time(figure.origin).into_iter().map(|map| self.block(map, places)).collect();
            let source = self.source(line);
            self.loops.push(Loop {
                source,
                report: figure.report.clone(),
                tiles: figure.tiles,
                obstacle: figure.obstacle.map(|obstacle| names.reason(figure.origin, obstacle)),
                is_count_guessed: figure.is_count_guessed,
                blocks,
            });
        }
        let guess =
            |(line, text): (Option<usize>, &str)| line.map_or(text.to_owned(), |at| format!("line {at}: {text}"));
        let guesses = assumptions(&compiled.estimate, places).into_iter().map(guess);
        self.notes = compiled.warnings.iter().cloned().chain(guesses).collect();
        View { estimate: Some(compiled.estimate.report.clone()), arrays: compiled.arrays.clone(), ..self }
    }

    /// Writes the page. It may be passed around, so it does not tell where its author keeps files.
    pub fn write(mut self, path: &Path) -> anyhow::Result<()> {
        let paths = self.sources.items.iter_mut().map(|it| &mut it.path);
        let paths = paths.chain(self.lines.iter_mut().map(|it| &mut it.line.path));
        for path in paths.chain(self.advice.iter_mut().map(|it| &mut it.path)) {
            *path = path.file_name().map_or(Path::new(""), Path::new).to_owned();
        }
        std::fs::write(path, page(Some(&self))?).with_context(|| format!("cannot write {}", path.display()))
    }

    fn source(&mut self, line: &SourceLine) -> usize {
        self.sources.position(Source { path: line.path.clone(), line: line.line, text: line.text.clone() })
    }

    fn block(&mut self, map: BlockMap, places: &Places) -> usize {
        let mut columns: Vec<Column> = Vec::new();
        let mut sources = FxHashMap::default();
        for column in map.columns {
            let mut cell = |slot: Slot| {
                let find = || places.line(slot.origin).map(|line| self.source(line));
                let source = *sources.entry(slot.origin).or_insert_with(find);
                (slot.cycle, self.texts.position(slot.text), source)
            };
            let compute: Vec<Cell> = column.compute.into_iter().map(&mut cell).collect();
            let switch: Vec<Cell> = column.switch.into_iter().map(&mut cell).collect();
            match columns.last_mut().filter(|last| last.compute == compute && last.switch == switch) {
                Some(last) => last.tiles.push(column.tile),
                None => columns.push(Column { tiles: vec![column.tile], compute, switch }),
            }
        }
        self.blocks.position(Block { number: map.block, depth: map.depth, is_spread: map.is_spread, columns })
    }
}

/// A list that holds each item once.
#[derive(Serialize)]
#[serde(transparent)]
struct Table<T> {
    items: Vec<T>,
    #[serde(skip)]
    positions: FxHashMap<T, usize>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Table { items: Vec::new(), positions: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Table<T> {
    fn position(&mut self, item: T) -> usize {
        *self.positions.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() - 1
        })
    }
}
