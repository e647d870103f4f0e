//! Holds the fast paths to the rules for single values.

use super::*;
use crate::model::protocol::Word;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

/// The buffers `v.a` and `v.b`.
#[derive(Clone, Debug)]
struct Pair([Stored; 2]);

#[derive(Clone, Debug)]
struct Stored(Element, Vec<u8>);

impl Elements for Stored {
    fn len(&self) -> u64 {
        self.1.len() as u64 / self.0.size()
    }

    fn read(&self, range: Range<u64>) -> Evaluated<Numbers> {
        Ok(self.0.unpack(&self.1[(range.start * self.0.size()) as usize..(range.end * self.0.size()) as usize]))
    }

    fn element(&self) -> Element {
        self.0
    }
}

impl Names for Pair {
    fn resolve(&self, name: &str, span: Span) -> Result<Expr, Mistake> {
        let is_known = name.starts_with("v.");
        is_known.then(|| Expr::reading(name, ReadingClass::Buffer, Kind::PLAIN)).ok_or(Mistake::new(span, "unknown"))
    }
}

impl Scope for Pair {
    fn value(&self, name: &str) -> Evaluated {
        panic!("{name} is a whole buffer")
    }

    fn elements(&self, name: &str) -> Evaluated<Rc<dyn Elements>> {
        Ok(Rc::new(self.buffer(name).clone()))
    }
}

impl Pair {
    fn buffer(&self, name: &str) -> &Stored {
        &self.0[usize::from(name == "v.b")]
    }

    /// The expression at each index, from single values alone.
    fn each(&self, expr: &Expr) -> Evaluated<Vec<Value>> {
        let len = self.0[0].len() as usize;
        if !expr.ranges_over(ReadingClass::Buffer) {
            return Ok(vec![evaluate(expr, self)?; len]);
        }
        if let Some(Stored(element, bytes)) = expr.as_reading(ReadingClass::Buffer).map(|name| self.buffer(name)) {
            return Ok(element.decode_all(bytes).into_iter().map(Value::from).collect());
        }
        let inputs = expr.children().iter().map(|child| self.each(child)).collect::<Evaluated<Vec<_>>>()?;
        let apply = |at: usize| match (&expr.node, Vec::from_iter(inputs.iter().map(|input| &input[at]))) {
            (ExprNode::Apply(operator, operands), row) => operator.apply(&row, operands[0].kind),
            (ExprNode::Call(function, _), row) => function.apply(&row),
            _ => panic!("{expr} has no elements"),
        };
        (0..len).map(apply).collect()
    }

    fn reduce_plainly(&self, expr: &Expr) -> Evaluated {
        let ExprNode::Call(function, args) = &expr.node else { panic!("{expr} is no call") };
        let values = self.each(&args[0])?;
        let numbers = |values: &[Value]| Vec::from_iter(values.iter().filter_map(Value::number));
        let add = |sum, next| Operator::Add.calculate(sum, next);
        match function.to_string().as_str() {
            "count" => Ok((values.iter().filter(|value| **value != Value::Bool(false)).count() as u64).into()),
            "sum" => numbers(&values).into_iter().try_fold(Number::Int(0), add).map(Value::from),
            "min" | "max" => values.iter().try_fold(&values[0], |best, next| function.pick(best, next)).cloned(),
            name => {
                let formats = expr.readings().filter_map(|(name, _)| self.buffer(name).0.float());
                let format = formats.min_by_key(|format| format.digits).or(Element::F64.float()).unwrap();
                let rank = |float: f64| i128::from((format.encode)(float.abs())) * float.signum() as i128;
                let pairs = numbers(&values).into_iter().zip(numbers(&self.each(&args[1])?));
                let differences = pairs.enumerate().map(|(at, (a, b))| match (a, b, a.as_f64(), b.as_f64()) {
                    (Number::Int(a), Number::Int(b), ..) => Ok(a.abs_diff(b) as f64),
                    (.., x, y) if x.is_nan() && y.is_nan() => {
                        Err(NoValue::Fault(format!("{} and {} are both NaN at element {at}", args[0], args[1])))
                    }
                    (.., x, y) if x.is_nan() || y.is_nan() => Ok(f64::INFINITY),
                    (.., x, y) if x == y => Ok(0.0),
                    (.., x, y) if name == "max_abs_diff" => Ok((x - y).abs()),
                    (.., x, y) => Ok(rank(x).abs_diff(rank(y)) as f64),
                });
                Ok(differences.collect::<Evaluated<Vec<_>>>()?.into_iter().fold(0.0, f64::max).into())
            }
        }
    }

    /// Compared as text, where NaN equals NaN, the zeros differ, and 1 is not 1.0.
    fn assert_agreement(&self, text: &str) {
        let expr = check(&parse(text).unwrap(), self).unwrap();
        if expr.reduces_buffers() {
            assert_eq!(format!("{:?}", evaluate(&expr, self)), format!("{:?}", self.reduce_plainly(&expr)), "{text}");
        }
    }
}

