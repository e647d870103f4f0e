//! Files as people save them.

use super::*;

const CLEAN: &str = "\
title: Café 🚀
kernel: k.cu
cause: |
  Two
  lines.
buffers:
  x: { type: f32, len: 32 MiB }
  y: { type: f32, len: 1000000 }
steps:
  - { launch: k, args: [x, 1000], as: k }
symptom: main.k.time > 5 us
expected: any
";

/// Everything that decides what is run and how it is judged.
fn meaning(file: &str, bytes: &[u8]) -> String {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "k.cu", "");
    let case = accepted(&Source::open(&write(folder.path(), file, bytes)).unwrap(), &[], &machine());
    let Variant { job, arguments, .. } = &case.variants[0];
    let arguments = Vec::from_iter(arguments[0].items.iter().map(|(written, _)| written));
    format!("{} {:?} {job:?} {arguments:?} {}", case.name(), case.description, case.symptom[0].expr)
}

#[test]
fn encodings_and_line_endings_make_no_difference() {
    let clean = meaning("case.yaml", CLEAN.as_bytes());
    for text in [CLEAN.to_string(), format!("\u{feff}{CLEAN}")] {
        for ending in ["\n", "\r\n", "\r"] {
            let text = text.replace('\n', ending);
            let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
            for bytes in [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), text.clone().into_bytes()] {
                assert_eq!(meaning("case.yml", &bytes), clean);
            }
        }
    }
    let (before, after) = CLEAN.split_once('é').unwrap();
    assert_eq!(meaning("case.yaml", &[before.as_bytes(), b"\xe9", after.as_bytes()].concat()), clean);
}

#[test]
fn spellings_make_no_difference() {
    let clean = meaning("case.yaml", CLEAN.as_bytes());
    for (written, instead) in [
        ("32 MiB", "32MiB"),
        ("32 MiB", "'32 MiB'"),
        ("5 us", "5 µs"),
        ("5 us", "5μs"),
        ("1000000", "1e6"),
        ("1000]", "1_000]"),
        ("title", "---\ntitle"),
        ("any\n", "any\n...\n"),
        ("any\n", "any\t# µ\n\n"),
        ("  - {", "- {"),
        (
            "  x: { type: f32, len: 32 MiB }\n  y: { type: f32,",
            "  x: &floats { type: f32, len: 32 MiB }\n  y: { <<: *floats,",
        ),
        ("buffers:\n  x: { type: f32,", "x-types: [&f { type: f32 }, &u { type: u8 }]\nbuffers:\n  x: { <<: [*f, *u],"),
    ] {
        assert!(CLEAN.contains(written));
        assert_eq!(meaning("case.yaml", CLEAN.replace(written, instead).as_bytes()), clean, "{instead}");
    }
}

#[test]
fn columns_count_characters_after_any_text() {
    let text = completed("cause: |\n  é🚀\n# ü\nfix: \"ß\"\nsymptom: 5 µs < lost");
    let place = Case::read(&source(&text), &[], &machine()).unwrap_err().remove(0).place.unwrap();
    assert_eq!((&*place.text, place.column, place.length), ("symptom: 5 µs < lost", 17, 4));
}

#[test]
fn what_is_ambiguous_names_its_cause() {
    refused(&[
        ("params:\n\tn: 1", "a tab"),
        ("params:\n  n: 1\n\tm: 2", "a tab"),
        ("params:\n\u{a0}\u{a0}n: 1", "no-break space"),
        ("samples: 1,5", "`1.5`"),
        ("symptom: main.k.time > 2,500 ms", "`1_500`"),
        ("symptom: [main.k.time > 1,5 ms]", "`1.5`"),
        ("params: { n: 1,000,000 }\nsamples: n", "`1_500`"),
        ("params:\n  n: 1,5\nsamples: n", "`1.5`"),
        ("symptom: [max(1, 2, 3) > min(1, 2), true]", "in quotes"),
        ("figures: { x: max(1, 2) }\nsymptom: x > 1", "in quotes"),
        ("steps: [{ launch: k<int, 4>, as: k }]", "in quotes"),
        ("params: { n:1 }", "space after the colon"),
        ("title: Bug: slow", "in quotes"),
        ("symptom:\n  - matches(main.stdout, \"a: b\") > 0", "in quotes"),
        ("rounds: 1\nrounds: 2", "duplicate key"),
        ("---\ntitle: again", "second document"),
    ]);
    has_one_mistake(&source("# nothing\n"), "empty");
}
