use super::*;
use crate::case::schema;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "", " ", "\n", "\n  ", "\t", "- ", ": ", ", ", ",", "[", "]", "{", "}", "(", ")", "'", "\"", "#", "&x ", "*x", "<<: ", "!", "? ",
    "|\n", ">\n", "---\n", "%", "$", "$n", "$tmp", ".", "..", "null", "[]", "{}", "0", "-1", "0.5", "1e30", "2 ^ 64", "nan", "1 TiB",
    "5 ms", "é", "🚀", "\0", "\u{a0}", "\u{feff}", "main", "gpu", "steps", "repeat", "index", "as", "params", "variants", "device",
];

/// Reading may fail, but only with messages that can be shown.
fn exercise(source: &Source) {
    if let Err(mistakes) = Case::read(source, &[], &machine()) {
        assert!(!mistakes.is_empty() && mistakes.iter().all(|mistake| !mistake.message.is_empty()));
        rendered(&mistakes);
    }
}

fn valid_cases() -> Vec<Source> {
    // A case that is written out to many steps would take most of the time.
    let quick = Source::built_in().filter(|source| !source.text.contains("index:"));
    let indexed = "params: { n: 2 }\nsteps:\n  - { repeat: n, index: i, steps: [{ copy: a + i, to: b, stream: s$i }] }";
    [source(EXAMPLE), source(&completed(indexed))].into_iter().chain(quick).collect()
}

/// Replaces a word or a mark with a piece, or with another word of the same text.
fn mutate(text: &str, (at, other, piece): (Index, Index, Option<&str>)) -> String {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let parts =
        text.split_inclusive(|c| !is_word(c)).map(|part| part.split_at(part.trim_end_matches(|c| !is_word(c)).len()));
    let mut parts: Vec<&str> = parts.flat_map(<[&str; 2]>::from).filter(|part| !part.is_empty()).collect();
    let (at, other) = (at.index(parts.len()), *other.get(&parts));
    parts[at] = piece.unwrap_or(other);
    parts.concat()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn random_bytes_never_panic(bytes in prop::collection::vec(any::<u8>(), 0..40)) {
        exercise(&source(&encoding::decode(&bytes)));
    }

    #[test]
    fn random_yaml_never_panics(pieces in prop::collection::vec(select(PIECES), 0..12), key in select(schema::keys(schema::CASE))) {
        exercise(&source(&pieces.concat()));
        exercise(&source(&completed(&format!("{key}: {}", pieces.concat()))));
    }

    #[test]
    fn mutations_of_valid_cases_never_panic(
        valid in select(valid_cases()),
        changes in prop::collection::vec((any::<Index>(), any::<Index>(), prop::option::of(select(PIECES))), 1..4),
    ) {
        let text = changes.into_iter().fold(valid.text.clone(), |text, change| mutate(&text, change));
        exercise(&Source { text, ..valid });
    }
}
