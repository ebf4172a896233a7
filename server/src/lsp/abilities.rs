//! What the editor has said that it can take.

use tower_lsp::lsp_types::*;

#[derive(Default)]
pub struct Abilities(pub ClientCapabilities);

impl Abilities {
    pub fn document<'a, T>(&'a self, part: impl FnOnce(&'a TextDocumentClientCapabilities) -> Option<T>) -> Option<T> {
        part(self.0.text_document.as_ref()?)
    }

    pub fn workspace<'a, T>(&'a self, part: impl FnOnce(&'a WorkspaceClientCapabilities) -> Option<T>) -> Option<T> {
        part(self.0.workspace.as_ref()?)
    }

    pub fn watches_files(&self) -> bool {
        self.workspace(|it| it.did_change_watched_files?.dynamic_registration) == Some(true)
    }

    pub fn applies_edits(&self) -> bool {
        self.workspace(|it| it.apply_edit) == Some(true)
    }

    pub fn shows_documents(&self) -> bool {
        self.0.window.as_ref().and_then(|window| window.show_document.as_ref()).is_some_and(|show| show.support)
    }

    pub fn takes_versioned_edits(&self) -> bool {
        self.workspace(|it| it.workspace_edit.as_ref()?.document_changes) == Some(true)
    }

    /// Moving a file takes `documentChanges`, so an editor that can, and does not deny them, has them.
    pub fn moves_files(&self) -> bool {
        self.workspace(|it| it.workspace_edit.as_ref()).is_some_and(|edits| {
            edits.document_changes != Some(false)
                && edits.resource_operations.iter().flatten().any(|kind| *kind == ResourceOperationKind::Rename)
        })
    }

    /// Annotations, too, go only in `documentChanges`.
    pub fn confirms_edits(&self) -> bool {
        self.workspace(|it| it.workspace_edit.as_ref()?.change_annotation_support.as_ref()).is_some()
            && (self.takes_versioned_edits() || self.moves_files())
    }

    pub fn takes_related_information(&self) -> bool {
        self.document(|it| it.publish_diagnostics.as_ref()?.related_information) == Some(true)
    }

    pub fn takes_tag(&self, tag: &DiagnosticTag) -> bool {
        self.document(|it| it.publish_diagnostics.as_ref()?.tag_support.as_ref())
            .is_some_and(|it| it.value_set.contains(tag))
    }

    /// Without them, a code action is a bare command.
    pub fn takes_action_literals(&self) -> bool {
        self.document(|it| it.code_action.as_ref()?.code_action_literal_support.as_ref()).is_some()
    }

    pub fn takes_snippets(&self) -> bool {
        self.document(|it| it.completion.as_ref()?.completion_item.as_ref()?.snippet_support) == Some(true)
    }

    pub fn completion_kind(&self, kind: CompletionItemKind) -> CompletionItemKind {
        let listed = self.document(|it| it.completion.as_ref()?.completion_item_kind.as_ref()?.value_set.as_deref());
        let older = [
            (CompletionItemKind::ENUM_MEMBER, CompletionItemKind::ENUM),
            (CompletionItemKind::EVENT, CompletionItemKind::PROPERTY),
        ];
        known_kind(kind, listed, older)
    }
}

/// Documents and the workspace each list their own kinds of symbol.
pub fn symbol_kind(kind: SymbolKind, listed: Option<&SymbolKindCapability>) -> SymbolKind {
    let older = [(SymbolKind::ENUM_MEMBER, SymbolKind::CONSTANT), (SymbolKind::EVENT, SymbolKind::PROPERTY)];
    known_kind(kind, listed.and_then(|it| it.value_set.as_deref()), older)
}

/// Every editor has the kinds of the protocol's first version. `older` gives one of those for each later kind.
fn known_kind<K: Copy + PartialEq>(kind: K, listed: Option<&[K]>, older: [(K, K); 2]) -> K {
    let is_listed = listed.is_some_and(|listed| listed.contains(&kind));
    older.into_iter().find(|&(later, _)| later == kind && !is_listed).map_or(kind, |(_, older)| older)
}
