//! Lets the readers of a copy that no longer changes bank read its source.

use hashbrown::HashMap;

use crate::analysis::copies::is_transfer;
use crate::analysis::{Placement, sees_inactive_lanes};
use crate::edit::Editor;
use crate::mir::{Function, Inst, Operand, Reg, RegFlags, RegOperand, VReg};
use crate::target::{Banks, OpcodeFlags, SubReg};

#[derive(Clone, Copy)]
struct Original {
    vreg: VReg,
    sub: SubReg,
    /// It was written under the exec of the copy, so the two agree in every lane.
    in_step: bool,
}

pub(super) fn bypass(editor: &mut Editor, copies: &[Inst]) {
    if copies.is_empty() {
        return;
    }
    let function = editor.function();
    let cfg = editor.cfg();
    let placement = Placement::new(function, cfg);
    let copies: hashbrown::HashSet<Inst> = copies.iter().copied().collect();
    let insts = cfg.order().iter().flat_map(|&block| function.insts(block));
    let insts: Vec<Inst> = insts.filter(|&inst| !function.opcode(inst).is_debug()).collect();
    let mut originals = HashMap::new();
    // The second walk is for the PHIs that come before a copy.
    for &inst in insts.iter().chain(&insts) {
        for position in 0..editor.function().operands(inst).len() {
            let operand = editor.function().operands(inst)[position];
            let original = operand.used_vreg().and_then(|vreg| originals.get(&vreg));
            if let Some(source) = original.and_then(|&original| substitute(editor.function(), inst, operand, original))
            {
                let mut edit = editor.transaction();
                edit.replace_operand(inst, position, source);
                edit.commit_follow_up();
            }
        }
        if copies.contains(&inst) {
            originals.extend(original(editor, &placement, inst));
        }
    }
}

/// The copy's result, and what may stand in for it.
fn original(editor: &Editor, placement: &Placement, copy: Inst) -> Option<(VReg, Original)> {
    let function = editor.function();
    let [Operand::Reg(result), Operand::Reg(source)] = function.operands(copy) else { return None };
    let vreg = source.vreg()?;
    let banks = function.banks(source.reg);
    if source.is(RegFlags::UNDEF)
        || banks != function.banks(result.reg)
        || function.bits(source) != function.bits(result)
    {
        return None;
    }
    let from = placement.site(function, editor.uses().def(vreg)?);
    let to = placement.site(function, copy);
    let in_step = banks == Banks::SCALAR || from.region == to.region;
    if !in_step && !placement.exec.vector_lasts(from, to) {
        return None;
    }
    Some((result.vreg()?, Original { vreg, sub: source.sub, in_step }))
}

fn substitute(function: &Function, reader: Inst, operand: Operand, original: Original) -> Option<Operand> {
    let target = function.target();
    let reg = operand.as_reg()?;
    let sub = match reg.sub {
        own if own.is_whole() => original.sub,
        own => SubReg::new(original.sub.offset() + own.offset(), own.bits(0))?,
    };
    let class = function.class(original.vreg)?;
    let fits = if is_transfer(function.opcode(reader)) {
        let has_name = sub.is_whole() || target.registers().subregister_name(sub).is_some();
        has_name && target.constrain(class, sub, None) == Some(class)
    } else {
        original.sub.is_whole()
            && function.class(reg.vreg()?) == Some(class)
            && !function.is(reader, OpcodeFlags::FIXED_OPERANDS)
            && (original.in_step || !sees_inactive_lanes(function, reader))
    };
    fits.then_some(Operand::Reg(RegOperand { reg: Reg::Virtual(original.vreg), sub, ..*reg }))
}
