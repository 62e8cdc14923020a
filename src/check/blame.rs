//! Guesses which instruction a wrong value goes back to.

use hashbrown::HashSet;

use crate::analysis::Cfg;
use crate::interp::machine::Machine;
use crate::legality::check_ssa;
use crate::mir::{Inst, Operand, VReg};
use crate::target::Opcode;

/// How many instructions each search may visit.
const MAX_VISITS: usize = 200;

/// Walks back from an event through the values that `after` no longer computes. Registers don't
/// correspond between the two, so a value counts as computed if any register of `after` holds it.
pub(super) fn blame([before, after]: [&Machine; 2], event: Inst, operand: Option<u16>, lane: usize) -> Option<Inst> {
    let function = before.function;
    let uses = check_ssa(before.function, &Cfg::new(before.function)).ok()?;
    let held = (0..after.program.words).filter_map(|word| after.registers.peek(word, lane));
    let held: HashSet<u64> = held.map(|value| value.bits).collect();
    let is_lost = |vreg: VReg| {
        let words = before.program.virtuals[vreg].into_iter().flat_map(|place| place.words());
        let mut values = words.filter_map(|word| before.registers.peek(word.word(), lane));
        values.any(|value| value.undefined == 0 && !held.contains(&value.bits))
    };
    let sources = |inst| function.operands(inst).iter().filter_map(Operand::used_vreg);
    let is_constant = |vreg: VReg| {
        let mut waiting = vec![vreg];
        for _ in 0..MAX_VISITS {
            let Some(inst) = waiting.pop().and_then(|vreg| uses.def(vreg)) else { return true };
            if function.opcode(inst) == Opcode::COPY && sources(inst).next().is_none() {
                return false;
            }
            waiting.extend(sources(inst));
        }
        false
    };
    let operand = operand.map(|position| function.operands(event)[usize::from(position)]);
    let mut inst = match operand.as_ref().and_then(Operand::as_reg) {
        Some(reg) if reg.physical().is_some() => {
            let writes =
                |operand: &Operand| operand.as_reg().is_some_and(|other| other.is_def() && other.reg == reg.reg);
            let mut earlier = std::iter::successors(function.previous(event), |&inst| function.previous(inst));
            earlier.find(|&inst| function.operands(inst).iter().any(writes))?
        }
        Some(reg) => uses.def(reg.vreg()?)?,
        None => event,
    };
    for _ in 0..MAX_VISITS {
        let only_copies = matches!(function.opcode(inst), Opcode::COPY);
        let suspect = sources(inst).find(|&vreg| only_copies || (is_lost(vreg) && !is_constant(vreg)));
        let Some(earlier) = suspect.and_then(|vreg| uses.def(vreg)) else { break };
        inst = earlier;
    }
    Some(inst)
}
