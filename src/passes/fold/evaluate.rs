//! Evaluates an instruction that has a formula, on what the map knows of its sources.

use super::formula::{Input, Terms};
use super::known::{Known, ones};
use super::map::{Holds, Lanes, Map, Source};
use super::{SpecialRegisters, Spot};
use crate::analysis::is_volatile;
use crate::edit::Editor;
use crate::mir::{Function, Operand, RegFlags, has_blank_fields, modifiers};
use crate::target::{Desc, Element, Meaning, Node, Op, OpcodeFlags, Role};

/// Of a 32-bit float.
pub(super) const SIGN: u64 = 1 << 31;

pub(super) struct Evaluation<'a> {
    pub meaning: &'a Meaning,
    pub terms: &'a Terms,
    sources: &'a Sources,
    /// Where each source's operand is, unless a modifier changes it.
    positions: [Option<u8>; 3],
}

/// What an instruction reads at the opcode's first three roles.
pub(super) type Sources = [Option<Source>; 3];

/// `None` where there is nothing to go on, or where a field such as clamp changes the result.
#[inline(never)]
pub(super) fn evaluate<'a>(
    editor: &Editor,
    map: &Map,
    special: &SpecialRegisters,
    spot: Spot,
    desc: Desc<'a>,
    sources: &'a Sources,
    terms: &'a mut Terms,
) -> Option<Evaluation<'a>> {
    let (function, meaning) = (&*editor.function, desc.meaning()?);
    let (target, all) = (function.target(), function.operands(spot.inst));
    let is_modified = if has_blank_fields(desc, all) { [false; 3] } else { modified_sources(desc, all)? };
    let blank = |name| Input { known: Known::unknown(64), lanes: Lanes::Any, name };
    let (mut inputs, mut positions) = ([blank(0), blank(1), blank(2)], [None; 3]);
    // Most instructions read nothing but distinct values of which nothing is known.
    let mut is_blank = desc.position(Role::Src0).is_some() && desc.def_count() < 2;
    for index in 0..3 {
        let Some(position) = desc.position(Role::SOURCES[index]) else { break };
        if is_modified[index] {
            is_blank &= sources[index].is_some_and(|source| source.bits >= 64);
            continue;
        }
        let (operand, own_bits) = (&all[position], desc.slots()[position].element.map(Element::bits));
        let (known, lanes) = match &sources[index] {
            Some(source) => {
                let known = source.certain().slice(0, own_bits.unwrap_or(source.bits));
                let lanes = map.lanes(source, spot.site);
                is_blank &=
                    (known == Known::unknown(source.bits)) & (lanes == Lanes::Any || desc.is(OpcodeFlags::VECTOR));
                (known, lanes)
            }
            None => {
                is_blank = false;
                unmapped(function, special, operand, own_bits)?
            }
        };
        let is_same = |other: usize, at: u8| match (&sources[index], &sources[other]) {
            (Some(own), Some(other))
                if (own.origin, own.bits) == (other.origin, other.bits) && own.is_written && other.is_written =>
            {
                true
            }
            _ => all[usize::from(at)].same_value(operand),
        };
        let mut name = index;
        for other in (0..index).rev() {
            if positions[other].is_some_and(|at| inputs[other].known == known && is_same(other, at)) {
                (name, is_blank) = (other, false);
            }
        }
        (inputs[index], positions[index]) = (Input { known, lanes, name: name as u8 }, Some(position as u8));
    }

    let trusted = |lanes| if map.exec.is_widened_later { Lanes::Any } else { lanes };
    inputs.iter_mut().for_each(|input| input.lanes = trusted(input.lanes));
    let flag = if desc.is(OpcodeFlags::VECTOR) {
        // A vector formula's masks are data, of which a lane sees only its own bit.
        let mask =
            if desc.position(Role::Src2).is_some() { Some((inputs[2].known, inputs[2].lanes)) } else { special.carry };
        inputs.iter_mut().for_each(|input| input.lanes = Lanes::Any);
        mask.and_then(|(known, lanes)| match known.as_constant() {
            Some(0) => Some(false),
            all_lanes => (trusted(lanes) == Lanes::AllActive || all_lanes == Some(ones(target.wave_size() as u16)))
                .then_some(true),
        })
    } else if desc.reads().iter().any(|&reg| Some(reg) == target.roles().condition) {
        special.condition
    } else {
        special.carry.and_then(|(known, _)| (known.least() != 0 || known.most() == 0).then_some(known.least() != 0))
    };
    if is_blank && flag.is_none() {
        return None;
    }
    terms.work_out(meaning, &inputs, flag);
    let evaluation = Evaluation { meaning, terms, sources, positions };
    let gives_exec = desc.is(OpcodeFlags::MASKS_RESULT) && evaluation.flag() == Some(true);
    (!gives_exec || !map.exec.is_widened_later).then_some(evaluation)
}

