//! Waiting for what the system gives no event for.

use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

const MIN_INTERVAL: Duration = Duration::from_millis(1);
const MAX_INTERVAL: Duration = Duration::from_millis(20);
const DENIED_TIMEOUT: Duration = Duration::from_secs(1);
const ERROR_SHARING_VIOLATION: i32 = 32;

/// `None` at the limit. The interval grows with the time waited, so it adds at most 0.2% to a long wait.
pub fn poll<T>(limit: Duration, mut ask: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        let (waited, answer) = (start.elapsed(), ask());
        if answer.is_some() || waited > limit {
            return answer;
        }
        std::thread::sleep((waited / 500).clamp(MIN_INTERVAL, MAX_INTERVAL));
    }
}

pub fn retry_while_denied<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let is_denied = |error: &io::Error| {
        error.kind() == ErrorKind::PermissionDenied
            || (cfg!(windows) && error.raw_os_error() == Some(ERROR_SHARING_VIOLATION))
    };
    let unless_denied = || Some(attempt()).filter(|result| !result.as_ref().is_err_and(is_denied));
    poll(DENIED_TIMEOUT, unless_denied).unwrap_or_else(attempt)
}
