//! Finds the counts that are judged in each process, and not over the samples of all.
//!
//! In `count(a.time > usual) >= 9`, the yardstick is itself noisy: one process that is a little slow puts all its
//! samples above it. So such a count is a reading of its round, and needs a margin like any other. Where the
//! comparison only asks whether there is any such sample, one is still proof.

use crate::case::Case;
use crate::case::expr::{self, Expr, ExprNode, Function, ReadingClass};
use crate::model::machine::Machine;
use crate::model::value::Kind;
use std::collections::BTreeSet;

/// As they are spelled. All counts of one comparison are taken alike, since they may be divided by each other.
pub fn per_process(case: &Case) -> BTreeSet<String> {
    let is_comparison = |part: &&Expr| matches!(part.node, ExprNode::Apply(operator, _) if operator.is_comparison());
    let comparisons = case.verdict_exprs().flat_map(Expr::walk).filter(is_comparison);
    let noisy = comparisons.filter(|one| counts_in(one).any(has_noisy_yardstick) && !asks_for_any(one));
    noisy.flat_map(counts_in).map(Expr::to_string).collect()
}

fn is_count(expr: &Expr) -> bool {
    matches!(expr.node, ExprNode::Call(Function::Count, _)) && expr.weighs_single_samples()
}

fn counts_in(expr: &Expr) -> impl Iterator<Item = &Expr> {
    expr.walk().into_iter().filter(|part| is_count(part))
}

fn has_noisy_yardstick(count: &Expr) -> bool {
    let test = &count.children()[0];
    let names = BTreeSet::from_iter(test.readings().filter(|(_, class)| class.varies()).map(|(name, _)| name));
    names.len() > 1 || test.walk().iter().any(|part| part.varies() && !part.ranges_over(ReadingClass::Series))
}

/// Whether only the difference between none and some matters.
fn asks_for_any(comparison: &Expr) -> bool {
    let with = |count: u64| {
        let mut copy = comparison.clone();
        for side in copy.children_mut().iter_mut().filter(|side| is_count(side)) {
            *side = Expr::literal(count.into(), Kind::PLAIN);
        }
        expr::evaluate(&copy, &Machine::default()).ok()
    };
    with(0) != with(1) && with(1) == with(u64::MAX)
}
