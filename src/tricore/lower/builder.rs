//! Appends machine instructions to a function, one 32-bit word at a time.

use rustc_hash::FxHashMap;

use crate::tricore::machine::{
    Action, Block, Condition, Exit, Function, Instruction, Register, Word,
};

#[derive(Default)]
pub struct Builder<'a> {
    pub function: Function<'a>,
    pub current: usize,
    /// What each comparison's result stands for, so that a branch can make the test itself.
    conditions: FxHashMap<Register, Condition<'a>>,
}

impl<'a> Builder<'a> {
    pub fn new_block(&mut self) -> usize {
        self.function.blocks.push(Block::default());
        self.function.blocks.len() - 1
    }

    pub fn new_register(&mut self) -> Register {
        self.function.virtual_registers += 1;
        Register(Register::PHYSICAL + self.function.virtual_registers - 1)
    }

    fn push(&mut self, action: Action, result: Option<Register>, operands: &[Word<'a>]) {
        let instruction = Instruction { action, result, operands: operands.to_vec() };
        self.function.blocks[self.current].instructions.push(instruction);
    }

    pub fn perform(&mut self, action: Action, operands: &[Word<'a>]) {
        self.push(action, None, operands);
    }

    pub fn produce(&mut self, action: Action, operands: &[Word<'a>]) -> Word<'a> {
        let result = self.new_register();
        self.push(action, Some(result), operands);
        result.into()
    }

    pub fn copy(&mut self, to: Register, from: Word<'a>) {
        self.push(Action::Copy, Some(to), &[from]);
    }

    pub fn exit(&mut self, exit: Exit<'a>) {
        self.function.blocks[self.current].exit = exit;
    }

    /// Ends the block with a branch on `flag`, and returns the new blocks for true and for false.
    pub fn branch(&mut self, flag: Word<'a>) -> [usize; 2] {
        let known = flag.register().and_then(|register| self.conditions.get(&register).copied());
        let condition = known.unwrap_or(Condition { test: "ne", operands: [flag, Word::ZERO] });
        let (taken, otherwise) = (self.new_block(), self.new_block());
        self.exit(Exit::Branch { condition, taken, otherwise });
        [taken, otherwise]
    }

    pub fn compute(&mut self, mnemonic: &'static str, operands: &[Word<'a>]) -> Word<'a> {
        self.produce(Action::Compute(mnemonic), operands)
    }

    /// Folds just enough constants for the code for any width to come out short on one word.
    pub fn binary(
        &mut self,
        mnemonic: &'static str,
        left: Word<'a>,
        right: impl Into<Word<'a>>,
    ) -> Word<'a> {
        let right = right.into();
        match (mnemonic, left.constant(), right.constant()) {
            ("sub", Some(left), Some(right)) => left.wrapping_sub(right).into(),
            ("and", Some(left), Some(right)) => (left & right).into(),
            ("add" | "sub" | "or" | "xor" | "sh" | "sha", _, Some(0)) | ("mul", _, Some(1)) => left,
            ("add" | "or" | "xor", Some(0), _) => right,
            ("and" | "mul" | "sh", Some(0), _) | ("and" | "mul" | "lt.u", _, Some(0)) => Word::ZERO,
            ("eq" | "ne" | "lt" | "ge" | "lt.u" | "ge.u", ..) => {
                let (flag, operands) = (self.new_register(), [left, right]);
                self.push(Action::Compute(mnemonic), Some(flag), &operands);
                self.conditions.insert(flag, Condition { test: mnemonic, operands });
                flag.into()
            }
            _ => self.compute(mnemonic, &[left, right]),
        }
    }

    /// `then` if `flag` is not zero.
    pub fn choose(&mut self, flag: Word<'a>, then: Word<'a>, otherwise: Word<'a>) -> Word<'a> {
        match flag.constant() {
            Some(0) => otherwise,
            Some(_) => then,
            None => self.compute("sel", &[flag, then, otherwise]),
        }
    }
}
