//! Picks the launch to capture from a trace of an earlier run: the one that faults, or else the longest.

use super::super::snapshot::Kernel;
use super::selection::Wanted;
use crate::analysis::trace::errors;
use crate::model::trace::{Launch, Trace, TracedProcess};
use std::collections::HashMap;

/// Launches that are alike, and take this share of the longest one's time, are taken for the same work. The earliest
/// of them is the least likely to be missing from another run.
const SAME_WORK: f64 = 0.9;

fn kernel(process: &TracedProcess, launch: &Launch) -> Kernel {
    let config = process.config(launch);
    Kernel { symbol: config.symbol.clone(), grid: config.grid, block: config.block, shared: config.dynamic_shared }
}

pub fn faulting(trace: &Trace) -> Option<Wanted> {
    let (process, fault) = trace
        .processes
        .iter()
        .find_map(|process| Some((process, errors(process).into_iter().find(|error| !error.suspects.is_empty())?)))?;
    let symbol = |launch: &Launch| &process.config(launch).symbol;
    let mut suspects = HashMap::from_iter(fault.suspects.iter().map(|launch| (symbol(launch).clone(), 1)));
    for earlier in process.kernels.iter().filter(|launch| launch.correlation < fault.suspects[0].correlation) {
        suspects.get_mut(symbol(earlier)).into_iter().for_each(|number| *number += 1);
    }
    Some(Wanted::Failing { suspects })
}

pub fn longest(trace: &Trace, is_eligible: impl Fn(&Kernel) -> bool) -> Option<Wanted> {
    let mut longest: Option<(u64, Kernel)> = None;
    for (process, launch) in launches(trace) {
        if longest.as_ref().is_none_or(|(duration, _)| launch.duration > *duration) {
            longest = Some((launch.duration, kernel(process, launch))).filter(|(_, one)| is_eligible(one)).or(longest);
        }
    }
    let (duration, wanted) = longest?;
    let mut alike = launches(trace).filter(|(process, launch)| kernel(process, launch) == wanted);
    let earlier = alike.position(|(_, launch)| launch.duration as f64 >= SAME_WORK * duration as f64)?;
    Some(Wanted::Alike { kernel: wanted.clone(), number: earlier as u64 + 1 })
}

fn launches(trace: &Trace) -> impl Iterator<Item = (&TracedProcess, &Launch)> {
    trace.processes.iter().flat_map(|process| process.kernels.iter().map(move |launch| (process, launch)))
}
