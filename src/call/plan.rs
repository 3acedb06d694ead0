//! A symbol under test on one platform: its code, and where its operands go.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use itertools::Itertools;

use super::RowPlan;
use super::placement::{Placement, Side};
use super::structure::Structure;
use super::unbound::Unbound;
use crate::case::{Argument, Case, Lifetime, Operand, Role, Suite, Symbol, Type};
use crate::guest::{Convention, Place, Platform, Signature};
use crate::link::{Binding, Image, Piece, Unit};

pub struct Plan {
    /// Of a sequence, the case of each call.
    pub case: Arc<Case>,
    pub symbol: Symbol,
    pub unit: Arc<Unit>,
    pub(super) convention: Arc<Convention>,
    /// The continuations that its code mentions, right or wrong.
    pub(super) continuations: Vec<String>,
    pub unbound: Vec<Unbound>,
    /// Whether they can lie behind a guard: there is one, and the relocations reach it.
    pub(super) guards_unbound: bool,
    pub(super) buffers: Vec<Buffer>,
    /// For each operand, the buffer that holds it, and how far into that it starts.
    pub(super) locations: Vec<Option<(usize, usize)>>,
    /// The functions that run before it.
    pub(super) setup: Vec<Plan>,
    pub(super) arguments: Vec<Place>,
    pub(super) result: Option<Place>,
    /// For each exit, the places of what it passes on.
    pub(super) exits: Vec<Vec<Place>>,
    /// The one among them by which a stencil returns.
    pub(super) return_exit: Option<usize>,
    /// How many bytes above the stack pointer are its own.
    pub(super) stack_bytes: u64,
    /// How far below the ABI's position the stack pointer is at its entry.
    pub(super) stack_offset: u64,
    /// Whether its relocations let code and holes lie above 4 GiB.
    pub(super) may_lie_far: bool,
    /// For one call; for several; and for several whose buffers stay in place.
    rows: [OnceLock<RowPlan>; 3],
}

/// An operand that lies in memory.
#[derive(Clone)]
pub(super) struct Buffer {
    pub operand: usize,
    pub element: Type,
    pub role: Role,
    /// The output that is read from it: itself, or one that is computed in place.
    pub output: Option<usize>,
    /// The bytes in one element, and what its address is a multiple of.
    pub element_bytes: u64,
    pub alignment: u64,
    pub read_after: u64,
    pub is_executable: bool,
    /// Its address is patched into the code.
    pub is_hole: bool,
    /// It is scratch or follows from the shape, so the calls of a run can share it.
    pub is_shared: bool,
    /// It keeps its place and its contents through a sequence.
    pub persists: bool,
    pub structure: Option<Structure>,
    /// How many buffers its symbol has.
    pub among: usize,
}

