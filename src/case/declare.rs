//! Reads the declarations of a case's operands.

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::file::{CaseEntry, OperandEntry, Variant};
use super::{Dim, Expr, Fill, MAX_OPERANDS, Operand, Role, Type, check_name};
use crate::names::unknown;

/// The largest `align`: a page.
const MAX_ALIGN: usize = 4096;
/// The largest `read_after`.
const MAX_READ_AFTER: usize = 4096;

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
