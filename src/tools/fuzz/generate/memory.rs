//! Shapes of loads, stores, frame addresses and accumulator registers.

use super::instruction::Request;
use super::{Generator, read_physical};
use crate::mir::{Inst, InstFlags, Operand};
use crate::target::{Bank, Element, Opcode, OpcodeFlags, Role};

const LOADS: &[&str] = &[
    "GLOBAL_LOAD_DWORD",
    "GLOBAL_LOAD_DWORDX2",
    "GLOBAL_LOAD_DWORDX4",
    "GLOBAL_LOAD_DWORD_SADDR",
    "FLAT_LOAD_DWORD",
    "DS_READ_B32_gfx9",
    "DS_READ_B64_gfx9",
    "DS_READ_B32",
    "BUFFER_LOAD_DWORD_OFFEN",
    "BUFFER_LOAD_DWORD_VBUFFER_OFFEN",
];
const STORES: &[&str] = &[
    "GLOBAL_STORE_DWORD",
    "GLOBAL_STORE_DWORDX2",
    "GLOBAL_STORE_DWORDX4",
    "FLAT_STORE_DWORDX2",
    "DS_WRITE_B32_gfx9",
    "DS_WRITE_B64_gfx9",
    "DS_WRITE2_B32_gfx9",
    "DS_WRITE_B32",
    "BUFFER_STORE_DWORD_OFFEN",
    "GLOBAL_ATOMIC_ADD_RTN",
];

pub(super) fn access(generator: &mut Generator) -> Option<()> {
    let names = generator.pick([LOADS, STORES]);
    let opcode = generator.one_of(names)?;
    let inst = generator.access(opcode, &Request::plain())?;
    generator.publish_results(inst);
    Some(())
}

/// An addition whose constant could go into the offset field.
pub(super) fn offset_address(generator: &mut Generator) -> Option<()> {
    let opcode = generator.one_of(&["DS_READ_B32_gfx9", "DS_WRITE_B32_gfx9", "DS_READ_B32", "DS_WRITE_B32"])?;
    let add = generator.one_of(&["V_ADD_U32_e32", "V_ADD_U32_e64", "V_ADD_CO_U32_e64"])?;
    let cannot_wrap = generator.percent(70);
    let sum = generator.defined(|this| {
        // A base of 24 bits makes the flag true.
        let request = Request::plain().with(Role::Src0, Operand::Imm(8));
        let base = this.compute(this.opcode("V_LSHRREV_B32_e32"), &request)?;
        let number = this.pick([4, 64, 1024, 0xFFFC, 0x1_0000]);
        let addend = this.constant(Bank::Vector, 32, number);
        this.emit(add, &Request::plain().with_sources(&[addend, base]))
    })?;
    // Illegal sources may be anything.
    let is_true = cannot_wrap && !generator.extras.illegal_operands;
    generator.function.inst_mut(sum).flags.set(InstFlags::NO_UNSIGNED_WRAP, is_true);
    let inst = generator.access(opcode, &Request::plain().with_named("addr", generator.result(sum, 0)?))?;
    generator.publish_results(inst);
    Some(())
}

pub(super) fn frame_access(generator: &mut Generator) -> Option<()> {
    let opcode = generator.one_of(&[
        "BUFFER_LOAD_DWORD_OFFEN",
        "BUFFER_STORE_DWORD_OFFEN",
        "SCRATCH_LOAD_DWORD",
        "SCRATCH_STORE_DWORD",
        "SCRATCH_LOAD_DWORD_SADDR",
        "SCRATCH_STORE_DWORD_SADDR",
        "SCRATCH_LOAD_DWORD_SVS",
    ])?;
    let desc = generator.target.desc(opcode);
    let roles = [(Role::VectorAddress, Bank::Vector), (Role::ScalarAddress, Bank::Scalar)];
    let (role, bank) = roles.into_iter().find(|entry| desc.position(entry.0).is_some())?;
    let mut request = Request::plain().with(role, generator.frame_address(bank));
    if desc.is(OpcodeFlags::BUFFER) && generator.percent(85) {
        let resource = generator.function.scratch_resource?;
        let offset = Operand::Imm(generator.pick([0, 0, 0, 4]));
        request = request.with(Role::Resource, read_physical(resource)).with(Role::ScalarOffset, offset);
    }
    generator.interleave();
    let inst = generator.access(opcode, &request)?;
    generator.publish_results(inst);
    Some(())
}

/// Arithmetic on a frame address. A scalar result is then copied to a vector register.
pub(super) fn frame_arithmetic(generator: &mut Generator) -> Option<()> {
    let (bank, names): (_, &[_]) = if generator.percent(60) {
        (Bank::Scalar, &["S_ADD_I32", "S_ADD_I32", "S_ADD_U32", "S_OR_B32", "S_AND_B32", "S_MUL_I32"])
    } else {
        (Bank::Vector, &["V_ADD_U32_e32", "V_ADD_U32_e64", "V_ADD_CO_U32_e32", "V_ADD_CO_U32_e64", "V_OR_B32_e32"])
    };
    let opcode = generator.one_of(names)?;
    let address = if generator.rng.bool() { generator.frame_index() } else { generator.frame_address(bank) };
    let other = if generator.percent(65) {
        Operand::Imm(generator.pick([4, 64, 128, -16, 4096]))
    } else {
        generator.value(bank, 32, Element::I32)
    };
    let mut sources = [address, other];
    generator.rng.shuffle(&mut sources);
    let sum = generator.compute(opcode, &Request::plain().with_sources(&sources))?;
    generator.interleave();
    let copy = generator.copy(sum, Bank::Vector);
    generator.publish(copy);
    Some(())
}

