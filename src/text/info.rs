//! Reads what matters of `machineFunctionInfo:` and `frameInfo:`.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::mapping::{Entry, entries, lines};
use crate::mir::{Error, Function};
use crate::target::PhysReg;
use crate::yaml;

#[derive(Default, Deserialize)]
#[serde(default)]
struct FunctionInfo {
    mode: Option<BTreeMap<String, bool>>,
    #[serde(rename = "scratchRSrcReg")]
    scratch_resource: Option<String>,
}

pub(super) fn read_function_info(function: &mut Function, field: &Entry) -> Result<(), Error> {
    if read_plain_info(function, field).is_some() {
        return Ok(());
    }
    let info = field.parse::<Option<FunctionInfo>>()?.unwrap_or_default();
    let mut mode = info.mode.unwrap_or_default();
    for (key, is_on) in function.mode.settings() {
        *is_on = mode.remove(key).unwrap_or(true);
    }
    if let Some(key) = mode.keys().next() {
        let line = lines(field.text).zip(field.line..).find(|(text, _)| text.contains(key));
        return Err(Error::new(line.map_or(field.line, |found| found.1), format!("unknown mode setting `{key}`")));
    }
    function.scratch_resource = find_register(function, &info.scratch_resource.unwrap_or_default());
    read_settings(function, field);
    Ok(())
}

/// Reads the layout that llc writes, or gives up.
fn read_plain_info(function: &mut Function, field: &Entry) -> Option<()> {
    let mut has_mode = false;
    for entry in entries(field.value, field.line).ok()? {
        match entry.key {
            "scratchRSrcReg" => function.scratch_resource = find_register(function, &entry.scalar().ok()?),
            "mode" if has_mode => return None,
            "mode" => {
                has_mode = true;
                for setting in entries(entry.value, entry.line).ok()? {
                    let (_, is_on) = function.mode.settings().into_iter().find(|known| known.0 == setting.key)?;
                    *is_on = setting.value.trim_ascii().parse().ok()?;
                }
            }
            _ => read_setting(function, &entry),
        }
    }
    Some(())
}

/// Reads either mapping, in any style. A setting that is malformed keeps its default.
pub(super) fn read_settings(function: &mut Function, field: &Entry) {
    let block_style;
    let settings = match entries(field.value, field.line) {
        Ok(settings) => settings,
        Err(_) => {
            block_style = yaml::to_block_style(field.value).unwrap_or_default();
            entries(&block_style, field.line).unwrap_or_default()
        }
    };
    for entry in &settings {
        read_setting(function, entry);
    }
}

fn read_setting(function: &mut Function, entry: &Entry) {
    match entry.key {
        "stackSize" => function.frame.stack_size = entry.word().parse().unwrap_or(0),
        "maxAlignment" => function.frame.max_alignment = entry.word().parse().unwrap_or(0),
        "ldsSize" => function.lds_size = entry.word().parse().unwrap_or(0),
        "noSignedZerosFPMath" => function.attributes.no_signed_zeros = entry.boolean() == Some(true),
        "isEntryFunction" => function.is_entry_point = entry.boolean(),
        "stackPtrOffsetReg" => {
            function.frame.stack_pointer = find_register(function, entry.word());
            reserve(function, entry.word());
        }
        "frameOffsetReg" | "longBranchReservedReg" | "sgprForEXECCopy" | "vgprForAGPRCopy" => {
            reserve(function, entry.word());
        }
        "wwmReservedRegs" => {
            for name in entry.parse::<Vec<String>>().unwrap_or_default() {
                reserve(function, &name);
            }
        }
        _ => {}
    }
}

fn reserve(function: &mut Function, name: &str) {
    if let Some(register) = find_register(function, name) {
        function.reserved_registers.push(register);
    }
}

fn find_register(function: &Function, name: &str) -> Option<PhysReg> {
    function.target().registers().find(name.strip_prefix('$')?)
}
