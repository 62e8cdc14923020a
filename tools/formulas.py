"""Evaluates the formulas of `meanings.yaml`, as docs/reference/targets.md defines them."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import Any

from floats import Float, fma
from pseudocode import Unsupported, apply


class Unspecified(Exception):
    """Formulas leave open how a minimum or a maximum treats NaNs and the two zeros."""


def on_floats(operation: Callable[..., Float]) -> Callable[..., int]:
    return lambda width, *operands: operation(*(Float.from_bits(width, bits) for bits in operands)).bits()


def ranked(rank: int, *operands: Float) -> Float:
    if any(x.is_nan() for x in operands) or sum(x.value == 0 for x in operands) > 1:
        raise Unspecified
    return sorted(operands, key=lambda x: x.value)[rank]


def signed(value: int, bits: int) -> int:
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1) if bits else 0


def permuted(high: int, low: int, selectors: int) -> int:
    data = (high << 32 | low).to_bytes(8, "little")
    choices = [*data, *(255 * (byte >> 7) for byte in data[1::2]), 0, 255]
    return int.from_bytes(bytes(choices[min(selector, 13)] for selector in selectors.to_bytes(4, "little")), "little")


# Each takes the width first. Operands are unsigned, and a result is cut to the width.
OPERATIONS: dict[str, Callable[..., int]] = {
    "not": lambda w, x: ~x,
    "reverse": lambda w, x: int(f"{x:0{w}b}"[::-1], 2),
    "popcount": lambda w, x: x.bit_count(),
    "and": lambda w, x, y: x & y,
    "or": lambda w, x, y: x | y,
    "xor": lambda w, x, y: x ^ y,
    "add": lambda w, x, y: x + y,
    "sub": lambda w, x, y: x - y,
    "mul": lambda w, x, y: x * y,
    "mulhiu": lambda w, x, y: x * y >> w,
    "mulhii": lambda w, x, y: signed(x, w) * signed(y, w) >> w,
    "minu": lambda w, x, y: min(x, y),
    "maxu": lambda w, x, y: max(x, y),
    "mini": lambda w, x, y: min(signed(x, w), signed(y, w)),
    "maxi": lambda w, x, y: max(signed(x, w), signed(y, w)),
    "shl": lambda w, x, y: x << y % w,
    "lshr": lambda w, x, y: x >> y % w,
    "ashr": lambda w, x, y: signed(x, w) >> y % w,
    "eq": lambda w, x, y: x == y,
    "ne": lambda w, x, y: x != y,
    "ltu": lambda w, x, y: x < y,
    "leu": lambda w, x, y: x <= y,
    "lti": lambda w, x, y: signed(x, w) < signed(y, w),
    "lei": lambda w, x, y: signed(x, w) <= signed(y, w),
    "zext": lambda w, x, n: x % (1 << min(n, w)),
    "sext": lambda w, x, n: signed(x, min(n, w)),
    "select": lambda w, c, x, y: x if c else y,
    "funnel": lambda w, x, y, n: (x << w | y) >> n % w,
    "dot4": lambda w, x, y, z: z + sum((x >> n & 255) * (y >> n & 255) for n in range(0, 32, 8)),
    "perm": lambda w, x, y, z: permuted(x, y, z),
    "fadd": on_floats(lambda x, y: apply("+", x, y)),
    "fsub": on_floats(lambda x, y: apply("-", x, y)),
    "fmul": on_floats(lambda x, y: apply("*", x, y)),
    "fma": on_floats(fma),
    "fmad": on_floats(lambda x, y, z: apply("+", apply("*", x, y), z)),
    "fmin": on_floats(lambda x, y: ranked(0, x, y)),
    "fmax": on_floats(lambda x, y: ranked(1, x, y)),
    "fmedian": on_floats(lambda x, y, z: ranked(1, x, y, z)),
}


@functools.cache
def parse(formula: str) -> Any:
    """A leaf is a string, and anything else a list of the operation and its operands."""
    stack: list[list[Any]] = [[]]
    for token in re.findall(r"[-\w.]+\(?|\)", formula):
        if token.endswith("("):
            stack.append([token[:-1]])
        else:
            term = stack.pop() if token == ")" else token
            stack[-1].append(term)
    return stack[0][0]


def evaluate(term: Any, width: int, leaves: dict[str, int]) -> int:
    if isinstance(term, str):
        return (leaves[term] if term in leaves else int(term)) % (1 << width)
    if term[0] not in OPERATIONS:
        raise Unsupported(f"the operation {term[0]}")
    return OPERATIONS[term[0]](width, *(evaluate(operand, width, leaves) for operand in term[1:])) % (1 << width)
