//! A history in words, most recent news first.

mod page;
mod plot;

pub use page::page;

use super::comparison::shift;
use super::counted;
use super::outline::Part;
use crate::analysis::history::{CaseHistory, GpuNews, History, MachineHistory, News};
use crate::judge::Outcome;
use crate::store::record::Standing;
use indexmap::IndexSet;
use std::collections::BTreeSet;

/// A terminal and a job's summary get the last night's news and this much older news; the page has all.
const OLDER_NEWS: usize = 10;
const MOST_FIGURES: usize = 12;
const MOST_PASSED_OVER: usize = 50;
/// With more machines the table of cases has a mark for each outcome, and in plain text a number for each machine.
const MOST_NAMED_COLUMNS: usize = 4;

pub fn parts(history: &History) -> Vec<Part> {
    let shown = history.news.len().min(history.news_of_last_night + OLDER_NEWS);
    let mut parts = vec![lead(history)];
    parts.extend(history.news[..shown].iter().map(|one| news(one, MOST_FIGURES)));
    if shown < history.news.len() {
        let lines = vec![format!("The HTML and JSON formats have {} more.", history.news.len() - shown)];
        parts.push(Part { heading: "Older news".into(), lines, ..Part::default() });
    }
    parts.extend([machines(history), cases(history), passed_over(history, MOST_PASSED_OVER)].into_iter().flatten());
    parts
}

/// `2026-03-01 02:00` of `2026-03-01T02:00:07Z`.
fn minute(time: &str) -> String {
    time.get(..16).unwrap_or(time).replace('T', " ")
}

fn is_failing(case: &CaseHistory) -> bool {
    case.is_current && case.standing == Standing::Failed
}

/// All that one look should tell.
fn lead(history: &History) -> Part {
    let changed =
        IndexSet::<&str>::from_iter(history.news[..history.news_of_last_night].iter().map(|news| &*news.machine));
    let heading = match Vec::from_iter(changed)[..] {
        _ if history.machines.is_empty() => "No run could be read".into(),
        [] => "Last night showed no change".into(),
        [one] => format!("Last night showed a change on {one}"),
        ref several => format!("Last night showed changes on {} machines", several.len()),
    };
    let newest = history.machines.iter().map(|machine| &machine.last_run).max();
    let (runs, machines) = (counted(history.runs, "run"), counted(history.machines.len(), "machine"));
    let extent = newest.map(|newest| format!("{runs} of {machines}, the newest at {} UTC.", minute(newest)));
    let named = |what: &str, applies: fn(&MachineHistory) -> bool| {
        let names = Vec::from_iter(history.machines.iter().filter(|machine| applies(machine)).map(|one| &*one.name));
        (!names.is_empty()).then(|| format!("{what}: {}.", names.join("; ")))
    };
    let lines = [
        extent,
        named("Cases fail on", |machine| machine.cases.values().any(is_failing)),
        named("No GPU on", |machine| machine.no_gpu.is_some()),
        named("No finished run last night on", |machine| !machine.ran_last_night),
        (!history.passed_over.is_empty())
            .then(|| format!("{} passed over.", counted(history.passed_over.len(), "run"))),
    ];
    Part { heading, lines: lines.into_iter().flatten().collect(), ..Part::default() }
}

