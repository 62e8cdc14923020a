//! The one judge of whether an instruction can be encoded.

use smallvec::SmallVec;

use super::{
    Encoded, Fault, Illegal, canonical, check_frame_lowering, encode_constant, frame, generic, unencodable_field,
};
use crate::mir::modifiers::{ABS, NEG};
use crate::mir::{Function, Operand, Reg, RegOperand, VReg, modifiers};
use crate::target::{Banks, Class, ClassId, Desc, Element, Opcode, OpcodeFlags, PhysReg, Role, Slot, Takes, Target};

/// llc prints it as 0.15915494, which the assembler takes for this constant only where it also takes a literal.
const BF16_INVERSE_TWO_PI: i64 = 0x3E22;

/// What a legal instruction needs.
#[derive(Clone, Debug, Default)]
pub(crate) struct ClassConstraints {
    /// Classes that registers have to be narrowed to, each with the position that asks for it.
    pub narrowings: SmallVec<[(VReg, ClassId, u32); 2]>,
}

/// Judges an instruction that a pass would make, whose operands have the opcode's shape.
pub(crate) fn check(function: &Function, opcode: Opcode, operands: &[Operand]) -> Result<ClassConstraints, Illegal> {
    let desc = function.target().desc(opcode);
    let encoding = check_encoding(function, desc, operands)?;
    check_assembly(function.target(), desc, operands)?;
    check_frame_lowering(function, desc, operands)?;
    Ok(encoding)
}

/// Refuses what can be encoded, but what LLVM's assembler does not read back from llc's assembly.
fn check_assembly(target: &Target, desc: Desc, operands: &[Operand]) -> Result<(), Illegal> {
    for slot in desc.values() {
        let position = usize::from(slot.position);
        if operands[position].as_imm() == Some(BF16_INVERSE_TWO_PI) && takes_only_inline_bf16(desc.slots()[position]) {
            return Err(Fault::NeedsRegister.at(position));
        }
        let Some(modifiers) = slot.modifiers else { continue };
        let has_signs = operands[usize::from(modifiers)].as_imm().is_some_and(|bits| bits & (NEG | ABS) != 0);
        match (operands[position], slot.element) {
            (Operand::Global(_), _) => return Err(Fault::NeedsNumber.at(position)),
            (Operand::Imm(value), Some(element @ Element::F64))
                if has_signs && encode_constant(target.limits(), element, value) != Encoded::Inline =>
            {
                return Err(Fault::SignedLiteral.at(position));
            }
            _ => {}
        }
    }
    Ok(())
}

fn takes_only_inline_bf16(slot: Slot) -> bool {
    matches!(slot.takes, Takes::Inline | Takes::Accumulator)
        && matches!(slot.element, Some(Element::Bf16 | Element::V2bf16))
}

/// The part of `check` that input is held to as well.
pub(super) fn check_encoding(
    function: &Function,
    desc: Desc,
    operands: &[Operand],
) -> Result<ClassConstraints, Illegal> {
    let target = function.target();
    let encoding = ClassConstraints::default();
    let mut judge = Judge { function, target, desc, operands, encoding, literal: None, bus: [0; 4], bus_len: 0 };
    if desc.opcode.is_copy_like() {
        generic::check(function, desc.opcode, operands)?;
        judge.parts(0)?;
    } else {
        judge.instruction()?;
    }
    Ok(judge.encoding)
}

struct Judge<'a> {
    function: &'a Function,
    target: &'a Target,
    desc: Desc<'a>,
    operands: &'a [Operand],
    encoding: ClassConstraints,
    /// Its position, and its bits if it is a number.
    literal: Option<(u32, Option<u64>)>,
    /// The positions of the operands on the constant bus.
    bus: [u32; 4],
    bus_len: usize,
}

