//! Blocks, PHIs, copies, branches, and the instructions that manage exec or cross lanes.

use super::modes::WHOLE_QUADS;
use super::{Decoder, Instruction, plain};
use crate::Function;
use crate::analysis::Cfg;
use crate::interp::program::{Compute, Flag, MicroOp, Place, Source};
use crate::interp::semantics::{self, Kernel, Name, Unit};
use crate::mir::{Block, IdVec, Inst, Operand};
use crate::target::{Opcode, OpcodeFlags};

/// A PHI, its block, and its input from one predecessor.
type PhiInput = (Inst, Block, Operand);

/// By predecessor.
pub(super) fn phi_inputs(function: &Function) -> IdVec<Block, Vec<PhiInput>> {
    let mut inputs = IdVec::filled(function.block_ids(), Vec::new());
    for (phi, block) in function.blocks().flat_map(|block| function.phis(block).map(move |phi| (phi, block))) {
        for pair in function.operands(phi).get(1..).unwrap_or_default().chunks_exact(2) {
            if let Some(predecessor) = pair[1].as_block() {
                inputs[predecessor].push((phi, block, pair[0]));
            }
        }
    }
    inputs
}

pub(super) fn is_modelled(name: &Name) -> bool {
    let operation = name.operation.as_str();
    match name.unit {
        Unit::Other => matches!(
            operation,
            "COPY"
                | "WWM_COPY"
                | "WQM"
                | "SOFT_WQM"
                | "STRICT_WQM"
                | "STRICT_WWM"
                | "ENTER_STRICT_WWM"
                | "ENTER_STRICT_WQM"
                | "EXIT_STRICT_WWM"
                | "EXIT_STRICT_WQM"
                | "PHI"
                | "IMPLICIT_DEF"
                | "REG_SEQUENCE"
                | "INSERT_SUBREG"
                | "SI_IF"
                | "SI_ELSE"
                | "SI_IF_BREAK"
                | "SI_LOOP"
                | "SI_END_CF"
                | "SI_WATERFALL_LOOP"
        ),
        Unit::Scalar => {
            let condition = operation.strip_prefix("CBRANCH_");
            operation == "BRANCH"
                || operation.ends_with("_SAVEEXEC")
                || matches!(condition, Some("SCC0" | "SCC1" | "VCCZ" | "VCCNZ" | "EXECZ" | "EXECNZ"))
        }
        Unit::Vector => matches!(operation, "READFIRSTLANE" | "READLANE" | "WRITELANE" | "SET_INACTIVE"),
    }
}

