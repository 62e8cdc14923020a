//! What the fold learns of its input before it changes anything, in the walk that checks SSA form.

use crate::legality::{Encoding, judge, survey_ssa};
use crate::mir::{Cfg, Error, Function, Inst, Operand, Uses, leading_operands};
use crate::passes::exec::Exec;

pub(super) struct Survey {
    pub cfg: Cfg,
    pub exec: Exec,
    pub uses: Uses,
    /// In layout order.
    pub illegal: Vec<Inst>,
}

impl Survey {
    pub fn new(function: &Function) -> Result<Self, Error> {
        let cfg = Cfg::new(function);
        let (mut illegal, mut exec_writers, mut encoding) = (Vec::new(), Vec::new(), Encoding::default());
        let uses = survey_ssa(function, &cfg, |inst, desc, operands| {
            if judge(function, desc, operands, &mut encoding).is_err() || !encoding.narrowings.is_empty() {
                illegal.push(inst);
                encoding = Encoding::default();
            }
            let is_physical = |operand: &Operand| operand.as_reg().is_some_and(|reg| reg.physical().is_some());
            let may_write = desc.writes_exec || leading_operands(desc, operands).iter().any(is_physical);
            if may_write && function.writes_exec(inst) {
                exec_writers.push(inst);
            }
        })?;
        let is_reachable = |&inst: &Inst| function.block_of(inst).is_some_and(|block| cfg.is_reachable(block));
        let exec = Exec::with_writers(function, &cfg, exec_writers.into_iter().filter(is_reachable));
        Ok(Self { cfg, exec, uses, illegal })
    }
}
