//! A case joined to the Rust code that makes its inputs and states its results.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};

use crate::case::Case;
use crate::generate::{self, Generator, Inputs};
use crate::input::Input;
use crate::judge::{Expect, Reference};
use crate::reference::Registry;

/// A range of sizes keeps to what fits every built-in board, unless its lower end does not. Inputs
/// must not depend on which targets are selected.
const BOARD_BYTES: usize = 8 << 20;

pub struct Oracle {
    pub case: Arc<Case>,
    reference: Reference,
    generator: Option<Generator>,
    fingerprint: OnceLock<String>,
}

/// A short hash of a value.
pub fn fingerprint(value: &impl std::fmt::Debug) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(format!("{value:?}").as_bytes()))
}

impl Oracle {
    pub(super) fn new(case: &Arc<Case>, registry: &Registry) -> Result<Self> {
        Ok(Self {
            reference: registry.reference(case)?,
            generator: registry.generator(case)?,
            case: case.clone(),
            fingerprint: OnceLock::new(),
        })
    }

    /// `None` if the case has none of the classes that were asked for.
    pub fn inputs(&self, options: &generate::Options) -> Result<Option<Inputs>> {
        let within = |max_bytes| {
            let options = generate::Options { max_bytes, ..options.clone() };
            Inputs::new(self.case.clone(), self.generator.clone(), &options)
        };
        within(BOARD_BYTES).or_else(|_| within(options.max_bytes))
    }

    /// Changes with the case's description, and so with its inputs.
    pub fn fingerprint(&self) -> &str {
        self.fingerprint.get_or_init(|| fingerprint(&self.case))
    }

    /// Has the reference fill in a blank `expect`.
    #[inline]
    pub(super) fn expect(&self, input: &Input, expect: &mut Expect) -> Result<()> {
        self.guarded(|| self.reference.state(input, expect))?;
        if expect.is_outside_contract() {
            return Ok(());
        }
        expect.check_complete()
    }

    /// Runs a suite's own Rust code. Its panic is a mistake in the suite, not in the code under test.
    #[inline]
    pub(super) fn guarded<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str);
            let message = message.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
            anyhow!("the reference or generator of case `{}` panicked: {message}", self.case.name)
        })
    }
}
