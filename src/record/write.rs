//! Writes a run as it happens. Each file appears whole or not at all.

use super::{
    CASES_FOLDER, COMPLETION_FILE, CaseRecord, Completion, EVIDENCE_FOLDER, Evidence, HEADER_FILE, Header, Run,
    Scrubber,
};
use crate::supervisor::FileLock;
use serde::Serialize;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const EARLIER_FOLDER: &str = "earlier";

/// Goes on after a failure, so that what can still be saved or printed is not lost.
pub struct Recorder {
    pub folder: PathBuf,
    pub run: Run,
    /// What could not be saved, and why.
    pub failures: Vec<String>,
    scrubber: Scrubber,
    lock: Option<FileLock>,
}

impl Recorder {
    /// A run that is already in `folder` moves to `earlier/`. While another is writing there, this one
    /// takes a folder inside.
    pub fn start(folder: &Path, header: Header, scrubber: Scrubber) -> Self {
        let run = Run { header, seconds: None, cases: Vec::new() };
        let mut recorder = Self { folder: folder.into(), run, failures: Vec::new(), scrubber, lock: None };
        match claim(folder) {
            Ok((folder, lock)) => (recorder.folder, recorder.lock) = (folder, Some(lock)),
            Err(error) => recorder.failures.push(format!("cannot save the run in {}: {error}", folder.display())),
        }
        recorder.save(HEADER_FILE, &recorder.run.header.clone(), true);
        recorder
    }

    pub fn add(&mut self, case: CaseRecord, evidence: &Evidence) {
        self.save(&format!("{EVIDENCE_FOLDER}/{}.json", case.name), evidence, false);
        self.save(&format!("{CASES_FOLDER}/{}.json", case.name), &case, true);
        self.run.cases.push(case);
    }

    /// A run with a part missing is not marked as complete.
    pub fn finish(&mut self, seconds: f64) {
        self.run.seconds = Some(seconds);
        if self.failures.is_empty() {
            self.save(
                COMPLETION_FILE,
                &Completion { seconds, cases: self.run.cases.iter().map(CaseRecord::brief).collect() },
                false,
            );
        }
        self.lock = None;
    }

    fn save(&mut self, name: &str, content: &impl Serialize, is_for_people: bool) {
        let path = self.folder.join(name);
        let write = || {
            let json = self.scrubber.json(content)?;
            let text = if is_for_people { format!("{json:#}\n") } else { format!("{json}\n") };
            write_whole(&path, text.as_bytes())
        };
        if let Some(Err(error)) = self.lock.is_some().then(write) {
            self.failures.push(format!("cannot save {}: {error}", path.display()));
        }
    }
}

/// Replaces the file in one step, and makes its folder.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
    std::fs::create_dir_all(folder)?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut file = builder.tempfile_in(folder).map_err(without_path)?;
    file.as_file_mut().write_all(bytes)?;
    file.as_file().sync_data()?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

/// The temporary file's name would only mislead.
fn without_path(error: io::Error) -> io::Error {
    error.kind().into()
}

fn claim(wanted: &Path) -> io::Result<(PathBuf, FileLock)> {
    let mut folder = wanted.to_path_buf();
    for attempt in 2.. {
        std::fs::create_dir_all(&folder)?;
        if let Some(lock) = FileLock::try_at(&folder.join(".lock"))? {
            set_aside(&folder)?;
            return Ok((folder, lock));
        }
        folder = wanted.join(format!("run-{attempt}"));
    }
    Err(io::ErrorKind::ResourceBusy.into())
}

/// Moves only the files that the earlier run wrote: the folder may hold the user's own `cases`.
fn set_aside(folder: &Path) -> io::Result<()> {
    let Ok(bytes) = std::fs::read(folder.join(HEADER_FILE)) else { return Ok(()) };
    let header: serde_json::Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let planned = header["planned"].as_array().into_iter().flatten().filter_map(|name| name.as_str());
    let planned = planned.filter(|name| !name.contains(['/', '\\']));
    let of_cases = planned.flat_map(|name| [CASES_FOLDER, EVIDENCE_FOLDER].map(|part| format!("{part}/{name}.json")));
    let mut places = (1..).map(|number| folder.join(EARLIER_FOLDER).join(number.to_string()));
    let place = places.find(|place| !place.exists()).unwrap_or_default();
    for name in [COMPLETION_FILE.into()].into_iter().chain(of_cases).chain([HEADER_FILE.into()]) {
        if folder.join(&name).exists() {
            std::fs::create_dir_all(place.join(&name).parent().unwrap_or(&place))?;
            std::fs::rename(folder.join(&name), place.join(&name))?;
        }
    }
    Ok(())
}
