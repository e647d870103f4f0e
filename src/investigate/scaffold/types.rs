//! The types of a kernel's parameters, as far as its source shows them.

use super::cpp::{self, Code};
use super::pattern;
use crate::model::protocol::{Element, Parameter, Shape};
use regex::Regex;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::LazyLock;

/// Macros may name each other in a ring, and structs may double in size at each level.
const MOST_LOOKUPS: usize = 500;
const MOST_DEPTH: usize = 12;
/// All of a launch's arguments fit in 4 KiB on older cards.
const LONGEST_ARRAY: u64 = 4096;
const QUALIFIERS: [&str; 13] = [
    "const",
    "volatile",
    "restrict",
    "__restrict",
    "__restrict__",
    "__grid_constant__",
    "struct",
    "class",
    "enum",
    "typename",
    "typedef",
    "public",
    "constexpr",
];

static TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:\w+::)*(\w+)\s*(?:<(.*)>)?|[*&]|\[([^\]]*)\]"));
static POINTER_TO_ARRAY: LazyLock<Regex> = LazyLock::new(|| pattern(r"\(\s*\*\s*(\w*)\s*\)\s*\["));
static VECTOR: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(u?)(char|short|int|long|longlong|float|double)([1-4])$"));
static SIZED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(u?)int(8|16|32|64)_t$"));
static ALIAS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)^(?:using|.*?\bconst(?:expr)?\b.*?)\s(\w+)\s*=(.+)"));

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Scalar(Element),
    /// `__half` or `__nv_bfloat16`.
    Half,
    Bool,
    Pointer(Box<Type>),
    /// A struct, a vector or an array.
    Parts(Vec<Named>),
    /// Of a known size in bytes, but with no fields to be seen.
    Opaque(u64),
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Named {
    /// Empty where the source gives none.
    pub name: String,
    pub of: Type,
}

impl Named {
    pub fn new(name: &str, of: Type) -> Self {
        Self { name: name.into(), of }
    }

    /// With the compiler's word on its layout. Names and what pointers point to stay as they were read.
    pub fn corrected(&self, compiled: &Parameter) -> Self {
        let read = if let Type::Parts(parts) = &self.of { &parts[..] } else { &[] };
        let of = match (&compiled.shape, &self.of) {
            (Shape::Scalar(element), _) => Type::Scalar(*element),
            (Shape::Bool, _) => Type::Bool,
            (Shape::Pointer, Type::Pointer(_)) => self.of.clone(),
            (Shape::Pointer, other) => Type::Pointer(other.clone().into()),
            (Shape::Struct(fields), _) => Type::Parts(corrected(read, fields)),
            (Shape::Array(item, len), _) => Type::Parts(corrected(read, &vec![(**item).clone(); *len as usize])),
            (Shape::Half | Shape::BrainFloat, _) => Type::Half,
            (Shape::Word | Shape::Opaque, _) => Type::Opaque(compiled.size),
        };
        Self::new(&self.name, of)
    }
}

pub fn corrected(read: &[Named], compiled: &[Parameter]) -> Vec<Named> {
    let unread = Named::new("", Type::Unknown);
    let read = |at| read.get(at).filter(|_| read.len() == compiled.len()).unwrap_or(&unread);
    compiled.iter().enumerate().map(|(at, parameter)| read(at).corrected(parameter)).collect()
}

/// What the names in a file stand for.
pub struct Types<'a> {
    code: &'a Code,
    /// Macros, aliases, constants and a template's arguments, each to its text.
    meanings: BTreeMap<String, String>,
    lookups: Cell<usize>,
    /// The names that are being looked up.
    open: RefCell<Vec<String>>,
}

