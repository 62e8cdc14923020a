//! Loads register files, special registers, subregister indexes and classes.

use super::super::register::{RegisterFile, RegisterRun, Special, UNIT_BITS};
use super::super::{Banks, Class, PhysReg, Registers, SubReg};
use super::schema::{self, TableFile};
use super::{Loaded, declare, declared_twice, each, mistake, unknown};

const MAX_FILE_UNITS: u32 = 16_384;
const MAX_BITS: u16 = 2048;

pub(super) fn add(registers: &mut Registers, file: &TableFile) -> Loaded {
    each("register_files", &file.register_files, |new| add_file(registers, new))?;
    each("special_registers", &file.special_registers, |special| add_special(registers, special))?;
    each("subregisters", &file.subregisters, |sub| add_subregister(registers, sub))?;
    each("classes", &file.classes, |class| add_class(registers, class))
}

fn add_special(registers: &mut Registers, special: &schema::Special) -> Loaded {
    let number = declare(&mut registers.special_names, "register", &special.name)?;
    let reg = PhysReg {
        first: registers.first_special_unit + offset_units(&special.name, special.offset)?,
        len: width_units(&special.name, special.bits)?,
    };
    if registers.specials.iter().any(|known| known.reg == reg) {
        return Err(mistake(&special.name, "another register has this offset and width"));
    }
    registers.unit_count = registers.unit_count.max(reg.units().end);
    registers.specials.push(Special { reg, constant: special.constant });
    registers.first_specials.resize((registers.unit_count - registers.first_special_unit).into(), u16::MAX);
    let first = &mut registers.first_specials[usize::from(reg.first - registers.first_special_unit)];
    *first = number.min(*first);
    Ok(())
}

fn add_subregister(registers: &mut Registers, sub: &schema::Subregister) -> Loaded {
    let number = declare(&mut registers.subregister_names, "subregister", &sub.name)?;
    let part = match SubReg::new(sub.offset, sub.bits) {
        Some(part) if sub.offset < MAX_BITS && sub.bits <= MAX_BITS => part,
        _ => return Err(mistake(&sub.name, "offset and bits must be multiples of 16, up to 2048")),
    };
    registers.subregisters.push(part);
    if registers.subregister_number(part).is_none() {
        registers.subregister_numbers.grow(usize::from(part.key()) + 1);
        registers.subregister_numbers.set(part.key().into(), usize::from(number) + 1);
    }
    Ok(())
}

fn offset_units(owner: &str, bits: u16) -> Loaded<u16> {
    if !bits.is_multiple_of(UNIT_BITS) {
        return Err(mistake(owner, format!("`{owner}`: {bits} is not a multiple of {UNIT_BITS} bits")));
    }
    Ok(bits / UNIT_BITS)
}

fn width_units(owner: &str, bits: u16) -> Loaded<u16> {
    if bits == 0 || bits > MAX_BITS {
        return Err(mistake(owner, format!("`{owner}`: a width or step lies between 16 and {MAX_BITS} bits")));
    }
    offset_units(owner, bits)
}

fn add_file(registers: &mut Registers, new: &schema::RegisterFile) -> Loaded {
    let name = &new.name;
    if registers.files.iter().any(|file| file.name == *name) {
        return Err(declared_twice("register file", name));
    }
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return Err(mistake(name, "a register file's name has letters only"));
    }
    if !registers.specials.is_empty() {
        return Err(mistake(name, "register files must be declared before any special register"));
    }
    let first_unit = registers.first_special_unit;
    if new.count == 0 || u32::from(first_unit) + 2 * u32::from(new.count) > MAX_FILE_UNITS {
        return Err(mistake(name, format!("register files hold 1 to {} registers in all", MAX_FILE_UNITS / 2)));
    }
    registers.files.push(RegisterFile { name: name.clone(), first_unit, count: new.count, bank: new.bank });
    registers.first_special_unit += 2 * new.count;
    registers.unit_count = registers.first_special_unit;
    Ok(())
}

fn add_class(registers: &mut Registers, class: &schema::Class) -> Loaded {
    let name = &class.name;
    declare(&mut registers.class_names, "class", name)?;
    if class.bits == 0 || class.bits > MAX_BITS {
        return Err(mistake(name, format!("class `{name}`: a register has 1 to {MAX_BITS} bits")));
    }
    let mut runs = Vec::new();
    for run in &class.runs {
        let file = registers.files.iter().find(|file| file.name == run.file);
        let file = file.ok_or_else(|| unknown("register file", &run.file))?;
        let offset = offset_units(name, run.offset)?;
        let len = width_units(name, run.bits)?;
        let step = width_units(name, run.step)?;
        let end = u32::from(offset + len) + u32::from(step) * u32::from(run.count.saturating_sub(1));
        if run.count == 0 || end > 2 * u32::from(file.count) {
            return Err(mistake(name, format!("class `{name}` does not fit in register file `{}`", file.name)));
        }
        runs.push(RegisterRun { first: PhysReg { first: file.first_unit + offset, len }, step, count: run.count });
    }
    for member in &class.registers {
        let first = registers.find(member).ok_or_else(|| unknown("register", member))?;
        runs.push(RegisterRun { first, step: 1, count: 1 });
    }
    let banks = runs.iter().map(|run| Banks::from(registers.bank(run.first))).collect();
    registers.classes.push(Class { bits: class.bits, banks, allocatable: class.allocatable.unwrap_or(true), runs });
    Ok(())
}
