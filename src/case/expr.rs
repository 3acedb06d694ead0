//! Integer expressions over a case's dimensions, such as `(h + 2*ph - kh) / sh + 1`.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};

use super::{Dim, is_name_part, parse_integer};
use crate::names::unknown;

/// Keeps the recursion of parsing and evaluation shallow.
const MAX_CHARACTERS: usize = 400;

type Operation = fn(i64, i64) -> Option<i64>;

/// From the loosest binding to the tightest. Within a level, a prefix follows what it starts.
const OPERATORS: &[&[(&str, Operation)]] = &[
    &[("||", |a, b| Some((a != 0 || b != 0).into()))],
    &[("&&", |a, b| Some((a != 0 && b != 0).into()))],
    &[
        ("==", |a, b| Some((a == b).into())),
        ("!=", |a, b| Some((a != b).into())),
        ("<=", |a, b| Some((a <= b).into())),
        (">=", |a, b| Some((a >= b).into())),
        ("<", |a, b| Some((a < b).into())),
        (">", |a, b| Some((a > b).into())),
    ],
    &[("<<", shifted_left), (">>", |a, b| a.checked_shr(b.try_into().ok()?))],
    &[("+", i64::checked_add), ("-", i64::checked_sub)],
    &[("*", i64::checked_mul), ("/", i64::checked_div_euclid), ("%", i64::checked_rem_euclid)],
];
const COMPARISONS: usize = 2;

fn shifted_left(value: i64, places: i64) -> Option<i64> {
    value.checked_mul(2_i64.checked_pow(places.try_into().ok()?)?)
}

/// An expression whose names are resolved to indices of dimensions.
#[derive(Clone)]
pub struct Expr {
    text: Box<str>,
    root: Node,
}

/// Cases are fingerprinted through this, so it must not show the addresses of the operations.
impl std::fmt::Debug for Expr {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

#[derive(Clone)]
enum Node {
    Constant(i64),
    Dim(usize),
    Apply(Operation, Box<[Node; 2]>),
}

impl Expr {
    pub(super) fn parse(text: &str, dims: &[Dim]) -> Result<Self> {
        let mut list = Self::parse_list(text, dims)?;
        ensure!(list.len() == 1, "`{text}` is a list; write one expression");
        Ok(list.remove(0))
    }

    /// Parses one or more expressions with commas between them.
    pub(super) fn parse_list(text: &str, dims: &[Dim]) -> Result<Vec<Self>> {
        ensure!(
            text.len() <= MAX_CHARACTERS,
            "an expression is past the limit of {MAX_CHARACTERS} characters; name its parts under `derived`"
        );
        let mut parser = Parser { rest: text, dims };
        parser.list().with_context(|| format!("bad expression `{text}`"))
    }

    /// The value, or `None` after an overflow or a division by zero.
    #[inline]
    pub fn value(&self, dims: &[usize]) -> Option<i64> {
        self.root.value(dims)
    }

    /// The value as a count, which cannot be negative.
    #[inline]
    pub fn count(&self, dims: &[usize]) -> Option<usize> {
        self.value(dims)?.try_into().ok()
    }

    /// Whether no dimension affects the value.
    pub fn is_constant(&self) -> bool {
        !self.root.has_dim(&|_| true)
    }

    /// Whether it names this dimension.
    pub(super) fn mentions(&self, dim: usize) -> bool {
        self.root.has_dim(&|it| it == dim)
    }

    pub(super) fn constant(value: usize) -> Self {
        Self { text: value.to_string().into(), root: Node::Constant(value as i64) }
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl Node {
    fn apply(operation: Operation, left: Self, right: Self) -> Self {
        Self::Apply(operation, Box::new([left, right]))
    }

    #[inline]
    fn value(&self, dims: &[usize]) -> Option<i64> {
        match self {
            Self::Constant(value) => Some(*value),
            Self::Dim(index) => Some(dims[*index] as i64),
            Self::Apply(operation, sides) => Self::applied(*operation, sides, dims),
        }
    }

    /// Apart from `value`, so that the common leaves are evaluated inline.
    #[inline(never)]
    fn applied(operation: Operation, [left, right]: &[Self; 2], dims: &[usize]) -> Option<i64> {
        operation(left.value(dims)?, right.value(dims)?)
    }

    fn has_dim(&self, is_wanted: &dyn Fn(usize) -> bool) -> bool {
        match self {
            Self::Constant(_) => false,
            Self::Dim(index) => is_wanted(*index),
            Self::Apply(_, sides) => sides.iter().any(|side| side.has_dim(is_wanted)),
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
    dims: &'a [Dim],
}

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> String {
        match self.rest {
            "" => format!("expected {what} at the end"),
            rest => format!("expected {what} at `{rest}`"),
        }
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        ensure!(self.eat(token), self.expected(&format!("`{token}`")));
        Ok(())
    }

    fn list(&mut self) -> Result<Vec<Expr>> {
        let mut list = Vec::new();
        loop {
            let start = self.rest;
            let root = self.binary(0)?;
            list.push(Expr { text: start[..start.len() - self.rest.len()].trim().into(), root });
            if !self.eat(",") {
                ensure!(self.rest.is_empty(), self.expected("an operator"));
                return Ok(list);
            }
        }
    }

    fn binary(&mut self, level: usize) -> Result<Node> {
        let Some(operators) = OPERATORS.get(level) else { return self.atom() };
        let mut node = self.binary(level + 1)?;
        let mut chained = false;
        while let Some(&(_, operation)) = operators.iter().find(|(token, _)| self.eat(token)) {
            ensure!(!chained, "comparisons do not chain; join them with `&&`");
            chained = level == COMPARISONS;
            node = Node::apply(operation, node, self.binary(level + 1)?);
        }
        Ok(node)
    }

    fn atom(&mut self) -> Result<Node> {
        if self.eat("-") {
            return Ok(Node::apply(i64::checked_sub, Node::Constant(0), self.atom()?));
        }
        if self.eat("(") {
            return self.argument(")");
        }
        let (word, rest) =
            self.rest.split_at(self.rest.find(|c| !is_name_part(c)).unwrap_or(self.rest.len()));
        ensure!(!word.is_empty(), self.expected("a number or a name"));
        self.rest = rest;
        if word.starts_with(|c: char| c.is_ascii_digit()) {
            let value = parse_integer(word).and_then(|value| value.try_into().ok());
            let value =
                value.with_context(|| format!("`{word}` is not a signed 64-bit integer"))?;
            return Ok(Node::Constant(value));
        }
        if self.eat("(") {
            return self.call(word);
        }
        let names = || self.dims.iter().map(|dim| &dim.name);
        let index = names().position(|name| name == word);
        Ok(Node::Dim(index.with_context(|| unknown("dimension", word, names()))?))
    }

    fn call(&mut self, function: &str) -> Result<Node> {
        let operation: Operation = match function {
            "min" => |a, b| Some(a.min(b)),
            "max" => |a, b| Some(a.max(b)),
            "log2" => {
                let log2: Operation = |a, _| Some(a.max(1).ilog2().into());
                return Ok(Node::apply(log2, self.argument(")")?, Node::Constant(0)));
            }
            _ => bail!(unknown("function", function, ["min", "max", "log2"])),
        };
        Ok(Node::apply(operation, self.argument(",")?, self.argument(")")?))
    }

    fn argument(&mut self, closer: &str) -> Result<Node> {
        let node = self.binary(0)?;
        self.expect(closer)?;
        Ok(node)
    }
}
