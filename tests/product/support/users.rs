//! Runs the command as a user whom file modes can stop.

use super::Sandbox;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

/// Ids that are seldom anyone's.
pub const USERS: [u32; 2] = [61_001, 61_002];

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

pub fn set_mode(path: impl AsRef<Path>, mode: u32) {
    std::fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
}

impl Sandbox {
    /// Lets every user run the command, read what is written so far and add to the sandbox's folders.
    pub fn open_to_all(&self) -> &Self {
        let (built, own) = (env!("CARGO_BIN_EXE_gpu-repro"), self.root.path().join("gpu-repro"));
        // The build's folder may be private.
        std::fs::copy(built, own).unwrap();
        self.take_calls();
        let opened = Command::new("chmod").args(["-R", "a+rwX"]).arg(self.root.path()).status().unwrap();
        assert!(opened.success());
        self
    }

    /// Only root can be another user; anyone else stays who they are.
    pub fn command_as(&self, user: u32, arguments: &str) -> Command {
        let mut command = self.other_command(self.root.path().join("gpu-repro").to_str().unwrap());
        command.args(shlex::split(arguments).unwrap());
        if is_root() {
            command.uid(user).gid(user);
        }
        command
    }
}
