//! Integer operations of any width, scalar and vector. The caller cuts a result to its width.

use super::{Kernel, Lane, Name, Type, Unit};
use crate::interp::lanes::{ones, signed, whole_quads};

impl Lane {
    fn width(&self) -> u32 {
        self.result_type.bits()
    }

    /// Shift counts wrap.
    fn count(&self, count: u64) -> u32 {
        count as u32 & (self.source_type.bits() - 1)
    }

    /// The flag says whether any bit of the result is set.
    fn tested(&mut self, value: u64) -> u64 {
        self.flag = value & ones(self.width()) != 0;
        value
    }

    /// The flag says whether the exact result overflows its type.
    fn exact(&mut self, value: i128) -> u64 {
        let (least, greatest) = self.result_type.range();
        self.flag = value < least || value > greatest;
        (if self.saturate { value.clamp(least, greatest) } else { value }) as u64
    }

    fn product(&self) -> i128 {
        self.integer(self.a).wrapping_mul(self.integer(self.b))
    }

    fn multiply_add(&mut self) -> u64 {
        let addend = Self { source_type: self.result_type, ..*self }.integer(self.c);
        let sum = self.product().wrapping_add(addend);
        let result = self.exact(sum);
        // The flag is bit 64 of the sum, which for a signed one is its sign and no overflow.
        self.flag = sum >> 64 & 1 == 1;
        result
    }

    fn dot_product(&mut self) -> u64 {
        let signs = if matches!(self.source_type, Type::Signed(_)) { 0b11 } else { 0 };
        self.sum_of_products(self.source_type.bits(), signs)
    }

    /// `signs` has a bit for each factor that is signed.
    fn sum_of_products(&mut self, bits: u32, signs: u8) -> u64 {
        let element = |word: u64, sign: u8| -> i128 {
            if signs & sign == 0 { (word & ones(bits)).into() } else { signed(word, bits).into() }
        };
        let products =
            (0..32).step_by(bits as usize).map(|shift| element(self.a >> shift, 1) * element(self.b >> shift, 2));
        let addend = Self { source_type: self.result_type, ..*self }.integer(self.c);
        self.exact(products.sum::<i128>() + addend)
    }

    fn is_less(&self, a: u64, b: u64) -> bool {
        self.integer(a) < self.integer(b)
    }

    fn least(&self, a: u64, b: u64) -> u64 {
        if self.is_less(a, b) { a } else { b }
    }

    fn greatest(&self, a: u64, b: u64) -> u64 {
        if self.is_less(b, a) { a } else { b }
    }

    /// The flag says whether the first source was taken.
    fn choose(&mut self, first: bool) -> u64 {
        self.flag = first;
        if first { self.a } else { self.b }
    }

    fn extract(&mut self, offset: u64, bits: u32) -> u64 {
        let field = (self.integer(self.a) >> self.count(offset)) as u64 & ones(bits);
        let extends = matches!(self.source_type, Type::Signed(_)) && bits > 0;
        self.tested(if extends { signed(field, bits.min(64)) as u64 } else { field })
    }

    fn shifted_add(&mut self, count: u32) -> u64 {
        self.exact(i128::from((self.a << count) + self.b))
    }

    /// How many bits from the top precede the first set one; all ones if none is set.
    fn leading_zeros(&self, value: u64) -> u64 {
        let value = value << (64 - self.source_type.bits());
        if value == 0 { u64::MAX } else { value.leading_zeros().into() }
    }

    fn permute(&self) -> u64 {
        let bytes = self.a << 32 | self.b;
        let byte = |selector: u64| match selector {
            0..8 => bytes >> (8 * selector) & 0xFF,
            8..12 => (bytes >> (16 * (selector - 8) + 15) & 1) * 0xFF,
            12 => 0,
            _ => 0xFF,
        };
        (0..32).step_by(8).fold(0, |word, shift| word | byte(self.c >> shift & 0xFF) << shift)
    }

    /// Bit 7 of the table is the result where all three sources are set, and `a` is the highest bit of its index.
    fn by_table(&self) -> u64 {
        let side = |source: u64, bit: u8| if bit == 0 { !source } else { source };
        let rows = (0..8).filter(|row| self.table >> row & 1 == 1);
        rows.fold(0, |result, row| result | side(self.a, row & 4) & side(self.b, row & 2) & side(self.c, row & 1))
    }

    fn count_below(&self, first_lane: u32) -> u64 {
        self.b + u64::from((self.a & ones(self.number.saturating_sub(first_lane))).count_ones())
    }
}

pub(super) fn kernel(name: &Name) -> Option<Kernel> {
    if let Some(relation) = name.operation.strip_prefix("CMP_") {
        return comparison(relation).map(Kernel::new);
    }
    bitwise(name).or_else(|| shift(name)).or_else(|| arithmetic(name)).or_else(|| counting(name))
}

