//! Runs calls of some subjects on a borrowed machine, batch by batch.

use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::batch::{Batch, PAINT, Writer};
use super::buffer::Pages;
use super::check::{self, Evidence};
use super::patcher::Patcher;
use super::poison::Poison;
use super::{Call, Subject};
use crate::guest::{Format, Machine, Platform, Script, Stop};
use crate::input::Output;
use crate::kind::{Fault, Kind};

/// Copies of a stencil that a stage may spend on shapes that end at a guard, and how many calls
/// earn one more. Translating a copy takes as long as some twenty calls.
const FIRST_SPARE_COPIES: usize = 16;
const CALLS_PER_SPARE_COPY: usize = 32;

/// How much CPU time a call may take before it counts as a hang.
#[derive(Clone, Copy)]
pub struct Patience {
    pub base: Duration,
    pub per_operation: Duration,
}

pub struct Failed {
    /// Which of the calls.
    pub index: usize,
    pub fault: Fault,
}

/// Judges the outputs of the call with this index, one for each step.
pub type Judge<'j> = dyn FnMut(usize, &[Output]) -> Result<(), Fault> + 'j;

pub struct Session<'a> {
    platform: &'a Platform,
    subjects: Vec<&'a Subject>,
    pub patience: Patience,
    poison: Poison,
    machine: Option<Machine>,
    /// After a stray write or a trap, the machine is tested before anybody else gets it.
    is_suspect: bool,
    /// Matches what the machine holds, or what the last one held when it was lost.
    patcher: Option<Patcher<'a>>,
    spare_copies: [usize; 2],
    batch: Batch,
    outputs: Vec<Output>,
}

/// How a script went.
enum Outcome {
    Passed,
    Failed(Failed),
    /// Some call wrote to the caller's frame, which is looked at once for a whole script.
    Unattributed(Fault),
    /// Another program killed the emulator.
    Interrupted(Stop),
}

impl<'a> Session<'a> {
    pub fn new(platform: &'a Platform, subjects: Vec<&'a Subject>, patience: Patience) -> Self {
        Self {
            poison: Poison::new(Format::of(platform.kit.target.isa)),
            platform,
            subjects,
            patience,
            machine: None,
            is_suspect: false,
            patcher: None,
            spare_copies: [0; 2],
            batch: Batch::default(),
            outputs: vec![],
        }
    }

    /// Runs the calls in order until one fails.
    pub fn run(&mut self, calls: &mut [Call], judge: &mut Judge) -> Result<Option<Failed>> {
        let (mut next, mut was_interrupted) = (0, false);
        let mut unattributed: Option<Failed> = None;
        while next < calls.len() {
            let end = if unattributed.is_some() { next + 1 } else { calls.len() };
            match self.run_batch(&mut calls[next..end], &mut |index, it| judge(next + index, it))? {
                Outcome::Passed => next += self.batch.calls.len(),
                Outcome::Failed(Failed { index, fault }) => {
                    self.is_suspect |= fault.kind != Kind::Value;
                    return Ok(Some(Failed { index: next + index, fault }));
                }
                Outcome::Unattributed(fault) => {
                    self.is_suspect = true;
                    unattributed = Some(Failed { index: next + self.batch.calls.len() - 1, fault });
                }
                Outcome::Interrupted(stop) if was_interrupted => bail!("twice, {stop}"),
                Outcome::Interrupted(_) => was_interrupted = true,
            }
            // It did not recur when the calls ran one by one. It happened all the same.
            if unattributed.as_ref().is_some_and(|failed| failed.index < next) {
                return Ok(unattributed);
            }
        }
        Ok(None)
    }

    /// Whether the code has writable data, through which one call can affect the next.
    pub fn is_stateful(&self) -> bool {
        self.patcher.as_ref().is_some_and(|patcher| !patcher.image.data().is_empty())
    }

    /// Makes the next call the first that the code has seen.
    pub fn forget(&mut self) {
        self.patcher = None;
    }

    /// Gives the machine back. The next call borrows one anew.
    pub fn restart(&mut self) {
        self.forget();
        if let Some(mut machine) = self.machine.take() {
            let is_sound = !std::mem::take(&mut self.is_suspect) || machine.is_sound(self.platform);
            self.platform.give_back(is_sound.then_some(machine));
        }
    }

    /// The most stack that any call has used since the code was loaded, in bytes.
    pub fn peak_stack(&self) -> u64 {
        let (Some(machine), Some(laid)) = (&self.machine, self.batch.calls.last()) else {
            return 0;
        };
        let (bottom, top) =
            (self.platform.layout.stack.start, laid.sp + self.platform.convention.stack_bias());
        let stack = machine.memory.bytes(bottom, (top - bottom) as usize);
        let clean_blocks = stack.chunks(1024).take_while(|block| *block == [PAINT; 1024]).count();
        let rest = &stack[clean_blocks * 1024..];
        let used = rest.len() - rest.iter().take_while(|&&byte| byte == PAINT).count();
        used.next_multiple_of(4) as u64
    }

    /// The code as a call would find it, as an ELF file with symbols, and its entry.
    pub fn last_code(&self) -> Option<(Vec<u8>, u64)> {
        let (patcher, laid) = (self.patcher.as_ref()?, self.batch.calls.last()?);
        let entry = patcher.copies[laid.copy].steps[0].entry;
        Some((patcher.image.executable(entry, &self.platform.agent.object), entry))
    }

