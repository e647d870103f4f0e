//! Resolves names and checks kinds and units, so that a mistake shows when the case is read.

use super::parse::MAX_DEPTH;
use super::{Expr, Function, Nature, Node, Operator, Syntax, SyntaxKind, signature};
use crate::diagnostic::{Mistake, Span};
use crate::machine::Machine;
use crate::protocol::{Ending, Word, cuda_error};
use crate::unit::Unit;
use crate::value::{Kind, Value};

/// Figures are written into those that use them, which could double the size at each one.
const MAX_NODES: usize = 5_000;

pub trait Names {
    fn resolve(&self, name: &str, span: Span) -> Result<Expr, Mistake>;

    /// Why a buffer has no such element, if it has none.
    fn check_index(&self, _buffer: &str, _index: &Value) -> Result<(), String> {
        Ok(())
    }
}

pub fn check(syntax: &Syntax, names: &dyn Names) -> Result<Expr, Mistake> {
    let expr = bind(syntax, names)?;
    if depth(&expr) > 2 * MAX_DEPTH {
        return Err(Mistake::new(expr.span, "with its figures written out, this expression nests too deep"));
    }
    reject_loose_buffers(&expr)?;
    Ok(expr)
}

fn depth(expr: &Expr) -> usize {
    1 + expr.children().iter().map(depth).max().unwrap_or(0)
}

fn reject_loose_buffers(expr: &Expr) -> Result<(), Mistake> {
    match &expr.node {
        Node::Reading(name, Nature::Buffer) => {
            Err(Mistake::new(expr.span, format!("`{name}` is a whole buffer, where one value is needed"))
                .help(format!("take an element, `{name}[0]`, or use max_abs_diff, count, min, max or sum")))
        }
        _ if expr.reduces_buffers() => Ok(()),
        _ => expr.children().iter().try_for_each(reject_loose_buffers),
    }
}

fn bind(syntax: &Syntax, names: &dyn Names) -> Result<Expr, Mistake> {
    let span = syntax.span;
    let bind_all = |items: &[Syntax]| {
        let mut nodes = 0;
        let bound = items.iter().map(|item| {
            let expr = bind(item, names)?;
            nodes += expr.walk().len();
            let too_large = || Mistake::new(span, format!("written out, this has more than {MAX_NODES} parts"));
            if nodes > MAX_NODES { Err(too_large()) } else { Ok(expr) }
        });
        bound.collect::<Result<Vec<_>, _>>()
    };
    let expr = match &syntax.kind {
        SyntaxKind::Number(number, unit, _) => Expr::literal((*number).into(), Kind::Number(*unit)),
        SyntaxKind::Text(text) => Expr::literal(text.as_str().into(), Kind::Text),
        SyntaxKind::Name(name) if name == "true" || name == "false" => Expr::literal((name == "true").into(), Kind::Bool),
        SyntaxKind::Name(name) => names.resolve(name, span)?,
        SyntaxKind::List(items) => list(bind_all(items)?)?,
        SyntaxKind::Apply(operator, operands) if operator.is_comparison() => {
            comparison(*operator, &operands[0], &operands[1], names)?
        }
        SyntaxKind::Apply(operator, operands) => operation(*operator, bind_all(operands)?)?,
        SyntaxKind::Call(name, args) => {
            let name_span = Span::new(span.start, span.start + name.len());
            let unknown = || Mistake::new(name_span, format!("unknown function `{name}`")).suggest(name, Function::words());
            let function = Function::from_word(name).ok_or_else(unknown)?;
            let args = bind_all(args)?;
            scalar(signature::result_kind(function, &args, span)?, Node::Call(function, args))
        }
        SyntaxKind::Index(target, index) => {
            let (target, index) = (bind(target, names)?, bind(index, names)?);
            if !target.is_list && !matches!(target.node, Node::Reading(_, Nature::Buffer)) {
                return Err(Mistake::new(target.span, "only a buffer or a list has elements"));
            }
            expect(&index, Kind::PLAIN)?;
            if let (Node::Reading(buffer, _), Ok(at)) = (&target.node, super::evaluate(&index, &Machine::default())) {
                names.check_index(buffer, &at).map_err(|why| Mistake::new(index.span, why))?;
            }
            scalar(target.kind, Node::Index(vec![target, index]))
        }
    };
    Ok(placed(expr, span, matches!(syntax.kind, SyntaxKind::Name(_))))
}

