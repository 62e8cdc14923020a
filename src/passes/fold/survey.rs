//! What the fold learns of its input before it changes anything, in the walk that checks SSA form.

use crate::analysis::{Access, Cfg, Exec, Flags};
use crate::legality::{Standing, standing, survey_ssa};
use crate::mir::{Error, Function, Inst, Operand, Uses, leading_operands};
use crate::target::OpcodeFlags;

pub(super) struct Survey {
    pub cfg: Cfg,
    pub exec: Exec,
    /// Sorted.
    pub illegal: Vec<Inst>,
    pub writes_float_mode: bool,
    /// Those that may be live somewhere as a round starts.
    pub read_flags: Flags,
}

#[derive(Default)]
struct Findings {
    illegal: Vec<Inst>,
    exec_writers: Vec<Inst>,
    writes_float_mode: bool,
    read_flags: Flags,
}

impl Survey {
    #[inline(never)]
    pub fn new(function: &Function) -> Result<(Self, Uses), Error> {
        let (cfg, mut findings) = (Cfg::new(function), Findings::default());
        let uses = survey_ssa(
            function,
            &cfg,
            #[inline(always)]
            |inst, desc, operands| {
                let standing = standing(function, desc, operands);
                if standing == Standing::Illegal {
                    findings.illegal.push(inst);
                }
                if desc.writes_state_or_reads_flag
                    || desc.is(OpcodeFlags::WIDENS_EXEC)
                    || (standing != Standing::Familiar
                        && leading_operands(desc, operands).iter().any(Operand::is_physical))
                {
                    findings.note_registers(function, inst);
                }
            },
        )?;
        let Findings { mut illegal, exec_writers, writes_float_mode, mut read_flags } = findings;
        read_flags.extend(function.blocks().map(|block| Flags::listed(function, block)));
        illegal.sort_unstable();
        let is_reachable = |&inst: &Inst| function.block_of(inst).is_some_and(|block| cfg.is_reachable(block));
        let exec = Exec::with_writers(function, &cfg, exec_writers.into_iter().filter(is_reachable));
        Ok((Self { cfg, exec, illegal, writes_float_mode, read_flags }, uses))
    }

    /// After edges or blocks were removed.
    pub fn follow_graph(&mut self, function: &Function, cfg: Cfg) {
        let mode = function.target().roles().float_mode;
        self.writes_float_mode = self.writes_float_mode && function.all_insts().any(|inst| function.writes(inst, mode));
        (self.exec, self.cfg) = (Exec::new(function, &cfg), cfg);
    }

    #[inline]
    pub fn is_illegal(&self, inst: Inst) -> bool {
        !self.illegal.is_empty() && self.illegal.binary_search(&inst).is_ok()
    }
}

impl Findings {
    #[inline(never)]
    fn note_registers(&mut self, function: &Function, inst: Inst) {
        self.read_flags |= Access::of(function, inst).reads;
        self.writes_float_mode |= function.writes(inst, function.target().roles().float_mode);
        if function.writes_exec(inst) || function.is(inst, OpcodeFlags::WIDENS_EXEC) {
            self.exec_writers.push(inst);
        }
    }
}
