//! Where a block branches to if its PHIs have given inputs, and some lane is on.

use crate::edit::Editor;
use crate::expr::{Node, Symbol, Term, Width, number};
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
    let function = &*editor.function;
    let mut walk = Walk { editor, values, block, incoming: &incoming, written: Vec::new() };
    for inst in function.insts(block) {
        let (_, desc, operands) = function.contents(inst);
        match desc.meaning().and_then(|meaning| meaning.taken) {
            _ if desc.opcode == Opcode::PHI || desc.opcode.is_debug() => {}
            Some(taken) if walk.formula(inst)?[taken.index()].known.as_constant()? != 0 => {
                return operands.iter().find_map(Operand::as_block);
            }
            Some(_) => {}
            None => walk.run(inst)?,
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
    fn run(&mut self, inst: Inst) -> Option<()> {
        let (function, target) = (&*self.editor.function, self.editor.function.target());
        let (_, desc, operands) = function.contents(inst);
        let (value, flag) = if desc.opcode == Opcode::COPY {
            (Some(self.read(&operands[1], function.bits(operands[0].as_reg()?))?), None)
        } else {
            let (meaning, facts) = (desc.meaning()?, self.formula(inst)?);
            let of = |root: Option<Term>| root.map(|root| facts[root.index()]);
            (of(meaning.value), of(meaning.flag).and_then(|flag| flag.known.as_constant()))
        };
        let (roles, wave) = (target.roles(), target.wave_size() as u16);
        for (index, result) in operands.iter().filter_map(Operand::as_reg).filter(|reg| reg.is_def()).enumerate() {
            let is_condition = result.physical().is_some_and(|reg| Some(reg) == roles.condition);
            (result.physical().is_none() || is_condition || result.physical() == roles.carry).then_some(())?;
            let facts = match (value, flag) {
                (Some(value), _) if index == 0 => value,
                (_, Some(0)) => Facts::constant(Width::new(wave), 0),
                (_, Some(_)) if is_condition => Facts::constant(Width::new(wave), 1),
                (_, Some(_)) if desc.is(OpcodeFlags::MASKS_RESULT) => Facts::unknown(wave).with_lanes(Lanes::EXEC),
                _ => Facts::unknown(function.bits(result)),
            };
            self.written.push((result.reg, facts));
        }
        Some(())
    }

    /// What is known of each term of the instruction's meaning.
    fn formula(&self, inst: Inst) -> Option<Vec<Facts>> {
        let (_, desc, operands) = self.editor.function.contents(inst);
        let meaning = desc.meaning().filter(|it| it.is_integer() && has_blank_fields(desc, operands))?;
        let (width, mut terms) = (Width::new(meaning.bits), Vec::<Facts>::new());
        for &node in meaning.formula.nodes() {
            terms.push(match node {
                Node::Variable(index) => {
                    let slot = &desc.slots()[desc.position(Role::SOURCES[usize::from(index)])?];
                    slot.element.is_none_or(|element| element.bits() == meaning.bits).then_some(())?;
                    self.read(&operands[usize::from(slot.position)], meaning.bits)?
                }
                Node::Symbol(Symbol::Flag) => Facts::constant(width, self.flag(inst)?.into()),
                Node::Apply(op, operands) => Facts::apply(width, op, operands.map(|it| terms[it.index()])),
                atom => Facts::constant(width, number(width, atom)?),
            });
        }
        (!terms.is_empty()).then_some(terms)
    }

    /// A lane sees its own bit of a mask, and a scalar instruction whether any is set.
    fn flag(&self, inst: Inst) -> Option<bool> {
        let ((_, desc, operands), target) = (self.editor.function.contents(inst), self.editor.function.target());
        let (roles, is_vector) = (target.roles(), desc.is(OpcodeFlags::VECTOR));
        let implied = roles.condition.filter(|reg| !is_vector && desc.reads().contains(reg)).or(roles.carry);
        let Facts { known, lanes } = match desc.position(Role::Src2) {
            Some(mask) => self.read(&operands[mask], target.wave_size() as u16)?,
            None => self.written(Reg::Physical(implied?))?,
        };
        match lanes.active_bit() {
            bit if is_vector || bit == Some(true) => bit,
            _ => known.as_constant().map(|number| number != 0),
        }
    }

    fn written(&self, reg: Reg) -> Option<Facts> {
        self.written.iter().rfind(|entry| entry.0 == reg).map(|entry| entry.1)
    }

    fn read(&self, operand: &Operand, bits: u16) -> Option<Facts> {
        let (function, width) = (&*self.editor.function, Width::new(Some(bits).filter(|it| (1..=64).contains(it))?));
        let Some(reg) = operand.as_reg() else { return Some(Facts::constant(width, operand.as_imm()? as u64)) };
        (function.bits(reg) == bits && !reg.is(RegFlags::UNDEF)).then_some(())?;
        if reg.physical().is_some_and(|reg| Some(reg) == function.target().roles().exec) {
            return Some(Facts::unknown(bits).with_lanes(Lanes::EXEC));
        }
        if let Some(facts) = self.written(reg.reg) {
            return reg.sub.is_whole().then_some(facts);
        }
        let reader = Reader::per_lane(self.values.map.exec.entry(self.block));
        let source = self.values.map.source(&self.editor.uses, &(self.incoming)(*operand)?, reader)?;
        (source.bits == bits).then(|| Facts::new(width, source.certain()))
    }
}
