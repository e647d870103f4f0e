//! Headed tables in plain words, which read the same in a terminal, in Markdown and on a page.

use super::{html, markdown};
use crate::model::text::printable;
use maud::{Markup, html};

#[derive(Default)]
pub struct Part {
    pub heading: String,
    /// Sentences that come before the table.
    pub lines: Vec<String>,
    /// Empty where there is no table.
    pub head: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Part {
    /// `None` where there are no rows.
    pub fn table(heading: &str, head: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Option<Self> {
        let (head, rows) = (head.iter().map(|name| name.to_string()).collect(), Vec::from_iter(rows));
        (!rows.is_empty()).then(|| Self { heading: heading.into(), lines: Vec::new(), head, rows })
    }

    pub fn text(&self) -> String {
        let one_line = |text: &String| printable(text).replace(['\n', '\t'], " ");
        let table = [&self.head].into_iter().filter(|head| !head.is_empty()).chain(&self.rows);
        let table = Vec::from_iter(table.map(|row| Vec::from_iter(row.iter().map(one_line))));
        let width = |column: usize| table.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max();
        let widths = Vec::from_iter((0..self.head.len()).filter_map(width));
        let padded = |row: &Vec<String>| {
            Vec::from_iter(
                row.iter().zip(&widths).map(|(cell, width)| cell.clone() + &" ".repeat(width - cell.chars().count())),
            )
        };
        let lines = self.lines.iter().map(one_line).chain(table.iter().map(|row| padded(row).join("  ")));
        let body: String = lines.map(|line| format!("  {}\n", line.trim_end())).collect();
        format!("{}\n{body}\n", one_line(&self.heading))
    }

    pub fn markdown(&self, level: usize) -> String {
        let mut out = format!("{} {}\n\n", "#".repeat(level), markdown::text(&self.heading));
        out.extend(self.lines.iter().map(|line| markdown::text(line) + "\n\n"));
        if !self.head.is_empty() {
            let cells = |row: &Vec<String>| Vec::from_iter(row.iter().map(|cell| markdown::text(cell)));
            out += &markdown::table(&cells(&self.head), self.rows.iter().map(cells));
        }
        out
    }

    /// All but the heading.
    pub fn html_body(&self) -> Markup {
        html! {
            @for line in &self.lines { p { (line) } }
            @if !self.head.is_empty() {
                (html::table(&self.head, self.rows.iter().map(|row| row.iter().map(|cell| html! { (cell) }))))
            }
        }
    }

    pub fn html(&self) -> Markup {
        html! { section { h2 { (self.heading) } (self.html_body()) } }
    }
}

/// The first part is the document's title and lead.
pub fn markdown(parts: &[Part]) -> String {
    parts.iter().enumerate().map(|(index, part)| part.markdown(if index == 0 { 1 } else { 2 })).collect()
}

pub fn text(parts: &[Part]) -> String {
    parts.iter().map(Part::text).collect::<String>().trim_end().to_string() + "\n"
}