impl Plan {
    pub fn new(
        platform: &Platform,
        (case, symbol): (&Arc<Case>, &Symbol),
        unit: Arc<Unit>,
        convention: Arc<Convention>,
        suite: &Suite,
    ) -> Result<Self> {
        let case = case.each_call();
        let operands = &case.operands;
        let reach = symbol.reach(operands);
        let own = (0..operands.len())
            .filter(|&it| reach.contains(it) && operands[it].lies_in().is_none());
        // What `setup` knows comes first, so that all calls of a sequence number it alike.
        let own = own.sorted_by_key(|&it| operands[it].lifetime != Lifetime::SetUp);
        let mut buffers =
            own.map(|it| Buffer::new(it, operands, symbol, &platform.convention)).collect_vec();

        let among = buffers.len();
        buffers.iter_mut().for_each(|buffer| buffer.among = among);

        let locate = |arguments: &[Argument]| {
            let types = arguments.iter().map(|it| it.element(operands)).collect_vec();
            convention.arguments(&types).with_context(|| format!("in {}", symbol.name))
        };
        let arguments = locate(&symbol.arguments)?;
        let exits = symbol.exits.iter().map(|exit| match &exit.passes[..] {
            [result] if exit.is_return() => {
                let places = vec![convention.result(result.element(operands))?];
                Ok(Signature { places, stack_bytes: 0 })
            }
            passes => locate(passes),
        });
        let exits: Vec<_> = exits.try_collect()?;
        let result = symbol.returns.map(|operand| convention.result(operands[operand].element));
        let open = unit.holes().filter(|name| symbol.holes.iter().all(|hole| hole.name != *name));
        let (continuations, unbound): (Vec<_>, Vec<_>) =
            open.partition(|name| symbol.is_stencil() && suite.is_continuation(name));
        let (layout, target) = (&platform.layout, &platform.toolset.target.name);
        let links = |view, unbound_at| links(platform, symbol, &unit, view, (&unbound, unbound_at));
        let guards_unbound = !layout.guards.is_empty()
            && (unbound.is_empty() || links(0, layout.unbound.end - layout.page));
        let unbound_at = if guards_unbound { layout.unbound.start } else { layout.code.start };

        Ok(Self {
            continuations: continuations.into_iter().map(Into::into).collect(),
            unbound: unbound.iter().map(|name| Unbound::new(name, symbol, suite)).collect(),
            guards_unbound,
            return_exit: symbol.exits.iter().position(|exit| exit.is_return()),
            locations: (0..operands.len()).map(|operand| locate_in(&buffers, operand)).collect(),
            setup: vec![],
            stack_bytes: exits
                .iter()
                .map(|it| it.stack_bytes)
                .fold(arguments.stack_bytes, u64::max),
            stack_offset: if symbol.is_stencil() { suite.stack_offset(target) } else { 0 },
            may_lie_far: layout.far != 0 && links(layout.far, unbound_at),
            result: result.transpose()?,
            exits: exits.into_iter().map(|signature| signature.places).collect(),
            arguments: arguments.places,
            case: case.clone(),
            symbol: symbol.clone(),
            rows: Default::default(),
            convention,
            buffers,
            unit,
        })
    }

    /// Adds the next function of the case's `setup`, which places the buffers that it knows.
    pub fn set_up_by(&mut self, mut setup: Plan) {
        setup.buffers = self.buffers[..setup.buffers.len()].to_vec();
        self.setup.push(setup);
    }

    /// Whether a result that the case ignores could be one that its caller has to pop. Only the
    /// function's type tells that from a value left behind by mistake.
    pub fn may_leave_a_float(&self) -> bool {
        let ignores_result = self.result.is_none() && !self.symbol.is_stencil();
        ignores_result && self.unit.has_instruction(&self.convention.pushes_floats())
    }

    pub fn drop_a_float(&mut self) -> Result<()> {
        self.convention.result(Type::F64).map(|place| self.result = Some(place))
    }

    /// Itself and its `setup`.
    pub(super) fn with_setup(&self) -> impl Iterator<Item = &Plan> {
        self.setup.iter().chain([self])
    }

    pub fn is_in_memory(&self, operand: usize) -> bool {
        self.locations[operand].is_some()
    }

    /// Whether it takes a copy of its own for each input.
    pub fn has_immediates(&self) -> bool {
        self.symbol.holes.iter().any(|hole| hole.immediate)
    }

    /// Whether several of its calls can make one run with this placement.
    pub fn can_repeat(&self, platform: &Platform, placement: Placement) -> bool {
        !self.has_immediates() && (platform.can_swap() || !self.swaps(platform, placement))
    }

    /// A guard and a hole are each at one address, so the buffers of all calls must pass by it.
    #[inline]
    fn swaps(&self, platform: &Platform, placement: Placement) -> bool {
        let is_guarded =
            placement.buffers != Side::Misaligned && !platform.layout.guards.is_empty();
        (is_guarded || self.symbol.is_stencil()) && self.buffers.iter().any(|it| !it.is_shared)
    }

