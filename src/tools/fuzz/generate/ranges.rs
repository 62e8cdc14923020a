//! Shapes of values that have a range, or that follow from the lane's number, and of what reads them.

use super::instruction::Request;
use super::{Generator, control};
use crate::mir::{InstFlags, Operand, modifiers};
use crate::target::{Bank, OpcodeFlags, Role};

const DOT_PRODUCTS: [&str; 6] =
    ["V_DOT4_I32_I8", "V_DOT4C_I32_I8_e32", "V_DOT4_I32_IU8", "V_DOT4_U32_U8", "V_DOT8C_I32_I4_e32", "V_DOT8_I32_IU4"];
const NARROW_LOADS: [&str; 6] = [
    "DS_READ_I8_gfx9",
    "DS_READ_U16_gfx9",
    "GLOBAL_LOAD_SBYTE",
    "GLOBAL_LOAD_UBYTE",
    "FLAT_LOAD_SSHORT",
    "DS_READ_I16",
];

/// A product, a multiply-add, a compare or a conversion of values whose ranges are near what that can take.
pub(super) fn narrow_operation(generator: &mut Generator) -> Option<()> {
    let sources = [bounded(generator)?, bounded(generator)?];
    generator.interleave();
    let opcode = match generator.rng.u8(..8) {
        0..3 => generator.one_of(&["V_MUL_LO_U32_e64"])?,
        3 => generator.choose(&generator.sets.vector_compares)?,
        4 => generator.choose(&generator.sets.integer)?,
        5 => {
            let opcode = generator.one_of(&super::wide::MULTIPLY_ADDS)?;
            let sum = generator.compute(opcode, &Request::plain().with_sources(&sources))?;
            let offset = generator.pick([0, 0, 0, 32]);
            let half = generator.part(sum, offset, 32)?;
            return generator.finish_with(generator.opcode("V_NOT_B32_e32"), &Request::plain().with_sources(&[half]));
        }
        _ => return to_half(generator, sources[0]),
    };
    let is_vector = generator.target.flags(opcode).contains(OpcodeFlags::VECTOR);
    is_vector.then(|| generator.finish_with(opcode, &Request::plain().with_sources(&sources)))?
}

fn to_half(generator: &mut Generator, integer: Operand) -> Option<()> {
    let float = generator.step(&["V_CVT_F32_I32_e64", "V_CVT_F32_I32_e32", "V_CVT_F32_U32_e32"], &[integer])?;
    let opcode = generator.one_of(&["V_CVT_F16_F32_e64", "V_CVT_F16_F32_t16_e64", "V_CVT_F16_F32_fake16_e64"])?;
    generator.finish_with(opcode, &Request::plain().with_sources(&[float]))
}

fn bounded(generator: &mut Generator) -> Option<Operand> {
    let word = generator.variable(Bank::Vector, 32);
    match generator.rng.u8(..10) {
        0..3 => {
            let opcode = generator.one_of(&DOT_PRODUCTS)?;
            let number = generator.pick([0, 0, 0, 7, 0x7E_0000, 0xFF81_0000, 0x7FFF_FFFF]);
            let mut sum = generator.constant(Bank::Vector, 32, number);
            for _ in 0..generator.rng.u8(1..4) {
                let mut request = Request::plain().with(Role::Src2, sum);
                if generator.target.opcode_name(opcode).contains("IU") {
                    for role in [Role::Src0Modifiers, Role::Src1Modifiers] {
                        request = request.with(role, Operand::Imm(modifiers::OP_SEL_HI | generator.rng.i64(0..2)));
                    }
                }
                sum = generator.compute(opcode, &request)?;
            }
            Some(sum)
        }
        3 => {
            let opcode = generator.one_of(&NARROW_LOADS)?;
            let load = generator.access(opcode, &Request::plain())?;
            generator.result(load, 0)
        }
        4 => {
            let has_range = |&opcode: &_| generator.target.desc(opcode).meaning().is_some_and(|it| it.adds.is_some());
            let opcodes: Vec<_> = generator.sets.matrix.iter().copied().filter(has_range).collect();
            let opcode = generator.choose(&opcodes)?;
            let bits = generator.target.class(generator.target.desc(opcode).class(0)?).bits;
            let number = generator.pick([0, 0, 0x7F_0000]);
            let start = generator.constant(Bank::Vector, 32, number);
            let start = generator.fit(start, bits);
            let sums = generator.compute(opcode, &Request::plain().with(Role::Src2, start))?;
            Some(generator.fit(sums, 32))
        }
        5..7 => {
            let (inner, step) = (generator.nested(bounded)?, Operand::Imm(generator.pick([1, 4, 8, -8, 64])));
            generator.step(&["V_SUB_U32_e64", "V_ADD_U32_e64", "V_LSHLREV_B32_e64", "V_MAX_I32_e64"], &[step, inner])
        }
        _ => {
            let bits = Operand::Imm(generator.pick([4, 8, 15, 16, 17, 23, 24, 25]));
            generator.step(&["V_BFE_I32_e64", "V_BFE_I32_e64", "V_BFE_U32_e64"], &[word, Operand::Imm(0), bits])
        }
    }
}

