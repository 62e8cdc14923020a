//! Float operations that are exactly rounded, and the modes and output modifiers of all of them.

use std::cmp::Ordering;

use super::format::power_of_two;
use super::{Format, Kernel, Lane, Name, Type};
use crate::Function;
use crate::interp::lanes::{ones, signed};
use crate::interp::program::Finish;

/// The MODE register. Its rounding fields are not modelled.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mode {
    register: u64,
    /// From gfx12 on, clamp always turns NaN into 0 and there is no IEEE mode.
    has_nan_bits: bool,
    /// Before gfx9, minima and maxima pass denormals through in every mode.
    flushes_min_max: bool,
}

impl Mode {
    pub const DENORMAL_OFFSET: u32 = 4;

    pub fn on_entry(function: &Function) -> Self {
        let mode = function.mode;
        let settings = [
            mode.f32_input_denormals,
            mode.f32_output_denormals,
            mode.f64_f16_input_denormals,
            mode.f64_f16_output_denormals,
            mode.dx10_clamp,
            mode.ieee,
        ];
        let register = settings.iter().rev().fold(0, |bits, &set| bits << 1 | u64::from(set)) << Self::DENORMAL_OFFSET;
        let has = |feature| function.target().has_feature(feature);
        Self { register, has_nan_bits: !has("gfx12-insts"), flushes_min_max: has("gfx9-insts") }
    }

    pub fn bits(self) -> u64 {
        self.register
    }

    pub fn set(&mut self, value: u64, offset: u32, bits: u32) {
        let field = ones(bits) << offset;
        self.register = self.register & !field | value << offset & field;
    }

    fn with_denormals(self) -> Self {
        Self { register: self.register | 0b1111 << Self::DENORMAL_OFFSET, ..self }
    }

    /// Bit 0 allows them as inputs, bit 1 as outputs.
    fn denormals(self, format: Format) -> u64 {
        match format {
            Format::F32 => self.register >> 4 & 3,
            Format::F16 | Format::F64 => self.register >> 6 & 3,
            Format::Bf16 => 3,
        }
    }

    fn input(self, format: Format, bits: u64) -> u64 {
        if self.denormals(format) & 1 == 0 { format.flush(bits) } else { bits }
    }

    pub fn output(self, format: Format, bits: u64) -> u64 {
        if self.denormals(format) & 2 == 0 { format.flush(bits) } else { bits }
    }

    fn clamps_nan(self) -> bool {
        !self.has_nan_bits || self.register >> 8 & 1 == 1
    }

    fn is_ieee(self) -> bool {
        self.has_nan_bits && self.register >> 9 & 1 == 1
    }
}

/// Applies omod and then clamp to a rounded result.
pub(crate) fn finish(how: Finish, mode: Mode, mut bits: u64) -> u64 {
    let format = how.format;
    let scales = how.omod != 0;
    if scales {
        // In the other modes some CPUs ignore omod and some don't, so the result is neither of those.
        let is_reliable = !mode.is_ieee() && mode.denormals(format) & 2 == 0;
        let factor = [1.0, 2.0, 4.0, 0.5][usize::from(how.omod & 3)] * if is_reliable { 1.0 } else { 1.25 };
        bits = format.flush(format.round(format.value(bits) * factor));
    }
    if (scales || how.positive_zero) && bits == format.sign() {
        bits = 0;
    }
    match format.value(bits) {
        _ if !how.clamp => bits,
        value if value.is_nan() && !mode.clamps_nan() => bits,
        value if value > 0.0 => format.round(value.min(1.0)),
        _ => 0,
    }
}

impl Lane {
    pub(super) fn format(&self) -> Format {
        self.source_type.format().unwrap_or(Format::F32)
    }

    pub(super) fn float(&self, bits: u64) -> f64 {
        self.format().value(self.mode.input(self.format(), bits))
    }

    /// Rounding twice is harmless for sums and products, as an f64 has over twice the digits of the others.
    pub(super) fn rounded(&self, value: f64) -> u64 {
        let format = self.result_type.format().unwrap_or(Format::F32);
        self.mode.output(format, format.round(value))
    }

    fn fused(&self) -> u64 {
        let format = self.format();
        let fused = |format: Format| {
            let input = |bits| self.mode.input(format, bits);
            self.mode.output(format, format.fused([input(self.a), input(self.b), input(self.c)]))
        };
        // With the format a constant, the common cases compile to a few instructions.
        match format {
            Format::F32 => fused(Format::F32),
            Format::F64 => fused(Format::F64),
            _ => fused(format),
        }
    }

