//! Shapes of 64-bit values that are made of words, or read as words.

use super::instruction::Request;
use super::{Generator, control};
use crate::mir::Operand;
use crate::target::{Bank, Element, Role};

const SHIFTS: [&str; 4] = ["V_LSHLREV_B64_e64", "V_LSHLREV_B64_pseudo_e64", "V_LSHRREV_B64_e64", "V_ASHRREV_I64_e64"];
pub(super) const MULTIPLY_ADDS: [&str; 4] =
    ["V_MAD_U64_U32_e64", "V_MAD_I64_I32_e64", "V_MAD_U64_U32_gfx11_e64", "V_MAD_I64_I32_gfx11_e64"];
/// Words at which a compare of one half stops being that of the whole.
const EDGES: [u64; 6] = [0, 0, 1, 0x8000_0000, 0xFFFF_FFFF, 0xFFFF_FFFF];

/// A sum in two steps of a base and an extended index, a scaled one or a product.
pub(super) fn address(generator: &mut Generator) -> Option<()> {
    let base_bank = generator.pick([Bank::Scalar, Bank::Vector]);
    let base = generator.value(base_bank, 64, Element::I64);
    let addend = match generator.rng.u8(..10) {
        0..2 => extended_word(generator)?,
        2..4 => {
            let opcode = generator.one_of(&MULTIPLY_ADDS)?;
            let addend = Operand::Imm(generator.pick([0, 0, 0, 1]));
            generator.compute(opcode, &Request::plain().with(Role::Src2, addend))?
        }
        _ => {
            let count = Operand::Imm(generator.pick([1, 2, 2, 3, 4, 6, 7, 30, 31, 34]));
            let index = extended_word(generator)?;
            let opcode = generator.one_of(&SHIFTS[..2])?;
            generator.compute(opcode, &Request::plain().with_sources(&[count, index]))?
        }
    };
    generator.interleave();
    let words = |generator: &mut Generator, offset| {
        let base = generator.part(base, offset, 32)?;
        let base = if generator.percent(30) { generator.copy(base, Bank::Vector) } else { base };
        let mut words = [base, generator.part(addend, offset, 32)?];
        generator.rng.shuffle(&mut words);
        Some(Request::plain().with_sources(&words))
    };
    let request = words(generator, 0)?;
    let low = generator.emit(generator.sets.find("V_ADD_CO_U32_e64")?, &request)?;
    let (low, carry) = (generator.result(low, 0)?, generator.result(low, 1)?);
    generator.publish(low);
    if generator.percent(20) {
        generator.interleave();
    }
    let request = words(generator, 32)?.with(Role::Src2, generator.share(carry));
    generator.finish_with(generator.sets.find("V_ADDC_U32_e64")?, &request)
}

/// A word with zeros above it, its sign, or something that only looks like that.
fn extended_word(generator: &mut Generator) -> Option<Operand> {
    let low = generator.variable(Bank::Vector, 32);
    let high = if generator.percent(40) {
        let number = generator.pick([0, 0, 0, 0, 1]);
        generator.constant(Bank::Vector, 32, number)
    } else {
        let source = if generator.percent(85) { low } else { generator.variable(Bank::Vector, 32) };
        let count = Operand::Imm(generator.pick([31, 31, 31, 31, 30]));
        let opcode = generator.one_of(&["V_ASHRREV_I32_e64", "V_ASHRREV_I32_e32"])?;
        generator.compute(opcode, &Request::plain().with_sources(&[count, source]))?
    };
    Some(generator.tuple(Bank::Vector, &[low, high]))
}

/// The low and the high half of a product, in either order.
pub(super) fn product(generator: &mut Generator) -> Option<()> {
    let mut factors = [(); 2].map(|()| generator.value(Bank::Vector, 32, Element::I32));
    let mut names = ["V_MUL_LO_U32_e64", generator.pick(["V_MUL_HI_U32_e64", "V_MUL_HI_I32_e64"])];
    generator.rng.shuffle(&mut names);
    for name in names {
        generator.finish_with(generator.sets.find(name)?, &Request::plain().with_sources(&factors))?;
        generator.interleave();
        generator.rng.shuffle(&mut factors);
        factors[0] = generator.through_copies(factors[0], Bank::Vector);
    }
    Some(())
}

/// A shift by a constant whose halves are read apart, at times to be joined with the bits that it shifted out.
pub(super) fn shift(generator: &mut Generator) -> Option<()> {
    let source = if generator.rng.bool() { extended_word(generator)? } else { generator.variable(Bank::Vector, 64) };
    let opcode = generator.one_of(&SHIFTS)?;
    let count = generator.rng.i64(0..=64);
    let shifted = generator.compute(opcode, &Request::plain().with_sources(&[Operand::Imm(count), source]))?;
    for _ in 0..generator.rng.u8(1..3) {
        generator.interleave();
        let offset = generator.pick([0, 32]);
        let half = generator.part(shifted, offset, 32)?;
        let opcode = generator.one_of(&["V_LSHLREV_B32_e64", "V_LSHRREV_B32_e64"])?;
        let rest = generator.compute(opcode, &Request::plain().with(Role::Src0, Operand::Imm((32 - count) & 31)))?;
        let opcode = generator.one_of(&["V_OR_B32_e64", "V_OR_B32_e32", "V_XOR_B32_e64"])?;
        generator.finish_with(opcode, &Request::plain().with_sources(&[half, rest]))?;
    }
    Some(())
}

/// A compare of two pairs that may have constant or common halves.
pub(super) fn compare(generator: &mut Generator) -> Option<()> {
    let bank = generator.pick([Bank::Vector, Bank::Vector, Bank::Scalar]);
    let compares = if bank == Bank::Scalar { &generator.sets.scalar_compares } else { &generator.sets.vector_compares };
    let is_wide = |opcode: &_| generator.target.desc(*opcode).meaning().is_some_and(|meaning| meaning.bits == 64);
    let opcode = generator.choose(&compares.iter().copied().filter(is_wide).collect::<Vec<_>>())?;
    let common = generator.variable(bank, 32);
    let word = |generator: &mut Generator| match generator.rng.u8(..3) {
        0 => common,
        1 => generator.variable(bank, 32),
        _ => {
            let number = generator.pick(EDGES);
            generator.constant(bank, 32, number)
        }
    };
    let pairs = [(); 2].map(|()| {
        let words = [word(generator), word(generator)];
        generator.tuple(bank, &words)
    });
    generator.interleave();
    generator.finish_with(opcode, &Request::plain().with_sources(&pairs))
}

/// A scalar constant that no operand takes in, made anew on several paths.
pub(super) fn constant_on_paths(generator: &mut Generator) -> Option<()> {
    let number = generator.pick([0x4009_21FB_5444_2D18, 0x7FF0 << 48, 0x4058 << 48, 0x000F_FFFF_FFFF_FFFF]);
    let opcode = generator.one_of(&["V_FMA_F64_e64"])?;
    for _ in 0..generator.rng.u8(2..5) {
        let change_region = generator.pick([control::open, control::close, |_: &mut Generator| None]);
        change_region(generator);
        let constant = generator.constant(Bank::Scalar, 64, number);
        generator.finish_with(opcode, &Request::plain().with(Role::Src1, constant));
    }
    Some(())
}
