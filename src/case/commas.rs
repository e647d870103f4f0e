//! Inside `[…]` and `{…}`, YAML ends a bare value at any comma. Such a value is reported and put
//! together again, so that its pieces cause no further messages.

use super::node::{Content, Node};
use crate::model::diagnostic::{Mistake, Span};

/// In `[max(a, b) < 1]` a bracket is left open, and in `[slowdown > 1,5]` a comparison ends in digits.
pub fn rejoin_items(text: &str, items: Vec<Node>, mistakes: &mut Vec<Mistake>) -> Vec<Node> {
    let mut joined: Vec<Node> = Vec::new();
    let (mut open, mut compares) = (0, false);
    for item in items {
        let piece = bare(&item).unwrap_or_default();
        let opened = piece.matches('(').count() as isize - piece.matches(')').count() as isize;
        let is_comparison = [" < ", " > ", "<=", ">=", "==", "!="].iter().any(|operator| piece.contains(operator));
        match joined.last_mut() {
            Some(last)
                if follows_comma(text, last, &item) && (open > 0 || (compares && splits_number(text, &item))) =>
            {
                join(text, last, &item, mistakes);
                (open, compares) = (open + opened, compares || is_comparison);
            }
            _ => {
                (open, compares) = (opened, is_comparison);
                joined.push(item);
            }
        }
    }
    joined
}

/// In `{len: 1,5}`, what follows the comma has become a key with no colon.
pub fn rejoin_values(text: &str, keys_and_values: Vec<Node>, mistakes: &mut Vec<Mistake>) -> Vec<Node> {
    let mut joined: Vec<Node> = Vec::new();
    let mut nodes = keys_and_values.into_iter();
    while let (Some(key), Some(value)) = (nodes.next(), nodes.next()) {
        let is_stray = value.content == Content::Null && !text[key.span.end..].trim_start().starts_with(':');
        match joined.last_mut() {
            Some(last) if is_stray && follows_comma(text, last, &key) => join(text, last, &key, mistakes),
            _ => joined.extend([key, value]),
        }
    }
    joined
}

fn bare(node: &Node) -> Option<&str> {
    node.scalar().filter(|_| matches!(node.content, Content::Scalar { quoted: false, .. }))
}

fn follows_comma(text: &str, last: &Node, next: &Node) -> bool {
    let between = text.get(last.span.end..next.span.start);
    bare(last).is_some() && next.scalar().is_some() && between.is_some_and(|between| between.trim() == ",")
}

fn splits_number(text: &str, next: &Node) -> bool {
    let around = text.as_bytes().get(next.span.start.saturating_sub(2)..=next.span.start);
    matches!(around, Some([b'0'..=b'9', b',', b'0'..=b'9']))
}

fn join(text: &str, last: &mut Node, next: &Node, mistakes: &mut Vec<Mistake>) {
    let span = Span::new(last.span.start, next.span.end);
    if let Content::Scalar { text: so_far, .. } = &mut last.content {
        so_far.push_str(&text[last.span.end..span.end]);
    }
    last.span = span;
    match mistakes.last_mut() {
        Some(earlier) if earlier.span.start == span.start => earlier.span = span,
        _ if splits_number(text, next) && !text[span.start..span.end].contains(['(', ')']) => mistakes.push(
            Mistake::new(span, "YAML split this number at its comma")
                .help("write `1.5` for a fraction, `1_500` for thousands"),
        ),
        _ => mistakes
            .push(Mistake::new(span, "YAML split this value at its comma").help("put the whole value in quotes")),
    }
}
