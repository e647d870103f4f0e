//! What each function takes and gives.

use super::check::{common_kind, expect, unit_of};
use super::function::check_regex;
use super::{Expr, ExprNode, Function, ReadingClass};
use crate::model::diagnostic::{Mistake, Span};
use crate::model::unit::Unit;
use crate::model::value::{Kind, Value};

pub fn result_kind(function: Function, args: &[Expr], span: Span) -> Result<Kind, Mistake> {
    use Function::*;
    match (function, args) {
        (Count, [many]) => expect_many(many).map(|()| Kind::PLAIN),
        (Sum, [many]) if many.ranges_over(ReadingClass::Series) => {
            Err(Mistake::new(span, "a sum of samples grows with the number of rounds").help("use mean()"))
        }
        (Min | Max | Median | Mean | Sum, [many]) => many_numbers(many),
        (Percentile, [many, percent]) => {
            expect(percent, Kind::PLAIN)?;
            let outside = Mistake::new(percent.span, "a percentile lies between 0 and 100");
            match &percent.node {
                ExprNode::Literal(value) if value.as_f64() > Some(100.0) => return Err(outside),
                ExprNode::Literal(value) if value.as_f64().is_some_and(|share| share > 0.0 && share < 1.0) => {
                    let mistake = Mistake::new(percent.span, "a percentile is given in percent, not as a share of 1");
                    return Err(mistake.help("write 99 for the 99th, or `1 / 10` for a tenth of a percent"));
                }
                _ => {}
            }
            many_numbers(many)
        }
        (Min | Max, [_, _, ..]) => args.iter().try_for_each(|arg| unit_of(arg).map(drop)).and(common_kind(args)),
        (MaxAbsDiff | MaxUlpDiff, [_, _]) => match common_kind(args)? {
            Kind::PLAIN if args.iter().any(|arg| arg.ranges_over(ReadingClass::Buffer) || is_element(arg)) => {
                Ok(Kind::PLAIN)
            }
            _ => Err(Mistake::new(span, format!("{function}() compares a buffer with a buffer, a list or a number"))),
        },
        (IsNan, [number]) => unit_of(number).map(|_| Kind::Bool),
        (Known, [_]) => Ok(Kind::Bool),
        (If, [condition, branches @ ..]) if branches.len() == 2 => {
            expect(condition, Kind::Bool)?;
            let kind = common_kind(branches)?;
            branches.iter().try_for_each(|branch| expect(branch, kind)).map(|()| kind)
        }
        (Abs | Ceil | Floor, [number]) => unit_of(number).map(Kind::Number),
        (PcieRate | PcieLink, [generation, width]) => {
            expect(generation, Kind::PLAIN).and(expect(width, Kind::PLAIN))?;
            Ok(if function == PcieRate { Kind::Number(Unit::RATE) } else { Kind::Text })
        }
        (SlowestPcieLink, [rate]) => expect(rate, Kind::Number(Unit::RATE)).map(|()| Kind::Text),
        (Matches | Number, [text, pattern]) => {
            if !matches!(text.kind, Kind::Version | Kind::Error) {
                expect(text, Kind::Text)?;
            }
            expect(pattern, Kind::Text)?;
            if let ExprNode::Literal(Value::Text(written)) = &pattern.node {
                check_regex(written).map_err(|why| Mistake::new(pattern.span, why))?;
            }
            Ok(Kind::PLAIN)
        }
        _ => Err(Mistake::new(span, format!("wrong number of arguments for {function}()"))
            .help(format!("it is called as {function}({})", parameters(function)))),
    }
}

fn parameters(function: Function) -> &'static str {
    use Function::*;
    match function {
        Min | Max | Count | Median | Mean | Sum => "samples, buffer or list",
        Percentile => "samples, percent",
        MaxAbsDiff | MaxUlpDiff => "buffer, buffer",
        IsNan | Abs | Ceil | Floor | Known => "value",
        If => "condition, then, otherwise",
        PcieRate | PcieLink => "generation, width",
        SlowestPcieLink => "rate",
        Matches | Number => "text, regex",
    }
}

fn is_element(expr: &Expr) -> bool {
    matches!(expr.node, ExprNode::Index(_))
}

fn expect_many(expr: &Expr) -> Result<(), Mistake> {
    match (expr.ranges_over(ReadingClass::Series), expr.ranges_over(ReadingClass::Buffer)) {
        (true, true) => Err(Mistake::new(expr.span, "this mixes samples with the elements of a buffer")),
        (false, false) if !expr.is_list => {
            Err(Mistake::new(expr.span, "expected samples, a buffer or a list, found a single value")
                .help("only `.time`, `.wall` and `.rate` have samples"))
        }
        _ => Ok(()),
    }
}

fn many_numbers(expr: &Expr) -> Result<Kind, Mistake> {
    expect_many(expr)?;
    super::same_unit(expr, Kind::Number(expr.kind.unit())).map(|()| expr.kind)
}