impl Judge<'_> {
    fn instruction(&mut self) -> Result<(), Illegal> {
        let Self { desc, operands, .. } = *self;
        if !desc.is(OpcodeFlags::AVAILABLE) {
            return Err(Fault::NotOnCpu.at(0));
        }
        if desc.implies_source || !desc.is_regular(operands.len()) {
            self.implicit_operands()?;
        }
        for slot in desc.values() {
            let position = usize::from(slot.position);
            let verdict = match &operands[position] {
                Operand::Reg(reg @ RegOperand { reg: Reg::Virtual(vreg), .. }) => {
                    self.virtual_register(slot, *vreg, reg)
                }
                Operand::Reg(reg) => self.physical_register(slot, reg),
                _ if slot.takes == Takes::Anything => Ok(()),
                operand => self.constant(position, slot, operand),
            };
            verdict.map_err(|fault| fault.at(position))?;
        }
        if let Some(position) = unencodable_field(self.target, desc, operands) {
            return Err(Fault::BadField.at(position));
        }
        if desc.flags.contains(OpcodeFlags::VECTOR | OpcodeFlags::REPEATED_SOURCE)
            && let [Some(first), Some(second), Some(third)] = Role::SOURCES.map(|role| desc.position(role))
            && ![second, third].iter().any(|&other| operands[first].same_value(&operands[other]))
        {
            return Err(Fault::NotRepeated.at(first));
        }
        Ok(())
    }

    /// Judges the subregisters of the operands from `start` on, which have no class to keep to.
    fn parts(&mut self, start: usize) -> Result<(), Illegal> {
        for (operand, position) in self.operands[start..].iter().zip(start..) {
            if let Some((vreg, reg)) = operand.as_virtual()
                && !reg.sub.is_whole()
            {
                self.class(position, vreg, reg, None).map_err(|fault| fault.at(position))?;
            }
        }
        Ok(())
    }

    fn implicit_operands(&mut self) -> Result<(), Illegal> {
        let start = self.desc.slots().len();
        for (operand, position) in self.operands[start..].iter().zip(start..) {
            if let Operand::Reg(reg @ RegOperand { reg: Reg::Physical(read), .. }) = operand
                && self.is_implied_source(reg, *read)
            {
                self.use_bus(position).map_err(|fault| fault.at(position))?;
            }
        }
        self.parts(start)
    }

    /// Whether an implicit operand takes a place on the constant bus.
    fn is_implied_source(&self, operand: &RegOperand, reg: PhysReg) -> bool {
        let roles = self.target.roles();
        let is = |role: Option<PhysReg>| role.is_some_and(|role| role.overlaps(reg));
        (is(roles.carry) || is(roles.index))
            && !operand.is_def()
            && self.desc.is(OpcodeFlags::VECTOR)
            && self.desc.position(Role::Src0).is_some()
    }

    /// Whether the encoding takes nothing but a vector register in a slot whose class has scalars too.
    fn wants_vector(&self, slot: &Slot) -> bool {
        self.desc.is(OpcodeFlags::DPP) && !self.target.limits().dpp_scalar_src1 && slot.source == Some(1)
    }

    /// Gives the class that a virtual register has to have.
    fn class(
        &mut self,
        position: usize,
        vreg: VReg,
        reg: &RegOperand,
        wanted: Option<ClassId>,
    ) -> Result<Option<ClassId>, Fault> {
        let own = self.function.class(vreg);
        if self.encoding.narrowings.is_empty()
            && own.is_some_and(|it| self.target.constrain(it, reg.sub, wanted) == own)
        {
            return Ok(own);
        }
        self.narrow(position, vreg, reg, wanted)
    }

    #[cold]
    fn narrow(
        &mut self,
        position: usize,
        vreg: VReg,
        reg: &RegOperand,
        wanted: Option<ClassId>,
    ) -> Result<Option<ClassId>, Fault> {
        let wrong = || wanted.map_or(Fault::NoSuchPart, Fault::WrongClass);
        let narrowed = self.encoding.narrowings.iter().rev().find(|entry| entry.0 == vreg).map(|entry| entry.1);
        let Some(class) = narrowed.or(self.function.class(vreg)) else {
            return if wanted.is_some() { Err(wrong()) } else { Ok(None) };
        };
        let fitting = self.target.constrain(class, reg.sub, wanted).ok_or_else(wrong)?;
        if fitting != class {
            self.encoding.narrowings.push((vreg, fitting, position as u32));
        }
        Ok(Some(fitting))
    }

    fn virtual_register(&mut self, slot: &Slot, vreg: VReg, reg: &RegOperand) -> Result<(), Fault> {
        if slot.class.is_none() && slot.takes != Takes::Anything {
            return Err(Fault::NotInline);
        }
        let class = self.class(slot.position.into(), vreg, reg, slot.class)?;
        let info = &self.function.regs[vreg];
        let banks = match class {
            Some(narrowed) if !self.encoding.narrowings.is_empty() => self.target.class(narrowed).banks,
            _ => info.banks(),
        };
        if banks == Banks::SCALAR {
            return if reg.is_def() { Ok(()) } else { self.scalar_source(slot, reg) };
        }
        let may_be_misaligned = self.target.limits().aligned_tuples && info.bits() > 32;
        if may_be_misaligned || slot.tied.is_some() { self.vector_register(slot, reg, class, banks) } else { Ok(()) }
    }

    fn physical_register(&mut self, slot: &Slot, reg: &RegOperand) -> Result<(), Fault> {
        match (slot.class, reg.physical()) {
            (None, _) if slot.takes != Takes::Anything => return Err(Fault::NotInline),
            (Some(wanted), Some(reg)) if !self.target.class(wanted).contains(reg) => {
                return Err(Fault::WrongClass(wanted));
            }
            _ => {}
        }
        match self.function.banks(reg.reg) {
            Banks::SCALAR if reg.is_def() => Ok(()),
            Banks::SCALAR => self.scalar_source(slot, reg),
            banks => self.vector_register(slot, reg, None, banks),
        }
    }

    fn vector_register(
        &self,
        slot: &Slot,
        reg: &RegOperand,
        class: Option<ClassId>,
        banks: Banks,
    ) -> Result<(), Fault> {
        let class = class.map(|class| self.target.class(class));
        if self.target.limits().aligned_tuples && slot.class.is_some() && !self.is_aligned(reg, class) {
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
            || self.desc.is_move
    }

    fn scalar_source(&mut self, slot: &Slot, reg: &RegOperand) -> Result<(), Fault> {
        let desc = self.desc;
        let limits = self.target.limits();
        if !desc.is(OpcodeFlags::VECTOR) {
            let is_wide = |operand: &Operand| operand.as_reg().is_some_and(|reg| self.function.bits(reg) == 64);
            let barred = reg.physical().is_some_and(|reg| Some(reg) == self.target.roles().narrow_only);
            return if barred && self.operands.iter().any(is_wide) { Err(Fault::Barred) } else { Ok(()) };
        }
        if slot.source.is_none() {
            return Ok(());
        }
        let writes_accumulator =
            || self.operands[0].as_reg().is_some_and(|result| self.function.banks(result.reg) == Banks::ACCUMULATOR);
        let selects_element = || {
            let bits = slot.modifiers.and_then(|position| self.operands[usize::from(position)].as_imm());
            bits.is_some_and(|bits| bits & (modifiers::OP_SEL | modifiers::OP_SEL_HI) != 0)
        };
        if self.wants_vector(slot)
            || (desc.is(OpcodeFlags::SDWA) && !limits.sdwa_scalar_sources)
            || (!limits.unified_accumulators && writes_accumulator())
            || (limits.packed_32_replicates && slot.element == Some(Element::V2f32) && selects_element())
        {
            return Err(Fault::NeedsVector);
        }
        self.use_bus(slot.position.into())
    }

    fn use_bus(&mut self, position: usize) -> Result<(), Fault> {
        let operand = &self.operands[position];
        let roles = self.target.roles();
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
        self.take_place_on_bus(position)
    }

    fn take_place_on_bus(&mut self, position: usize) -> Result<(), Fault> {
        let holders = &self.bus[..self.bus_len];
        let limit = if self.desc.is(OpcodeFlags::ONE_BUS_SLOT) { 1 } else { self.target.limits().constant_bus };
        if self.bus_len >= usize::from(limit).min(self.bus.len()) {
            return Err(holders.last().map_or(Fault::NeedsVector, |&holder| Fault::BusTaken(holder)));
        }
        self.bus[self.bus_len] = position as u32;
        self.bus_len += 1;
        Ok(())
    }

    fn constant(&mut self, position: usize, slot: &Slot, operand: &Operand) -> Result<(), Fault> {
        let desc = self.desc;
        let limits = self.target.limits();
        if slot.tied.is_some() {
            return Err(Fault::Tied);
        }
        if matches!(operand, Operand::FrameIndex(_)) && frame::lowering_repairs(desc, self.operands, position) {
            return Ok(());
        }
        if slot.takes == Takes::Register {
            return Err(Fault::NeedsRegister);
        }
        let element = slot.element.ok_or(Fault::NeedsRegister)?;
        let is_soffset = || desc.is(OpcodeFlags::BUFFER) && desc.position(Role::ScalarOffset) == Some(position);
        if desc.is(OpcodeFlags::SDWA)
            || (slot.takes == Takes::Accumulator && !limits.inline_accumulator)
            || (!limits.constant_soffset && is_soffset())
        {
            return Err(Fault::NeedsRegister);
        }
        if self.wants_vector(slot) {
            return Err(Fault::NeedsVector);
        }
        let value = operand.as_imm();
        let encoded = value.map_or(Encoded::Literal(0), |value| encode_constant(limits, element, value));
        let wide_allowed = limits.wide_literal && desc.is(OpcodeFlags::SHORT);
        let bits = match (slot.takes, encoded) {
            (Takes::InlineHalves, _) => {
                let inline = |half| encode_constant(limits, Element::I32, canonical(half, 32)) == Encoded::Inline;
                let both = value.is_some_and(|value| inline(value as u64) && inline(value as u64 >> 32));
                return if both { Ok(()) } else { Err(Fault::NotInline) };
            }
            // LLVM takes any constant here for all lanes or none, and compares it with -1 as it is written.
            (Takes::LaneMask, _) if !matches!(value, Some(0 | -1)) => return Err(Fault::NeedsRegister),
            (_, Encoded::Overflow) => return Err(Fault::TooWide),
            (Takes::Literal, Encoded::Inline) => return Err(Fault::NeedsRegister),
            // An embedded literal has no relocation, and frame lowering expects a number there.
            (Takes::Embedded, _) if matches!(operand, Operand::FrameIndex(_) | Operand::Global(_)) => {
                return Err(Fault::NeedsNumber);
            }
            (Takes::Embedded, _) if element.bits() == 64 => value.map(|value| value as u64),
            (Takes::Embedded, _) => value.map(|value| value as u64 & (u64::MAX >> (64 - element.bits()))),
            (_, Encoded::Misread) => return Err(Fault::Misread),
            (_, Encoded::Inline) if desc.is(OpcodeFlags::DOT) && element.is_packed() && !limits.dot_inline_pairs => {
                return Err(Fault::Misread);
            }
            (_, Encoded::Inline) => return Ok(()),
            (Takes::Inline | Takes::Accumulator, _) => return Err(Fault::NotInline),
            (_, Encoded::Literal(bits)) if value.is_some() => Some(u64::from(bits)),
            (_, Encoded::Literal(_)) => None,
            (_, Encoded::Wide) if wide_allowed || desc.is(OpcodeFlags::ANY_CONSTANT) => value.map(|v| v as u64),
            (_, Encoded::Wide) => return Err(Fault::TooWide),
        };
        if desc.is(OpcodeFlags::DPP) || (desc.is(OpcodeFlags::LONG) && !limits.long_literal) {
            return Err(Fault::NoLiteral);
        }
        self.use_literal(position, slot, bits)
    }

    /// Gives the operand the instruction's one literal, or a share in it. `bits` is `None` for what is no number.
    fn use_literal(&mut self, position: usize, slot: &Slot, bits: Option<u64>) -> Result<(), Fault> {
        let desc = self.desc;
        let operand = &self.operands[position];
        if let Some((holder, held)) = self.literal {
            // LLVM compares the numbers as they are written, the hardware their encoding.
            let shared = held == bits
                && !desc.is(OpcodeFlags::ONE_BUS_SLOT)
                && self.operands[holder as usize] == *operand
                && !matches!(operand, Operand::FrameIndex(_));
            let is_wide = |slot: &Slot| slot.element.is_some_and(|element| element.bits() == 64);
            let is_read_twice =
                desc.is(OpcodeFlags::VECTOR) && is_wide(&desc.slots()[holder as usize]) != is_wide(slot);
            if !shared {
                return Err(Fault::LiteralTaken(holder));
            }
            // At another width it is another value on the bus, which only the assembler notices.
            return if is_read_twice { self.take_place_on_bus(position) } else { Ok(()) };
        }
        self.literal = Some((position as u32, bits));
        if desc.is(OpcodeFlags::VECTOR) { self.use_bus(position) } else { Ok(()) }
    }
}
