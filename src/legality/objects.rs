//! Checks that each frame index names a declared stack object, and by its own name if by any.

use crate::mir::{Error, FrameIndex, Function, Inst, Operand};

pub(super) fn check_frame_indexes(function: &Function) -> Result<(), Error> {
    for inst in function.all_insts() {
        for operand in function.operands(inst) {
            if let Operand::FrameIndex(index) = *operand {
                check_frame_index(function, inst, index)?;
            }
        }
    }
    Ok(())
}

fn check_frame_index(function: &Function, inst: Inst, index: FrameIndex) -> Result<(), Error> {
    let (prefix, key) = if index.fixed { ("fixed-stack", "fixedStack") } else { ("stack", "stack") };
    let written = function.frame_names.get(&index).map_or("", |&name| function.text(name));
    let fault = match function.frame.objects.get(&index) {
        None => format!("is not declared under `{key}`"),
        Some(object) if !written.is_empty() && written != function.text(object.name) => {
            format!("is not called `{written}`")
        }
        Some(_) => return Ok(()),
    };
    Err(function.error_at(inst, format!("%{prefix}.{} {fault}", index.id)))
}
