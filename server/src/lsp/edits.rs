//! Rename and formatting.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, ensure};
use syntax::format::{Edit, Style};
use syntax::{TextRange, TextSize};
use tower_lsp::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp::lsp_types::*;

use super::abilities::Abilities;
use super::convert::{self, Places};
use super::session::{Session, Snapshot};
use crate::budgets;
use crate::ide::formatting;
use crate::ide::rename::{self, Question, Rename};

const REQUEST_FAILED: i64 = -32803;

pub fn refusal(reason: anyhow::Error) -> Error {
    let places = crate::driver::places_of(&reason);
    let data = (!places.is_empty()).then(|| serde_json::json!({"places": super::convert::places(&places)}));
    Error { code: ErrorCode::ServerError(REQUEST_FAILED), message: format!("{reason:#}").into(), data }
}

/// The protocol allows the options only for a client that can prepare.
pub fn rename_options(client: &Abilities) -> OneOf<bool, RenameOptions> {
    match client.document(|it| it.rename.as_ref()?.prepare_support) {
        Some(true) => {
            OneOf::Right(RenameOptions { prepare_provider: Some(true), work_done_progress_options: Default::default() })
        }
        _ => OneOf::Left(true),
    }
}

pub fn prepare_rename(snapshot: &Snapshot, offset: TextSize) -> Result<PrepareRenameResponse> {
    let range = rename::prepare(&snapshot.db, snapshot.file, offset).map_err(refusal)?;
    Ok(PrepareRenameResponse::Range(convert::range(&snapshot.lines, range)))
}

pub fn rename(snapshot: &Snapshot, offset: TextSize, name: &str) -> Result<WorkspaceEdit> {
    let is_open = |path: &Path| snapshot.documents.contains_key(path);
    let found = rename::rename(&snapshot.db, snapshot.file, offset, name, &is_open).map_err(refusal)?;
    workspace_edit(snapshot, &found, name).map_err(refusal)
}

fn workspace_edit(snapshot: &Snapshot, found: &Rename, name: &str) -> anyhow::Result<WorkspaceEdit> {
    let client = &snapshot.abilities;
    if let Some((from, _)) = found.moves.first() {
        ensure!(client.moves_files(), "{} must be renamed too, and this editor cannot rename files", from.display());
    }
    let can_ask = client.confirms_edits();
    let needed: Vec<&Question> = found.questions().filter(|question| question.is_needed).collect();
    ensure!(can_ask || needed.is_empty(), "{}. This editor cannot ask you to confirm the rename", summary(&needed));

    let mut annotations = Annotations::default();
    // A risk has no edit of its own to decline, so all the sure ones stand or fall with it.
    let risks: Vec<&Question> = found.risks.iter().filter(|_| can_ask).collect();
    let whole = (!risks.is_empty()).then(|| annotations.id("Rename, though it may break code", Some(&summary(&risks))));
    let mut places = Places::new(snapshot);
    let (mut plain, mut operations) = (HashMap::new(), Vec::new());
    for file in &found.edits {
        let (uri, lines) = places.file(&file.path).with_context(|| format!("cannot read {}", file.path.display()))?;
        let (uri, version) =
            snapshot.documents.get(&file.path).map_or((uri, None), |open| (&open.uri, Some(open.version)));
        let mut edits = Vec::new();
        for (&(start, end), question) in file.names.iter().filter(|(_, question)| can_ask || question.is_none()) {
            let text_edit = TextEdit::new(convert::range(lines, TextRange::new(start, end)), name.to_owned());
            plain.entry(uri.clone()).or_insert_with(Vec::new).push(text_edit.clone());
            edits.push(match question.as_ref().map(|it| annotations.id(&it.reason, it.advice)).or(whole.clone()) {
                Some(annotation_id) => OneOf::Right(AnnotatedTextEdit { text_edit, annotation_id }),
                None => OneOf::Left(text_edit),
            });
        }
        if !edits.is_empty() {
            let text_document = OptionalVersionedTextDocumentIdentifier { uri: uri.clone(), version };
            operations.push(DocumentChangeOperation::Edit(TextDocumentEdit { text_document, edits }));
        }
    }
    if !client.takes_versioned_edits() && found.moves.is_empty() && annotations.0.is_empty() {
        return Ok(WorkspaceEdit::new(plain));
    }
    for (from, to) in &found.moves {
        let uri = |path| Url::from_file_path(path).ok().context("a file to rename has no URI");
        let moved = RenameFile { old_uri: uri(from)?, new_uri: uri(to)?, options: None, annotation_id: whole.clone() };
        operations.push(DocumentChangeOperation::Op(ResourceOp::Rename(moved)));
    }
    Ok(WorkspaceEdit {
        changes: None,
        document_changes: Some(DocumentChanges::Operations(operations)),
        change_annotations: Some(annotations.0).filter(|all| !all.is_empty()),
    })
}

