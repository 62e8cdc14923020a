//! Edits of instructions. They may leave a function invalid, but keep its divergent control flow well formed.

use super::is_observable;
use crate::mir::{FloatMode, Function, IdVec, Inst, InstFlags, Operand, Place, Reg, RegFlags, Uses, VReg};
use crate::target::{Bank, Banks, Opcode, OpcodeFlags, Role, SubReg, Takes};
use crate::tools::fuzz::liveness::unused_input;

enum Edit {
    RemoveKillFlags,
    DefaultMode,
    RemoveDebugValues,
    Untrack(VReg),
    Remove(Inst),
    /// Also removes what only fed it, but no other dead code.
    RemoveWithSources(Inst),
    ClearFlags(Inst),
    SetNumber(Inst, usize, i64),
    RemoveOperand(Inst, usize),
    /// Drops every observation but one: a store, or one implicit operand.
    ObserveOnly(Inst, Option<usize>),
    /// Observes what a value is made of, in its place.
    ObserveSources(Inst, usize),
    /// The readers of a result read a new live-in register.
    ReplaceByInput(Inst, usize),
    /// The readers of the first result read one of the sources.
    Bypass(Inst, usize),
}

pub(super) fn all(function: &Function) -> Vec<Function> {
    let uses = Uses::new(function);
    let fixed = exec_control(function, &uses);
    let mut edits = vec![Edit::RemoveKillFlags, Edit::DefaultMode, Edit::RemoveDebugValues];
    edits.extend(super::tracked(function).into_iter().map(Edit::Untrack));
    for inst in function.all_insts().filter(|&inst| !fixed[inst]) {
        list_edits(function, &uses, inst, &mut edits);
    }
    let edited = |edit: Edit| {
        let mut candidate = function.clone();
        edit.apply(&mut candidate, &fixed).map(|()| candidate)
    };
    edits.into_iter().filter_map(edited).collect()
}

fn list_edits(function: &Function, uses: &Uses, inst: Inst, edits: &mut Vec<Edit>) {
    let operands = function.operands(inst);
    let is_read = operands.iter().filter_map(Operand::defined_vreg).any(|vreg| uses.count(vreg) > 0);
    if !is_read && !function.is(inst, OpcodeFlags::TERMINATOR) {
        edits.extend([Edit::Remove(inst), Edit::RemoveWithSources(inst)]);
    }
    edits.extend(function.is(inst, OpcodeFlags::MAY_STORE).then_some(Edit::ObserveOnly(inst, None)));
    edits.extend((!function.inst(inst).flags.is_empty()).then_some(Edit::ClearFlags(inst)));
    for (position, operand) in operands.iter().enumerate() {
        match *operand {
            Operand::Imm(old) => {
                let numbers = simpler_numbers(function, inst, position).take_while(|&new| new != old);
                edits.extend(numbers.map(|new| Edit::SetNumber(inst, position, new)));
            }
            _ if operand.defined_vreg().is_some() => edits.push(Edit::ReplaceByInput(inst, position)),
            _ if operand.used_vreg().is_none() || function.opcode(inst).is_debug() => {}
            _ if operand.is_implicit() => edits.extend([
                Edit::ObserveOnly(inst, Some(position)),
                Edit::RemoveOperand(inst, position),
                Edit::ObserveSources(inst, position),
            ]),
            _ => edits.push(Edit::Bypass(inst, position)),
        }
    }
}

impl Edit {
    fn apply(self, function: &mut Function, fixed: &IdVec<Inst, bool>) -> Option<()> {
        match self {
            Self::RemoveKillFlags => remove_kill_flags(function),
            Self::DefaultMode => function.mode = FloatMode::default(),
            Self::RemoveDebugValues => *function = crate::tools::fuzz::properties::without_debug_values(function),
            Self::Untrack(vreg) => function.regs[vreg].tracked = false,
            Self::Remove(inst) => function.remove(inst),
            Self::RemoveWithSources(inst) => remove_with_sources(function, inst),
            Self::ClearFlags(inst) => function.inst_mut(inst).flags = InstFlags::empty(),
            Self::SetNumber(inst, position, number) => function.operands_mut(inst)[position] = Operand::Imm(number),
            Self::RemoveOperand(inst, position) => {
                let mut operands = function.operands(inst).to_vec();
                operands.remove(position);
                function.rewrite(inst, function.opcode(inst), &operands);
            }
            Self::ObserveOnly(inst, position) => observe_only(function, fixed, inst, position),
            Self::ObserveSources(inst, position) => observe_sources(function, inst, position)?,
            Self::ReplaceByInput(inst, position) => replace_by_input(function, inst, position)?,
            Self::Bypass(inst, position) => bypass(function, inst, position)?,
        }
        Some(())
    }
}

/// The instructions that keep lanes in step with the control flow, and the loop masks that they read.
pub(super) fn exec_control(function: &Function, uses: &Uses) -> IdVec<Inst, bool> {
    let mut fixed = IdVec::filled(function.inst_capacity(), false);
    let mut work: Vec<Inst> =
        function.all_insts().filter(|&inst| function.is(inst, OpcodeFlags::STRUCTURED_EXEC)).collect();
    while let Some(inst) = work.pop() {
        // The condition is the first source, and may be anything.
        let has_condition = ["SI_IF", "SI_IF_BREAK"].contains(&function.target().opcode_name(function.opcode(inst)));
        let sources = function.operands(inst).iter().filter_map(Operand::used_vreg).skip(has_condition.into());
        if !std::mem::replace(&mut fixed[inst], true) {
            work.extend(sources.filter_map(|vreg| uses.def(vreg)));
        }
    }
    fixed
}

