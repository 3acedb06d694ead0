//! One build runs at each vector length of its target, and counts as one trial.

use anyhow::Result;
use itertools::Itertools;

use super::{Finding, Scenario, Tally, Testbed, Workload};

impl Testbed {
    /// Gives the same inputs to each length, from the smallest on, until one fails. Inputs and
    /// instructions are counted at the smallest alone.
    pub(super) fn at_each_length(
        &self,
        mut run: impl FnMut(Option<u32>) -> Result<Tally>,
    ) -> Result<Tally> {
        let mut lengths = self.platform.toolset.target.runner.lengths(None);
        let mut all = run(lengths.next().flatten())?;
        let first_digest = all.digest;
        while let Some(vector_bits) = lengths.next().filter(|_| all.caught.is_none()) {
            let tally = run(vector_bits)?;
            // Where all lengths agree, the digest is that of any other target.
            let digest = tally.digest.wrapping_sub(first_digest);
            let (inputs, searched, pairs, counted, instructions) = Default::default();
            all.merge(Tally { inputs, searched, pairs, counted, instructions, digest, ..tally });
        }
        Ok(all)
    }
}

impl Scenario {
    /// Itself at its own vector length if the target has that, and else at each of the target's.
    pub(super) fn at_lengths_of(&self, testbed: &Testbed) -> impl Iterator<Item = Self> {
        let runner = &testbed.platform.toolset.target.runner;
        runner.lengths(self.call.placement.vector_bits).map(|vector_bits| self.at(vector_bits))
    }

    fn at(&self, vector_bits: Option<u32>) -> Self {
        let mut moved = self.clone();
        let calls = moved.earlier.iter_mut().chain([&mut moved.call]);
        calls.for_each(|call| call.placement.vector_bits = vector_bits);
        moved
    }
}

impl Finding {
    /// The vector length at which it fails, and what its input does at the others.
    pub fn lengths(&self, workload: &Workload, testbed: &Testbed) -> Result<Option<String>> {
        let Some(own) = self.scenario.call.placement.vector_bits else { return Ok(None) };
        let mut passing = vec![];
        for &bits in &testbed.platform.toolset.target.runner.vector_lengths {
            let other = self.scenario.at(Some(bits));
            if bits != own && !other.fails_on(workload, testbed, self.fault.kind)? {
                passing.push(bits);
            }
        }
        Ok(Some(match passing.is_empty() {
            true => format!("{own} bits (this input fails at every length)"),
            false => format!("{own} bits (this input passes at {})", passing.iter().join(", ")),
        }))
    }
}
