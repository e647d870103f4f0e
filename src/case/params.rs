//! A case's params, and the reading of every value that may use them.

use super::reader::Reader;
use super::yaml::{Content, Entry, Node};
use crate::diagnostic::{Mistake, Span};
use crate::expr::{self, Expr, Names, Nature, Syntax};
use crate::machine::facts;
use crate::protocol::{TMP, Word};
use crate::unit::Unit;
use crate::value::{Kind, Number, Value};
use indexmap::IndexMap;
use regex::{Captures, Regex};
use std::ops::RangeInclusive;
use std::sync::LazyLock;

const MAX_PARAMS: usize = 500;
/// Params are written into each other, which could double the text at each one.
const MAX_TEXT_BYTES: usize = 64 << 10;

static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{([A-Za-z_]\w*)\}|\$([A-Za-z_][A-Za-z0-9_]*)").expect("the pattern is fixed"));

#[derive(Clone, Debug)]
pub struct Param {
    pub value: Value,
    pub kind: Kind,
    /// What `$name` becomes.
    pub spelled: String,
    /// Why text that looks like a calculation is not one.
    flaw: Option<Mistake>,
}

impl Param {
    pub fn expr(&self) -> Result<Expr, Mistake> {
        self.flaw.clone().map_or_else(|| Ok(Expr::literal(self.value.clone(), self.kind)), Err)
    }

    fn new(value: Value, kind: Kind) -> Self {
        Self { spelled: value.to_string(), value, kind, flaw: None }
    }
}

#[derive(Clone)]
pub struct Params<'a> {
    pub reader: &'a Reader<'a>,
    pub values: IndexMap<String, Param>,
}

impl<'a> Params<'a> {
    /// Params may use each other, in any order.
    pub fn read(reader: &'a Reader<'a>, node: Option<&Node>) -> Self {
        let mut params = Self { reader, values: IndexMap::new() };
        let mut pending = reader.named(node);
        if let Some(excess) = pending.get(MAX_PARAMS) {
            reader.report(Mistake::new(excess.key_span, format!("a case may have at most {MAX_PARAMS} params")));
            pending.clear();
        }
        while !pending.is_empty() {
            let is_ready = |entry: &&Entry| pending.iter().all(|other| other.key == entry.key || !mentions(&entry.value, &other.key));
            let entry = pending.remove(pending.iter().position(is_ready).unwrap_or_else(|| {
                reader.report(Mistake::new(pending[0].key_span, format!("`{}` depends on itself", pending[0].key)));
                0
            }));
            if ["tmp", "gpu", "host", "compiler"].contains(&entry.key.as_str()) {
                reader.report(Mistake::new(entry.key_span, format!("`{}` is reserved", entry.key)));
            }
            let param = params.param(&entry.value).unwrap_or_else(|| Param::new(1.into(), Kind::PLAIN));
            params.values.insert(entry.key.clone(), param);
        }
        params
    }

    /// What is no expression is text.
    fn param(&self, node: &Node) -> Option<Param> {
        if let Content::List(items) = &node.content {
            let items: Vec<Param> = items.iter().map(|item| self.param(item)).collect::<Option<_>>()?;
            let kind = items.first().map_or(Kind::PLAIN, |first| first.kind);
            return Some(Param::new(Value::List(items.into_iter().map(|item| item.value).collect()), kind));
        }
        let text = self.text(node)?;
        match self.checked(node, self) {
            Ok(expr) => {
                let param = Param::new(self.evaluate(&expr)?, expr.kind);
                let keeps_its_digits = text.chars().all(|c| c.is_ascii_digit() || c == '.');
                Some(if keeps_its_digits { Param { spelled: text, ..param } } else { param })
            }
            Err(flaw) => {
                let is_quoted = matches!(node.content, Content::Scalar { quoted: true, .. });
                let is_calculation = text.starts_with(|c: char| c.is_ascii_digit()) || text.contains(['*', '/', '+', '(', '.']);
                Some(Param { flaw: (is_calculation && !is_quoted).then_some(flaw), ..Param::new(text.into(), Kind::Text) })
            }
        }
    }

