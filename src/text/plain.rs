//! Reads the commonest instructions quickly, where they are spelt just as llc spells them.
//!
//! The opcode's table says what comes next, so the result has the right shape. Anything else, mistakes included, is
//! left to `instruction.rs`.

use super::body::read_block_reference;
use super::cursor::Cursor;
use super::registers::Names;
use crate::legality::check_shape;
use crate::mir::{Function, InstFlags, Operand, Reg, RegFlags, RegOperand};
use crate::target::{Desc, Opcode, OpcodeFlags, SubReg, Takes};

/// An instruction but for its operands.
pub(super) struct Head<'a> {
    pub opcode: Opcode,
    pub flags: InstFlags,
    pub tail: &'a str,
    pub names_blocks: bool,
}

/// Reads an instruction up to the end of its line, and adds its operands. After `None`, both are of no use,
/// and registers are declared only as the general reader would declare them.
#[inline(always)]
pub(super) fn read<'a>(
    function: &mut Function,
    names: &mut Names,
    cursor: &mut Cursor<'a>,
    operands: &mut Vec<Operand>,
) -> Option<Head<'a>> {
    if matches!(cursor.peek(), b'%' | b'$') {
        read_results(function, names, cursor, operands)?;
    }
    let mut flags = InstFlags::empty();
    while cursor.peek().is_ascii_lowercase() {
        flags |= if cursor.eat_str("nofpexcept") { InstFlags::NO_FP_EXCEPT } else { cursor.aside(read_flag)? };
        cursor.take(b" ")?;
    }
    let desc = function.target().desc(function.target().find_opcode(cursor.quick_word()?)?);
    if operands.len() != desc.def_count() || desc.has_early_clobber {
        return None;
    }
    let names_blocks = match desc.opcode {
        Opcode::PHI | Opcode::REG_SEQUENCE => read_pairs(function, names, cursor, desc, operands)?,
        Opcode::INSERT_SUBREG => return None,
        _ if desc.is(OpcodeFlags::VARIADIC | OpcodeFlags::CALL) => return None,
        _ => read_sources(function, names, cursor, desc, operands)?,
    };
    let has_sources = operands.len() > desc.def_count();
    let tail = if cursor.peek() == b'\n' { "" } else { cursor.aside(read_tail).filter(|_| has_sources)? };
    debug_assert_eq!(check_shape(function.target(), desc.opcode, operands), Ok(()));
    Some(Head { opcode: desc.opcode, flags, tail, names_blocks })
}

#[inline(never)]
fn read_flag(cursor: &mut Cursor) -> Option<InstFlags> {
    InstFlags::from_word(cursor.word())
}

#[inline(always)]
fn read_results(
    function: &mut Function,
    names: &mut Names,
    cursor: &mut Cursor,
    operands: &mut Vec<Operand>,
) -> Option<()> {
    let mut flags = RegFlags::DEF;
    loop {
        let reg = if cursor.peek() == b'$' {
            cursor.aside(|cursor| read_physical(function, cursor))?
        } else {
            cursor.take(b"%")?;
            let vreg = names.numbered(function, cursor.short_number()?);
            cursor.take(b":")?;
            let registers = function.target().registers();
            match function.class(vreg) {
                Some(class) => cursor.take_name(registers.class_names.bytes(class.0))?,
                None => {
                    let class = registers.find_allocatable_class(cursor.quick_word()?)?;
                    matches!(cursor.peek(), b' ' | b',').then(|| function.set_class(vreg, class))?;
                }
            }
            Reg::Virtual(vreg)
        };
        operands.push(Operand::Reg(RegOperand::new(reg, SubReg::WHOLE, flags)));
        if cursor.eat_str(" = ") {
            return Some(());
        }
        cursor.take(b", ")?;
        flags.set(RegFlags::DEAD, cursor.eat_str("dead "));
    }
}

