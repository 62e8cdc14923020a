//! Shapes of floats: clamps, scalings, sign bits, packed constants and multiply-adds.

use super::Generator;
use super::instruction::Request;
use super::numbers::{power_of_two, signalling_nan};
use crate::expr::Op;
use crate::mir::Operand;
use crate::target::{Bank, Element, Opcode, Role};

pub(super) fn any(generator: &mut Generator) -> Option<()> {
    generator.finish_with_any(&generator.sets.float, &Request::default())
}

pub(super) fn packed(generator: &mut Generator) -> Option<()> {
    let opcode = if generator.percent(40) {
        generator.one_of(&["V_PK_ADD_F16", "V_PK_ADD_U16", "V_PK_SUB_U16", "V_PK_FMA_F16", "V_PK_MUL_F32"])
    } else {
        generator.choose(&generator.sets.packed)
    };
    with_constant_source(generator, opcode?)
}

pub(super) fn packed_conversions(generator: &mut Generator) -> Option<()> {
    let pack = generator.one_of(&["V_PACK_B32_F16_e64"])?;
    let convert = generator.one_of(&["V_CVT_F16_F32_e64"])?;
    let request = |this: &mut Generator| if this.percent(80) { Request::plain() } else { Request::default() };
    let requests = [(); 3].map(|()| request(generator));
    let halves = [generator.compute(convert, &requests[0])?, generator.compute(convert, &requests[1])?];
    if generator.percent(25) {
        generator.interleave();
    }
    let [.., last] = requests;
    generator.finish_with(pack, &last.with_sources(&halves))
}

pub(super) fn multiply_add(generator: &mut Generator) -> Option<()> {
    let opcode = generator.choose(&generator.sets.multiply_add)?;
    with_constant_source(generator, opcode)
}

fn with_constant_source(generator: &mut Generator, opcode: Opcode) -> Option<()> {
    let desc = generator.target.desc(opcode);
    let role = generator.pick(Role::SOURCES);
    let mut request = if generator.rng.bool() { Request::plain() } else { Request::default() };
    if let Some(class) = desc.position(role).and_then(|position| desc.class(position)) {
        let element = desc.slots()[desc.position(Role::Src0)?].element?;
        let bank =
            if generator.slot_banks(desc, 0) == Bank::Scalar.into() { Bank::Scalar } else { generator.any_bank() };
        request = request.with(role, generator.any_constant(bank, generator.target.class(class).bits, element));
    }
    generator.finish_with(opcode, &request)
}

/// `max(x, x)` or `med3(x, 0, 1)` of a fresh result.
pub(super) fn clamp(generator: &mut Generator) -> Option<()> {
    let op = generator.pick([Op::FMax, Op::FMax, Op::FMax, Op::FMedian]);
    let (opcode, element) = generator.float_opcode(|found, _| found == Some(op))?;
    let value =
        if generator.percent(15) { generator.maybe_signalling(element) } else { generator.float_result(element) }?;
    let mut sources =
        [value, if generator.percent(10) { generator.transfer(value, Bank::Vector) } else { value }, value];
    if op == Op::FMedian {
        let one = power_of_two(element, generator.pick([0, 0, 0, 0, 1]));
        let zero = generator.pick([0, 0, 0, 0, 1 << 31]);
        sources = [value, generator.float_constant(element, zero), generator.float_constant(element, one)];
        if generator.percent(40) {
            generator.rng.shuffle(&mut sources);
        }
    }
    let clamps = generator.percent(if op == Op::FMax { 75 } else { 10 });
    let request = generator.mostly_plain().with_sources(&sources).with(Role::Clamp, Operand::Imm(clamps.into()));
    generator.finish_with(opcode, &request)
}

/// A fresh result times a power of two, or added to itself.
pub(super) fn scale(generator: &mut Generator) -> Option<()> {
    let op = generator.pick([Op::FMul, Op::FMul, Op::FAdd]);
    let (opcode, element) = generator.float_opcode(|found, _| found == Some(op))?;
    let value = generator.float_result(element)?;
    let mut sources = [value; 2];
    if op == Op::FMul {
        let factor = power_of_two(element, generator.pick([1, 1, 2, 2, -1, -1, 0, 3]));
        let sign = u64::from(generator.percent(5)) << (element.bits() - 1);
        sources[generator.rng.usize(..2)] = generator.float_constant(element, factor | sign);
    }
    let clamps = generator.percent(15);
    let request = generator.mostly_plain().with_sources(&sources).with(Role::Clamp, Operand::Imm(clamps.into()));
    generator.finish_with(opcode, &request)
}

