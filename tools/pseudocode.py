"""Evaluates the pseudocode in which AMD's ISA manuals define arithmetic instructions.

Integers are unbounded until they are cast or stored. Floats are rounded after each operation.
"""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from floats import Float, fma

Variables = dict[str, Any]
Code = Callable[[Variables], Any]

WRITTEN = "written bits"  # The variable that says which bits of the result, D0, were stored.
TOKEN = re.compile(r"\d+'[A-Z]\b|(?:\d+')?(?:0x[\da-f]+|\d+(?:\.\d+)?)[ULF]*|\w+|\*\*|<<|>>|&&|\|\||[-+<>=!]=|<>|\S")
PRECEDENCE = [["||"], ["&&"], ["|"], ["^"], ["&"], ["==", "!=", "<>"], ["<", "<=", ">", ">="], ["<<", ">>"]]
PRECEDENCE += [["+", "-"], ["*"], ["**"]]
OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "|": operator.or_, "^": operator.xor, "&": operator.and_, "<<": operator.lshift, ">>": operator.rshift,
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "+": operator.add, "-": operator.sub, "*": operator.mul,
    "**": lambda a, b: a**b if b < 1024 else math.inf,
    "<>": lambda a, b: a < b or a > b,
    "||": lambda a, b: bool(a or b),
    "&&": lambda a, b: bool(a and b),
}  # fmt: skip


class Unsupported(Exception):
    """The text uses something that this evaluator lacks."""


class Exit(Exception):
    """A `break`, or a `return` with its value."""


class Sized(int):
    """An integer whose width is known, as a part of a concatenation needs it."""

    width: int


def cast(value: Any, kind: str, width: int) -> Any:
    """Converts a number to the kind `u`, `i`, `b` or `f`."""
    if kind == "f":
        number = plain(value)
        return Float(width, number, value.signals) if math.isnan(number) else Float.rounded(width, number)
    bits = raw(value) % (1 << width)
    result = Sized(bits - (bits >> width - 1 << width) if kind == "i" else bits)
    result.width = width
    return result


def view(value: Any, kind: str, width: int) -> Any:
    """Reads a number's bits as that kind."""
    if kind != "f":
        return cast(value, kind, width)
    return value if isinstance(value, Float) and value.width == width else Float.from_bits(width, raw(value))


def plain(value: Any) -> Any:
    return value.value if isinstance(value, Float) else value


def raw(value: Any) -> int:
    return value.bits() if isinstance(value, Float) else int(value)


def apply(symbol: str, a: Any, b: Any) -> Any:
    result = OPERATORS[symbol](plain(a), plain(b))
    if isinstance(result, float):
        return Float.rounded(max(value.width for value in (a, b) if isinstance(value, Float)), result)
    return result


def field(value: Any, high: int, low: int) -> Any:
    """Bounds in the other order reverse the bits."""
    if high < low:
        return cast(int(f"{field(value, low, high):0{low - high + 1}b}"[::-1], 2), "u", low - high + 1)
    return cast(raw(value) >> low, "u", high - low + 1)


def integral(function: Callable[[float], int]) -> Callable[[Float], Float]:
    return lambda x: Float(x.width, math.copysign(function(x.value), x.value)) if math.isfinite(x.value) else x


def convert(value: Any, kind: str, width: int) -> Any:
    """A float's conversion to an integer truncates and saturates, and makes 0 of a NaN."""
    if kind == "f" or not isinstance(value, Float):
        return cast(value, kind, width)
    least = -(1 << width - 1) if kind == "i" else 0
    return 0 if value.is_nan() else int(min(max(value.value, least), least + (1 << width) - 1))


BUILTINS: dict[str, Callable[..., Any]] = {
    "abs": lambda x: Float(x.width, abs(x.value)),
    "cvtToQuietNAN": lambda x: Float(x.width, x.value),
    "exponent": Float.exponent,
    "floor": integral(math.floor),
    "fma": fma,
    "fract": lambda x: apply("-", x, integral(math.floor)(x)),
    "isEven": lambda x: x.value % 2 == 0,
    "isNAN": Float.is_nan,
    "isQuietNAN": lambda x: x.is_nan() and not x.signals,
    "isSignalNAN": lambda x: x.signals,
    "mantissa": lambda x: Float(x.width, math.frexp(x.value)[0]),
    "s_ff1_i32_b32": lambda x: (x & -x).bit_length() - 1,
    "s_ff1_i32_b64": lambda x: (x & -x).bit_length() - 1,
    "sign": Float.is_negative,
    "signext": int,
    "signext_from_bit": lambda x, bits: cast(x, "i", bits) if bits else 0,
    "trunc": integral(math.trunc),
}