    pub fn with_index(&self, name: &str, index: u64) -> Self {
        let mut inner = self.clone();
        inner.values.insert(name.into(), Param::new(index.into(), Kind::PLAIN));
        inner
    }

    fn get(&self, name: &str) -> Option<&Param> {
        let param = self.values.get(name)?;
        self.reader.used_params.borrow_mut().insert(name.into());
        Some(param)
    }

    /// A `$word` that names no param stays, for shells and regular expressions.
    fn substitute(&self, node: &Node, spell: fn(&str, &Param) -> String) -> Result<String, Mistake> {
        let Some(text) = node.scalar() else {
            let mistake = Mistake::new(node.span, format!("expected a single value, found {}", node.describe()));
            return Err(if node.entries().is_empty() { mistake } else { mistake.help("text that holds `: ` must be put in quotes") });
        };
        let mut added = 0;
        let substituted = REFERENCE.replace_all(text, |found: &Captures| {
            let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
            match self.get(name) {
                Some(param) if added <= MAX_TEXT_BYTES => {
                    added += param.spelled.len();
                    spell(name, param)
                }
                _ if name == "tmp" => TMP.into(),
                _ => found[0].into(),
            }
        });
        if added > MAX_TEXT_BYTES {
            return Err(Mistake::new(node.span, format!("params may add at most {MAX_TEXT_BYTES} bytes to a value")));
        }
        Ok(substituted.into_owned())
    }

    pub fn text(&self, node: &Node) -> Option<String> {
        self.reader.keep(self.substitute(node, |_, param| param.spelled.clone()))
    }

    /// Text in which every `$word` must be a param.
    pub fn strict_text(&self, node: &Node) -> Option<String> {
        let text = self.text(node)?;
        let Some(stray) = REFERENCE.find(&text) else { return Some(text) };
        let name = stray.as_str().trim_matches(['$', '{', '}']);
        self.reader.keep(Err(Mistake::new(node.span, format!("there is no param `{name}`")).suggest(name, self.values.keys())))
    }

    pub fn word<W: Word>(&self, node: &Node) -> Option<W> {
        let text = self.text(node)?;
        let unknown = || Mistake::new(node.span, format!("`{text}` is not allowed here")).suggest(&text, W::words());
        self.reader.keep(W::from_word(&text).ok_or_else(unknown))
    }

    /// Parses a scalar, and hands it to `interpret`. Spans come back as places in the file.
    pub fn interpret<T>(&self, node: &Node, interpret: impl FnOnce(&Syntax) -> Result<T, Mistake>) -> Result<T, Mistake> {
        // By name, a param keeps its unit.
        let spell = |name: &str, param: &Param| if param.kind.unit() == Unit::PLAIN { param.spelled.clone() } else { name.into() };
        let text = self.substitute(node, spell)?;
        let file = &self.reader.source.text;
        let start = file[node.span.start..node.span.end].find(&text).map(|offset| node.span.start + offset);
        expr::parse(&text).and_then(|syntax| interpret(&syntax)).map_err(|mistake| {
            if text.matches('(').count() > text.matches(')').count() && file[node.span.end..].trim_start().starts_with(',') {
                return Mistake::new(node.span, "YAML split this expression at its comma").help("put the whole expression in quotes");
            }
            let shift = |start| Span::new(start + mistake.span.start, start + mistake.span.end);
            let is_from_a_param = self.values.values().any(|param| param.flaw.as_ref() == Some(&mistake));
            if is_from_a_param { mistake } else { Mistake { span: start.map_or(node.span, shift), ..mistake } }
        })
    }

    pub fn checked(&self, node: &Node, names: &dyn Names) -> Result<Expr, Mistake> {
        let expr = self.interpret(node, |syntax| expr::check(syntax, names))?;
        Ok(Expr { span: node.span, ..expr })
    }

