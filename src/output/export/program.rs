//! Puts `repro.cu` together.

use super::builds::{Builds, UNIT_MACRO, Unit};
use super::names::{Kind, Names};
use super::slots::Form;
use super::text::{comment, fill, identifiers, indent, shell_word_with_tmp, string_literal};
use super::{Refusal, Subject, experiment, helpers, share, story};
use indexmap::{IndexMap, IndexSet};
use regex::Regex;
use std::sync::LazyLock;

const TEMPLATE: &str = include_str!("templates/repro.cu");

static DEFINITION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^\s*#\s*define\s+(\w+)").expect("the pattern is fixed"));

pub fn write(subject: &Subject, builds: &Builds) -> Result<String, Refusal> {
    let (experiments, mut dispatch) = experiments(subject, builds)?;
    if subject.variants.iter().any(|variant| variant.job.affinity.is_some()) {
        dispatch +=
            "\nif (variant == \"--bus-id\") return puts(bus_id().c_str()) < 0;  // run.sh finds the NUMA node by it";
    }
    let own_code = format!("{experiments}\n{dispatch}\n{TEMPLATE}");
    let (includes, helpers) = helpers::needed_by(&own_code);
    let kernels = kernels(subject, builds, &own_code);
    let texts = subject.files.paths().filter_map(|path| subject.files.text(path));
    let namespace = if texts.chain([&*kernels]).any(|text| identifiers(text).contains("repro")) {
        "gpu_repro_export"
    } else {
        "repro"
    };
    let only_variant = subject.variants.first().filter(|_| subject.variants.len() == 1);
    let program = fill(
        TEMPLATE,
        &[
            ("story", &comment(&format!("{}\n\n{}", story::told(subject), story::conditions(subject)))),
            ("commands", &comment(&commands(subject, builds))),
            ("includes", &includes),
            ("namespace", namespace),
            ("helpers", &helpers),
            ("kernels", &kernels),
            ("experiments", &indent(&experiments, 0)),
            ("dispatch", &indent(&dispatch, 1)),
            ("default_variant", &string_literal(only_variant.map_or("", |variant| &variant.job.variant))),
        ],
    );
    Ok(program)
}

/// The functions, and the lines that call one for each variant.
fn experiments(subject: &Subject, builds: &Builds) -> Result<(String, String), Refusal> {
    let names = Names::of(subject);
    let bodies = subject.variants.iter().map(|variant| experiment::write(subject, variant, &names));
    let bodies = bodies.collect::<Result<Vec<_>, _>>()?;
    let forms: Vec<Form> = bodies.iter().map(|body| Form::of(body)).collect();
    let mut groups: IndexMap<Option<usize>, Vec<usize>> = IndexMap::new();
    for (at, form) in forms.iter().enumerate() {
        groups.entry(forms.iter().position(|other| other.is_like(form))).or_default().push(at);
    }
    let (mut functions, mut dispatch) = (Vec::new(), Vec::new());
    for group in groups.values() {
        let variant = |at: usize| subject.variants[at].job.variant.as_str();
        let unit = |at: &usize| builds.of_variants[*at].unit;
        let is_main = groups.len() == 1 || groups.values().find(|group| group.len() > 1) == Some(group);
        let name = if is_main { "experiment" } else { names.get(Kind::Experiment, variant(group[0])) };
        let members: Vec<_> = group.iter().map(|at| (&subject.variants[*at], &forms[*at])).collect();
        let function = share::function(name, &members, &names);
        functions.push(builds.guarded(group.iter().map(unit), &function.code));

        let longest = group.iter().map(|at| variant(*at).len()).max().unwrap_or(0);
        let heading = ["//".into()].into_iter().chain(function.parameter_names).collect();
        let rows = group.iter().zip(function.arguments).map(|(at, arguments)| {
            let test =
                format!("if (variant == {}){}", string_literal(variant(*at)), " ".repeat(longest - variant(*at).len()));
            let count = arguments.len();
            let cells = arguments.into_iter().zip(1..).map(|(cell, n)| if n < count { cell + "," } else { cell });
            [format!("{test} return {name}(")].into_iter().chain(cells).collect()
        });
        let mut lines = aligned(&[heading].into_iter().chain(rows).collect::<Vec<_>>()).into_iter();
        dispatch.extend(lines.next().filter(|heading| heading != "//"));
        dispatch.extend(group.iter().zip(lines).map(|(at, line)| builds.guarded([unit(at)], &format!("{line});"))));
    }
    Ok((functions.join("\n\n"), dispatch.join("\n")))
}

