//! A stack access whose per-lane address is a frame index takes the form with a scalar address.

use super::Spot;
use super::map::Map;
use crate::edit::{Draft, Editor, Rule};
use crate::mir::Operand;
use crate::target::{OpcodeFlags, Role};

#[inline]
pub(super) fn fold_address(editor: &mut Editor, map: &Map, spot: Spot) -> Option<()> {
    let function = &*editor.function;
    function.block_of(spot.inst).filter(|_| function.is(spot.inst, OpcodeFlags::SCRATCH))?;
    let (target, position) = (function.target(), function.desc(spot.inst).position(Role::VectorAddress)?);
    let source =
        map.source(&editor.uses, &function.operands(spot.inst)[position], spot.reader(function.desc(spot.inst)))?;
    let index = map.symbol(&source).filter(|symbol| matches!(symbol, Operand::FrameIndex(_)))?;
    let opcode = target.scalar_address_twin(function.opcode(spot.inst))?;
    let mut draft = Draft { opcode, ..Draft::of(function, spot.inst) };
    draft.operands[position] = index;
    let twin = target.desc(opcode);
    let is_alike = twin.position(Role::ScalarAddress) == Some(position)
        && twin.slots().len() == function.desc(spot.inst).slots().len();
    let encoding = is_alike.then(|| draft.encoding(function))??;
    editor.commit(spot.inst, &draft, &encoding, Rule::FrameAddress);
    Some(())
}
