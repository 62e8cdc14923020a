//! Pseudo-instructions that act on the wave as a whole: traps, reductions, and the setting of exec on entry.

use super::{Decoder, Instruction};
use crate::interp::hash::{combine, of_text};
use crate::interp::lanes::{ones, signed};
use crate::interp::program::{Effect, MicroOp, Reduction, Source};
use crate::interp::semantics::{Kernel, Name, Type, Unit};
use crate::mir::{Inst, Operand};
use crate::target::Opcode;

/// The trap of `llvm.trap`, from which a wave doesn't come back.
const FATAL_TRAP: i64 = 2;
const REDUCE: &str = "WAVE_REDUCE_";

/// Combines two numbers of the given width.
type Step = fn(u64, u64, u32) -> u64;

pub(super) fn is_modelled(name: &Name) -> bool {
    match (name.unit, &*name.operation) {
        (Unit::Scalar, "TRAP") | (Unit::Other, "ENDPGM_TRAP" | "SIMULATED_TRAP") => true,
        (Unit::Other, operation) => sets_first_lanes(operation) || reduction(name).is_some(),
        _ => false,
    }
}

fn sets_first_lanes(opcode: &str) -> bool {
    matches!(opcode, "SI_INIT_EXEC" | "SI_INIT_EXEC_FROM_INPUT" | "SI_INIT_WHOLE_WAVE")
}

/// A step of a reduction of integers, and whether the first lane's value is negated to start it.
fn reduction(name: &Name) -> Option<(Step, bool)> {
    let is_signed = match name.types.first()? {
        Type::Float(_) => return None,
        ty => matches!(ty, Type::Signed(_)),
    };
    let operation = name.operation.strip_prefix(REDUCE)?;
    let step: Step = match operation {
        "MIN" if is_signed => |a, b, bits| signed(a, bits).min(signed(b, bits)) as u64,
        "MAX" if is_signed => |a, b, bits| signed(a, bits).max(signed(b, bits)) as u64,
        "UMIN" => |a, b, _| a.min(b),
        "UMAX" => |a, b, _| a.max(b),
        "ADD" => |a, b, _| a.wrapping_add(b),
        "SUB" => |a, b, _| a.wrapping_sub(b),
        "AND" => |a, b, _| a & b,
        "OR" => |a, b, _| a | b,
        "XOR" => |a, b, _| a ^ b,
        _ => return None,
    };
    Some((step, operation == "SUB"))
}

impl Decoder<'_> {
    pub(super) fn wave_operation(&mut self, inst: Instruction) {
        if let Some((step, negates_first)) = reduction(inst.name) {
            let (to, from) = (self.place(&inst.operands[0]), self.source(inst, 1));
            self.emit(MicroOp::Reduce(Box::new(Reduction { to, from, step, negates_first })));
            return self.undefine(self.layout.condition);
        }
        match &*inst.name.operation {
            "TRAP" if inst.immediate(Some(0)) != FATAL_TRAP => self.effect(inst),
            "TRAP" | "SIMULATED_TRAP" => self.trap(inst, Some(of_text("trap"))),
            "ENDPGM_TRAP" => {
                let end_of_program = combine(Name::parse("S_ENDPGM").key, 0);
                self.trap(inst, (!self.setting.has_kills).then_some(end_of_program));
            }
            // `set_first_lanes` has done the rest.
            _ => {}
        }
    }

    /// Ends the wave with the event of this key. LLVM lowers a pseudo-instruction that has code after it to a branch on exec.
    fn trap(&mut self, inst: Instruction, key: Option<u64>) {
        let function = self.function;
        let has_successor = function.block_of(inst.id).is_some_and(|block| function.successors(block).next().is_some());
        let needs_lanes = inst.name.unit == Unit::Other && (has_successor || function.next(inst.id).is_some());
        if let Some(key) = key {
            self.emit(MicroOp::Effect(Box::new(Effect {
                needs_lanes,
                has_lanes: false,
                ..Effect::new(key, Vec::new())
            })));
        }
        let has_no_lanes = self.layout.like(self.layout.condition);
        let lanes = if needs_lanes { self.layout.exec.into() } else { Source::constant(1) };
        self.apply(Kernel::new(|x| u64::from(x.a == 0)), has_no_lanes, &[lanes]);
        self.emit(MicroOp::ReturnIfZero(has_no_lanes.into()));
    }

    /// LLVM moves the instruction that chooses a shader's lanes to the start of its block.
    pub(super) fn set_first_lanes(&mut self, body: &[Inst]) {
        let function = self.function;
        let is_wanted = |&&inst: &&Inst| sets_first_lanes(self.target.opcode_name(function.opcode(inst)));
        let Some(&inst) = body.iter().filter(|&&inst| function.writes_exec(inst)).find(is_wanted) else { return };
        self.with_instruction(inst, |this, inst| {
            let exec = this.layout.exec;
            match &*inst.name.operation {
                "SI_INIT_EXEC" => this.emit(MicroOp::Move(exec, Source::constant(inst.immediate(Some(0)) as u64))),
                "SI_INIT_WHOLE_WAVE" => {
                    this.emit(MicroOp::Move(this.place(&inst.operands[0]), exec.into()));
                    this.emit(MicroOp::Move(exec, Source::constant(u64::MAX)));
                }
                _ => {
                    let argument = this.copied_argument(body, inst.operands[0]);
                    let count = this.part(&argument, 0, 32).field(inst.immediate(Some(1)) as u32 & 31, 7);
                    let first_lanes = Kernel::new(|x| ones(if x.a == x.b { x.a } else { x.a % x.b } as u32));
                    this.apply(first_lanes, exec, &[count, Source::constant(this.target.wave_size().into())]);
                }
            }
            this.emit(MicroOp::ExecChanged);
        });
        self.turn_on_helper_lanes();
    }

    /// The physical register that the block has copied to the operand, or else the operand.
    fn copied_argument(&self, body: &[Inst], mut operand: Operand) -> Operand {
        for &inst in body.iter().rev() {
            if let (Opcode::COPY, [result, source, ..]) = (self.function.opcode(inst), self.function.operands(inst))
                && operand.vreg().is_some()
                && result.vreg() == operand.vreg()
            {
                operand = *source;
            }
        }
        operand
    }
}
