//! Shapes of values that are moved or converted only to be read: bytes and halves, carries, and uniform values.

use super::Generator;
use super::instruction::Request;
use crate::mir::Operand;
use crate::target::{Bank, Element, Opcode, Role, SubReg};

const HALF_SHIFTS: [&str; 6] = [
    "V_LSHRREV_B16_e64",
    "V_LSHRREV_B16_opsel_e64",
    "V_LSHRREV_B16_fake16_e64",
    "V_LSHRREV_B16_t16_e64",
    "V_PK_LSHRREV_B16",
    "V_PK_LSHRREV_B16",
];

/// A 16-bit shift to the right, and a field that mostly lies within one half of it.
pub(super) fn field_of_a_half(generator: &mut Generator) -> Option<()> {
    let shift = generator.one_of(&HALF_SHIFTS)?;
    let sources = [Operand::Imm(generator.rng.i64(0..20)), generator.variable(Bank::Vector, 32)];
    let request = if generator.rng.bool() { Request::plain() } else { Request::default() };
    let shifted = generator.compute(shift, &request.with_sources(&sources))?;
    if generator.percent(25) {
        generator.interleave();
    }
    if generator.rng.bool() {
        let mask = Operand::Imm(generator.pick([1, 5, 7, 63, 0xFF, 0xFFFF, 0x1_FFFF]));
        return generator
            .finish_with(generator.opcode("V_AND_B32_e32"), &Request::plain().with_sources(&[mask, shifted]));
    }
    let [offset, bits] =
        [generator.pick([0, 0, 4, 8, 12, 16, 16, 24]), generator.pick([4, 8, 8, 16])].map(Operand::Imm);
    let opcode = generator.one_of(&["V_BFE_I32_e64", "V_BFE_U32_e64"])?;
    generator.finish_with(opcode, &Request::plain().with_sources(&[shifted, offset, bits]))
}

/// A word of two halves, each of another word, zero or undefined.
pub(super) fn tuple_of_halves(generator: &mut Generator) -> Option<()> {
    if !generator.sets.has_true16 {
        return None;
    }
    let halves = [(); 2].map(|()| match generator.rng.u8(..6) {
        0 | 1 => generator.constant(Bank::Vector, 16, 0),
        2 if !generator.wants_defined => generator.undefined(Bank::Vector, 16),
        _ => {
            let word = generator.variable(Bank::Vector, 32);
            generator.fit(word, 16)
        }
    });
    let word = generator.tuple(Bank::Vector, &halves);
    generator.publish(word);
    Some(())
}

/// A shift by 16, often before a select, whose reader may need only its low half.
pub(super) fn high_half(generator: &mut Generator) -> Option<()> {
    let sources = [Operand::Imm(generator.pick([16, 16, 16, 16, 15])), generator.variable(Bank::Vector, 32)];
    let mut value = generator.step(&["V_LSHRREV_B32_e64", "V_ASHRREV_I32_e64"], &sources)?;
    if generator.rng.bool() {
        let mut arms = [value, generator.value(Bank::Vector, 32, Element::I16)];
        generator.rng.shuffle(&mut arms);
        value = generator.step(&["V_CNDMASK_B32_e64"], &arms)?;
    }
    let role = generator.pick([Role::Src0, Role::Src1]);
    match generator.rng.u8(..3) {
        0 => {
            let selectors =
                Operand::Imm(generator.pick([0x0504_0100, 0x0504_0100, 0x0A08_0400, 0x0706_0100, 0x0C09_0105]));
            let request = Request::plain().with(role, value).with(Role::Src2, selectors);
            generator.finish_with(generator.sets.find("V_PERM_B32_e64")?, &request)
        }
        1 => {
            let opcode = generator.one_of(&["DS_WRITE_B16_gfx9", "GLOBAL_STORE_SHORT", "FLAT_STORE_SHORT"])?;
            generator.access(opcode, &Request::plain().with_named("data0", value).with_named("vdata", value)).map(drop)
        }
        _ => {
            let names = ["V_FMA_F16_gfx9_e64", "V_MAD_U16_gfx9_e64", "V_MAX3_I16_e64", "V_PACK_B32_F16_e64"];
            let opcode = generator.one_of(&names)?;
            generator.finish_with(opcode, &Request::default().with(role, value))
        }
    }
}

