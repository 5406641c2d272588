//! What we were started with and have since changed, so that the child gets it unchanged.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rustix::process::{Signal, set_parent_process_death_signal};

use crate::input::is_ignored;

static IGNORED_SIGPIPE: AtomicBool = AtomicBool::new(false);

#[allow(
    unsafe_code,
    reason = "Rust's runtime ignores SIGPIPE before `main`, so it must be read earlier"
)]
#[unsafe(link_section = ".init_array")]
#[used]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn remember() {
        IGNORED_SIGPIPE.store(is_ignored(libc::SIGPIPE), Relaxed);
    }
    remember
};

#[allow(unsafe_code, reason = "the only way to run code between fork and exec")]
pub(super) fn prepare_child(command: &mut Command) {
    // SAFETY: the closure makes two system calls, and takes no lock and no memory.
    unsafe {
        command.pre_exec(|| {
            // SIGKILL cannot be forwarded. TERM rather than KILL lets a launcher end its ranks.
            let _ = set_parent_process_death_signal(Some(Signal::TERM));
            if IGNORED_SIGPIPE.load(Relaxed) {
                libc::signal(libc::SIGPIPE, libc::SIG_IGN);
            }
            Ok(())
        });
    }
}
