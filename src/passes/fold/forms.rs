//! The forms that one operation can take: its twins, with the sources in either order.

use smallvec::SmallVec;

use super::LiveFlags;
use crate::legality::Encoding;
use crate::mir::{Function, Inst, Operand, Operands, Place, Reg, RegFlags, RegOperand, implicit_operands, modifiers};
use crate::passes::Rule;
use crate::passes::draft::Draft;
use crate::passes::editor::Editor;
use crate::passes::flags::Flags;
use crate::target::{Banks, Desc, Element, Opcode, OpcodeFlags, Role, Takes, Target};

/// Of the first two sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    Kept,
    Swapped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Literal {
    Unchanged,
    Added,
}

#[derive(Clone, Debug)]
pub(super) struct Form {
    pub draft: Draft,
    pub encoding: Encoding,
    pub order: Order,
    /// The mask result that this form leaves in the carry register.
    pub mask_copy: Option<RegOperand>,
}

impl Form {
    pub fn commit(&self, editor: &mut Editor, inst: Inst) {
        let (old, new) = (editor.function.desc(inst), editor.function.target().desc(self.draft.opcode));
        let is_tied = |desc: Desc| desc.slots().iter().any(|slot| slot.tied.is_some());
        let has_embedded = new.slots().iter().any(|slot| slot.takes == Takes::Embedded);
        let rule = match (old.is(OpcodeFlags::LONG), new.is(OpcodeFlags::LONG)) {
            _ if self.draft.opcode == editor.function.opcode(inst) => None,
            _ if has_embedded => Some(Rule::EmbeddedLiteral),
            _ if is_tied(old) && !is_tied(new) => Some(Rule::Untie),
            (true, false) => Some(Rule::Shrink),
            (false, true) => Some(Rule::Promote),
            _ => None,
        };
        rule.into_iter()
            .chain((self.order == Order::Swapped).then_some(Rule::Commute))
            .for_each(|rule| editor.report.fired(rule));
        editor.rewrite(inst, &self.draft, &self.encoding);
        if let Some((mask, carry)) = self.mask_copy.zip(editor.function.target().roles().carry) {
            let copy = Draft::copy(Operand::Reg(mask), Operand::physical(carry, RegFlags::KILLED));
            editor.insert(Place::After(inst), &copy, &Encoding::default(), inst);
        }
    }
}

/// The forms that the CPU has, each with the order of its sources relative to one opcode.
pub(super) struct Family {
    members: SmallVec<[(Opcode, Order, OpcodeFlags); 8]>,
    pub has_short: bool,
    pub commutes: bool,
}

impl Family {
    /// Of `opcode`, with those that promise all that the instruction's `own` opcode does.
    #[inline]
    pub fn of(target: &Target, opcode: Opcode, own: Opcode) -> Self {
        let mut family = Self { members: SmallVec::new(), has_short: false, commutes: false };
        let is_symmetric = target.flags(opcode).contains(OpcodeFlags::SYMMETRIC);
        let twins = target.twins(opcode).filter(|twin| target.desc(twin.opcode).is_creatable());
        for (opcode, swapped) in [(opcode, false)].into_iter().chain(twins.map(|twin| (twin.opcode, twin.swapped))) {
            let flags = target.flags(opcode);
            if !flags.contains(target.flags(own) & OpcodeFlags::ZEROES_HIGH_HALF) {
                continue;
            }
            for order in [Order::Kept, Order::Swapped] {
                if is_symmetric || swapped == (order == Order::Swapped) {
                    family.commutes |= order == Order::Swapped;
                    // A long form takes the same in both places.
                    if order == Order::Kept || !flags.contains(OpcodeFlags::LONG) {
                        family.members.push((opcode, order, flags));
                    }
                }
            }
            family.has_short |= flags.contains(OpcodeFlags::SHORT);
        }
        family
    }

