//! Starts worker processes, holds them to a deadline, and leaves nothing of them behind.

mod child;
mod family;
pub mod interrupt;
mod lock;
mod scratch;
mod sweeper;
mod temporary;

pub use lock::FileLock;
pub use scratch::Scratch;
pub use sweeper::sweep_if_asked;
pub use temporary::{Temporary, rename, write_whole};

use crate::model::protocol::{
    CANNOT_REPORT, Ending, FIRST_PASS_MARK, Observation, Obstacle, Process, Request, TMP, Task,
};
use child::{End, Finished};
use serde::de::DeserializeOwned;
use std::ffi::OsString;
use std::io;
use std::process::ExitStatus;
use std::time::Duration;

/// Why a question to a worker got no answer.
#[derive(Debug)]
pub enum WorkerError {
    /// The worker's own reply.
    Refused(String),
    /// It crashed, hung or could not start.
    Failed(String),
}

impl std::fmt::Display for WorkerError {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (Self::Refused(why) | Self::Failed(why)) = self;
        why.fmt(out)
    }
}

/// Puts a request that has one answer to a fresh worker.
pub fn ask<T: DeserializeOwned>(scratch: &Scratch, request: &Request, limit: Duration) -> Result<T, WorkerError> {
    let failed = |why| WorkerError::Failed(why);
    let finished = child::run(scratch, request, &[], limit).map_err(|error| failed(cannot_start(&error)))?;
    match serde_json::from_str::<Result<T, String>>(&finished.reply) {
        Ok(answer) => answer.map_err(WorkerError::Refused),
        Err(_) => Err(failed(match finished.end {
            End::Exited(status) if status.code() == Some(CANNOT_REPORT) => cannot_report(&finished),
            End::Exited(status) => format!("the worker ended with {status}\n{}", finished.stderr.tail()).trim().into(),
            End::EndedFromOutside(status) => ended_from_outside(status),
            End::Killed | End::Unkillable => format!("the worker gave no answer in {} s", limit.as_secs()),
        })),
    }
}

/// Runs one job in a fresh process. After an interrupt, the result must not be judged.
pub fn execute(scratch: &Scratch, task: Task) -> Process {
    let limit = Duration::from_secs_f64(task.job.timeout);
    let finished = scratch.folder().and_then(|jit_cache| {
        let tmp = task.tmp_dir.to_string_lossy();
        let own =
            [("CUDA_VISIBLE_DEVICES", task.card.uuid.clone().into()), ("CUDA_CACHE_PATH", jit_cache.path().into())];
        let of_case = task.job.env.iter().map(|(name, value)| (name.as_str(), value.replace(TMP, &tmp).into()));
        let variables: Vec<(String, OsString)> =
            own.into_iter().chain(of_case).map(|(name, value)| (name.into(), value)).collect();
        child::run(scratch, &Request::Execute(task.into()), &variables, limit)
    });
    finished.map_or_else(
        |error| Process { obstacle: Some(Obstacle::Failed(cannot_start(&error))), ..Process::new(Ending::Crashed) },
        account,
    )
}

fn cannot_start(error: &io::Error) -> String {
    format!("cannot start a worker, with its files in {}: {error}", std::env::temp_dir().display())
}

fn cannot_report(finished: &Finished) -> String {
    let cause = finished.stderr.tail().lines().last().unwrap_or_default();
    format!("cannot use the temporary folder {}: {cause}", std::env::temp_dir().display())
}

fn ended_from_outside(status: ExitStatus) -> String {
    format!("the worker was ended from outside ({status}): by a user, a limit of the system or a lack of host memory")
}

fn account(finished: Finished) -> Process {
    let mut process = Process::new(Ending::Crashed);
    let mut closed = false;
    // A kill can cut the last line short.
    for observation in finished.reply.lines().map_while(|line| serde_json::from_str(line).ok()) {
        closed = matches!(observation, Observation::Finished);
        process.absorb(observation);
    }
    match finished.end {
        End::Exited(status) if status.success() && closed => process.ending = Ending::Completed,
        End::Exited(status) if status.success() => {
            process.obstacle = Some(Obstacle::Failed("the worker exited with 0 before its closing message".into()));
        }
        End::Exited(status) if status.code() == Some(CANNOT_REPORT) => {
            process.obstacle = Some(Obstacle::Failed(cannot_report(&finished)));
        }
        End::EndedFromOutside(status) => process.obstacle = Some(Obstacle::Failed(ended_from_outside(status))),
        End::Exited(status) => process.status = Some(status.to_string()),
        End::Killed => process.ending = Ending::Timeout,
        End::Unkillable => {
            process.ending = Ending::Timeout;
            let why = "the worker passed its deadline and outlived a kill, so it is stuck in the driver; \
                       the card may need a reset";
            process.obstacle = Some(Obstacle::Failed(why.into()));
        }
    }
    (process.stdout, process.stderr) = (finished.stdout, finished.stderr);
    if let Some(end) = process.stdout.text.find(FIRST_PASS_MARK) {
        process.stdout.text.truncate(end);
        process.stdout.truncated = false;
    }
    process
}
