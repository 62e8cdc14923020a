//! Float formats. An f64 holds any value of the others exactly, so arithmetic passes through it.

use rustc_apfloat::ieee::{BFloat, Half};

use crate::interp::lanes::ones;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    F16,
    Bf16,
    F32,
    F64,
}

/// The exponent is that of a normal f64.
pub(super) fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl Format {
    pub fn bits(self) -> u32 {
        match self {
            Self::F16 | Self::Bf16 => 16,
            Self::F32 => 32,
            Self::F64 => 64,
        }
    }

    pub fn fraction_bits(self) -> u32 {
        match self {
            Self::F16 => 10,
            Self::Bf16 => 7,
            Self::F32 => 23,
            Self::F64 => 52,
        }
    }

    pub fn sign(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// Also the mask of the exponent.
    pub fn infinity(self) -> u64 {
        self.sign() - (1 << self.fraction_bits())
    }

    /// The one NaN that arithmetic produces here, so that the order of sources doesn't show in a payload.
    pub fn quiet_nan(self) -> u64 {
        self.infinity() | 1 << (self.fraction_bits() - 1)
    }

    pub fn is_nan(self, bits: u64) -> bool {
        bits & (self.sign() - 1) > self.infinity()
    }

    pub fn is_signaling(self, bits: u64) -> bool {
        self.is_nan(bits) && bits & self.quiet_nan() != self.quiet_nan()
    }

    pub fn flush(self, bits: u64) -> u64 {
        if bits & self.infinity() == 0 { bits & self.sign() } else { bits }
    }

    fn bias(self) -> i32 {
        (self.infinity() >> (self.fraction_bits() + 1)) as i32
    }

    pub fn value(self, bits: u64) -> f64 {
        match self {
            Self::F64 => f64::from_bits(bits),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::Bf16 => f32::from_bits((bits as u32) << 16).into(),
            Self::F16 => {
                let exponent = (bits >> 10 & 31) as i32;
                let fraction = (bits & 1023) as u32;
                let magnitude = match (exponent, fraction) {
                    (31, 0) => f64::INFINITY,
                    (31, _) => f64::NAN,
                    (0, _) => f64::from(fraction) * power_of_two(-24),
                    _ => f64::from(fraction | 1024) * power_of_two(exponent - 25),
                };
                if bits & self.sign() == 0 { magnitude } else { -magnitude }
            }
        }
    }

    /// To the nearest, ties to even.
    pub fn round(self, value: f64) -> u64 {
        match self {
            _ if value.is_nan() => self.quiet_nan(),
            Self::F64 => value.to_bits(),
            Self::F32 => (value as f32).to_bits().into(),
            Self::F16 | Self::Bf16 => self.round_to_16_bits(value),
        }
    }

    /// Many times quicker than a software float, against which the tests check it.
    fn round_to_16_bits(self, value: f64) -> u64 {
        let bias = self.bias();
        let fraction_bits = self.fraction_bits();
        let exponent = ((value.to_bits() >> 52 & 0x7FF) as i32 - 1023).clamp(1 - bias, bias + 1);
        let units = (value.abs() * power_of_two(fraction_bits as i32 - exponent)).round_ties_even() as u32;
        let magnitude = (((exponent + bias - 1) as u64) << fraction_bits) + u64::from(units);
        magnitude.min(self.infinity()) | if value.is_sign_negative() { self.sign() } else { 0 }
    }

    /// `a * b + c`, rounded once.
    pub fn fused(self, [a, b, c]: [u64; 3]) -> u64 {
        fn soft<F: rustc_apfloat::Float>(operands: [u64; 3]) -> u64 {
            let [a, b, c] = operands.map(|bits| F::from_bits((bits & ones(16)).into()));
            a.mul_add(b, c).value.to_bits() as u64
        }
        let x = self.value(a);
        let y = self.value(b);
        let z = self.value(c);
        let sum = x * y + z;
        match self {
            Self::F64 => self.round(x.mul_add(y, z)),
            Self::F32 => self.round((x as f32).mul_add(y as f32, z as f32).into()),
            _ if !sum.is_finite() || (sum - z == x * y && sum - x * y == z) => self.round(sum),
            Self::F16 => soft::<Half>([a, b, c]),
            Self::Bf16 => soft::<BFloat>([a, b, c]),
        }
    }
}

#[cfg(test)]
mod tests {
    use rustc_apfloat::ieee::Double;
    use rustc_apfloat::{Float, FloatConvert};

    use super::{BFloat, Format, Half};
    use crate::interp::hash::mix;

    fn agrees_with<F: Float + FloatConvert<Double>>(format: Format)
    where
        Double: FloatConvert<F>,
    {
        let plain = |float: F| if float.is_nan() { format.quiet_nan() } else { float.to_bits() as u64 };
        for bits in (0..=0xFFFF).filter(|&bits| !format.is_nan(bits)) {
            let wide: Double = F::from_bits(bits.into()).convert(&mut false).value;
            assert_eq!(u128::from(format.value(bits).to_bits()), wide.to_bits());
            let midpoint = f64::midpoint(format.value(bits), format.value(bits + 1));
            for value in [midpoint, midpoint.next_up(), midpoint.next_down(), f64::from_bits(mix(bits))] {
                let narrow = Double::from_bits(value.to_bits().into()).convert(&mut false).value;
                assert_eq!(format.round(value), plain(narrow), "{value:e}");
            }
            let operands = [bits, mix(bits) >> 48, mix(bits) & 0xFFFF];
            let [a, b, c] = operands.map(|bits| F::from_bits(bits.into()));
            assert_eq!(format.fused(operands), plain(a.mul_add(b, c).value), "{operands:x?}");
        }
    }

    #[test]
    fn sixteen_bit_formats_agree_with_software_floats() {
        agrees_with::<Half>(Format::F16);
        agrees_with::<BFloat>(Format::Bf16);
    }
}
