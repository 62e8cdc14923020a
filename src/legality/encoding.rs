//! The one judge of whether an instruction can be encoded.

use smallvec::SmallVec;

use super::{Encoded, Fault, Illegal, canonical, encode_constant, generic};
use crate::mir::{Function, Operand, Reg, RegOperand, VReg, modifiers};
use crate::target::{Banks, Class, ClassId, Desc, Element, Opcode, OpcodeFlags, PhysReg, Role, Slot, Takes, Target};

/// What a legal instruction needs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Encoding {
    /// Classes that registers have to be narrowed to, each with the position that asks for it.
    pub narrowings: SmallVec<[(VReg, ClassId, u32); 2]>,
    pub literal_bytes: u8,
}

/// Judges an instruction whose operands have the opcode's shape.
pub(crate) fn check(function: &Function, opcode: Opcode, operands: &[Operand]) -> Result<Encoding, Illegal> {
    let target = function.target();
    let mut judge = Judge {
        function,
        target,
        desc: target.desc(opcode),
        operands,
        encoding: Encoding::default(),
        literal: None,
        bus: [0; 4],
        bus_len: 0,
    };
    if generic::check(function, opcode, operands)? {
        for (position, operand) in operands.iter().enumerate() {
            if let Some(reg) = operand.as_reg().filter(|reg| !reg.sub.is_whole()) {
                judge.class(position, reg, None).map_err(|fault| fault.at(position))?;
            }
        }
    } else {
        judge.instruction()?;
    }
    Ok(judge.encoding)
}

/// Whether a legal instruction stays so with any inline constant in the slot, whatever its other operands.
#[inline]
pub(crate) fn takes_any_inline(desc: Desc, slot: &Slot) -> bool {
    matches!(slot.takes, Takes::Constant | Takes::Inline)
        && slot.tied.is_none()
        && !desc.is(OpcodeFlags::SDWA | OpcodeFlags::DPP | OpcodeFlags::REPEATED_SOURCE)
}

struct Judge<'a> {
    function: &'a Function,
    target: &'a Target,
    desc: Desc<'a>,
    operands: &'a [Operand],
    encoding: Encoding,
    /// Its position, and its bits if it is a number.
    literal: Option<(u32, Option<u64>)>,
    /// The positions of the operands on the constant bus.
    bus: [u32; 4],
    bus_len: usize,
}

