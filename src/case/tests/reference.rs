//! Every word that the code knows has its place in the manual's tables.

use super::*;
use crate::case::expr::{Function, Operator};
use crate::model::machine::facts;
use crate::model::protocol::{Affinity, Element, Ending, Memory, Setting, Word};

/// What the tables under a heading put in backticks.
fn listed(page: &str, heading: &str) -> Vec<String> {
    let text = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(page)).unwrap();
    let section = text.split("\n## ").find(|section| section.lines().next() == Some(heading));
    let rows =
        section.unwrap_or_else(|| panic!("{page} has no `{heading}`")).lines().filter(|row| row.starts_with('|'));
    rows.flat_map(|row| row.split('`').skip(1).step_by(2)).map(String::from).collect()
}

/// A key may be shown with its value, and a function with its arguments.
#[track_caller]
fn assert_listed<W: AsRef<str>>(page: &str, heading: &str, words: impl IntoIterator<Item = W>) {
    let entries = listed(page, heading);
    for word in words {
        let word = word.as_ref();
        let shows = |entry: &String| entry == word || entry.starts_with(&format!("{word}("));
        let as_key = |entry: &String| entry.split(' ').any(|part| part.strip_suffix(':') == Some(word));
        assert!(entries.iter().any(|entry| shows(entry) || as_key(entry)), "docs/{page}, `{heading}`, lacks `{word}`");
    }
}

#[test]
fn the_format_lists_every_key_and_word() {
    let page = "format.md";
    assert_listed(page, "Keys of a case", KEYS.iter().copied().chain(Expected::words()).chain(["when", "say"]));
    let of_variants = crate::case::variant::KEYS.iter().copied();
    assert_listed(page, "Keys that a variant may override", of_variants.chain(Affinity::words()));
    let of_buffers = crate::case::buffers::KEYS.iter().copied().chain(Element::words()).chain(Memory::words());
    assert_listed(page, "Buffers", of_buffers.chain(["ramp", "random", "seed", "file"]));
}

#[test]
fn the_format_lists_every_step() {
    use crate::case::steps::{KINDS, STREAM_KEYS};
    let of_kinds = KINDS.iter().flat_map(|(kind, keys, _)| keys.iter().chain([kind]));
    assert_listed("format.md", "Steps", of_kinds.chain(STREAM_KEYS).copied().chain(Setting::words()));
}

#[test]
fn the_language_lists_every_unit_operator_function_and_reading() {
    let page = "expressions.md";
    // The Greek letter looks the same as the micro sign.
    let units = crate::model::unit::SPELLINGS.iter().map(|(spelling, ..)| spelling.replace('\u{3bc}', "\u{b5}"));
    assert_listed(page, "Units", units);
    assert_listed(page, "Operators", Operator::words());
    assert_listed(page, "Functions", Function::words());
    assert_listed(page, "Readings", StepReading::words().map(|word| format!("V.S.{word}")));
    assert_listed(page, "Readings", VariantReading::words().map(|word| format!("V.{word}")));
    assert_listed(page, "Readings", Ending::words());
}

#[test]
fn the_language_lists_the_facts_and_no_others() {
    for (heading, facts) in [("Live facts", facts::LIVE), ("Machine facts", facts::MACHINE)] {
        assert_eq!(listed("expressions.md", heading), facts.iter().map(|fact| fact.name).collect::<Vec<_>>());
    }
}
