//! Following files on disk. The editor does it in its workspace if it can, and we do everywhere else.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use notify::event::{EventKind, ModifyKind};
use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};
use tower_lsp::lsp_types::Registration;

use super::session::Session;
use crate::workspace::Place;

pub struct Watcher {
    messages: Sender<Message>,
    has_editors_help: bool,
    followed: Vec<Place>,
}

enum Message {
    Follow(Vec<Place>),
    Changed(notify::Event),
}

pub async fn start(session: &Arc<Session>) {
    // A sample file or a folder may have any name.
    let registration = Registration {
        id: "files".into(),
        method: "workspace/didChangeWatchedFiles".into(),
        register_options: Some(serde_json::json!({"watchers": [{"globPattern": "**/*"}]})),
    };
    let has_editors_help =
        session.abilities().watches_files() && session.client.register_capability(vec![registration]).await.is_ok();
    let (messages, inbox) = channel();
    let own = Own { session: session.clone(), messages: messages.clone(), places: Vec::new(), watching: None };
    session.state().watcher = Some(Watcher { messages, has_editors_help, followed: Vec::new() });
    session.wake_publisher();
    std::thread::spawn(move || own.run(&inbox));
}

/// Brings what is watched in line with what the answers now rest on.
pub fn follow_projects(session: &Session) {
    let state = &mut *session.state();
    let Some(watcher) = &mut state.watcher else { return };
    let mut places = state.workspace.places();
    let is_in_workspace = |place: &Place| state.workspace.folders.iter().any(|folder| place.path.starts_with(folder));
    places.retain(|place| !(watcher.has_editors_help && is_in_workspace(place)));
    if places != watcher.followed {
        watcher.messages.send(Message::Follow(places.clone())).ok();
        watcher.followed = places;
    }
}

/// The thread that watches for us.
struct Own {
    session: Arc<Session>,
    messages: Sender<Message>,
    places: Vec<Place>,
    watching: Option<(RecommendedWatcher, Vec<Place>)>,
}

impl Own {
    fn run(mut self, inbox: &Receiver<Message>) {
        while let Ok(first) = inbox.recv() {
            if matches!(first, Message::Changed(_)) {
                std::thread::sleep(crate::budgets::SETTLING_TIME);
            }
            let (mut changed, mut is_remade) = (Vec::<PathBuf>::new(), false);
            for message in std::iter::once(first).chain(inbox.try_iter()) {
                match message {
                    Message::Changed(event) if event.need_rescan() => {
                        changed.extend(self.places.iter().map(|place| place.path.clone()));
                    }
                    Message::Changed(event) => {
                        is_remade |= self.loses_a_folder(&event);
                        changed.extend(event.paths);
                    }
                    Message::Follow(places) => {
                        // Whatever changed between reading a place and watching it.
                        changed.extend(places.iter().filter(|it| !self.places.contains(it)).map(|it| it.path.clone()));
                        self.places = places;
                    }
                }
            }
            // Folders may come and go while the watches are being set.
            for _ in 0..crate::budgets::WATCH_ATTEMPTS {
                let folders = folders_to_watch(&self.places);
                if std::mem::take(&mut is_remade) || self.watching.as_ref().is_none_or(|(_, it)| *it != folders) {
                    // The new watches start before the old ones end, so that no change falls between them.
                    self.watching = self.watch(folders);
                }
            }
            changed.sort();
            changed.dedup();
            self.session.note_changes(&changed);
        }
    }

    /// A watch does not pass to a new folder of the same name.
    fn loses_a_folder(&self, event: &notify::Event) -> bool {
        let mut watched = self.watching.iter().flat_map(|(_, folders)| folders);
        matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)))
            && watched.any(|folder| event.paths.iter().any(|path| folder.path.starts_with(path)))
    }

    /// With those of `folders` that were still there.
    fn watch(&self, mut folders: Vec<Place>) -> Option<(RecommendedWatcher, Vec<Place>)> {
        let messages = self.messages.clone();
        let forward = move |event: notify::Result<notify::Event>| {
            if let Some(event) = event.ok().filter(|event| !event.kind.is_access()) {
                messages.send(Message::Changed(event)).ok();
            }
        };
        let mut watcher = notify::recommended_watcher(forward).ok()?;
        folders.retain(|Place { path, is_deep }| {
            let mode = if *is_deep { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
            match watcher.watch(path, mode) {
                Err(notify::Error { kind: notify::ErrorKind::PathNotFound, .. }) => return false,
                Err(error) => eprintln!("cannot follow changes in {}: {error}", path.display()),
                Ok(()) => {}
            }
            true
        });
        Some((watcher, folders))
    }
}

/// Each place that is a folder, and the nearest folder above each, where it is seen to come and go.
fn folders_to_watch(places: &[Place]) -> Vec<Place> {
    let above = |place: &Place| place.path.ancestors().skip(1).find(|above| above.is_dir()).map(Path::to_owned);
    let own = places.iter().filter(|place| place.path.is_dir()).cloned();
    let mut all: Vec<Place> = own.chain(places.iter().filter_map(above).map(Place::shallow)).collect();
    all.sort_by(|a, b| a.path.cmp(&b.path).then(b.is_deep.cmp(&a.is_deep)));
    all.dedup_by(|inner, outer| inner.path == outer.path || outer.is_deep && inner.path.starts_with(&outer.path));
    all
}
