//! The author's file, with the local headers, modules and scripts that it names.

use super::{cpp, pattern};
use crate::case::{self, MAX_FILE_BYTES};
use std::path::{Path, PathBuf};

const MOST_FILES: usize = 200;
/// A larger file that a script names is more likely what it writes than what it reads.
const LARGEST_DATA_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Cpp,
    Python,
    Script,
}

pub struct Companion {
    /// Absolute.
    path: PathBuf,
    /// As the file that needs it spells it.
    named_as: String,
    pub text: String,
    /// What a copy holds.
    bytes: Vec<u8>,
}

pub struct Companions {
    /// The author's own comes first.
    files: Vec<Companion>,
    /// Whether only a copy will do.
    is_changed: bool,
}

impl Companions {
    pub fn of(file: &Path, language: Language) -> Result<Self, String> {
        let mut found = Self { files: Vec::new(), is_changed: false };
        found.add(&std::fs::canonicalize(file).map_err(|error| error.to_string())?, "", Some(language))?;
        Ok(found)
    }

    /// With no language, the file is data.
    fn add(&mut self, path: &Path, named_as: &str, language: Option<Language>) -> Result<(), String> {
        if self.files.iter().any(|known| known.path == path) {
            return Ok(());
        }
        if self.files.len() == MOST_FILES {
            return Err(format!("it needs more than {MOST_FILES} other files"));
        }
        let saved = case::read_limited(path, MAX_FILE_BYTES).map_err(|why| format!("{}: {why}", path.display()))?;
        let text = case::decode(&saved);
        let is_unfit = language.is_some_and(|language| !is_readable(&saved, &text, language));
        self.is_changed |= is_unfit;
        let needs = language.map_or(Vec::new(), |language| needs(&text, language));
        let bytes = if is_unfit { text.clone().into() } else { saved };
        self.files.push(Companion { path: path.into(), named_as: named_as.into(), text, bytes });
        let folders = [path, &self.main().path].map(|file| file.parent().unwrap_or(file).to_path_buf());
        for (name, language) in needs {
            let is_wanted = |path: &PathBuf| {
                path.metadata().is_ok_and(|it| it.is_file() && (language.is_some() || it.len() <= LARGEST_DATA_BYTES))
            };
            let beside =
                folders.iter().filter_map(|folder| std::fs::canonicalize(folder.join(&name)).ok()).find(is_wanted);
            if let Some(path) = beside.filter(|_| Path::new(&name).is_relative()) {
                self.add(&path, &name, language)?;
            }
        }
        Ok(())
    }

    pub fn main(&self) -> &Companion {
        &self.files[0]
    }

    /// The author's own first, so that its kernels are.
    pub fn all_text(&self) -> String {
        self.files.iter().map(|file| file.text.as_str()).collect::<Vec<_>>().join("\n")
    }

    /// Name as included, and text.
    pub fn headers(&self) -> Vec<(String, String)> {
        self.files[1..].iter().map(|file| (file.named_as.clone(), file.text.clone())).collect()
    }

    pub fn end_in(&mut self, ending: &str) {
        let path = &mut self.files[0].path;
        if !path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending)) {
            self.is_changed |= path.set_extension(ending);
        }
    }

    /// Gives whether there was any host code.
    pub fn keep_device_code(&mut self) -> bool {
        let mut had_any = false;
        for file in &mut self.files {
            let kept = cpp::device_code(&file.text);
            if kept != file.text {
                (file.bytes, file.text, had_any) = (kept.clone().into(), kept, true);
            }
        }
        self.is_changed |= had_any;
        had_any
    }

    /// `None` where only copies will do. A case would read `$` in a path as a param.
    pub fn paths_from(&self, folder: &Path) -> Option<Vec<String>> {
        let folder = resolved(folder).filter(|_| !self.is_changed)?;
        let spelled = |file: &Companion| {
            case::is_in_project(&file.path, &folder).then_some(())?;
            let (up, shared) = folder.ancestors().enumerate().find(|(_, above)| file.path.starts_with(above))?;
            let parts =
                file.path.strip_prefix(shared).ok()?.iter().map(|part| part.to_str().filter(|part| is_plain(part)));
            Some("../".repeat(up) + &parts.collect::<Option<Vec<_>>>()?.join("/"))
        };
        self.files.iter().map(spelled).collect()
    }

    /// Each with its path under `folder`, where they lie to each other as they do now.
    pub fn copies(&self, folder: &str) -> Vec<(String, Vec<u8>)> {
        let holds_all = |above: &&Path| self.files.iter().all(|file| file.path.starts_with(above));
        let shared = self.main().path.ancestors().skip(1).find(holds_all).unwrap_or("".as_ref());
        let copy = |file: &Companion| {
            let parts = file.path.strip_prefix(shared).unwrap_or(&file.path).iter();
            let parts = parts.map(|part| format!("/{}", part.to_string_lossy().replace(UNSPELLABLE, "_")));
            (folder.to_string() + &parts.collect::<String>(), file.bytes.clone())
        };
        self.files.iter().map(copy).collect()
    }
}

