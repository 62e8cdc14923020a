//! Which places run under the same mask of active lanes, and when a copy's source may stand in for it.

use crate::analysis::{Cfg, Loops};
use crate::mir::{Block, Function, Id, IdVec, Inst};
use crate::target::OpcodeFlags;

/// Code between writes of exec. If one place dominates another of its region, exec is the same at both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Region(u32);

impl Region {
    /// The region that starts after an instruction that writes exec.
    pub fn after(writer: Inst) -> Self {
        Self(2 * writer.index() as u32 + 1)
    }

    fn at_start(block: Block) -> Self {
        Self(2 * block.index() as u32)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Site {
    pub block: Block,
    pub region: Region,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Writes {
    #[default]
    None,
    /// Only so that each lane follows the control-flow graph.
    Structured,
    Arbitrary,
}

pub(crate) struct Exec {
    pub loops: Loops,
    entry: IdVec<Block, Region>,
    /// For each instruction, the last one above it in its block that writes exec.
    last_writer: IdVec<Inst, Option<Inst>>,
    /// Within a block; for a loop's header, within the loop.
    writes: IdVec<Block, Writes>,
    /// Within the outermost loop around a block.
    writes_around: IdVec<Block, Writes>,
    /// The innermost loop around a block that lanes may leave at different times.
    divergent_loop: IdVec<Block, Option<Block>>,
    /// Some cycle has several entries and exec is written, so nothing is known across regions.
    has_divergent_cycle: bool,
    /// Anywhere in the function.
    all_writes: Writes,
    /// Lanes follow the graph and leave every loop together, so that a source may always stand in for its copy.
    pub is_uniform_in_loops: bool,
    /// As `is_structured`, but for what a later pass runs with more lanes on.
    pub lanes_follow_graph: bool,
    /// A later pass runs some instructions with more lanes on, so exec may differ between any two of them.
    pub is_widened_later: bool,
}

impl Exec {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let insts = cfg.order().iter().flat_map(|&block| function.insts(block));
        let writers = insts.filter(|&inst| function.writes_exec(inst) || function.widens_exec(inst));
        Self::with_writers(function, cfg, writers)
    }

    /// `writers` are the instructions that write or widen exec, in order within each block.
    pub fn with_writers(function: &Function, cfg: &Cfg, writers: impl Iterator<Item = Inst>) -> Self {
        let (loops, count) = (Loops::new(function, cfg), function.block_capacity());
        let mut writes = IdVec::filled(count, Writes::None);
        let mut exit: IdVec<Block, Option<Region>> = IdVec::filled(count, None);
        let mut last_writer = IdVec::filled(function.inst_capacity(), None);
        // Lowering may move a write that rejoins lanes to the start of its block, and assembly may jump before a write.
        let mut starts_region = IdVec::filled(count, function.has_asm_goto());
        let (mut all_writes, mut is_widened_later) = (Writes::None, false);
        for (inst, block) in writers.filter_map(|inst| Some((inst, function.block_of(inst)?))) {
            if function.widens_exec(inst) {
                is_widened_later = true;
            }
            if !function.writes_exec(inst) {
                continue;
            }
            let kind =
                if function.is(inst, OpcodeFlags::STRUCTURED_EXEC) { Writes::Structured } else { Writes::Arbitrary };
            writes[block] = kind.max(writes[block]);
            starts_region[block] |= function.is(inst, OpcodeFlags::REJOINS_LANES);
            exit[block] = Some(Region::after(inst));
            function.next(inst).into_iter().for_each(|next| last_writer[next] = Some(inst));
            all_writes = all_writes.max(kind);
        }
        let lanes_follow_graph = all_writes != Writes::Arbitrary;
        if is_widened_later {
            all_writes = Writes::Arbitrary;
        }
        for block in function.blocks().filter(|&block| exit[block].is_some()) {
            let mut writer = None;
            for inst in function.insts(block) {
                writer = last_writer[inst].or(writer);
                last_writer[inst] = writer;
            }
        }
        let has_divergent_cycle = all_writes != Writes::None && loops.is_irreducible();
        for &block in cfg.order().iter().rev() {
            if let Some(outer) = loops.outer(block) {
                writes[outer] = writes[outer].max(writes[block]);
            }
        }
        let mut entry = IdVec::filled(count, Region::default());
        let mut divergent_loop = IdVec::filled(count, None);
        let mut writes_around = IdVec::filled(count, Writes::None);
        let mut is_uniform_in_loops = !has_divergent_cycle && all_writes != Writes::Arbitrary;
        for &block in cfg.order() {
            let starts_divergent_loop = loops.innermost(block) == Some(block) && writes[block] != Writes::None;
            is_uniform_in_loops &= !starts_divergent_loop;
            let outer = loops.outer(block).and_then(|outer| divergent_loop[outer]);
            divergent_loop[block] = if starts_divergent_loop { Some(block) } else { outer };
            let own = if starts_divergent_loop { writes[block] } else { Writes::None };
            writes_around[block] = loops.outer(block).map_or(own, |outer| writes_around[outer]);
            let earlier = cfg.predecessors(block).iter().filter(|&&from| cfg.rank(from) < cfg.rank(block));
            let mut incoming = earlier.map(|&from| exit[from].unwrap_or(entry[from]));
            let shared = incoming.next().filter(|&first| incoming.all(|other| other == first));
            entry[block] = match shared {
                Some(region) if !starts_divergent_loop && !has_divergent_cycle && !starts_region[block] => region,
                _ => Region::at_start(block),
            };
        }
        Self {
            loops,
            entry,
            last_writer,
            writes,
            writes_around,
            divergent_loop,
            has_divergent_cycle,
            all_writes,
            is_uniform_in_loops,
            lanes_follow_graph,
            is_widened_later,
        }
    }

    pub fn entry(&self, block: Block) -> Site {
        Site { block, region: self.entry[block] }
    }

    /// Where an instruction of the block runs, if it was there when this was made.
    pub fn site(&self, block: Block, inst: Inst) -> Site {
        Site { block, region: self.last_writer[inst].map_or(self.entry[block], Region::after) }
    }

    /// Whether the same holds of the whole function as in an earlier graph, and of the loops around these blocks. Only
    /// regions may differ then.
    pub fn has_loops_of(&self, earlier: &Self, blocks: &[Block]) -> bool {
        let of_function = |exec: &Self| {
            let of_loops = (exec.has_divergent_cycle, exec.is_uniform_in_loops, exec.loops.is_irreducible());
            (exec.all_writes, exec.lanes_follow_graph, exec.is_widened_later, of_loops)
        };
        let of_block = |exec: &Self, block: Block| {
            let of_loops = (exec.loops.innermost(block), exec.loops.outer(block), exec.divergent_loop[block]);
            (exec.writes[block], exec.writes_around[block], of_loops)
        };
        of_function(self) == of_function(earlier)
            && blocks.iter().all(|&block| of_block(self, block) == of_block(earlier, block))
    }

    pub fn is_never_written(&self) -> bool {
        self.all_writes == Writes::None
    }

    /// Whether each lane follows the control-flow graph, and so ran whatever dominates where it is.
    pub fn is_structured(&self) -> bool {
        self.all_writes != Writes::Arbitrary
    }

    /// Whether every lane that is active at `read` was so at `write`, which dominates it.
    pub fn covers(&self, write: Site, read: Site) -> bool {
        self.is_structured() || write.region == read.region
    }

    /// Whether a lane may hold, in a register that the block writes, a value from an earlier iteration.
    pub fn may_be_stale(&self, block: Block) -> bool {
        self.has_divergent_cycle || self.divergent_loop[block].is_some()
    }

    /// The first block, in reverse post-order, that lanes may reach after they have left a loop at different times.
    pub fn first_after_divergent_loop(&self, cfg: &Cfg) -> Option<Block> {
        let has_left_loop =
            |from: Block, to: Block| self.divergent_loop[from].is_some_and(|header| !self.loops.contains(header, to));
        cfg.order().iter().copied().find(|&block| {
            self.has_divergent_cycle || cfg.predecessors(block).iter().any(|&from| has_left_loop(from, block))
        })
    }

    /// Whether every lane that is active at `read` copied, at `copy`, the value that a scalar register has there.
    pub fn scalar_reaches(&self, source: Block, copy: Site, read: Site) -> bool {
        let stays_inside = |block: Block| {
            self.divergent_loop[block].is_none_or(|header| {
                self.writes[header] == Writes::Structured && self.loops.contains(header, read.block)
            })
        };
        copy.region == read.region || (!self.has_divergent_cycle && (stays_inside(source) || stays_inside(copy.block)))
    }

    /// The same for a vector register, which keeps each lane's value when the lane leaves a loop.
    pub fn vector_reaches(&self, source: Site, copy: Site, read: Site) -> bool {
        copy.region == read.region || self.vector_lasts(source, copy)
    }

    /// Whether every lane that writes a vector register at `source` again goes on to copy it again.
    pub fn vector_lasts(&self, source: Site, copy: Site) -> bool {
        source.region == copy.region
            || (!self.has_divergent_cycle && self.writes_around[source.block] != Writes::Arbitrary)
    }
}