impl Decoder<'_> {
    pub(super) fn block(&mut self, block: Block, cfg: &Cfg, phi_inputs: &[PhiInput]) {
        let function = self.function;
        let is_loop_header =
            cfg.predecessors(block).iter().any(|&from| cfg.is_reachable(from) && cfg.rank(from) >= cfg.rank(block));
        for phi in function.phis(block) {
            let (result, incoming) = (self.phi_result(phi), self.incoming(phi));
            self.in_mode_of(phi, |this| {
                for (to, from) in result.words().zip(incoming.words()) {
                    // Lanes that left a loop keep their value. Those that join here bring theirs.
                    this.emit(if is_loop_header {
                        MicroOp::Move(to, from.into())
                    } else {
                        MicroOp::Transfer { to, from }
                    });
                }
            });
        }
        let body: Vec<Inst> = function
            .insts(block)
            .filter(|&inst| function.opcode(inst) != Opcode::PHI && !function.opcode(inst).is_debug())
            .collect();
        let hoisted = self.restore_exec_on_entry(&body);
        let terminators =
            body.iter().position(|&inst| function.is(inst, OpcodeFlags::TERMINATOR)).unwrap_or(body.len());
        for (index, &inst) in body.iter().enumerate() {
            if index == terminators {
                self.send_phi_inputs(phi_inputs);
            }
            if Some(inst) != hoisted {
                self.in_mode_of(inst, |this| this.with_instruction(inst, Self::instruction));
            }
        }
        if terminators == body.len() {
            self.send_phi_inputs(phi_inputs);
        }
        self.inst = None;
        let next = function.next_block(block).filter(|&next| function.successors(block).any(|to| to == next));
        self.emit(next.map_or(MicroOp::Return, MicroOp::Jump));
    }

    /// LLVM turns the lanes of `SI_END_CF` and `SI_ELSE` back on at the start of their block.
    /// Returns the instruction, if that is all that it does.
    fn restore_exec_on_entry(&mut self, body: &[Inst]) -> Option<Inst> {
        let function = self.function;
        let index = body.iter().position(|&inst| function.writes_exec(inst))?;
        let (inst, operands) = (body[index], function.operands(body[index]));
        let (name, exec) = (self.target.opcode_name(function.opcode(inst)), self.layout.exec);
        let mask = operands.get(["SI_END_CF", "SI_ELSE"].iter().position(|&known| known == name)?)?;
        let defines_mask = |&inst: &Inst| {
            function
                .operands(inst)
                .iter()
                .any(|operand| operand.as_reg().is_some_and(|reg| reg.is_def()) && operand.vreg() == mask.vreg())
        };
        if body[..index].iter().any(defines_mask) {
            return None;
        }
        self.with_instruction(inst, |decoder, _| {
            let mask = decoder.part(mask, 0, exec.bits);
            decoder.apply(Kernel::OR, exec, &[exec.into(), mask]);
            decoder.emit(MicroOp::ExecChanged);
        });
        (name == "SI_END_CF").then_some(inst)
    }

    fn phi_result(&self, phi: Inst) -> Place {
        self.place(self.function.operands(phi).first().unwrap_or(&Operand::Imm(0)))
    }

    fn incoming(&mut self, phi: Inst) -> Place {
        let result = self.phi_result(phi);
        *self.incoming.entry(phi).or_insert_with(|| self.layout.like(result))
    }

    fn send_phi_inputs(&mut self, inputs: &[PhiInput]) {
        for (phi, successor, input) in inputs {
            self.in_mode_of(*phi, |this| {
                for (offset, to) in (0..).step_by(32).zip(this.incoming(*phi).words()) {
                    let source = this.part(input, offset, to.bits);
                    if to.per_lane {
                        this.emit(MicroOp::Move(to, source));
                    } else {
                        this.code.edge_moves.push((*successor, to, source));
                    }
                }
            });
        }
    }

    /// What a narrower source leaves of the result is undefined.
    fn copy(&mut self, to: Place, from: &Operand) {
        let source = self.place(from);
        let (copied, first) =
            (if from.as_reg().is_some() { source.bits.min(to.bits) } else { to.bits }, self.code.steps.len());
        for offset in (0..copied).step_by(32) {
            let part = to.part(offset, 32.min(copied - offset));
            let source = self.part(from, offset, part.bits);
            self.emit(MicroOp::Move(part, source));
        }
        // Physical tuples may overlap.
        if to.start > source.start {
            self.code.steps[first..].reverse();
        }
        self.undefine(to.part(copied, to.bits));
    }

    fn undefine(&mut self, place: Place) {
        place.words().for_each(|word| self.emit(MicroOp::Move(word, Source::UNDEFINED)));
    }

    fn indexed(whole: Place, index: Option<&Operand>) -> Place {
        match index {
            Some(Operand::SubRegIndex(sub)) => whole.part(sub.offset().into(), sub.bits(whole.bits as u16).into()),
            _ => whole.part(0, 0),
        }
    }

    pub(super) fn control(&mut self, inst: Instruction) {
        let (operands, result) = (inst.operands, self.place(&inst.operands[0]));
        match inst.name.operation.as_str() {
            "IMPLICIT_DEF" => self.undefine(result),
            "REG_SEQUENCE" => self.sequence(result, &operands[1..]),
            "INSERT_SUBREG" => {
                self.copy(result, &operands[1]);
                self.copy(Self::indexed(result, operands.get(3)), &operands[2]);
            }
            "COPY" if result == self.layout.condition => {
                let source = self.source(inst, 1);
                self.apply(Kernel::IS_NONZERO, result, &[source]);
            }
            "COPY" if self.place(&operands[1]) == self.layout.condition => {
                self.emit(MicroOp::Move(result, self.layout.condition.into()));
            }
            "COPY" | "WWM_COPY" | "WQM" | "SOFT_WQM" | "STRICT_WQM" | "STRICT_WWM" => self.copy(result, &operands[1]),
            "EXIT_STRICT_WWM" | "EXIT_STRICT_WQM" => self.copy(result, &operands[1]),
            operation @ ("ENTER_STRICT_WWM" | "ENTER_STRICT_WQM") => {
                let (exec, kernel) =
                    (self.layout.exec, if operation.ends_with("WWM") { Kernel::OR } else { WHOLE_QUADS });
                self.emit(MicroOp::Move(result, exec.into()));
                self.apply(kernel, exec, &[exec.into(), Source::constant(u64::MAX)]);
            }
            _ if inst.name.unit == Unit::Vector => self.cross_lanes(inst, result),
            operation if operation.ends_with("_SAVEEXEC") => self.save_exec(inst, result),
            _ => self.branch(inst, result),
        }
    }

    fn sequence(&mut self, result: Place, inputs: &[Operand]) {
        let mut halves = vec![false; result.bits.div_ceil(16) as usize];
        for pair in inputs.chunks_exact(2) {
            let part = Self::indexed(result, pair.get(1));
            halves[(part.start - result.start) / 16..][..part.bits as usize / 16].fill(true);
            self.copy(part, &pair[0]);
        }
        for (offset, _) in (0..).step_by(16).zip(halves).filter(|entry| !entry.1) {
            self.undefine(result.part(offset, 16));
        }
    }

    fn cross_lanes(&mut self, inst: Instruction, to: Place) {
        match inst.name.operation.as_str() {
            "SET_INACTIVE" => {
                let [active, inactive] = [2, 4].map(|position| self.source(inst, position));
                self.emit(MicroOp::MoveAll(to, inactive));
                self.emit(MicroOp::Move(to, active));
            }
            "WRITELANE" => {
                let [value, lane, old] = [1, 2, 3].map(|position| self.source(inst, position));
                self.emit(MicroOp::MoveAll(to, old));
                self.emit(MicroOp::WriteLane { to, value, lane: Box::new(lane) });
            }
            operation => {
                let (from, lane) =
                    (self.source(inst, 1), (operation == "READLANE").then(|| self.source(inst, 2).into()));
                self.emit(MicroOp::ReadLane { to, from, lane });
            }
        }
    }

    fn save_exec(&mut self, inst: Instruction, saved: Place) {
        let name = Name { operation: inst.name.first_word().to_owned(), ..inst.name.clone() };
        let Some(kernel) = semantics::kernel(&name) else { return self.emit(MicroOp::Unsupported) };
        let (exec, source) = (self.layout.exec, self.source(inst, 1));
        let old = self.layout.like(exec);
        self.emit(MicroOp::Move(old, exec.into()));
        let flag_out = Some(Flag::Scalar(self.layout.condition));
        self.emit(MicroOp::Compute(Box::new(Compute { flag_out, ..plain(kernel, exec, &[source, old.into()]) })));
        self.emit(MicroOp::Move(saved, old.into()));
    }

    fn branch(&mut self, inst: Instruction, result: Place) {
        let (exec, carry, condition) = (self.layout.exec, self.layout.carry, self.layout.condition);
        let operation = inst.name.operation.as_str();
        if operation.starts_with("SI_") && operation != "SI_WATERFALL_LOOP" {
            self.structured(inst, result);
        }
        let jump = inst.operands.iter().find_map(Operand::as_block).map(|target| match operation {
            "CBRANCH_SCC0" => MicroOp::JumpIfZero(condition.into(), target),
            "CBRANCH_SCC1" => MicroOp::JumpUnlessZero(condition.into(), target),
            "CBRANCH_VCCZ" => MicroOp::JumpIfZero(carry.into(), target),
            "CBRANCH_VCCNZ" => MicroOp::JumpUnlessZero(carry.into(), target),
            "CBRANCH_EXECZ" | "SI_IF" | "SI_ELSE" => MicroOp::JumpIfZero(exec.into(), target),
            "CBRANCH_EXECNZ" | "SI_LOOP" | "SI_WATERFALL_LOOP" => MicroOp::JumpUnlessZero(exec.into(), target),
            _ => MicroOp::Jump(target),
        });
        if !matches!(operation, "SI_IF_BREAK" | "SI_END_CF") {
            self.emit(jump.unwrap_or(MicroOp::Unsupported));
        }
    }

    /// The pseudo-instructions of divergent control flow, without their jumps.
    fn structured(&mut self, inst: Instruction, result: Place) {
        let (exec, mask) = (self.layout.exec, self.source(inst, inst.desc.def_count()));
        match inst.name.operation.as_str() {
            "SI_IF" => {
                self.apply(Kernel::AND_NOT, result, &[exec.into(), mask]);
                self.apply(Kernel::XOR, exec, &[exec.into(), result.into()]);
            }
            "SI_ELSE" => {
                self.apply(Kernel::AND_NOT, result, &[exec.into(), mask]);
                self.emit(MicroOp::Move(exec, mask));
            }
            "SI_IF_BREAK" => {
                let earlier = self.source(inst, 2);
                self.apply(Kernel::AND, result, &[exec.into(), mask]);
                self.apply(Kernel::OR, result, &[result.into(), earlier]);
            }
            "SI_LOOP" => self.apply(Kernel::AND_NOT, exec, &[exec.into(), mask]),
            _ => self.apply(Kernel::OR, exec, &[exec.into(), mask]),
        }
        self.emit(MicroOp::Move(self.layout.condition, Source::UNDEFINED.field(0, 1)));
        self.emit(MicroOp::ExecChanged);
    }
}
