//! Keeps a reducer from breaking the control flow by which lanes part and join. No verifier checks that, and a later
//! pass may do anything with a function in which it is broken.

use crate::analysis::Cfg;
use crate::mir::{Block, Function, IdVec, Operand};
use crate::target::{Opcode, OpcodeFlags};

/// Whether each divergent branch and loop is closed on every path, and they nest alike on all paths to a block.
pub(super) fn is_well_nested(function: &Function) -> bool {
    let cfg = Cfg::new(function);
    // The blocks that have opened the regions that a block starts in.
    let mut regions: IdVec<Block, Option<Vec<Block>>> = IdVec::filled(function.block_capacity(), None);
    for &block in cfg.order() {
        let mut open = regions[block].clone().unwrap_or_default();
        let mut loop_header = None;
        for inst in function.insts(block) {
            let name = function.target().opcode_name(function.opcode(inst));
            if matches!(name, "SI_END_CF" | "SI_ELSE") && open.pop().is_none() {
                return false;
            }
            match name {
                "SI_IF" | "SI_ELSE" => open.push(block),
                "SI_LOOP" => loop_header = function.operands(inst).iter().find_map(Operand::as_block),
                _ if function.is(inst, OpcodeFlags::RETURN) && !open.is_empty() => return false,
                _ => {}
            }
        }
        for next in function.successors(block) {
            // The lanes that have left a loop stay off until its exit closes it.
            let leaves_loop = loop_header.is_some_and(|header| header != next);
            let open: Vec<Block> = open.iter().copied().chain(leaves_loop.then_some(block)).collect();
            if *regions[next].get_or_insert_with(|| open.clone()) != open {
                return false;
            }
        }
    }
    true
}

/// The edges, the branches and the writes of exec, of a function that has such writes. Once the pseudo-instructions are
/// lowered, nothing says which of these belong together, so all have to stay. Of any other function, only a return.
pub(super) fn skeleton(function: &Function) -> Vec<(Vec<Block>, Vec<Opcode>)> {
    if !function.all_insts().any(|inst| function.writes_exec(inst)) {
        let returns = function.all_insts().filter(|&inst| function.is(inst, OpcodeFlags::RETURN));
        return vec![(Vec::new(), returns.map(|inst| function.opcode(inst)).take(1).collect())];
    }
    let outline = |block| {
        let steering = function.insts(block).filter(|&inst| {
            let reads_exec = || {
                function.operands(inst).iter().any(|operand| {
                    !operand.is_implicit()
                        && operand.as_reg().is_some_and(|reg| reg.covers(function.target().roles().exec))
                })
            };
            function.is(inst, OpcodeFlags::TERMINATOR | OpcodeFlags::STRUCTURED_EXEC)
                || function.writes_exec(inst)
                || reads_exec()
        });
        (function.successors(block).collect(), steering.map(|inst| function.opcode(inst)).collect())
    };
    function.blocks().map(outline).collect()
}
