//! What a history needs to know of a case itself, where only the briefs of its runs are kept.

use super::{CaseRecord, Evidence, Scrubber};

use crate::model::machine::Machine;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::collections::{BTreeMap, BTreeSet};

/// Enough to tell one edit from the next.
const DIGEST_BYTES: usize = 6;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CaseFingerprint {
    /// A digest of the case's text.
    pub text: String,
    /// A digest of each of its files, by path.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, String>,
    /// Each `--set`, as `key=value`.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub settings: BTreeSet<String>,
    /// Of the figures that are no numbers, whether each varies. Older runs leave out those of live facts.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub varies: BTreeMap<String, bool>,
}

impl CaseFingerprint {
    /// Digests are of the sources as they are stored, so that they tell nothing of what `scrubber` takes out.
    pub fn of(record: &CaseRecord, evidence: &Evidence, scrubber: &Scrubber) -> Self {
        // A checkout on Windows has other line ends.
        let of_text = |text: &str| digest(Vec::from_iter(scrubber.source(text).lines()).join("\n").as_bytes());
        let files = &evidence.files;
        let of_file = |path| files.text(path).map_or_else(|| digest(&files.bytes(path).unwrap_or_default()), of_text);
        Self {
            text: of_text(&evidence.text),
            files: files.paths().map(|path| (path.into(), of_file(path))).collect(),
            settings: record.edits.iter().map(|one| format!("{}={}", one.key, one.value)).collect(),
            varies: BTreeMap::new(),
        }
    }

    /// Fills in `varies`, for which the case must be read.
    pub(super) fn with_words(mut self, record: &CaseRecord, evidence: &Evidence, machine: &Machine) -> Self {
        let figures = record.verdict.figures.iter();
        let words = figures.filter(|(_, figure)| figure.value.as_ref().is_some_and(|value| value.number().is_none()));
        let words = Vec::from_iter(words.map(|(name, _)| name));
        if !words.is_empty()
            && let Ok(case) = evidence.case(record, machine)
        {
            self.varies
                .extend(words.into_iter().filter_map(|name| Some((name.clone(), case.figures.get(name)?.varies()))));
        }
        self
    }
}

fn digest(bytes: &[u8]) -> String {
    hex::encode(&Sha256::digest(bytes)[..DIGEST_BYTES])
}
