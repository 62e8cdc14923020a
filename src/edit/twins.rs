//! Moves the operands of an instruction into the slots of a twin, which is another opcode for the same operation.

use super::Draft;
use crate::mir::{Function, Inst, Operand, Operands, Reg, RegFlags, RegOperand, implicit_operands, modifiers};
use crate::target::{Banks, Conversion, Desc, OpcodeFlags, Order, Role, SlotSource};

pub(crate) struct Converted {
    pub draft: Draft,
    /// A virtual mask result that the twin has no operand for. The twin leaves it in the carry register.
    pub mask: Option<RegOperand>,
}

impl Draft {
    /// The instruction in the twin that says most about its sources, if that is another opcode and can hold it.
    pub fn in_more_general_form(function: &Function, inst: Inst) -> Option<Self> {
        let desc = function.desc(inst);
        let conversion = function.target().most_general(desc)?;
        Some(Self::convert(function, desc, function.operands(inst), conversion)?.draft)
    }

    /// The same, or else the instruction as it is.
    pub fn in_most_general_form(function: &Function, inst: Inst) -> Self {
        Self::in_more_general_form(function, inst).unwrap_or_else(|| Self::of(function, inst))
    }

    /// The draft with its first two sources in each other's places.
    pub fn with_sources_swapped(&self, function: &Function) -> Option<Self> {
        let desc = function.target().desc(self.opcode);
        let conversion = Conversion::new(desc, desc, Order::Swapped);
        Some(Self::convert(function, desc, &self.operands, &conversion)?.draft)
    }

    /// `None` if one of the operands of `old` matters, and has no place in the twin.
    pub fn convert(function: &Function, old: Desc, operands: &[Operand], to: &Conversion) -> Option<Converted> {
        let target = function.target();
        let carry = target.roles().carry;
        let (explicit, implicit) = operands.split_at(old.slots().len());
        if to.order == Order::Swapped && !may_swap(old, explicit) {
            return None;
        }
        let mut draft = Self { opcode: to.opcode, operands: Operands::new() };
        for source in &to.sources {
            draft.operands.push(match *source {
                SlotSource::Slot(position) => explicit[usize::from(position)],
                SlotSource::RegisterIn(position) => Operand::Reg(*explicit[usize::from(position)].as_reg()?),
                SlotSource::Zero => Operand::Imm(0),
                SlotSource::Carry { is_def } => {
                    let mut regs = implicit.iter().filter_map(Operand::as_reg);
                    let reg = regs.find(|reg| reg.physical() == carry && reg.is_def() == is_def)?;
                    Operand::Reg(RegOperand { flags: reg.flags - RegFlags::IMPLICIT, ..*reg })
                }
            });
        }
        draft.operands.extend(implicit_operands(target, to.opcode));

        let new_implicit = &mut draft.operands[to.sources.len()..];
        let mut mask = None;
        for &position in &to.dropped {
            let operand = &explicit[usize::from(position)];
            if operand.is_zero() {
                continue;
            }
            let mut reg = *operand.as_reg()?;
            if reg.is_def() && reg.vreg().is_some() && function.banks(reg.reg) == Banks::SCALAR {
                mask = Some(reg);
                reg = RegOperand::new(Reg::Physical(carry?), reg.sub, RegFlags::DEF);
            }
            find_operand(new_implicit, &reg)?.flags |= reg.flags;
        }
        for reg in implicit.iter().filter_map(Operand::as_reg) {
            if let Some(own) = find_operand(new_implicit, reg) {
                own.flags |= reg.flags;
            }
        }
        draft.mark_early_clobbers(target.desc(to.opcode));
        Some(Converted { draft, mask })
    }
}

/// The operand that reads or writes the register as `like` does.
fn find_operand<'a>(operands: &'a mut [Operand], like: &RegOperand) -> Option<&'a mut RegOperand> {
    let mut regs = operands.iter_mut().filter_map(Operand::as_reg_mut);
    regs.find(|reg| reg.reg == like.reg && reg.is_def() == like.is_def())
}

/// Fields without a role may speak of sources by position, and so may one modifier bit.
fn may_swap(desc: Desc, explicit: &[Operand]) -> bool {
    if desc.position(Role::Src0Modifiers).is_some() != desc.position(Role::Src1Modifiers).is_some() {
        return false;
    }
    let is_harmless = |position: usize| {
        let is_at = |role| desc.position(role) == Some(position);
        if is_at(Role::Src0Modifiers) || is_at(Role::Src1Modifiers) {
            desc.is(OpcodeFlags::PACKED_MODIFIERS)
                || explicit[position].as_imm().unwrap_or(0) & modifiers::OP_SEL_HI == 0
        } else {
            [Role::Clamp, Role::Omod, Role::Src2Modifiers].into_iter().any(is_at)
        }
    };
    desc.fields().all(|position| explicit[position].is_zero() || is_harmless(position))
}