fn bitwise(name: &Name) -> Option<Kernel> {
    let run: fn(&mut Lane) -> u64 = match name.operation.as_str() {
        "MOV" | "INVERSE_BALLOT" | "ACCVGPR_READ" | "ACCVGPR_WRITE" | "ACCVGPR_MOV" => |x| x.a,
        "MOVK" => |x| signed(x.a, 16) as u64,
        "SEXT" => |x| x.integer(x.a) as u64,
        "NOT" => |x| x.tested(!x.a),
        "AND" => |x| x.tested(x.a & x.b),
        "OR" => |x| x.tested(x.a | x.b),
        "XOR" => |x| x.tested(x.a ^ x.b),
        "NAND" => |x| x.tested(!(x.a & x.b)),
        "NOR" => |x| x.tested(!(x.a | x.b)),
        "XNOR" => |x| x.tested(!(x.a ^ x.b)),
        "ANDN1" => |x| x.tested(!x.a & x.b),
        "ANDN2" => |x| x.tested(x.a & !x.b),
        "ORN1" => |x| x.tested(!x.a | x.b),
        "ORN2" => |x| x.tested(x.a | !x.b),
        "OR3" => |x| x.a | x.b | x.c,
        "XOR3" => |x| x.a ^ x.b ^ x.c,
        "AND_OR" => |x| x.a & x.b | x.c,
        "BFI" => |x| x.a & x.b | !x.a & x.c,
        "BITOP3" => |x| x.by_table(),
        "BREV" | "BFREV" => |x| x.a.reverse_bits() >> (64 - x.width()),
        "PACK_LL" => |x| x.a & 0xFFFF | x.b << 16,
        "PACK_LH" => |x| x.a & 0xFFFF | x.b & !0xFFFF,
        "PACK_HL" => |x| x.a >> 16 | x.b << 16,
        "PACK_HH" => |x| x.a >> 16 | x.b & !0xFFFF,
        "CSELECT" => |x| if x.flag { x.a } else { x.b },
        "CNDMASK" => return Some(Kernel::SELECT),
        _ => return None,
    };
    Some(Kernel::routing(0b111, run))
}

fn shift(name: &Name) -> Option<Kernel> {
    Some(match (name.operation.as_str(), name.unit) {
        ("LSHL", _) => Kernel::routing(0b1, |x| x.tested(x.a << x.count(x.b))),
        ("LSHR" | "ASHR", _) => Kernel::routing(0b1, |x| x.tested((x.integer(x.a) >> x.count(x.b)) as u64)),
        ("LSHL_OR", _) => Kernel::routing(0b101, |x| x.a << x.count(x.b) | x.c),
        ("BFE", Unit::Scalar) => Kernel::routing(0b1, |x| x.extract(x.b, (x.b >> 16) as u32 & 127)),
        ("BFE", _) => Kernel::routing(0b1, |x| x.extract(x.b, x.count(x.c))),
        ("BFM", _) => Kernel::new(|x| ones(x.count(x.a)) << x.count(x.b)),
        ("ALIGNBIT", _) => Kernel::routing(0b11, |x| (x.a << 32 | x.b) >> (x.c & 31)),
        ("ALIGNBYTE", _) => Kernel::routing(0b11, |x| (x.a << 32 | x.b) >> (8 * (x.c & 3))),
        ("PERM", _) => Kernel::routing(0b11, |x| x.permute()),
        ("BITSET0", _) => Kernel::routing(0b10, |x| x.b & !(1 << x.count(x.a))),
        ("BITSET1", _) => Kernel::routing(0b10, |x| x.b | 1 << x.count(x.a)),
        ("BITCMP0", _) => Kernel::routing(0b1, |x| x.decide(x.a >> x.count(x.b) & 1 == 0)),
        ("BITCMP1", _) => Kernel::routing(0b1, |x| x.decide(x.a >> x.count(x.b) & 1 == 1)),
        _ => return None,
    })
}

