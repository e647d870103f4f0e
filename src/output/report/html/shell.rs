//! What every page shares. `maud::html!` escapes whatever is spliced into it.

use crate::judge::Outcome;
use crate::model::text::printable;
use maud::{DOCTYPE, Markup, PreEscaped, html};

/// The browser itself then refuses any script and any request.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";

/// A whole document that needs no other file. Control characters are spelled out.
pub fn page(title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="referrer" content="no-referrer";
                title { (title) }
                // Without an icon of its own, a served page asks for /favicon.ico.
                link rel="icon" href="data:,";
                style { (PreEscaped(include_str!("style.css").replace('\r', ""))) }
            }
            body { main { (body) } }
        }
    };
    printable(&page.into_string()) + "\n"
}

/// The word, with a shape and a colour of its own.
pub fn outcome(outcome: Outcome) -> Markup {
    html! { span class={ "outcome " (outcome) } { (outcome) } }
}

/// A table that scrolls by itself where the page is too narrow. A row's first cell heads it.
pub fn table<Row: IntoIterator<Item = Markup>>(
    head: &[impl AsRef<str>],
    rows: impl IntoIterator<Item = Row>,
) -> Markup {
    html! {
        .scroll { table {
            @if !head.is_empty() {
                thead { tr { @for name in head { th scope="col" { (name.as_ref()) } } } }
            }
            tbody { @for row in rows { tr {
                @for (column, cell) in row.into_iter().enumerate() {
                    @if column == 0 { th scope="row" { (cell) } } @else { td { (cell) } }
                }
            } } }
        } }
    }
}
