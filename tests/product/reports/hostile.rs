//! Text from a case or a kernel stays text.

use super::{assert_has, unzip};
use crate::support::Sandbox;
use pulldown_cmark::{Event, Options, Parser, Tag};

/// What a page would do if it ran this shows in its title. It has no `;`, at which the fixture's cue would end.
pub const HOSTILE: &str = "</title></pre></svg><script>document.title='ran'</script><img src=x onerror=document.title='ran'> \
                           \"]]> */ ``` `a` $(id) | \\| [l](x) ![i](y) **b** _e_ ~~s~~ &lt <!-- www.a.invalid \\";
const CONTROL: &str = "\u{1b}[2J\u{7}\u{9b}";

/// With a run in `run`, in which every text that a user or a kernel chooses is `text`.
pub fn with_run_of(text: &str) -> Sandbox {
    let quoted = serde_json::to_string(text).unwrap().replace('\u{9b}', "\\u009b");
    let case = format!(
        "title: {quoted}\nsource: {quoted}\nreported: {quoted}\ncause: {quoted}\nfix: {quoted}\n\
         params: {{ word: plain }}\nenv: {{ WORD: $word }}\nsteps: [{{ sync: device, as: wait }}]\n\
         figures: {{ printed: main.stdout }}\nsymptom: [main.wait.error == none, main.stdout != '|``<b>']\n\
         expected: reproduced\n"
    );
    let sandbox = Sandbox::with_card().faults(&format!("cuCtxSynchronize 1 print {text}"));
    let [word, label] = [format!("word={quoted}"), format!("--label={text}")];
    let mut command = sandbox.write("cases/odd.yaml", case).command("run --allow-run --out run --set");
    crate::support::Printed::of("run", command.args([word, label]).output().unwrap()).exits(0);
    sandbox
}

/// The run's report and the bundle's, in one format.
pub fn reports(sandbox: &Sandbox, format: &str, file: &str) -> [String; 2] {
    sandbox.run("bundle odd run --out b.zip").exits(0);
    let shown = sandbox.run(&format!("show run --format {format}")).exits(0).stdout;
    [shown, unzip(sandbox, "b.zip").remove(&format!("odd/{file}")).unwrap()]
}

/// As a parser sees it: the structure, and the text.
#[expect(clippy::wildcard_enum_match_arm, reason = "all else is structure")]
fn parsed(markdown: &str) -> (Vec<String>, String) {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH | Options::ENABLE_TASKLISTS;
    let (mut structure, mut text) = (Vec::new(), String::new());
    for event in Parser::new_ext(markdown, options) {
        match event {
            Event::Text(words) | Event::Code(words) => text += &words,
            Event::Start(tag @ (Tag::Link { .. } | Tag::Image { .. })) => panic!("{tag:?} in:\n{markdown}"),
            other => structure.push(format!("{other:?}")),
        }
    }
    (structure, text)
}

#[test]
#[needs(Cc, Nvrtc)]
fn markdown_has_the_same_structure_whatever_the_text() {
    let plain = with_run_of("plain");
    let expected = reports(&plain, "markdown", "report.md").map(|report| parsed(&report).0);
    for text in [HOSTILE, "# a #", "1. a", "- a", "---", "> a", "[a]: b", "http://a.invalid<b>"] {
        let sandbox = with_run_of(text);
        for (report, expected) in reports(&sandbox, "markdown", "report.md").iter().zip(&expected) {
            let (structure, words) = parsed(report);
            assert!(structure == *expected, "{text} changes the structure of:\n{report}");
            // The label, the title, the figure, the cause and the fix.
            assert!(words.matches(text).count() >= 5, "{text} is not kept in:\n{report}");
        }
    }
}

#[test]
#[needs(Cc, Nvrtc)]
fn control_characters_are_spelled_out() {
    let sandbox = with_run_of(&format!("a{CONTROL}b"));
    for report in [reports(&sandbox, "markdown", "report.md"), reports(&sandbox, "html", "report.html")].concat() {
        assert!(!report.contains(|c: char| c.is_control() && c != '\n'), "{report:?}");
        assert_has(&report, &["u{1b}", "u{9b}"]);
    }
}

#[test]
#[needs(Cc, Nvrtc)]
fn html_gains_no_tag() {
    let (plain, hostile) = (with_run_of("plain"), with_run_of(HOSTILE));
    let tags = |page: String| -> Vec<String> {
        page.split('<').map(|rest| rest.split('>').next().unwrap().to_string()).collect()
    };
    let [plain, hostile] = [plain, hostile].map(|sandbox| reports(&sandbox, "html", "report.html").map(tags));
    assert_eq!(plain, hostile);
}
