//! A scope with samples, buffers and facts, which the tests of each topic share.

mod buffers;
mod functions;
mod operators;
mod properties;
mod units;
mod vectorised;

use super::*;
use crate::model::diagnostic::Mistake;
use crate::model::numbers::Numbers;
use crate::model::protocol::Element;
use crate::model::unit::Unit;
use crate::model::value::{Evaluated, NoValue, Number, median};
use std::ops::Range;
use std::rc::Rc;

/// Longer than the chunks in which buffers are read.
const LONG: u64 = 40_000;

struct Fake;

struct Typed(Element, Vec<Number>);

impl Elements for Typed {
    fn len(&self) -> u64 {
        self.1.len() as u64
    }

    fn read(&self, range: Range<u64>) -> Evaluated<Numbers> {
        Ok(self.1[range.start as usize..range.end as usize].iter().copied().collect())
    }

    fn element(&self) -> Element {
        self.0
    }
}

fn buffer(name: &str) -> Option<Typed> {
    let f32s =
        |floats: &[f32]| Typed(Element::F32, floats.iter().map(|float| Number::Float((*float).into())).collect());
    let f64s = |floats: &[f64]| Typed(Element::F64, floats.iter().copied().map(Number::Float).collect());
    let u64s =
        |wholes: Vec<u64>| Typed(Element::U64, wholes.into_iter().map(|whole| Number::Int(whole.into())).collect());
    let rounded = |element: Element, floats: &[f64]| {
        Typed(element, floats.iter().map(|float| Number::Float(element.float().unwrap().nearest(*float))).collect())
    };
    Some(match name.strip_prefix("a.")? {
        "floats" | "unwritten" => f32s(&[0.1, 1.0, -2.5]),
        "nudged" => f32s(&[0.1, 1f32.next_up().next_up().next_up(), -2.5]),
        "holed" => f32s(&[0.1, f32::NAN, -2.5]),
        "stalled" => f32s(&[16_777_216.0]),
        "tiny" => f32s(&[f32::from_bits(1), 0.0]),
        "minus_tiny" => f32s(&[-f32::from_bits(1), -0.0]),
        "halves" => rounded(Element::F16, &[0.1, 1.0]),
        "nudged_halves" => rounded(Element::F16, &[0.1, 1.002]),
        "bfloats" => rounded(Element::Bf16, &[0.1, 1.0]),
        "doubles" => f64s(&[1.0, f64::INFINITY]),
        "nudged_doubles" => f64s(&[1f64.next_down(), f64::INFINITY]),
        "empty" => f64s(&[]),
        "huge" => u64s(vec![u64::MAX, u64::MAX - 1]),
        "ramp" => u64s((0..LONG).collect()),
        _ => return None,
    })
}

/// In seconds.
fn series(name: &str) -> Option<Vec<f64>> {
    Some(match name {
        "a.k.time" => vec![3.0, 1.0, 2.0, 4.0, 40.0],
        "b.k.time" => vec![1.0, 1.0, 1.0, 2.0, 2.0],
        "b.short.time" => vec![0.0, 1.0],
        "b.never.time" => vec![],
        _ => return None,
    })
}

fn single(name: &str) -> Option<(Value, Kind)> {
    Some(match name {
        "a.k.error" => ("CUDA_ERROR_ILLEGAL_ADDRESS".into(), Kind::Error),
        "b.k.error" => ("none".into(), Kind::Error),
        "a.ending" => ("timeout".into(), Kind::Ending),
        "a.stdout" => ("took 12.5 ms\ntook 7 ms\nok\n".into(), Kind::Text),
        "host.cuda" => ("12.10".into(), Kind::Version),
        "host.driver" => ("580.178.04".into(), Kind::Version),
        _ => return None,
    })
}

impl Names for Fake {
    fn resolve(&self, name: &str, span: Span) -> Result<Expr, Mistake> {
        match (name, single(name)) {
            (_, Some((_, kind))) => Ok(Expr::reading(name, ReadingClass::Exact, kind)),
            ("gpu.withheld", _) => Ok(Expr::reading(name, ReadingClass::Fact, Kind::PLAIN)),
            ("typical", _) => checked("a.k.time"),
            ("slowdown", _) => checked("a.k.time / b.k.time"),
            ("in" | "timeout" | "side", _) => checked("4"),
            _ if series(name).is_some() => Ok(Expr::reading(name, ReadingClass::Series, Kind::Number(Unit::SECONDS))),
            _ if buffer(name).is_some() => Ok(Expr::reading(name, ReadingClass::Buffer, Kind::PLAIN)),
            _ => Err(Mistake::new(span, format!("unknown name `{name}`"))),
        }
    }

    fn element(&self, name: &str) -> Option<Element> {
        buffer(name).map(|buffer| buffer.0)
    }
}

impl Scope for Fake {
    fn value(&self, name: &str) -> Evaluated {
        assert!(buffer(name).is_none(), "the checker let a whole buffer through");
        let typical = || median(&series(name)?).map(Value::from);
        single(name).map(|(value, _)| value).or_else(typical).ok_or_else(|| NoValue::Unknown(name.into()))
    }

    fn elements(&self, name: &str) -> Evaluated<Rc<dyn Elements>> {
        match buffer(name) {
            _ if name == "a.unwritten" => Err(NoValue::Fault("nothing wrote it".into())),
            Some(buffer) => Ok(Rc::new(buffer)),
            None => Ok(Rc::new(series(name).expect("only buffers and series have elements"))),
        }
    }
}

fn checked(text: &str) -> Result<Expr, Mistake> {
    check(&parse(text)?, &Fake)
}

#[track_caller]
fn evaluated(text: &str) -> Evaluated {
    evaluate(&checked(text).unwrap_or_else(|mistake| panic!("{text}: {mistake:?}")), &Fake)
}

#[track_caller]
fn gives(cases: &[(&str, &str)]) {
    for (text, value) in cases {
        assert_eq!(evaluated(text).map(|value| value.to_string()).as_deref(), Ok(*value), "{text}");
    }
}

#[track_caller]
fn all_true(texts: &[&str]) {
    texts.iter().for_each(|text| gives(&[(text, "true")]));
}

#[track_caller]
fn all_false(texts: &[&str]) {
    texts.iter().for_each(|text| gives(&[(text, "false")]));
}

#[track_caller]
fn all_faults(texts: &[&str]) {
    for text in texts {
        assert!(matches!(evaluated(text), Err(NoValue::Fault(_))), "{text} gave {:?}", evaluated(text));
    }
}

#[track_caller]
fn all_unknown(texts: &[&str]) {
    for text in texts {
        assert!(matches!(evaluated(text), Err(NoValue::Unknown(_))), "{text} gave {:?}", evaluated(text));
    }
}

/// Each text is refused with a message or a help that holds these words.
#[track_caller]
fn refused(cases: &[(&str, &str)]) {
    for (text, words) in cases {
        let Err(mistake) = checked(text) else { panic!("{text} was accepted") };
        let said = format!("{} {}", mistake.message, mistake.help.unwrap_or_default());
        assert!(said.contains(words), "{text}: {said}");
    }
}
