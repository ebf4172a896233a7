//! When the server ends: at `exit`, or when the editor's process has gone, which may leave our input open.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};
use tokio::sync::Notify;

#[derive(Default)]
pub struct Lifetime {
    pub exit: Notify,
    shutdown: AtomicBool,
}

impl Lifetime {
    pub fn shut_down(&self) {
        self.shutdown.store(true, Ordering::Relaxed);
    }

    pub fn was_shut_down(&self) -> bool {
        self.shutdown.load(Ordering::Relaxed)
    }

    /// A process that cannot be seen even now is outside our container, and is not followed.
    pub fn end_with(self: &Arc<Self>, process: u32) {
        let Ok(mut system) = System::new() else { return };
        let (process, lifetime) = (Pid::from_u32(process), self.clone());
        let mut is_alive = move || {
            let nothing = ProcessRefreshKind::nothing().without_tasks();
            system.refresh_processes_specifics(ProcessesToUpdate::Some(&[process]), true, nothing);
            system.process(process).is_some_and(|found| found.status() != ProcessStatus::Zombie)
        };
        if is_alive() {
            std::thread::spawn(move || {
                while is_alive() {
                    std::thread::sleep(crate::budgets::EDITOR_CHECK_INTERVAL);
                }
                lifetime.exit.notify_one();
            });
        }
    }
}
