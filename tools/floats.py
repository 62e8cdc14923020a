"""IEEE 754 numbers of 16, 32 and 64 bits, rounded to nearest even."""

from __future__ import annotations

import functools
import math
import struct
from dataclasses import dataclass
from fractions import Fraction

FRACTION_BITS = {16: 10, 32: 23, 64: 52}
CODES = {16: "<e", 32: "<f", 64: "<d"}


@dataclass(frozen=True, slots=True)
class Float:
    """Of a NaN it keeps whether it signals, and no payload."""

    width: int
    value: float
    signals: bool = False

    @staticmethod
    def from_bits(width: int, bits: int) -> Float:
        (value,) = struct.unpack(CODES[width], (bits % (1 << width)).to_bytes(width // 8, "little"))
        return Float(width, value, math.isnan(value) and not bits >> FRACTION_BITS[width] - 1 & 1)

    @staticmethod
    def rounded(width: int, exact: float | Fraction) -> Float:
        try:
            if isinstance(exact, Fraction):
                # Going by way of 64 bits would round twice.
                exponent = max(math.frexp(exact)[1] - 1, 1 - bias(width))
                unit = Fraction(2) ** (exponent - FRACTION_BITS[width])
                exact = math.copysign(round(exact / unit) * unit, exact)
            return Float(width, struct.unpack(CODES[width], struct.pack(CODES[width], float(exact)))[0])
        except OverflowError:
            return Float(width, math.inf if exact > 0 else -math.inf)

    def bits(self) -> int:
        return int.from_bytes(struct.pack(CODES[self.width], self.value), "little")

    def is_nan(self) -> bool:
        return math.isnan(self.value)

    def is_negative(self) -> bool:
        return math.copysign(1, self.value) < 0

    def exponent(self) -> int:
        """The biased field."""
        return self.bits() % (1 << self.width - 1) >> FRACTION_BITS[self.width]

    def is_denormal(self) -> bool:
        return self.value != 0 and self.exponent() == 0


def bias(width: int) -> int:
    return (1 << width - FRACTION_BITS[width] - 2) - 1


def fma(a: Float, b: Float, c: Float) -> Float:
    if not (math.isfinite(a.value) and math.isfinite(b.value)):
        return Float(a.width, a.value * b.value + c.value)
    if not math.isfinite(c.value):
        return Float(a.width, c.value)
    exact = Fraction(a.value) * Fraction(b.value) + Fraction(c.value)
    # A Fraction has no negative zero.
    return Float.rounded(a.width, exact or a.value * b.value + c.value)


@functools.cache
def edges(width: int) -> list[int]:
    """Zeros, denormals, infinities and NaNs, and numbers at which rounding or conversion turns."""
    fraction, sign = 1 << FRACTION_BITS[width], 1 << width - 1
    numbers = [Float.rounded(width, value).bits() for value in (0.5, 1, 1.5, 2.5, 3, 255, 2.0**15, 2.0**31, 2.0**32)]
    infinity = sign - fraction
    magnitudes = [0, 0, 0, 1, fraction - 1, fraction, infinity - 1, infinity, infinity + 1, infinity + fraction // 2]
    return [bits | high for bits in [*magnitudes, *numbers, numbers[0] - 1, numbers[1] + 1] for high in (0, sign)]