@dataclass
class Place:
    """A variable, and what selects a part of it: types such as `u32`, and the bounds in each pair of brackets."""

    name: str
    selectors: list[str | list[Code]]

    def load(self, variables: Variables) -> Any:
        if self.name not in variables:
            raise Unsupported(f"the variable {self.name}")
        return select(variables[self.name], self.selectors, variables)

    def store(self, variables: Variables, value: Any) -> None:
        whole, offset, width = variables.get(self.name, 0), 0, 0
        for selector in self.selectors:
            if isinstance(selector, str):
                width = int(selector[1:])
                value = cast(value, "f", width) if selector[0] == "f" else value
            elif isinstance(whole, dict):
                whole[selector[0](variables)] = value
                return
            else:
                high, low = selector[0](variables), selector[-1](variables)
                offset, width = offset + low, high - low + 1
        mask = (1 << width) - 1 << offset
        if self.name == "D0":
            variables[WRITTEN] = variables.get(WRITTEN, 0) | (mask or -1)
        variables[self.name] = raw(whole) & ~mask | raw(value) << offset & mask if width else value


def select(value: Any, selectors: list[str | list[Code]], variables: Variables) -> Any:
    for selector in selectors:
        if isinstance(selector, str):
            value = view(value, selector[0], int(selector[1:]))
        elif isinstance(value, dict):
            value = value[selector[0](variables)]
        else:
            value = field(value, selector[0](variables), selector[-1](variables))
    return value


class Manual:
    """The instructions of one manual, which may call each other."""

    def __init__(self, texts: dict[str, str]) -> None:
        self.texts, self.programs = texts, dict[str, Code]()

    def run(self, name: str, variables: Variables) -> Variables:
        if name not in self.programs:
            self.programs[name] = Parser(self, self.texts[name]).program()
        self.programs[name](variables)
        return variables

    def call(self, name: str, arguments: list[Any], variables: Variables) -> Any:
        if function := variables.get(name) or BUILTINS.get(name):
            return function(*arguments)
        if conversion := re.fullmatch(r"[iuf]\d+_to_([iuf])(\d+)", name):
            return convert(arguments[0], conversion[1], int(conversion[2]))
        if name.upper() not in self.texts:
            raise Unsupported(f"the function {name}")
        sources = {f"S{index}": argument for index, argument in enumerate(arguments)}
        kind = name.rsplit("_")[-1]
        return view(self.run(name.upper(), variables | sources)["D0"], kind[0], int(kind[1:]))


