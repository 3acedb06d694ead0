//! Cases in which one input is several calls: those of `setup`, and then `repeat` of the symbol.
//!
//! Such a case describes the whole sequence. Each operand that differs from call to call has one
//! more axis, in front, so that inputs are made, shrunk, saved and judged as any others are.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::file::CaseEntry;
use super::operand::Operands;
use super::{Argument, Case, Expr, Fill, MAX_OPERANDS, Operand, OperandSet, Role, Symbol};

/// The dimension that counts the calls.
pub const REPEAT: &str = "repeat";
/// The most calls in a row. All go into one script.
pub const MAX_REPEAT: usize = 256;

#[derive(Clone, Debug)]
pub struct Sequence {
    pub setup: Vec<Symbol>,
    /// The case as it is written. Its operands and dimensions have the same indices.
    pub each_call: Arc<Case>,
    /// Each output, with the operand of a call that it is read from.
    pub outputs: Vec<(usize, usize)>,
}

/// For how long an operand keeps its value and its place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lifetime {
    Call,
    Sequence,
    /// For the sequence, and since `setup` has its address, any call may find it.
    SetUp,
    /// It is what `setup` returns.
    SetupResult,
}

impl Operands<'_> {
    /// Parses `setup`, and marks all that persists. The symbols under test are parsed after it.
    pub(super) fn set_up(&mut self, entry: &CaseEntry) -> Result<Vec<Symbol>> {
        let setup =
            entry.setup.0.iter().map(|text| Symbol::called(&self.variant.expand(text)?, self));
        let setup: Vec<_> = setup.collect::<Result<_>>().context("`setup`")?;
        let listed = entry.persists.iter().map(|it| self.resolve(&self.variant.expand(it)?));
        let listed: Vec<_> = listed.collect::<Result<_>>().context("`persists`")?;
        ensure!(
            listed.is_empty() || entry.repeat.is_some(),
            "`persists` needs several calls; add `repeat`"
        );

        let arguments = || setup.iter().flat_map(|symbol| &symbol.arguments);
        let known = OperandSet::reached_from(arguments().filter_map(Argument::pointee), &self.list);
        let listed = OperandSet::reached_from(listed.into_iter(), &self.list);
        for index in 0..self.list.len() {
            let results = setup.iter().filter(|symbol| symbol.returns == Some(index)).count();
            ensure!(
                results + usize::from(known.contains(index)) <= 1,
                "`setup` delivers `{}` in two ways; declare an output for each",
                self.list[index].name
            );
            let persists = listed.contains(index)
                || [known, listed].iter().any(|set| set.holds_value_of(index, &self.list))
                || arguments().any(|it| it.value() == Some(index));
            self.list[index].lifetime = match persists {
                _ if known.contains(index) => Lifetime::SetUp,
                _ if results > 0 => Lifetime::SetupResult,
                true => Lifetime::Sequence,
                false => Lifetime::Call,
            };
        }
        Ok(setup)
    }
}

impl Case {
    /// The case of one call.
    pub fn each_call(self: &Arc<Self>) -> &Arc<Self> {
        self.sequence.as_ref().map_or(self, |sequence| &sequence.each_call)
    }

    /// The functions that run before the symbol's first call.
    pub fn setup(&self) -> &[Symbol] {
        self.sequence.as_ref().map_or(&[], |sequence| &sequence.setup)
    }

    /// How often the symbol is called for an input with these dimensions.
    pub fn repeats(&self, dims: &[usize]) -> usize {
        self.repeat().map_or(1, |dim| dims[dim])
    }

    /// The dimension that says so.
    pub fn repeat(&self) -> Option<usize> {
        self.dims.iter().position(|dim| dim.counts_calls)
    }

    /// Turns the case of one call into that of its sequence.
    pub(super) fn into_sequence(self, setup: Vec<Symbol>) -> Result<Self> {
        let is_repeated = self.repeat().is_some();
        if setup.is_empty() && !is_repeated {
            return Ok(self);
        }
        let (mut whole, mut outputs) = (self.clone(), vec![]);
        for (index, operand) in self.operands.iter().enumerate() {
            let persists = operand.lifetime != Lifetime::Call;
            let mut judged = index;
            if is_repeated && persists && operand.role == Role::InOut {
                // It is given once, and judged after each call.
                let name = format!("{}_after", operand.name);
                ensure!(
                    self.operand(&name).is_none(),
                    "`{name}` names what each call leaves in `{}`; rename it",
                    operand.name
                );
                ensure!(
                    whole.operands.len() < MAX_OPERANDS,
                    "with `{name}` it is past the limit of {MAX_OPERANDS} operands"
                );
                (judged, whole.operands[index].role) = (whole.operands.len(), Role::In);
                whole.operands.push(Operand {
                    name,
                    role: Role::Out,
                    fill: Fill::None,
                    ..operand.clone()
                });
                let tolerated = whole.tolerance.iter_mut().flat_map(|it| &mut it.outputs);
                tolerated.filter(|it| **it == index).for_each(|it| *it = judged);
            }
            let differs = match operand.role {
                Role::In => operand.is_random() && !persists,
                Role::Scratch => !persists,
                Role::Out | Role::InOut => operand.lifetime != Lifetime::SetupResult,
            };
            if is_repeated && differs {
                whole.operands[judged].shape.insert(0, Expr::parse(REPEAT, &self.dims)?);
                whole.operands[judged].is_repeated = true;
            }
            outputs.extend(operand.role.is_output().then_some((judged, index)));
        }
        if let Some(work) = self.work.as_ref().filter(|_| is_repeated) {
            whole.work = Some(Expr::parse(&format!("({work}) * {REPEAT}"), &self.dims)?);
        }
        whole.sequence = Some(Sequence { setup, each_call: Arc::new(self), outputs });
        Ok(whole)
    }
}
