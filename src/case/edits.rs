//! `--set [CASE.]KEY=VALUE`: a param, `expected` or `rounds`, changed for one run.

use super::reader::Reader;
use super::yaml::{Content, Entry, Node};
use super::{Expected, MAX_ROUNDS};
use crate::model::diagnostic::Span;
use crate::model::protocol::Word;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub case: Option<String>,
    pub key: String,
    pub value: String,
}

impl Edit {
    /// More rounds test the same claim; any other change makes it another than the snapshot's.
    pub fn changes_the_claim(&self) -> bool {
        self.key != "rounds"
    }
}

impl FromStr for Edit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (target, value) = text.split_once('=').ok_or("expected [CASE.]KEY=VALUE")?;
        let (case, key) = target.rsplit_once('.').map_or((None, target), |(case, key)| (Some(case.into()), key));
        match key {
            "" => Err("the key is missing".into()),
            "expected" if Expected::from_word(value).is_none() => Err("`expected` is reproduced, absent or any".into()),
            "rounds" if !value.parse().is_ok_and(|rounds| (1..=MAX_ROUNDS).contains(&rounds)) => {
                Err(format!("`rounds` is a whole number from 1 to {MAX_ROUNDS}"))
            }
            _ => Ok(Self { case, key: key.into(), value: value.into() }),
        }
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.case.iter().try_for_each(|case| write!(out, "{case}."))?;
        write!(out, "{}={}", self.key, self.value)
    }
}

/// Returns those that took effect. One that names the case wins over one that does not.
pub fn apply(reader: &Reader, root: &mut Node, edits: &[Edit]) -> Vec<Edit> {
    let case_name = reader.source.name.as_str();
    let general = edits.iter().filter(|change| change.case.is_none());
    let own = edits.iter().filter(|change| change.case.as_deref() == Some(case_name));
    let mut applied = Vec::new();
    for change in general.chain(own) {
        let key = change.key.as_str();
        let value = |span| Node { content: Content::Scalar { text: change.value.clone(), quoted: false }, span };
        let patch = match root.get("params").and_then(|params| params.get(key)) {
            _ if key == "expected" || key == "rounds" => {
                map_of(key, value(root.get(key).map_or(Span::default(), |old| old.span)))
            }
            Some(old) => {
                reader.overridden.borrow_mut().insert(old.span.start, change.to_string());
                map_of("params", map_of(key, value(old.span)))
            }
            None => continue,
        };
        if matches!(root.content, Content::Map(_)) {
            root.merge(&patch);
            applied.push(change.clone());
        }
    }
    applied
}

pub fn map_of(key: &str, value: Node) -> Node {
    let span = value.span;
    Node { content: Content::Map(vec![Entry { key: key.into(), key_span: span, value }]), span }
}
