use super::*;
use crate::model::protocol::Word;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

#[rustfmt::skip]
const ATOMS: &[&str] = &[
    "0", "1", "-1", "2.5", "127", "1e308", "170141183460469231731687303715884105727", "inf", "(0 / 0)", "5 ms", "1 TiB",
    "true", "'a('", "1.2.3", "none", "[]", "a.k.time", "b.short.time", "b.never.time", "slowdown", "a.floats", "a.holed",
    "a.huge", "a.empty", "a.unwritten", "a.k.error", "a.ending", "a.stdout", "host.cuda", "gpu.withheld",
];

/// Well formed, so that most reach the checker and many the evaluator.
fn expression() -> impl Strategy<Value = String> {
    select(ATOMS).prop_map(String::from).prop_recursive(3, 8, 2, |inner| {
        let several = prop::collection::vec(inner.clone(), 1..4).prop_map(|items| items.join(", "));
        prop_oneof![
            4 => (inner.clone(), select(Operator::ALL), inner.clone()).prop_map(|(left, operator, right)| format!("({left} {operator} {right})")),
            4 => (select(Function::ALL), several.clone()).prop_map(|(function, args)| format!("{function}({args})")),
            1 => (select(&["-", "not "][..]), inner.clone()).prop_map(|(sign, operand)| format!("({sign}{operand})")),
            1 => (inner.clone(), inner).prop_map(|(target, index)| format!("{target}[{index}]")),
            1 => several.prop_map(|items| format!("[{items}]")),
        ]
    })
}

fn exercise(text: &str) {
    match checked(text) {
        Err(mistake) => assert!(text.get(mistake.span.start..mistake.span.end).is_some(), "{mistake:?}"),
        Ok(expr) => {
            if let (Ok(value), Kind::Bool, false) = (evaluate(&expr, &Fake), expr.kind, expr.is_list) {
                assert!(matches!(value, Value::Bool(_)), "{expr} gave {value}");
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn random_text_never_panics(text in r#"[-+*/%^<>=!()\[\],.'"\\ _0-9exBsµ×\u{a0}]{0,16}|.{0,12}"#) {
        exercise(&text);
    }

    #[test]
    fn random_expressions_never_panic(text in expression()) {
        exercise(&text);
    }
}
