//! The types of a kernel's parameters, as far as its source shows them.

use super::cpp::{self, Code};
use crate::model::protocol::{Element, Parameter, Shape};
use regex::{Regex, regex};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

/// Macros may be mutually recursive, and structs may double in size at each level.
const MAX_LOOKUPS: usize = 500;
const MAX_DEPTH: usize = 12;
/// All of a launch's arguments fit in 4 KiB on older cards.
const MAX_ARRAY_LEN: u64 = 4096;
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

#[derive(Clone, Debug, PartialEq)]
pub enum CppType {
    Scalar(Element),

    Bool,
    Pointer(Box<CppType>),
    /// A struct, a vector or an array.
    Aggregate(Vec<Variable>),
    /// Of a known size in bytes, but with no fields to be seen.
    Opaque(u64),
    Unknown,
}

impl CppType {
    pub fn parts(&self) -> &[Variable] {
        if let Self::Aggregate(parts) = self { parts } else { &[] }
    }
}

/// A parameter, a field or an array element.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// Empty where the source gives none.
    pub name: String,
    pub ty: CppType,
}

impl Variable {
    pub fn new(name: &str, ty: CppType) -> Self {
        Self { name: name.into(), ty }
    }

    /// With the layout that the compiler reported. Names and what pointers point to stay as they were read.
    pub fn corrected(&self, compiled: &Parameter) -> Self {
        let read = self.ty.parts();
        let ty = match (&compiled.shape, &self.ty) {
            (Shape::Scalar(element), _) => CppType::Scalar(*element),
            (Shape::Bool, _) => CppType::Bool,
            (Shape::Pointer, CppType::Pointer(_)) => self.ty.clone(),
            (Shape::Pointer, other) => CppType::Pointer(other.clone().into()),
            (Shape::Struct(fields), _) => CppType::Aggregate(corrected(read, fields)),
            (Shape::Array(item, len), _) => CppType::Aggregate(corrected(read, &vec![(**item).clone(); *len as usize])),
            (Shape::Half, _) => CppType::Scalar(Element::F16),
            (Shape::BrainFloat, _) => CppType::Scalar(Element::Bf16),
            (Shape::Word | Shape::Opaque, _) => CppType::Opaque(compiled.size),
        };
        Self::new(&self.name, ty)
    }
}

pub fn corrected(read: &[Variable], compiled: &[Parameter]) -> Vec<Variable> {
    let unread = Variable::new("", CppType::Unknown);
    let read = |at| read.get(at).filter(|_| read.len() == compiled.len()).unwrap_or(&unread);
    compiled.iter().enumerate().map(|(at, parameter)| read(at).corrected(parameter)).collect()
}

/// Resolves the type names and constants of one file.
pub struct TypeResolver<'a> {
    code: &'a Code,
    /// Macros, aliases, constants and a template's arguments, each to its text.
    definitions: BTreeMap<String, String>,
    lookups: Cell<usize>,
    /// The names that are being looked up.
    stack: RefCell<Vec<String>>,
}

impl<'a> TypeResolver<'a> {
    pub fn new(code: &'a Code, template: &[(String, String)]) -> Self {
        let mut definitions = code.macros.clone();
        let alias = regex!(r"(?s)^(?:using|.*?\bconst(?:expr)?\b.*?)\s(\w+)\s*=(.+)");
        for item in code.items.iter().filter(|item| item.body.is_none()) {
            if let Some((definition, name)) =
                item.head.strip_prefix("typedef").and_then(|rest| rest.rsplit_once([' ', '*']))
            {
                let star = if item.head.ends_with(&format!("*{name}")) { "*" } else { "" };
                definitions.insert(name.into(), format!("{definition}{star}"));
            } else if let Some(found) = alias.captures(&item.head) {
                definitions.insert(found[1].into(), found[2].trim().into());
            }
        }
        definitions.extend(template.iter().cloned());
        Self { code, definitions, lookups: Cell::new(0), stack: RefCell::default() }
    }

    /// Evaluates a product of integer literals and named constants.
    pub fn number(&self, text: &str) -> Option<u64> {
        let (mut product, mut pending) = (1u64, vec![text]);
        for _ in 0..MAX_LOOKUPS {
            let Some(next) = pending.pop().map(|text| text.trim_matches([' ', '(', ')'])) else { return Some(product) };
            match (next.split_once('*'), next.trim_end_matches(['u', 'U']).parse()) {
                (Some((left, right)), _) => pending.extend([left, right]),
                (_, Ok(literal)) => product = product.checked_mul(literal)?,
                _ => pending.push(self.definitions.get(next)?),
            }
        }
        None
    }

    pub fn parameters(&self, list: &str) -> Vec<Variable> {
        let read = |declaration: &str| {
            self.lookups.set(0);
            self.declaration(declaration, true)
        };
        cpp::split(list, ',').into_iter().filter(|one| *one != "void").map(read).collect()
    }

