//! Writes an instruction's meaning on its operands as terms, and on demand those of their definitions.

use super::halves::Half;
use super::terms::{Definition, Expression, TermKind, Terms};
use crate::analysis::{Site, is_volatile};
use crate::edit::Editor;
use crate::expr::known_bits::KnownBits;
use crate::expr::{BitVectors, Node, Op, Subject, Symbol, Term, Width, number};
use crate::legality::plain_modifiers;
use crate::mir::modifiers::{ABS, NEG};
use crate::mir::{Function, Inst, InstFlags, Operand, RegFlags, RegOperand, VReg};
use crate::passes::fold::values::{Entry, Facts, Lanes, Reader, Slice, Source, Values};
use crate::target::{Banks, Desc, Element, Meaning, OpcodeFlags, PhysReg, Role, WORD};

/// How many definitions deep an expression may reach.
pub(crate) const LOOK_THROUGH: u8 = 2;

/// Terms, with the function in which the matcher can look through definitions for more.
pub(crate) struct ExprBuilder<'a> {
    pub terms: &'a mut Terms,
    pub editor: &'a Editor<'a>,
    pub values: &'a Values<'a>,
    /// Of the instruction at hand. Every term has its value there.
    pub site: Site,
}

/// The instruction whose expression is being built.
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

    /// Whether no field changes the result, but for neg and abs where the formula can take them in.
    fn has_plain_fields(&self, meaning: &Meaning) -> bool {
        let signs = if self.desc.is(OpcodeFlags::SIGN_MODIFIERS) || !meaning.is_integer() { NEG | ABS } else { 0 };
        let plain = plain_modifiers(self.desc);
        let is_modifiers = |field| Role::MODIFIERS.iter().any(|&role| self.desc.position(role) == Some(field));
        self.desc.fields().all(|field| match self.operands[field].as_imm() {
            Some(0) if plain == 0 => true,
            Some(bits) if is_modifiers(field) => bits & !signs == plain,
            bits => bits == Some(0) || self.desc.slots()[field].source.is_some(),
        })
    }
}

impl Terms {
    /// Starts anew with one instruction. `None` if it has no formula, or a field such as clamp changes the result.
    pub fn build(&mut self, editor: &Editor, values: &Values, inst: Inst, site: Site) -> Option<Expression> {
        let (data, desc, _) = editor.function().contents(inst);
        if !desc.has_formula || !values.analyses.may_recompute(inst) {
            return None;
        }
        let meaning = desc.meaning()?;
        if !meaning.is_integer() && !has_float_rules(editor, desc, data.flags) {
            return None;
        }
        self.clear(meaning.bits);
        ExprBuilder { terms: self, editor, values, site }.expression(Instruction::here(editor.function(), inst))
    }
}

/// No bits of a float result are ever known, so its formula serves only rules, and most of those need fast-math flags.
fn has_float_rules(editor: &Editor, desc: Desc, flags: InstFlags) -> bool {
    let has = |&symbol: &Symbol| InstFlags::of_symbol(symbol).is_none_or(|flag| flags.contains(flag));
    desc.op.is_some_and(|op| editor.target().rules_for(op).any(|(_, rule)| rule.required.iter().all(has)))
}

impl<'a> ExprBuilder<'a> {
    fn expression(&mut self, at: Instruction<'a>) -> Option<Expression> {
        let function = self.editor.function();
        let meaning = at.desc.meaning()?;
        if !at.has_plain_fields(meaning) {
            return None;
        }
        if !meaning.is_integer() {
            if !self.values.analyses.knows_float_mode(self.site.block) || function.may_trap(at.inst) {
                return None;
            }
            self.terms.flags &= function.inst(at.inst).flags;
        }
        let mut flag = meaning.taken.or(meaning.flag);
        if flag.is_some() && (at.depth > 0 || (meaning.value.is_some() && !self.editor.needs_other_results(at.inst))) {
            flag = None;
        }

        // Each node of a formula comes after its operands.
        let last = meaning.value.map(Term::index).max(flag.map(Term::index))?;
        let mut built = [meaning.value.or(flag)?; Term::CAPACITY];
        let mut sources = [None; 3];
        for (position, &node) in meaning.formula.nodes()[..=last].iter().enumerate() {
            built[position] = match node {
                Node::Variable(index) => *sources[usize::from(index)].insert(self.source(at, index.into())?),
                Node::Symbol(Symbol::Flag) => self.flag(at)?,
                Node::Apply(op, operands) => self.terms.apply(op, operands.map(|operand| built[operand.index()]))?,
                atom => self.term(atom)?,
            };
        }
        let [value, flag] = [meaning.value, flag].map(|root| root.map(|root| built[root.index()]));
        Some(Expression { inst: at.inst, value, flag, sources })
    }

