//! The values that a figure could as well have had in another process on the same machine.

use super::noise::{Place, Reach, WIDEST};
use super::{Basis, Trial};
use crate::case::expr::{self, Elements, Expr, ExprNode, ReadingClass, Scope};
use crate::case::{Reading, StepReading};
use crate::judge::{Figure, Readings, Round};
use crate::model::value::{Evaluated, Number, Value, median};
use std::collections::BTreeSet;
use std::rc::Rc;

/// No reading has this name.
const MOVED: &str = "#";

pub struct Band {
    pub basis: Basis,
    extent: Extent,
}

enum Extent {
    Between(f64, f64),
    /// Spelled with every digit.
    OneOf(BTreeSet<String>),
}

impl Band {
    /// `None` where the figure has no value, or is a word of which nothing tells how steady it is.
    pub fn of(trial: &Trial, name: &str, links_differ: bool) -> Option<Self> {
        let figure = trial.record.verdict.figures.get(name)?;
        let value = figure.value.as_ref()?;
        let Some((expr, evidence)) = trial.formula(name).zip(trial.evidence.as_ref()) else {
            let is_telling = value.number().is_some() || trial.record.verdict.rounds == 0;
            return is_telling.then(|| Self::unexplained(figure, value));
        };
        let varying: Vec<&str> = varying_readings(expr).collect();
        if varying.is_empty() || expr.parses_output() {
            return Some(Self::unexplained(figure, value));
        }
        let rounds: Vec<&Round> = evidence.rounds.iter().filter(|round| round.busy().is_none()).collect();
        let readings = Readings { machine: trial.machine, jobs: &evidence.jobs, rounds: &rounds };
        let reaches = Vec::from_iter(varying.into_iter().map(|name| (name, Reach::of(name, readings, links_differ))));
        let is_the_hosts = reaches.iter().any(|(_, reach)| reach.place == Place::Host);
        let what_if =
            |(nth, (name, reach)): (usize, &(&str, Reach))| WhatIf::of(&marked(expr, nth), readings, name, *reach);
        let what_ifs = Vec::from_iter(reaches.iter().enumerate().map(what_if));
        let extent = match (finite(value), expr::evaluate(expr, &readings).ok().as_ref().and_then(finite)) {
            (Some(value), Some(pooled)) => around(value, pooled, &what_ifs),
            _ => Extent::OneOf(what_ifs.iter().flat_map(WhatIf::all).chain([value]).map(Value::to_string).collect()),
        };
        Some(Self { basis: if is_the_hosts { Basis::Host } else { Basis::Device }, extent })
    }

    /// From the figure alone: it is exact, or it varies for reasons that are not known.
    fn unexplained(figure: &Figure, value: &Value) -> Self {
        let Some(value) = finite(value).filter(|_| figure.varies()) else {
            return Self { basis: Basis::Exact, extent: Extent::OneOf([value.to_string()].into()) };
        };
        let ends = [value * WIDEST.sqrt(), value / WIDEST.sqrt()];
        let seen = || figure.rounds.iter().copied().map(Number::as_f64).chain(ends);
        Self { basis: Basis::Host, extent: Extent::Between(seen().fold(value, f64::min), seen().fold(value, f64::max)) }
    }

    pub fn meets(&self, other: &Self) -> bool {
        use Extent::{Between, OneOf};
        match (&self.extent, &other.extent) {
            (Between(low, high), Between(other_low, other_high)) => low <= other_high && other_low <= high,
            (OneOf(words), OneOf(others)) => !words.is_disjoint(others),
            (Between(low, high), OneOf(words)) | (OneOf(words), Between(low, high)) => {
                words.iter().any(|word| word.parse().is_ok_and(|number| (*low..=*high).contains(&number)))
            }
        }
    }

    /// The factor by which noise can move the figure towards `other`.
    pub fn factor_towards(&self, value: f64, other: f64) -> Option<f64> {
        let Extent::Between(low, high) = self.extent else { return None };
        Some(if other > value { high / value } else { value / low })
            .filter(|factor| factor.is_finite() && *factor >= 1.0)
    }
}

fn varying_readings(expr: &Expr) -> impl Iterator<Item = &str> {
    expr.readings().filter(|(_, class)| class.varies()).map(|(name, _)| name)
}

