//! Advice in the editor. It is worked out once typing pauses, and is offered until anything changes.

use std::sync::Arc;

use hir::items::functions_of;
use serde_json::json;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use super::session::{Session, Snapshot, State};
use super::{actions, commands, convert};
use crate::budgets;
use crate::driver::{Precision, Program};
use crate::ide;
use crate::ide::advice::{Advice, Change};
use crate::ide::profile::Profile;

/// A piece of advice on one entry of a document.
#[derive(Clone)]
pub struct Offer {
    pub entry: String,
    pub advice: Advice,
    pub title: String,
    /// What makes the change.
    pub command: Option<Command>,
    edit: Option<WorkspaceEdit>,
    /// If it lies in the document.
    scope: Option<Range>,
}

pub type Offers = Arc<[Offer]>;

/// Has the document's advice worked out, unless something changes first.
pub fn start(session: &Arc<Session>, uri: &Url) {
    let (session, uri) = (session.clone(), uri.clone());
    let changes = session.state().changes;
    tokio::spawn(async move {
        tokio::time::sleep(budgets::PAUSE_BEFORE_ADVICE).await;
        let is_wanted = |state: &State| state.changes == changes && state.preferences.advice;
        if is_wanted(&session.state()) {
            offers(&session, &uri).await.ok();
        }
    });
}

/// One document's is worked out at a time, on one thread, which leaves the others to diagnostics and hovers.
pub async fn offers(session: &Session, uri: &Url) -> Result<Offers> {
    let _turn = session.advising.lock().await;
    loop {
        let (changes, known) = {
            let state = session.state();
            (state.changes, state.advice.get(uri).cloned())
        };
        if let Some(known) = known {
            return Ok(known);
        }
        let found = session.query(uri, work_out).await?;
        let is_shown = found.iter().any(|offer| offer.command.is_some());
        let keep = |state: &mut State| (state.changes == changes).then(|| state.advice.insert(uri.clone(), found));
        if keep(&mut session.state()).is_some() && is_shown {
            session.refresh();
        }
    }
}

fn work_out(snapshot: &Snapshot) -> Offers {
    let (db, file) = (&snapshot.db, snapshot.file);
    let Some(target) = snapshot.target.as_ref().filter(|_| ide::first_error(db, file).is_none()) else {
        return Offers::default();
    };
    let estimate = |program: &Program| ide::compiling::until_edited(db, program);
    let entries = functions_of(db, file).into_iter().filter(|function| ide::lenses::has_own_estimate(db, function));
    let mut offers = Vec::new();
    for profile in entries.filter_map(|entry| Profile::of(db, &entry, target, None)) {
        let advice = ide::advice::advice(db, &profile, &|programs| programs.iter().map(estimate).collect());
        offers.extend(advice.into_iter().map(|advice| offer(snapshot, &profile, advice)));
    }
    offers.into()
}

fn offer(snapshot: &Snapshot, profile: &Profile, advice: Advice) -> Offer {
    let (title, mut edit) = (advice.title(profile.cycles()), None);
    let command = advice.change.as_ref().map(|change| {
        let (name, argument) = match change {
            Change::Edit(fix) => (commands::APPLY_FIX, json!(edit.insert(actions::edit(snapshot, fix)))),
            Change::Tiles(count) => (commands::USE_SETTINGS, json!({"tiles": count})),
            Change::SinglePrecision => (commands::USE_SETTINGS, json!({"precision": Precision::Single})),
        };
        Command::new(title.clone(), name.to_owned(), Some(vec![json!(snapshot.uri), json!(null), argument]))
    });
    let scope =
        (advice.path == snapshot.file.path(&snapshot.db)).then(|| convert::range(&snapshot.lines, advice.scope));
    Offer { entry: profile.entry.name(&snapshot.db).to_owned(), advice, title, command, edit, scope }
}

/// Each goes beside the lens that its loop or its function has already, so the text does not move when it comes.
pub fn lenses(offers: &[Offer]) -> impl Iterator<Item = CodeLens> {
    offers.iter().filter_map(|offer| {
        let (start, command) = (offer.scope?.start, offer.command.clone()?);
        let title = format!("advice: {}", offer.title.replace('`', ""));
        Some(CodeLens { range: Range::new(start, start), command: Some(Command { title, ..command }), data: None })
    })
}

pub fn code_actions(offers: &[Offer], asked: Range) -> impl Iterator<Item = CodeAction> {
    let is_there = move |scope: Range| (scope.start.line..=scope.end.line).contains(&asked.start.line);
    offers.iter().filter(move |offer| offer.scope.is_some_and(is_there) && offer.command.is_some()).map(|offer| {
        let (start, rest) = offer.title.split_at(1);
        CodeAction {
            title: start.to_uppercase() + rest,
            kind: Some(CodeActionKind::REFACTOR_REWRITE),
            command: offer.command.clone().filter(|_| offer.edit.is_none()),
            edit: offer.edit.clone(),
            ..CodeAction::default()
        }
    })
}
