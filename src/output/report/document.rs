//! A report's content, whatever its format. All text in it is unescaped: escaping is the renderer's job.

use crate::judge::Outcome;
use maud::Markup;

pub struct Document {
    /// The document's title, and what comes before the first heading.
    pub intro: Section,
    /// Those with no blocks are not shown.
    pub sections: Vec<Section>,
}

pub struct Section {
    pub heading: String,
    pub blocks: Vec<Block>,
}

pub enum Block {
    Paragraph(RichText),
    /// A warning that the reader must not miss.
    Notice(String),
    List(Vec<RichText>),
    /// Labels and their values.
    Fields(Vec<(&'static str, RichText)>),
    /// Column headings, and rows.
    Table(Vec<String>, Vec<Vec<RichText>>),
    /// Preformatted lines.
    Listing(String),
    /// Inline SVG, which formats other than HTML leave out.
    Plots(Markup),
}

pub type RichText = Vec<Inline>;

#[derive(Clone, PartialEq)]
pub enum Inline {
    Text(String),
    Code(String),
    Strong(String),
    /// A secondary detail: small print in HTML, in parentheses elsewhere.
    Aside(String),
    Outcome(Outcome),
    /// An `http` or `https` URL that holds nothing to escape.
    Link(String),
    /// The only inline that gets no space before it.
    Punctuation(&'static str),
}

pub fn text(words: impl ToString) -> RichText {
    vec![Inline::Text(words.to_string())]
}

pub fn code(words: impl ToString) -> RichText {
    vec![Inline::Code(words.to_string())]
}

/// Each inline, after the separator that goes before it.
pub fn spaced(text: &RichText) -> impl Iterator<Item = (&'static str, &Inline)> {
    let separator = |at, inline: &Inline| if at == 0 || matches!(inline, Inline::Punctuation(_)) { "" } else { " " };
    text.iter().enumerate().map(move |(at, inline)| (separator(at, inline), inline))
}

impl Inline {
    /// A link only if the whole text is one plain URL, so that what shows is where it leads.
    pub fn link_or_text(words: &str) -> Self {
        let is_url = regex::regex!(r"^https?://[A-Za-z0-9._~:/?#&=%+,-]*$").is_match(words);
        if is_url { Self::Link(words.into()) } else { Self::Text(words.into()) }
    }
}

impl Block {
    pub fn paragraph(words: impl ToString) -> Self {
        Self::Paragraph(text(words))
    }

    pub fn table<'a>(head: impl IntoIterator<Item = &'a str>, rows: impl IntoIterator<Item = Vec<RichText>>) -> Self {
        Self::Table(head.into_iter().map(Into::into).collect(), rows.into_iter().collect())
    }

    /// A table whose cells are plain text.
    pub fn text_table<'a>(head: impl IntoIterator<Item = &'a str>, rows: impl Iterator<Item = Vec<String>>) -> Self {
        Self::table(head, rows.map(|row| row.iter().map(text).collect()))
    }

    pub fn is_empty(&self) -> bool {
        match self {
            Self::Paragraph(text) => text.is_empty(),
            Self::Notice(words) | Self::Listing(words) => words.trim().is_empty(),
            Self::List(items) => items.is_empty(),
            Self::Fields(fields) => fields.is_empty(),
            Self::Table(_, rows) => rows.is_empty(),
            Self::Plots(svg) => svg.0.is_empty(),
        }
    }
}

impl Section {
    /// Leaves out the blocks that are empty.
    pub fn new(heading: impl Into<String>, blocks: impl IntoIterator<Item = Block>) -> Self {
        Self { heading: heading.into(), blocks: blocks.into_iter().filter(|block| !block.is_empty()).collect() }
    }

    pub fn is_shown(&self) -> bool {
        !self.blocks.is_empty()
    }
}
