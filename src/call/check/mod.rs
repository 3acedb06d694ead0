//! The checks. Each is a function of what one run left behind.

mod accesses;
mod borders;
mod continuation;
mod registers;
mod stack;
mod trap;
mod values;

use super::observe::Observation;
use crate::guest::Layout;
use crate::kind::Fault;
use crate::toolchain::Target;

type Detector = fn(&Observation) -> Result<(), Fault>;

/// A group of detectors, as `doctor` and reports name it.
#[derive(Clone, Copy)]
pub struct Check {
    pub name: &'static str,
    pub finds: &'static str,
    needs: Needs,
    after_each_run: &'static [Detector],
    /// These look at memory that all runs of a script share.
    after_the_script: &'static [Detector],
}

#[derive(Clone, Copy)]
enum Needs {
    Nothing,
    Guards,
    Tracer,
}

impl Check {
    /// A fault often causes those of later checks, so the order matters.
    pub const ALL: [Self; 11] = [
        Self::new(
            "structure",
            "a wrong or called continuation, a stray symbol or relocation",
            &[continuation::is_reached],
        ),
        Self {
            after_the_script: &[stack::caller_frame],
            ..Self::new(
                "stack",
                "a moved stack pointer, or a write to the caller's frame",
                &[stack::pointer, stack::gap],
            )
        },
        Self::new(
            "registers",
            "a changed callee-saved register or float control state",
            &[registers::are_preserved, registers::are_extended],
        ),
        Self {
            after_the_script: &[borders::of_variables, borders::constants],
            ..Self::new(
                "borders",
                "a write beside a buffer or a variable, or to an input or a constant",
                &[borders::of_buffers, borders::inputs],
            )
        },
        Self {
            needs: Needs::Guards,
            ..Self::new("guards", "a read beside a buffer, even if unused", &[trap::refused_access])
        },
        Self::traced(
            "accesses",
            "any access outside the operands or below the stack pointer",
            &[accesses::are_allowed],
        ),
        Self::traced(
            "alignment",
            "a misaligned access that the chip would refuse",
            &[accesses::are_aligned],
        ),
        Self {
            after_the_script: &[trap::lacking_instruction],
            ..Self::new("traps", "a crash or a hang", &[trap::crash])
        },
        // The rest of these takes a reference, or more than one run, and so is up to the trial.
        Self::new("values", "a result outside its bound", &[values::are_passed_on]),
        Self::traced("coverage", "a branch that no input takes", &[]),
        Self::traced("timing", "a path or an address that depends on a secret", &[]),
    ];

    const fn new(name: &'static str, finds: &'static str, detectors: &'static [Detector]) -> Self {
        Self {
            name,
            finds,
            needs: Needs::Nothing,
            after_each_run: detectors,
            after_the_script: &[],
        }
    }

    const fn traced(
        name: &'static str,
        finds: &'static str,
        detectors: &'static [Detector],
    ) -> Self {
        Self { needs: Needs::Tracer, ..Self::new(name, finds, detectors) }
    }

    /// `is_traced` says whether the target's emulator can load the tracer.
    pub fn covers(&self, target: &Target, is_traced: bool) -> bool {
        match self.needs {
            Needs::Nothing => true,
            Needs::Guards => !Layout::new(target).guards.is_empty(),
            Needs::Tracer => is_traced,
        }
    }

    /// All that is wrong with a run. A broken ABI often crashes what runs next, so of one that
    /// stopped the script only the first fault counts.
    #[inline]
    pub(super) fn run(observation: &Observation, faults: &mut Vec<Fault>) {
        let earlier = faults.len();
        for check in &Self::ALL {
            faults.extend(check.after_each_run.iter().filter_map(|it| it(observation).err()));
        }
        if observation.stop.is_some() {
            faults.truncate(earlier + 1);
        }
    }

    /// What any run of a script may have done, given its last.
    pub(super) fn script(last: &Observation) -> Vec<Fault> {
        let detectors = Self::ALL.iter().flat_map(|check| check.after_the_script);
        detectors.filter_map(|it| it(last).err()).collect()
    }
}