    /// Runs as many of the calls as fit one script.
    fn run_batch(&mut self, calls: &mut [Call], judge: &mut Judge) -> Result<Outcome> {
        let end = match self.write_script(calls)? {
            Ok(end) => end,
            Err(fault) => return Ok(Outcome::Failed(Failed { index: 0, fault })),
        };
        let machine = self.machine.as_mut().expect("writing a script borrows a machine");
        let (batch, Patience { base, per_operation }) = (&self.batch, self.patience);
        let limit = |op| {
            let work = calls[batch.call_at(op)].steps.iter().map(|step| step.input.work());
            base + per_operation * work.sum::<usize>() as u32
        };
        let Err(stop) = machine.run(end, &limit) else {
            return Ok(self.examine(&calls[..self.batch.calls.len()], None, judge));
        };
        let reached = &calls[..=batch.call_at(machine.current())];
        self.is_suspect = true;
        let is_lost = !matches!(stop, Stop::Trap { .. });
        let outcome = match stop {
            Stop::Died(ref death) if death.from_outside => Outcome::Interrupted(stop),
            _ => self.examine(reached, Some(&stop), judge),
        };
        if is_lost {
            self.machine = None;
            self.platform.give_back(None);
        }
        Ok(outcome)
    }

    /// Checks the calls that ran. `stop` is what ended the last of them, if it did not return.
    fn examine(&mut self, calls: &[Call], stop: Option<&Stop>, judge: &mut Judge) -> Outcome {
        let (Some(machine), Some(patcher)) = (&mut self.machine, &self.patcher) else {
            unreachable!("writing a script loads the machine")
        };
        let top = self.batch.calls[0].sp + self.platform.convention.stack_bias();
        let above = machine.memory.bytes_mut(top, (self.platform.layout.stack.end - top) as usize);
        let caller_frame = check::caller_frame(&above[(self.batch.caller_frame - top) as usize..]);
        above.fill(PAINT);
        if let (Err(fault), [_, _, ..]) = (&caller_frame, calls) {
            return Outcome::Unattributed(fault.clone());
        }

        for (index, (call, laid)) in calls.iter().zip(&self.batch.calls).enumerate() {
            let mut evidence = Evidence {
                platform: self.platform,
                patcher,
                poison: &self.poison,
                baseline: &machine.baseline,
                memory: &mut machine.memory,
                spans: &self.batch.spans[laid.spans.clone()],
                steps: &call.steps,
                placement: call.placement,
                laid,
            };
            if self.outputs.len() < call.steps.len() {
                self.outputs.resize(call.steps.len(), Output::new(call.steps[0].input));
            }
            let outputs = &mut self.outputs[..call.steps.len()];
            let verdict = match stop.filter(|_| index + 1 == calls.len()) {
                Some(stop) => Err(evidence.stopped(stop)),
                None => (evidence.finished(outputs))
                    .and_then(|()| caller_frame.clone())
                    .and_then(|()| judge(index, outputs)),
            };
            if let Err(fault) = verdict {
                return Outcome::Failed(Failed { index, fault });
            }
        }
        Outcome::Passed
    }

    /// Returns the script's end, or why the first call cannot be patched.
    fn write_script(&mut self, calls: &mut [Call]) -> Result<Result<u64, Fault>> {
        let (platform, stage) = (self.platform, calls[0].placement.stage);
        let layout = &platform.layout;
        // Moving code would reset its data, and hide a fault that takes many calls to show.
        let stays = self.is_stateful();
        let machine = match &mut self.machine {
            Some(machine) => machine,
            none => {
                self.patcher = None;
                let memory = &mut none.insert(platform.borrow()?).memory;
                let stack = &layout.stack;
                memory.bytes_mut(stack.start, (stack.end - stack.start) as usize).fill(PAINT);
                none.as_mut().expect("just borrowed")
            }
        };
        let fits = |it: &mut Patcher| (it.stage == stage || stays) && it.has_room(&calls[0]);
        let patcher = match self.patcher.take().and_then(|mut it| fits(&mut it).then_some(it)) {
            Some(patcher) => patcher,
            None => match Patcher::new(platform, &self.subjects, stage) {
                Ok(patcher) => {
                    self.spare_copies = [FIRST_SPARE_COPIES; 2];
                    patcher
                }
                Err(fault) => return Ok(Err(fault)),
            },
        };
        let patcher = self.patcher.insert(patcher);

        self.batch.calls.clear();
        self.batch.spans.clear();
        self.batch.caller_frame = 0;
        self.spare_copies = self.spare_copies.map(|it| it + calls.len() / CALLS_PER_SPARE_COPY);
        let mut writer = Writer {
            platform,
            poison: &self.poison,
            patcher,
            batch: &mut self.batch,
            script: Script::new(&mut machine.memory, layout),
            pages: Pages::new(layout),
            shares_copies: self.subjects.len() == 1,
            spare_copies: &mut self.spare_copies,
        };
        for call in calls.iter_mut().take_while(|call| call.placement.stage == stage) {
            if !writer.has_room(call) {
                break;
            }
            match writer.add(call) {
                Ok(()) => {}
                Err(fault) if writer.batch.calls.is_empty() => {
                    self.patcher = None;
                    return Ok(Err(fault));
                }
                // It fails again at the head of the next batch, once the calls before it are judged.
                Err(_) => break,
            }
        }
        ensure!(
            !writer.batch.calls.is_empty(),
            "the input does not fit the memory of {}: its buffers may take {} bytes",
            platform.kit.target.name,
            layout.input_limit()
        );
        writer.patcher.send(&mut writer.script);
        Ok(Ok(writer.script.end()))
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        self.restart();
    }
}
