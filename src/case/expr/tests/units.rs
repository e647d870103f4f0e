use super::*;
use crate::model::unit::SPELLINGS;

#[test]
fn numbers_are_written_as_in_most_languages() {
    gives(&[
        ("1e6", "1000000"),
        ("1E+3", "1000"),
        ("2.5e-1", "0.25"),
        ("1_000", "1000"),
        ("0xFF", "255"),
        ("0xffff_ffff_ffff_ffff", "18446744073709551615"),
        (".5", "0.5"),
        ("2.", "2"),
        ("010", "10"),
    ]);
    refused(&[("1e999", "too large"), ("1.0f", "the number alone"), ("3x", "the number alone"), ("1M", "`1e6`")]);
}

#[test]
fn every_unit_has_its_worth_with_or_without_a_space() {
    #[rustfmt::skip]
    let worths = [
        (Unit::BYTES, &[("B", 1.0), ("kB", 1e3), ("KB", 1e3), ("MB", 1e6), ("GB", 1e9), ("TB", 1e12)][..]),
        (Unit::BYTES, &[("KiB", 1024.0), ("MiB", 1048576.0), ("GiB", 1073741824.0), ("TiB", 1099511627776.0)]),
        (Unit::SECONDS, &[("ns", 1e-9), ("us", 1e-6), ("\u{b5}s", 1e-6), ("\u{3bc}s", 1e-6), ("ms", 1e-3)]),
        (Unit::SECONDS, &[("s", 1.0), ("min", 60.0)]),
        (Unit::HERTZ, &[("Hz", 1.0), ("kHz", 1e3), ("MHz", 1e6), ("GHz", 1e9)]),
        (Unit::WATTS, &[("W", 1.0)]),
        (Unit::RATE, &[("B/s", 1.0), ("MB/s", 1e6), ("GB/s", 1e9), ("GiB/s", 1073741824.0)]),
    ];
    for (unit, spellings) in worths {
        for (spelling, worth) in spellings {
            for text in [format!("2{spelling}"), format!("2 {spelling}"), format!("2.0\u{a0}{spelling}")] {
                assert_eq!(checked(&text).unwrap().kind, Kind::Number(unit), "{text}");
                assert_eq!(evaluated(&text).unwrap().as_f64(), Some(2.0 * worth), "{text}");
            }
        }
    }
    let tested: Vec<_> = worths.iter().flat_map(|(_, spellings)| *spellings).map(|(spelling, _)| spelling).collect();
    assert!(SPELLINGS.iter().all(|(spelling, ..)| tested.contains(&spelling)));
}

#[test]
fn a_quantity_is_the_same_in_any_multiple() {
    all_true(&[
        "4.1 MB == 4100000 B",
        "1.5 KiB == 1536 B",
        "0.1 ms == 100 us",
        "0.07 ms == 70000 ns",
        "1.5 min == 90 s",
    ]);
}

#[test]
fn a_time_converts_to_a_whole_number_of_ticks() {
    for ms in 1..200u64 {
        gives(&[
            (&format!("{ms} ms / 1 ns"), &format!("{ms}000000")),
            (&format!("{ms} ms * 1 GHz"), &format!("{ms}000000")),
        ]);
    }
    gives(&[("1 ms / 2 ms", "0.5")]);
}

#[test]
fn units_multiply_and_cancel() {
    let unit = |text| checked(text).unwrap().kind.unit();
    assert_eq!(unit("32 MiB / a.k.time"), Unit::RATE);
    assert_eq!(unit("10 MB / 5 GB/s"), Unit::SECONDS);
    assert_eq!(unit("a.k.time / b.k.time"), Unit::PLAIN);
    assert_eq!(unit("8 B/side"), Unit::BYTES);
    assert_eq!(unit("max(a.k.time) - abs(-1 ms)"), Unit::SECONDS);
}

#[test]
fn only_zero_and_fixed_sizes_go_without_a_unit() {
    all_true(&["a.k.time > 0", "1 KiB == 1024", "1 KiB + 1 == 1025 B"]);
    refused(&[
        ("a.k.time > 5", "as in `5 ms`"),
        ("a.k.time > 5 MB", "expected a time, found a size"),
        ("1 GB / a.k.time > 6", "as in `6 GB/s`"),
        ("1000 / a.k.time > 6 GB/s", "count in bytes"),
        ("slowdown > 3 ms", "expected a time"),
        ("1 ms + 1", "expected a time"),
        ("2 ms ^ 2", "plain number"),
        ("count(a.k.time) > 1 B", "expected a size"),
        ("[1 ms, 1 MB]", "found a size"),
        ("32 Mib", "did you mean `MiB`"),
        ("5 sec", "did you mean `s`"),
    ]);
}
