//! What a function's document says of its stack frame, and of the stage that it has reached.

use serde::Deserialize;

use super::mapping::{Entry, entries};
use crate::mir::{FrameIndex, Function};
use crate::target::PhysReg;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(crate) struct FrameObject {
    pub id: u32,
    #[serde(rename = "type")]
    pub kind: String,
    /// Unless the object is fixed, frame lowering sets this.
    pub offset: i64,
    pub size: u64,
    pub stack_id: String,
    /// Its place among the objects that share a base register.
    pub local_offset: Option<i64>,
}

impl FrameObject {
    /// Whether the program keeps data in it, as opposed to the compiler its registers.
    pub fn holds_data(&self) -> bool {
        self.kind != "spill-slot" && self.is_in_memory()
    }

    pub fn is_in_memory(&self) -> bool {
        matches!(&*self.stack_id, "" | "default")
    }
}

/// A field that is missing or malformed has its default. The verifier reports the latter.
#[derive(Clone, Debug, Default)]
pub(crate) struct FrameInfo {
    pub objects: Vec<(FrameIndex, FrameObject)>,
    /// In bytes for each lane; 0 until frame lowering.
    pub stack_size: u64,
    pub max_alignment: u64,
    pub lds_size: u64,
    pub is_entry_function: bool,
    pub stack_pointer: Option<PhysReg>,
    pub tracks_liveness: bool,
}

impl FrameInfo {
    pub fn of(function: &Function) -> Self {
        let mut info = Self::default();
        for text in function.kept_fields.iter().flat_map(|kept| [&kept.before, &kept.after]) {
            entries(text, 1).iter().flatten().for_each(|field| info.read(function, field));
        }
        info
    }

    fn read(&mut self, function: &Function, field: &Entry) {
        match field.key {
            "stack" | "fixedStack" if field.value.trim_ascii() != "[]" => {
                let (objects, fixed) = (field.parse::<Vec<FrameObject>>().unwrap_or_default(), field.key != "stack");
                self.objects.extend(objects.into_iter().map(|object| (FrameIndex { id: object.id, fixed }, object)));
            }
            "frameInfo" | "machineFunctionInfo" => match entries(field.value, 1) {
                Ok(inner) => inner.iter().for_each(|entry| self.set(function, entry.key, entry.value)),
                Err(_) => {
                    let block = crate::yaml::to_block_style(field.value).unwrap_or_default();
                    entries(&block, 1).iter().flatten().for_each(|entry| self.set(function, entry.key, entry.value));
                }
            },
            key => self.set(function, key, field.value),
        }
    }

    fn set(&mut self, function: &Function, key: &str, value: &str) {
        let value = value.trim_ascii().trim_matches(['\'', '"']);
        match key {
            "stackSize" => self.stack_size = value.parse().unwrap_or(0),
            "maxAlignment" => self.max_alignment = value.parse().unwrap_or(0),
            "ldsSize" => self.lds_size = value.parse().unwrap_or(0),
            "isEntryFunction" => self.is_entry_function = value == "true",
            "tracksRegLiveness" => self.tracks_liveness = value == "true",
            "stackPtrOffsetReg" => {
                self.stack_pointer = function.target().registers().find(value.trim_start_matches('$'))
            }
            _ => {}
        }
    }
}
