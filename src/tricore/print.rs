//! Writes a function as assembly text, once its registers have homes.

use super::allocate::{Allocation, Home};
use super::encode::{Half, takes_constant};
use super::ir::{Linkage, Symbol};
use super::machine::{Action, Base, Exit, Function, Instruction, Register, STACK_ALIGNMENT, Word};

/// A conditional branch reaches 32 KiB either way.
const BRANCH_REACH: usize = (32 << 10) / 4;
/// No TriCore from 1.3 on defines this opcode, so it raises an illegal-opcode trap.
const ILLEGAL_OPCODE: &str = ".short 0x0036";

const DATA_SCRATCH: Register = Register::d(0);
const ADDRESS_SCRATCH: Register = Register::a(2);
/// Holds a memory operand's base for the length of one instruction.
const BASE_SCRATCH: Register = Register::a(3);

/// IR may number a global instead of naming it.
pub fn symbol(name: &str) -> String {
    let numbered = name.starts_with(|first: char| first.is_ascii_digit());
    format!("{}{name}", if numbered { ".unnamed." } else { "" })
}

/// What a definition is, as the prefix of its section's name and that section's flags.
pub struct SectionClass {
    pub prefix: &'static str,
    pub flags: &'static str,
}

/// Wraps `body` in a section of its own and a sized symbol.
pub fn definition(defined: &Symbol, class: SectionClass, alignment: u32, body: &str) -> String {
    let name = symbol(defined.name);
    let section = defined.section.map_or(format!("{}.{name}", class.prefix), String::from);
    let binding = match defined.linkage {
        Linkage::Internal => String::new(),
        Linkage::Weak => format!(".weak {name}\n"),
        Linkage::External => format!(".global {name}\n"),
    };
    let (flags, alignment) = (class.flags, defined.alignment.unwrap_or(alignment));
    format!(
        ".section {section},\"{flags}\"\n.balign {alignment}\n{binding}{name}:\n{body}\n\
         .size {name}, .-{name}\n"
    )
}

macro_rules! emit {
    ($printer:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $printer.lines.push(line)
    }};
}

struct Printer<'p> {
    name: String,
    homes: &'p [Home],
    spills_at: u32,
    locals_at: u32,
    frame_size: u32,
    lines: Vec<String>,
}

pub fn function(defined: &Symbol, function: &Function, allocation: &Allocation) -> String {
    let spills_at = function.outgoing_size;
    let locals_at = (spills_at + 4 * allocation.slots).next_multiple_of(STACK_ALIGNMENT);
    let frame_size = (locals_at + function.locals_size).next_multiple_of(STACK_ALIGNMENT);
    let (name, homes) = (symbol(defined.name), &allocation.homes[..]);
    let mut printer = Printer { name, homes, spills_at, locals_at, frame_size, lines: Vec::new() };
    printer.blocks(function, false);
    if printer.lines.len() >= BRANCH_REACH {
        printer.lines.clear();
        printer.blocks(function, true);
    }
    definition(defined, SectionClass { prefix: ".text", flags: "ax" }, 2, &printer.lines.join("\n"))
}

fn opposite(test: &str) -> &'static str {
    match test {
        "eq" => "ne",
        "ne" => "eq",
        "lt" => "ge",
        "ge" => "lt",
        "lt.u" => "ge.u",
        _ => "lt.u",
    }
}

