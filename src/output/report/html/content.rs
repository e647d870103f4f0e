//! An account's blocks as HTML.

use super::{outcome, page, plot, table};
use crate::output::report::account::{Block, Document, Line, Span};
use maud::{Markup, html};

pub fn document(Document { title, parts }: &Document) -> String {
    let body = html! {
        header { h1 { (title) } }
        @for part in parts.iter().filter(|part| !part.blocks.is_empty()) {
            section { h2 { (part.heading) } (blocks(&part.blocks)) }
        }
    };
    page(title, body)
}

pub fn blocks(blocks: &[Block]) -> Markup {
    html! {
        @for block in blocks.iter().filter(|block| !block.is_empty()) {
            @match block {
                Block::Paragraph(spans) => p { (line(spans)) },
                Block::Notice(words) => p.notice { (words) },
                Block::List(items) => ul { @for item in items { li { (line(item)) } } },
                Block::Fields(fields) => dl { @for (label, spans) in fields { dt { (label) } dd { (line(spans)) } } },
                Block::Table { head, rows } => (table(head, rows.iter().map(|row| row.iter().map(line)))),
                Block::Listing(lines) => pre { (lines) },
                Block::Plots(plots) => (plot::plots(plots)),
            }
        }
    }
}

pub fn line(spans: &Line) -> Markup {
    html! {
        @for (number, span) in spans.iter().enumerate() {
            @if number > 0 { " " }
            @match span {
                Span::Text(words) => (words),
                Span::Code(words) => code { (words) },
                Span::Strong(words) => strong { (words) },
                Span::Aside(words) => span.aside { (words) },
                Span::Outcome(observed) => (outcome(*observed)),
                Span::Link(address) => a href=(address) { (address) },
            }
        }
    }
}
