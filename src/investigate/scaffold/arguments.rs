//! Guesses the arguments of launches, and a buffer for each pointer.

use super::sizes::is_size;
use super::types::{CppType, Variable};
use crate::case::VariantReading;
use crate::model::protocol::{Element, Word};
use indexmap::IndexMap;
use regex::regex;

/// Params of the draft, and words that an argument would be read as.
const RESERVED_NAMES: [&str; 11] =
    ["n", "items", "block", "gpu", "host", "compiler", "nullptr", "null", "inf", "infinity", "nan"];
/// For an item whose size the source does not show, such as a generator's state.
const UNKNOWN_BYTES: u64 = 64;
/// In elements. An item this long is taken for a row.
const LONG_ITEM: u64 = 128;

#[derive(Default)]
pub struct ArgumentGuesser {
    /// Each by its name, as the case declares it. Kernels share one of the same name and type.
    pub buffers: IndexMap<String, String>,
    /// The buffers of the launch being written.
    in_use: Vec<String>,
    /// That launch's parameters for which there is no safe guess.
    pub unguessed: Vec<String>,
}

impl ArgumentGuesser {
    pub fn of_launch(&mut self, parameters: &[Variable]) -> String {
        self.in_use.clear();
        self.unguessed.clear();
        self.list(parameters, "")
    }

    fn list(&mut self, parts: &[Variable], owner: &str) -> String {
        let arguments: Vec<String> = parts.iter().enumerate().map(|(at, part)| self.one(part, owner, at)).collect();
        format!("[{}]", arguments.join(", "))
    }

    fn one(&mut self, parameter: &Variable, owner: &str, position: usize) -> String {
        let name = match (owner, &*parameter.name) {
            ("", "") => format!("arg{position}"),
            ("", own) => own.into(),
            (_, "") => format!("{owner}{position}"),
            (_, own) => format!("{owner}_{own}"),
        };
        let mut placeholder = |value: String| {
            self.unguessed.push(name.clone());
            value
        };
        let starts_at_zero = regex!(r"(?i)offset|start|begin|first|base|idx|index|tex|surf");
        let repeat_count = regex!(r"(?i)iter|repeat|steps|rounds");
        match &parameter.ty {
            CppType::Bool => "true".into(),
            CppType::Scalar(element) if element.is_float() => "1.0".into(),
            CppType::Scalar(_) if is_size(parameter) => "n".into(),
            CppType::Scalar(_) if starts_at_zero.is_match(&parameter.name) => "0".into(),
            CppType::Scalar(_) if repeat_count.is_match(&parameter.name) => "100".into(),
            CppType::Scalar(_) => "1".into(),
            CppType::Pointer(target) if holds_pointers(target) => placeholder("null".into()),
            CppType::Pointer(target) => self.buffer(&name, target),
            CppType::Aggregate(parts) => self.list(parts, &name),
            CppType::Opaque(bytes) => placeholder(format!("[{}]", vec!["0"; *bytes as usize].join(", "))),
            CppType::Unknown => placeholder("0".into()),
        }
    }

    fn buffer(&mut self, wanted: &str, target: &CppType) -> String {
        let elements = elements(target);
        let element = elements.first().copied().unwrap_or(Element::U8);
        let is_uniform = elements.iter().all(|other| *other == element);
        let (element, count) = match is_uniform {
            true => (element, elements.len().max(1) as u64),
            false => (Element::U8, elements.len() as u64 * elements.iter().map(|one| one.size()).max().unwrap_or(1)),
        };
        let is_output = regex!(r"(?i)out|result|dst|dest|sum|count|hist|bins").is_match(wanted);
        let fill = match element.size() {
            _ if is_output || !is_uniform || matches!(target, CppType::Unknown | CppType::Bool) => "0",
            _ if element.is_float() || element == Element::U8 => "random",
            // Whole numbers are often indexes.
            1 | 2 => "{ random: [0, 127] }",
            _ => "{ random: [0, n - 1] }",
        };
        let len = match count {
            1 => "items".into(),
            // A long item is a row, and there are `n` of those.
            LONG_ITEM.. => format!("{count} * n"),
            _ => format!("{count} * items"),
        };
        let declaration = format!("{{ type: {element}, len: {len}, fill: {fill} }}");
        let stem: String = wanted.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).take(80).collect();
        let is_free = |name: &String| {
            crate::case::expr::is_name(name)
                && !RESERVED_NAMES.contains(&name.to_lowercase().as_str())
                && VariantReading::from_word(name).is_none()
                && !self.in_use.contains(name)
                && self.buffers.get(name).is_none_or(|known| *known == declaration)
        };
        let others =
            (2..).map(|number| format!("{}{stem}{number}", if stem.starts_with(char::is_numeric) { "_" } else { "" }));
        let name = [stem.clone()].into_iter().chain(others).find(is_free).unwrap_or_default();
        self.in_use.push(name.clone());
        self.buffers.insert(name.clone(), declaration);
        name
    }
}

fn holds_pointers(ty: &CppType) -> bool {
    matches!(ty, CppType::Pointer(_)) || ty.parts().iter().any(|part| holds_pointers(&part.ty))
}

/// The scalars of one item.
fn elements(ty: &CppType) -> Vec<Element> {
    match ty {
        CppType::Scalar(element) => vec![*element],
        CppType::Bool => vec![Element::U8],
        CppType::Aggregate(parts) => parts.iter().flat_map(|part| elements(&part.ty)).collect(),
        CppType::Opaque(bytes) => vec![Element::U16; *bytes as usize / 2],
        CppType::Pointer(_) | CppType::Unknown => vec![Element::U8; UNKNOWN_BYTES as usize],
    }
}
