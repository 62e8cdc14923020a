//! What the fold learns of the whole function before it changes anything.

use crate::analysis::{Access, Cfg, Exec};
use crate::legality::check_as_it_is;
use crate::mir::{Function, IdVec, Inst, InstFlags, Operand, RegFlags, Uses, leading_operands};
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
    pub writes_float_mode: bool,
    /// It ends the program, so nothing calls it, and its stack objects have fixed addresses.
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
    pub fn new(function: &Function, cfg: &Cfg, uses: &Uses) -> (Self, Vec<Inst>) {
        let (mut insts, mut illegal) = (Vec::with_capacity(function.inst_ids()), Vec::new());
        let (mut exec_writers, mut flag_readers, mut writes_float_mode) = (Vec::new(), Vec::new(), false);
        let mut freedom = IdVec::filled(function.inst_ids(), Freedom::Free);
        let mut position = IdVec::filled(function.inst_ids(), 0);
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
                let widens_exec = desc.is(OpcodeFlags::WIDENS_EXEC);
                if desc.writes_state_or_reads_flag
                    || widens_exec
                    || leading_operands(desc, operands).iter().any(Operand::is_physical)
                {
                    exec_writers.extend((is_reachable && (widens_exec || function.writes_exec(inst))).then_some(inst));
                    flag_readers.extend((!Access::of(function, inst).reads.is_empty()).then_some(inst));
                    writes_float_mode |= function.writes(inst, function.target().roles().float_mode);
                }
            }
        }
        illegal.sort_unstable();
        let exec = Exec::with_writers(function, cfg, exec_writers.into_iter());
        let feeders = if exec.is_widened_later { feeders(function, cfg, uses) } else { IdVec::default() };
        let mut last_insts = cfg.order().iter().filter_map(|&block| function.last(block));
        let is_entry_point = last_insts.any(|inst| function.is(inst, OpcodeFlags::ENDS_PROGRAM));
        (Self { exec, flag_readers, writes_float_mode, is_entry_point, illegal, position, freedom, feeders }, insts)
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
}

/// All that a later pass may run with more lanes on: what the opcodes that widen exec read, and so on. Branches decide
/// which lanes get there, and any writer of a physical register that is not dead may be read by one of those.
fn feeders(function: &Function, cfg: &Cfg, uses: &Uses) -> IdVec<Inst, Freedom> {
    let is_root = |&inst: &Inst| {
        let mut results = function.operands(inst).iter().filter_map(Operand::as_reg).filter(|reg| reg.is_def());
        function.is(inst, OpcodeFlags::WIDENS_EXEC | OpcodeFlags::TERMINATOR)
            || results.any(|result| result.physical().is_some() && !result.is(RegFlags::DEAD))
    };
    let mut work = Vec::from_iter(cfg.order().iter().flat_map(|&block| function.insts(block)).filter(is_root));
    // Folding a piece of a tuple would drop the other pieces from what is read.
    let reads_piece = |operand: &Operand| {
        let part = operand.as_virtual().filter(|(_, reg)| !reg.is_def() && !reg.sub.is_whole());
        part.and_then(|(vreg, _)| uses.def(vreg)).is_some_and(|def| function.opcode(def).passes_values_on())
    };
    let mut freedom = IdVec::filled(function.inst_ids(), Freedom::Free);
    while let Some(inst) = work.pop() {
        if freedom[inst] == Freedom::Free {
            let operands = function.operands(inst);
            freedom[inst] = if operands.iter().any(reads_piece) { Freedom::Fixed } else { Freedom::KeepsSources };
            work.extend(operands.iter().filter_map(|operand| uses.def(operand.used_vreg()?)));
        }
    }
    freedom
}
