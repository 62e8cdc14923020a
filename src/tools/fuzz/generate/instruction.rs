//! Builds a legal instance of any opcode from its table entry.

use smallvec::SmallVec;

use super::{Generator, read_physical, with_flags, write_physical};
use crate::legality::{Fault, Illegal};
use crate::mir::{Inst, InstFlags, Operand, Operands, RegFlags, modifiers};
use crate::target::{Bank, Banks, Desc, Element, Opcode, OpcodeFlags, PhysReg, Role, Takes};

/// Each repair settles one operand.
const MAX_REPAIRS: usize = 8;

/// What a shape asks of an instruction. The rest is left to chance.
#[derive(Clone, Default)]
pub(super) struct Request {
    /// Positions and their operands.
    operands: SmallVec<[(Which, Operand); 6]>,
    /// Modifiers, clamp and omod that are not given have no effect.
    plain: bool,
    constant_sources: bool,
    result_bank: Option<Bank>,
}

#[derive(Clone, Copy)]
enum Which {
    Role(Role),
    Named(&'static str),
}

impl Request {
    pub fn plain() -> Self {
        Self { plain: true, ..Self::default() }
    }

    /// A role that the opcode lacks is ignored.
    pub fn with(mut self, role: Role, operand: Operand) -> Self {
        self.operands.push((Which::Role(role), operand));
        self
    }

    pub fn with_named(mut self, name: &'static str, operand: Operand) -> Self {
        self.operands.push((Which::Named(name), operand));
        self
    }

    pub fn with_sources(self, sources: &[Operand]) -> Self {
        Role::SOURCES.into_iter().zip(sources).fold(self, |request, (role, &source)| request.with(role, source))
    }

    pub fn with_constant_sources(self) -> Self {
        Self { constant_sources: true, ..self }
    }

    pub fn with_result_in(self, bank: Bank) -> Self {
        Self { result_bank: Some(bank), ..self }
    }

    fn operand(&self, desc: Desc, position: usize) -> Option<Operand> {
        let is_here = |which| match which {
            Which::Role(role) => desc.position(role) == Some(position),
            Which::Named(name) => desc.slot_name(position) == name,
        };
        self.operands.iter().rev().find(|entry| is_here(entry.0)).map(|entry| entry.1)
    }
}

pub(super) fn any_opcode(generator: &mut Generator) -> Option<()> {
    let sets = generator.sets;
    let opcodes = if generator.percent(25) { &sets.extended } else { &sets.arithmetic };
    generator.finish_with_any(opcodes, &Request::default())
}

impl Generator<'_> {
    /// Ends a shape.
    pub(super) fn finish_with(&mut self, opcode: Opcode, request: &Request) -> Option<()> {
        let inst = self.emit(opcode, request)?;
        self.publish_results(inst);
        let writes = self.target.desc(opcode).writes().first().map(|&reg| self.target.for_wave(reg));
        let has_result = self.target.desc(opcode).def_count() > 0;
        if let Some(flag) = writes.filter(|flag| self.written.contains(flag) && (!has_result || self.percent(25))) {
            self.read_flag(flag);
        }
        Some(())
    }

    pub(super) fn finish_with_any(&mut self, opcodes: &[Opcode], request: &Request) -> Option<()> {
        let opcode = self.choose(opcodes)?;
        self.finish_with(opcode, request)
    }

    /// A step within a shape: the first result of a new instruction.
    pub(super) fn compute(&mut self, opcode: Opcode, request: &Request) -> Option<Operand> {
        let inst = self.emit(opcode, request)?;
        let result = self.result(inst, 0)?;
        Some(self.share(result))
    }

    pub(super) fn emit(&mut self, opcode: Opcode, request: &Request) -> Option<Inst> {
        let desc = self.target.desc(opcode);
        let mut operands = Operands::new();
        for (position, slot) in desc.slots().iter().enumerate() {
            let operand = match (request.operand(desc, position), desc.class(position)) {
                (Some(given), Some(_)) if given.vreg().is_some() => self.fit_to_slot(desc, position, given),
                (Some(given), _) if given.vreg().is_none() => given,
                _ if position < desc.def_count() => self.new_result(desc, position, request)?,
                _ if matches!(slot.takes, Takes::Field | Takes::Anything) => {
                    Operand::Imm(self.field(desc, position, request))
                }
                _ => self.source(desc, position, &operands, request)?,
            };
            operands.push(operand);
        }
        self.make_legal(opcode, &mut operands)?;
        self.make_illegal(opcode, &mut operands);
        for reg in desc.reads().iter().map(|&reg| self.target.for_wave(reg)) {
            if self.sets.state.contains(&reg) && (self.wants_defined || !self.written.contains(&reg)) {
                self.write_state(reg);
            }
        }
        let inst = self.push(opcode, &operands);
        if desc.is(OpcodeFlags::MAY_RAISE) {
            for (flag, share) in [(InstFlags::NO_FP_EXCEPT, 90), (InstFlags::NO_SIGNED_ZEROS, 60)] {
                let is_set = self.percent(share);
                self.function.inst_mut(inst).flags.set(flag, is_set);
            }
        }
        Some(inst)
    }

