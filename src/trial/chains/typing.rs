//! Which stencil can follow which.

use crate::case::{Argument, Case, Symbol, Type};
use crate::trial::call::Step;

/// The values that one stencil hands the next.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Registers {
    convention: String,
    values: Vec<Register>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Register {
    element: Type,
    /// A stencil passed it on without any stencil having set it.
    is_undefined: bool,
}

/// Whether a stencil takes and passes on nothing but random scalars, to its one continuation.
pub fn is_chainable(case: &Case, symbol: &Symbol) -> bool {
    let is_free = |it: &Argument| it.value().is_some_and(|it| case.operands[it].is_random());
    matches!(&symbol.exits[..], [exit] if !exit.is_return() && exit.passes.iter().all(|it| it.value().is_some()))
        && symbol.arguments.iter().all(is_free)
        && case.sequence.is_none()
}

/// What a stencil passes on, if it can take these registers. The first of a chain takes any.
pub fn follow(registers: Option<&Registers>, case: &Case, symbol: &Symbol) -> Option<Registers> {
    if registers.is_some_and(|it| it.convention != symbol.convention()) {
        return None;
    }
    let mut undefined = vec![];
    for (index, operand) in symbol.arguments.iter().filter_map(Argument::value).enumerate() {
        match registers.map(|registers| registers.values.get(index)) {
            Some(Some(register)) if register.element != case.operands[operand].element => {
                return None;
            }
            Some(None | Some(Register { is_undefined: true, .. })) => undefined.push(operand),
            _ => {}
        }
    }
    let register = |operand: usize| Register {
        element: case.operands[operand].element,
        is_undefined: undefined.contains(&operand),
    };
    // A stencil without a reference computes nothing, so it can move garbage.
    (undefined.is_empty() || case.reference.is_none()).then(|| Registers {
        convention: symbol.convention().into(),
        values: symbol.exits[0].passes.iter().filter_map(Argument::value).map(register).collect(),
    })
}

/// Whether each step can follow the one before.
pub fn is_well_typed(steps: &[Step]) -> bool {
    let next = |registers: Option<Registers>, step: &Step| {
        let case = step.input.case();
        let symbol = case.symbols.iter().find(|symbol| symbol.name == step.symbol)?;
        let symbol = Some(symbol).filter(|symbol| is_chainable(case, symbol))?;
        follow(registers.as_ref(), case, symbol).map(Some)
    };
    steps.len() == 1 || !steps.is_empty() && steps.iter().try_fold(None, next).is_some()
}
