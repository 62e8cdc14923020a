//! Operations that the hardware only approximates, which are rounded once here, and the steps of a division.

use std::f64::consts::TAU;

use super::format::power_of_two;
use super::{Format, Lane};

impl Lane {
    /// On f32 these take denormals for 0, and give none, in every mode.
    fn approximated(&self, function: fn(f64) -> f64) -> u64 {
        let format = self.format();
        let flush = |bits| if format == Format::F32 { format.flush(bits) } else { bits };
        flush(self.rounded(function(self.float(flush(self.a)))))
    }

    /// The source counts whole turns.
    fn periodic(&self, function: fn(f64) -> f64) -> u64 {
        let turns = self.float(self.a);
        self.rounded(function(turns % 1.0))
    }

    /// The power of two by which a division scales what it would otherwise lose.
    fn division_scale(&self) -> i32 {
        if self.format() == Format::F64 { 128 } else { 64 }
    }

    fn exponent(&self, bits: u64) -> i64 {
        ((bits & self.format().infinity()) >> self.format().fraction_bits()) as i64
    }

    /// `a` is the denominator `b` or the numerator `c`. The flag says that the quotient has to be scaled back.
    fn scale_for_division(&mut self) -> u64 {
        let format = self.format();
        let scale = self.division_scale();
        let [own, denominator, numerator] = [self.a, self.b, self.c].map(|bits| format.value(bits));
        let is_denormal = |value: f64| self.exponent(format.round(value)) == 0 && value != 0.0;
        let (far_apart, tiny) = if format == Format::F64 { (768, 53) } else { (96, 23) };
        let only = |scaled: f64, power| if own == scaled { power } else { 0 };
        let (power, flag) = match (is_denormal(1.0 / denominator), is_denormal(numerator / denominator)) {
            _ if numerator == 0.0 || denominator == 0.0 => {
                self.flag = false;
                return format.quiet_nan();
            }
            _ if self.exponent(self.c) - self.exponent(self.b) >= far_apart => (only(denominator, scale), true),
            _ if is_denormal(denominator) => (scale, false),
            (true, true) => (only(denominator, -scale), true),
            (true, false) => (-scale, false),
            (false, true) => (only(numerator, scale), true),
            _ => (if self.exponent(self.c) <= tiny { scale } else { 0 }, false),
        };
        self.flag = flag;
        format.round(own * power_of_two(power))
    }

    fn scaled_fused(&self) -> u64 {
        let format = self.format();
        let scale = self.division_scale();
        let power = if format.value(self.c).abs() >= 2.0 { scale } else { -scale };
        let sum = format.value(format.fused([self.a, self.b, self.c]));
        format.round(sum * power_of_two(if self.flag { power } else { 0 }))
    }

    /// `a` is the quotient of `c` and `b`, unless one of those is special.
    fn fix_quotient(&self) -> u64 {
        let format = self.format();
        let [quotient, denominator, numerator] = [self.a, self.b, self.c].map(|bits| self.float(bits));
        let is_special = |value: f64| value == 0.0 || !value.is_finite();
        let underflow = match format {
            Format::F64 => -1075,
            _ => -150,
        };
        if is_special(denominator) || is_special(numerator) {
            return self.rounded(numerator / denominator);
        }
        let magnitude = if self.exponent(self.c) - self.exponent(self.b) < underflow {
            0.0
        } else if quotient.is_nan() {
            f64::INFINITY
        } else {
            quotient.abs()
        };
        self.rounded(magnitude) | (self.b ^ self.c) & format.sign()
    }
}

/// Exact at the multiples of half a turn.
fn sine(turns: f64) -> f64 {
    if turns != 0.0 && turns % 0.5 == 0.0 { 0.0 } else { (turns * TAU).sin() }
}

pub(super) fn kernel(operation: &str) -> Option<fn(&mut Lane) -> u64> {
    // The forms with `S_` compute the same for a scalar.
    Some(match operation.strip_prefix("S_").unwrap_or(operation) {
        "RCP" | "RCP_IFLAG" => |x| x.approximated(f64::recip),
        "RSQ" => |x| x.approximated(|value| value.sqrt().recip()),
        "SQRT" => |x| x.approximated(f64::sqrt),
        "LOG" => |x| x.approximated(f64::log2),
        "EXP" => |x| x.approximated(f64::exp2),
        "SIN" => |x| x.periodic(sine),
        "COS" => |x| x.periodic(|turns| sine(turns + 0.25)),
        "DIV_SCALE" => Lane::scale_for_division,
        "DIV_FMAS" => |x| x.scaled_fused(),
        "DIV_FIXUP" => |x| x.fix_quotient(),
        _ => return None,
    })
}
