//! The child process: the only one that touches CUDA, NVML or NVRTC. It never sees what is expected.

mod action;
mod affinity;
mod channel;
mod context;
mod driver;
mod execute;
mod fill;
mod graph;
mod host_memory;
mod memory;
mod nvml;
mod nvrtc;
mod probe;
mod program;
mod step;
mod support;
mod watch;

use crate::protocol::{CANNOT_REPORT, Request, WORKER_FLAG};
use channel::Channel;
use std::io;
use std::path::Path;
use std::time::Duration;

/// Does the worker's job and exits, if this process was started as one.
pub fn serve_if_asked() {
    let mut args = std::env::args_os().skip(1);
    if args.next().is_none_or(|first| first != WORKER_FLAG) {
        return;
    }
    let served = serve(Path::new(&args.next().unwrap_or_default()));
    if let Err(error) = &served {
        eprintln!("the worker cannot talk to its parent: {error}");
    }
    std::process::exit(if served.is_ok() { 0 } else { CANNOT_REPORT });
}

fn serve(reply: &Path) -> io::Result<()> {
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    let request: Request = serde_json::from_str(&line)?;
    let open = || {
        std::thread::spawn(die_with_parent);
        Channel::create(reply)
    };
    match request {
        Request::Probe => open()?.answer(&probe::probe()),
        Request::InspectCompiler(library) => open()?.answer(&nvrtc::inspect(&library)),
        Request::Compile(request) => open()?.answer(&nvrtc::compile(&request)?),
        Request::Execute(task) => execute::execute(&task, open()?),
        Request::Sweep(folder) => {
            sweep(&folder);
            Ok(())
        }
    }
}

fn wait_for_parents_end() {
    _ = io::copy(&mut io::stdin(), &mut io::sink());
}

fn die_with_parent() {
    wait_for_parents_end();
    #[cfg(unix)]
    if rustix::process::getpgrp() == rustix::process::getpid() {
        _ = rustix::process::kill_current_process_group(rustix::process::Signal::KILL);
    }
    std::process::abort();
}

/// A dying worker can still be writing into the folder, so one try may not be enough.
fn sweep(folder: &Path) {
    // A scheduler ends a job by signalling all its processes; this one is about to end anyway.
    _ = ctrlc::set_handler(|| {});
    wait_for_parents_end();
    for _ in 0..50 {
        if std::fs::remove_dir_all(folder).is_ok() || !folder.exists() {
            return;
        }
        std::thread::sleep(Duration::from_millis(100));
    }
}