/// A field of a masked value, whose offset or size has a range.
pub(super) fn masked_field(generator: &mut Generator) -> Option<()> {
    let [word, offset] = [[0xFF, 0xFFFF], [4, 12]].map(|masks| {
        let sources = [Operand::Imm(generator.pick(masks)), generator.variable(Bank::Vector, 32)];
        generator.step(&["V_AND_B32_e32"], &sources)
    });
    if generator.percent(30) {
        let high = generator.step(&["V_LSHLREV_B32_e64"], &[offset?, Operand::Imm(-1)])?;
        let mask = generator.step(&["V_NOT_B32_e32"], &[high])?;
        let request = Request::plain().with_sources(&[word?, mask]);
        return generator.finish_with(generator.opcode("V_AND_B32_e64"), &request);
    }
    let sources = [word?, offset?, Operand::Imm(generator.pick([4, 4, 8]))];
    generator.finish_with(generator.opcode("V_BFE_U32_e64"), &Request::plain().with_sources(&sources))
}

/// An index into a table: a field that is scaled, before or after it is masked, and added to a base.
pub(super) fn scaled_index(generator: &mut Generator) -> Option<()> {
    let [word, base] = [(); 2].map(|()| generator.variable(Bank::Vector, 32));
    let scale = Operand::Imm(generator.pick([2, 2, 3, 8]));
    let index = match generator.rng.u8(..3) {
        0 => {
            let scaled = generator.step(&["V_LSHLREV_B32_e32"], &[scale, word])?;
            let mask = Operand::Imm(generator.pick([60, 0x3FC, 0xFF0]));
            generator.step(&["V_AND_B32_e32"], &[mask, scaled])?
        }
        1 => {
            let byte = generator.step(&["V_LSHRREV_B32_e32"], &[Operand::Imm(24), word])?;
            generator.step(&["V_LSHLREV_B32_e32"], &[scale, byte])?
        }
        _ => {
            let byte = generator.step(&["V_BFE_U32_e64"], &[word, Operand::Imm(16), Operand::Imm(8)])?;
            generator.step(&["V_LSHLREV_B32_e32"], &[scale, byte])?
        }
    };
    let opcode = generator.one_of(&["V_ADD_U32_e64"])?;
    generator.finish_with(opcode, &Request::plain().with_sources(&[index, base]))
}

/// A shuffle through local memory, by an address that is mostly a fixed pattern.
pub(super) fn shuffle(generator: &mut Generator) -> Option<()> {
    let opcode = generator.sets.find("DS_BPERMUTE_B32").filter(|_| generator.target.has_feature("gfx8-insts"))?;
    let (all, zero) = (Operand::Imm(-1), Operand::Imm(0));
    let mut lane = generator.step(&["V_MBCNT_LO_U32_B32_e64"], &[all, zero])?;
    if generator.percent(if generator.mask_bits() == 64 { 90 } else { 30 }) {
        lane = generator.step(&["V_MBCNT_HI_U32_B32_e64"], &[all, lane])?;
    }
    let number = Operand::Imm(generator.pick([1, 2, 3, 4, 7, 8, 15, 16, 16, 21, 32, -4, -16]));
    let names = ["V_XOR_B32_e64", "V_XOR_B32_e64", "V_XOR_B32_e64", "V_OR_B32_e64", "V_AND_B32_e64", "V_ADD_U32_e64"];
    let mut source = generator.step(&names, &[number, lane])?;
    generator.interleave();
    if generator.rng.bool() {
        let limit = Operand::Imm(generator.pick([16, 32, 64, 64]));
        let mask = generator.step(&["V_CMP_LT_I32_e64"], &[source, limit])?;
        generator.interleave();
        source = generator.step(&["V_CNDMASK_B32_e64"], &[lane, source, mask])?;
    }
    let address = generator.step(&["V_LSHLREV_B32_e64"], &[Operand::Imm(2), source])?;
    let data = generator.variable(Bank::Vector, 32);
    if generator.percent(30) {
        control::diverge(generator);
    }
    let request = Request::plain().with_named("addr", address).with_named("data0", data);
    let offset = Operand::Imm(generator.pick([0, 0, 0, 0, 4]));
    generator.finish_with(opcode, &request.with(Role::Offset, offset))
}

