//! Checks the flags of register operands, and the numbers in fields, neither of which bears on any fold.

use crate::mir::{Error, Function, Inst, Operand, Reg, RegFlags, RegOperand};
use crate::target::{Desc, OpcodeFlags, Slot, Target};

pub(super) fn check_operands(function: &Function, inst: Inst) -> Result<(), Error> {
    let desc = function.desc(inst);
    let is_open = desc.is(OpcodeFlags::VARIADIC | OpcodeFlags::META);
    for (position, operand) in function.operands(inst).iter().enumerate() {
        let slot = desc.slots().get(position);
        let cause = match (operand, slot) {
            (Operand::Reg(reg), None) if !reg.is(RegFlags::IMPLICIT) && reg.reg != Reg::None && !is_open => {
                Some(format!("{} is an explicit operand too many", function.describe(reg.reg)))
            }
            (Operand::Reg(reg), _) => {
                register_fault(function, reg, slot).map(|fault| format!("{} {fault}", function.describe(reg.reg)))
            }
            (&Operand::Imm(value), Some(_)) => {
                let ranges = ranges_of(function.target(), desc, position);
                let fits = ranges.is_empty() || ranges.iter().any(|&[least, most]| (least..=most).contains(&value));
                if fits {
                    continue;
                }
                Some(format!("{} cannot be {value} on {}", desc.slot_name(position), function.target().cpu()))
            }
            _ => None,
        };
        if let Some(cause) = cause {
            return Err(function.error_at(inst, cause));
        }
    }
    Ok(())
}

fn register_fault(function: &Function, reg: &RegOperand, slot: Option<&Slot>) -> Option<&'static str> {
    let has_members = |class| !function.target().class(class).runs.is_empty();
    let lacks_bank = reg.vreg().and_then(|vreg| function.class(vreg)).is_some_and(|class| !has_members(class));
    if reg.is(RegFlags::DEAD) && !reg.is_def() {
        Some("is read, and only a definition can be `dead`")
    } else if reg.is(RegFlags::KILLED) && reg.is_def() {
        Some("is defined, and only a read can be `killed`")
    } else if reg.is(RegFlags::UNDEF) && reg.is_def() && matches!(reg.reg, Reg::Virtual(_)) && reg.sub.is_whole() {
        Some("is defined whole, and only the definition of a part can be `undef`")
    } else if lacks_bank && slot.and_then(|slot| slot.class).is_some_and(has_members) {
        Some("has no bank yet, and only copies and PHIs take such a register")
    } else {
        None
    }
}

/// The values that the field at the position can hold; any, if there are no ranges.
fn ranges_of<'t>(target: &'t Target, desc: Desc, position: usize) -> &'t [[i64; 2]] {
    let limits = target.limits();
    match desc.slot_name(position) {
        "offset" if desc.is(OpcodeFlags::FLAT) => &limits.flat_offsets,
        "offset" if desc.is(OpcodeFlags::BUFFER) => &limits.buffer_offsets,
        "offset" if desc.is(OpcodeFlags::LOCAL_MEMORY) => &limits.local_offsets,
        "offset" if (0..position).any(|earlier| desc.slot_name(earlier) == "sbase") => &limits.scalar_offsets,
        "offset0" | "offset1" => &limits.local_pair_offsets,
        "dpp_ctrl" => &limits.dpp_controls,
        "dst_sel" | "src0_sel" | "src1_sel" => &limits.sdwa_selections,
        _ => &[],
    }
}