impl Judge<'_> {
    fn instruction(&mut self) -> Result<(), Illegal> {
        let desc = self.desc;
        if !desc.is(OpcodeFlags::AVAILABLE) {
            return Err(Fault::NotOnCpu.at(0));
        }
        let (explicit, implicit) = self.operands.split_at(desc.slots().len());
        for (operand, position) in implicit.iter().zip(explicit.len()..) {
            match operand {
                Operand::Reg(reg @ RegOperand { reg: Reg::Physical(read), .. })
                    if self.is_implied_source(reg, *read) =>
                {
                    self.use_bus(position).map_err(|fault| fault.at(position))?;
                }
                Operand::Reg(reg) if !reg.sub.is_whole() => {
                    _ = self.class(position, reg, None).map_err(|fault| fault.at(position))?
                }
                _ => {}
            }
        }
        let mut field_bits = 0;
        for (position, (slot, operand)) in desc.slots().iter().zip(explicit).enumerate() {
            match operand {
                Operand::Imm(value) if slot.takes == Takes::Field => field_bits |= value,
                _ if slot.takes == Takes::Field => {}
                Operand::Reg(reg) => self.register(position, slot, reg).map_err(|fault| fault.at(position))?,
                _ if slot.takes == Takes::Anything => {}
                _ => self.constant(position, slot, operand).map_err(|fault| fault.at(position))?,
            }
        }
        let has_more = field_bits != 0 || desc.is(OpcodeFlags::REPEATED_SOURCE);
        if has_more && desc.is(OpcodeFlags::VECTOR) { self.fields() } else { Ok(()) }
    }

    /// Whether an implicit operand takes a place on the constant bus.
    #[inline]
    fn is_implied_source(&self, operand: &RegOperand, reg: PhysReg) -> bool {
        let roles = self.target.roles();
        let is = |role: Option<PhysReg>| role.is_some_and(|role| role.overlaps(reg));
        (is(roles.carry) || is(roles.index))
            && !operand.is_def()
            && self.desc.is(OpcodeFlags::VECTOR)
            && self.desc.position(Role::Src0).is_some()
    }

    #[inline]
    fn is_source(&self, position: usize) -> bool {
        Role::SOURCES.iter().any(|&role| self.desc.position(role) == Some(position))
    }

    /// Whether the encoding takes nothing but a vector register in a slot whose class has scalars too.
    fn wants_vector(&self, position: usize) -> bool {
        self.desc.is(OpcodeFlags::DPP)
            && !self.target.limits().dpp_scalar_src1
            && self.desc.position(Role::Src1) == Some(position)
    }

    /// Gives the class that a virtual register has to have.
    #[inline(always)]
    fn class(&mut self, position: usize, reg: &RegOperand, wanted: Option<ClassId>) -> Result<Option<ClassId>, Fault> {
        let wrong = || wanted.map_or(Fault::NoSuchPart, Fault::WrongClass);
        match reg.reg {
            Reg::Virtual(vreg) => {
                let narrowed = self.encoding.narrowings.iter().rev().find(|entry| entry.0 == vreg);
                let Some(class) = narrowed.map(|entry| entry.1).or(self.function.class(vreg)) else {
                    return if wanted.is_some() { Err(wrong()) } else { Ok(None) };
                };
                let fitting = self.target.constrain(class, reg.sub, wanted).ok_or_else(wrong)?;
                if fitting != class {
                    self.encoding.narrowings.push((vreg, fitting, position as u32));
                }
                Ok(Some(fitting))
            }
            Reg::Physical(reg) if wanted.is_some_and(|wanted| !self.target.class(wanted).contains(reg)) => Err(wrong()),
            _ => Ok(None),
        }
    }

    #[inline(always)]
    fn register(&mut self, position: usize, slot: &Slot, reg: &RegOperand) -> Result<(), Fault> {
        if slot.class.is_none() && slot.takes != Takes::Anything {
            return Err(Fault::NotInline);
        }
        let class = self.class(position, reg, self.desc.class(position))?.map(|class| self.target.class(class));
        let banks = class.map_or_else(|| self.function.banks(reg.reg), |class| class.banks);
        if banks == Banks::SCALAR {
            return if reg.is_def() { Ok(()) } else { self.scalar_source(position, slot, reg) };
        }
        let may_be_tuple = class.is_none_or(|class| class.bits > 32);
        if may_be_tuple && self.target.limits().aligned_tuples && slot.class.is_some() && !self.is_aligned(reg, class) {
            return Err(Fault::Misaligned);
        }
        let result = slot.tied.and_then(|result| self.operands[usize::from(result)].as_reg());
        if result.is_some_and(|result| !self.function.banks(result.reg).intersects(banks)) && reg.reg != Reg::None {
            return Err(Fault::Tied);
        }
        Ok(())
    }

    fn is_aligned(&self, reg: &RegOperand, class: Option<&Class>) -> bool {
        let registers = self.target.registers();
        self.function.bits(reg) <= 32
            || class.is_some_and(|class| registers.is_even_class(class, reg.sub))
            || (class.is_none() && reg.physical().is_none_or(|physical| registers.is_even(physical, reg.sub)))
            || self.desc.meaning().is_some_and(|meaning| meaning.is_move())
    }

    fn scalar_source(&mut self, position: usize, slot: &Slot, reg: &RegOperand) -> Result<(), Fault> {
        let (desc, limits, roles) = (self.desc, self.target.limits(), self.target.roles());
        if !desc.is(OpcodeFlags::VECTOR) {
            let is_wide = |operand: &Operand| operand.as_reg().is_some_and(|reg| self.function.bits(reg) == 64);
            let barred = reg.physical().is_some_and(|reg| Some(reg) == roles.narrow_only);
            return if barred && self.operands.iter().any(is_wide) { Err(Fault::Barred) } else { Ok(()) };
        }
        if !self.is_source(position) {
            return Ok(());
        }
        let writes_accumulator =
            || self.operands[0].as_reg().is_some_and(|result| self.function.banks(result.reg) == Banks::ACCUMULATOR);
        let selects_element = || {
            let bits = desc.modifiers_of(position).and_then(|position| self.operands[position].as_imm());
            bits.is_some_and(|bits| bits & (modifiers::OP_SEL | modifiers::OP_SEL_HI) != 0)
        };
        if self.wants_vector(position)
            || (desc.is(OpcodeFlags::SDWA) && !limits.sdwa_scalar_sources)
            || (!limits.unified_accumulators && writes_accumulator())
            || (limits.packed_32_replicates && slot.element == Some(Element::V2f32) && selects_element())
        {
            return Err(Fault::NeedsVector);
        }
        self.use_bus(position)
    }

    fn use_bus(&mut self, position: usize) -> Result<(), Fault> {
        let (operand, roles) = (&self.operands[position], self.target.roles());
        if let Some(reg) = operand.as_reg().and_then(RegOperand::physical)
            && (roles.null.is_some_and(|null| null.overlaps(reg))
                || (self.desc.is(OpcodeFlags::FREE_INDEX) && roles.index == Some(reg)))
        {
            return Ok(());
        }
        let holders = &self.bus[..self.bus_len];
        if holders.iter().any(|&holder| self.operands[holder as usize].same_value(operand)) {
            return Ok(());
        }
        let limit = if self.desc.is(OpcodeFlags::ONE_BUS_SLOT) { 1 } else { self.target.limits().constant_bus };
        if self.bus_len >= usize::from(limit).min(self.bus.len()) {
            return Err(holders.last().map_or(Fault::NeedsVector, |&holder| Fault::BusTaken(holder)));
        }
        self.bus[self.bus_len] = position as u32;
        self.bus_len += 1;
        Ok(())
    }

    fn constant(&mut self, position: usize, slot: &Slot, operand: &Operand) -> Result<(), Fault> {
        let (desc, limits) = (self.desc, self.target.limits());
        if slot.tied.is_some() {
            return Err(Fault::Tied);
        }
        if matches!(operand, Operand::FrameIndex(_)) && self.frame_lowering_repairs(position) {
            return Ok(());
        }
        let element = slot.element.filter(|_| slot.takes != Takes::Register).ok_or(Fault::NeedsRegister)?;
        if desc.is(OpcodeFlags::SDWA) || (slot.takes == Takes::Accumulator && !limits.inline_accumulator) {
            return Err(Fault::NeedsRegister);
        }
        if self.wants_vector(position) {
            return Err(Fault::NeedsVector);
        }
        let value = operand.as_imm();
        let encoded = value.map_or(Encoded::Literal(0), |value| encode_constant(limits, element, value));
        let wide_allowed = limits.wide_literal && desc.is(OpcodeFlags::SHORT);
        let (bits, bytes) = match (slot.takes, encoded) {
            (Takes::InlineHalves, _) => {
                let inline = |half| encode_constant(limits, Element::I32, canonical(half, 32)) == Encoded::Inline;
                let both = value.is_some_and(|value| inline(value as u64) && inline(value as u64 >> 32));
                return if both { Ok(()) } else { Err(Fault::NotInline) };
            }
            (_, Encoded::Overflow) => return Err(Fault::TooWide),
            (Takes::Literal, Encoded::Inline) => return Err(Fault::NeedsRegister),
            (Takes::Embedded, _) if element.bits() == 64 => (value.map(|value| value as u64), 8),
            (Takes::Embedded, _) => (value.map(|value| value as u64 & (u64::MAX >> (64 - element.bits()))), 4),
            (_, Encoded::Inline) => return Ok(()),
            (Takes::Inline | Takes::Accumulator, _) => return Err(Fault::NotInline),
            (_, Encoded::Literal(bits)) => (value.map(|_| u64::from(bits)), 4),
            (_, Encoded::Wide) if wide_allowed || desc.is(OpcodeFlags::ANY_CONSTANT) => (value.map(|v| v as u64), 8),
            (_, Encoded::Wide) => return Err(Fault::TooWide),
        };
        if desc.is(OpcodeFlags::DPP) || (desc.is(OpcodeFlags::LONG) && !limits.long_literal) {
            return Err(Fault::NoLiteral);
        }
        if let Some((holder, held)) = self.literal {
            // LLVM compares the numbers as they are written, the hardware their encoding.
            let shared = held == bits
                && self.operands[holder as usize] == *operand
                && !matches!(operand, Operand::FrameIndex(_));
            return if shared { Ok(()) } else { Err(Fault::LiteralTaken(holder)) };
        }
        self.literal = Some((position as u32, bits));
        self.encoding.literal_bytes = bytes;
        if desc.is(OpcodeFlags::VECTOR) { self.use_bus(position) } else { Ok(()) }
    }

    /// Whether a frame index may stand where no literal could.
    fn frame_lowering_repairs(&self, position: usize) -> bool {
        let at = |role| self.desc.position(role) == Some(position);
        if self.desc.is(OpcodeFlags::BUFFER | OpcodeFlags::SCRATCH) {
            return at(Role::VectorAddress) || at(Role::ScalarAddress);
        }
        let is_number = |role| self.desc.position(role).is_some_and(|other| self.operands[other].as_imm().is_some());
        self.desc.is(OpcodeFlags::FRAME_ARITHMETIC)
            && ((at(Role::Src0) && is_number(Role::Src1)) || (at(Role::Src1) && is_number(Role::Src0)))
    }

    fn fields(&self) -> Result<(), Illegal> {
        let desc = self.desc;
        let mut allowed = modifiers::ALL;
        if desc.is(OpcodeFlags::NO_ABS) {
            allowed &= !modifiers::ABS;
        }
        if desc.flags.contains(OpcodeFlags::DOT | OpcodeFlags::PACKED_MODIFIERS) && !self.target.limits().dot_op_sel {
            allowed &= !modifiers::OP_SEL;
        }
        let masks = Role::MODIFIERS.map(|role| (role, allowed));
        for (role, mask) in masks.into_iter().chain([(Role::Clamp, 1), (Role::Omod, 3)]) {
            let Some(position) = desc.position(role) else { continue };
            let value = self.operands[position].as_imm().unwrap_or(0);
            // Instruction selection writes a set clamp bit as -1 too.
            if value & !mask != 0 && (role, value) != (Role::Clamp, -1) {
                return Err(Fault::BadField.at(position));
            }
        }
        if desc.is(OpcodeFlags::REPEATED_SOURCE)
            && let [Some(first), Some(second), Some(third)] = Role::SOURCES.map(|role| desc.position(role))
            && ![second, third].iter().any(|&other| self.operands[first].same_value(&self.operands[other]))
        {
            return Err(Fault::NotRepeated.at(first));
        }
        Ok(())
    }
}
