//! Following files on disk. The editor does it where it can, and we do where it cannot.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use base::FileIndex;
use notify::{RecursiveMode, Watcher as _};
use tower_lsp::lsp_types::Registration;

use super::session::Session;

pub struct Watcher {
    messages: Sender<Message>,
    followed: Vec<(PathBuf, bool)>,
}

enum Message {
    Follow(PathBuf, bool),
    Changed(Vec<PathBuf>),
}

pub async fn start(session: &Arc<Session>) {
    let workspace = session.capabilities.get().and_then(|capabilities| capabilities.workspace.as_ref());
    if workspace.and_then(|workspace| workspace.did_change_watched_files?.dynamic_registration) != Some(true) {
        return start_own(session.clone());
    }
    // Deleting or moving a folder is reported for the folder alone, whatever its name.
    let watchers =
        serde_json::json!({"watchers": [{"globPattern": "**/*.{m,mpp,toml}"}, {"globPattern": "**/*", "kind": 5}]});
    let registration = Registration {
        id: "files".into(),
        method: "workspace/didChangeWatchedFiles".into(),
        register_options: Some(watchers),
    };
    if session.client.register_capability(vec![registration]).await.is_err() {
        start_own(session.clone());
    }
}

/// Whether a change at `path` can alter any answer. A path with no extension may be a folder.
pub fn matters(path: &Path) -> bool {
    let is_version_control = path.iter().any(|part| part == ".git");
    !is_version_control
        && (FileIndex::is_callable(path)
            || path.ends_with(crate::settings::FILE_NAME)
            || path.extension().is_none()
            || path.is_dir())
}

fn start_own(session: Arc<Session>) {
    let (messages, inbox) = channel();
    session.change(|state| state.watcher = Some(Watcher { messages: messages.clone(), followed: Vec::new() }));
    std::thread::spawn(move || {
        let forward = move |event: notify::Result<notify::Event>| {
            if let Some(event) = event.ok().filter(|event| !event.kind.is_access()) {
                messages.send(Message::Changed(event.paths)).ok();
            }
        };
        let Ok(mut watcher) = notify::recommended_watcher(forward) else { return };
        while let Ok(first) = inbox.recv() {
            let mut changed = Vec::new();
            std::thread::sleep(if matches!(first, Message::Changed(_)) {
                crate::budgets::SETTLING_TIME
            } else {
                Duration::ZERO
            });
            for message in std::iter::once(first).chain(inbox.try_iter()) {
                match message {
                    Message::Changed(paths) => changed.extend(paths.into_iter().filter(|path| matters(path))),
                    Message::Follow(folder, is_deep) => {
                        if let Err(error) = watcher.watch(
                            &folder,
                            if is_deep { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive },
                        ) {
                            eprintln!("cannot follow changes in {}: {error}", folder.display());
                        }
                        // Whatever changed between indexing the folder and watching it.
                        changed.push(folder);
                    }
                }
            }
            changed.sort();
            changed.dedup();
            if !changed.is_empty() {
                session.change(|state| state.note_changes(&changed));
            }
        }
    });
}

/// Starts to watch the folders of any project that has been opened since the last call.
pub fn follow_projects(session: &Session) {
    let state = &mut *session.state();
    let Some(watcher) = &mut state.watcher else { return };
    for folder in state.workspace.watched_folders() {
        if !watcher.followed.contains(&folder) {
            watcher.messages.send(Message::Follow(folder.0.clone(), folder.1)).ok();
            watcher.followed.push(folder);
        }
    }
}
