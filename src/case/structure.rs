//! Structs: operands that hold others, or point at them.

use anyhow::{Context, Result, bail, ensure};

use super::declare::Operands;
use super::file::OperandEntry;
use super::{Argument, Expr, Operand, Role};

/// Some operands of a case.
#[derive(Clone, Copy, Default)]
pub struct OperandSet(u32);

impl OperandSet {
    pub const CAPACITY: usize = u32::BITS as usize;

    #[inline]
    pub fn contains(self, operand: usize) -> bool {
        self.0 >> operand & 1 == 1
    }

    /// Whether it is new.
    #[inline]
    pub fn insert(&mut self, operand: usize) -> bool {
        let is_new = !self.contains(operand);
        self.0 |= 1 << operand;
        is_new
    }

    /// All that code can find in memory, given the addresses of these.
    pub fn reached_from(roots: impl Iterator<Item = usize>, operands: &[Operand]) -> Self {
        let (mut reached, mut pending) = (Self::default(), Vec::from_iter(roots));
        while let Some(index) = pending.pop() {
            if reached.insert(index) {
                let operand = &operands[index];
                pending.extend(operand.fields.iter().filter_map(Argument::pointee));
                pending.extend(operand.lies_in());
                pending.extend(
                    (0..operands.len()).filter(|&it| operands[it].lies_in() == Some(index)),
                );
            }
        }
        reached
    }

    /// Whether one of them is a struct that holds the operand's value.
    pub fn holds_value_of(self, operand: usize, operands: &[Operand]) -> bool {
        let holds = |it: usize| operands[it].fields.contains(&Argument::Value(operand));
        (0..operands.len()).any(|it| self.contains(it) && holds(it))
    }
}

impl Operands<'_> {
    /// Resolves the fields of a struct, or the entries of a table.
    pub(super) fn add_fields(&mut self, index: usize, entry: &OperandEntry) -> Result<()> {
        for name in entry.points_to.iter().flatten() {
            let target = self.resolve(&self.variant.expand(name)?)?;
            self.list[index].fields.push(Argument::Address(target, None));
        }
        for text in entry.fields.iter().flatten() {
            let field = self.field(index, &self.variant.expand(text)?);
            let field = field.with_context(|| format!("field `{text}`"))?;
            self.list[index].fields.push(field);
        }
        ensure!(
            !self.leads_back_to(index),
            "it contains itself, through its fields or theirs; end the chain with `null`"
        );
        Ok(())
    }

    /// `*x` puts an array or a struct itself into the struct.
    fn field(&mut self, container: usize, text: &str) -> Result<Argument> {
        let field = match text.strip_prefix('*') {
            Some(name) => Argument::Value(self.resolve(name.trim())?),
            None => Argument::parse(text, self)?,
        };
        let Some(index) = field.value() else { return Ok(field) };
        let operand = &self.list[index];
        ensure!(
            operand.shape.iter().all(Expr::is_constant),
            "an array inside a struct has a fixed size; give it one, or remove the `*` to point at it"
        );
        ensure!(
            operand.in_place_of.is_none()
                && self.list.iter().all(|it| it.in_place_of != Some(index)),
            "a field cannot take part in `overwrites`; declare it under `inouts`"
        );
        // Of a scalar that is only read, each struct can have a copy.
        if operand.is_scalar() && operand.role == Role::In {
            return Ok(field);
        } else if let Some(other) = operand.container {
            bail!(
                "it already lies in `{}`; declare an operand for each place",
                self.list[other].name
            );
        }
        self.list[index].container = Some(container);
        Ok(field)
    }

    fn leads_back_to(&self, start: usize) -> bool {
        let (mut seen, mut pending) = (OperandSet::default(), vec![start]);
        while let Some(index) = pending.pop() {
            let fields = self.list[index].fields.iter().filter_map(Argument::operand);
            pending.extend(fields.filter(|&it| seen.insert(it)));
        }
        seen.contains(start)
    }
}
