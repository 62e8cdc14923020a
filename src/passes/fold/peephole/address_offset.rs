//! Moves a constant that is added to an address into the instruction's offset.

use super::Rewrite;
use crate::edit::{Draft, Rule};
use crate::expr::Op;
use crate::mir::{Inst, InstFlags, Operand, RegFlags, VReg, has_blank_fields};
use crate::passes::fold::outcome::{Code, Reason};
use crate::passes::fold::{Attempt, Context, Skip, Stage};
use crate::target::{OpcodeFlags, Role};

const ADDRESS_OFFSET: Rule = Rule::Named("address-offset");

pub(super) const REWRITE: Rewrite = Rewrite {
    rules: &[ADDRESS_OFFSET],
    stage: Stage::Combine,
    applies_to: |desc| desc.is(OpcodeFlags::BYTE_OFFSET),
    looks_through: 1,
    looks_at_users: false,
    run,
};

/// An address that is a register plus a constant.
struct Sum {
    result: VReg,
    producer: Inst,
    base: Operand,
    addend: i64,
}

fn run(context: &mut Context) -> Attempt {
    let function = context.editor.function();
    let (_, desc, operands) = function.contents(context.inst);
    let address = desc.def_count();
    let offset = desc.position(Role::Offset).ok_or(Skip::NoMatch)?;
    let sum = sum(context, &operands[address]).ok_or(Skip::NoMatch)?;
    let own = desc.read_field(offset, operands[offset].as_imm().ok_or(Skip::NoMatch)?);
    let total = own.saturating_add(sum.addend);

    let refuse = |code, text| Err(Reason::new(code, text).against(ADDRESS_OFFSET, sum.producer));
    if own < 0 || sum.addend < 0 || total > function.target().limits().byte_offset.into() {
        return refuse(Code::Encoding, "the sum does not fit the offset");
    }
    if !function.inst(sum.producer).flags.contains(InstFlags::NO_UNSIGNED_WRAP) {
        return refuse(Code::Condition, "the add may wrap, since it lacks `nuw`");
    }
    if !context.editor.has_only_uses(sum.result, 1) || context.editor.needs_other_results(sum.producer) {
        return refuse(Code::OtherUses, "the add has other uses");
    }
    let mut draft = Draft::of(function, context.inst);
    draft.operands[address] = sum.base;
    draft.operands[offset] = Operand::Imm(total);
    let Ok(new) = draft.judge(function) else {
        return refuse(Code::NeedsRegister, "the base cannot be an address");
    };
    Ok(context.editor.reencode(context.inst, new, &[ADDRESS_OFFSET])?)
}

/// The add has to be in the same block and under the same exec.
fn sum(context: &Context, address: &Operand) -> Option<Sum> {
    let (result, read) = address.as_virtual()?;
    let entry = context.values.map.get(result)?;
    if !read.sub.is_whole() || read.is(RegFlags::UNDEF) || entry.op != Some(Op::Add) || entry.site != context.site {
        return None;
    }
    let producer = context.editor.uses().def(result)?;
    let (_, desc, operands) = context.editor.function().contents(producer);
    if !desc.is(OpcodeFlags::VECTOR) || !desc.meaning()?.is_one_operation() || !has_blank_fields(desc, operands) {
        return None;
    }
    let first = operands[desc.position(Role::Src0)?];
    let second = operands[desc.position(Role::Src1)?];
    for (base, other) in [(first, second), (second, first)] {
        if base.vreg().is_some()
            && let Some(addend) = context.constant(&other)
        {
            return Some(Sum { result, producer, base, addend: (addend as i32).into() });
        }
    }
    None
}
