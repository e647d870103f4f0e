//! Tokens to a tree, by precedence climbing.

use super::Operator;
use super::lex::{Token, tokens};
use crate::model::diagnostic::{Mistake, Span};
use crate::model::protocol::Word;
use crate::model::unit::Unit;
use crate::model::value::Number;

/// Bounds the recursion of everything that walks an expression.
pub const MAX_DEPTH: usize = 100;
const MAX_BYTES: usize = 16 << 10;

#[derive(Clone, Debug, PartialEq)]
pub struct Syntax {
    pub kind: SyntaxKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SyntaxKind {
    Number(Number, Unit, String),
    Text(String),
    Name(String),
    List(Vec<Syntax>),
    Apply(Operator, Vec<Syntax>),
    Call(String, Vec<Syntax>),
    Index(Box<Syntax>, Box<Syntax>),
}

pub fn parse(text: &str) -> Result<Syntax, Mistake> {
    if text.len() > MAX_BYTES {
        return Err(Mistake::new(Span::new(0, 1), format!("an expression may have at most {MAX_BYTES} bytes")));
    }
    let mut parser = Parser { tokens: tokens(text)?, at: 0 };
    let tree = parser.expression(0, 0)?;
    match parser.peek() {
        Token::End => Ok(tree),
        Token::Symbol(",") => Err(Mistake::new(parser.span(), "this comma is ambiguous")
            .help("write `1.5` for a fraction, `1_500` for thousands, and `[1, 5]` for a list")),
        Token::Number(..) | Token::Text(_) | Token::Name(_) | Token::Symbol(_) => {
            Err(Mistake::new(parser.span(), "expected an operator or the end of the expression"))
        }
    }
}

struct Parser {
    /// Ends in `Token::End`, which is never passed.
    tokens: Vec<(Token, Span)>,
    at: usize,
}

impl Parser {
    fn peek(&self) -> &Token {
        &self.tokens[self.at].0
    }

    fn span(&self) -> Span {
        self.tokens[self.at].1
    }

    fn span_since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at - 1].1)
    }

    fn eat(&mut self, symbol: &'static str) -> bool {
        let found = *self.peek() == Token::Symbol(symbol);
        self.at += usize::from(found);
        found
    }

    fn close(&mut self, symbol: &'static str) -> Result<(), Mistake> {
        if self.eat(symbol) { Ok(()) } else { Err(Mistake::new(self.span(), format!("expected `{symbol}`"))) }
    }

    fn deeper(&self, depth: usize) -> Result<usize, Mistake> {
        if depth >= MAX_DEPTH {
            return Err(Mistake::new(self.span(), format!("an expression may nest at most {MAX_DEPTH} deep")));
        }
        Ok(depth + 1)
    }

    fn expression(&mut self, min_precedence: u8, depth: usize) -> Result<Syntax, Mistake> {
        let mut depth = self.deeper(depth)?;
        let start = self.span();
        let mut left = self.operand(depth)?;
        let mut compared = false;
        while let Token::Symbol(symbol) = self.peek()
            && let Some(operator) = Operator::from_word(symbol)
            && let negated = (operator == Operator::Not && self.tokens[self.at + 1].0 == Token::Symbol("in"))
            && let operator = (if negated { Operator::In } else { operator })
            && operator != Operator::Not
            && operator.precedence() >= min_precedence
        {
            if compared && operator.is_comparison() {
                return Err(Mistake::new(self.span(), "comparisons cannot be chained").help("join them with `and`"));
            }
            compared = operator.is_comparison();
            depth = self.deeper(depth)?;
            if operator == Operator::Remainder && self.tokens[self.at + 1].0 == Token::End {
                return Err(Mistake::new(self.span(), "`%` is the remainder, not a unit").help("write 10% as `0.1`"));
            }
            self.at += 1 + usize::from(negated);
            let right = self.expression(operator.precedence() + u8::from(operator != Operator::Power), depth)?;
            left = Syntax { kind: SyntaxKind::Apply(operator, vec![left, right]), span: self.span_since(start) };
            if negated {
                left = Syntax { span: left.span, kind: SyntaxKind::Apply(Operator::Not, vec![left]) };
            }
        }
        Ok(left)
    }

    fn operand(&mut self, mut depth: usize) -> Result<Syntax, Mistake> {
        let (token, start) = self.tokens[self.at].clone();
        if token == Token::End {
            return Err(Mistake::new(start, "expected a value, found the end of the expression"));
        }
        self.at += 1;
        let mut inside_brackets = None;
        let kind = match token {
            Token::Number(number, unit, digits) => SyntaxKind::Number(number, unit, digits),
            Token::Text(text) => SyntaxKind::Text(text),
            Token::Name(name) if self.eat("(") => SyntaxKind::Call(name, self.items(")", depth)?),
            Token::Name(name) => SyntaxKind::Name(name),
            Token::Symbol("in") => SyntaxKind::Name("in".into()),
            Token::Symbol("[") => SyntaxKind::List(self.items("]", depth)?),
            Token::Symbol("(") => {
                let inner = self.expression(0, depth)?;
                if *self.peek() == Token::Symbol(",") {
                    return Err(
                        Mistake::new(self.span(), "expected `)`").help("a list has square brackets: `[16, 16]`")
                    );
                }
                self.close(")")?;
                inside_brackets = Some(inner.span);
                inner.kind
            }
            Token::Symbol("not") => {
                SyntaxKind::Apply(Operator::Not, vec![self.expression(Operator::Not.precedence(), depth)?])
            }
            Token::Symbol("-") => {
                SyntaxKind::Apply(Operator::Subtract, vec![self.expression(Operator::Power.precedence(), depth)?])
            }
            Token::Symbol("+") if matches!(self.peek(), Token::Number(..)) => return self.operand(depth),
            Token::Symbol(_) | Token::End => return Err(Mistake::new(start, "expected a value")),
        };
        let mut tree = Syntax { kind, span: inside_brackets.unwrap_or(self.span_since(start)) };
        while self.eat("[") {
            depth = self.deeper(depth)?;
            let index = self.expression(0, depth)?;
            self.close("]")?;
            tree = Syntax { kind: SyntaxKind::Index(tree.into(), index.into()), span: self.span_since(start) };
        }
        Ok(tree)
    }

    fn items(&mut self, closing: &'static str, depth: usize) -> Result<Vec<Syntax>, Mistake> {
        let mut items = Vec::new();
        while !self.eat(closing) {
            items.push(self.expression(0, depth)?);
            if !self.eat(",") {
                self.close(closing)?;
                break;
            }
        }
        Ok(items)
    }
}
