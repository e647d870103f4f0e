//! A comparison, or a figure, that rests on readings which vary.

use super::condition::Truth;
use super::rule::{self, Search, Vote};
use super::{CountedRounds, Readings};
use crate::case::expr::{self, Elements, Expr, ExprNode, Function, ReadingClass, Scope};
use crate::model::value::{Evaluated, NoValue, Value};
use std::rc::Rc;

/// A window such as `abs(x - 1) < 0.1` can lie between two tiers, so margins are walked in small steps.
const STEPS_PER_TIER: usize = 12;
/// As far as more samples could take a minimum, a maximum or a count.
const FAR: f64 = 1e12;

/// A part that has a value of its own for each round, or for all of them together.
pub struct Term {
    pub expr: Expr,
    /// `min`, `max` or `count`, which is taken over the samples of all rounds.
    pub extreme: Option<Function>,
}

/// An expression whose terms are cut out and numbered, so that they can be varied.
pub struct Varying {
    pub skeleton: Expr,
    pub terms: Vec<Term>,
}

/// The terms' values in one round.
#[derive(Clone)]
pub struct Point<'a> {
    pub values: Vec<Evaluated>,
    pub rest: Readings<'a>,
}

impl Scope for Point<'_> {
    fn value(&self, name: &str) -> Evaluated {
        match name.strip_prefix('#').and_then(|number| number.parse::<usize>().ok()) {
            Some(term) => self.values[term].clone(),
            None => self.rest.value(name),
        }
    }

    fn elements(&self, name: &str) -> Evaluated<Rc<dyn Elements>> {
        self.rest.elements(name)
    }

    fn reduced(&self, reduction: &Expr) -> Option<Evaluated> {
        self.rest.reduced(reduction)
    }
}

impl Point<'_> {
    pub fn changed(&self, terms: &[usize], change: impl Fn(f64) -> f64) -> Self {
        let mut point = self.clone();
        for term in terms {
            if let Some(number) = point.values[*term].as_ref().ok().and_then(Value::as_f64) {
                point.values[*term] = Ok(change(number).into());
            }
        }
        point
    }
}

impl Varying {
    pub fn new(expr: &Expr) -> Self {
        let (mut skeleton, mut terms) = (expr.clone(), Vec::new());
        cut_terms(&mut skeleton, &mut terms, false);
        Self { skeleton, terms }
    }

    /// The truth in each round of an exact comparison on fractions that a program printed. Those are
    /// often times, so near the bound they must either repeat exactly or pass the rounds rule.
    pub fn of_printed(expr: &Expr, evidence: &CountedRounds) -> Option<Vec<Truth>> {
        let mut printed = Self { skeleton: expr.clone(), terms: Vec::new() };
        cut_terms(&mut printed.skeleton, &mut printed.terms, true);
        let points = printed.points(evidence);
        let is_fraction = |value: &Evaluated| matches!(value, Ok(Value::Number(crate::model::value::Number::Float(_))));
        let repeats = points.len() > 1 && points.iter().all(|point| point.values == points[0].values);
        let is_ordering = matches!(&expr.node, ExprNode::Apply(operator, _) if operator.is_ordering());
        if !is_ordering || repeats || !points.iter().flat_map(|point| &point.values).any(is_fraction) {
            return None;
        }
        let (agreed, all) = (printed.decide(&points, Search::of(0)).0, Vec::from_iter(0..printed.terms.len()));
        let truth = |point| match printed.holds_at(point) {
            Ok(holds) if printed.margin(point, holds, &all) >= rule::TIERS[0].1 => Truth::Known(holds),
            Ok(_) => agreed.clone(),
            Err(gap) => Truth::Missing(gap),
        };
        Some(points.iter().map(truth).collect())
    }

