//! The map from each virtual register to what it holds.
//!
//! An entry describes a value, never an operand. A copy links to the register that it goes back to, so
//! chains cost nothing to follow; whether the link may be followed is decided where the value is read.

use hashbrown::HashMap;

use super::facts::{Facts, Lanes};
use super::known_bits::KnownBits;
use crate::analysis::{Exec, Site};
use crate::edit::Editor;
use crate::expr::Op;
use crate::mir::{Function, Id, IdVec, Operand, Reg, RegFlags, RegOperand, Uses, VReg};
use crate::passes::fold::analyses::Analyses;
use crate::target::{Banks, Desc, OpcodeFlags, SubReg};

/// Only tuples within tuples take more than one step.
const MAX_STEPS: usize = 32;

/// The bits of a register from an offset on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::passes::fold) struct Slice {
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

    /// The operand that reads `bits` of it, if there is one.
    pub fn operand(self, function: &Function, mut bits: u16) -> Option<Operand> {
        let info = &function.regs[self.reg];
        if bits == 16 && info.banks() == Banks::SCALAR {
            // A 16-bit operand names a scalar register whole, and reads its low half.
            bits = self.offset.is_multiple_of(32).then_some(32)?;
        }
        if (self.offset, bits) == (0, info.bits()) {
            return Some(Operand::read(self.reg, SubReg::WHOLE));
        }
        let sub = SubReg::new(self.offset(), bits)
            .filter(|&sub| function.target().registers().subregister_number(sub).is_some())?;
        Some(Operand::read(self.reg, sub))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::passes::fold) struct Link {
    /// The register that the chain of copies starts at.
    earliest: Slice,
    /// The earliest register on the way there that needs no move to another bank.
    same_bank: Option<Slice>,
    /// Every lane that took the value had it written, on the whole way from there.
    is_written: bool,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::passes::fold) struct Piece {
    offset: u16,
    bits: u16,
    known: KnownBits,
    /// Some of it may be.
    is_constant: bool,
    link: Link,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::passes::fold) enum Holds {
    /// A value of its own.
    Own,
    Copy(Link),
    /// A range of `Map::pieces`.
    Tuple(u32, u32),
    /// A frame index, a global or a constant register, in `Map::symbols`.
    Symbol(u32),
    /// Another value with the neg and abs modifiers applied.
    Signed(Slice, u8),
}

#[derive(Clone, Copy, Debug)]
pub(in crate::passes::fold) struct Entry {
    pub holds: Holds,
    /// Of the low 64 bits. What it says of lanes holds within the region of `site`.
    pub facts: Facts,
    /// The outermost operation of its definition's formula.
    pub op: Option<Op>,
    /// It grows whenever this entry changes, or one that a lookup reaches through it. On the way into `Map::set`, it
    /// is the greatest version of the entries that this one was made from.
    pub version: u32,
    pub site: Site,
    pub bits: u16,
    pub banks: Banks,
    hints: Hints,
}

bitflags::bitflags! {
    /// What the map works out once about an entry, to spare its readers the work.
    #[derive(Clone, Copy, Debug)]
    struct Hints: u8 {
        /// Something may stand in for the register.
        const PROMISING = 1;
        /// The same for one of its subregisters.
        const PROMISING_PART = 2;
        /// Read whole, it leads to an earlier register or has more than 64 bits.
        const INDIRECT = 4;
    }
}

impl Entry {
    /// For a definition of which nothing is known yet. `None` for registers that are never looked through.
    pub fn blank(function: &Function, vreg: VReg, site: Site) -> Option<Self> {
        let info = &function.regs[vreg];
        let (bits, banks, facts) = (info.bits(), info.banks(), Facts::unknown(info.bits()));
        let hints = if bits > 64 { Hints::INDIRECT } else { Hints::empty() };
        let entry = Self { holds: Holds::Own, facts, op: None, version: 0, site, bits, banks, hints };
        (!banks.is_empty() && !info.has_flags()).then_some(entry)
    }

