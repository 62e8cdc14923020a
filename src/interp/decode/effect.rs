//! Memory, side effects, and every other instruction that isn't arithmetic.

use smallvec::SmallVec;

use super::modes::takes_derivatives;
use super::operand::is_field;
use super::{Decoder, Instruction};
use crate::interp::hash::{combine, of_text};
use crate::interp::program::{Access, Effect, EventWord, Extend, Flag, MicroOp, Place, Shape, Source, Space, Unknown};
use crate::interp::semantics::{Kernel, Mode, Name, Type, Unit};
use crate::mir::{MemoryFacts, Operand};
use crate::target::{Bank, Desc, OpcodeFlags, PhysReg, Role, Target};

/// The operands that add up to an address.
const ADDRESS_PARTS: [&str; 6] = ["vaddr", "saddr", "addr", "sbase", "soffset", "offset"];
/// Parts of a name that only say which of those an opcode has.
const ADDRESS_FORMS: [&str; 5] = ["SGPR", "SVS", "ST", "OFFEN", "OFFSET"];
/// The number of the MODE register in `S_SETREG`.
const MODE_REGISTER: i64 = 1;

/// A plain load or store.
struct Transfer {
    /// The size of each element in memory.
    bytes: u32,
    extend: Extend,
    /// For the local accesses that have two elements: the bytes that each unit of their offsets stands for.
    stride: Option<u32>,
    /// The offset of the register half, for those that use only one.
    half: Option<u32>,
}

impl Transfer {
    fn of(name: &Name) -> Option<Self> {
        let words: SmallVec<[&str; 4]> =
            name.operation.split('_').filter(|word| !ADDRESS_FORMS.contains(word)).collect();
        let (words, half) = match &words[..] {
            [words @ .., "D16"] => (words, Some(0)),
            [words @ .., "D16", "HI"] => (words, Some(16)),
            words => (words, None),
        };
        let (verb, size) = match (name.unit, words) {
            (Unit::Other, ["DS", verb]) => (*verb, *name.types.first()?),
            (Unit::Other, ["GLOBAL" | "FLAT" | "SCRATCH" | "BUFFER", verb, size])
            | (Unit::Scalar, [verb @ "LOAD", size]) => {
                let size = match *size {
                    "BYTE" | "UBYTE" => Type::Unsigned(8),
                    "SBYTE" => Type::Signed(8),
                    "SHORT" | "USHORT" => Type::Unsigned(16),
                    "SSHORT" => Type::Signed(16),
                    _ if size.starts_with("DWORD") => Type::Unsigned(32),
                    _ => return None,
                };
                (*verb, size)
            }
            (Unit::Other, ["DS", verb, "B96" | "B128"]) => (*verb, Type::Unsigned(32)),
            _ => return None,
        };
        let stride = match verb.trim_start_matches("READ").trim_start_matches("WRITE") {
            "" | "LOAD" | "STORE" => None,
            "2" => Some(size.bits() / 8),
            "2ST64" => Some(size.bits() * 8),
            _ => return None,
        };
        let extend = if matches!(size, Type::Signed(_)) { Extend::Sign } else { Extend::Zero };
        Some(Self { bytes: (size.bits() / 8).clamp(1, 4), extend, stride, half })
    }

    fn stored(&self, word: Source) -> Source {
        word.field(word.shift + self.half.unwrap_or(0), word.bits.min(8 * self.bytes))
    }
}

#[cfg(test)]
pub(super) fn is_modelled(name: &Name) -> bool {
    Transfer::of(name).is_some()
}

pub(super) fn has_effects(target: &Target, desc: Desc) -> bool {
    let flags = OpcodeFlags::MAY_STORE | OpcodeFlags::SIDE_EFFECTS | OpcodeFlags::CALL | OpcodeFlags::RETURN;
    desc.is(flags) || target.roles().float_mode.is_some_and(|mode| desc.writes().contains(&mode))
}

