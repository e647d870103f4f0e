//! A worker that keeps the driver open and does nothing else. The first process to open the driver and the last to
//! close it each pay about 0.1 s, which the workers beside this one are spared. It has no context on any card.

use super::child::Worker;
use super::retry::poll;
use super::{Scratch, WorkerError, answer_of, cannot_start};
use crate::model::protocol::{ProbeResult, Request};
use std::time::Duration;

pub struct OpenDriver(Option<Worker>);

impl OpenDriver {
    /// Asks for the cards. Where there are any, the worker that found them stays.
    pub fn probe(scratch: &Scratch, limit: Duration) -> (Result<ProbeResult, WorkerError>, Option<Self>) {
        let mut worker = match Worker::start(scratch, &Request::ProbeAndStay, &[]) {
            Ok(worker) => worker,
            Err(error) => return (Err(WorkerError::Failed(cannot_start(&error))), None),
        };
        let probed = poll(limit, || match serde_json::from_str::<Result<ProbeResult, String>>(&worker.reply()) {
            Ok(Ok(Ok(probed))) => Some(Some(probed)),
            _ => (!worker.is_running()).then_some(None),
        });
        match probed.flatten() {
            Some(probed) => (Ok(Ok(probed)), Some(Self(Some(worker)))),
            None => (answer_of(worker.finish(Duration::ZERO), limit), None),
        }
    }
}

/// Returns once the driver is closed.
impl Drop for OpenDriver {
    fn drop(&mut self) {
        self.0.take().map(|worker| worker.finish(Duration::ZERO));
    }
}
