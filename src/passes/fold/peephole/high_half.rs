//! Lets an instruction that reads only the low half of a source take a high half in place, without the shift by 16.
//!
//! The shift may stand before a select with a constant, as where a float is rounded to bf16.

use super::Rewrite;
use crate::edit::{Draft, Rule, Transaction};
use crate::expr::Op;
use crate::mir::modifiers::{OP_SEL, OP_SEL_HI};
use crate::mir::{Inst, InstFlags, Operand, has_blank_fields};
use crate::passes::fold::{Attempt, Context, Skip, Stage, emit};
use crate::target::{Bank, Desc, Opcode, OpcodeFlags, Relation, Role, WORD};

const HIGH_HALF: Rule = Rule::Named("high-half");

pub(super) const REWRITE: Rewrite =
    Rewrite { rules: &[HIGH_HALF], stage: Stage::Combine, applies_to, looks_through: 2, looks_at_users: false, run };

/// A source whose low half is the high half of another value.
enum Shifted {
    Word(Operand),
    /// The arms, in the order of the sources.
    Select(Inst, [Arm; 2]),
}

#[derive(Clone, Copy)]
enum Arm {
    Word(Operand),
    Constant(u32),
}

/// What changes in the reader besides the source.
enum Change {
    Opcode(Opcode),
    Modifiers(usize, i64),
    Selector(usize, u32),
}

fn applies_to(desc: Desc) -> bool {
    desc.op == Some(Op::Perm) || desc.is(OpcodeFlags::SELECTS_HALVES) || desc.twin(Relation::StoresHighHalf).is_some()
}

fn run(context: &mut Context) -> Attempt {
    let inst = context.inst;
    if !context.values.analyses.may_recompute(inst) {
        return Err(Skip::NoMatch);
    }
    for position in context.editor.function().desc(inst).source_positions() {
        let Some(shifted) = shifted(context, &context.editor.function().operands(inst)[position]) else { continue };
        let Some(change) = change(context, position) else { continue };
        let mut edit = context.editor.transaction();
        if rewrite(&mut edit, inst, position, &shifted, change).is_some() {
            return Ok(edit.commit(&[HIGH_HALF])?);
        }
    }
    Err(Skip::NoMatch)
}

fn shifted(context: &Context, source: &Operand) -> Option<Shifted> {
    let def = context.local_producer(source)?;
    let (_, desc, operands) = context.editor.function().contents(def);
    if desc.op != Some(Op::Select) {
        return shifted_word(context, def).map(Shifted::Word);
    }
    let mask = context.operand(def, Role::Src2);
    if !desc.is_on_vector_words() || !has_blank_fields(desc, operands) || mask.is_none() {
        return None;
    }
    let arm = |role| {
        let operand = context.operand(def, role)?;
        match context.constant(&operand) {
            Some(number) => Some(Arm::Constant((number as u32) << 16)),
            None => shifted_word(context, context.local_producer(&operand)?).map(Arm::Word),
        }
    };
    let arms = [arm(Role::Src0)?, arm(Role::Src1)?];
    arms.iter().any(|arm| matches!(arm, Arm::Word(_))).then_some(Shifted::Select(def, arms))
}

fn shifted_word(context: &Context, shift: Inst) -> Option<Operand> {
    let desc = context.editor.function().desc(shift);
    if !matches!(desc.op, Some(Op::Lshr | Op::Ashr)) || !desc.is_on_vector_words() {
        return None;
    }
    let [word, count] = context.operands_of_operation(shift)?;
    (context.constant(&count)? % 32 == 16 && word.vreg().is_some()).then_some(word)
}

/// `None` unless the instruction reads just the low half of this source, and could read the high one.
fn change(context: &Context, position: usize) -> Option<Change> {
    let function = context.editor.function();
    let (data, desc, operands) = function.contents(context.inst);
    if let Some(twin) = desc.twin(Relation::StoresHighHalf) {
        let is_data = matches!(desc.slot_name(position), "vdata" | "data0");
        let is_possible = is_data && data.memory.are_plain() && function.target().desc(twin).is_creatable();
        return is_possible.then_some(Change::Opcode(twin));
    }
    if desc.op != Some(Op::Perm) {
        let modifiers = desc.modifiers_of(position)?;
        let bits = operands[modifiers].as_imm()?;
        return (bits & (OP_SEL | OP_SEL_HI) == 0).then_some(Change::Modifiers(modifiers, bits | OP_SEL));
    }
    let (first_byte, first_sign) = match desc.slots()[position].source? {
        0 => (4, 10),
        1 => (0, 8),
        _ => return None,
    };
    let place = desc.position(Role::Src2)?;
    let mut selectors = (context.constant(&operands[place])? as u32).to_le_bytes();
    for selector in &mut selectors {
        *selector += match (selector.wrapping_sub(first_byte), selector.wrapping_sub(first_sign)) {
            (0 | 1, _) => 2,
            (_, 0) => 1,
            (2 | 3, _) | (_, 1) => return None,
            _ => 0,
        };
    }
    Some(Change::Selector(place, u32::from_le_bytes(selectors)))
}

fn rewrite(edit: &mut Transaction, reader: Inst, position: usize, shifted: &Shifted, change: Change) -> Option<()> {
    let mut draft = Draft::of(edit.function(), reader);
    match change {
        Change::Opcode(twin) => draft.opcode = twin,
        Change::Modifiers(place, bits) => draft.operands[place] = Operand::Imm(bits),
        Change::Selector(place, bytes) => {
            draft.operands[place] = emit::constant_word(edit, reader, Bank::Scalar, bytes)?
        }
    }
    draft.operands[position] = match *shifted {
        Shifted::Word(word) => word,
        Shifted::Select(select, arms) => unshifted_select(edit, select, arms)?,
    };
    let new = draft.judge(edit.function()).ok()?;
    edit.replace_inst(reader, new, InstFlags::all());
    Some(())
}

fn unshifted_select(edit: &mut Transaction, select: Inst, arms: [Arm; 2]) -> Option<Operand> {
    // Where the mask takes the only place on the bus, a constant needs a vector register.
    let bank = if edit.target().limits().constant_bus > 1 { Bank::Scalar } else { Bank::Vector };
    let mut draft = Draft::of(edit.function(), select);
    for (arm, role) in arms.into_iter().zip(Role::SOURCES) {
        draft.operands[edit.function().desc(select).position(role)?] = match arm {
            Arm::Word(word) => word,
            Arm::Constant(number) => emit::constant_word(edit, select, bank, number)?,
        };
    }
    emit::value(edit, select, (Bank::Vector, WORD), |_, result| {
        draft.operands[0] = result;
        Some(draft)
    })
}
