//! Splits an expression into tokens. A number and its unit are one token.

use crate::diagnostic::{Mistake, Span};
use crate::unit::{SPELLINGS, Unit};
use crate::value::Number;
use regex::Regex;
use std::sync::LazyLock;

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

const SYMBOLS: [&str; 21] = [
    "<=", ">=", "==", "!=", "<<", ">>", "**", "<", ">", "+", "-", "*", "/", "%", "^", "(", ")", "[", "]", ",", "×",
];
const KEYWORDS: [&str; 4] = ["and", "or", "not", "in"];

static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\p{L}_][\p{L}0-9_]*(\.[\p{L}0-9_]+)*"));
static LONG_VERSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[0-9]+(\.[0-9]+){2,}"));
static DIGITS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(0[xX][0-9a-fA-F_]+|([0-9][0-9_]*(\.[0-9_]*)?|\.[0-9][0-9_]*)([eE][+-]?[0-9]+)?)"));
static UNIT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*(\p{L}+)(/s\b)?"));

fn pattern(regex: &str) -> Regex {
    Regex::new(regex).expect("the pattern is fixed")
}

/// Whether a case may give this name to a variant, step, buffer, param or figure.
pub fn is_name(text: &str) -> bool {
    let is_word = text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let is_reserved = KEYWORDS.contains(&text) || ["true", "false", "null"].contains(&text);
    is_word && !is_reserved && text.starts_with(|c: char| !c.is_ascii_digit())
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
    if let Some(version) = LONG_VERSION.find(text) {
        return Ok((Token::Text(version.as_str().into()), version.len()));
    }
    if let Some(digits) = DIGITS.find(text) {
        return number(digits.as_str(), &text[digits.len()..]);
    }
    if let Some(name) = NAME.find(text) {
        let keyword = KEYWORDS.into_iter().find(|keyword| *keyword == name.as_str());
        return Ok((keyword.map_or(Token::Name(name.as_str().into()), Token::Symbol), name.len()));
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
    let stray = Mistake::new(Span::new(0, first.len_utf8()), format!("unexpected `{}`", first.escape_debug()));
    match first {
        '"' | '\'' => quoted(text, first),
        '=' => Err(stray.help("write `==` to compare")),
        '&' | '|' | '!' => Err(stray.help("write `and`, `or` and `not`")),
        '$' => Err(stray.help("no param has the name that follows")),
        '“' | '”' | '‘' | '’' => Err(stray.help("write straight quotes")),
        _ => Err(stray),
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
    let Some(suffix) = UNIT.captures(rest).filter(|suffix| !KEYWORDS.contains(&&suffix[1])) else {
        return Ok((Token::Number(value, Unit::PLAIN, bare), digits.len()));
    };
    let length = digits.len() + suffix[0].len();
    let Some((_, unit, times, over)) = SPELLINGS.iter().find(|(spelling, ..)| *spelling == &suffix[1]) else {
        let span = Span::new(length - suffix[0].trim_start().len(), length);
        let mistake = Mistake::new(span, format!("unknown unit `{}`", &suffix[1]));
        return Err(match &suffix[1] {
            "x" | "f" | "u" | "F" | "U" => mistake.help("write the number alone"),
            written => mistake.suggest(written, SPELLINGS.iter().map(|(spelling, ..)| spelling)),
        });
    };
    let unit = if suffix.get(2).is_some() { unit.per(Unit::SECONDS) } else { *unit };
    let exact = value.whole().filter(|_| *over == 1).and_then(|whole| whole.checked_mul(*times));
    let scaled = exact.map_or(Number::Float(value.as_f64() * *times as f64 / *over as f64), Number::Int);
    Ok((Token::Number(scaled, unit, bare), length))
}

/// Backslashes stay, for regular expressions, except in `\n`, `\t` and before the quote.
fn quoted(text: &str, quote: char) -> Result<(Token, usize), Mistake> {
    let mut content = String::new();
    let mut rest = text.char_indices().skip(1);
    while let Some((at, c)) = rest.next() {
        match c {
            '\\' => match rest.next().map(|(_, escaped)| escaped) {
                Some('n') => content.push('\n'),
                Some('t') => content.push('\t'),
                Some(escaped) if escaped == quote => content.push(quote),
                other => content.extend(std::iter::once('\\').chain(other)),
            },
            _ if c == quote => return Ok((Token::Text(content), at + 1)),
            _ => content.push(c),
        }
    }
    let mistake = Mistake::new(Span::new(0, text.len()), "this text has no closing quote");
    Err(mistake.help("YAML ends a bare value at ` #`; if that happened, put the whole expression in quotes"))
}
