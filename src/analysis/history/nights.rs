//! Groups the runs of all machines into nights, and finds the cards that have gone missing.

use super::timeline::{MachineId, Timeline};
use crate::analysis::Regression;
use jiff::{SignedDuration, Timestamp};
use std::collections::BTreeMap;

/// A night's runs start within this time of each other, and the night before does not.
const ONE_NIGHT: SignedDuration = SignedDuration::from_hours(18);
/// A card counts as missing for this many nights, and then as retired.
const NIGHTS_MISSING: usize = 3;

pub struct Nights<'a> {
    timelines: &'a BTreeMap<MachineId, Timeline>,
    /// The start of each night's last run, newest first.
    ends: Vec<Timestamp>,
}

impl<'a> Nights<'a> {
    pub fn of(timelines: &'a BTreeMap<MachineId, Timeline>) -> Self {
        let mut ends = Vec::from_iter(timelines.values().flat_map(|timeline| &timeline.runs).map(|run| run.started));
        ends.sort_by(|one, other| other.cmp(one));
        ends.dedup_by(|earlier, end| end.duration_since(*earlier) < ONE_NIGHT);
        Self { timelines, ends }
    }

    /// How many nights with runs have followed that of `started`.
    pub fn age(&self, started: Timestamp) -> usize {
        self.ends.iter().take_while(|end| end.duration_since(started) >= ONE_NIGHT).count()
    }

    /// Why a card that ran lately has no results from last night.
    pub fn missing(&self, id: &MachineId, timeline: &Timeline) -> Option<Regression> {
        let (last, last_with_gpu) = (timeline.runs.last()?, timeline.runs.iter().rfind(|run| run.had_gpu())?);
        let later = || {
            let same_host = self.timelines.iter().filter(|(other, _)| other.label == id.label);
            let last_runs = same_host.filter_map(|(other, timeline)| Some((other, timeline.runs.last()?)));
            last_runs.filter(|(_, run)| run.had_gpu() && run.started > last.started)
        };
        let is_replaced = id.label.is_some() && later().any(|(other, _)| other.device == id.device);
        if is_replaced || self.age(last_with_gpu.started) > NIGHTS_MISSING {
            return None;
        }
        if let Some(why) = &last.header.no_gpu {
            return Some(Regression::of_lost_gpu(why));
        }
        // `--device all` takes the cards in order, so this one's turn would have come after a lower one's.
        let was_left_out = later().any(|(other, run)| other.device < id.device && run.is_one_of_all_devices());
        (was_left_out || timeline.last_unfinished > Some(last.started) || self.age(last.started) > 0)
            .then(|| Regression { case: None, says: format!("no finished run since {}", last.started) })
    }
}
