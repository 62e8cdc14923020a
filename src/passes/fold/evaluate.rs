//! Evaluates an instruction that has a formula, on what the map knows of its sources.

use super::formula::{Input, Terms};
use super::known::{Known, ones};
use super::map::{Holds, Lanes, Map, Part, Source};
use super::{SpecialRegisters, Spot};
use crate::mir::{Operand, RegFlags, modifiers};
use crate::passes::editor::Editor;
use crate::passes::flags::is_volatile;
use crate::target::{Desc, Meaning, Node, Op, OpcodeFlags, Role, Takes};

pub(super) struct Evaluation<'a> {
    pub meaning: &'a Meaning,
    pub terms: &'a Terms,
    /// Each source's operand, unless a modifier changes it.
    pub operands: [Option<Operand>; 3],
    homes: [Option<Part>; 3],
}

/// `sources` are those at the opcode's first three roles. `None` where there is nothing to go on, or where
/// a field such as clamp changes the result.
#[inline]
pub(super) fn evaluate<'a>(
    editor: &Editor,
    map: &Map,
    special: &SpecialRegisters,
    spot: Spot,
    desc: Desc<'a>,
    sources: &[Option<Source>; 3],
    terms: &'a mut Terms,
) -> Option<Evaluation<'a>> {
    let (function, meaning) = (&*editor.function, desc.meaning()?);
    let (target, all) = (function.target(), function.operands(spot.inst));
    let positions = Role::SOURCES.map(|role| desc.position(role));
    let mut is_modified = [false; 3];
    for (position, slot) in desc.slots().iter().enumerate() {
        if slot.takes == Takes::Field && all[position] != Operand::Imm(0) && !positions.contains(&Some(position)) {
            let source = Role::MODIFIERS.iter().position(|&role| desc.position(role) == Some(position))?;
            let only_signs = all[position].as_imm()? & !(modifiers::NEG | modifiers::ABS) == 0;
            is_modified[source] = (only_signs && desc.is(OpcodeFlags::SIGN_MODIFIERS)).then_some(true)?;
        }
    }

    let mut inputs = [0, 1, 2].map(|name| Input { known: Known::unknown(64), lanes: Lanes::Any, name });
    let (mut operands, mut homes) = ([None; 3], [None; 3]);
    for index in (0..3).filter(|&index| !is_modified[index]) {
        let Some(position) = positions[index] else { break };
        let (operand, input) = (all[position], &mut inputs[index]);
        let own_bits = desc.slots()[position].element.map(|element| element.bits());
        match (&operand, &sources[index]) {
            (_, Some(source)) => (input.known, input.lanes) = (source.certain(), map.lanes(source, spot.site)),
            (&Operand::Imm(value), _) => input.known = Known::constant(value as u64),
            (Operand::Reg(reg), _) if reg.is(RegFlags::UNDEF) => return None,
            (Operand::Reg(reg), _) if reg.physical().is_some_and(|reg| is_volatile(target, reg)) => return None,
            (Operand::Reg(reg), _) => {
                (input.known, input.lanes) =
                    reg.physical().map_or((input.known, Lanes::Any), |reg| special.value(target, reg));
            }
            _ => {}
        }
        input.known = input.known.slice(0, own_bits.or(operand.as_reg().map(|reg| function.bits(reg))).unwrap_or(64));
        let is_same = |other: usize| match (&sources[index], &sources[other]) {
            (Some(own), Some(other))
                if (own.origin, own.bits) == (other.origin, other.bits) && own.is_written && other.is_written =>
            {
                true
            }
            _ => operands[other].is_some_and(|other: Operand| other.same_value(&operand)),
        };
        let known = input.known;
        inputs[index].name = (0..index)
            .find(|&other| !is_modified[other] && inputs[other].known == known && is_same(other))
            .unwrap_or(index) as u8;
        (operands[index], homes[index]) = (Some(operand), sources[index].map(|source| source.home));
    }

    let flag = if desc.is(OpcodeFlags::VECTOR) {
        // A vector formula's masks are data, of which a lane sees only its own bit.
        let mask = if positions[2].is_some() { Some((inputs[2].known, inputs[2].lanes)) } else { special.carry };
        inputs.iter_mut().for_each(|input| input.lanes = Lanes::Any);
        mask.and_then(|(known, lanes)| match known.as_constant() {
            Some(0) => Some(false),
            all_lanes => {
                (lanes == Lanes::AllActive || all_lanes == Some(ones(target.wave_size() as u16))).then_some(true)
            }
        })
    } else if desc.reads().iter().any(|&reg| Some(reg) == target.roles().condition) {
        special.condition
    } else {
        special.carry.and_then(|(known, _)| (known.least() != 0 || known.most() == 0).then_some(known.least() != 0))
    };
    // Most instructions read nothing but distinct values of which nothing is known.
    let is_blank = |index: usize| {
        let input = &inputs[index];
        let is_unknown = sources[index].is_some_and(|source| input.known == Known::unknown(source.bits));
        positions[index].is_none() || (is_unknown && usize::from(input.name) == index && input.lanes == Lanes::Any)
    };
    if flag.is_none() && positions[0].is_some() && desc.def_count() < 2 && (0..3).all(is_blank) {
        return None;
    }
    terms.work_out(meaning, &inputs, flag);
    Some(Evaluation { meaning, terms, operands, homes })
}

impl Evaluation<'_> {
    pub fn flag(&self) -> Option<bool> {
        self.decided(self.meaning.flag?)
    }

    pub fn taken(&self) -> Option<bool> {
        self.decided(self.meaning.taken?)
    }

    fn decided(&self, node: u8) -> Option<bool> {
        self.terms.get(node).known.as_constant().map(|value| value != 0)
    }

    /// What the first result holds, besides its known bits.
    #[inline]
    pub fn holds(&self) -> Option<Holds> {
        const SIGN: u64 = 1 << 31;
        let Node::Apply(op @ (Op::And | Op::Or | Op::Xor), [left, right, _]) = self.terms.get(self.meaning.value?).node
        else {
            return None;
        };
        [(left, right), (right, left)].into_iter().filter(|_| self.meaning.bits == 32).find_map(|(value, mask)| {
            let bits = match (op, self.terms.get(mask).known.as_constant()?) {
                (Op::Xor, SIGN) => modifiers::NEG,
                (Op::Or, SIGN) => modifiers::NEG | modifiers::ABS,
                (Op::And, mask) if mask == SIGN - 1 => modifiers::ABS,
                _ => return None,
            };
            let Node::Source(source) = self.terms.get(value).node else { return None };
            Some(Holds::Signed(self.homes[usize::from(source)]?, bits as u8))
        })
    }
}
