//! Blocks, PHIs, copies, branches, and the instructions that manage exec.

use super::modes::WHOLE_QUADS;
use super::{Decoder, Instruction, is_undef, plain};
use crate::Function;
use crate::analysis::Cfg;
use crate::interp::hash::of_text;
use crate::interp::program::{Compute, Flag, MicroOp, Place, Shape, Source, Unknown};
use crate::interp::semantics::{self, Kernel, Name, Unit};
use crate::mir::{Block, IdVec, Inst, Operand};
use crate::target::{Bank, Opcode, OpcodeFlags, Role};

/// A PHI, its block, and its input from one predecessor.
type PhiInput = (Inst, Block, Operand);

/// By predecessor.
pub(super) fn phi_inputs(function: &Function) -> IdVec<Block, Vec<PhiInput>> {
    let mut inputs = IdVec::filled(function.block_capacity(), Vec::new());
    for (phi, block) in function.blocks().flat_map(|block| function.phis(block).map(move |phi| (phi, block))) {
        for pair in function.operands(phi).get(1..).unwrap_or_default().chunks_exact(2) {
            if let Some(predecessor) = pair[1].as_block() {
                inputs[predecessor].push((phi, block, pair[0]));
            }
        }
    }
    inputs
}

/// Hardware that preloads a kernel's arguments starts 256 bytes in, past the block that loads them for other hardware.
pub(super) fn entry(function: &Function, cfg: &Cfg) -> Option<Block> {
    let is_second_entry = |&block: &Block| {
        let is_aligned = function.block(block).attributes.alignment == Some(256);
        is_aligned && cfg.predecessors(block).is_empty() && function.first(block).is_none()
    };
    let preloaded =
        function.blocks().nth(1).filter(is_second_entry).and_then(|block| function.successors(block).next());
    preloaded.filter(|&block| cfg.is_reachable(block)).or(function.blocks().next())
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
                | "INIT_UNDEF"
                | "GET_GROUPSTATICSIZE"
                | "SI_INIT_M0"
                | "REG_SEQUENCE"
                | "INSERT_SUBREG"
                | "SI_IF"
                | "SI_ELSE"
                | "SI_IF_BREAK"
                | "SI_LOOP"
                | "SI_END_CF"
                | "SI_WATERFALL_LOOP"
                | "SI_BR_UNDEF"
        ),
        Unit::Scalar => {
            let condition = operation.strip_prefix("CBRANCH_");
            matches!(operation, "BRANCH" | "INVERSE_BALLOT" | "CMOV")
                || operation.ends_with("_SAVEEXEC")
                || matches!(condition, Some("SCC0" | "SCC1" | "VCCZ" | "VCCNZ" | "EXECZ" | "EXECNZ"))
        }
        Unit::Vector => false,
    }
}

