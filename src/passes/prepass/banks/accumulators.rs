//! Writes constants straight into accumulators, and shares reads of those where no move joins two of them.

use hashbrown::HashMap;

use super::rewrite::writes_active_lanes_only;
use crate::analysis::copies::{self, source_positions};
use crate::analysis::{Placement, Read};
use crate::edit::{Draft, Editor, Legal, Rule, Transaction};
use crate::mir::{Block, Function, Inst, InstFlags, Operand, Place, Reg, RegFlags, RegOperand, VReg};
use crate::target::{Bank, Banks, ClassId, Opcode, SubReg, WORD};

/// A value that one instruction can make in a register of a class, from no other register.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rebuilt {
    class: ClassId,
    /// `None` if it is undefined.
    number: Option<i64>,
}

impl Rebuilt {
    pub fn of(edit: &mut Transaction, source: &RegOperand, class: ClassId) -> Option<Self> {
        let def = edit.uses().def(source.vreg()?)?;
        let number = copies::constant(edit.function(), edit.uses(), source);
        if number.is_none() && edit.function().opcode(def) != Opcode::IMPLICIT_DEF {
            return None;
        }
        let rebuilt = Self { class, number };
        edit.with_probe(class, |function, probe| rebuilt.instruction(function, probe))?;
        Some(rebuilt)
    }

    fn instruction(&self, function: &Function, result: VReg) -> Option<Legal<Draft>> {
        let result = Operand::def(result);
        let new = match self.number {
            Some(number) => Draft::constant_move(function, *result.as_reg()?, Operand::Imm(number))?,
            None => Draft::with_operands(Opcode::IMPLICIT_DEF, &[result]).judge(function).ok()?,
        };
        if new.narrows_a_class() { None } else { Some(new) }
    }

    /// Makes the value at the place, and has the read take it from there.
    pub fn feed(&self, edit: &mut Transaction, read: Read, place: Place) -> Option<VReg> {
        let vreg = edit.new_vreg(self.class);
        let new = self.instruction(edit.function(), vreg)?;
        edit.insert_inst(place, new, read.inst);
        edit.replace_operand(read.inst, read.position(), Operand::read(vreg, SubReg::WHOLE));
        Some(vreg)
    }
}

pub(super) fn run(editor: &mut Editor) {
    let function = editor.function();
    let writes_accumulator = |&inst: &Inst| {
        copies::is_transfer(function.opcode(inst))
            && function.operands(inst)[0].vreg().is_some_and(|vreg| function.regs[vreg].banks() == Banks::ACCUMULATOR)
    };
    let insts = editor.cfg().order().iter().flat_map(|&block| function.insts(block)).filter(writes_accumulator);
    let (phis, others): (Vec<Inst>, Vec<Inst>) = insts.partition(|&inst| function.opcode(inst) == Opcode::PHI);
    if phis.is_empty() && others.is_empty() {
        return;
    }
    let placement = Placement::new(function, editor.cfg());
    if !function.target().limits().unified_accumulators {
        for reads in shared_phi_inputs(function, &phis) {
            share(editor, &placement, &reads);
        }
    }
    for inst in others {
        if editor.function().opcode(inst) == Opcode::REG_SEQUENCE || open_tuple(editor, &placement, inst).is_some() {
            for position in source_positions(editor.function(), inst) {
                write_constant(editor, Read::new(inst, position));
            }
        }
    }
}

/// Gives a tuple's input its constant in an accumulator.
fn write_constant(editor: &mut Editor, read: Read) -> Option<()> {
    let mut edit = editor.transaction();
    let input = edit.function().operands(read.inst)[read.position()];
    foreign_constant(&mut edit, input)?.feed(&mut edit, read, Place::Before(read.inst))?;
    edit.commit(&[Rule::ACCUMULATOR_CONSTANT]).ok()
}

/// The move that puts a source's constant into an accumulator, where it is not already.
fn foreign_constant(edit: &mut Transaction, source: Operand) -> Option<Rebuilt> {
    let function = edit.function();
    let source = source.as_reg()?;
    if function.banks(source.reg).contains(Banks::ACCUMULATOR) {
        return None;
    }
    copies::constant(function, edit.uses(), source)?;
    let class = function.target().plain_class(Bank::Accumulator, function.bits(source))?;
    Rebuilt::of(edit, source, class)
}

