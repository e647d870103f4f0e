//! The little structure that HTML and Markdown have in common. All text in it is unescaped.

use super::Plot;
use crate::judge::Outcome;

#[derive(Clone, PartialEq)]
pub enum Span {
    Text(String),
    Code(String),
    Strong(String),
    /// Of second rank; it may go on a line of its own.
    Aside(String),
    Outcome(Outcome),
    /// An `http` or `https` address that holds nothing to escape.
    Link(String),
}

/// Its spans are set with a space between them.
pub type Line = Vec<Span>;

pub enum Block {
    Paragraph(Line),
    /// What the reader must not miss.
    Notice(String),
    List(Vec<Line>),
    Fields(Vec<(&'static str, Line)>),
    Table {
        head: Vec<String>,
        rows: Vec<Vec<Line>>,
    },
    /// Lines that stay as they are.
    Listing(String),
    /// Only HTML draws them.
    Plots(Vec<Plot>),
}

pub struct Part {
    pub heading: &'static str,
    pub blocks: Vec<Block>,
}

pub struct Document {
    pub title: String,
    pub parts: Vec<Part>,
}

pub fn text(words: impl ToString) -> Line {
    vec![Span::Text(words.to_string())]
}

pub fn code(words: impl ToString) -> Line {
    vec![Span::Code(words.to_string())]
}

impl Span {
    /// A link only where all the text is one plain address, so that what shows is where it leads.
    pub fn link_or_text(words: &str) -> Self {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._~:/?#&=%+,".contains(c);
        let rest = words.strip_prefix("https://").or(words.strip_prefix("http://"));
        if rest.is_some_and(|rest| rest.chars().all(is_plain)) {
            Self::Link(words.into())
        } else {
            Self::Text(words.into())
        }
    }
}

impl Block {
    pub fn table<'a>(head: impl IntoIterator<Item = &'a str>, rows: impl IntoIterator<Item = Vec<Line>>) -> Self {
        Self::Table { head: head.into_iter().map(Into::into).collect(), rows: rows.into_iter().collect() }
    }

    pub fn words(words: impl ToString) -> Self {
        Self::Paragraph(text(words))
    }

    pub fn is_empty(&self) -> bool {
        match self {
            Self::Paragraph(line) => line.is_empty(),
            Self::Notice(words) | Self::Listing(words) => words.trim().is_empty(),
            Self::List(lines) => lines.is_empty(),
            Self::Fields(fields) => fields.is_empty(),
            Self::Table { rows, .. } => rows.is_empty(),
            Self::Plots(plots) => plots.is_empty(),
        }
    }
}

impl Part {
    /// Leaves out the blocks that are empty. A part with none is not shown.
    pub fn new(heading: &'static str, blocks: impl IntoIterator<Item = Block>) -> Self {
        Self { heading, blocks: blocks.into_iter().filter(|block| !block.is_empty()).collect() }
    }
}
