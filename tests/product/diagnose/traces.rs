//! The traces that were recorded on a card, as they are or changed for a test.

use crate::support::{Sandbox, tools};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use serde_json::Value;
use std::io::Write;
use std::path::PathBuf;

pub fn path(name: &str) -> PathBuf {
    tools::in_repository(&format!("tests/fixtures/traces/{name}.jsonl.gz"))
}

pub fn report(sandbox: &Sandbox, name: &str) -> Value {
    sandbox.run(&format!("diagnose '{}' --format json", path(name).display())).exits(0).json()
}

pub fn text(name: &str) -> String {
    std::io::read_to_string(GzDecoder::new(std::fs::File::open(path(name)).unwrap())).unwrap()
}

pub fn compressed(text: &str) -> Vec<u8> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(text.as_bytes()).unwrap();
    gzip.finish().unwrap()
}

/// With these lines added to its last process.
pub fn extended_report(name: &str, lines: &str) -> Value {
    let sandbox = Sandbox::bare();
    sandbox
        .write("changed.gz", compressed(&(text(name) + lines)))
        .run("diagnose changed.gz --format json")
        .exits(0)
        .json()
}

/// The lines of a call of 80 ms, for [`extended_report`].
pub fn call(name: &str, function: &str, start: u64, correlation: u32, status: i32) -> String {
    let number = text(name).matches(r#"{"function""#).count();
    format!("{{\"function\":\"{function}\"}}\n{{\"call\":[{start},80000000,{correlation},1,{number},{status}]}}\n")
}

/// Writes it to `changed.gz`. `change` takes each record's kind and its fields.
pub fn write_changed(sandbox: &Sandbox, name: &str, mut change: impl FnMut(&str, &mut Value)) {
    let line = |line: &str| {
        let mut record: Value = serde_json::from_str(line).unwrap();
        record.as_object_mut().into_iter().flatten().for_each(|(kind, fields)| change(kind, fields));
        format!("{record}\n")
    };
    sandbox.write("changed.gz", compressed(&String::from_iter(text(name).lines().map(line))));
}

pub fn changed_report(name: &str, change: impl FnMut(&str, &mut Value)) -> Value {
    let sandbox = Sandbox::bare();
    write_changed(&sandbox, name, change);
    sandbox.run("diagnose changed.gz --format json").exits(0).json()
}
