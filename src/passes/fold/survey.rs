//! What the fold learns of its input before it changes anything, in the walk that checks SSA form.

use crate::legality::{check_as_it_is, is_known_legal, survey_ssa};
use crate::mir::{Cfg, Error, Function, Inst, Operand, Uses};
use crate::passes::exec::Exec;

pub(super) struct Survey {
    pub cfg: Cfg,
    pub exec: Exec,
    /// Sorted.
    pub illegal: Vec<Inst>,
    pub writes_float_mode: bool,
}

#[derive(Default)]
struct Findings {
    illegal: Vec<Inst>,
    exec_writers: Vec<Inst>,
    writes_float_mode: bool,
}

impl Survey {
    pub fn new(function: &Function) -> Result<(Self, Uses), Error> {
        let (cfg, mut findings) = (Cfg::new(function), Findings::default());
        let uses = survey_ssa(
            function,
            &cfg,
            #[inline(always)]
            |inst, desc, operands| {
                if desc.writes_exec || desc.writes_float_mode || !is_known_legal(function, desc, operands) {
                    findings.add(function, inst);
                }
            },
        )?;
        let Findings { mut illegal, exec_writers, writes_float_mode } = findings;
        illegal.sort_unstable();
        let is_reachable = |&inst: &Inst| function.block_of(inst).is_some_and(|block| cfg.is_reachable(block));
        let exec = Exec::with_writers(function, &cfg, exec_writers.into_iter().filter(is_reachable));
        Ok((Self { cfg, exec, illegal, writes_float_mode }, uses))
    }

    #[inline]
    pub fn is_illegal(&self, inst: Inst) -> bool {
        !self.illegal.is_empty() && self.illegal.binary_search(&inst).is_ok()
    }
}

impl Findings {
    #[inline(never)]
    fn add(&mut self, function: &Function, inst: Inst) {
        if check_as_it_is(function, inst).is_err() {
            self.illegal.push(inst);
        }
        let roles = function.target().roles();
        let results = function.operands(inst).iter().filter_map(Operand::as_reg).filter(|reg| reg.is_def());
        let mut writes_exec = false;
        for reg in results.filter_map(|reg| reg.physical()) {
            writes_exec |= roles.exec.is_some_and(|exec| exec.overlaps(reg));
            self.writes_float_mode |= roles.float_mode == Some(reg);
        }
        if writes_exec {
            self.exec_writers.push(inst);
        }
    }
}
