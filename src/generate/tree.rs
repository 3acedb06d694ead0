//! The value tree of an input: it tries each stage's steps in turn, until none of them helps.

use std::sync::Arc;

use proptest::strategy::ValueTree;

use super::steps::{Simplification, Stage};
use crate::input::Input;

/// Shrinks an input: its shape first, then its values. No operand ever grows.
#[derive(Clone, Debug)]
pub struct InputTree(State);

#[derive(Clone, Debug)]
enum State {
    /// Nearly every input passes, and pays nothing for the search.
    Drawn(Input),
    Shrinking(Search),
}

/// Cheap to clone, since a batch keeps one for each candidate.
#[derive(Clone, Debug)]
struct Search {
    smallest: Arc<Input>,
    candidate: Option<Arc<Input>>,
    stages: Arc<[Stage]>,
    stage: usize,
    steps: Arc<[Simplification]>,
    next_step: usize,
    /// Whether this pass through the stages has shrunk anything, so that another is due.
    progressed: bool,
}

impl InputTree {
    /// A tree whose current value is this input.
    #[inline]
    pub fn new(input: Input) -> Self {
        Self(State::Drawn(input))
    }
}

impl ValueTree for InputTree {
    type Value = Input;

    fn current(&self) -> Input {
        match &self.0 {
            State::Drawn(input) => input.clone(),
            State::Shrinking(search) => {
                Input::clone(search.candidate.as_ref().unwrap_or(&search.smallest))
            }
        }
    }

    fn simplify(&mut self) -> bool {
        match &mut self.0 {
            State::Drawn(input) => {
                self.0 = State::Shrinking(Search::new(input.clone()));
                self.simplify()
            }
            State::Shrinking(search) => {
                search.accept();
                search.advance()
            }
        }
    }

    fn complicate(&mut self) -> bool {
        match &mut self.0 {
            State::Drawn(_) => false,
            State::Shrinking(search) => search.advance(),
        }
    }
}

impl Search {
    fn new(input: Input) -> Self {
        let mut search = Self {
            stages: Stage::all(input.case()).into(),
            smallest: Arc::new(input),
            candidate: None,
            stage: 0,
            steps: Arc::default(),
            next_step: 0,
            progressed: false,
        };
        search.enter(0);
        search
    }

    fn enter(&mut self, stage: usize) {
        let steps = self.stages.get(stage).map(|stage| stage.steps(&self.smallest));
        self.steps = steps.unwrap_or_default().into();
        self.stage = stage;
        self.next_step = 0;
    }

    fn accept(&mut self) {
        let Some(candidate) = self.candidate.take() else { return };
        self.smallest = candidate;
        self.progressed = true;
        // Steps on values stay valid after one another; those on a shape were for the old shape.
        if matches!(self.stages[self.stage], Stage::Dim(_)) {
            self.enter(self.stage);
        }
    }

    /// Moves to the next candidate. Without one, the current value is the smallest again.
    fn advance(&mut self) -> bool {
        self.candidate = None;
        while self.candidate.is_none() {
            if let Some(step) = self.steps.get(self.next_step) {
                self.candidate = step.apply(&self.smallest).map(Arc::new);
                self.next_step += 1;
            } else if self.stage < self.stages.len() {
                self.enter(self.stage + 1);
            } else if std::mem::take(&mut self.progressed) {
                self.enter(0);
            } else {
                return false;
            }
        }
        true
    }
}
