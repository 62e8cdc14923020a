#!/usr/bin/env python3
"""Compare mirfold with the pseudocode of AMD's ISA manuals, opcode by opcode, on edge values and random ones.

Three things are compared: the formulas of meanings.yaml, the interpreter, and what the fold makes of constant sources.
The pseudocode comes from PyPI's tinygrad package. The exit status is 1 if anything differs, or if more opcodes than
expected could not be compared. Arguments after `--` go to mirfold's fold.
"""

from __future__ import annotations

import argparse
import importlib
import math
import random
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

import floats
import formulas
from floats import Float
from opcode_tables import TABLES, Opcode, Slot, Subtarget, Tables
from pseudocode import WRITTEN, Manual, Unsupported

MANUALS = [("rdna3", "gfx1150"), ("rdna4", "gfx1200"), ("cdna", "gfx950")]
# For the opcodes that none of those CPUs has: older encodings of the same operations.
NEAREST_MANUALS = [("rdna3", "gfx1010"), ("cdna", "gfx600"), ("cdna", "gfx900")]
MOST_UNCOMPARED = 39
LANE = 21
# Opcodes without a meaning that the interpreter computes.
INTERPRETED = [
    "S_{BCNT1,FF1,FLBIT}_I32*",
    "S_BFE_{U,I}64",
    "S_ABSDIFF_I32",
    "S_BITSET{0,1}_B{32,64}",
    "S_PACK_HL_*",
    "S_CMP_*_F{16,32}",
    "S_CVT_{F32_?32,?32_F32}",
    "S_{ADD,SUB,MUL,FMAC,FMAAK,FMAMK,MIN,MAX,MINIMUM,MAXIMUM,CEIL,FLOOR,TRUNC,RNDNE}_F{16,32}",
    "V_CMP_*_{F16,F32,F64,I16,U16}{,_fake16}_e64",
    "V_CVT_{I,U}{16,32}_F{16,32,64}_e64",
    "V_CVT_F16_{I,U}16_e64",
    "V_{ADD,SUB,MUL_LO,MAD,MIN,MAX,MIN3,MAX3,MED3,LSHLREV,LSHRREV,ASHRREV}_{B,I,U}16{,_fake16}_e64",
    "V_MAD_{I,U}32_?16_e64",
    "V_PK_{ADD,SUB,MUL_LO,MAD,MIN,MAX,LSHLREV,LSHRREV,ASHRREV}_{B,I,U}16",
    "V_PK_{ADD,MUL,FMA}_F32",
    "V_{ADD,SUB}_I32_e64",
    "V_{MINIMUM,MAXIMUM,MINMAX,MAXMIN}_{F,I,U}{32,64}_e64",
    "V_{MIN3,MAX3,MED3}_F16{,_fake16}_e64",
    "V_FMA{AK,MK}_F32",
    "V_{FFBH,FFBL,ALIGNBYTE}_?32_e64",
    "V_DOT{4,8}{,C}_{I,U}32_*{4,8}{,_e32,_e64}",
    "V_CVT_F16_I16_{t16,fake16}_e64",
    "V_MBCNT_*_e64",
    "V_MUL_HI_?32_?24_e64",
    "V_FREXP_EXP_I32_F{32,64}_e64",
    "V_PACK_B32_F16_e64",
    "V_LSHL_ADD_U64_e64",
]
# The pseudocode doesn't settle the last bits of these, so only the type of their result is compared.
NOT_COMPUTED = r".*_(RCP|RSQ|SQRT|LOG|EXP|SIN|COS|DIV_FIXUP|DIV_FMAS)_F.*"

# From LLVM's names to those of the later manuals. Each is tried only while the manual lacks the name.
RENAMES = [
    (r"(_(e32|e64|t16|fake16|opsel|gfx9|gfx11|pseudo|IMM|PSEUDO))+$", ""),
    (r"^AV_MOV|^V_ACCVGPR_(READ|WRITE|MOV)", "V_MOV"),
    (r"N2_", "_NOT1_"),
    (r"^V_(ADD|SUB|SUBREV)_(?=[IU])|^S_(ADD|SUB)_(?=U64)", r"\g<0>NC_"),
    (r"^S_(ADD|SUB)_(?=.32)", r"\g<0>CO_"),
    (r"^V_(ADDC|SUBB|SUBBREV)_", r"\g<0>CO_"),
    (r"^(._)(?:(ADD)C|(SUB)B)(REV)?_(CO_)?", r"\1\2\3\4_CO_CI_"),
    (r"^V_MAD_(?=.64)", r"\g<0>CO_"),
    (r"_(MIN|MAX|MED|MINMAX|MAXMIN)3?_(?=F)", r"\g<0>NUM_"),
    (r"_(FF1|FFBL)_(I32_)?", "_CTZ_I32_"),
    (r"_(FLBIT_I32_B|FFBH_U)", "_CLZ_I32_U"),
    (r"_(FLBIT|FFBH)_I32", "_CLS_I32"),
    (r"_TRU_", "_T_"),
]