/// A sum or a product of an f16 that is made an f32.
pub(super) fn mixed_precision(generator: &mut Generator) -> Option<()> {
    let conversion = generator.one_of(&["V_CVT_F32_F16_e64", "V_CVT_F32_F16_t16_e64", "V_CVT_F32_F16_fake16_e64"])?;
    let opcode = generator.one_of(&["V_MUL_F32_e64", "V_ADD_F32_e64", "V_SUB_F32_e32", "V_SUBREV_F32_e64"])?;
    let mut request = Request::default();
    for _ in 0..generator.rng.u8(1..3) {
        let role = generator.pick([Role::Src0, Role::Src1]);
        request = request.with(role, generator.compute(conversion, &Request::default())?);
    }
    generator.finish_with(opcode, &request)
}

/// A mask that is made a number and added, at times as the carry into a further word.
pub(super) fn added_carry(generator: &mut Generator) -> Option<()> {
    let zero = Operand::Imm(0);
    let add_with_carry = generator.sets.find("V_ADDC_U32_e64")?;
    if generator.rng.bool() {
        let one = Operand::Imm(generator.pick([1, 1, 1, -1]));
        let bit = generator.step(&["V_CNDMASK_B32_e64"], &[zero, one])?;
        let opcode = generator.one_of(&["V_ADD_CO_U32_e64", "V_ADD_U32_e64", "V_ADD3_U32_e64"])?;
        let role = generator.pick([Role::Src0, Role::Src1]);
        return generator.finish_with(opcode, &Request::plain().with(role, bit));
    }
    let sources = [(); 2].map(|()| generator.variable(Bank::Vector, 32));
    let carry = generator.comparison()?;
    let first = generator.emit(generator.sets.find("V_ADD_CO_U32_e64")?, &Request::plain().with_sources(&sources))?;
    let (sum, first_carry) = (generator.result(first, 0)?, generator.result(first, 1)?);
    let bit = generator.step(&["V_ADDC_U32_e64"], &[zero, zero, first_carry])?;
    let more = Operand::Imm(generator.pick([0, 0, 0, 1]));
    let second = generator.emit(add_with_carry, &Request::plain().with_sources(&[sum, more, carry]))?;
    generator.publish(generator.result(second, 0)?);
    let request = Request::plain().with(Role::Src0, bit).with(Role::Src2, generator.result(second, 1)?);
    generator.finish_with(add_with_carry, &request)
}

/// A scalar condition or operation that goes through a vector register and back.
pub(super) fn uniform_value(generator: &mut Generator) -> Option<()> {
    let value = if generator.rng.bool() {
        let lanes = [generator.pick([-1, -1, -1, 0, 1]), generator.pick([0, 0, 0, -1])].map(Operand::Imm);
        let mask = generator.compute(generator.mask_opcode("S_CSELECT_B"), &Request::plain().with_sources(&lanes))?;
        let arms = [generator.pick([0, 0, 5]), generator.pick([1, 1, 1000])].map(Operand::Imm);
        generator.step(&["V_CNDMASK_B32_e64"], &[arms[0], arms[1], mask])?
    } else {
        generator.variable(Bank::Scalar, 32)
    };
    let other = generator.value(Bank::Scalar, 32, Element::I32);
    let names = ["V_LSHLREV_B32_e64", "V_SUB_U32_e64", "V_SUBREV_U32_e64", "V_AND_B32_e64", "V_MIN_I32_e64"];
    let result = generator.step(&names, &[other, value])?;
    generator.finish_with(generator.opcode("V_READFIRSTLANE_B32"), &Request::plain().with_sources(&[result]))
}

/// Scalar logic with a pair of which one word is a constant.
pub(super) fn half_constant_logic(generator: &mut Generator) -> Option<()> {
    let number = generator.pick([0, 0, 0xFFFF_FFFF, 1]);
    let mut words = [generator.constant(Bank::Scalar, 32, number), generator.variable(Bank::Scalar, 32)];
    generator.rng.shuffle(&mut words);
    let pair = generator.tuple(Bank::Scalar, &words);
    let opcode = generator.one_of(&["S_OR_B64", "S_AND_B64", "S_XOR_B64"])?;
    let role = generator.pick([Role::Src0, Role::Src1]);
    generator.finish_with(opcode, &Request::plain().with(role, pair))
}

