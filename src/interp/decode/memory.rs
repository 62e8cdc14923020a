//! Loads, stores and spills.

use smallvec::SmallVec;

use super::{Decoder, Instruction};
use crate::interp::hash::{combine, of_text};
use crate::interp::program::{Access, Extend, MicroOp, Place, Source, Space};
use crate::interp::semantics::{Kernel, Name, Type, Unit};
use crate::mir::{MemoryAccess, MemoryFacts, PointeeKind};
use crate::target::{Bank, OpcodeFlags, Role};

/// The operands that add up to an address.
pub(super) const ADDRESS_PARTS: [&str; 6] = ["vaddr", "saddr", "addr", "sbase", "soffset", "offset"];
/// Parts of a name that only say which of those an opcode has.
pub(super) const ADDRESS_FORMS: [&str; 8] = ["ADDR64", "SGPR", "SVS", "ST", "OFFEN", "OFFSET", "VBUFFER", "exact"];

/// A plain load or store.
pub(super) struct Transfer {
    /// The size of each element in memory.
    bytes: u32,
    extend: Extend,
    /// For the local accesses that have two elements: the bytes that each unit of their offsets stands for.
    stride: Option<u32>,
    /// The offset of the register half, for those that use only one.
    half: Option<u32>,
    transposes: bool,
}

