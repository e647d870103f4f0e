//! A zip of one folder, whose bytes depend on its files alone.

use crate::model::files::is_executable;
use crate::model::text::printable;
use crate::model::unit::Unit;
use indexmap::IndexMap;
use std::io::{Cursor, Write};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

pub struct Archive {
    folder: String,
    /// By path in the folder.
    files: IndexMap<String, Vec<u8>>,
}

/// Guards against path traversal ("zip slip") with any unpacker on any system.
fn is_safe_component(part: &str) -> bool {
    !part.chars().all(|c| c == '.' || c == ' ') && !part.contains(|c: char| c == '\\' || c.is_control())
}

impl Archive {
    pub fn new(name: &str) -> Self {
        let plain = |c: char| if c.is_alphanumeric() || c == '-' { c } else { '_' };
        let folder = if name.is_empty() { "bundle".into() } else { name.chars().map(plain).collect() };
        Self { folder, files: IndexMap::new() }
    }

    /// The first file at a path stays.
    pub fn add(&mut self, path: &str, bytes: impl Into<Vec<u8>>) -> Result<(), String> {
        if !path.split('/').all(is_safe_component) {
            return Err(format!("a stored name gives the path {path:?}, which is not safe to unpack"));
        }
        self.files.entry(path.into()).or_insert(bytes.into());
        Ok(())
    }

    /// Each file with its size, a line each.
    pub fn manifest(&self) -> String {
        let line = |(path, bytes): (&String, &Vec<u8>)| {
            format!("{:>10}  {}/{path}\n", Unit::BYTES.format(bytes.len() as f64), self.folder)
        };
        printable(&self.files.iter().map(line).collect::<String>())
    }

    pub fn zipped(&self) -> zip::result::ZipResult<Vec<u8>> {
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Deflated)
            .last_modified_time(DateTime::default())
            .system(System::Unix);
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (path, bytes) in &self.files {
            let mode = if is_executable(bytes) { 0o755 } else { 0o644 };
            zip.start_file(format!("{}/{path}", self.folder), options.unix_permissions(mode))?;
            zip.write_all(bytes)?;
        }
        Ok(zip.finish()?.into_inner())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_leads_out_of_the_folder() {
        let mut archive = Archive::new("../C:\\x");
        for path in ["../x", "a/../../x", "/etc/x", "a\\..\\..\\x", "a/.. /x", "..\0/x", "a//x", ""] {
            assert!(archive.add(path, "").is_err(), "{path:?}");
        }
        archive.add("a/..b/c d.cu", "text").unwrap();
        assert_eq!(archive.manifest().trim(), "4 B  ___C__x/a/..b/c d.cu");
    }
}
