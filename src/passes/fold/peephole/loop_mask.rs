//! A loop that lanes leave at different times need not collect them on each trip. At its end all have left, so the
//! lanes to turn back on are those that entered.
//!
//! ```text
//! loop:  %p = PHI 0, %m                        %saved = COPY $exec
//!        %m = SI_IF_BREAK %done, %p     loop:  SI_LOOP %done, loop
//!        SI_LOOP %m, loop                      SI_END_CF %saved
//!        SI_END_CF %m
//! ```

use super::Rewrite;
use crate::edit::{Draft, Rule, Transaction};
use crate::mir::{Block, Inst, InstFlags, Operand, RegFlags, VReg};
use crate::passes::fold::{Attempt, Context, Skip, Stage, emit};
use crate::target::{Opcode, Primitive, SubReg};

const LOOP_MASK: Rule = Rule::Named("loop-mask");

pub(super) const REWRITE: Rewrite = Rewrite {
    rules: &[LOOP_MASK],
    stage: Stage::Copies,
    applies_to: |desc| desc.primitive == Some(Primitive::LoopEnd),
    looks_through: 2,
    looks_at_users: false,
    run,
};

struct Loop {
    /// The lanes that leave on this trip.
    done: Operand,
    collected: VReg,
    collector: Inst,
    phi: Inst,
    preheader: Block,
    rejoin: Inst,
}

fn run(context: &mut Context) -> Attempt {
    let found = find(context).ok_or(Skip::NoMatch)?;
    let mut edit = context.editor.transaction();
    rewrite(&mut edit, context.inst, &found).ok_or(Skip::NoMatch)?;
    Ok(edit.commit(&[LOOP_MASK])?)
}

fn find(context: &Context) -> Option<Loop> {
    let editor = &*context.editor;
    let function = editor.function();
    let exec = context.values.exec();
    let &[mask, Operand::Block(header), ..] = function.operands(context.inst) else { return None };
    let collector = context.producer(&mask)?;
    let &[_, done, earlier, ..] = function.operands(collector) else { return None };
    let phi = editor.uses().def(earlier.vreg()?)?;
    // With exec the same from the header to here, only this instruction turns lanes off.
    if function.desc(collector).primitive != Some(Primitive::LoopBreak)
        || function.opcode(phi) != Opcode::PHI
        || function.block_of(phi) != Some(header)
        || exec.entry(header).region != context.site.region
        || !exec.is_structured()
        || function.has_asm_goto()
        || !editor.has_only_uses(earlier.vreg()?, 1)
        || !editor.has_only_uses(mask.vreg()?, 3)
        || editor.needs_other_results(collector)
    {
        return None;
    }
    let &[_, first, Operand::Block(from), second, Operand::Block(other)] = function.operands(phi) else { return None };
    let inputs = [(first, from, second, other), (second, other, first, from)];
    let (start, preheader, next, _) = inputs.into_iter().find(|input| input.3 == context.site.block)?;
    let mut branches = function.insts_backwards(preheader).take_while(|&inst| function.is_exit(inst));
    if context.constant(&start) != Some(0)
        || next.vreg() != mask.vreg()
        || exec.loops.contains(header, preheader)
        || branches.any(|branch| function.writes_exec(branch))
    {
        return None;
    }
    let collected = mask.vreg()?;
    let rejoin = editor.uses().users(function, collected).find(|&user| user != phi && user != context.inst)?;
    let exit = function.block_of(rejoin)?;
    // No other branch may get there while lanes are still in the loop.
    let is_only_exit = editor.cfg().predecessors(exit) == [context.site.block]
        && exit != header
        && function.first_terminator(context.site.block) == Some(context.inst);
    let (done, read) = done.as_virtual().filter(|(_, read)| !read.is(RegFlags::UNDEF))?;
    (function.desc(rejoin).primitive == Some(Primitive::Rejoin) && is_only_exit).then_some(Loop {
        done: Operand::read(done, read.sub),
        collected,
        collector,
        phi,
        preheader,
        rejoin,
    })
}

fn rewrite(edit: &mut Transaction, end: Inst, found: &Loop) -> Option<()> {
    let saved = edit.new_vreg(edit.function().class(found.collected)?);
    let function = edit.function();
    let exec = Operand::physical(function.target().roles().exec?, RegFlags::empty());
    let copy = Draft::copy(Operand::def(saved), exec).judge(function).ok()?;
    let with_mask = |inst, mask| {
        let mut draft = Draft::of(function, inst);
        draft.operands[0] = mask;
        draft.judge(function).ok()
    };
    let new_end = with_mask(end, found.done)?;
    let new_rejoin = with_mask(found.rejoin, Operand::read(saved, SubReg::WHOLE))?;
    emit::before_branches(edit, found.preheader, copy)?;
    edit.replace_inst(end, new_end, InstFlags::all());
    edit.replace_inst(found.rejoin, new_rejoin, InstFlags::all());
    edit.remove_inst(found.collector);
    edit.remove_inst(found.phi);
    Some(())
}
