//! Writes constants straight into accumulators, and shares reads of those where no move joins two of them.

use hashbrown::HashMap;

use super::rewrite::writes_active_lanes_only;
use crate::analysis::{Cfg, Placement, Read};
use crate::edit::{Draft, Editor, Rule};
use crate::mir::{Block, Inst, Operand, Operands, Place, RegFlags, RegOperand};
use crate::passes::transfers::{self, source_positions, with_probe};
use crate::target::{Bank, Banks, ClassId, Opcode, SubReg, WORD};

/// One instruction that makes a value in a register of a class, from no other register.
#[derive(Debug)]
pub(super) struct Rebuilt {
    class: ClassId,
    draft: Box<Draft>,
}

impl Rebuilt {
    pub fn of(editor: &mut Editor, source: &RegOperand, class: ClassId) -> Option<Self> {
        let def = editor.uses.def(source.vreg()?)?;
        let value = transfers::constant(editor.function, &editor.uses, source);
        let draft = with_probe(editor.function, class, |function, probe| match value {
            Some(value) => {
                let found = Draft::constant_move(function, *Operand::def(probe).as_reg()?, Operand::Imm(value));
                found.filter(|found| found.1.narrowings.is_empty()).map(|found| found.0)
            }
            None if function.opcode(def) == Opcode::IMPLICIT_DEF => {
                Some(Draft { opcode: Opcode::IMPLICIT_DEF, operands: Operands::from_slice(&[Operand::def(probe)]) })
            }
            None => None,
        })?;
        Some(Self { class, draft: Box::new(draft) })
    }

    pub fn feed(mut self, editor: &mut Editor, read: Read, place: Place) {
        let vreg = editor.new_vreg(self.class);
        self.draft.operands[0] = Operand::def(vreg);
        editor.insert(place, &self.draft, &Default::default(), read.inst);
        editor.replace(read.inst, read.position(), Operand::read(vreg, SubReg::WHOLE));
    }
}

pub(super) fn run(editor: &mut Editor, cfg: &Cfg) {
    let function = &*editor.function;
    let writes_accumulator = |&inst: &Inst| {
        let result = function.operands(inst).first().and_then(Operand::as_reg).filter(|reg| reg.vreg().is_some());
        transfers::is_transfer(function.opcode(inst))
            && result.is_some_and(|reg| function.banks(reg.reg) == Banks::ACCUMULATOR)
    };
    let insts: Vec<Inst> =
        cfg.order().iter().flat_map(|&block| function.insts(block)).filter(writes_accumulator).collect();
    if insts.is_empty() {
        return;
    }
    let placement = Placement::new(function, cfg);
    let (phis, others): (Vec<Inst>, Vec<Inst>) = insts.iter().partition(|&&inst| function.opcode(inst) == Opcode::PHI);
    if !function.target().limits().unified_accumulators {
        share_phi_inputs(editor, &placement, &phis);
    }
    for inst in others {
        if editor.function.opcode(inst) == Opcode::REG_SEQUENCE || open_tuple(editor, &placement, inst).is_some() {
            for position in source_positions(editor.function, inst) {
                if let Some(constant) = foreign_constant(editor, editor.function.operands(inst)[position])
                    && editor.begin(&[Rule::AccumulatorConstant]).is_some()
                {
                    constant.feed(editor, Read::new(inst, position), Place::Before(inst));
                }
            }
        }
    }
}

/// The move that puts a source's constant into an accumulator, where it is not already.
fn foreign_constant(editor: &mut Editor, source: Operand) -> Option<Rebuilt> {
    let function = &*editor.function;
    let source = source.as_reg().filter(|source| !function.banks(source.reg).contains(Banks::ACCUMULATOR))?;
    transfers::constant(function, &editor.uses, source)?;
    let class = function.target().plain_class(Bank::Accumulator, function.bits(source))?;
    Rebuilt::of(editor, source, class)
}