impl<'a> Types<'a> {
    pub fn new(code: &'a Code, template: &[(String, String)]) -> Self {
        let mut meanings = code.macros.clone();
        for item in code.items.iter().filter(|item| item.body.is_none()) {
            if let Some((meaning, name)) =
                item.head.strip_prefix("typedef").and_then(|rest| rest.rsplit_once([' ', '*']))
            {
                let star = if item.head.ends_with(&format!("*{name}")) { "*" } else { "" };
                meanings.insert(name.into(), format!("{meaning}{star}"));
            } else if let Some(found) = ALIAS.captures(&item.head) {
                meanings.insert(found[1].into(), found[2].trim().into());
            }
        }
        meanings.extend(template.iter().cloned());
        Self { code, meanings, lookups: Cell::new(0), open: RefCell::default() }
    }

    /// Of a product of literals and of names for such.
    pub fn number(&self, text: &str) -> Option<u64> {
        let (mut product, mut pending) = (1u64, vec![text]);
        for _ in 0..MOST_LOOKUPS {
            let Some(next) = pending.pop().map(|text| text.trim_matches([' ', '(', ')'])) else { return Some(product) };
            match (next.split_once('*'), next.trim_end_matches(['u', 'U']).parse()) {
                (Some((left, right)), _) => pending.extend([left, right]),
                (_, Ok(literal)) => product = product.checked_mul(literal)?,
                _ => pending.push(self.meanings.get(next)?),
            }
        }
        None
    }

    pub fn parameters(&self, list: &str) -> Vec<Named> {
        let read = |declaration: &str| {
            self.lookups.set(0);
            self.declaration(declaration, true)
        };
        cpp::split(list, ',').into_iter().filter(|one| *one != "void").map(read).collect()
    }

    /// As a parameter, an array is a pointer.
    fn declaration(&self, text: &str, is_parameter: bool) -> Named {
        // `float (*rows)[8]` says what `float rows[][8]` does.
        let text = POINTER_TO_ARRAY.replace(text, " ${1}[][");
        let (mut words, mut pointers, mut extents, mut argument) = (Vec::new(), 0, Vec::new(), None);
        for token in TOKEN.captures_iter(text.split(['=', '{']).next().unwrap_or_default()) {
            let is_qualifier = |word: &str| QUALIFIERS.contains(&self.meanings.get(word).map_or(word, String::as_str));
            match (token.get(1), token.get(3)) {
                (Some(word), _) if is_qualifier(word.as_str()) => {}
                (Some(word), _) => words.push(word.as_str()),
                (_, Some(extent)) => extents.push(extent.as_str()),
                _ => pointers += 1,
            }
            argument = argument.or(token.get(2));
        }
        let is_named = words.len() > 1 && words.last().is_some_and(|last| built_in(&[last]).is_none());
        let name = if is_named { words.pop().unwrap_or_default() } else { "" };
        let base = built_in(&words).or_else(|| self.look_up(words.last()?, argument.map(|text| text.as_str())));
        let mut of = (0..pointers.min(4)).fold(base.unwrap_or(Type::Unknown), |of, _| Type::Pointer(of.into()));
        for (at, extent) in extents.iter().enumerate().take(3).rev() {
            of = match self.number(extent).filter(|len| len.saturating_mul(leaves(&of).max(1)) <= LONGEST_ARRAY) {
                _ if is_parameter && at == 0 => Type::Pointer(of.into()),
                Some(len) => Type::Parts(vec![Named::new("", of); len as usize]),
                None => Type::Unknown,
            };
        }
        Named::new(name, of)
    }

    fn look_up(&self, name: &str, argument: Option<&str>) -> Option<Type> {
        self.lookups.update(|count| count + 1);
        let is_endless = |open: &[String]| open.len() == MOST_DEPTH || open.iter().any(|outer| outer == name);
        if self.lookups.get() > MOST_LOOKUPS || is_endless(&self.open.borrow()) {
            return None;
        }
        self.open.borrow_mut().push(name.into());
        let found = self.definition(name, argument);
        self.open.borrow_mut().pop();
        found
    }

