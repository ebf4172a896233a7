//! The functions and scripts that share their variables, because one runs the other.

use std::path::Path;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use syntax::SyntaxKind::*;
use syntax::ast::{self, AstNode};
use syntax::{SyntaxNode, TextSize};

use crate::calls::{Call, whole_text};
use crate::document::words_in;
use crate::texts::{EVALUATE, RUN_FILES, head_of_dotted};
use crate::{Document, Finder, Kind, Symbol, Word};
use hir::resolve::first_on_path;

/// The code of a function, or that of a script outside its functions.
#[derive(Clone)]
pub(crate) struct Workspace {
    pub document: Rc<Document>,
    pub owner: SyntaxNode,
}

/// For the name of each file, the files that have it as a word.
pub(crate) type Referrers = FxHashMap<SmolStr, Vec<Rc<Path>>>;

impl PartialEq for Workspace {
    fn eq(&self, other: &Self) -> bool {
        self.document.path == other.document.path && self.owner.text_range() == other.owner.text_range()
    }
}

impl Workspace {
    /// The one in which code at `node` finds the variable `name`.
    pub fn at(document: &Rc<Document>, node: &SyntaxNode, name: &str) -> Self {
        let around = || node.ancestors().find(|outer| outer.kind() == Function);
        let owner =
            document.variables.owner_of(node, name).or_else(around).unwrap_or_else(|| document.tree.syntax().clone());
        Self { document: document.clone(), owner }
    }

    pub fn of_script(document: Rc<Document>) -> Option<Self> {
        (document.own_symbol().kind == Kind::Script).then(|| Self { owner: document.tree.syntax().clone(), document })
    }

    pub fn is_script(&self) -> bool {
        self.owner.kind() == File
    }

    pub fn variable(&self, name: &str) -> Option<Symbol> {
        self.document.variable(&self.owner, name)
    }

    pub fn words(&self, name: &str) -> impl Iterator<Item = Word> {
        let is_own = |word: &Word| !self.is_script() || word.token.parent_ancestors().all(|it| it.kind() != Function);
        self.document.words_named(name, Some(self.owner.text_range())).filter(is_own)
    }

    /// Whether it runs a script or code that the call does not write out.
    pub fn runs_computed_text(&self) -> bool {
        let callees = RUN_FILES.iter().chain(EVALUATE).flat_map(|name| self.words(name));
        let mut calls = callees.filter_map(|word| Some(Call::by(ast::NameRef::cast(word.token.parent()?)?)));
        calls.any(|call| call.is_statement() && !call.arguments.is_empty() && call.text(0).is_none())
    }

    pub fn calls(&self) -> impl Iterator<Item = Call> {
        self.nodes().filter_map(ast::NameRef::cast).map(Call::by)
    }

    pub fn nodes(&self) -> impl Iterator<Item = SyntaxNode> {
        let own = self.owner.children().filter(|child| !self.is_script() || child.kind() != Function);
        own.flat_map(|child| child.descendants())
    }
}