fn simpler_numbers(function: &Function, inst: Inst, position: usize) -> impl Iterator<Item = i64> {
    let desc = function.desc(inst);
    let is_source = desc.slots().get(position).is_some_and(|slot| slot.takes != Takes::Field);
    let mut roles = Role::MODIFIERS.into_iter().chain([Role::Clamp, Role::Omod, Role::Offset]);
    // Other fields have values that mean nothing, which no verifier knows.
    let count = if is_source { 2 } else { roles.any(|role| desc.position(role) == Some(position)).into() };
    (0..2).take(count)
}

pub(crate) fn remove_kill_flags(function: &mut Function) {
    for inst in function.all_insts().collect::<Vec<_>>() {
        let regs = function.operands_mut(inst).iter_mut().filter_map(Operand::as_reg_mut);
        for reg in regs.filter(|reg| reg.vreg().is_some()) {
            reg.flags -= RegFlags::KILLED | RegFlags::DEAD;
        }
    }
}

fn remove_with_sources(function: &mut Function, inst: Inst) {
    let mut uses = Uses::new(function);
    let mut work = vec![inst];
    while let Some(inst) = work.pop() {
        if function.block_of(inst).is_none() {
            continue;
        }
        uses.remove(function, inst, |_| {});
        let defs = function.operands(inst).iter().filter_map(Operand::used_vreg).filter_map(|vreg| uses.def(vreg));
        let is_unread =
            |def| function.operands(def).iter().filter_map(Operand::defined_vreg).all(|vreg| uses.count(vreg) == 0);
        work.extend(defs.filter(|&def| is_unread(def) && !is_observable(function, def)));
    }
}

fn observe_only(function: &mut Function, fixed: &IdVec<Inst, bool>, kept: Inst, position: Option<usize>) {
    for inst in function.all_insts().filter(|&inst| !fixed[inst]).collect::<Vec<_>>() {
        let stays = |&(at, operand): &(usize, &Operand)| {
            !(operand.is_implicit() && operand.used_vreg().is_some()) || (inst, Some(at)) == (kept, position)
        };
        let operands: Vec<Operand> =
            function.operands(inst).iter().enumerate().filter(stays).map(|entry| *entry.1).collect();
        function.rewrite(inst, function.opcode(inst), &operands);
        let writes = operands.iter().filter_map(Operand::as_reg).any(|reg| reg.is_def());
        if inst != kept && !writes && is_observable(function, inst) && !function.is(inst, OpcodeFlags::TERMINATOR) {
            function.remove(inst);
        }
    }
}

fn observe_sources(function: &mut Function, inst: Inst, position: usize) -> Option<()> {
    let mut operands = function.operands(inst).to_vec();
    let def = Uses::new(function).def(operands.remove(position).vreg()?)?;
    for &source in function.operands(def).iter().filter(|operand| operand.used_vreg().is_some()) {
        let mut reg = *source.as_reg()?;
        reg.flags |= RegFlags::IMPLICIT;
        operands.push(Operand::Reg(reg));
    }
    function.rewrite(inst, function.opcode(inst), &operands);
    remove_kill_flags(function);
    Some(())
}

pub(super) fn bank_of(function: &Function, reg: Reg) -> Bank {
    match function.banks(reg) {
        Banks::SCALAR => Bank::Scalar,
        Banks::ACCUMULATOR => Bank::Accumulator,
        _ => Bank::Vector,
    }
}

fn replace_by_input(function: &mut Function, inst: Inst, position: usize) -> Option<()> {
    let result = *function.operands(inst)[position].as_reg()?;
    let physical = unused_input(function, bank_of(function, result.reg), function.bits(&result))?;
    let input = function.new_vreg(function.class(result.vreg()?)?);
    let operands = [Operand::def(input), Operand::physical(physical, RegFlags::empty())];
    let entry = function.blocks().next()?;
    function.insert(Place::Start(entry), Opcode::COPY, &operands);
    replace_uses(function, result.vreg()?, Operand::read(input, SubReg::WHOLE))
}

fn bypass(function: &mut Function, inst: Inst, position: usize) -> Option<()> {
    let result = function.operands(inst)[0];
    let source = function.operands(inst)[position];
    if function.bits(result.as_reg()?) == function.bits(source.as_reg()?) {
        return replace_uses(function, result.defined_vreg()?, source);
    }
    // Those that read this piece of a tuple.
    let &Operand::SubRegIndex(sub) = function.operands(inst).get(position + 1)? else { return None };
    for user in function.all_insts().collect::<Vec<_>>() {
        for reg in function.operands_mut(user).iter_mut().filter_map(Operand::as_reg_mut) {
            if reg.vreg() == result.vreg() && reg.sub == sub {
                (reg.reg, reg.sub) = source.as_reg().map(|source| (source.reg, source.sub))?;
            }
        }
    }
    remove_kill_flags(function);
    Some(())
}

fn replace_uses(function: &mut Function, old: VReg, new: Operand) -> Option<()> {
    let new = *new.as_reg()?;
    let target = function.target().clone();
    for inst in function.all_insts().collect::<Vec<_>>() {
        for operand in function.operands_mut(inst).iter_mut().filter(|operand| operand.used_vreg() == Some(old)) {
            let reg = operand.as_reg_mut()?;
            let part = SubReg::new(new.sub.offset() + reg.sub.offset(), reg.sub.bits(0));
            part.map_or(Some(""), |part| target.registers().subregister_name(part))?;
            (reg.reg, reg.sub) = (new.reg, part.unwrap_or(new.sub));
            reg.flags |= new.flags & RegFlags::UNDEF;
        }
    }
    remove_kill_flags(function);
    Some(())
}
