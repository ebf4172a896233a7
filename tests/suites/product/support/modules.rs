//! Which modules of a crate use which, read from its source.
//!
//! Modules are compared with their siblings, and each counts with all that is inside it. What a parent defines itself
//! is common to its children; what it imports by name belongs to the module that it comes from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use syn::visit::{self, Visit};
use syn::{ItemMod, ItemUse, UseTree};

/// The names that lead from the crate's root to a module or an item.
type Route = Vec<String>;

#[derive(Default)]
pub struct Modules {
    source: PathBuf,
    current: Route,
    all: BTreeSet<Route>,
    /// Where each name that a `use` brings into a module comes from.
    imported: BTreeMap<Route, Route>,
    /// Each module, with something that it names.
    mentions: Vec<(Route, Route)>,
}

impl Modules {
    pub fn of_crate(source: &Path) -> Self {
        let mut modules = Self { source: source.to_owned(), ..Self::default() };
        modules.read(&source.join("lib.rs"));
        modules
    }

    /// Each as `a uses b uses a`.
    pub fn circles(&self) -> Vec<String> {
        let uses = self.uses_among_siblings();
        let circle_from = |start: &String| {
            let (mut pending, mut seen) = (vec![(start, start.clone())], BTreeSet::new());
            while let Some((module, way)) = pending.pop() {
                // A circle is told once, from the first of its modules.
                for (_, used) in uses.iter().filter(|(user, used)| user == module && used >= start) {
                    let way = format!("{way} uses {used}");
                    if used == start {
                        return Some(way);
                    }
                    pending.extend(seen.insert(used).then_some((used, way)));
                }
            }
            None
        };
        self.all.iter().filter_map(|module| circle_from(&module.join("::"))).collect()
    }

    fn uses_among_siblings(&self) -> BTreeSet<(String, String)> {
        let siblings = |(user, named): &(Route, Route)| {
            let named = std::iter::successors(Some(named), |route| self.imported.get(*route)).last()?;
            let parting = user.iter().zip(named).position(|(own, other)| own != other)?;
            self.all.contains(&named[..=parting]).then(|| (user[..=parting].join("::"), named[..=parting].join("::")))
        };
        self.mentions.iter().filter_map(siblings).collect()
    }

    fn read(&mut self, file: &Path) {
        let text = std::fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
        self.visit_file(&syn::parse_file(&text).unwrap());
    }

    /// A path as it is written in the current module.
    fn route(&self, written: &[String]) -> Route {
        let mut route = self.current.clone();
        for name in written {
            match name.as_str() {
                "crate" => route.clear(),
                "super" => drop(route.pop()),
                "self" => {}
                _ => route.push(name.clone()),
            }
        }
        route
    }

    fn import(&mut self, before: &[String], tree: &UseTree) {
        let followed_by = |name: &syn::Ident| [before, &[name.to_string()]].concat();
        let (written, name) = match tree {
            UseTree::Path(path) => return self.import(&followed_by(&path.ident), &path.tree),
            UseTree::Group(group) => return group.items.iter().for_each(|tree| self.import(before, tree)),
            UseTree::Name(name) => (followed_by(&name.ident), Some(&name.ident)),
            UseTree::Rename(rename) => (followed_by(&rename.ident), Some(&rename.rename)),
            UseTree::Glob(_) => (before.to_vec(), None),
        };
        let from = self.route(&written);
        let own = name.map(|name| self.route(&[name.to_string()])).filter(|own| *own != from);
        self.imported.extend(own.map(|own| (own, from.clone())));
        self.mentions.push((self.current.clone(), from));
    }
}

impl Visit<'_> for Modules {
    fn visit_item_mod(&mut self, module: &ItemMod) {
        if module.ident == "tests" {
            return;
        }
        self.current.push(module.ident.to_string());
        self.all.insert(self.current.clone());
        if module.content.is_some() {
            visit::visit_item_mod(self, module);
        } else {
            let place = self.source.join(self.current.join("/"));
            let file = place.with_extension("rs");
            self.read(&if file.is_file() { file } else { place.join("mod.rs") });
        }
        self.current.pop();
    }

    fn visit_item_use(&mut self, item: &ItemUse) {
        self.import(&[], &item.tree);
    }

    /// `pub(crate)` and its like use nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        let written: Route = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        self.mentions.push((self.current.clone(), self.route(&written)));
        visit::visit_path(self, path);
    }
}
