//! Loads the shapes that later passes mishandle.

use super::super::{Opcode, OpcodeFlags, Remedy, Role, Workaround};
use super::opcodes::OpcodeLoader;
use super::schema::LaterPass;
use super::{Loaded, cpus, declared_twice, mistake};

pub(super) fn add(loader: &mut OpcodeLoader, entry: &LaterPass) -> Loaded {
    let name = &entry.name;
    if loader.tables.workarounds.iter().any(|known| known.name == *name) {
        return Err(declared_twice("workaround", name));
    }
    if [&entry.pass, &entry.reason, &entry.test].iter().any(|text| text.is_empty()) {
        return Err(mistake(name, format!("`{name}` needs a `pass`, a `reason` and a `test`")));
    }
    let needs_opcodes = !matches!(
        entry.remedy,
        Remedy::MoveExec | Remedy::MoveIntoTuple | Remedy::MoveForCopy | Remedy::NameLowHalf | Remedy::DropDebugValues
    );
    if needs_opcodes && entry.opcodes.is_empty() {
        return Err(mistake(name, format!("`{name}` needs `opcodes`")));
    }
    if entry.readers.is_empty() == (entry.remedy == Remedy::Copy) {
        return Err(mistake(name, format!("`{name}` needs `readers` if its remedy is `copy`, and only then")));
    }
    let when = cpus::condition(&loader.tables, &entry.when)?;
    let opcodes = sorted(loader, &entry.opcodes)?;
    if entry.remedy == Remedy::NeverCreate {
        return loader.add_flags(&opcodes, when, OpcodeFlags::NEVER_CREATED);
    }
    let workaround = Workaround {
        name: name.clone(),
        when,
        remedy: entry.remedy,
        opcodes,
        readers: readers(loader, &entry.readers)?,
        source: entry.operand.as_deref().map(source_number).transpose()?,
        only: entry.only,
    };
    loader.tables.workarounds.push(workaround);
    Ok(())
}

fn sorted(loader: &OpcodeLoader, patterns: &[String]) -> Loaded<Vec<Opcode>> {
    let mut opcodes = loader.select(patterns)?;
    opcodes.sort_unstable();
    opcodes.dedup();
    Ok(opcodes)
}

/// No pattern matches a generic opcode, but a tuple may be named.
fn readers(loader: &OpcodeLoader, patterns: &[String]) -> Loaded<Vec<Opcode>> {
    let (tuples, others): (Vec<String>, Vec<String>) =
        patterns.iter().cloned().partition(|name| name == "REG_SEQUENCE");
    Ok(tuples.first().map(|_| Opcode::REG_SEQUENCE).into_iter().chain(sorted(loader, &others)?).collect())
}

fn source_number(name: &str) -> Loaded<u8> {
    match Role::SOURCES.iter().position(|&role| Role::NAMES[role as usize] == name) {
        Some(number) => Ok(number as u8),
        None => Err(mistake(name, format!("`operand` is src0, src1 or src2, and not `{name}`"))),
    }
}
