//! Tells the tracer what the calls of a script may touch, and which buffers it must swap.

use anyhow::Result;
use itertools::Itertools;

use super::buffer::PlacedBuffer;
use super::encode::Batch;
use super::patcher::Patcher;
use super::{Run, stack};
use crate::guest::Layout;
use crate::trace::{Limits, Tracer};

/// Call it before the patcher sends its code. The runs are all traced, or none is.
pub fn announce(
    tracer: &mut Tracer,
    patcher: &mut Patcher,
    layout: &Layout,
    runs: &[Run],
    batch: &Batch,
) -> Result<()> {
    let is_traced = runs[0].tracing.is_some();
    if patcher.is_traced.replace(is_traced) != Some(is_traced) {
        tracer.unload();
        patcher.resend();
    }
    if is_traced && patcher.has_unsent_code() {
        tracer.load(
            &patcher.image,
            &patcher.callers.iter().flat_map(|it| [&it.landing, &it.final_landing]).collect_vec(),
        )?;
    }
    tracer.begin_script();
    tracer.swap_at(&patcher.swap_points)?;
    for (run, encoded) in runs.iter().zip(&batch.runs).filter(|(run, _)| run.rows.swaps) {
        let swaps = batch.buffers[encoded.buffers.clone()].iter().filter_map(PlacedBuffer::swap);
        tracer.swap(run.calls(), &swaps.collect_vec())?;
    }
    let (mut operands, mut executable) = (vec![], vec![]);
    for (run, encoded) in runs.iter().zip(&batch.runs) {
        let Some(detail) = run.tracing else { break };
        let buffers = run.steps().iter().flat_map(|step| &step.plan.buffers);
        operands.clear();
        executable.clear();
        for (buffer, placed) in buffers.zip(&batch.buffers[encoded.buffers.clone()]) {
            let (start, end) = (placed.address, placed.address + placed.bytes);
            operands.push((start..end, buffer.is_writable()));
            executable.extend(buffer.is_executable.then_some(start..end));
            if placed.read_after > 0 {
                operands.push((start..end + placed.read_after, false));
            }
        }
        tracer.expect(&Limits {
            operands: &operands,
            executable: &executable,
            stack: layout.stack.start + layout.far..layout.stack.end + layout.far,
            stack_pointer: encoded.stack_pointer - run.last().plan.convention.stack().pushed,
            frame_end: stack::caller_frame(run, layout) + layout.far,
            detail,
        })?;
    }
    tracer.end_script()
}
