//! A size such as `gpu.memory - 4 GiB` makes no sense on a card that the case's `requires` rules out.
//! The case is skipped there, and must not be invalid.

use super::reader::Reader;
use super::{Case, Condition, Edit};
use crate::case::expr;
use crate::model::machine::Machine;
use crate::model::value::Value;

/// Enough to take the smallest card past the largest, in steps that keep sizes in their ranges.
const FACTORS: [f64; 4] = [2.0, 8.0, 32.0, 256.0];

/// The case as it reads on a larger machine, if `requires` keeps it from running on this one.
pub fn read_as_if_larger(failed: &Reader, edits: &[Edit]) -> Option<Case> {
    let (machine, facts) = (failed.machine, failed.consulted.take());
    if facts.is_empty() || !failed.was_quick() {
        return None;
    }
    let is_unmet = |condition: &Condition| {
        condition.expr.readings().any(|(name, _)| facts.contains(name))
            && expr::evaluate(&condition.expr, machine) != Ok(Value::Bool(true))
    };
    FACTORS.into_iter().find_map(|factor| {
        let mut larger = machine.clone();
        for fact in &facts {
            let number = machine.number(fact).or_else(|| Machine::smallest_supported().number(fact));
            larger.set_known(fact, number.map(|number| (number * factor) as u64));
        }
        let reader = Reader::new(failed.source, &larger);
        let case = super::read_case(&reader, edits).filter(|_| !reader.has_mistakes())?;
        case.requires.iter().any(is_unmet).then_some(case)
    })
}