    /// The first legal form of `draft`, which stands for `inst`. The instruction's own opcode comes first, then
    /// long forms. `literal` says whether the draft has one that the instruction lacks.
    pub fn first_legal(
        &self,
        editor: &Editor,
        live: &LiveFlags,
        inst: Inst,
        draft: &Draft,
        literal: Literal,
    ) -> Option<Form> {
        let (function, own) = (&*editor.function, editor.function.opcode(inst));
        let (target, desc) = (function.target(), function.target().desc(draft.opcode));
        let sources = Role::SOURCES.map(|role| Some(&draft.operands[desc.position(role)?]));
        // A later pass shrinks what it can, but makes a form with an embedded addend only in some cases.
        let prefers_short = literal == Literal::Added && sources[2].is_some_and(|addend| addend.as_imm().is_some());
        let bars_long = literal == Literal::Added && !target.limits().long_literal;
        let rank = |opcode: Opcode, flags: OpcodeFlags| match (
            flags.contains(OpcodeFlags::SHORT) == prefers_short,
            opcode == own,
        ) {
            (true, true) => 0,
            (true, false) => 1 + u8::from(!prefers_short),
            (false, true) => 1 + u8::from(prefers_short),
            (false, false) => 3,
        };
        let mut members: SmallVec<[(u8, Opcode, Order); 8]> = SmallVec::new();
        for &(opcode, order, flags) in &self.members {
            if if flags.contains(OpcodeFlags::LONG) {
                !bars_long
            } else {
                may_fit(function, target.desc(opcode), order, sources)
            } {
                members.push((rank(opcode, flags), opcode, order));
            }
        }
        members.sort_by_key(|member| member.0);
        members.into_iter().find_map(|(_, opcode, order)| {
            let Converted { mut draft, mask } = match (opcode, order) == (draft.opcode, Order::Kept) {
                true => Converted { draft: draft.clone(), mask: None },
                false => convert(function, draft, opcode, order)?,
            };
            if opcode != own && (!target.desc(opcode).is_creatable() || ties_a_live_value(editor, inst, &draft)) {
                return None;
            }
            // An embedded literal has no relocation, and frame lowering expects a number there.
            let mut slots = target.desc(opcode).slots().iter().zip(&draft.operands);
            if slots.any(|(slot, operand)| slot.takes == Takes::Embedded && operand.as_imm().is_none()) {
                return None;
            }
            let encoding = draft.check(function).ok()?;
            if mask.is_some() && live.after(function, inst).contains(Flags::CARRY) {
                return None;
            }
            let is_read = |mask: &RegOperand| {
                mask.vreg().is_some_and(|vreg| editor.uses.count(vreg) > 0 || function.regs[vreg].tracked)
            };
            if mask.is_some_and(|mask| !is_read(&mask)) {
                let implicit = draft.operands.iter_mut().filter(|operand| operand.is_implicit());
                implicit
                    .filter_map(Operand::as_reg_mut)
                    .filter(|reg| reg.is_def())
                    .for_each(|reg| reg.flags |= RegFlags::DEAD);
            }
            Some(Form { draft, encoding, order, mask_copy: mask.filter(is_read) })
        })
    }
}

/// A quick test of whether each source is of a kind that its slot in the opcode takes.
#[inline]
fn may_fit(function: &Function, desc: Desc, order: Order, mut sources: [Option<&Operand>; 3]) -> bool {
    if order == Order::Swapped {
        sources.swap(0, 1);
    }
    sources.into_iter().zip(Role::SOURCES).all(|(source, role)| match (source, desc.position(role)) {
        (Some(Operand::Reg(reg)), None) => reg.physical().is_some(),
        (Some(Operand::Reg(reg)), Some(position)) => desc
            .class(position)
            .is_some_and(|class| function.target().class(class).banks.intersects(function.banks(reg.reg))),
        (Some(Operand::Imm(_)), Some(position)) => desc.slots()[position].takes != Takes::Register,
        _ => true,
    })
}

/// Whether the draft ties a source that `inst` doesn't, and that may live on and so need a copy.
fn ties_a_live_value(editor: &Editor, inst: Inst, draft: &Draft) -> bool {
    let function = &*editor.function;
    let tied = |desc: Desc| desc.slots().iter().position(|slot| slot.tied.is_some());
    let Some(position) = tied(function.target().desc(draft.opcode)).filter(|_| tied(function.desc(inst)).is_none())
    else {
        return false;
    };
    let dies_here = |vreg| {
        editor.uses.count(vreg) == 1
            && editor.uses.def(vreg).and_then(|def| function.block_of(def)) == function.block_of(inst)
    };
    !draft.operands[position].as_reg().is_some_and(|reg| reg.sub.is_whole() && reg.vreg().is_some_and(dies_here))
}

/// The instruction in the twin that says most about its sources: their types and their modifiers.
pub(super) fn most_general(function: &Function, inst: Inst) -> Draft {
    let (target, draft) = (function.target(), Draft::of(function, inst));
    let detail = |opcode: Opcode| {
        let desc = target.desc(opcode);
        let typed = desc.slots().iter().filter(|slot| slot.element.is_some() && slot.tied.is_none()).count();
        (desc.is(OpcodeFlags::LONG), typed)
    };
    let keeps_facts =
        |opcode| target.flags(opcode).contains(target.flags(draft.opcode) & OpcodeFlags::ZEROES_HIGH_HALF);
    let twins =
        target.twins(draft.opcode).filter(|twin| !twin.swapped && keeps_facts(twin.opcode)).map(|twin| twin.opcode);
    let best = twins.max_by_key(|&opcode| detail(opcode)).filter(|&opcode| detail(opcode) > detail(draft.opcode));
    best.and_then(|opcode| convert(function, &draft, opcode, Order::Kept)).map_or(draft, |converted| converted.draft)
}