    fn source(&mut self, at: Instruction, index: usize) -> Option<Term> {
        let slot = &at.desc.slots()[at.desc.position(Role::SOURCES[index])?];
        let operand = &at.operands[usize::from(slot.position)];
        let width = self.terms.width.bits();
        let own_bits = || operand.as_reg().map_or(width, |reg| self.editor.function().bits(reg));
        let bits = slot.element.map_or_else(own_bits, Element::bits);
        let mut term = if at.depth == 0 && operand.as_virtual().is_some_and(|(_, read)| read.is(RegFlags::UNDEF)) {
            self.terms.add(TermKind::Undefined, Facts::unknown(bits), Some(without_kill_flag(operand)))?
        } else {
            self.value(at, operand, bits)?
        };
        let modifiers = slot.modifiers.and_then(|position| at.operands[usize::from(position)].as_imm()).unwrap_or(0);
        for (modifier, op) in [(ABS, Op::FAbs), (NEG, Op::FNeg)] {
            if modifiers & modifier != 0 {
                if bits != width {
                    return None;
                }
                term = self.terms.apply(op, [term; 3])?;
            }
        }
        Some(term)
    }

    /// The low `bits` of an operand.
    #[inline]
    pub(super) fn value(&mut self, at: Instruction, operand: &Operand, bits: u16) -> Option<Term> {
        let width = self.terms.width;
        let (mut facts, source) = self.read(at, operand, bits)?;
        if bits != width.bits() {
            facts = Facts::new(width, facts.known.slice(0, width.bits()));
        }
        // In lanes that a copy did not write, it is not its source.
        let earliest = source.filter(|source| source.is_written).map(|source| source.earliest);
        let count = self.terms.nodes.len();
        let term = self.terms.add(TermKind::Value(earliest, bits), facts, Some(without_kill_flag(operand)))?;
        let is_new_value = term.index() == count && self.terms[term].kind != TermKind::Constant;
        if is_new_value
            && at.depth < LOOK_THROUGH
            && bits == width.bits()
            && let Some(slice) = earliest
            && let Some(definition) = self.definition(term, slice, at.depth + 1)
        {
            self.terms.nodes[count].definition = definition;
        }
        Some(term)
    }

    fn definition(&mut self, term: Term, slice: Slice, depth: u8) -> Option<Definition> {
        let entry = self.values.map.get(slice.reg)?;
        let op = entry.op?;
        if entry.bits == self.terms.width.bits() {
            return Some(Definition::Pending { vreg: slice.reg, op, depth });
        }
        if !op.is_shift() || entry.bits != 64 || self.terms.width.bits() != 32 {
            return None;
        }
        // Which operation gives a half depends on the count, so this cannot wait until one is asked for.
        let expression = self.look_through(term, slice.reg, depth, Some(Half::at(slice.offset())?))?;
        Some(Definition::Built(slice.reg, expression))
    }

    /// The condition or the mask that the instruction reads.
    fn flag(&mut self, at: Instruction) -> Option<Term> {
        let target = self.editor.target();
        let is_vector = at.desc.is(OpcodeFlags::VECTOR);
        let physical = |reg| Operand::physical(reg, RegFlags::empty());
        let condition = target.roles().condition.filter(|reg| !is_vector && at.desc.reads().contains(reg));
        let mask = match at.desc.position(Role::Src2) {
            Some(position) if is_vector => Some(without_kill_flag(&at.operands[position])),
            _ => target.roles().carry.map(physical),
        };
        let (operand, bit) = match (condition, mask) {
            (None, Some(mask)) => (Some(mask), self.read(at, &mask, target.wave_size() as u16)?.0.as_flag(is_vector)),
            // The register may have been written since the definition.
            _ if at.depth > 0 => return None,
            (Some(condition), _) => (Some(physical(condition)), self.values.special.before(at.inst).condition),
            (None, None) => (None, None),
        };
        match bit {
            Some(bit) => self.terms.constant(bit.into()),
            None => self.terms.add(TermKind::Flag, Facts::new(self.terms.width, KnownBits::BIT), operand),
        }
    }

