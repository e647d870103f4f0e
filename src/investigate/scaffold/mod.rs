//! Drafts a case from what the author has: nothing, a file of kernels, a whole program or a script.

mod arguments;
mod companions;
mod cpp;
mod kernels;
mod launches;
mod programs;
mod ptx;
mod sizes;
#[cfg(test)]
mod tests;
mod types;
mod write;

use crate::case::{self, MAX_FILE_BYTES};
use crate::compile::TranslationUnit;
use crate::model::protocol::Parameter;
use companions::{Companions, Language};
use kernels::Declared;
use launches::Launch;
use regex::Regex;
use std::path::{Path, PathBuf};

const SAMPLE_KERNEL: &str = include_str!("templates/sample.cu");
const HEAD: &str = "title: TODO say in one line what goes wrong\n";
/// More would bury the one that matters.
const MOST_LAUNCHES: usize = 6;

/// What the compiler says of one kernel.
pub enum Signature {
    Known(Vec<Parameter>),
    Refused,
    NoCompiler,
}

/// Takes a unit of one kernel, and chooses its architecture.
pub type Compile<'a> = &'a dyn Fn(&TranslationUnit) -> Signature;

/// Files that are yet to be written.
pub struct Draft {
    pub case: PathBuf,
    /// The case comes last.
    pub files: Vec<(PathBuf, Vec<u8>)>,
    pub notes: Vec<String>,
    pub runs_programs: bool,
}

impl Draft {
    /// `name` may have a folder before it and `.yaml` after it.
    pub fn new(name: &str, from: Option<&Path>, compile: Compile) -> Result<Self, String> {
        let mut draft = Self { case: case_path(name)?, files: Vec::new(), notes: Vec::new(), runs_programs: false };
        let body = match from {
            Some(file) => draft.start_from(file, compile)?,
            None => {
                let kernel = format!("{}.cu", draft.name());
                draft.files.push((draft.folder().join(&kernel), SAMPLE_KERNEL.into()));
                let code = cpp::Code::read(SAMPLE_KERNEL);
                draft.launches(&kernel, &code, kernels::declared(&code), &|_| Signature::NoCompiler)
            }
        };
        draft.files.push((draft.case.clone(), format!("{HEAD}\n{body}").into()));
        Ok(draft)
    }

    pub fn name(&self) -> String {
        self.case.file_stem().unwrap_or_default().to_string_lossy().into()
    }

    pub fn folder(&self) -> &Path {
        self.case.parent().unwrap_or("".as_ref())
    }

    fn start_from(&mut self, file: &Path, compile: Compile) -> Result<String, String> {
        let failed = |why: String| format!("cannot start from {}: {why}", file.display());
        let text = case::decode(&case::read_limited(file, MAX_FILE_BYTES).map_err(failed)?);
        let ending = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        if text.contains('\0') {
            return Err(failed("it is not text; start from its source, or from a script that starts it".into()));
        }
        if ending == "ipynb" {
            return Err(failed("it is a notebook; `jupyter nbconvert --to script` makes a script of it".into()));
        }
        if let Some(interpreter) = programs::interpreter(&ending, &text) {
            let language = if interpreter[0].contains("python") { Language::Python } else { Language::Script };
            let paths = self.adopt(&Companions::of(file, language).map_err(failed)?);
            self.runs_programs = true;
            return Ok(programs::script(&interpreter, &paths));
        }
        let mut companions = Companions::of(file, Language::Cpp).map_err(failed)?;
        if ptx::is_ptx(&text) {
            let launches = ptx::launches(&text, MOST_LAUNCHES).ok_or_else(|| failed("it has no `.entry`".into()))?;
            companions.end_in("ptx");
            return Ok(launches::case(&self.adopt(&companions)[0], &launches));
        }
        let code = cpp::Code::read(&companions.all_text());
        if code.has_main() {
            self.runs_programs = true;
            return Ok(programs::program(&code, &self.adopt(&companions)));
        }
        let declared = kernels::declared(&code);
        if declared.is_empty() {
            let why = "it has no `__global__` function and no main(), and is no script (.py, .sh or `#!`)";
            return Err(failed(why.into()));
        }
        if companions.keep_device_code() {
            self.notes.push("the case has a copy without the host code, which NVRTC does not compile".into());
        }
        let (kernel, headers) = (self.adopt(&companions).swap_remove(0), companions.headers());
        let signature = |name: &str| {
            let (source, headers) = (&companions.main().text, headers.clone());
            let kernels = vec![name];
            compile(&TranslationUnit {
                file_name: "new.cu",
                source,
                headers,
                flags: &[],
                arch: "",
                kernels,
                symbols: Vec::new(),
            })
        };
        Ok(self.launches(&kernel, &code, declared, &signature))
    }

