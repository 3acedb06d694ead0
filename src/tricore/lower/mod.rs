//! Turns an IR function into machine instructions. This file follows its control flow.

mod bits;
mod builder;
mod call;
mod float;
mod integer;
mod intrinsic;
mod memory;
mod operation;

use rustc_hash::FxHashMap;

use super::ir::{self, Linkage, Operation, Returns, Terminator, Type, Typed, Value};
use super::machine::{self, Action, Exit};
use super::{Error, Result};
use builder::Builder;
use call::Places;
use integer::Scalar;

struct Lowering<'a> {
    module: &'a ir::Module<'a>,
    function: &'a ir::Function<'a>,
    blocks: FxHashMap<&'a str, &'a ir::Block<'a>>,
    code: Builder<'a>,
    values: FxHashMap<&'a str, Vec<Scalar<'a>>>,
    parameters: Places,
    /// The machine block of each IR block that a branch has reached.
    starts: FxHashMap<&'a str, usize>,
    /// A block waits here from the first branch to it, so definitions are lowered before uses.
    waiting: Vec<&'a ir::Block<'a>>,
}

pub fn function<'a>(
    function: &'a ir::Function<'a>,
    module: &'a ir::Module<'a>,
) -> Result<machine::Function<'a>> {
    if function.symbol.linkage != Linkage::Internal {
        check_signature(&function.returns, &function.parameters)?;
    }
    let mut lowering = Lowering {
        module,
        function,
        blocks: function.blocks.iter().map(|block| (&block.label[..], block)).collect(),
        code: Builder::default(),
        values: FxHashMap::default(),
        parameters: Places::default(),
        starts: FxHashMap::default(),
        waiting: Vec::new(),
    };
    lowering.code.new_block();
    for parameter in &function.parameters {
        let value = lowering.code.parameter(&parameter.ty, &mut lowering.parameters)?;
        if let Value::Local(name) = parameter.value {
            lowering.values.insert(name, value);
        }
    }
    lowering.block(function.blocks.first().ok_or_else(|| Error("it has no blocks".into()))?)?;
    while let Some(block) = lowering.waiting.pop() {
        lowering.code.current = lowering.starts[&block.label[..]];
        lowering.block(block)?;
    }
    Ok(lowering.code.function)
}

/// Wide integers may not cross into other objects: TriCore aligns them differently from riscv32.
fn check_signature(returns: &Returns, parameters: &[Typed]) -> Result<()> {
    let mut types = parameters.iter().map(|parameter| &parameter.ty).chain([&returns.ty]);
    if types.any(|ty| matches!(ty, Type::Int(33..))) {
        return Err(Error::unsupported("a 64-bit integer as an argument or result"));
    }
    Ok(())
}

impl<'a> Lowering<'a> {
    fn block(&mut self, block: &'a ir::Block<'a>) -> Result<()> {
        for (index, instruction) in block.instructions.iter().enumerate() {
            if index + 1 == block.instructions.len() && self.try_tail_call(block, instruction)? {
                return Ok(());
            }
            let value = self.operation(&instruction.operation)?;
            if let Some(name) = instruction.result {
                self.define(name, value)?;
            }
        }
        match &block.terminator {
            Terminator::Return(value) => {
                let value = value.as_ref().map(|value| self.value(value)).transpose()?;
                self.code.return_value(&self.function.returns, &value.unwrap_or_default())?;
            }
            Terminator::Goto(label) => self.jump(block, label)?,
            Terminator::Branch { condition, taken, otherwise } => {
                let flag = self.word(condition)?;
                self.jump_if(flag, block, taken)?;
                self.jump(block, otherwise)?;
            }
            Terminator::Switch { value, cases, otherwise } => {
                let value = self.scalar(value)?;
                for case in cases {
                    let candidate = self.scalar(&case.value)?;
                    let flag = self.code.compare("eq", &value, &candidate)?;
                    self.jump_if(flag, block, case.label)?;
                }
                self.jump(block, otherwise)?;
            }
            Terminator::Unreachable => self.code.perform(Action::Trap, &[]),
        }
        Ok(())
    }

