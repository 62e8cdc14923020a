//! Edits of the control flow.

use crate::analysis::Cfg;
use crate::mir::{Block, Function, Inst, Operand, Place, implicit_operands};
use crate::target::{Opcode, OpcodeFlags};

pub(super) fn all(function: &Function) -> impl Iterator<Item = Function> {
    function.blocks().flat_map(|block| at(function, block))
}

/// Each of the block's forward edges as its only one.
pub(super) fn at(function: &Function, block: Block) -> impl Iterator<Item = Function> {
    function.successors(block).filter(move |&next| next > block).filter_map(move |kept| {
        let mut candidate = function.clone();
        if function.successors(block).count() > 1 {
            keep_edge(&mut candidate, block, kept);
        }
        simplify_cfg(&mut candidate).map(|()| candidate)
    })
}

/// Makes the block go on to `kept` whatever its condition says.
fn keep_edge(function: &mut Function, block: Block, kept: Block) {
    let target = function.target().clone();
    let [Some(jump), Some(end)] = ["S_BRANCH", "SI_END_CF"].map(|name| target.find_opcode(name)) else { return };
    for inst in terminators(function, block) {
        function.remove(inst);
        if !function.is(inst, OpcodeFlags::STRUCTURED_EXEC) {
            continue;
        }
        let saved = function.operands(inst)[0].vreg();
        let source = function.operands(inst)[1];
        for closer in function.all_insts().filter(|&inst| function.opcode(inst) == end).collect::<Vec<_>>() {
            if function.operands(closer)[0].vreg() == saved {
                function.remove(closer);
            }
        }
        // Without its else part, the if ends here.
        if target.opcode_name(function.opcode(inst)) == "SI_ELSE" {
            let operands: Vec<Operand> = [source].into_iter().chain(implicit_operands(&target, end)).collect();
            function.insert(Place::End(block), end, &operands);
        }
    }
    function.insert(Place::End(block), jump, &[Operand::Block(kept)]);
    function.infer_successors(block);
}

fn terminators(function: &Function, block: Block) -> Vec<Inst> {
    function.insts(block).filter(|&inst| function.is(inst, OpcodeFlags::TERMINATOR)).collect()
}

/// Removes what can no longer be reached, and joins blocks that always follow each other.
fn simplify_cfg(function: &mut Function) -> Option<()> {
    let cfg = Cfg::new(function);
    let blocks: Vec<Block> = function.blocks().collect();
    for &block in blocks.iter().filter(|&&block| !cfg.is_reachable(block)) {
        function.remove_block(block);
    }
    let cfg = Cfg::new(function);
    for &block in cfg.order() {
        for phi in function.phis(block).collect::<Vec<_>>() {
            let (result, entries) = function.operands(phi).split_first()?;
            let is_edge =
                |entry: &&[Operand]| entry[1].as_block().is_some_and(|from| cfg.predecessors(block).contains(&from));
            let operands: Vec<Operand> =
                [result].into_iter().chain(entries.chunks(2).filter(is_edge).flatten()).copied().collect();
            match cfg.predecessors(block).len() {
                1 => function.rewrite(phi, Opcode::COPY, &operands[..2]),
                _ => function.rewrite(phi, Opcode::PHI, &operands),
            }
        }
    }
    for &block in blocks.iter().rev().filter(|&&block| cfg.is_reachable(block)) {
        let Some(next) = function.next_block(block) else { continue };
        if function.successors(block).eq([next]) && cfg.predecessors(next) == [block] {
            merge(function, block, next)?;
        }
    }
    Some(())
}

fn merge(function: &mut Function, block: Block, next: Block) -> Option<()> {
    for inst in terminators(function, block) {
        (!function.is(inst, OpcodeFlags::STRUCTURED_EXEC)).then(|| function.remove(inst))?;
    }
    while let Some(inst) = function.first(next) {
        function.remove(inst);
        function.attach(inst, Place::End(block));
    }
    function.block_mut(block).successors = function.block(next).successors.clone();
    function.remove_block(next);
    for inst in function.all_insts().collect::<Vec<_>>() {
        let named = function.operands_mut(inst).iter_mut().filter(|operand| operand.as_block() == Some(next));
        for operand in named {
            *operand = Operand::Block(block);
        }
    }
    Some(())
}
