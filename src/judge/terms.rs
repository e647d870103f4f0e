//! Splits a comparison or a figure into its varying terms, and perturbs them to see how robust a result is.

use super::round::Readings;
use super::rule::{self, Search, Vote};
use super::truth::Truth;
use crate::case::expr::{self, Elements, Expr, ExprNode, Function, ReadingClass, Scope};
use crate::model::value::{Evaluated, NoValue, Number, Value, median};
use std::rc::Rc;

/// A window such as `abs(x - 1) < 0.1` can lie between two tiers, so margins are scanned in small steps.
const STEPS_PER_TIER: usize = 12;
/// A factor beyond anything by which more samples could move a minimum, a maximum or a count.
const UNBOUNDED: f64 = 1e12;

/// A subexpression that varies: a reading, or an aggregate of samples.
pub struct Term {
    pub expr: Expr,
    /// `min`, `max` or `count`. These are taken over the samples of all rounds, and other terms for each round.
    pub extreme: Option<Function>,
}

/// An expression whose terms are replaced by the placeholders `#0`, `#1` and so on.
pub struct SplitExpr {
    pub template: Expr,
    pub terms: Vec<Term>,
}

/// The terms' values in one round, as a scope for the template.
#[derive(Clone)]
pub struct Point<'a> {
    pub values: Vec<Evaluated>,
    readings: Readings<'a>,
}

impl Scope for Point<'_> {
    fn value(&self, name: &str) -> Evaluated {
        match name.strip_prefix('#').and_then(|number| number.parse::<usize>().ok()) {
            Some(term) => self.values[term].clone(),
            None => self.readings.value(name),
        }
    }

    fn elements(&self, name: &str) -> Evaluated<Rc<dyn Elements>> {
        self.readings.elements(name)
    }

    fn reduced(&self, reduction: &Expr) -> Option<Evaluated> {
        self.readings.reduced(reduction)
    }
}

impl Point<'_> {
    /// Each term at its median over `points`.
    pub fn median(points: &[Self]) -> Self {
        let of_term = |term: usize| median_value(points.iter().map(|point| point.values[term].clone()).collect());
        Self { values: (0..points[0].values.len()).map(of_term).collect(), readings: points[0].readings }
    }

    pub fn number(&self, term: usize) -> Option<f64> {
        self.values[term].as_ref().ok()?.as_f64()
    }

    pub fn perturbed(&self, terms: &[usize], change: impl Fn(f64) -> f64) -> Self {
        let mut point = self.clone();
        for &term in terms {
            if let Some(number) = self.number(term) {
                point.values[term] = Ok(change(number).into());
            }
        }
        point
    }
}

pub fn median_over(points: &[Point], expr: &Expr) -> Evaluated {
    median_value(points.iter().map(|point| expr::evaluate(expr, point)).collect())
}

/// The median of the values that are numbers, or else the first. Equal values stay exact.
fn median_value(values: Vec<Evaluated>) -> Evaluated {
    let known: Vec<&Value> = values.iter().flatten().collect();
    let numbers: Vec<f64> = known.iter().filter_map(|value| value.as_f64()).collect();
    match (median(&numbers), known.first()) {
        (Some(median), _) if known.iter().any(|value| value != &known[0]) => Ok(median.into()),
        (_, Some(first)) => Ok((*first).clone()),
        _ => values.into_iter().next().unwrap_or(Err(NoValue::Unknown("nothing ran".into()))),
    }
}

/// The truth in each round of an ordering on floats that a program printed; `None` for other comparisons. Such
/// numbers are often times, so near the bound they must either repeat exactly or pass the rounds rule.
pub fn decide_printed(expr: &Expr, readings: Readings) -> Option<Vec<Truth>> {
    let split = SplitExpr::split(expr, true);
    let points = split.points(readings);
    let is_float = |value: &Evaluated| matches!(value, Ok(Value::Number(Number::Float(_))));
    let repeats = points.len() > 1 && points.iter().all(|point| point.values == points[0].values);
    if !expr.is_ordering() || repeats || !points.iter().flat_map(|point| &point.values).any(is_float) {
        return None;
    }
    let (overall, all) = (split.decide(&points, Search::of(0)).0, Vec::from_iter(0..split.terms.len()));
    let truth = |point| match split.holds_at(point) {
        Ok(holds) if split.margin(point, holds, &all) >= rule::DECISIVE_MARGIN => Truth::Known(holds),
        Ok(_) => overall.clone(),
        Err(why) => Truth::Missing(why),
    };
    Some(points.iter().map(truth).collect())
}

impl SplitExpr {
    pub fn new(expr: &Expr) -> Self {
        Self::split(expr, false)
    }

    fn split(expr: &Expr, include_printed: bool) -> Self {
        let (mut template, mut terms) = (expr.clone(), Vec::new());
        extract_terms(&mut template, &mut terms, include_printed);
        Self { template, terms }
    }