fn news(news: &News, most_figures: usize) -> Part {
    let row =
        |what: &str, name: String, [before, after, note]: [String; 3]| vec![what.into(), name, before, after, note];
    let verdicts = news.verdicts.iter().map(|step| {
        let note = if step.standing == Standing::Failed { "fails" } else { "" };
        row("verdict", step.case.clone(), [step.observed[0].to_string(), step.observed[1].to_string(), note.into()])
    });
    let figures = news.figures.iter().take(most_figures).map(|step| {
        let what = if step.confirmed { "figure" } else { "figure, unconfirmed" };
        row(what, format!("{}: {}", step.case, step.figure), shift(&step.shift))
    });
    let more = news.figures.len().checked_sub(most_figures).filter(|more| *more > 0);
    let more = more.map(|more| row("figure", format!("and {more} more"), Default::default()));
    let facts = news
        .facts
        .iter()
        .map(|one| row("fact", one.fact.clone(), [one.values[0].clone(), one.values[1].clone(), String::new()]));
    let rows = verdicts.chain(figures).chain(more).chain(facts);

    let confirmed = news.just_confirmed.iter().map(|time| format!("The run of {} confirmed it.", minute(time)));
    let gpu = news.gpu.iter().map(|gpu| match gpu {
        GpuNews::Lost(why) => format!("No GPU: {why}"),
        GpuNews::Back => "The GPU is back.".into(),
    });
    let caveats = news.caveats.iter().map(|caveat| format!("{} itself changed: {}.", caveat.case, caveat.says));
    let no_facts = (news.facts.is_empty() && news.gpu.is_none()).then(|| "No fact of the machine changed.".into());
    Part {
        heading: format!("{}, {}", news.machine, minute(&news.started)),
        lines: confirmed.chain(gpu).chain(caveats).chain(no_facts).collect(),
        ..Part::table("", &["what", "name", "before", "after", ""], rows).unwrap_or_default()
    }
}

fn machines(history: &History) -> Option<Part> {
    let row = |(machine, number): (&MachineHistory, usize)| {
        let failing = machine.cases.values().filter(|case| is_failing(case)).count();
        let (name, summary) = (machine.name.clone(), machine.summary.clone());
        vec![
            number.to_string(),
            name,
            summary,
            machine.runs.to_string(),
            minute(&machine.last_run),
            failing.to_string(),
        ]
    };
    let head = ["no.", "machine", "in its last run", "runs", "last run", "failing"];
    Part::table("Machines", &head, history.machines.iter().zip(1..).map(row))
}

fn case_names(history: &History) -> BTreeSet<&str> {
    history.machines.iter().flat_map(|machine| machine.cases.keys().map(String::as_str)).collect()
}

fn cases(history: &History) -> Option<Part> {
    let has_room = history.machines.len() <= MOST_NAMED_COLUMNS;
    let name =
        |(machine, number): (&MachineHistory, usize)| if has_room { machine.name.clone() } else { number.to_string() };
    let head = ["case".into()].into_iter().chain(history.machines.iter().zip(1..).map(name)).collect();
    let cell = |case: &CaseHistory| {
        let word = match case.observed {
            outcome if has_room => outcome.to_string(),
            Outcome::Reproduced => "R".into(),
            Outcome::Absent => "a".into(),
            Outcome::Inconclusive => "?".into(),
            Outcome::Skipped => "s".into(),
            Outcome::Error => "E".into(),
        };
        let word = word + if case.standing == Standing::Failed { "!" } else { "" };
        if case.is_current { word } else { format!("({word})") }
    };
    let row = |name: &str| {
        let cells = history.machines.iter().map(|machine| machine.cases.get(name).map_or(String::new(), cell));
        [name.to_string()].into_iter().chain(cells).collect()
    };
    let marks = if has_room { "" } else { "R reproduced, a absent, ? inconclusive, s skipped, E error; " };
    let lines = vec![format!("{marks}! fails; ( ) not in the machine's last run")];
    Some(Part { head, lines, ..Part::table("Cases by machine", &[], case_names(history).into_iter().map(row))? })
}

fn passed_over(history: &History, most: usize) -> Option<Part> {
    let more = history.passed_over.len().checked_sub(most).filter(|more| *more > 0);
    let lines = history.passed_over.iter().take(most).cloned().chain(more.map(|more| format!("and {more} more")));
    let part = Part { heading: "Passed over".into(), lines: lines.collect(), ..Part::default() };
    (!part.lines.is_empty()).then_some(part)
}
