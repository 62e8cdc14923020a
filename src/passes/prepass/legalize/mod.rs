//! `legalize-operands`: makes each instruction encodable, by putting into registers what it cannot take in place.

mod constants;
mod operands;

use hashbrown::HashMap;

use self::constants::{Builder, Shape};
use crate::analysis::copies;
use crate::analysis::{Cfg, Placement, Read};
use crate::edit::{Draft, Editor, Legal, Log, Rule};
use crate::legality::{Fault, Illegal, check_as_it_is, check_frame_lowering};
use crate::mir::{Block, Error, Function, Inst, InstFlags, Operand, RegFlags, RegOperand};
use crate::target::{Bank, Banks, Opcode, WORD};

/// Narrowing a class to one bank can break a tie that was judged before, so a second sweep may find work.
const MAX_SWEEPS: usize = 4;

pub(crate) fn run(function: &mut Function, cfg: &Cfg, log: &mut Log) -> Result<(), Error> {
    for _ in 0..MAX_SWEEPS {
        let frame_indexes = |inst| check_frame_lowering(function, function.desc(inst), function.operands(inst));
        let is_illegal = |&inst: &Inst| check_as_it_is(function, inst).and_then(|()| frame_indexes(inst)).is_err();
        let illegal: Vec<Inst> = function.all_insts().filter(is_illegal).collect();
        if illegal.is_empty() {
            return Ok(());
        }
        let placement = Placement::new(function, cfg);
        let mut legalizer = Legalizer { editor: Editor::new(function, cfg, log), placement, on_edges: HashMap::new() };
        let outcome = illegal.into_iter().try_for_each(|inst| legalizer.instruction(inst));
        legalizer.editor.finish();
        outcome?;
    }
    crate::legality::illegal_instructions(function).next().map_or(Ok(()), Err)
}

struct Legalizer<'a> {
    editor: Editor<'a>,
    placement: Placement,
    /// What is built at the end of a block for its successors' PHIs.
    on_edges: HashMap<Block, Builder>,
}

impl Legalizer<'_> {
    fn instruction(&mut self, inst: Inst) -> Result<(), Error> {
        // The repairs below all count as this one rewrite.
        self.editor.transaction().commit_required(Rule::LEGALIZE);
        let function = self.editor.function();
        let mut builder = Builder::new(self.placement.feeding(function, Read::new(inst, 0)).0, inst);
        let is_bundled = function.inst(inst).flags.intersects(InstFlags::BUNDLED);
        // An operand goes to a scalar register and from there to a vector one at worst.
        let mut repairs_left = if is_bundled { 0 } else { 2 * function.desc(inst).slots().len() };
        loop {
            if !is_bundled {
                self.untyped_sources(inst, &mut builder);
            }
            let draft = Draft::of(self.editor.function(), inst);
            let illegal = match draft.judge(self.editor.function()) {
                Ok(legal) => {
                    self.replace_inst(inst, legal);
                    return Ok(());
                }
                Err(illegal) => illegal,
            };
            if repairs_left == 0 || self.repair(inst, illegal, &mut builder).is_none() {
                let function = self.editor.function();
                return Err(function.error_at(inst, illegal.explain(function, draft.opcode, &draft.operands)));
            }
            repairs_left -= 1;
        }
    }

    fn replace_inst(&mut self, inst: Inst, new: Legal<Draft>) {
        let mut edit = self.editor.transaction();
        edit.replace_inst(inst, new, InstFlags::all());
        edit.commit_follow_up();
    }

    fn repair(&mut self, inst: Inst, illegal: Illegal, builder: &mut Builder) -> Option<()> {
        let function = self.editor.function();
        let position = match illegal.fault {
            Fault::NotOnCpu | Fault::BadField | Fault::NotRepeated => return None,
            Fault::NoSuchPart | Fault::WrongWidth | Fault::VectorToScalar => return None,
            Fault::BusTaken(_) => operands::bus_evictee(function, inst)?,
            Fault::LiteralTaken(holder) if function.desc(inst).class(illegal.position).is_none() => holder as usize,
            _ => illegal.position,
        };
        if position < function.desc(inst).def_count() {
            self.result(inst, position)
        } else {
            self.source(inst, position, builder)
        }
    }

    /// Mends all sources of a copy, a tuple or a PHI in one walk, since those may be very many.
    fn untyped_sources(&mut self, inst: Inst, builder: &mut Builder) {
        let positions = match self.editor.function().opcode(inst) {
            Opcode::INSERT_SUBREG => vec![1, 2],
            _ => copies::source_positions(self.editor.function(), inst).collect(),
        };
        for position in positions {
            if let Some(source) = self.untyped_source(Read::new(inst, position), builder) {
                let mut edit = self.editor.transaction();
                edit.replace_operand(inst, position, source);
                edit.commit_follow_up();
            }
        }
    }

    /// What takes the place of such a source, if it has to go and can.
    fn untyped_source(&mut self, read: Read, builder: &mut Builder) -> Option<Operand> {
        let function = self.editor.function();
        let operands = function.operands(read.inst);
        let result = operands[0].as_reg()?;
        let banks = function.banks(result.reg);
        let bank = Bank::ALL.into_iter().find(|&bank| banks.contains(bank.into()))?;
        let (place, site) = self.placement.feeding(function, read);
        let source = match operands[read.position()] {
            Operand::Reg(reg) if bank == Bank::Scalar && is_per_lane(function, &reg) => {
                self.uniform(&reg, site.block)?
            }
            Operand::Reg(_) => return None,
            constant => constant,
        };
        if source.as_reg().is_some() {
            return Some(source);
        }
        let bits = match operands.get(read.position() + 1) {
            Some(Operand::SubRegIndex(sub)) => sub.bits(0),
            _ => function.bits(result),
        };
        let shape = Shape::plain(if bank == Bank::Vector { bits } else { bits.max(WORD) });
        let builder = match read.edge(function) {
            Some(from) => self.on_edges.entry(from).or_insert_with(|| Builder::new(place, read.inst)),
            None => builder,
        };
        builder.constant(&mut self.editor, source, shape, bank).map(|vreg| Operand::read(vreg, Default::default()))
    }

    /// The constant or the scalar register that all lanes of a vector register hold, when it is read in `block`.
    fn uniform(&self, source: &RegOperand, block: Block) -> Option<Operand> {
        let function = self.editor.function();
        let uses = self.editor.uses();
        if let Some(value) = copies::constant(function, uses, source) {
            return Some(Operand::Imm(value));
        }
        let def = uses.def(source.vreg().filter(|_| source.sub.is_whole())?)?;
        match copies::moved_source(function, def)? {
            // In another block, lanes may hold what the scalar was in different iterations of a loop.
            Operand::Reg(reg) => {
                let is_scalar =
                    function.banks(reg.reg) == Banks::SCALAR && function.bits(&reg) == function.bits(source);
                let vreg = reg.vreg().filter(|_| is_scalar && function.block_of(def) == Some(block))?;
                (!reg.is(RegFlags::UNDEF)).then_some(Operand::read(vreg, reg.sub))
            }
            symbol => Some(symbol),
        }
    }
}

fn is_per_lane(function: &Function, source: &RegOperand) -> bool {
    let banks = function.banks(source.reg);
    !banks.is_empty() && !banks.contains(Banks::SCALAR) && !source.is(RegFlags::UNDEF)
}
