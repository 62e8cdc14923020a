//! Side effects, and every other instruction that isn't arithmetic.

use smallvec::SmallVec;

use super::memory::{ADDRESS_FORMS, ADDRESS_PARTS, Transfer};
use super::modes::takes_derivatives;
use super::operand::{is_field, is_wait_count};
use super::{Decoder, Instruction};
use crate::interp::hash::{combine, of_text};
use crate::interp::program::{Effect, EventWord, Flag, MicroOp, Place, Queue, Scope, Shape, Source, Unknown};
use crate::interp::semantics::{Kernel, Unit};
use crate::mir::{MemoryFacts, Operand, RegOperand};
use crate::target::{Desc, OpcodeFlags, PhysReg, Target};

/// The numbers in `S_SETREG` of the registers that say where flat addresses find the stack, which the prologue of a kernel sets on gfx10.
const FLAT_SCRATCH_REGISTERS: [i64; 2] = [20, 21];
/// The targets of exports that give a vertex its position, or a primitive its vertices.
const POSITION_TARGETS: std::ops::RangeInclusive<i64> = 12..=20;
/// The message by which a wave that is about to end gives up its vector registers.
const DEALLOCATE_VGPRS: i64 = 3;
/// The bits of inline assembly's second operand that say that it has side effects, and that it may store.
const ASM_SIDE_EFFECTS: i64 = 1;
const ASM_MAY_STORE: i64 = 16;

/// The starts of the names of waits, hints, markers and cache controls. None changes what a wave computes, or stores.
const NO_OPERATIONS: [&str; 34] = [
    "S_NOP",
    "V_NOP",
    "S_WAITCNT",
    "S_WAIT_",
    "S_DELAY_ALU",
    "S_CLAUSE",
    "S_INST_PREFETCH",
    "S_SET_INST_PREFETCH",
    "S_SETPRIO",
    "S_SLEEP",
    "S_SET_VGPR_MSB",
    "SCHED_",
    "IGLP_OPT",
    "WAVE_BARRIER",
    "SI_MASKED_UNREACHABLE",
    "BUNDLE",
    "KILL",
    "FAKE_USE",
    "CFI_INSTRUCTION",
    "LIFETIME_",
    "ADJCALLSTACK",
    "BUFFER_WBINVL1",
    "BUFFER_WBL2",
    "BUFFER_INV",
    "BUFFER_GL0_INV",
    "BUFFER_GL1_INV",
    "GLOBAL_INV",
    "GLOBAL_WB",
    "S_DCACHE_INV",
    "S_DCACHE_WB",
    "S_ICACHE_INV",
    "S_GL1_INV",
    "S_PREFETCH_",
    "S_CODE_END",
];

/// The starts of the names of other opcodes that are known to have an effect, besides calls, returns and memory accesses.
const KNOWN_EFFECTS: [&str; 7] = ["S_NOP", "S_BARRIER", "ATOMIC_FENCE", "EXP", "S_SENDMSG", "S_TRAP", "INLINEASM"];

pub(super) fn has_effects(target: &Target, desc: Desc) -> bool {
    let flags = OpcodeFlags::MAY_STORE | OpcodeFlags::SIDE_EFFECTS | OpcodeFlags::CALL | OpcodeFlags::RETURN;
    desc.is(flags) || target.roles().float_mode.is_some_and(|mode| desc.writes().contains(&mode))
}

