//! One worker process, from its start until it is reaped.

use super::interrupt;
use super::process_group::{self, ProcessGroup};
use super::retry::poll;
use super::temporary::Scratch;
use crate::model::protocol::{CANNOT_REPORT, Output, Request, WORKER_FLAG};
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::process::{Child, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

/// A driver can take seconds to tear down a large context.
const KILL_TIMEOUT: Duration = Duration::from_secs(20);
/// A program that left the worker's process group can hold its pipes open for ever.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(2);
/// A scheduler signals a job's processes one by one, and may reach the worker before this process.
const SIGNAL_GRACE_PERIOD: Duration = Duration::from_secs(2);

pub enum Termination {
    Exited(ExitStatus),
    /// For a reason that has nothing to do with its request, such as the OOM killer or a full disk.
    Aborted(String),
    /// At its deadline, or after an interrupt.
    Killed,
    /// It survived the kill, so it is stuck in the driver.
    Unkillable,
}

pub struct WorkerExit {
    pub termination: Termination,
    pub reply: String,
    pub stdout: Output,
    pub stderr: Output,
}

pub fn run(
    scratch: &Scratch,
    request: &Request,
    variables: &[(String, OsString)],
    limit: Duration,
) -> io::Result<WorkerExit> {
    let (folder, line) = (scratch.folder()?, serde_json::to_string(request)? + "\n");
    let reply = folder.path().join("reply");
    let mut command = process_group::own_executable(WORKER_FLAG)?;
    command.arg(&reply).envs(variables.iter().cloned()).stdout(Stdio::piped()).stderr(Stdio::piped());
    process_group::detach(&mut command);
    let mut child = command.spawn()?;
    // The worker does nothing until it has its request, so nothing escapes the group.
    let group = ProcessGroup::of(&child)?;
    let outputs = [child.stdout.take().map(capture), child.stderr.take().map(capture)];
    // A worker that died at once is reported by its exit status.
    _ = child.stdin.as_mut().map(|input| input.write_all(line.as_bytes()));
    let exited = poll(limit, || match child.try_wait() {
        Ok(None) if !interrupt::happened() => None,
        status => Some(status.ok().flatten()),
    });
    // Also after a clean exit: a program may have left children.
    group.kill();
    let termination = exited.flatten().map_or_else(|| kill(&mut child), classify);
    let [stdout, stderr] = outputs.map(|output| {
        let captured = output.and_then(|output| output.recv_timeout(DRAIN_TIMEOUT).ok());
        captured.unwrap_or(Output { text: String::new(), truncated: true })
    });
    let reply = String::from_utf8_lossy(&std::fs::read(reply).unwrap_or_default()).into_owned();
    let cannot_report = matches!(termination, Termination::Exited(status) if status.code() == Some(CANNOT_REPORT));
    let termination = if cannot_report {
        Termination::Aborted(Scratch::unusable(stderr.tail().lines().last().unwrap_or_default()))
    } else {
        termination
    };
    Ok(WorkerExit { termination, reply, stdout, stderr })
}

fn kill(child: &mut Child) -> Termination {
    _ = child.kill();
    poll(KILL_TIMEOUT, || child.try_wait().transpose()).map_or(Termination::Unkillable, |_| Termination::Killed)
}

fn classify(status: ExitStatus) -> Termination {
    if !process_group::was_ended_from_outside(status) {
        return Termination::Exited(status);
    }
    let why = format!(
        "the worker was ended from outside ({status}): by a user, a limit of the system or a lack of host memory"
    );
    poll(SIGNAL_GRACE_PERIOD, || interrupt::happened().then_some(Termination::Killed))
        .unwrap_or(Termination::Aborted(why))
}

fn capture(stream: impl Read + Send + 'static) -> Receiver<Output> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(Output::capture(stream)));
    receiver
}
