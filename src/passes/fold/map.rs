//! The map from each virtual register to what it holds.
//!
//! An entry describes a value, never an operand. A copy links to the register that it goes back to, so
//! chains cost nothing to follow; whether the link may be followed is decided where the value is read.

use super::known::Known;
use crate::analysis::{Exec, Site};
use crate::mir::{Function, Id, IdVec, Operand, Reg, RegFlags, RegOperand, Uses, VReg};
use crate::target::{Banks, SubReg};

/// Only tuples within tuples take more than one step.
const MAX_STEPS: usize = 32;

/// The bits of a register from an offset on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Part {
    pub reg: VReg,
    /// Wider than it need be, so that a part has no padding and moves as one word.
    offset: u32,
}

impl Part {
    #[inline(always)]
    pub fn new(reg: VReg, offset: u16) -> Self {
        Self { reg, offset: offset.into() }
    }

    #[inline(always)]
    fn offset(self) -> u16 {
        self.offset as u16
    }

    #[inline(always)]
    pub fn plus(self, offset: u16) -> Self {
        Self { offset: self.offset + u32::from(offset), ..self }
    }

    /// The operand that reads `bits` of it, if there is one.
    #[inline(always)]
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

/// What a lane mask has to do with exec.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Lanes {
    #[default]
    Any,
    /// No inactive lane is set.
    Active,
    /// It is exec.
    AllActive,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    origin: Part,
    /// The earliest register on the way there that needs no move to another bank.
    home: Option<Part>,
    /// Every lane that took the value had it written, on the whole way from there.
    is_written: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    offset: u16,
    bits: u16,
    known: Known,
    /// Some of it may be.
    is_constant: bool,
    link: Link,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Holds {
    /// A value of its own.
    Own,
    Copy(Link),
    /// A range of `Map::pieces`.
    Tuple(u32, u32),
    /// A frame index, a global or a constant register, in `Map::symbols`.
    Symbol(u32),
    /// Another value with the neg and abs modifiers applied.
    Signed(Part, u8),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub holds: Holds,
    /// Of the low 64 bits.
    pub known: Known,
    /// Within the region of `site`.
    pub lanes: Lanes,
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
    #[inline(always)]
    pub fn blank(function: &Function, vreg: VReg, site: Site) -> Option<Self> {
        let info = &function.regs[vreg];
        let (bits, banks, known) = (info.bits(), info.banks(), Known::unknown(info.bits()));
        let hints = if bits > 64 { Hints::INDIRECT } else { Hints::empty() };
        let entry = Self { holds: Holds::Own, known, lanes: Lanes::Any, site, bits, banks, hints };
        (!banks.is_empty() && !info.has_flags()).then_some(entry)
    }

    /// Whether users that have seen the earlier entry for the register could gain from this one.
    pub fn may_say_more_than(&self, earlier: &Self) -> bool {
        self.known.both(earlier.known) != earlier.known
            || match (self.holds, earlier.holds) {
                (Holds::Signed(part, _), Holds::Signed(same, _)) => part != same,
                (Holds::Signed(..) | Holds::Copy(_), _) => true,
                // It is the earliest register of its bank now, so a tuple of its parts is a copy of it.
                (_, Holds::Copy(link)) => link.home.is_some(),
                _ => false,
            }
    }
}

/// Where and how a value is read.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reader {
    pub site: Site,
    pub sees_inactive_lanes: bool,
}

impl Reader {
    pub fn per_lane(site: Site) -> Self {
        Self { site, sees_inactive_lanes: false }
    }
}

/// What an operand reads, and the registers that hold the same at that place.
#[derive(Clone, Copy, Debug)]
pub(super) struct Source {
    pub bits: u16,
    pub known: Known,
    pub home: Part,
    pub origin: Part,
    /// There is an earlier register, but it may have changed for some lanes.
    pub is_cut_off: bool,
    /// No lane reads what was never written to it. Otherwise `known` only says what may be put in its place.
    pub is_written: bool,
}

