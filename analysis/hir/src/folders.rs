//! What MATLAB reads from the names of folders: `+package`, `@class` and `private`.

use std::path::Path;

pub use base::is_special;

/// The package that `folder` is.
pub fn as_package(folder: &Path) -> Option<&str> {
    name(folder)?.strip_prefix('+')
}

/// The dotted name of the packages that hold the file or folder at `path`.
pub fn package_of(path: &Path) -> String {
    let folders = path.ancestors().skip(1).skip_while(|folder| as_class(folder).is_some());
    let mut packages: Vec<&str> = folders.map_while(as_package).collect();
    packages.reverse();
    packages.join(".")
}

/// The `@class` folder that holds the file at `path`, and its class's name.
pub fn class_folder(path: &Path) -> Option<(&Path, &str)> {
    let folder = path.parent()?;
    Some((folder, as_class(folder)?))
}

pub fn is_private(folder: &Path) -> bool {
    name(folder) == Some("private")
}

fn as_class(folder: &Path) -> Option<&str> {
    name(folder)?.strip_prefix('@')
}

fn name(folder: &Path) -> Option<&str> {
    folder.file_name()?.to_str()
}
