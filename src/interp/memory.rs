//! Memory: what each lane has stored, over contents that the inputs give.
//!
//! As in LLVM's memory model, a lane is a thread. It sees its own stores. Where it synchronizes, those are published,
//! and memory gets new contents, since other threads may have written anything.

use std::ops::Range;

use hashbrown::HashMap;

use super::hash::combine;
use super::inputs::{Input, Inputs, Role};
use super::lanes::{Partial, ones};
use super::program::{Access, Scope, Space};
use super::usage::Usage;
use crate::mir::Inst;

/// An aligned word, as one lane sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Cell {
    pub space: Space,
    pub lane: u8,
    pub address: u64,
}

/// What is known of the latest store to a cell.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Writer {
    pub inst: Option<Inst>,
    /// How many blocks the run had entered.
    pub progress: u32,
    /// Its address or its data comes from an opcode that is not modelled.
    pub is_guess: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Stored {
    pub bits: u32,
    pub undefined: u32,
    /// The bits that were stored.
    pub written: u32,
    pub writer: Writer,
    pub policy: u32,
    object: u32,
    epoch: u32,
    /// The low bits of the address of the word that it was stored as a part of.
    skew: u8,
}

/// Whether accesses that name different IR values may overlap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Aliasing {
    #[default]
    ByAddress,
    /// They don't, as `noalias` or their types may promise. Their order then makes no difference.
    ByName,
}

#[derive(Default)]
pub(crate) struct Memory {
    pub aliasing: Aliasing,
    cells: HashMap<Cell, Stored>,
    /// A bit for each space that has cells.
    spaces: u8,
    /// How often others have had the chance to write shared memory, and private memory.
    epochs: [u32; 2],
    /// The lanes that have stored to an undefined address, which may have changed any cell.
    poisoned: u64,
    /// Where a spill lands on the program's own data.
    data: Vec<Range<u64>>,
}

/// The input that a word holds until something is stored in it. One at an unaligned address overlaps no other.
fn contents(Cell { space, lane, address }: Cell, version: u64, usage: Usage) -> Input {
    let role = if space == Space::Constant { Role::Uniform } else { Role::Data };
    let owner = if space == Space::Private { lane } else { 0 };
    let source = combine(version, (space as u64) << 16 | u64::from(owner) << 8 | address & 3);
    Input { source, word: address >> 2, role, usage }
}

impl Stored {
    /// What its bits held before. A store of the same changes nothing.
    pub fn former(&self, inputs: &Inputs, cell: Cell) -> u32 {
        let word = |address: u64| {
            let cell = Cell { address: address.wrapping_add(self.skew.into()), ..cell };
            inputs.value(contents(cell, u64::from(self.epoch) << 32, Usage::Unknown))
        };
        ((word(cell.address) << 32 | word(cell.address.wrapping_sub(4))) >> (32 - 8 * self.skew)) as u32
    }
}

impl Memory {
    pub fn new(data: Vec<Range<u64>>) -> Self {
        Self { data, ..Self::default() }
    }

    pub fn reset(&mut self) {
        self.cells.clear();
        (self.spaces, self.epochs, self.poisoned) = (0, [0; 2], 0);
    }

    /// Bounds the memory of a run, as fuel bounds its time.
    pub fn is_full(&self) -> bool {
        self.cells.len() > 1 << 20
    }

    /// Whether all lanes find the same at one address.
    pub fn is_shared(&self, space: Space) -> bool {
        matches!(space, Space::Constant | Space::Global | Space::Local) && self.spaces >> space as u8 & 1 == 0
    }

    /// The address is that of the first byte.
    fn locate(&self, access: &Access, lane: usize, address: u64) -> Cell {
        let address = address.wrapping_add(access.offset);
        let address = match access.space {
            Space::Private | Space::Spill | Space::Local => address & ones(32),
            Space::Constant if access.bytes == 4 => address & !3,
            // Those of a buffer have 48 bits.
            Space::Constant | Space::Global => address & ones(access.address.bits),
        };
        let hits_data = access.space == Space::Spill && self.data.iter().any(|range| range.contains(&address));
        Cell { space: if hits_data { Space::Private } else { access.space }, lane: lane as u8, address }
    }

    fn epoch(&self, space: Space) -> u32 {
        match space {
            Space::Global | Space::Local => self.epochs[0],
            Space::Private => self.epochs[1],
            Space::Constant | Space::Spill => 0,
        }
    }