@dataclass
class Case:
    """Values for the sources, in order, and for the flag that comes in."""

    sources: list[int]
    flag: int
    is_ieee: bool
    floats: list[Float]
    signs: int
    """Bit N says that source N is signed, for the opcodes that leave that to a modifier."""


@dataclass
class Outcome:
    value: int | None = None
    written: int = 0
    flag: int | None = None
    taken: int | None = None


def has_denormal_step(case: Case) -> bool:
    a, b, c = case.floats[:3]
    product = Float.rounded(a.width, a.value * b.value)
    return any(x.is_denormal() for x in (a, b, c, product, Float.rounded(a.width, product.value + c.value)))


def is_inexact_power(case: Case) -> bool:
    width = case.floats[0].width
    return abs(formulas.signed(case.sources[1], min(width, 32))) > floats.bias(width)


def is_misrounded(case: Case) -> bool:
    x = case.floats[0]
    if not math.isfinite(x.value):
        return False
    return -0.5 <= x.value <= 0 or Float.rounded(x.width, x.value + 0.5).value != Fraction(x.value) + Fraction(1, 2)


def has_both_zeros(case: Case) -> bool:
    return len({x.is_negative() for x in case.floats if x.value == 0}) == 2


# Where a manual's pseudocode is known not to be what the hardware does. These cases are left out.
ERRATA: list[tuple[str, Callable[[Case], bool], str]] = [
    (r".* V_MA[CD](_MIX)?_F.*", has_denormal_step, "it does not flush denormals"),
    (r".* V_LDEXP_.*", is_inexact_power, "the power of two overflows before the product is taken"),
    (r".* ._RNDNE_.*", is_misrounded, "adding 0.5 rounds, and loses the sign of a zero"),
    (r".* V_FRACT_.*", lambda case: -(2**-10) < case.floats[0].value < 0, "it rounds up to 1"),
    (r".* V_FREXP_EXP_.*", lambda case: case.floats[0].exponent() == 0, "it takes zeros and denormals as normal"),
    (r"cdna V_(PK_)?(MIN|MAX|MED).*_F.*", has_both_zeros, "it tells -0 from +0 with ==, which takes them as equal"),
]


def sources_of(opcode: Opcode) -> list[Slot]:
    is_source = (slot.name in ("src0", "src1", "src2") or slot.is_tied for slot in opcode.slots)
    return [slot for slot, wanted in zip(opcode.slots, is_source, strict=True) if wanted and not is_mask(opcode, slot)]


def is_mask(opcode: Opcode, slot: Slot) -> bool:
    """Whether it holds the flag of each lane."""
    return "vector" in opcode.flags and slot.is_scalar and slot.bits > 0 and slot.name in ("sdst", "src2")


def source_bits(slot: Slot) -> int:
    """A 16-bit operation gets noise in the other half of its register."""
    return 16 if slot.takes == "field" else 64 if slot.type.endswith("64") else max(slot.bits, 32)