class Parser:
    """Turns text into closures. A statement ends where its last expression does, so semicolons don't matter."""

    def __init__(self, manual: Manual, text: str) -> None:
        text = re.sub(r"//.*|;|^TRAPSTS.*", "", text, flags=re.MULTILINE).replace("WAVE_MODE.IEEE", "IEEE")
        self.manual, self.tokens = manual, ["", *reversed(TOKEN.findall(text))]

    def accept(self, *tokens: str) -> str:
        return self.tokens.pop() if self.tokens[-1] in tokens else ""

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise Unsupported(f"`{self.tokens[-1]}` in place of `{token}`")

    def next(self) -> str:
        if not self.tokens[-1]:
            raise Unsupported("a text that ends early")
        return self.tokens.pop()

    def listed(self, item: Callable[[], Any], separator: str, end: str) -> list[Any]:
        items = [item()]
        while self.accept(separator):
            items.append(item())
        self.expect(end)
        return items

    def program(self) -> Code:
        code = self.block()
        if self.tokens[-1]:
            raise Unsupported(f"a stray `{self.tokens[-1]}`")
        return code

    def block(self) -> Code:
        statements = []
        while self.tokens[-1] not in ("", ")", "elsif", "else", "endif", "endfor"):
            statements.append(self.statement())
        return lambda variables: [statement(variables) for statement in statements]

    def statement(self) -> Code:
        keywords = {"if": self.conditional, "for": self.loop, "declare": self.declaration}
        if keyword := self.accept(*keywords):
            return keywords[keyword]()
        if keyword := self.accept("break", "return"):
            return self.exit(self.expression() if keyword == "return" else lambda _: None)
        places = self.listed(self.place, ",", "}") if self.accept("{") else [self.place()]
        if symbol := self.accept("+=", "-="):
            place, change = places[0], self.expression()
            return lambda v: place.store(v, apply(symbol[0], place.load(v), change(v)))
        self.expect("=")
        value = self.expression()

        def assign(variables: Variables) -> None:
            rest = value(variables)
            for place in places[:0:-1]:
                place.store(variables, rest)
                rest >>= place.load(variables).width
            places[0].store(variables, rest)

        return assign

    def exit(self, value: Code) -> Code:
        def leave(variables: Variables) -> None:
            raise Exit(value(variables))

        return leave

    def conditional(self) -> Code:
        condition = self.expression()
        self.expect("then")
        taken = self.block()
        if self.accept("elsif"):
            other = self.conditional()
        else:
            self.accept("else")
            other = self.block()
            self.expect("endif")
        return lambda variables: (taken if condition(variables) else other)(variables)

    def loop(self) -> Code:
        name = self.next()
        self.expect("in")
        first, last = self.listed(self.expression, ":", "do")
        body = self.block()
        self.expect("endfor")

        def repeat(variables: Variables) -> None:
            for index in range(first(variables), last(variables) + 1):
                variables[name] = index
                if until_exit(body, variables):
                    break

        return repeat

    def declaration(self) -> Code:
        name = self.next()
        self.expect(":")
        self.next()
        is_array = bool(self.selectors())
        return lambda variables: variables.setdefault(name, {} if is_array else 0)

    def place(self) -> Place:
        return Place(self.next(), self.selectors())

    def selectors(self) -> list[str | list[Code]]:
        selectors: list[str | list[Code]] = []
        while opening := self.accept(".", "["):
            selectors.append(self.next() if opening == "." else self.listed(self.expression, ":", "]"))
            if opening == "." and not re.fullmatch(r"[uibf]\d+", str(selectors[-1])):
                raise Unsupported(f"the type {selectors[-1]}")
        return selectors

    def expression(self) -> Code:
        condition = self.binary(0)
        if not self.accept("?"):
            return condition
        first = self.expression()
        self.expect(":")
        second = self.expression()
        return lambda variables: (first if condition(variables) else second)(variables)

    def binary(self, level: int) -> Code:
        def joined(symbol: str, left: Code, right: Code) -> Code:
            return lambda variables: apply(symbol, left(variables), right(variables))

        if level == len(PRECEDENCE):
            return self.unary()
        code = self.binary(level + 1)
        while symbol := self.accept(*PRECEDENCE[level]):
            code = joined(symbol, code, self.binary(level + 1))
        return code

    def unary(self) -> Code:
        if symbol := self.accept("-", "+", "!", "~"):
            operand = self.unary()
            if symbol in "!~":
                return lambda variables: (operator.not_ if symbol == "!" else operator.inv)(operand(variables))
            return lambda variables: apply("*", operand(variables), int(f"{symbol}1"))
        if re.fullmatch(r"[A-Za-z]\w*", self.tokens[-1]) and self.tokens[-2] != "(":
            return self.place().load
        code, selectors = self.primary(), self.selectors()
        return lambda variables: select(code(variables), selectors, variables)

    def primary(self) -> Code:
        token = self.next()
        if token == "(":
            return self.listed(self.expression, ",", ")")[0]  # type: ignore[no-any-return]
        if token == "{":
            parts = self.listed(self.expression, ",", "}")
            return lambda variables: concatenate([part(variables) for part in parts])
        if found := re.fullmatch(r"(?:(\d+)')?(0x[\da-f]+|[\d.]+)([ULF]*)", token):
            width = int(found[1] or (32 if found[3] == "F" else 64))
            number = Float.rounded(width, float(found[2])) if "." in token else int(found[2], 0)
            number = cast(number, "u", width) if found[1] and "." not in token else number
            return lambda _: number
        self.expect("(")
        if token == "lambda":
            return self.function()
        arguments = self.listed(self.expression, ",", ")")
        if found := re.fullmatch(r"(\d+)'([UIBF])", token):
            kind, width = found[2].lower(), int(found[1])
            return lambda variables: cast(arguments[0](variables), kind, width)
        return lambda variables: self.manual.call(token, [argument(variables) for argument in arguments], variables)

    def function(self) -> Code:
        names = self.listed(self.next, ",", ")")
        self.expect("(")
        body = self.exit(self.expression()) if self.tokens[-1] == "(" else self.block()
        self.expect(")")
        return lambda variables: lambda *values: until_exit(body, variables | dict(zip(names, values, strict=True)))[0]


def until_exit(code: Code, variables: Variables) -> tuple[Any, ...]:
    """The value of the exit that ended the code, if one did."""
    try:
        code(variables)
    except Exit as exit:
        return exit.args
    return ()


def concatenate(parts: list[Any]) -> int:
    whole = 0
    for part in parts:
        whole = whole << part.width | raw(part) % (1 << part.width)
    return whole
