//! Gives one operand of an instruction a register that its slot takes.

use smallvec::SmallVec;

use super::constants::{Builder, Shape};
use super::{Legalizer, is_per_lane};
use crate::analysis::Read;
use crate::edit::{Draft, Editor};
use crate::legality::{Encoded, check, encode_constant};
use crate::mir::{Function, Inst, Operand, Place, Reg, RegFlags, RegOperand, VReg};
use crate::target::{Bank, Banks, ClassId, OpcodeFlags, Role, SubReg, WORD};

/// One new register for all the operands of an instruction that have one value.
struct Choice {
    bank: Bank,
    class: ClassId,
    /// The part of it that the operands name.
    sub: SubReg,
    shape: Shape,
    positions: SmallVec<[usize; 4]>,
}

impl Legalizer<'_> {
    pub(super) fn source(&mut self, inst: Inst, position: usize, builder: &mut Builder) -> Option<()> {
        let function = self.editor.function();
        let (desc, operands) = (function.desc(inst), function.operands(inst));
        let mut value = operands[position];
        if value.as_reg().is_some_and(|reg| is_narrower(function, reg, desc.class(position))) {
            return None;
        }
        let is_uniform = value.as_reg().is_none_or(|reg| function.banks(reg.reg) == Banks::SCALAR);
        // A copy would leave inactive lanes unwritten, and a lane read may ask for one of those.
        if is_uniform && desc.meaning().is_some_and(|it| it.lane_read) && desc.position(Role::Src0) == Some(position) {
            return self.copy_in_place_of_lane_read(inst, value, builder);
        }
        let choice = self.choose(inst, position)?;
        let function = self.editor.function();
        if let Some(reg) = value.as_reg().filter(|reg| choice.bank == Bank::Scalar && is_per_lane(function, reg)) {
            value = self.uniform(reg, function.block_of(inst)?)?;
        }
        let needs_all_lanes = choice.bank != Bank::Scalar && self.is_read_in_inactive_lanes(inst, position);
        if needs_all_lanes && !is_uniform {
            return None;
        }
        let mut vreg = match value {
            Operand::Reg(reg) if self.is_ready(Read::new(inst, position), &reg) => {
                builder.copy(&mut self.editor, reg, choice.class)?
            }
            Operand::Reg(_) => return None,
            constant => builder.constant(&mut self.editor, constant, choice.shape, choice.bank)?,
        };
        if needs_all_lanes {
            vreg = builder.whole_wave_move(&mut self.editor, vreg)?;
        }
        let mut edit = self.editor.transaction();
        let narrowed = edit.target().constrain(edit.function().class(vreg)?, SubReg::WHOLE, Some(choice.class))?;
        edit.set_class(vreg, narrowed);
        for position in choice.positions {
            edit.replace_operand(inst, position, Operand::read(vreg, choice.sub));
        }
        edit.commit_follow_up();
        Some(())
    }

    fn copy_in_place_of_lane_read(&mut self, inst: Inst, mut value: Operand, builder: &mut Builder) -> Option<()> {
        if value.as_reg().is_none() {
            let vreg = builder.constant(&mut self.editor, value, Shape::plain(WORD), Bank::Scalar)?;
            value = Operand::read(vreg, SubReg::WHOLE);
        }
        let function = self.editor.function();
        let copy = Draft::copy(function.operands(inst)[0], value).judge(function).ok()?;
        self.replace_inst(inst, copy);
        Some(())
    }

    /// A plain move or copy writes only the active lanes, and so cannot feed such an operand.
    fn is_read_in_inactive_lanes(&self, inst: Inst, position: usize) -> bool {
        let function = self.editor.function();
        let desc = function.desc(inst);
        match desc.slots()[position].source {
            // While exec is never written, the other factor has no more lanes than a move would write.
            Some(0 | 1) if desc.is(OpcodeFlags::MATRIX) => !self.placement.exec.is_never_written(),
            Some(0) => function.has_flag(inst, OpcodeFlags::FETCHES_INACTIVE),
            _ => false,
        }
    }

    /// Lets the instruction write a register that it can, and copies that to the one that it named.
    pub(super) fn result(&mut self, inst: Inst, position: usize) -> Option<()> {
        let function = self.editor.function();
        let (class, sub) = Bank::ALL.into_iter().find_map(|bank| slot_class(function, inst, position, bank))?;
        let named = *function.operands(inst)[position].as_reg()?;
        // The copy would leave half of a wider register undefined.
        let is_wider = function.bits(&named) > function.target().class(class).bits;
        if !sub.is_whole() || is_wider || function.is(inst, OpcodeFlags::TERMINATOR) {
            return None;
        }
        let mut edit = self.editor.transaction();
        let written = edit.new_vreg(class);
        let result = Operand::Reg(RegOperand::new(named.reg, named.sub, RegFlags::DEF));
        let copy = Draft::copy(result, Operand::read(written, SubReg::WHOLE)).judge(edit.function()).ok()?;
        let flags = named.flags & (RegFlags::DEF | RegFlags::EARLY_CLOBBER);
        edit.replace_operand(
            inst,
            position,
            Operand::Reg(RegOperand::new(Reg::Virtual(written), SubReg::WHOLE, flags)),
        );
        edit.insert_inst(Place::After(inst), copy, inst);
        edit.commit_follow_up();
        Some(())
    }

    /// Whether the register has its value already where it would be copied, which is before all terminators.
    fn is_ready(&self, read: Read, source: &RegOperand) -> bool {
        let function = self.editor.function();
        let earlier = std::iter::successors(Some(read.inst), |&inst| function.previous(inst));
        let terminators = earlier.filter(|&inst| !function.opcode(inst).is_debug());
        let terminators = terminators.take_while(|&inst| function.is(inst, OpcodeFlags::TERMINATOR)).skip(1);
        let mut written = terminators.flat_map(|inst| function.operands(inst)).filter_map(Operand::as_reg);
        let overlaps = |reg: &RegOperand| reg.physical().zip(source.physical()).is_some_and(|(a, b)| a.overlaps(b));
        !written.any(|reg| reg.is_def() && (reg.reg == source.reg || overlaps(reg)))
    }

    /// A scalar register where that ends the instruction's troubles, since those are cheaper. Else a vector one,
    /// which competes for nothing.
    fn choose(&mut self, inst: Inst, position: usize) -> Option<Choice> {
        let function = self.editor.function();
        let [scalar, vector, accumulator] = Bank::ALL.map(|bank| Choice::new(function, inst, position, bank));
        let prefers_vector = match function.operands(inst)[position] {
            Operand::Reg(reg) => is_per_lane(function, &reg),
            // Frame lowering needs a spare condition register to put an address into a scalar one.
            Operand::FrameIndex(_) => true,
            _ => false,
        };
        if !prefers_vector && scalar.as_ref().is_some_and(|scalar| scalar.fault(&mut self.editor, inst).is_none()) {
            return scalar;
        }
        let mut per_lane = [vector, accumulator].into_iter().flatten();
        per_lane.find(|choice| choice.fault(&mut self.editor, inst) != Some(position)).or(scalar)
    }
}

