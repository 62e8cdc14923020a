//! The map from each virtual register to what it holds.
//!
//! LLVM's pass starts at a definition and lists the operands to fold it into, and an edit can make that list stale. The
//! fold starts at the use, and asks this map. An entry describes a value and never an operand, and in SSA form no
//! register changes its value, so no rewrite can make an entry false. Entries only gain facts.
//!
//! ```text
//! %0:sreg_32 = COPY $sgpr8                          Own
//! %1:vgpr_32 = COPY %0                              Copy of %0
//! %2:vgpr_32 = COPY %1                              Copy of %0; within its bank, of %1
//! %3:vgpr_32 = V_MOV_B32 7                          Own, and every bit is known
//! %4:vreg_64 = REG_SEQUENCE %2, sub0, %3, sub1      Tuple of two pieces, with the links and bits of %2 and %3
//! %5:vgpr_32 = V_ADD_U32 %4.sub0, %4.sub1
//! ```
//!
//! A copy links to where its chain starts, so a long chain costs nothing to follow. Asked for `%4.sub0`, the map gives a
//! `Source` whose `same_bank` is `%1` and whose `earliest` is `%0`. The first is free to take, and the second needs a place
//! on the constant bus. Asked for `%4.sub1`, it gives the known bits of 7.
//!
//! Whether a link may be followed depends on where the value is read: a lane that has left a loop keeps the copy that it
//! made last, while a scalar source moves on. `follow.rs` decides that for each reader.

use std::num::NonZeroU32;

use hashbrown::HashMap;

use super::ByLane;
use super::facts::{Facts, Lanes};
use super::follow::{Source, join_pieces};
use crate::analysis::{Exec, Site};
use crate::expr::Op;
use crate::expr::known_bits::KnownBits;
use crate::mir::{Function, Id, IdVec, Operand, VReg};
use crate::passes::fold::analyses::Analyses;
use crate::target::{Banks, SubReg};

/// The bits of a register from an offset on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slice {
    pub reg: VReg,
    /// Wider than it need be, so that a slice has no padding and moves as one word.
    offset: u32,
}

impl Slice {
    pub fn new(reg: VReg, offset: u16) -> Self {
        Self { reg, offset: offset.into() }
    }

    pub fn offset(self) -> u16 {
        self.offset as u16
    }

    pub fn plus(self, offset: u16) -> Self {
        Self { offset: self.offset + u32::from(offset), ..self }
    }

    /// `None` if that is before the register's start.
    pub(super) fn minus(self, offset: u16) -> Option<Self> {
        Some(Self { offset: self.offset.checked_sub(offset.into())?, ..self })
    }

    /// The operand that reads `bits` of it, if there is one.
    pub fn operand(self, function: &Function, mut bits: u16) -> Option<Operand> {
        let info = &function.regs[self.reg];
        if bits == 16 && info.banks() == Banks::SCALAR {
            // A 16-bit operand names a scalar register whole, and reads its low half.
            if !self.offset.is_multiple_of(32) {
                return None;
            }
            bits = 32;
        }
        if self.offset == 0 && bits == info.bits() {
            return Some(Operand::read(self.reg, SubReg::WHOLE));
        }
        let sub = SubReg::new(self.offset(), bits)?;
        function.target().registers().subregister_number(sub)?;
        Some(Operand::read(self.reg, sub))
    }
}

/// Where a copied value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Link {
    /// The register that the chain of copies starts at.
    pub(super) earliest: Slice,
    /// The earliest register on the way there that needs no move to another bank.
    pub(super) same_bank: Option<Slice>,
    /// Every lane that took the value had it written, on the whole way from there.
    pub(super) is_written: bool,
}

/// One input of a tuple.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Piece {
    pub offset: u16,
    pub bits: u16,
    pub known: KnownBits,
    /// All of it or a part.
    may_be_constant: bool,
    pub link: Link,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Holds {
    /// A value of its own.
    Own,
    Copy(Link),
    /// A range of `Map::pieces`.
    Tuple(u32, u32),
    /// A frame index, a global or a constant register, in `Map::symbols`.
    Symbol(u32),
    /// Another value with the neg and abs modifiers applied.
    WithModifiers(Slice, u8),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub holds: Holds,
    /// Of the low 64 bits. What it says of lanes holds within the region of `site`.
    pub facts: Facts,
    /// What it holds in each lane, as a number in `Store::by_lane` from 1 on.
    pub(super) by_lane: Option<NonZeroU32>,
    /// The outermost operation of its definition's formula.
    pub op: Option<Op>,
    /// It grows whenever this entry changes, or one that a lookup reaches through it. On the way into `Map::set`, it
    /// is the greatest version of the entries that this one was made from.
    pub(super) version: u32,
    pub site: Site,
    pub bits: u16,
    pub banks: Banks,
    pub(super) summary: Summary,
}

