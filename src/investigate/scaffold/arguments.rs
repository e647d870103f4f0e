//! Makes up the arguments of launches, and a buffer for each pointer.

use super::pattern;
use super::sizes::is_size;
use super::types::{Named, Type};
use crate::case::VariantReading;
use crate::model::protocol::{Element, Word};
use indexmap::IndexMap;
use regex::Regex;
use std::sync::LazyLock;

/// Params of the draft, and words that an argument would be read as.
const TAKEN: [&str; 11] =
    ["n", "items", "block", "gpu", "host", "compiler", "nullptr", "null", "inf", "infinity", "nan"];
/// For an item whose size the source does not show, such as a generator's state.
const UNKNOWN_BYTES: u64 = 64;
/// In elements.
const LONG_ITEM: u64 = 128;

static OUTPUT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)out|result|dst|dest|sum|count|hist|bins"));
static STARTS_AT_ZERO: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)offset|start|begin|first|base|idx|index|tex|surf"));
static REPEATS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)iter|repeat|steps|rounds"));

#[derive(Default)]
pub struct Arguments {
    /// Each by its name, as the case declares it. Kernels share one of the same name and type.
    pub buffers: IndexMap<String, String>,
    /// The buffers of the launch being written.
    in_use: Vec<String>,
    /// Its parameters for which no guess would do.
    pub open: Vec<String>,
}

impl Arguments {
    pub fn of_launch(&mut self, parameters: &[Named]) -> String {
        self.in_use.clear();
        self.open.clear();
        self.list(parameters, "")
    }

    fn list(&mut self, parts: &[Named], owner: &str) -> String {
        let arguments: Vec<String> = parts.iter().enumerate().map(|(at, part)| self.one(part, owner, at)).collect();
        format!("[{}]", arguments.join(", "))
    }

    fn one(&mut self, parameter: &Named, owner: &str, position: usize) -> String {
        let name = match (owner, &*parameter.name) {
            ("", "") => format!("arg{position}"),
            ("", own) => own.into(),
            (_, "") => format!("{owner}{position}"),
            (_, own) => format!("{owner}_{own}"),
        };
        let mut left_open = |stand_in: String| {
            self.open.push(name.clone());
            stand_in
        };
        match &parameter.of {
            Type::Bool => "true".into(),
            Type::Half => "1.0".into(),
            Type::Scalar(element) if element.is_float() => "1.0".into(),
            Type::Scalar(_) if is_size(parameter) => "n".into(),
            Type::Scalar(_) if STARTS_AT_ZERO.is_match(&parameter.name) => "0".into(),
            Type::Scalar(_) if REPEATS.is_match(&parameter.name) => "100".into(),
            Type::Scalar(_) => "1".into(),
            Type::Pointer(target) if holds_pointers(target) => left_open("null".into()),
            Type::Pointer(target) => self.buffer(&name, target),
            Type::Parts(parts) => self.list(parts, &name),
            Type::Opaque(bytes) => left_open(format!("[{}]", vec!["0"; *bytes as usize].join(", "))),
            Type::Unknown => left_open("0".into()),
        }
    }

    fn buffer(&mut self, wanted: &str, target: &Type) -> String {
        let elements = elements(target);
        let element = elements.first().copied().unwrap_or(Element::U8);
        let is_uniform = elements.iter().all(|other| *other == element);
        let (element, count) = match is_uniform {
            true => (element, elements.len().max(1) as u64),
            false => (Element::U8, elements.len() as u64 * elements.iter().map(|one| one.size()).max().unwrap_or(1)),
        };
        let fill = match element.size() {
            _ if OUTPUT.is_match(wanted) || !is_uniform || matches!(target, Type::Unknown | Type::Bool) => "0",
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
                && !TAKEN.contains(&name.to_lowercase().as_str())
                && !VariantReading::from_word(name).is_some()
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

fn holds_pointers(of: &Type) -> bool {
    match of {
        Type::Parts(parts) => parts.iter().any(|part| holds_pointers(&part.of)),
        other => matches!(other, Type::Pointer(_)),
    }
}

/// The scalars of one item.
fn elements(of: &Type) -> Vec<Element> {
    match of {
        Type::Scalar(element) => vec![*element],
        Type::Half => vec![Element::U16],
        Type::Bool => vec![Element::U8],
        Type::Parts(parts) => parts.iter().flat_map(|part| elements(&part.of)).collect(),
        Type::Opaque(bytes) => vec![Element::U16; *bytes as usize / 2],
        Type::Pointer(_) | Type::Unknown => vec![Element::U8; UNKNOWN_BYTES as usize],
    }
}
