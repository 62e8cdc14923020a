//! A function as instruction selection leaves it, before `si-fix-sgpr-copies` has run.
//!
//! Such a function copies vector registers to scalar ones, and goes on with scalar instructions. That pass moves these to
//! the vector unit unless the value is uniform. So here they run in each lane, and so does the SCC that they set.
//! A copy from or to SCC stands for a lane mask.

use super::effect::has_effects;
use super::modes::takes_derivatives;
use super::{Decoder, Instruction, control, plain};
use crate::interp::program::{Compute, Flag, MicroOp, Place, Source};
use crate::interp::semantics::{Kernel, Name, Unit};
use crate::mir::{Function, IdVec, Inst, Operand, RegOperand, VReg};
use crate::target::{Banks, Opcode, OpcodeFlags};

/// The scalar registers that have a value for each lane, and the instructions that compute one.
pub(super) struct Divergence {
    pub registers: IdVec<VReg, bool>,
    instructions: IdVec<Inst, bool>,
}

impl Divergence {
    pub fn of(function: &Function) -> Self {
        let mut found = Self {
            registers: IdVec::filled(function.regs.len(), false),
            instructions: IdVec::filled(function.inst_capacity(), false),
        };
        let candidates: Vec<Inst> = function.all_insts().filter(|&inst| can_run_per_lane(function, inst)).collect();
        loop {
            let mut has_grown = false;
            for &inst in &candidates {
                if !found.instructions[inst] && found.reads_a_lane(function, inst) {
                    found.add(function, inst);
                    has_grown = true;
                }
            }
            if !has_grown {
                return found;
            }
        }
    }

    fn add(&mut self, function: &Function, inst: Inst) {
        self.instructions[inst] = true;
        // A second result is a lane mask of carries.
        if let Some(result) = function.operands(inst).first().and_then(Operand::defined_vreg) {
            self.registers[result] = true;
        }
    }

    fn reads_a_lane(&self, function: &Function, inst: Inst) -> bool {
        let condition = function.target().roles().condition;
        let is_divergent = |reg: &RegOperand| match reg.vreg() {
            Some(vreg) => self.registers[vreg] || (function.regs[vreg].bits() > 1 && !is_scalar(function, reg)),
            None if reg.physical() == condition => {
                let mut earlier = std::iter::successors(function.previous(inst), |&inst| function.previous(inst));
                let writer = earlier.find(|&inst| function.writes(inst, condition));
                function.opcode(inst) != Opcode::COPY
                    && writer.is_some_and(|writer| self.instructions[writer] || function.opcode(writer) == Opcode::COPY)
            }
            None => reg.physical().is_some() && !is_scalar(function, reg),
        };
        function.operands(inst).iter().filter_map(Operand::as_reg).filter(|reg| !reg.is_def()).any(is_divergent)
    }
}

fn is_scalar(function: &Function, reg: &RegOperand) -> bool {
    function.banks(reg.reg) == Banks::SCALAR
}

fn only_copies(function: &Function, inst: Inst) -> bool {
    let name = function.target().opcode_name(function.opcode(inst));
    matches!(name, "COPY" | "PHI" | "REG_SEQUENCE" | "INSERT_SUBREG" | "WQM" | "SOFT_WQM" | "STRICT_WQM" | "STRICT_WWM")
}

/// Whether it is scalar arithmetic or a copy, with no result but a virtual scalar register and SCC.
fn can_run_per_lane(function: &Function, inst: Inst) -> bool {
    let desc = function.desc(inst);
    let result = function.operands(inst).first().and_then(Operand::as_reg).filter(|reg| reg.is_def());
    if result.is_some_and(|reg| reg.vreg().is_none() || function.bits(reg) == 1 || !is_scalar(function, reg)) {
        return false;
    }
    let name = Name::parse(function.target().opcode_name(desc.opcode));
    let is_arithmetic = name.unit == Unit::Scalar
        && !control::is_modelled(&name)
        && !has_effects(function.target(), desc)
        && !desc.is(OpcodeFlags::MAY_LOAD);
    is_arithmetic || only_copies(function, inst)
}

impl Decoder<'_> {
    /// For an instruction that runs in each lane though it is scalar, the lane mask that stands for SCC.
    pub(super) fn conditions_of(&self, inst: Instruction) -> Option<Place> {
        let (divergence, conditions) = self.divergence.as_ref()?;
        divergence.instructions[inst.id].then_some(*conditions)
    }

    /// Decodes an instruction of such a function.
    pub(super) fn selected_instruction(&mut self, inst: Instruction, conditions: Place) {
        let condition = self.layout.condition;
        if inst.opcode == Opcode::COPY && self.place(&inst.operands[1]) == condition {
            return self.emit(MicroOp::Move(self.place(&inst.operands[0]), conditions.into()));
        }
        let copies_mask = inst.opcode == Opcode::COPY && self.place(&inst.operands[0]) == condition;
        if copies_mask {
            let mask = self.source(inst, 1);
            self.emit(MicroOp::Move(conditions, mask));
        } else {
            let replaced = self.gather_uniform_operands(inst);
            self.instruction(inst);
            for (vreg, place) in replaced {
                self.layout.virtuals[vreg] = Some(place);
            }
        }
        if !self.function.writes(inst.id, self.target.roles().condition) {
            return;
        }
        if copies_mask || self.conditions_of(inst).is_some() {
            let any_active = Kernel::new(|x| u64::from(x.a & x.b != 0));
            self.apply(any_active, condition, &[conditions.into(), self.layout.exec.into()]);
        } else {
            let flag_in = Some(Flag::Scalar(condition.into()));
            let spread = plain(Kernel::SELECT, conditions, &[Source::constant(0), Source::constant(u64::MAX)]);
            self.emit(MicroOp::Compute(Box::new(Compute { flag_in, ..spread })));
        }
    }

    /// Gives each operand that can only be scalar a scalar place for the time being, and returns the former ones.
    /// LLVM may read the first lane for it, or repeat the instruction for each value, so only a uniform value is judged.
    fn gather_uniform_operands(&mut self, inst: Instruction) -> Vec<(VReg, Place)> {
        let mut replaced = Vec::new();
        // A loop over the values of a descriptor gives each lane what it would load by its own.
        let is_plain_load = inst.desc.is(OpcodeFlags::BUFFER | OpcodeFlags::IMAGE)
            && !has_effects(self.target, inst.desc)
            && !takes_derivatives(self.target.opcode_name(inst.opcode))
            && self.function.inst(inst.id).memory.are_plain();
        if only_copies(self.function, inst.id) || self.conditions_of(inst).is_some() || is_plain_load {
            return replaced;
        }
        for (position, operand) in inst.operands.iter().enumerate() {
            let Some(vreg) = operand.used_vreg() else { continue };
            let class = inst.desc.class(position).map(|class| self.target.class(class));
            let takes_lanes = class.is_some_and(|class| class.banks != Banks::SCALAR);
            let is_divergent = self.divergence.as_ref().is_some_and(|divergence| divergence.0.registers[vreg]);
            if let Some(place) =
                self.layout.virtuals[vreg].filter(|place| place.per_lane && is_divergent && !takes_lanes)
            {
                let scalar = self.layout.like(Place { per_lane: false, ..place });
                for (to, from) in scalar.words().zip(place.words()) {
                    self.emit(MicroOp::ReadUniform { to, from });
                }
                self.layout.virtuals[vreg] = Some(scalar);
                replaced.push((vreg, place));
            }
        }
        replaced
    }
}