/// A loop whose two PHIs are the halves of a pair. It may also read local memory far from a base that it never changes.
pub(super) fn loop_of_a_pair(generator: &mut Generator) -> Option<()> {
    let has_adds = generator.target.has_feature("gfx940-insts");
    let shift = generator.one_of(if has_adds { &["V_LSHL_ADD_U64_e64"] } else { &["V_LSHLREV_B64_e64"] })?;
    let number = generator.pick([0, 0, 0, 1]);
    let starts = [0, number].map(|number| generator.constant(Bank::Vector, 32, number));
    let none = generator.materialize(Operand::Imm(0), Bank::Scalar, 32);
    let word = generator.input(Bank::Vector, 32);
    let base = generator.register(Bank::Vector, 32);
    let base = generator.define(generator.opcode("V_AND_B32_e32"), base, &[Operand::Imm(60), word]);
    let before = Operand::Block(generator.block);
    generator.written.clear();
    generator.start_block();
    let header = Operand::Block(generator.block);

    let [pair, count] = [(Bank::Vector, 64), (Bank::Scalar, 32)].map(|(bank, bits)| generator.register(bank, bits));
    let [sum, counted] = [pair, count].map(|vreg| Operand::read(vreg, SubReg::WHOLE));
    let offsets = generator.pick([[0, 32], [0, 32], [0, 32], [32, 0]]);
    let mut halves = starts;
    for (half, offset) in halves.iter_mut().zip(offsets) {
        let (phi, next) = (generator.register(Bank::Vector, 32), Operand::read(pair, SubReg::new(offset, 32)?));
        *half = generator.define(Opcode::PHI, phi, &[*half, before, next, header]);
    }
    let counter = generator.register(Bank::Scalar, 32);
    let counter = generator.define(Opcode::PHI, counter, &[none, before, counted, header]);
    let joined = generator.tuple(Bank::Vector, &halves);
    let sources: &[_] =
        if has_adds { &[joined, Operand::Imm(1), Operand::Imm(-3)] } else { &[Operand::Imm(1), joined] };
    generator.define(shift, pair, sources);
    far_reads(generator, base);
    generator.define(generator.opcode("S_ADD_I32"), count, &[counter, Operand::Imm(1)]);
    generator.push(generator.opcode("S_CMP_LT_U32"), &[counted, Operand::Imm(2)]);
    generator.push(generator.opcode("S_CBRANCH_SCC1"), &[header]);
    generator.written.clear();
    generator.start_block();
    generator.publish(sum);
    Some(())
}

/// Two reads or more in each of many windows.
fn far_reads(generator: &mut Generator, base: Operand) {
    let Some(opcode) = generator.sets.find("DS_READ_B32_gfx9").filter(|_| generator.percent(30)) else { return };
    let (windows, each) = generator.pick([(1, 4), (1, 5), (18, 2)]);
    for offset in (1..=windows).flat_map(|window| (1..=each).map(move |index| 1024 * window + 4 * index)) {
        let result = generator.register(Bank::Vector, 32);
        let load = generator.push(opcode, &[Operand::def(result), base, Operand::Imm(offset), Operand::Imm(0)]);
        generator.function.set_tail(load, ":: (load (s32))");
        generator.publish_results(load);
    }
}

/// Pairs in local memory, each with an add of its own for its base.
pub(super) fn far_pairs(generator: &mut Generator) -> Option<()> {
    let opcode = generator.one_of(&["DS_READ2_B32_gfx9", "DS_READ2_B64_gfx9", "DS_WRITE2_B32_gfx9"])?;
    let root = generator.variable(Bank::Vector, 32);
    for _ in 0..generator.rng.u8(2..5) {
        let addend = Operand::Imm(generator.pick([2048, 2052, 2056, 2058, 2352, 3064, 3072, 4096, -8]));
        let base = generator.step(&["V_ADD_U32_e64"], &[root, addend])?;
        let second = Operand::Imm(generator.pick([1, 1, 2, 180]));
        let request = Request::plain().with_named("addr", base).with_named("offset0", Operand::Imm(0));
        let pair = generator.access(opcode, &request.with_named("offset1", second))?;
        generator.publish_results(pair);
    }
    Some(())
}
