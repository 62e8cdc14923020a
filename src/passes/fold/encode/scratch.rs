//! A stack access whose per-lane address is a frame index takes the form with a scalar address.

use crate::analysis::Site;
use crate::edit::{Draft, Editor, Rule};
use crate::mir::{Inst, Operand};
use crate::passes::fold::values::{Map, Reader};
use crate::target::{OpcodeFlags, Role};

pub(super) fn fold_address(editor: &mut Editor, map: &Map, inst: Inst, site: Site) -> Option<()> {
    let function = &*editor.function;
    function.is(inst, OpcodeFlags::SCRATCH).then_some(())?;
    let (target, position) = (function.target(), function.desc(inst).position(Role::VectorAddress)?);
    let source = map.source(&editor.uses, &function.operands(inst)[position], Reader::of(function.desc(inst), site))?;
    let index = map.symbol(&source).filter(|symbol| matches!(symbol, Operand::FrameIndex(_)))?;
    let opcode = target.scalar_address_twin(function.opcode(inst))?;
    let mut draft = Draft { opcode, ..Draft::of(function, inst) };
    draft.operands[position] = index;
    let twin = target.desc(opcode);
    let is_alike =
        twin.position(Role::ScalarAddress) == Some(position) && twin.slots().len() == function.desc(inst).slots().len();
    let encoding = is_alike.then(|| draft.encoding(function))??;
    editor.commit(inst, &draft, &encoding, &[Rule::FrameAddress])
}
