//! The thread that pushes diagnostics: for every version that it finishes, and for any open file that an edit affects.
//! The editor pulls hints, lenses and tokens, so it is asked to refresh those.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::Receiver;

use rustc_hash::{FxHashMap, FxHashSet};
use tokio::runtime::Handle;
use tower_lsp::lsp_types::{Diagnostic, MessageType, Url, request};

use super::session::Session;
use super::{convert, guard};

struct Publisher {
    session: Arc<Session>,
    runtime: Handle,
    /// What the editor has for each file, and the edit that it was for.
    published: FxHashMap<Url, (u64, Vec<Diagnostic>)>,
    /// The files in which we have hit a fault of our own, which is said once.
    faulted: FxHashSet<Url>,
}

pub fn start(session: Arc<Session>, wakes: Receiver<()>) {
    let mut publisher = Publisher {
        session,
        runtime: Handle::current(),
        published: FxHashMap::default(),
        faulted: FxHashSet::default(),
    };
    let run = move || {
        while wakes.recv().is_ok() {
            loop {
                wakes.try_iter().for_each(drop);
                if publisher.round() && wakes.recv_timeout(crate::budgets::PAUSE_BEFORE_REFRESH).is_err() {
                    break;
                }
            }
            publisher.refresh();
        }
    };
    std::thread::Builder::new()
        .stack_size(crate::budgets::STACK_BYTES)
        .spawn(run)
        .expect("the system has threads to spare at start-up");
}

impl Publisher {
    /// Goes through the open files, the latest edited first. Returns false if a change cut it short.
    fn round(&mut self) -> bool {
        let mut open: Vec<(u64, Url)> =
            self.session.state().documents.values().map(|document| (document.touched, document.uri.clone())).collect();
        open.sort_by(|a, b| b.cmp(a));
        for (uri, _) in self.published.extract_if(|uri, _| open.iter().all(|(_, still)| still != uri)) {
            self.runtime.block_on(self.session.client.publish_diagnostics(uri, Vec::new(), None));
        }
        for (touched, uri) in open {
            let Ok(snapshot) = self.session.state().snapshot(&uri) else { continue };
            let version = snapshot.version();
            let diagnose = move || {
                snapshot.diagnostics().iter().map(|found| convert::diagnostic(&snapshot, found)).collect::<Vec<_>>()
            };
            let diagnostics = match catch_unwind(AssertUnwindSafe(diagnose)) {
                Ok(diagnostics) => diagnostics,
                Err(cause) if cause.is::<salsa::Cancelled>() => return false,
                Err(_) => {
                    if self.faulted.insert(uri.clone()) {
                        self.complain(&format!("{uri}: {}", guard::internal_fault().message));
                    }
                    Vec::new()
                }
            };
            if self
                .published
                .insert(uri.clone(), (touched, diagnostics.clone()))
                .is_none_or(|earlier| earlier.0 != touched || earlier.1 != diagnostics)
            {
                self.runtime.block_on(self.session.client.publish_diagnostics(uri, diagnostics, version));
            }
        }
        let complaints = std::mem::take(&mut self.session.state().workspace.complaints);
        complaints.iter().for_each(|complaint| self.complain(&format!("{complaint:#}")));
        super::watcher::follow_projects(&self.session);
        true
    }

    fn complain(&self, message: &str) {
        self.runtime.block_on(self.session.client.show_message(MessageType::ERROR, message));
    }

    fn refresh(&self) {
        if !std::mem::take(&mut self.session.state().needs_refresh) {
            return;
        }
        let editor = self.session.abilities();
        self.ask_for::<request::InlayHintRefreshRequest>(
            editor.workspace(|it| it.inlay_hint.as_ref()?.refresh_support),
        );
        self.ask_for::<request::CodeLensRefresh>(editor.workspace(|it| it.code_lens.as_ref()?.refresh_support));
        self.ask_for::<request::SemanticTokensRefresh>(
            editor.workspace(|it| it.semantic_tokens.as_ref()?.refresh_support),
        );
    }

    fn ask_for<R: request::Request<Params = (), Result = ()> + 'static>(&self, is_supported: Option<bool>) {
        if is_supported == Some(true) {
            let session = self.session.clone();
            self.runtime.spawn(async move { session.ask::<R>(()).await });
        }
    }
}