    /// Whether readers learn the same from it as from the entry that the register had.
    fn repeats(&self, old: &Self) -> bool {
        // The pieces of a tuple change only with the entries that they were made from.
        let is_tuple = matches!((self.holds, old.holds), (Holds::Tuple(..), Holds::Tuple(..)));
        (is_tuple || self.holds == old.holds)
            && self.version <= old.version
            && (self.facts, self.op, self.site, self.banks) == (old.facts, old.op, old.site, old.banks)
    }
}

/// Where and how a value is read.
#[derive(Clone, Copy, Debug)]
pub(in crate::passes::fold) struct Reader {
    pub site: Site,
    pub sees_inactive_lanes: bool,
}

impl Reader {
    pub fn of(desc: Desc, site: Site) -> Self {
        Self { site, sees_inactive_lanes: desc.is(OpcodeFlags::CROSS_LANE) }
    }

    pub fn per_lane(site: Site) -> Self {
        Self { site, sees_inactive_lanes: false }
    }
}

/// What an operand reads, and the registers that hold the same at that place.
#[derive(Clone, Copy, Debug)]
pub(in crate::passes::fold) struct Source {
    pub bits: u16,
    pub known: KnownBits,
    /// The earliest register that holds it with no move to another bank on the way.
    pub same_bank: Slice,
    /// The earliest of any bank.
    pub earliest: Slice,
    /// There is an earlier register, but it may have changed for some lanes.
    pub is_cut_off: bool,
    /// No lane reads what was never written to it. Otherwise `known` only says what may be put in its place.
    pub is_written: bool,
}

impl Source {
    pub fn low_bits(self, bits: u16) -> Self {
        Self { bits, known: self.known.slice(0, bits), ..self }
    }

    pub fn constant(&self) -> Option<u64> {
        self.known.as_constant()
    }

    /// What holds in every lane though the operand stays as it is.
    pub fn certain(&self) -> KnownBits {
        if self.is_written { self.known } else { KnownBits::unknown(self.bits) }
    }
}

pub(in crate::passes::fold) struct Map<'e> {
    pub exec: &'e Exec,
    /// Frame lowering puts a number in the place of a frame index, and adds no code.
    pub has_fixed_frame: bool,
    has_signed: bool,
    entries: IdVec<VReg, Option<Entry>>,
    /// Registers that a PHI has asked about before their definitions were visited.
    awaited: IdVec<VReg, bool>,
    pieces: Vec<Piece>,
    symbols: Vec<Operand>,
    symbol_numbers: HashMap<Operand, u32>,
    latest_version: u32,
}

impl<'e> Map<'e> {
    pub fn new(function: &Function, analyses: &'e Analyses) -> Self {
        Self {
            exec: &analyses.exec,
            has_fixed_frame: analyses.is_entry_point,
            has_signed: false,
            entries: IdVec::filled(function.regs.len(), None),
            awaited: IdVec::filled(function.regs.len(), false),
            pieces: Vec::with_capacity(function.inst_capacity() / 8),
            symbols: Vec::new(),
            symbol_numbers: HashMap::new(),
            latest_version: 0,
        }
    }

    /// `None` before the definition is visited, and for registers that are never looked through.
    pub fn get(&self, vreg: VReg) -> Option<&Entry> {
        self.entries.get(vreg)?.as_ref()
    }

    pub fn version(&self, operand: &Operand) -> u32 {
        operand.vreg().and_then(|vreg| self.get(vreg)).map_or(0, |entry| entry.version)
    }

