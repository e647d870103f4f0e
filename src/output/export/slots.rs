//! Marks the values in generated code, so that code which differs only in them can be written once.
//!
//! A slot is its kind, role and value between control characters, which escaped text never holds.

use super::text::identifiers;

const EDGE: char = '\u{1}';
const BETWEEN: char = '\u{2}';
/// Fewer read better written out.
const FEWEST_TURNS: usize = 4;

/// The kinds that are not C++ types.
pub const WHOLE: &str = "whole";
/// Written with its `+`, and not at all if it is 0.
pub const OFFSET: &str = "offset";
pub const KERNEL: &str = "kernel";

#[derive(Clone, Copy, PartialEq)]
pub struct Slot<'a> {
    pub kind: &'a str,
    /// Names the value where variants differ in it.
    pub role: &'a str,
    pub value: &'a str,
}

pub fn slot(kind: &str, role: &str, value: impl std::fmt::Display) -> String {
    let role = role.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    format!("{EDGE}{kind}{BETWEEN}{role}{BETWEEN}{value}{EDGE}")
}

pub fn whole(role: &str, value: impl Into<i128>) -> String {
    slot(WHOLE, role, value.into())
}

pub fn integer_literal(value: i128) -> String {
    match value {
        _ if value == i64::MIN.into() => "INT64_MIN".into(),
        _ if value > i64::MAX.into() => format!("{value}ull"),
        _ => value.to_string(),
    }
}

impl Slot<'_> {
    pub fn number(&self) -> Option<i128> {
        self.value.parse().ok().filter(|_| [WHOLE, OFFSET].contains(&self.kind))
    }

    pub fn literal(&self) -> String {
        self.number().map_or(self.value.into(), integer_literal)
    }

    /// The slot with this expression in it.
    pub fn holding(&self, expression: &str) -> String {
        match (self.kind, expression) {
            (OFFSET, "0") => String::new(),
            (OFFSET, _) => format!(" + {expression}"),
            _ => expression.into(),
        }
    }
}

/// Code taken apart: a slot lies between each two texts.
pub struct Form<'a> {
    texts: Vec<&'a str>,
    pub slots: Vec<Slot<'a>>,
}

impl<'a> Form<'a> {
    pub fn of(code: &'a str) -> Self {
        let slot = |marked: &'a str| {
            let mut parts = marked.split(BETWEEN);
            let [kind, role, value] = std::array::from_fn(|_| parts.next().unwrap_or_default());
            Slot { kind, role, value }
        };
        Self {
            texts: code.split(EDGE).step_by(2).collect(),
            slots: code.split(EDGE).skip(1).step_by(2).map(slot).collect(),
        }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.texts == other.texts && self.slots.iter().zip(&other.slots).all(|(own, other)| own.kind == other.kind)
    }

    /// `written` has the text of each slot.
    pub fn with(&self, written: impl IntoIterator<Item = String>) -> String {
        let mut written = written.into_iter();
        self.texts.iter().flat_map(|text| [text.to_string(), written.next().unwrap_or_default()]).collect()
    }
}

/// Joins the code of a group's steps. Where the group was written out from an `index`, it becomes a loop again.
pub fn rolled(steps: &[String]) -> String {
    let mut periods = (1..=steps.len() / FEWEST_TURNS).filter(|period| steps.len().is_multiple_of(*period));
    let as_loop = periods.find_map(|period| as_loop(&steps.chunks(period).map(<[_]>::concat).collect::<Vec<_>>()));
    as_loop.unwrap_or_else(|| steps.concat())
}

/// `None` unless the turns differ only in numbers that rise evenly.
fn as_loop(turns: &[String]) -> Option<String> {
    let forms: Vec<Form> = turns.iter().map(|turn| Form::of(turn)).collect();
    let used = identifiers(&turns[0]);
    let index = ["i", "j", "k"].into_iter().find(|name| !used.contains(name))?;
    if !forms.iter().all(|form| form.is_like(&forms[0])) {
        return None;
    }
    let written = forms[0].slots.iter().enumerate().map(|(at, first)| {
        if forms.iter().all(|form| form.slots[at].value == first.value) {
            return Some(slot(first.kind, first.role, first.value));
        }
        let (start, stride) = (first.number()?, forms[1].slots[at].number()? - first.number()?);
        let is_even = forms.iter().zip(0..).all(|(form, turn)| form.slots[at].number() == Some(start + stride * turn));
        let rising = if stride == 1 { index.into() } else { format!("{} * {index}", integer_literal(stride)) };
        (is_even && stride > 0).then(|| first.holding(&rising) + &slot(OFFSET, first.role, start))
    });
    let body = forms[0].with(written.collect::<Option<Vec<_>>>()?);
    let count = whole("turns", turns.len() as u64);
    Some(format!("for (size_t {index} = 0; {index} < {count}; {index}++) {{\n{body}}}\n"))
}
