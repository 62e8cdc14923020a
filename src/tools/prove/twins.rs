//! That opcodes which the tables call twins have meanings that agree.

use super::formulas::{Products, values, variable_name};
use super::script::{Bool, Script, Word};
use super::{Claim, Query};
use crate::expr::{BitVectors, ones};
use crate::target::{Desc, Element, Meaning, OpcodeFlags, Role, Target};

/// How the second opcode gets its sources from the first's.
#[derive(Clone, Copy)]
enum Relation {
    Same,
    Swapped,
    Negated,
}

/// Pairs that ask the same question make one claim.
pub(super) fn claims(target: &Target) -> Vec<Claim> {
    let has_formula = |desc: &Desc| desc.meaning().is_some_and(|meaning| meaning.result().is_some());
    let mut claims: Vec<(Claim, usize)> = Vec::new();
    for first in target.opcodes().map(|opcode| target.desc(opcode)).filter(has_formula) {
        let twins = target
            .twins(first.opcode)
            .map(|twin| (twin.opcode, if twin.swapped { Relation::Swapped } else { Relation::Same }));
        let twins = twins
            .chain(first.twin(crate::target::Relation::Negated).map(|twin| (twin, Relation::Negated)))
            .filter(|twin| twin.0 > first.opcode);
        let itself = first.is(OpcodeFlags::SYMMETRIC).then_some((first.opcode, Relation::Swapped));
        for (second, relation) in twins
            .chain(itself)
            .map(|(opcode, relation)| (target.desc(opcode), relation))
            .filter(|twin| has_formula(&twin.0))
        {
            let queries = Vec::from_iter(query(target, first, second, relation));
            if let Some((_, more)) = claims.iter_mut().find(|(claim, _)| claim.queries == queries) {
                *more += 1;
                continue;
            }
            let [first, second] = [first, second].map(|desc| target.opcode_name(desc.opcode));
            let name = match relation {
                Relation::Same => format!("{first} = {second}"),
                Relation::Swapped => format!("{first} = {second} with its sources swapped"),
                Relation::Negated => format!("{first} = {second} with its second source negated"),
            };
            claims.push((Claim { kind: "twin", name, note: String::new(), queries }, 0));
        }
    }
    let note = |more| if more > 0 { format!("and {more} more with the same formulas") } else { String::new() };
    claims.into_iter().map(|(claim, more)| Claim { note: note(more), ..claim }).collect()
}

fn query(target: &Target, first: Desc, second: Desc, relation: Relation) -> Option<Query> {
    let [one, other] = [first.meaning()?, second.meaning()?];
    Some(Script::query(element_bits(one), |script| {
        let [a, b, c] = [0, 1, 2].map(|index| script.variable(&variable_name(index)));
        let sources = match relation {
            Relation::Same => [a, b, c],
            Relation::Swapped => [b, a, c],
            Relation::Negated => [a, script.sub(script.zero(), b), c],
        };
        let left = words(target, script, first, one, [a, b, c]);
        let right = words(target, script, second, other, sources);
        let mut differ: Bool = script.boolean((element_bits(one) != element_bits(other)).to_string());
        if let Some((x, y)) = one.value.zip(other.value) {
            differ = differ | !script.equal(left[x.index()], right[y.index()]);
        }
        // The fold negates a source only where nothing reads the flag.
        if let Some((x, y)) = one.flag.zip(other.flag)
            && !matches!(relation, Relation::Negated)
        {
            let [x, y] = [left[x.index()], right[y.index()]].map(|flag| script.zero_or_one(script.is_zero(flag)));
            differ = differ | !script.equal(x, y);
        }
        differ
    }))
}

/// The width at which the formula computes.
fn element_bits(meaning: &Meaning) -> u16 {
    let of_float = |element: Element| if element.is_packed() { element.bits() / 2 } else { element.bits() };
    meaning.float.filter(|_| !meaning.is_integer()).map_or(meaning.bits, of_float)
}

/// A source that is narrower than the formula is zero-extended.
fn words<'s>(
    target: &Target,
    script: &'s Script,
    desc: Desc,
    meaning: &Meaning,
    sources: [Word<'s>; 3],
) -> Vec<Word<'s>> {
    let source = |index: u8| {
        let slot = desc.position(Role::SOURCES[usize::from(index)]).map(|position| &desc.slots()[position]);
        let bits =
            slot.and_then(|slot| slot.element.map(Element::bits).or(slot.class.map(|class| target.class(class).bits)));
        let whole = sources[usize::from(index)];
        bits.filter(|&bits| bits < script.bits()).map_or(whole, |bits| whole & script.number(ones(bits)))
    };
    values(script, &meaning.formula, source, Products::Rounded)
}
