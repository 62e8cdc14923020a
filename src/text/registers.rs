//! Names of virtual registers, and the `registers:` and `liveins:` lists.
//!
//! As in llc, registers are numbered afresh in the order in which the text first names them.

use std::borrow::Cow;

use hashbrown::HashMap;
use serde::Deserialize;

use super::cursor::{Cursor, Parsed};
use super::mapping::{self, Entry, split_line};
use crate::mir::{Error, Function, Reg, RegInfo, RegNotes, VReg};
use crate::target::PhysReg;

/// What generic registers have in place of a class.
const BANK_NAMES: [&str; 5] = ["_", "sgpr", "vgpr", "agpr", "vcc"];
/// How llc ends the entry of a register that has no hint and no flags.
const PLAIN_ENDING: &str = ", preferred-register: '', flags: [  ] }\n";
const WRAPPED_ENDING: &str = ", preferred-register: '', \n      flags: [  ] }\n";
/// How it ends up to LLVM 19.
const OLD_ENDING: &str = ", preferred-register: '' }\n";
const SEEN_BITS: u32 = 6;

#[derive(Default)]
pub(super) struct RegisterNames {
    dense: Vec<Option<VReg>>,
    /// Numbers from here on are hashed, so that a large one costs no memory.
    dense_limit: usize,
    sparse: HashMap<u32, VReg>,
    named: HashMap<String, VReg>,
    pub omits_flags: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RegisterEntry {
    id: u32,
    class: String,
    #[serde(default, rename = "preferred-register")]
    hint: String,
    #[serde(default)]
    flags: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LiveIn<'a> {
    reg: Cow<'a, str>,
    #[serde(default, rename = "virtual-reg")]
    vreg: Cow<'a, str>,
}

pub(super) fn notes(function: &mut Function, vreg: VReg) -> &mut RegNotes {
    function.regs[vreg].notes.get_or_insert_default()
}

impl RegisterNames {
    pub fn new(text_size: usize) -> Self {
        Self { dense_limit: text_size / 8 + 64, ..Self::default() }
    }

    pub fn numbered(&mut self, function: &mut Function, number: u32) -> VReg {
        let create = || function.regs.push(RegInfo::numbered(number));
        let index = number as usize;
        if index >= self.dense.len() {
            if index >= self.dense_limit {
                return *self.sparse.entry(number).or_insert_with(create);
            }
            self.dense.resize((2 * index + 64).min(self.dense_limit), None);
        }
        *self.dense[index].get_or_insert_with(create)
    }

    /// Reads `%0`, `%name`, `$vgpr0`, `$noreg` or `_`.
    pub fn read(&mut self, function: &mut Function, cursor: &mut Cursor) -> Parsed<Reg> {
        if cursor.eat(b'%') {
            if cursor.peek().is_ascii_digit() {
                return Ok(Reg::Virtual(self.numbered(function, cursor.id()?)));
            }
            return self.read_named(function, cursor);
        }
        if cursor.eat(b'$') {
            return match cursor.word() {
                "noreg" => Ok(Reg::None),
                name => function
                    .target()
                    .registers()
                    .find(name)
                    .map(Reg::Physical)
                    .ok_or_else(|| format!("unknown register `${name}`")),
            };
        }
        if cursor.eat(b'_') { Ok(Reg::None) } else { Err(cursor.expected("a register")) }
    }

    fn read_named(&mut self, function: &mut Function, cursor: &mut Cursor) -> Parsed<Reg> {
        let name = cursor.word();
        if name.is_empty() {
            return Err(cursor.expected("a register's number or name"));
        }
        Ok(Reg::Virtual(*self.named.entry_ref(name).or_insert_with(|| {
            let vreg = function.regs.push(RegInfo::default());
            notes(function, vreg).name = function.keep_text(name);
            vreg
        })))
    }

    fn read_whole(&mut self, function: &mut Function, text: &str) -> Parsed<Reg> {
        let mut cursor = Cursor::new(text);
        let reg = self.read(function, &mut cursor)?;
        if cursor.is_exhausted() { Ok(reg) } else { Err(format!("`{text}` is no register")) }
    }

    pub fn read_registers(&mut self, function: &mut Function, field: &Entry) -> Result<(), Error> {
        let (header, entries) = split_line(field.value);
        self.omits_flags = split_line(entries).0.trim_ascii_end().ends_with(OLD_ENDING.trim_ascii_end());
        if header.trim_ascii().is_empty() && self.read_plain_registers(function, entries).is_some() {
            return Ok(());
        }
        // What was read so far is read again, to the same effect.
        let declarations = field.parse::<Option<Vec<RegisterEntry>>>()?.unwrap_or_default();
        let vregs: Vec<VReg> = declarations.iter().map(|entry| self.numbered(function, entry.id)).collect();
        for (index, (declaration, vreg)) in declarations.iter().zip(vregs).enumerate() {
            self.declare(function, vreg, declaration).map_err(|cause| Error::new(item_line(field, index), cause))?;
        }
        Ok(())
    }

