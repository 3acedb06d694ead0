//! Proves a machine before it is trusted: its guards, and its checked call.

use anyhow::{Result, ensure};

use super::machine::START_LIMIT;
use super::script::Protection;
use super::{
    BLOCK, Caller, Layout, Machine, Platform, RowWord, RunRecord, Script, Stop, Transfers,
};
use crate::link::{Image, Piece};
use crate::trace::Tracer;

impl Machine {
    /// Sets the guards up. One that let an access pass would be a false pass, so each is tried.
    pub(super) fn raise_guards(&mut self, platform: &Platform, is_debugged: bool) -> Result<()> {
        let Layout { guards, far, bulk, .. } = &platform.layout;
        let views = if *far == 0 { vec![0] } else { vec![0, *far] };
        let mut script = Script::new(&mut self.memory, platform);
        for (guard, view) in itertools::iproduct!(guards, views) {
            script.protect(&(guard.start + view..guard.end + view), Protection::NoAccess);
        }
        let end = script.end();
        self.run(end, &|_| START_LIMIT)?;
        // A debugger would stop at each of these traps.
        for guard in guards.iter().filter(|_| !is_debugged) {
            let mut script = Script::new(&mut self.memory, platform);
            script.copy(bulk.start, guard.start + far, BLOCK);
            let end = script.end();
            ensure!(
                matches!(self.run(end, &|_| START_LIMIT), Err(Stop::Trap { .. })),
                "the guard at {:#x} does not trap. A board needs 8 MPU regions, or 16 on Armv8-M; \
                 with fewer, set its `mpu_regions` to 0",
                guard.start
            );
        }
        Ok(())
    }

    /// QEMU silently takes another length for one that its CPU lacks.
    pub(super) fn check_vector_length(&self, platform: &Platform) -> Result<()> {
        let Some(wanted) = self.vector_bits else { return Ok(()) };
        let mut state = platform.convention.architecture.state.iter();
        let bytes = state.find(|it| it.name == "vector_length").map(|it| it.bytes.clone());
        let bits = 8 * bytes.map_or(0, |it| self.memory.encoding.decode(&self.state[it]));
        ensure!(
            bits == u64::from(wanted),
            "its vectors have {bits} bits, not {wanted}; see the target's `flags` and `vector_lengths`"
        );
        Ok(())
    }

    /// Calls a bare landing pad, and returns the control state that a correct call leaves.
    pub(super) fn call_nothing(&mut self, platform: &Platform) -> Result<Vec<u8>> {
        const TAG: u64 = 1;
        let Platform { toolset, layout, convention, poison, .. } = platform;
        let (architecture, saved) = (&convention.architecture, convention.saved(0));
        let caller = platform.caller(&Transfers { saved, ..Transfers::default() })?;
        self.tracer.iter_mut().for_each(Tracer::unload);
        self.prepare(platform)?;

        let mut image = Image::new(toolset.target.isa, layout.code.clone(), layout.data.clone());
        let landing = Piece { unit: &caller.landing, bind: &Caller::bind_landing(layout, TAG) };
        let entry = image.copy(&[landing])?[0].entry;
        let stack_pointer = layout.stack.start.midpoint(layout.stack.end) - convention.stack().bias;
        let (garbage, offset) = poison.in_registers(0);

        let mut script = Script::new(&mut self.memory, platform);
        script.load(layout.code.start, image.code());
        let row = script.allocate(caller.row_bytes as u64);
        let after = script.allocate(architecture.size() as u64);
        script.memory.set_words(row, [entry, 0]);
        script.run(&RunRecord {
            caller: &caller,
            rows: row..row + caller.row_bytes as u64,
            garbage: layout.garbage + offset,
            stack_pointer,
            after,
        });
        let end = script.end();
        self.run(end, &|_| START_LIMIT)?;

        let word = |word: RowWord| self.memory.word(row + word as u64 * architecture.word as u64);
        let after = self.memory.bytes(after, architecture.size());
        ensure!(
            architecture
                .members(saved)
                .all(|it| after[it.bytes.clone()] == garbage[it.bytes.clone()])
                && word(RowWord::ReturnedStack) == stack_pointer
                && word(RowWord::Tag) == TAG
                && word(RowWord::ContinuedStack) == stack_pointer - convention.stack().pushed
                && word(RowWord::ContinuedReturn) == caller.return_address,
            "the checked call in runners/{} does not match its convention",
            architecture.caller
        );
        Ok(after[..architecture.state_size()].to_vec())
    }
}