impl Decoder<'_> {
    /// An `S_NOP` with implicit operands is how tests show values, so that one counts.
    pub(super) fn does_nothing(&self, inst: Instruction) -> bool {
        match self.target.opcode_name(inst.opcode) {
            "S_NOP" => !inst.operands.iter().any(Operand::is_implicit),
            "S_SENDMSG" => self.target.has_feature("gfx11-insts") && inst.immediate(Some(0)) == DEALLOCATE_VGPRS,
            "S_SETREG_B32" if self.setting.is_allocated => {
                FLAT_SCRATCH_REGISTERS.contains(&(inst.field("simm16") & 63))
            }
            "S_ENDPGM" => self.setting.has_kills && !inst.operands.iter().any(Operand::is_implicit),
            "EXP" | "EXP_DONE" => self.setting.has_kills && inst.field("en") == 0,
            "ATOMIC_FENCE" => self.setting.ignores_fences,
            // It only fetches into a cache.
            opcode if opcode.starts_with("IMAGE_SAMPLE") && opcode.contains("_nortn") => true,
            opcode => NO_OPERATIONS.iter().any(|start| opcode.starts_with(start)),
        }
    }

    pub(super) fn effect(&mut self, inst: Instruction) {
        let facts = self.function.inst(inst.id).memory;
        let transfer = Transfer::of(inst.name);
        let memory = self.address(inst);
        let is_plain = transfer.is_some() && memory.is_some() && !self.setting.lists_stores;
        let is_event = facts.intersects(MemoryFacts::VOLATILE | MemoryFacts::ORDERED)
            || (has_effects(self.target, inst.desc) && !is_plain && !is_pure_asm(self, inst));
        let (key, shown) = self.observed(inst, memory.map(|memory| memory.1));
        let sources = (0..).zip(&shown).map(|(role, shown)| (role, shown.source)).collect();
        if is_event {
            let mut event = self.event(inst, key, shown);
            let reads_register = self.target.opcode_name(inst.opcode).starts_with("S_GETREG");
            if inst.desc.is(OpcodeFlags::RETURN) || reads_register {
                event.shown.extend(self.shown_mode());
            }
            self.emit(MicroOp::Effect(Box::new(event)));
        }
        let result = inst.operands[..inst.desc.def_count()].first().map(|def| self.place(def));
        match (transfer, memory, result) {
            (Some(transfer), Some(memory), _) => self.transfer(inst, &transfer, memory),
            (_, Some(memory), Some(result)) if inst.name.operation.contains("RTN") => {
                self.atomic_result(inst, memory, result);
            }
            _ => self.unknown_results(inst, key, sources, is_event),
        }
    }

    fn event(&self, inst: Instruction, key: u64, shown: Vec<EventWord>) -> Effect {
        let desc = inst.desc;
        let opcode = self.target.opcode_name(inst.opcode);
        let facts = self.function.inst(inst.id).memory;
        let is_memory =
            desc.is(OpcodeFlags::BUFFER | OpcodeFlags::IMAGE | OpcodeFlags::FLAT | OpcodeFlags::LOCAL_MEMORY);
        let is_atomic = is_memory && desc.is(OpcodeFlags::MAY_LOAD) && desc.is(OpcodeFlags::MAY_STORE);
        let synchronizes = if inst.opcode.is_inline_asm() {
            (asm_flags(self, inst) & ASM_MAY_STORE != 0).then_some(Scope::Shared)
        } else if facts.contains(MemoryFacts::ORDERED) || opcode.starts_with("S_BARRIER") || opcode == "ATOMIC_FENCE" {
            Some(Scope::Shared)
        } else if is_atomic && facts.are_plain() {
            Some(Scope::Aliased)
        } else {
            is_atomic.then_some(Scope::Shared)
        };
        // Two stores with a format or an index may be merged into one, which only a model of their memory would show.
        let is_known = is_atomic
            || desc.is(OpcodeFlags::IMAGE)
            || (is_memory || inst.name.unit == Unit::Scalar) && Transfer::of(inst.name).is_some()
            || desc.is(OpcodeFlags::RETURN)
            || KNOWN_EFFECTS.iter().any(|start| opcode.starts_with(start));
        // LLVM takes a scalar instruction that doesn't read exec to be the same with any lanes on.
        let is_scalar = opcode.starts_with("S_") || opcode == "ATOMIC_FENCE";
        let shows_lanes = shown
            .iter()
            .any(|word| word.source.is_per_lane() || (desc.is(OpcodeFlags::RETURN) && word.operand.is_some()));
        let has_lanes = shows_lanes || !is_scalar;
        let queue = match opcode.starts_with("EXP") {
            true if POSITION_TARGETS.contains(&inst.immediate(Some(0))) => Queue::Positions,
            true => Queue::OtherExports,
            false => Queue::Main,
        };
        let needs_lanes = is_memory || opcode == "EXP" || (self.setting.has_kills && opcode == "EXP_DONE");
        Effect { key, queue, needs_lanes, has_lanes, is_modelled: is_known, synchronizes, shown }
    }

    /// Whether an implicit operand says more than that a register is live, or where the stack and the lanes are.
    fn is_shown(&self, inst: Instruction, reg: &RegOperand) -> bool {
        let takes_any = !inst.desc.is(OpcodeFlags::MAY_LOAD | OpcodeFlags::MAY_STORE) || inst.opcode.is_inline_asm();
        // An access to memory has such a virtual register to align another, or as zeros for a load that fails.
        let Some(register) = reg.physical() else { return takes_any };
        let roles = self.target.roles();
        let ambient = [roles.exec, roles.float_mode, self.target.registers().find("flat_scr")];
        let is_listed = inst.desc.reads().iter().any(|listed| listed.overlaps(register));
        (is_listed || takes_any) && !ambient.iter().flatten().any(|other: &PhysReg| other.overlaps(register))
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
        } else if channels(inst).is_some() {
            // Nor does the number of channels that are read at once.
            let is_width = |word: &str| word.strip_prefix('V').is_some_and(|count| count.parse::<u8>().is_ok());
            key = inst.name.operation.split('_').filter(|word| !is_width(word)).map(of_text).fold(0, combine);
        }
        for (position, operand) in inst.operands.iter().enumerate() {
            let slot = if position < inst.desc.slots().len() { inst.desc.slot_name(position) } else { "" };
            let is_stack = address.is_some_and(|address| address.bits == 32) && slot == "srsrc";
            let in_address = address.is_some() && (ADDRESS_PARTS.contains(&slot) || is_stack);
            let skipped = operand
                .as_reg()
                .is_some_and(|reg| reg.is_def() || (operand.is_implicit() && !self.is_shown(inst, reg)));
            if skipped || in_address || is_wait_count(inst, position) || (slot == "dmask" && channels(inst).is_some()) {
            } else if inst.opcode.is_inline_asm() && is_asm_flag(inst.operands, position) {
                // These name register classes, which a pass may narrow, or blocks, which it may number anew.
            } else if inst.opcode.is_inline_asm() && position == 1 {
                key = combine(key, asm_flags(self, inst) as u64);
            } else if is_field(inst, position) {
                let value = if slot == "cpol" { self.policy(inst) } else { inst.immediate(Some(position)) };
                key = combine(key, value as u64);
            } else {
                // The address has the descriptor's base, which LLVM may move to the other operand of this form.
                let is_in_address = address.is_some() && slot == "srsrc" && inst.name.operation.contains("ADDR64");
                shown.extend(self.shown(inst, position).skip(if is_in_address { 2 } else { 0 }));
            }
        }
        let data = inst.position("vdata").or(inst.position("data0")).map(|position| position as u16);
        if let Some(transfer) = Transfer::of(inst.name) {
            let stored = shown.iter_mut().filter(|shown| data.is_some() && shown.operand == data);
            for shown in stored {
                shown.source = transfer.stored(shown.source);
            }
        }
        (key, shown)
    }

    pub(super) fn shown(&mut self, inst: Instruction, position: usize) -> impl Iterator<Item = EventWord> + use<> {
        let words = (0..).zip(self.words(inst, position));
        words.map(move |(word, source)| EventWord { source, operand: Some(position as u16), word })
    }

    fn unknown_results(&mut self, inst: Instruction, key: u64, sources: Vec<(u64, Source)>, is_event: bool) {
        let exec = self.layout.exec;
        let condition = self.layout.condition;
        // Any other implicit definition is that of a tuple around the result.
        let is_result = |(position, def): &(usize, &RegOperand)| {
            *position < inst.desc.def_count()
                || !inst.desc.is(OpcodeFlags::MAY_LOAD | OpcodeFlags::MAY_STORE)
                || inst.opcode.is_inline_asm()
                || inst.desc.writes().iter().any(|listed| def.physical().is_some_and(|reg| reg.overlaps(*listed)))
        };
        let places: SmallVec<[Place; 2]> =
            inst.defs().enumerate().filter(is_result).map(|(_, def)| self.layout.place(def)).collect();
        let flag_out = places.contains(&condition).then_some(Flag::Scalar(condition));
        let is_exec = |place: &Place| place.start == exec.start && place.bits > 0;
        // Whatever else writes exec keeps some of the lanes.
        let kept = places.iter().any(is_exec).then(|| self.layout.like(exec));
        let results = places.iter().copied().filter(|place| *place != condition && !is_exec(place)).chain(kept);
        let numbers = (0..).filter(|&number| channels(inst).is_none_or(|mask| number >= 4 || mask >> number & 1 == 1));
        let results = numbers.zip(results.flat_map(Place::words)).collect();
        if !places.is_empty() {
            let shape = match kept {
                // A clock, say, gives another value each time.
                None if is_event && inst.desc.is(OpcodeFlags::SIDE_EFFECTS) => Shape::Returned,
                None if inst.desc.is(OpcodeFlags::MAY_LOAD) => Shape::Data,
                _ => Shape::Bits,
            };
            let reads_quads = takes_derivatives(self.target.opcode_name(inst.opcode));
            let crosses_lanes = inst.desc.is(OpcodeFlags::CROSS_LANE) || reads_quads;
            self.emit(MicroOp::Unknown(Box::new(Unknown {
                cross_lane_sources: if crosses_lanes { sources.clone() } else { Vec::new() },
                reads_quads,
                needs_whole_quads: reads_quads && !self.modes.are_explicit,
                key,
                sources,
                flag_in: None,
                source_format: None,
                shape,
                results,
                flag_out,
                // What an image holds, or what assembly gives, is an input as memory is.
                is_guess: !inst.desc.is(OpcodeFlags::IMAGE) && !inst.opcode.is_inline_asm(),
            })));
        }
        if let Some(kept) = kept {
            self.apply(Kernel::AND, exec, &[exec.into(), kept.into()]);
        }
    }
}