    /// One for each round.
    pub fn points<'a>(&self, pooled: Readings<'a>) -> Vec<Point<'a>> {
        let of_extreme = |term: &Term| term.extreme.map(|_| expr::evaluate(&term.expr, &pooled));
        let extremes: Vec<Option<Evaluated>> = self.terms.iter().map(of_extreme).collect();
        let point = |readings: Readings<'a>| {
            let value = |(term, extreme): (&Term, &Option<Evaluated>)| {
                extreme.clone().unwrap_or_else(|| expr::evaluate(&term.expr, &readings))
            };
            Point { values: self.terms.iter().zip(&extremes).map(value).collect(), readings }
        };
        pooled.per_round().into_iter().map(point).collect()
    }

    pub fn holds_at(&self, point: &Point) -> Evaluated<bool> {
        expr::evaluate(&self.template, point).map(|value| value == Value::Bool(true))
    }

    /// Whether the comparison is the opposite of `holds` at this point.
    pub fn flips_at(&self, point: &Point, holds: bool) -> bool {
        self.holds_at(point) == Ok(!holds)
    }

    /// Its truth over all rounds and, where one more sample could flip it, its truth so far.
    pub fn decide(&self, points: &[Point], search: Search) -> (Truth, Option<bool>) {
        let results: Vec<Evaluated<bool>> = points.iter().map(|point| self.holds_at(point)).collect();
        let errors = || results.iter().filter_map(|result| result.as_ref().err());
        let all_missing = errors().next().filter(|_| results.iter().all(Result::is_err));
        if let Some(why) = errors().find(|why| matches!(why, NoValue::Fault(_))).or(all_missing) {
            return (Truth::Missing(why.clone()), None);
        }
        let known: Vec<(&Point, bool)> =
            points.iter().zip(results).filter_map(|(point, result)| Some((point, result.ok()?))).collect();
        let noisy = self.noisy_terms(known[0].0);
        let vote = |&(point, holds): &(&Point, bool)| Vote { holds, margin: self.margin(point, holds, &noisy) };
        let min_rounds = known[0].0.readings.min_rounds(noisy.iter().map(|term| &self.terms[*term].expr));
        let Some(holds) = rule::decide(&Vec::from_iter(known.iter().map(vote)), min_rounds) else {
            return (Truth::Undecided, None);
        };
        if !known.iter().any(|(point, own)| *own == holds && self.one_sample_could_flip(point, holds)) {
            return (Truth::Known(holds), None);
        }
        let came_near = known.iter().any(|(point, _)| self.came_near(point, holds, &noisy));
        let needed = if came_near { search.near } else { search.far };
        (if known.len() < needed { Truth::Undecided } else { Truth::Known(holds) }, Some(holds))
    }

    /// Of an ordering: its left side minus its right.
    fn difference(&self, point: &Point) -> Option<f64> {
        let side = |at: usize| expr::evaluate(&self.template.children()[at], point).ok()?.as_f64();
        if self.template.is_ordering() { Some(side(0)? - side(1)?) } else { None }
    }

    /// The terms that need a margin. An extreme needs none, unless another opposes it, as in `min(a) / min(b)`.
    fn noisy_terms(&self, point: &Point) -> Vec<usize> {
        let direction =
            |term| self.difference(&self.more_extreme(point, term, 2.0)?)?.partial_cmp(&self.difference(point)?);
        let directions: Vec<_> = (0..self.terms.len()).filter_map(direction).collect();
        let are_opposed = directions.iter().any(|one| one.is_lt()) && directions.iter().any(|one| one.is_gt());
        (0..self.terms.len()).filter(|term| are_opposed || self.terms[*term].extreme.is_none()).collect()
    }

    /// The point with an extreme moved by a factor, in the only direction in which more samples can move it.
    #[expect(clippy::wildcard_enum_match_arm, reason = "the only other extreme is a maximum")]
    fn more_extreme<'a>(&self, point: &Point<'a>, term: usize, by: f64) -> Option<Point<'a>> {
        let extreme = self.terms[term].extreme?;
        // A difference can fall below zero; a time or a rate stops there.
        let is_reading = matches!(self.terms[term].expr.children()[0].node, ExprNode::Reading(..));
        Some(point.perturbed(&[term], |value| match extreme {
            Function::Count => value + by - 1.0,
            Function::Min if value > 0.0 || (is_reading && value == 0.0) => value / by,
            Function::Min => value * by - (by - 2.0),
            _ if value > 0.0 => value * by,
            _ => value / by + (by - 2.0),
        }))
    }

    /// Whether a minimum or maximum lies near its bound. For noisy terms the rounds rule already weighs the margin.
    fn came_near(&self, point: &Point, holds: bool, noisy: &[usize]) -> bool {
        (0..self.terms.len())
            .filter(|term| self.terms[*term].extreme != Some(Function::Count) && !noisy.contains(term))
            .filter_map(|term| self.more_extreme(point, term, Search::NEAR))
            .any(|near| self.flips_at(&near, holds))
    }

    fn one_sample_could_flip(&self, point: &Point, holds: bool) -> bool {
        let extremes: Vec<usize> = (0..self.terms.len()).filter(|term| self.terms[*term].extreme.is_some()).collect();
        let flips = |point: Option<Point>| point.is_some_and(|point| self.flips_at(&point, holds));
        let together =
            extremes.iter().try_fold(point.clone(), |point, term| self.more_extreme(&point, *term, UNBOUNDED));
        // No factor leads to zero or infinity, nor to the very number that a count is asked to equal.
        let literals = self.template.walk().into_iter().filter_map(|part| part.as_literal()?.as_f64());
        let targets: Vec<f64> = literals.chain([0.0, f64::INFINITY]).collect();
        let flips_alone = |&term: &usize| {
            let toward = if self.terms[term].extreme == Some(Function::Min) { f64::min } else { f64::max };
            [2.0, UNBOUNDED].iter().any(|by| flips(self.more_extreme(point, term, *by)))
                || targets.iter().any(|target| flips(Some(point.perturbed(&[term], |value| toward(value, *target)))))
        };
        flips(together) || extremes.iter().any(flips_alone)
    }

    /// The sets of terms to perturb together: each alone, all, and all that move the comparison the same way.
    /// Only the last can flip `max(a / b, c / d) > 1.2` where both ratios are above the bound.
    fn groups(&self, point: &Point, noisy: &[usize]) -> Vec<Vec<usize>> {
        let raises = |term: &usize| {
            let difference = |factor: f64| self.difference(&point.perturbed(&[*term], |value| value * factor));
            difference(rule::DECISIVE_MARGIN) > difference(1.0 / rule::DECISIVE_MARGIN)
        };
        let (raising, others) = noisy.iter().copied().partition(raises);
        let mut groups: Vec<Vec<usize>> =
            noisy.chunks(1).map(Vec::from).chain([noisy.into(), raising, others]).collect();
        groups.retain(|group| !group.is_empty());
        groups.sort();
        groups.dedup();
        groups
    }

    /// The largest factor of [`rule::TIERS`] by which the noisy terms could be off without flipping the comparison.
    fn margin(&self, point: &Point, holds: bool, noisy: &[usize]) -> f64 {
        let groups = self.groups(point, noisy);
        let flips = |group: &[usize], by: f64| self.flips_at(&point.perturbed(group, |value| value * by), holds);
        let survives = |by: f64| !groups.iter().any(|group| flips(group, by) || flips(group, 1.0 / by));
        // A timer that read zero in one process makes any ratio infinite, so others must confirm it.
        let is_off_scale = |term: &usize| point.number(*term).is_some_and(|value| value == 0.0 || value.is_infinite());
        let needs_confirmation = noisy.len() > 1 && noisy.iter().any(is_off_scale);
        let mut cleared = 1.0;
        for (_, tier) in rule::TIERS.into_iter().skip(needs_confirmation.into()).rev() {
            let factor = |step: usize| cleared + (tier - cleared) * step as f64 / STEPS_PER_TIER as f64;
            if !(1..=STEPS_PER_TIER).map(factor).all(survives) {
                break;
            }
            cleared = tier;
        }
        cleared
    }
}

/// Replaces each term in `expr` by its placeholder. Terms that are spelled alike share one.
#[expect(clippy::wildcard_enum_match_arm, reason = "any other node is searched for terms")]
fn extract_terms(expr: &mut Expr, terms: &mut Vec<Term>, include_printed: bool) {
    let extreme = match &expr.node {
        ExprNode::Call(Function::Known, _) => return,
        _ if expr.reduces_buffers() => return,
        ExprNode::Reading(_, class) if class.varies() => None,
        ExprNode::Call(Function::Number, _) if include_printed => None,
        ExprNode::Call(function, args)
            if function.is_aggregate(args.len()) && args[0].ranges_over(ReadingClass::Series) =>
        {
            matches!(function, Function::Min | Function::Max | Function::Count).then_some(*function)
        }
        _ => return expr.children_mut().iter_mut().for_each(|child| extract_terms(child, terms, include_printed)),
    };
    let spelled = expr.to_string();
    let number = terms.iter().position(|term| term.expr.to_string() == spelled).unwrap_or_else(|| {
        terms.push(Term { expr: expr.clone(), extreme });
        terms.len() - 1
    });
    *expr = Expr::reading(&format!("#{number}"), ReadingClass::Noisy, expr.kind);
}
