//! Spells out an instruction's meaning on its operands, and on demand those of their definitions.

use smallvec::SmallVec;

use super::Values;
use super::facts::{Facts, Lanes};
use super::halves::Half;
use super::known_bits::KnownBits;
use super::map::{Entry, Reader, Slice, Source};
use super::terms::{Definition, Kind, Spelled, Terms};
use crate::analysis::{Site, is_volatile};
use crate::edit::{Editor, LOOK_THROUGH};
use crate::expr::{BitVectors, Node, Op, Subject, Symbol, Term, Width, number};
use crate::legality::plain_modifiers;
use crate::mir::modifiers::{ABS, NEG};
use crate::mir::{Function, Inst, InstFlags, Operand, Reg, RegFlags, RegOperand, VReg};
use crate::passes::dead_code;
use crate::passes::fold::analyses::Freedom;
use crate::target::{Banks, Desc, Element, OpcodeFlags, Role};

/// Terms, with the function in which the matcher can look through definitions for more.
pub(in crate::passes::fold) struct Speller<'a> {
    pub terms: &'a mut Terms,
    pub editor: &'a Editor<'a>,
    pub values: &'a Values<'a>,
    /// Of the instruction at hand. Every term has its value there.
    pub site: Site,
}

/// The instruction that is being spelled.
#[derive(Clone, Copy)]
pub(super) struct Instruction<'a> {
    pub inst: Inst,
    pub desc: Desc<'a>,
    pub operands: &'a [Operand],
    /// For a definition that is looked through, the entry of its result.
    result: Option<&'a Entry>,
    depth: u8,
}

impl<'a> Instruction<'a> {
    /// One that runs where the instruction at hand does.
    pub fn here(function: &'a Function, inst: Inst) -> Self {
        let (_, desc, operands) = function.contents(inst);
        Self { inst, desc, operands, result: None, depth: 0 }
    }
}

impl Terms {
    /// Starts anew with one instruction. `None` if it has no formula, or a field such as clamp changes the result.
    pub fn spell(&mut self, editor: &Editor, values: &Values, inst: Inst, site: Site) -> Option<Spelled> {
        let (data, desc, operands) = editor.function.contents(inst);
        let meaning = desc.meaning().filter(|_| desc.has_formula)?;
        if (!meaning.is_integer() && !has_float_rules(editor, desc, data.flags))
            || values.analyses.freedom(inst) != Freedom::Free
        {
            return None;
        }
        self.nodes.clear();
        (self.width, self.flags, self.has_match) = (Width::new(meaning.bits), InstFlags::all(), false);
        let instruction = Instruction { inst, desc, operands, result: None, depth: 0 };
        Speller { terms: self, editor, values, site }.instruction(instruction)
    }
}

/// No bits of a float result are ever known, so its formula serves only rules, and most of those need fast-math flags.
fn has_float_rules(editor: &Editor, desc: Desc, flags: InstFlags) -> bool {
    let has = |&symbol: &Symbol| InstFlags::of_symbol(symbol).is_none_or(|flag| flags.contains(flag));
    desc.op.is_some_and(|op| editor.function.target().rules_for(op).any(|(_, rule)| rule.required.iter().all(has)))
}

impl<'a> Speller<'a> {
    fn instruction(&mut self, at: Instruction<'a>) -> Option<Spelled> {
        let (function, meaning) = (&*self.editor.function, at.desc.meaning()?);
        let signs = if at.desc.is(OpcodeFlags::SIGN_MODIFIERS) || !meaning.is_integer() { NEG | ABS } else { 0 };
        let is_plain = |field: usize| match at.operands[field].as_imm() {
            Some(bits) if bits == 0 && plain_modifiers(at.desc) == 0 => true,
            Some(bits) if Role::MODIFIERS.iter().any(|&role| at.desc.position(role) == Some(field)) => {
                bits & !signs == plain_modifiers(at.desc)
            }
            bits => bits == Some(0) || at.desc.slots()[field].source.is_some(),
        };
        if !at.desc.fields().all(is_plain) {
            return None;
        }
        if !meaning.is_integer() {
            (self.values.analyses.knows_float_mode(self.site.block) && !function.may_trap(at.inst)).then_some(())?;
            self.terms.flags &= function.inst(at.inst).flags;
        }
        let is_needed = |_: &Term| {
            at.depth == 0 && (meaning.value.is_none() || dead_code::needs_other_results(self.editor, at.inst))
        };
        let flag = meaning.taken.or(meaning.flag).filter(is_needed);
        let count = [meaning.value, flag].into_iter().flatten().map(|root| root.index() + 1).max()?;
        let (mut spelled, mut sources) = (SmallVec::<[Term; 16]>::new(), [None; 3]);
        for &node in &meaning.formula.nodes()[..count] {
            spelled.push(match node {
                Node::Variable(index) => *sources[usize::from(index)].insert(self.source(at, index.into())?),
                Node::Symbol(Symbol::Flag) => self.flag(at)?,
                Node::Apply(op, operands) => self.terms.apply(op, operands.map(|operand| spelled[operand.index()]))?,
                atom => self.term(atom)?,
            });
        }
        let [value, flag] = [meaning.value, flag].map(|root| root.map(|root| spelled[root.index()]));
        Some(Spelled { inst: at.inst, value, flag, sources })
    }