/// An xor, and or or of the sign bit that feeds a float source.
pub(super) fn sign_bit(generator: &mut Generator) -> Option<()> {
    let opcode = match generator.rng.u8(..10) {
        0 => generator.one_of(&["V_CNDMASK_B32_e64", "V_CNDMASK_B32_e32"]),
        1 => generator.one_of(&["V_CMP_LT_F32_e64", "V_CMP_GE_F64_e64", "V_CMP_EQ_F32_e32", "V_CMP_CLASS_F32_e64"]),
        2 => generator.choose(&generator.sets.arithmetic),
        3..5 => generator.choose(&generator.sets.multiply_add),
        5..7 => generator.choose(&generator.sets.with_modifiers),
        _ => generator.choose(&generator.sets.float),
    }?;
    let desc = generator.target.desc(opcode);
    let role = generator.choose(&Role::SOURCES).filter(|&role| desc.position(role).is_some()).unwrap_or(Role::Src0);
    let bits = generator.target.class(desc.class(desc.position(role)?)?).bits;
    let bank = generator.pick([Bank::Vector, Bank::Vector, Bank::Scalar]);
    let whole = generator.variable(bank, bits.clamp(32, 64));
    let mut halves = [generator.part(whole, 0, 32).unwrap_or(whole), generator.part(whole, 32, 32).unwrap_or(whole)];
    let changed = usize::from(bits == 64 && generator.percent(90));
    for _ in 0..generator.pick([1, 1, 1, 2]) {
        halves[changed] = generator.change_sign(halves[changed], bank)?;
    }
    let value = if bits == 64 { generator.tuple(bank, &halves) } else { halves[0] };
    generator.interleave();
    let request = if generator.rng.bool() { Request::plain() } else { Request::default() };
    generator.finish_with(opcode, &request.with(role, value))
}

impl Generator<'_> {
    fn mostly_plain(&mut self) -> Request {
        if self.percent(75) { Request::plain() } else { Request::default() }
    }

    fn float_opcode(&mut self, wanted: impl Fn(Option<Op>, Element) -> bool) -> Option<(Opcode, Element)> {
        let float = |&opcode: &Opcode| Some((opcode, self.target.desc(opcode).meaning()?.float?));
        let fitting = self
            .sets
            .float
            .iter()
            .filter_map(float)
            .filter(|&(opcode, result)| wanted(self.target.desc(opcode).op, result));
        self.choose(&fitting.collect::<Vec<_>>())
    }

    /// The result of a new instruction, which now and then is of another type.
    fn float_result(&mut self, element: Element) -> Option<Operand> {
        let opcode = match self.rng.u8(..20) {
            0 => self.choose(&self.sets.arithmetic)?,
            1 | 2 => self.choose(&self.sets.float)?,
            _ => self.float_opcode(|_, result| result == element)?.0,
        };
        let request = self.mostly_plain();
        let value = self.compute(opcode, &request)?;
        self.interleave();
        let value = if self.percent(15) { self.copy(value, Bank::Vector) } else { value };
        Some(self.share(value))
    }

    /// An input, or the result of an instruction that may pass a signalling NaN on.
    fn maybe_signalling(&mut self, element: Element) -> Option<Operand> {
        let bits = element.bits().max(32);
        let opcode = match self.rng.u8(..4) {
            0 => return Some(self.variable(Bank::Vector, bits)),
            1 => self.opcode("V_CNDMASK_B32_e64"),
            _ => self.float_opcode(|_, result| result == element)?.0,
        };
        let role = self.pick([Role::Src0, Role::Src1]);
        let nan = self.constant(Bank::Vector, bits, signalling_nan(element));
        self.compute(opcode, &Request::plain().with(role, nan))
    }

    fn float_constant(&mut self, element: Element, number: u64) -> Operand {
        if self.percent(60) {
            return Operand::Imm(self.spell(number, element.bits().max(32)));
        }
        let bank = self.pick([Bank::Scalar, Bank::Vector]);
        let is_half = element.bits() == 16 && self.sets.has_true16 && bank == Bank::Vector;
        self.constant(bank, if is_half { 16 } else { element.bits().max(32) }, number)
    }

    fn change_sign(&mut self, value: Operand, bank: Bank) -> Option<Operand> {
        let sign: u32 = self.weighted(&[(14, 1 << 31), (3, 0x8000), (2, 0x8000_8000), (1, 1 << 30)]);
        let (names, number) = self.pick([
            (["S_XOR_B32", "V_XOR_B32_e32", "V_XOR_B32_e64"], sign),
            (["S_AND_B32", "V_AND_B32_e32", "V_AND_B32_e64"], !sign),
            (["S_OR_B32", "V_OR_B32_e32", "V_OR_B32_e64"], sign),
        ]);
        let opcode = self.one_of(if bank == Bank::Scalar { &names[..1] } else { &names[1..] })?;
        let source_bank = self.pick([Bank::Scalar, bank]);
        let mut sources = [self.constant(source_bank, 32, number.into()), value];
        self.rng.shuffle(&mut sources);
        self.compute(opcode, &Request::plain().with_sources(&sources))
    }
}
