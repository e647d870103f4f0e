//! Resolves names and checks kinds and units, so that a mistake shows when the case is read.

use super::parse::MAX_DEPTH;
use super::{Expr, ExprNode, Function, Operator, ReadingClass, Syntax, SyntaxKind, comparison, idiom, signature};
use crate::model::diagnostic::{Mistake, Span};
use crate::model::machine::Machine;
use crate::model::protocol::{Element, Word};
use crate::model::unit::Unit;
use crate::model::value::{Kind, Value};

/// Figures are written into those that use them, which could double the size at each one.
const MAX_NODES: usize = 5_000;

pub trait Names {
    fn resolve(&self, name: &str, span: Span) -> Result<Expr, Mistake>;

    /// Why a buffer has no such element, if it has none.
    fn check_index(&self, _buffer: &str, _index: &Value) -> Result<(), String> {
        Ok(())
    }

    fn element(&self, _buffer: &str) -> Option<Element> {
        None
    }

    /// A param's digits as written, which matter where it turns out to be a version.
    fn spelling(&self, _name: &str) -> Option<String> {
        None
    }
}

pub fn check(syntax: &Syntax, names: &dyn Names) -> Result<Expr, Mistake> {
    let expr = bind(syntax, names)?;
    if depth(&expr) > 2 * MAX_DEPTH {
        return Err(Mistake::new(expr.span, "with its figures written out, this expression nests too deep"));
    }
    if expr.walk().len() > MAX_NODES {
        let message = format!("with its figures written out, an expression may have at most {MAX_NODES} parts");
        return Err(Mistake::new(expr.span, message));
    }
    reject_loose_buffers(&expr, false)?;
    Ok(expr)
}

fn depth(expr: &Expr) -> usize {
    1 + expr.children().iter().map(depth).max().unwrap_or(0)
}

/// `reduced` tells whether something around the expression makes one value of its elements.
fn reject_loose_buffers(expr: &Expr, reduced: bool) -> Result<(), Mistake> {
    let children = expr.children();
    let reducing = match &expr.node {
        ExprNode::Reading(name, ReadingClass::Buffer) if !reduced => {
            return Err(Mistake::new(expr.span, format!("`{name}` is a whole buffer, where one value is needed"))
                .help(format!("take an element, `{name}[0]`, or use max_abs_diff, count, min, max or sum")));
        }
        ExprNode::Apply(operator, _) if reduced || operator.is_comparison() => children.len(),
        ExprNode::Call(function, _) if reduced && function.is_elementwise(children.len()) => children.len(),
        ExprNode::Call(Function::MaxAbsDiff | Function::MaxUlpDiff, _) => 2,
        ExprNode::Call(Function::Known, _) => usize::from(matches!(children[0].node, ExprNode::Reading(..))),
        ExprNode::Call(function, _) if *function == Function::IsNan || function.is_aggregate(children.len()) => 1,
        ExprNode::Index(_) => 1,
        _ => 0,
    };
    // Elsewhere a comparison stands for one truth, and whatever is inside it is its own affair.
    let by_element = |child: &Expr| child.ranges_over(ReadingClass::Buffer) && (reduced || expr.reduces_buffers());
    let paired = &children[..reducing];
    if paired.iter().any(by_element) && paired.iter().any(|child| child.ranges_over(ReadingClass::Series)) {
        return Err(Mistake::new(expr.span, "this mixes samples with the elements of a buffer"));
    }
    children
        .iter()
        .enumerate()
        .try_for_each(|(at, child)| reject_loose_buffers(child, at < reducing && by_element(child)))
}

pub(super) fn bind(syntax: &Syntax, names: &dyn Names) -> Result<Expr, Mistake> {
    let span = syntax.span;
    let bind_all = |items: &[Syntax]| items.iter().map(|item| bind(item, names)).collect::<Result<Vec<_>, _>>();
    let expr = match &syntax.kind {
        SyntaxKind::Number(number, unit, _) => Expr::literal((*number).into(), Kind::Number(*unit)),
        SyntaxKind::Text(text) => Expr::literal(text.as_str().into(), Kind::Text),
        SyntaxKind::Name(name) if name == "true" || name == "false" => {
            Expr::literal((name == "true").into(), Kind::Bool)
        }
        SyntaxKind::Name(name) => names.resolve(name, span).or_else(|unknown| match name.to_lowercase().as_str() {
            "inf" | "infinity" => Ok(Expr::literal(f64::INFINITY.into(), Kind::PLAIN)),
            "nan" => Err(unknown.help("nothing compares with NaN: ask with is_nan()")),
            _ => Err(unknown),
        })?,
        SyntaxKind::List(items) => list(bind_all(items)?)?,
        SyntaxKind::Apply(operator, operands) if operator.is_comparison() => {
            comparison::bind(*operator, &operands[0], &operands[1], names)?
        }
        SyntaxKind::Apply(operator, operands) => idiom::round_as_c(syntax, operation(*operator, bind_all(operands)?)?),
        SyntaxKind::Call(name, written) => {
            let name_span = Span::new(span.start, span.start + name.len());
            let function = Function::from_word(name).ok_or_else(|| unknown_function(name, name_span))?;
            let mut args = bind_all(written)?;
            match (function, args.as_mut_slice()) {
                (Function::MaxAbsDiff | Function::MaxUlpDiff, [left, right]) => {
                    comparison::match_precision(left, right, names)
                }
                (_, [many, ..]) if function.is_aggregate(written.len()) => super::samples::settle(&written[0], many)?,
                _ => {}
            }
            scalar(signature::result_kind(function, &args, span)?, ExprNode::Call(function, args))
        }
        SyntaxKind::Index(target, index) => {
            let (target, index) = (bind(target, names)?, bind(index, names)?);
            if !target.is_list && !matches!(target.node, ExprNode::Reading(_, ReadingClass::Buffer)) {
                return Err(Mistake::new(target.span, "only a buffer or a list has elements"));
            }
            expect(&index, Kind::PLAIN)?;
            if let (ExprNode::Reading(buffer, _), Ok(at)) = (&target.node, super::evaluate(&index, &Machine::default()))
            {
                names.check_index(buffer, &at).map_err(|why| Mistake::new(index.span, why))?;
            }
            scalar(target.kind, ExprNode::Index(vec![target, index]))
        }
    };
    Ok(placed(expr, span, matches!(syntax.kind, SyntaxKind::Name(_))))
}

