//! The host's side of the plugin in one emulator.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use memmap2::MmapRaw;
use rustc_hash::FxHashMap;
use rustix::fs::{MemfdFlags, memfd_create};

use super::new_code::Blocks;
use super::table::{self, Call, Detail, Region, Section, Slice, Table};
use super::{Rules, Trace};
use crate::link::{Access, Image, ObjectSection, SectionId, Unit};

const PLUGIN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libplugin.so"));
/// No vector load reaches further past the end of a section.
const WIDEST_VECTOR: u64 = 64;
pub(super) const FULL: &str =
    "the tracer's tables are full; test less code, or fewer operands, at a time";

/// What the plugin must know of the agent.
pub struct Hooks<'a> {
    /// Instructions of the agent, of which one runs once before each call.
    pub begins: &'a [u64],
    /// Likewise, soon after each call, whether it returns or traps.
    pub ends: &'a [u64],
    /// What the convention adds to the stack pointer to get the top of the stack.
    pub stack_bias: u64,
}

/// What one call may touch, apart from the code's own constants and data.
pub struct Limits<'a> {
    /// The operands, each with whether it may be written. They may overlap.
    pub operands: &'a [(Range<u64>, bool)],
    /// Those of them in which it may run code.
    pub executable: &'a [Range<u64>],
    pub stack: Range<u64>,
    /// The register's value at the first instruction: on x86, with the return address pushed.
    pub stack_pointer: u64,
    /// The address after the callee's own slots, where the caller's frame starts.
    pub frame_end: u64,
    pub detail: Detail,
}

/// It must outlive the start of its emulator, and is used only while that is at rest.
pub struct Tracer {
    pub(super) rules: Arc<Rules>,
    plugin: File,
    file: File,
    table: MmapRaw,
    /// For each section of code in the image, its notes and its words among a call's directions.
    pub(super) loaded: FxHashMap<SectionId, (Slice, Range<usize>)>,
    words: usize,
    pub(super) blocks: Blocks,
}

impl Tracer {
    pub fn new(rules: &Arc<Rules>, hooks: &Hooks) -> Result<Self> {
        let create = |name| memfd_create(name, MemfdFlags::CLOEXEC).map(File::from);
        let (mut plugin, file) = (create("plugin")?, create("trace")?);
        plugin.write_all(PLUGIN)?;
        file.set_len(size_of::<Table>() as u64)?;
        let table = MmapRaw::map_raw(&file).context("cannot map the tracer's tables")?;
        let (loaded, blocks) = Default::default();
        let mut tracer =
            Self { rules: rules.clone(), plugin, file, table, loaded, words: 0, blocks };
        tracer.table_mut().red_zone = rules.red_zone;
        tracer.set_hooks(hooks)?;
        Ok(tracer)
    }

    /// They hold for code that QEMU has yet to translate.
    pub fn set_hooks(&mut self, hooks: &Hooks) -> Result<()> {
        let mask = !self.rules.isa.mode_bit();
        let table = self.table_mut();
        for (list, addresses) in [(&mut table.begins, hooks.begins), (&mut table.ends, hooks.ends)]
        {
            list.clear();
            list.extend(addresses.iter().map(|address| address & mask)).context(FULL)?;
        }
        table.stack_bias = hooks.stack_bias;
        Ok(())
    }

    /// Holds all code that runs at these addresses to the target's `subset`, traced or not.
    pub fn keep_to_subset(&mut self, code: &Range<u64>) -> Result<()> {
        let (rules, table) = (self.rules.clone(), self.table_mut());
        table.subset_code = region(code, false);
        table.subset.append(rules.subset.iter().copied()).map(drop)
    }

    /// The first instruction of the last script that the chip lacks.
    pub fn lacked(&self) -> Option<u64> {
        Some(self.table().lacked).filter(|&pc| pc != 0)
    }

    /// At this instruction, the emulator writes a byte to its standard output and waits for one.
    pub fn sleep_at(&mut self, address: u64) {
        self.table_mut().idle = address & !self.rules.isa.mode_bit();
    }

    /// The emulator's thread that has slept there, or zero.
    pub fn sleeping_thread(&self) -> i32 {
        self.table().thread
    }