/// What a name stands for was written elsewhere; here all of it lies at the name.
fn placed(mut expr: Expr, span: Span, throughout: bool) -> Expr {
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

fn scalar(kind: Kind, node: Node) -> Expr {
    Expr { node, kind, is_list: false, span: Span::default() }
}

fn list(items: Vec<Expr>) -> Result<Expr, Mistake> {
    let kind = common_kind(&items)?;
    Ok(Expr { node: Node::List(items), kind, is_list: true, span: Span::default() })
}

pub(super) fn common_kind(exprs: &[Expr]) -> Result<Kind, Mistake> {
    let with_unit = exprs.iter().find(|expr| expr.kind != Kind::PLAIN);
    let Some(model) = with_unit.or(exprs.first()) else { return Ok(Kind::PLAIN) };
    exprs.iter().try_for_each(|expr| same_unit(expr, model.kind))?;
    Ok(model.kind)
}

/// Zero needs no unit, and a plain number that the author fixed may stand for bytes.
pub fn same_unit(expr: &Expr, wanted: Kind) -> Result<(), Mistake> {
    let is_zero = matches!(&expr.node, Node::Literal(value) if value.as_f64() == Some(0.0));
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
        (Kind::Number(Unit::HERTZ), Kind::Number(Unit::RATE)) => mistake.help("count in bytes, as in `n * 4 B`"),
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
            Operator::Power => operands.iter().try_for_each(|operand| expect(operand, Kind::PLAIN)).map(|()| Kind::PLAIN)?,
            Operator::ShiftLeft | Operator::ShiftRight => expect(&operands[1], Kind::PLAIN).map(|()| operands[0].kind)?,
            _ => common_kind(&operands)?,
        }
    };
    Ok(scalar(kind, Node::Apply(operator, operands)))
}

/// An error, an ending or a version on one side tells how to read the other.
fn comparison(operator: Operator, left: &Syntax, right: &Syntax, names: &dyn Names) -> Result<Expr, Mistake> {
    let has_vocabulary = |expr: &Expr| matches!(expr.kind, Kind::Error | Kind::Ending | Kind::Version);
    let operands = match (bind(left, names), bind(right, names)) {
        (Ok(model), other) if has_vocabulary(&model) => {
            let other = read_as(model.kind, right, other, names)?;
            vec![model, other]
        }
        (other, Ok(model)) if has_vocabulary(&model) => vec![read_as(model.kind, left, other, names)?, model],
        (left, right) => vec![left?, right?],
    };
    let (left, right) = (&operands[0], &operands[1]);
    let kind = common_kind(&operands)?;
    let is_many = |expr: &Expr| expr.is_list || expr.ranges_over(Nature::Buffer);
    if operator == Operator::In && (left.is_list || !right.is_list) {
        return Err(Mistake::new(right.span, "`in` takes one value on its left and a list on its right"));
    }
    if operator != Operator::In && (left.is_list || right.is_list) && !(is_many(left) && is_many(right)) {
        return Err(Mistake::new(left.span.to(right.span), "a list is compared with a single value").help("did you mean `in`?"));
    }
    if operator.is_ordering() && !matches!(kind, Kind::Number(_) | Kind::Version) {
        return Err(Mistake::new(left.span, format!("{} has no order", kind.describe())).help("compare it with `==` or `!=`"));
    }
    Ok(scalar(Kind::Bool, Node::Apply(operator, operands)))
}

fn read_as(kind: Kind, syntax: &Syntax, bound: Result<Expr, Mistake>, names: &dyn Names) -> Result<Expr, Mistake> {
    let span = syntax.span;
    let word = match (&syntax.kind, &bound) {
        (SyntaxKind::List(items), _) => {
            let items = items.iter().map(|item| read_as(kind, item, bind(item, names), names));
            return Ok(placed(list(items.collect::<Result<_, _>>()?)?, span, false));
        }
        (SyntaxKind::Number(_, Unit::PLAIN, digits), _) if kind == Kind::Version => digits.clone(),
        (SyntaxKind::Name(name), Err(_)) if kind != Kind::Version && !name.contains('.') => name.clone(),
        (_, Ok(Expr { node: Node::Literal(Value::Text(text)), .. })) => text.clone(),
        _ => return bound,
    };
    let word = match kind {
        Kind::Error => cuda_error::canonical(&word).ok_or_else(|| {
            let spellings = cuda_error::spellings().map(|(spelling, _)| spelling);
            Mistake::new(span, format!("`{word}` is not a CUDA error")).suggest(&word, spellings)
        })?,
        Kind::Ending if Ending::from_word(&word).is_none() => {
            return Err(Mistake::new(span, format!("`{word}` is not an ending")).suggest(&word, Ending::words()));
        }
        Kind::Version if !word.starts_with(|c: char| c.is_ascii_digit()) => {
            return Err(Mistake::new(span, format!("`{word}` is not a version")));
        }
        _ => word,
    };
    Ok(placed(Expr::literal(word.into(), kind), span, false))
}
