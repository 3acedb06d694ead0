//! The built-in references and generators, and the registry that finds them by name.
//!
//! `docs/bounds.md` derives each bound.

mod built_in;
mod convert;
mod determinant;
mod elementwise;
mod elimination;
mod generators;
mod interpolate;
mod inversion;
mod matrix;
mod order;
mod pivots;
mod products;
mod signature;
mod solve;
mod summation;
#[cfg(test)]
mod tests;
mod window;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};

use crate::case::{Case, Lifetime, Operand, Type};
use crate::generate::{Class, Generator, Rng};
use crate::input::{Input, Values};
use crate::judge::{Expect, Reference};
use signature::Signature;

/// The references and generators that cases can name.
#[derive(Clone)]
pub struct Registry {
    references: BTreeMap<String, Entry<Reference>>,
    generators: BTreeMap<String, Entry<Generator>>,
}

#[derive(Clone)]
struct Entry<F> {
    function: F,
    /// What a built-in function needs of a case.
    signature: Option<Signature>,
}

impl Registry {
    /// The references and generators that come with stencilcheck.
    pub fn built_in() -> Self {
        Self { references: built_in::references(), generators: built_in::generators() }
    }

    /// Adds a reference, or replaces the one with this name.
    pub fn add_reference(
        &mut self,
        name: &str,
        reference: impl Fn(&Input, &mut Expect) + Send + Sync + 'static,
    ) {
        let function = Reference::EachCall(Arc::new(reference));
        self.references.insert(name.into(), Entry { function, signature: None });
    }

    /// Adds a generator, or replaces the one with this name.
    pub fn add_generator(
        &mut self,
        name: &str,
        generator: impl Fn(&mut Input, Class, &mut Rng) + Send + Sync + 'static,
    ) {
        let function = Generator::EachCall(Arc::new(generator));
        self.generators.insert(name.into(), Entry { function, signature: None });
    }

    /// The reference that the case names. A case without outputs, or with a twin, gets one that states nothing.
    /// It is an error if the name is unknown, or a built-in reference does not fit the operands.
    pub fn reference(&self, case: &Case) -> Result<Reference> {
        let Some(name) = case.reference.as_ref().filter(|_| case.twin.is_none()) else {
            return Ok(Reference::Nothing);
        };
        let is_built_in = self.references.get(name).is_some_and(|it| it.signature.is_some());
        let Some(sequence) =
            case.sequence.as_ref().filter(|_| is_built_in && case.repeat().is_some())
        else {
            return find("reference", &self.references, name, case);
        };
        let mut outputs = sequence.each_call.operands.iter().filter(|it| it.role.is_output());
        if let Some(Operand { name: output, .. }) = outputs.find(|it| it.lifetime != Lifetime::Call)
        {
            bail!(
                "{case}: `{name}` cannot follow `{output}` from call to call; use `reference: twin`"
            );
        }
        Ok(find("reference", &self.references, name, &sequence.each_call)?.for_each_turn())
    }

    /// The generator that the case names, if it names one. Errors are as for [`Self::reference`].
    pub fn generator(&self, case: &Case) -> Result<Option<Generator>> {
        case.generator
            .as_ref()
            .map(|name| find("generator", &self.generators, name, case))
            .transpose()
    }
}

fn find<F: Clone>(
    what: &str,
    entries: &BTreeMap<String, Entry<F>>,
    name: &str,
    case: &Case,
) -> Result<F> {
    let entry = entries.get(name).ok_or_else(|| {
        let unknown = crate::names::unknown(what, name, entries.keys());
        anyhow!("{unknown}. One that you wrote in Rust runs only through your own `cargo test`")
    });
    let fitting = entry.and_then(|Entry { function, signature }| {
        if let Some(signature) = signature {
            signature
                .check(case)
                .with_context(|| format!("the {what} `{name}` takes {signature}"))?;
        }
        Ok(function.clone())
    });
    fitting.with_context(|| format!("case `{}` of the family `{}`", case.name, case.family))
}

/// The index of the one output that a built-in reference judges, whatever its name.
#[inline]
fn output(values: &Values) -> usize {
    let position = values.case().operands.iter().position(|operand| operand.role.is_output());
    position.expect("the signature has an output")
}

/// The extents of an operand whose rank the signature has settled.
#[inline]
fn shape<const RANK: usize>(values: &Values, operand: usize) -> [usize; RANK] {
    let shape = &values.case().operands[operand].shape;
    std::array::from_fn(|axis| shape[axis].count(values.dims()).unwrap_or(0))
}

/// The index of an operand that the signature names.
#[inline]
fn operand(values: &Values, name: &str) -> usize {
    values.case().operand(name).expect("the signature names the operand")
}

/// Applies `function` to the type and the bits of each element of an operand's column.
#[inline]
fn map_elements<T: Copy + Default>(
    values: &Values,
    operand: usize,
    function: impl Fn(Type, u64) -> T,
) -> Vec<T> {
    let mut items = vec![T::default(); values.calls() * values.len(operand)];
    values.element(operand).read_each(values.bytes(operand), &mut items, function);
    items
}

/// The items that one call has in a column, where each call has so many.
#[inline(always)]
fn of_call<T>(column: &[T], call: usize, len: usize) -> &[T] {
    &column[call * len..][..len]
}
