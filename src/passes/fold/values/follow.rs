//! Follows the links of the map from an operand back, as far as its reader may.

use super::Bounds;
use super::map::{Entry, Holds, Link, Map, Piece, Slice, Summary};
use crate::analysis::Site;
use crate::expr::known_bits::KnownBits;
use crate::mir::{Operand, Reg, RegFlags, RegOperand, Uses, VReg};
use crate::target::{Banks, Desc, OpcodeFlags, WORD};

/// Only tuples within tuples take more than one step.
const MAX_STEPS: usize = 32;

/// Where and how a value is read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reader {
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
pub(crate) struct Source {
    pub bits: u16,
    pub known: KnownBits,
    /// Of each of its words.
    pub(super) bounds: Bounds,
    /// The earliest register that holds it with no move to another bank on the way.
    pub same_bank: Slice,
    /// The earliest of any bank.
    pub earliest: Slice,
    /// There is an earlier register, but it may have changed since some lanes copied it.
    pub has_changed_origin: bool,
    /// Every lane that reads it was active when it was written. If exec has grown since, the other lanes hold anything.
    /// A constant may still stand in for the register then, but nothing may be concluded from `known`.
    pub is_written: bool,
}

impl Source {
    fn at(slice: Slice, bits: u16, known: KnownBits, is_written: bool) -> Self {
        Self {
            bits,
            known,
            bounds: Bounds::FULL,
            same_bank: slice,
            earliest: slice,
            has_changed_origin: false,
            is_written,
        }
    }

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

    /// The same for the range of each word.
    pub fn certain_bounds(&self) -> Bounds {
        if self.is_written && self.bits >= WORD { self.bounds } else { Bounds::FULL }
    }
}

