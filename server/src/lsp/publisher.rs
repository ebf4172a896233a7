//! The thread that pushes diagnostics: for every version that it finishes, and for any open file that an edit affects.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::Receiver;

use rustc_hash::FxHashMap;
use tokio::runtime::Handle;
use tower_lsp::lsp_types::{Diagnostic, MessageType, Url};

use super::session::Session;
use super::{convert, guard};

struct Publisher {
    session: Arc<Session>,
    runtime: Handle,
    /// What the editor has for each file, and the edit that it was for.
    published: FxHashMap<Url, (u64, Vec<Diagnostic>)>,
    complained: Vec<String>,
}

pub fn start(session: Arc<Session>, wakes: Receiver<()>) {
    let mut publisher =
        Publisher { session, runtime: Handle::current(), published: FxHashMap::default(), complained: Vec::new() };
    let run = move || {
        while wakes.recv().is_ok() {
            wakes.try_iter().for_each(drop);
            publisher.round();
        }
    };
    std::thread::Builder::new()
        .stack_size(crate::budgets::STACK_BYTES)
        .spawn(run)
        .expect("the system has threads to spare at start-up");
}

impl Publisher {
    /// Goes through the open files, the latest edited first. An edit ends the round, and starts another.
    fn round(&mut self) {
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
                crate::ide::diagnostics(&snapshot.db, snapshot.file, snapshot.target.as_ref())
                    .iter()
                    .map(|found| convert::diagnostic(&snapshot, found))
                    .collect::<Vec<_>>()
            };
            let diagnostics = match catch_unwind(AssertUnwindSafe(diagnose)) {
                Ok(diagnostics) => diagnostics,
                Err(cause) if cause.is::<salsa::Cancelled>() => return,
                Err(_) => {
                    self.complain(format!("{uri}: {}", guard::internal_fault().message));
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
        complaints.iter().for_each(|complaint| self.complain(format!("{complaint:#}")));
        super::watcher::follow_projects(&self.session);
    }

    fn complain(&mut self, message: String) {
        if !self.complained.contains(&message) {
            self.runtime.block_on(self.session.client.show_message(MessageType::ERROR, &message));
            self.complained.push(message);
        }
    }
}
