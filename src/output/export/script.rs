//! Puts `run.sh` together.

use super::builds::{Build, Builds, NATIVE};
use super::names::is_of_the_library;
use super::text::{fill, shell_word_with_tmp};
use super::{Subject, story};
use crate::model::protocol::Job;
use indexmap::IndexSet;

const TEMPLATE: &str = include_str!("templates/run.sh");
/// Processes differ more than the samples of one do.
const USUAL_ROUNDS: u64 = 3;

pub fn write(subject: &Subject, builds: &Builds) -> String {
    let jobs = || subject.variants.iter().map(|variant| variant.job).zip(&builds.of_variants);
    let variants: Vec<&str> = jobs().map(|(job, _)| job.variant.as_str()).collect();
    let wanted: IndexSet<&str> = variants.iter().flat_map(|variant| subject.readings_of(variant)).collect();
    let build = |build: &Build| {
        format!("    build {} {}", build.program, build.flags.join(" ").replace(NATIVE, "-arch=\"$arch\""))
    };
    let resources: Vec<String> = jobs().flat_map(|(job, build)| resources(job, build)).collect();
    let starts: String = jobs().map(|(job, build)| start(job, build)).collect();
    fill(
        TEMPLATE,
        &[
            ("variants", &variants.join(" ")),
            ("rounds", &subject.rounds.unwrap_or(USUAL_ROUNDS).to_string()),
            ("case_folder", &subject.files.case_folder()),
            ("wanted", &Vec::from_iter(wanted).join(" ")),
            ("story", &story::told(subject)),
            ("conditions", &story::conditions(subject)),
            ("builds", &builds.distinct().map(build).collect::<Vec<_>>().join("\n")),
            ("resources", &if resources.is_empty() { "    :".into() } else { resources.join("\n") }),
            ("starts", &format!("    case $variant in\n{starts}    esac")),
        ],
    )
}

/// Under the label of each step that names the kernel, or else under the kernel's own name.
fn resources(job: &Job, build: &Build) -> IndexSet<String> {
    let steps = job.all_steps();
    let mut lines = IndexSet::new();
    for (name, kernel) in
        job.module.iter().flat_map(|module| &module.kernels).filter(|(_, one)| one.resources.is_some())
    {
        let symbol = match is_of_the_library(name) {
            true if kernel.symbol == *name => format!("{name}_"),
            true => kernel.symbol.replacen(&format!("{}{name}", name.len()), &format!("{}{name}_", name.len() + 1), 1),
            false => kernel.symbol.clone(),
        };
        let labels = steps.iter().filter(|step| step.kernel() == Some(name)).filter_map(|step| step.label.as_ref());
        let labels = Some(labels.collect::<Vec<_>>()).filter(|labels| !labels.is_empty()).unwrap_or(vec![name]);
        lines.extend(labels.into_iter().map(|label| {
            format!(
                "    resources {}",
                [&job.variant, &build.program, label, &symbol].map(|word| shell_word_with_tmp(word)).join(" ")
            )
        }));
    }
    lines
}

fn start(job: &Job, build: &Build) -> String {
    let affinity = match job.affinity {
        None => "anywhere".into(),
        Some(_) if job.affinity_optional => "near-if-possible".into(),
        Some(side) => side.to_string(),
    };
    let env: String =
        job.env.iter().map(|(name, value)| format!(" {}", shell_word_with_tmp(&format!("{name}={value}")))).collect();
    format!("    '{}') start {} {} {affinity}{env} ;;\n", job.variant, build.program, job.timeout)
}
