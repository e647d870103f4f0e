//! The first CUDA error of a process, and the launch behind it.

use super::calls::CallKind;
use crate::model::protocol::cuda_error;
use crate::model::trace::{Launch, LaunchConfig, TracedProcess, settings::FAULTS};
use cudarc::driver::sys::CUresult::{self, *};
use regex::regex;
use std::collections::HashMap;

const MAX_ERRORS: usize = 5;

pub struct CudaError<'a> {
    pub function: &'a str,
    pub status: i32,
    pub is_fault: bool,
    /// Of a fault: the launches with no recorded end, the earliest first. One of them caused it, but not always the
    /// first, since CUPTI can lose the times of launches that ended before the fault. Another thread can make it after
    /// the failed call began.
    pub suspects: &'a [Launch],
    /// Of a launch that failed, where it was recorded.
    pub refused: Option<&'a LaunchConfig>,
}

impl CudaError<'_> {
    /// As the function that returned it spells it.
    pub fn name(&self) -> String {
        let is_runtime = self.function.starts_with("cuda");
        if is_runtime { cuda_error::runtime_name(self.status) } else { cuda_error::name(self.status) }
    }

    pub fn is_of_launch(&self) -> bool {
        CallKind::of(self.function) == CallKind::Launch
    }
}

/// The first of each kind, in their order, up to a fault: one that the program handles must not hide the next.
pub fn all(process: &TracedProcess) -> Vec<CudaError<'_>> {
    let calls = process.calls.iter().filter(|call| call.status != 0);
    let calls = calls.map(|call| (call.correlation, process.function(call), call.status));
    let failed = calls.chain(process.failure.iter().map(|one| (one.correlation, &*one.function, one.status)));
    let mut first_of_each = HashMap::new();
    for (correlation, function, status) in
        failed.filter(|(at, function, status)| is_error(process, *at, function, *status))
    {
        let rank = (is_query(function) && !FAULTS.contains(&status), correlation);
        first_of_each
            .entry(status)
            .and_modify(|first| *first = std::cmp::min_by_key(*first, (rank, function), |one| one.0))
            .or_insert((rank, function));
    }
    let mut first =
        Vec::from_iter(first_of_each.into_iter().map(|(status, ((_, at), function))| (at, function, status)));
    first.sort_unstable();
    let fault = first.iter().position(|(.., status)| FAULTS.contains(status));
    let others = first[..fault.unwrap_or(first.len())].iter().take(MAX_ERRORS - 1);
    let error = |(correlation, function, status)| {
        let is_fault = FAULTS.contains(&status);
        CudaError {
            function,
            status,
            is_fault,
            suspects: if is_fault { &process.unfinished } else { &[] },
            refused: process.refused.get(&correlation).filter(|_| !is_fault),
        }
    };
    others.chain(fault.map(|at| &first[at])).copied().map(error).collect()
}

fn is_query(function: &str) -> bool {
    regex!("Get|Query|Occupancy").is_match(function)
}

/// Libraries ask for what may not be there, and poll; their destructors run after the driver's.
fn is_error(process: &TracedProcess, correlation: u32, function: &str, status: i32) -> bool {
    let is = |errors: &[CUresult]| errors.iter().any(|error| *error as i32 == status);
    if is(&[CUDA_ERROR_NO_BINARY_FOR_GPU, CUDA_ERROR_UNSUPPORTED_PTX_VERSION]) && is_query(function) {
        // Thrust and CUB learn of it from a query, and give up.
        return process.kernels.last().is_none_or(|launch| launch.correlation < correlation);
    }
    if is(&[CUDA_ERROR_NOT_READY]) && !is_query(function) {
        // A timer is being polled if it gives a reading before any event is recorded again.
        let reading = process.elapsed.get(process.elapsed.partition_point(|one| one.correlation < correlation));
        let record = process.events.get(process.events.partition_point(|one| one.correlation < correlation));
        return reading.is_none_or(|reading| record.is_some_and(|record| record.correlation < reading.correlation));
    }
    let is_harmless =
        is(&[CUDA_ERROR_DEINITIALIZED, CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, CUDA_ERROR_CONTEXT_IS_DESTROYED]);
    FAULTS.contains(&status) || !(is_harmless || is_query(function))
}
