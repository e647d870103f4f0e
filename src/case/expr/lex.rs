//! Splits an expression into tokens. A number and its unit are one token.

use crate::model::diagnostic::{Mistake, Span};
use crate::model::unit::{SPELLINGS, Unit};
use crate::model::value::Number;

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    /// With its digits as written, which matter where it turns out to be a version.
    Number(Number, Unit, String),
    Text(String),
    /// A word, or words joined by dots.
    Name(String),
    Symbol(&'static str),
    End,
}

const SYMBOLS: [&str; 21] =
    ["<=", ">=", "==", "!=", "<<", ">>", "**", "<", ">", "+", "-", "*", "/", "%", "^", "(", ")", "[", "]", ",", "×"];
const KEYWORDS: [&str; 4] = ["and", "or", "not", "in"];

const MAX_NAME_BYTES: usize = 100;

/// Whether a case may give this name to a variant, step, buffer, param or figure.
pub fn is_name(text: &str) -> bool {
    let is_word = text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    // Half of all kernels read a buffer called `in`; the parser tells it from the operator.
    let is_reserved = ["and", "or", "not", "true", "false", "null"].contains(&text);
    is_word && !is_reserved && text.len() <= MAX_NAME_BYTES && text.starts_with(|c: char| !c.is_ascii_digit())
}

pub fn tokens(text: &str) -> Result<Vec<(Token, Span)>, Mistake> {
    let mut found = Vec::new();
    let mut at = 0;
    loop {
        at = text.len() - text[at..].trim_start().len();
        if at == text.len() {
            found.push((Token::End, Span::new(at, at)));
            return Ok(found);
        }
        let (token, length) = first_token(&text[at..]).map_err(|mut mistake| {
            mistake.span = Span::new(at + mistake.span.start, at + mistake.span.end);
            mistake
        })?;
        found.push((token, Span::new(at, at + length)));
        at += length;
    }
}

fn first_token(text: &str) -> Result<(Token, usize), Mistake> {
    let is_digit = |c: char| c.is_ascii_digit();
    if text.strip_prefix('.').unwrap_or(text).starts_with(is_digit) {
        let version = dotted(text, is_digit);
        if version.matches('.').count() >= 2 {
            return Ok((Token::Text(version.into()), version.len()));
        }
        let (digits, rest) = text.split_at(digits_len(text));
        return number(digits, rest);
    }
    if text.starts_with(is_word_part) {
        let name = dotted(text, is_word_part);
        let keyword = KEYWORDS.into_iter().find(|keyword| *keyword == name);
        return Ok((keyword.map_or_else(|| Token::Name(name.into()), Token::Symbol), name.len()));
    }
    if let Some(symbol) = SYMBOLS.into_iter().find(|symbol| text.starts_with(symbol)) {
        let plain = match symbol {
            "**" => "^",
            "×" => "*",
            other => other,
        };
        return Ok((Token::Symbol(plain), symbol.len()));
    }
    let first = text.chars().next().unwrap_or_default();
    let unexpected = Mistake::new(Span::new(0, first.len_utf8()), format!("unexpected `{}`", first.escape_debug()));
    match first {
        '"' | '\'' => quoted(text, first),
        '=' => Err(unexpected.help("write `==` to compare")),
        '&' | '|' | '!' => Err(unexpected.help("write `and`, `or` and `not`")),
        '$' => Err(unexpected.help("no param has the name that follows")),
        '“' | '”' | '‘' | '’' => Err(unexpected.help("write straight quotes")),
        _ => Err(unexpected),
    }
}

fn is_word_part(c: char) -> bool {
    c.is_alphabetic() || c.is_ascii_digit() || c == '_'
}

/// Where the run of such characters that begins at `start` ends.
fn run_end(text: &str, start: usize, is_part: impl Fn(char) -> bool) -> usize {
    text.len() - text[start..].trim_start_matches(is_part).len()
}

/// The leading runs of such characters, with the dots between them.
fn dotted(text: &str, is_part: fn(char) -> bool) -> &str {
    let mut end = run_end(text, 0, is_part);
    while text[end..].strip_prefix('.').is_some_and(|rest| rest.starts_with(is_part)) {
        end = run_end(text, end + 1, is_part);
    }
    &text[..end]
}

