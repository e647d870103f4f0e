//! What the judge finds. These types are stored in runs.

use crate::model::diagnostic::Place;
use crate::model::protocol::words;
use crate::model::unit::Unit;
use crate::model::value::{Number, Value};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

words! {
    Outcome {
        Reproduced = "reproduced", Absent = "absent", Inconclusive = "inconclusive", Skipped = "skipped", Error = "error",
    }
}

impl Outcome {
    /// Whether it says anything about the symptom.
    pub fn is_verdict(self) -> bool {
        matches!(self, Self::Reproduced | Self::Absent)
    }
}

words! {
    Role { Valid = "valid", Symptom = "symptom" }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub observed: Outcome,
    /// Why the outcome is not a verdict.
    pub reason: Option<String>,
    pub figures: IndexMap<String, Figure>,
    pub conditions: Vec<ConditionResult>,
    /// Those of the case's notes that apply.
    pub notes: Vec<String>,
    /// The rounds that counted; 0 where nothing ran on a GPU.
    pub rounds: usize,
    /// Rounds discarded because the card was busy.
    pub discarded: usize,
    /// What else was using the machine in rounds that counted. It cannot have changed the outcome, but the figures that
    /// vary are not those of a quiet machine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub busy: Option<String>,
    pub incidence: Option<Incidence>,
    pub bounds: Vec<Bound>,
}

impl Verdict {
    /// Without a verdict, figures that have no value are left out.
    pub fn reportable_figures(&self) -> impl Iterator<Item = (&String, &Figure)> {
        self.figures.iter().filter(|(_, figure)| figure.value.is_some() || self.observed.is_verdict())
    }

    /// For a case that could not run. The figures that need no card stay.
    pub fn overrule(&mut self, observed: Outcome, reason: String) {
        (self.observed, self.reason) = (observed, Some(reason));
        self.notes.clear();
        for condition in &mut self.conditions {
            (condition.holds, condition.detail) = (None, String::new());
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConditionResult {
    pub role: Role,
    /// As written.
    pub text: String,
    pub holds: Option<bool>,
    /// The values behind it, in words.
    pub detail: String,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    /// In base units: bytes, seconds, watts.
    pub value: Option<Value>,
    pub unit: Unit,
    /// Of a figure that varies, its value in each round alone. Empty for an exact one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rounds: Vec<Number>,
    /// Why there is no value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unknown: Option<String>,
}

impl Figure {
    /// Of a number: its expression varies, or an exact reading differed among the rounds.
    pub fn varies(&self) -> bool {
        !self.rounds.is_empty()
    }

    pub fn display(&self) -> String {
        self.value.as_ref().map_or("unknown".into(), |value| value.format(self.unit))
    }
}

/// In how many rounds, each taken alone, the symptom showed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Incidence {
    pub shown: usize,
    pub of: usize,
}

/// The value of a series at which a condition flips, all else staying as measured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bound {
    /// Such as `debug.blur.time`.
    pub series: String,
    pub value: f64,
    pub role: Role,
    pub condition: String,
}
