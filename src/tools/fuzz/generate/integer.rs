//! Shapes of integers, lane masks and special registers.

use super::instruction::Request;
use super::{Generator, implicit, read_physical, write_physical};
use crate::mir::{Operand, Operands, RegFlags};
use crate::target::{Bank, Element, Opcode, OpcodeFlags, Role};

fn any_opcode(generator: &mut Generator) -> Option<Opcode> {
    let sets = generator.sets;
    let opcodes = generator.weighted(&[(8, &sets.integer), (1, &sets.scalar_compares), (1, &sets.vector_compares)]);
    // Folders have the most rules for the plainest opcodes.
    match generator.rng.u8(..10) {
        0 => generator.one_of(&["S_AND_B32", "S_OR_B32", "S_XOR_B32", "S_ADD_I32", "S_AND_B64", "S_OR_B64"]),
        1 => generator.one_of(&["V_AND_B32_e32", "V_AND_B32_e64", "V_OR_B32_e32", "V_OR_B32_e64", "V_XOR_B32_e64"]),
        2 => generator.one_of(&[
            "V_ADD_U32_e32",
            "V_ADD_U32_e64",
            "V_SUB_U32_e64",
            "V_ADD_CO_U32_e64",
            "V_SUB_CO_U32_e64",
        ]),
        _ => generator.choose(opcodes),
    }
}

pub(super) fn any(generator: &mut Generator) -> Option<()> {
    let opcode = any_opcode(generator)?;
    let mut request = Request::default();
    if generator.percent(30) {
        // The source is made first, so that something can come between.
        let bank =
            if generator.target.flags(opcode).contains(OpcodeFlags::SCALAR) { Bank::Scalar } else { Bank::Vector };
        let value = generator.value(bank, 32, Element::I32);
        generator.interleave();
        request = request.with(generator.pick([Role::Src0, Role::Src1]), value);
    }
    generator.finish_with(opcode, &request)
}

pub(super) fn of_constants(generator: &mut Generator) -> Option<()> {
    let opcode = any_opcode(generator)?;
    generator.finish_with(opcode, &Request::default().with_constant_sources())
}

/// Both sources are halves of one register.
pub(super) fn of_one_wide_constant(generator: &mut Generator) -> Option<()> {
    let opcode = any_opcode(generator)?;
    let bank = if generator.target.flags(opcode).contains(OpcodeFlags::SCALAR) { Bank::Scalar } else { Bank::Vector };
    let whole = generator.any_constant(bank, 64, Element::V2i32);
    let halves = [generator.fit(whole, 32), generator.fit(whole, 32)];
    generator.finish_with(opcode, &Request::default().with_sources(&halves))
}

/// One operation that feeds another, as one opcode with three sources may do.
pub(super) fn pair(generator: &mut Generator) -> Option<()> {
    let names: &[_] = if generator.percent(30) {
        &["S_LSHL_B32", "S_ADD_I32", "S_ADD_U32", "S_NOT_B32", "S_AND_B32", "S_OR_B32", "S_XOR_B32"]
    } else {
        &[
            "V_LSHLREV_B32_e32",
            "V_LSHLREV_B32_e64",
            "V_LSHRREV_B32_e64",
            "V_ADD_U32_e32",
            "V_ADD_U32_e64",
            "V_AND_B32_e32",
            "V_OR_B32_e32",
            "V_OR_B32_e64",
            "V_XOR_B32_e64",
            "V_NOT_B32_e32",
            "V_MUL_U32_U24_e64",
            "V_MIN_U32_e64",
            "V_MAX_I32_e32",
        ]
    };
    let first = generator.one_of(names)?;
    let second = if generator.percent(25) { first } else { generator.one_of(names)? };
    let value = generator.compute(first, &Request::default())?;
    generator.interleave();
    let role = generator.pick([Role::Src0, Role::Src1]);
    generator.finish_with(second, &Request::default().with(role, value))
}