    /// The input behind an access, and the position of the accessed bits in it.
    pub fn input_at(&self, access: &Access, lane: usize, address: u64, usage: Usage) -> (Input, u64) {
        let place = self.locate(access, lane, address);
        let within = if access.bytes < 4 { place.address & 3 } else { 0 };
        let epoch = if access.is_invariant { 0 } else { self.epoch(place.space) };
        let version = u64::from(epoch) << 32 | u64::from(access.policy);
        (contents(Cell { address: place.address - within, ..place }, version, usage), 8 * within)
    }

    fn are_apart(&self, access: &Access, stored: &Stored) -> bool {
        self.aliasing == Aliasing::ByName && access.object != stored.object && access.object.min(stored.object) != 0
    }

    /// Also says whether the value is a guess.
    pub fn load(
        &self,
        inputs: &Inputs,
        access: &Access,
        lane: usize,
        address: Partial,
        usage: Usage,
    ) -> (Partial, bool) {
        let place = self.locate(access, lane, address.bits);
        let field = ones(8 * access.bytes);
        let mut found = Partial::default();
        let mut written = 0;
        let mut is_guess = false;
        for (cell, align) in words(place, access.bytes).filter(|_| self.spaces >> place.space as u8 & 1 == 1) {
            if let Some(stored) = self.cells.get(&cell).filter(|stored| !self.are_apart(access, stored)) {
                let [bits, undefined, mask] =
                    [stored.bits, stored.undefined, stored.written].map(|word| (u64::from(word) << 32) >> align);
                found = Partial { bits: found.bits | bits, undefined: found.undefined | undefined };
                (written, is_guess) = (written | mask, is_guess | stored.writer.is_guess);
            }
        }
        if field & !written != 0 {
            let (input, shift) = self.input_at(access, lane, address.bits, usage);
            found.bits |= inputs.value(input) >> shift & !written;
            found.undefined |= if place.space == Space::Spill { !written } else { 0 };
        }
        let is_poisoned = self.poisoned >> lane & 1 == 1 && !matches!(place.space, Space::Constant | Space::Spill);
        let undefined = if address.undefined != 0 || is_poisoned { field } else { found.undefined & field };
        (Partial { bits: found.bits & field, undefined }, is_guess)
    }

    pub fn store(&mut self, access: &Access, lane: usize, address: Partial, data: Partial, writer: Writer) {
        let place = self.locate(access, lane, address.bits);
        let field = ones(8 * access.bytes);
        let epoch = self.epoch(place.space);
        let Access { policy, object, .. } = *access;
        let skew = if access.bytes == 4 { place.address as u8 & 3 } else { 0 };
        for (cell, align) in words(place, access.bytes) {
            let [bits, undefined, written] =
                [data.bits, data.undefined, field].map(|word| ((word & field) << align >> 32) as u32);
            let mut new = Stored { bits, undefined, written, writer, policy, object, epoch, skew };
            if let Some(old) = self.cells.get(&cell) {
                // Of two stores that are taken to be apart, either may be the later.
                let contested = if self.are_apart(access, old) { written & old.written } else { 0 };
                new.bits |= old.bits & !written;
                new.undefined |= old.undefined & (!written | contested) | contested;
                new.written |= old.written;
                new.writer.is_guess |= old.writer.is_guess && old.written & !written != 0;
            }
            self.cells.insert(cell, new);
        }
        self.spaces |= 1 << place.space as u8;
        self.poisoned |= u64::from(address.undefined != 0) << lane;
    }

    /// Hands over what others can see from now on, in order, and returns the lanes of which that is unknown.
    pub fn publish(&mut self, scope: Scope, published: &mut Vec<(Cell, Stored)>) -> u64 {
        let is_seen =
            |space| matches!((space, scope), (Space::Global | Space::Local, _) | (Space::Private, Scope::All));
        let start = published.len();
        published.extend(self.cells.extract_if(|cell, _| is_seen(cell.space)));
        published[start..].sort_unstable_by_key(|entry| entry.0);
        self.spaces &= 1 << Space::Spill as u8 | u8::from(scope != Scope::All) << Space::Private as u8;
        self.epochs[0] += 1;
        self.epochs[1] += u32::from(scope == Scope::All);
        self.poisoned
    }
}

/// The cells that an access touches. A cell's word, moved up by 32 bits and down by the number, lines up with the access.
fn words(place: Cell, bytes: u32) -> impl Iterator<Item = (Cell, u32)> {
    let within = place.address as u32 & 3;
    let first = Cell { address: place.address & !3, ..place };
    let second = (within + bytes > 4).then(|| (Cell { address: first.address.wrapping_add(4), ..first }, 8 * within));
    std::iter::once((first, 32 + 8 * within)).chain(second)
}
