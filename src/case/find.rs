//! Finds cases by name, file or folder.

use super::source::{Source, stem};
use crate::model::diagnostic::{Diagnostic, suggestion};
use std::path::{Path, PathBuf};

/// The cases that names refer to: those of one folder, or else the built-in ones.
pub struct Library {
    folder: Option<PathBuf>,
}

/// A case, and whether it was asked for by its own name or path.
#[derive(Clone)]
pub struct Selected {
    pub source: Source,
    pub named: bool,
}

impl Library {
    pub fn new(folder: &Path) -> Self {
        Self { folder: Some(folder.into()) }
    }

    /// `./cases` where that holds any.
    pub fn here() -> Self {
        let folder = Path::new("cases");
        Self { folder: case_files(folder).is_ok_and(|files| !files.is_empty()).then(|| folder.into()) }
    }

    pub fn is_built_in(&self) -> bool {
        self.folder.is_none()
    }

    /// Of the folder's cases and the built-in ones.
    pub fn names(&self) -> Vec<String> {
        self.files().iter().map(|file| stem(file)).chain(Source::built_in().map(|source| source.name)).collect()
    }

    fn files(&self) -> Vec<PathBuf> {
        self.folder.as_deref().and_then(|folder| case_files(folder).ok()).unwrap_or_default()
    }

    /// Every case for no `wanted`. Each problem is reported, not only the first.
    pub fn select(&self, wanted: &[String]) -> Result<Vec<Selected>, Vec<Diagnostic>> {
        let found: Vec<_> = match wanted {
            [] => self
                .folder
                .as_deref()
                .map_or_else(|| Source::built_in().map(|source| selected(Ok(source), false)).collect(), all_in),
            _ => wanted.iter().flat_map(|one| self.find(one)).collect(),
        };
        let (mut cases, mut problems): (Vec<Selected>, _) = (Vec::new(), Vec::new());
        for result in found {
            match result {
                Err(problem) => problems.push(problem),
                Ok(new) => match cases.iter_mut().find(|known| known.source.name == new.source.name) {
                    Some(known) if known.source.path == new.source.path => known.named |= new.named,
                    Some(known) => problems.push(Diagnostic::new(format!(
                        "two cases are named `{}`: {} and {}",
                        new.source.name, known.source.path, new.source.path
                    ))),
                    None => cases.push(new),
                },
            }
        }
        if problems.is_empty() { Ok(cases) } else { Err(problems) }
    }

    fn find(&self, wanted: &str) -> Vec<Result<Selected, Diagnostic>> {
        let path = Path::new(wanted);
        if is_case_file(path) {
            return vec![selected(Source::open(path), true)];
        }
        let mut by_name: Vec<_> =
            self.files().iter().filter(|file| stem(file) == wanted).map(|file| Source::open(file)).collect();
        if by_name.is_empty() {
            by_name.extend(Source::built_in().find(|source| source.name == wanted).map(Ok));
        }
        if !by_name.is_empty() {
            return by_name.into_iter().map(|source| selected(source, true)).collect();
        }
        let with_ending = ["yaml", "yml"].map(|ending| PathBuf::from(format!("{wanted}.{ending}")));
        if let Some(file) = with_ending.iter().find(|file| file.is_file() && !path.is_dir()) {
            return vec![selected(Source::open(file), true)];
        }
        if path.is_dir() {
            return all_in(path);
        }
        let near = suggestion(wanted, self.names()).filter(|help| help.starts_with("did you mean"));
        let help = match path.is_file() {
            true => "a case file ends in .yaml or .yml; `gpu-repro new NAME --from FILE` drafts one from code".into(),
            false => near.unwrap_or("`gpu-repro list` names the cases; a case file ends in .yaml or .yml".into()),
        };
        vec![Err(Diagnostic { help: Some(help), ..Diagnostic::new(format!("there is no case `{wanted}`")) })]
    }
}

fn selected(source: Result<Source, Diagnostic>, named: bool) -> Result<Selected, Diagnostic> {
    source.map(|source| Selected { source, named })
}

fn all_in(folder: &Path) -> Vec<Result<Selected, Diagnostic>> {
    let problem = |message| vec![Err(Diagnostic::new(message))];
    match case_files(folder) {
        Ok(files) if files.is_empty() && folder.join("cases").is_dir() => all_in(&folder.join("cases")),
        Ok(files) if files.is_empty() => problem(format!("{} holds no .yaml or .yml file", folder.display())),
        Ok(files) => files.iter().map(|file| selected(Source::open(file), false)).collect(),
        Err(error) => problem(format!("cannot read {}: {error}", folder.display())),
    }
}

pub fn is_case_file(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("yaml") || ending.eq_ignore_ascii_case("yml"))
}

/// Hidden files are editors' locks and the like.
fn case_files(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        if is_case_file(&entry.path()) && !entry.file_name().to_string_lossy().starts_with('.') {
            files.push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}