/// A 64-bit addition or subtraction in two steps, whose low half often cannot carry.
pub(super) fn carry_chain(generator: &mut Generator) -> Option<()> {
    let (bank, names) = generator.pick([
        (Bank::Scalar, ["S_ADD_U32", "S_ADDC_U32"]),
        (Bank::Scalar, ["S_SUB_U32", "S_SUBB_U32"]),
        (Bank::Vector, ["V_ADD_CO_U32_e64", "V_ADDC_U32_e64"]),
        (Bank::Vector, ["V_SUB_CO_U32_e64", "V_SUBB_U32_e64"]),
        (Bank::Vector, ["V_ADD_CO_U32_e32", "V_ADDC_U32_e32"]),
        (Bank::Vector, ["V_SUBREV_CO_U32_e32", "V_SUBBREV_U32_e32"]),
    ]);
    let low = generator.sets.find(names[0])?;
    let high = generator.sets.find(names[1])?;
    let mut requests = [Request::plain(), Request::plain()];
    for request in &mut requests {
        if generator.percent(60) {
            let zero = generator.constant(bank, 32, 0);
            *request = Request::plain().with(generator.pick([Role::Src0, Role::Src1]), zero);
        }
    }
    let [first, mut second] = requests;
    let inst = generator.emit(low, &first)?;
    generator.publish(generator.result(inst, 0)?);
    if let Some(carry) = generator.result(inst, 1) {
        second = second.with(Role::Src2, carry);
    }
    generator.interleave();
    generator.finish_with(high, &second)
}

pub(super) fn flag_reader(generator: &mut Generator) -> Option<()> {
    if generator.percent(35) {
        let opcode = generator.one_of(&[
            "V_CNDMASK_B32_e64",
            "V_CNDMASK_B32_e64",
            "V_CNDMASK_B64_PSEUDO",
            "V_CNDMASK_B16_t16_e64",
        ])?;
        let mut request = Request::default();
        if generator.percent(40) {
            let bits = generator.target.class(generator.target.desc(opcode).class(0)?).bits;
            let arm = generator.value(Bank::Vector, bits, Element::I32);
            request = request.with_sources(&[arm, generator.through_copies(arm, Bank::Vector)]);
        }
        return generator.finish_with(opcode, &request);
    }
    let flag = generator.pick([generator.sets.condition, generator.sets.carry]);
    if generator.percent(80) || !generator.written.contains(&flag) {
        generator.write_state(flag);
    }
    generator.interleave();
    generator.written.contains(&flag).then(|| generator.read_flag(flag))?
}

pub(super) fn lane_mask(generator: &mut Generator) -> Option<()> {
    let mask = generator.mask();
    generator.interleave();
    let stem = generator.pick(["S_AND_B", "S_AND_B", "S_AND_B", "S_ANDN2_B", "S_OR_B", "S_XOR_B"]);
    let mut sources = [mask, read_physical(generator.sets.exec)];
    generator.rng.shuffle(&mut sources);
    generator.finish_with(generator.mask_opcode(stem), &Request::plain().with_sources(&sources))
}

/// An and after an instruction that leaves some bits clear.
pub(super) fn redundant_mask(generator: &mut Generator) -> Option<()> {
    let count = Operand::Imm(generator.pick([8, 15, 16, 16, 17, 24, 31]));
    let low_bits = Operand::Imm(generator.pick([0xFF, 0xFFFF, 0x1_FFFF]));
    let (opcode, request) = match generator.rng.u8(..10) {
        0..2 => (
            generator.one_of(&["V_LSHRREV_B32_e32", "V_LSHRREV_B32_e64", "V_ASHRREV_I32_e64", "V_LSHLREV_B32_e64"]),
            Request::plain().with(Role::Src0, count),
        ),
        2 => (generator.one_of(&["S_LSHR_B32", "S_ASHR_I32", "S_LSHL_B32"]), Request::plain().with(Role::Src1, count)),
        3 => (generator.one_of(&["V_BFE_U32_e64", "V_BFE_I32_e64"]), Request::plain().with(Role::Src2, count)),
        4 => (
            generator.one_of(&["V_AND_B32_e32", "S_AND_B32", "V_MIN_U32_e32"]),
            Request::plain().with(Role::Src0, low_bits),
        ),
        5..7 => (
            generator.one_of(&["V_ADD_F16_e32", "V_ADD_U16_e64", "V_CVT_F16_F32_e32", "V_MAD_F16_e64"]),
            Request::default(),
        ),
        _ => (generator.choose(&generator.sets.narrow), Request::default()),
    };
    let value = generator.compute(opcode?, &request)?;
    generator.interleave();
    let bank = if generator.bank(value) == Bank::Scalar { Bank::Scalar } else { Bank::Vector };
    let number = generator.pick([0xFFFF, 0xFFFF, 0xFFFF, 0xFFFF, 0xFF, 0x7FFF, 0xFF_FFFF, 0xFFFF_0000]);
    let mask =
        if generator.rng.bool() { Operand::Imm(number as i32 as i64) } else { generator.constant(bank, 32, number) };
    let mut sources = [mask, generator.through_copies(value, bank)];
    generator.rng.shuffle(&mut sources);
    let names: &[_] = if bank == Bank::Scalar { &["S_AND_B32"] } else { &["V_AND_B32_e32", "V_AND_B32_e64"] };
    let and = generator.one_of(names)?;
    generator.finish_with(and, &Request::plain().with_sources(&sources))
}

