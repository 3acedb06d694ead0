//! One entry into the code under test, in a form that any target can run and a file can hold.

use crate::call::Placement;
use crate::input::Input;

/// A routine, a stencil or a chain of stencils, with its inputs.
#[derive(Clone, Debug)]
pub struct Call {
    pub steps: Vec<Step>,
    pub placement: Placement,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub symbol: String,
    /// After the first step, operands that arrive in registers take what the chain gives them.
    pub input: Input,
    /// The same with other secrets, which must take the same path and touch the same addresses.
    pub other: Option<Input>,
}
