//! `matile.toml`, which the server and the commands read alike.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use base::{Code, Severity, near_spelling};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;
use syntax::Dialect;
use syntax::format::Style;
use toml::Spanned;

use crate::driver::Target;
use crate::lines::Lines;
use crate::text_file;
use crate::workspace::normalised;

pub const FILE_NAME: &str = "matile.toml";

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub analysis: base::Settings,
    pub build: Build,
    /// From the `[format]` table, if it sets the indentation.
    pub style: Option<Style>,
    pub exclude: Exclude,
}

/// The files that are neither checked nor searched for names: the project's root, and patterns as in `.gitignore`.
#[derive(Clone, Debug, Default)]
pub struct Exclude(Option<(PathBuf, Gitignore)>);

/// The `[build]` table: defaults for the options of the same names.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq, Hash)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Build {
    pub target: Option<crate::driver::BackEnd>,
    pub tiles: Option<u32>,
    /// Relative to `matile.toml` in the file, and absolute once read.
    pub hardware: Option<PathBuf>,
    pub precision: Option<crate::driver::Precision>,
    pub placement: Option<crate::driver::Placement>,
    pub seed: Option<u64>,
    pub threads: Option<u32>,
    pub blas: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Document {
    dialect: DialectName,
    encoding: Option<Spanned<String>>,
    paths: Vec<Spanned<String>>,
    exclude: Vec<Spanned<String>>,
    rules: BTreeMap<Spanned<String>, Level>,
    build: Build,
    format: Format,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Format {
    indent: Option<Spanned<toml::Value>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum DialectName {
    #[default]
    Matlab,
    Octave,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Off,
    Hint,
    Info,
    Warning,
    Error,
}

#[derive(Default)]
pub struct Named {
    pub folders: Vec<PathBuf>,
    pub hardware: Option<PathBuf>,
}

/// The nearest folder at or above `folder` that has settings.
pub fn find_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(FILE_NAME).is_file())
}

/// `named` gets the folders and files that the settings name, even if one of those is then at fault.
pub fn read(root: &Path, named: &mut Named) -> Result<Settings> {
    let path = root.join(FILE_NAME);
    let source = text_file::read(&path, None)?;
    let at = |span: std::ops::Range<usize>, message: &str| {
        let (line, column) = Lines::new(&source.text).place((span.start as u32).into());
        anyhow!("{}:{}:{}: {message}", path.display(), line + 1, column + 1)
    };
    let document: Document =
        toml::from_str(&source.text).map_err(|error| at(error.span().unwrap_or(0..0), error.message()))?;
    named.folders = document.paths.iter().map(|listed| normalised(&root.join(listed.get_ref()))).collect();
    named.hardware = document.build.hardware.as_ref().map(|file| normalised(&root.join(file)));

    if let Some(label) = &document.encoding {
        let is_known = encoding_rs::Encoding::for_label_no_replacement(label.get_ref().as_bytes()).is_some();
        ensure!(
            is_known,
            at(label.span(), &format!("unknown encoding `{label}`; try utf-8, windows-1252, gbk or shift_jis"))
        );
    }
    for (listed, folder) in document.paths.iter().zip(&named.folders) {
        ensure!(folder.is_dir(), at(listed.span(), &format!("there is no folder {}", folder.display())));
    }
    let mut patterns = GitignoreBuilder::new(".");
    patterns.allow_unclosed_class(false);
    for pattern in &document.exclude {
        let written = pattern.get_ref();
        let line = written.strip_prefix("./").map_or(written.clone(), |rest| format!("/{rest}"));
        patterns.add_line(None, &line).map_err(|cause| at(pattern.span(), &cause.to_string()))?;
    }
    let exclude = Exclude(Some((root.to_owned(), patterns.build()?)).filter(|(_, patterns)| !patterns.is_empty()));
    let level = |(name, level): (&Spanned<String>, &Level)| {
        let near = || {
            near_spelling(name.get_ref(), Code::ALL.iter().map(|code| code.name()))
                .map_or(String::new(), |near| format!("; did you mean `{near}`?"))
        };
        let code = Code::from_name(name.get_ref())
            .ok_or_else(|| at(name.span(), &format!("unknown rule `{name}`{}", near())))?;
        Ok((code, level.severity()))
    };
    let analysis = base::Settings {
        dialect: if matches!(document.dialect, DialectName::Octave) { Dialect::Octave } else { Dialect::Matlab },
        paths: named.folders.clone(),
        matlab_path: base::MatlabPath::default(),
        levels: document.rules.iter().map(level).collect::<Result<_>>()?,
        encoding: document.encoding.map(Spanned::into_inner),
    };
    let style = document.format.indent.map(|indent| match indent.get_ref() {
        &toml::Value::Integer(width @ 1..=16) => Ok(Style { width: width as usize, uses_tabs: false }),
        toml::Value::String(word) if word == "tab" => Ok(Style { uses_tabs: true, ..Style::default() }),
        _ => Err(at(indent.span(), "`indent` must be a number of spaces from 1 to 16, or \"tab\"")),
    });
    let build = Build { hardware: named.hardware.clone(), ..document.build };
    let alone = [
        ("tiles", Build { tiles: build.tiles, ..Build::default() }),
        ("threads", Build { threads: build.threads, ..Build::default() }),
        ("hardware", Build { hardware: build.hardware.clone(), ..Build::default() }),
    ];
    for (key, part) in alone {
        let place = || {
            let document = toml::de::DeTable::parse(&source.text).ok()?;
            Some(document.get_ref().get("build")?.get_ref().get(key)?.span())
        };
        Target::new(&part).map_err(|cause| at(place().unwrap_or(0..0), &format!("{cause:#}")))?;
    }
    Ok(Settings { analysis, style: style.transpose()?, build, exclude })
}

impl Exclude {
    pub fn covers(&self, file: &Path) -> bool {
        let Some((root, patterns)) = self.0.as_ref().filter(|_| file.is_absolute()) else { return false };
        // It may start with `..`, for a file of `paths`.
        let relative = pathdiff::diff_paths(file, root).filter(|relative| !relative.has_root());
        relative.is_some_and(|relative| patterns.matched_path_or_any_parents(relative, false).is_ignore())
    }
}

impl Level {
    fn severity(&self) -> Option<Severity> {
        match self {
            Self::Off => None,
            Self::Hint => Some(Severity::Hint),
            Self::Info => Some(Severity::Info),
            Self::Warning => Some(Severity::Warning),
            Self::Error => Some(Severity::Error),
        }
    }
}