impl Finder<'_> {
    /// The variable that another function or script gives to the name at `word`, which its own code never assigns.
    pub fn shared_variable(&self, word: &Word) -> Option<Symbol> {
        let node = word.token.parent().filter(|node| node.kind() == NameRef)?;
        let sharing = self.sharing(vec![Workspace::at(&self.here, &node, word.text())], word.text());
        sharing.iter().find_map(|workspace| workspace.variable(word.text()))
    }

    /// Whether the code at `offset` is a script's, and whatever runs it may go on with its variables after an error.
    pub fn is_run_under_try(&self, offset: TextSize) -> bool {
        let script = Workspace::of_script(self.here.clone());
        let is_inside = |node: SyntaxNode| node.kind() == Function && node.text_range().contains(offset);
        let mut found = Vec::from_iter(script.filter(|script| !script.owner.children().any(is_inside)));
        let mut next = 0;
        while let Some(script) = found.get(next).cloned() {
            next += 1;
            for runner in self.runners_of(&script, "") {
                let catches = |call: Call| {
                    let is_guarded =
                        call.callee.syntax().ancestors().any(|it| matches!(it.kind(), TryStmt | UnwindStmt))
                            || call.is_any(EVALUATE) && call.arguments.len() > 1;
                    let is_computed = (call.is_any(RUN_FILES) || call.is_any(EVALUATE)) && call.text(0).is_none();
                    is_guarded && (is_computed || self.scripts_of(&runner.document, &call).contains(&script))
                };
                if runner.calls().any(catches) {
                    return true;
                } else if runner.is_script() && !found.contains(&runner) {
                    found.push(runner);
                }
            }
        }
        false
    }

    /// All the code that can see the variable `name` of one of `seeds`: the scripts that they run and, for each
    /// script that uses the name, whatever runs it. The seeds come first.
    pub(crate) fn sharing(&self, seeds: Vec<Workspace>, name: &str) -> Vec<Workspace> {
        let mut pending: Vec<(Workspace, bool)> = seeds.iter().map(|seed| (seed.clone(), true)).collect();
        let (mut found, mut descended, mut climbed) = (seeds, Vec::new(), Vec::new());
        while let Some((workspace, holds_name)) = pending.pop() {
            if !found.contains(&workspace) {
                found.push(workspace.clone());
            }
            if !descended.contains(&workspace) {
                descended.push(workspace.clone());
                for script in self.scripts_run_by(&workspace) {
                    let holds_name = script.words(name).any(|word| self.is_variable_place(&script.document, &word));
                    pending.push((script, holds_name));
                }
            }
            if holds_name && workspace.is_script() && !climbed.contains(&workspace) {
                pending.extend(self.runners_of(&workspace, name).into_iter().map(|runner| (runner, true)));
                climbed.push(workspace);
            }
        }
        found
    }

    /// The scripts that the call may run.
    pub(crate) fn scripts_of(&self, document: &Document, call: &Call) -> Vec<Workspace> {
        let is_indirect = call.is_any(RUN_FILES) || call.is_any(EVALUATE) || call.name() == "feval";
        let words: Vec<Word> = match call.arguments.first() {
            None if call.is_statement() => Vec::from_iter(call.callee.syntax().first_token().map(Word::whole)),
            // As in `package.setup`.
            None => {
                let dotted = call.callee.syntax().ancestors().skip(1).take_while(|it| it.kind() == FieldExpr).last();
                let alone = dotted.filter(|it| it.parent().is_some_and(|it| it.kind() == ExprStmt));
                Vec::from_iter(alone.and_then(|it| it.last_token()).filter(|it| it.kind() == Ident).map(Word::whole))
            }
            Some(text) if is_indirect && self.is_builtin(document, call) => {
                let names =
                    words_in(&document.text()[text.range()]).filter(|name| !self.index().named(name).is_empty());
                let words = names.flat_map(|name| document.words_named(name, Some(text.range())));
                words.filter(|word| word.token.kind() != Ident).collect()
            }
            _ => Vec::new(),
        };
        let files = |word: &Word| match self.symbol(document, word) {
            Some(found) => Vec::from_iter((found.kind == Kind::Script).then_some(found.path)),
            None if word.token.kind() == Ident => {
                first_on_path(self.db, self.project, &document.path, word.text()).into_iter().map(Rc::from).collect()
            }
            // As in `run(fullfile(folder, 'setup.m'))`.
            None => {
                let is_last = word.token.parent().is_some_and(|it| {
                    whole_text(it).text().to_string().trim_end_matches([')', ']']).ends_with(word.token.text())
                });
                let is_file = is_last && matches!(word.surroundings().1, "" | ".m");
                self.index()
                    .named(word.text())
                    .iter()
                    .filter(|_| is_file)
                    .map(|path| Rc::from(path.as_path()))
                    .collect()
            }
        };
        words.iter().flat_map(files).filter_map(|path| Workspace::of_script(self.document(&path)?)).collect()
    }

    fn scripts_run_by(&self, workspace: &Workspace) -> Vec<Workspace> {
        workspace.calls().flat_map(|call| self.scripts_of(&workspace.document, &call)).collect()
    }

    fn runners_of(&self, script: &Workspace, name: &str) -> Vec<Workspace> {
        let stem = script.document.stem();
        let mut runners = Vec::new();
        for document in self.referrers().get(stem).into_iter().flatten().filter_map(|path| self.document(path)) {
            for word in document.words_named(stem, None) {
                let Some(node) = word.token.parent() else { continue };
                let head = head_of_dotted(&node);
                let call = ast::NameRef::cast(head).map(Call::by).or_else(|| Some(Call::receiving(&word.token)?.0));
                let workspace = Workspace::at(&document, &node, name);
                let may_run = || {
                    word.token.kind() != Ident
                        && matches!(word.surroundings().1, "" | ".m")
                        && workspace.runs_computed_text()
                };
                if call.is_some_and(|call| self.scripts_of(&document, &call).contains(script)) || may_run() {
                    runners.push(workspace);
                }
            }
        }
        runners
    }

    /// The project is read once, however many scripts are asked about.
    fn referrers(&self) -> &Referrers {
        self.referrers.get_or_init(|| {
            let mut referrers = Referrers::default();
            for path in self.paths().into_iter().map(Rc::<Path>::from) {
                let note = |text: &str| {
                    for stem in words_in(text).filter(|word| !self.index().named(word).is_empty()) {
                        let paths = referrers.entry(stem.into()).or_default();
                        paths.extend((paths.last() != Some(&path)).then(|| path.clone()));
                    }
                    false
                };
                Document::read(self.db, self.project, &path, note);
            }
            referrers
        })
    }

    /// Whether a variable of the word's name would be what the word refers to.
    pub(crate) fn is_variable_place(&self, document: &Document, word: &Word) -> bool {
        use crate::texts::Reading::{Variable, VariableOrFunction};
        let Some(node) = word.token.parent().filter(|_| word.is_bare(document)) else { return false };
        match word.token.kind() {
            Ident if node.kind() == Name => self.symbol(document, word).is_some_and(|found| found.kind.is_variable()),
            Ident => node.kind() == NameRef,
            Directive => false,
            _ => matches!(self.reading(document, word), Some(Variable | VariableOrFunction)),
        }
    }
}