def draw(name: str, widths: list[int], rng: random.Random) -> Case:
    # The last type in a name is that of the sources.
    found = re.search(r"_F(16|32|64)$", name)
    float_bits = int(found[1]) if found else 0

    def number(bits: int) -> int:
        if bits == float_bits and rng.random() < 0.85:
            return rng.choice([rng.choice(floats.edges(bits)), Float.rounded(bits, rng.uniform(-9, 9)).bits()])
        if bits > 16 and (float_bits and bits > float_bits or rng.random() < (0.6 if name.endswith("16") else 0.1)):
            return number(bits // 2) << bits // 2 | number(bits // 2)
        corner = 1 << rng.choice([0, 5, 6, 7, 8, 15, 16, 23, 24, 31, 32, bits - 1, bits - 1, bits, bits])
        return rng.choice([corner + rng.randint(-1, 1), rng.randint(-17, 65), rng.getrandbits(bits)]) % (1 << bits)

    sources: list[int] = []
    for bits in widths:
        near = rng.choice(sources or [0])
        near = rng.choice([near, near, near + 1, ~near, -near, near ^ 1 << (float_bits or bits) - 1])
        sources.append(near % (1 << bits) if rng.random() < 0.25 else number(bits))
    if name == "V_READLANE_B32":
        sources[1] = LANE  # No other lane has a value.
    shifts = [0, float_bits] if "_PK_" in name else [0]
    as_floats = [Float.from_bits(float_bits, source >> shift) for shift in shifts for source in sources if float_bits]
    return Case(sources, rng.getrandbits(1), rng.random() < 0.5, as_floats, rng.getrandbits(2) * ("_IU" in name))


def by_manual(manual: Manual, name: str, opcode: Opcode, wave_size: int, case: Case) -> Outcome:
    variables: dict[str, Any] = {"SCC": case.flag, "VCC": -case.flag, "VCCZ": 1 - case.flag, "IEEE": case.is_ieee}
    variables |= {"laneId": LANE, "EXEC": 1 << LANE, "EXEC_LO": 1 << LANE, "WAVE32": wave_size == 32}
    variables |= {"WAVE64": wave_size == 64, "PC": 0, "SIMM16": 1, "OPSEL": 0, "OPSEL_HI": 0, "D0": 0}
    variables["NEG"] = case.signs
    variables |= {"INF": Float(64, math.inf), "S": dict(enumerate(case.sources)), "SRC0": 0}
    variables["VGPR"] = dict.fromkeys(range(wave_size), variables["S"])
    names = iter(["S0", "S1", "S2"])
    for slot, value in zip(sources_of(opcode), case.sources, strict=True):
        variables[
            "D0" if slot.is_tied else {"embedded": "SIMM32", "field": "SIMM16"}.get(slot.takes) or next(names)
        ] = value
    manual.run(name, variables)
    if "branch" in opcode.flags:
        return Outcome(taken=int(variables["PC"] != 4))
    if name.startswith("V_CMP"):
        return Outcome(flag=variables["D0"] >> LANE & 1)
    outcome = Outcome()
    if result := next((slot for slot in opcode.slots if slot.is_def), None):
        outcome.value, outcome.written = variables["D0"], variables[WRITTEN] % (1 << result.bits)
    if "scc" in opcode.writes:
        outcome.flag = int(variables["SCC"])
    elif "vcc" in opcode.writes or any(slot.is_def and is_mask(opcode, slot) for slot in opcode.slots):
        outcome.flag = variables.get("D1", variables["VCC"] >> LANE) & 1
    return outcome


def by_meaning(meaning: dict[str, Any], opcode: Opcode, case: Case) -> Outcome:
    """Only the parts that the meaning gives."""
    slots, names = sources_of(opcode), {"src0": "a", "src1": "b", "src2": "c"}
    leaves = {names.get(slot.name, slot.name): value for slot, value in zip(slots, case.sources, strict=True)}
    if "float" in meaning:
        return Outcome(float_value(meaning, leaves))
    results = [slot.bits for slot in opcode.slots if slot.is_def and "value" in meaning]
    width = (results or [max(map(source_bits, slots), default=32)])[0]
    outcome, leaves["flag"] = Outcome(leaves["a"] if meaning.get("lane_read") else None), case.flag
    for key in ("value", "flag", "taken"):
        if key in meaning:
            leaves["value"] = formulas.evaluate(formulas.parse(str(meaning[key])), width, leaves)
            setattr(outcome, key, leaves["value"])
    return outcome


def is_within(bounds: list[int], case: Case, outcome: Outcome) -> bool:
    """Whether what an opcode has added to its last source lies between the bounds."""
    return bounds[0] <= formulas.signed((outcome.value or 0) - case.sources[-1], 32) <= bounds[1]


def float_value(meaning: dict[str, Any], leaves: dict[str, int]) -> int | None:
    result, operation = meaning["float"]["result"], meaning["float"].get("op")
    if not (formula := f"f{operation}({', '.join(leaves)})" if operation else meaning.get("value")):
        return None
    width, value = int(result[-2:]), 0
    for shift in [0, width] if result.startswith("v2") else [0]:
        elements = {name: bits >> shift for name, bits in leaves.items()}
        try:
            value |= formulas.evaluate(formulas.parse(formula), width, elements) << shift
        except formulas.Unspecified:
            return None
    return value


def float_result(text: str) -> str:
    """The type of the float that the pseudocode stores, as meanings spell it."""
    stores = re.findall(r"\b(?:D0|tmp)(\[\d+ : \d+\])?\.(b?f\d+) [=}]", text)
    is_packed = len({bounds for bounds, _ in stores if bounds}) == 2
    return ("v2" * is_packed + stores[-1][1]) if stores else ""


@dataclass
class Subject:
    """An opcode, with its cases and the outcomes that a manual gives them."""

    opcode: Opcode
    result_type: str
    cases: list[tuple[Case, Outcome]]

    def agrees(self, expected: Outcome, found: Outcome) -> bool:
        if any(
            ours not in (None, theirs) for ours, theirs in [(found.flag, expected.flag), (found.taken, expected.taken)]
        ):
            return False
        if found.value is None or expected.value is None:
            return found.value is None
        width = int(self.result_type[-2:] or 64)
        for shift in range(0, expected.written.bit_length(), width):
            parts = [(value & expected.written) >> shift & (1 << width) - 1 for value in (expected.value, found.value)]
            if parts[0] != parts[1] and not (
                self.result_type and all(Float.from_bits(width, p).is_nan() for p in parts)
            ):
                return False
        return True


@dataclass
class Program:
    """A function that shows the results of many cases."""

    subtarget: Subtarget
    is_ieee: bool
    lines: list[str] = field(default_factory=list)
    cases: list[tuple[Subject, Case, Outcome]] = field(default_factory=list)
    shown: list[str] = field(default_factory=list)
    blocks: int = 1

    def move(self, slot: Slot, value: int) -> str:
        if not slot.bits or slot.takes == "embedded":
            return str(formulas.signed(value, source_bits(slot)))
        register, bits = f"%s{len(self.lines)}", max(slot.bits, 32)
        move = {(True, 32): "sreg_32 = S_MOV_B32 {}", (True, 64): "sreg_64 = S_MOV_B64_IMM_PSEUDO {}",
                (False, 32): "vgpr_32 = V_MOV_B32_e32 {}, implicit $exec",
                (False, 64): "vreg_64_align2 = V_MOV_B64_PSEUDO {}, implicit $exec"}[slot.is_scalar, bits]  # fmt: skip
        self.lines.append(f"{register}:{move.format(formulas.signed(value, bits))}")
        return register + ".lo16" * (slot.bits == 16)

    def add(self, subject: Subject, case: Case, expected: Outcome) -> None:
        opcode, number, wave = subject.opcode, len(self.cases), self.subtarget.wave_size
        self.cases.append((subject, case, expected))
        operands = {slot.name: self.move(slot, x) for slot, x in zip(sources_of(opcode), case.sources, strict=True)}
        for slot in opcode.slots:
            if slot.is_def:
                operands[slot.name] = f"%{'flag' if is_mask(opcode, slot) else 'value'}{number}:{slot.register_class()}"
            elif is_mask(opcode, slot):
                operands[slot.name] = self.move(slot, -case.flag)
            elif slot.name.endswith("_modifiers") and opcode.name.startswith("V_PK_"):
                operands[slot.name] = "8"  # The high element reads the high half.
            elif slot.name.endswith("_modifiers") and "_IU" in opcode.name:
                operands[slot.name] = str(8 | case.signs >> int(slot.name[3]) & 1)
        if "scc" in opcode.reads:
            self.lines.append(f"S_CMP_EQ_U32 {case.flag}, 1, implicit-def $scc")
        if "vcc" in opcode.reads:
            self.lines.append(f"${self.subtarget.carry} = S_MOV_B{wave} {-case.flag}")
        if "branch" in opcode.flags:
            self.branch(opcode, number)
        else:
            self.lines.append(opcode.spell(operands))
        if "scc" in opcode.writes:
            self.lines.append(f"%flag{number}:sreg_32 = S_CSELECT_B32 -1, 0, implicit $scc")
        if "vcc" in opcode.writes:
            self.lines.append(f"%flag{number}:sreg_{wave} = COPY ${self.subtarget.carry}")
        self.shown += [f"%{key}{number}" for key in ("value", "flag", "taken") if getattr(expected, key) is not None]

    def branch(self, opcode: Opcode, number: int) -> None:
        start, skipped, join = self.blocks - 1, self.blocks, self.blocks + 1
        self.blocks += 2
        self.lines += [
            f"%yes{number}:sreg_32 = S_MOV_B32 1",
            opcode.spell({opcode.slots[0].name: f"%bb.{join}"}),
            f"bb.{skipped}:",
            f"%no{number}:sreg_32 = S_MOV_B32 0",
            f"bb.{join}:",
            f"%taken{number}:sreg_32 = PHI %yes{number}, %bb.{start}, %no{number}, %bb.{skipped}",
        ]

    def text(self) -> str:
        head = f"name: cases\nmachineFunctionInfo:\n  mode: {{ ieee: {str(self.is_ieee).lower()} }}\nbody: |\n  bb.0:\n"
        shows = (", implicit ".join(["S_NOP 0", *self.shown[at : at + 100]]) for at in range(0, len(self.shown), 100))
        return head + "".join(f"    {line}\n" for line in [*self.lines, *shows, "S_ENDPGM 0"])

    def outcomes(self, listing: str) -> Iterator[Outcome]:
        # By position and not by name, since the fold lets one register stand for all equal cases.
        operands: list[list[str]] = []
        for index, digits in re.findall(r"^  %\w+(?:\[(\d)\])? = 0x(\S+)$", listing, re.MULTILINE):
            if index in ("", "0"):
                operands.append([])
            operands[-1].insert(0, digits)
        words = dict(zip(self.shown, operands, strict=True))
        for number, (_, _, expected) in enumerate(self.cases):
            outcome = Outcome()
            for key, shift, mask in [("value", 0, expected.written), ("flag", LANE, 1), ("taken", 0, 1)]:
                if (wanted := getattr(expected, key)) is not None:
                    digits = "".join(words[f"%{key}{number}"])
                    low, high = (int(digits.replace("?", digit), 16) >> shift & mask for digit in "0f")
                    setattr(outcome, key, low if low == high else ~wanted)  # An undefined bit is a wrong one.
            yield outcome


def run(command: list[str], text: str) -> str:
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(command)}: {done.stderr}")
    return done.stdout


