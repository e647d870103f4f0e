//! Generated C++ whose constants are kept apart from its text. Code that differs only in its constants can then be
//! written once: as a loop, or as a function that variants share.

use std::fmt::{self, Display};
use std::mem::{discriminant, take};

/// Concatenates text and `Code`.
macro_rules! code {
    ($($part:expr),* $(,)?) => {
        $crate::output::export::code::Code::from_iter([$($crate::output::export::code::Code::from($part)),*])
    };
}
pub(super) use code;

#[derive(Clone, Default)]
pub struct Code {
    slots: Vec<Slot>,
    /// The text after the last constant.
    tail: String,
}

#[derive(Clone)]
struct Slot {
    text_before: String,
    /// For the parameter that takes the constant's place where variants differ in it.
    name: String,
    constant: Constant,
}

#[derive(Clone, PartialEq)]
pub enum Constant {
    Integer(i128),
    /// Written with its `+`, and not at all if it is 0.
    Offset(i128),
    Kernel(String),
    /// A C++ type, and a literal of it.
    Typed(&'static str, String),
}

pub fn integer(name: &str, value: impl Into<i128>) -> Code {
    Constant::Integer(value.into()).named(name)
}

pub fn integer_literal(value: i128) -> String {
    match value {
        _ if value == i64::MIN.into() => "INT64_MIN".into(),
        _ if value > i64::MAX.into() => format!("{value}ull"),
        _ => value.to_string(),
    }
}

impl Constant {
    pub fn named(self, name: &str) -> Code {
        Code {
            slots: vec![Slot { text_before: String::new(), name: name.into(), constant: self }],
            tail: String::new(),
        }
    }

    pub fn number(&self) -> Option<i128> {
        if let Self::Integer(number) | Self::Offset(number) = self { Some(*number) } else { None }
    }

    pub fn cpp_type(&self) -> Option<&'static str> {
        if let Self::Typed(cpp_type, _) = self { Some(cpp_type) } else { None }
    }

    pub fn literal(&self) -> String {
        match self {
            Self::Integer(number) | Self::Offset(number) => integer_literal(*number),
            Self::Kernel(text) | Self::Typed(_, text) => text.clone(),
        }
    }

    /// The text that puts an expression in this constant's place.
    pub fn replaced_by(&self, expression: &str) -> String {
        if matches!(self, Self::Offset(_)) { format!(" + {expression}") } else { expression.into() }
    }
}

impl Code {
    pub fn is_empty(&self) -> bool {
        self.slots.is_empty() && self.tail.is_empty()
    }

    pub fn join(parts: impl IntoIterator<Item = Self>, separator: &str) -> Self {
        parts.into_iter().reduce(|joined, part| code![joined, separator, part]).unwrap_or_default()
    }

    /// Whether the two differ at most in the values of their constants.
    pub fn has_same_shape(&self, other: &Self) -> bool {
        let shape = |slot: &Slot| (discriminant(&slot.constant), slot.constant.cpp_type());
        let is_same = |(a, b): (&Slot, &Slot)| a.text_before == b.text_before && shape(a) == shape(b);
        self.tail == other.tail
            && self.slots.len() == other.slots.len()
            && self.slots.iter().zip(&other.slots).all(is_same)
    }

    /// Writes several versions of one shape as one. For each constant in which they differ, `generalize` gets its
    /// name and its value in each version, and returns the code that stands for them all.
    pub fn merge(versions: &[Self], mut generalize: impl FnMut(&str, &[&Constant]) -> Option<Self>) -> Option<Self> {
        let first = versions.first().filter(|first| versions.iter().all(|other| other.has_same_shape(first)))?;
        let mut merged = Self::default();
        for (index, Slot { text_before, name, constant }) in first.slots.iter().enumerate() {
            let values: Vec<&Constant> = versions.iter().map(|version| &version.slots[index].constant).collect();
            let is_uniform = values.iter().all(|value| *value == constant);
            merged += text_before;
            merged += if is_uniform { constant.clone().named(name) } else { generalize(name, &values)? };
        }
        Some(code![merged, &first.tail])
    }
}

impl<Text: Into<String>> From<Text> for Code {
    fn from(text: Text) -> Self {
        Self { slots: Vec::new(), tail: text.into() }
    }
}

impl<Part: Into<Self>> std::ops::AddAssign<Part> for Code {
    fn add_assign(&mut self, part: Part) {
        let Self { slots, tail } = part.into();
        for slot in slots {
            self.slots.push(Slot { text_before: take(&mut self.tail) + &slot.text_before, ..slot });
        }
        self.tail += &tail;
    }
}

impl<Part: Into<Self>> FromIterator<Part> for Code {
    fn from_iter<Parts: IntoIterator<Item = Part>>(parts: Parts) -> Self {
        let mut code = Self::default();
        parts.into_iter().for_each(|part| code += part);
        code
    }
}

impl Display for Code {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for Slot { text_before, constant, .. } in &self.slots {
            let text = if *constant == Constant::Offset(0) { "" } else { &constant.replaced_by(&constant.literal()) };
            write!(out, "{text_before}{text}")?;
        }
        out.write_str(&self.tail)
    }
}
