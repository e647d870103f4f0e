//! A run's page: the overview, each case, and the machine.

use super::content::{blocks, line};
use super::{outcome, page, table};
use crate::judge::Outcome;
use crate::output::report::account::{Account, Block, Overview, Part, Sighting};
use crate::output::report::rerun_command;
use crate::store::record::{CaseRecord, Evidence, Standing, StoredRun};
use maud::{Markup, html};

/// `evidence` is asked for one case at a time, so that a large run is never held whole.
pub fn run(stored: &StoredRun, mut evidence: impl FnMut(&str) -> Option<Evidence>) -> String {
    let overview = Overview::of(stored);
    let body = html! {
        header {
            h1 { (overview.title()) }
            p.muted { (overview.tally) " · " a href="#machine" { "the machine" } }
            (blocks(&overview.notices))
        }
        section.overview { (expected_against_observed(&overview)) }
        @for record in &overview.cases {
            @let evidence = evidence(&record.name);
            (case(Sighting { header: overview.header, record, evidence: evidence.as_ref() }))
        }
        section #machine {
            h2 { "Machine" }
            (blocks(&[overview.main_facts()]))
            details { summary { "Every fact" } (blocks(&[overview.all_facts()])) }
        }
        footer { (overview.provenance()) "." }
    };
    page(&format!("gpu-repro: {}", overview.title()), body)
}

fn anchor(case: &CaseRecord) -> String {
    format!("case-{}", case.name.replace(char::is_whitespace, "-"))
}

fn result(case: &CaseRecord) -> Markup {
    let class = match case.standing() {
        Standing::Passed => "good",
        Standing::Failed => "bad",
        Standing::Ignored => "muted",
    };
    html! { span class=(class) { (Overview::result(case)) } }
}

fn expected_against_observed(overview: &Overview) -> Markup {
    let done = overview.cases.iter().map(|case| {
        [
            html! { a href={ "#" (anchor(case)) } { (case.name) } " " span.aside { (case.description.title) } },
            html! { (case.expected) },
            outcome(case.verdict.observed),
            result(case),
        ]
    });
    let missing = overview
        .missing
        .iter()
        .map(|name| [html! { (name) }, html! { "–" }, html! { "–" }, html! { span.muted { "no result" } }]);
    table(&["case", "expected", "observed", "result"], done.chain(missing))
}

fn case(run: Sighting) -> Markup {
    let (account, record) = (Account::new(run, &[]), run.record);
    let was_judged = record.verdict.observed != Outcome::Skipped;
    let advice =
        if record.verdict.observed == Outcome::Reproduced { "Cause and fix" } else { "Cause and fix, should it show" };
    let is_unfolded = record.standing() == Standing::Failed || run.header.planned.len() == 1;
    let figures = account.sides[0].figures();
    let explained = [
        Part::new("Samples", [Block::Plots(account.plots())]),
        Part::new("Conditions", was_judged.then(|| account.conditions())),
        Part::new("Errors and output", account.output()),
        Part::new("Notes", [account.notes()]),
        Part::new(advice, [Block::Fields(account.advice())]),
    ];
    let background = [
        Part::new("The report", [Block::Fields(account.origin())]),
        Part::new("Variants", [account.variants()]),
        Part::new("Compiler report", account.compiler_report()),
        Part::new("Link and clocks", [account.link_and_clocks()]),
        Part::new("To run it again", [Block::Listing(rerun_command(record, run.header))]),
    ];
    html! {
        section id=(anchor(record)) {
            h2 { (record.description.title) }
            p.status {
                code { (record.name) }
                span { span.muted { "expected " } (record.expected) }
                span { span.muted { "observed " } (outcome(record.verdict.observed)) }
                @if let Some(incidence) = account.sides[0].incidence() { span { span.muted { "symptom in " } (incidence) } }
                (result(record))
            }
            (blocks(&account.reasons()))
            @if run.evidence.is_none() { p.notice { "This run is damaged: the case's samples and source cannot be read." } }
            @if !figures.is_empty() {
                dl.figures { @for (name, value) in &figures { div { dt { (line(name)) } dd { (line(value)) } } } }
            }
            (parts(&explained))
            details open[is_unfolded] { summary { "Variants and compiler report" } (parts(&background)) }
            @if let Some(evidence) = run.evidence { details { summary { "The case's source" } pre { (evidence.text) } } }
        }
    }
}

fn parts(parts: &[Part]) -> Markup {
    html! {
        @for part in parts.iter().filter(|part| !part.blocks.is_empty()) {
            div { h3 { (part.heading) } (blocks(&part.blocks)) }
        }
    }
}
