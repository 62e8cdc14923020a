//! What the rewrites share that make one 64-bit multiply-add of two 32-bit instructions.

use crate::edit::{Draft, Transaction};
use crate::expr::{Node, Op, Term};
use crate::mir::{Inst, InstFlags, Operand, Place};
use crate::passes::fold::algebra::{Half, new_result};
use crate::target::{Desc, Meaning, Opcode, OpcodeFlags, Role, SubReg, Target, WORD};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Extension {
    Zero,
    Sign,
}

/// How the opcode extends its factors, if it adds their product to 64 bits.
pub(super) fn extension_of(desc: Desc) -> Option<Extension> {
    let meaning = desc.meaning()?;
    let Node::Apply(Op::Add, [product, addend, _]) = meaning.formula[meaning.value?] else { return None };
    let Node::Apply(Op::Mul, [left, right, _]) = meaning.formula[product] else { return None };
    let extension = extension_of_factor(desc, meaning, left, 0)?;
    let is_multiply_add = meaning.bits == 64
        && desc.is(OpcodeFlags::VECTOR)
        && meaning.formula[addend] == Node::Variable(2)
        && extension_of_factor(desc, meaning, right, 1) == Some(extension);
    is_multiply_add.then_some(extension)
}

/// The factor has to be the 32-bit source of this index.
fn extension_of_factor(desc: Desc, meaning: &Meaning, factor: Term, index: u8) -> Option<Extension> {
    let element = desc.slots()[desc.position(Role::SOURCES[usize::from(index)])?].element?;
    let (source, extension) = match meaning.formula[factor] {
        Node::Apply(Op::Sext, [source, bits, _]) if meaning.formula[bits] == Node::Number(WORD.into()) => {
            (source, Extension::Sign)
        }
        _ => (factor, Extension::Zero),
    };
    (element.bits() == WORD && meaning.formula[source] == Node::Variable(index)).then_some(extension)
}

/// The CPU's multiply-add, if it takes no more than `time`.
pub(super) fn opcode(target: &Target, extension: Extension, time: i32) -> Option<Opcode> {
    let fitting = target.selectable(Op::Add).iter().filter(|add| add.bits == 64 && add.cost.time <= time);
    fitting.map(|add| add.opcode).find(|&opcode| extension_of(target.desc(opcode)) == Some(extension))
}

/// Two instructions that give the halves of one result, at one site.
pub(super) struct Pair {
    pub low: Inst,
    pub high: Inst,
    /// The earlier of them.
    pub first: Inst,
}

impl Pair {
    /// Puts the multiply-add before both, and makes each a copy of its half. A carry out of the high half becomes a copy
    /// too. `None` if any of that is illegal.
    pub fn merge(&self, edit: &mut Transaction, opcode: Opcode, sources: [Operand; 3]) -> Option<()> {
        let target = edit.target().clone();
        let desc = target.desc(opcode);
        if !desc.writes().is_empty() {
            return None;
        }
        let mut results = Vec::new();
        for position in 0..desc.def_count() {
            results.push(new_result(edit, desc, position)?);
        }
        let mut draft = Draft::new(&target, opcode, &results, &sources)?;
        let needs_carry = edit.needs_other_results(self.high);
        if !needs_carry {
            draft.mark_other_results_dead();
        }
        let multiply_add = draft.judge(edit.function()).ok()?;
        edit.insert_inst(Place::Before(self.first), multiply_add, self.first);

        for (inst, half) in [(self.low, Half::Low), (self.high, Half::High)] {
            let source = Operand::read(results[0].vreg()?, SubReg::new(half.offset(), WORD)?);
            let (_, &result) = edit.function().operands(inst)[0].as_virtual()?;
            let copy = Draft::copy_or_move(edit.function(), result, source)?;
            edit.replace_inst(inst, copy, InstFlags::empty());
        }
        if needs_carry {
            let carry = edit.function().operands(self.high)[1].defined_vreg()?;
            let copy = Draft::copy(Operand::def(carry), Operand::read(results.get(1)?.vreg()?, SubReg::WHOLE));
            let copy = copy.judge(edit.function()).ok()?;
            edit.insert_inst(Place::After(self.high), copy, self.high);
        }
        Some(())
    }
}
