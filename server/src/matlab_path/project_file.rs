//! The definition files of a MATLAB project, in each layout that MATLAB writes. `X.prj` itself holds nothing.
//!
//! The XML layouts store the same collections, such as `ProjectPath`, whose members are `<Info>` elements:
//!
//! | `MetadataType` | a collection is |
//! | --- | --- |
//! | `monolithic` | an element of `Project.xml` |
//! | `distributed` | a folder `Root.type.NAME` |
//! | `fixedPathV2` | a folder with a hashed name, which `root/HASHp.xml` describes |

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::text_file;

const STORES: [&str; 2] = ["resources/project", ".SimulinkProject"];
const TOML: &str = "matlab.toml";
pub const PLACES: [&str; 3] = [STORES[0], STORES[1], TOML];

/// Its names are relative to the project's root.
#[derive(Default)]
pub struct Definition {
    pub folders: Vec<String>,
    pub startup_files: Vec<String>,
    /// It cannot be read, or it opens other projects, which have paths of their own.
    pub is_partial: bool,
}

pub fn read(root: &Path) -> Definition {
    let read = match STORES.iter().map(|store| root.join(store)).find(|store| store.is_dir()) {
        Some(store) => from_xml(&store),
        None if root.join(TOML).is_file() => from_toml(&root.join(TOML)),
        None => Some(Definition::default()),
    };
    read.unwrap_or(Definition { is_partial: true, ..Definition::default() })
}

/// The attributes of an `<Info>`.
type Info = FxHashMap<String, String>;

enum Members {
    Read(Vec<Info>),
    /// Read only if needed, as `Files` has two documents for every file of the project.
    InFolder(PathBuf),
}

fn from_xml(store: &Path) -> Option<Definition> {
    let mut found = Definition::default();
    for (collection, members) in collections(store)? {
        match collection.as_str() {
            "ProjectPath" => found.folders.extend(members.read()?.iter_mut().filter_map(|info| info.remove("Ref"))),
            "EntryPoints" => {
                let is_startup = |info: &Info| info.get("Type").is_some_and(|kind| kind == "StartUp");
                let files = members.read()?.into_iter().filter(is_startup).filter_map(|mut info| info.remove("File"));
                found.startup_files.extend(files);
            }
            other => found.is_partial |= other.contains("Reference"),
        }
    }
    // The layouts record no order of folders, and must agree with one another.
    found.folders.sort();
    found.startup_files.sort();
    Some(found)
}

fn collections(store: &Path) -> Option<Vec<(String, Members)>> {
    let manifest = store.join("Project.xml");
    if manifest.is_file() {
        let text = text_file::read(&manifest, None).ok()?.text;
        let document = roxmltree::Document::parse(&text).ok()?;
        if document.root_element().has_tag_name("project") {
            let parts = document.root_element().children().filter(roxmltree::Node::is_element);
            return Some(parts.map(|part| (part.tag_name().name().to_owned(), Members::Read(infos(part)))).collect());
        }
    }
    let name = |entry: &Path| Some(entry.file_name()?.to_str()?.to_owned());
    let mut found = Vec::new();
    for entry in entries(store) {
        if let Some((_, kind)) = name(&entry)?.rsplit_once(".type.") {
            found.push((kind.to_owned(), Members::InFolder(entry)));
        }
    }
    for entry in entries(&store.join("root")) {
        if let Some(hash) = name(&entry)?.strip_suffix("p.xml") {
            let kind = infos_in(&entry)?.first_mut()?.remove("type")?;
            found.push((kind, Members::InFolder(store.join(hash))));
        }
    }
    Some(found)
}

impl Members {
    fn read(self) -> Option<Vec<Info>> {
        match self {
            Self::Read(infos) => Some(infos),
            Self::InFolder(folder) => {
                let documents = entries(&folder).filter(|entry| entry.extension().is_some_and(|it| it == "xml"));
                documents.map(|document| infos_in(&document)).collect::<Option<Vec<_>>>().map(|all| all.concat())
            }
        }
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

fn infos_in(file: &Path) -> Option<Vec<Info>> {
    Some(infos(roxmltree::Document::parse(&text_file::read(file, None).ok()?.text).ok()?.root()))
}

fn infos(within: roxmltree::Node) -> Vec<Info> {
    let info = |node: roxmltree::Node| node.attributes().map(|it| (it.name().into(), it.value().into())).collect();
    within.descendants().filter(|node| node.has_tag_name("Info")).map(info).collect()
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Document {
    folders: Lists,
    project: Lists,
    dependencies: toml::Table,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Lists {
    path: Vec<String>,
    startup_files: Vec<String>,
}

fn from_toml(file: &Path) -> Option<Definition> {
    let Document { folders, project, dependencies } = toml::from_str(&text_file::read(file, None).ok()?.text).ok()?;
    Some(Definition {
        folders: folders.path,
        startup_files: project.startup_files,
        is_partial: !dependencies.is_empty(),
    })
}