    /// Adds to what is known of a register. If that says anything new, its users are queued.
    pub fn set(&mut self, editor: &mut Editor, vreg: VReg, mut entry: Entry) {
        if let Some(old) = self.get(vreg) {
            entry.facts.known = entry.facts.known.both(old.facts.known);
            entry.facts = if entry.site == old.site { entry.facts.with_lanes(old.facts.lanes) } else { entry.facts };
            if entry.repeats(old) {
                if let Holds::Tuple(first, _) = entry.holds {
                    self.pieces.truncate(first as usize);
                }
                return;
            }
        }
        self.latest_version += 1;
        entry.version = self.latest_version;
        let promising = Hints::PROMISING | Hints::PROMISING_PART;
        entry.hints |= match entry.holds {
            Holds::Own if entry.facts.known.has_constant_half(entry.bits) => promising,
            Holds::Own => Hints::empty(),
            Holds::Copy(_) => Hints::all(),
            Holds::Tuple(first, end) => self.tuple_hints(&self.pieces[first as usize..end as usize], entry.bits),
            Holds::Symbol(_) => promising,
            Holds::Signed(..) => {
                self.has_signed = true;
                promising
            }
        };
        self.entries.grow(vreg.index() + 1, None);
        if self.entries[vreg].replace(entry).is_some() || self.awaited.get(vreg) == Some(&true) {
            editor.note_new_value(vreg);
        }
    }

    /// Only a PHI is visited before a definition that it reads, and it has to say so.
    pub fn await_definition(&mut self, vreg: VReg) {
        if self.awaited.get(vreg).is_some() {
            self.awaited[vreg] = true;
        }
    }

    fn tuple_hints(&self, pieces: &[Piece], bits: u16) -> Hints {
        let is_special = |piece: &Piece| {
            piece.is_constant
                || self.get(piece.link.earliest.reg).is_some_and(|it| matches!(it.holds, Holds::Signed(..)))
        };
        if join(pieces, 0, bits, &mut KnownBits::unknown(bits)).is_some() {
            Hints::all()
        } else if pieces.iter().any(is_special) {
            Hints::PROMISING | Hints::PROMISING_PART
        } else {
            Hints::PROMISING_PART
        }
    }

    /// The link from a register of `banks` that copies the source.
    pub fn link_to(&self, source: &Source, banks: Banks) -> Link {
        let is_alike = |slice: &Slice| self.get(slice.reg).is_some_and(|entry| banks.contains(entry.banks));
        Link {
            earliest: source.earliest,
            same_bank: Some(source.same_bank).filter(is_alike),
            is_written: source.is_written,
        }
    }

    pub fn symbol_number(&mut self, symbol: Operand) -> Holds {
        Holds::Symbol(*self.symbol_numbers.entry(symbol).or_insert_with(|| {
            self.symbols.push(symbol);
            self.symbols.len() as u32 - 1
        }))
    }

    /// Starts a tuple, to which `add_piece` adds before anything else is noted.
    pub fn start_tuple(&self, entry: Entry) -> Entry {
        Entry { holds: Holds::Tuple(self.pieces.len() as u32, self.pieces.len() as u32), ..entry }
    }

    pub fn add_piece(&mut self, tuple: &mut Entry, offset: u16, source: &Source) {
        let (bits, known) = (source.bits, source.certain());
        if offset + bits <= 64 {
            tuple.facts.known = tuple.facts.known.with_slice(offset, bits, known);
        }
        let is_constant = bits > 64 || source.known.has_constant_half(bits);
        self.pieces.push(Piece { offset, bits, known, is_constant, link: self.link_to(source, tuple.banks) });
        if let Holds::Tuple(_, end) = &mut tuple.holds {
            *end += 1;
        }
    }

    pub fn source(&self, uses: &Uses, operand: &Operand, reader: Reader) -> Option<Source> {
        let &Operand::Reg(RegOperand { reg: Reg::Virtual(reg), sub, flags, .. }) = operand else { return None };
        let entry = self.get(reg).filter(|_| !flags.intersects(RegFlags::UNDEF | RegFlags::DEF))?;
        let slice = Slice::new(reg, sub.offset());
        if sub.is_whole() && !entry.hints.contains(Hints::INDIRECT) {
            let (bits, known, is_written) = (entry.bits, entry.facts.known, self.is_written(entry, reader));
            return Some(Source { bits, known, same_bank: slice, earliest: slice, is_cut_off: false, is_written });
        }
        Some(self.follow(uses, slice, sub.bits(entry.bits), reader))
    }

