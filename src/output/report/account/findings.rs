//! What the runs found: figures, conditions, and how often the symptom showed.

use super::{Account, Block, Line, Side, Sighting, Span, code, text};
use crate::judge::{Checked, Figure, Outcome};
use crate::output::report::counted;
use crate::store::record::SnapshotState;
use indexmap::IndexSet;

impl Side<'_> {
    /// Name and value.
    pub fn figures(&self) -> Vec<(Line, Line)> {
        self.lead.record.verdict.telling_figures().map(|(name, one)| (code(name), figure(one))).collect()
    }

    /// Such as `2 of 3 runs, 4 of 9 rounds`. Only runs with a verdict count.
    pub fn incidence(&self) -> Option<String> {
        let verdicts = self.runs.iter().map(|run| &run.record.verdict).filter(|verdict| verdict.observed.is_verdict());
        let (runs, shown) =
            (verdicts.clone().count(), verdicts.clone().filter(|one| one.observed == Outcome::Reproduced));
        // A symptom that lies between processes has no count of rounds, and a sum without it would mislead.
        let ran = verdicts.clone().map(|verdict| verdict.rounds).fold(0, usize::saturating_add);
        let rounds: Option<Vec<_>> = verdicts.map(|verdict| verdict.incidence).collect();
        let in_rounds = rounds.map(|rounds| {
            let (shown, of) = rounds.iter().fold((0usize, 0usize), |(shown, of), one| {
                (shown.saturating_add(one.shown), of.saturating_add(one.of))
            });
            format!("{shown} of {}", counted(of, "round"))
        });
        let in_runs = format!("{} of {}", shown.count(), counted(runs, "run"));
        (runs > 0).then(|| match in_rounds {
            Some(in_rounds) if self.runs.len() == 1 => in_rounds,
            Some(in_rounds) => format!("{in_runs} ({in_rounds})"),
            None if ran > 1 => format!("{in_runs} ({} in all; it lies in how they differ)", counted(ran, "round")),
            None => in_runs,
        })
    }
}

impl Account<'_> {
    /// Why a side has no verdict.
    pub fn reasons(&self) -> Vec<Block> {
        let mut blocks = Vec::new();
        for side in &self.sides {
            let Some(reason) = &side.lead.record.verdict.reason else { continue };
            let (first, rest) = reason.split_once('\n').unwrap_or((reason, ""));
            blocks.extend([Block::Notice(side.tag(&format!("No verdict: {first}"))), Block::Listing(rest.into())]);
        }
        blocks
    }

    pub fn figures(&self) -> Block {
        self.side_by_side(["figure", "value"], |side| side.figures())
    }

    pub fn conditions(&self) -> Block {
        self.side_by_side(["condition", "result"], |side| {
            let row = |one: &Checked| {
                let truth = one.holds.map_or("undecided".into(), |holds| holds.to_string());
                let detail = (!one.detail.is_empty()).then(|| Span::Aside(one.detail.clone()));
                let key = vec![Span::Text(format!("{}:", one.role)), Span::Code(one.text.clone())];
                (key, [Span::Strong(truth)].into_iter().chain(detail).collect())
            };
            side.lead.record.verdict.conditions.iter().map(row).collect()
        })
    }

    pub fn notes(&self) -> Block {
        let mut notes = IndexSet::new();
        for side in &self.sides {
            let record = side.lead.record;
            let discarded = side.runs.iter().map(|run| run.record.verdict.discarded).fold(0, usize::saturating_add);
            let busy = format!("{} thrown away, since the card was busy.", counted(discarded, "round"));
            let changes = record.edits.iter().map(|change| format!("Run with {}={}.", change.key, change.value));
            let snapshot = match &record.snapshot {
                SnapshotState::Differs { file, .. } => Some(format!("The result differs from its snapshot, {file}.")),
                SnapshotState::Failed(why) => Some(format!("Its snapshot failed: {why}")),
                _ => None,
            };
            let own = record.verdict.notes.iter().cloned().chain((discarded > 0).then_some(busy));
            notes.extend(own.chain(changes).chain(snapshot).map(|note| side.tag(&note)));
        }
        Block::List(notes.iter().map(text).collect())
    }

    /// The report that the case was made from.
    pub fn origin(&self) -> Vec<(&'static str, Line)> {
        let description = &self.lead().record.description;
        let reported = description.reported.iter().map(|words| ("Reported", text(words)));
        reported.chain(description.source.iter().map(|words| ("Source", vec![Span::link_or_text(words)]))).collect()
    }

    /// The author wrote these before any run, so they are no finding of one.
    pub fn advice(&self) -> Vec<(&'static str, Line)> {
        let description = &self.lead().record.description;
        let advice = [("Cause", &description.cause), ("Fix", &description.fix)];
        advice.into_iter().filter_map(|(label, words)| Some((label, text(words.as_ref()?)))).collect()
    }

    pub fn each_run(&self) -> Block {
        let row = |(number, (side, run)): (usize, (&Side, Sighting))| {
            let verdict = &run.record.verdict;
            let shown = match verdict.incidence {
                Some(rounds) => format!("{} of {}", rounds.shown, rounds.of),
                None if verdict.observed == Outcome::Reproduced && verdict.rounds > 1 => {
                    format!("between its {} rounds", verdict.rounds)
                }
                None => "–".into(),
            };
            let reason = verdict.reason.iter().filter_map(|reason| Some(Span::Aside(reason.lines().next()?.into())));
            let observed = [Span::Outcome(verdict.observed)].into_iter().chain(reason).collect();
            vec![text(side.tag(&format!("run {}", number + 1))), text(&run.header.started), observed, text(shown)]
        };
        Block::table(["run", "started", "observed", "rounds with the symptom"], self.runs().enumerate().map(row))
    }
}

/// Its value, and how far the rounds lay apart.
fn figure(figure: &Figure) -> Line {
    let rounds = || figure.rounds.iter().map(|number| number.as_f64());
    let [least, most] = [f64::min, f64::max].map(|pick| rounds().reduce(pick).map(|end| figure.unit.format(end)));
    let range = least.zip(most).filter(|(least, most)| least != most).map(|(least, most)| format!("{least} to {most}"));
    let aside = figure.unknown.clone().or(range).map(Span::Aside);
    [Span::Text(figure.display())].into_iter().chain(aside).collect()
}
