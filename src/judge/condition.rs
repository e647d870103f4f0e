//! The truth of a condition in each round. A comparison of readings that vary has one truth for all
//! rounds, from the rounds rule; an exact one has its own in each.

use super::comparison::{Point, Varying};
use super::figures::typical;
use super::{CountedRounds, Role};
use crate::case::expr::{self, Expr, ExprNode, Operator};
use crate::model::value::{NoValue, Value};

const LONGEST_SHOWN_TEXT: usize = 80;

#[derive(Clone, Debug, PartialEq)]
pub enum Truth {
    Known(bool),
    /// More rounds may tell.
    Open,
    Missing(NoValue),
}

impl Truth {
    pub fn known(&self) -> Option<bool> {
        match self {
            Self::Known(truth) => Some(*truth),
            _ => None,
        }
    }

    fn not(self) -> Self {
        self.known().map_or(self, |truth| Self::Known(!truth))
    }

    /// One that is false settles it, whatever the others are.
    pub fn all(truths: impl IntoIterator<Item = Self>) -> Self {
        let weight = |truth: &Self| match truth {
            Self::Known(false) => 0,
            Self::Missing(NoValue::Fault(_)) => 1,
            Self::Open => 2,
            Self::Missing(_) => 3,
            Self::Known(true) => 4,
        };
        truths.into_iter().min_by_key(weight).unwrap_or(Self::Known(true))
    }

    fn any(truths: impl IntoIterator<Item = Self>) -> Self {
        Self::all(truths.into_iter().map(Self::not)).not()
    }
}

pub struct Assessed {
    pub in_rounds: Vec<Truth>,
    /// For each round, the values behind each comparison.
    details: Vec<Vec<String>>,
    /// How much was searched, where a comparison rests on finding nothing.
    searched: Option<String>,
    varies: bool,
}

impl Assessed {
    pub fn in_every_round(&self) -> Truth {
        Truth::all(self.in_rounds.iter().cloned())
    }

    pub fn fault(&self) -> Option<&str> {
        self.in_rounds.iter().find_map(|truth| match truth {
            Truth::Missing(NoValue::Fault(why)) => Some(why.as_str()),
            _ => None,
        })
    }

    /// The truth and the values of the round that matters: where validity broke, or the symptom showed.
    pub fn summary(&self, role: Role, shown_in: usize) -> (Truth, String) {
        let worst = self.in_rounds.iter().position(|truth| *truth == self.in_every_round());
        let round = if role == Role::Valid { worst.unwrap_or(0) } else { shown_in };
        let (truth, rounds) = (self.in_rounds[round].clone(), self.in_rounds.len());
        let mut detail = match &truth {
            Truth::Missing(gap) => return (truth.clone(), gap.to_string()),
            _ => self.details[round].join("; "),
        };
        let agreeing = self.in_rounds.iter().filter(|other| **other == truth).count();
        let extent = match &self.searched {
            _ if agreeing < rounds => format!("in {agreeing} of {rounds} rounds"),
            Some(searched) => searched.clone(),
            None if self.varies => format!("in {rounds} round{}", if rounds == 1 { "" } else { "s" }),
            None => String::new(),
        };
        detail += if detail.is_empty() || extent.is_empty() { "" } else { ", " };
        (truth, detail + &extent)
    }
}

fn together(conditions: &[Assessed]) -> Vec<Truth> {
    let rounds = conditions.first().map_or(0, |first| first.in_rounds.len());
    (0..rounds).map(|round| Truth::all(conditions.iter().map(|condition| condition.in_rounds[round].clone()))).collect()
}

/// A fault that comes and goes shows if all its conditions hold in any one round.
pub fn in_some_round(symptom: &[Assessed]) -> Truth {
    Truth::any(together(symptom))
}

pub fn showing_round(symptom: &[Assessed]) -> usize {
    together(symptom).iter().position(|truth| *truth == Truth::Known(true)).unwrap_or(0)
}

