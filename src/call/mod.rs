//! The path of a call: plan, encode, execute, observe, check.
//!
//! A [`Plan`] says once where a symbol's operands go. A [`Run`] is one call or several of one shape.
//! A [`Session`] encodes runs into the shared RAM, has the guest execute them, and hands an
//! observation of each to the [checks](Check). Only the values are left to be judged.

mod buffer;
mod check;
mod encode;
#[path = "../../plugin/ends.rs"]
mod ends;
mod lease;
mod locate;
mod observe;
mod outcome;
mod patcher;
mod placement;
mod plan;
mod rows;
mod sequence;
mod session;
mod stack;
mod strided;
mod structure;
mod tracing;
mod unbound;

use anyhow::Result;
use itertools::Either;

pub use check::Check;
pub use outcome::Outcome;
pub use placement::{Placement, Position};
pub use plan::Plan;
pub use rows::RowPlan;
pub use session::{Patience, Session};

use crate::guest::Platform;
use crate::input::Input;
use crate::trace::Detail;
use sequence::Turn;

/// Calls of a routine or a stencil that share a shape, one call of a chain of stencils, or
/// one sequence.
///
/// Inputs, borders and preserved registers are checked once, after its last call.
#[derive(Clone)]
pub struct Run<'a> {
    steps: Steps<'a>,
    placement: Placement,
    rows: &'a RowPlan,
    /// How much the tracer records of it, if it watches at all.
    tracing: Option<Detail>,
    has_tracer: bool,
    /// Set once the session has taken a sequence apart.
    turn: Option<Turn<'a>>,
}

type Steps<'a> = Either<[PlannedStep<'a>; 1], Vec<PlannedStep<'a>>>;

#[derive(Clone, Copy)]
pub struct PlannedStep<'a> {
    pub plan: &'a Plan,
    pub input: &'a Input,
    /// A bit for each operand that arrives in a register which no earlier step has set.
    pub undefined: u32,
}

impl<'a> Run<'a> {
    /// As many calls as the input holds.
    #[inline]
    pub fn new(
        platform: &Platform,
        plan: &'a Plan,
        input: &'a Input,
        placement: Placement,
    ) -> Result<Self> {
        assert!(input.calls() == 1 || plan.can_repeat(platform, placement));
        let rows = plan.rows(platform, input.calls(), placement)?;
        let steps = Either::Left([PlannedStep { plan, input, undefined: 0 }]);
        Ok(Self::on(platform, steps, placement, rows))
    }

    /// One call of these steps, for which `rows` was made.
    pub fn of_steps(
        platform: &Platform,
        steps: Vec<PlannedStep<'a>>,
        placement: Placement,
        rows: &'a RowPlan,
    ) -> Self {
        Self::on(platform, Either::Right(steps), placement, rows)
    }

    /// Has the tracer watch a run of one call, where the platform has a tracer.
    pub fn traced(self, detail: Detail) -> Self {
        assert_eq!(self.calls(), 1, "only a call by itself can be traced");
        Self { tracing: self.has_tracer.then_some(detail), ..self }
    }

    /// Gives up guards that cannot be had. A chain has more buffers than there are guards.
    #[inline]
    fn on(platform: &Platform, steps: Steps<'a>, placement: Placement, rows: &'a RowPlan) -> Self {
        let has_tracer = platform.is_traced();
        let mut run = Self { steps, placement, rows, has_tracer, tracing: None, turn: None };
        if platform.layout.guards.is_empty() || run.steps().len() > 1 {
            run.placement = placement.unguarded();
        }
        run
    }

    #[inline]
    fn steps(&self) -> &[PlannedStep<'a>] {
        AsRef::as_ref(&self.steps)
    }

    #[inline]
    fn calls(&self) -> usize {
        self.steps()[0].input.calls()
    }

    /// Whether it carries on the sequence of the run before it.
    #[inline]
    fn continues(&self) -> bool {
        self.turn.is_some_and(|turn| !turn.is_first)
    }

    #[inline]
    fn last(&self) -> PlannedStep<'a> {
        self.steps()[self.steps().len() - 1]
    }
}