/// Turns a copy of a tuple that has constants into a tuple of the same inputs.
fn open_tuple(editor: &mut Editor, placement: &Placement, copy: Inst) -> Option<()> {
    let function = editor.function();
    let source = *copies::moved_source(function, copy)?.as_reg()?;
    let tuple = editor.uses().def(source.vreg()?)?;
    if !source.sub.is_whole() || source.is(RegFlags::UNDEF) || function.opcode(tuple) != Opcode::REG_SEQUENCE {
        return None;
    }
    let mut draft = Draft::of(function, tuple);
    draft.operands[0] = function.operands(copy)[0];
    let inputs: Vec<Operand> = source_positions(function, tuple).map(|position| draft.operands[position]).collect();
    let is_in_step = placement.site(function, tuple).region == placement.site(function, copy).region;
    for input in &inputs {
        let (_, input) = input.as_virtual()?;
        let is_constant = copies::constant(function, editor.uses(), input).is_some();
        if !is_in_step && !is_constant && function.banks(source.reg) != Banks::SCALAR {
            return None;
        }
    }
    let new = draft.judge(function).ok()?;

    let mut edit = editor.transaction();
    inputs.iter().find_map(|&input| foreign_constant(&mut edit, input))?;
    for vreg in inputs.iter().filter_map(Operand::vreg) {
        edit.clear_kill_flags(vreg);
    }
    edit.replace_inst(copy, new, InstFlags::all());
    edit.commit(&[Rule::ACCUMULATOR_CONSTANT]).ok()
}

/// The reads of each word of an accumulator tuple that feeds several PHIs of a block.
fn shared_phi_inputs(function: &Function, phis: &[Inst]) -> Vec<Vec<Read>> {
    let mut numbers: HashMap<(Option<Block>, Reg, SubReg), usize> = HashMap::new();
    let mut groups: Vec<Vec<Read>> = Vec::new();
    for &phi in phis {
        for position in source_positions(function, phi) {
            let Operand::Reg(source) = function.operands(phi)[position] else { continue };
            if source.sub.bits(0) != WORD
                || source.is(RegFlags::UNDEF)
                || function.banks(source.reg) != Banks::ACCUMULATOR
            {
                continue;
            }
            let number = *numbers.entry((function.block_of(phi), source.reg, source.sub)).or_insert(groups.len());
            if number == groups.len() {
                groups.push(Vec::new());
            }
            groups[number].push(Read::new(phi, position));
        }
    }
    groups.retain(|reads| reads.iter().any(|read| read.inst != reads[0].inst));
    groups
}

/// Such a word would go through a vector register for each PHI. One read serves them all.
fn share(editor: &mut Editor, placement: &Placement, reads: &[Read]) -> Option<()> {
    let function = editor.function();
    let target = function.target().clone();
    let source = reads[0].operand(function);
    let def = editor.uses().def(source.vreg()?)?;
    if !writes_active_lanes_only(function, def) {
        return None;
    }
    let (place, _) = placement.after(function, def)?;
    let source = Operand::read(source.vreg()?, source.sub);

    let mut edit = editor.transaction();
    let relay = edit.new_vreg(target.plain_class(Bank::Vector, WORD)?);
    let shared = edit.new_vreg(target.plain_class(Bank::Accumulator, WORD)?);
    // A copy would be folded away again.
    let drafts =
        target.moves().iter().filter_map(|&opcode| Draft::new(&target, opcode, &[Operand::def(relay)], &[source]));
    let read = drafts.filter_map(|draft| draft.judge(edit.function()).ok()).find(|read| !read.narrows_a_class())?;
    let copy = Draft::copy(Operand::def(shared), Operand::read(relay, SubReg::WHOLE)).judge(edit.function()).ok()?;
    let read = edit.insert_inst(place, read, def);
    edit.insert_inst(Place::After(read), copy, def);
    for read in reads {
        edit.replace_operand(read.inst, read.position(), Operand::read(shared, SubReg::WHOLE));
    }
    edit.commit(&[Rule::SHARED_ACCUMULATOR_READ]).ok()
}
