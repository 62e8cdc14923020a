//! Loads what opcodes compute.

use super::super::{Element, Meaning, Node, Opcode, Role};
use super::opcodes::OpcodeLoader;
use super::{Loaded, mistake, schema};

pub(super) fn add(loader: &mut OpcodeLoader, entry: &schema::Meaning) -> Loaded {
    let mut meaning = Meaning { lane_read: entry.lane_read, float: entry.float, ..Meaning::default() };
    meaning.value = formula(&mut meaning, entry.value.as_deref())?;
    meaning.flag = formula(&mut meaning, entry.flag.as_deref())?;
    meaning.taken = formula(&mut meaning, entry.taken.as_deref())?;
    for opcode in loader.select(&entry.opcodes)? {
        let blame = |cause| {
            let name = loader.tables.opcode_names.name(opcode.0);
            mistake(&entry.opcodes[0], format!("{name} {cause}"))
        };
        meaning.bits = width(loader, opcode, &meaning).map_err(blame)?;
        let meanings = &mut loader.tables.meanings;
        if meanings.last() != Some(&meaning) {
            meanings.push(meaning.clone());
        }
        let number = u16::try_from(meanings.len() - 1).map_err(|_| mistake("meanings", "too many meanings"))?;
        loader.record_mut(opcode).meaning = Some(number);
        if meaning.value.is_some() || meaning.is_jump() {
            loader.tables.creatable.push(opcode);
        }
    }
    Ok(())
}

fn formula(meaning: &mut Meaning, text: Option<&str>) -> Loaded<Option<u8>> {
    let add = |text| meaning.add_formula(text).map_err(|cause| mistake(text, format!("in `{text}`: {cause}")));
    text.map(add).transpose()
}

/// The width of the result or else of the widest source, after checking that the opcode has them.
fn width(loader: &OpcodeLoader, opcode: Opcode, meaning: &Meaning) -> Result<u16, String> {
    let signature = loader.signature(opcode);
    let mut source_bits = 0;
    let lane_source = meaning.lane_read.then_some(&Node::Source(0));
    for node in meaning.nodes.iter().chain(lane_source) {
        if let &Node::Source(index) = node {
            let slot = signature.roles[Role::SOURCES[usize::from(index)] as usize];
            let slot = &signature.slots[usize::from(slot.ok_or_else(|| format!("has no operand named src{index}"))?)];
            source_bits = source_bits.max(slot.element.map(Element::bits).or(loader.register_bits(slot)).unwrap_or(0));
        }
    }
    let bits = if meaning.value.is_some() || meaning.lane_read || meaning.float.is_some() {
        let result = signature.slots.first().filter(|_| signature.defs > 0);
        result.and_then(|slot| loader.register_bits(slot)).ok_or("has no result with a class")?
    } else if source_bits == 0 {
        32
    } else {
        source_bits
    };
    if matches!(bits, 16 | 32 | 64) {
        Ok(bits)
    } else {
        Err(format!("is {bits} bits wide; a meaning has 16, 32 or 64"))
    }
}