class Comparison:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.tables = options, Tables(options.tables)
        # The others describe loads, control flow and moves between lanes, which one lane's pseudocode cannot show.
        entries = [it for it in self.tables.entries("meanings") if it.keys() - {"opcodes", "range", "primitive"}]
        self.meanings = {name: entry for entry in entries for name in self.tables.select(entry["opcodes"])}
        names = [*self.meanings, *self.tables.select(INTERPRETED)]
        self.names = [name for name in dict.fromkeys(names) if re.fullmatch(options.opcodes, name)]
        self.obstacles = dict.fromkeys(self.names, "no manual has it")
        self.compared: set[str] = set()
        self.typed: set[str] = set()
        self.differences: dict[tuple[str, str], str] = {}
        self.case_count = 0

    def uncompared(self) -> list[str]:
        return [name for name in self.names if name not in self.compared and name not in self.typed]

    def judge(self, judged: str, place: str, subject: Subject, case: Case, expected: Outcome, found: Outcome) -> None:
        if not subject.agrees(expected, found):
            sources = ", ".join(map(hex, case.sources))
            parts = [(key, getattr(found, key), getattr(expected, key)) for key in ("value", "flag", "taken")]
            shown = "; ".join(f"{key} {a:#x}, not {b or 0:#x}" for key, a, b in parts if a not in (None, b))
            message = f"{place}: ({sources}) with flag {case.flag} and IEEE {case.is_ieee:d} has {shown}"
            self.differences.setdefault((subject.opcode.name, judged), message)

    def subject(self, family: str, manual: Manual, subtarget: Subtarget, opcode: Opcode) -> Subject | None:
        """Compares the opcode's meaning, and gives what is left for mirfold to run."""
        name, meaning = opcode.name, self.meanings.get(opcode.name, {})
        for pattern, replacement in RENAMES:
            name = name if name in manual.texts else re.sub(pattern, replacement, name)
        if name not in manual.texts:
            return None
        subject = Subject(opcode, float_result(manual.texts[name]), [])
        if (claimed := meaning.get("float", {}).get("result", subject.result_type)) != subject.result_type:
            self.differences[opcode.name, "the meaning"] = f"{subtarget.name}: {claimed}, not {subject.result_type}"
        if re.fullmatch(NOT_COMPUTED, name):
            self.typed.add(opcode.name)
            return None
        rng = random.Random(f"{self.options.seed} {subtarget.name} {opcode.name}")
        errata = [applies for pattern, applies, _ in ERRATA if re.fullmatch(pattern, f"{family} {name}")]
        widths = [source_bits(slot) for slot in sources_of(opcode)]
        try:
            for _ in range(self.options.cases if widths else 8):
                case = draw(name, widths, rng)
                case.is_ieee &= "gfx12-insts" not in subtarget.features
                if not any(applies(case) for applies in errata):
                    expected = by_manual(manual, name, opcode, subtarget.wave_size, case)
                    # The tables, and not the manuals, say which opcodes clear the other half.
                    expected.written &= 0xFFFF if subject.result_type == "f16" else -1
                    subject.cases.append((case, expected))
            for case, expected in subject.cases if meaning else []:
                self.judge("the meaning", subtarget.name, subject, case, expected, by_meaning(meaning, opcode, case))
                if "adds" in meaning and not is_within(meaning["adds"], case, expected):
                    self.differences[opcode.name, "the meaning"] = f"{subtarget.name}: {case.sources} add too much"
            self.compared.add(opcode.name)
        except Unsupported as error:
            self.obstacles[opcode.name] = f"the evaluator lacks {error}"
        return subject

    def with_manual(self, family: str, cpu: str, names: list[str]) -> None:
        subtarget = Subtarget(self.tables, cpu)
        texts = importlib.import_module(f"tinygrad.runtime.autogen.amd.{family}.str_pcode").PCODE
        manual = Manual({re.sub("_E(32|64)$", "", opcode.name): text for opcode, text in texts.items()})
        programs = [Program(subtarget, is_ieee) for is_ieee in (False, True)]
        for opcode in subtarget.opcodes(names):
            if subject := self.subject(family, manual, subtarget, opcode):
                for case, expected in subject.cases:
                    programs[case.is_ieee].add(subject, case, expected)
        mirfold, arguments = self.options.mirfold, subtarget.arguments
        for program in (program for program in programs if program.cases):
            self.case_count += len(program.cases)
            folded = run([mirfold, *arguments, *self.options.fold_arguments], program.text())
            for judged, text in [("the interpreter", program.text()), ("the fold", folded)]:
                listing = run([mirfold, "run", *arguments, f"--exec={1 << LANE}", "-"], text)
                for (subject, case, expected), found in zip(program.cases, program.outcomes(listing), strict=True):
                    self.judge(judged, subtarget.name, subject, case, expected, found)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mirfold")
    parser.add_argument("fold_arguments", nargs="*")
    parser.add_argument("--opcodes", default=".*", metavar="REGEX")
    parser.add_argument("--cases", type=int, default=24, help="for each opcode and manual")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tables", type=Path, default=TABLES, metavar="DIR", help="where the meanings are read from")
    parser.add_argument("--verbose", action="store_true", help="list what could not be compared")
    options = parser.parse_intermixed_args()
    comparison = Comparison(options)
    for family, cpu in MANUALS:
        comparison.with_manual(family, cpu, comparison.names)
    for family, cpu in NEAREST_MANUALS:
        comparison.with_manual(family, cpu, comparison.uncompared())
    for (name, judged), message in comparison.differences.items():
        print(f"{name}: {judged} differs on {message}")
    uncompared = [name for name in comparison.uncompared() if name in comparison.meanings]
    has_grown = len(uncompared) > MOST_UNCOMPARED
    for name in uncompared if options.verbose or has_grown else []:
        print(f"{name}: {comparison.obstacles[name]}")
    print(
        f"{len(comparison.compared)} opcodes in {comparison.case_count} cases: {len(comparison.differences)} differences"
    )
    print(f"{len(comparison.typed)} more were compared only by the type of their result")
    print(f"{len(uncompared)} opcodes with a meaning could not be compared; at most {MOST_UNCOMPARED} are expected")
    return int(bool(comparison.differences) or has_grown or not comparison.compared)


if __name__ == "__main__":
    sys.exit(main())
