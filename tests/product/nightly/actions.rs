//! Plays a job of a workflow in a sandbox: its `run:` steps for real, and its uploads into a folder that
//! `tests/fixtures/gh` serves. Only the build is left out. An expression that is not known here fails the test.

use crate::runner::Need;
use crate::support::{Printed, Sandbox, tools};
use regex::{Captures, Regex};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// One repository's artifacts.
pub struct Actions {
    store: tempfile::TempDir,
    pub artifacts: Vec<Value>,
}

pub struct Job {
    /// The exit code of each step that failed.
    pub failures: Vec<i32>,
    pub log: String,
}

pub fn workflow(name: &str) -> Value {
    let path = tools::in_repository(&format!(".github/workflows/{name}.yml"));
    serde_yaml::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

fn matching(sandbox: &Sandbox, pattern: &str) -> Vec<PathBuf> {
    glob::glob(sandbox.path(pattern).to_str().unwrap()).unwrap().map(Result::unwrap).collect()
}

fn holds(condition: &Value, sandbox: &Sandbox, is_green: bool) -> bool {
    let Some(condition) = condition.as_str() else { return is_green };
    let known = Regex::new(r"^(\$\{\{ !cancelled\(\) && )?hashFiles\('(.*)'\) != ''( \}\})?$").unwrap();
    let parts = known.captures(condition).unwrap_or_else(|| panic!("cannot evaluate `{condition}`"));
    (is_green || parts.get(1).is_some()) && !matching(sandbox, &parts[2]).is_empty()
}

fn expand(text: &Value, matrix: &Value) -> String {
    let expression = Regex::new(r"\$\{\{ (.*?) \}\}").unwrap();
    let value = |found: &Captures| match found[1].split_once('.') {
        Some(("matrix", key)) => matrix[key].as_str().unwrap_or_default().to_string(),
        Some(("github", "run_attempt" | "token")) => "1".into(),
        _ => panic!("cannot evaluate `{}`", &found[0]),
    };
    expression.replace_all(text.as_str().unwrap_or_default(), value).into()
}

impl Actions {
    pub fn new() -> Self {
        Need::Jq.assert_declared();
        Need::Zip.assert_declared();
        Self { store: tempfile::tempdir().unwrap(), artifacts: Vec::new() }
    }

    pub fn archive(&self, id: usize) -> PathBuf {
        self.store.path().join(format!("{id}.zip"))
    }

    pub fn play(&mut self, sandbox: &Sandbox, file: &str, job: &str, matrix: &Value) -> Job {
        // As a checkout would.
        ["night", "nights"].iter().for_each(|folder| _ = std::fs::remove_dir_all(sandbox.path(folder)));
        _ = std::os::unix::fs::symlink(tools::in_repository(".github"), sandbox.path(".github"));
        sandbox.write("summary.md", "");
        let pages: String = self.artifacts.rchunks(2).map(|page| json!({ "artifacts": page }).to_string()).collect();
        std::fs::write(self.store.path().join("pages.json"), pages + r#"{"artifacts":[]}"#).unwrap();

        let mut played = Job { failures: Vec::new(), log: String::new() };
        for step in workflow(file)["jobs"][job]["steps"].as_array().unwrap() {
            if step["name"] == "Build" || !holds(&step["if"], sandbox, played.failures.is_empty()) {
                continue;
            }
            if step["run"].is_string() {
                let printed = self.run(sandbox, step, matrix);
                played.failures.extend(Some(printed.code.unwrap()).filter(|code| *code != 0));
                played.log += &format!("{printed}\n");
            } else if step["uses"].as_str().unwrap().starts_with("actions/upload-artifact@") {
                self.upload(sandbox, &step["with"], matrix);
            }
        }
        played
    }

    fn run(&self, sandbox: &Sandbox, step: &Value, matrix: &Value) -> Printed {
        let script = step["run"].as_str().unwrap();
        assert!(!script.contains("${{"), "a value must reach a script as a variable, never as code: {script}");
        let built = Path::new(env!("CARGO_BIN_EXE_gpu-repro")).parent().unwrap();
        let path = format!("{}:{}:/usr/bin:/bin", built.display(), tools::in_repository("tests/fixtures/gh").display());
        let mut bash = sandbox.other_command("bash");
        bash.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script]).env("ARTIFACTS", self.store.path());
        bash.envs([("GITHUB_STEP_SUMMARY", "summary.md"), ("GITHUB_REPOSITORY", "o/r"), ("GITHUB_REF_NAME", "main")]);
        bash.envs(step["env"].as_object().into_iter().flatten().map(|(name, value)| (name, expand(value, matrix))));
        Printed::of(script, bash.env("PATH", path).output().unwrap())
    }

    /// A lone folder is the archive's root. Several paths keep their places.
    fn upload(&mut self, sandbox: &Sandbox, with: &Value, matrix: &Value) {
        let (id, paths) = (self.artifacts.len(), with["path"].as_str().unwrap());
        let mut zip = sandbox.other_command("zip");
        zip.arg("-qr").arg(self.archive(id));
        if sandbox.path(paths).is_dir() {
            zip.current_dir(sandbox.path(paths)).arg(".");
        } else {
            let found: Vec<_> = paths.lines().flat_map(|pattern| matching(sandbox, pattern)).collect();
            zip.args(found.iter().map(|path| path.strip_prefix(sandbox.path("")).unwrap()));
        }
        Printed::of("zip", zip.output().unwrap()).exits(0);
        self.artifacts.push(json!({
            "id": id, "name": expand(&with["name"], matrix), "expired": false, "created_at": format!("{id:04}"),
            "workflow_run": { "head_branch": "main", "repository_id": 1, "head_repository_id": 1 },
        }));
    }
}

impl Job {
    #[track_caller]
    pub fn fails_with(self, codes: &[i32]) -> Self {
        assert_eq!(self.failures, codes, "{}", self.log);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.log.contains(words), "expected `{words}` from {}", self.log);
        self
    }
}