impl Decoder<'_> {
    pub(super) fn effect(&mut self, inst: Instruction) {
        let is_volatile = self.function.inst(inst.id).memory.contains(MemoryFacts::VOLATILE);
        let is_event = has_effects(self.target, inst.desc) || is_volatile;
        if !is_event && (inst.defs().next().is_none() || self.target.opcode_name(inst.opcode) == "BUNDLE") {
            return;
        }
        let (transfer, memory) = (Transfer::of(inst.name), self.address(inst));
        let (key, shown) = self.observed(inst, memory.map(|memory| memory.1));
        let sources = (0..).zip(&shown).map(|(role, shown)| (role, shown.source)).collect();
        if is_event {
            let is_memory =
                inst.desc.is(OpcodeFlags::BUFFER | OpcodeFlags::IMAGE | OpcodeFlags::FLAT | OpcodeFlags::LOCAL_MEMORY);
            self.emit(MicroOp::Effect(Box::new(Effect { key, needs_lanes: is_memory, shown })));
        }
        let result = inst.operands[..inst.desc.def_count()].first().map(|def| self.place(def));
        match (transfer, memory, result) {
            (Some(transfer), Some(memory), _) => self.transfer(inst, &transfer, memory),
            // An atomic returns what a load would, so that a loop around a compare-and-swap ends.
            (_, Some((space, address)), Some(result)) if inst.name.operation.contains("RTN") => {
                for (offset, word) in (0..).step_by(4).zip(result.words()) {
                    let access = Access { space, address, offset, bytes: 4, policy: 0 };
                    self.emit(MicroOp::Load(word, Extend::Zero, Box::new(access)));
                }
            }
            _ => self.unknown_results(inst, key, sources),
        }
        self.set_mode(inst);
    }

    /// The space and the address of a memory instruction that adds its address up from its operands.
    fn address(&mut self, inst: Instruction) -> Option<(Space, Source)> {
        let resource = inst.desc.position(Role::Resource).and_then(|position| inst.operands[position].as_reg());
        let is_stack =
            resource.is_some_and(|reg| reg.physical().is_some() && reg.physical() == self.function.scratch_resource);
        let space = match inst.name.first_word() {
            "SCRATCH" => Space::Private,
            "BUFFER" if is_stack && Transfer::of(inst.name).is_some() => Space::Private,
            "BUFFER" if Transfer::of(inst.name).is_some() => Space::Global,
            "GLOBAL" | "FLAT" => Space::Global,
            "DS" if inst.field("gds") != 0 => return None,
            "DS" if inst.desc.is(OpcodeFlags::MAY_LOAD | OpcodeFlags::MAY_STORE) => Space::Local,
            "LOAD" if inst.name.unit == Unit::Scalar => Space::Constant,
            _ => return None,
        };
        let positions = ADDRESS_PARTS.iter().filter_map(|name| inst.position(name));
        let mut parts: SmallVec<[Source; 4]> = positions.map(|position| self.source(inst, position)).collect();
        if let Some(position) = inst.desc.position(Role::Resource).filter(|_| !is_stack) {
            parts.push(self.part(&inst.operands[position], 0, 48));
        }
        let bank = if space == Space::Constant { Bank::Scalar } else { Bank::Vector };
        let sum = self.layout.allocate(if matches!(space, Space::Private | Space::Local) { 32 } else { 64 }, bank);
        let (first, rest) = parts.split_at(parts.len().min(3));
        self.apply(Kernel::ADD3, sum, first);
        rest.iter().for_each(|&part| self.apply(Kernel::ADD3, sum, &[sum.into(), part]));
        Some((space, sum.into()))
    }

    /// A key for the operation with its fields, and the values that it is given.
    fn observed(&mut self, inst: Instruction, address: Option<Source>) -> (u64, Vec<EventWord>) {
        let mut key = inst.name.key;
        let mut shown = Vec::new();
        if let Some(address) = address {
            // The form of the address doesn't matter.
            let words = inst.name.operation.split('_').filter(|word| !ADDRESS_FORMS.contains(word));
            key = words.map(of_text).chain(inst.name.types.iter().map(|ty| ty.bits().into())).fold(0, combine);
            shown.push(EventWord { source: address, operand: None, word: 0 });
        }
        let roles = self.target.roles();
        let is_ambient = |reg: PhysReg| [roles.exec, roles.float_mode].iter().flatten().any(|role| role.overlaps(reg));
        for (position, operand) in inst.operands.iter().enumerate() {
            let in_address = address.is_some()
                && position < inst.desc.slots().len()
                && ADDRESS_PARTS.contains(&inst.desc.slot_name(position));
            let skipped = operand
                .as_reg()
                .is_some_and(|reg| reg.is_def() || (operand.is_implicit() && reg.physical().is_some_and(is_ambient)));
            if skipped || in_address {
            } else if is_field(inst, position) {
                // The flags of inline assembly name register classes, which a pass may narrow.
                let value = if inst.opcode.is_inline_asm() && is_asm_flag(inst.operands, position) {
                    0
                } else {
                    inst.immediate(Some(position))
                };
                key = combine(key, value as u64);
            } else {
                let words = (0..).zip(self.words(inst, position));
                shown.extend(words.map(|(word, source)| EventWord { source, operand: Some(position as u16), word }));
            }
        }
        let data = inst.position("vdata").or(inst.position("data0")).map(|position| position as u16);
        if let Some(transfer) = Transfer::of(inst.name) {
            let stored = shown.iter_mut().filter(|shown| data.is_some() && shown.operand == data);
            stored.for_each(|shown| shown.source = transfer.stored(shown.source));
        }
        (key, shown)
    }

    fn transfer(&mut self, inst: Instruction, transfer: &Transfer, (space, address): (Space, Source)) {
        let policy = inst.field("cpol") as u64;
        let access = |element: usize, word: usize| {
            let start = transfer.stride.map_or(0, |stride| {
                u64::from(inst.field(["offset0", "offset1"][element % 2]) as u8) * u64::from(stride)
            });
            Box::new(Access { space, address, offset: start + 4 * word as u64, bytes: transfer.bytes, policy })
        };
        if inst.desc.def_count() > 0 {
            let mut result = self.place(&inst.operands[0]);
            if let Some(half) = transfer.half.filter(|_| result.bits > 16) {
                let tied = inst.desc.slots().iter().position(|slot| slot.tied.is_some());
                let old = tied.map_or(Source::UNDEFINED, |position| self.source(inst, position));
                self.emit(MicroOp::Move(result, old));
                result = result.part(half, 16);
            }
            let words = (result.bits.div_ceil(32) as usize / if transfer.stride.is_some() { 2 } else { 1 }).max(1);
            for (index, word) in result.words().enumerate() {
                self.emit(MicroOp::Load(word, transfer.extend, access(index / words, index % words)));
            }
            return;
        }
        for (element, position) in ["vdata", "data0", "data1"].iter().filter_map(|name| inst.position(name)).enumerate()
        {
            for (word, source) in self.words(inst, position).into_iter().enumerate() {
                self.emit(MicroOp::Store(transfer.stored(source), access(element, word)));
            }
        }
    }

    fn unknown_results(&mut self, inst: Instruction, key: u64, sources: Vec<(u64, Source)>) {
        let (exec, condition) = (self.layout.exec, self.layout.condition);
        let places: SmallVec<[Place; 2]> = inst.defs().map(|def| self.layout.place(def)).collect();
        let flag_out = places.contains(&condition).then_some(Flag::Scalar(condition));
        let is_exec = |place: &Place| place.start == exec.start && place.bits > 0;
        let mut results: SmallVec<[Place; 2]> = places
            .iter()
            .filter(|&place| *place != condition && !is_exec(place))
            .flat_map(|place| place.words())
            .collect();
        // Whatever else writes exec keeps some of the lanes.
        let kept = places.iter().any(is_exec).then(|| self.layout.like(exec));
        results.extend(kept.into_iter().flat_map(Place::words));
        if !places.is_empty() {
            let shape = if inst.desc.is(OpcodeFlags::MAY_LOAD) && kept.is_none() { Shape::Data } else { Shape::Bits };
            let crosses_lanes =
                inst.desc.is(OpcodeFlags::CROSS_LANE) || takes_derivatives(self.target.opcode_name(inst.opcode));
            self.emit(MicroOp::Unknown(Box::new(Unknown {
                cross_lane_sources: if crosses_lanes { sources.clone() } else { Vec::new() },
                key,
                sources,
                flag_in: None,
                source_format: None,
                shape,
                results,
                flag_out,
            })));
        }
        if let Some(kept) = kept {
            self.apply(Kernel::AND, exec, &[exec.into(), kept.into()]);
        }
    }

    fn set_mode(&mut self, inst: Instruction) {
        let (offset, bits) = match (inst.name.unit, inst.name.operation.as_str()) {
            (Unit::Scalar, "DENORM_MODE") => (Mode::DENORMAL_OFFSET, 4),
            (Unit::Scalar, "SETREG") => match inst.field("simm16") {
                field if field & 63 == MODE_REGISTER => (field as u32 >> 6 & 31, (field as u32 >> 11 & 31) + 1),
                _ => return,
            },
            _ => return,
        };
        let value = self.source(inst, 0).field(0, bits);
        self.emit(MicroOp::SetMode { value, offset, bits });
    }
}

/// Whether the immediate describes the register that follows it.
fn is_asm_flag(operands: &[Operand], position: usize) -> bool {
    operands.get(position + 1).is_some_and(|next| next.as_reg().is_some() && !next.is_implicit())
}