    pub fn evaluate(&self, expr: &Expr) -> Option<Value> {
        match expr::evaluate(expr, self.reader) {
            Ok(value) => Some(value),
            // The case will be skipped for the unknown fact; a stand-in lets the rest be checked.
            Err(crate::value::Gap::Unknown(_)) if !self.reader.assumed.borrow().is_empty() => Some(match expr.kind {
                Kind::Number(_) => 1.into(),
                Kind::Bool => false.into(),
                _ => "unknown".into(),
            }),
            Err(gap) => self.reader.fail(expr.span, gap.to_string()),
        }
    }

    pub fn constant(&self, node: &Node) -> Option<(Value, Kind)> {
        // YAML's own spellings of what no expression gives.
        let special = match node.scalar().map(|text| text.to_lowercase().replace('.', "")).as_deref() {
            Some("nan") => Some(f64::NAN),
            Some("inf") => Some(f64::INFINITY),
            Some("-inf") => Some(f64::NEG_INFINITY),
            _ => None,
        };
        if let Some(float) = special {
            return Some((float.into(), Kind::PLAIN));
        }
        let expr = self.reader.keep(self.checked(node, self))?;
        Some((self.evaluate(&expr)?, expr.kind))
    }

    pub fn flag(&self, node: &Node) -> Option<bool> {
        match self.text(node)?.to_lowercase().as_str() {
            "true" | "yes" | "on" => Some(true),
            "false" | "no" | "off" => Some(false),
            _ => match self.constant(node)? {
                (Value::Bool(truth), _) => Some(truth),
                _ => self.reader.fail(node.span, "expected true or false"),
            },
        }
    }

    /// A number in one of these units, and which it has.
    pub fn number(&self, node: &Node, units: &[Unit]) -> Option<(Number, Unit)> {
        match self.constant(node)? {
            (Value::Number(number), Kind::Number(unit)) if units.contains(&unit) => Some((number, unit)),
            (value, kind) => {
                let found = if matches!(value, Value::List(_)) { "a list".into() } else { kind.describe() };
                let mistake = Mistake::new(node.span, format!("expected {}, found {found}", units[0].describe()));
                self.reader.keep(Err(if units[0] == Unit::SECONDS { mistake.help("give it a unit, as in `30 s`") } else { mistake }))
            }
        }
    }

    /// A whole number of things or of bytes.
    pub fn count(&self, node: &Node, range: RangeInclusive<u64>) -> Option<u64> {
        self.whole(self.number(node, &[Unit::PLAIN, Unit::BYTES])?.0, range, node.span)
    }

    pub fn whole(&self, number: Number, range: RangeInclusive<u64>, span: Span) -> Option<u64> {
        let Some(whole) = number.whole() else {
            let mistake = Mistake::new(span, format!("expected a whole number, found {number}"));
            return self.reader.keep(Err(mistake.help("round it with ceil() or floor()")));
        };
        let within = u64::try_from(whole).ok().filter(|whole| range.contains(whole));
        within.or_else(|| self.reader.fail(span, format!("expected {} to {}, found {whole}", range.start(), range.end())))
    }
}

fn mentions(node: &Node, name: &str) -> bool {
    match &node.content {
        Content::List(items) => items.iter().any(|item| mentions(item, name)),
        Content::Scalar { text, .. } => {
            text.contains(name) && text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.').any(|word| word == name)
        }
        _ => false,
    }
}

impl Names for Params<'_> {
    fn resolve(&self, name: &str, span: Span) -> Result<Expr, Mistake> {
        if let Some(param) = self.get(name) {
            return param.expr();
        }
        if let Some(fact) = facts::find(name) {
            return Ok(Expr::reading(name, Nature::Fact, fact.kind));
        }
        let unknown = Mistake::new(span, format!("unknown name `{name}`"));
        Err(if name.contains('.') {
            unknown.help("`gpu-repro machine` prints the facts").suggest(name, facts::MACHINE.iter().map(|fact| fact.name))
        } else {
            unknown.suggest(name, self.values.keys())
        })
    }
}