pub(super) fn lane_read(generator: &mut Generator) -> Option<()> {
    let source_bank = generator.pick([Bank::Scalar, Bank::Scalar, Bank::Vector]);
    let value = generator.value(source_bank, 32, Element::I32);
    let value = generator.through_copies(value, Bank::Vector);
    generator.interleave();
    let opcode =
        generator.one_of(&["V_READFIRSTLANE_B32", "V_READFIRSTLANE_B32", "V_READLANE_B32", "V_MOV_B32_dpp"])?;
    generator.finish_with(opcode, &Request::default().with(Role::Src0, value))
}

/// Writes of the index register, most of them of one value, with readers in between.
pub(super) fn index_writes(generator: &mut Generator) -> Option<()> {
    let index = generator.sets.index;
    let moves = generator.opcode("S_MOV_B32");
    let values = [(); 2].map(|()| {
        if generator.rng.bool() {
            Operand::Imm(generator.pick([-1, 0, 0x1_0000]))
        } else {
            generator.value(Bank::Scalar, 32, Element::I32)
        }
    });
    for remaining in (0..generator.rng.u8(2..5)).rev() {
        let value = generator.pick([values[0], values[0], values[0], values[1]]);
        let opcode = if value.as_imm().is_some() || generator.percent(30) { moves } else { Opcode::COPY };
        generator.push(opcode, &[write_physical(index), value]);
        if generator.percent(15) {
            generator
                .push(generator.opcode("S_ADD_I32"), &[write_physical(index), read_physical(index), Operand::Imm(4)]);
        }
        generator.interleave();
        if generator.percent(15) {
            let copy = generator.copy(read_physical(index), Bank::Scalar);
            generator.publish(copy);
        } else if generator.percent(80) {
            let reader = generator.push(generator.opcode("S_SENDMSG"), &[Operand::Imm(1)]);
            if remaining > 0 && generator.rng.bool() {
                let regs = generator.function.operands_mut(reader).iter_mut().filter_map(Operand::as_reg_mut);
                for reg in regs.filter(|reg| reg.physical() == Some(index)) {
                    reg.flags |= RegFlags::KILLED;
                }
            }
        }
    }
    Some(())
}

pub(super) fn set_register(generator: &mut Generator) -> Option<()> {
    // The fields: all of the trap status register, and the rounding bits of the mode.
    let (name, field) = generator.pick([("S_SETREG_B32", 0xF803_u16 as i16), ("S_SETREG_B32_mode", 0x1801)]);
    let value = generator.defined(|this| this.value(Bank::Scalar, 32, Element::I32));
    let request = Request::plain().with(Role::Src0, value).with_named("simm16", Operand::Imm(field.into()));
    generator.emit(generator.sets.find(name)?, &request).map(drop)
}

/// A chain of copies that is a result in itself.
pub(super) fn copies(generator: &mut Generator) -> Option<()> {
    let mut bank = generator.any_bank();
    let bits = generator.pick([32, 32, 32, 64, 64, 96, 128]);
    let element = generator.pick([Element::I32, Element::I64, Element::F32]);
    let value = generator.value(bank, bits, element);
    generator.interleave();
    bank = if bank == Bank::Scalar { generator.any_bank() } else { generator.lane_bank() };
    let copy = generator.transfer(value, bank);
    generator.publish(copy);
    Some(())
}