fn arithmetic(name: &Name) -> Option<Kernel> {
    let saturating = |run| Some(Kernel { saturates: true, ..Kernel::carrying(0b111, run) });
    let of_bytes = |run| saturating(run).map(|kernel| Kernel { multiplies_bytes: true, ..kernel });
    let of_nibbles = |run| Some(Kernel { saturates: true, ..Kernel::carrying(0b100, run) });
    let run: fn(&mut Lane) -> u64 = match name.operation.as_str() {
        "ADD" | "ADD_CO" => return saturating(|x| x.exact(x.integer(x.a) + x.integer(x.b))),
        "SUB" | "SUB_CO" => return saturating(|x| x.exact(x.integer(x.a) - x.integer(x.b))),
        "ADDC" => return saturating(|x| x.exact(x.integer(x.a) + x.integer(x.b) + i128::from(x.flag))),
        "SUBB" => return saturating(|x| x.exact(x.integer(x.a) - x.integer(x.b) - i128::from(x.flag))),
        "MAD" => return saturating(Lane::multiply_add),
        "DOT4" | "DOT4C" => return of_bytes(Lane::dot_product),
        "DOT4_IU8" => return of_bytes(|x| x.sum_of_products(8, x.table)),
        "DOT8" | "DOT8C" => return of_nibbles(Lane::dot_product),
        "DOT8_IU4" => return of_nibbles(|x| x.sum_of_products(4, x.table)),
        "MUL" => return saturating(|x| x.exact(x.product())),
        "MUL_LO" => return Some(Kernel::carrying(0b11, |x| x.a.wrapping_mul(x.b))),
        "MUL_HI" => |x| (x.product() >> 32) as u64,
        "ADD3" => return Some(Kernel::ADD3),
        "XAD" => return Some(Kernel::carrying(0b111, |x| (x.a ^ x.b).wrapping_add(x.c))),
        "LSHL_ADD" if name.result_type().bits() == 64 => {
            return Some(Kernel::carrying(0b101, |x| (x.a << (x.b & 7)).wrapping_add(x.c)));
        }
        "LSHL_ADD" => return Some(Kernel::carrying(0b101, |x| (x.a << x.count(x.b)).wrapping_add(x.c))),
        "ADD_LSHL" => return Some(Kernel::carrying(0b11, |x| x.a.wrapping_add(x.b) << x.count(x.c))),
        "LSHL1_ADD" => |x| x.shifted_add(1),
        "LSHL2_ADD" => |x| x.shifted_add(2),
        "LSHL3_ADD" => |x| x.shifted_add(3),
        "LSHL4_ADD" => |x| x.shifted_add(4),
        "ABS" => |x| x.tested(x.integer(x.a).unsigned_abs() as u64),
        "ABSDIFF" => |x| x.tested(signed(x.a.wrapping_sub(x.b), 32).unsigned_abs()),
        "MIN" => |x| x.choose(x.is_less(x.a, x.b)),
        "MAX" => |x| x.choose(!x.is_less(x.a, x.b)),
        "MIN3" => |x| x.least(x.least(x.a, x.b), x.c),
        "MAX3" => |x| x.greatest(x.greatest(x.a, x.b), x.c),
        "MINMAX" => |x| x.greatest(x.least(x.a, x.b), x.c),
        "MAXMIN" => |x| x.least(x.greatest(x.a, x.b), x.c),
        "MED3" => |x| x.greatest(x.least(x.a, x.b), x.least(x.greatest(x.a, x.b), x.c)),
        _ => return None,
    };
    Some(Kernel::new(run))
}

fn counting(name: &Name) -> Option<Kernel> {
    let by_lane = |run| Some(Kernel { reads_lane_number: true, ..Kernel::new(run) });
    let run: fn(&mut Lane) -> u64 = match (name.operation.as_str(), name.source_type()) {
        ("WQM", _) => |x| x.tested(whole_quads(x.a)),
        ("BCNT1", _) => |x| x.tested(x.a.count_ones().into()),
        ("BCNT", _) => |x| u64::from(x.a.count_ones()) + x.b,
        ("FF1" | "FFBL", _) => |x| if x.a == 0 { u64::MAX } else { x.a.trailing_zeros().into() },
        ("FLBIT" | "FFBH", Type::Signed(_)) => |x| x.leading_zeros(if x.integer(x.a) < 0 { !x.a } else { x.a }),
        ("FLBIT" | "FFBH", _) => |x| x.leading_zeros(x.a),
        ("MBCNT_LO", _) => return by_lane(|x| x.count_below(0)),
        ("MBCNT_HI", _) => return by_lane(|x| x.count_below(32)),
        _ => return None,
    };
    Some(Kernel::new(run))
}

fn comparison(relation: &str) -> Option<fn(&mut Lane) -> u64> {
    Some(match relation {
        "F" => |x| x.decide(false),
        "T" => |x| x.decide(true),
        "EQ" => |x| x.decide(x.integer(x.a) == x.integer(x.b)),
        "NE" | "LG" => |x| x.decide(x.integer(x.a) != x.integer(x.b)),
        "LT" => |x| x.decide(x.is_less(x.a, x.b)),
        "GT" => |x| x.decide(x.is_less(x.b, x.a)),
        "LE" => |x| x.decide(!x.is_less(x.b, x.a)),
        "GE" => |x| x.decide(!x.is_less(x.a, x.b)),
        _ => return None,
    })
}
