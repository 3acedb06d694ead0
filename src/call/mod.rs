//! Checked calls: places code and buffers, runs a batch, and finds what went wrong besides values.

mod batch;
mod buffer;
mod check;
mod patcher;
mod placement;
mod poison;
mod session;
mod subject;

use smallvec::SmallVec;

pub use check::Check;
pub use placement::Placement;
pub use session::{Failed, Patience, Session};
pub use subject::Subject;

use crate::input::Input;

/// One entry into the code under test: a routine, a stencil, or a chain of stencils.
#[derive(Clone)]
pub struct Call<'a> {
    pub steps: SmallVec<[Step<'a>; 1]>,
    /// A session fills in what it chose, so that the call can be repeated.
    pub placement: Placement,
}

#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub subject: &'a Subject,
    pub input: &'a Input,
    /// A bit for each operand that arrives in a register which no earlier step has set.
    pub undefined: u16,
}

impl<'a> Call<'a> {
    pub fn single(subject: &'a Subject, input: &'a Input, placement: Placement) -> Self {
        Self { steps: [Step { subject, input, undefined: 0 }].into(), placement }
    }

    fn last(&self) -> Step<'a> {
        self.steps[self.steps.len() - 1]
    }
}
