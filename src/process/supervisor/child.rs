//! One worker process, from its start until it is reaped.

use super::family::{self, Family};
use super::{Scratch, interrupt};
use crate::model::protocol::{Output, Request, WORKER_FLAG};
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

const SHORTEST_POLL: Duration = Duration::from_millis(1);
const LONGEST_POLL: Duration = Duration::from_millis(20);
/// A driver can take seconds to tear down a large context.
const TIME_TO_DIE: Duration = Duration::from_secs(20);
/// A program that left the worker's process group can hold its pipes open for ever.
const TIME_TO_DRAIN: Duration = Duration::from_secs(2);
/// A scheduler signals a job's processes one by one, and may come to the worker first.
const TIME_FOR_OUR_SIGNAL: Duration = Duration::from_secs(2);

pub enum End {
    Exited(ExitStatus),
    /// Not by its own doing, nor by ours.
    EndedFromOutside(ExitStatus),
    /// At its deadline, or after an interrupt.
    Killed,
    Unkillable,
}

pub struct Finished {
    pub end: End,
    pub reply: String,
    pub stdout: Output,
    pub stderr: Output,
}

/// This executable again, which takes the end of its standard input as its parent's death.
pub fn command(role: &str) -> io::Result<Command> {
    let path = std::env::current_exe()?;
    // On Linux, this still works after a rebuild has replaced the file.
    let mut command = Command::new(if path.exists() { path } else { "/proc/self/exe".into() });
    command.arg(role).stdin(Stdio::piped());
    Ok(command)
}

pub fn run(
    scratch: &Scratch,
    request: &Request,
    variables: &[(String, OsString)],
    limit: Duration,
) -> io::Result<Finished> {
    let (folder, line) = (scratch.folder()?, serde_json::to_string(request)? + "\n");
    let reply = folder.path().join("reply");
    let mut command = command(WORKER_FLAG)?;
    family::detach(command.arg(&reply).envs(variables.iter().cloned()).stdout(Stdio::piped()).stderr(Stdio::piped()));
    let mut child = command.spawn()?;
    // The worker does nothing until it has its request, so nothing escapes the family.
    let family = Family::of(&child)?;
    let outputs = [child.stdout.take().map(capture), child.stderr.take().map(capture)];
    // A worker that died at once is reported by its exit status.
    _ = child.stdin.as_mut().map(|input| input.write_all(line.as_bytes()));
    let exited = poll(limit, || match child.try_wait() {
        Ok(None) if !interrupt::happened() => None,
        status => Some(status.ok().flatten()),
    });
    // Also after a clean exit: a program may have left children.
    family.kill();
    let end = exited.flatten().map_or_else(|| kill(&mut child), end_of);
    let [stdout, stderr] = outputs.map(|output| {
        let captured = output.and_then(|output| output.recv_timeout(TIME_TO_DRAIN).ok());
        captured.unwrap_or(Output { text: String::new(), truncated: true })
    });
    let reply = String::from_utf8_lossy(&std::fs::read(reply).unwrap_or_default()).into_owned();
    Ok(Finished { end, reply, stdout, stderr })
}

fn kill(child: &mut Child) -> End {
    _ = child.kill();
    poll(TIME_TO_DIE, || child.try_wait().transpose()).map_or(End::Unkillable, |_| End::Killed)
}

fn end_of(status: ExitStatus) -> End {
    if !family::was_ended_from_outside(status) {
        return End::Exited(status);
    }
    poll(TIME_FOR_OUR_SIGNAL, || interrupt::happened().then_some(End::Killed)).unwrap_or(End::EndedFromOutside(status))
}

fn capture(stream: impl Read + Send + 'static) -> Receiver<Output> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(Output::capture(stream)));
    receiver
}

/// Asks less often as time passes, which adds at most 0.2% to a long wait.
fn poll<T>(limit: Duration, mut ask: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        let (waited, answer) = (start.elapsed(), ask());
        if answer.is_some() || waited > limit {
            return answer;
        }
        std::thread::sleep((waited / 500).clamp(SHORTEST_POLL, LONGEST_POLL));
    }
}