impl Choice {
    fn new(function: &Function, inst: Inst, position: usize, bank: Bank) -> Option<Self> {
        let (target, desc, operands) = (function.target(), function.desc(inst), function.operands(inst));
        let (class, sub) = slot_class(function, inst, position, bank)?;
        let shape_at = |position: usize, class| {
            Shape::new(target.limits(), target.class(class).bits, desc.slots()[position].element, &operands[position])
        };
        let mut choice = Self { bank, class, sub, shape: shape_at(position, class), positions: SmallVec::new() };
        let is_undefined = |operand: &Operand| operand.as_reg().is_some_and(|reg| reg.is(RegFlags::UNDEF));
        let value = &operands[position];
        for (other, operand) in operands.iter().enumerate().take(desc.slots().len()).skip(desc.def_count()) {
            if operand.same_value(value)
                && (other == position || !is_expanded(function, inst, other))
                && is_undefined(operand) == is_undefined(value)
                && let Some((wanted, part)) = slot_class(function, inst, other, bank)
                && (shape_at(other, wanted), part) == (choice.shape, sub)
                && let Some(shared) = target.constrain(choice.class, SubReg::WHOLE, Some(wanted))
            {
                choice.class = shared;
                choice.positions.push(other);
            }
        }
        Some(choice)
    }

    /// The position of the first fault that the instruction would still have.
    fn fault(&self, editor: &mut Editor, inst: Inst) -> Option<usize> {
        editor.transaction().with_probe(self.class, |function, probe: VReg| {
            let mut draft = Draft::of(function, inst);
            for &position in &self.positions {
                draft.operands[position] = Operand::read(probe, self.sub);
            }
            check(function, draft.opcode, &draft.operands).err().map(|illegal| illegal.position)
        })
    }
}

/// Whether a register has fewer bits than its slot reads, so that a copy would make up the rest.
fn is_narrower(function: &Function, reg: &RegOperand, wanted: Option<ClassId>) -> bool {
    wanted.is_some_and(|wanted| (1..function.target().class(wanted).bits).contains(&function.bits(reg)))
}

/// Whether the operand is an inline constant that its slot may expand to other bits than MIR spells.
fn is_expanded(function: &Function, inst: Inst, position: usize) -> bool {
    let desc = function.desc(inst);
    let element = desc.slots()[position].element.filter(|it| it.is_packed() || desc.is(OpcodeFlags::MIXED_PRECISION));
    let constant = element.zip(function.operands(inst)[position].as_imm());
    constant
        .is_some_and(|(element, value)| encode_constant(function.target().limits(), element, value) == Encoded::Inline)
}

/// The largest class of a bank that a slot takes, and the part that it takes.
fn slot_class(function: &Function, inst: Inst, position: usize, bank: Bank) -> Option<(ClassId, SubReg)> {
    let (target, wanted) = (function.target(), function.desc(inst).class(position)?);
    let bits = target.class(wanted).bits;
    let fit = |bits, sub| Some((target.constrain(target.plain_class(bank, bits)?, sub, Some(wanted))?, sub));
    match bank {
        // A 16-bit slot names a scalar register whole.
        Bank::Scalar => fit(bits.max(WORD), SubReg::WHOLE),
        // Some 16-bit slots take no class that a virtual register can have, but the low half of one.
        _ => fit(bits, SubReg::WHOLE).or_else(|| fit(WORD, SubReg::new(0, bits).filter(|_| bits < WORD)?)),
    }
}

/// The last source on the constant bus that could be a vector register instead.
pub(super) fn bus_evictee(function: &Function, inst: Inst) -> Option<usize> {
    let (desc, limits) = (function.desc(inst), function.target().limits());
    let is_on_bus = |position: usize| match (function.operands(inst)[position], desc.slots()[position].element) {
        (Operand::Reg(reg), _) => function.banks(reg.reg) == Banks::SCALAR,
        (Operand::Imm(value), Some(element)) => encode_constant(limits, element, value) != Encoded::Inline,
        _ => true,
    };
    let sources = Role::SOURCES.into_iter().filter_map(|role| desc.position(role));
    sources.rev().find(|&position| is_on_bus(position) && slot_class(function, inst, position, Bank::Vector).is_some())
}