    /// A 16-bit slot names a scalar register whole.
    fn slot_bits(&self, desc: Desc, position: usize, bank: Bank) -> u16 {
        let bits = desc.class(position).map_or(32, |class| self.target.class(class).bits);
        if bank == Bank::Scalar { bits.max(32) } else { bits }
    }

    pub(super) fn slot_banks(&self, desc: Desc, position: usize) -> Banks {
        desc.class(position).map_or(Banks::empty(), |class| self.target.class(class).banks)
    }

    fn fit_to_slot(&mut self, desc: Desc, position: usize, value: Operand) -> Operand {
        self.fit(value, self.slot_bits(desc, position, self.bank(value)))
    }

    fn choose_bank(&mut self, banks: Banks) -> Bank {
        let wanted = if self.percent(30) { Bank::Scalar } else { self.lane_bank() };
        if banks.contains(wanted.into()) { wanted } else { safest_bank(banks) }
    }

    fn new_result(&mut self, desc: Desc, position: usize, request: &Request) -> Option<Operand> {
        let class = self.target.class(desc.class(position)?);
        let requested = request.result_bank.filter(|&bank| class.banks.contains(bank.into()));
        let bank = requested.unwrap_or_else(|| self.choose_bank(class.banks));
        let flags = if desc.slots()[position].early_clobber { RegFlags::EARLY_CLOBBER } else { RegFlags::empty() };
        Some(with_flags(Operand::def(self.register(bank, class.bits)), flags))
    }

    fn source(&mut self, desc: Desc, position: usize, earlier: &[Operand], request: &Request) -> Option<Operand> {
        let slot = desc.slots()[position];
        let banks = self.slot_banks(desc, position);
        let own_type = desc.meaning().and_then(|meaning| meaning.float);
        let bank = self.choose_bank(banks);
        let bits = self.slot_bits(desc, position, bank);
        let first_type = desc.position(Role::Src0).and_then(|first| desc.slots()[first].element);
        let element = slot.element.or(first_type).or(own_type).unwrap_or(Element::I32);
        if banks.is_empty()
            || (slot.takes != Takes::Register && element.bits() <= bits && bits <= 64 && self.percent(14))
        {
            let number = self.number(element, element.bits());
            return Some(Operand::Imm(self.spell(number, element.bits())));
        }
        let is_third = desc.position(Role::Src2) == Some(position);
        if is_third && banks == Banks::SCALAR && desc.is(OpcodeFlags::VECTOR) {
            let mask = self.mask();
            return Some(self.fit(mask, bits));
        }
        let previous = earlier[desc.def_count()..].iter().rev().find(|operand| operand.vreg().is_some());
        Some(match previous {
            Some(&same) if self.bank(same) == bank && self.bits(same) == bits && self.percent(14) => {
                self.through_copies(same, bank)
            }
            _ if request.constant_sources && self.percent(90) => self.any_constant(bank, bits, element),
            _ => self.value(bank, bits, element),
        })
    }

    fn field(&mut self, desc: Desc, position: usize, request: &Request) -> i64 {
        if let Some(source) = Role::MODIFIERS.iter().position(|&role| desc.position(role) == Some(position)) {
            return self.source_modifiers(desc, Role::SOURCES[source], request);
        }
        let is_float = desc.is(OpcodeFlags::MAY_RAISE);
        match desc.slot_name(position) {
            // SDWA comparisons have the field on CPUs that cannot use it.
            "clamp" if desc.is(OpcodeFlags::SDWA) && !self.slot_banks(desc, 0).contains(Banks::VECTOR) => 0,
            "clamp" if !request.plain => self.percent(12).into(),
            "omod" if !request.plain && is_float && !desc.is(OpcodeFlags::SDWA) && self.percent(10) => {
                self.rng.i64(1..4)
            }
            // A quad permutation, shifts and a rotation within rows, and a mirror.
            "dpp_ctrl" => self.pick([0x1B, 0xE4, 0x101, 0x112, 0x121, 0x140]),
            "row_mask" | "bank_mask" => self.pick([15, 15, 5]),
            "bound_ctrl" => self.rng.bool().into(),
            "dst_sel" | "src0_sel" | "src1_sel" => self.pick([0, 3, 4, 5, 6, 6]),
            "offset" if desc.is(OpcodeFlags::FLAT) && !self.target.has_feature("flat-inst-offsets") => 0,
            // An atomic returns a value only with this bit.
            "cpol" => (desc.is(OpcodeFlags::MAY_STORE) && desc.def_count() > 0).into(),
            "offset" => self.pick([0, 0, 4, 2040]),
            "src0" => self.pick([0, 1, -1, 64, 65, 0x7FFF, -0x8000]),
            _ => 0,
        }
    }

