//! Machine facts are allow-listed, but paths, logs and what programs print are free text. This takes
//! out of them what would identify a host, a person or a card, or give away a secret.

use crate::model::protocol::Card;
use regex::{NoExpand, Regex, regex};
use serde::Serialize;
use serde_json::Value;
use std::path::Path;

/// The JSON keys under which host and user names are replaced. Elsewhere, as in a source, they may mean other things.
const FREE_TEXT_KEYS: &[&str] = &[
    "stdout", "stderr", "log", "reason", "detail", "unknown", "value", "obstacle", "reduced", "path", "file", "target",
    "failed",
];
/// Host and user names that identify nobody and are common words, so they stay.
const COMMON_NAMES: &[&str] = &[
    "root",
    "user",
    "admin",
    "test",
    "runner",
    "ubuntu",
    "debian",
    "localhost",
    "gpu",
    "cuda",
    "main",
    "host",
    "node",
    "worker",
    "build",
    "default",
    "none",
    "debug",
    "release",
    "nvidia",
    "cases",
    "kernel",
    "device",
];
const MIN_SECRET_LEN: usize = 8;

#[derive(Clone, Default)]
pub struct Scrubber {
    everywhere: Vec<(Regex, &'static str)>,
    in_free_text: Vec<(Regex, &'static str)>,
}

/// A pattern for `text` itself between two regex fragments, with its replacement.
fn literal(text: &str, [start, end]: [&str; 2], replacement: &'static str) -> Option<(Regex, &'static str)> {
    Some((Regex::new(&format!("{start}{}{end}", regex::escape(text))).ok()?, replacement))
}

impl Scrubber {
    pub fn for_this_machine(cards: &[Card], scratch: Option<&Path>) -> Self {
        let uuid = regex!(r"(?i)\b(GPU|MIG)-[0-9a-f]{8}[0-9a-f-]*");
        let secret_name = regex!(r"(?i)secret|token|passw|credential|(^|_)(key|pass|auth)($|_)|apikey");
        let mut scrubber = Self { everywhere: vec![(uuid.clone(), "<uuid>")], in_free_text: Vec::new() };
        let variables =
            std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        let secrets = variables.filter(|(name, value)| secret_name.is_match(name) && value.len() >= MIN_SECRET_LEN);
        let of_cards = cards.iter().flat_map(|card| [card.uuid.get(4..), card.serial.as_deref()]).flatten();
        let hidden = secrets.map(|(_, value)| (value, "<secret>")).chain(of_cards.map(|id| (id.to_string(), "<card>")));
        let hidden = hidden.filter(|(text, _)| text.len() >= MIN_SECRET_LEN);
        scrubber.everywhere.extend(hidden.filter_map(|(text, replacement)| literal(&text, ["", ""], replacement)));
        for (folder, replacement) in [(scratch, "<tmp>"), (dirs::home_dir().as_deref(), "~")] {
            let folder = folder.map(Path::to_string_lossy).unwrap_or_default();
            let folder = folder.trim_end_matches(['/', '\\']);
            if folder.len() > 1 {
                scrubber.everywhere.extend(literal(folder, ["", r"\b"], replacement));
            }
        }
        let named = |names: &[&str]| names.iter().filter_map(|name| std::env::var(name).ok()).collect::<Vec<_>>();
        let hosts = named(&["HOSTNAME", "COMPUTERNAME"]).into_iter().chain(sysinfo::System::host_name());
        let hosts = hosts.flat_map(|host| [host.clone(), host.split('.').next().unwrap_or_default().into()]);
        let users = named(&["USER", "LOGNAME", "USERNAME"]).into_iter().map(|user| (user, "<user>"));
        for (name, replacement) in hosts.map(|host| (host, "<host>")).chain(users) {
            if name.len() >= 3 && !COMMON_NAMES.contains(&name.to_lowercase().as_str()) {
                scrubber.in_free_text.extend(literal(&name, [r"(?i)\b", r"\b"], replacement));
            }
        }
        scrubber
    }

    pub fn json(&self, content: &impl Serialize) -> serde_json::Result<Value> {
        let mut json = serde_json::to_value(content)?;
        self.walk(&mut json, false);
        Ok(json)
    }

    /// For a source, which must keep its meaning.
    pub fn source(&self, text: &str) -> String {
        replace(&self.everywhere, text)
    }

    pub fn free_text(&self, text: &str) -> String {
        replace(&self.in_free_text, &self.source(text))
    }

    fn walk(&self, json: &mut Value, is_free_text: bool) {
        match json {
            Value::String(text) => *text = if is_free_text { self.free_text(text) } else { self.source(text) },
            Value::Array(items) => items.iter_mut().for_each(|item| self.walk(item, is_free_text)),
            Value::Object(entries) => {
                for (key, value) in entries.iter_mut().filter(|(key, _)| *key != "base64") {
                    self.walk(value, is_free_text || FREE_TEXT_KEYS.contains(&key.as_str()));
                }
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
}

fn replace(patterns: &[(Regex, &str)], text: &str) -> String {
    let replace_one = |text: String, (pattern, with): &(Regex, &str)| pattern.replace_all(&text, NoExpand(with)).into();
    patterns.iter().fold(text.into(), replace_one)
}
