//! Markdown, for a forum, an issue or a job's summary.

mod syntax;

pub use syntax::{block, code, table, text};

use super::account::{Account, Block, Document, Line, Overview, Sighting, Span};
use crate::judge::Outcome;
use crate::store::record::{CaseRecord, Header, Standing, StoredRun};

/// The short form of the HTML page.
pub fn run(stored: &StoredRun) -> String {
    let overview = Overview::of(stored);
    let mut out = format!("# {}\n\n", text(&overview.title()));
    out += &format!("{}. {}.\n\n", text(&overview.tally), text(&overview.provenance()));
    out += &blocks(&overview.notices);
    let done = overview
        .cases
        .iter()
        .map(|case| [code(&case.name), case.expected.to_string(), case.verdict.observed.to_string(), result(case)]);
    let missing = overview.missing.iter().map(|name| [code(name), "–".into(), "–".into(), "no result".into()]);
    out += &table(&["case", "expected", "observed", "result"], done.chain(missing));
    out.extend(overview.cases.iter().map(|record| case(record, overview.header)));
    out + "## Machine\n\n" + blocks(&[overview.main_facts()]).trim_end() + "\n"
}

pub fn document(document: &Document) -> String {
    let parts = document.parts.iter().filter(|part| !part.blocks.is_empty());
    let parts: String = parts.map(|part| format!("## {}\n\n{}", part.heading, blocks(&part.blocks))).collect();
    format!("# {}\n\n{}\n", text(&document.title), parts.trim_end())
}

fn result(case: &CaseRecord) -> String {
    let words = Overview::result(case);
    if case.standing() == Standing::Failed { format!("**{words}**") } else { words.into() }
}

fn case(record: &CaseRecord, header: &Header) -> String {
    let account = Account::new(Sighting { header, record, evidence: None }, &[]);
    let observed = record.verdict.observed;
    let mut content = account.reasons();
    content.push(account.figures());
    content.extend((observed != Outcome::Skipped).then(|| account.conditions()));
    content.push(account.notes());
    content.extend((observed == Outcome::Reproduced).then(|| Block::Fields(account.advice())));
    let (title, name, expected) = (text(&record.description.title), code(&record.name), record.expected);
    format!("## {title}\n\n{name}: expected {expected}, observed {observed}; {}.\n\n", result(record))
        + &blocks(&content)
}

fn blocks(blocks: &[Block]) -> String {
    let written = |one: &Block| match one {
        Block::Paragraph(spans) => line(spans) + "\n\n",
        Block::Notice(words) => format!("> {}\n\n", text(words)),
        Block::List(items) => items.iter().map(|item| format!("- {}\n", line(item))).collect::<String>() + "\n",
        Block::Fields(fields) => {
            fields.iter().map(|(label, spans)| format!("**{label}:** {}\n\n", line(spans))).collect()
        }
        Block::Table { head, rows } => table(head, rows.iter().map(|row| row.iter().map(line))),
        Block::Listing(lines) => block("text", lines),
        Block::Plots(_) => String::new(),
    };
    blocks.iter().filter(|one| !one.is_empty()).map(written).collect()
}

fn line(spans: &Line) -> String {
    let written = |span: &Span| match span {
        Span::Text(words) => text(words),
        Span::Code(words) => code(words),
        Span::Strong(words) => format!("**{}**", text(words)),
        Span::Aside(words) => format!("({})", text(words)),
        Span::Outcome(outcome) => format!("**{outcome}**"),
        Span::Link(address) => format!("<{address}>"),
    };
    spans.iter().map(written).collect::<Vec<_>>().join(" ")
}
