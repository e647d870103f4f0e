//! A history as one page: the changes, the table of cases, and a plot for each figure.

use super::{
    MAX_NAMED_COLUMNS, busy, case_names, changes, excluded_runs, intro, machines, name, regressions, split_changes,
    undecided,
};
use crate::analysis::history::{ChangeSet, FigureShift, History, MachineHistory, Trend};
use crate::judge::Outcome;
use crate::model::protocol::Word;
use crate::output::report::plot::trend::{TrendLine, plot};
use crate::output::report::render::html::{self, outcome};
use crate::store::record::Standing;
use indexmap::IndexSet;
use maud::{Markup, PreEscaped, html};
use std::collections::BTreeSet;

/// As many as `style.css` has. With more machines, only those with a change point get one.
const COLOURS: usize = 6;
/// Besides the last night's; the rest is folded away.
const OLDER_CHANGES: usize = 3;
const PLOTS_PER_CHANGE: usize = 4;

pub fn page(history: &History) -> String {
    let intro = intro(history);
    let (recent, older) = split_changes(history, OLDER_CHANGES);
    let body = html! {
        (html::header(&intro))
        (html::section(&regressions(history, usize::MAX)))
        @for (index, one) in recent.iter().enumerate() {
            @let section = changes(one, usize::MAX);
            section .fresh[index < history.changes_last_night] {
                h2 { (section.heading) }
                (html::blocks(&section.blocks))
                .plots { @for change in one.shifts().into_iter().take(PLOTS_PER_CHANGE) { (change_plot(history, one, change).unwrap_or_default()) } }
                p.muted { "Run: " code { (one.folder) } }
            }
        }
        (html::section(&undecided(history, usize::MAX)))
        (html::section(&busy(history)))
        @if !older.is_empty() {
            details { summary { "Older news (" (older.len()) ")" } @for one in older { (html::section(&changes(one, usize::MAX))) } }
        }
        @if !history.machines.is_empty() {
            (cases(history))
            (html::section(&machines(history)))
            section { h2 { "Trends" } @for (index, case) in case_names(history).into_iter().enumerate() { (trends(history, case, index)) } }
        }
        (html::section(&excluded_runs(history, usize::MAX)))
        style { (PreEscaped(include_str!("style.css").replace('\r', ""))) }
    };
    html::page(&intro.heading, body)
}

fn cases(history: &History) -> Markup {
    let has_room = history.machines.len() <= MAX_NAMED_COLUMNS;
    let head = Vec::from_iter(["case"].into_iter().chain(history.machines.iter().map(|machine| &*machine.name)));
    let cell = |machine: &MachineHistory, name: &str| {
        html! {
            @if let Some(case) = machine.cases.get(name) {
                span .fails[case.standing == Standing::Failed] .old[!case.is_current]
                    title={ (machine.name) ": expected " (case.expected) ", observed " (case.observed) } {
                    (outcome(case.observed))
                }
            }
        }
    };
    let row = |(index, name): (usize, &str)| {
        let cells = history.machines.iter().map(|machine| cell(machine, name));
        Vec::from_iter([html! { a href={ "#case-" (index) } { (name) } }].into_iter().chain(cells))
    };
    html! {
        section {
            h2 { "Cases by machine" }
            p.muted.legend {
                @if !has_room { @for one in Outcome::ALL { (outcome(*one)) " " } }
                span.fails { "fails" } " " span.old { "not in the machine's last run" }
            }
            div .marks[!has_room] { (html::table(&head, case_names(history).into_iter().enumerate().map(row))) }
        }
    }
}

fn change_times(history: &History, machine: &str, case: &str, figure: &str) -> Vec<i64> {
    let nights = history.changes.iter().filter(|night| night.machine == machine);
    let shifts = nights.flat_map(|night| night.figures.iter().chain(&night.steps));
    let own = shifts.filter(|change| change.case == case && change.figure == figure);
    own.filter_map(|change| Some(change.since.parse::<jiff::Timestamp>().ok()?.as_second())).collect()
}

fn change_plot(history: &History, night: &ChangeSet, change: &FigureShift) -> Option<Markup> {
    let machine = history.machines.iter().find(|machine| machine.name == night.machine)?;
    let is_wanted = |trend: &&Trend| trend.name == change.figure && trend.unit == change.shift.unit;
    let case = machine.cases.get(&change.case)?;
    let trend = case.figures.iter().chain(&case.steps).find(is_wanted)?;
    let change_points = change_times(history, &machine.name, &change.case, &change.figure);
    let line = TrendLine { machine: &machine.name, colour: Some(0), points: &trend.points, change_points };
    plot(&name(change), trend.unit, &[line])
}

/// Most step times repeat a figure, so only those that have changed get a plot.
fn trends(history: &History, case: &str, index: usize) -> Markup {
    let changed = history.changes.iter().flat_map(|night| &night.steps).filter(|change| change.case == case);
    let changed = &BTreeSet::from_iter(changed.map(|change| &change.figure));
    let all = || {
        let cases =
            history.machines.iter().enumerate().filter_map(|(index, machine)| Some((index, machine.cases.get(case)?)));
        cases.flat_map(|(index, case)| {
            let steps = case.steps.iter().filter(|step| changed.contains(&step.name));
            case.figures.iter().chain(steps).map(move |trend| (index, trend))
        })
    };
    let figure = |(name, unit): (&str, String)| {
        let own = Vec::from_iter(all().filter(|(_, trend)| trend.name == name && String::from(trend.unit) == unit));
        let (mut lines, mut spare_colours) = (Vec::new(), 0..COLOURS);
        for (index, trend) in &own {
            let machine = &history.machines[*index].name;
            let change_points = change_times(history, machine, case, name);
            let colour = match history.machines.len() {
                ..=COLOURS => Some(*index),
                _ if change_points.is_empty() => None,
                _ => spare_colours.next(),
            };
            lines.push(TrendLine { machine, colour, points: &trend.points, change_points });
        }
        plot(name, own[0].1.unit, &lines).unwrap_or_else(|| {
            let words = BTreeSet::from_iter(own.iter().map(|(_, trend)| trend.latest.format(trend.unit)));
            html! { figure.trend { figcaption { (name) } p.muted { (Vec::from_iter(words).join("; ")) } } }
        })
    };
    let figures = IndexSet::<(&str, String)>::from_iter(all().map(|(_, trend)| (&*trend.name, trend.unit.into())));
    html! {
        details {
            summary { (case) }
            // Browsers open a <details> when a link leads to an element inside it.
            .plots id={ "case-" (index) } {
                @if figures.is_empty() { p.muted { "No run has a figure of this case." } }
                @for one in figures { (figure(one)) }
            }
        }
    }
}
