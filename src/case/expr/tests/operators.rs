use super::*;

#[test]
fn arithmetic_binds_as_in_mathematics() {
    gives(&[
        ("1 + 2 * 3", "7"),
        ("(1 + 2) * 3", "9"),
        ("10 - 4 - 3", "3"),
        ("24 / 4 / 2", "3"),
        ("7 / 2", "3.5"),
        ("7 % 4", "3"),
        ("2 ^ 3 ^ 2", "512"),
        ("2 ** 10", "1024"),
        ("-2 ^ 2", "-4"),
        ("2 ^ -1", "0.5"),
        ("3 × 4", "12"),
        ("1 << 4 + 1", "32"),
        ("1025 >> 2", "256"),
        ("- -3", "3"),
        ("+3 - -1.5", "4.5"),
        ("[10, 20, 30][1 + 1]", "30"),
    ]);
}

#[test]
fn whole_numbers_stay_exact_past_53_bits_and_never_wrap() {
    gives(&[("2 ^ 64 - 1", "18446744073709551615"), ("(1 << 60) / 2 + 1", "576460752303423489")]);
    all_true(&["2 ^ 60 + 1 > 2 ^ 60", "2 ^ 126 * 4 > 2 ^ 126", "1 << 200 > 0", "1 / 0 == inf"]);
}

#[test]
fn comparisons_are_right_at_the_bound() {
    all_true(&["1 < 2", "2 <= 2", "3 > 2", "2 >= 2", "2 == 2.0", "1 != 2", "'a' == \"a\"", "[1, 2] == [1, 2]"]);
    all_false(&["2 < 2", "3 <= 2", "2 > 2", "1 >= 2", "1 == 2", "2 != 2", "true == false", "[1, 2] == [1]"]);
}

#[test]
fn in_searches_a_list_and_is_also_a_name() {
    all_true(&["2 in [1, 2]", "3 not in [1, 2]", "not 3 in [1, 2]", "in + 1 == 5", "in in [4]"]);
    all_false(&["3 in [1, 2]", "2 not in [1, 2] and true", "1 in []"]);
}

#[test]
fn not_binds_before_and_before_or() {
    all_true(&["true or true and false", "not false and true", "not 1 > 2", "1 < 2 and 2 < 3"]);
    all_false(&["(true or true) and false", "not true and false", "false or false"]);
}

#[test]
fn an_unknown_reading_decides_nothing_but_may_not_matter() {
    all_unknown(&[
        "gpu.withheld > 1",
        "not gpu.withheld > 1",
        "true and gpu.withheld > 1",
        "gpu.withheld > 1 or false",
    ]);
    all_true(&["gpu.withheld > 1 or true", "true or gpu.withheld > 1"]);
    all_false(&["gpu.withheld > 1 and false", "known(gpu.withheld) and gpu.withheld > 1"]);
}

#[test]
fn a_fault_is_not_hidden_behind_an_unknown() {
    all_faults(&["gpu.withheld > 1 and a.unwritten[0] > 1", "a.unwritten[0] > 1 or gpu.withheld > 1"]);
}

#[test]
fn nan_never_slips_through_a_comparison() {
    let holders = [
        "a.holed[1]",
        "a.holed",
        "0 / 0",
        "1 % 0",
        "-a.holed[1]",
        "a.holed[1] ^ 0",
        "1 ^ a.holed[1]",
        "a.holed[1] * 0",
        "min(a.holed)",
        "max(a.holed)",
        "max(1, a.holed[1])",
        "min(a.holed[1], 1)",
        "sum(a.holed)",
        "mean(a.holed)",
        "median(a.holed)",
        "percentile(a.holed, 10)",
        "abs(a.holed[1])",
        "ceil(a.holed[1])",
        "count(a.holed > 0)",
        "max_abs_diff(a.holed, a.holed)",
        "max_ulp_diff(a.holed, a.holed)",
        "number('nan', '.+')",
    ];
    for holder in holders {
        for operator in ["<", "<=", ">", ">=", "==", "!="] {
            all_faults(&[&format!("{holder} {operator} 1"), &format!("not 1 {operator} {holder}")]);
        }
        all_faults(&[&format!("{holder} in [1]"), &format!("{holder} not in [1]")]);
    }
    all_faults(&["[0 / 0] == [1]", "slowest_pcie_link(0 B / 0 s)", "pcie_link(0 / 0, 16)"]);
    refused(&[("a.holed[1] == nan", "is_nan()")]);
}