    fn define(&mut self, name: &'a str, value: Vec<Scalar<'a>>) -> Result<()> {
        match self.values.insert(name, value) {
            Some(_) => Err(Error(format!("%{name} is defined twice"))),
            None => Ok(()),
        }
    }

    fn labelled(&self, label: &str) -> Result<&'a ir::Block<'a>> {
        self.blocks.get(label).copied().ok_or_else(|| Error::expected("a label", label))
    }

    /// Goes on in the block where `flag` is false.
    fn jump_if(
        &mut self,
        flag: machine::Word<'a>,
        from: &'a ir::Block<'a>,
        label: &'a str,
    ) -> Result<()> {
        let [taken, otherwise] = self.code.branch(flag);
        self.code.current = taken;
        self.jump(from, label)?;
        self.code.current = otherwise;
        Ok(())
    }

    fn jump(&mut self, from: &'a ir::Block<'a>, label: &'a str) -> Result<()> {
        let target = self.labelled(label)?;
        if !self.starts.contains_key(label) {
            self.starts.insert(label, self.code.new_block());
            self.waiting.push(target);
            for phi in &target.phis {
                let mut value = Vec::new();
                for scalar in phi.ty.scalars()? {
                    let registers = std::iter::repeat_with(|| self.code.new_register().into());
                    value.push(Scalar::new(scalar.ty.bits()?, registers));
                }
                self.define(phi.result, value)?;
            }
        }
        // Phis change all at once, and one may read another, so each value waits in a new register.
        let mut moves = Vec::new();
        for phi in &target.phis {
            let incoming = phi.incoming.get(&from.label[..]);
            let incoming =
                incoming.ok_or_else(|| Error::expected("a phi's predecessor", &from.label))?;
            let sources = self.value(incoming)?.into_iter().flat_map(|scalar| scalar.words);
            let own = self.values[phi.result].iter().flat_map(|scalar| &scalar.words);
            for (register, source) in own.filter_map(|word| word.register()).zip(sources) {
                moves.push((register, self.code.produce(Action::Copy, &[source])));
            }
        }
        moves.into_iter().for_each(|(register, value)| self.code.copy(register, value));
        self.code.exit(Exit::Goto(self.starts[label]));
        Ok(())
    }

    /// Jumps instead of calling, if the last instruction of `block` is marked for it and fits.
    fn try_tail_call(
        &mut self,
        block: &'a ir::Block<'a>,
        last: &'a ir::Instruction<'a>,
    ) -> Result<bool> {
        let Operation::Call(call) = &last.operation else { return Ok(false) };
        let own = &self.function.returns;
        if !call.tail
            || operation::intrinsic_name(call).is_some()
            || own.ty != Type::Void && *own != call.returns
            || !self.only_returns(block, last.result)?
        {
            return Ok(false);
        }
        let (callee, arguments) = (self.word(&call.callee)?, self.arguments(call)?);
        let fits = call::stack_size(&arguments) <= self.parameters.stack_size;
        if fits {
            self.code.tail_call(callee, &arguments);
        }
        Ok(fits)
    }

    /// Whether all that follows `block`'s instructions is to return `result`, or nothing.
    /// The optimiser merges returns, so the way there may lead through empty blocks and their phis.
    fn only_returns(&self, mut block: &'a ir::Block<'a>, result: Option<&'a str>) -> Result<bool> {
        let mut aliases = Vec::from_iter(result);
        for _ in 0..self.blocks.len() {
            let is_result = |typed: &Typed| matches!(typed.value, Value::Local(name) if aliases.contains(&name));
            let next = match &block.terminator {
                Terminator::Return(value) => return Ok(value.as_ref().is_none_or(is_result)),
                Terminator::Goto(label) => self.labelled(label)?,
                _ => break,
            };
            if !next.instructions.is_empty() {
                break;
            }
            let passes = |phi: &&ir::Phi| phi.incoming.get(&block.label[..]).is_some_and(is_result);
            let passed: Vec<_> = next.phis.iter().filter(passes).map(|phi| phi.result).collect();
            aliases.extend(passed);
            block = next;
        }
        Ok(false)
    }
}
