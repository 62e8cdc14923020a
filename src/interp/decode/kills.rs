//! How a pixel shader gives up lanes.
//!
//! A killed lane stops for good. A demoted one has no more side effects, but helps the rest of its quad for as long as
//! that needs derivatives. The shader ends when no real lane is left.

use super::modes::WHOLE_QUADS;
use super::{Decoder, Instruction, plain};
use crate::Function;
use crate::interp::program::{Compute, Flag, MicroOp, Place, Source};
use crate::interp::semantics::{self, Kernel, Name};

const OPCODES: [&str; 8] = [
    "SI_KILL_I1_PSEUDO",
    "SI_KILL_I1_TERMINATOR",
    "SI_KILL_F32_COND_IMM_PSEUDO",
    "SI_KILL_F32_COND_IMM_TERMINATOR",
    "SI_DEMOTE_I1",
    "SI_EARLY_TERMINATE_SCC0",
    "SI_LIVE_MASK",
    "SI_PS_LIVE",
];

/// The ordered compares, by the low three bits of LLVM's condition code: those for equal, greater and less.
const ORDERED_COMPARES: [&str; 8] = ["F", "EQ", "GT", "GE", "LT", "LE", "LG", "O"];
/// The bit of a condition code that makes it hold for a NaN.
const UNORDERED: i64 = 8;

pub(super) fn is_modelled(opcode: &str) -> bool {
    OPCODES.contains(&opcode)
}

pub(super) fn has_kills(function: &Function) -> bool {
    function.all_insts().any(|inst| is_modelled(function.target().opcode_name(function.opcode(inst))))
}

impl Decoder<'_> {
    pub(super) fn kill(&mut self, inst: Instruction) {
        let Some(real) = self.real_lanes else { return self.emit(MicroOp::Unsupported) };
        let exec = self.layout.exec;
        let opcode = self.target.opcode_name(inst.opcode);
        let lost = match opcode {
            "SI_EARLY_TERMINATE_SCC0" => return self.emit(MicroOp::ReturnIfZero(self.layout.condition.into())),
            "SI_LIVE_MASK" | "SI_PS_LIVE" => {
                return self.emit(MicroOp::Move(self.place(&inst.operands[0]), real.into()));
            }
            _ if opcode.contains("F32") => self.lanes_that_fail_compare(inst),
            _ => {
                // The second operand is the value of the condition that gives a lane up.
                let kernel = if inst.immediate(Some(1)) == 0 { Kernel::AND_NOT } else { Kernel::AND };
                let condition = match inst.operands[0].as_imm() {
                    Some(number) => Source::constant(if number == 0 { 0 } else { u64::MAX }),
                    None => self.source(inst, 0),
                };
                let lost = self.layout.like(exec);
                self.apply(kernel, lost, &[exec.into(), condition]);
                lost
            }
        };
        self.apply(Kernel::AND_NOT, real, &[real.into(), lost.into()]);
        self.emit(MicroOp::ReturnIfZero(real.into()));
        if opcode == "SI_DEMOTE_I1" && self.modes.needs_helpers_at(inst.id) {
            let quads = self.layout.like(exec);
            self.apply(WHOLE_QUADS, quads, &[real.into()]);
            self.apply(Kernel::AND, exec, &[exec.into(), quads.into()]);
        } else {
            self.apply(Kernel::AND_NOT, exec, &[exec.into(), lost.into()]);
        }
        self.emit(MicroOp::ExecChanged);
    }

    /// The operands are a float, the bits of another, and the condition under which a lane stays.
    fn lanes_that_fail_compare(&mut self, inst: Instruction) -> Place {
        let exec = self.layout.exec;
        let code = inst.immediate(Some(2));
        let is_unordered = code & UNORDERED != 0;
        // An unordered compare is the opposite of the ordered one for the other outcomes.
        let outcomes = if is_unordered { !code & 7 } else { code & 7 };
        let name = Name::parse(&format!("V_CMP_{}_F32", ORDERED_COMPARES[outcomes as usize]));
        let kernel = semantics::kernel(&name).expect("every ordered compare is modelled");
        let sources = [self.source(inst, 0), Source::constant(u64::from(inst.immediate(Some(1)) as u32))];
        let holds = self.layout.like(exec);
        self.emit(MicroOp::Compute(Box::new(Compute {
            result_type: name.result_type(),
            source_type: name.source_type(),
            result: None,
            flag_out: Some(Flag::PerLane(holds)),
            ..plain(kernel, holds, &sources)
        })));
        let lost = self.layout.like(exec);
        self.apply(if is_unordered { Kernel::AND } else { Kernel::AND_NOT }, lost, &[exec.into(), holds.into()]);
        lost
    }
}
