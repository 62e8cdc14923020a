//! Which words of which registers are live at the start and the end of each block.
//!
//! Brandner and others, "Computing Liveness Sets for SSA-Form Programs" (2011): one walk backwards that ignores back
//! edges, and one forwards that spreads what is live at a loop's header over the loop. An edge into the side of a loop
//! counts as one to its header.

use super::sets::{LEAF, Set, Sets};
use super::{Footprint, operands_of, words};
use crate::analysis::{Cfg, Loops, Read};
use crate::mir::{Block, Function, Groups, IdVec, RegFlags, VReg};

#[derive(Clone, Debug)]
pub(super) struct Flow {
    pub sets: Sets,
    pub live_in: IdVec<Block, Set>,
    pub live_out: IdVec<Block, Set>,
    pub footprints: IdVec<VReg, Footprint>,
    /// The key of the first word of each register that is read outside its block. Keys rise with the block's rank,
    /// so a block's own registers are the top of every set that it sees.
    keys: IdVec<VReg, Option<u32>>,
}

/// A read whose register has to be live at the start or the end of `block`.
struct Demand {
    block: Block,
    vreg: VReg,
    words: u64,
}

impl Flow {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let footprints: IdVec<VReg, Footprint> =
            function.regs.ids().map(|vreg| Footprint::of(function, vreg)).collect();
        let (defs, demands) = scan(function, cfg, &footprints);
        let mut keys = IdVec::filled(function.regs.len(), None);
        demands.iter().flatten().for_each(|demand| keys[demand.vreg] = Some(0));
        let mut first_keys = IdVec::filled(function.block_capacity(), 0);
        let (mut next, mut banks) = (0_u32, Vec::new());
        for &block in cfg.order() {
            first_keys[block] = next;
            for &vreg in &defs[block] {
                let (Some(key), Footprint { bank, words }) = (&mut keys[vreg], footprints[vreg]) else { continue };
                *key = if next % LEAF + u32::from(words) > LEAF { next.next_multiple_of(LEAF) } else { next };
                next = *key + u32::from(words);
                banks.resize((*key / LEAF) as usize + 1, [0; 3]);
                banks[(*key / LEAF) as usize][bank as usize] |= footprints[vreg].all() << (*key % LEAF);
            }
        }
        let mut sets = Sets::new(banks);
        let [live_in, live_out] = demands.map(|demands| gather(&mut sets, &keys, &demands, function.block_capacity()));
        let mut flow = Self { sets, live_in, live_out, footprints, keys };
        flow.propagate(function, cfg, &Loops::new(function, cfg), &first_keys);
        flow.sets.forget_unions();
        flow
    }

    fn propagate(&mut self, function: &Function, cfg: &Cfg, loops: &Loops, first_keys: &IdVec<Block, u32>) {
        let include = |sets: &mut Sets, own: &mut Set, more: Set| *own = sets.union(*own, more);
        for &block in cfg.order().iter().rev() {
            for successor in function.successors(block) {
                include(&mut self.sets, &mut self.live_out[block], self.live_in[loops.entry_of(block, successor)]);
            }
            let passing = self.sets.below(self.live_out[block], first_keys[block]);
            include(&mut self.sets, &mut self.live_in[block], passing);
        }
        for &block in cfg.order() {
            if let Some(around) = loops.outer(block).map(|header| self.live_in[header]) {
                include(&mut self.sets, &mut self.live_in[block], around);
            }
            if let Some(header) = loops.innermost(block) {
                include(&mut self.sets, &mut self.live_out[block], self.live_in[header]);
            }
        }
    }

    /// The register's words among the members of a leaf, which `leaf` looks up.
    pub fn words_in(&self, vreg: VReg, leaf: impl FnOnce(u32) -> u64) -> u64 {
        let key = self.keys.get(vreg).copied().flatten();
        key.map_or(0, |key| leaf(key / LEAF) >> (key % LEAF) & self.footprints[vreg].all())
    }

    pub fn words(&self, set: Set, vreg: VReg) -> u64 {
        self.words_in(vreg, |leaf| self.sets.bits(set, leaf))
    }
}

/// Each block's definitions, and the demands at the starts and at the ends of blocks.
fn scan(
    function: &Function,
    cfg: &Cfg,
    footprints: &IdVec<VReg, Footprint>,
) -> (Groups<Block, VReg>, [Vec<Demand>; 2]) {
    let mut def_blocks = IdVec::filled(function.regs.len(), None);
    let (mut defs, mut at_start, mut at_end) = (Vec::new(), Vec::new(), Vec::new());
    for &block in cfg.order() {
        for inst in function.insts(block) {
            for (position, vreg, reg) in operands_of(function, inst) {
                let words = words(footprints[vreg], &reg);
                match Read::new(inst, position).edge(function) {
                    _ if reg.is_def() => {
                        def_blocks[vreg] = Some(block);
                        defs.push((block, vreg));
                    }
                    _ if reg.is(RegFlags::UNDEF) => {}
                    Some(from) if cfg.is_reachable(from) => at_end.push(Demand { block: from, vreg, words }),
                    None if def_blocks[vreg] != Some(block) => at_start.push(Demand { block, vreg, words }),
                    _ => {}
                }
            }
        }
    }
    (Groups::new(function.block_capacity(), &defs), [at_start, at_end])
}

fn gather(sets: &mut Sets, keys: &IdVec<VReg, Option<u32>>, demands: &[Demand], blocks: usize) -> IdVec<Block, Set> {
    let leaf =
        |demand: &Demand| keys[demand.vreg].map(|key| (demand.block, (key / LEAF, demand.words << (key % LEAF))));
    let leaves = Groups::new(blocks, &demands.iter().filter_map(leaf).collect::<Vec<_>>());
    let mut result = IdVec::filled(blocks, Set::EMPTY);
    let mut sorted = Vec::new();
    for block in result.ids() {
        leaves[block].clone_into(&mut sorted);
        sorted.sort_unstable();
        result[block] = sets.collect(&sorted);
    }
    result
}