impl Source {
    #[inline(always)]
    pub fn constant(&self) -> Option<u64> {
        self.known.as_constant()
    }

    /// What holds in every lane though the operand stays as it is.
    #[inline(always)]
    pub fn certain(&self) -> Known {
        if self.is_written { self.known } else { Known::unknown(self.bits) }
    }
}

pub(super) struct Map<'e> {
    pub exec: &'e Exec,
    has_signed: bool,
    entries: IdVec<VReg, Option<Entry>>,
    pieces: Vec<Piece>,
    symbols: Vec<Operand>,
}

impl<'e> Map<'e> {
    pub fn new(function: &Function, exec: &'e Exec) -> Self {
        Self {
            exec,
            has_signed: false,
            entries: IdVec::filled(function.regs.len(), None),
            pieces: Vec::with_capacity(function.inst_ids() / 8),
            symbols: Vec::new(),
        }
    }

    /// `None` before the definition is visited, and for registers that are never looked through.
    #[inline(always)]
    pub fn get(&self, vreg: VReg) -> Option<&Entry> {
        self.entries.get(vreg)?.as_ref()
    }

    /// Notes a definition of which nothing is known.
    #[inline(always)]
    pub fn define(&mut self, function: &Function, vreg: VReg, site: Site) {
        if let Some(entry) = Entry::blank(function, vreg, site) {
            self.store(vreg, entry);
        }
    }

    #[inline(always)]
    pub fn set(&mut self, vreg: VReg, mut entry: Entry) {
        let promising = Hints::PROMISING | Hints::PROMISING_PART;
        entry.hints |= match entry.holds {
            Holds::Own if entry.known.has_constant_half(entry.bits) => promising,
            Holds::Own => Hints::empty(),
            Holds::Copy(_) => Hints::all(),
            Holds::Tuple(first, end) => self.tuple_hints(&self.pieces[first as usize..end as usize], entry.bits),
            Holds::Symbol(_) => promising,
            Holds::Signed(..) => {
                self.has_signed = true;
                promising
            }
        };
        self.store(vreg, entry);
    }

    #[inline(never)]
    fn tuple_hints(&self, pieces: &[Piece], bits: u16) -> Hints {
        let is_special = |piece: &Piece| {
            piece.is_constant || self.get(piece.link.origin.reg).is_some_and(|it| matches!(it.holds, Holds::Signed(..)))
        };
        if join(pieces, 0, bits, &mut Known::unknown(bits)).is_some() {
            Hints::all()
        } else if pieces.iter().any(is_special) {
            Hints::PROMISING | Hints::PROMISING_PART
        } else {
            Hints::PROMISING_PART
        }
    }

    #[inline(always)]
    fn store(&mut self, vreg: VReg, entry: Entry) {
        if vreg.index() >= self.entries.len() {
            self.make_room(vreg);
        }
        self.entries[vreg] = Some(entry);
    }

    #[cold]
    #[inline(never)]
    fn make_room(&mut self, vreg: VReg) {
        self.entries.grow(vreg.index() + 1, None);
    }

    /// The link from a register of `banks` that copies the source.
    #[inline(always)]
    pub fn link_to(&self, source: &Source, banks: Banks) -> Link {
        let is_alike = |part: &Part| self.get(part.reg).is_some_and(|entry| banks.contains(entry.banks));
        Link { origin: source.origin, home: Some(source.home).filter(is_alike), is_written: source.is_written }
    }

    pub fn has_symbols(&self) -> bool {
        !self.symbols.is_empty()
    }

    pub fn add_symbol(&mut self, symbol: Operand) -> Holds {
        self.symbols.push(symbol);
        Holds::Symbol(self.symbols.len() as u32 - 1)
    }

