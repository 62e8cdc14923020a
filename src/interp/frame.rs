//! The stack of a run. Two functions that are compared share it, so that an object has one address in both, whether
//! they name it by a frame index or by its distance from the stack pointer.

use std::ops::Range;

use hashbrown::HashMap;

use super::hash::combine;
use super::lanes::ones;
use crate::mir::{FrameIndex, FrameInfo, FrameObject, Function};
use crate::target::{OpcodeFlags, PhysReg, Target};

/// Where the frame of a function that is called starts, in each lane's memory. Below it lie its callers' frames.
const CALLEE_BASE: u64 = 0x5000;
/// The size of a frame that is not laid out yet.
const OPEN_FRAME_BYTES: u64 = 0x8000;
/// Until then, the objects that share a base register lie here.
const LOCAL_BLOCK: u64 = 0x1_0000;
/// A frame with an object that needs more is padded, so that it can be realigned.
const STACK_ALIGNMENT: u64 = 16;

pub(crate) struct Frame {
    addresses: HashMap<FrameIndex, u64>,
    /// What a spill must not overwrite: the first function's objects, and its callers' frames.
    data: Vec<Range<u64>>,
    base: u64,
    /// `None` if the functions make no use of a stack pointer.
    size: Option<u64>,
    /// One of them moves the stack pointer in its prologue. The other may have lost its last call.
    has_prologue: bool,
}

/// Whether the stack pointer and offsets have taken the place of frame indexes.
pub(crate) fn is_lowered(function: &Function) -> bool {
    function.frame.stack_size > 0
        || (has_calls(function) && function.is_allocated() && !function.has_opcode("ADJCALLSTACKUP"))
}

fn has_calls(function: &Function) -> bool {
    function.all_insts().any(|inst| function.is(inst, OpcodeFlags::CALL) && !function.is(inst, OpcodeFlags::RETURN))
}

fn has_dynamic_stack(function: &Function) -> bool {
    function.frame.objects.values().any(|object| object.is_variable_sized)
}

/// Buffer instructions take the stack pointer in bytes for the whole wave, and scratch instructions for one lane.
pub(crate) fn uses_flat_scratch(target: &Target) -> bool {
    target.has_feature("architected-flat-scratch")
        || (target.has_feature("enable-flat-scratch") && target.has_feature("flat-scratch-insts"))
}

impl Frame {
    pub fn of(functions: &[&Function]) -> Self {
        let infos: Vec<&FrameInfo> = functions.iter().map(|function| &function.frame).collect();
        let lowered = functions.iter().find(|function| is_lowered(function)).map(|function| &function.frame);
        let is_entry_point = functions.iter().any(|function| function.is_entry_point == Some(true));
        // A prologue that realigns the frame then leaves it where it is.
        let alignment = lowered.map_or(1, |info| info.max_alignment.clamp(1, 1 << 30));
        let base = if is_entry_point { 0 } else { CALLEE_BASE.next_multiple_of(alignment) };
        let address = |(index, object): (&FrameIndex, &FrameObject), is_final: bool| match object.local_offset {
            _ if !object.is_in_memory() => None,
            _ if is_final || index.fixed => Some((*index, base.wrapping_add_signed(object.offset) & ones(32))),
            offset => Some((*index, LOCAL_BLOCK.wrapping_add_signed(offset?) & ones(32))),
        };
        let open = infos.iter().flat_map(|info| &info.objects).filter_map(|object| address(object, false));
        let placed = lowered.iter().flat_map(|info| &info.objects).filter_map(|object| address(object, true));
        let addresses: HashMap<_, _> = open.chain(placed).collect();

        let objects = infos.iter().take(1).flat_map(|info| &info.objects).filter(|object| object.1.holds_data());
        let ranges =
            objects.filter_map(|(index, object)| addresses.get(index).map(|&at| at..at.saturating_add(object.size)));
        let data = ranges.chain(std::iter::once(0..base)).collect();
        let has_prologue = functions.iter().any(|function| has_calls(function) || has_dynamic_stack(function));
        let size = match lowered {
            Some(info) if base != 0 && info.max_alignment > STACK_ALIGNMENT => {
                Some(info.stack_size.wrapping_add(info.max_alignment))
            }
            Some(info) => Some(info.stack_size),
            None => (addresses.keys().any(|index| index.fixed) || has_prologue).then_some(OPEN_FRAME_BYTES),
        };
        Self { addresses, data, base, size, has_prologue }
    }

    /// Objects without a place lie far apart, and their addresses are aligned but share no other low bits.
    pub fn address(&self, index: FrameIndex) -> u64 {
        let number = 2 * u64::from(index.id) + u64::from(index.fixed) + 1;
        self.addresses.get(&index).copied().unwrap_or((number << 20 | combine(number, 0) & 0xFFF0) & ones(31))
    }

    pub fn data(&self) -> Vec<Range<u64>> {
        self.data.clone()
    }

    /// The registers that point to the stack when a function starts. Until frame lowering adds the prologue, a function
    /// with calls or a dynamic stack starts as if that had run.
    pub fn pointers(&self, function: &Function) -> Vec<(PhysReg, u64)> {
        let Some(size) = self.size else { return Vec::new() };
        let target = function.target();
        let scale = if uses_flat_scratch(target) { 1 } else { u64::from(target.wave_size()) };
        let is_past_prologue = !is_lowered(function) && self.has_prologue;
        let top = self.base.wrapping_add(if is_past_prologue { size } else { 0 });
        let named = |name| target.registers().find(name);
        let own = function
            .frame
            .stack_pointer
            .filter(|&register| Some(register) != named("sp_reg"))
            .or_else(|| named("sgpr32"));
        let frame_pointer = named("sgpr33").filter(|_| is_past_prologue && self.base != 0);
        let pointers = [(own, top), (named("sp_reg"), top), (frame_pointer, self.base)].into_iter();
        pointers.filter_map(|(register, value)| Some((register?, value.wrapping_mul(scale) & ones(32)))).collect()
    }
}