/// One for each reason, so that an editor groups the places by it.
#[derive(Default)]
struct Annotations(HashMap<String, ChangeAnnotation>);

impl Annotations {
    fn id(&mut self, label: &str, description: Option<&str>) -> String {
        self.0.entry(label.to_owned()).or_insert_with(|| ChangeAnnotation {
            label: label.to_owned(),
            needs_confirmation: Some(true),
            description: description.map(str::to_owned),
        });
        label.to_owned()
    }
}

/// Each reason once, with its first few places.
fn summary(questions: &[&Question]) -> String {
    let mut reasons: Vec<(&Question, Vec<&str>)> = Vec::new();
    for question in questions {
        match reasons.iter_mut().find(|(first, _)| first.reason == question.reason) {
            Some((_, places)) => places.extend((places.last() != Some(&&*question.place)).then_some(&*question.place)),
            None => reasons.push((question, vec![&question.place])),
        }
    }
    let sentence = |(first, places): (&Question, Vec<&str>)| {
        let (listed, rest) = places.split_at(places.len().min(budgets::RENAME_PLACES));
        let rest = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        let advice = first.advice.map(|advice| format!(" ({advice})")).unwrap_or_default();
        format!("{} at {}{rest}{advice}", first.reason, listed.join(", "))
    };
    reasons.into_iter().map(sentence).collect::<Vec<_>>().join("; ")
}

/// The project's settings come before the editor's, so that the editor and `matile format` agree.
pub fn style(session: &Session, uri: &Url, options: &FormattingOptions) -> Style {
    let editors = Style { width: options.tab_size.clamp(1, 16) as usize, uses_tabs: !options.insert_spaces };
    session.state().workspace.style(&convert::path(uri)).unwrap_or(editors)
}

pub fn typing_options() -> DocumentOnTypeFormattingOptions {
    let more = formatting::WORD_ENDINGS.chars().map(String::from).collect();
    DocumentOnTypeFormattingOptions { first_trigger_character: "\n".to_owned(), more_trigger_character: Some(more) }
}

pub fn indent(snapshot: &Snapshot, offset: TextSize, style: Style) -> Vec<TextEdit> {
    text_edits(snapshot, formatting::on_typing(&snapshot.db, snapshot.file, style, offset))
}

fn text_edits(snapshot: &Snapshot, edits: Vec<Edit>) -> Vec<TextEdit> {
    edits.into_iter().map(|edit| TextEdit::new(convert::range(&snapshot.lines, edit.range), edit.text)).collect()
}

pub async fn format(
    session: &Session,
    uri: &Url,
    options: &FormattingOptions,
    within: Option<Range>,
) -> Result<Option<Vec<TextEdit>>> {
    let style = style(session, uri, options);
    let answer = session.query(uri, move |snapshot| {
        let within = within.map(|range| convert::text_range(snapshot, range));
        anyhow::Ok(text_edits(snapshot, formatting::edits(&snapshot.db, snapshot.file, style, within)?))
    });
    match answer.await? {
        Ok(edits) => Ok(Some(edits)),
        // An error in reply would interrupt each save of a file that is half typed.
        Err(reason) => {
            session.client.show_message(MessageType::INFO, format!("The file is not formatted: {reason:#}")).await;
            Ok(None)
        }
    }
}
