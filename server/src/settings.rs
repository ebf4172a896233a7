//! `matile.toml`, which the server and the commands read alike.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use base::{Code, Severity, near_spelling};
use serde::Deserialize;
use syntax::Dialect;
use syntax::format::Style;
use toml::Spanned;

use crate::driver::Target;
use crate::lines::Lines;
use crate::text_file;

pub const FILE_NAME: &str = "matile.toml";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    pub analysis: base::Settings,
    pub build: Build,
    /// From the `[format]` table, if it sets the indentation.
    pub style: Option<Style>,
}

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

/// The nearest folder at or above `folder` that has settings.
pub fn find_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(FILE_NAME).is_file())
}

pub fn read(root: &Path) -> Result<Settings> {
    let path = root.join(FILE_NAME);
    let source = text_file::read(&path, None)?;
    let at = |span: std::ops::Range<usize>, message: &str| {
        let (line, column) = Lines::new(&source.text).place((span.start as u32).into());
        anyhow!("{}:{}:{}: {message}", path.display(), line + 1, column + 1)
    };
    let document: Document =
        toml::from_str(&source.text).map_err(|error| at(error.span().unwrap_or(0..0), error.message()))?;

    if let Some(label) = &document.encoding {
        let is_known = encoding_rs::Encoding::for_label_no_replacement(label.get_ref().as_bytes()).is_some();
        ensure!(
            is_known,
            at(label.span(), &format!("unknown encoding `{label}`; try utf-8, windows-1252, gbk or shift_jis"))
        );
    }
    let folder = |listed: &Spanned<String>| {
        let folder = crate::workspace::normalised(&root.join(listed.get_ref()));
        if folder.is_dir() {
            Ok(folder)
        } else {
            Err(at(listed.span(), &format!("there is no folder {}", folder.display())))
        }
    };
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
        paths: document.paths.iter().map(folder).collect::<Result<_>>()?,
        matlab_path: base::MatlabPath::default(),
        levels: document.rules.iter().map(level).collect::<Result<_>>()?,
        encoding: document.encoding.map(Spanned::into_inner),
    };
    let style = document.format.indent.map(|indent| match indent.get_ref() {
        &toml::Value::Integer(width @ 1..=16) => Ok(Style { width: width as usize, uses_tabs: false }),
        toml::Value::String(word) if word == "tab" => Ok(Style { uses_tabs: true, ..Style::default() }),
        _ => Err(at(indent.span(), "`indent` must be a number of spaces from 1 to 16, or \"tab\"")),
    });
    let mut build = document.build;
    build.hardware = build.hardware.map(|file| root.join(file));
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
    Ok(Settings { analysis, style: style.transpose()?, build })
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
