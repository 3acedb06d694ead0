//! The two sides of a call, and how each gets its shape.

use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::{Place, Side, Values};
use crate::case::{self, Case, DimKind, Fill};

/// What the code under test is given: the dimensions, the inputs and the in/out operands.
///
/// Its methods are those of [`Values`]. The [crate's example](crate#example) reads and changes one.
#[derive(Clone, Debug, PartialEq)]
pub struct Input(Values);

/// What the code under test gave: the outputs and the in/out operands.
#[derive(Clone, Debug, PartialEq)]
pub struct Output(Values);

impl Input {
    /// An input with these sizes and parameters, whose random operands are all zero.
    pub(crate) fn zeroed(case: &Arc<Case>, sizes: &[(&str, usize)]) -> Result<Self> {
        let free = || case.dims.iter().filter(|dim| dim.range().is_some()).map(|dim| &dim.name);
        if let Some((name, _)) = sizes.iter().find(|(name, _)| !free().any(|known| known == name)) {
            bail!(crate::names::unknown("size", name, free()));
        }
        let mut dims = vec![0; case.dims.len()];
        for (dim, value) in case.dims.iter().zip(&mut dims) {
            let name = &dim.name;
            let range = match &dim.kind {
                DimKind::Size(range) => *range.start()..=case::MAX_SIZE,
                DimKind::Parameter(range) => range.clone(),
                DimKind::Derived(_) => continue,
            };
            let given = sizes.iter().find(|(given, _)| given == name);
            *value = given.with_context(|| format!("the size `{name}` is missing"))?.1;
            let (low, high) = (range.start(), range.end());
            ensure!(range.contains(value), "{name} = {value} is outside {low}..{high}");
            let listed = &dim.listed;
            ensure!(
                listed.is_empty() || listed.contains(value),
                "{name} = {value} is not in {listed:?}"
            );
        }
        if let Err(unmet) = case.derive(&mut dims) {
            bail!("with {}, {unmet}", case.show_dims(&dims));
        }
        case.check_limits(&dims, case::MAX_BYTES)?;
        Ok(Self::shaped(case, &dims))
    }

    /// The same for dimensions that are known to be valid.
    pub(crate) fn shaped(case: &Arc<Case>, dims: &[usize]) -> Self {
        let mut input =
            Self(Values { case: case.clone(), side: Side::Input, calls: 1, words: Vec::new() });
        input.reshape(dims, 1);
        input
    }

    /// Becomes a run of calls that are each `Input::shaped`, reusing its memory.
    #[inline]
    pub(crate) fn reshape(&mut self, dims: &[usize], calls: usize) {
        self.lay_out(dims, calls, |_, operand| operand.len(dims));
        let Values { case, words, .. } = &mut self.0;
        for (index, operand) in case.operands.iter().enumerate() {
            let Fill::Computed(exprs) = &operand.fill else { continue };
            let (element, place) = (operand.element, Place::unpack(words[dims.len() + index]));
            let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut words[place.first_word..]);
            for (bytes, expr) in bytes.chunks_mut(element.size()).zip(exprs) {
                element.write(bytes, element.bits_of_integer(expr.value(dims).unwrap_or(0).into()));
            }
            let (mut filled, all) =
                (exprs.len() * element.size(), calls * place.len * element.size());
            while filled < all {
                bytes.copy_within(..filled.min(all - filled), filled);
                filled *= 2;
            }
        }
    }

    /// One call of a run.
    pub(crate) fn call(&self, index: usize) -> Self {
        self.part(index..index + 1)
    }

    /// Some consecutive calls of a run.
    pub(crate) fn part(&self, calls: Range<usize>) -> Self {
        Self(self.select(calls))
    }

    /// The run without these calls, which are in order.
    pub(crate) fn without(&self, calls: &[usize]) -> Self {
        Self(self.select((0..self.calls).filter(|call| calls.binary_search(call).is_err())))
    }
}

impl Output {
    /// One call of a run.
    pub(crate) fn call(&self, index: usize) -> Self {
        Self(self.select(index..index + 1))
    }

    /// Zeroed outputs in the shapes that the input calls for.
    pub(crate) fn new(input: &Input) -> Self {
        let case = input.case.clone();
        let mut output = Self(Values { case, side: Side::Output, calls: 1, words: Vec::new() });
        output.reset(input);
        output
    }

    /// Becomes `Output::new(input)`, reusing its memory.
    #[inline]
    pub(crate) fn reset(&mut self, input: &Input) {
        if !Arc::ptr_eq(&self.case, &input.case) {
            self.case = input.case.clone();
        } else if self.calls == input.calls
            && self.words.len() > input.dims().len()
            && self.dims().iter().eq(input.dims())
        {
            let header = self.case.dims.len() + self.case.operands.len();
            return self.words[header..].fill(0);
        }
        self.lay_out(input.dims(), input.calls, |index, _| input.place(index).len);
    }
}

macro_rules! dereferences_to_values {
    ($($wrapper:ident),*) => {$(
        impl Deref for $wrapper {
            type Target = Values;

            #[inline]
            fn deref(&self) -> &Values {
                &self.0
            }
        }

        impl DerefMut for $wrapper {
            #[inline]
            fn deref_mut(&mut self) -> &mut Values {
                &mut self.0
            }
        }

        impl std::fmt::Display for $wrapper {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                self.0.fmt(formatter)
            }
        }
    )*};
}
dereferences_to_values!(Input, Output);
