//! Loads what opcodes compute.

use super::super::{Element, Meaning, Opcode, Role};
use super::opcodes::OpcodeLoader;
use super::schema::FloatOp;
use super::{Loaded, mistake, schema};
use crate::expr::{Node, Parser, Scope, Type};

pub(super) fn add(loader: &mut OpcodeLoader, entry: &schema::Meaning) -> Loaded {
    let mut meaning = parse(entry)?;
    for opcode in loader.select(&entry.opcodes)? {
        let blame = |cause| {
            let name = loader.tables.opcode_names.name(opcode.0);
            mistake(&entry.opcodes[0], format!("{name} {cause}"))
        };
        meaning.bits = match width(loader, opcode, &meaning) {
            // An opcode is safe without a meaning.
            Err(_) if loader.is_borrowing => continue,
            width => width.map_err(blame)?,
        };
        let meanings = &mut loader.tables.meanings;
        if meanings.last() != Some(&meaning) {
            meanings.push(meaning.clone());
        }
        let number = u16::try_from(meanings.len() - 1).map_err(|_| mistake("meanings", "too many meanings"))?;
        loader.record_mut(opcode).meaning = Some(number);
        if let Some(primitive) = meaning.primitive {
            loader.tables.primitives.push((primitive, opcode));
        }
        match meaning.op() {
            Some(op) => loader.tables.opcodes_by_op.get_mut(op).push(opcode),
            None if meaning.is_move() || meaning.is_jump() => loader.tables.moves_and_jumps.push(opcode),
            None => {}
        }
    }
    Ok(())
}

fn parse(entry: &schema::Meaning) -> Loaded<Meaning> {
    let mut parser = Parser::default();
    let mut parse = |text: Option<&str>, value, wanted| {
        let blame = |text, cause| mistake(text, format!("in `{text}`: {cause}"));
        text.map(|text| parser.parse(text, Scope::Meaning(value), wanted).map_err(|cause| blame(text, cause)))
            .transpose()
    };
    let by_name = entry.float.and_then(|float| float.op).map(|op| match op {
        FloatOp::Add => "fadd(a, b)",
        FloatOp::Mul => "fmul(a, b)",
        FloatOp::Max => "fmax(a, b)",
        FloatOp::Median => "fmedian(a, b, c)",
    });
    let value = parse(entry.value.as_deref().or(by_name), None, None)?;
    let flag = parse(entry.flag.as_deref(), value, Some(Type::Integer))?;
    let taken = parse(entry.taken.as_deref(), value, Some(Type::Integer))?;
    let formula = parser.formula;
    let float = entry.float.map(|float| float.result);
    let schema::Meaning { lane_read, range, adds, primitive, .. } = *entry;
    for (key, bounds) in [("range", range), ("adds", adds)] {
        if bounds.is_some_and(|[least, greatest]| least > greatest) {
            return Err(mistake(key, format!("`{key}` needs the least value first")));
        }
    }
    let meaning = Meaning { bits: 0, formula, value, flag, taken, lane_read, float, range, adds, primitive };
    match &entry.value {
        Some(text) if !meaning.is_integer() && float.is_none() => {
            Err(mistake(text, format!("`{text}` needs the type of its result, as in `float: {{result: f32}}`")))
        }
        _ => Ok(meaning),
    }
}

/// The width of the result or else of the widest source, after checking that the opcode has them.
fn width(loader: &OpcodeLoader, opcode: Opcode, meaning: &Meaning) -> Result<u16, String> {
    let signature = loader.signature(opcode);
    let mut source_bits = 0;
    let lane_source = meaning.lane_read.then_some(&Node::Variable(0));
    if meaning.adds.is_some() && signature.roles[Role::Src2 as usize].is_none() {
        return Err("has no operand named src2".to_owned());
    }
    for node in meaning.formula.nodes().iter().chain(lane_source) {
        if let &Node::Variable(index) = node {
            let slot = signature.roles[Role::SOURCES[usize::from(index)] as usize];
            let slot = &signature.slots[usize::from(slot.ok_or_else(|| format!("has no operand named src{index}"))?)];
            source_bits = source_bits.max(slot.element.map(Element::bits).or(loader.register_bits(slot)).unwrap_or(0));
        }
    }
    let bits = if meaning.value.is_some() || meaning.lane_read || meaning.float.is_some() {
        let result = signature.slots[..usize::from(signature.defs)].first();
        result.and_then(|slot| loader.register_bits(slot)).ok_or("has no result with a class")?
    } else if source_bits == 0 {
        32
    } else {
        source_bits
    };
    // Before LLVM 20, opcodes named `_t16` had whole registers, of which they computed half.
    if loader.is_borrowing && meaning.is_integer() && (source_bits, bits) == (16, 32) && meaning.value.is_some() {
        return Err("computes half of its result".to_owned());
    }
    if matches!(bits, 16 | 32 | 64) {
        Ok(bits)
    } else {
        Err(format!("is {bits} bits wide; a meaning has 16, 32 or 64"))
    }
}
