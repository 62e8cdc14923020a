//! Where a block branches to if its PHIs have given inputs, and some lane is on.

use crate::edit::Editor;
use crate::expr::{Node, Symbol, Term, Width, subterms};
use crate::mir::{Block, Inst, Operand, Reg, RegFlags, has_blank_fields};
use crate::passes::fold::values::{Facts, Lanes, Reader, Values};
use crate::target::{Opcode, OpcodeFlags, Role};

/// `incoming` gives the input in place of a PHI's result. `None` if the way is not known, or the block does more than
/// compute values.
pub(super) fn destination(
    editor: &Editor,
    values: &Values,
    block: Block,
    incoming: impl Fn(Operand) -> Option<Operand>,
) -> Option<Block> {
    let function = editor.function();
    let mut walk = Walk { editor, values, block, incoming: &incoming, written: Vec::new() };
    for inst in function.insts(block) {
        let (_, desc, operands) = function.contents(inst);
        if desc.opcode == Opcode::PHI || desc.opcode.is_debug() {
            continue;
        }
        let Some(taken) = desc.meaning().and_then(|meaning| meaning.taken) else {
            walk.run(inst)?;
            continue;
        };
        if walk.evaluate(inst, taken)?.known.as_constant()? != 0 {
            return operands.iter().find_map(Operand::as_block);
        }
    }
    function.fallthrough(block)
}

struct Walk<'a> {
    editor: &'a Editor<'a>,
    values: &'a Values<'a>,
    block: Block,
    incoming: &'a dyn Fn(Operand) -> Option<Operand>,
    /// What the block's instructions have left in registers so far.
    written: Vec<(Reg, Facts)>,
}

impl Walk<'_> {
    /// `None` if it does more than compute values.
    fn run(&mut self, inst: Inst) -> Option<()> {
        let function = self.editor.function();
        let (_, desc, operands) = function.contents(inst);
        let mut value = None;
        let mut flag = None;
        if desc.opcode == Opcode::COPY {
            value = Some(self.read(&operands[1], function.bits(operands[0].as_reg()?))?);
        } else {
            let meaning = desc.meaning().filter(|meaning| meaning.result().is_some())?;
            if let Some(root) = meaning.value {
                value = Some(self.evaluate(inst, root)?);
            }
            if let Some(root) = meaning.flag {
                flag = self.evaluate(inst, root)?.known.as_constant();
            }
        }

        let roles = function.target().roles();
        let wave = function.target().wave_size() as u16;
        for (index, result) in function.results(inst).enumerate() {
            let physical = result.physical();
            if physical.is_some() && physical != roles.condition && physical != roles.carry {
                return None;
            }
            let facts = match (value, flag) {
                (Some(value), _) if index == 0 => value,
                (_, Some(0)) => Facts::constant(Width::new(wave), 0),
                (_, Some(_)) if physical.is_some() && physical == roles.condition => {
                    Facts::constant(Width::new(wave), 1)
                }
                (_, Some(_)) if desc.is(OpcodeFlags::MASKS_RESULT) => Facts::unknown(wave).with_lanes(Lanes::EXEC),
                _ => Facts::unknown(function.bits(result)),
            };
            self.written.push((result.reg, facts));
        }
        Some(())
    }

    /// What is known of a term of the instruction's meaning.
    fn evaluate(&self, inst: Inst, root: Term) -> Option<Facts> {
        let (_, desc, operands) = self.editor.function().contents(inst);
        let meaning = desc.meaning()?;
        if !meaning.is_integer() || !has_blank_fields(desc, operands) {
            return None;
        }
        let width = Width::new(meaning.bits);
        let leaf = |node| match node {
            Node::Variable(index) => {
                let slot = &desc.slots()[desc.position(Role::SOURCES[usize::from(index)])?];
                if slot.element.is_some_and(|element| element.bits() != meaning.bits) {
                    return None;
                }
                self.read(&operands[usize::from(slot.position)], meaning.bits)
            }
            Node::Symbol(Symbol::Flag) => Some(Facts::constant(width, self.flag(inst)?.into())),
            _ => None,
        };
        Facts::of_formula(width, &meaning.formula, subterms(&meaning.formula, [root]), leaf, &mut Vec::new())
    }

    /// A lane sees its own bit of a mask, and a scalar instruction whether any is set.
    fn flag(&self, inst: Inst) -> Option<bool> {
        let (_, desc, operands) = self.editor.function().contents(inst);
        let target = self.editor.target();
        let is_vector = desc.is(OpcodeFlags::VECTOR);
        let condition = target.roles().condition.filter(|reg| !is_vector && desc.reads().contains(reg));
        let Facts { known, lanes, .. } = match desc.position(Role::Src2) {
            Some(mask) => self.read(&operands[mask], target.wave_size() as u16)?,
            None => self.written(Reg::Physical(condition.or(target.roles().carry)?))?,
        };
        if is_vector || lanes.active_bit() == Some(true) {
            return lanes.active_bit();
        }
        Some(known.as_constant()? != 0)
    }

    fn written(&self, reg: Reg) -> Option<Facts> {
        self.written.iter().rfind(|entry| entry.0 == reg).map(|entry| entry.1)
    }

    fn read(&self, operand: &Operand, bits: u16) -> Option<Facts> {
        let function = self.editor.function();
        if !(1..=64).contains(&bits) {
            return None;
        }
        let width = Width::new(bits);
        let Some(reg) = operand.as_reg() else { return Some(Facts::constant(width, operand.as_imm()? as u64)) };
        if function.bits(reg) != bits || reg.is(RegFlags::UNDEF) {
            return None;
        }
        if reg.physical().is_some() && reg.physical() == function.target().roles().exec {
            return Some(Facts::unknown(bits).with_lanes(Lanes::EXEC));
        }
        if let Some(facts) = self.written(reg.reg) {
            return reg.sub.is_whole().then_some(facts);
        }
        let reader = Reader::per_lane(self.values.exec().entry(self.block));
        let source = self.values.map.source(self.editor.uses(), &(self.incoming)(*operand)?, reader)?;
        (source.bits == bits).then(|| Facts::new(width, source.certain()))
    }
}
