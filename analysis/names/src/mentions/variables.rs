//! What depends on a variable's name. Text can reach a variable only through a few built-ins, so `xlabel('x')` is no
//! mention of `x`, and nor is any other text in code that calls none of them.

use std::path::Path;
use std::rc::Rc;

use syntax::SyntaxKind::*;
use syntax::ast::{self, AstNode, Expr, HasSignature};

use super::{Mention, Risk, Uncertainty, Visit, is_callback, is_text};
use crate::budgets::MOST_EARLY_USES;
use crate::calls::Call;
use crate::patterns::Pattern;
use crate::texts::{EVALUATE, RUN_FILES};
use crate::workspaces::Workspace;
use crate::{Document, Finder, Kind, Symbol, Word, assignment_of};

/// Inside evaluated text, these reach variables that the text does not name.
const REACH_ALL: &[&str] = &["load", "save", "who", "whos", "eval", "evalc", "run"];
const REACH_OUT: &[&str] = &["evalin", "assignin"];
const SEE_CALLER: &[&str] = &["evalin", "assignin", "inputname"];

struct Search<'a> {
    finder: &'a Finder<'a>,
    name: &'a str,
    new: &'a str,
    /// All the code that shares the variable, its own first.
    sharing: &'a [Workspace],
    /// Whether more than one of those uses it.
    is_shared: bool,
    files: Vec<(Rc<Document>, Vec<Mention>)>,
    risks: Vec<Risk>,
    /// Whether some of that code takes a variable's name from a value, which any text may then supply.
    computes_names: bool,
}

impl Finder<'_> {
    pub(super) fn variable_mentions(&self, symbol: &Symbol, new: &str, visit: &mut Visit<'_>) -> Vec<Risk> {
        let name = symbol.name.as_str();
        let home = self.document(&symbol.path).and_then(|document| {
            let node = document.token_over(symbol.range)?.parent()?;
            Some(Workspace::at(&document, &node, name))
        });
        let mut sharing = self.sharing(Vec::from_iter(home), name);
        let global = sharing.iter().filter_map(|it| it.variable(name)).find(|it| it.kind == Kind::Global);
        let uses: Vec<_> = self.uses(global.as_ref().unwrap_or(symbol)).collect();
        if global.is_some() {
            let mut seeds = Vec::from_iter(sharing.first().cloned());
            for uses in &uses {
                for node in uses.list.iter().filter_map(|found| found.word.token.parent()) {
                    let workspace = Workspace::at(&uses.document, &node, name);
                    seeds.extend((!seeds.contains(&workspace)).then_some(workspace));
                }
            }
            sharing = self.sharing(seeds, name);
        }
        let is_user = |it: &&Workspace| it.words(name).any(|word| self.is_variable_place(&it.document, &word));
        let is_shared = sharing.iter().filter(is_user).count() > 1;
        let (files, risks) = Default::default();
        let mut search =
            Search { finder: self, name, new, sharing: &sharing, is_shared, files, risks, computes_names: false };
        for uses in uses {
            uses.list.into_iter().for_each(|found| search.add(&uses.document, Mention::sure(found)));
        }
        for workspace in &sharing {
            search.words_of(workspace);
            workspace.calls().for_each(|call| search.call(workspace, &call));
        }
        search.indirect_calls();
        search.texts();
        search.new_name();
        if global.is_some() || search.has_script() {
            search.other_files(global.is_some());
        }
        search.files.into_iter().for_each(|(document, list)| visit(&document, list));
        search.risks
    }

    /// The functions that look into their caller, and of which some code makes a handle or has the name in text.
    fn held_functions_that_see_callers(&self) -> Vec<Symbol> {
        let mut functions = Vec::new();
        for document in self.documents_where(|text| SEE_CALLER.iter().any(|name| text.contains(name))) {
            for word in SEE_CALLER.iter().flat_map(|name| document.words_named(name, None)) {
                let name = word.token.parent_ancestors().find_map(ast::Function::cast).and_then(|it| it.name());
                let function = name.and_then(|name| self.symbol(&document, &document.word_at(name.range().end())?));
                functions.extend(function.filter(|function| !functions.contains(function)));
            }
        }
        let holds = |word: &Word| is_text(word) || word.token.parent_ancestors().any(|it| it.kind() == HandleExpr);
        functions.retain(|function| self.uses(function).any(|uses| uses.list.iter().any(|found| holds(&found.word))));
        functions
    }
}

