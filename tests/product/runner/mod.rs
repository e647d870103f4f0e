//! Runs the tests through libtest-mimic, so that one which cannot run here is reported as ignored, with the reason.
//!
//! ```ignore
//! #[test]
//! #[needs(Cc, Nvrtc)]                     // optional; see `Need`
//! #[ignore = "it sweeps every call"]      // optional; `.ci/run` runs it
//! fn a_sync_succeeds() {}
//! ```

mod needs;

pub use needs::Need;

use clap::{ArgAction, CommandFactory, FromArgMatches};
use libtest_mimic::{Arguments, Completion, Failed, Trial};
use needs::Kind;
use std::process::ExitCode;

pub struct Test {
    /// With the crate's name in front.
    pub path: &'static str,
    pub needs: &'static [Need],
    pub ignore: Option<&'static str>,
    pub body: fn(),
}

inventory::collect!(Test);

/// What `#[test]` expands to.
macro_rules! register {
    (
        $(#[doc = $doc:literal])*
        $(#[needs($($need:ident),+)])?
        $(#[ignore = $reason:literal])?
        fn $name:ident() $body:block
    ) => {
        $(#[doc = $doc])*
        fn $name() $body

        inventory::submit!($crate::runner::Test {
            path: concat!(module_path!(), "::", stringify!($name)),
            needs: &[$($($crate::runner::Need::$need),+)?],
            ignore: [$(Some($reason),)? None][0],
            body: $name,
        });
    };
}
pub(crate) use register;

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

impl Test {
    fn name(&self) -> &'static str {
        self.path.split_once("::").unwrap().1
    }

    /// Why it runs only with `--ignored` or `--include-ignored`.
    fn opt_in_reason(&self) -> Option<String> {
        let tools: Vec<_> = self.needs.iter().filter(|need| need.kind() == Kind::Tool).map(Need::to_string).collect();
        let uses_tools = (!tools.is_empty()).then(|| format!("it uses {}", tools.join(", ")));
        Some(format!("{}; run it with --ignored", self.ignore.map(String::from).or(uses_tools)?))
    }

    /// Under CI, what can be installed must be there.
    fn reason_to_skip(&self) -> Option<String> {
        let mut excusable = self.needs.iter().filter(|need| need.kind() == Kind::Machine || !is_set("CI"));
        excusable.find(|need| !need.is_met()).map(|need| format!("it needs {need}"))
    }

    fn run(&self, is_opted_in: bool) -> Result<Completion, Failed> {
        match self.opt_in_reason().filter(|_| !is_opted_in).or_else(|| self.reason_to_skip()) {
            Some(why) if is_set("NEXTEST") => Err(format!("{why}\nnextest would show this as a pass, so it fails."))?,
            Some(why) => return Ok(Completion::ignored_with(why)),
            None => {}
        }
        if let Some(need) = self.needs.iter().find(|need| !need.is_met()) {
            return Err(format!("CI needs {need}").into());
        }
        needs::declare(self.needs);
        (self.body)();
        Ok(Completion::Completed)
    }
}

pub fn main() -> ExitCode {
    // libtest takes any number of filters, and libtest-mimic only one.
    let matches = Arguments::command().mut_arg("filter", |filter| filter.action(ArgAction::Append)).get_matches();
    let filters: Vec<&String> = matches.get_many("filter").into_iter().flatten().collect();
    let arguments = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let is_selected = |test: &Test| {
        let name = test.name();
        let fits = |filter: &String| if arguments.exact { name == filter } else { name.contains(filter.as_str()) };
        (filters.is_empty() || filters.iter().copied().any(fits))
            && !arguments.skip.iter().any(fits)
            // nextest learns which tests to skip from `--list --ignored`.
            && (!arguments.ignored || test.opt_in_reason().or_else(|| test.reason_to_skip()).is_some())
    };

    let mut tests: Vec<&Test> = inventory::iter::<Test>().collect();
    tests.sort_by_key(|test| test.name());
    let skip = tests.iter().filter(|test| !is_selected(test)).map(|test| test.name().into()).collect();
    // libtest-mimic prints a reason only for a trial that ignores itself, so none gets the ignored flag.
    let is_opted_in = arguments.ignored || arguments.include_ignored;
    let trials = tests.into_iter().map(|test| Trial::ignorable_test(test.name(), move || test.run(is_opted_in)));
    let arguments = Arguments { filter: None, skip, exact: true, ignored: false, ..arguments };
    libtest_mimic::run(&arguments, trials.collect()).exit_code()
}
