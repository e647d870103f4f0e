//! Drafts a case from what the author has: nothing, a file of kernels, a whole program or a script.

mod arguments;
mod case_text;
mod cpp;
mod kernels;
mod launch;
mod ptx;
mod sizes;
mod source_files;
#[cfg(test)]
mod tests;
mod types;
mod write;

use crate::case::{self, MAX_FILE_BYTES};
use crate::compile::TranslationUnit;
use crate::model::protocol::Parameter;
use kernels::KernelDeclaration;
use launch::LaunchGuess;
use source_files::{Language, SourceFiles};
use std::path::{Path, PathBuf};

const SAMPLE_KERNEL: &str = include_str!("templates/sample.cu");
const TITLE_LINE: &str = "title: TODO say in one line what goes wrong\n";
/// More would bury the one that matters.
const MAX_LAUNCHES: usize = 6;

/// What the compiler says of one kernel.
pub enum SignatureLookup {
    Known(Vec<Parameter>),
    Refused,
    NoCompiler,
}

/// Compiles a translation unit that names one kernel, for an architecture of its own choosing.
pub type LookUpSignature<'a> = &'a dyn Fn(&TranslationUnit) -> SignatureLookup;

/// A new case and its files, not yet written.
pub struct CaseDraft {
    pub case: PathBuf,
    /// The case comes last.
    pub files: Vec<(PathBuf, Vec<u8>)>,
    pub notes: Vec<String>,
    pub runs_programs: bool,
}

impl CaseDraft {
    /// `name` may have a folder before it and `.yaml` after it.
    pub fn new(name: &str, from: Option<&Path>, look_up: LookUpSignature) -> Result<Self, String> {
        let mut draft = Self { case: case_path(name)?, files: Vec::new(), notes: Vec::new(), runs_programs: false };
        let body = match from {
            Some(file) => draft.start_from(file, look_up)?,
            None => {
                let kernel = format!("{}.cu", draft.name());
                draft.files.push((draft.folder().join(&kernel), SAMPLE_KERNEL.into()));
                let code = cpp::Code::read(SAMPLE_KERNEL);
                draft.launches(&kernel, &code, kernels::declared(&code), &|_| SignatureLookup::NoCompiler)
            }
        };
        draft.files.push((draft.case.clone(), format!("{TITLE_LINE}\n{body}").into()));
        Ok(draft)
    }

    pub fn name(&self) -> String {
        self.case.file_stem().unwrap_or_default().to_string_lossy().into()
    }

    pub fn folder(&self) -> &Path {
        self.case.parent().unwrap_or("".as_ref())
    }

    fn start_from(&mut self, file: &Path, look_up: LookUpSignature) -> Result<String, String> {
        let failed = |why: String| format!("cannot start from {}: {why}", file.display());
        let text = case::decode(&case::read_limited(file, MAX_FILE_BYTES).map_err(failed)?);
        let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        if text.contains('\0') {
            return Err(failed("it is not text; start from its source, or from a script that starts it".into()));
        }
        if extension == "ipynb" {
            return Err(failed("it is a notebook; `jupyter nbconvert --to script` makes a script of it".into()));
        }
        if let Some(interpreter) = source_files::interpreter(&extension, &text) {
            let language = if interpreter[0].contains("python") { Language::Python } else { Language::Script };
            let paths = self.include_files(&SourceFiles::of(file, language).map_err(failed)?);
            self.runs_programs = true;
            return Ok(case_text::script(&interpreter, &paths));
        }
        let mut sources = SourceFiles::of(file, Language::Cpp).map_err(failed)?;
        if ptx::is_ptx(&text) {
            let launches = ptx::launches(&text, MAX_LAUNCHES).ok_or_else(|| failed("it has no `.entry`".into()))?;
            sources.set_extension("ptx");
            return Ok(case_text::kernels(&self.include_files(&sources)[0], &launches));
        }
        let code = cpp::Code::read(&sources.all_text());
        if code.has_main() {
            self.runs_programs = true;
            return Ok(case_text::program(&code, &self.include_files(&sources)));
        }
        let declared = kernels::declared(&code);
        if declared.is_empty() {
            let why = "it has no `__global__` function and no main(), and is no script (.py, .sh or `#!`)";
            return Err(failed(why.into()));
        }
        if sources.keep_device_code() {
            self.notes.push("the case has a copy without the host code, which NVRTC does not compile".into());
        }
        let (kernel, headers) = (self.include_files(&sources).swap_remove(0), sources.headers());
        let signature = |name: &str| {
            let (source, headers, kernels) = (&sources.main().text, headers.clone(), vec![name]);
            look_up(&TranslationUnit { file_name: "new.cu", source, headers, kernels, ..Default::default() })
        };
        Ok(self.launches(&kernel, &code, declared, &signature))
    }

    /// A kernel that the compiler refuses is left out, unless it refuses them all.
    fn launches(
        &mut self,
        file: &str,
        code: &cpp::Code,
        declared: Vec<KernelDeclaration>,
        signature: &dyn Fn(&str) -> SignatureLookup,
    ) -> String {
        let (mut accepted, mut refused) = (Vec::new(), Vec::new());
        for kernel in declared.iter().take(MAX_LAUNCHES) {
            let choices = kernel.launches(code);
            let fits = choices.iter().find_map(|launch| match signature(&launch.kernel) {
                SignatureLookup::Known(compiled) => Some(launch.clone().corrected(&compiled)),
                SignatureLookup::Refused => None,
                SignatureLookup::NoCompiler => Some(launch.clone()),
            });
            fits.map_or_else(|| refused.extend(choices.into_iter().next()), |launch| accepted.push(launch));
        }
        if accepted.is_empty() {
            self.notes.push("the kernels do not compile as they stand; `check` says why".into());
            accepted = std::mem::take(&mut refused);
        }
        let refused = refused.iter().map(|launch: &LaunchGuess| launch.kernel.as_str());
        let others: Vec<&str> = refused.chain(declared.iter().skip(MAX_LAUNCHES).map(|one| &*one.name)).collect();
        if !others.is_empty() {
            self.notes.push(format!("no step launches {}", others.join(", ")));
        }
        case_text::kernels(file, &accepted)
    }

    /// The files' paths as the case spells them. They are copied if they cannot be used in place.
    fn include_files(&mut self, sources: &SourceFiles) -> Vec<String> {
        let folder = self.folder().to_path_buf();
        if let Some(paths) = sources.paths_from(&folder) {
            return paths;
        }
        let copies = sources.copies(&format!("{}-files", self.name()));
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
    let existing =
        ["yaml", "yml"].map(|extension| path.with_extension(extension)).into_iter().find(|existing| existing.exists());
    existing.map_or(Ok(path), |existing| Err(write::exists(&existing)))
}