bitflags::bitflags! {
    /// What the map works out once about an entry, so that most operands need no lookup.
    #[derive(Clone, Copy, Debug)]
    pub(super) struct Summary: u8 {
        /// Something may stand in for the register.
        const WHOLE_MAY_FOLD = 1;
        /// The same for one of its subregisters.
        const PART_MAY_FOLD = 2;
        const MAY_FOLD = 3;
        /// Read whole, it leads to an earlier register or has more than 64 bits.
        const NEEDS_FOLLOWING = 4;
    }
}

impl Entry {
    /// For a definition of which nothing is known yet. `None` for registers that are never looked through.
    pub(super) fn blank(function: &Function, vreg: VReg, site: Site) -> Option<Self> {
        let info = &function.regs[vreg];
        if info.banks().is_empty() || info.has_flags() {
            return None;
        }
        Some(Self {
            holds: Holds::Own,
            facts: Facts::unknown(info.bits()),
            by_lane: None,
            op: None,
            version: 0,
            site,
            bits: info.bits(),
            banks: info.banks(),
            summary: if info.bits() > 64 { Summary::NEEDS_FOLLOWING } else { Summary::empty() },
        })
    }
}

pub(crate) struct Map<'e> {
    pub exec: &'e Exec,
    /// Frame lowering puts a number in the place of a frame index, and adds no code.
    pub has_fixed_frame: bool,
    pub(super) store: Store,
}

/// What the map holds. It stays true when the graph changes.
pub(super) struct Store {
    /// Whether any entry is `WithModifiers`.
    pub has_modifiers: bool,
    entries: IdVec<VReg, Option<Entry>>,
    /// For the registers that were there at first, whether a PHI has asked before the definition was visited.
    is_awaited: IdVec<VReg, bool>,
    pieces: Vec<Piece>,
    pub by_lane: Vec<ByLane>,
    symbols: Vec<Operand>,
    symbol_numbers: HashMap<Operand, u32>,
    latest_version: u32,
}

impl Store {
    pub fn new(function: &Function) -> Self {
        Self {
            has_modifiers: false,
            entries: IdVec::filled(function.regs.len(), None),
            is_awaited: IdVec::filled(function.regs.len(), false),
            pieces: Vec::with_capacity(function.inst_capacity() / 4),
            by_lane: Vec::new(),
            symbols: Vec::new(),
            symbol_numbers: HashMap::new(),
            latest_version: 0,
        }
    }
}

impl<'e> Map<'e> {
    pub(super) fn new(analyses: &'e Analyses, store: Store) -> Self {
        Self { exec: &analyses.exec, has_fixed_frame: analyses.is_entry_point, store }
    }

    /// `None` before the definition is visited, and for registers that are never looked through.
    pub fn get(&self, vreg: VReg) -> Option<&Entry> {
        self.store.entries.get(vreg)?.as_ref()
    }

    /// Whether the map may have something that could stand in for the operand.
    pub fn may_fold(&self, operand: &Operand) -> bool {
        let Some((vreg, reg)) = operand.as_virtual() else { return false };
        let wanted = if reg.sub.is_whole() { Summary::WHOLE_MAY_FOLD } else { Summary::PART_MAY_FOLD };
        self.get(vreg).is_some_and(|entry| entry.summary.intersects(wanted))
    }

    pub fn symbol(&self, source: &Source) -> Option<Operand> {
        match self.whole_earliest(source)?.holds {
            Holds::Symbol(index) => Some(self.store.symbols[index as usize]),
            _ => None,
        }
    }

    pub fn lanes(&self, source: &Source, site: Site) -> Lanes {
        match self.whole_earliest(source) {
            Some(entry) if entry.site.region == site.region => entry.facts.lanes,
            _ => Lanes::UNKNOWN,
        }
    }

    /// What a mask has to do with exec as the function shows it, unless a later pass runs some of it under another.
    pub fn unless_widened(&self, lanes: Lanes) -> Lanes {
        if self.exec.is_widened_later { Lanes::UNKNOWN } else { lanes }
    }

    /// The entry of the source's earliest register, if the source is all of it.
    fn whole_earliest(&self, source: &Source) -> Option<&Entry> {
        self.get(source.earliest.reg).filter(|entry| entry.bits == source.bits)
    }

    pub(super) fn pieces(&self, first: u32, end: u32) -> &[Piece] {
        &self.store.pieces[first as usize..end as usize]
    }

    pub(super) fn version(&self, vreg: Option<VReg>) -> u32 {
        vreg.and_then(|vreg| self.get(vreg)).map_or(0, |entry| entry.version)
    }

