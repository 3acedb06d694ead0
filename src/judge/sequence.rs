//! Judges a sequence by a reference that knows only single calls.

use std::sync::Arc;

use super::{Expect, Reference, Rule};
use crate::input::{Input, Output};

impl Reference {
    /// For sequences whose outputs do not persist, and whose calls have one shape.
    pub fn for_each_turn(self) -> Self {
        Self::Run(Arc::new(move |whole, expect| {
            for (turn, input) in whole.in_turn().enumerate() {
                let mut single = Expect::new(&input, expect.flushes_subnormals);
                self.state(&input, &mut single);
                expect.set_turn(turn, input, single);
            }
        }))
    }
}

impl Expect {
    fn set_turn(&mut self, turn: usize, input: Input, single: Self) {
        if single.is_outside_contract() {
            return self.outside_contract();
        }
        let moved = self.choices.len();
        self.choices.extend(single.choices);
        for stated in &single.outputs {
            for (index, &rule) in single.rules[stated.rules(0)].iter().enumerate() {
                *self.rule(stated.operand, turn * stated.len + index) = match rule {
                    Rule::AnyOf { start, end } => {
                        Rule::AnyOf { start: moved + start, end: moved + end }
                    }
                    rule => rule,
                };
            }
        }
        for (_, check) in single.checks {
            let input = input.clone();
            let check = move |_: &Input, whole: &Output| {
                let judged = check(&input, &whole.of_turn(turn, &input));
                judged.map_err(|message| format!("in call {}: {message}", turn + 1))
            };
            self.checks.push((0, Arc::new(check)));
        }
    }
}