    /// They go before the emulator's other arguments. It need not inherit any descriptor.
    pub fn arguments(&self) -> [String; 2] {
        let path = |file: &File| format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd());
        ["-plugin".into(), format!("file={},table={}", path(&self.plugin), path(&self.file))]
    }

    /// Once the emulator runs: fails unless the plugin does too.
    pub fn check_installed(&self) -> Result<()> {
        ensure!(
            self.table().installed == table::INSTALLED,
            "the emulator started without the tracer's plugin; if it is a script, make it pass on \
             all its arguments"
        );
        Ok(())
    }

    /// Traces nothing, and forgets the image. This and [`Self::load`] hold for code that QEMU has
    /// yet to translate, so the agent must write the code anew.
    pub fn unload(&mut self) {
        let table = self.table_mut();
        table.image += 1;
        table.code = Region::default();
        table.sections.clear();
        table.notes.clear();
        table.swapping.points.clear();
        self.loaded.clear();
        self.words = 0;
        self.begin_script();
    }

    /// Traces an image. Call it again when that has grown, and [`Self::unload`] before another.
    /// Copies of `pads` are neither counted nor checked.
    pub fn load(&mut self, image: &Image, pads: &[&Unit]) -> Result<()> {
        let slots = image
            .slot_ranges()
            .map(|it| Section { region: region(&it, false), ..Section::default() });
        let mut sections: Vec<_> = slots.collect();
        for (range, section) in image.placements() {
            if range.is_empty() || pads.iter().any(|pad| pad.holds(section.id())) {
                continue;
            }
            let boundary = range.end.next_multiple_of(section.alignment().min(WIDEST_VECTOR));
            let (notes, words) = match section.access() {
                Access::Code => self.load_code(&section)?,
                _ => Default::default(),
            };
            sections.push(Section {
                region: region(&range, section.access() == Access::Writable),
                notes,
                first_branch: words.start as u32 * u64::BITS / 2,
                padding: (boundary - range.end) as u32,
            });
        }
        sections.sort_by_key(|section| section.region.start);
        let table = self.table_mut();
        table.code = region(&image.code_range(), false);
        table.sections.clear();
        table.sections.extend(sections.into_iter()).context(FULL)?;
        Ok(())
    }

    fn load_code(&mut self, section: &ObjectSection) -> Result<(Slice, Range<usize>)> {
        if let Some(known) = self.loaded.get(&section.id()) {
            return Ok(known.clone());
        }
        let decoded = self.rules.decode(section);
        let notes = self.table_mut().notes.append(decoded.notes.iter().copied())?;
        let words = self.words..self.words + decoded.words();
        self.words = words.end;
        self.loaded.insert(section.id(), (notes, words.clone()));
        Ok((notes, words))
    }

    /// Forgets the calls of the last script.
    pub fn begin_script(&mut self) {
        let table = self.table_mut();
        table.lacked = 0;
        table.calls.clear();
        table.regions.clear();
        table.swapping.runs.clear();
        table.swapping.swaps.clear();
        (table.swapping.finished, table.swapping.last_row) = Default::default();
    }

    /// Announces the next call of the script. If any is announced, all must be, in their order.
    pub fn expect(&mut self, limits: &Limits) -> Result<()> {
        let table = self.table_mut();
        let operands = limits.operands.iter().map(|(range, is_writable)| Region {
            is_executable: limits.executable.contains(range),
            ..region(range, *is_writable)
        });
        let call = Call {
            regions: table.regions.append(operands)?,
            stack: region(&limits.stack, true),
            stack_pointer: limits.stack_pointer,
            frame_end: limits.frame_end,
            detail: limits.detail,
            ..Call::default()
        };
        table.calls.push(call).context(FULL).map(drop)
    }

    /// After the last [`Self::load`] and [`Self::expect`], and before the script runs.
    pub fn end_script(&mut self) -> Result<()> {
        let (words, table) = (self.words, self.table_mut());
        table.begun = 0;
        table.events.clear();
        table.directions.clear();
        for call in table.calls.iter_mut() {
            call.directions = table.directions.append(std::iter::repeat_n(0, words))?;
        }
        Ok(())
    }

    /// Of a call of the last script that began, even if it did not return. An error means that the
    /// tracer is broken, and says nothing about the code.
    pub fn trace(&self, index: usize) -> Result<Trace<'_>> {
        self.trace_of(index..index + 1)
    }

    /// The same for some calls in a row, taken as one.
    pub fn trace_of(&self, calls: Range<usize>) -> Result<Trace<'_>> {
        let calls = self.table().calls.get(calls).filter(|all| all.iter().all(|it| it.was_seen));
        let calls = calls.context(
            "the tracer's plugin did not see a call, so nothing is known of its accesses",
        )?;
        Ok(Trace { tracer: self, calls })
    }

    pub(super) fn table(&self) -> &Table {
        // SAFETY: the mapping is that large, zeros are valid, and the plugin is at rest.
        unsafe { &*self.table.as_ptr().cast() }
    }

    pub(super) fn table_mut(&mut self) -> &mut Table {
        // SAFETY: as above.
        unsafe { &mut *self.table.as_mut_ptr().cast() }
    }
}

impl<T: Copy, const N: usize> table::List<T, N> {
    pub(super) fn append(&mut self, items: impl ExactSizeIterator<Item = T>) -> Result<Slice> {
        let len = items.len() as u32;
        Ok(Slice { start: self.extend(items).context(FULL)? as u32, len })
    }
}

pub(super) fn region(range: &Range<u64>, is_writable: bool) -> Region {
    Region { start: range.start, size: range.end - range.start, is_writable, is_executable: false }
}