    /// A kernel that the compiler refuses is left out, unless it refuses them all.
    fn launches(
        &mut self,
        file: &str,
        code: &cpp::Code,
        declared: Vec<Declared>,
        signature: &dyn Fn(&str) -> Signature,
    ) -> String {
        let (mut accepted, mut refused) = (Vec::new(), Vec::new());
        for kernel in declared.iter().take(MOST_LAUNCHES) {
            let choices = kernel.launches(code);
            let fits = choices.iter().find_map(|launch| match signature(&launch.kernel) {
                Signature::Known(compiled) => Some(launch.clone().corrected(&compiled)),
                Signature::Refused => None,
                Signature::NoCompiler => Some(launch.clone()),
            });
            fits.map_or_else(|| refused.extend(choices.into_iter().next()), |launch| accepted.push(launch));
        }
        if accepted.is_empty() {
            self.notes.push("the kernels do not compile as they stand; `check` says why".into());
            accepted = std::mem::take(&mut refused);
        }
        let refused = refused.iter().map(|launch: &Launch| launch.kernel.as_str());
        let others: Vec<&str> = refused.chain(declared.iter().skip(MOST_LAUNCHES).map(|one| &*one.name)).collect();
        if !others.is_empty() {
            self.notes.push(format!("no step launches {}", others.join(", ")));
        }
        launches::case(file, &accepted)
    }

    /// The files' paths as the case spells them. They are copied where they cannot be used as they lie.
    fn adopt(&mut self, companions: &Companions) -> Vec<String> {
        let folder = self.folder().to_path_buf();
        if let Some(paths) = companions.paths_from(&folder) {
            return paths;
        }
        let copies = companions.copies(&format!("{}-files", self.name()));
        self.files.extend(copies.iter().map(|(path, bytes)| (folder.join(path), bytes.clone())));
        copies.into_iter().map(|(path, _)| path).collect()
    }
}

fn case_path(name: &str) -> Result<PathBuf, String> {
    let path = PathBuf::from(if case::is_case_file(name.as_ref()) { name.into() } else { format!("{name}.yaml") });
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let is_plain = stem.chars().all(|c| c.is_alphanumeric() || "-_. ".contains(c));
    if !is_plain || !stem.starts_with(char::is_alphanumeric) {
        return Err(format!(
            "`{name}` cannot name a case: start with a letter or a digit, and go on with those, - or _"
        ));
    }
    let twin = ["yaml", "yml"].map(|ending| path.with_extension(ending)).into_iter().find(|twin| twin.exists());
    twin.map_or(Ok(path), |twin| Err(write::exists(&twin)))
}

fn pattern(regex: &str) -> Regex {
    Regex::new(regex).expect("the pattern is fixed")
}

/// Text as one YAML value, also inside `[…]`.
fn yaml_word(text: &str) -> String {
    let is_plain = text.chars().all(|c| c.is_alphanumeric() || "_-./$=<>".contains(c))
        && text.contains(char::is_alphabetic)
        && !text.starts_with('>')
        && !text.eq_ignore_ascii_case("null");
    if is_plain { text.into() } else { serde_json::Value::from(text).to_string() }
}

fn yaml_list(words: &[String]) -> String {
    format!("[{}]", words.iter().map(|word| yaml_word(word)).collect::<Vec<_>>().join(", "))
}
