//! The text of a case that starts a whole program or a script.

use super::cpp::Code;
use super::{pattern, yaml_list};

/// A toolkit's header, by how its name starts, and the library that goes with it.
const LIBRARIES: [(&str, &str); 9] = [
    ("cublas", "-lcublas"),
    ("cublasLt", "-lcublasLt"),
    ("cufft", "-lcufft"),
    ("curand.h", "-lcurand"),
    ("cusolver", "-lcusolver"),
    ("cusparse", "-lcusparse"),
    ("nvrtc", "-lnvrtc"),
    ("nvml", "-lnvidia-ml"),
    ("omp.h", "-Xcompiler=-fopenmp"),
];

/// The words that start a script; `None` for what is no script.
pub fn interpreter(ending: &str, text: &str) -> Option<Vec<String>> {
    let line = text.lines().next().and_then(|line| line.strip_prefix("#!")).unwrap_or_default();
    // By name, since the next machine has its programs in other places.
    let words = line.split_whitespace().map(|word| word.rsplit('/').next().unwrap_or(word));
    let words: Vec<&str> = words.skip_while(|word| ["env", "-S"].contains(word)).collect();
    let words = match (ending, words.first()) {
        ("py", _) | (_, Some(&"python")) => vec!["python3"],
        (_, Some(_)) => words,
        ("sh" | "bash", None) => vec!["bash"],
        _ => return None,
    };
    Some(words.into_iter().map(String::from).collect())
}

/// The script's own path is the first of `paths`.
pub fn script(interpreter: &[String], paths: &[String]) -> String {
    let argv = yaml_list(&[interpreter, &[argument(&paths[0])]].concat());
    format!("files: {}\n{}", yaml_list(paths), judged(&argv, "script"))
}

pub fn program(code: &Code, paths: &[String]) -> String {
    let mut build = ["nvcc", "-O3", "-arch=sm_$sm", "-o", "$tmp/program"].map(String::from).to_vec();
    // By their names, nvcc hands C and C++ files to the host's compiler alone, and refuses others.
    if !paths[0].ends_with(".cu") && (!paths[0].ends_with(".c") || code.bare.contains("__global__")) {
        build.extend(["-x", "cu"].map(String::from));
    }
    build.push(argument(&paths[0]));
    let is_included = |start: &str| code.includes.iter().any(|include| include.name.starts_with(start));
    build.extend(LIBRARIES.iter().filter(|(header, _)| is_included(header)).map(|(_, flag)| flag.to_string()));
    build.extend(pattern(r"\bcu(?:Init|Mem|Ctx|Device|Module)\w*\s*\(").is_match(&code.bare).then(|| "-lcuda".into()));
    format!(
        "files: {}\nparams: {{ sm: gpu.sm }}\nsetup:\n  - run: {}\n{}",
        yaml_list(paths),
        yaml_list(&build),
        judged("[$tmp/program]", "program")
    )
}

fn argument(path: &str) -> String {
    if path.starts_with('-') { format!("./{path}") } else { path.into() }
}

fn judged(argv: &str, label: &str) -> String {
    format!(
        "\
steps:
  - run: {argv}
    as: {label}
variants: # TODO make the two differ, in `env` or in a param that is passed as an argument
  trigger: {{}}
  control: {{}}

figures:
  trigger_wall: trigger.{label}.wall
  control_wall: control.{label}.wall
symptom:
  - TODO # when does the problem show? For example: trigger.{label}.exit_code != 0
expected: reproduced
"
    )
}
