//! Propagates the noise of readings through a figure's formula, by perturbing one reading at a time.

use super::noise::{MAX_FACTOR, NoiseSource, Tolerance};
use super::stored_case::StoredCase;
use crate::case::expr::{self, Elements, Expr, ExprNode, Scope};
use crate::case::{Reading, StepReading};
use crate::judge::{Figure, Readings, Round};
use crate::model::value::{Evaluated, Number, Value, median};
use serde::Serialize;
use std::collections::BTreeSet;
use std::rc::Rc;

/// The placeholder for the perturbed reading. No real reading has this name.
const PERTURBED: &str = "#";

/// What a figure depends on. Host timings vary most and say least about a card, so they are ranked apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Device,
    Host,
    Exact,
}

/// The values that a figure could have had in another healthy process on the same machine.
pub enum NoiseInterval {
    Between(f64, f64),
    /// For an exact or non-numeric figure. Values are held as text, with every digit.
    OneOf(BTreeSet<String>),
}

impl NoiseInterval {
    /// `None` where the figure has no value, or is non-numeric and its formula is unreadable.
    pub fn of(case: &StoredCase, name: &str, links_differ: bool) -> Option<(Self, Basis)> {
        let figure = case.record.verdict.figures.get(name)?;
        let value = figure.value.as_ref()?;
        let Some((expr, evidence)) = case.formula(name).zip(case.evidence.as_ref()) else {
            let is_comparable = value.number().is_some() || case.record.verdict.rounds == 0;
            return is_comparable.then(|| Self::without_model(figure, value));
        };
        if !expr.varies() || expr.parses_output() {
            return Some(Self::without_model(figure, value));
        }
        let rounds: Vec<&Round> = evidence.rounds.iter().filter(|round| round.busy().is_none()).collect();
        let readings = Readings::new(case.machine, &evidence.jobs, &rounds);
        let (mut basis, mut sensitivities) = (Basis::Device, Vec::new());
        for (nth, (name, _)) in expr.readings().filter(|(_, class)| class.varies()).enumerate() {
            let tolerance = Tolerance::of(name, readings, links_differ);
            if tolerance.source == NoiseSource::Host {
                basis = Basis::Host;
            }
            sensitivities.push(Sensitivity::of(&with_placeholder(expr, nth), readings, name, tolerance));
        }
        let possible = sensitivities.iter().flat_map(Sensitivity::values).chain([value]);
        let interval = match (value.finite(), expr::evaluate(expr, &readings).ok().as_ref().and_then(Value::finite)) {
            (Some(value), Some(pooled)) => combine(value, pooled, &sensitivities),
            _ => Self::OneOf(possible.map(Value::to_string).collect()),
        };
        Some((interval, basis))
    }

    /// From the stored figure alone: it is exact, or it varies for reasons that the model does not know.
    fn without_model(figure: &Figure, value: &Value) -> (Self, Basis) {
        let Some(value) = value.finite().filter(|_| figure.varies()) else {
            return (Self::OneOf([value.to_string()].into()), Basis::Exact);
        };
        let limits = [value * MAX_FACTOR.sqrt(), value / MAX_FACTOR.sqrt()];
        let possible = || figure.rounds.iter().copied().map(Number::as_f64).chain(limits);
        (Self::Between(possible().fold(value, f64::min), possible().fold(value, f64::max)), Basis::Host)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        use NoiseInterval::{Between, OneOf};
        match (self, other) {
            (Between(low, high), Between(other_low, other_high)) => low <= other_high && other_low <= high,
            (OneOf(values), OneOf(others)) => !values.is_disjoint(others),
            (Between(low, high), OneOf(values)) | (OneOf(values), Between(low, high)) => {
                values.iter().any(|value| value.parse().is_ok_and(|number| (*low..=*high).contains(&number)))
            }
        }
    }

    /// The factor by which noise can move the figure from `value` towards `other`.
    pub fn factor_towards(&self, value: &Value, other: &Value) -> Option<f64> {
        let Self::Between(low, high) = self else { return None };
        let value = value.as_f64()?;
        let factor = if other.as_f64()? > value { high / value } else { value / low };
        (factor.is_finite() && factor >= 1.0).then_some(factor)
    }
}

