//! The kinds of code that state what outputs must be.

use std::sync::Arc;

use super::Expect;
use crate::input::{Input, Output};

type State = Arc<dyn Fn(&Input, &mut Expect) + Send + Sync>;
type Compute = Arc<dyn Fn(&Input, &mut Output) -> bool + Send + Sync>;

/// States what the outputs must be for an input.
#[derive(Clone)]
pub enum Reference {
    /// The case has no outputs, or a twin that gives them.
    Nothing,
    /// A function that is given one call at a time, as users write them.
    EachCall(State),
    /// A function that is given a whole run, and states it through [`Expect::each_call`].
    Run(State),
    /// The same, for an operation whose results are nearly always the same bits on every target.
    Exact {
        state: State,
        /// Gives results that `state` is sure to allow without error, or false if it cannot.
        compute: Compute,
    },
}

impl Reference {
    /// Fills in a blank `expect`.
    pub fn state(&self, input: &Input, expect: &mut Expect) {
        match self {
            Self::Nothing => {}
            Self::EachCall(state) if input.calls() > 1 => {
                let mut single = input.call(0);
                expect.each_call(|call, expect| {
                    single.copy_call(0, input, call);
                    state(&single, expect);
                });
            }
            Self::EachCall(state) | Self::Run(state) | Self::Exact { state, .. } => {
                state(input, expect);
            }
        }
    }
}
