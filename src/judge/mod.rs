//! From conditions and observations to an outcome. Pure: the same rounds always give the same verdict.

mod bounds;
mod comparison;
mod condition;
mod failure;
mod figures;
mod round;
mod rule;
#[cfg(test)]
mod tests;
mod verdict;

pub use failure::failure;
pub use round::{Readings, Round, reduce};
pub use verdict::{Bound, ConditionResult, Figure, Incidence, Outcome, Role, Verdict};

use crate::case::Case;
use crate::case::expr;
use crate::model::machine::Machine;
use crate::model::protocol::Job;
use crate::model::value::Value;
use condition::{Assessed, Truth};
use rule::Search;

/// Rounds that a busy card may cost, in a row and in all, before the case is given up. A long search
/// may lose as many as it keeps.
const MOST_BUSY_IN_A_ROW: usize = 3;
const MOST_BUSY: usize = 20;

pub struct Judgement {
    pub verdict: Verdict,
    /// No further round is called for.
    pub is_final: bool,
}

/// What conditions are judged on: the rounds that count.
struct CountedRounds<'a> {
    machine: &'a Machine,
    jobs: &'a [Job],
    rounds: Vec<&'a Round>,
    search: Search,
}

impl<'a> CountedRounds<'a> {
    fn pooled(&self) -> Readings<'_> {
        Readings { machine: self.machine, jobs: self.jobs, rounds: &self.rounds }
    }

    /// With no rounds there is still one view, of the machine and the compiler.
    fn each(&self) -> Vec<Readings<'_>> {
        let views: Vec<_> = self.rounds.chunks(1).map(|rounds| Readings { rounds, ..self.pooled() }).collect();
        if views.is_empty() { vec![self.pooled()] } else { views }
    }
}

pub fn judge(case: &Case, machine: &Machine, jobs: &[Job], rounds: &[Round]) -> Judgement {
    let is_timed = case.is_load_sensitive();
    let counts = |round: &&Round| !(round.was_crowded_out() || (is_timed && round.busy().is_some()));
    let search = case.rounds.map_or(Search::USUAL, |rounds| Search::of(rounds as usize));
    let evidence = CountedRounds { machine, jobs, rounds: rounds.iter().filter(counts).collect(), search };
    let assess = |conditions: &[crate::case::Condition]| -> Vec<Assessed> {
        conditions.iter().map(|condition| condition::assess(&condition.expr, &evidence)).collect()
    };
    let (valid, symptom) = (assess(&case.valid), assess(&case.symptom));

    let (kept, discarded) = (evidence.rounds.len(), rounds.len() - evidence.rounds.len());
    let busy_in_a_row = rounds.iter().rev().take_while(|round| !counts(round)).count();
    let failure = rounds.iter().find_map(|round| failure(case, round));
    let stays_busy = busy_in_a_row >= MOST_BUSY_IN_A_ROW || discarded >= MOST_BUSY.max(search.near);
    let is_cut_short = failure.is_some() || (stays_busy && case.needs_gpu());
    let shown_in = condition::showing_round(&symptom);
    let (observed, reason, is_final) = match failure {
        Some((outcome, why)) => (outcome, Some(why), true),
        None if is_cut_short || (kept == 0 && discarded > 0 && case.needs_gpu()) => {
            (Outcome::Inconclusive, rounds.iter().rev().find_map(Round::busy), is_cut_short)
        }
        None => {
            let (observed, reason, is_final) = conclude(case, &evidence, &valid, &symptom);
            (observed, reason, is_final || stays_busy)
        }
    };

    let roles = [(Role::Valid, &case.valid, &valid), (Role::Symptom, &case.symptom, &symptom)];
    let conditions = roles.into_iter().flat_map(|(role, written, assessed)| {
        written.iter().zip(assessed).map(move |(condition, assessed)| {
            let (truth, detail) = assessed.summary(role, shown_in);
            let holds = truth.known().filter(|_| !is_cut_short);
            let detail = if is_cut_short { String::new() } else { detail };
            ConditionResult { role, text: condition.text.clone(), place: condition.place.clone(), holds, detail }
        })
    });
    let has_verdict = observed.is_verdict();
    // No round is run for a note's sake, so a note speaks of the samples that there are.
    let so_far = CountedRounds { search: Search::of(0), rounds: evidence.rounds.clone(), ..evidence };
    let notes = case.notes.iter().filter(|(when, _)| {
        has_verdict && condition::assess(&when.expr, &so_far).in_rounds.contains(&Truth::Known(true))
    });
    let verdict = Verdict {
        observed,
        reason,
        conditions: conditions.collect(),
        figures: case
            .figures
            .iter()
            .map(|(name, expr)| (name.clone(), figures::figure(expr, &evidence, shown_in)))
            .collect(),
        notes: notes.map(|(_, say)| say.clone()).collect(),
        rounds: kept,
        discarded,
        incidence: incidence(case, &evidence, observed),
        bounds: bounds::bounds(case, &evidence),
    };
    Judgement { verdict, is_final }
}