/// The formula with its `nth` varying reading renamed to [`PERTURBED`]. Each occurrence is perturbed alone:
/// together, those of `max(x) / min(x)` would cancel and leave it no noise at all.
fn with_placeholder(expr: &Expr, nth: usize) -> Expr {
    let (mut expr, mut seen) = (expr.clone(), 0);
    expr.visit_mut(&mut |part| {
        if let ExprNode::Reading(name, class) = &mut part.node
            && class.varies()
        {
            if seen == nth {
                *name = PERTURBED.into();
            }
            seen += 1;
        }
    });
    expr
}

/// The values of a figure with one of its readings perturbed.
struct Sensitivity {
    /// With the reading at each limit of its tolerance.
    at_limits: Vec<Value>,
    /// With slow samples clamped to the median, since one preempted sample can decide a maximum or a mean.
    without_outliers: Option<Value>,
}

impl Sensitivity {
    fn of(expr: &Expr, readings: Readings, name: &str, tolerance: Tolerance) -> Self {
        let with = |change: &dyn Fn(f64) -> f64| expr::evaluate(expr, &Perturbed { readings, name, change }).ok();
        let at_limits = [with(&|value| tolerance.lower(value)), with(&|value| tolerance.upper(value))];
        let is_rate = matches!(Reading::parse(name), Some(Reading::Step(_, _, StepReading::Rate)));
        let faster = if is_rate { f64::max } else { f64::min };
        let typical = readings.samples(name).ok().and_then(|samples| median(&samples));
        let without_outliers = typical.and_then(|typical| with(&|sample| faster(sample, typical)));
        Self { at_limits: at_limits.into_iter().flatten().collect(), without_outliers }
    }

    fn values(&self) -> impl Iterator<Item = &Value> {
        self.at_limits.iter().chain(&self.without_outliers)
    }
}

/// Readings err independently, so their effects add in quadrature: on a log scale, unless the figure can reach zero.
/// Effects are measured on `pooled`, the figure over all samples, and applied to `value`, the stored median of rounds.
fn combine(value: f64, pooled: f64, sensitivities: &[Sensitivity]) -> NoiseInterval {
    let perturbed = sensitivities.iter().flat_map(Sensitivity::values).filter_map(Value::as_f64);
    let is_positive = perturbed.chain([value, pooled]).all(|number| number > 0.0);
    let scaled = |number: f64| if is_positive { number.ln() } else { number };
    let effect = |perturbed: &Value| perturbed.as_f64().map_or(0.0, |number| scaled(number) - scaled(pooled));
    let largest_effect = |one: &Sensitivity| one.at_limits.iter().map(|limit| effect(limit).abs()).fold(0.0, f64::max);
    let half_width = sensitivities.iter().map(largest_effect).fold(0.0, f64::hypot);
    let outlier_effects = || sensitivities.iter().flat_map(|one| &one.without_outliers).map(effect);
    let low = scaled(value) - half_width + outlier_effects().filter(|effect| *effect < 0.0).sum::<f64>();
    let high = scaled(value) + half_width + outlier_effects().filter(|effect| *effect > 0.0).sum::<f64>();
    if is_positive { NoiseInterval::Between(low.exp(), high.exp()) } else { NoiseInterval::Between(low, high) }
}

/// Resolves [`PERTURBED`] to the reading `name`, with `change` applied.
struct Perturbed<'a> {
    readings: Readings<'a>,
    name: &'a str,
    change: &'a dyn Fn(f64) -> f64,
}

impl Scope for Perturbed<'_> {
    fn value(&self, name: &str) -> Evaluated {
        if name != PERTURBED {
            return self.readings.value(name);
        }
        let value = self.readings.value(self.name)?;
        Ok(value.as_f64().map_or(value, |number| (self.change)(number).into()))
    }

    fn elements(&self, name: &str) -> Evaluated<Rc<dyn Elements>> {
        if name != PERTURBED {
            return self.readings.elements(name);
        }
        Ok(Rc::new(Vec::from_iter(self.readings.samples(self.name)?.into_iter().map(self.change))))
    }

    fn reduced(&self, reduction: &Expr) -> Option<Evaluated> {
        self.readings.reduced(reduction)
    }
}