    /// What is known of the low `bits` of an operand. `None` if it need not be one value, or if it belongs to a
    /// definition and may have another value by the time of the instruction at hand.
    #[inline(always)]
    pub(super) fn read(&self, at: Instruction, operand: &Operand, bits: u16) -> Option<(Facts, Option<Source>)> {
        let map = &self.values.map;
        let reader = Reader::per_lane(self.site);
        let width = Width::new(bits.clamp(1, 64));
        if let Some(source) = map.source(self.editor.uses(), operand, reader) {
            if let Some(result) = at.result
                && !map.reaches(self.editor.uses(), operand.vreg()?, result, reader)
            {
                return None;
            }
            let lanes = if source.bits == bits { map.lanes(&source, self.site) } else { Lanes::UNKNOWN };
            let facts = Facts::new(width, source.certain().slice(0, bits)).with_lanes(lanes);
            return Some((if bits == WORD { facts.with_bounds(source.certain_bounds()) } else { facts }, Some(source)));
        }
        let facts = match *operand {
            Operand::Imm(value) => Facts::constant(width, value as u64),
            Operand::Reg(reg) if reg.is(RegFlags::UNDEF) => return None,
            Operand::Reg(reg) if reg.physical().is_some() => self.read_physical(at, reg.physical()?, bits)?,
            _ if at.depth > 0 => return None,
            _ => Facts::unknown(bits),
        };
        Some((facts, None))
    }

    fn read_physical(&self, at: Instruction, reg: PhysReg, bits: u16) -> Option<Facts> {
        let target = self.editor.target();
        let unknown = Facts::unknown(bits);
        if Some(reg) == target.roles().exec {
            if let Some(result) = at.result
                && (result.site.region != self.site.region || self.values.exec().is_widened_later)
            {
                return None;
            }
            let lanes = if reg.bits() == bits { self.values.map.unless_widened(Lanes::EXEC) } else { Lanes::UNKNOWN };
            return Some(unknown.with_lanes(lanes));
        }
        if at.depth > 0 || is_volatile(target, reg) {
            return None;
        }
        if Some(reg) == target.roles().carry && reg.bits() == bits {
            return Some(self.values.special.before(at.inst).carry.unwrap_or(unknown));
        }
        Some(unknown)
    }

    /// The expression of the definition of `vreg`, which `term` reads.
    fn look_through(&mut self, term: Term, vreg: VReg, depth: u8, half: Option<Half>) -> Option<Expression> {
        let inst = self.editor.uses().def(vreg)?;
        let result = self.values.map.get(vreg)?;
        let (_, desc, operands) = self.editor.function().contents(inst);
        let is_written = result.banks == Banks::SCALAR || self.values.exec().covers(result.site, self.site);
        if !is_written || !desc.has_formula {
            return None;
        }
        let at = Instruction { inst, desc, operands, result: Some(result), depth };
        let expression = match half {
            Some(half) => self.narrowed(at, half)?,
            None => self.expression(at)?,
        };
        let value = &mut self.terms.nodes[expression.value?.index()];
        if matches!(value.kind, TermKind::Apply(..)) {
            value.held_by = Some(term);
        }
        Some(expression)
    }
}

impl Subject for ExprBuilder<'_> {
    fn operation(&self, term: Term) -> Option<(Op, [Term; 3])> {
        self.terms.operation(term)
    }

    fn is_atom(&self, term: Term, atom: Node) -> bool {
        match atom {
            Node::Symbol(Symbol::Flag) => self.terms[term].kind == TermKind::Flag,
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

    fn operands(&mut self, term: Term, wanted: Op) -> Option<[Term; 3]> {
        if let Definition::Pending { vreg, op, depth } = self.terms[term].definition
            && op == wanted
        {
            self.terms.nodes[term.index()].definition = match self.look_through(term, vreg, depth, None) {
                Some(expression) => Definition::Built(vreg, expression),
                None => Definition::Opaque,
            };
        }
        let formula = self.terms.definition(term).and_then(|expression| expression.value).unwrap_or(term);
        let (op, operands) = self.terms.operation(formula)?;
        (op == wanted).then_some(operands)
    }
}

/// The flag would not hold in another place.
fn without_kill_flag(operand: &Operand) -> Operand {
    match *operand {
        Operand::Reg(reg) => Operand::Reg(RegOperand::new(reg.reg, reg.sub, reg.flags & RegFlags::UNDEF)),
        other => other,
    }
}
