//! The operands of a case.

use std::fmt;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, bail};
use itertools::Itertools;

use super::{Argument, Class, Dim, Expr, Lifetime, Type, Unmet};

/// A scalar, an array or a struct that the code under test reads or writes.
#[derive(Clone, Debug)]
pub struct Operand {
    /// Its name in signatures and references.
    pub name: String,
    /// The type of each element.
    pub element: Type,
    /// Whether it is read, written or both.
    pub role: Role,
    /// The extent of each axis, row-major. A scalar has none.
    pub shape: Vec<Expr>,
    /// For an output, the input whose address it shares.
    pub in_place_of: Option<usize>,
    /// For a struct, its fields. A `void **` table is a struct of addresses.
    pub fields: Vec<Argument>,
    /// The struct that it lies in. A scalar that is only read is copied into any number instead.
    pub container: Option<usize>,
    pub lifetime: Lifetime,
    /// Its first axis counts the calls of a sequence.
    pub is_repeated: bool,
    /// How many copies of it a sequence keeps in the guest's memory, if more than one.
    pub copies: Option<Expr>,
    /// It is a struct under `scratch`: its fields start as they say, and the code may change any.
    pub is_open: bool,
    /// How its values are made.
    pub fill: Fill,
    /// What its address is a multiple of, if not the size of an element.
    pub align: Option<usize>,
    /// How many bytes past its end may be read. They hold garbage.
    pub read_after: usize,
    /// Whether it is scratch in which the code may run what it has written.
    pub is_executable: bool,
}

/// What the code under test may do with an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Read, and left unchanged.
    In,
    /// Garbage on entry, judged on exit.
    Out,
    /// Generated on entry, judged on exit.
    InOut,
    /// Garbage on entry, ignored on exit.
    Scratch,
}

/// How the values of an operand are made.
#[derive(Clone, Debug)]
pub enum Fill {
    /// They are not: an output, scratch or a struct.
    None,
    /// One expression of the dimensions for each element.
    Computed(Vec<Expr>),
    /// At random, after the class of the input.
    Random {
        /// The classes it takes; the first stands in for any other. Empty for all.
        classes: Vec<Class>,
        /// The values it keeps to. For floats, the ends are positions in the order of all floats.
        range: Option<RangeInclusive<i128>>,
    },
}

impl Role {
    /// Whether the operand has a value on entry.
    #[inline]
    pub fn is_input(self) -> bool {
        matches!(self, Self::In | Self::InOut)
    }

    /// Whether the operand is judged on exit.
    #[inline]
    pub fn is_output(self) -> bool {
        matches!(self, Self::Out | Self::InOut)
    }
}

impl Operand {
    /// Whether it is a single value, which a signature passes by value.
    #[inline]
    pub fn is_scalar(&self) -> bool {
        self.shape.is_empty()
    }

    #[inline]
    pub(crate) fn is_struct(&self) -> bool {
        !self.fields.is_empty()
    }

    /// The other operand whose memory it takes.
    pub(crate) fn lies_in(&self) -> Option<usize> {
        self.in_place_of.or(self.container)
    }

    pub(crate) fn is_random(&self) -> bool {
        matches!(self.fill, Fill::Random { .. })
    }

    /// The ordinals that its random values keep to.
    pub(crate) fn range(&self) -> Option<&RangeInclusive<i128>> {
        match &self.fill {
            Fill::Random { range, .. } => range.as_ref(),
            _ => None,
        }
    }

    pub(crate) fn allows(&self, bits: u64) -> bool {
        self.range().is_none_or(|range| range.contains(&self.element.ordinal(bits)))
    }

    #[inline]
    pub(crate) fn extents(&self, dims: &[usize]) -> impl Iterator<Item = usize> {
        self.shape.iter().map(|extent| extent.count(dims).unwrap_or(0))
    }

    #[inline]
    pub(crate) fn len(&self, dims: &[usize]) -> usize {
        self.extents(dims).fold(1, usize::saturating_mul)
    }

    /// The most that it takes on any target. A struct is left out.
    #[inline]
    pub(crate) fn bytes(&self, dims: &[usize]) -> usize {
        let copies = self.copies.as_ref().and_then(|copies| copies.count(dims)).unwrap_or(1);
        let is_address = self.element == Type::Pointer && !self.is_struct();
        let size = if is_address { size_of::<u64>() } else { self.element.size() };
        self.len(dims).saturating_mul(size * copies)
    }

    /// Checks that the dimensions give it a shape, and values that fit its type.
    pub(super) fn check(&self, dims: &[usize]) -> Result<(), Unmet<'_>> {
        if let Some(extent) = self.shape.iter().find(|extent| extent.count(dims).is_none()) {
            return Err(Unmet::Count(extent));
        }
        let Fill::Computed(values) = &self.fill else { return Ok(()) };
        let fits =
            |value: i64| self.element.is_float() || self.element.integers().contains(&value.into());
        let misfit = values.iter().find(|expr| !expr.value(dims).is_some_and(fits));
        misfit.map_or(Ok(()), |expr| Err(Unmet::Value(expr, self.element)))
    }

    pub(super) fn scalar(name: String, element: Type, role: Role) -> Self {
        Self {
            name,
            element,
            role,
            shape: vec![],
            in_place_of: None,
            fields: vec![],
            container: None,
            lifetime: Lifetime::Call,
            is_repeated: false,
            copies: None,
            is_open: false,
            fill: Fill::None,
            align: None,
            read_after: 0,
            is_executable: false,
        }
    }

    /// The `int` through which a symbol takes a dimension.
    pub(super) fn of_dim(name: &str, dims: &[Dim]) -> Result<Self> {
        let fill = Fill::Computed(vec![Expr::parse(name, dims)?]);
        Ok(Self { fill, ..Self::scalar(name.into(), Type::I32, Role::In) })
    }

    /// Parses `TYPE`, `TYPE[SHAPE]`, `TYPE = VALUE` or `TYPE = [VALUES]`.
    pub(super) fn parse(name: String, role: Role, text: &str, dims: &[Dim]) -> Result<Self> {
        let (element, rest) = text.split_at(text.find(['[', '=']).unwrap_or(text.len()));
        let element = match element.trim() {
            "pointer" if role == Role::Scratch => Type::Pointer,
            "pointer" => {
                bail!("only scratch is a bare `pointer`; name the array that it points at")
            }
            element => element.parse()?,
        };
        let mut operand = Self::scalar(name, element, role);
        let list = |text: &str| {
            let inner = text.strip_prefix('[').and_then(|text| text.strip_suffix(']'));
            let inner = inner.with_context(|| {
                format!("`{text}` is no list such as [m, n]; inside {{…}}, put the type in quotes")
            });
            Expr::parse_list(inner?, dims)
        };
        match rest.strip_prefix('=').map(str::trim) {
            Some(_) if !role.is_input() => bail!("only an input has a value; remove `{rest}`"),
            Some(values) if values.starts_with('[') => {
                let values = list(values)?;
                operand.shape = vec![Expr::constant(values.len())];
                operand.fill = Fill::Computed(values);
            }
            Some(value) => operand.fill = Fill::Computed(vec![Expr::parse(value, dims)?]),
            None if rest.is_empty() => {}
            None => operand.shape = list(rest)?,
        }
        Ok(operand)
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.is_struct() {
            return write!(formatter, "{}: struct", self.name);
        }
        write!(formatter, "{}: {}", self.name, self.element)?;
        if !self.is_scalar() {
            write!(formatter, "[{}]", self.shape.iter().format(", "))?;
        }
        Ok(())
    }
}