/// Compares of a base plus several constants with two limits, as in a causal mask.
pub(super) fn causal_mask(generator: &mut Generator) -> Option<()> {
    let word = generator.variable(Bank::Vector, 32);
    let aligned = Operand::Imm(generator.pick([-16, -16, -8, -4]));
    let base = generator.step(&["V_AND_B32_e64"], &[aligned, word])?;
    let limits = [(); 2].map(|()| generator.variable(Bank::Vector, 32));
    let names = ["V_CMP_LT_I32_e64", "V_CMP_LE_I32_e64", "V_CMP_LT_I32_e64", "V_CMP_GE_I32_e64", "V_CMP_LT_U32_e64"];
    let compares = [generator.one_of(&names)?, generator.one_of(&names)?];
    for constant in 1..generator.rng.i64(5..9) {
        let sum = generator.step(&["V_ADD_U32_e64"], &[base, Operand::Imm(constant)])?;
        let [first, second] = [0, 1]
            .map(|index| generator.compute(compares[index], &Request::plain().with_sources(&[sum, limits[index]])));
        let request = Request::plain().with_sources(&[first?, second?]);
        generator.finish_with(generator.mask_opcode("S_AND_B"), &request)?;
    }
    Some(())
}

/// An `exp2` that is scaled for the sake of denormals, and a sum that may absorb those.
pub(super) fn sigmoid(generator: &mut Generator) -> Option<()> {
    let mut float = |choices: [f32; 4]| {
        let number = generator.pick(choices).to_bits();
        generator.constant(Bank::Vector, 32, number.into())
    };
    let limit = float([-126.0, -126.0, -126.0, -10.0]);
    let (shift, addend) = (float([64.0, 64.0, 64.0, 32.0]), float([1.0, 1.0, -2.0, 0.0]));
    let argument = generator.variable(Bank::Vector, 32);
    let mask = generator.step(&["V_CMP_LT_F32_e64"], &[argument, limit])?;
    let shift = generator.step(&["V_CNDMASK_B32_e64"], &[Operand::Imm(0), shift, mask])?;
    let scaled = generator.step(&["V_ADD_F32_e64"], &[argument, shift])?;
    let power = generator.step(&["V_EXP_F32_e64"], &[scaled])?;
    let exponent = generator.step(&["V_CNDMASK_B32_e64"], &[Operand::Imm(0), Operand::Imm(-64), mask])?;
    let power = generator.step(&["V_LDEXP_F32_e64"], &[power, exponent])?;
    let opcode = generator.one_of(&["V_ADD_F32_e64", "V_ADD_F32_e64", "V_SUB_F32_e64", "V_MUL_F32_e64"])?;
    generator.finish_with(opcode, &Request::plain().with_sources(&[power, addend]))
}

impl Generator<'_> {
    /// A step within a shape: one of the named opcodes on these sources, with no modifiers, and unable to trap.
    pub(super) fn step(&mut self, names: &[&str], sources: &[Operand]) -> Option<Operand> {
        let opcode = self.one_of(names)?;
        let inst = self.emit(opcode, &Request::plain().with_sources(sources))?;
        if self.function.may_trap(inst) && self.percent(80) {
            self.function.inst_mut(inst).flags |= InstFlags::NO_FP_EXCEPT;
        }
        let result = self.result(inst, 0)?;
        Some(if self.percent(40) { self.share(result) } else { result })
    }
}