    pub fn points<'a>(&self, evidence: &'a CountedRounds) -> Vec<Point<'a>> {
        let pooled = |term: &Term| term.extreme.map(|_| expr::evaluate(&term.expr, &evidence.pooled()));
        let extremes: Vec<Option<Evaluated>> = self.terms.iter().map(pooled).collect();
        let point = |rest: Readings<'a>| {
            let value = |(term, extreme): (&Term, &Option<Evaluated>)| {
                extreme.clone().unwrap_or_else(|| expr::evaluate(&term.expr, &rest))
            };
            Point { values: self.terms.iter().zip(&extremes).map(value).collect(), rest }
        };
        evidence.each().into_iter().map(point).collect()
    }

    pub fn holds_at(&self, point: &Point) -> Evaluated<bool> {
        expr::evaluate(&self.skeleton, point).map(|value| value == Value::Bool(true))
    }

    /// Its truth over all rounds and, where one more sample could turn it, its truth so far.
    pub fn decide(&self, points: &[Point], search: Search) -> (Truth, Option<bool>) {
        let held: Vec<Evaluated<bool>> = points.iter().map(|point| self.holds_at(point)).collect();
        let gaps = || held.iter().filter_map(|held| held.as_ref().err());
        let all_missing = gaps().next().filter(|_| held.iter().all(Result::is_err));
        if let Some(gap) = gaps().find(|gap| matches!(gap, NoValue::Fault(_))).or(all_missing) {
            return (Truth::Missing(gap.clone()), None);
        }
        let known: Vec<(&Point, bool)> =
            points.iter().zip(&held).filter_map(|(point, held)| Some((point, *held.as_ref().ok()?))).collect();
        let noisy = self.noisy_terms(known[0].0);
        let votes: Vec<Vote> = known
            .iter()
            .map(|(point, holds)| Vote { holds: *holds, margin: self.margin(point, *holds, &noisy) })
            .collect();
        let has_lone_samples =
            |term: &usize| self.terms[*term].expr.readings().any(|(name, class)| known[0].0.rest.is_lone(name, class));
        let Some(holds) = rule::decide(&votes, if noisy.iter().any(has_lone_samples) { 2 } else { 1 }) else {
            return (Truth::Open, None);
        };
        let is_a_search = known.iter().any(|(point, own)| *own == holds && self.one_sample_could_turn(point, holds));
        let needed =
            if known.iter().any(|(point, _)| self.came_near(point, holds, &noisy)) { search.near } else { search.far };
        (
            if is_a_search && known.len() < needed { Truth::Open } else { Truth::Known(holds) },
            is_a_search.then_some(holds),
        )
    }

    /// By how much the left side of an ordering exceeds the right.
    fn excess(&self, point: &Point) -> Option<f64> {
        match &self.skeleton.node {
            ExprNode::Apply(operator, sides) if operator.is_ordering() => {
                let [left, right] = [0, 1].map(|side| expr::evaluate(&sides[side], point).ok()?.as_f64());
                Some(left? - right?)
            }
            _ => None,
        }
    }

    /// Extremes that pull against each other, as in `min(a) / min(b)`, settle nothing with one sample.
    fn noisy_terms(&self, point: &Point) -> Vec<usize> {
        let pull = |term: usize| self.excess(&self.pushed(point, term, 2.0)?)?.partial_cmp(&self.excess(point)?);
        let pulls: Vec<_> = (0..self.terms.len()).filter_map(pull).collect();
        let are_opposed = pulls.iter().any(|pull| pull.is_lt()) && pulls.iter().any(|pull| pull.is_gt());
        (0..self.terms.len()).filter(|term| are_opposed || self.terms[*term].extreme.is_none()).collect()
    }

    /// The point after an extreme has moved the only way that more samples can move it.
    fn pushed<'a>(&self, point: &Point<'a>, term: usize, by: f64) -> Option<Point<'a>> {
        let extreme = self.terms[term].extreme?;
        // A difference can fall below zero; a time or a rate stops there.
        let is_bare = matches!(self.terms[term].expr.children()[0].node, ExprNode::Reading(..));
        Some(point.changed(&[term], |value| match extreme {
            Function::Count => value + by - 1.0,
            Function::Min if value > 0.0 || (is_bare && value == 0.0) => value / by,
            Function::Min => value * by - (by - 2.0),
            _ if value > 0.0 => value * by,
            _ => value / by + (by - 2.0),
        }))
    }

    /// Noisy terms are left out, since the rounds rule already weighs their margin.
    fn came_near(&self, point: &Point, holds: bool, noisy: &[usize]) -> bool {
        let measured = (0..self.terms.len())
            .filter(|term| self.terms[*term].extreme != Some(Function::Count) && !noisy.contains(term));
        measured
            .filter_map(|term| self.pushed(point, term, Search::NEAR))
            .any(|near| self.holds_at(&near) == Ok(!holds))
    }

    fn one_sample_could_turn(&self, point: &Point, holds: bool) -> bool {
        let extremes: Vec<usize> = (0..self.terms.len()).filter(|term| self.terms[*term].extreme.is_some()).collect();
        let turns = |point: Option<Point>| point.is_some_and(|point| self.holds_at(&point) == Ok(!holds));
        let all_at_once = extremes.iter().try_fold(point.clone(), |point, term| self.pushed(&point, *term, FAR));
        let literals = self.skeleton.walk().into_iter().filter_map(|part| match &part.node {
            ExprNode::Literal(value) => value.as_f64(),
            _ => None,
        });
        // No factor leads to zero or infinity, nor to the very number that a count is asked to equal.
        let targets: Vec<f64> = literals.chain([0.0, f64::INFINITY]).collect();
        let reaches = |term: usize| {
            let toward = if self.terms[term].extreme == Some(Function::Min) { f64::min } else { f64::max };
            targets.iter().any(|target| turns(Some(point.changed(&[term], |value| toward(value, *target)))))
        };
        let turns_alone =
            |term: &usize| [2.0, FAR].iter().any(|by| turns(self.pushed(point, *term, *by))) || reaches(*term);
        turns(all_at_once) || extremes.iter().any(turns_alone)
    }

    /// The sets of terms that can be off together: each alone, all, and all that move the comparison the
    /// same way. Only the last can turn `max(a / b, c / d) > 1.2` where both ratios are above the bound.
    fn groups(&self, point: &Point, noisy: &[usize]) -> Vec<Vec<usize>> {
        let raises = |term: &usize| {
            let excess = |factor: f64| self.excess(&point.changed(&[*term], |value| value * factor));
            excess(rule::TIERS[0].1) > excess(1.0 / rule::TIERS[0].1)
        };
        let (raising, others) = noisy.iter().copied().partition(raises);
        let mut groups: Vec<Vec<usize>> =
            noisy.chunks(1).map(Vec::from).chain([noisy.into(), raising, others]).collect();
        groups.retain(|group| !group.is_empty());
        groups.sort();
        groups.dedup();
        groups
    }

    /// The largest tier by which the noisy terms could be off.
    fn margin(&self, point: &Point, holds: bool, noisy: &[usize]) -> f64 {
        let groups = self.groups(point, noisy);
        let survives = |factor: f64| {
            let is_unmoved = |group: &[usize], factor: f64| {
                self.holds_at(&point.changed(group, |value| value * factor)) != Ok(!holds)
            };
            groups.iter().all(|group| is_unmoved(group, factor) && is_unmoved(group, 1.0 / factor))
        };
        // A timer that read zero in one process makes any ratio infinite, so others must confirm it.
        let is_off_scale = |term: &usize| {
            let value = point.values[*term].as_ref().ok().and_then(Value::as_f64);
            value.is_some_and(|value| value == 0.0 || value.is_infinite())
        };
        let is_doubtful = noisy.len() > 1 && noisy.iter().any(is_off_scale);
        let mut cleared = 1.0;
        for (_, tier) in rule::TIERS.into_iter().skip(is_doubtful.into()).rev() {
            if !(1..=STEPS_PER_TIER)
                .all(|step| survives(cleared + (tier - cleared) * step as f64 / STEPS_PER_TIER as f64))
            {
                break;
            }
            cleared = tier;
        }
        cleared
    }
}

fn cut_terms(expr: &mut Expr, terms: &mut Vec<Term>, printed_too: bool) {
    let extreme = match &expr.node {
        ExprNode::Call(Function::Known, _) => return,
        _ if expr.reduces_buffers() => return,
        ExprNode::Reading(_, class) if class.varies() => None,
        ExprNode::Call(Function::Number, _) if printed_too => None,
        ExprNode::Call(function, args)
            if function.is_aggregate(args.len()) && args[0].ranges_over(ReadingClass::Series) =>
        {
            matches!(function, Function::Min | Function::Max | Function::Count).then_some(*function)
        }
        _ => return expr.children_mut().iter_mut().for_each(|child| cut_terms(child, terms, printed_too)),
    };
    let spelled = expr.to_string();
    let number = terms.iter().position(|term| term.expr.to_string() == spelled).unwrap_or_else(|| {
        terms.push(Term { expr: expr.clone(), extreme });
        terms.len() - 1
    });
    *expr = Expr::reading(&format!("#{number}"), ReadingClass::Noisy, expr.kind);
}
