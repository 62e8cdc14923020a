//! A read of one lane of a value that all lanes share.

use crate::analysis::Site;
use crate::edit::{Draft, Editor, Rule};
use crate::mir::{Inst, InstFlags, Operand};
use crate::passes::fold::values::{Map, Reader};
use crate::target::{Banks, Role};

pub(super) fn fold(editor: &mut Editor, map: &Map, inst: Inst, site: Site) -> Option<()> {
    let function = &*editor.function;
    let (_, desc, operands) = function.contents(inst);
    // The first active lane is active, whereas a numbered one may not be.
    let reader = Reader { site, sees_inactive_lanes: desc.position(Role::Src1).is_some() };
    let source = map.source(&editor.uses, &operands[desc.position(Role::Src0)?], reader)?;
    let is_scalar = map.get(source.earliest.reg).is_some_and(|entry| entry.banks == Banks::SCALAR);
    let value = match source.constant() {
        Some(number) => Operand::Imm(number as i64),
        None if is_scalar => source.earliest.operand(function, source.bits)?,
        None => map.symbol(&source).filter(|symbol| symbol.as_reg().is_none())?,
    };
    let (draft, encoding) = Draft::copy_or_move(function, *operands[0].as_reg()?, value)?;
    editor.begin(&[Rule::LaneRead]).map(|()| editor.recompute(inst, &draft, &encoding, InstFlags::empty()))
}