impl Map<'_> {
    /// `None` for anything but a read of a virtual register that has an entry.
    pub fn source(&self, uses: &Uses, operand: &Operand, reader: Reader) -> Option<Source> {
        let &Operand::Reg(RegOperand { reg: Reg::Virtual(reg), sub, flags, .. }) = operand else { return None };
        if flags.intersects(RegFlags::UNDEF | RegFlags::DEF) {
            return None;
        }
        let entry = self.get(reg)?;
        let slice = Slice::new(reg, sub.offset());
        if sub.is_whole() && !entry.summary.contains(Summary::NEEDS_FOLLOWING) {
            let source = Source::at(slice, entry.bits, entry.facts.known, self.is_written(entry, reader));
            return Some(Source { bounds: entry.facts.bounds, ..source });
        }
        Some(self.follow(uses, slice, sub.bits(entry.bits), reader))
    }

    /// Follows copies and tuples back from the slice.
    pub fn follow(&self, uses: &Uses, slice: Slice, bits: u16, reader: Reader) -> Source {
        let mut source = Source::at(slice, bits, KnownBits::unknown(bits), true);
        for _ in 0..MAX_STEPS {
            let here = source.earliest;
            let Some(entry) = self.get(here.reg) else { break };
            if here.offset() + bits <= 64 {
                source.known = source.known.meet(entry.facts.known.slice(here.offset(), bits));
            }
            if here.offset().is_multiple_of(WORD) {
                source.bounds = source.bounds.meet(entry.facts.bounds);
            }
            source.is_written &= self.is_written(entry, reader);
            let Some(link) = self.link_from(entry, here.offset(), bits, &mut source.known) else { break };
            source.is_written &= link.is_written;

            let in_bank = link.same_bank.filter(|slice| self.reaches(uses, slice.reg, entry, reader));
            if source.same_bank == here {
                source.same_bank = in_bank.unwrap_or(here);
            }
            source.earliest = match in_bank {
                Some(slice) if slice == link.earliest => slice,
                // One piece of a tuple may go further back within the bank than the whole does.
                Some(slice) if bits < entry.bits && self.is_tuple(slice.reg) => slice,
                _ if self.reaches(uses, link.earliest.reg, entry, reader) => link.earliest,
                _ => {
                    source.has_changed_origin = true;
                    let Some(slice) = in_bank else { break };
                    slice
                }
            };
        }
        source
    }

    /// Where some bits of a register come from. For a tuple, it also adds what the pieces know of them.
    fn link_from(&self, entry: &Entry, offset: u16, bits: u16, known: &mut KnownBits) -> Option<Link> {
        match entry.holds {
            Holds::Copy(link) => Some(Link {
                earliest: link.earliest.plus(offset),
                same_bank: link.same_bank.map(|slice| slice.plus(offset)),
                ..link
            }),
            Holds::Tuple(..) if bits == entry.bits && !entry.summary.contains(Summary::WHOLE_MAY_FOLD) => None,
            Holds::Tuple(first, end) => join_pieces(self.pieces(first, end), offset, bits, known),
            _ => None,
        }
    }

    fn is_tuple(&self, vreg: VReg) -> bool {
        self.get(vreg).is_some_and(|entry| matches!(entry.holds, Holds::Tuple(..)))
    }

    fn is_written(&self, entry: &Entry, reader: Reader) -> bool {
        self.exec.covers(entry.site, reader.site) || entry.banks == Banks::SCALAR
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

    /// The value that the source is with its sign changed, and the modifiers that change it so.
    pub fn without_modifiers(&self, uses: &Uses, source: &Source, reader: Reader) -> Option<(Slice, u8)> {
        if !self.store.has_modifiers {
            return None;
        }
        let entry = self.get(source.earliest.reg)?;
        match (entry.holds, source.bits) {
            (Holds::WithModifiers(value, modifiers), 32) if self.reaches(uses, value.reg, entry, reader) => {
                Some((value, modifiers))
            }
            (Holds::Tuple(..), 64) => {
                let high = self.follow(uses, source.earliest.plus(32), 32, reader);
                let (high, modifiers) = self.without_modifiers(uses, &high, reader)?;
                let low = self.follow(uses, source.earliest, 32, reader);
                let whole = [low.same_bank, low.earliest].into_iter().find(|low| low.plus(32) == high)?;
                Some((whole, modifiers))
            }
            _ => None,
        }
    }

    /// The bounds that all words of the source lie within.
    pub fn bounds_of_words(&self, uses: &Uses, source: &Source, site: Site) -> Bounds {
        let word = |index: u16| {
            let word = self.follow(uses, source.earliest.plus(index * WORD), WORD, Reader::per_lane(site));
            word.certain_bounds().refine(word.certain()).1
        };
        let joined = (0..source.bits / WORD).map(word).reduce(Bounds::join);
        joined.filter(|_| source.is_written).unwrap_or(Bounds::FULL).meet(source.certain_bounds())
    }

    /// The constant that each element of `bits` holds, if they all hold one.
    pub fn splat(&self, uses: &Uses, source: &Source, bits: u16, site: Site) -> Option<u64> {
        // A lane that is off has the constant from an earlier iteration, or else nothing.
        let reader = Reader::per_lane(site);
        let element = |index: u16| self.follow(uses, source.earliest.plus(index * bits), bits, reader).constant();
        let first = element(0)?;
        (1..source.bits / bits).all(|index| element(index) == Some(first)).then_some(first)
    }
}

/// Adds what the pieces know of some bits, and gives their link if they are one stretch of one register.
pub(super) fn join_pieces(pieces: &[Piece], offset: u16, width: u16, known: &mut KnownBits) -> Option<Link> {
    let end = offset + width;
    let mut earliest = None;
    let mut same_bank = None;
    let mut covered = 0;
    let mut is_written = true;
    for piece in pieces.iter().filter(|piece| piece.offset < end && offset < piece.offset + piece.bits) {
        let start = piece.offset.max(offset);
        let bits = (piece.offset + piece.bits).min(end) - start;
        // The entry itself has what is known of the low 64 bits.
        if end > 64 && width <= 64 {
            let slice = piece.known.slice(start - piece.offset, bits);
            *known = known.meet(KnownBits::unknown(width).with_slice(start - offset, bits, slice));
        }
        // Where the wanted bits would start in the piece's register. All pieces have to agree on that.
        let start_in = |slice: Slice| slice.plus(offset).minus(piece.offset);
        let own_earliest = start_in(piece.link.earliest);
        let own_same_bank = piece.link.same_bank.and_then(start_in);
        earliest = if covered == 0 || own_earliest == earliest { own_earliest } else { None };
        same_bank = if covered == 0 || own_same_bank == same_bank { own_same_bank } else { None };
        covered += bits;
        is_written &= piece.link.is_written;
    }
    if covered != width {
        return None;
    }
    Some(Link { earliest: earliest.or(same_bank)?, same_bank, is_written })
}
