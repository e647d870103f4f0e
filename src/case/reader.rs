//! What the parts of a case's reader share. Reading goes on after a mistake, so that the author
//! sees all of them at once: a method that returns `None` has reported why.

use super::Source;
use super::source::MAX_FILE_BYTES;
use super::yaml::{Content, Entry, Node};
use crate::diagnostic::{Mistake, Span};
use crate::expr::{self, Scope};
use crate::files::{Files, normalize};
use crate::machine::Machine;
use crate::value::Evaluated;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::path::Path;

const MAX_MISTAKES: usize = 100;
const MAX_FILES: usize = 1_000;

pub struct Reader<'a> {
    pub source: &'a Source,
    machine: &'a Machine,
    mistakes: RefCell<Vec<Mistake>>,
    pub files: RefCell<Files>,
    /// The count and bytes of `files`.
    loaded: Cell<(usize, u64)>,
    pub assumed: RefCell<BTreeSet<String>>,
    pub used_params: RefCell<BTreeSet<String>>,
    /// Over all variants, with indexed groups written out.
    pub step_count: Cell<u64>,
}

/// A map whose keys have been checked.
pub struct Fields<'a> {
    pub reader: &'a Reader<'a>,
    pub node: &'a Node,
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a Source, machine: &'a Machine) -> Self {
        Self {
            source,
            machine,
            mistakes: RefCell::default(),
            files: RefCell::default(),
            loaded: Cell::default(),
            assumed: RefCell::default(),
            used_params: RefCell::default(),
            step_count: Cell::default(),
        }
    }

    /// Variants and repeats read the same lines again; each place is reported once.
    pub fn report(&self, mistake: Mistake) {
        let mut mistakes = self.mistakes.borrow_mut();
        let is_about_a_map = mistake.message.starts_with("missing");
        let repeats = |known: &Mistake| known.span == mistake.span && (!is_about_a_map || known.message == mistake.message);
        if mistakes.len() < MAX_MISTAKES && !mistakes.iter().any(repeats) {
            mistakes.push(mistake);
        }
    }

    pub fn fail<T>(&self, span: Span, message: impl Into<String>) -> Option<T> {
        self.keep(Err(Mistake::new(span, message)))
    }

    pub fn keep<T>(&self, result: Result<T, Mistake>) -> Option<T> {
        result.map_err(|mistake| self.report(mistake)).ok()
    }

    pub fn into_mistakes(self) -> Vec<Mistake> {
        let mut mistakes = self.mistakes.into_inner();
        mistakes.sort_by_key(|mistake| mistake.span.start);
        mistakes
    }

    pub fn fields<'n>(&'n self, node: &'n Node, keys: &[&str]) -> Option<Fields<'n>> {
        for entry in self.entries(node)?.into_iter().filter(|entry| !keys.contains(&entry.key.as_str())) {
            self.report(Mistake::new(entry.key_span, format!("unknown key `{}`", entry.key)).suggest(&entry.key, keys));
        }
        Some(Fields { reader: self, node })
    }

    /// A map's entries, less the stray keys that YAML makes of the text after a comma.
    pub fn entries<'n>(&self, node: &'n Node) -> Option<Vec<&'n Entry>> {
        if !matches!(node.content, Content::Map(_) | Content::Null) {
            return self.fail(node.span, format!("expected a map of keys and values, found {}", node.describe()));
        }
        let is_sound = |entry: &&Entry| {
            let follows_comma = self.source.text[..entry.key_span.start].trim_end().ends_with(',');
            let is_stray = follows_comma && entry.value.content == Content::Null && entry.value.span == entry.key_span;
            let has_colon = self.source.text[entry.key_span.end..].trim_start().starts_with(':');
            if is_stray && !has_colon && !entry.key.contains(')') {
                let mistake = Mistake::new(entry.key_span, format!("YAML ended the value at the comma before `{}`", entry.key));
                self.report(mistake.help("put a value that holds a comma in quotes; write numbers as `1.5` or `1_500`"));
            }
            !is_stray || has_colon
        };
        Some(node.entries().iter().filter(is_sound).collect())
    }

    /// The entries of a map whose keys are names that the author chose.
    pub fn named<'n>(&self, node: Option<&'n Node>) -> Vec<&'n Entry> {
        let entries = node.and_then(|node| self.entries(node)).unwrap_or_default();
        entries.iter().for_each(|entry| self.check_name(&entry.key, entry.key_span));
        entries
    }

    pub fn check_name(&self, name: &str, span: Span) {
        if !expr::is_name(name) {
            let mistake = Mistake::new(span, format!("`{name}` cannot be used as a name"));
            self.report(mistake.help("a name has letters, digits and `_`, starts with no digit, and is no word of the expression language"));
        }
    }

    /// Adds a file to those of the case. `Ok(None)` where there is no such file.
    pub fn load(&self, path: &str, prepare: fn(Vec<u8>) -> Vec<u8>) -> Result<Option<String>, String> {
        if Path::new(path).has_root() || path.get(1..2) == Some(":") {
            return Err("a path must be relative to the case's folder".into());
        }
        let path = normalize(path);
        if self.files.borrow().paths().any(|known| known == path) {
            return Ok(Some(path));
        }
        let Some(bytes) = self.source.folder.read(&path)? else { return Ok(None) };
        let (count, total) = self.loaded.get();
        self.loaded.set((count + 1, total + bytes.len() as u64));
        if count >= MAX_FILES || self.loaded.get().1 > MAX_FILE_BYTES {
            return Err(format!("a case may have {MAX_FILES} files of {} MiB in all", MAX_FILE_BYTES >> 20));
        }
        self.files.borrow_mut().insert(&path, prepare(bytes));
        Ok(Some(path))
    }

    pub fn load_file(&self, path: &str, span: Span) -> Option<String> {
        match self.load(path, std::convert::identity) {
            Ok(Some(path)) => Some(path),
            Ok(None) => self.fail(span, format!("there is no file `{path}` beside the case")),
            Err(why) => self.fail(span, format!("cannot use `{path}`: {why}")),
        }
    }

    /// A file, or a folder with all that it holds.
    pub fn load_tree(&self, path: &str, span: Span) -> Option<()> {
        let inside = if Path::new(path).has_root() { Vec::new() } else { self.source.folder.list(&normalize(path)) };
        if inside.is_empty() {
            return self.load_file(path, span).map(drop);
        }
        inside.iter().try_for_each(|path| self.load_tree(path, span))
    }
}

