//! Every sample of every run, a row each, with all its digits.

use crate::model::protocol::Process;
use crate::output::report::case_report::CaseReport;

const COLUMNS: [&str; 10] =
    ["run", "machine", "round", "variant", "step", "sample", "kept", "wall_s", "time_s", "bytes"];

pub fn csv(report: &CaseReport) -> csv::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(COLUMNS)?;
    for (run, (group, case_run)) in (1..).zip(report.runs()) {
        for (number, round) in (1..).zip(case_run.rounds()) {
            let counts = case_run.record.verdict.counts(number - 1, round);
            for (variant, process) in &round.processes {
                for row in rows(process, counts) {
                    writer.serialize((run, &group.name, number, variant, row))?;
                }
            }
        }
    }
    writer.into_inner().map_err(|error| error.into_error().into())
}

/// The columns from `step` on.
type Row<'a> = (&'a str, usize, bool, f64, Option<f64>, Option<u64>);

fn rows(process: &Process, counts: bool) -> impl Iterator<Item = Row<'_>> {
    let start_up = process.driver_init.map(|seconds| ("driver_init", 1, counts, seconds, None, None));
    start_up.into_iter().chain(process.steps.iter().flat_map(move |(label, step)| {
        let is_kept = counts && step.withheld.is_none();
        step.wall.iter().enumerate().map(move |(at, wall)| {
            (label.as_str(), at + 1, is_kept, *wall, step.time.get(at).copied(), step.bytes.get(at).copied())
        })
    }))
}