/// For a read of an image that gives each channel a word, the mask of the channels.
fn channels(inst: Instruction) -> Option<i64> {
    let is_read = ["IMAGE_LOAD", "IMAGE_SAMPLE"].iter().any(|start| inst.name.operation.starts_with(start));
    (is_read && ["d16", "tfe", "lwe"].iter().all(|name| inst.field(name) == 0)).then(|| inst.field("dmask"))
}

/// The reader keeps it as text where llc has explained the number in a comment, or has spelt it out.
fn asm_flags(decoder: &Decoder, inst: Instruction) -> i64 {
    let Some(&Operand::Other(text)) = inst.operands.get(1) else {
        return inst.operands.get(1).and_then(Operand::as_imm).unwrap_or(ASM_SIDE_EFFECTS);
    };
    let text = decoder.function.text(text);
    let number = text.split([' ', '/']).next().and_then(|word| word.parse().ok());
    number.unwrap_or_else(|| crate::text::asm_properties(text).into())
}

fn is_pure_asm(decoder: &Decoder, inst: Instruction) -> bool {
    inst.opcode.is_inline_asm() && asm_flags(decoder, inst) & (ASM_SIDE_EFFECTS | ASM_MAY_STORE) == 0
}

/// Whether the operand is a block, or describes the register or the block that follows it.
fn is_asm_flag(operands: &[Operand], position: usize) -> bool {
    let is_described = |next: &Operand| next.as_block().is_some() || next.as_reg().is_some();
    let operand = &operands[position];
    operand.as_block().is_some() || (operand.as_reg().is_none() && operands.get(position + 1).is_some_and(is_described))
}