    /// The rows for so many calls.
    #[inline]
    pub(super) fn rows(
        &self,
        platform: &Platform,
        calls: usize,
        placement: Placement,
    ) -> Result<&RowPlan> {
        let swaps = calls > 1 && self.swaps(platform, placement);
        let slot = &self.rows[usize::from(calls > 1) + usize::from(swaps)];
        if let Some(rows) = slot.get() {
            return Ok(rows);
        }
        let rows = match calls {
            1 => RowPlan::for_one_call(platform, &[self])?,
            _ => RowPlan::for_many_calls(platform, self, swaps)?,
        };
        Ok(slot.get_or_init(|| rows))
    }
}

impl Buffer {
    fn new(operand: usize, operands: &[Operand], symbol: &Symbol, convention: &Convention) -> Self {
        let declared @ &Operand { element, role, .. } = &operands[operand];
        let output = (role.is_output().then_some(operand))
            .or(operands.iter().position(|output| output.in_place_of == Some(operand)));
        let is_shared = output.is_none() && !declared.is_random() && !declared.is_struct();
        let structure = declared.is_struct().then(|| Structure::new(operand, operands, convention));
        let size = convention.size(element);
        let natural = structure.as_ref().map_or(size, |it| it.alignment);
        // Some relocations cannot hold an odd address.
        let least = if symbol.is_stencil() { natural.max(4) } else { natural };
        let mut buffer = Self {
            element_bytes: if structure.is_some() { 1 } else { size as u64 },
            persists: declared.lifetime != Lifetime::Call,
            structure,
            among: 0,
            alignment: declared.align.unwrap_or(least) as u64,
            read_after: declared.read_after as u64,
            is_executable: declared.is_executable,
            is_hole: false,
            operand,
            element,
            role,
            output,
            is_shared,
        };
        buffer.is_hole =
            symbol.holes.iter().any(|it| !it.immediate && buffer.offset_of(it.operand).is_some());
        buffer
    }

    /// Whether the code may write to any of it.
    pub fn is_writable(&self) -> bool {
        self.role != Role::In
            || self.output.is_some()
            || self.structure.as_ref().is_some_and(|it| it.is_writable)
    }

    /// Whether the agent must copy it in and out, wherever it lies. QEMU forgets what it has
    /// translated only when the guest writes there, and only a copy shows what each call of a
    /// sequence has left.
    #[inline]
    pub fn is_always_copied(&self) -> bool {
        self.is_executable || self.persists
    }

    fn offset_of(&self, operand: usize) -> Option<usize> {
        let mut contents = self.structure.iter().flat_map(|it| &it.contents);
        let is_whole = self.operand == operand || self.output == Some(operand);
        if is_whole { Some(0) } else { contents.find(|it| it.0 == operand).map(|it| it.1) }
    }
}

fn locate_in(buffers: &[Buffer], operand: usize) -> Option<(usize, usize)> {
    buffers.iter().enumerate().find_map(|(index, buffer)| Some((index, buffer.offset_of(operand)?)))
}

/// Tries a copy in a view of the RAM, with the unbound symbols at some address. Its code model
/// decides, and only the relocations tell which that is.
fn links(
    platform: &Platform,
    symbol: &Symbol,
    unit: &Unit,
    view: u64,
    (unbound, unbound_at): (&[&str], u64),
) -> bool {
    const SOME_IMMEDIATE: u64 = 8;
    let (layout, isa) = (&platform.layout, platform.toolset.target.isa);
    let up = |range: &std::ops::Range<u64>| range.start + view..range.end + view;
    let bind = |name: &str| match symbol.holes.iter().find(|hole| hole.name == name) {
        Some(hole) if hole.immediate => Binding::Value(SOME_IMMEDIATE),
        Some(_) => Binding::Value(layout.ram.end + view),
        None if unbound.contains(&name) => Binding::Value(unbound_at + view),
        None => Binding::Code((layout.code.start + view) | isa.default_mode as u64),
    };
    let mut image = Image::new(isa, up(&layout.code), up(&layout.data));
    image.copy(&[Piece { unit, bind: &bind }]).is_ok()
}