pub(super) struct Converted {
    pub draft: Draft,
    /// A virtual mask result that the new opcode has no operand for.
    pub mask: Option<RegOperand>,
}

/// Moves operands to a twin's slots by their names. `None` if something that matters has no place there.
pub(super) fn convert(function: &Function, from: &Draft, to: Opcode, order: Order) -> Option<Converted> {
    let target = function.target();
    let (old, new) = (target.desc(from.opcode), target.desc(to));
    let (explicit, implicit) = from.operands.split_at(old.slots().len());
    let carry = target.roles().carry;
    let implied_carry = |kind: RegFlags| {
        let found = implicit
            .iter()
            .filter_map(Operand::as_reg)
            .find(|reg| reg.physical() == carry && reg.flags & RegFlags::DEF == kind);
        found.map(|reg| Operand::Reg(RegOperand { flags: reg.flags - RegFlags::IMPLICIT, ..*reg }))
    };
    let mut placed = 0_u64;
    let mut operands = Operands::new();
    for (position, slot) in new.slots().iter().enumerate() {
        let source = match swapped_role(new, position).filter(|_| order == Order::Swapped) {
            Some(role) => old.position(role),
            None if from.opcode == to => Some(position),
            None => old.slots().iter().position(|other| other.name == slot.name && slot.name != 0),
        };
        operands.push(match source {
            Some(source) => {
                placed |= 1 << source;
                let is_register = explicit[source].as_reg().is_some();
                let fits =
                    is_register || slot.takes == Takes::Field || read_alike(old.slots()[source].element, slot.element);
                fits.then_some(explicit[source])?
            }
            None if slot.takes == Takes::Field => Operand::Imm(0),
            None => implied_carry(if position < new.def_count() { RegFlags::DEF } else { RegFlags::empty() })?,
        });
    }

    operands.extend(implicit_operands(target, to));
    let mut mask = None;
    let left_over =
        (0..explicit.len()).filter(|position| placed & 1 << position == 0).map(|position| &explicit[position]);
    for operand in left_over.filter(|&operand| *operand != Operand::Imm(0)).chain(implicit) {
        let mut reg = *operand.as_reg()?;
        if reg.is_def() && reg.vreg().is_some() && function.banks(reg.reg) == Banks::SCALAR {
            mask = Some(reg);
            reg = RegOperand::new(Reg::Physical(carry?), reg.sub, RegFlags::DEF);
        }
        let mut own = operands[new.slots().len()..].iter_mut().filter_map(Operand::as_reg_mut);
        match own.find(|own| own.reg == reg.reg && own.is_def() == reg.is_def()) {
            Some(own) => own.flags |= reg.flags,
            None if operand.is_implicit() => {}
            None => return None,
        }
    }
    if order == Order::Swapped && !may_swap(old, explicit) {
        return None;
    }
    let mut draft = Draft { opcode: to, operands };
    draft.mark_early_clobbers(target);
    Some(Converted { draft, mask })
}

/// The role whose operand comes to this position when the first two sources trade places.
#[inline]
fn swapped_role(desc: Desc, position: usize) -> Option<Role> {
    let pairs = [(Role::Src0, Role::Src1), (Role::Src0Modifiers, Role::Src1Modifiers)];
    let at = |role| desc.position(role) == Some(position);
    pairs.into_iter().find_map(|(first, second)| at(first).then_some(second).or(at(second).then_some(first)))
}

/// Fields without a role may speak of sources by position, and so may one modifier bit.
fn may_swap(desc: Desc, explicit: &[Operand]) -> bool {
    let value = |role| desc.position(role).and_then(|position| explicit[position].as_imm()).unwrap_or(0);
    let selects_result_half = !desc.is(OpcodeFlags::PACKED_MODIFIERS)
        && (value(Role::Src0Modifiers) | value(Role::Src1Modifiers)) & modifiers::OP_SEL_HI != 0;
    let known = [Role::Clamp, Role::Omod].into_iter().chain(Role::MODIFIERS).filter_map(|role| desc.position(role));
    let known = known.fold(0_u64, |positions, position| positions | 1 << position);
    let is_set =
        |position: usize| desc.slots()[position].takes == Takes::Field && explicit[position] != Operand::Imm(0);
    let has_both = desc.position(Role::Src0Modifiers).is_some() == desc.position(Role::Src1Modifiers).is_some();
    has_both
        && !selects_result_half
        && !(0..explicit.len()).any(|position| known & 1 << position == 0 && is_set(position))
}

/// Whether one number gives the same bits in slots of both types. A slot without a type judges nothing.
fn read_alike(old: Option<Element>, new: Option<Element>) -> bool {
    old.zip(new).is_none_or(|(old, new)| {
        old == new || (old.bits() == 32 && new.bits() == 32 && !old.is_packed() && !new.is_packed())
    })
}