    fn source_modifiers(&mut self, desc: Desc, source: Role, request: &Request) -> i64 {
        let first = desc.position(Role::Src0).and_then(|first| desc.slots()[first].element);
        let element = desc.position(source).and_then(|position| desc.slots()[position].element).or(first);
        let is_packed = desc.is(OpcodeFlags::PACKED_MODIFIERS);
        let usual = if is_packed && !desc.is(OpcodeFlags::MIXED_PRECISION) { modifiers::OP_SEL_HI } else { 0 };
        if request.plain || self.percent(65) {
            return usual;
        }
        let has_signs = element.is_some_and(Element::is_float) || desc.is(OpcodeFlags::SIGN_MODIFIERS);
        let mut allowed = if has_signs { modifiers::NEG | modifiers::ABS } else { 0 };
        if is_packed && !desc.is(OpcodeFlags::DOT) {
            allowed |= modifiers::OP_SEL | modifiers::OP_SEL_HI;
        } else if !is_packed && !self.sets.has_true16 && element.is_some_and(|element| element.bits() == 16) {
            let has_op_sel = (0..desc.slots().len()).any(|position| desc.slot_name(position) == "op_sel");
            allowed |= if has_op_sel { modifiers::OP_SEL } else { 0 };
        }
        self.rng.i64(0..16) & allowed | usual & !allowed
    }

    /// Moves whatever the encoding refuses to a register of its own.
    fn make_legal(&mut self, opcode: Opcode, operands: &mut Operands) -> Option<()> {
        let desc = self.target.desc(opcode);
        for _ in 0..MAX_REPAIRS {
            let Err(Illegal { mut position, fault }) = self.admit(opcode, operands) else { return Some(()) };
            let banks = self.slot_banks(desc, position);
            match fault {
                Fault::BusTaken(holder) if !banks.contains(Banks::VECTOR) => position = holder as usize,
                Fault::LiteralTaken(holder) if banks.is_empty() => position = holder as usize,
                _ => {}
            }
            let operand = *operands.get(position).filter(|_| position >= desc.def_count())?;
            operands[position] = match fault {
                Fault::BadField => Operand::Imm(0),
                Fault::NotRepeated => operands[desc.position(Role::Src1)?],
                _ => self.in_own_register(desc, position, operand)?,
            };
        }
        None
    }

    fn in_own_register(&mut self, desc: Desc, position: usize, operand: Operand) -> Option<Operand> {
        desc.class(position)?;
        let bank = safest_bank(self.slot_banks(desc, position));
        let bits = self.slot_bits(desc, position, bank);
        if operand.as_reg().is_none() {
            return (bits <= 32 || (bits == 64 && operand.as_imm().is_some()))
                .then(|| self.materialize(operand, bank, bits));
        }
        if bank == Bank::Scalar && self.bank(operand) != bank {
            return None;
        }
        let value = self.fit(operand, bits);
        let result = self.register(bank, bits);
        Some(self.define(Opcode::COPY, result, &[value]))
    }

    /// Gives the condition, carry or index register a value, which often is a known one.
    pub(super) fn write_state(&mut self, reg: PhysReg) {
        let sets = self.sets;
        let request = if self.percent(45) { Request::plain().with_constant_sources() } else { Request::plain() };
        if reg == sets.condition {
            let opcode = if self.percent(75) {
                self.choose(&sets.scalar_compares)
            } else {
                self.one_of(&["S_AND_B32", "S_OR_B64", "S_ADD_U32", "S_SUB_I32", "S_LSHR_B32"])
            };
            while opcode.and_then(|opcode| self.emit(opcode, &request)).is_none() {}
        } else if reg == sets.index {
            let value = self.value(Bank::Scalar, 32, Element::I32);
            self.push(Opcode::COPY, &[write_physical(reg), value]);
        } else {
            let compare =
                self.choose(&sets.vector_compares).filter(|&opcode| self.target.desc(opcode).def_count() == 0);
            if compare.and_then(|opcode| self.emit(opcode, &request)).is_none() {
                let mask = self.mask();
                self.push(Opcode::COPY, &[write_physical(reg), mask]);
            }
        }
    }

    /// Turns the condition or carry register into a result.
    pub(super) fn read_flag(&mut self, flag: PhysReg) -> Option<()> {
        if flag == self.sets.carry && self.percent(40) {
            let copy = self.copy(read_physical(flag), Bank::Scalar);
            self.publish(copy);
            return Some(());
        }
        let names: &[_] = if flag == self.sets.condition {
            &["S_CSELECT_B32", "S_CSELECT_B32", "S_CSELECT_B64", "S_ADDC_U32", "S_SUBB_U32"]
        } else {
            &["V_CNDMASK_B32_e32", "V_CNDMASK_B32_e32", "V_ADDC_U32_e32", "V_SUBB_U32_e32", "V_SUBBREV_U32_e32"]
        };
        let opcode = self.one_of(names)?;
        self.nested(|this| this.finish_with(opcode, &Request::default()))
    }
}

/// The bank that an encoding is most likely to take.
fn safest_bank(banks: Banks) -> Bank {
    [Bank::Vector, Bank::Accumulator].into_iter().find(|&bank| banks.contains(bank.into())).unwrap_or(Bank::Scalar)
}
