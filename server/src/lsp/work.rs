//! Long work, off the executor and with no snapshot: its progress, and the two ways to stop it.
//!
//! Cancelling the request drops its future, and nobody waits for the result. Cancelling its progress only asks the work
//! to stop, so a search can still answer with its best.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tokio::runtime::Handle;
use tower_lsp::Client;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::*;

use super::session::Session;
use super::{edits::refusal, guard};

/// The work that shows progress, by its token.
#[derive(Default)]
pub struct Running {
    work: Mutex<Vec<Weak<Work>>>,
    tokens_made: AtomicU64,
}

pub struct Work {
    client: Client,
    runtime: Handle,
    token: Option<ProgressToken>,
    is_stopped: AtomicBool,
}

impl Running {
    pub fn stop(&self, token: &ProgressToken) {
        let all = self.work.lock().unwrap_or_else(PoisonError::into_inner);
        let named = all.iter().filter_map(Weak::upgrade).filter(|work| work.token.as_ref() == Some(token));
        named.for_each(|work| work.is_stopped.store(true, Ordering::Relaxed));
    }
}

/// Stops the work when its request is dropped.
struct Awaited(Arc<Work>);

impl Drop for Awaited {
    fn drop(&mut self) {
        self.0.is_stopped.store(true, Ordering::Relaxed);
    }
}

/// With a `title`, progress is shown under the request's `token`, or else under a new one if the editor allows that.
pub async fn run<T: Send + 'static>(
    session: &Session,
    title: Option<&'static str>,
    token: Option<ProgressToken>,
    job: impl FnOnce(&Work) -> anyhow::Result<T> + Send + 'static,
) -> Result<T> {
    let token = match (title, token) {
        (None, _) => None,
        (_, None) => new_token(session).await,
        (_, token) => token,
    };
    let work = Work { client: session.client.clone(), runtime: Handle::current(), token, is_stopped: false.into() };
    let awaited = Awaited(Arc::new(work));
    let work = awaited.0.clone();
    {
        let mut all = session.running.work.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|work| work.strong_count() > 0);
        all.push(Arc::downgrade(&work));
    }
    let running = tokio::task::spawn_blocking(move || {
        let title = title.unwrap_or_default().to_owned();
        work.send(WorkDoneProgress::Begin(WorkDoneProgressBegin {
            title,
            cancellable: Some(true),
            ..Default::default()
        }));
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| job(&work)));
        work.send(WorkDoneProgress::End(WorkDoneProgressEnd::default()));
        outcome
    });
    match running.await {
        Ok(Ok(Err(_))) if awaited.0.is_stopped() => Err(Error::request_cancelled()),
        Ok(Ok(outcome)) => outcome.map_err(refusal),
        _ => Err(guard::internal_fault()),
    }
}

async fn new_token(session: &Session) -> Option<ProgressToken> {
    session.abilities().0.window.as_ref()?.work_done_progress.filter(|&can_show| can_show)?;
    let token =
        ProgressToken::String(format!("matile-{}", session.running.tokens_made.fetch_add(1, Ordering::Relaxed)));
    let params = WorkDoneProgressCreateParams { token: token.clone() };
    session.ask::<request::WorkDoneProgressCreate>(params).await.map(|()| token)
}

impl Work {
    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(Ordering::Relaxed)
    }

    /// `done` is from 0 to 1.
    pub fn report(&self, done: f64, message: String) {
        let (message, percentage) = (Some(message), Some((100.0 * done) as u32));
        self.send(WorkDoneProgress::Report(WorkDoneProgressReport { cancellable: Some(true), message, percentage }));
    }

    pub fn notify<N: notification::Notification>(&self, params: N::Params) {
        self.runtime.block_on(self.client.send_notification::<N>(params));
    }

    fn send(&self, progress: WorkDoneProgress) {
        if let Some(token) = self.token.clone() {
            self.notify::<notification::Progress>(ProgressParams {
                token,
                value: ProgressParamsValue::WorkDone(progress),
            });
        }
    }
}