#[test]
fn versions_compare_by_their_parts() {
    all_true(&[
        "host.cuda > 12.9",
        "host.cuda == 12.10",
        "host.cuda != 12.1",
        "13 > host.cuda",
        "host.cuda >= '12.10'",
        "host.driver > 580.65.06",
        "host.driver < 580.179",
        "host.cuda in [12.9, 12.10]",
    ]);
    refused(&[("host.cuda > 'new'", "not a version"), ("host.cuda + 1", "found a version")]);
}

#[test]
fn errors_are_read_in_any_spelling() {
    all_true(&[
        "a.k.error == CUDA_ERROR_ILLEGAL_ADDRESS",
        "a.k.error == cudaErrorIllegalAddress",
        "'cudaErrorIllegalAddress' == a.k.error",
        "a.k.error == 700",
        "a.k.error != none",
        "a.k.error != b.k.error",
        "a.k.error in [cudaErrorAssert, cudaErrorIllegalAddress]",
        "b.k.error == none",
        "b.k.error == cudaSuccess",
        "b.k.error == CUDA_SUCCESS",
        "b.k.error == 0",
    ]);
    refused(&[
        ("a.k.error == cudaErrorIllegalAdress", "did you mean `cudaErrorIllegalAddress`"),
        ("a.k.error != 'it failed'", "not a CUDA error"),
        ("a.k.error > none", "has no order"),
    ]);
}

#[test]
fn an_ending_is_a_word_even_where_a_param_has_its_name() {
    all_true(&["a.ending == timeout", "a.ending != completed", "a.ending in [crashed, timeout]"]);
    refused(&[("a.ending == crash", "did you mean `crashed`")]);
}

#[test]
fn habits_from_other_languages_are_explained() {
    refused(&[
        ("1 = 1", "`==`"),
        ("true && true", "`and`"),
        ("1 < 2 < 3", "cannot be chained"),
        ("1,5", "`1.5`"),
        ("side > 10%", "`0.1`"),
        ("a.stdout == ok", "in quotes"),
        ("'ok' in a.stdout", "matches("),
        ("a.stdout == “ok”", "straight quotes"),
        ("'open", "no closing quote"),
        ("(1 + 2", "expected `)`"),
        ("1 +", "the end of the expression"),
        ("1 2", "expected an operator"),
        ("1 and true", "true or false"),
        ("1 == [1]", "did you mean `in`"),
        ("side[0]", "only a buffer or a list"),
    ]);
}

#[test]
fn a_mistake_marks_its_own_part() {
    for (text, part) in
        [("1 + sid * 2", "sid"), ("1 + (mx(1))", "mx"), ("2 µs < 5 parsecs", "parsecs"), ("a.k.time > 3", "3")]
    {
        let span = checked(text).unwrap_err().span;
        assert_eq!(&text[span.start..span.end], part);
    }
}

#[test]
fn depth_and_length_have_limits() {
    let nested = |open: &str, close: &str, depth| format!("{}1{}", open.repeat(depth), close.repeat(depth));
    gives(&[(&nested("(", ")", 90), "1"), (&nested("1 + ", "", 90), "91")]);
    for (open, close) in [("(", ")"), ("[", "]"), ("abs(", ")"), ("-", ""), ("1 + ", ""), ("1 ^ ", ""), ("", "[0]")] {
        refused(&[(&nested(open, close, 2_000), "nest at most 100 deep")]);
    }
    refused(&[(&"1".repeat(20_000), "at most 16384 bytes"), (&format!("[{}]", "1,".repeat(6_000)), "5000 parts")]);
    refused(&[(&nested("a.k.error in [", "]", 30), "expected a CUDA error")]);
}

#[test]
fn each_meaning_has_one_spelling() {
    let spelled = |text| checked(text).unwrap().to_string();
    assert_eq!(spelled("count( (a.ramp)>2*side )"), "count(a.ramp > (2 * 4))");
    assert_ne!(spelled("sum(a.ramp - (2 - 1))"), spelled("sum(a.ramp - 2 - 1)"));
}

#[test]
fn only_cs_way_of_rounding_up_drops_its_remainder() {
    gives(&[
        ("(1000 + 255) / 256 * 256", "1024"),
        ("(side * 250 + 31) / 32", "32"),
        ("(10 + side - 1) / side", "3"),
        ("(10 + (side - 1)) / side", "3"),
        ("(4 + 2 - 1) / 2", "2"),
        ("(side + 1) / 2", "2.5"),
        ("(7 + side) / 5", "2.2"),
        ("(10 + 2) / 8", "1.5"),
        ("(0.5 + 3) / 4", "0.875"),
        ("(a.k.time / 1 s + 3) / 4", "1.5"),
    ]);
}
