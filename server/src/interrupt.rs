//! Ctrl-C and requests to terminate. They wait for a write that is under way, so that no draft is left behind.

use std::sync::{Mutex, MutexGuard, Once, PoisonError, RwLock};
use std::time::Instant;

const INTERRUPT: i32 = 2;

/// Each write holds it shared, and whatever ends the process takes it alone.
static WRITING: RwLock<()> = RwLock::new(());
static CTRL_C: Mutex<CtrlC> = Mutex::new(CtrlC::Exits);

#[derive(Clone, Copy, PartialEq, Eq)]
enum CtrlC {
    Exits,
    StopsWork,
    StoppedWork(Instant),
}

/// No signal ends the process while `write` runs. It must not call this again.
pub fn uninterrupted<T>(write: impl FnOnce() -> T) -> T {
    listen();
    let _writing = WRITING.read().unwrap_or_else(PoisonError::into_inner);
    write()
}

/// The first Ctrl-C only makes the argument of `work` true.
pub fn stoppable<T>(work: impl FnOnce(&dyn Fn() -> bool) -> T) -> T {
    listen();
    *ctrl_c() = CtrlC::StopsWork;
    let result = work(&|| *ctrl_c() != CtrlC::StopsWork);
    let mut meaning = ctrl_c();
    if *meaning == CtrlC::StopsWork {
        *meaning = CtrlC::Exits;
    }
    result
}

/// Waits for the writes that are under way, and lets no other begin. The process may then end.
pub fn finish_writing() {
    std::mem::forget(WRITING.write());
}

fn ctrl_c() -> MutexGuard<'static, CtrlC> {
    CTRL_C.lock().unwrap_or_else(PoisonError::into_inner)
}

fn receive(signal: i32) {
    let mut meaning = ctrl_c();
    match *meaning {
        CtrlC::StopsWork if signal == INTERRUPT => *meaning = CtrlC::StoppedWork(Instant::now()),
        CtrlC::StoppedWork(time) if signal == INTERRUPT && time.elapsed() < crate::budgets::INTERRUPT_ECHO => {}
        _ => {
            let _alone = WRITING.write();
            std::process::exit(128 + signal)
        }
    }
}

/// If this fails, signals still end the process.
fn listen() {
    static LISTENING: Once = Once::new();
    LISTENING.call_once(|| {
        #[cfg(unix)]
        {
            use std::io::IsTerminal;

            use signal_hook::consts::{SIGHUP, SIGTERM};
            // Under `nohup`, which takes the output off the terminal, a hang-up must stay ignored.
            let hang_up = std::io::stderr().is_terminal().then_some(SIGHUP);
            if let Ok(mut signals) =
                signal_hook::iterator::Signals::new([INTERRUPT, SIGTERM].into_iter().chain(hang_up))
            {
                std::thread::spawn(move || signals.forever().for_each(receive));
            }
        }
        #[cfg(windows)]
        ctrlc::set_handler(|| receive(INTERRUPT)).ok();
    });
}
