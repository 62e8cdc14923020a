//! Reads the document of one function: the few fields that matter, and the rest as text.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;

use super::body::read_body;
use super::frame::read_stack_objects;
use super::info::{read_function_info, read_settings};
use super::mapping::{Entry, entries, is_blank, lines};
use super::registers::RegisterNames;
use crate::mir::{Error, Function, KeptFields};
use crate::target::Target;
use crate::yaml;

const LLVM_IR_STARTS: [&str; 4] = ["; ModuleID", "source_filename", "target ", "define "];
/// Room for the fields that llc writes after the register lists.
const KEPT_BYTES: usize = 2560;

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
    let [name, body, registers, live_ins, info] = read_keys(fields)?;
    for field in fields.iter().skip_while(|field| field.key != "body").skip(1) {
        check_after_body(field)?;
    }
    let missing = |key: &str| Error::new(line, format!("the function has no `{key}`"));
    let name_field = name.ok_or_else(|| missing("name"))?;
    let name = name_field.scalar()?;
    let target = choose_target(&name).map_err(|cause| Error::new(name_field.line, cause))?;
    let mut function = Function::new(&name, &target);
    function.line = name_field.line;

    let body = body.ok_or_else(|| missing("body"))?;
    let mut names = RegisterNames::new(fields.iter().map(|field| field.text.len()).sum());
    if let Some(registers) = registers {
        names.read_registers(&mut function, registers)?;
    }
    if let Some(live_ins) = live_ins {
        names.read_live_ins(&mut function, live_ins)?;
    }
    if let Some(info) = info {
        read_function_info(&mut function, info)?;
    }
    match body.literal_block() {
        Some(lines) => read_body(&mut function, &mut names, lines, body.line + 1)?,
        None => read_body(&mut function, &mut names, &body.parse::<Option<String>>()?.unwrap_or_default(), body.line)?,
    }

    let before = String::with_capacity(KEPT_BYTES / 4);
    let after = String::with_capacity(KEPT_BYTES);
    let mut kept = KeptFields { before, after, omits_flags: names.omits_flags };
    let mut out = &mut kept.before;
    for field in fields {
        match field.key {
            "registers" | "liveins" => out = &mut kept.after,
            "body" => {}
            _ => {
                read_kept_field(&mut function, field)?;
                field.copy_to(out);
            }
        }
    }
    function.kept_fields = Some(kept);
    Ok(function)
}

/// Takes the facts from a field that is also copied to the output.
fn read_kept_field(function: &mut Function, field: &Entry) -> Result<(), Error> {
    match field.key {
        "isSSA" => function.declared_ssa = field.value.trim_ascii().parse().ok().map(|is_ssa| (is_ssa, field.line)),
        "tracksRegLiveness" => function.tracks_liveness = field.boolean() == Some(true),
        "frameInfo" => read_settings(function, field),
        "stack" | "fixedStack" => read_stack_objects(function, field)?,
        "callSites" | "calledGlobals" | "jumpTable" if field.value.contains("bb") => {
            let cause = format!("`{}` names places in the body, which mirfold cannot keep up to date", field.key);
            return Err(Error::new(field.line, cause));
        }
        _ => {}
    }
    Ok(())
}

/// A key at the margin ends the body, and the code below it would pass for its value. llc writes the body last.
fn check_after_body(field: &Entry) -> Result<(), Error> {
    let is_label = |key: &String| key.starts_with("bb.");
    let holds_no_code = match field.key {
        "successors" => false,
        "name" => field.scalar().is_ok_and(|name| !name.contains(' ')) || is_on_one_line(field),
        _ if is_on_one_line(field) => true,
        _ => {
            field.parse::<Vec<BTreeMap<String, IgnoredAny>>>().is_ok()
                || field.parse::<BTreeMap<String, IgnoredAny>>().is_ok_and(|map| !map.keys().any(is_label))
                || field.parse::<bool>().is_ok()
                || field.parse::<u64>().is_ok()
        }
    };
    let cause = || format!("the key `{}` cuts the body short; indent it, or move it out of the body", field.key);
    if holds_no_code { Ok(()) } else { Err(Error::new(field.line, cause())) }
}

fn is_on_one_line(field: &Entry) -> bool {
    lines(field.value).skip(1).all(is_blank)
}

/// Finds the fields that are read.
fn read_keys<'f, 'a>(fields: &'f [Entry<'a>]) -> Result<[Option<&'f Entry<'a>>; 5], Error> {
    let mut found = [None; 5];
    for field in fields {
        let keys = ["name", "body", "registers", "liveins", "machineFunctionInfo"];
        let Some(index) = keys.iter().position(|&key| key == field.key) else { continue };
        if found[index].replace(field).is_some() {
            return Err(Error::new(field.line, format!("`{}` is given twice; is a `---` missing?", field.key)));
        }
    }
    Ok(found)
}