fn stored(element: Element, bits: impl IntoIterator<Item = u64>) -> Stored {
    let bytes = |bits: u64| bits.to_le_bytes().into_iter().take(element.size() as usize);
    Stored(element, bits.into_iter().flat_map(bytes).collect())
}

/// Small values, which often tie, and those at the edges of the type and of each lane.
fn buffer(len: usize) -> impl Strategy<Value = Stored> {
    (select(Element::ALL), 0..4u32).prop_flat_map(move |(element, wildness)| {
        let encoded = move |number: Number| element.bits(number);
        let bits = prop_oneof![
            4 => (-3..4i32).prop_map(Number::from).prop_map(encoded),
            1 => select(&[0.0, -0.0, 0.1, -2.5][..]).prop_map(Number::from).prop_map(encoded),
            wildness => (select(&[7, 8, 15, 16, 31, 32, 50, 51, 53, 63][..]), -1..2i128).prop_map(move |(bit, off)| encoded(Number::Int((1 << bit) + off))),
            wildness => any::<u64>(),
            wildness / 3 => select(&[f64::NAN, f64::INFINITY, f64::NEG_INFINITY][..]).prop_map(Number::from).prop_map(encoded),
        ];
        prop::collection::vec(bits, len).prop_map(move |bits| stored(element, bits))
    })
}

#[rustfmt::skip]
const CONSTANTS: &[&str] = &[
    "0", "1", "(-1)", "2", "0.0", "0.5", "32767", "(-32768)", "(-2 ^ 31)", "(2 ^ 53 + 1)", "(-2 ^ 63)", "(2 ^ 126)",
    "(-2 ^ 126 - 2 ^ 126)", "inf", "(0 / 0)",
];

fn number() -> impl Strategy<Value = String> {
    let leaf = prop_oneof![2 => select(&["v.a", "v.b"][..]), 1 => select(CONSTANTS)].prop_map(String::from);
    leaf.prop_recursive(3, 6, 2, |inner| {
        let binary = &["+", "-", "*", "+", "-", "*", "/", "%", "^", "<<", ">>"][..];
        let calls =
            &["abs(X)", "(-X)", "ceil(X)", "floor(X)", "min(X, Y)", "max(X, Y)", "(X ^ 2)", "(X * 7 ms / 1 us)"][..];
        prop_oneof![
            (inner.clone(), select(binary), inner.clone()).prop_map(|(x, operator, y)| format!("({x} {operator} {y})")),
            (select(calls), inner.clone(), inner).prop_map(|(call, x, y)| call.replace('X', &x).replace('Y', &y)),
        ]
    })
}

#[rustfmt::skip]
const REDUCTIONS: &[&str] = &[
    "count(X == Y)", "count(X != Y)", "count(X < Y)", "count(X <= Y)", "count(X > Y)", "count(X >= Y)",
    "count(X > 0 and not Y > 1)", "count(X > 0 or Y < 1)", "count((X > 0) == (Y > 0))", "count(is_nan(X))",
    "count(X in [1, 0.5, 2 ^ 63])", "count(X)", "min(X)", "max(X)", "sum(X)",
    "max_abs_diff(X + v.a * 0, Y)", "max_abs_diff(v.a, Y)", "max_ulp_diff(v.a, Y)",
];

fn assert_every_reduction_agrees(pair: &Pair, x: &str, y: &str) {
    REDUCTIONS.iter().for_each(|text| pair.assert_agreement(&text.replace('X', x).replace('Y', y)));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_reduction_gives_what_single_values_give(
        (a, b) in (1..20usize).prop_flat_map(|len| (buffer(len), buffer(len))),
        x in prop_oneof![1 => Just("v.a".to_string()), 3 => number()],
        y in prop_oneof![1 => Just("v.b".to_string()), 3 => number()],
    ) {
        let x = if x.contains("v.") { x } else { format!("({x} - v.a)") };
        assert_every_reduction_agrees(&Pair([a, b]), &x, &y);
    }
}

/// The first chunk of `v.a / v.b` is whole, the second mixed, and the third floats.
#[test]
fn a_reduction_carries_over_chunks_of_different_lanes() {
    let a = stored(Element::I32, (0..LONG).map(|at| if at < 20_000 { 3 * at } else { 3 * at + 1 }));
    let pair = Pair([a, stored(Element::U8, (0..LONG).map(|_| 3))]);
    for text in ["sum(X)", "min(X)", "max(X)", "count(X > 9)", "max_abs_diff(X, v.a)", "sum(v.a * v.a)"] {
        pair.assert_agreement(&text.replace('X', "v.a / v.b"));
    }
}

#[test]
fn of_equal_zeros_min_keeps_the_first_and_max_the_last() {
    let zeros = stored(Element::F32, (0..LONG).map(|at| u64::from(at == 0 || at == LONG - 1) << 31));
    let pair = Pair([zeros.clone(), zeros]);
    ["min(v.a)", "max(v.a)", "min(-v.a)", "max(-v.a)", "sum(-v.a)"].iter().for_each(|text| pair.assert_agreement(text));
}