impl Decoder<'_> {
    pub(super) fn block(&mut self, block: Block, cfg: &Cfg, phi_inputs: &[PhiInput]) {
        let function = self.function;
        let is_loop_header =
            cfg.predecessors(block).iter().any(|&from| cfg.is_reachable(from) && cfg.rank(from) >= cfg.rank(block));
        for phi in function.phis(block) {
            let result = self.phi_result(phi);
            let incoming = self.incoming(phi);
            self.inst = Some(phi);
            self.report_sources(phi);
            self.in_mode_of(phi, |this| {
                if is_loop_header && this.layout.lane_bits.contains(&result.word()) {
                    return this.write_active_bits(result, incoming.into());
                }
                for (to, from) in result.words().zip(incoming.words()) {
                    // Lanes that left a loop keep their value. Those that join here bring theirs.
                    this.emit(if is_loop_header {
                        MicroOp::Move(to, from.into())
                    } else {
                        MicroOp::Transfer { to, from }
                    });
                }
            });
            self.report_operands(phi, true);
        }
        let body: Vec<Inst> = function
            .insts(block)
            .filter(|&inst| function.opcode(inst) != Opcode::PHI && !function.opcode(inst).is_debug())
            .collect();
        self.set_first_lanes(&body);
        let hoisted = self.restore_exec_on_entry(&body);
        let terminators =
            body.iter().position(|&inst| function.is(inst, OpcodeFlags::TERMINATOR)).unwrap_or(body.len());
        for (index, &inst) in body.iter().enumerate() {
            // Assembly that may jump is no terminator, and its targets need their inputs too.
            if index == terminators || function.opcode(inst) == Opcode::INLINEASM_BR {
                self.send_phi_inputs(phi_inputs);
            }
            if function.is(inst, OpcodeFlags::BRANCH) {
                self.code.steps.extend(self.pending_jump.take());
            }
            if Some(inst) != hoisted {
                self.in_mode_of(inst, |this| this.with_instruction(inst, Self::in_place));
            }
        }
        if terminators == body.len() {
            self.send_phi_inputs(phi_inputs);
        }
        self.code.steps.extend(self.pending_jump.take());
        self.inst = None;
        let next = function.next_block(block).filter(|&next| function.successors(block).any(|to| to == next));
        self.emit(next.map_or(MicroOp::Return, MicroOp::Jump));
    }

    /// LLVM turns the lanes of `SI_END_CF` and `SI_ELSE` back on at the start of their block.
    /// Returns the instruction, if that is all that it does.
    fn restore_exec_on_entry(&mut self, body: &[Inst]) -> Option<Inst> {
        let function = self.function;
        let index = body.iter().position(|&inst| function.writes_exec(inst))?;
        let inst = body[index];
        let operands = function.operands(body[index]);
        let name = self.target.opcode_name(function.opcode(inst));
        let exec = self.layout.exec;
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
            decoder.report_sources(inst);
            decoder.apply(Kernel::OR, exec, &[exec.into(), mask]);
            decoder.emit(MicroOp::ExecChanged);
            decoder.report_operands(inst, true);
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
                if this.layout.lane_bits.contains(&this.phi_result(*phi).word()) {
                    let to = this.incoming(*phi);
                    let source = this.part(input, 0, 64);
                    return this.write_active_bits(to, source);
                }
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

    /// Until `si-i1-copies` has run, a boolean is written only in the active lanes, as a vector register is.
    fn write_active_bits(&mut self, to: Place, source: Source) {
        self.apply(Kernel::MERGE, to, &[self.layout.exec.into(), source, to.into()]);
    }

    /// What a narrower source leaves of the result is undefined.
    fn copy(&mut self, to: Place, from: &Operand) {
        let source = self.place(from);
        let copied = if from.as_reg().is_some() { source.bits.min(to.bits) } else { to.bits };
        let first = self.code.steps.len();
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

    pub(super) fn undefine(&mut self, place: Place) {
        for word in place.words() {
            self.emit(MicroOp::Move(word, Source::UNDEFINED));
        }
    }

    fn indexed(whole: Place, index: Option<&Operand>) -> Place {
        match index {
            Some(Operand::SubRegIndex(sub)) => whole.part(sub.offset().into(), sub.bits(whole.bits as u16).into()),
            _ => whole.part(0, 0),
        }
    }

    pub(super) fn control(&mut self, inst: Instruction) {
        let operands = inst.operands;
        let result = self.place(&inst.operands[0]);
        match inst.name.operation.as_str() {
            "IMPLICIT_DEF" | "INIT_UNDEF" => self.undefine(result),
            "GET_GROUPSTATICSIZE" => self.emit(MicroOp::Move(result, Source::constant(self.lds_size))),
            "SI_INIT_M0" => {
                for index in inst.defs() {
                    self.copy(self.layout.place(index), &operands[0]);
                }
            }
            "CMOV" => {
                let flag_in = Some(Flag::Scalar(self.layout.condition.into()));
                let sources = [result.into(), self.source(inst, 1)];
                self.emit(MicroOp::Compute(Box::new(Compute { flag_in, ..plain(Kernel::SELECT, result, &sources) })));
            }
            "WWM_COPY" => self.in_whole_wave(|this| this.copy(result, &operands[1])),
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
            "COPY" | "WQM" | "SOFT_WQM" | "STRICT_WQM" | "STRICT_WWM" => self.copy(result, &operands[1]),
            "EXIT_STRICT_WWM" | "EXIT_STRICT_WQM" | "INVERSE_BALLOT" => self.copy(result, &operands[1]),
            operation @ ("ENTER_STRICT_WWM" | "ENTER_STRICT_WQM") => {
                let exec = self.layout.exec;
                let kernel = if operation.ends_with("WWM") { Kernel::OR } else { WHOLE_QUADS };
                self.emit(MicroOp::Move(result, exec.into()));
                self.apply(kernel, exec, &[exec.into(), Source::constant(u64::MAX)]);
            }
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

    fn save_exec(&mut self, inst: Instruction, saved: Place) {
        let name = Name { operation: inst.name.first_word().to_owned(), ..inst.name.clone() };
        let Some(kernel) = semantics::kernel(&name) else { return self.emit(MicroOp::Unsupported) };
        let exec = self.layout.exec;
        let source = self.source(inst, 1);
        let old = self.layout.like(exec);
        self.emit(MicroOp::Move(old, exec.into()));
        let flag_out = Some(Flag::Scalar(self.layout.condition));
        self.emit(MicroOp::Compute(Box::new(Compute { flag_out, ..plain(kernel, exec, &[source, old.into()]) })));
        self.emit(MicroOp::Move(saved, old.into()));
    }

    fn branch(&mut self, inst: Instruction, result: Place) {
        let exec = self.layout.exec;
        let carry = self.layout.carry;
        let condition = self.layout.condition;
        let operation = inst.name.operation.as_str();
        if operation.starts_with("SI_") && !matches!(operation, "SI_WATERFALL_LOOP" | "SI_BR_UNDEF") {
            self.structured(inst, result);
        }
        let has_undefined_condition =
            operation.starts_with("CBRANCH_") && inst.operands.get(1).and_then(Operand::as_reg).is_some_and(is_undef);
        let jump = inst.operands.iter().find_map(Operand::as_block).map(|target| match operation {
            _ if operation == "SI_BR_UNDEF" || has_undefined_condition => MicroOp::MayJump(target),
            "CBRANCH_SCC0" => MicroOp::JumpIfZero(condition.into(), target),
            "CBRANCH_SCC1" => MicroOp::JumpUnlessZero(condition.into(), target),
            "CBRANCH_VCCZ" => MicroOp::JumpIfZero(carry.into(), target),
            "CBRANCH_VCCNZ" => MicroOp::JumpUnlessZero(carry.into(), target),
            "CBRANCH_EXECZ" | "SI_IF" | "SI_ELSE" => MicroOp::JumpIfZero(exec.into(), target),
            "CBRANCH_EXECNZ" | "SI_LOOP" | "SI_WATERFALL_LOOP" => MicroOp::JumpUnlessZero(exec.into(), target),
            _ => MicroOp::Jump(target),
        });
        match operation {
            "SI_IF_BREAK" | "SI_END_CF" => {}
            // PHI elimination puts copies of their result after these, and LLVM lowers the jump after those.
            "SI_IF" | "SI_ELSE" => self.pending_jump = Some((jump.unwrap_or(MicroOp::Unsupported), self.inst)),
            _ => self.emit(jump.unwrap_or(MicroOp::Unsupported)),
        }
    }

    /// Whether the assembly jumps, and to which of its targets, is an input, as its results are.
    pub(super) fn asm_goto(&mut self, inst: Instruction) {
        self.effect(inst);
        for (number, target) in (0..).zip(inst.operands.iter().filter_map(Operand::as_block)) {
            let word = self.layout.allocate(32, Bank::Scalar);
            let results = [(number, word)].into_iter().collect();
            let choice = Unknown { key: of_text("asm goto"), shape: Shape::Returned, results, ..Unknown::default() };
            self.emit(MicroOp::Unknown(Box::new(choice)));
            let parity = self.layout.like(word);
            self.apply(Kernel::new(|x| u64::from(x.a.count_ones() & 1)), parity, &[word.into()]);
            self.emit(MicroOp::JumpUnlessZero(parity.into(), target));
        }
    }

    /// Any other branch, if its table says when it is taken.
    pub(super) fn branch_by_meaning(&mut self, inst: Instruction) {
        let target = inst.operands.iter().find_map(Operand::as_block);
        let Some((target, meaning)) = target.zip(self.meaning(inst).filter(|meaning| meaning.taken.is_some())) else {
            return self.emit(MicroOp::Unsupported);
        };
        let positions = Role::SOURCES.iter().filter_map(|&role| inst.desc.position(role));
        let sources: Vec<Source> = positions.map(|position| self.source(inst, position)).collect();
        let condition = self.layout.condition;
        let taken = self.layout.like(self.layout.condition);
        let flag_in = Some(Flag::Scalar(condition.into()));
        let flag_out = Some(Flag::Scalar(taken));
        let step = Compute {
            meaning: Some(meaning),
            flag_in,
            flag_out,
            result: None,
            ..plain(Kernel::IS_NONZERO, taken, &sources)
        };
        self.emit(MicroOp::Compute(Box::new(step)));
        self.emit(MicroOp::JumpUnlessZero(taken.into(), target));
    }

    /// The pseudo-instructions of divergent control flow, without their jumps.
    fn structured(&mut self, inst: Instruction, result: Place) {
        let exec = self.layout.exec;
        let mask = self.source(inst, inst.desc.def_count());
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