fn aligned(rows: &[Vec<String>]) -> Vec<String> {
    let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0) + usize::from(column > 0);
    let line = |row: &Vec<String>| {
        let cells = row.iter().enumerate().map(|(column, cell)| format!("{cell:0$}", width(column)));
        cells.collect::<String>().trim_end().to_string()
    };
    rows.iter().map(line).collect()
}

fn kernels(subject: &Subject, builds: &Builds, own_code: &str) -> String {
    let mut parts = Vec::new();
    if builds.units.len() > 1 {
        parts.push(format!("#ifndef {UNIT_MACRO}\n#define {UNIT_MACRO} 1\n#endif"));
    }
    let units = || builds.units.iter().enumerate();
    let defining = units().filter(|(_, unit)| !unit.directives.is_empty());
    parts.extend(defining.map(|(at, unit)| builds.guarded([at], &unit.directives.join("\n"))));
    let sources: IndexSet<(&str, bool)> = units().filter_map(|(_, unit)| Some((unit.source?, unit.is_ptx))).collect();
    for (path, is_ptx) in sources {
        let text = subject.files.text(path).unwrap_or_default();
        let code = if is_ptx { as_string(text) } else { text.trim_end().into() };
        let code = if code.ends_with('\\') { code + "\n" } else { code };
        // NVRTC has `assert` built in.
        let lacks_assert =
            !is_ptx && identifiers(text).contains("assert") && !text.contains("assert.h") && !text.contains("cassert");
        let code = if lacks_assert { format!("#include <cassert>\n{code}") } else { code };
        let heading = comment(&format!("---- The kernel: {} ----", path.rsplit('/').next().unwrap_or(path)));
        let users = units().filter(|(_, unit): &(usize, &Unit)| unit.source == Some(path)).map(|(at, _)| at);
        parts.push(builds.guarded(users, &format!("{heading}\n\n{code}")));
    }
    let code = parts.join("\n\n");

    // The author's macros must not reach into the experiment, except through a kernel's name.
    let modules = subject.variants.iter().filter_map(|variant| variant.job.module.as_ref());
    let in_names: IndexSet<&str> =
        modules.flat_map(|module| module.kernels.keys()).flat_map(|name| identifiers(name)).collect();
    let own_code = own_code.replace('.', " ");
    let used = identifiers(&own_code);
    let texts = subject.files.paths().filter_map(|path| subject.files.text(path)).chain([&*code]);
    let macros = texts.flat_map(|text| DEFINITION.captures_iter(text)).filter_map(|found| Some(found.get(1)?.as_str()));
    let in_the_way: IndexSet<&str> =
        macros.filter(|name| used.contains(name) && !in_names.contains(name) && *name != UNIT_MACRO).collect();
    let undefined: String = in_the_way.iter().map(|name| format!("\n#undef {name}")).collect();
    if code.is_empty() { "// This case has no kernel.".into() } else { format!("{code}{undefined}") }
}

/// With C linkage, it is the array that the helpers declare in their namespace.
fn as_string(ptx: &str) -> String {
    let lines: Vec<String> = ptx.lines().map(|line| format!("    {}", string_literal(&format!("{line}\n")))).collect();
    format!("extern \"C\" const char ptx[] =\n{};", lines.join("\n"))
}

/// The lines that build and run each variant by hand.
fn commands(subject: &Subject, builds: &Builds) -> String {
    let mut lines = Vec::new();
    for build in builds.distinct() {
        lines.push(format!("\n    nvcc {} -o {} repro.cu", build.flags.join(" "), build.program));
        for (variant, _) in
            subject.variants.iter().zip(&builds.of_variants).filter(|(_, own)| own.program == build.program)
        {
            let job = variant.job;
            let set = job
                .env
                .iter()
                .map(|(name, value)| shell_word_with_tmp(&format!("{name}={value}")).replace('\n', "\\n") + " ");
            let set: String = set.collect();
            let env = if set.is_empty() { "" } else { "env " };
            let place = job.affinity.map(|side| format!("   # on the NUMA node that is {side}, seen from the card"));
            lines.push(format!("    {env}{set}./{} {}{}", build.program, job.variant, place.unwrap_or_default()));
        }
    }
    if lines.iter().any(|line| line.contains("\"$tmp\"")) {
        lines.push("\n$tmp is an empty folder for that variant, which its runs share.".into());
    }
    if super::reads_files(subject) {
        lines.push(format!(
            "\nThe program reads the case's files, so start it from files/{}.",
            subject.files.case_folder()
        ));
    }
    lines.join("\n")
}
