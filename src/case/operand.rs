//! The operands of a case, and how they are declared.

use std::fmt;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::file::{CaseEntry, OperandEntry, Variant};
use super::{Argument, Class, Dim, Expr, Lifetime, MAX_OPERANDS, Type, Unmet, check_name};
use crate::names::unknown;

/// The largest `align`: a page.
const MAX_ALIGN: usize = 4096;
/// The largest `read_after`.
const MAX_READ_AFTER: usize = 4096;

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

    #[inline]
    pub(crate) fn bytes(&self, dims: &[usize]) -> usize {
        let copies = self.copies.as_ref().and_then(|copies| copies.count(dims)).unwrap_or(1);
        self.len(dims).saturating_mul(self.element.size() * copies)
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
    fn parse(name: String, role: Role, text: &str, dims: &[Dim]) -> Result<Self> {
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

/// The operands of a case while it is loaded.
pub(super) struct Operands<'a> {
    pub list: Vec<Operand>,
    pub dims: &'a [Dim],
    pub variant: &'a Variant<'a>,
}

impl<'a> Operands<'a> {
    pub fn declare(entry: &CaseEntry, dims: &'a [Dim], variant: &'a Variant) -> Result<Self> {
        let mut operands = Self { list: Vec::new(), dims, variant };
        let sections = [
            (Role::In, &entry.inputs),
            (Role::InOut, &entry.inouts),
            (Role::Out, &entry.outputs),
            (Role::Scratch, &entry.scratch),
        ];
        let entries = sections.iter().flat_map(|(role, section)| {
            section.iter().map(move |(name, entry)| (*role, name, &entry.0))
        });
        for (role, name, entry) in entries.clone() {
            operands.add(role, name, entry).with_context(|| format!("operand `{name}`"))?;
        }
        for (index, (_, name, entry)) in entries.clone().enumerate() {
            operands.connect(index, entry).with_context(|| format!("operand `{name}`"))?;
        }
        for (index, (_, name, entry)) in entries.enumerate() {
            operands.add_fields(index, entry).with_context(|| format!("operand `{name}`"))?;
        }
        Ok(operands)
    }

    pub fn declares(&self, name: &str) -> bool {
        self.list.iter().any(|operand| operand.name == name)
    }

    /// Finds an operand. A dimension that is named like one becomes an `int` input.
    pub fn resolve(&mut self, name: &str) -> Result<usize> {
        if let Some(index) = self.list.iter().position(|operand| operand.name == name) {
            return Ok(index);
        }
        let dims = self.dims.iter().map(|dim| &dim.name);
        let names = self.list.iter().map(|operand| &operand.name).chain(dims.clone());
        ensure!(dims.clone().contains(&name.to_owned()), unknown("operand", name, names.unique()));
        self.push(Operand::of_dim(name, self.dims)?)
    }

    fn push(&mut self, operand: Operand) -> Result<usize> {
        ensure!(
            self.list.len() < MAX_OPERANDS,
            "`{}` is past the limit of {MAX_OPERANDS} operands; pack scalars into an array",
            operand.name
        );
        self.list.push(operand);
        Ok(self.list.len() - 1)
    }

    fn add(&mut self, role: Role, name: &str, entry: &OperandEntry) -> Result<()> {
        let name = self.variant.expand(name)?;
        check_name(&name)?;
        ensure!(
            !self.declares(&name),
            "it is declared twice; what is both read and written belongs under `inouts`"
        );
        let fields = entry.fields.as_ref().xor(entry.points_to.as_ref());
        let mut operand = match (&entry.declaration, fields) {
            (Some(text), None) if entry.fields.is_none() => {
                Operand::parse(name, role, &self.variant.expand(text)?, self.dims)?
            }
            (None, Some(fields)) => {
                ensure!(
                    !role.is_output(),
                    "a struct or a table belongs under `inputs`, or under `scratch` if any field may \
                     change; it is its fields that are outputs"
                );
                ensure!(!fields.is_empty(), "it has no fields; name an operand");
                let shape = vec![Expr::constant(fields.len())];
                let is_open = role == Role::Scratch;
                Operand { shape, is_open, ..Operand::scalar(name, Type::Pointer, Role::In) }
            }
            _ => bail!("give it one of `type`, `struct` and `points_to`"),
        };
        if role.is_input() && fields.is_none() && matches!(operand.fill, Fill::None) {
            let classes = entry.classes.as_ref().map(|names| self.variant.classes(names));
            let range = self.variant.expand_optional(&entry.range)?;
            operand.fill = Fill::Random {
                classes: classes.transpose()?.unwrap_or_default(),
                range: range.map(|text| operand.element.parse_range(&text)).transpose()?,
            };
        }
        ensure!(
            operand.is_random() || (entry.range.is_none() && entry.classes.is_none()),
            "its values are not drawn at random; remove `range` and `classes`"
        );
        ensure!(
            !entry.executable || role == Role::Scratch && !operand.is_scalar(),
            "only an array under `scratch` can be `executable`"
        );
        operand.is_executable = entry.executable;
        // Memory for code comes in pages.
        let align = self.byte_count("align", &entry.align, MAX_ALIGN)?;
        operand.align = align.or(entry.executable.then_some(MAX_ALIGN));
        ensure!(
            operand.align.is_none_or(usize::is_power_of_two),
            "`align` must be a power of two, such as 8"
        );
        let read_after = self.byte_count("read_after", &entry.read_after, MAX_READ_AFTER)?;
        operand.read_after = read_after.unwrap_or(0);
        let name = &operand.name;
        ensure!(
            self.dims.iter().all(|dim| dim.name != *name)
                || matches!(operand.fill, Fill::Computed(_)),
            "a dimension has the same name; rename one, or pass it with `{name}: {} = {name}`",
            operand.element
        );
        self.push(operand).map(drop)
    }

    fn byte_count(&self, key: &str, text: &Option<String>, max: usize) -> Result<Option<usize>> {
        let Some(text) = self.variant.expand_optional(text)? else { return Ok(None) };
        let count = Expr::parse(&text, &[]).ok().and_then(|it| it.count(&[]));
        let count = count.filter(|&count| count <= max).map(Some);
        count.with_context(|| {
            format!("`{key}` cannot be `{text}`; write a number of bytes up to {max}")
        })
    }

    /// Resolves `overwrites`.
    fn connect(&mut self, index: usize, entry: &OperandEntry) -> Result<()> {
        let Some(name) = self.variant.expand_optional(&entry.overwrites)? else { return Ok(()) };
        let target = self.resolve(&name)?;
        let (output, input) = (&self.list[index], &self.list[target]);
        ensure!(
            output.role == Role::Out && input.role == Role::In && input.element != Type::Pointer,
            "`overwrites` belongs to an operand under `outputs`, and names one under `inputs`"
        );
        let extents = |operand: &Operand| operand.shape.iter().join(",").replace(' ', "");
        ensure!(
            output.element.size() == input.element.size() && extents(output) == extents(input),
            "`{output}` cannot overwrite `{input}`; give both one shape and one element size"
        );
        ensure!(
            self.list.iter().all(|operand| operand.in_place_of != Some(target)),
            "another output already overwrites `{name}`; keep one"
        );
        // They are one buffer, which the input describes.
        let (align, read_after) = (output.align, output.read_after);
        let input = &mut self.list[target];
        (input.align, input.read_after) =
            (input.align.max(align), input.read_after.max(read_after));
        self.list[index].in_place_of = Some(target);
        Ok(())
    }
}
