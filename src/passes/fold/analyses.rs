//! What the fold learns of the whole function before it changes anything.

use super::workarounds;
use crate::analysis::{Access, Cfg, Exec, Flags};
use crate::edit::Log;
use crate::legality::check_as_it_is;
use crate::mir::{Block, Function, IdVec, Inst, InstFlags, Operand, RegFlags, Uses, leading_operands};
use crate::target::{Opcode, OpcodeFlags};

/// How far the fold may go with an instruction. Those that it makes itself are `Free`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Freedom {
    Free,
    /// It feeds a whole-wave or whole-quad value. If it stopped reading a source, that would be computed with fewer
    /// lanes on, which its other readers might see. So its operands may fold, but no algebra applies to it.
    KeepsSources,
    /// It means more than its opcode's table says.
    Fixed,
    Illegal,
}

pub(super) struct Analyses {
    pub exec: Exec,
    pub flag_readers: Vec<Inst>,
    /// The flags that a workaround keeps the fold from writing.
    pub reserved_flags: Flags,
    /// Whether a block, or one that may run before it, may write the float mode.
    may_change_mode: IdVec<Block, bool>,
    /// Nothing calls it, so its stack objects have fixed addresses. Unless that is given, it holds if every way out of
    /// the function ends the program.
    pub is_entry_point: bool,
    pub illegal: Vec<Inst>,
    /// In reverse post-order.
    pub position: IdVec<Inst, u32>,
    freedom: IdVec<Inst, Freedom>,
    /// Further limits, for the sake of whole-wave and whole-quad values. Most functions have none.
    feeders: IdVec<Inst, Freedom>,
}

impl Analyses {
    /// Also gives the instructions that control can reach, in reverse post-order.
    pub fn new(function: &Function, cfg: &Cfg, uses: &Uses, log: &Log) -> (Self, Vec<Inst>) {
        let (mut insts, mut illegal) = (Vec::with_capacity(function.inst_capacity()), Vec::new());
        let (mut exec_writers, mut flag_readers, mut mode_writers) = (Vec::new(), Vec::new(), Vec::new());
        let mut reserved_flags = Flags::empty();
        let mut freedom = IdVec::filled(function.inst_capacity(), Freedom::Free);
        let mut position = IdVec::filled(function.inst_capacity(), 0);
        let unreachable = function.blocks().filter(|&block| !cfg.is_reachable(block));
        for block in cfg.order().iter().copied().chain(unreachable) {
            let is_reachable = cfg.is_reachable(block);
            for inst in function.insts(block).filter(|&inst| !function.opcode(inst).is_debug()) {
                if is_reachable {
                    position[inst] = insts.len() as u32;
                    insts.push(inst);
                }
                if check_as_it_is(function, inst).is_err() {
                    freedom[inst] = Freedom::Illegal;
                    illegal.push(inst);
                } else if is_fixed(function, inst) {
                    freedom[inst] = Freedom::Fixed;
                }
                let (_, desc, operands) = function.contents(inst);
                if desc.has_workaround {
                    reserved_flags |= workarounds::reserved_flags(function, inst, log);
                }
                let widens_exec = function.widens_exec(inst);
                if desc.writes_state_or_reads_flag
                    || widens_exec
                    || desc.is(OpcodeFlags::CALL)
                    || function.has_asm_goto()
                    || leading_operands(desc, operands).iter().any(Operand::is_physical)
                {
                    exec_writers.extend((is_reachable && (widens_exec || function.writes_exec(inst))).then_some(inst));
                    flag_readers.extend((!Access::of(function, inst).reads.is_empty()).then_some(inst));
                    // No register mask preserves the mode, and GlobalISel marks no call that may write it.
                    if desc.is(OpcodeFlags::CALL) || function.writes(inst, function.target().roles().float_mode) {
                        mode_writers.push(block);
                    }
                }
            }
        }
        illegal.sort_unstable();
        let exec = Exec::with_writers(function, cfg, exec_writers.into_iter());
        let feeders = if exec.is_widened_later { feeders(function, cfg, uses) } else { IdVec::default() };
        if !reserved_flags.is_empty() {
            for &inst in insts.iter().filter(|&&inst| Access::of(function, inst).changes.intersects(reserved_flags)) {
                freedom[inst] = freedom[inst].max(Freedom::Fixed);
            }
        }
        let analyses = Self {
            exec,
            flag_readers,
            reserved_flags,
            may_change_mode: reachable_from(function, mode_writers),
            is_entry_point: function.is_entry_point.unwrap_or_else(|| is_entry_point(function, cfg)),
            illegal,
            position,
            freedom,
            feeders,
        };
        (analyses, insts)
    }