/// As `canonicalize`, for a folder that may be yet to be made.
fn resolved(folder: &Path) -> Option<PathBuf> {
    Path::new(".")
        .join(folder)
        .canonicalize()
        .ok()
        .or_else(|| Some(resolved(folder.parent()?)?.join(folder.file_name()?)))
}

/// A case, or the shell inside nvcc, would give these a meaning.
const UNSPELLABLE: [char; 7] = ['$', '\\', ':', '"', '`', ',', '\n'];

fn is_plain(name: &str) -> bool {
    !name.contains(UNSPELLABLE)
}

/// Whether the language's own tools take the file as it was saved.
fn is_readable(saved: &[u8], text: &str, language: Language) -> bool {
    let is_utf16 = saved.contains(&0);
    match language {
        Language::Cpp => !is_utf16,
        Language::Python => {
            !is_utf16 && (str::from_utf8(saved).is_ok() || text.lines().take(2).any(|line| line.contains("coding")))
        }
        Language::Script => !is_utf16 && !saved.contains(&b'\r') && !saved.starts_with("\u{feff}".as_bytes()),
    }
}

/// The paths that a file may need, whether or not they are there.
fn needs(text: &str, language: Language) -> Vec<(String, Option<Language>)> {
    if language == Language::Cpp {
        let includes = cpp::Code::read(text).includes.into_iter().filter(|include| include.is_quoted);
        return includes.map(|include| (include.name, Some(language))).collect();
    }
    let lines: Vec<&str> = text.lines().filter(|line| !line.trim_start().starts_with('#')).collect();
    let code = lines.join("\n");
    let mut names: indexmap::IndexSet<String> = Default::default();
    for import in pattern(r"(?m)^\s*(?:from\s+([\w.]+)\s+)?import\s+([\w., ]+)").captures_iter(&code) {
        let package = import.get(1).map_or("", |package| package.as_str());
        for module in import[2].split(',').filter_map(|module| module.split_whitespace().next()) {
            let parts: Vec<&str> =
                package.split('.').chain(module.split('.')).filter(|part| !part.is_empty()).collect();
            let stems = (1..=parts.len()).map(|count| parts[..count].join("/"));
            names.extend(stems.flat_map(|stem| [format!("{stem}.py"), format!("{stem}/__init__.py")]));
        }
    }
    // Only what lies in the script's folder or below: a draft must not gather other files unasked.
    let mentioned = pattern(r"[\w./-]*\w\.\w+");
    // What comes before a file's name may be a variable, as in `$HERE/common.sh`.
    let mentioned = mentioned.find_iter(&code).map(|found| found.as_str().trim_start_matches("./"));
    let mentioned = mentioned.flat_map(|path| [path, path.rsplit('/').next().unwrap_or(path)]);
    names.extend(mentioned.filter(|name| !name.starts_with(['.', '/']) && !name.contains("..")).map(String::from));
    let language_of = |name: &str| match name.rsplit('.').next() {
        Some("py") => Some(Language::Python),
        Some("sh") => Some(Language::Script),
        Some("cu" | "cuh" | "cpp" | "c" | "h") => Some(Language::Cpp),
        _ => None,
    };
    names.into_iter().map(|name| (name.clone(), language_of(&name))).collect()
}