    /// MAD rounds its product, and flushes denormals in every mode.
    fn unfused(&self) -> u64 {
        let format = self.format();
        let value = |bits| format.value(format.flush(bits));
        let product = format.round(value(self.a) * value(self.b));
        format.flush(format.round(value(product) + value(self.c)))
    }

    /// The one of two that lies on the given side. It is the other one where one is a quiet NaN.
    fn extreme(&self, side: Ordering, a: u64, b: u64) -> u64 {
        let mode = if self.mode.flushes_min_max { self.mode } else { self.mode.with_denormals() };
        let lane = Self { mode, ..*self };
        let format = lane.format();
        let x = lane.float(a);
        let y = lane.float(b);
        let signals = self.mode.is_ieee() && (format.is_signaling(a) || format.is_signaling(b));
        let first = y.is_nan() || (!x.is_nan() && x.total_cmp(&y) == side);
        lane.rounded(if signals { f64::NAN } else { [y, x][usize::from(first)] })
    }

    fn min(&self, a: u64, b: u64) -> u64 {
        self.extreme(Ordering::Less, a, b)
    }

    fn max(&self, a: u64, b: u64) -> u64 {
        self.extreme(Ordering::Greater, a, b)
    }

    fn any_nan(&self, sources: &[u64]) -> bool {
        sources.iter().any(|&bits| self.format().is_nan(bits))
    }

    fn median(&self) -> u64 {
        let Self { a, b, c, .. } = *self;
        if self.any_nan(&[a, b, c]) {
            return self.min(self.min(a, b), c);
        }
        // The first source that equals the greatest drops out, so the order of two zeros matters.
        let greatest = self.max(self.max(a, b), c);
        let is_greatest = |source| self.format().value(self.max(source, source)) == self.format().value(greatest);
        match (is_greatest(a), is_greatest(b)) {
            (true, _) => self.max(b, c),
            (_, true) => self.max(a, c),
            _ => self.max(a, b),
        }
    }

    fn compare(&mut self, holds: impl Fn(Option<Ordering>) -> bool) -> u64 {
        self.decide(holds(self.float(self.a).partial_cmp(&self.float(self.b))))
    }

    /// The bit that stands for the first source in a class test's mask.
    fn class(&self) -> u32 {
        let format = self.format();
        let magnitude = self.a & (format.sign() - 1);
        let rank = match magnitude {
            _ if format.is_nan(magnitude) => return u32::from(!format.is_signaling(magnitude)),
            0 => 0,
            _ if format.flush(magnitude) == 0 => 1,
            _ if magnitude < format.infinity() => 2,
            _ => 3,
        };
        if self.a & format.sign() == 0 { 6 + rank } else { 5 - rank }
    }

    fn scaled(&self) -> u64 {
        let exponent = signed(self.b, self.format().bits().min(32)).clamp(-2200, 2200) as i32;
        let (fraction, own) = split(self.float(self.a));
        // All but the last factor are exact, so that a denormal result is rounded once.
        let total = (own + exponent).clamp(-1100, 1100);
        self.rounded(fraction * power_of_two(total / 2) * power_of_two(total - total / 2))
    }

    fn converted(&self) -> u64 {
        match (self.result_type, self.source_type) {
            (Type::Float(_), Type::Float(_)) => self.rounded(self.float(self.a)),
            (Type::Float(_), _) => self.rounded(self.integer(self.a) as i64 as f64),
            (integer, _) => i128::from(self.float(self.a) as i64).clamp(integer.range().0, integer.range().1) as u64,
        }
    }

    fn narrowed_pair(&self, format: Format) -> u64 {
        let narrow = |bits| self.mode.output(format, format.round(self.float(bits)));
        narrow(self.a) | narrow(self.b) << 16
    }

    fn fraction(&self) -> u64 {
        let format = self.format();
        let value = self.float(self.a);
        let bits = self.rounded(value - value.floor());
        if bits == format.round(1.0) { bits - 1 } else { bits }
    }
}

/// A fraction from 0.5 up to 1 and a power of two; 0 for the latter if the value is 0 or not finite.
fn split(value: f64) -> (f64, i32) {
    if value == 0.0 || !value.is_finite() {
        return (value, 0);
    }
    let lift = if value.is_normal() { 0 } else { 64 };
    let bits = (value * power_of_two(lift)).to_bits();
    (f64::from_bits(bits & !(0x7FF << 52) | 1022 << 52), (bits >> 52 & 0x7FF) as i32 - 1022 - lift)
}

