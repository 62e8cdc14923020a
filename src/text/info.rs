//! Reads what matters of `machineFunctionInfo:`, which is the float mode and the scratch resource.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::mapping::{Entry, entries, lines};
use crate::mir::{Error, Function};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Info {
    mode: Option<BTreeMap<String, bool>>,
    #[serde(rename = "scratchRSrcReg")]
    scratch_resource: Option<String>,
}

pub(super) fn read_info(function: &mut Function, field: &Entry) -> Result<(), Error> {
    if read_plain_info(function, field).is_some() {
        return Ok(());
    }
    let info = field.parse::<Option<Info>>()?.unwrap_or_default();
    let mut mode = info.mode.unwrap_or_default();
    for (key, is_on) in function.mode.settings() {
        *is_on = mode.remove(key).unwrap_or(true);
    }
    if let Some(key) = mode.keys().next() {
        let line = lines(field.text).zip(field.line..).find(|(text, _)| text.contains(key));
        return Err(Error::new(line.map_or(field.line, |found| found.1), format!("unknown mode setting `{key}`")));
    }
    set_scratch_resource(function, &info.scratch_resource.unwrap_or_default());
    Ok(())
}

/// Reads the layout that llc writes, or gives up.
fn read_plain_info(function: &mut Function, field: &Entry) -> Option<()> {
    let mut has_mode = false;
    for entry in entries(field.value, field.line).ok()? {
        if entry.key == "scratchRSrcReg" {
            set_scratch_resource(function, &entry.scalar().ok()?);
        } else if entry.key == "mode" {
            if std::mem::replace(&mut has_mode, true) {
                return None;
            }
            for setting in entries(entry.value, entry.line).ok()? {
                let (_, is_on) = function.mode.settings().into_iter().find(|known| known.0 == setting.key)?;
                *is_on = setting.value.trim_ascii().parse().ok()?;
            }
        }
    }
    Some(())
}

fn set_scratch_resource(function: &mut Function, name: &str) {
    function.scratch_resource = name.strip_prefix('$').and_then(|name| function.target().registers().find(name));
}
