//! From conditions and observations to an outcome. Pure: the same rounds always give the same verdict.

mod bounds;
mod condition;
mod failure;
mod round;
mod rule;
mod terms;
#[cfg(test)]
mod tests;
mod truth;
mod verdict;

pub use failure::failure;
pub use round::{Readings, Round, reduce};
pub use verdict::{Bound, ConditionResult, Figure, Incidence, Outcome, Role, Verdict};

use crate::case::expr::{self, Expr};
use crate::case::{Case, Condition};
use crate::model::machine::Machine;
use crate::model::protocol::Job;
use crate::model::value::{Evaluated, NoValue, Value};
use condition::{Assessed, assess};
use rule::Search;
use terms::SplitExpr;
use truth::Truth;

/// How many rounds may be discarded for a busy card, in a row and in all, before the case is given up. A long
/// search may discard as many as it keeps.
const MAX_DISCARDED_IN_A_ROW: usize = 3;
const MAX_DISCARDED: usize = 20;

pub struct Judgement {
    pub verdict: Verdict,
    /// No further round is called for.
    pub is_final: bool,
}

pub fn judge(case: &Case, machine: &Machine, jobs: &[Job], rounds: &[Round]) -> Judgement {
    let is_load_sensitive = case.is_load_sensitive();
    let is_usable = |round: &&Round| !(round.failed_from_contention() || (is_load_sensitive && round.busy().is_some()));
    let usable: Vec<&Round> = rounds.iter().filter(is_usable).collect();
    let readings = Readings::new(machine, jobs, &usable);
    let search = case.rounds.map_or(Search::DEFAULT, |rounds| Search::of(rounds as usize));
    let assess_one = |condition: &Condition| assess(&condition.expr, readings, search);
    let [valid, symptom] = [&case.valid, &case.symptom].map(|all| Vec::from_iter(all.iter().map(assess_one)));

    let (kept, discarded) = (usable.len(), rounds.len() - usable.len());
    let discarded_in_a_row = rounds.iter().rev().take_while(|round| !is_usable(round)).count();
    let failure = rounds.iter().find_map(|round| failure(case, round));
    let stays_busy = discarded_in_a_row >= MAX_DISCARDED_IN_A_ROW || discarded >= MAX_DISCARDED.max(search.near);
    let is_aborted = failure.is_some() || (stays_busy && case.needs_gpu());
    let (observed, reason, is_final) = match failure {
        Some((outcome, why)) => (outcome, Some(why), true),
        None if is_aborted || (kept == 0 && discarded > 0 && case.needs_gpu()) => {
            (Outcome::Inconclusive, rounds.iter().rev().find_map(Round::busy), is_aborted)
        }
        None => conclude(case, readings, search, &valid, &symptom),
    };

    let by_round = condition::all_by_round(&symptom);
    let symptom_round = by_round.iter().position(|truth| *truth == Truth::Known(true)).unwrap_or(0);
    let roles = [(Role::Valid, &case.valid, &valid), (Role::Symptom, &case.symptom, &symptom)];
    let conditions = roles.into_iter().flat_map(|(role, written, assessed)| {
        written.iter().zip(assessed).map(move |(condition, assessed)| {
            let (holds, detail) =
                if is_aborted { (None, String::new()) } else { assessed.summary(role, symptom_round) };
            ConditionResult { role, text: condition.text.clone(), place: condition.place.clone(), holds, detail }
        })
    });
    // No round is run for a note's sake, so a note is judged on the samples that there are.
    let notes = case.notes.iter().filter(|(when, _)| {
        observed.is_verdict() && assess(&when.expr, readings, Search::of(0)).by_round.contains(&Truth::Known(true))
    });
    let figures = case.figures.iter().map(|(name, expr)| (name.clone(), figure(expr, readings, symptom_round)));
    let verdict = Verdict {
        observed,
        reason,
        conditions: conditions.collect(),
        figures: figures.collect(),
        notes: notes.map(|(_, say)| say.clone()).collect(),
        rounds: kept,
        discarded,
        busy: None,
        incidence: incidence(case, readings, observed),
        bounds: bounds::bounds(case, readings),
    };
    Judgement { verdict, is_final: is_final || stays_busy }
}

/// The outcome, its reason, and whether it is final.
fn conclude(
    case: &Case,
    readings: Readings,
    search: Search,
    valid: &[Assessed],
    symptom: &[Assessed],
) -> (Outcome, Option<String>, bool) {
    let all = || case.valid.iter().chain(&case.symptom).map(|one| &one.text).zip(valid.iter().chain(symptom));
    if let Some((text, why)) = all().find_map(|(text, assessed)| Some((text, assessed.fault()?))) {
        return (Outcome::Error, Some(format!("`{text}` cannot be judged: {why}")), true);
    }
    if let Some((text, _)) = all().take(valid.len()).find(|(_, one)| one.in_every_round() == Truth::Known(false)) {
        return (Outcome::Error, Some(format!("the experiment is not valid: `{text}` is false")), true);
    }
    let kept = readings.rounds.len();
    let is_valid = Truth::all(valid.iter().map(Assessed::in_every_round));
    // An intermittent fault shows if all its conditions hold in any one round.
    match (is_valid, Truth::any(condition::all_by_round(symptom))) {
        (Truth::Known(true), Truth::Known(shows)) => {
            let needed =
                readings.per_round()[0].min_rounds(case.verdict_exprs()).max(case.rounds.unwrap_or(1) as usize);
            (if shows { Outcome::Reproduced } else { Outcome::Absent }, None, kept == 0 || kept >= needed)
        }
        (Truth::Missing(why), _) | (Truth::Known(_), Truth::Missing(why)) => {
            (Outcome::Inconclusive, Some(format!("a reading is missing: {why}")), true)
        }
        _ => {
            let undecided = all().find(|(_, assessed)| assessed.by_round.contains(&Truth::Undecided));
            let why =
                undecided.map(|(text, _)| format!("`{text}` is too close to its bound to call after {kept} rounds"));
            (Outcome::Inconclusive, why, kept == 0 || kept >= rule::MAX_ROUNDS.max(search.near))
        }
    }
}

/// A figure that varies is its median over the rounds. An exact one is taken from the round that showed the symptom.
fn figure(expr: &Expr, readings: Readings, symptom_round: usize) -> Figure {
    let split = SplitExpr::new(expr);
    let by_round: Vec<Evaluated> = readings.per_round().iter().map(|round| expr::evaluate(expr, round)).collect();
    let is_constant = !expr.varies() && by_round.iter().all(|value| *value == by_round[0]);
    let value = if expr.varies() {
        terms::median_over(&split.points(readings), &split.template)
    } else {
        by_round[symptom_round].clone()
    };
    let rounds = if is_constant { Vec::new() } else { by_round.iter().flatten().filter_map(Value::number).collect() };
    Figure { unknown: value.as_ref().err().map(NoValue::to_string), value: value.ok(), unit: expr.kind.unit(), rounds }
}

/// A symptom that compares processes with each other shows in no single round, and has no incidence.
fn incidence(case: &Case, readings: Readings, observed: Outcome) -> Option<Incidence> {
    let shows = |round: &Readings| case.symptom.iter().all(|one| expr::evaluate(&one.expr, round) == Ok(true.into()));
    let (shown, of) = (readings.per_round().into_iter().filter(shows).count(), readings.rounds.len());
    let applies = observed == Outcome::Absent || (observed == Outcome::Reproduced && shown > 0);
    (applies && of > 0).then_some(Incidence { shown, of })
}