    /// As a parameter, an array is a pointer.
    fn declaration(&self, text: &str, is_parameter: bool) -> Variable {
        // `float (*rows)[8]` says what `float rows[][8]` does.
        let pointer_to_array = regex!(r"\(\s*\*\s*(\w*)\s*\)\s*\[");
        let text = pointer_to_array.replace(text, " ${1}[][");
        let (mut words, mut pointers, mut extents, mut argument) = (Vec::new(), 0, Vec::new(), None);
        let tokens = regex!(r"(?:\w+::)*(\w+)\s*(?:<(.*)>)?|[*&]|\[([^\]]*)\]");
        for token in tokens.captures_iter(text.split(['=', '{']).next().unwrap_or_default()) {
            let is_qualifier =
                |word: &str| QUALIFIERS.contains(&self.definitions.get(word).map_or(word, String::as_str));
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
        let mut ty = (0..pointers.min(4)).fold(base.unwrap_or(CppType::Unknown), |ty, _| CppType::Pointer(ty.into()));
        for (at, extent) in extents.iter().enumerate().take(3).rev() {
            ty = match self.number(extent).filter(|len| len.saturating_mul(leaves(&ty).max(1)) <= MAX_ARRAY_LEN) {
                _ if is_parameter && at == 0 => CppType::Pointer(ty.into()),
                Some(len) => CppType::Aggregate(vec![Variable::new("", ty); len as usize]),
                None => CppType::Unknown,
            };
        }
        Variable::new(name, ty)
    }

    fn look_up(&self, name: &str, argument: Option<&str>) -> Option<CppType> {
        self.lookups.update(|count| count + 1);
        let is_endless = |stack: &[String]| stack.len() == MAX_DEPTH || stack.iter().any(|outer| outer == name);
        if self.lookups.get() > MAX_LOOKUPS || is_endless(&self.stack.borrow()) {
            return None;
        }
        self.stack.borrow_mut().push(name.into());
        let found = self.definition(name, argument);
        self.stack.borrow_mut().pop();
        found
    }

    /// `argument` is that of a struct's template.
    fn definition(&self, name: &str, argument: Option<&str>) -> Option<CppType> {
        let has_name = |text: &str| text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name);
        let named =
            |item: &&cpp::Item| has_name(item.head.split(':').next().unwrap_or_default()) || has_name(&item.tail);
        let record = self.code.items.iter().filter(named).find(|item| item.is_type_definition());
        let Some(record) = record.filter(|record| !record.head.contains(&format!(" {name}>"))) else {
            return Some(self.declaration(self.definitions.get(name)?, false).ty);
        };
        if record.head.contains("enum") {
            return Some(CppType::Scalar(Element::I32));
        }
        let mut body = record.body.clone().unwrap_or_default();
        if let Some((formal, argument)) = record.head.split_once('>').zip(argument) {
            let formal = formal.0.split_whitespace().next_back().unwrap_or_default();
            let formal = Regex::new(&format!(r"\b{}\b", regex::escape(formal))).ok()?;
            body = formal.replace_all(&body, regex::NoExpand(argument)).into();
        }
        let body = body.replace('}', "};").replace("public:", "");
        let is_field = |text: &&str| !text.contains('(') && !text.starts_with("static") && !text.starts_with("using");
        Some(CppType::Aggregate(
            cpp::split(&body, ';').into_iter().filter(is_field).flat_map(|text| self.fields(text)).collect(),
        ))
    }

    /// The fields of one declaration, such as `float x, *y`.
    fn fields(&self, text: &str) -> Vec<Variable> {
        let declarators = cpp::split(text, ',');
        let Some(first) = declarators.first().map(|first| self.declaration(first, false)) else { return Vec::new() };
        let shared = declarators[0].rsplit_once(&*first.name).map_or("", |(base, _)| base).replace('*', " ");
        let others = declarators[1..].iter().map(|other| self.declaration(&format!("{shared} {other}"), false));
        [first].into_iter().chain(others).collect()
    }
}

fn leaves(ty: &CppType) -> u64 {
    if let CppType::Aggregate(parts) = ty { parts.iter().map(|part| leaves(&part.ty)).sum() } else { 1 }
}

fn built_in(words: &[&str]) -> Option<CppType> {
    let has = |word| words.contains(&word);
    let integer = |size, is_signed| Element::integer(size, is_signed).map(CppType::Scalar);
    let vector = |ty: CppType, len| {
        CppType::Aggregate(["x", "y", "z", "w"].map(|name| Variable::new(name, ty.clone()))[..len].into())
    };
    let last = *words.last()?;
    if let Some(found) = regex!(r"^(u?)(char|short|int|long|longlong|float|double)([1-4])$").captures(last) {
        let sign = if found[1].is_empty() { "signed" } else { "unsigned" };
        return Some(vector(built_in(&[sign, &found[2].replace("longlong", "long")])?, found[3].parse().ok()?));
    }
    if let Some(found) = regex!(r"^(u?)int(8|16|32|64)_t$").captures(last) {
        return integer(found[2].parse::<u64>().ok()? / 8, found[1].is_empty());
    }
    match last {
        "bool" => Some(CppType::Bool),
        "float" => Some(CppType::Scalar(Element::F32)),
        "double" => Some(CppType::Scalar(Element::F64)),
        "dim3" => Some(vector(CppType::Scalar(Element::U32), 3)),
        "size_t" | "uintptr_t" | "cudaTextureObject_t" | "cudaSurfaceObject_t" => integer(8, false),
        "ptrdiff_t" | "intptr_t" => integer(8, true),
        "uint" => integer(4, false),
        "half" | "__half" => Some(CppType::Scalar(Element::F16)),
        "nv_bfloat16" | "__nv_bfloat16" => Some(CppType::Scalar(Element::Bf16)),
        "half2" | "__half2" => Some(vector(CppType::Scalar(Element::F16), 2)),
        "nv_bfloat162" | "__nv_bfloat162" => Some(vector(CppType::Scalar(Element::Bf16), 2)),
        "char" | "short" | "int" | "long" | "signed" | "unsigned" => {
            let size = [("char", 1), ("short", 2), ("long", 8)].into_iter().find(|(word, _)| has(word));
            integer(size.map_or(4, |(_, size)| size), !has("unsigned"))
        }
        _ => None,
    }
}
