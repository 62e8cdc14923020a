//! Reads the document of one function: the few fields that matter, and the rest as text.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::body::read_body;
use super::mapping::{Entry, entries, lines};
use super::registers::Names;
use crate::mir::{Error, Function, KeptFields};
use crate::target::Target;
use crate::yaml;

const LLVM_IR_STARTS: [&str; 4] = ["; ModuleID", "source_filename", "target ", "define "];

/// Chooses the target of a function by its name.
type ChooseTarget<'a> = &'a dyn Fn(&str) -> Result<Target, String>;

pub(super) fn read(text: &str, line: u32, choose_target: ChooseTarget) -> Result<Function, Error> {
    if lines(text).take(10).any(|line| LLVM_IR_STARTS.iter().any(|start| line.starts_with(start))) {
        return Err(Error::new(line, "this is LLVM IR; `llc -stop-before=si-fold-operands` turns it into machine IR"));
    }
    let misfit = match entries(text, line) {
        Ok(fields) if !fields.iter().any(|field| field.value.trim_ascii_start().starts_with(['&', '*'])) => {
            return read_fields(&fields, line, choose_target);
        }
        other => other.err().unwrap_or(line),
    };
    // Flow style and anchors are YAML too. Lines then count within the rewritten document.
    let block = yaml::to_block_style(text).map_err(|error| Error::new(line + error.line as u32 - 1, error.cause))?;
    let fields =
        entries(&block, line).map_err(|_| Error::new(misfit, "expected a field such as `name:` or `body:`"))?;
    read_fields(&fields, line, choose_target)
}

fn read_fields(fields: &[Entry], line: u32, choose_target: ChooseTarget) -> Result<Function, Error> {
    let field = |key: &str| {
        let mut found = fields.iter().filter(|field| field.key == key);
        match (found.next(), found.next()) {
            (_, Some(second)) => Err(Error::new(second.line, format!("`{key}` is given twice; is a `---` missing?"))),
            (first, None) => Ok(first),
        }
    };
    let required = |key: &str| field(key)?.ok_or_else(|| Error::new(line, format!("the function has no `{key}`")));
    let name_field = required("name")?;
    let name = name_field.scalar()?;
    let target = choose_target(&name).map_err(|cause| Error::new(name_field.line, cause))?;
    let mut function = Function::new(&name, &target);
    function.line = name_field.line;

    let body = required("body")?;
    let mut names = Names::new(fields.iter().map(|field| field.text.len()).sum());
    if let Some(registers) = field("registers")? {
        names.read_registers(&mut function, registers)?;
    }
    if let Some(live_ins) = field("liveins")? {
        names.read_live_ins(&mut function, live_ins)?;
    }
    if let Some(info) = field("machineFunctionInfo")? {
        read_info(&mut function, info)?;
    }
    match body.literal_block() {
        Some(lines) => read_body(&mut function, &mut names, lines, body.line + 1)?,
        None => read_body(&mut function, &mut names, &body.parse::<Option<String>>()?.unwrap_or_default(), body.line)?,
    }

    let mut kept = KeptFields { omits_flags: names.omits_flags, ..KeptFields::default() };
    let mut out = &mut kept.before;
    for field in fields {
        match field.key {
            "registers" | "liveins" => out = &mut kept.after,
            "body" => {}
            "callSites" | "calledGlobals" | "jumpTable" if field.value.contains("bb") => {
                let cause = format!("`{}` names places in the body, which mirfold cannot keep up to date", field.key);
                return Err(Error::new(field.line, cause));
            }
            _ => field.copy_to(out),
        }
    }
    function.kept_fields = Some(kept);
    Ok(function)
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Info {
    mode: Option<BTreeMap<String, bool>>,
    #[serde(rename = "scratchRSrcReg")]
    scratch_resource: Option<String>,
}

fn read_info(function: &mut Function, field: &Entry) -> Result<(), Error> {
    let info = match read_plain_info(field) {
        Some(info) => info,
        None => field.parse::<Option<Info>>()?.unwrap_or_default(),
    };
    let mut mode = info.mode.unwrap_or_default();
    for (key, is_on) in function.mode.settings() {
        *is_on = mode.remove(key).unwrap_or(true);
    }
    if let Some(key) = mode.keys().next() {
        let line = lines(field.text).zip(field.line..).find(|(text, _)| text.contains(key));
        return Err(Error::new(line.map_or(field.line, |found| found.1), format!("unknown mode setting `{key}`")));
    }
    let resource = info.scratch_resource.as_deref().and_then(|name| name.strip_prefix('$'));
    function.scratch_resource = resource.and_then(|name| function.target().registers().find(name));
    Ok(())
}

/// Reads the layout that llc writes, or gives up.
fn read_plain_info(field: &Entry) -> Option<Info> {
    let mut info = Info::default();
    for entry in entries(field.value, field.line).ok()? {
        if entry.key == "scratchRSrcReg" {
            info.scratch_resource = Some(entry.scalar().ok()?.into_owned());
        } else if entry.key == "mode" {
            let settings = entries(entry.value, entry.line).ok()?.into_iter();
            let setting = |entry: Entry| Some((entry.key.to_owned(), entry.value.trim_ascii().parse().ok()?));
            info.mode = Some(settings.map(setting).collect::<Option<_>>()?);
        }
    }
    Some(info)
}