/// Halves of two words, joined again or read by a 16-bit operation.
pub(super) fn halves(generator: &mut Generator) -> Option<()> {
    if !generator.sets.has_true16 {
        return None;
    }
    let halves = [(); 2].map(|()| {
        let word = generator.value(Bank::Vector, 32, Element::V2f16);
        let half = generator.fit(word, 16);
        generator.through_copies(half, Bank::Vector)
    });
    generator.interleave();
    if generator.rng.bool() {
        return generator.finish_with_any(&generator.sets.narrow, &Request::default().with_sources(&halves));
    }
    let word = generator.tuple(Bank::Vector, &halves);
    let opcodes = generator.pick([&generator.sets.packed, &generator.sets.integer]);
    let opcode = generator.choose(opcodes).filter(|&opcode| generator.target.desc(opcode).is(OpcodeFlags::VECTOR))?;
    generator.finish_with(opcode, &Request::default().with(Role::Src0, word))
}

/// One constant with several users, in one register or in several.
pub(super) fn repeated_constant(generator: &mut Generator) -> Option<()> {
    let bank = generator.pick([Bank::Scalar, Bank::Vector]);
    let bits = generator.pick([32, 32, 64]);
    let number = generator.number(if bits == 64 { Element::F64 } else { Element::F32 }, bits);
    let mut value = generator.constant(bank, bits, number);
    for _ in 0..generator.rng.u8(2..5) {
        let opcodes = generator.pick([&generator.sets.integer, &generator.sets.float]);
        let role = generator.pick(Role::SOURCES);
        generator.finish_with_any(opcodes, &Request::default().with(role, value));
        generator.interleave();
        if generator.rng.bool() {
            value = generator.constant(bank, bits, number);
        }
    }
    Some(())
}

/// A physical register is written twice, and copied in between.
pub(super) fn physical_copy(generator: &mut Generator) -> Option<()> {
    let (bank, name) = generator.pick([(Bank::Scalar, "sgpr28"), (Bank::Vector, "vgpr64")]);
    let reg = generator.target.registers().find(name)?;
    let values = [(); 2].map(|()| generator.value(bank, 32, Element::I32));
    generator.push(Opcode::COPY, &[write_physical(reg), values[0]]);
    let copy = generator.copy(read_physical(reg), bank);
    generator.push(Opcode::COPY, &[write_physical(reg), values[1]]);
    generator.push(generator.opcode("S_NOP"), &[Operand::Imm(0), implicit(read_physical(reg))]);
    generator.finish_with_any(&generator.sets.integer, &Request::default().with(Role::Src0, copy))
}

impl Generator<'_> {
    /// A scalar register with a bit for each lane.
    pub(super) fn mask(&mut self) -> Operand {
        let bits = self.mask_bits();
        let exec = read_physical(self.sets.exec);
        let made = match self.rng.u8(..20) {
            0..5 => {
                let number = self.pick([0, 0, u64::MAX, u64::MAX, 1, 0xFFFF_FFFF]);
                Some(self.constant(Bank::Scalar, bits, number))
            }
            5..12 => self.nested(Self::comparison),
            12 => Some(self.transfer(exec, Bank::Scalar)),
            13..16 => self.nested(|this| {
                let mut sources: Operands = [this.mask(), exec].into_iter().collect();
                this.rng.shuffle(&mut sources);
                this.compute(this.mask_opcode("S_AND_B"), &Request::plain().with_sources(&sources))
            }),
            16 => self.nested(|this| {
                let request = Request::plain().with_sources(&[Operand::Imm(-1), Operand::Imm(0)]);
                this.compute(this.mask_opcode("S_CSELECT_B"), &request)
            }),
            _ => None,
        };
        made.unwrap_or_else(|| self.variable(Bank::Scalar, bits))
    }

    /// The lane mask of a vector comparison.
    pub(super) fn comparison(&mut self) -> Option<Operand> {
        self.choose(&self.sets.vector_compares).and_then(|opcode| self.compare_with(opcode))
    }

    pub(super) fn compare_with(&mut self, opcode: Opcode) -> Option<Operand> {
        let request = if self.percent(20) { Request::plain().with_constant_sources() } else { Request::plain() };
        let inst = self.emit(opcode, &request)?;
        let mask = self.result(inst, 0).unwrap_or_else(|| self.copy(read_physical(self.sets.carry), Bank::Scalar));
        Some(self.share(mask))
    }
}
