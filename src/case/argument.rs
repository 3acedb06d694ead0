//! What can stand as an argument of a call or a continuation, or as a field of a struct.

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::declare::Operands;
use super::{Expr, Operand, Type, parse_integer};

/// Operands are named by their index in the case.
#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    /// A scalar, by value. In a struct, it can be any operand.
    Value(usize),
    /// A pointer to the operand, or to its element with this row-major index.
    Address(usize, Option<Expr>),
    /// An integer that fills its whole register, so that it suits any type that fits one.
    Literal(i128),
    /// A null pointer.
    Null,
}

impl Argument {
    /// The operand that is passed.
    pub fn operand(&self) -> Option<usize> {
        match *self {
            Self::Value(operand) | Self::Address(operand, _) => Some(operand),
            Self::Literal(_) | Self::Null => None,
        }
    }

    /// The operand, if it is passed by value.
    pub fn value(&self) -> Option<usize> {
        self.operand().filter(|_| matches!(self, Self::Value(_)))
    }

    /// The operand, if it is passed by address.
    pub fn pointee(&self) -> Option<usize> {
        self.operand().filter(|_| matches!(self, Self::Address(..)))
    }

    /// The index of the element, if it is the address of one.
    pub fn index(&self) -> Option<&Expr> {
        let Self::Address(_, index) = self else { return None };
        index.as_ref()
    }

    /// Its type in C.
    pub fn element(&self, operands: &[Operand]) -> Type {
        match *self {
            Self::Value(operand) => operands[operand].element,
            Self::Literal(value) => literal_type(value).expect("it was checked when it was read"),
            Self::Address(..) | Self::Null => Type::Pointer,
        }
    }

    /// As a case writes it.
    pub fn show(&self, operands: &[Operand]) -> String {
        match self {
            Self::Value(operand) | Self::Address(operand, None) => operands[*operand].name.clone(),
            Self::Address(operand, Some(index)) => format!("&{}[{index}]", operands[*operand].name),
            Self::Literal(value) => value.to_string(),
            Self::Null => "null".into(),
        }
    }

    /// Parses `x`, `&x`, `&a[i]`, `-1` or `null`.
    pub(super) fn parse(text: &str, operands: &mut Operands) -> Result<Self> {
        let text = text.trim();
        if text.starts_with(|first: char| first.is_ascii_digit() || first == '-') {
            return literal(text).map(Self::Literal);
        } else if ["null", "NULL"].contains(&text) && !operands.declares(text) {
            return Ok(Self::Null);
        }
        let pointee = text.strip_prefix('&').map(str::trim);
        let (name, indices) = pointee.unwrap_or(text).split_once('[').unzip();
        let operand = operands.resolve(name.or(pointee).unwrap_or(text).trim())?;
        Ok(match (pointee, indices) {
            (None, None) if operands.list[operand].is_scalar() => Self::Value(operand),
            (_, None) => Self::Address(operand, None),
            (None, Some(_)) => bail!("an element is passed only by address; write `&{text}`"),
            (Some(_), Some(indices)) => {
                let index = flat_index(operand, indices, operands);
                Self::Address(operand, Some(index.with_context(|| format!("in `{text}`"))?))
            }
        })
    }

    /// Parses arguments with commas between them.
    pub(super) fn parse_list(text: &str, operands: &mut Operands) -> Result<Vec<Self>> {
        let mut depth = 0;
        let items = text.split(|character| {
            depth += i32::from("[(".contains(character)) - i32::from("])".contains(character));
            character == ',' && depth == 0
        });
        items.filter(|_| !text.trim().is_empty()).map(|it| Self::parse(it, operands)).collect()
    }
}

fn literal_type(value: i128) -> Option<Type> {
    let types = [Type::I32, Type::U32, Type::I64, Type::U64];
    types.into_iter().find(|it| it.integers().contains(&value))
}

fn literal(text: &str) -> Result<i128> {
    parse_integer(text).filter(|&value| literal_type(value).is_some()).with_context(|| {
        format!(
            "`{text}` is no 64-bit integer; declare an input such as `x: {{type: f32, range: 0.5}}`"
        )
    })
}

/// `indices` follows the first `[`. As in C, an axis that has none starts at its first entry.
fn flat_index(operand: usize, indices: &str, operands: &Operands) -> Result<Expr> {
    let operand = &operands.list[operand];
    let indices = indices.strip_suffix(']').context("it lacks a closing `]`")?.replace("][", ",");
    let indices = Expr::parse_list(&indices, operands.dims)
        .context("an index is made of dimensions; declare what varies under `parameters`")?;
    ensure!(
        indices.len() <= operand.shape.len(),
        "`{operand}` has fewer axes than that; leave out an index"
    );
    let term = |(axis, index): (usize, &Expr)| match &operand.shape[axis + 1..] {
        [] if axis == 0 => index.to_string(),
        [] => format!("({index})"),
        inner => format!("({index}) * ({})", inner.iter().join(") * (")),
    };
    Expr::parse(&indices.iter().enumerate().map(term).join(" + "), operands.dims)
}