pub fn assess(expr: &Expr, evidence: &CountedRounds) -> Assessed {
    let ExprNode::Apply(operator @ (Operator::And | Operator::Or | Operator::Not), operands) = &expr.node else {
        return assess_comparison(expr, evidence);
    };
    let parts: Vec<Assessed> = operands.iter().map(|operand| assess(operand, evidence)).collect();
    let rounds = 0..parts[0].in_rounds.len();
    let combine = |round: usize| {
        let truths = parts.iter().map(|part| part.in_rounds[round].clone());
        match operator {
            Operator::And => Truth::all(truths),
            Operator::Or => Truth::any(truths),
            _ => Truth::all(truths).not(),
        }
    };
    let in_rounds: Vec<Truth> = rounds.clone().map(combine).collect();
    // A part that settles the whole makes the search in another beside the point.
    let agrees = |part: &&Assessed| *operator == Operator::Not || part.in_rounds[0] == in_rounds[0];
    Assessed {
        details: rounds.map(|round| parts.iter().flat_map(|part| part.details[round].clone()).collect()).collect(),
        searched: parts.iter().filter(agrees).find_map(|part| part.searched.clone()),
        varies: parts.iter().any(|part| part.varies),
        in_rounds,
    }
}

fn assess_comparison(expr: &Expr, evidence: &CountedRounds) -> Assessed {
    let varying = Varying::new(expr);
    let points = varying.points(evidence);
    if varying.terms.is_empty() {
        let truth = |point| varying.holds_at(point).map_or_else(Truth::Missing, Truth::Known);
        let details = points.chunks(1).map(|point| detail(&varying, point).into_iter().collect()).collect();
        let in_rounds = Varying::of_printed(expr, evidence).unwrap_or_else(|| points.iter().map(truth).collect());
        return Assessed { in_rounds, details, searched: None, varies: false };
    }
    let (truth, so_far) = varying.decide(&points, evidence.search);
    let searched = so_far.map(|holds| {
        let extremes = varying.terms.iter().filter(|term| term.extreme.is_some());
        let samples =
            extremes.flat_map(|term| term.expr.readings()).map(|(name, _)| evidence.pooled().sample_count(name)).max();
        let processes = if points.len() == 1 { "1 process".into() } else { format!("{} processes", points.len()) };
        let found = if holds { "no exception" } else { "none" };
        format!("{found} in {} samples over {processes}", thousands(samples.unwrap_or(0)))
    });
    let details = vec![detail(&varying, &points).into_iter().collect(); points.len()];
    Assessed { in_rounds: vec![truth; points.len()], details, searched, varies: true }
}

/// The sides that the author did not write out, and the readings inside a side that is worked out.
fn detail(varying: &Varying, points: &[Point]) -> Option<String> {
    let shown = |expr: &Expr| {
        let text = typical(points.iter().map(|point| expr::evaluate(expr, point))).ok()?;
        Some(match text {
            Value::Text(text) => shortened(&text),
            other => other.format(expr.kind.unit()),
        })
    };
    let sides: Vec<&Expr> = match &varying.skeleton.node {
        _ if varying.skeleton.reduces_buffers() => return None,
        ExprNode::Apply(_, sides) => sides.iter().filter(|side| side.readings().next().is_some()).collect(),
        _ => return None,
    };
    let mut text = sides.iter().map(|side| shown(side)).collect::<Option<Vec<_>>>()?.join(" against ");
    if varying.terms.len() > sides.len() {
        let term = |(number, term): (usize, &super::comparison::Term)| {
            let value = typical(points.iter().map(|point| point.values[number].clone())).ok()?;
            Some(format!("{} {}", term.expr, value.format(term.expr.kind.unit())))
        };
        text += &format!(" ({})", varying.terms.iter().enumerate().filter_map(term).collect::<Vec<_>>().join(", "));
    }
    (!text.is_empty()).then_some(text)
}

fn shortened(text: &str) -> String {
    let start: String = text.chars().take(LONGEST_SHOWN_TEXT).collect();
    let more = if start.len() < text.len() { "…" } else { "" };
    if start.is_empty() || start.contains(char::is_control) { format!("{start:?}{more}") } else { start + more }
}

fn thousands(count: usize) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", thousands(count / 1000), count % 1000) }
}
