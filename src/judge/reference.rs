//! The kinds of code that state what outputs must be.

use std::sync::Arc;

use super::Expect;
use crate::input::Input;

type State = Arc<dyn Fn(&Input, &mut Expect) + Send + Sync>;

/// States what the outputs must be for an input.
#[derive(Clone)]
pub enum Reference {
    /// The case has no outputs.
    Nothing,
    /// A function that is given one call at a time.
    EachCall(State),
}

impl Reference {
    /// Fills in a blank `expect`.
    pub fn state(&self, input: &Input, expect: &mut Expect) {
        match self {
            Self::Nothing => {}
            Self::EachCall(state) => state(input, expect),
        }
    }
}