impl Transfer {
    pub fn of(name: &Name) -> Option<Self> {
        let words: SmallVec<[&str; 4]> =
            name.operation.split('_').filter(|word| !ADDRESS_FORMS.contains(word)).collect();
        let (words, half) = match &words[..] {
            [words @ .., "D16"] => (words, Some(0)),
            [words @ .., "D16", "HI"] => (words, Some(16)),
            words => (words, None),
        };
        let transposes = words == ["DS", "READ", "TR"] && name.types[..] == [Type::Unsigned(64), Type::Unsigned(16)];
        let (verb, size) = match (name.unit, words) {
            _ if transposes => ("READ", Type::Unsigned(32)),
            (Unit::Other, ["DS", verb]) | (Unit::Scalar, [verb @ "LOAD"]) => (*verb, *name.types.first()?),
            (Unit::Other, ["GLOBAL" | "FLAT" | "SCRATCH" | "BUFFER", verb, size])
            | (Unit::Scalar, [verb @ "LOAD", size] | ["BUFFER", verb @ "LOAD", size]) => {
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
        Some(Self { bytes: (size.bits() / 8).clamp(1, 4), extend, stride, half, transposes })
    }

    pub fn stored(&self, word: Source) -> Source {
        word.field(word.shift + self.half.unwrap_or(0), word.bits.min(8 * self.bytes))
    }
}

pub(super) fn is_spill(name: &Name) -> bool {
    name.operation.starts_with("SI_SPILL_") && ["_SAVE", "_RESTORE"].iter().any(|end| name.operation.ends_with(end))
}

impl<'f> Decoder<'f> {
    fn accesses(&self, inst: Instruction) -> &'f [MemoryAccess] {
        self.function.memory_accesses(inst.id)
    }

    fn is_in_address_space(&self, inst: Instruction, number: u32) -> bool {
        self.accesses(inst).iter().any(|access| access.operand.address_space == number)
    }

    /// Late in its pipeline, LLVM works out the policy of some accesses from their memory operands.
    pub(super) fn policy(&self, inst: Instruction) -> i64 {
        let is_derived = || {
            self.function.inst(inst.id).memory.intersects(MemoryFacts::VOLATILE | MemoryFacts::ORDERED)
                || self.accesses(inst).iter().any(|access| access.is_non_temporal)
                || self.is_in_address_space(inst, 5)
        };
        if self.setting.is_allocated && is_derived() { 0 } else { inst.field("cpol") }
    }

    /// The space and the address of a memory instruction that adds its address up from its operands.
    pub(super) fn address(&mut self, inst: Instruction) -> Option<(Space, Source)> {
        let resource = inst.desc.position(Role::Resource);
        let register = resource.and_then(|position| inst.operands[position].as_reg()?.physical());
        let stack_resources = [self.function.scratch_resource, self.target.registers().find("private_rsrc_reg")];
        let is_stack = (register.is_some() && stack_resources.contains(&register))
            || (resource.is_some() && self.is_in_address_space(inst, 5));
        let is_transfer = Transfer::of(inst.name).is_some();
        let space = match inst.name.first_word() {
            "LOAD" | "BUFFER" if inst.name.unit == Unit::Scalar && is_transfer => Space::Constant,
            "SCRATCH" => Space::Private,
            "BUFFER" if is_stack && is_transfer => Space::Private,
            "BUFFER" if is_transfer => Space::Global,
            "GLOBAL" | "FLAT" => Space::Global,
            "DS" if inst.field("gds") != 0 => return None,
            "DS" if inst.desc.is(OpcodeFlags::MAY_LOAD | OpcodeFlags::MAY_STORE) => Space::Local,
            _ => return None,
        };
        let mut parts = SmallVec::<[Source; 4]>::new();
        for (name, position) in ADDRESS_PARTS.iter().filter_map(|&name| Some((name, inst.position(name)?))) {
            parts.push(match name {
                // Lanes are interleaved on the stack, and this operand counts the bytes of them all.
                "soffset" if is_stack => {
                    let shift = self.target.wave_size().ilog2();
                    self.source(inst, position).field(shift, 32 - shift)
                }
                "offset" if space == Space::Constant && !self.target.has_feature("gfx8-insts") => {
                    Source::constant(4 * inst.field(name) as u64)
                }
                "offset" if inst.operands[position].as_imm().is_some() => Source::constant(inst.field(name) as u64),
                "sbase" if inst.name.first_word() == "BUFFER" => self.part(&inst.operands[position], 0, 48),
                _ => self.source(inst, position),
            });
        }
        parts.extend(resource.filter(|_| !is_stack).map(|position| self.part(&inst.operands[position], 0, 48)));
        let bank = if space == Space::Constant { Bank::Scalar } else { Bank::Vector };
        let sum = self.layout.allocate(if matches!(space, Space::Private | Space::Local) { 32 } else { 64 }, bank);
        let (first, rest) = parts.split_at(parts.len().min(3));
        self.apply(Kernel::ADD3, sum, first);
        for &part in rest.iter() {
            self.apply(Kernel::ADD3, sum, &[sum.into(), part]);
        }
        // A descriptor has no more bits of its base, but LLVM may move all 64 of a pointer to the other operand.
        let is_buffer = resource.is_some() && !is_stack;
        Some((space, if is_buffer { Source::from(sum).field(0, 48) } else { sum.into() }))
    }

    /// An access to the first word, with what the memory operands say.
    fn access(&self, inst: Instruction, (space, address): (Space, Source)) -> Access {
        let pointee = self.accesses(inst).iter().find_map(|access| access.pointee);
        let points_into = |kind| pointee.is_some_and(|pointee| pointee.kind == kind);
        let is_invariant = self.accesses(inst).iter().any(|access| access.is_invariant)
            || self.is_in_address_space(inst, 4)
            || points_into(PointeeKind::FixedStackObject);
        Access {
            space: if space == Space::Private && self.is_lowered && points_into(PointeeKind::StackObject) {
                Space::Spill
            } else {
                space
            },
            address,
            offset: 0,
            bytes: 4,
            policy: self.policy(inst) as u32,
            is_invariant,
            object: pointee.map_or(0, |pointee| of_text(self.function.text(pointee.name)) as u32),
            number: 0,
        }
    }

    fn load(&mut self, to: Place, extend: Extend, access: Access) {
        self.emit(MicroOp::Load(to, extend, Box::new(Access { number: self.loads, ..access })));
        self.loads += 1;
    }

    pub(super) fn transfer(&mut self, inst: Instruction, transfer: &Transfer, memory: (Space, Source)) {
        let first = Access { bytes: transfer.bytes, ..self.access(inst, memory) };
        let access = |element: usize, word: usize| {
            let start = transfer
                .stride
                .map_or(0, |stride| inst.field(["offset0", "offset1"][element % 2]) as u64 * u64::from(stride));
            Access { offset: start + 4 * word as u64, ..first }
        };
        if inst.desc.def_count() > 0 {
            let whole = self.place(&inst.operands[0]);
            let mut result = if transfer.transposes { self.layout.like(whole) } else { whole };
            if let Some(half) = transfer.half
                && result.bits > 16
            {
                let tied = inst.desc.slots().iter().position(|slot| slot.tied.is_some());
                let old = tied.map_or(Source::UNDEFINED, |position| self.source(inst, position));
                self.emit(MicroOp::Move(result, old));
                result = result.part(half, 16);
            }
            let words = (result.bits.div_ceil(32) as usize / if transfer.stride.is_some() { 2 } else { 1 }).max(1);
            for (index, word) in result.words().enumerate() {
                self.load(word, transfer.extend, access(index / words, index % words));
            }
            if transfer.transposes {
                self.transpose(result, whole);
            }
            return;
        }
        for (element, position) in ["vdata", "data0", "data1"].iter().filter_map(|name| inst.position(name)).enumerate()
        {
            for (word, source) in self.words(inst, position).into_iter().enumerate() {
                self.emit(MicroOp::Store(transfer.stored(source), Box::new(access(element, word))));
            }
        }
    }

    /// An atomic returns what others have left. A compare-and-swap mostly finds what it expects, so that its loop ends.
    pub(super) fn atomic_result(&mut self, inst: Instruction, memory: (Space, Source), result: Place) {
        let first = Access { policy: 0, ..self.access(inst, memory) };
        let expected = match inst.name.operation.split('_').find(|word| word.starts_with("CMPS")) {
            Some("CMPSWAP") => inst.position("vdata").map(|position| (position, result.bits)),
            Some("CMPST") => inst.position("data0").map(|position| (position, 0)),
            Some(_) => inst.position("data1").map(|position| (position, 0)),
            None => None,
        };
        let found = self.layout.like(result);
        for (offset, word) in (0..).step_by(32).zip(found.words()) {
            self.load(word, Extend::Zero, Access { offset: (offset / 8).into(), ..first });
            if let Some((position, start)) = expected {
                let sources = [word.into(), self.part(&inst.operands[position], start + offset, 32)];
                self.apply(
                    Kernel::new(|x| if combine(x.a, x.b).is_multiple_of(4) { x.a } else { x.b }),
                    word,
                    &sources,
                );
            }
        }
        for (to, from) in result.words().zip(found.words()) {
            self.emit(MicroOp::Move(to, from.into()));
        }
    }

    /// A scalar is saved whatever exec is, and so is each lane of a whole-wave register.
    pub(super) fn spill(&mut self, inst: Instruction) {
        let register = self.place(&inst.operands[0]);
        let slot = self.source(inst, 1);
        let start = inst.field("offset") as u64;
        let first = Access { policy: 0, ..self.access(inst, (Space::Spill, slot)) };
        let decode = |this: &mut Self| {
            for (offset, word) in (0..).step_by(32).zip(register.words()) {
                let access = Access { offset: start.wrapping_add((offset / 8).into()), bytes: word.bits / 8, ..first };
                if inst.desc.def_count() > 0 {
                    this.load(word, Extend::Zero, access);
                } else {
                    let data = this.part(&inst.operands[0], offset, word.bits);
                    this.emit(MicroOp::Store(data, Box::new(access)));
                }
            }
        };
        if register.per_lane && !inst.name.operation.contains("WWM") {
            decode(self)
        } else {
            self.in_whole_wave(decode)
        }
    }
}
