//! `show --format junit`, as Python's junitparser reads it, and `show --format github`.

use crate::runner::Need;
use crate::support::{Printed, SYNC_CASE, Sandbox, tools};
use serde_json::{Value, json};
use std::process::Command;

const READER: &str = "
import json, sys
from junitparser import JUnitXml, Properties
def named(element):
    return {one.name: one.value for one in element.child(Properties) or []}
def case(test):
    results = [{'kind': type(one).__name__, 'message': one.message, 'text': one.text} for one in test.result]
    return {'result': results[0] if results else None, 'properties': named(test), 'out': test.system_out}
print(json.dumps([{
    'name': suite.name, 'counts': [suite.tests, suite.failures, suite.errors, suite.skipped],
    'properties': named(suite), 'cases': {test.name: case(test) for test in suite},
} for suite in JUnitXml.fromfile(sys.argv[1])]))
";

/// The suites in a file.
pub fn parsed(sandbox: &Sandbox, file: &str) -> Value {
    Need::Junitparser.assert_declared();
    let python = tools::python_with_junitparser().unwrap();
    let output = Command::new(python).args(["-c", READER]).arg(sandbox.path(file)).output().unwrap();
    Printed::of("junitparser", output).exits(0).json()
}

fn suites(sandbox: &Sandbox) -> Value {
    sandbox.write("junit.xml", sandbox.run("show run --format junit").stdout);
    parsed(sandbox, "junit.xml")
}

fn failing_case() -> String {
    SYNC_CASE.replace("expected: reproduced", "expected: absent")
}

#[test]
#[needs(Cc, Nvrtc, Junitparser)]
fn each_outcome_has_its_element_and_figures_are_properties() {
    let sandbox = Sandbox::with_card();
    let sandbox = sandbox.env("LIBCUDA_FIXTURE_CARDS", "2");
    sandbox.write("cases/passes.yaml", format!("{SYNC_CASE}figures: {{ memory: gpu.memory, card: gpu.name }}"));
    sandbox.write("cases/fails.yaml", failing_case());
    sandbox.write("cases/skips.yaml", format!("{SYNC_CASE}requires: [gpu.sm > 200]"));
    sandbox.write("cases/errs.yaml", format!("{SYNC_CASE}valid: [main.wait.error != none]"));
    // The first run moves aside, and is not shown.
    for _ in 0..2 {
        sandbox.run("run --device all --label rack-7 --out run").exits(3);
    }
    let suites = suites(&sandbox);
    assert_eq!(suites.as_array().unwrap().len(), 2);
    let (suite, cases) = (&suites[1], &suites[1]["cases"]);
    assert_eq!(suite["name"], "rack-7, Test Fixture B, device 1");
    assert_eq!((&suite["counts"], &suite["properties"]["gpu.sm"]), (&json!([4, 1, 1, 1]), &json!("75")));
    assert_eq!(cases["passes"]["result"], Value::Null);
    assert_eq!(cases["passes"]["properties"]["figure.memory"], (8u64 << 30).to_string());
    assert!(cases["passes"]["properties"]["figure.card"].as_str().unwrap().contains("Test Fixture B"));
    for (name, kind, message) in [
        ("fails", "Failure", "expected absent, observed reproduced"),
        ("skips", "Skipped", "skipped: requires `gpu.sm > 200`, but gpu.sm is 75"),
        ("errs", "Error", "error: the experiment is not valid: `main.wait.error != none` is false"),
    ] {
        assert_eq!(
            (&cases[name]["result"]["kind"], &cases[name]["result"]["message"]),
            (&json!(kind), &json!(message))
        );
    }
    assert!(cases["fails"]["result"]["text"].as_str().unwrap().contains("cases/fails.yaml:3"));
}

#[test]
#[needs(Cc, Nvrtc, Junitparser)]
fn an_unfinished_or_damaged_run_is_red_although_its_cases_passed() {
    let sandbox = Sandbox::with_card();
    sandbox.write("cases/a.yaml", SYNC_CASE).write("cases/b.yaml", SYNC_CASE).run("run --out run").exits(0);
    assert_eq!(sandbox.run("show run --format github").exits(0).stdout, "");

    std::fs::remove_file(sandbox.path("run/complete.json")).unwrap();
    sandbox.run("show run --format github").exits(0).says("::error title=").says("unfinished");
    sandbox.write("run/cases/b.json", "{").run("show run --format github").exits(3).says("b.json is cut short");
    let suites = suites(&sandbox);
    assert_eq!(suites[0]["counts"], json!([2, 0, 1, 0]));
}

#[test]
#[needs(Cc, Nvrtc, Junitparser)]
fn hostile_text_stays_text() {
    let sandbox = Sandbox::with_card();
    let title = r#""]]></failure><x a='&amp;'> \e[31m \0 \uFFFF""#;
    sandbox.write("cases/a,b::c%0A<&>.yaml", failing_case().replace("A sync succeeds", title));
    sandbox.run("run --out run --label '\"><y/>\r\n::stop-commands::x'").exits(1);

    let commands = sandbox.run("show run --format github").exits(0).stdout;
    let start = "::error file=cases/a%2Cb%3A%3Ac%250A<&>.yaml,line=3,col=11,title=a%2Cb%3A%3Ac%250A<&> on \
                 \"><y/>\\r%0A%3A%3Astop-commands%3A%3Ax%2C Test Fixture A%2C device 0::expected absent";
    assert!(commands.starts_with(start) && commands.split(['\r', '\n']).count() == 2, "{commands}");

    let suites = suites(&sandbox);
    let text = suites[0]["cases"]["a,b::c%0A<&>"]["result"]["text"].as_str().unwrap();
    assert!(text.contains("]]></failure><x a='&amp;'> \\u{1b}[31m \\u{0} \u{fffd}"), "{text}");
    assert!(suites[0]["name"].as_str().unwrap().starts_with("\"><y/>"));
}

#[test]
#[needs(Cc, Nvrtc)]
fn failures_beyond_what_github_shows_are_still_named() {
    let sandbox = Sandbox::with_card();
    (10..22).for_each(|number| _ = sandbox.write(&format!("cases/case{number}.yaml"), failing_case()));
    sandbox.run("run --out run").exits(1);
    let printed = sandbox.run("show run --format github").exits(0).says("title=3 more::case19 on").says("%0Acase21 on");
    assert_eq!(printed.stdout.lines().count(), 10);
}
