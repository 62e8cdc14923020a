//! Removes a conditional branch that is never taken, and makes a jump of one that always is.

use std::iter::successors;

use hashbrown::HashSet;

use super::Rewrite;
use crate::edit::{Draft, Rule};
use crate::mir::{Block, Inst, InstFlags};
use crate::passes::fold::{Attempt, Context, Skip, Stage};
use crate::target::OpcodeFlags;

const BRANCH: Rule = Rule::Named("branch");

pub(super) const REWRITE: Rewrite = Rewrite {
    rules: &[BRANCH],
    stage: Stage::Combine,
    applies_to: |desc| desc.has_formula && desc.is_branch(),
    looks_through: 0,
    looks_at_users: false,
    run,
};

/// It does the same for the branches after the one at hand, so that the block's edges are worked out once.
fn run(context: &mut Context) -> Attempt {
    if is_taken(context, context.inst).is_none() {
        return Err(Skip::NoMatch);
    }
    let function = context.editor.function();
    let onwards = successors(Some(context.inst), |&inst| function.next(inst));
    let branches: Vec<Inst> = onwards.filter(|&inst| function.is(inst, OpcodeFlags::TERMINATOR)).collect();
    if !branches.iter().all(|&inst| function.desc(inst).is_branch()) {
        return Err(Skip::NoMatch);
    }

    let old_successors = function.implied_successors(context.site.block);
    let mut outcome = Err(Skip::NoMatch);
    for (index, &branch) in branches.iter().enumerate() {
        match is_taken(context, branch) {
            Some(true) if make_jump(context, branch, &branches[index + 1..]).is_ok() => {
                outcome = Ok(());
                break;
            }
            Some(false) if remove(context, branch).is_ok() => outcome = Ok(()),
            _ => {}
        }
    }
    if outcome.is_ok() {
        remove_lost_edges(context, old_successors.into_iter().collect());
    }
    outcome
}

fn is_taken(context: &mut Context, branch: Inst) -> Option<bool> {
    let taken = context.terms.build(context.editor, context.values, branch, context.site)?.flag?;
    Some(context.terms.as_constant(taken)? != 0)
}

fn remove(context: &mut Context, branch: Inst) -> Attempt {
    let mut edit = context.editor.transaction();
    edit.remove_inst(branch);
    Ok(edit.commit(&[BRANCH])?)
}

fn make_jump(context: &mut Context, branch: Inst, later: &[Inst]) -> Attempt {
    let function = context.editor.function();
    let destination = function.operands(branch).iter().find_map(|operand| operand.as_block());
    let jump = destination.and_then(|to| Draft::jump(function, to)).ok_or(Skip::NoMatch)?;
    let mut edit = context.editor.transaction();
    edit.replace_inst(branch, jump, InstFlags::all());
    for &inst in later {
        edit.remove_inst(inst);
    }
    Ok(edit.commit(&[BRANCH])?)
}

/// The blocks and the inputs of PHIs that go with them are removed at the end of the round.
fn remove_lost_edges(context: &mut Context, mut lost: HashSet<Block>) {
    let function = context.editor.function();
    let from = context.site.block;
    for kept in function.implied_successors(from) {
        lost.remove(&kept);
    }
    let lost: Vec<Block> = function.successors(from).filter(|to| lost.contains(to)).collect();
    for &to in &lost {
        context.values.record_dead_edge(context.editor, from, to);
    }
    let mut edit = context.editor.transaction();
    edit.remove_edges(from, lost);
    edit.commit_follow_up();
}
