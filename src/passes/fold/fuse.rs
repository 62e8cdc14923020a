//! Folds an operation that has one user into that user, where one opcode does both.

use super::Spot;
use super::map::Map;
use super::simplify::replace;
use crate::legality::check_as_it_is;
use crate::mir::{Function, Inst, Operand};
use crate::passes::Rule;
use crate::passes::draft::Draft;
use crate::passes::editor::Editor;
use crate::target::{Fusion, Op, OpcodeFlags, Role, Takes};

/// A quick test for the walk: whether some opcode does the work of both.
#[inline]
pub(super) fn is_candidate(function: &Function, outer: Op, producer: Inst) -> bool {
    let inner = function.desc(producer).meaning().and_then(|meaning| meaning.binary());
    inner.is_some_and(|(inner, _)| {
        function.target().fusions().iter().any(|fusion| (fusion.outer, fusion.inner) == (outer, inner))
    })
}

pub(super) fn fold(editor: &mut Editor, map: &Map, spot: Spot) -> Option<()> {
    let function = &*editor.function;
    function.block_of(spot.inst)?;
    let (target, (outer, operands)) = (function.target(), operation(function, spot.inst)?);
    let result = function.operands(spot.inst)[0];
    let (draft, encoding) = (0..2).find_map(|side| {
        let value = operands[side].as_reg().filter(|reg| reg.sub.is_whole())?.vreg()?;
        let is_only_here =
            editor.uses.count(value) == 1 && !function.regs[value].tracked && map.get(value)?.site == spot.site;
        let producer =
            editor.uses.def(value).filter(|&producer| is_only_here && !super::is_fixed(function, producer))?;
        let (inner, [first, second]) = operation(function, producer)?;
        // A later pass merges a lane shuffle into an instruction with two sources.
        let is_shuffled = |operand: &Operand| {
            operand.vreg().and_then(|vreg| editor.uses.def(vreg)).is_some_and(|def| function.is(def, OpcodeFlags::DPP))
        };
        let sources = [first, second, operands[1 - side]];
        if sources.iter().any(is_shuffled) || check_as_it_is(function, producer).is_err() {
            return None;
        }
        let fits = |fusion: &&Fusion| {
            (fusion.outer, fusion.inner) == (outer, inner) && (usize::from(fusion.side) == side || outer.commutes())
        };
        target.fusions().iter().filter(fits).find_map(|fusion| {
            let mut placed = sources;
            (0..3).for_each(|index| placed[usize::from(fusion.sources[index])] = sources[index]);
            let draft = Draft::new(target, fusion.opcode, &[result], &placed)?;
            let encoding = draft.check(function).ok()?;
            Some((draft, encoding))
        })
    })?;
    replace(editor, spot.inst, &draft, &encoding, Rule::Fuse);
    Some(())
}

/// The operation and its operands, if the instruction is a 32-bit vector one that does nothing else.
fn operation(function: &Function, inst: Inst) -> Option<(Op, [Operand; 2])> {
    let (desc, operands) = (function.desc(inst), function.operands(inst));
    let (op, sources) = desc.meaning().filter(|meaning| meaning.bits == 32)?.binary()?;
    let is_plain = desc.slots().iter().zip(operands).all(|(slot, operand)| match operand {
        Operand::Reg(reg) => reg.vreg().is_some(),
        Operand::Imm(value) => slot.takes != Takes::Field || *value == 0,
        _ => false,
    });
    let [first, second] = sources.map(|source| Some(operands[desc.position(Role::SOURCES[usize::from(source)])?]));
    (is_plain && desc.is(OpcodeFlags::VECTOR) && desc.def_count() == 1 && desc.writes().is_empty())
        .then_some((op, [first?, second?]))
}