fn unknown_function(name: &str, span: Span) -> Mistake {
    let mistake = Mistake::new(span, format!("unknown function `{name}`"));
    match name {
        "sqrt" | "pow" => mistake.help("write a power with `^`, as in `x ^ 0.5`"),
        "round" => mistake.help("write `floor(x + 0.5)`"),
        "dim3" => mistake.help("write a list, as in `[16, 16]`"),
        "len" => mistake.help("did you mean `count`?"),
        "std" | "stdev" | "stddev" => mistake.help("for a spread, write `percentile(x, 90) - percentile(x, 10)`"),
        _ => mistake.suggest(name, Function::words()),
    }
}

/// What a name stands for was written elsewhere; here all of it lies at the name.
pub(super) fn placed(mut expr: Expr, span: Span, throughout: bool) -> Expr {
    fn spread(expr: &mut Expr, span: Span) {
        expr.span = span;
        expr.children_mut().iter_mut().for_each(|child| spread(child, span));
    }
    expr.span = span;
    if throughout {
        spread(&mut expr, span);
    }
    expr
}

pub(super) fn scalar(kind: Kind, node: ExprNode) -> Expr {
    Expr { node, kind, is_list: false, span: Span::default() }
}

pub(super) fn list(items: Vec<Expr>) -> Result<Expr, Mistake> {
    let kind = common_kind(&items)?;
    Ok(Expr { node: ExprNode::List(items), kind, is_list: true, span: Span::default() })
}

pub(super) fn common_kind(exprs: &[Expr]) -> Result<Kind, Mistake> {
    let with_unit = exprs.iter().find(|expr| expr.kind != Kind::PLAIN);
    let Some(model) = with_unit.or(exprs.first()) else { return Ok(Kind::PLAIN) };
    exprs.iter().try_for_each(|expr| same_unit(expr, model.kind))?;
    Ok(model.kind)
}

/// Zero needs no unit, and a plain number that the author fixed may stand for bytes.
pub fn same_unit(expr: &Expr, wanted: Kind) -> Result<(), Mistake> {
    let is_zero = matches!(&expr.node, ExprNode::Literal(value) if value.as_f64() == Some(0.0));
    let adapts = match wanted {
        Kind::Number(unit) => is_zero || (unit == Unit::BYTES && expr.is_constant()),
        _ => false,
    };
    if expr.kind == wanted || (expr.kind == Kind::PLAIN && adapts) {
        return Ok(());
    }
    let mistake = Mistake::new(expr.span, format!("expected {}, found {}", wanted.describe(), expr.kind.describe()));
    Err(match (expr.kind, wanted) {
        (Kind::PLAIN, Kind::Number(Unit::SECONDS)) => mistake.help("give it a unit, as in `5 ms`"),
        (Kind::PLAIN, Kind::Number(Unit::RATE)) => mistake.help("give it a unit, as in `6 GB/s`"),
        (Kind::PLAIN, Kind::Number(Unit::HERTZ)) => mistake.help("give it a unit, as in `1500 MHz`"),
        (Kind::Number(Unit::BYTES), Kind::Number(Unit::RATE)) => mistake.help("write it per second, as in `6 GB/s`"),
        (Kind::Number(Unit::HERTZ), Kind::Number(Unit::RATE))
        | (Kind::Number(Unit::RATE), Kind::Number(Unit::HERTZ)) => mistake.help("count in bytes, as in `n * 4 B`"),
        _ => mistake,
    })
}

pub(super) fn expect(expr: &Expr, wanted: Kind) -> Result<(), Mistake> {
    if expr.is_list {
        return Err(Mistake::new(expr.span, format!("expected {}, found a list", wanted.describe())));
    }
    same_unit(expr, wanted)
}

pub(super) fn unit_of(expr: &Expr) -> Result<Unit, Mistake> {
    expect(expr, Kind::Number(expr.kind.unit())).map(|()| expr.kind.unit())
}

fn operation(operator: Operator, operands: Vec<Expr>) -> Result<Expr, Mistake> {
    let kind = if operator.is_logic() {
        operands.iter().try_for_each(|operand| expect(operand, Kind::Bool))?;
        Kind::Bool
    } else {
        let units = operands.iter().map(unit_of).collect::<Result<Vec<_>, _>>()?;
        match operator {
            Operator::Multiply => Kind::Number(units[0].times(units[1])),
            Operator::Divide => Kind::Number(units[0].per(units[1])),
            Operator::Power => {
                operands.iter().try_for_each(|operand| expect(operand, Kind::PLAIN)).map(|()| Kind::PLAIN)?
            }
            Operator::ShiftLeft | Operator::ShiftRight => {
                expect(&operands[1], Kind::PLAIN).map(|()| operands[0].kind)?
            }
            _ => common_kind(&operands)?,
        }
    };
    Ok(scalar(kind, ExprNode::Apply(operator, operands)))
}
