//! The number of each register's value, by which operands are hashed and compared.

use super::computation::Computation;
use crate::edit::Editor;
use crate::mir::{Function, Id, IdVec, Inst, Operand, Reg, RegOperand, VReg};
use crate::passes::fold::values::Values;
use crate::target::{Banks, Desc, Opcode, OpcodeFlags, Role};

/// A value's number is the first register that the walk has found it in. It need not dominate the others.
pub(super) struct Numbers(IdVec<VReg, Option<VReg>>);

impl Numbers {
    pub fn new(function: &Function) -> Self {
        Self(IdVec::filled(function.regs.len(), None))
    }

    fn of(&self, vreg: VReg) -> VReg {
        self.0.get(vreg).copied().flatten().unwrap_or(vreg)
    }

    /// Returns whether the instruction copies a whole register within its bank, and so needs no more numbering.
    pub fn note_copy(&mut self, editor: &Editor, values: &Values, inst: Inst) -> bool {
        let function = editor.function();
        if function.opcode(inst) != Opcode::COPY {
            return false;
        }
        let Some((source, read)) = function.operands(inst)[1].as_virtual() else { return false };
        let result = function.operands(inst)[0].vreg();
        if !read.sub.is_whole() || result.is_none_or(|it| function.regs[it].banks() != function.regs[source].banks()) {
            return false;
        }
        if let Some(copy) = Computation::of(editor, values, inst)
            && follows_its_sources(editor, values, copy)
        {
            self.unite(function, source, copy.result);
        }
        true
    }

    /// For two moves, copies or tuples.
    pub fn note_duplicates(&mut self, editor: &Editor, values: &Values, earlier: Computation, later: Computation) {
        if follows_its_sources(editor, values, earlier) && follows_its_sources(editor, values, later) {
            self.unite(editor.function(), earlier.result, later.result);
        }
    }

    pub fn unite(&mut self, function: &Function, earlier: VReg, later: VReg) {
        if function.regs[earlier].bits() == function.regs[later].bits() {
            self.0.grow(function.regs.len(), None);
            self.0[later] = Some(self.of(earlier));
        }
    }

    /// It is a sum over the operands, since two sources may trade places.
    pub fn hash(&self, function: &Function, inst: Inst) -> u64 {
        let (_, desc, operands) = function.contents(inst);
        let mut hash = scatter(desc.opcode.0.into());
        // Few instructions differ in their implicit operands alone.
        let end = if desc.opcode.is_generic() { operands.len() } else { desc.slots().len() };
        for operand in &operands[desc.def_count()..end] {
            hash = hash.wrapping_add(scatter(match *operand {
                Operand::Reg(RegOperand { reg: Reg::Virtual(vreg), sub, .. }) => {
                    !((self.of(vreg).index() as u64) << 16 | u64::from(sub.offset()))
                }
                Operand::Imm(number) if number != 0 => number as u64,
                Operand::FrameIndex(index) => index.id.into(),
                Operand::Global(id) => id.index() as u64,
                _ => continue,
            }));
        }
        hash
    }

    /// Whether both have one opcode, and the same operands but for their results.
    pub fn are_equal(&self, function: &Function, one: Inst, other: Inst) -> bool {
        let (_, desc, own) = function.contents(one);
        let others = function.operands(other);
        if function.opcode(other) != desc.opcode || own.len() != others.len() {
            return false;
        }
        // Registers with one number may differ in the lanes that are off.
        let goes_by_numbers = !desc.is(OpcodeFlags::CROSS_LANE | OpcodeFlags::CONVERGENT);
        let is_same = |position: usize, partner: usize| match (own[position].as_virtual(), others[partner].as_virtual())
        {
            (Some((one, a)), Some((other, b))) if goes_by_numbers => self.of(one) == self.of(other) && a.sub == b.sub,
            _ => own[position].same_value(&others[partner]),
        };
        let sources = desc.def_count()..own.len();
        if sources.clone().all(|position| is_same(position, position)) {
            return true;
        }
        let Some((first, second)) = commuting_sources(desc, own) else { return false };
        is_same(first, second)
            && is_same(second, first)
            && sources.filter(|&position| position != first && position != second).all(|it| is_same(it, it))
    }
}

/// Whether every lane that reads its result finds there what its sources hold by then.
fn follows_its_sources(editor: &Editor, values: &Values, computation: Computation) -> bool {
    let function = editor.function();
    let exec = values.exec();
    let is_scalar = |operand: &Operand| operand.as_reg().is_some_and(|reg| function.banks(reg.reg) == Banks::SCALAR);
    let mut sources = function.operands(computation.inst).iter().filter(|operand| !operand.is_implicit()).skip(1);
    let has_physical_source = sources.clone().any(Operand::is_physical);
    if function.regs[computation.result].banks() == Banks::SCALAR {
        return !has_physical_source;
    }
    // A lane that has left a loop keeps its copy, while a scalar source moves on.
    exec.is_structured()
        && !has_physical_source
        && !(exec.may_be_stale(computation.site.block) && sources.any(is_scalar))
}

/// Fibonacci hashing, with the high bits folded in so that the sums of different numbers differ.
fn scatter(number: u64) -> u64 {
    let product = number.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    product ^ product >> 29
}

/// The positions of two sources that may trade places while all else stays.
fn commuting_sources(desc: Desc, operands: &[Operand]) -> Option<(usize, usize)> {
    let modifiers = |role| desc.position(role).map(|position| operands[position]);
    if !desc.is(OpcodeFlags::SYMMETRIC)
        || desc.is(OpcodeFlags::DPP | OpcodeFlags::SDWA | OpcodeFlags::PACKED_MODIFIERS)
        || modifiers(Role::MODIFIERS[0]) != modifiers(Role::MODIFIERS[1])
    {
        return None;
    }
    desc.position(Role::Src0).zip(desc.position(Role::Src1))
}
