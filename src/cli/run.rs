//! `gpu-repro run`.

use super::progress::Spinner;
use super::{Selection, warn};
use crate::case::Library;
use crate::engine::{Host, Options, Prepared, Stop, unused_edits};
use crate::output::report::text;
use crate::session::Session;

const EXAMPLES: &str = "\
Examples:
  gpu-repro run --tag copies
  gpu-repro run my-case.yaml --set size=64MiB --out run
  gpu-repro run --device all --require-gpu --snapshots snapshots --set my-case.rounds=38";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    options: Options,
}

pub fn run(Args { selection, options }: Args) -> Result<u8, Stop> {
    let selected = selection.select()?;
    let spinner = Spinner::new();
    let mut host = Host::open(&options.setup)?;
    if options.setup.arch.is_some() && !host.cards().is_empty() {
        warn("note: --arch applies where there is no GPU; kernels are compiled for the card");
    }
    let mut runs = Vec::new();
    for mut target in host.targets()? {
        host.fetch_compilers(&mut target, &selected, &|progress| spinner.show(progress))?;
        let prepared = host.prepare_all(&target, &selected, &|progress| spinner.show(progress))?;
        admit(&host, &prepared, options.allow_run)?;
        runs.push((target, prepared));
    }
    let out = options.out.clone().unwrap_or_else(|| Session::fresh_folder("gpu-repro-runs".as_ref()));
    let planned: Vec<String> = selected.iter().map(|one| one.source.name.clone()).collect();
    Session::retire_earlier(&out, &planned);
    // A terminal that is gone must not cost the runs.
    let (mut exit_code, mut printed) = (0, Ok(()));
    let mut print = |text: &str| printed = std::mem::replace(&mut printed, Ok(())).and(spinner.print(text));
    for (target, prepared) in runs {
        let mut session = Session::start(&host, target, &options, &out, planned.clone());
        print(&text::heading(&session.recorder.run.header));
        let finished = prepared.iter().enumerate().try_for_each(|(done, one)| {
            spinner.count(done, prepared.len());
            let record = session.run(&host, one, &|progress| spinner.show(progress))?;
            print(&text::case(&record, &session.recorder.run.header, &session.recorder.folder));
            Ok(())
        });
        if finished.is_ok() {
            session.finish();
        }
        print(&session.closing_words());
        finished?;
        exit_code = exit_code.max(session.exit_code());
    }
    printed.map(|()| exit_code)
}

pub fn admit(host: &Host, prepared: &[Prepared], allow_run: bool) -> Result<(), Stop> {
    let cases: Vec<_> = prepared.iter().map(|one| &one.case).collect();
    let mut mistakes = unused_edits(&host.edits, &cases, &Library::here().names());
    mistakes.extend(prepared.iter().filter(|_| !allow_run).filter_map(Prepared::refusal));
    if mistakes.is_empty() { Ok(()) } else { Err(Stop::Invalid(mistakes)) }
}