/// The facts that sizes are worked out from.
impl Scope for Reader<'_> {
    fn value(&self, name: &str) -> Evaluated {
        self.machine.read(name).or_else(|unknown| {
            self.assumed.borrow_mut().insert(name.into());
            Machine::smallest_supported().read(name).or(Err(unknown))
        })
    }
}

impl<'a> Fields<'a> {
    /// A key with no value counts as absent.
    pub fn get(&self, key: &str) -> Option<&'a Node> {
        self.node.get(key).filter(|node| node.content != Content::Null)
    }

    pub fn key_span(&self, key: &str) -> Option<Span> {
        self.get(key)?;
        self.node.entries().iter().find(|entry| entry.key == key).map(|entry| entry.key_span)
    }

    pub fn require(&self, key: &str) -> Option<&'a Node> {
        let is_misspelt = |entry: &Entry| entry.key != key && strsim::osa_distance(&entry.key, key) <= key.len() / 4;
        // A misspelt key has been reported as unknown, with this one as the suggestion.
        if self.get(key).is_none() && !self.node.entries().iter().any(is_misspelt) {
            let start = self.node.entries().first().map_or(self.node.span, |entry| entry.key_span);
            self.reader.report(Mistake::new(start, format!("missing key `{key}`")));
        }
        self.get(key)
    }

    /// A list; one value stands for a list of one.
    pub fn items(&self, key: &str) -> &'a [Node] {
        match self.get(key) {
            Some(Node { content: Content::List(items), .. }) => items,
            Some(single) => std::slice::from_ref(single),
            None => &[],
        }
    }
}
