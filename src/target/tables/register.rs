//! Physical registers, subregister indexes and register classes.
//!
//! All registers lie in one space of 16-bit units. A register is a range of it, a subregister
//! index an offset and a length, and a class a set of ranges.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Names, Numbers};

pub(crate) const UNIT_BITS: u16 = 16;

/// A kind of register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Bank {
    /// One value for the whole wave (SGPR).
    Scalar,
    /// One value per lane (VGPR).
    Vector,
    /// One value per lane, for matrix instructions (AGPR).
    Accumulator,
}

impl Bank {
    pub const ALL: [Self; 3] = [Self::Scalar, Self::Vector, Self::Accumulator];
}

bitflags::bitflags! {
    /// The banks that a class draws its registers from.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
    pub(crate) struct Banks: u8 {
        const SCALAR = 1;
        const VECTOR = 2;
        const ACCUMULATOR = 4;
    }
}

impl From<Bank> for Banks {
    fn from(bank: Bank) -> Self {
        match bank {
            Bank::Scalar => Self::SCALAR,
            Bank::Vector => Self::VECTOR,
            Bank::Accumulator => Self::ACCUMULATOR,
        }
    }
}

/// Aligned, so that an operand is copied in whole words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[repr(align(4))]
pub(crate) struct PhysReg {
    pub first: u16,
    pub len: u16,
}

impl PhysReg {
    pub fn units(self) -> Range<u16> {
        self.first..self.first + self.len
    }

    pub fn bits(self) -> u16 {
        self.len * UNIT_BITS
    }

    pub fn low_word(self) -> Self {
        Self { len: self.len.min(32 / UNIT_BITS), ..self }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.first < other.first + other.len && other.first < self.first + self.len
    }

    pub fn covers(self, other: Self) -> bool {
        self.first <= other.first && other.first + other.len <= self.first + self.len
    }
}

/// A subregister index, or the whole register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct SubReg {
    first: u8,
    len: u8,
}

impl SubReg {
    pub const WHOLE: Self = Self { first: 0, len: 0 };

    /// The part at a bit offset, whether or not the target has a name for it.
    pub fn new(offset: u16, bits: u16) -> Option<Self> {
        let aligned = offset.is_multiple_of(UNIT_BITS) && bits.is_multiple_of(UNIT_BITS) && bits > 0;
        let first = u8::try_from(offset / UNIT_BITS).ok()?;
        let len = u8::try_from(bits / UNIT_BITS).ok()?;
        aligned.then_some(Self { first, len })
    }

    pub fn is_whole(self) -> bool {
        self.len == 0
    }

    /// In bits; 0 for the whole register.
    pub fn offset(self) -> u16 {
        u16::from(self.first) * UNIT_BITS
    }

    /// The width of this part of a register that is `whole` bits wide.
    pub fn bits(self, whole: u16) -> u16 {
        if self.is_whole() { whole } else { u16::from(self.len) * UNIT_BITS }
    }

    pub fn key(self) -> u16 {
        u16::from_le_bytes([self.first, self.len])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct ClassId(pub u16);

/// Registers of one width at regular steps.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct RegisterRun {
    pub first: PhysReg,
    pub step: u16,
    pub count: u16,
}

impl RegisterRun {
    fn get(self, index: u16) -> PhysReg {
        PhysReg { first: self.first.first + index * self.step, ..self.first }
    }

    fn contains(self, reg: PhysReg) -> bool {
        let distance = reg.first.wrapping_sub(self.first.first);
        reg.len == self.first.len && distance.is_multiple_of(self.step) && distance / self.step < self.count
    }

