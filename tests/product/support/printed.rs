//! What a command printed, with assertions that show all of it when they fail.

use std::process::Output;

pub struct Printed {
    arguments: String,
    /// `None` after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Printed {
    pub fn of(arguments: &str, output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { arguments: arguments.into(), code: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert!(self.code == Some(code), "expected exit code {code} from {self}");
        self
    }

    /// On either stream, however its lines are wrapped.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.holds(words), "expected `{words}` from {self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, words: &str) -> Self {
        assert!(!self.holds(words), "expected no `{words}` from {self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("expected JSON ({error}) from {self}"))
    }

    pub(super) fn holds(&self, words: &str) -> bool {
        let unwrapped = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        [&self.stdout, &self.stderr].iter().any(|text| unwrapped(text).contains(&unwrapped(words)))
    }
}

impl std::fmt::Display for Printed {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { arguments, code, stdout, stderr } = self;
        write!(out, "`gpu-repro {arguments}`, which ended with {code:?}\n--- stdout\n{stdout}--- stderr\n{stderr}")
    }
}