fn digits_len(text: &str) -> usize {
    if let [b'0', b'x' | b'X', first, ..] = text.as_bytes()
        && first.is_ascii_hexdigit()
    {
        return run_end(text, 2, |c| c.is_ascii_hexdigit() || c == '_');
    }
    let digits_end = |start| run_end(text, start, |c| c.is_ascii_digit() || c == '_');
    let whole = digits_end(0);
    let end = if text[whole..].starts_with('.') { digits_end(whole + 1) } else { whole };
    match text.as_bytes()[end..] {
        [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits_end(end + 2),
        _ => end,
    }
}

fn number(digits: &str, rest: &str) -> Result<(Token, usize), Mistake> {
    let bare = digits.replace('_', "");
    let parsed = match bare.get(..2) {
        Some("0x" | "0X") => i128::from_str_radix(&bare[2..], 16).ok().map(Number::Int),
        _ => bare.parse().map(Number::Int).or_else(|_| bare.parse().map(Number::Float)).ok(),
    };
    let Some(value) = parsed.filter(|number| number.as_f64().is_finite()) else {
        return Err(Mistake::new(Span::new(0, digits.len()), "this number is too large"));
    };
    let start = run_end(rest, 0, char::is_whitespace);
    let end = run_end(rest, start, char::is_alphabetic);
    let written = &rest[start..end];
    if written.is_empty() || KEYWORDS.contains(&written) {
        return Ok((Token::Number(value, Unit::PLAIN, bare), digits.len()));
    }
    let Some(&(_, unit, times, over)) = SPELLINGS.iter().find(|(spelling, ..)| *spelling == written) else {
        return Err(unknown_unit(written, Span::new(digits.len() + start, digits.len() + end)));
    };
    // In `4 B/side` and `4 B/s.copy.time`, the `s` starts a name.
    let is_rate = rest[end..].strip_prefix('/').is_some_and(|after| dotted(after, is_word_part) == "s");
    let (unit, end) = if is_rate { (unit.per(Unit::SECONDS), end + 2) } else { (unit, end) };
    Ok((Token::Number(scaled(value, times, over), unit, bare), digits.len() + end))
}

fn unknown_unit(written: &str, span: Span) -> Mistake {
    let mistake = Mistake::new(span, format!("unknown unit `{written}`"));
    match written {
        "x" | "f" | "u" | "F" | "U" | "L" | "UL" | "LL" | "ULL" | "ull" => mistake.help("write the number alone"),
        "k" | "K" | "M" | "G" => mistake.help("write a count as `1e6` or `1 << 20`, and a size as `1 MB` or `1 MiB`"),
        "byte" | "bytes" => mistake.help("did you mean `B`?"),
        "sec" | "second" | "seconds" => mistake.help("did you mean `s`?"),
        _ => mistake.suggest(written, SPELLINGS.iter().map(|(spelling, ..)| spelling)),
    }
}

/// A decimal prefix moves the point: multiplying would make `4.1 MB` slightly less than 4,100,000 bytes.
fn scaled(value: Number, times: i128, over: i128) -> Number {
    if let Some(exact) = value.whole().filter(|_| over == 1).and_then(|whole| whole.checked_mul(times)) {
        return Number::Int(exact);
    }
    let shifted = || {
        let places = times.ilog10() as i32 - over.ilog10() as i32;
        format!("{value}e{places}").parse().ok().filter(|_| 10i128.pow(times.ilog10()) == times)
    };
    Number::Float(shifted().unwrap_or(value.as_f64() * times as f64 / over as f64))
}

/// As in Python, an unknown escape keeps its backslash, so `"\d"` and `"\\d"` are the same pattern.
fn quoted(text: &str, quote: char) -> Result<(Token, usize), Mistake> {
    let mut content = String::new();
    let mut rest = text.char_indices().skip(1);
    while let Some((at, c)) = rest.next() {
        match c {
            '\\' => match rest.next().map(|(_, escaped)| escaped) {
                Some('n') => content.push('\n'),
                Some('t') => content.push('\t'),
                Some(escaped) if escaped == quote || escaped == '\\' => content.push(escaped),
                other => content.extend(std::iter::once('\\').chain(other)),
            },
            _ if c == quote => return Ok((Token::Text(content), at + 1)),
            _ => content.push(c),
        }
    }
    let mistake = Mistake::new(Span::new(0, text.len()), "this text has no closing quote");
    Err(mistake.help("YAML ends a bare value at ` #`; if that happened, put the whole expression in quotes"))
}