/// A frame address in any source of any opcode, often beside a literal, or between a flag's write and its reader.
pub(super) fn frame_operand(generator: &mut Generator) -> Option<()> {
    let sets = generator.sets;
    let opcode = match generator.rng.u8(..10) {
        0..2 => generator.one_of(&["S_CSELECT_B32", "S_ADDC_U32", "S_SUBB_U32"]),
        2 => generator.one_of(&["V_CNDMASK_B32_e32", "V_CNDMASK_B32_e64", "V_ADDC_U32_e32", "V_ADDC_U32_e64"]),
        3 | 4 => generator.one_of(&["V_OR_B32_e64", "V_AND_B32_e64", "V_ADD_U32_e64", "V_ADD_CO_U32_e64", "S_OR_B32"]),
        _ => {
            let compares = generator.pick([&sets.scalar_compares, &sets.vector_compares]);
            let opcodes = generator.pick([&sets.integer, &sets.integer, &sets.arithmetic, compares]);
            generator.choose(opcodes)
        }
    }?;
    let desc = generator.target.desc(opcode);
    let mut roles: Vec<Role> = Role::SOURCES.into_iter().filter(|&role| desc.position(role).is_some()).collect();
    generator.rng.shuffle(&mut roles);
    let is_scalar = desc.is(OpcodeFlags::SCALAR) || generator.percent(40);
    let address = generator.frame_address(if is_scalar { Bank::Scalar } else { Bank::Vector });
    let mut request = Request::plain().with(*roles.first()?, address);
    if let Some(&other) = roles.get(1)
        && generator.rng.bool()
    {
        let number = generator.pick([4, 64, 300, 0x1_0000]);
        request = request.with(other, generator.constant(Bank::Scalar, 32, number));
    }
    generator.interleave();
    generator.finish_with(opcode, &request)
}

pub(super) fn matrix(generator: &mut Generator) -> Option<()> {
    let opcode = generator.choose(&generator.sets.matrix)?;
    let desc = generator.target.desc(opcode);
    let position = desc.position(Role::Src2)?;
    let bits = generator.target.class(desc.class(position)?).bits;
    let element = desc.slots()[position].element?;
    let mut request = Request::plain();
    if generator.percent(75) {
        let bank = generator.pick([Bank::Vector, Bank::Accumulator]);
        request = request.with(Role::Src2, generator.any_constant(bank, bits, element));
    }
    generator.finish_with(opcode, &request)
}

/// Values that pass through vector registers on their way to or from accumulators.
pub(super) fn accumulator_traffic(generator: &mut Generator) -> Option<()> {
    if !generator.sets.has_accumulators {
        return None;
    }
    let count = generator.pick([2, 2, 4]);
    if generator.percent(35) {
        let whole = generator.variable(Bank::Accumulator, 32 * count);
        let mut pieces = Vec::new();
        for index in 0..count {
            let piece = if generator.percent(92) {
                generator.part(whole, 32 * index, 32)?
            } else {
                generator.variable(Bank::Vector, 32)
            };
            let copy = generator.transfer(piece, Bank::Vector);
            pieces.push(generator.share(copy));
        }
        let tuple = generator.tuple(Bank::Vector, &pieces);
        generator.interleave();
        let store = generator.sets.find(if count == 2 { "GLOBAL_STORE_DWORDX2" } else { "GLOBAL_STORE_DWORDX4" })?;
        return generator.access(store, &Request::plain().with_named("vdata", tuple)).map(drop);
    }
    let mut value = if generator.rng.bool() {
        let load = generator.one_of(LOADS)?;
        let inst = generator.access(load, &Request::plain().with_result_in(Bank::Vector))?;
        generator.share(generator.result(inst, 0)?)
    } else {
        let pieces: Vec<_> = (0..count).map(|_| generator.value(Bank::Vector, 32, Element::F32)).collect();
        generator.tuple(Bank::Vector, &pieces)
    };
    if generator.bits(value) <= 64 && generator.percent(25) {
        value = generator.tuple(Bank::Vector, &[value, value]);
    }
    generator.interleave();
    let copy = generator.copy(value, Bank::Accumulator);
    generator.publish(copy);
    Some(())
}

impl Generator<'_> {
    fn frame_address(&mut self, bank: Bank) -> Operand {
        let index = self.frame_index();
        let source_bank = self.pick([Bank::Scalar, bank]);
        let moved = self.materialize(index, source_bank, 32);
        self.share(moved);
        self.defined(|this| this.through_copies(moved, bank))
    }

    pub(super) fn access(&mut self, opcode: Opcode, request: &Request) -> Option<Inst> {
        let inst = self.defined(|this| this.emit(opcode, request))?;
        let desc = self.target.desc(opcode);
        // Without a memory operand a load counts as volatile.
        if !desc.is(OpcodeFlags::MAY_STORE) && self.percent(70) {
            let bits = self.bits(self.result(inst, 0)?);
            self.function.set_tail(inst, &format!(":: (load (s{bits}))"));
        }
        Some(inst)
    }
}
