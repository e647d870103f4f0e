//! Cases as trials of `cargo test` and `cargo nextest`.

use crate::case::{Library, Selected};
use crate::judge::Outcome;
use crate::record::Standing;
use crate::report::text;
use crate::runner::{self, Bench, Observer, Options, Prepared, Session, Station, Stop};
use clap::{Args, FromArgMatches};
use libtest_mimic::{Arguments, Completion, Failed, Trial};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, Mutex, PoisonError};

/// A folder of cases, run as the trials of a test that has `harness = false`.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     gpu_repro::Suite::new("cases").snapshots("snapshots").run()
/// }
/// ```
///
/// The options of `gpu-repro run` are variables here, such as `GPU_REPRO_REQUIRE_GPU=1`.
#[derive(Clone, Debug)]
pub struct Suite {
    cases: PathBuf,
    snapshots: Option<PathBuf>,
}

const SHOW_WAITS: Observer = &|progress| {
    if progress.is_a_long_wait() {
        eprintln!("{progress}");
    }
};

impl Suite {
    /// A relative path starts at the working folder, which under `cargo test` is the package's.
    pub fn new(cases_dir: impl AsRef<Path>) -> Self {
        Self { cases: cases_dir.as_ref().into(), snapshots: None }
    }

    /// Holds each verdict against its snapshot in `dir/<profile>/`, and writes those that are missing.
    #[must_use]
    pub fn snapshots(self, dir: impl AsRef<Path>) -> Self {
        Self { snapshots: Some(dir.as_ref().into()), ..self }
    }

    /// Runs the trials that the command line selects. Call it first in `main`: the same executable is
    /// started again as each worker, and then this does not return.
    #[must_use]
    pub fn run(self) -> ExitCode {
        crate::worker::serve_if_asked();
        // One card, one case at a time.
        let arguments = Arguments { test_threads: Some(1), ..Arguments::from_args() };
        ExitCode::from(self.try_run(&arguments).unwrap_or_else(|stop| {
            eprintln!("{stop}");
            stop.exit_code()
        }))
    }

    fn try_run(self, arguments: &Arguments) -> Result<u8, Stop> {
        let parsed = runner::without_empty_variables(Options::augment_args(clap::Command::new("GPU_REPRO_*")))
            .try_get_matches_from(["test"])
            .and_then(|matches| Options::from_arg_matches(&matches));
        let mut options = parsed.map_err(|error| {
            Stop::usage(format!(
                "in the GPU_REPRO_* variables: {}",
                error.to_string().trim_start_matches("error: ").lines().next().unwrap_or_default()
            ))
        })?;
        options.snapshots = options.snapshots.or(self.snapshots);
        let library = Library::new(&self.cases);
        let mut selected = library.select(&[]).map_err(Stop::Invalid)?;
        let count = selected.len();
        let is_wanted = |name: &str| !arguments.is_filtered_out(&Trial::test(name, || Ok(())).with_ignored_flag(true));
        selected.retain(|one| is_wanted(&one.source.name));
        for one in &mut selected {
            one.named =
                arguments.filter.as_ref() == Some(&one.source.name) || arguments.ignored || arguments.include_ignored;
            // nextest lists a second time, with `--ignored`, to learn which trials to pass over.
            one.named &= !arguments.list;
        }
        if selected.is_empty() || (arguments.list && !is_nextest()) {
            let trials = selected.iter().map(|one| Trial::test(&one.source.name, || Ok(()))).collect();
            return Ok(libtest_mimic::run(arguments, trials).has_failed().into());
        }
        let out = out_folder(&options, &selected);
        let mut bench = Bench::open(&options.setup)?;
        let mut runs = Vec::new();
        for mut station in bench.stations()? {
            bench.fetch_compilers(&mut station, &selected, SHOW_WAITS)?;
            let prepared = bench.prepare_each(&station, &selected, SHOW_WAITS);
            runs.push((station, prepared));
        }
        // A setting for all cases may be meant for another suite, or for a case that is filtered out.
        let for_one_case: Vec<_> = bench.overrides.iter().filter(|change| change.case.is_some()).cloned().collect();
        let cases: Vec<_> = runs[0].1.iter().flatten().map(|one| &one.case).collect();
        let unused = runner::unused_overrides(&for_one_case, &cases, &library.names());
        if !unused.is_empty() && cases.len() == count {
            return Err(Stop::Invalid(unused));
        }
        run_trials(arguments, bench, &selected, runs, &options, &out)
    }
}

type Run = (Station, Vec<Result<Prepared, Vec<crate::diagnostic::Diagnostic>>>);

