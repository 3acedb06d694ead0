//! Tells whether failing code follows another calling convention than its suite says.

use anyhow::Result;

use super::{Finding, Stretch, Testbed, Workload};
use crate::case::C_CONVENTION;
use crate::kind::Kind;

/// One input can pass by luck, so these many others must pass too.
const INPUTS: u64 = 64;

impl Finding {
    /// Where the code passes under another convention, that replaces any other remark.
    pub(super) fn try_other_conventions(
        &mut self,
        workload: &Workload,
        testbed: &Testbed,
    ) -> Result<()> {
        let [step] = &self.scenario.call.steps[..] else { return Ok(()) };
        let Ok(plan) = testbed.plan(&step.symbol)? else { return Ok(()) };
        let (symbol, oracle) = (&plan.symbol, workload.oracle(&step.symbol)?);
        let Some(inputs) = oracle.inputs(&workload.options)? else { return Ok(()) };
        let passes = |testbed: &Testbed| {
            // A convention may have no place for some operand.
            let Ok(Ok(plan)) = testbed.plan(&symbol.name) else { return anyhow::Ok(false) };
            let stretch = Stretch::new(workload, oracle, &inputs, 0..INPUTS);
            // With garbage for its arguments, code may well hang.
            Ok(!self.scenario.fails_on(workload, testbed, Kind::Timeout)?
                && stretch.run(testbed, plan, &[])?.caught.is_none())
        };
        let own = symbol.convention();
        for other in testbed.platform.conventions.keys().filter(|it| *it != own) {
            // A failure that does not recur would pass under any.
            if passes(&testbed.under(other))? && !passes(testbed)? {
                let advice = match other.as_str() {
                    C_CONVENTION => "A compiler ignores an attribute that it does not know".into(),
                    _ if symbol.is_stencil() => format!("If so, set `convention: {other}`"),
                    _ => format!("If so, make it a `stencil` with `convention: {other}`"),
                };
                self.remark = Some(format!(
                    "the code looks as if it followed the calling convention `{other}`, not \
                     `{own}`: called that way, it passes. {advice}"
                ));
                break;
            }
        }
        Ok(())
    }
}
