//! Keeps a signal from ending us while temporary files have names.

use std::mem::MaybeUninit;

/// Signals to this thread wait for as long as this lives.
pub(crate) struct Deferred(libc::sigset_t);

#[allow(unsafe_code, reason = "no safe wrapper sets a signal mask")]
impl Deferred {
    pub fn start() -> Self {
        let (mut all, mut before) = (MaybeUninit::zeroed(), MaybeUninit::zeroed());
        // SAFETY: both sets are valid for writing, and all zeros is a valid set.
        unsafe {
            libc::sigfillset(all.as_mut_ptr());
            libc::pthread_sigmask(libc::SIG_BLOCK, all.as_ptr(), before.as_mut_ptr());
            Self(before.assume_init())
        }
    }
}

#[allow(unsafe_code, reason = "no safe wrapper sets a signal mask")]
impl Drop for Deferred {
    fn drop(&mut self) {
        // SAFETY: the set is the one that the system gave us, and the old one is not asked for.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, std::ptr::null_mut()) };
    }
}