impl Search<'_> {
    fn add(&mut self, document: &Rc<Document>, mention: Mention) {
        match self.files.iter_mut().rfind(|(known, _)| known.path == document.path) {
            Some((_, list)) => list.push(mention),
            None => self.files.push((document.clone(), vec![mention])),
        }
    }

    fn has_script(&self) -> bool {
        self.sharing.iter().any(Workspace::is_script)
    }

    fn words_of(&mut self, workspace: &Workspace) {
        let (finder, document) = (self.finder, &workspace.document);
        let own = workspace.variable(self.name);
        for word in workspace.words(self.name) {
            let uncertainty = match finder.symbol(document, &word) {
                Some(found) if found.kind.is_variable() && Some(&found) == own.as_ref() => None,
                Some(found) if found.kind.is_variable() => continue,
                _ if !self.is_shared || !finder.is_variable_place(document, &word) => continue,
                Some(_) => Some(Uncertainty::VariableOrFunction),
                None => None,
            };
            self.add(document, Mention::new(word, uncertainty));
        }
        let is_given = |other: &Workspace| other != workspace && other.variable(self.name).is_some();
        if own.is_some()
            && !self.sharing.iter().any(is_given)
            && let Some(word) = self.read_first(workspace)
        {
            self.risks.push(Risk {
                document: document.clone(),
                range: word.range,
                uncertainty: Uncertainty::GivenToScript,
            });
        }
    }

    /// Where a script looks for the variable before it has assigned it, or loaded any.
    fn read_first(&self, script: &Workspace) -> Option<Word> {
        let (finder, document) = (self.finder, &script.document);
        let is_call = |word: &Word, names: &[&str]| Call::receiving(&word.token).is_some_and(|it| it.0.is_any(names));
        let own = script.is_script().then(|| script.variable(self.name))?;
        let is_use = |word: &Word| {
            let is_own = finder.symbol(document, word).is_none_or(|found| Some(&found) == own.as_ref());
            is_own && finder.is_variable_place(document, word)
        };
        let first = script.words(self.name).find(is_use)?;
        let node = first.token.parent()?;
        let is_read = match &own {
            _ if is_text(&first) => is_call(&first, &["exist"]),
            // The target of `n = n + 1` stands before the read.
            Some(_) => {
                script.words(self.name).filter(is_use).filter_map(|word| word.token.parent()).take(MOST_EARLY_USES).any(
                    |it| {
                        it.kind() == NameRef
                            && finder.is_read_too_early(document, &it)
                            && (it == node || first.is_written())
                    },
                )
            }
            None => true,
        };
        let loads = |call: Call| call.name() == "load" && call.is_statement();
        (is_read && !script.calls().any(loads)).then_some(first)
    }

    fn call(&mut self, workspace: &Workspace, call: &Call) {
        let document = &workspace.document;
        let uncertainty = match self.finder.named_by(document, &Expr::Name(call.callee.clone())) {
            Some(callee) if callee.kind.is_callable() => self.own_function(&callee, self.is_passed_to(call)),
            Some(callee) if callee.kind != Kind::Builtin => None,
            _ => self.builtin(workspace, call),
        };
        self.risks.extend(uncertainty.map(|uncertainty| Risk::at_call(document, call, uncertainty)));
    }

    /// A call after a dot, or through a value. That may be any handle that the project makes, wherever it does.
    fn indirect_calls(&mut self) {
        let (finder, name) = (self.finder, self.name);
        let held = std::cell::LazyCell::new(|| finder.held_functions_that_see_callers());
        for workspace in self.sharing {
            let document = &workspace.document;
            for index in workspace.nodes().filter_map(ast::IndexExpr::cast) {
                let (Some(base), Some(list)) = (index.base(), index.arg_list()) else { continue };
                let is_handle = |it: Expr| matches!(it, Expr::Handle(_));
                let callees = match finder.named_by(document, &base) {
                    Some(callee) if callee.kind.is_callable() && matches!(base, Expr::Name(_)) => continue,
                    Some(callee) if callee.kind.is_callable() => vec![callee],
                    Some(callee) if callee.kind == Kind::Builtin => {
                        let calls = callee.name == "feval" || list.arguments().any(is_handle);
                        if calls { held.to_vec() } else { continue }
                    }
                    _ => held.to_vec(),
                };
                let is_passed = list.arguments().any(|it| matches!(it, Expr::Name(passed) if passed.text() == name));
                for callee in callees {
                    let uncertainty = self.own_function(&callee, is_passed);
                    self.risks.extend(uncertainty.map(|uncertainty| Risk {
                        document: document.clone(),
                        range: base.range(),
                        uncertainty,
                    }));
                }
            }
        }
    }

    fn builtin(&mut self, workspace: &Workspace, call: &Call) -> Option<Uncertainty> {
        let (document, name, new) = (&workspace.document, self.name, self.new);
        let positions = call.variable_positions();
        let is_written_out = |&position: &usize| call.text(position).is_some();
        let is_named = positions.iter().any(|&position| call.text(position).as_deref() == Some(name));
        let patterns = positions.iter().map(|&at| Pattern::of(document, &call.arguments[at]).with_wildcards());
        let patterns: Vec<Pattern> = patterns.collect();
        let is_regexp = call.has_option("-regexp");
        let takes_all = positions.is_empty() || is_regexp;
        let may_take = |name| takes_all || patterns.iter().any(|pattern| pattern.may_be(name));
        self.computes_names |= !positions.iter().all(is_written_out);
        match call.name() {
            _ if call.is_any(EVALUATE) => {
                self.computes_names |= call.text(0).is_none();
                self.may_evaluate(document, call, 0).then_some(Uncertainty::Evaluated)
            }
            _ if call.is_any(REACH_OUT) => self.reaches_out(document, call, workspace.is_script()),
            _ if call.is_any(RUN_FILES) => {
                let is_script = call.is_statement() && !call.arguments.is_empty();
                let is_function = || call.text(0).is_some_and(|it| self.finder.on_path(document, &it).is_some());
                (is_script && self.finder.scripts_of(document, call).is_empty() && !is_function())
                    .then_some(Uncertainty::UnknownScript)
            }
            "save" if call.has_option("-struct") || call.has_option("-ascii") && is_named => None,
            "save" => (may_take(name) || may_take(new)).then_some(Uncertainty::Saved),
            "load" if !call.is_statement() => None,
            "load" if is_named => Some(Uncertainty::Loaded),
            // A file of numbers gives one variable, which has the file's name.
            "load" if let Some(stem) = numbers_file(call) => match stem {
                _ if stem == name => Some(Uncertainty::Loaded),
                _ => (stem == new).then_some(Uncertainty::Taken),
            },
            "load" => ((may_take(name) || may_take(new)) && !self.is_set_after(workspace, call))
                .then_some(Uncertainty::MayBeLoaded),
            "who" | "whos" if call.has_option("-file") || is_named && call.is_statement() => None,
            "who" | "whos" => (may_take(name) || may_take(new)).then_some(Uncertainty::Listed),
            "table" | "timetable" => {
                let is_option = |it: &Expr| matches!(it, Expr::NameValue(pair) if pair.name().is_some_and(|it| it.text() == "VariableNames"));
                let names_columns =
                    call.has_option("VariableNames") || call.arguments.iter().filter_map(|it| it.expr()).any(is_option);
                (self.is_passed_to(call) && !names_columns).then_some(Uncertainty::NameIsRead)
            }
            _ if positions.is_empty() => None,
            _ => {
                let parts = |(position, pattern): (&usize, &Pattern)| match call.text(*position) {
                    Some(text) => text.contains('*') && pattern.may_be(name) != pattern.may_be(new),
                    None => pattern.builds(name),
                };
                (is_regexp || positions.iter().zip(&patterns).any(parts)).then_some(Uncertainty::Wildcard)
            }
        }
    }

    fn is_evaluated(&self, document: &Document, word: &Word) -> bool {
        self.finder.builtin_given(document, word).is_some_and(|(call, _)| call.is_any(EVALUATE))
    }

    fn is_passed_to(&self, call: &Call) -> bool {
        call.arguments.iter().any(|it| matches!(it.expr(), Some(Expr::Name(passed)) if passed.text() == self.name))
    }

    /// Whether the code at `position` may use the variable in a way that no word of it shows.
    fn may_evaluate(&self, document: &Document, call: &Call, position: usize) -> bool {
        let code = call.arguments.get(position).map(|code| Pattern::of(document, code));
        code.is_some_and(|code| code.may_hide(self.name) || code.has_word(REACH_ALL))
    }

    /// An `evalin` or `assignin`, for which the variable is the caller's if `is_callers`.
    fn reaches_out(&mut self, document: &Rc<Document>, call: &Call, is_callers: bool) -> Option<Uncertainty> {
        (if call.text(0).as_deref() == Some("base") { self.has_script() } else { is_callers }).then_some(())?;
        let code = call.arguments.get(1)?;
        self.computes_names |= code.text().is_none();
        for word in document.words_named(self.name, Some(code.range())).filter(|it| is_text(it) && it.is_bare(document))
        {
            self.add(document, Mention::new(word, Some(Uncertainty::OtherWorkspace)));
        }
        if let Some(word) =
            document.words_named(self.new, Some(code.range())).find(|it| is_text(it) && it.is_bare(document))
        {
            self.risks.push(Risk { document: document.clone(), range: word.range, uncertainty: Uncertainty::Taken });
        }
        self.may_evaluate(document, call, 1).then_some(Uncertainty::OtherWorkspace)
    }

    /// A function of the project may reach into its caller, or ask what an argument was called there.
    fn own_function(&mut self, callee: &Symbol, is_passed: bool) -> Option<Uncertainty> {
        let document = self.finder.document(&callee.path)?;
        let owner = document.function_of(callee)?;
        let text = &document.text()[owner.text_range()];
        SEE_CALLER.iter().any(|name| text.contains(name)).then_some(())?;
        let mut uncertainty = None;
        for inner in (Workspace { document: document.clone(), owner }).calls() {
            if inner.is_any(REACH_OUT) {
                uncertainty = uncertainty.or(self.reaches_out(&document, &inner, true));
            } else if inner.name() == "inputname" && is_passed {
                uncertainty = uncertainty.or(Some(Uncertainty::NameIsRead));
            }
        }
        uncertainty
    }

    /// Whether every use of the variable follows an assignment of all of it, which follows `load` and never precedes it.
    fn is_set_after(&self, workspace: &Workspace, load: &Call) -> bool {
        let document = &workspace.document;
        let words: Vec<Word> =
            workspace.words(self.name).filter(|it| self.finder.is_variable_place(document, it)).collect();
        let is_set = || {
            let (first, rest) = words.split_first()?;
            let (target, at) = (first.token.parent()?, load.callee.range().start());
            let parent = target.parent()?;
            let (statement, value) = match parent.kind() {
                ForStmt if target.kind() == Name => (parent.clone(), ast::ForStmt::cast(parent)?.iterable()?.range()),
                AssignStmt | Row => assignment_of(&target).map(|it| (it.clone(), it.text_range()))?,
                _ => return None,
            };
            let function = |node: &syntax::SyntaxNode| node.ancestors().find(|it| it.kind() == Function);
            let block = statement.parent()?.text_range();
            let follows = |word: &Word| {
                let is_beside = word.token.parent().is_some_and(|it| function(&it) == function(&statement));
                is_beside && block.contains_range(word.range) && word.range.start() >= value.end()
            };
            let is_after =
                at < statement.text_range().start() && function(load.callee.syntax()) == function(&statement);
            Some(is_after && rest.iter().all(follows))
        };
        !self.is_shared && is_set() == Some(true)
    }

    /// Text that may be evaluated, or handed to something that takes a variable's name.
    fn texts(&mut self) {
        for workspace in self.sharing {
            let document = &workspace.document;
            for word in workspace.words(self.name).filter(|word| is_text(word) && word.is_bare(document)) {
                let is_evaluated = self.is_evaluated(document, &word);
                let is_loose = self.computes_names && !self.finder.is_shown(document, &word);
                if (is_evaluated || is_loose) && self.finder.reading(document, &word).is_none() {
                    let is_equal = word.surroundings() == ("", "");
                    self.add(
                        document,
                        Mention::new(word, Some(if is_equal { Uncertainty::EqualText } else { Uncertainty::CodeText })),
                    );
                }
            }
        }
    }

    /// The new name, where it would come to be the variable though its own code does not have it as one.
    fn new_name(&mut self) {
        for (position, workspace) in self.sharing.iter().enumerate() {
            let document = &workspace.document;
            let is_taken = |word: &Word| {
                (position > 0 || is_text(word)) && self.finder.is_variable_place(document, word)
                    || is_text(word) && word.is_bare(document) && self.is_evaluated(document, word)
            };
            let taken = workspace.words(self.new).find(is_taken);
            self.risks.extend(taken.map(|word| Risk {
                document: document.clone(),
                range: word.range,
                uncertainty: Uncertainty::Taken,
            }));
        }
    }

    /// A script's variables outlive it in the base workspace, where any file can reach them, as it can a global.
    fn other_files(&mut self, is_global: bool) {
        let (finder, name, has_script) = (self.finder, self.name, self.has_script());
        for document in finder.documents_with(&[name]) {
            for word in document.words_named(name, None).filter(|word| is_text(word) && word.is_bare(&document)) {
                let given = finder.builtin_given(&document, &word);
                let is_base = |(call, position): &(Call, usize)| {
                    call.is_any(REACH_OUT) && *position > 0 && call.text(0).as_deref() != Some("caller")
                };
                let says_global = |(call, _): &(Call, usize)| call.has_option("global") || call.has_option("-global");
                if is_global && given.as_ref().is_some_and(says_global) && finder.is_variable_place(&document, &word) {
                    self.add(&document, Mention::new(word, None));
                } else if has_script && (is_callback(&word) || given.as_ref().is_some_and(is_base))
                    || is_global && word.token.text().contains("global") && !finder.is_shown(&document, &word)
                {
                    self.add(&document, Mention::new(word, Some(Uncertainty::OtherWorkspace)));
                }
            }
            for word in document.words_named(name, None).filter(|_| has_script) {
                let Some(node) = word.token.parent().filter(|node| node.kind() == NameRef) else { continue };
                let reader = Workspace::at(&document, &node, name);
                if !self.sharing.contains(&reader)
                    && finder.symbol(&document, &word).is_none()
                    && reader.runs_computed_text()
                {
                    self.add(&document, Mention::new(word, Some(Uncertainty::ReadByScript)));
                }
            }
            let other = Workspace::of_script(document.clone()).filter(|it| has_script && !self.sharing.contains(it));
            let Some(script) = other.filter(|script| self.read_first(script).is_some()) else { continue };
            if finder.sharing(vec![script.clone()], name)[1..].iter().all(|other| other.variable(name).is_none()) {
                for word in script.words(name).filter(|word| finder.is_variable_place(&document, word)) {
                    self.add(&document, Mention::new(word, Some(Uncertainty::ReadByScript)));
                }
            }
        }
    }
}

/// The name of the file that `load` reads, if that is not a MAT-file.
fn numbers_file(load: &Call) -> Option<String> {
    let file = load.text(load.operands().next()?).filter(|_| !load.has_option("-mat"))?;
    let file = Path::new(&file);
    file.extension()
        .filter(|extension| ["txt", "dat", "csv", "asc"].iter().any(|it| extension.eq_ignore_ascii_case(it)))?;
    Some(file.file_stem()?.to_str()?.to_owned())
}
