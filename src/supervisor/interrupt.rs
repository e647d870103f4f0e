//! Ctrl-C and SIGTERM, which stop a run between two of its writes.

use std::sync::atomic::{AtomicBool, Ordering};

/// What a shell reports for a process that Ctrl-C ended.
pub const EXIT_CODE: u8 = 130;

static HAPPENED: AtomicBool = AtomicBool::new(false);

/// A second signal ends the process at once; its workers notice and clean up.
pub fn listen() {
    // Only fails where the host program has a handler of its own.
    _ = ctrlc::set_handler(|| {
        if HAPPENED.swap(true, Ordering::SeqCst) {
            std::process::exit(EXIT_CODE.into());
        }
    });
}

pub fn happened() -> bool {
    HAPPENED.load(Ordering::SeqCst)
}