    fn includes(self, other: Self) -> bool {
        self.contains(other.first)
            && self.contains(other.get(other.count - 1))
            && (other.count == 1 || other.step.is_multiple_of(self.step))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Class {
    pub bits: u16,
    pub banks: Banks,
    pub allocatable: bool,
    pub runs: Vec<RegisterRun>,
}

impl Class {
    pub fn contains(&self, reg: PhysReg) -> bool {
        self.runs.iter().any(|run| run.contains(reg))
    }

    pub fn member_count(&self) -> usize {
        self.runs.iter().map(|run| usize::from(run.count)).sum()
    }

    /// Whether part `sub` of every member is a member of `other`.
    pub fn part_fits(&self, sub: SubReg, other: &Self) -> bool {
        if self.runs.is_empty() {
            // Such a class stands for a value whose bank is not chosen yet.
            return sub.is_whole();
        }
        self.runs.iter().all(|&whole| {
            let mut run = whole;
            if !sub.is_whole() {
                run.first = PhysReg { first: whole.first.first + u16::from(sub.first), len: sub.len.into() };
            }
            whole.first.covers(run.first)
                && (other.runs.iter().any(|wide| wide.includes(run))
                    || (0..run.count).all(|index| other.contains(run.get(index))))
        })
    }
}

/// Numbered 32-bit registers: `vgpr0`, the tuple `vgpr0_vgpr1`, the half `vgpr0_lo16`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RegisterFile {
    pub name: String,
    pub first_unit: u16,
    pub count: u16,
    pub bank: Bank,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Special {
    pub reg: PhysReg,
    pub constant: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub(crate) struct Registers {
    pub files: Vec<RegisterFile>,
    /// Special registers lie above the files.
    pub first_special_unit: u16,
    pub unit_count: u16,
    pub special_names: Names,
    pub specials: Vec<Special>,
    /// For each unit above the files, the first special register that starts there.
    pub first_specials: Vec<u16>,
    pub subregister_names: Names,
    pub subregisters: Vec<SubReg>,
    /// For each `SubReg::key`, the number of its name plus one, or 0.
    pub subregister_numbers: Numbers<2>,
    pub class_names: Names,
    pub classes: Vec<Class>,
}

const HALVES: [&str; 2] = ["lo16", "hi16"];
const MAX_TUPLE: u16 = 64;

impl Registers {
    pub fn class(&self, id: ClassId) -> &Class {
        &self.classes[usize::from(id.0)]
    }

    pub fn class_ids(&self) -> impl Iterator<Item = ClassId> + use<> {
        (0..self.classes.len() as u16).map(ClassId)
    }

    pub fn class_name(&self, id: ClassId) -> &str {
        self.class_names.name(id.0)
    }

    pub fn find_class(&self, name: impl AsRef<[u8]>) -> Option<ClassId> {
        self.class_names.find(name).map(ClassId)
    }

    /// Finds a class only if a virtual register may have it.
    pub fn find_allocatable_class(&self, name: impl AsRef<[u8]>) -> Option<ClassId> {
        self.find_class(name).filter(|&id| self.class(id).allocatable)
    }

    pub fn find_subregister(&self, name: impl AsRef<[u8]>) -> Option<SubReg> {
        self.subregister_names.find(name).map(|number| self.subregisters[usize::from(number)])
    }

    pub fn subregister_number(&self, sub: SubReg) -> Option<u16> {
        let key = usize::from(sub.key());
        if key >= self.subregister_numbers.len() {
            return None;
        }
        (self.subregister_numbers.get(key) as u16).checked_sub(1)
    }

    pub fn subregister_name(&self, sub: SubReg) -> Option<&str> {
        self.subregister_number(sub).map(|number| self.subregister_names.name(number))
    }

    fn file_of(&self, reg: PhysReg) -> Option<&RegisterFile> {
        if self.is_special(reg) {
            return None;
        }
        self.files.iter().rev().find(|file| file.first_unit <= reg.first)
    }

    pub fn is_special(&self, reg: PhysReg) -> bool {
        reg.first >= self.first_special_unit
    }

    pub fn bank(&self, reg: PhysReg) -> Bank {
        self.file_of(reg).map_or(Bank::Scalar, |file| file.bank)
    }

    /// Whether the register reads the same throughout a function.
    pub fn is_constant(&self, reg: PhysReg) -> bool {
        self.special_number(reg).is_some_and(|number| self.specials[usize::from(number)].constant)
    }

    fn special_number(&self, reg: PhysReg) -> Option<u16> {
        let first = *self.first_specials.get(usize::from(reg.first.checked_sub(self.first_special_unit)?))?;
        (first..self.specials.len() as u16).find(|&number| self.specials[usize::from(number)].reg == reg)
    }

    /// Whether any range of units is a register that has a name.
    pub fn has(&self, reg: PhysReg) -> bool {
        let Some(file) = self.file_of(reg) else { return self.special_number(reg).is_some() };
        let unit = reg.first - file.first_unit;
        (reg.len == 1 || (unit | reg.len).is_multiple_of(2))
            && (1..=2 * MAX_TUPLE).contains(&reg.len)
            && usize::from(unit) + usize::from(reg.len) <= 2 * usize::from(file.count)
    }

    /// Looks up a name as MIR writes it, without the `$`.
    pub fn find(&self, name: &str) -> Option<PhysReg> {
        if let Some(number) = self.special_names.find(name) {
            return Some(self.specials[usize::from(number)].reg);
        }
        self.files.iter().find_map(|file| file.find(name))
    }

    pub fn write_name(&self, reg: PhysReg, out: &mut String) {
        self.name_pieces(reg, |piece| out.push_str(piece));
    }

    /// Gives the register's name piece by piece.
    pub fn name_pieces(&self, reg: PhysReg, mut write: impl FnMut(&str)) {
        let Some(file) = self.file_of(reg) else {
            return write(self.special_number(reg).map_or("noreg", |number| self.special_names.name(number)));
        };
        let unit = reg.first - file.first_unit;
        for index in 0..reg.len.div_ceil(2) {
            if index > 0 {
                write("_");
            }
            write(&file.name);
            write(itoa::Buffer::new().format(unit / 2 + index));
        }
        if reg.len == 1 {
            write("_");
            write(HALVES[usize::from(unit % 2)]);
        }
    }

    /// Whether part `sub` of the register starts at an even register of its file.
    pub fn is_even(&self, reg: PhysReg, sub: SubReg) -> bool {
        self.file_of(reg).is_none_or(|file| (reg.first - file.first_unit + u16::from(sub.first)).is_multiple_of(4))
    }

    /// Whether part `sub` of every member of the class starts at an even register.
    pub fn is_even_class(&self, class: &Class, sub: SubReg) -> bool {
        class.runs.iter().all(|run| self.is_even(run.first, sub) && (run.count == 1 || run.step.is_multiple_of(4)))
    }
}

impl RegisterFile {
    fn find(&self, name: &str) -> Option<PhysReg> {
        let number = |part: &str| part.strip_prefix(&self.name)?.parse::<u16>().ok().filter(|&n| n < self.count);
        if !name.starts_with(&self.name) {
            return None;
        }
        let mut parts = name.split('_');
        let base = number(parts.next()?)?;
        let mut reg = PhysReg { first: self.first_unit + 2 * base, len: 2 };
        while let Some(part) = parts.next() {
            if let Some(half) = HALVES.iter().position(|&half| half == part) {
                let alone = reg.len == 2 && parts.next().is_none();
                return alone.then_some(PhysReg { first: reg.first + half as u16, len: 1 });
            }
            if number(part)? != base + reg.len / 2 || reg.len / 2 == MAX_TUPLE {
                return None;
            }
            reg.len += 2;
        }
        Some(reg)
    }
}