    /// Whether the float mode is, throughout the block, the one that the function starts with.
    pub fn knows_float_mode(&self, block: Block) -> bool {
        !self.may_change_mode[block]
    }

    pub fn freedom(&self, inst: Inst) -> Freedom {
        self.freedom.get(inst).max(self.feeders.get(inst)).copied().unwrap_or(Freedom::Free)
    }

    pub fn may_rewrite(&self, inst: Inst) -> bool {
        self.freedom(inst) < Freedom::Fixed
    }

    /// Whether edits have taken an instruction out of what feeds a whole-wave or whole-quad value.
    pub fn overstates_feeders(&self, function: &Function, cfg: &Cfg, uses: &Uses) -> bool {
        self.exec.is_widened_later && {
            let now = feeders(function, cfg, uses);
            function.all_insts().any(|inst| self.feeders.get(inst).is_some_and(|&before| now[inst] < before))
        }
    }
}

/// The blocks themselves count too.
fn reachable_from(function: &Function, mut blocks: Vec<Block>) -> IdVec<Block, bool> {
    let mut is_reached = IdVec::filled(function.block_capacity(), false);
    while let Some(block) = blocks.pop() {
        if !is_reached[block] {
            is_reached[block] = true;
            blocks.extend(function.successors(block));
        }
    }
    is_reached
}

fn is_entry_point(function: &Function, cfg: &Cfg) -> bool {
    let last_insts = cfg.order().iter().filter_map(|&block| function.last(block));
    let mut returns = last_insts.filter(|&inst| function.is(inst, OpcodeFlags::RETURN)).peekable();
    returns.peek().is_some() && returns.all(|inst| function.is(inst, OpcodeFlags::ENDS_PROGRAM))
}

fn is_fixed(function: &Function, inst: Inst) -> bool {
    let (data, desc, operands) = function.contents(inst);
    let exec = function.target().roles().exec;
    let is_exec_read = |operand: &Operand| operand.as_reg().is_some_and(|reg| !reg.is_def() && reg.covers(exec));
    let has_extras = || match desc.opcode {
        Opcode::PHI | Opcode::REG_SEQUENCE => operands.last().is_some_and(Operand::is_implicit),
        Opcode::COPY => !operands[2..].iter().all(is_exec_read),
        _ => true,
    };
    (operands.len() != desc.operand_count && has_extras())
        || desc.is(OpcodeFlags::FIXED_OPERANDS)
        || data.flags.intersects(InstFlags::BUNDLED)
        || workarounds::is_barrier_copy(function, inst)
}

/// All that a later pass may run with more lanes on: what the opcodes that widen exec read, and so on. Branches decide
/// which lanes get there, and any writer of a physical register that is not dead may be read by one of those.
fn feeders(function: &Function, cfg: &Cfg, uses: &Uses) -> IdVec<Inst, Freedom> {
    let is_root = |&inst: &Inst| {
        let mut results = function.operands(inst).iter().filter_map(Operand::as_reg).filter(|reg| reg.is_def());
        function.widens_exec(inst)
            || function.is(inst, OpcodeFlags::TERMINATOR)
            || results.any(|result| result.physical().is_some() && !result.is(RegFlags::DEAD))
    };
    let mut work = Vec::from_iter(cfg.order().iter().flat_map(|&block| function.insts(block)).filter(is_root));
    // Folding a piece of a tuple would drop the other pieces from what is read.
    let reads_piece = |operand: &Operand| {
        let part = operand.as_virtual().filter(|(_, reg)| !reg.is_def() && !reg.sub.is_whole());
        part.and_then(|(vreg, _)| uses.def(vreg)).is_some_and(|def| function.opcode(def).is_copy_like())
    };
    let mut freedom = IdVec::filled(function.inst_capacity(), Freedom::Free);
    while let Some(inst) = work.pop() {
        if freedom[inst] == Freedom::Free {
            let operands = function.operands(inst);
            freedom[inst] = if operands.iter().any(reads_piece) { Freedom::Fixed } else { Freedom::KeepsSources };
            work.extend(operands.iter().filter_map(|operand| uses.def(operand.used_vreg()?)));
        }
    }
    freedom
}
