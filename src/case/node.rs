//! A YAML tree that keeps positions and the exact text of scalars.

use crate::model::diagnostic::Span;
use std::collections::HashMap;

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub content: Content,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Null,
    Scalar { text: String, quoted: bool },
    List(Vec<Node>),
    Map(Vec<Entry>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub key: String,
    pub key_span: Span,
    pub value: Node,
}

impl Node {
    pub fn map_of(key: &str, value: Self) -> Self {
        Self { span: value.span, content: Content::Map(vec![Entry { key: key.into(), key_span: value.span, value }]) }
    }

    pub fn scalar(&self) -> Option<&str> {
        if let Content::Scalar { text, .. } = &self.content { Some(text) } else { None }
    }

    pub fn list(&self) -> Option<&[Node]> {
        if let Content::List(items) = &self.content { Some(items) } else { None }
    }

    pub fn entries(&self) -> &[Entry] {
        if let Content::Map(entries) = &self.content { entries } else { &[] }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries().iter().find(|entry| entry.key == key).map(|entry| &entry.value)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        let Content::Map(entries) = &mut self.content else { return None };
        entries.iter_mut().find(|entry| entry.key == key).map(|entry| &mut entry.value)
    }

    pub fn at(&self, path: &[&str]) -> Option<&Self> {
        path.iter().try_fold(self, |node, key| node.get(key))
    }

    pub fn describe(&self) -> &'static str {
        match self.content {
            Content::Null => "nothing",
            Content::Scalar { .. } => "a single value",
            Content::List(_) => "a list",
            Content::Map(_) => "a map",
        }
    }

    /// Maps merge deeply, null deletes, anything else replaces.
    pub fn merge(&mut self, over: &Self) {
        let (Content::Map(entries), Content::Map(overriding)) = (&mut self.content, &over.content) else {
            *self = over.clone();
            return;
        };
        let mut overriding_by_key: HashMap<&str, &Entry> =
            overriding.iter().map(|entry| (&*entry.key, entry)).collect();
        entries.retain_mut(|own| {
            let Some(entry) = overriding_by_key.remove(&*own.key) else { return true };
            own.key_span = entry.key_span;
            own.value.merge(&entry.value);
            entry.value.content != Content::Null
        });
        entries.extend(overriding.iter().filter(|entry| overriding_by_key.contains_key(&*entry.key)).cloned());
    }

    pub fn children(&self) -> Vec<&Self> {
        self.list().into_iter().flatten().chain(self.entries().iter().map(|entry| &entry.value)).collect()
    }

    pub fn weight(&self) -> usize {
        let text =
            self.scalar().map_or(0, str::len) + self.entries().iter().map(|entry| entry.key.len()).sum::<usize>();
        1 + text / 64 + self.children().into_iter().map(Self::weight).sum::<usize>()
    }

    pub fn depth(&self) -> usize {
        1 + self.children().into_iter().map(Self::depth).max().unwrap_or(0)
    }
}
