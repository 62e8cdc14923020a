//! A dot product that is tied to its addend needs a move to start at a constant. Its untied twin needs none.

use super::Rewrite;
use crate::edit::{Draft, Rule, Transaction};
use crate::legality::plain_modifiers;
use crate::mir::{Inst, InstFlags, Operand};
use crate::passes::fold::{Attempt, Context, Skip, Stage, emit};
use crate::target::{Bank, Desc, Relation, Role};

const UNTIED_DOT: Rule = Rule::Named("untied-dot");

pub(super) const REWRITE: Rewrite = Rewrite {
    rules: &[UNTIED_DOT],
    stage: Stage::Combine,
    applies_to: |desc| desc.twin(Relation::Untied).is_some(),
    looks_through: 1,
    looks_at_users: false,
    run,
};

fn run(context: &mut Context) -> Attempt {
    let target = context.editor.target().clone();
    let twin = target.desc(context.editor.function().desc(context.inst).twin(Relation::Untied).ok_or(Skip::NoMatch)?);
    let sources = sources(context, twin).ok_or(Skip::NoMatch)?;
    let mut edit = context.editor.transaction();
    untie(&mut edit, context.inst, twin, sources).ok_or(Skip::NoMatch)?;
    Ok(edit.commit(&[UNTIED_DOT])?)
}

fn sources(context: &Context, twin: Desc) -> Option<[Operand; 3]> {
    let editor = &*context.editor;
    let limits = editor.target().limits();
    let [a, b, mut addend] = Role::SOURCES.map(|role| context.operand(context.inst, role));
    let number = context.constant(&addend?).map(|number| i64::from(number as i32));
    if let Some(number) =
        number.filter(|number| (limits.inline_integers[0]..=limits.inline_integers[1]).contains(number))
    {
        addend = Some(Operand::Imm(number));
    } else {
        // Where another opcode has to wait for the result of a dot product, a chain keeps to one.
        let previous = editor.uses().def(addend?.vreg()?)?;
        if limits.dot_wait_states == 0 || editor.function().opcode(previous) != twin.opcode {
            return None;
        }
    }
    twin.is_creatable().then_some([a?, b?, addend?])
}

fn untie(edit: &mut Transaction, inst: Inst, twin: Desc, mut sources: [Operand; 3]) -> Option<()> {
    if let Some(number) = sources[0].as_imm() {
        sources[0] = emit::constant_word(edit, inst, Bank::Scalar, number as u32)?;
    }
    let mut draft = Draft::new(edit.target(), twin.opcode, &edit.function().operands(inst)[..1], &sources)?;
    for role in Role::MODIFIERS {
        draft.operands[twin.position(role)?] = Operand::Imm(plain_modifiers(twin));
    }
    let new = draft.judge(edit.function()).ok()?;
    edit.replace_inst(inst, new, InstFlags::all());
    Some(())
}
