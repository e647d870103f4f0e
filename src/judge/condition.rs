//! The truth of a condition in each round. A comparison of readings that vary has one truth for all
//! rounds, from the rounds rule; an exact one has its own in each.

use super::round::Readings;
use super::rule::Search;
use super::terms::{self, Point, SplitExpr, Term};
use super::truth::Truth;
use super::verdict::Role;
use crate::case::expr::{Expr, ExprNode, Operator};
use crate::model::text::counted;
use crate::model::value::{Evaluated, NoValue, Value};

const MAX_SHOWN_CHARS: usize = 80;

pub struct Assessed {
    pub by_round: Vec<Truth>,
    /// For each round, the values behind each comparison.
    details: Vec<Vec<String>>,
    /// How much was searched, where a comparison rests on finding nothing.
    searched: Option<String>,
    varies: bool,
}

impl Assessed {
    pub fn in_every_round(&self) -> Truth {
        Truth::all(self.by_round.iter().cloned())
    }

    pub fn fault(&self) -> Option<&str> {
        self.by_round
            .iter()
            .find_map(|truth| if let Truth::Missing(NoValue::Fault(why)) = truth { Some(why.as_str()) } else { None })
    }

    /// Whether it holds, and the values behind that, in the round where validity broke or the symptom showed.
    pub fn summary(&self, role: Role, symptom_round: usize) -> (Option<bool>, String) {
        let worst = self.by_round.iter().position(|truth| *truth == self.in_every_round());
        let round = if role == Role::Valid { worst.unwrap_or(0) } else { symptom_round };
        let (truth, rounds) = (&self.by_round[round], self.by_round.len());
        if let Truth::Missing(why) = truth {
            return (None, why.to_string());
        }
        let agreeing = self.by_round.iter().filter(|other| *other == truth).count();
        let extent = match &self.searched {
            _ if agreeing < rounds => format!("in {agreeing} of {rounds} rounds"),
            Some(searched) => searched.clone(),
            None if self.varies => format!("in {}", counted(rounds, "round")),
            None => String::new(),
        };
        let values = self.details[round].join("; ");
        let separator = if values.is_empty() || extent.is_empty() { "" } else { ", " };
        (truth.known(), values + separator + &extent)
    }
}

/// For each round, whether all the conditions hold in it.
pub fn all_by_round(conditions: &[Assessed]) -> Vec<Truth> {
    let rounds = conditions.first().map_or(0, |first| first.by_round.len());
    (0..rounds).map(|round| Truth::all(conditions.iter().map(|condition| condition.by_round[round].clone()))).collect()
}

pub fn assess(expr: &Expr, readings: Readings, search: Search) -> Assessed {
    let ExprNode::Apply(operator @ (Operator::And | Operator::Or | Operator::Not), operands) = &expr.node else {
        return assess_comparison(expr, readings, search);
    };
    let parts: Vec<Assessed> = operands.iter().map(|operand| assess(operand, readings, search)).collect();
    let rounds = 0..parts[0].by_round.len();
    let combine = |round: usize| {
        let truths = parts.iter().map(|part| part.by_round[round].clone());
        let truth = if *operator == Operator::Or { Truth::any(truths) } else { Truth::all(truths) };
        if *operator == Operator::Not { truth.not() } else { truth }
    };
    let by_round: Vec<Truth> = rounds.clone().map(combine).collect();
    // Where one operand settles the result, how much another searched is irrelevant.
    let agrees = |part: &&Assessed| *operator == Operator::Not || part.by_round[0] == by_round[0];
    Assessed {
        details: rounds.map(|round| parts.iter().flat_map(|part| part.details[round].clone()).collect()).collect(),
        searched: parts.iter().filter(agrees).find_map(|part| part.searched.clone()),
        varies: parts.iter().any(|part| part.varies),
        by_round,
    }
}

fn assess_comparison(expr: &Expr, readings: Readings, search: Search) -> Assessed {
    let split = SplitExpr::new(expr);
    let points = split.points(readings);
    if split.terms.is_empty() {
        let truth = |point| split.holds_at(point).map_or_else(Truth::Missing, Truth::Known);
        let details = points.chunks(1).map(|point| detail(&split, point).into_iter().collect()).collect();
        let by_round = terms::decide_printed(expr, readings).unwrap_or_else(|| points.iter().map(truth).collect());
        return Assessed { by_round, details, searched: None, varies: false };
    }
    let (truth, so_far) = split.decide(&points, search);
    let searched = so_far.map(|holds| {
        let extremes = split.terms.iter().filter(|term| term.extreme.is_some());
        let samples = extremes.flat_map(|term| term.expr.readings()).map(|(name, _)| readings.sample_count(name)).max();
        let processes = if points.len() == 1 { "1 process".into() } else { format!("{} processes", points.len()) };
        let found = if holds { "no exception" } else { "none" };
        format!("{found} in {} samples over {processes}", thousands(samples.unwrap_or(0)))
    });
    let details = vec![detail(&split, &points).into_iter().collect(); points.len()];
    Assessed { by_round: vec![truth; points.len()], details, searched, varies: true }
}

/// The median of each side that is not a literal, followed by the terms where a side combines several.
fn detail(split: &SplitExpr, points: &[Point]) -> Option<String> {
    if split.template.reduces_buffers() || !matches!(split.template.node, ExprNode::Apply(..)) {
        return None;
    }
    let show_side = |side: &Expr| {
        let value = terms::median_over(points, side).ok()?;
        Some(if let Value::Text(text) = &value { shortened(text) } else { value.format(side.kind.unit()) })
    };
    let sides = split.template.children().iter().filter(|side| side.readings().next().is_some());
    let sides: Vec<String> = sides.map(show_side).collect::<Option<_>>()?;
    let mut text = sides.join(" against ");
    if split.terms.len() > sides.len() {
        let show_term = |(Term { expr, .. }, value): (&Term, Evaluated)| {
            Some(format!("{expr} {}", value.ok()?.format(expr.kind.unit())))
        };
        let terms = split.terms.iter().zip(Point::median(points).values).filter_map(show_term);
        text += &format!(" ({})", Vec::from_iter(terms).join(", "));
    }
    (!text.is_empty()).then_some(text)
}

fn shortened(text: &str) -> String {
    let start: String = text.chars().take(MAX_SHOWN_CHARS).collect();
    let more = if start.len() < text.len() { "…" } else { "" };
    if start.is_empty() || start.contains(char::is_control) { format!("{start:?}{more}") } else { start + more }
}

fn thousands(count: usize) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", thousands(count / 1000), count % 1000) }
}
