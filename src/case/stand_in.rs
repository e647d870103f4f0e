//! A size such as `gpu.memory - 4 GiB` makes no sense on a card that the case's `requires` rules out. The case is
//! skipped there, and is checked and exported with the sizes of a card that would do.

use super::expr;
use super::node::Node;
use super::params::Params;
use crate::model::machine::Machine;
use crate::model::value::Value;

/// From the smallest card to past the largest. Doubling keeps whatever divided a fact dividing it.
const MAX_DOUBLINGS: u32 = 8;

/// Raises the stand-ins of the facts in which the machine falls short. Returns whether it raised any.
pub fn meet(params: &Params, requires: &[Node]) -> bool {
    let before = params.reader.stand_ins.borrow().clone();
    // A condition's own mistakes are reported with those of the other conditions.
    for condition in requires.iter().filter_map(|node| params.checked(node, params).ok()) {
        let facts = params.reader.stand_ins.borrow().clone();
        let scaled = |doublings: u32| {
            let mut scaled = facts.clone();
            // An architecture is no size.
            for (fact, _) in condition.readings().filter(|(fact, _)| *fact != "gpu.sm") {
                let number = facts.number(fact).filter(|_| doublings > 0);
                scaled.set_known(fact, number.map(|number| (number as u64) << doublings));
            }
            scaled
        };
        let suffices = |machine: &Machine| expr::evaluate(&condition, machine) != Ok(Value::Bool(false));
        if let Some(sufficient) = (0..=MAX_DOUBLINGS).map(scaled).find(suffices) {
            params.reader.stand_ins.replace(sufficient);
        }
    }
    *params.reader.stand_ins.borrow() != before
}