    /// Whether the map may have something that could stand in for the operand.
    pub fn is_promising(&self, operand: &Operand) -> bool {
        let Some((vreg, reg)) = operand.as_virtual() else { return false };
        let wanted = if reg.sub.is_whole() { Hints::PROMISING } else { Hints::PROMISING_PART };
        self.get(vreg).is_some_and(|entry| entry.hints.intersects(wanted))
    }

    fn is_written(&self, entry: &Entry, reader: Reader) -> bool {
        self.exec.covers(entry.site, reader.site) || entry.banks == Banks::SCALAR
    }

    /// Follows copies and tuples back from the slice.
    pub fn follow(&self, uses: &Uses, slice: Slice, bits: u16, reader: Reader) -> Source {
        let width = KnownBits::unknown(bits);
        let mut source =
            Source { bits, known: width, same_bank: slice, earliest: slice, is_cut_off: false, is_written: true };
        for _ in 0..MAX_STEPS {
            let at = source.earliest;
            let Some(entry) = self.get(at.reg) else { break };
            if at.offset() + bits <= 64 {
                source.known = source.known.both(entry.facts.known.slice(at.offset(), bits));
            }
            source.is_written &= self.is_written(entry, reader);
            let link = match entry.holds {
                Holds::Copy(link) => Link {
                    earliest: link.earliest.plus(at.offset()),
                    same_bank: link.same_bank.map(|same_bank| same_bank.plus(at.offset())),
                    ..link
                },
                Holds::Tuple(..) if bits == entry.bits && !entry.hints.contains(Hints::PROMISING) => break,
                Holds::Tuple(first, end) => {
                    match join(&self.pieces[first as usize..end as usize], at.offset(), bits, &mut source.known) {
                        Some(link) => link,
                        None => break,
                    }
                }
                _ => break,
            };
            source.is_written &= link.is_written;
            let same_bank = link.same_bank.filter(|same_bank| self.reaches(uses, same_bank.reg, entry, reader));
            if source.same_bank == at {
                source.same_bank = same_bank.unwrap_or(at);
            }
            let is_tuple =
                |same_bank: &Slice| self.get(same_bank.reg).is_some_and(|it| matches!(it.holds, Holds::Tuple(..)));
            if let Some(same_bank) =
                same_bank.filter(|same_bank| *same_bank != link.earliest && bits < entry.bits && is_tuple(same_bank))
            {
                // One of its pieces may go further back within the bank than the whole does.
                source.earliest = same_bank;
            } else if same_bank == Some(link.earliest) || self.reaches(uses, link.earliest.reg, entry, reader) {
                source.earliest = link.earliest;
            } else {
                source.is_cut_off = true;
                let Some(same_bank) = same_bank else { break };
                source.earliest = same_bank;
            }
        }
        source
    }

    /// Whether `earlier` still holds, for the reader, what it held when `copy` was made from it.
    pub fn reaches(&self, uses: &Uses, earlier: VReg, copy: &Entry, reader: Reader) -> bool {
        uses.def(earlier).is_some()
            && (self.exec.is_uniform_in_loops || self.reaches_across_regions(earlier, copy, &reader))
    }

    fn reaches_across_regions(&self, earlier: VReg, copy: &Entry, reader: &Reader) -> bool {
        let Some(source) = self.get(earlier) else { return false };
        if copy.banks == Banks::SCALAR {
            true
        } else if reader.sees_inactive_lanes {
            !self.exec.may_be_stale(copy.site.block)
        } else if source.banks == Banks::SCALAR {
            self.exec.scalar_reaches(source.site.block, copy.site, reader.site)
        } else {
            self.exec.vector_reaches(source.site, copy.site, reader.site)
        }
    }

