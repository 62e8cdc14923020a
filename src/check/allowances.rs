//! What a later stage of a function may change in its form, and what it cannot be trusted to do.

use super::Verdict;
use crate::mir::{Function, Inst, Operand, Place, RegFlags};
use crate::target::OpcodeFlags;

const RETURN_TO_EPILOG: &str = "SI_RETURN_TO_EPILOG";

/// LLVM turns a shader's returns into jumps to the end of its code, where the epilogue follows. This gives the second
/// function a return there, with the registers of the first function's.
pub(crate) fn with_return_restored(before: &Function, after: &Function) -> Option<Function> {
    let opcode = before.target().find_opcode(RETURN_TO_EPILOG)?;
    let returns = before.all_insts().filter(|&inst| before.opcode(inst) == opcode);
    let mut results = returns.map(|inst| before.operands(inst)).max_by_key(|results| results.len())?.to_vec();
    let last = after.blocks().last()?;
    let is_open = after.successors(last).next().is_none() && after.first_terminator(last).is_none();
    let is_physical = |result: &Operand| result.as_reg().is_some_and(|reg| reg.physical().is_some());
    if !is_open || after.has_opcode(RETURN_TO_EPILOG) || !results.iter().all(is_physical) {
        return None;
    }
    for reg in results.iter_mut().filter_map(Operand::as_reg_mut) {
        reg.flags -= RegFlags::UNDEF | RegFlags::KILLED;
    }
    let mut restored = after.clone();
    restored.insert(Place::End(last), opcode, &results);
    Some(restored)
}

/// Objects that share a slot share their address and their first contents too.
pub(super) fn has_merged_stack_objects(before: &Function, after: &Function) -> bool {
    before.has_opcode("LIFETIME_START")
        && !after.has_opcode("LIFETIME_START")
        && after.frame.objects.len() < before.frame.objects.len()
}

/// By the manuals, DPP moves the first source between lanes. Measured on hardware, it moves the second source of a
/// reversed integer subtraction, and before gfx11 that of a reversed shift.
fn is_disputed(function: &Function, inst: Inst) -> bool {
    let target = function.target();
    let name = target.opcode_name(function.opcode(inst));
    let is_subtraction =
        ["V_SUBREV_", "V_SUBBREV_"].iter().any(|start| name.starts_with(start)) && !name.contains("_F");
    let is_shift = ["V_LSHLREV_", "V_LSHRREV_", "V_ASHRREV_"].iter().any(|start| name.starts_with(start));
    function.is(inst, OpcodeFlags::DPP) && (is_subtraction || (is_shift && !target.has_feature("gfx11-insts")))
}

/// The verdict on a second function that is equal by the manuals, if it has come to rely on them where they are in doubt.
pub(super) fn dispute(before: &Function, after: &Function) -> Option<Verdict> {
    if before.all_insts().any(|inst| is_disputed(before, inst)) {
        return None;
    }
    let inst = after.all_insts().find(|&inst| is_disputed(after, inst))?;
    let opcode = after.target().opcode_name(after.opcode(inst));
    Some(Verdict::Undecided(format!(
        "{opcode} moves its first source between lanes by the manuals, but its second by measurements of the hardware"
    )))
}