/// Which sources have their sign changed. `None` if a field does anything else.
#[inline(never)]
fn modified_sources(desc: Desc, operands: &[Operand]) -> Option<[bool; 3]> {
    let mut is_modified = [false; 3];
    for position in desc.fields().filter(|&at| !operands[at].is_zero() && desc.slots()[at].source.is_none()) {
        let source = Role::MODIFIERS.iter().position(|&role| desc.position(role) == Some(position))?;
        let only_signs = operands[position].as_imm()? & !(modifiers::NEG | modifiers::ABS) == 0;
        is_modified[source] = (only_signs && desc.is(OpcodeFlags::SIGN_MODIFIERS)).then_some(true)?;
    }
    Some(is_modified)
}

/// What is known of an operand that the map has no entry for. `None` if it need not be one value.
#[inline(always)]
fn unmapped(
    function: &Function,
    special: &SpecialRegisters,
    operand: &Operand,
    bits: Option<u16>,
) -> Option<(Known, Lanes)> {
    let target = function.target();
    match operand {
        &Operand::Imm(value) => Some((Known::constant(value as u64).slice(0, bits.unwrap_or(64)), Lanes::Any)),
        Operand::Reg(reg) if reg.is(RegFlags::UNDEF) || reg.physical().is_some_and(|reg| is_volatile(target, reg)) => {
            None
        }
        Operand::Reg(reg) => {
            let (known, lanes) =
                reg.physical().map_or((Known::unknown(64), Lanes::Any), |reg| special.value(target, reg));
            Some((known.slice(0, bits.unwrap_or(function.bits(reg))), lanes))
        }
        _ => Some((Known::unknown(bits.unwrap_or(64)), Lanes::Any)),
    }
}

impl Evaluation<'_> {
    /// A source among the instruction's operands, unless a modifier changes it.
    pub fn operand(&self, operands: &[Operand], source: u8) -> Option<Operand> {
        self.positions[usize::from(source)].map(|position| operands[usize::from(position)])
    }

    /// Whether its value, or else its flag, has become simpler.
    #[inline]
    pub fn is_simpler(&self) -> bool {
        self.meaning.value.or(self.meaning.flag).is_some_and(|node| self.terms.is_simpler(node))
    }

    #[inline]
    pub fn flag(&self) -> Option<bool> {
        self.decided(self.meaning.flag?)
    }

    #[inline]
    pub fn taken(&self) -> Option<bool> {
        self.decided(self.meaning.taken?)
    }

    #[inline]
    fn decided(&self, node: u8) -> Option<bool> {
        self.terms.get(node).known.as_constant().map(|value| value != 0)
    }

    /// What the first result holds, besides its known bits.
    #[inline]
    pub fn holds(&self) -> Option<Holds> {
        let Node::Apply(op @ (Op::And | Op::Or | Op::Xor), [left, right, _]) = self.terms.get(self.meaning.value?).node
        else {
            return None;
        };
        let signed = |value: u8, mask: u8| {
            let bits = match (op, self.terms.get(mask).known.as_constant()?) {
                (Op::Xor, SIGN) => modifiers::NEG,
                (Op::Or, SIGN) => modifiers::NEG | modifiers::ABS,
                (Op::And, mask) if mask == SIGN - 1 => modifiers::ABS,
                _ => return None,
            };
            let Node::Source(source) = self.terms.get(value).node else { return None };
            let source = self.positions[usize::from(source)].and(self.sources[usize::from(source)].as_ref())?;
            Some(Holds::Signed(source.home, bits as u8))
        };
        if self.meaning.bits == 32 { signed(left, right).or_else(|| signed(right, left)) } else { None }
    }
}