    /// Reads the list as llc writes it, or gives up.
    fn read_plain_registers(&mut self, function: &mut Function, text: &str) -> Option<()> {
        function.regs.reserve(text.len() / 64);
        self.dense.resize((text.len() / 64).min(self.dense_limit), None);
        // Few entries differ in more than their id, so the rest is compared with an earlier one that starts alike.
        let mut seen = [None; 1 << SEEN_BITS];
        let mut cursor = Cursor::new(text);
        while !cursor.is_exhausted() {
            cursor.take(b"  - { id: ")?;
            let number = cursor.id().ok()?;
            cursor.take(b", class: ")?;
            let start = u128::from_le_bytes(*cursor.ahead().first_chunk()?);
            let hash = ((start >> 61) as u64 ^ start as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            let vreg = self.numbered(function, number);
            let seen = &mut seen[(hash >> (64 - SEEN_BITS)) as usize];
            match *seen {
                Some((rest, class)) if function.class(vreg).is_none() && cursor.take(rest).is_some() => {
                    function.set_class(vreg, class)
                }
                _ => {
                    let rest = read_plain_class(function, vreg, &mut cursor)?;
                    *seen = function.class(vreg).map(|class| (rest.as_bytes(), class));
                }
            }
        }
        Some(())
    }

    fn declare(&mut self, function: &mut Function, vreg: VReg, declaration: &RegisterEntry) -> Parsed<()> {
        set_class(function, vreg, &declaration.class)?;
        if !declaration.hint.is_empty() {
            let hint = self.read_whole(function, &declaration.hint)?;
            notes(function, vreg).hint = Some(hint);
            if let Reg::Virtual(named) = hint {
                function.regs[named].tracked = true;
            }
        }
        if !declaration.flags.is_empty() {
            notes(function, vreg).flags = function.keep_text(&declaration.flags.join(", "));
        }
        Ok(())
    }

    pub fn read_live_ins(&mut self, function: &mut Function, field: &Entry) -> Result<(), Error> {
        let (header, lines) = split_line(field.value);
        let is_block = matches!((header.trim_ascii(), lines), ("", _) | ("[]", ""));
        let quickly_read = if is_block { mapping::lines(lines).map(plain_live_in).collect() } else { None };
        let entries: Vec<LiveIn> = match quickly_read {
            Some(entries) => entries,
            None => field.parse::<Option<_>>()?.unwrap_or_default(),
        };
        for (index, entry) in entries.iter().enumerate() {
            let pair = self.live_in(function, entry).map_err(|cause| Error::new(item_line(field, index), cause))?;
            function.live_ins.push(pair);
        }
        Ok(())
    }

    fn live_in(&mut self, function: &mut Function, entry: &LiveIn) -> Parsed<(PhysReg, Option<VReg>)> {
        let Reg::Physical(reg) = self.read_whole(function, &entry.reg)? else {
            return Err(format!("the live-in `{}` is no physical register", entry.reg));
        };
        if entry.vreg.is_empty() {
            return Ok((reg, None));
        }
        let Reg::Virtual(vreg) = self.read_whole(function, &entry.vreg)? else {
            return Err(format!("`{}` is no virtual register", entry.vreg));
        };
        function.regs[vreg].tracked = true;
        Ok((reg, Some(vreg)))
    }
}

/// Reads an entry from its class on and returns that text, or gives up.
fn read_plain_class<'a>(function: &mut Function, vreg: VReg, cursor: &mut Cursor<'a>) -> Option<&'a str> {
    let start = *cursor;
    let name = cursor.word();
    [PLAIN_ENDING, WRAPPED_ENDING, OLD_ENDING].into_iter().find(|ending| cursor.eat_str(ending))?;
    set_class(function, vreg, name).ok()?;
    Some(cursor.since(start))
}

fn plain_live_in(line: &str) -> Option<LiveIn<'_>> {
    let rest = line.strip_prefix("  - { reg: '")?.strip_suffix("' }")?;
    let (reg, rest) = rest.split_at(rest.bytes().position(|byte| byte == b'\'')?);
    Some(LiveIn { reg: reg.into(), vreg: rest.strip_prefix("', virtual-reg: '")?.into() })
}

/// The line of a list's item, where each starts one.
fn item_line(field: &Entry, index: usize) -> u32 {
    let mut items = field.text.lines().zip(field.line..).filter(|(line, _)| line.trim_ascii_start().starts_with('-'));
    items.nth(index).map_or(field.line, |(_, line)| line)
}

pub(super) fn set_class(function: &mut Function, vreg: VReg, name: &str) -> Parsed<()> {
    let registers = function.target().registers();
    if let Some(class) = function.class(vreg) {
        if registers.class_names.bytes(class.0) == name.as_bytes() {
            return Ok(());
        }
        if registers.find_class(name).is_some() || BANK_NAMES.contains(&name) {
            let known = registers.class_name(class);
            return Err(format!("{} has class {known} already, not {name}", function.describe(Reg::Virtual(vreg))));
        }
    }
    // LLVM 23 allocates from this class, which only describes operands in 22's tables.
    let class =
        if name == "vgpr_16_lo128" { registers.find_class(name) } else { registers.find_allocatable_class(name) };
    match class {
        Some(class) => function.set_class(vreg, class),
        None if registers.find_class(name).is_some() => {
            return Err(format!("no virtual register can have class `{name}`"));
        }
        None if BANK_NAMES.contains(&name) => notes(function, vreg).bank = function.keep_text(name),
        None => return Err(format!("unknown register class `{name}`")),
    }
    Ok(())
}
