//! The bug report, in the order in which NVIDIA's forms ask.

use super::{Contents, REPRO_FOLDER};
use crate::case::Expected;
use crate::judge::Outcome;
use crate::model::protocol::Job;
use crate::model::text::shell_word;
use crate::output::report::account::{Account, Block, Document, Part, Side, Span, code, text};

pub fn document(account: &Account, contents: &Contents) -> Document {
    let mut observed = account.reasons();
    observed.extend([Block::Plots(account.plots()), account.figures(), account.conditions(), account.notes()]);
    let parts = vec![
        Part::new("Summary", summary(account, contents)),
        Part::new("Expected", expected(account)),
        Part::new("Observed", observed),
        Part::new("Errors and output", account.output()),
        Part::new("Incidence", incidence(account)),
        Part::new("Steps to reproduce", steps(account, contents)),
        Part::new("Cause and fix, as the case gives them", [Block::Fields(account.advice())]),
        Part::new("Facts that differ", differing_facts(account)),
        Part::new("Machine", [account.machines()]),
        Part::new("Link and clock state", link_and_clocks(account)),
        Part::new("Compiler report", account.compiler_report()),
        Part::new("Attachments", attachments(account, contents)),
    ];
    Document { title: account.lead().record.description.title.clone(), parts }
}

fn summary(account: &Account, contents: &Contents) -> Vec<Block> {
    let result = |side: &Side| {
        let incidence = side.incidence().map_or(String::new(), |counts| format!("; the symptom showed in {counts}"));
        let name = (!side.name.is_empty()).then(|| Span::Strong(format!("{}:", side.name)));
        let finding = [
            Span::Outcome(side.lead.record.verdict.observed),
            Span::Text(format!("on {}{incidence}.", side.machine())),
        ];
        name.into_iter().chain(finding).collect()
    };
    let mut blocks = vec![Block::List(account.sides.iter().map(result).collect())];
    blocks.extend(contents.caveats.iter().cloned().map(Block::Notice));
    blocks.push(Block::Fields(account.origin()));
    blocks
}

fn expected(account: &Account) -> [Block; 4] {
    let claim = match account.lead().record.expected {
        Expected::Absent => "A sound machine does not show it: the case expects absent.",
        Expected::Reproduced => "The case was written to show it: it expects reproduced.",
        Expected::Any => "Sound machines differ in this: the case accepts either outcome.",
    };
    let [conditions, figures] = account.symptom();
    [Block::words("The symptom shows when all of these are true:"), conditions, figures, Block::words(claim)]
}

fn incidence(account: &Account) -> Vec<Block> {
    let counts = |side: &Side| {
        let undecided = side.runs.iter().filter(|run| !run.record.verdict.observed.is_verdict()).count();
        text(side.tag(&match (side.incidence(), undecided) {
            (None, _) => "Unknown: no run has a verdict.".into(),
            (Some(counts), 0) => format!("{counts}."),
            (Some(counts), _) => format!("{counts}; not counting {undecided} with no verdict."),
        }))
    };
    let mut blocks = vec![Block::List(account.sides.iter().map(counts).collect()), account.each_run()];
    let several = account.sides.iter().any(|side| side.runs.len() > 1);
    blocks.push(Block::words(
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

fn steps(account: &Account, contents: &Contents) -> Vec<Block> {
    let lead = account.lead();
    let mut command = format!("gpu-repro run {}", shell_word(&contents.case_file));
    for change in &lead.record.edits {
        command += &format!(" --set {}", shell_word(&format!("{}={}", change.key, change.value)));
    }
    // A built-in case needed no permission, but its copy does.
    let mut jobs = lead.evidence.into_iter().flat_map(|evidence| &evidence.jobs);
    if lead.record.needs_allow_run || jobs.any(Job::runs_programs) {
        command += " --allow-run";
    }
    let mut blocks = vec![Block::words("Unzip the attachment, and enter its folder.")];
    if contents.has_repro {
        blocks.push(Block::words("With only nvcc, this builds and runs every variant:"));
        blocks.push(Block::Listing(format!("sh {REPRO_FOLDER}/run.sh")));
    }
    blocks.push(Block::words("With gpu-repro, this runs the case and judges the result:"));
    blocks.push(Block::Listing(command));
    let variants = account.variants();
    let heading = match account.sides[0].name.as_str() {
        "" => "The variants:".into(),
        name => format!("The variants, as {name} ran them:"),
    };
    blocks.extend((!variants.is_empty()).then(|| [Block::words(heading), variants]).into_iter().flatten());
    blocks
}

fn differing_facts(account: &Account) -> Option<Block> {
    let table = account.differing_facts();
    let shown = if table.is_empty() { Block::words("No recorded fact of the machines differs.") } else { table };
    (account.sides.len() > 1).then_some(shown)
}

fn link_and_clocks(account: &Account) -> [Block; 2] {
    let state = account.link_and_clocks();
    let ran =
        account.runs().any(|(_, run)| run.record.verdict.observed != Outcome::Skipped && !run.rounds().is_empty());
    let why = if ran { "The runs hold no reading of the link or the clocks." } else { "Nothing ran on a GPU." };
    [if state.is_empty() { Block::words(why) } else { state }, account.limits()]
}

fn attachments(account: &Account, contents: &Contents) -> [Block; 3] {
    let repro = format!("{REPRO_FOLDER}/");
    let files = [
        ("report.html", "is this report, with plots of the samples."),
        (&repro, "holds the case as one CUDA C++ program, and the script that builds it."),
        (&contents.case_file, "is the case; the files that it needs lie around it."),
        ("samples.csv", "has every sample."),
        ("runs/", "has the record of each run, with every machine fact."),
    ];
    let files = files.iter().filter(|(path, _)| contents.has_repro || *path != repro);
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
        Block::words(format!("Recorded by gpu-repro {}.", account.lead().header.version)),
    ]
}
