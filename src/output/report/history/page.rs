//! A history as one page: the news, the table of cases, and a plot for each figure.

use super::plot::{Line, plot};
use super::{MOST_NAMED_COLUMNS, case_names, lead, machines, news, passed_over};
use crate::analysis::history::{CaseHistory, FigureStep, History, MachineHistory, News, Trend};
use crate::judge::Outcome;
use crate::model::protocol::Word;
use crate::output::report::html::{self, outcome};
use crate::store::record::Standing;
use indexmap::IndexSet;
use maud::{Markup, PreEscaped, html};
use std::collections::BTreeSet;

/// As many as `style.css` has. With more machines, only those that stepped get one.
const COLOURS: usize = 6;
/// Besides the last night's; the rest is folded away.
const OLDER_NEWS: usize = 3;
const PLOTS_BESIDE_NEWS: usize = 4;

pub fn page(history: &History) -> String {
    let lead = lead(history);
    let (recent, older) = history.news.split_at(history.news.len().min(history.news_of_last_night + OLDER_NEWS));
    let body = html! {
        h1 { (lead.heading) }
        (lead.html_body())
        @for (index, one) in recent.iter().enumerate() {
            @let part = news(one, usize::MAX);
            section .fresh[index < history.news_of_last_night] {
                h2 { (part.heading) }
                (part.html_body())
                .plots { @for step in one.figures.iter().take(PLOTS_BESIDE_NEWS) { (or_nothing(step_plot(history, one, step))) } }
                p.muted { "Run: " code { (one.folder) } }
            }
        }
        @if !older.is_empty() {
            details { summary { "Older news (" (older.len()) ")" } @for one in older { (news(one, usize::MAX).html()) } }
        }
        @if !history.machines.is_empty() {
            (cases(history))
            (or_nothing(machines(history).map(|part| part.html())))
            section { h2 { "Trends" } @for (index, case) in case_names(history).into_iter().enumerate() { (trends(history, case, index)) } }
        }
        (or_nothing(passed_over(history, usize::MAX).map(|part| part.html())))
        style { (PreEscaped(include_str!("style.css").replace('\r', ""))) }
    };
    html::page(&lead.heading, body)
}

fn or_nothing(markup: Option<Markup>) -> Markup {
    markup.unwrap_or_default()
}

fn cases(history: &History) -> Markup {
    let has_room = history.machines.len() <= MOST_NAMED_COLUMNS;
    let head = Vec::from_iter(["case"].into_iter().chain(history.machines.iter().map(|machine| &*machine.name)));
    let cell = |machine: &MachineHistory, case: &CaseHistory| {
        html! {
            span .fails[case.standing == Standing::Failed] .old[!case.is_current]
                title={ (machine.name) ": expected " (case.expected) ", observed " (case.observed) } {
                (outcome(case.observed))
            }
        }
    };
    let row = |(index, name): (usize, &str)| {
        let cells =
            history.machines.iter().map(|machine| or_nothing(machine.cases.get(name).map(|case| cell(machine, case))));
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

fn steps_of(history: &History, machine: &str, case: &str, figure: &str) -> Vec<i64> {
    let is_it = |step: &FigureStep| step.case == case && step.figure == figure;
    let with_it = history.news.iter().filter(|news| news.machine == machine && news.figures.iter().any(is_it));
    with_it.filter_map(|news| Some(news.started.parse::<jiff::Timestamp>().ok()?.as_second())).collect()
}

fn step_plot(history: &History, news: &News, step: &FigureStep) -> Option<Markup> {
    let machine = history.machines.iter().find(|machine| machine.name == news.machine)?;
    let is_it = |trend: &&Trend| trend.name == step.figure && trend.unit == step.shift.unit;
    let trend = machine.cases.get(&step.case)?.figures.iter().find(is_it)?;
    let steps = steps_of(history, &machine.name, &step.case, &step.figure);
    let line = Line { machine: &machine.name, colour: Some(0), points: &trend.points, steps };
    plot(&format!("{}: {}", step.case, step.figure), trend.unit, &[line])
}

fn trends(history: &History, case: &str, index: usize) -> Markup {
    let all = || {
        let cases =
            history.machines.iter().enumerate().filter_map(|(index, machine)| Some((index, machine.cases.get(case)?)));
        cases.flat_map(|(index, case)| case.figures.iter().map(move |trend| (index, trend)))
    };
    let figure = |(name, unit): (&str, String)| {
        let own = Vec::from_iter(all().filter(|(_, trend)| trend.name == name && String::from(trend.unit) == unit));
        let (mut lines, mut spare_colours) = (Vec::new(), 0..COLOURS);
        for (index, trend) in &own {
            let machine = &history.machines[*index].name;
            let steps = steps_of(history, machine, case, name);
            let colour = match history.machines.len() {
                ..=COLOURS => Some(*index),
                _ if steps.is_empty() => None,
                _ => spare_colours.next(),
            };
            lines.push(Line { machine, colour, points: &trend.points, steps });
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
            // A link to what is inside opens the fold.
            .plots id={ "case-" (index) } {
                @if figures.is_empty() { p.muted { "No run has a figure of this case." } }
                @for one in figures { (figure(one)) }
            }
        }
    }
}
