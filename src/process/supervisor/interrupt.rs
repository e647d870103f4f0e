//! Ctrl-C and SIGTERM, which stop a run between two of its writes.

use signal_hook::consts::signal::*;
use signal_hook::flag;
use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Once};

/// What a shell reports for a process that Ctrl-C ended.
pub const EXIT_CODE: u8 = 130;

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// A second signal ends the process at once; its workers and its sweeper notice and clean up.
pub fn listen() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        for signal in signals() {
            _ = flag::register_conditional_shutdown(signal, EXIT_CODE.into(), Arc::clone(&INTERRUPTED));
            _ = flag::register(signal, Arc::clone(&INTERRUPTED));
        }
        // A write past `ulimit -f` then fails like one to a full disk, instead of ending the process.
        #[cfg(unix)]
        ignore(SIGXFSZ);
    });
}

pub fn happened() -> bool {
    INTERRUPTED.load(Ordering::SeqCst)
}

/// For a process that must outlive the signal with which a scheduler ends all of a job.
pub(super) fn ignore_all() {
    signals().into_iter().for_each(ignore);
}

fn ignore(signal: c_int) {
    _ = flag::register(signal, Arc::default());
}

#[cfg(unix)]
fn signals() -> Vec<c_int> {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    let is_under_nohup = ignored.is_some_and(|mask| mask & (1 << (SIGHUP - 1)) != 0);
    [SIGINT, SIGTERM].into_iter().chain((!is_under_nohup).then_some(SIGHUP)).collect()
}

/// The C runtime raises these for Ctrl-C, and for Ctrl-Break or the closing of the console.
#[cfg(windows)]
fn signals() -> Vec<c_int> {
    vec![SIGINT, SIGBREAK]
}
