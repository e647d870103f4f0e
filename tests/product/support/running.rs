//! A command in the background, and what it may leave behind.

use super::{Printed, Sandbox};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use sha2::{Digest, Sha256};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Output};
use std::time::{Duration, Instant};
use tempfile::NamedTempFile;

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// Gives whether it came true.
fn eventually(mut is_true: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !is_true() {
        if start.elapsed() > PATIENCE {
            return false;
        }
        std::thread::sleep((start.elapsed() / 50).max(Duration::from_millis(1)));
    }
    true
}

pub struct Running {
    child: Child,
    arguments: String,
    outputs: [NamedTempFile; 2],
}

impl Running {
    /// In a process group of its own, as a shell would start it.
    pub fn start(mut command: Command) -> Self {
        let outputs = [(); 2].map(|()| NamedTempFile::new().unwrap());
        command.process_group(0).stdout(outputs[0].reopen().unwrap()).stderr(outputs[1].reopen().unwrap());
        let arguments = command.get_args().map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
        Self { child: command.spawn().unwrap(), arguments, outputs }
    }

    pub fn printed(&self) -> Printed {
        self.printed_with(Default::default())
    }

    fn printed_with(&self, status: std::process::ExitStatus) -> Printed {
        let [stdout, stderr] = self.outputs.each_ref().map(|file| std::fs::read(file).unwrap());
        Printed::of(&self.arguments, Output { status, stdout, stderr })
    }

    #[track_caller]
    pub fn until(self, is_true: impl FnMut() -> bool) -> Self {
        assert!(eventually(is_true), "gave up waiting beside {}", self.printed());
        self
    }

    #[track_caller]
    pub fn until_it_says(self, words: &str) -> Self {
        eventually(|| self.printed().holds(words));
        self.printed().says(words);
        self
    }

    /// A terminal sends Ctrl-C to the whole group.
    pub fn signal(self, signal: Signal) -> Self {
        let send = if signal == Signal::INT { kill_process_group } else { kill_process };
        send(Pid::from_child(&self.child), signal).unwrap();
        self
    }

    #[track_caller]
    pub fn end(mut self) -> Printed {
        assert!(eventually(|| self.child.try_wait().unwrap().is_some()), "no end to {}", self.printed());
        let status = self.child.wait().unwrap();
        self.printed_with(status).never_says("panicked at")
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// One that works in a sandbox, and so comes from the test that made it.
#[derive(Debug)]
pub struct Process {
    pub id: Pid,
    pub arguments: String,
}

impl Process {
    pub fn is_worker(&self) -> bool {
        self.arguments.contains("--gpu-repro-worker")
    }

    pub fn peak_memory_in_mib(&self) -> Option<u64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.id)).ok()?;
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"))?;
        Some(peak.trim().parse::<u64>().ok()? >> 10)
    }
}

impl Sandbox {
    pub fn start(&self, arguments: &str) -> Running {
        Running::start(self.command(arguments))
    }

    pub fn processes(&self) -> Vec<Process> {
        let root = self.root.path().canonicalize().unwrap();
        let found = std::fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| {
            let id = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            std::fs::read_link(entry.path().join("cwd")).ok().filter(|folder| folder.starts_with(&root))?;
            Some(Process { id, arguments: std::fs::read_to_string(entry.path().join("cmdline")).ok()? })
        });
        found.collect()
    }

    /// That of the fixture's first card.
    pub fn card_lock(&self) -> PathBuf {
        let serial = format!("{:016x}", self.serial());
        let uuid = format!("GPU-f0f0f0f0-f0f0-f0f0-{}-{}", &serial[..4], &serial[4..]);
        format!("/tmp/gpu-repro-{}.lock", hex::encode(&Sha256::digest(uuid)[..8])).into()
    }

    /// No process, lock or temporary file. After a kill, the sweeper needs a moment.
    #[track_caller]
    pub fn assert_nothing_is_left(&self) {
        assert!(eventually(|| self.processes().is_empty()), "left running: {:#?}", self.processes());
        let named = |name| glob::glob(&format!("{}/*/**/{name}", self.root.path().display())).unwrap().flatten();
        let files = self.temporary_files().into_iter().chain(named(".lock")).chain(named(".tmp*"));
        let files: Vec<_> = files.chain(Some(self.card_lock()).filter(|lock| lock.exists())).collect();
        assert!(files.is_empty(), "left behind: {files:#?}");
    }
}
