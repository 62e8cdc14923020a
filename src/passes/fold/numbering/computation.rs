//! Which instructions value numbering takes.

use crate::analysis::Site;
use crate::edit::Editor;
use crate::mir::{Function, Inst, Reg, RegFlags, VReg};
use crate::passes::fold::values::Values;
use crate::target::{Banks, Opcode, OpcodeFlags};

const IMPURE: OpcodeFlags = OpcodeFlags::MAY_STORE
    .union(OpcodeFlags::SIDE_EFFECTS)
    .union(OpcodeFlags::CALL)
    .union(OpcodeFlags::TERMINATOR)
    .union(OpcodeFlags::META)
    .union(OpcodeFlags::WIDENS_EXEC);

/// An instruction whose results depend on nothing but its operands and on exec.
#[derive(Clone, Copy)]
pub(super) struct Computation {
    pub inst: Inst,
    pub site: Site,
    pub result: VReg,
    pub lanes: Dependence,
}

/// What the active lanes have to do with an instruction's results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Dependence {
    None,
    /// Each active lane computes a value of its own.
    PerLane,
    /// Which lanes are active shows in a result, as in the mask of a compare.
    OnExec,
}

/// The first result, unless the opcode alone rules the instruction out.
pub(super) fn numbered_result(function: &Function, inst: Inst) -> Option<VReg> {
    let (data, desc, operands) = function.contents(inst);
    let is_numbered = match desc.opcode {
        Opcode::REG_SEQUENCE | Opcode::INSERT_SUBREG => true,
        Opcode::COPY => operands[1].vreg().is_some(),
        opcode if opcode.is_generic() => false,
        _ => !desc.is(IMPURE) && (!desc.is(OpcodeFlags::MAY_LOAD) || data.memory.are_constant()),
    };
    if is_numbered { operands.first()?.defined_vreg() } else { None }
}

impl Computation {
    pub fn of(editor: &Editor, values: &Values, inst: Inst) -> Option<Self> {
        let function = editor.function();
        let site = values.site(editor, inst)?;
        let result = numbered_result(function, inst)?;
        let (_, desc, operands) = function.contents(inst);
        let has_sources = operands[desc.def_count()..].iter().any(|operand| !operand.is_implicit());
        if !has_sources || !values.analyses.may_remove(function, inst) || function.may_trap(inst) {
            return None;
        }

        let roles = function.target().roles();
        let mut lanes =
            if function.regs[result].banks() == Banks::SCALAR { Dependence::None } else { Dependence::PerLane };
        let mut has_scalar_result = false;
        for (position, operand) in operands.iter().enumerate() {
            let Some(reg) = operand.as_reg() else { continue };
            match reg.reg {
                Reg::Virtual(vreg) if reg.is_def() => {
                    // Only a register that the map has may be looked through.
                    let is_scalar = values.map.get(vreg)?.banks == Banks::SCALAR;
                    has_scalar_result |= is_scalar && (position == 0 || editor.is_read(inst, reg));
                }
                Reg::Virtual(vreg) if reg.is(RegFlags::UNDEF) || function.regs[vreg].has_flags() => return None,
                Reg::Virtual(_) | Reg::None => {}
                Reg::Physical(_) if reg.is_def() && editor.is_read(inst, reg) => return None,
                Reg::Physical(_) if reg.is_def() => {}
                Reg::Physical(_) if reg.covers(roles.exec) => {
                    lanes = lanes.max(if operand.is_implicit() { Dependence::PerLane } else { Dependence::OnExec });
                }
                Reg::Physical(_) if reg.covers(roles.float_mode) && values.analyses.knows_float_mode(site.block) => {}
                Reg::Physical(read) if function.target().registers().is_constant(read) => {}
                Reg::Physical(_) => return None,
            }
        }
        if desc.is(OpcodeFlags::CROSS_LANE | OpcodeFlags::CONVERGENT)
            || (lanes == Dependence::PerLane && has_scalar_result)
        {
            lanes = Dependence::OnExec;
        }
        Some(Self { inst, site, result, lanes })
    }

    /// Whether it costs no more than a move, so that keeping its result in a register for long gains little.
    pub fn is_cheap(self, function: &Function) -> bool {
        let desc = function.desc(self.inst);
        desc.is_move || desc.opcode.is_copy_like()
    }
}
