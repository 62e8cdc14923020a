//! Surrounds a generated function's instructions with those that LLVM's other passes look for, and the fold does not.

use fastrand::Rng;

use super::reduce::remove_kill_flags;
use crate::mir::{Function, Inst, Operand, Place, RegFlags, VReg, implicit_operands};
use crate::target::{Banks, OpcodeFlags, Role, SubReg};

/// One operand in so many gets a feeder.
const RARITY: u32 = 5;
/// Quad permutations, shifts, rotations and mirrors that every CPU with DPP has.
const DPP_CONTROLS: [i64; 6] = [0x1B, 0xB1, 0x101, 0x111, 0x121, 0x140];

struct Feeder<'a> {
    function: &'a mut Function,
    rng: Rng,
    /// New instructions go before this one.
    next: Inst,
}

/// Copies from vector to scalar registers are valid only where `crosses_banks` says that a pass repairs them.
pub(super) fn add(function: &mut Function, seed: u64, crosses_banks: bool) {
    remove_kill_flags(function);
    let mut rng = Rng::with_seed(seed);
    for inst in function.all_insts().collect::<Vec<_>>() {
        let desc = function.desc(inst);
        let is_vector = desc.is(OpcodeFlags::VECTOR);
        let sources = Role::SOURCES.map(|role| desc.position(role));
        if sources[0].is_none()
            || desc.is(OpcodeFlags::TERMINATOR | OpcodeFlags::CROSS_LANE | OpcodeFlags::FIXED_OPERANDS)
        {
            continue;
        }
        for position in sources.into_iter().flatten().chain([0]) {
            let operand = function.operands(inst)[position];
            let Some(reg) = operand.as_reg().filter(|reg| reg.vreg().is_some() && rng.u32(..RARITY) == 0) else {
                continue;
            };
            let kind = (function.banks(reg.reg), function.bits(reg), reg.is_def());
            let next = function.next(inst);
            let mut feeder = Feeder { function, rng: rng.fork(), next: inst };
            let source = match kind {
                (Banks::VECTOR, 32, false) if is_vector && rng.bool() => feeder.part_of(operand),
                (Banks::VECTOR, 32, false) if is_vector => feeder.through_other_lane(operand),
                (Banks::SCALAR, 32 | 64, false) if crosses_banks && !is_vector => feeder.through_vector_bank(operand),
                (Banks::VECTOR, 32, true) => {
                    next.and_then(|next| Feeder { next, ..feeder }.moved_to_part(inst));
                    None
                }
                _ => None,
            };
            function.operands_mut(inst)[position] = source.unwrap_or(function.operands(inst)[position]);
        }
    }
}

impl Feeder<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn new_vreg(&mut self, class: &str) -> Option<VReg> {
        let class = self.function.target().registers().find_class(class)?;
        Some(self.function.new_vreg(class))
    }

    /// `None` if the CPU lacks the opcode.
    fn define(&mut self, result: VReg, name: &str, sources: &[Operand]) -> Option<Operand> {
        let target = self.function.target().clone();
        let opcode = target
            .find_opcode(name)
            .filter(|&opcode| opcode.is_generic() || target.desc(opcode).is(OpcodeFlags::AVAILABLE))?;
        let explicit = [Operand::def(result)].into_iter().chain(sources.iter().copied());
        let operands: Vec<Operand> = explicit.chain(implicit_operands(&target, opcode)).collect();
        self.function.insert(Place::Before(self.next), opcode, &operands);
        Some(Operand::read(result, SubReg::WHOLE))
    }

    fn vector(&mut self, name: &str, sources: &[Operand]) -> Option<Operand> {
        let result = self.new_vreg("vgpr_32")?;
        self.define(result, name, sources)
    }

    /// For `si-peephole-sdwa`: a byte or a half of a source.
    fn part_of(&mut self, whole: Operand) -> Option<Operand> {
        let (offset, bits) = self.pick(&[(0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16)]);
        let shift = Operand::Imm(self.pick(&[16, 24]));
        let mask = Operand::Imm((1 << bits) - 1);
        match self.pick(&["V_BFE_U32_e64", "V_BFE_I32_e64", "V_AND_B32_e32", "V_LSHRREV_B32_e64", "V_ASHRREV_I32_e32"])
        {
            name @ ("V_BFE_U32_e64" | "V_BFE_I32_e64") => {
                self.vector(name, &[whole, Operand::Imm(offset), Operand::Imm(bits)])
            }
            name @ "V_AND_B32_e32" => self.vector(name, &[mask, whole]),
            name => self.vector(name, &[shift, whole]),
        }
    }

    /// For the same pass: the instruction's result is shifted to a byte or a half.
    fn moved_to_part(&mut self, inst: Inst) -> Option<Operand> {
        let result = self.function.operands(inst)[0].as_reg().filter(|reg| reg.flags == RegFlags::DEF)?.vreg()?;
        let unshifted = self.function.new_vreg(self.function.class(result)?);
        let (name, shift) =
            self.pick(&[("V_LSHLREV_B32_e64", 16), ("V_LSHLREV_B32_e32", 24), ("V_LSHLREV_B16_e32", 8)]);
        let shifted = self.define(result, name, &[Operand::Imm(shift), Operand::read(unshifted, SubReg::WHOLE)])?;
        self.function.operands_mut(inst)[0] = Operand::def(unshifted);
        Some(shifted)
    }

    /// For `gcn-dpp-combine`, which asks what the lanes without a source get.
    fn through_other_lane(&mut self, source: Operand) -> Option<Operand> {
        let identity = self.pick(&[0, 0, 0, 1, -1, i32::MIN.into(), i32::MAX.into()]);
        let old = self.vector("V_MOV_B32_e32", &[Operand::Imm(identity)])?;
        let fields =
            [&DPP_CONTROLS[..], &[15, 15, 15, 5], &[15], &[0, 1]].map(|choices| Operand::Imm(self.pick(choices)));
        self.vector("V_MOV_B32_dpp", &[&[old, source], &fields[..]].concat())
    }

    /// For `si-fix-sgpr-copies`, which may move the scalar instruction to the vector unit.
    fn through_vector_bank(&mut self, source: Operand) -> Option<Operand> {
        let is_aligned = self.function.target().limits().aligned_tuples;
        let (vector, scalar) = match self.function.bits(source.as_reg()?) {
            32 => ("vgpr_32", "sreg_32"),
            _ => (if is_aligned { "vreg_64_align2" } else { "vreg_64" }, "sreg_64"),
        };
        let vector = self.new_vreg(vector)?;
        let scalar = self.new_vreg(scalar)?;
        let copy = self.define(vector, "COPY", &[source])?;
        self.define(scalar, "COPY", &[copy])
    }
}
