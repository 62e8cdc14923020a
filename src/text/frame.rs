//! Reads the lists `stack:` and `fixedStack:`.

use serde::Deserialize;

use super::mapping::Entry;
use crate::mir::{Error, FrameIndex, FrameObject, Function};

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct StackEntry {
    id: u32,
    #[serde(default)]
    name: String,
    #[serde(default, rename = "type")]
    kind: String,
    #[serde(default)]
    offset: i64,
    #[serde(default)]
    size: u64,
    #[serde(default)]
    alignment: u64,
    #[serde(default)]
    stack_id: String,
    local_offset: Option<i64>,
}

pub(super) fn read_stack_objects(function: &mut Function, field: &Entry) -> Result<(), Error> {
    if field.value.trim_ascii() == "[]" {
        return Ok(());
    }
    let fixed = field.key == "fixedStack";
    for declaration in field.parse::<Option<Vec<StackEntry>>>()?.unwrap_or_default() {
        let object = FrameObject {
            name: function.keep_text(&declaration.name),
            size: declaration.size,
            alignment: declaration.alignment,
            offset: declaration.offset,
            local_offset: declaration.local_offset,
            is_spill_slot: declaration.kind == "spill-slot",
            is_variable_sized: declaration.kind == "variable-sized",
            is_in_register: !matches!(&*declaration.stack_id, "" | "default"),
        };
        function.frame.objects.insert(FrameIndex { fixed, id: declaration.id }, object);
    }
    Ok(())
}