    /// `argument` is that of a struct's template.
    fn definition(&self, name: &str, argument: Option<&str>) -> Option<Type> {
        let has_name = |text: &str| text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name);
        let named =
            |item: &&cpp::Item| has_name(item.head.split(':').next().unwrap_or_default()) || has_name(&item.tail);
        let record = self.code.items.iter().filter(named).find(|item| item.is_record());
        let Some(record) = record.filter(|record| !record.head.contains(&format!(" {name}>"))) else {
            return Some(self.declaration(self.meanings.get(name)?, false).of);
        };
        if record.head.contains("enum") {
            return Some(Type::Scalar(Element::I32));
        }
        let mut body = record.body.clone().unwrap_or_default();
        if let Some((formal, argument)) = record.head.split_once('>').zip(argument) {
            let formal = formal.0.split_whitespace().next_back().unwrap_or_default();
            body = pattern(&format!(r"\b{}\b", regex::escape(formal)))
                .replace_all(&body, regex::NoExpand(argument))
                .into();
        }
        let body = body.replace('}', "};").replace("public:", "");
        let is_field = |text: &&str| !text.contains('(') && !text.starts_with("static") && !text.starts_with("using");
        Some(Type::Parts(
            cpp::split(&body, ';').into_iter().filter(is_field).flat_map(|text| self.fields(text)).collect(),
        ))
    }

    /// Of one declaration, such as `float x, *y`.
    fn fields(&self, text: &str) -> Vec<Named> {
        let declarators = cpp::split(text, ',');
        let Some(first) = declarators.first().map(|first| self.declaration(first, false)) else { return Vec::new() };
        let shared = declarators[0].rsplit_once(&*first.name).map_or("", |(base, _)| base).replace('*', " ");
        let others = declarators[1..].iter().map(|other| self.declaration(&format!("{shared} {other}"), false));
        [first].into_iter().chain(others).collect()
    }
}

fn leaves(of: &Type) -> u64 {
    if let Type::Parts(parts) = of { parts.iter().map(|part| leaves(&part.of)).sum() } else { 1 }
}

fn built_in(words: &[&str]) -> Option<Type> {
    let has = |word| words.contains(&word);
    let integer = |size, is_signed| Element::integer(size, is_signed).map(Type::Scalar);
    let vector =
        |of: Type, len| Type::Parts(["x", "y", "z", "w"].map(|name| Named::new(name, of.clone()))[..len].into());
    let last = *words.last()?;
    if let Some(found) = VECTOR.captures(last) {
        let sign = if found[1].is_empty() { "signed" } else { "unsigned" };
        return Some(vector(built_in(&[sign, &found[2].replace("longlong", "long")])?, found[3].parse().ok()?));
    }
    if let Some(found) = SIZED.captures(last) {
        return integer(found[2].parse::<u64>().ok()? / 8, found[1].is_empty());
    }
    match last {
        "bool" => Some(Type::Bool),
        "float" => Some(Type::Scalar(Element::F32)),
        "double" => Some(Type::Scalar(Element::F64)),
        "dim3" => Some(vector(Type::Scalar(Element::U32), 3)),
        "size_t" | "uintptr_t" | "cudaTextureObject_t" | "cudaSurfaceObject_t" => integer(8, false),
        "ptrdiff_t" | "intptr_t" => integer(8, true),
        "uint" => integer(4, false),
        "half" | "__half" | "nv_bfloat16" | "__nv_bfloat16" => Some(Type::Half),
        "half2" | "__half2" | "__nv_bfloat162" => Some(vector(Type::Half, 2)),
        "char" | "short" | "int" | "long" | "signed" | "unsigned" => {
            let size = [("char", 1), ("short", 2), ("long", 8)].into_iter().find(|(word, _)| has(word));
            integer(size.map_or(4, |(_, size)| size), !has("unsigned"))
        }
        _ => None,
    }
}