    fn source(&mut self, at: Instruction, index: usize) -> Option<Term> {
        let slot = &at.desc.slots()[at.desc.position(Role::SOURCES[index])?];
        let (operand, width) = (&at.operands[usize::from(slot.position)], self.terms.width);
        let own_bits = || operand.as_reg().map_or(width.bits(), |reg| self.editor.function.bits(reg));
        let bits = slot.element.map_or_else(own_bits, Element::bits);
        let mut term = match operand.as_virtual().filter(|(_, read)| at.depth == 0 && read.is(RegFlags::UNDEF)) {
            Some(_) => self.terms.add(Kind::Undefined, Facts::unknown(bits), Some(unflagged(operand))),
            None => self.value(at, operand, bits),
        }?;
        let modifiers = slot.modifiers.and_then(|position| at.operands[usize::from(position)].as_imm()).unwrap_or(0);
        for (modifier, op) in [(ABS, Op::FAbs), (NEG, Op::FNeg)] {
            if modifiers & modifier != 0 {
                term = self.terms.apply(op, [term; 3]).filter(|_| bits == width.bits())?;
            }
        }
        Some(term)
    }

    /// The low `bits` of an operand.
    pub(super) fn value(&mut self, at: Instruction, operand: &Operand, bits: u16) -> Option<Term> {
        let ((facts, source), width) = (self.read(at, operand, bits)?, self.terms.width);
        let facts = if bits == width.bits() { facts } else { Facts::new(width, facts.known.slice(0, width.bits())) };
        // In lanes that a copy did not write, it is not its source.
        let earliest = source.filter(|source| source.is_written).map(|source| source.earliest);
        let count = self.terms.nodes.len();
        let term = self.terms.add(Kind::Value(earliest, bits), facts, Some(unflagged(operand)))?;
        let is_open = term.index() == count && self.terms[term].kind != Kind::Constant && at.depth < LOOK_THROUGH;
        if let Some(slice) = earliest.filter(|_| is_open && bits == width.bits()) {
            self.terms.nodes[count].definition =
                self.definition(term, slice, at.depth + 1).unwrap_or(Definition::Opaque);
        }
        Some(term)
    }

    fn definition(&mut self, term: Term, slice: Slice, depth: u8) -> Option<Definition> {
        let entry = self.values.map.get(slice.reg)?;
        match (entry.op?, entry.bits, self.terms.width.bits()) {
            (op, own, wanted) if own == wanted => Some(Definition::Unspelled(slice.reg, op, depth)),
            // Which operation gives a half depends on the count, so this cannot wait until one is asked for.
            (op, 64, 32) if op.is_shift() => {
                let spelled = self.look_through(term, slice.reg, depth, Some(Half::at(slice.offset())?))?;
                Some(Definition::Spelled(slice.reg, spelled))
            }
            _ => None,
        }
    }

    fn flag(&mut self, at: Instruction) -> Option<Term> {
        let (target, is_vector) = (self.editor.function.target(), at.desc.is(OpcodeFlags::VECTOR));
        let implied = |reg| Some(Operand::physical(reg, RegFlags::empty()));
        let condition = target.roles().condition.filter(|reg| !is_vector && at.desc.reads().contains(reg));
        let (operand, bit) = if let Some(condition) = condition {
            (implied(condition).filter(|_| at.depth == 0)?, self.values.special.before(at.inst).condition)
        } else {
            let mask =
                at.desc.position(Role::Src2).filter(|_| is_vector).map(|position| unflagged(&at.operands[position]));
            let Some(mask) = mask.or_else(|| implied(target.roles().carry?)) else {
                return self
                    .terms
                    .add(Kind::Flag, Facts::new(self.terms.width, KnownBits::BIT), None)
                    .filter(|_| at.depth == 0);
            };
            let Facts { known, lanes } = self.read(at, &mask, target.wave_size() as u16)?.0;
            // A lane sees its own bit of the mask, and a scalar instruction whether any is set.
            (
                mask,
                if is_vector {
                    lanes.active_bit()
                } else {
                    (known.min != 0 || known.max == 0).then_some(known.min != 0)
                },
            )
        };
        match bit {
            Some(bit) => self.terms.constant(bit.into()),
            None => self.terms.add(Kind::Flag, Facts::new(self.terms.width, KnownBits::BIT), Some(operand)),
        }
    }