impl Printer<'_> {
    fn blocks(&mut self, function: &Function, long_branches: bool) {
        let mut order = function.order();
        let mut bodies = vec![Vec::new(); function.blocks.len()];
        for &index in &order {
            function.blocks[index].instructions.iter().for_each(|each| self.instruction(each));
            bodies[index] = std::mem::take(&mut self.lines);
        }
        // A stencil's jump to its continuation can be dropped only if it comes last.
        let ends_in_jump =
            |&index: &usize| bodies[index].last().is_some_and(|l| l.starts_with("j "));
        if let Some(position) = order.iter().rposition(ends_in_jump) {
            order[position..].rotate_left(1);
        }
        // Most blocks made for an edge are empty by now: jump straight to where they lead.
        let mut destination: Vec<_> = (0..bodies.len()).collect();
        for &index in order[1..].iter().rev().filter(|&&index| bodies[index].is_empty()) {
            if let Exit::Goto(next) = function.blocks[index].exit {
                destination[index] = destination[next];
            }
        }
        let resolve = |mut index: usize| {
            while destination[index] != index {
                index = destination[index];
            }
            index
        };
        order.retain(|&index| destination[index] == index);

        self.move_stack(self.frame_size.wrapping_neg());
        for (position, &index) in order.iter().enumerate() {
            emit!(self, ".L{}.{index}:", self.name);
            self.lines.append(&mut bodies[index]);
            let next = order.get(position + 1).copied();
            let onward = match function.blocks[index].exit {
                Exit::Leave => continue,
                Exit::Goto(target) => resolve(target),
                Exit::Branch { condition, taken, otherwise } => {
                    let (mut test, mut taken, mut otherwise) =
                        (condition.test, resolve(taken), resolve(otherwise));
                    if Some(taken) == next {
                        (test, taken, otherwise) = (opposite(test), otherwise, taken);
                    }
                    let label = format!(".L{}.{taken}", self.name);
                    if long_branches {
                        let skip = format!(".L{}.{index}_skip", self.name);
                        self.branch(opposite(test), &condition.operands, &skip);
                        emit!(self, "j {label}\n{skip}:");
                    } else {
                        self.branch(test, &condition.operands, &label);
                    }
                    otherwise
                }
            };
            if Some(onward) != next {
                emit!(self, "j .L{}.{onward}", self.name);
            }
        }
    }

    fn branch(&mut self, test: &str, operands: &[Word], label: &str) {
        let mnemonic = format!("j{test}");
        let operands = self.data_operands(&mnemonic, 0, operands);
        emit!(self, "{mnemonic} {operands}, {label}");
    }

    fn instruction(&mut self, instruction: &Instruction) {
        let operands = &instruction.operands[..];
        let home = instruction.result.map(|result| self.homes[result.0]);
        // The result goes straight to its home if that is a register of the right bank.
        let result_or = |scratch: Register| match home {
            Some(Home::Register(own)) if own.holds_addresses() == scratch.holds_addresses() => own,
            _ => scratch,
        };
        let mut result = result_or(DATA_SCRATCH);
        match instruction.action {
            Action::Copy => match home {
                Some(Home::Register(own)) => return self.set(own, operands[0]),
                _ if operands[0].register().map(|from| self.homes[from.0]) == home => return,
                _ => result = self.in_bank(operands[0], DATA_SCRATCH),
            },
            Action::Compute(mnemonic) => {
                let operands = self.data_operands(mnemonic, 1, operands);
                emit!(self, "{mnemonic} {result}, {operands}");
            }
            Action::Pair { mnemonic, half } => {
                let operands = self.data_operands(mnemonic, 1, operands);
                emit!(self, "{mnemonic} %e0, {operands}");
                result = Register::d(half);
            }
            Action::Index { shift } => {
                let base = self.in_bank(operands[0], ADDRESS_SCRATCH);
                let index = self.in_bank(operands[1], DATA_SCRATCH);
                result = result_or(ADDRESS_SCRATCH);
                emit!(self, "addsc.a {result}, {base}, {index}, {shift}");
            }
            Action::Load(mnemonic) => {
                emit!(self, "{mnemonic} {result}, {}", self.memory(operands[0]))
            }
            Action::Store(mnemonic) => {
                let value = self.in_bank(operands[1], DATA_SCRATCH);
                emit!(self, "{mnemonic} {}, {value}", self.memory(operands[0]));
            }
            Action::Call => {
                let call = self.transfer("call", operands[0]);
                self.lines.push(call);
            }
            Action::TailCall => {
                let jump = self.transfer("j", operands[0]);
                self.move_stack(self.frame_size);
                self.lines.push(jump);
            }
            Action::Fence => emit!(self, "dsync"),
            // `ret` restores the stack pointer with the rest of the upper context.
            Action::Return => emit!(self, "ret"),
            Action::Trap => emit!(self, "{ILLEGAL_OPCODE}"),
        }
        match home {
            Some(Home::Register(own)) => self.set(own, result.into()),
            Some(Home::Slot(slot)) => {
                let suffix = if result.holds_addresses() { 'a' } else { 'w' };
                emit!(self, "st.{suffix} {}, {result}", self.slot(slot));
            }
            None => {}
        }
    }

    /// Prepares a call or jump, and returns the instruction that makes it.
    fn transfer(&mut self, mnemonic: &str, callee: Word) -> String {
        match callee {
            Word { base: Base::Symbol(name), offset: 0 } => format!("{mnemonic} {}", symbol(name)),
            _ => format!("{mnemonic}i {}", self.in_bank(callee, ADDRESS_SCRATCH)),
        }
    }

    fn move_stack(&mut self, bytes: u32) {
        self.set(Register::STACK, Word::from(Register::STACK).plus(bytes));
    }

    /// Source operands, which stand at position `first` and after in the instruction.
    fn data_operands(&mut self, mnemonic: &str, first: usize, words: &[Word]) -> String {
        let operand = |(index, word): (usize, &Word)| match word.constant().map(u32::cast_signed) {
            Some(value) if takes_constant(mnemonic, first + index, value) => value.to_string(),
            _ => self.in_bank(*word, Register::d(index)).to_string(),
        };
        words.iter().enumerate().map(operand).collect::<Vec<_>>().join(", ")
    }

    /// A register of `scratch`'s bank that holds `word`: its own home, or else `scratch`.
    fn in_bank(&mut self, word: Word, scratch: Register) -> Register {
        match word.register().map(|register| self.homes[register.0]) {
            Some(Home::Register(own)) if own.holds_addresses() == scratch.holds_addresses() => own,
            _ => {
                self.set(scratch, word);
                scratch
            }
        }
    }

    fn set(&mut self, to: Register, word: Word) {
        let to_address = to.holds_addresses();
        match (word.register().map(|register| self.homes[register.0]), word.constant()) {
            (Some(Home::Register(from)), _) if from == to => {}
            (Some(Home::Register(from)), _) => {
                let mnemonic = match (to_address, from.holds_addresses()) {
                    (false, false) => "mov",
                    (false, true) => "mov.d",
                    (true, false) => "mov.a",
                    (true, true) => "mov.aa",
                };
                emit!(self, "{mnemonic} {to}, {from}");
            }
            (Some(Home::Slot(slot)), _) => {
                emit!(self, "ld.{} {to}, {}", if to_address { 'a' } else { 'w' }, self.slot(slot));
            }
            _ if to_address => emit!(self, "lea {to}, {}", self.memory(word)),
            (_, Some(value)) => match (Half::High.of(value), Half::Low.of(value)) {
                (0, low) => emit!(self, "mov {to}, {low}"),
                (high, 0) => emit!(self, "movh {to}, {high}"),
                (high, low) => {
                    emit!(self, "movh {to}, {high}");
                    emit!(self, "addi {to}, {to}, {low}");
                }
            },
            _ => {
                self.set(BASE_SCRATCH, word);
                self.set(to, BASE_SCRATCH.into());
            }
        }
    }

    fn slot(&mut self, slot: u32) -> String {
        self.memory(Word::from(Register::STACK).plus(self.spills_at + 4 * slot))
    }

    /// The operand that addresses `word`.
    fn memory(&mut self, word: Word) -> String {
        let (base, start) = match word.base {
            Base::Register(register) => (self.in_bank(register.into(), BASE_SCRATCH), 0),
            Base::Outgoing => (Register::STACK, 0),
            Base::Locals => (Register::STACK, self.locals_at),
            Base::Incoming => (Register::STACK, self.frame_size),
            Base::Symbol(name) => {
                return self.absolute(&format!("{}{:+}", symbol(name), word.offset.cast_signed()));
            }
            Base::Zero => return self.absolute(&word.offset.to_string()),
        };
        let offset = word.offset.wrapping_add(start);
        match (Half::High.of(offset), Half::Low.of(offset)) {
            (0, low) => format!("[{base}]{low}"),
            (high, low) => {
                emit!(self, "addih.a {BASE_SCRATCH}, {base}, {high}");
                format!("[{BASE_SCRATCH}]{low}")
            }
        }
    }

    fn absolute(&mut self, address: &str) -> String {
        emit!(self, "movh.a {BASE_SCRATCH}, hi:{address}");
        format!("[{BASE_SCRATCH}]lo:{address}")
    }
}
