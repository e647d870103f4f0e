//! The bug report, in the order in which NVIDIA's forms ask.

use crate::case::Expected;
use crate::judge::Outcome;
use crate::model::protocol::Job;
use crate::output::report::case_report::{CaseReport, RunGroup, machine_summary};
use crate::output::report::document::{Block, Document, Inline, Section, code, text};
use crate::output::report::run_command;

pub const REPRO_FOLDER: &str = "repro";

/// What the report needs to know of the bundle's other files.
pub struct Attachments {
    pub case_file: String,
    pub has_repro: bool,
    pub caveats: Vec<String>,
}

pub fn document(report: &CaseReport, attachments: &Attachments) -> Document {
    let mut observed = report.reasons();
    observed.extend([report.plots(), report.figures(), report.conditions(), report.notes()]);
    let sections = vec![
        Section::new("Summary", summary(report, attachments)),
        Section::new("Expected", expected(report)),
        Section::new("Observed", observed),
        Section::new("Errors and output", report.output()),
        Section::new("Incidence", incidence(report)),
        Section::new("Steps to reproduce", steps(report, attachments)),
        Section::new("Cause and fix, as the case gives them", [report.advice()]),
        Section::new("Facts that differ", differing_facts(report)),
        Section::new("Machine", [report.machines()]),
        Section::new("Link and clock state", link_and_clocks(report)),
        Section::new("Compiler report", report.compiler_report()),
        Section::new("Attachments", file_list(report, attachments)),
    ];
    Document { intro: Section::new(&report.primary().record.description.title, []), sections }
}

fn summary(report: &CaseReport, attachments: &Attachments) -> Vec<Block> {
    let result = |group: &RunGroup| {
        let incidence = group.incidence().map_or(String::new(), |counts| format!("; the symptom showed in {counts}"));
        let name = (!group.name.is_empty()).then(|| Inline::Strong(format!("{}:", group.name)));
        let finding = [
            Inline::Outcome(group.primary.record.verdict.observed),
            Inline::Text(format!("on {}{incidence}.", machine_summary(group.primary.header))),
        ];
        name.into_iter().chain(finding).collect()
    };
    let mut blocks = vec![Block::List(report.groups.iter().map(result).collect())];
    blocks.extend(attachments.caveats.iter().cloned().map(Block::Notice));
    blocks.push(report.origin());
    blocks
}

fn expected(report: &CaseReport) -> [Block; 4] {
    let claim = match report.primary().record.expected {
        Expected::Absent => "A sound machine does not show it: the case expects absent.",
        Expected::Reproduced => "The case was written to show it: it expects reproduced.",
        Expected::Any => "Sound machines differ in this: the case accepts either outcome.",
    };
    let [conditions, figures] = report.symptom();
    [Block::paragraph("The symptom shows when all of these are true:"), conditions, figures, Block::paragraph(claim)]
}

fn incidence(report: &CaseReport) -> Vec<Block> {
    let counts = |group: &RunGroup| {
        let undecided = group.runs.iter().filter(|run| !run.record.verdict.observed.is_verdict()).count();
        text(group.tag(&match (group.incidence(), undecided) {
            (None, _) => "Unknown: no run has a verdict.".into(),
            (Some(counts), 0) => format!("{counts}."),
            (Some(counts), _) => format!("{counts}; not counting {undecided} with no verdict."),
        }))
    };
    let mut blocks = vec![Block::List(report.groups.iter().map(counts).collect()), report.each_run()];
    let several = report.groups.iter().any(|group| group.runs.len() > 1);
    blocks.push(Block::paragraph(
        "A round runs each variant once, in a fresh process.".to_string()
            + if several {
                " Of several runs on a machine, the figures are from the latest that shows the symptom, or else \
                 the latest with a verdict."
            } else {
                ""
            },
    ));
    blocks
}

fn steps(report: &CaseReport, attachments: &Attachments) -> Vec<Block> {
    let primary = report.primary();
    let edits = primary.record.edits.iter().map(|edit| format!("{}={}", edit.key, edit.value));
    let mut command = run_command(&attachments.case_file, edits);
    // A built-in case needed no permission, but its copy does.
    if primary.record.needs_allow_run || primary.jobs().iter().any(Job::runs_programs) {
        command += " --allow-run";
    }
    let mut blocks = vec![Block::paragraph("Unzip the attachment, and enter its folder.")];
    if attachments.has_repro {
        blocks.push(Block::paragraph("With only nvcc, this builds and runs every variant:"));
        blocks.push(Block::Listing(format!("sh {REPRO_FOLDER}/run.sh")));
    }
    blocks.push(Block::paragraph("With gpu-repro, this runs the case and judges the result:"));
    blocks.push(Block::Listing(command));
    let variants = report.variants();
    let heading = match report.groups[0].name.as_str() {
        "" => "The variants:".into(),
        name => format!("The variants, as {name} ran them:"),
    };
    blocks.extend((!variants.is_empty()).then(|| [Block::paragraph(heading), variants]).into_iter().flatten());
    blocks
}

fn differing_facts(report: &CaseReport) -> Option<Block> {
    let table = report.differing_facts();
    let shown = if table.is_empty() { Block::paragraph("No recorded fact of the machines differs.") } else { table };
    (report.groups.len() > 1).then_some(shown)
}

fn link_and_clocks(report: &CaseReport) -> [Block; 2] {
    let state = report.link_and_clocks();
    let ran = report.runs().any(|(_, run)| run.record.verdict.observed != Outcome::Skipped && !run.rounds().is_empty());
    let why = if ran { "The runs hold no reading of the link or the clocks." } else { "Nothing ran on a GPU." };
    [if state.is_empty() { Block::paragraph(why) } else { state }, report.limits()]
}

fn file_list(report: &CaseReport, attachments: &Attachments) -> [Block; 3] {
    let repro = format!("{REPRO_FOLDER}/");
    let files = [
        ("report.html", "is this report, with plots of the samples."),
        (&repro, "holds the case as one CUDA C++ program, and the script that builds it."),
        (&attachments.case_file, "is the case; the files that it needs lie around it."),
        ("samples.csv", "has every sample."),
        ("runs/", "has the record of each run, with every machine fact."),
    ];
    let files = files.iter().filter(|(path, _)| attachments.has_repro || *path != repro);
    let log = [
        text("NVIDIA may ask for"),
        code("nvidia-bug-report.log.gz"),
        text("too. It is not attached, since it can hold personal data; to make it, run"),
        code("sudo nvidia-bug-report.sh"),
        text("soon after the symptom shows."),
    ];
    [
        Block::List(files.map(|(path, what)| [code(path), text(what)].concat()).collect()),
        Block::Paragraph(log.concat()),
        Block::paragraph(format!("Recorded by gpu-repro {}.", report.primary().header.version)),
    ]
}