    /// Starts a tuple, to which `add_piece` adds before anything else is noted.
    #[inline(always)]
    pub fn start_tuple(&self, entry: Entry) -> Entry {
        Entry { holds: Holds::Tuple(self.pieces.len() as u32, self.pieces.len() as u32), ..entry }
    }

    #[inline(always)]
    pub fn add_piece(&mut self, tuple: &mut Entry, offset: u16, source: &Source) {
        let (bits, known) = (source.bits, source.certain());
        if offset + bits <= 64 {
            tuple.known = tuple.known.with_slice(offset, bits, known);
        }
        let is_constant = bits > 64 || source.known.has_constant_half(bits);
        self.pieces.push(Piece { offset, bits, known, is_constant, link: self.link_to(source, tuple.banks) });
        if let Holds::Tuple(_, end) = &mut tuple.holds {
            *end += 1;
        }
    }

    #[inline(always)]
    pub fn source(&self, uses: &Uses, operand: &Operand, reader: Reader) -> Option<Source> {
        let &Operand::Reg(RegOperand { reg: Reg::Virtual(reg), sub, flags, .. }) = operand else { return None };
        let entry = self.get(reg).filter(|_| !flags.intersects(RegFlags::UNDEF | RegFlags::DEF))?;
        let part = Part::new(reg, sub.offset());
        if sub.is_whole() && !entry.hints.contains(Hints::INDIRECT) {
            let (bits, known, is_written) = (entry.bits, entry.known, self.is_written(entry, reader));
            return Some(Source { bits, known, home: part, origin: part, is_cut_off: false, is_written });
        }
        Some(self.part(uses, part, sub.bits(entry.bits), reader))
    }

    /// Whether the map may have something that could stand in for the operand.
    #[inline(always)]
    pub fn is_promising(&self, operand: &Operand) -> bool {
        let Some((vreg, reg)) = operand.as_virtual() else { return false };
        let wanted = if reg.sub.is_whole() { Hints::PROMISING } else { Hints::PROMISING_PART };
        self.get(vreg).is_some_and(|entry| entry.hints.intersects(wanted))
    }

    #[inline(always)]
    fn is_written(&self, entry: &Entry, reader: Reader) -> bool {
        self.exec.covers(entry.site, reader.site) || entry.banks == Banks::SCALAR
    }

