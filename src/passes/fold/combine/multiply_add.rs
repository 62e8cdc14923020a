//! What the rewrites share that make one 64-bit multiply-add of two 32-bit instructions.

use super::emission::new_result;
use crate::edit::{Draft, Editor, Rule};
use crate::expr::{Node, Op};
use crate::legality::Encoding;
use crate::mir::{Inst, InstFlags, Operand, Place};
use crate::passes::fold::values::Half;
use crate::target::{Desc, Opcode, OpcodeFlags, Role, SubReg, Target, WORD};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Extension {
    Zero,
    Sign,
}

/// How the opcode extends its factors, if it adds their product to 64 bits.
pub(super) fn extension_of(desc: Desc) -> Option<Extension> {
    let meaning = desc.meaning().filter(|meaning| meaning.bits == 64 && desc.is(OpcodeFlags::VECTOR))?;
    let is_word =
        |role| desc.position(role).and_then(|at| desc.slots()[at].element).is_some_and(|it| it.bits() == WORD);
    let Node::Apply(Op::Add, [product, addend, _]) = meaning.formula[meaning.value?] else { return None };
    let Node::Apply(Op::Mul, [left, right, _]) = meaning.formula[product] else { return None };
    let extension = |factor, index| match meaning.formula[factor] {
        Node::Apply(Op::Sext, [source, bits, _]) => {
            let operands = [meaning.formula[source], meaning.formula[bits]];
            (operands == [Node::Variable(index), Node::Number(WORD.into())]).then_some(Extension::Sign)
        }
        node => (node == Node::Variable(index)).then_some(Extension::Zero),
    };
    let has_sources = is_word(Role::Src0) && is_word(Role::Src1) && meaning.formula[addend] == Node::Variable(2);
    extension(left, 0).filter(|&first| has_sources && extension(right, 1) == Some(first))
}

/// The CPU's opcode for that, if it takes no more than `time`.
pub(super) fn opcode(target: &Target, extension: Extension, time: i32) -> Option<Opcode> {
    let fitting = target.selectable(Op::Add).iter().filter(|it| it.bits == 64 && it.cost.time <= time);
    fitting.map(|it| it.opcode).find(|&opcode| extension_of(target.desc(opcode)) == Some(extension))
}

/// Two instructions that give the halves of one result, at one site.
pub(super) struct Pair {
    pub low: Inst,
    pub high: Inst,
    /// The earlier of them.
    pub first: Inst,
}

impl Pair {
    /// Puts the multiply-add before both, and makes each a copy of its half. `feeder` may define one of the sources.
    /// After `None`, the caller takes the new registers back.
    pub fn merge(
        &self,
        editor: &mut Editor,
        rule: Rule,
        opcode: Opcode,
        sources: [Operand; 3],
        feeder: Option<&Draft>,
    ) -> Option<()> {
        let target = editor.function.target().clone();
        let desc = target.desc(opcode);
        let results: Vec<Operand> =
            (0..desc.def_count()).map(|position| new_result(editor, desc, position)).collect::<Option<_>>()?;
        let mut draft = Draft::new(&target, opcode, &results, &sources).filter(|_| desc.writes().is_empty())?;
        draft.kill_other_results();
        let encoding = draft.encoding(editor.function)?;
        let copy = |inst: Inst, half: Half| {
            let source = Operand::read(results[0].vreg()?, SubReg::new(half.offset(), WORD)?);
            let result = editor.function.operands(inst)[0].as_virtual()?.1;
            Draft::copy_or_move(editor.function, *result, source).map(|(copy, encoding)| (inst, copy, encoding))
        };
        let copies = [copy(self.high, Half::High)?, copy(self.low, Half::Low)?];
        editor.begin(&[rule])?;
        // The worklist takes the latest edit first, so each goes in before what it reads.
        copies.iter().for_each(|(inst, copy, encoding)| editor.recompute(*inst, copy, encoding, InstFlags::empty()));
        let inst = editor.insert(Place::Before(self.first), &draft, &encoding, self.first);
        feeder.inspect(|feeder| _ = editor.insert(Place::Before(inst), feeder, &Encoding::default(), self.first));
        Some(())
    }
}