/// A trial runs its case on each card in turn.
fn run_trials(
    arguments: &Arguments,
    bench: Bench,
    selected: &[Selected],
    runs: Vec<Run>,
    options: &Options,
    out: &Path,
) -> Result<u8, Stop> {
    let mut by_case: Vec<Vec<Result<Prepared, Stop>>> = selected.iter().map(|_| Vec::new()).collect();
    let mut sessions = Vec::new();
    for (station, prepared) in runs {
        let admit =
            |one: Prepared| one.refusal().filter(|_| !options.allow_run).map_or(Ok(one), |refusal| Err(vec![refusal]));
        let admitted: Vec<_> = prepared.into_iter().map(|one| one.and_then(admit).map_err(Stop::Invalid)).collect();
        let planned = admitted.iter().flatten().map(|one| one.case.name().into()).collect();
        sessions.extend((!arguments.list).then(|| Session::start(&bench, station, options, out, planned)));
        by_case.iter_mut().zip(admitted).for_each(|(of_case, one)| of_case.push(one));
    }
    let shared = Arc::new((bench, Mutex::new(sessions)));
    let trials = selected.iter().zip(by_case).map(|(one, on_cards)| {
        let skips = |one: &Result<Prepared, Stop>| {
            one.as_ref().is_ok_and(|one| {
                matches!(one.hindrance, Some((Outcome::Skipped, _)))
                    && (one.is_passed_over || !options.require_gpu || one.is_ruled_out)
            })
        };
        // nextest shows a skip at run time as a pass, so there it is decided when listing.
        let is_ignored = is_nextest() && on_cards.iter().all(skips);
        let (shared, shows_passes) = (Arc::clone(&shared), arguments.nocapture || arguments.show_output);
        let trial = Trial::ignorable_test(&one.source.name, move || {
            let mut sessions = shared.1.lock().unwrap_or_else(PoisonError::into_inner);
            trial(&shared.0, sessions.iter_mut().zip(on_cards), shows_passes)
        });
        trial.with_ignored_flag(is_ignored || arguments.ignored && !arguments.list)
    });
    let conclusion = libtest_mimic::run(arguments, trials.collect());
    let mut exit_code = u8::from(conclusion.has_failed());
    let was_interrupted = crate::supervisor::interrupt::happened();
    for session in shared.1.lock().unwrap_or_else(PoisonError::into_inner).iter_mut() {
        if !was_interrupted {
            session.finish();
        }
        println!("{}", session.closing_words());
        exit_code = exit_code.max(session.exit_code());
    }
    if was_interrupted { Err(Stop::Interrupted) } else { Ok(exit_code) }
}

fn trial<'a>(
    bench: &Bench,
    on_cards: impl Iterator<Item = (&'a mut Session, Result<Prepared, Stop>)>,
    shows_passes: bool,
) -> Result<Completion, Failed> {
    let (mut failures, mut reasons, mut has_passed) = (String::new(), Vec::new(), false);
    for (session, prepared) in on_cards {
        let record = session.run(bench, &prepared?, SHOW_WAITS)?;
        let report = text::case(&record, &session.recorder.run.header, &session.recorder.folder);
        let is_owed = session.recorder.run.header.require_gpu && record.owes_a_verdict();
        match record.standing() {
            Standing::Failed => failures += &report,
            Standing::Ignored if is_owed => {
                failures += &format!("{report}It has a snapshot, and a GPU's verdict is required.\n")
            }
            Standing::Ignored if is_nextest() => {
                failures += &format!("{report}nextest would show this as a pass, so it fails.\n")
            }
            Standing::Ignored => {
                reasons.push(format!("{}: {}", record.verdict.observed, record.verdict.reason.unwrap_or_default()))
            }
            Standing::Passed => has_passed = true,
        }
        if shows_passes {
            print!("\n{report}");
        }
    }
    match reasons.first() {
        _ if !failures.is_empty() => Err(failures.trim_end().into()),
        Some(reason) if !has_passed => Ok(Completion::ignored_with(crate::report::printable(reason))),
        _ => Ok(Completion::Completed),
    }
}

fn is_nextest() -> bool {
    std::env::var_os("NEXTEST").is_some()
}

/// Under `target/`, unless the executable was moved away from there. nextest runs a process for each trial.
fn out_folder(options: &Options, selected: &[Selected]) -> PathBuf {
    let executable = std::env::current_exe().unwrap_or_default();
    let target = executable.ancestors().find(|above| above.join("CACHEDIR.TAG").exists());
    let parent = target.map_or("gpu-repro-runs".into(), |target| target.join("gpu-repro"));
    let stem = executable.file_stem().unwrap_or_default().to_string_lossy();
    let suite = parent.join(stem.rsplit_once('-').map_or(&*stem, |(name, _hash)| name));
    let out = options.out.clone().unwrap_or_else(|| Session::fresh_folder(&suite));
    if is_nextest() { out.join(&selected[0].source.name) } else { out }
}