    /// Follows copies and tuples back from the part.
    #[inline(never)]
    pub fn part(&self, uses: &Uses, part: Part, bits: u16, reader: Reader) -> Source {
        let width = Known::unknown(bits);
        let mut source = Source { bits, known: width, home: part, origin: part, is_cut_off: false, is_written: true };
        for _ in 0..MAX_STEPS {
            let at = source.origin;
            let Some(entry) = self.get(at.reg) else { break };
            if at.offset() + bits <= 64 {
                source.known = source.known.both(entry.known.shifted_down(at.offset()).cut_to(width));
            }
            source.is_written &= self.is_written(entry, reader);
            let link = match entry.holds {
                Holds::Copy(link) => Link {
                    origin: link.origin.plus(at.offset()),
                    home: link.home.map(|home| home.plus(at.offset())),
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
            let home = link.home.filter(|home| self.reaches(uses, home.reg, entry, reader));
            if source.home == at {
                source.home = home.unwrap_or(at);
            }
            let is_tuple = |home: &Part| self.get(home.reg).is_some_and(|it| matches!(it.holds, Holds::Tuple(..)));
            if let Some(home) = home.filter(|home| *home != link.origin && bits < entry.bits && is_tuple(home)) {
                // One of its pieces may have an earlier home than the whole has.
                source.origin = home;
            } else if home == Some(link.origin) || self.reaches(uses, link.origin.reg, entry, reader) {
                source.origin = link.origin;
            } else {
                source.is_cut_off = true;
                let Some(home) = home else { break };
                source.origin = home;
            }
        }
        source
    }

    /// Whether `earlier` still holds, for the reader, what it held when `copy` was made from it.
    #[inline(always)]
    fn reaches(&self, uses: &Uses, earlier: VReg, copy: &Entry, reader: Reader) -> bool {
        uses.def(earlier).is_some() && (self.exec.is_plain || self.reaches_across_regions(earlier, copy, &reader))
    }

    #[inline(never)]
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

    /// The entry of the source's origin, if the source is all of it.
    #[inline(always)]
    fn whole_origin(&self, source: &Source) -> Option<&Entry> {
        self.get(source.origin.reg).filter(|entry| entry.bits == source.bits)
    }

    #[inline(always)]
    pub fn symbol(&self, source: &Source) -> Option<Operand> {
        if let Holds::Symbol(index) = self.whole_origin(source)?.holds {
            Some(self.symbols[index as usize])
        } else {
            None
        }
    }

    #[inline(always)]
    pub fn lanes(&self, source: &Source, site: Site) -> Lanes {
        self.whole_origin(source)
            .filter(|entry| entry.site.region == site.region)
            .map_or(Lanes::Any, |entry| entry.lanes)
    }

    /// The value that the source is with its sign changed, and the modifiers that change it so.
    #[inline(always)]
    pub fn signed(&self, uses: &Uses, source: &Source, reader: Reader) -> Option<(Part, u8)> {
        if self.has_signed { self.find_signed(uses, source, reader) } else { None }
    }

    fn find_signed(&self, uses: &Uses, source: &Source, reader: Reader) -> Option<(Part, u8)> {
        let entry = self.get(source.origin.reg)?;
        match (entry.holds, source.bits) {
            (Holds::Signed(of, modifiers), 32) => self.reaches(uses, of.reg, entry, reader).then_some((of, modifiers)),
            (Holds::Tuple(..), 64) => {
                let (high, modifiers) =
                    self.signed(uses, &self.part(uses, source.origin.plus(32), 32, reader), reader)?;
                let low = self.part(uses, source.origin, 32, reader);
                [low.home, low.origin].into_iter().find(|low| low.plus(32) == high).map(|low| (low, modifiers))
            }
            _ => None,
        }
    }

    /// The constant that each element of `bits` holds, if they all hold one.
    pub fn splat(&self, uses: &Uses, source: &Source, bits: u16, reader: Reader) -> Option<u64> {
        let mut elements = (0..source.bits / bits)
            .map(|index| self.part(uses, source.origin.plus(index * bits), bits, reader).constant());
        let first = elements.next()??;
        elements.all(|element| element == Some(first)).then_some(first)
    }
}

/// Adds what the pieces know of some bits, and gives their link if they are one stretch of one register.
#[inline(never)]
fn join(pieces: &[Piece], offset: u16, width: u16, known: &mut Known) -> Option<Link> {
    let end = offset + width;
    let (mut origin, mut home, mut covered, mut is_written) = (None, None, 0, true);
    for piece in pieces.iter().filter(|piece| piece.offset < end && offset < piece.offset + piece.bits) {
        let start = piece.offset.max(offset);
        let bits = (piece.offset + piece.bits).min(end) - start;
        if end > 64 && width <= 64 {
            let part = piece.known.slice(start - piece.offset, bits);
            *known = known.both(Known::unknown(width).with_slice(start - offset, bits, part));
        }
        // Where the source would start in the piece's register.
        let base =
            |part: Part| Some(Part { offset: part.plus(offset).offset.checked_sub(piece.offset.into())?, ..part });
        let bases = (base(piece.link.origin), piece.link.home.and_then(base));
        origin = bases.0.filter(|_| covered == 0 || bases.0 == origin);
        home = bases.1.filter(|_| covered == 0 || bases.1 == home);
        covered += bits;
        is_written &= piece.link.is_written;
    }
    origin.or(home).filter(|_| covered == width).map(|origin| Link { origin, home, is_written })
}
