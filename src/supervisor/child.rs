//! One worker process, from its start until it is reaped.

use super::{Scratch, interrupt};
use crate::protocol::{Output, Request, WORKER_FLAG};
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(1);
/// A driver can take seconds to tear down a large context.
const TIME_TO_DIE: Duration = Duration::from_secs(20);
/// A program that left the worker's process group can hold its pipes open for ever.
const TIME_TO_DRAIN: Duration = Duration::from_secs(2);

pub enum End {
    Exited(ExitStatus),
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

/// The worker reads its request from standard input, and takes the end of that as its parent's death.
/// It has a process group of its own, so that Ctrl-C reaches only the parent.
pub fn spawn(request: &Request, configure: impl FnOnce(&mut Command)) -> io::Result<Child> {
    let line = serde_json::to_string(request)? + "\n";
    let mut command = Command::new(own_executable()?);
    command.arg(WORKER_FLAG).stdin(Stdio::piped());
    platform::detach(&mut command);
    configure(&mut command);
    let mut child = command.spawn()?;
    // A worker that died at once is reported by its exit status.
    _ = child.stdin.as_mut().map(|input| input.write_all(line.as_bytes()));
    Ok(child)
}

/// On Linux, this still works after a rebuild has replaced the file.
fn own_executable() -> io::Result<std::path::PathBuf> {
    std::env::current_exe().map(|path| if path.exists() { path } else { "/proc/self/exe".into() })
}

pub fn run(
    scratch: &Scratch,
    request: &Request,
    variables: &[(String, OsString)],
    limit: Duration,
) -> io::Result<Finished> {
    let folder = scratch.folder()?;
    let reply = folder.path().join("reply");
    let mut child = spawn(request, |command| {
        command.arg(&reply).envs(variables.iter().cloned()).stdout(Stdio::piped()).stderr(Stdio::piped());
    })?;
    let family = platform::Family::of(&child);
    let outputs = [child.stdout.take().map(capture), child.stderr.take().map(capture)];
    let deadline = Instant::now() + limit;
    let exited = wait(&mut child, || Instant::now() > deadline || interrupt::happened());
    // Also after a clean exit: a program may have left children.
    family.kill();
    let end = exited.map(End::Exited).unwrap_or_else(|| {
        _ = child.kill();
        let deadline = Instant::now() + TIME_TO_DIE;
        wait(&mut child, || Instant::now() > deadline).map_or(End::Unkillable, |_| End::Killed)
    });
    let [stdout, stderr] = outputs.map(|output| {
        let captured = output.and_then(|output| output.recv_timeout(TIME_TO_DRAIN).ok());
        captured.unwrap_or(Output { text: String::new(), truncated: true })
    });
    let reply = String::from_utf8_lossy(&std::fs::read(reply).unwrap_or_default()).into_owned();
    Ok(Finished { end, reply, stdout, stderr })
}

fn capture(stream: impl Read + Send + 'static) -> Receiver<Output> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(Output::capture(stream)));
    receiver
}

fn wait(child: &mut Child, give_up: impl Fn() -> bool) -> Option<ExitStatus> {
    loop {
        match child.try_wait() {
            Ok(None) if !give_up() => std::thread::sleep(POLL),
            status => return status.ok().flatten(),
        }
    }
}

#[cfg(unix)]
mod platform {
    use rustix::process::{Pid, Signal, kill_process_group};
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command};

    pub fn detach(command: &mut Command) {
        command.process_group(0);
    }

    /// A worker and all that it started.
    pub struct Family(Pid);

    impl Family {
        pub fn of(child: &Child) -> Self {
            Self(Pid::from_child(child))
        }

        pub fn kill(self) {
            _ = kill_process_group(self.0, Signal::KILL);
        }
    }
}

#[cfg(windows)]
mod platform {
    use std::os::windows::{io::AsRawHandle, process::CommandExt};
    use std::process::{Child, Command};
    use win32job::{ExtendedLimitInfo, Job};

    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

    pub fn detach(command: &mut Command) {
        command.creation_flags(CREATE_NEW_PROCESS_GROUP);
    }

    /// A job object, which ends its processes when its handle closes, also at the parent's death.
    pub struct Family(Option<Job>);

    impl Family {
        pub fn of(child: &Child) -> Self {
            let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close()).ok();
            Self(job.filter(|job| job.assign_process(child.as_raw_handle() as isize).is_ok()))
        }

        pub fn kill(self) {
            drop(self.0);
        }
    }
}
