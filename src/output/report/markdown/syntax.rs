//! Keeps text as text in CommonMark and GitHub's dialect. It escapes little, since a report is also
//! pasted into forms that show it as it is.

use crate::model::text::printable;

/// White space of any kind becomes one space, and other control characters are spelled out.
fn one_line(text: &str) -> String {
    printable(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// Prose on one line, for a paragraph, a heading, an item or a cell.
pub fn text(text: &str) -> String {
    let line = one_line(text);
    let mut out = String::new();
    for (at, c) in line.char_indices() {
        let (before, after) = (&line[..at], &line[at + c.len_utf8()..]);
        let is_markup = match c {
            '\\' | '`' | '*' | '[' | ']' | '<' | '&' | '~' | '#' | '$' => true,
            '_' => !(before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric)),
            '>' | '=' => at == 0,
            '-' | '+' => at == 0 && !after.starts_with(char::is_alphanumeric),
            // A bare address becomes a link, which swallows the backslash of an escape that follows.
            ':' => after.starts_with("//"),
            '.' if before.as_bytes()[at.saturating_sub(3)..].eq_ignore_ascii_case(b"www") => true,
            '.' | ')' => {
                at > 0 && before.bytes().all(|c| c.is_ascii_digit()) && after.chars().next().is_none_or(|c| c == ' ')
            }
            _ => false,
        };
        out.extend(is_markup.then_some('\\').into_iter().chain([c]));
    }
    out
}

/// More backticks than any run of them in the text.
fn fence(text: &str, fewest: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(fewest.max(longest + 1))
}

/// A code span.
pub fn code(text: &str) -> String {
    let line = one_line(text);
    let (fence, pad) = (fence(&line, 1), if line.contains('`') { " " } else { "" });
    if line.is_empty() { line } else { format!("{fence}{pad}{line}{pad}{fence}") }
}

/// A fenced block, with the blank line after it.
pub fn block(language: &'static str, text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}{language}\n{}\n{fence}\n\n", printable(text.trim_end()))
}

/// A table, with the blank line after it. Its cells are Markdown already, from [`text`] or [`code`].
pub fn table<Row: IntoIterator<Item = String>>(
    head: &[impl AsRef<str>],
    rows: impl IntoIterator<Item = Row>,
) -> String {
    fn line(cells: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        cells.into_iter().map(|cell| format!("| {} ", cell.as_ref().replace('|', "\\|"))).collect::<String>() + "|\n"
    }
    line(head) + &line(head.iter().map(|_| "---")) + &rows.into_iter().map(line).collect::<String>() + "\n"
}