/// The outcome, its reason, and whether it is final.
fn conclude(
    case: &Case,
    evidence: &CountedRounds,
    valid: &[Assessed],
    symptom: &[Assessed],
) -> (Outcome, Option<String>, bool) {
    let written = || case.valid.iter().chain(&case.symptom).zip(valid.iter().chain(symptom));
    let fault = written().find_map(|(condition, assessed)| {
        Some(format!("`{}` cannot be judged: {}", condition.text, assessed.fault()?))
    });
    let broken = || {
        let (condition, _) =
            case.valid.iter().zip(valid).find(|(_, assessed)| assessed.in_every_round() == Truth::Known(false))?;
        Some(format!("the experiment is not valid: `{}` is false", condition.text))
    };
    if let Some(why) = fault.or_else(broken) {
        return (Outcome::Error, Some(why), true);
    }
    let kept = evidence.rounds.len();
    let has_enough = kept == 0 || kept >= least_rounds(case, evidence);
    let is_last = kept == 0 || kept >= rule::LAST_ROUND.max(evidence.search.near);
    let is_valid = Truth::all(valid.iter().map(Assessed::in_every_round));
    let shows = condition::in_some_round(symptom);
    match (is_valid, shows) {
        (Truth::Known(true), Truth::Known(shows)) => {
            (if shows { Outcome::Reproduced } else { Outcome::Absent }, None, has_enough)
        }
        (Truth::Missing(gap), _) | (Truth::Known(_), Truth::Missing(gap)) => {
            (Outcome::Inconclusive, Some(format!("a reading is missing: {gap}")), true)
        }
        _ => {
            let open = written().find(|(_, assessed)| assessed.in_rounds.contains(&Truth::Open));
            let why = open.map(|(condition, _)| {
                format!("`{}` is too close to its bound to call after {kept} rounds", condition.text)
            });
            (Outcome::Inconclusive, why, is_last)
        }
    }
}

/// One sample a process says nothing of its own spread, so a second process must agree.
fn least_rounds(case: &Case, evidence: &CountedRounds) -> usize {
    let first = &evidence.each()[0];
    let mut readings = case.verdict_exprs().flat_map(expr::Expr::readings);
    let has_lone_samples = readings.any(|(name, class)| first.is_lone(name, class));
    (case.rounds.unwrap_or(1) as usize).max(if has_lone_samples { 2 } else { 1 })
}

/// A symptom that lies between processes shows in none of them alone, and has no incidence.
fn incidence(case: &Case, evidence: &CountedRounds, observed: Outcome) -> Option<Incidence> {
    let shows = |view: &&Readings| {
        case.symptom.iter().all(|condition| expr::evaluate(&condition.expr, *view) == Ok(Value::Bool(true)))
    };
    let (shown, of) = (evidence.each().iter().filter(shows).count(), evidence.rounds.len());
    let applies = observed == Outcome::Absent || (observed == Outcome::Reproduced && shown > 0);
    (applies && of > 0).then_some(Incidence { shown, of })
}