    /// Adds to what is known of a register. Returns whether that is news to a user that may have asked before.
    pub(super) fn set(&mut self, vreg: VReg, mut entry: Entry) -> bool {
        if let Some(old) = self.get(vreg) {
            entry.facts.known = entry.facts.known.meet(old.facts.known);
            entry.facts.bounds = entry.facts.bounds.meet(old.facts.bounds);
            entry.by_lane = entry.by_lane.or(old.by_lane);
            if entry.site == old.site {
                entry.facts = entry.facts.with_lanes(old.facts.lanes);
            }
            if self.repeats(&entry, old) {
                if let Holds::Tuple(first, _) = entry.holds {
                    self.store.pieces.truncate(first as usize);
                }
                return false;
            }
        }
        self.store.latest_version += 1;
        entry.version = self.store.latest_version;
        entry.summary |= match entry.holds {
            Holds::Own if entry.facts.known.has_constant_half(entry.bits) => Summary::MAY_FOLD,
            Holds::Own => Summary::empty(),
            Holds::Copy(_) => Summary::all(),
            Holds::Tuple(first, end) => self.summarize_tuple(self.pieces(first, end), entry.bits),
            Holds::Symbol(_) | Holds::WithModifiers(..) => Summary::MAY_FOLD,
        };
        self.store.has_modifiers |= matches!(entry.holds, Holds::WithModifiers(..));
        self.store.entries.grow(vreg.index() + 1, None);
        let had_entry = self.store.entries[vreg].replace(entry).is_some();
        // The users of a new register may be visited before its definition.
        had_entry || self.store.is_awaited.get(vreg).copied().unwrap_or(true)
    }

    /// Whether readers learn the same from an entry as from the one that the register had.
    fn repeats(&self, new: &Entry, old: &Entry) -> bool {
        let holds_the_same = match (new.holds, old.holds) {
            (Holds::Tuple(first, end), Holds::Tuple(old_first, old_end)) => {
                self.pieces(first, end) == self.pieces(old_first, old_end)
            }
            (new, old) => new == old,
        };
        holds_the_same
            && new.version <= old.version
            && (new.facts, new.by_lane, new.op) == (old.facts, old.by_lane, old.op)
            && (new.site, new.banks) == (old.site, old.banks)
    }

    /// Of the first visits, only a PHI's comes before that of a definition that it reads, and it has to say so.
    pub(super) fn await_definition(&mut self, vreg: VReg) {
        if self.store.is_awaited.get(vreg).is_some() {
            self.store.is_awaited[vreg] = true;
        }
    }

    fn summarize_tuple(&self, pieces: &[Piece], bits: u16) -> Summary {
        let may_fold = |piece: &Piece| {
            let earliest = self.get(piece.link.earliest.reg);
            piece.may_be_constant || earliest.is_some_and(|entry| matches!(entry.holds, Holds::WithModifiers(..)))
        };
        if join_pieces(pieces, 0, bits, &mut KnownBits::unknown(bits)).is_some() {
            Summary::all()
        } else if pieces.iter().any(may_fold) {
            Summary::MAY_FOLD
        } else {
            Summary::PART_MAY_FOLD
        }
    }

    /// The link from a register of `banks` that copies the source.
    pub(super) fn link_to(&self, source: &Source, banks: Banks) -> Link {
        let is_in_bank = self.get(source.same_bank.reg).is_some_and(|entry| banks.contains(entry.banks));
        Link {
            earliest: source.earliest,
            same_bank: is_in_bank.then_some(source.same_bank),
            is_written: source.is_written,
        }
    }

    pub(super) fn add_by_lane(&mut self, lanes: ByLane) -> Option<NonZeroU32> {
        self.store.by_lane.push(lanes);
        NonZeroU32::new(self.store.by_lane.len() as u32)
    }

    pub(super) fn intern_symbol(&mut self, symbol: Operand) -> Holds {
        Holds::Symbol(*self.store.symbol_numbers.entry(symbol).or_insert_with(|| {
            self.store.symbols.push(symbol);
            self.store.symbols.len() as u32 - 1
        }))
    }

    /// Starts a tuple, to which `add_piece` adds before anything else is noted.
    pub(super) fn start_tuple(&self, entry: Entry) -> Entry {
        Entry { holds: Holds::Tuple(self.store.pieces.len() as u32, self.store.pieces.len() as u32), ..entry }
    }

    pub(super) fn add_piece(&mut self, tuple: &mut Entry, offset: u16, source: &Source) {
        let bits = source.bits;
        let known = source.certain();
        if offset + bits <= 64 {
            tuple.facts.known = tuple.facts.known.with_slice(offset, bits, known);
        }
        let may_be_constant = bits > 64 || source.known.has_constant_half(bits);
        self.store.pieces.push(Piece { offset, bits, known, may_be_constant, link: self.link_to(source, tuple.banks) });
        if let Holds::Tuple(_, end) = &mut tuple.holds {
            *end += 1;
        }
    }
}
