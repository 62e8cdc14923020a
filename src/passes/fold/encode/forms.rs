//! Finds a form of an operation, among its twins and with the sources in either order, that takes given operands.

use crate::analysis::Flags;
use crate::edit::{Draft, Editor, Rule};
use crate::legality::Encoding;
use crate::mir::{Function, Inst, Operand, Operands, Place, Reg, RegFlags, RegOperand, implicit_operands, modifiers};
use crate::target::{Banks, Conversion, Desc, OpcodeFlags, Order, Positions, Role, SlotSource, Takes};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Literal {
    Unchanged,
    Added,
}

/// What goes with a draft that is legal.
#[derive(Clone, Debug)]
pub(super) struct Form {
    pub encoding: Encoding,
    pub order: Order,
    /// The mask result that this form leaves in the carry register.
    pub mask_copy: Option<RegOperand>,
}

impl Form {
    /// What it takes to get from one opcode to this form of another.
    pub fn rules(&self, old: Desc, new: Desc) -> impl Iterator<Item = Rule> + use<> {
        let rule = match (old.is(OpcodeFlags::LONG), new.is(OpcodeFlags::LONG)) {
            _ if old.opcode == new.opcode => None,
            _ if new.values().iter().any(|slot| slot.takes == Takes::Embedded) => Some(Rule::EmbeddedLiteral),
            _ if old.has_tie && !new.has_tie => Some(Rule::Untie),
            (true, false) => Some(Rule::Shrink),
            (false, true) => Some(Rule::Promote),
            _ => None,
        };
        rule.into_iter().chain((self.order == Order::Swapped).then_some(Rule::Commute))
    }

    pub fn commit(&self, editor: &mut Editor, inst: Inst, draft: &Draft) {
        editor.rewrite(inst, draft, &self.encoding);
        if let Some((mask, carry)) = self.mask_copy.zip(editor.function.target().roles().carry) {
            let copy = Draft::copy(Operand::Reg(mask), Operand::physical(carry, RegFlags::KILLED));
            editor.insert(Place::After(inst), &copy, &Encoding::default(), inst);
        }
    }
}

/// Turns `draft`, which stands for `inst`, into its first legal form among those that promise all that `like` does.
/// The instruction's own opcode comes first, then long forms. `literal` says whether the draft has one that the
/// instruction lacks.
pub(super) fn first_legal(
    editor: &Editor,
    inst: Inst,
    like: Desc,
    draft: &mut Draft,
    literal: Literal,
) -> Option<Form> {
    let (function, target) = (&*editor.function, editor.function.target());
    let (own, desc) = (function.desc(inst), target.desc(draft.opcode));
    let family = target.family(desc, like);
    // A later pass shrinks what it can, but makes a form with an embedded addend only in some cases.
    let prefers_short = literal == Literal::Added
        && desc.position(Role::Src2).is_some_and(|addend| draft.operands[addend].as_imm().is_some());
    let barred = if literal == Literal::Added && !target.limits().long_literal { family.long } else { 0 };
    let same = family.with_opcode(own.opcode);
    let (first, second) = if prefers_short { (family.short, same) } else { (same, !family.short) };
    let mut converted = Draft { opcode: draft.opcode, operands: Operands::new() };
    for rank in [first & second, first & !second, !first & second, !first & !second] {
        for index in Positions::from_bits(rank & (family.creatable | same) & !barred) {
            let member = &family.members[index];
            if !member.flags.contains(OpcodeFlags::LONG) && !may_fit(function, desc, &draft.operands, member) {
                continue;
            }
            if (member.opcode, member.order) == (draft.opcode, Order::Kept) {
                match judge(editor, inst, own, draft) {
                    Some(encoding) => return Some(Form { encoding, order: Order::Kept, mask_copy: None }),
                    None => continue,
                }
            }
            let Some(Converted { mask }) = convert(function, desc, &draft.operands, member, &mut converted) else {
                continue;
            };
            let Some(encoding) = judge(editor, inst, own, &converted) else { continue };
            if mask.is_some() && editor.flags.unavailable_at(inst).contains(Flags::CARRY) {
                continue;
            }
            let mask_copy = mask.and_then(|mask| copy_or_kill(editor, mask, &mut converted));
            *draft = converted;
            return Some(Form { encoding, order: member.order, mask_copy });
        }
    }
    None
}

fn judge(editor: &Editor, inst: Inst, own: Desc, draft: &Draft) -> Option<Encoding> {
    let needs_copy = draft.opcode != own.opcode && !own.has_tie && ties_a_live_value(editor, inst, draft);
    if needs_copy { None } else { draft.encoding(editor.function) }
}

/// Gives the mask back if something reads it, and otherwise marks the draft's implicit results as dead.
fn copy_or_kill(editor: &Editor, mask: RegOperand, draft: &mut Draft) -> Option<RegOperand> {
    if mask.vreg().is_some_and(|vreg| editor.uses.count(vreg) > 0 || editor.function.regs[vreg].tracked) {
        return Some(mask);
    }
    let implicit = draft.operands.iter_mut().filter(|operand| operand.is_implicit());
    implicit.filter_map(Operand::as_reg_mut).filter(|reg| reg.is_def()).for_each(|reg| reg.flags |= RegFlags::DEAD);
    None
}

