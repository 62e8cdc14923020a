//! The chains that have readers in other blocks, and what sinking each would cost.

use super::chain::Chain;
use crate::analysis::copies;
use crate::analysis::{Cfg, Placement, Read, sees_inactive_lanes};
use crate::edit::Draft;
use crate::mir::{Block, Function, Groups, Inst, InstFlags, Operand, Place, Reg, RegFlags, Uses, VReg};
use crate::target::{Banks, OpcodeFlags, WORD};

#[derive(Clone, Debug)]
pub(super) struct Candidate {
    pub root: VReg,
    pub chain: Chain,
    /// The reads in other blocks that can have a clone, each with the place for it.
    pub reads: Vec<(Read, Place)>,
    /// The blocks of those places.
    pub blocks: Vec<Block>,
    /// Whether those are all the reads in other blocks.
    pub is_complete: bool,
    /// How many more chains the function would have.
    pub extra_chains: usize,
    /// Whether a clone would be in a loop that the original is not in.
    pub enters_loop: bool,
}

struct Finder<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    uses: Uses,
    reads: Groups<VReg, Read>,
    placement: Placement,
}

/// Later definitions come first, so that sinking in this order never edits a chain that is still to be cloned.
pub(super) fn find(function: &Function, cfg: &Cfg) -> Vec<Candidate> {
    if cfg.order().len() < 2 || function.has_asm_goto() {
        return Vec::new();
    }
    let (uses, reads, placement) = (Uses::new(function), Read::all(function), Placement::new(function, cfg));
    let finder = Finder { function, cfg, uses, reads, placement };
    let insts = cfg.order().iter().rev().flat_map(|&block| function.insts_backwards(block));
    insts.filter_map(|inst| finder.candidate(inst)).collect()
}

impl Finder<'_> {
    fn candidate(&self, def: Inst) -> Option<Candidate> {
        let (function, loops) = (self.function, &self.placement.exec.loops);
        let (root, def_block) = (function.operands(def).first()?.defined_vreg()?, function.block_of(def)?);
        let block_of = |read: Read| self.placement.feeding(function, read).1.block;
        let remote = || self.reads[root].iter().copied().filter(|&read| block_of(read) != def_block);
        remote().next()?;
        let chain = Chain::of(function, &self.uses, root).filter(|chain| chain.links.last() == Some(&def))?;
        let movable: Vec<Read> = remote().filter(|&read| self.can_feed(&chain, root, read)).collect();
        let blocks: Vec<Block> = movable.iter().map(|&read| block_of(read)).collect();
        let mut readers: Vec<_> = movable.iter().map(|read| (read.inst, read.edge(function))).collect();
        readers.dedup();
        let original_stays = movable.len() < self.reads[root].len() || function.regs[root].tracked;
        let is_in_other_loop =
            |&block: &Block| loops.innermost(block).is_some_and(|header| !loops.contains(header, def_block));
        Some(Candidate {
            root,
            chain,
            reads: movable.iter().map(|&read| (read, self.placement.feeding(function, read).0)).collect(),
            is_complete: movable.len() == remote().count(),
            extra_chains: readers.len().checked_sub(1)? + usize::from(original_stays),
            enters_loop: loops.is_irreducible() || blocks.iter().any(is_in_other_loop),
            blocks,
        })
    }

    /// Whether a clone just before the read gives it the value that the original does.
    fn can_feed(&self, chain: &Chain, root: VReg, read: Read) -> bool {
        let (function, placement) = (self.function, &self.placement);
        let site = placement.feeding(function, read).1;
        if !self.cfg.is_reachable(site.block)
            || read.operand(function).is(RegFlags::UNDEF)
            || function.inst(read.inst).flags.intersects(InstFlags::BUNDLED)
            || function.is(read.inst, OpcodeFlags::FIXED_OPERANDS)
        {
            return false;
        }
        let keeps_lanes = || {
            let is_in_step = |&link: &Inst| placement.site(function, link).region == site.region;
            placement.is_fed_in_step(function, read)
                && (!sees_inactive_lanes(function, read.inst) || chain.links.iter().all(is_in_step))
        };
        let reaches = |&(scalar, link): &(VReg, Inst)| {
            let source = self.uses.def(scalar).and_then(|def| function.block_of(def));
            source.is_some_and(|source| placement.exec.scalar_reaches(source, placement.site(function, link), site))
        };
        (function.banks(Reg::Virtual(root)) == Banks::SCALAR || keeps_lanes()) && chain.scalars.iter().all(reaches)
    }
}

/// Whether the reader could take the value of the register's chain in place.
pub(super) fn would_fold(function: &Function, uses: &Uses, read: Read) -> bool {
    let operand = read.operand(function);
    let repeated = || {
        let mut words =
            (0..function.bits(&operand) / WORD).map(|at| copies::constant_word(function, uses, &operand, at));
        let first = words.next()??;
        (function.bits(&operand) > 2 * WORD && words.all(|word| word == Some(first))).then_some(i64::from(first as i32))
    };
    let moved = || copies::moved_source(function, uses.def(operand.vreg().filter(|_| operand.sub.is_whole())?)?);
    let value = copies::constant(function, uses, &operand).or_else(repeated).map(Operand::Imm).or_else(moved);
    let Some(value) = value.filter(|_| function.desc(read.inst).class(read.position()).is_some()) else { return false };
    let mut draft = Draft::of(function, read.inst);
    draft.operands[read.position()] = value;
    draft.judge(function).is_ok()
}