/// Turns a copy of a tuple that has constants into a tuple of the same inputs.
fn open_tuple(editor: &mut Editor, placement: &Placement, copy: Inst) -> Option<()> {
    let function = &*editor.function;
    let source = *transfers::moved_source(function, copy)?.as_reg()?;
    let tuple = editor.uses.def(source.vreg().filter(|_| source.sub.is_whole() && !source.is(RegFlags::UNDEF))?)?;
    if function.opcode(tuple) != Opcode::REG_SEQUENCE {
        return None;
    }
    let mut draft = Draft::of(function, tuple);
    draft.operands[0] = function.operands(copy)[0];
    let inputs: Vec<Operand> = source_positions(function, tuple).map(|position| draft.operands[position]).collect();
    let is_in_step = placement.site(function, tuple).region == placement.site(function, copy).region;
    let lasts = |input: &Operand| {
        input.as_reg().is_some_and(|input| {
            let is_constant = transfers::constant(function, &editor.uses, input).is_some();
            input.vreg().is_some() && (is_in_step || is_constant || function.banks(source.reg) == Banks::SCALAR)
        })
    };
    let encoding = draft.encoding(function).filter(|_| inputs.iter().all(lasts))?;
    inputs.iter().find_map(|&input| foreign_constant(editor, input))?;
    editor.begin(&[Rule::AccumulatorConstant])?;
    inputs.iter().filter_map(Operand::vreg).for_each(|vreg| editor.extend(vreg));
    editor.rewrite(copy, &draft, &encoding);
    Some(())
}

/// A word of an accumulator tuple that feeds several PHIs of a block goes through a vector register for each.
/// One read serves them all.
fn share_phi_inputs(editor: &mut Editor, placement: &Placement, phis: &[Inst]) {
    let function = &*editor.function;
    let mut index: HashMap<(Option<Block>, _, SubReg), usize> = HashMap::new();
    let mut groups: Vec<Vec<Read>> = Vec::new();
    for &phi in phis {
        for position in source_positions(function, phi) {
            let Operand::Reg(source) = function.operands(phi)[position] else { continue };
            let is_word = source.sub.bits(0) == WORD && !source.is(RegFlags::UNDEF);
            if is_word && function.banks(source.reg) == Banks::ACCUMULATOR {
                let group = *index.entry((function.block_of(phi), source.reg, source.sub)).or_insert(groups.len());
                groups.resize_with(groups.len().max(group + 1), Vec::new);
                groups[group].push(Read::new(phi, position));
            }
        }
    }
    for reads in groups.iter().filter(|reads| reads.iter().any(|read| read.inst != reads[0].inst)) {
        share(editor, placement, reads);
    }
}

fn share(editor: &mut Editor, placement: &Placement, reads: &[Read]) -> Option<()> {
    let (function, target) = (&*editor.function, editor.function.target().clone());
    let source = reads[0].operand(function);
    let def = editor.uses.def(source.vreg()?).filter(|&def| writes_active_lanes_only(function, def))?;
    let place = placement.after(function, def)?.0;
    let [vector, accumulator] = [Bank::Vector, Bank::Accumulator].map(|bank| target.plain_class(bank, WORD));
    let (vector, accumulator, source) = (vector?, accumulator?, Operand::read(source.vreg()?, source.sub));
    // A copy would be folded away again.
    let mut read = with_probe(editor.function, vector, |function, probe| {
        let mut drafts =
            target.moves().iter().filter_map(|&it| Draft::new(&target, it, &[Operand::def(probe)], &[source]));
        drafts.find(|draft| draft.encoding(function).is_some_and(|encoding| encoding.narrowings.is_empty()))
    })?;
    editor.begin(&[Rule::SharedAccumulatorRead])?;
    let (relay, shared) = (editor.new_vreg(vector), editor.new_vreg(accumulator));
    read.operands[0] = Operand::def(relay);
    let read = editor.insert(place, &read, &Default::default(), def);
    let copy = Draft::copy(Operand::def(shared), Operand::read(relay, SubReg::WHOLE));
    editor.insert(Place::After(read), &copy, &Default::default(), def);
    reads.iter().for_each(|read| editor.replace(read.inst, read.position(), Operand::read(shared, SubReg::WHOLE)));
    Some(())
}
