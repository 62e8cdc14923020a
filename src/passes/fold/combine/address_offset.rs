//! Moves a constant that is added to an address into the instruction's offset.

use super::{Refused, refuse};
use crate::analysis::Site;
use crate::edit::{Draft, Editor, Rule};
use crate::expr::Op;
use crate::mir::{Inst, InstFlags, Operand, RegFlags, VReg, has_blank_fields};
use crate::passes::dead_code::needs_other_results;
use crate::passes::fold::values::{Reader, Values};
use crate::target::{OpcodeFlags, Role};

/// An address that is a register plus a constant.
struct Sum {
    result: VReg,
    producer: Inst,
    base: Operand,
    addend: i64,
}

pub(super) fn fold(editor: &mut Editor, values: &Values, inst: Inst, site: Site) -> Result<(), Refused> {
    let function = &*editor.function;
    let (_, desc, operands) = function.contents(inst);
    let (address, offset) = (desc.def_count(), desc.position(Role::Offset).ok_or(None)?);
    let Sum { result, producer, base, addend } = sum(editor, values, &operands[address], site).ok_or(None)?;
    let refuse = |code, text| refuse(Rule::AddressOffset, producer, code, text);
    let limit = i64::from(function.target().limits().byte_offset);
    let own = desc.read_field(offset, operands[offset].as_imm().ok_or(None)?);
    let total = own.saturating_add(addend);
    if own < 0 || addend < 0 || total > limit {
        return refuse("encoding", "the sum does not fit the offset");
    }
    if !function.inst(producer).flags.contains(InstFlags::NO_UNSIGNED_WRAP) {
        return refuse("condition", "the add may wrap, since it lacks `nuw`");
    }
    if editor.uses.count(result) > 1 || function.regs[result].tracked || needs_other_results(editor, producer) {
        return refuse("other-uses", "the add has other uses");
    }
    let mut draft = Draft::of(function, inst);
    (draft.operands[address], draft.operands[offset]) = (base, Operand::Imm(total));
    let Some(encoding) = draft.encoding(function) else {
        return refuse("needs-register", "the base cannot be an address");
    };
    editor.commit(inst, &draft, &encoding, &[Rule::AddressOffset]).ok_or(None)
}

/// The add has to be in the same block and under the same exec.
fn sum(editor: &Editor, values: &Values, address: &Operand, site: Site) -> Option<Sum> {
    let (result, _) = address.as_virtual().filter(|(_, reg)| reg.sub.is_whole() && !reg.is(RegFlags::UNDEF))?;
    values.map.get(result).filter(|entry| (entry.op, entry.site) == (Some(Op::Add), site))?;
    let producer = editor.uses.def(result)?;
    let (_, desc, operands) = editor.function.contents(producer);
    let is_plain =
        desc.is(OpcodeFlags::VECTOR) && desc.meaning()?.is_one_operation() && has_blank_fields(desc, operands);
    let [first, second] =
        [Role::Src0, Role::Src1].map(|role| Some(operands[desc.position(role)?]).filter(|_| is_plain));
    let with_base = |base: Operand, other: Operand| {
        let in_register = || values.map.source(&editor.uses, &other, Reader::per_lane(site))?.constant();
        let addend = other.as_imm().or_else(|| Some((in_register()? as i32).into()))?;
        base.vreg().map(|_| Sum { result, producer, base, addend })
    };
    with_base(first?, second?).or_else(|| with_base(second?, first?))
}
