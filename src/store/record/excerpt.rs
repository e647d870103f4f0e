//! One case of a run, as a run of its own.

use super::{
    CASES_FOLDER, COMPLETION_FILE, CaseRecord, Completion, EVIDENCE_FOLDER, Evidence, HEADER_FILE, Header, Scrubber,
};
use serde_json::{to_string, to_string_pretty};

/// Each file's path in the run's folder, and its text. `header` plans this case alone.
pub fn excerpt(header: &Header, case: &CaseRecord, evidence: &Evidence) -> serde_json::Result<[(String, String); 4]> {
    let summary = case.summary(evidence, &header.machine, &Scrubber::default());
    let completion = Completion { seconds: case.seconds, cases: vec![summary] };
    Ok([
        (HEADER_FILE.into(), to_string_pretty(header)? + "\n"),
        (format!("{CASES_FOLDER}/{}.json", case.name), to_string_pretty(case)? + "\n"),
        (format!("{EVIDENCE_FOLDER}/{}.json", case.name), to_string(evidence)? + "\n"),
        (COMPLETION_FILE.into(), to_string(&completion)? + "\n"),
    ])
}