    /// What is known of the low `bits` of an operand. `None` if it need not be one value, or if it belongs to a
    /// definition and may have another value by the time of the instruction at hand.
    pub(super) fn read(&self, at: Instruction, operand: &Operand, bits: u16) -> Option<(Facts, Option<Source>)> {
        let (function, map, reader) = (&*self.editor.function, &self.values.map, Reader::per_lane(self.site));
        let (width, roles) = (Width::new(bits.clamp(1, 64)), function.target().roles());
        let unknown = Facts::unknown(bits);
        if let Some(source) = map.source(&self.editor.uses, operand, reader) {
            let lasts =
                |result| operand.vreg().is_some_and(|vreg| map.reaches(&self.editor.uses, vreg, result, reader));
            let lanes = if source.bits == bits { map.lanes(&source, self.site) } else { Lanes::UNKNOWN };
            let facts = Facts::new(width, source.certain().slice(0, bits)).with_lanes(lanes);
            return at.result.is_none_or(lasts).then_some((facts, Some(source)));
        }
        let facts = match *operand {
            Operand::Imm(value) => Facts::constant(width, value as u64),
            Operand::Reg(reg) if reg.is(RegFlags::UNDEF) => return None,
            Operand::Reg(RegOperand { reg: Reg::Physical(reg), .. }) if Some(reg) == roles.exec => {
                let is_same = |result: &Entry| result.site.region == self.site.region && !map.exec.is_widened_later;
                at.result.is_none_or(is_same).then_some(())?;
                if reg.bits() == bits { unknown.with_lanes(map.as_written(Lanes::EXEC)) } else { unknown }
            }
            _ if at.depth > 0 => return None,
            Operand::Reg(RegOperand { reg: Reg::Physical(reg), .. }) => match self.values.special.before(at.inst).carry
            {
                _ if is_volatile(function.target(), reg) => return None,
                Some(carry) if Some(reg) == roles.carry && reg.bits() == bits => carry,
                _ => unknown,
            },
            _ => unknown,
        };
        Some((facts, None))
    }

    fn look_through(&mut self, term: Term, vreg: VReg, depth: u8, half: Option<Half>) -> Option<Spelled> {
        self.terms.has_match = true;
        let (editor, map) = (self.editor, &self.values.map);
        let (inst, result) = (editor.uses.def(vreg)?, map.get(vreg)?);
        let (_, desc, operands) = editor.function.contents(inst);
        let is_written = result.banks == Banks::SCALAR || map.exec.covers(result.site, self.site);
        (is_written && desc.has_formula).then_some(())?;
        let at = Instruction { inst, desc, operands, result: Some(result), depth };
        let spelled = if let Some(half) = half { self.narrowed(at, half) } else { self.instruction(at) }?;
        let value = &mut self.terms.nodes[spelled.value?.index()];
        value.held_by = matches!(value.kind, Kind::Apply(..)).then_some(term);
        Some(spelled)
    }
}

impl Subject for Speller<'_> {
    fn operation(&self, term: Term) -> Option<(Op, [Term; 3])> {
        self.terms.operation(term)
    }

    fn is_atom(&self, term: Term, atom: Node) -> bool {
        match atom {
            Node::Symbol(Symbol::Flag) => self.terms[term].kind == Kind::Flag,
            Node::Symbol(Symbol::Exec) => self.terms[term].facts.lanes == Lanes::EXEC,
            _ => self.terms.as_constant(term).is_some_and(|value| number(self.terms.width, atom) == Some(value)),
        }
    }

    fn term(&mut self, node: Node) -> Option<Term> {
        match node {
            Node::Apply(op, operands) => self.terms.apply(op, operands),
            atom => self.terms.constant(number(self.terms.width, atom)?),
        }
    }

    fn operands(&mut self, term: Term, op: Op) -> Option<[Term; 3]> {
        if let Definition::Unspelled(vreg, defining_op, depth) = self.terms[term].definition
            && defining_op == op
        {
            let spelled = self.look_through(term, vreg, depth, None);
            self.terms.nodes[term.index()].definition =
                spelled.map_or(Definition::Opaque, |it| Definition::Spelled(vreg, it));
        }
        let formula = self.terms.definition(term).and_then(|spelled| spelled.value).unwrap_or(term);
        self.terms.operation(formula).filter(|found| found.0 == op).map(|found| found.1)
    }
}

/// Without a kill flag, which would not hold in another place.
fn unflagged(operand: &Operand) -> Operand {
    match *operand {
        Operand::Reg(reg) => Operand::Reg(RegOperand::new(reg.reg, reg.sub, reg.flags & RegFlags::UNDEF)),
        other => other,
    }
}
