//! Names what a reduced input is about, so that one fault is reported once.

use std::collections::BTreeSet;

use crate::mir::{Function, Inst};
use crate::target::{OpcodeFlags, Role};

/// Such as `MAX with clamp, modifiers`. Reduction has removed whatever the failure doesn't need.
pub(super) fn suspects(input: &Function, output: Option<&Function>) -> String {
    let changed = changed_operations(input, output);
    let structured = input.all_insts().filter(|&inst| input.is(inst, OpcodeFlags::STRUCTURED_EXEC));
    // A fault in following lanes shows at any opcode.
    if let Some(first) = structured.min_by_key(|&inst| !input.is(inst, OpcodeFlags::BRANCH)) {
        return input.target().opcode_name(input.opcode(first)).to_owned();
    }
    if changed.iter().any(|&inst| input.is(inst, OpcodeFlags::DPP)) {
        return "DPP".to_owned();
    }
    let name = changed.last().map_or("COPY", |&inst| input.target().opcode_name(input.opcode(inst)));
    let operation = name.split('_').find(|word| word.len() > 1).unwrap_or(name);
    let has = |roles: &[Role]| {
        let positions = |inst| roles.iter().filter_map(move |&role| input.desc(inst).position(role));
        changed.iter().any(|&inst| positions(inst).any(|at| input.operands(inst)[at].as_imm() != Some(0)))
    };
    let result_type = |&inst: &Inst| input.desc(inst).meaning().and_then(|meaning| meaning.float);
    let traits = [
        (has(&[Role::Clamp]), "clamp"),
        (has(&[Role::Omod]), "omod"),
        (has(&Role::MODIFIERS), "modifiers"),
        (changed.windows(2).any(|pair| result_type(&pair[0]) != result_type(&pair[1])), "two types"),
        (input.all_insts().any(|inst| input.writes_exec(inst)), "an exec write"),
    ];
    match traits.iter().filter(|entry| entry.0).map(|entry| entry.1).collect::<Vec<_>>().join(", ") {
        traits if traits.is_empty() => operation.to_owned(),
        traits => format!("{operation} with {traits}"),
    }
}

/// The arithmetic of the input that the output doesn't have in that form.
fn changed_operations(input: &Function, output: Option<&Function>) -> Vec<Inst> {
    let essence = |function: &Function, inst| {
        let text = function.inst_text(inst).replace("killed ", "");
        text.split_once(" = ").map_or(text.clone(), |(_, rest)| rest.to_owned())
    };
    let kept: BTreeSet<String> =
        output.iter().flat_map(|function| function.all_insts().map(|inst| essence(function, inst))).collect();
    let is_arithmetic = |&inst: &Inst| {
        let desc = input.desc(inst);
        desc.position(Role::Src0).is_some() && !desc.is_move
    };
    input.all_insts().filter(is_arithmetic).filter(|&inst| !kept.contains(&essence(input, inst))).collect()
}