/// The formula with its `nth` varying reading renamed to [`MOVED`]. Each mention moves alone: moved together,
/// those of `max(x) / min(x)` would cancel and leave it no noise at all.
fn marked(expr: &Expr, nth: usize) -> Expr {
    let (mut marked, mut mentions) = (expr.clone(), Vec::new());
    let mut pending = vec![&mut marked];
    while let Some(part) = pending.pop() {
        match part {
            Expr { node: ExprNode::Reading(name, ReadingClass::Series | ReadingClass::Noisy), .. } => {
                mentions.push(name)
            }
            _ => pending.extend(part.children_mut().iter_mut().rev()),
        }
    }
    *mentions[nth] = MOVED.into();
    marked
}

fn finite(value: &Value) -> Option<f64> {
    value.as_f64().filter(|number| number.is_finite())
}

/// The figure with one of its readings moved.
struct WhatIf {
    /// With the reading at either end of its reach.
    ends: Vec<Value>,
    /// With no sample slower than the median. One preempted sample decides a maximum or a mean.
    undisturbed: Option<Value>,
}

impl WhatIf {
    fn of(expr: &Expr, readings: Readings, name: &str, reach: Reach) -> Self {
        let with = |change: &dyn Fn(f64) -> f64| expr::evaluate(expr, &Moved { readings, name, change }).ok();
        let ends = [with(&|value| reach.lower(value)), with(&|value| reach.raise(value))];
        let is_rate = matches!(Reading::parse(name), Some(Reading::Step(_, _, StepReading::Rate)));
        let faster = if is_rate { f64::max } else { f64::min };
        let middle = readings.samples(name).ok().and_then(|samples| median(&samples));
        let undisturbed = middle.and_then(|middle| with(&|sample| faster(sample, middle)));
        Self { ends: ends.into_iter().flatten().collect(), undisturbed }
    }

    fn all(&self) -> impl Iterator<Item = &Value> {
        self.ends.iter().chain(&self.undisturbed)
    }
}

/// Readings err independently, so their effects add in quadrature: as factors, unless the figure can reach zero.
/// The effects are those on `pooled`, the figure over all samples; the stored `value` is a median of rounds.
fn around(value: f64, pooled: f64, what_ifs: &[WhatIf]) -> Extent {
    let moved = what_ifs.iter().flat_map(WhatIf::all).filter_map(Value::as_f64);
    let is_positive = moved.chain([value, pooled]).all(|number| number > 0.0);
    let scaled = |number: f64| if is_positive { number.ln() } else { number };
    let effect = |moved: &Value| moved.as_f64().map_or(0.0, |moved| scaled(moved) - scaled(pooled));
    let widest = |what_if: &WhatIf| what_if.ends.iter().map(|end| effect(end).abs()).fold(0.0, f64::max);
    let reach = what_ifs.iter().map(widest).fold(0.0, f64::hypot);
    let disturbances = || what_ifs.iter().flat_map(|what_if| &what_if.undisturbed).map(effect);
    let low = scaled(value) - reach + disturbances().filter(|effect| *effect < 0.0).sum::<f64>();
    let high = scaled(value) + reach + disturbances().filter(|effect| *effect > 0.0).sum::<f64>();
    if is_positive { Extent::Between(low.exp(), high.exp()) } else { Extent::Between(low, high) }
}

/// Reads [`MOVED`] as the reading `name`, changed.
struct Moved<'a> {
    readings: Readings<'a>,
    name: &'a str,
    change: &'a dyn Fn(f64) -> f64,
}

impl Scope for Moved<'_> {
    fn value(&self, name: &str) -> Evaluated {
        if name != MOVED {
            return self.readings.value(name);
        }
        let value = self.readings.value(self.name)?;
        Ok(value.as_f64().map_or(value, |number| (self.change)(number).into()))
    }

    fn elements(&self, name: &str) -> Evaluated<Rc<dyn Elements>> {
        if name != MOVED {
            return self.readings.elements(name);
        }
        Ok(Rc::new(Vec::from_iter(self.readings.samples(self.name)?.into_iter().map(self.change))))
    }

    fn reduced(&self, reduction: &Expr) -> Option<Evaluated> {
        self.readings.reduced(reduction)
    }
}