/// A quick test of whether each source is of a kind that its slot in the new opcode takes.
fn may_fit(function: &Function, from: Desc, operands: &[Operand], to: &Conversion) -> bool {
    let source = |role| from.position(role).map(|position| &operands[position]);
    Role::SOURCES.iter().zip(&to.fits).all(|(&role, fit)| match (source(role), fit.banks) {
        (Some(Operand::Reg(reg)), None) => reg.physical().is_some(),
        (Some(Operand::Reg(reg)), Some(banks)) => banks.intersects(function.banks(reg.reg)),
        (Some(Operand::Imm(_)), _) => fit.takes_number,
        _ => true,
    })
}

/// Whether the draft ties a source that may live on, and so need a copy.
fn ties_a_live_value(editor: &Editor, inst: Inst, draft: &Draft) -> bool {
    let (function, desc) = (&*editor.function, editor.function.target().desc(draft.opcode));
    let dies_here = |vreg| {
        editor.uses.count(vreg) == 1
            && editor.uses.def(vreg).and_then(|def| function.block_of(def)) == function.block_of(inst)
    };
    desc.has_tie
        && desc.slots().iter().position(|slot| slot.tied.is_some()).is_some_and(|position| {
            !draft.operands[position].as_virtual().is_some_and(|(vreg, reg)| reg.sub.is_whole() && dies_here(vreg))
        })
}

/// The instruction in the twin that says most about its sources, if that is another opcode and can hold it.
pub(super) fn more_general(function: &Function, inst: Inst) -> Option<Draft> {
    let desc = function.desc(inst);
    let to = function.target().most_general(desc)?;
    let mut draft = Draft { opcode: to.opcode, operands: Operands::new() };
    convert(function, desc, function.operands(inst), to, &mut draft).map(|_| draft)
}

/// The same, or else the instruction as it is.
pub(in crate::passes::fold) fn most_general(function: &Function, inst: Inst) -> Draft {
    more_general(function, inst).unwrap_or_else(|| Draft::of(function, inst))
}

/// The draft with its first two sources in each other's places.
pub(super) fn swapped(function: &Function, draft: &Draft) -> Option<Draft> {
    let (desc, mut swapped) = (function.target().desc(draft.opcode), draft.clone());
    convert(function, desc, &draft.operands, &Conversion::new(desc, desc, Order::Swapped), &mut swapped)
        .map(|_| swapped)
}

struct Converted {
    /// A virtual mask result that the new opcode has no operand for.
    mask: Option<RegOperand>,
}

/// Fills `draft` with the operands in a twin's slots. `None` if something that matters has no place there.
fn convert(function: &Function, old: Desc, from: &[Operand], to: &Conversion, draft: &mut Draft) -> Option<Converted> {
    let (target, new) = (function.target(), function.target().desc(to.opcode));
    let (explicit, implicit) = from.split_at(old.slots().len());
    if to.order == Order::Swapped && !may_swap(old, explicit) {
        return None;
    }
    let carry = target.roles().carry;
    let implied_carry = |is_def: bool| {
        let mut regs = implicit.iter().filter_map(Operand::as_reg);
        let found = regs.find(|reg| reg.physical() == carry && reg.is_def() == is_def);
        found.map(|reg| Operand::Reg(RegOperand { flags: reg.flags - RegFlags::IMPLICIT, ..*reg }))
    };
    draft.reset(new);
    let (slots, implied) = draft.operands.split_at_mut(to.sources.len());
    for (slot, source) in slots.iter_mut().zip(&to.sources) {
        match *source {
            SlotSource::Slot(position) => *slot = explicit[usize::from(position)],
            SlotSource::RegisterIn(position) => *slot = Operand::Reg(*explicit[usize::from(position)].as_reg()?),
            SlotSource::Zero => {}
            SlotSource::Carry { is_def } => *slot = implied_carry(is_def)?,
        }
    }
    implied.iter_mut().zip(implicit_operands(target, to.opcode)).for_each(|(slot, operand)| *slot = operand);

    let mut merge = |reg: &RegOperand| {
        let mut own = implied.iter_mut().filter_map(Operand::as_reg_mut);
        own.find(|own| own.reg == reg.reg && own.is_def() == reg.is_def()).map(|own| own.flags |= reg.flags)
    };
    let mut mask = None;
    for operand in to.dropped.iter().map(|&position| &explicit[usize::from(position)]).filter(|it| !it.is_zero()) {
        let mut reg = *operand.as_reg()?;
        if reg.is_def() && reg.vreg().is_some() && function.banks(reg.reg) == Banks::SCALAR {
            mask = Some(reg);
            reg = RegOperand::new(Reg::Physical(carry?), reg.sub, RegFlags::DEF);
        }
        merge(&reg)?;
    }
    for reg in implicit.iter().filter_map(Operand::as_reg).filter(|reg| reg.flags != RegFlags::IMPLICIT) {
        merge(reg);
    }
    draft.mark_early_clobbers(new);
    Some(Converted { mask })
}

/// Fields without a role may speak of sources by position, and so may one modifier bit.
fn may_swap(desc: Desc, explicit: &[Operand]) -> bool {
    let has_both = desc.position(Role::Src0Modifiers).is_some() == desc.position(Role::Src1Modifiers).is_some();
    let is_harmless = |position: usize| {
        let is_at = |role| desc.position(role) == Some(position);
        if is_at(Role::Src0Modifiers) || is_at(Role::Src1Modifiers) {
            desc.is(OpcodeFlags::PACKED_MODIFIERS)
                || explicit[position].as_imm().unwrap_or(0) & modifiers::OP_SEL_HI == 0
        } else {
            [Role::Clamp, Role::Omod, Role::Src2Modifiers].into_iter().any(is_at)
        }
    };
    has_both && desc.fields().all(|position| explicit[position].is_zero() || is_harmless(position))
}
