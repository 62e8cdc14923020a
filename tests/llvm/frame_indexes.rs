//! What llc's frame lowering makes of folded code. `tools/frame_sweep.py` tries every opcode.

use std::process::Command;

use crate::{MIRFOLD, stdout};

const SELECT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/llvm/faults/stack-address-overwrites-scc.ll");

#[test]
fn a_select_of_stack_addresses_reads_its_own_compare() {
    for cpu in ["-mcpu=gfx900", "-mcpu=gfx942", "-mcpu=gfx1200"] {
        let assembly = stdout(Command::new(MIRFOLD).args(["splice", cpu, "-verify-machineinstrs", SELECT]));
        let opcodes = assembly.lines().filter_map(|line| line.split_whitespace().next());
        let from_compare: Vec<&str> = opcodes.skip_while(|opcode| !opcode.starts_with("s_cmp_")).collect();
        let select = from_compare.iter().position(|&opcode| opcode == "s_cselect_b32").expect(&assembly);
        // Where lowering saves SCC, it restores it with a test of one bit.
        let writes_scc = |opcode: &&&str| ["s_add", "s_lshr", "s_bitcmp"].iter().any(|start| opcode.starts_with(start));
        let last_writer = from_compare[..select].iter().rfind(writes_scc);
        assert!(last_writer.is_none_or(|&opcode| opcode == "s_bitcmp1_b32"), "{cpu}: {assembly}");
    }
}