    /// The entry of the source's earliest register, if the source is all of it.
    fn whole_earliest(&self, source: &Source) -> Option<&Entry> {
        self.get(source.earliest.reg).filter(|entry| entry.bits == source.bits)
    }

    pub fn symbol(&self, source: &Source) -> Option<Operand> {
        if let Holds::Symbol(index) = self.whole_earliest(source)?.holds {
            Some(self.symbols[index as usize])
        } else {
            None
        }
    }

    pub fn lanes(&self, source: &Source, site: Site) -> Lanes {
        self.whole_earliest(source)
            .filter(|entry| entry.site.region == site.region)
            .map_or(Lanes::UNKNOWN, |entry| entry.facts.lanes)
    }

    /// What a mask has to do with exec as the function shows it, unless a later pass runs some of it under another.
    pub fn as_written(&self, lanes: Lanes) -> Lanes {
        if self.exec.is_widened_later { Lanes::UNKNOWN } else { lanes }
    }

    /// The value that the source is with its sign changed, and the modifiers that change it so.
    pub fn signed(&self, uses: &Uses, source: &Source, reader: Reader) -> Option<(Slice, u8)> {
        if self.has_signed { self.find_signed(uses, source, reader) } else { None }
    }

    fn find_signed(&self, uses: &Uses, source: &Source, reader: Reader) -> Option<(Slice, u8)> {
        let entry = self.get(source.earliest.reg)?;
        match (entry.holds, source.bits) {
            (Holds::Signed(of, modifiers), 32) => self.reaches(uses, of.reg, entry, reader).then_some((of, modifiers)),
            (Holds::Tuple(..), 64) => {
                let (high, modifiers) =
                    self.signed(uses, &self.follow(uses, source.earliest.plus(32), 32, reader), reader)?;
                let low = self.follow(uses, source.earliest, 32, reader);
                [low.same_bank, low.earliest].into_iter().find(|low| low.plus(32) == high).map(|low| (low, modifiers))
            }
            _ => None,
        }
    }

    /// The constant that each element of `bits` holds, if they all hold one.
    pub fn splat(&self, uses: &Uses, source: &Source, bits: u16, reader: Reader) -> Option<u64> {
        let mut elements = (0..source.bits / bits)
            .map(|index| self.follow(uses, source.earliest.plus(index * bits), bits, reader).constant());
        let first = elements.next()??;
        elements.all(|element| element == Some(first)).then_some(first)
    }
}

/// Adds what the pieces know of some bits, and gives their link if they are one stretch of one register.
fn join(pieces: &[Piece], offset: u16, width: u16, known: &mut KnownBits) -> Option<Link> {
    let end = offset + width;
    let (mut earliest, mut same_bank, mut covered, mut is_written) = (None, None, 0, true);
    for piece in pieces.iter().filter(|piece| piece.offset < end && offset < piece.offset + piece.bits) {
        let start = piece.offset.max(offset);
        let bits = (piece.offset + piece.bits).min(end) - start;
        if end > 64 && width <= 64 {
            let slice = piece.known.slice(start - piece.offset, bits);
            *known = known.both(KnownBits::unknown(width).with_slice(start - offset, bits, slice));
        }
        // Where the source would start in the piece's register.
        let base =
            |slice: Slice| Some(Slice { offset: slice.plus(offset).offset.checked_sub(piece.offset.into())?, ..slice });
        let bases = (base(piece.link.earliest), piece.link.same_bank.and_then(base));
        earliest = bases.0.filter(|_| covered == 0 || bases.0 == earliest);
        same_bank = bases.1.filter(|_| covered == 0 || bases.1 == same_bank);
        covered += bits;
        is_written &= piece.link.is_written;
    }
    earliest.or(same_bank).filter(|_| covered == width).map(|earliest| Link { earliest, same_bank, is_written })
}
