//! Cases in which one input is several calls: those of `setup`, and then `repeat` of the symbol.
//!
//! Such a case describes the whole sequence. Each operand that differs from call to call has one
//! more axis, in front, so that inputs are made, shrunk, saved and judged as any others are.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::declare::Operands;
use super::file::CaseEntry;
use super::{
    Argument, Case, DimKind, Expr, Fill, MAX_OPERANDS, MAX_SIZE, Operand, OperandSet, Role, Symbol,
    Type,
};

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
    /// Each input that gives every call its own value of a dimension, with that dimension. The
    /// sequence's own value is the largest, and a call with less takes a corner of each array.
    pub sizes: Vec<(usize, usize)>,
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
        let setup = entry
            .setup
            .iter()
            .flat_map(|calls| calls.iter())
            .map(|text| Symbol::called(&self.variant.expand(text)?, self));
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
        if setup.is_empty() && self.repeat().is_none() {
            return Ok(self);
        }
        let outputs = self.operands.iter().positions(|operand| operand.role.is_output());
        let (mut whole, outputs) = (self.clone(), outputs.map(|it| (it, it)).collect());
        let mut sequence = Sequence { setup, each_call: Arc::new(self), outputs, sizes: vec![] };
        if whole.repeat().is_some() {
            whole.add_axis(&mut sequence)?;
            whole.vary_sizes(&mut sequence)?;
        }
        // The host sees what persists through a copy that is made after each call.
        let repeats = if whole.repeat().is_some() { REPEAT } else { "1" };
        for operand in whole.operands.iter_mut().filter(|it| it.lifetime != Lifetime::Call) {
            let in_axis = if operand.is_repeated { "1" } else { repeats };
            let copies = format!("{in_axis} + {}", sequence.setup.len() + 1);
            operand.copies = Some(Expr::parse(&copies, &whole.dims)?);
        }
        Ok(Self { sequence: Some(sequence), ..whole })
    }

    fn add_axis(&mut self, sequence: &mut Sequence) -> Result<()> {
        for (judged, source) in &mut sequence.outputs {
            let operand = self.operands[*source].clone();
            if operand.lifetime != Lifetime::Call && operand.role == Role::InOut {
                // It is given once, and judged after each call.
                let name = format!("{}_after", operand.name);
                *judged =
                    self.add(Operand { name, role: Role::Out, fill: Fill::None, ..operand })?;
                self.operands[*source].role = Role::In;
                let tolerated = self.tolerance.iter_mut().flat_map(|it| &mut it.outputs);
                tolerated.filter(|it| *it == source).for_each(|it| *it = *judged);
            }
        }
        for operand in &mut self.operands {
            operand.is_repeated = match operand.lifetime {
                Lifetime::Call => operand.role != Role::In || operand.is_random(),
                Lifetime::Sequence | Lifetime::SetUp => operand.role.is_output(),
                Lifetime::SetupResult => false,
            };
            if operand.is_repeated {
                operand.shape.insert(0, Expr::parse(REPEAT, &self.dims)?);
            }
        }
        let work =
            self.work.as_ref().map(|it| Expr::parse(&format!("({it}) * {REPEAT}"), &self.dims));
        self.work = work.transpose()?;
        Ok(())
    }

    /// Gives each call its own value of the dimensions on which nothing that persists depends.
    /// Rust code, which sees the sequence whole, gets rows of one length.
    fn vary_sizes(&mut self, sequence: &mut Sequence) -> Result<()> {
        if self.generator.is_some() || self.reference.is_some() && self.twin.is_none() {
            return Ok(());
        }
        let Case { dims, operands, .. } = &*sequence.each_call;
        let kept = operands.iter().filter(|operand| operand.lifetime != Lifetime::Call);
        let arguments = sequence.setup.iter().flat_map(|setup| &setup.arguments);
        let arguments = arguments.chain(kept.clone().flat_map(|operand| &operand.fields));
        let mut fixed = arguments.filter_map(Argument::index).collect_vec();
        for Operand { shape, fill, .. } in kept {
            fixed.extend(shape.iter().chain(if let Fill::Computed(it) = fill {
                &it[..]
            } else {
                &[]
            }));
        }
        for (index, dim) in dims.iter().enumerate().rev() {
            let persists = dim.counts_calls || fixed.iter().any(|expr| expr.mentions(index));
            match &dim.kind {
                DimKind::Derived(expr) => fixed.extend(persists.then_some(expr)),
                DimKind::Size(range) | DimKind::Parameter(range)
                    if !persists && range.start() < range.end() =>
                {
                    let range = Some(*range.start() as i128..=MAX_SIZE as i128);
                    let each = self.add(Operand {
                        shape: vec![Expr::parse(REPEAT, dims)?],
                        fill: Fill::Random { classes: vec![], range },
                        ..Operand::scalar(format!("{}_each", dim.name), Type::U32, Role::In)
                    })?;
                    sequence.sizes.push((each, index));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// An operand that only the sequence has.
    fn add(&mut self, operand: Operand) -> Result<usize> {
        let name = &operand.name;
        ensure!(
            self.operand(name).is_none(),
            "`repeat` needs the name `{name}`; rename that operand"
        );
        ensure!(
            self.operands.len() < MAX_OPERANDS,
            "`repeat` adds `{name}`, which is past the limit of {MAX_OPERANDS} operands; pack \
             scalars into an array"
        );
        self.operands.push(operand);
        Ok(self.operands.len() - 1)
    }
}