pub(super) fn kernel(name: &Name) -> Option<Kernel> {
    if let Some(relation) = name.operation.strip_prefix("CMP_") {
        return comparison(relation).map(Kernel::new);
    }
    let run: fn(&mut Lane) -> u64 = match name.operation.as_str() {
        "ADD" => |x| x.rounded(x.float(x.a) + x.float(x.b)),
        "SUB" => |x| x.rounded(x.float(x.a) - x.float(x.b)),
        "MUL" => |x| x.rounded(x.float(x.a) * x.float(x.b)),
        "FMA" => |x| x.fused(),
        "MAD" => |x| x.unfused(),
        "FMA_MIX" if name.types[..] == [Type::Float(Format::F32)] => |x| x.fused(),
        "MAD_MIX" => |x| x.unfused(),
        "MIN" | "MIN_NUM" => |x| x.min(x.a, x.b),
        "MAX" | "MAX_NUM" => |x| x.max(x.a, x.b),
        "MINIMUM" => |x| if x.any_nan(&[x.a, x.b]) { x.rounded(f64::NAN) } else { x.min(x.a, x.b) },
        "MAXIMUM" => |x| if x.any_nan(&[x.a, x.b]) { x.rounded(f64::NAN) } else { x.max(x.a, x.b) },
        "MIN3" => |x| x.min(x.min(x.a, x.b), x.c),
        "MAX3" => |x| x.max(x.max(x.a, x.b), x.c),
        "MINMAX" => |x| x.max(x.min(x.a, x.b), x.c),
        "MAXMIN" => |x| x.min(x.max(x.a, x.b), x.c),
        "MED3" => |x| x.median(),
        "FLOOR" => |x| x.rounded(x.float(x.a).floor()),
        "CEIL" => |x| x.rounded(x.float(x.a).ceil()),
        "TRUNC" => |x| x.rounded(x.float(x.a).trunc()),
        "RNDNE" => |x| x.rounded(x.float(x.a).round_ties_even()),
        "FRACT" => |x| x.fraction(),
        "LDEXP" => |x| x.scaled(),
        "FREXP_MANT" => |x| x.rounded(split(x.float(x.a)).0),
        "FREXP_EXP" => |x| split(x.float(x.a)).1 as u64,
        "CVT" if name.types.len() == 2 => |x| x.converted(),
        "CVT_UBYTE0" => |x| x.rounded((x.a as u8).into()),
        "CVT_UBYTE1" => |x| x.rounded(((x.a >> 8) as u8).into()),
        "CVT_UBYTE2" => |x| x.rounded(((x.a >> 16) as u8).into()),
        "CVT_UBYTE3" => |x| x.rounded(((x.a >> 24) as u8).into()),
        "PACK" => return Some(Kernel::routing(0b11, |x| x.a | x.b << 16)),
        "CVT_PK" if name.types[1..] == [Type::Float(Format::F32)] && name.types[0].format().is_some() => {
            match name.types[0] {
                Type::Float(Format::F16) => |x| x.narrowed_pair(Format::F16),
                _ => |x| x.narrowed_pair(Format::Bf16),
            }
        }
        other => super::approximate::kernel(other)?,
    };
    Some(Kernel::new(run))
}

fn comparison(relation: &str) -> Option<fn(&mut Lane) -> u64> {
    use Ordering::{Equal, Greater, Less};
    Some(match relation {
        "F" => |x| x.decide(false),
        "T" | "TRU" => |x| x.decide(true),
        "O" => |x| x.compare(|order| order.is_some()),
        "U" => |x| x.compare(|order| order.is_none()),
        "LT" => |x| x.compare(|order| order == Some(Less)),
        "EQ" => |x| x.compare(|order| order == Some(Equal)),
        "GT" => |x| x.compare(|order| order == Some(Greater)),
        "NLT" => |x| x.compare(|order| order != Some(Less)),
        "NEQ" => |x| x.compare(|order| order != Some(Equal)),
        "NGT" => |x| x.compare(|order| order != Some(Greater)),
        "LE" => |x| x.compare(|order| order.is_some_and(Ordering::is_le)),
        "LG" => |x| x.compare(|order| order.is_some_and(Ordering::is_ne)),
        "GE" => |x| x.compare(|order| order.is_some_and(Ordering::is_ge)),
        "NLE" => |x| x.compare(|order| order.is_none_or(Ordering::is_gt)),
        "NLG" => |x| x.compare(|order| order.is_none_or(Ordering::is_eq)),
        "NGE" => |x| x.compare(|order| order.is_none_or(Ordering::is_lt)),
        "CLASS" => |x| x.decide(x.b >> x.class() & 1 == 1),
        _ => return None,
    })
}