/// Returns whether a block is among them.
#[inline(always)]
fn read_sources(
    function: &Function,
    names: &Names,
    cursor: &mut Cursor,
    desc: Desc,
    operands: &mut Vec<Operand>,
) -> Option<bool> {
    let mut names_blocks = false;
    for slot in &desc.slots()[desc.def_count()..] {
        take_separator(cursor, operands.len() == desc.def_count())?;
        if cursor.peek().is_ascii_digit() && !cursor.peek_at(1).is_ascii_digit() {
            operands.push(Operand::Imm((cursor.peek() - b'0').into()));
            cursor.advance(1);
        } else if matches!(cursor.peek(), b'0'..=b'9' | b'-') {
            operands.push(Operand::Imm(cursor.aside(Cursor::integer).ok()?));
        } else if slot.class.is_none() && !desc.opcode.is_generic() && cursor.eat_str("%bb.") {
            names_blocks = true;
            operands.push(Operand::Block(cursor.aside(read_block_reference).ok()?));
        } else if slot.takes != Takes::Field {
            operands.push(read_register(function, names, cursor)?);
        } else {
            return None;
        }
    }
    for implied in desc.implied() {
        take_separator(cursor, operands.len() == desc.def_count())?;
        let mut flags = RegFlags::IMPLICIT;
        if implied.is_def {
            cursor.take(b"implicit-def ")?;
            flags |= if cursor.eat_str("dead ") { RegFlags::DEF | RegFlags::DEAD } else { RegFlags::DEF };
            cursor.take(b"$")?;
        } else {
            cursor.take(b"implicit $")?;
        }
        cursor.take_name(implied.name.as_bytes())?;
        operands.push(Operand::physical(implied.reg, flags));
    }
    Some(names_blocks)
}

#[inline(always)]
fn take_separator(cursor: &mut Cursor, is_first: bool) -> Option<()> {
    if is_first { cursor.take(b" ") } else { cursor.take(b", ") }
}

/// Reads the inputs of a PHI or a tuple, and returns whether they name blocks.
#[inline(always)]
fn read_pairs(
    function: &Function,
    names: &Names,
    cursor: &mut Cursor,
    desc: Desc,
    operands: &mut Vec<Operand>,
) -> Option<bool> {
    cursor.take(b" ")?;
    loop {
        operands.push(read_register(function, names, cursor)?);
        if desc.opcode == Opcode::PHI {
            cursor.take(b", %bb.")?;
            operands.push(Operand::Block(cursor.aside(read_block_reference).ok()?));
        } else {
            cursor.take(b", %subreg.")?;
            operands.push(Operand::SubRegIndex(function.target().registers().find_subregister(cursor.quick_word()?)?));
        }
        if !cursor.eat_str(", ") {
            return Some(desc.opcode == Opcode::PHI);
        }
    }
}

#[inline(always)]
fn read_register(function: &Function, names: &Names, cursor: &mut Cursor) -> Option<Operand> {
    let flags = if cursor.eat_str("killed ") { RegFlags::KILLED } else { RegFlags::empty() };
    if cursor.peek() == b'$' {
        let reg = cursor.aside(|cursor| read_physical(function, cursor))?;
        return Some(Operand::Reg(RegOperand::new(reg, SubReg::WHOLE, flags)));
    }
    let vreg = names.read_known(cursor)?;
    let sub = if cursor.eat(b'.') {
        function.target().registers().find_subregister(cursor.quick_word()?)?
    } else {
        SubReg::WHOLE
    };
    Some(Operand::Reg(RegOperand::new(Reg::Virtual(vreg), sub, flags)))
}

#[inline(never)]
fn read_physical(function: &Function, cursor: &mut Cursor) -> Option<Reg> {
    cursor.take(b"$")?;
    Some(cursor.word())
        .filter(|&name| name != "noreg")
        .and_then(|name| function.target().registers().find(name))
        .map(Reg::Physical)
}

/// Reads the memory operands or the debug location after a source.
#[inline(never)]
fn read_tail<'a>(cursor: &mut Cursor<'a>) -> Option<&'a str> {
    let skipped =
        if cursor.starts_with(", debug-location ") { ", " } else { cursor.starts_with(" :: ").then_some(" ")? };
    cursor.eat_str(skipped);
    cursor.balanced(|cursor| cursor.peek() == b'{').ok().filter(|_| cursor.peek() == b'\n')
}
