//! Edits that take many instructions out of a function in SSA form at once.

use std::collections::BTreeMap;
use std::ops::Range;

use super::edits::{bank_of, exec_control, remove_kill_flags};
use super::{tidied, without_dead_code};
use crate::mir::{Function, IdVec, Inst, Operand, Place, Reg, RegFlags, Text, Uses, VReg};
use crate::target::{Opcode, OpcodeFlags, PhysReg, SubReg};
use crate::tools::fuzz::liveness::unused_input;

/// So many inputs of one bank and width take turns, so that two values seldom become the same.
const INPUTS_OF_A_KIND: usize = 4;

/// Ways to do without all the instructions but those at some positions, and without those. The boldest comes first.
pub(super) fn around(function: &Function, positions: Range<usize>) -> impl Iterator<Item = Function> {
    [(false, true), (true, false), (true, true)].into_iter().filter_map(move |(cuts_inside, observes)| {
        let chosen = function.all_insts().enumerate().filter(|(at, _)| positions.contains(at) == cuts_inside);
        cut(function, chosen.map(|entry| entry.1), observes).map(without_dead_code).map(tidied)
    })
}

/// Inputs stand in for the results that are still read. With `observes`, an `S_NOP` reads what the instructions read.
fn cut(original: &Function, chosen: impl Iterator<Item = Inst>, observes: bool) -> Option<Function> {
    let mut function = original.clone();
    let uses = Uses::new(original);
    let fixed = exec_control(original, &uses);
    let stays = |inst| {
        let is_input = original.opcode(inst) == Opcode::COPY && original.operands(inst)[1].vreg().is_none();
        fixed[inst] || is_input || original.is(inst, OpcodeFlags::TERMINATOR) || original.writes_exec(inst)
    };
    let mut goes = IdVec::filled(original.inst_capacity(), false);
    for inst in chosen.filter(|&inst| !stays(inst)) {
        goes[inst] = true;
    }
    let reader = original.target().find_opcode("S_NOP")?;
    let exec = original
        .target()
        .registers()
        .find("exec")
        .filter(|_| original.all_insts().any(|inst| original.writes_exec(inst)));
    let mut inputs = Inputs::default();
    for block in original.blocks() {
        let mut read = Vec::new();
        let mut last = None;
        for inst in original.insts(block).filter(|&inst| goes[inst]) {
            let operands = original.operands(inst);
            let is_read = |&vreg: &VReg| uses.users(original, vreg).any(|user| !goes[user]);
            let results: Vec<VReg> = operands.iter().filter_map(Operand::defined_vreg).filter(is_read).collect();
            let Some(copies) =
                results.iter().map(|&vreg| inputs.copy_to(&mut function, vreg)).collect::<Option<Vec<_>>>()
            else {
                continue;
            };
            let entry = Place::Start(original.blocks().next()?);
            for copy in copies.iter() {
                function.insert(entry, Opcode::COPY, copy);
            }
            if observes && original.opcode(inst) != Opcode::PHI && !original.opcode(inst).is_debug() {
                let is_kept = |&vreg: &VReg| uses.def(vreg).is_some_and(|def| !goes[def] && !stays(def));
                read.extend(operands.iter().filter_map(Operand::used_vreg).filter(is_kept));
                if let Some(earlier) = last.replace(inst) {
                    function.remove(earlier);
                }
            } else {
                function.remove(inst);
            }
        }
        read.sort_unstable();
        read.dedup();
        match last {
            Some(last) if read.is_empty() => function.remove(last),
            Some(last) => {
                let mut operands: Vec<Operand> =
                    [Operand::Imm(0)].into_iter().chain(read.into_iter().map(implicit)).collect();
                // Otherwise LLVM may run it with any lanes.
                operands.extend(exec.map(|exec| Operand::physical(exec, RegFlags::IMPLICIT)));
                function.insert(Place::Before(last), reader, &operands);
                function.remove(last);
            }
            None => {}
        }
    }
    remove_kill_flags(&mut function);
    Some(function)
}

fn implicit(vreg: VReg) -> Operand {
    let mut operand = Operand::read(vreg, SubReg::WHOLE);
    if let Some(reg) = operand.as_reg_mut() {
        reg.flags |= RegFlags::IMPLICIT;
    }
    operand
}

/// The new live-in registers by bank and width, and how many copies there are of them.
#[derive(Default)]
struct Inputs(BTreeMap<(u8, u16), (Vec<PhysReg>, usize)>);

impl Inputs {
    /// The operands of a copy that gives the register a value.
    fn copy_to(&mut self, function: &mut Function, vreg: VReg) -> Option<[Operand; 2]> {
        let bank = bank_of(function, Reg::Virtual(vreg));
        let bits = function.regs[vreg].bits();
        let (registers, copies) = self.0.entry((bank as u8, bits)).or_default();
        if let Some(unused) = unused_input(function, bank, bits)
            && registers.len() < INPUTS_OF_A_KIND
        {
            let entry = function.blocks().next()?;
            function.block_mut(entry).live_ins.push((unused, Text::default()));
            registers.push(unused);
        }
        let physical = registers[copies.checked_rem(registers.len())?];
        *copies += 1;
        Some([Operand::def(vreg), Operand::physical(physical, RegFlags::empty())])
    }
}
