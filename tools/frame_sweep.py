#!/usr/bin/env python3
"""Check that llc's frame lowering keeps the meaning of each instruction that mirfold puts a frame index into.

Each case offers a frame index to one operand of one opcode. mirfold folds it and llc lowers it. The lowered code has to
assemble, and to compute what the case computes with the object's address in place of the frame index.
The exit status is 1 if a case fails. Arguments after `--` go to mirfold's fold.
"""

from __future__ import annotations

import argparse
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from opcode_tables import Opcode, Slot, Subtarget, Tables

SUBTARGETS = [
    "gfx600",
    "gfx700",
    "gfx803",
    "gfx900",
    "gfx900+enable-flat-scratch",
    "gfx90a",
    "gfx942",
    "gfx1010",
    "gfx1030+wavefrontsize64",
    "gfx1030+enable-flat-scratch",
    "gfx1100",
    "gfx1100+wavefrontsize64",
    "gfx1200",
    "gfx1250",
]
LLC = ["llc-22", "-mtriple=amdgcn-amd-amdhsa", "-x", "mir"]
# What runs between LLVM's two folds, and the pass that gives frame indexes a shared base register.
EARLY_PASSES = "localstackalloc,gcn-dpp-combine,si-load-store-opt,si-peephole-sdwa,machine-cse,si-shrink-instructions"
AFTER_LOWERING = "si-post-ra-bundler"
STACK_POINTER = 64  # Of a lane, in a callee.
OFFSETS = [0, 16, 64, 256, 8192, 70000]
INLINE, LITERALS = [0, 1, 4, 64, -1, -16], [65, 300, 0xFFFF, -300, 0x7FFFFFF0]
RESOURCE = "$sgpr0_sgpr1_sgpr2_sgpr3"
MOVES = ("S_MOV_B32", "V_MOV_B32_e32")
FUNCTION = """---
name: {name}
tracksRegLiveness: true
stack:
  - {{ id: 0, size: {size}, alignment: 4 }}
  - {{ id: 1, size: 16, alignment: 4 }}
machineFunctionInfo:
  isEntryFunction: {is_kernel}
  scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'
  frameOffsetReg: '$sgpr33'
  stackPtrOffsetReg: '$sgpr32'
  argumentInfo:
    privateSegmentBuffer: {{ reg: '$sgpr0_sgpr1_sgpr2_sgpr3' }}
    flatScratchInit: {{ reg: '$sgpr4_sgpr5' }}
    privateSegmentWaveByteOffset: {{ reg: '$sgpr6' }}
body: |
  bb.0:
    liveins: $vgpr0, $vgpr1, $sgpr8, $sgpr9, $sgpr10_sgpr11, $sgpr12_sgpr13_sgpr14_sgpr15
    S_SETPRIO 0
    {body}
...
"""


@dataclass
class Case:
    opcode: str
    is_kernel: bool
    has_early_passes: bool
    text: str


class Writer:
    """Writes one case, with random operands and flags around the frame index."""

    def __init__(self, subtarget: Subtarget, opcode: Opcode, offset: int, rng: random.Random) -> None:
        self.subtarget, self.opcode, self.rng = subtarget, opcode, rng
        self.mask_class = f"sreg_{subtarget.wave_size}"
        self.lines: list[str] = []
        self.shown: list[str] = []
        self.offset, self.index = offset, "%stack.1" if offset else "%stack.0"

    def define(self, register_class: str, text: str) -> str:
        register = f"%r{len(self.lines)}"
        self.lines.append(f"{register}:{register_class} = {text}")
        return register

    def move(self, slot: Slot, value: str | int) -> str:
        """A register for the slot, with the value in each of its words."""
        if slot.is_scalar or self.rng.random() < 0.5:
            word = self.define("sreg_32", f"S_MOV_B32 {value}")
        else:
            word = self.define("vgpr_32", f"V_MOV_B32_e32 {value}, implicit $exec")
        return self.spread(slot, word)

    def spread(self, slot: Slot, word: str) -> str:
        if slot.bits > 32:
            parts = ", ".join(f"{word}, %subreg.sub{index}" for index in range(slot.bits // 32))
            return self.define(slot.register_class(), f"REG_SEQUENCE {parts}")
        if slot.bits == 16 and not slot.is_scalar:
            word = self.define("vgpr_32", f"COPY {word}") + ".lo16"
        return self.define(slot.register_class(), f"COPY {word}")

    def neighbour(self, slot: Slot) -> str:
        rng = self.rng
        if slot.name == "srsrc":
            return rng.choice([RESOURCE] * 5 + ["$sgpr12_sgpr13_sgpr14_sgpr15"])
        if slot.name == "soffset" and slot.takes != "register" and rng.random() < 0.8:
            return rng.choice("00004")
        if slot.is_scalar and "vector" in self.opcode.flags and slot.name == "src2":
            return self.define(slot.register_class(), f"COPY {self.input_mask()}")
        match rng.choice(["inline", "literal", "scalar", "vector"] * 3 + ["index"]):
            case "inline":
                return self.move(slot, rng.choice(INLINE))
            case "literal":
                return self.move(slot, rng.choice([*LITERALS, -self.offset, -self.offset]))
            case "index":
                return self.move(slot, rng.choice(["%stack.0", self.index]))
            case "vector" if not slot.is_scalar:
                return self.spread(slot, self.define("vgpr_32", f"COPY $vgpr{rng.randrange(2)}"))
            case _:
                return self.spread(slot, self.define("sreg_32", f"COPY $sgpr{rng.choice([8, 9])}"))

    def input_mask(self) -> str:
        return "$sgpr10" if self.subtarget.wave_size == 32 else "$sgpr10_sgpr11"

    def fields(self) -> dict[str, str]:
        choices = {"clamp": "0001", "cpol": "000001", "swz": "0000001", "offset": ["0", "4", "2040"]}
        choices |= {f"src{index}_modifiers": "00000001" for index in range(3)}
        return {slot.name: self.rng.choice(choices[slot.name]) for slot in self.opcode.slots if slot.name in choices}

    def body(self, offered: Slot) -> list[str]:
        opcode, rng, carry = self.opcode, self.rng, self.subtarget.carry
        operands = self.fields()
        for slot in opcode.slots:
            if slot.bits and not slot.is_def:
                operands[slot.name] = self.move(slot, self.index) if slot == offered else self.neighbour(slot)
        results = [slot for slot in opcode.slots if slot.is_def]
        is_dead = bool(results) and rng.random() < 0.6
        for slot in results:
            is_unread = is_dead and slot != results[0]
            operands[slot.name] = f"{'dead ' * is_unread}%{slot.name}:{slot.register_class()}"
            self.shown += [] if is_unread else [f"%{slot.name}"]

        # Each flag may be read or written by the instruction, or be live across it.
        live = {flag: not is_dead if flag in opcode.writes else rng.random() < 0.3 for flag in ("scc", "vcc")}
        if "scc" in opcode.reads or (live["scc"] and "scc" not in opcode.writes):
            self.lines.append("S_BITCMP1_B32 $sgpr9, 0, implicit-def $scc")
        if "vcc" in opcode.reads or (live["vcc"] and "vcc" not in opcode.writes):
            self.lines.append(f"${carry} = COPY {self.input_mask()}")
        self.lines.append(opcode.spell(operands, is_dead))
        if live["scc"]:
            self.shown.append(self.define("sreg_32", "S_CSELECT_B32 1, 0, implicit $scc"))
        if live["vcc"]:
            self.shown.append(self.define(self.mask_class, f"COPY ${carry}"))

        # A user that the fold may merge with the instruction.
        if results and results[0].bits == 32 and rng.random() < 0.4:
            self.shown[0] = self.define("vgpr_32", f"COPY {self.shown[0]}")
            if rng.random() < 0.5:
                self.shown[0] = self.define("vgpr_32", f"V_OR_B32_e32 $vgpr1, {self.shown[0]}, implicit $exec")
        # The first object takes room only if it is used.
        first = self.define("vgpr_32", "V_MOV_B32_e32 %stack.0, implicit $exec")
        return [*self.lines, ", implicit ".join(["S_ENDPGM 0", *self.shown, first])]


def write_case(subtarget: Subtarget, opcode: Opcode, offered: Slot, name: str, rng: random.Random) -> Case:
    offset, is_kernel = rng.choice(OFFSETS), rng.random() < 0.4
    body = "\n    ".join(Writer(subtarget, opcode, offset, rng).body(offered))
    text = FUNCTION.format(name=name, size=offset or 4, is_kernel=str(is_kernel).lower(), body=body)
    return Case(opcode.name, is_kernel, rng.random() < 0.25, text)


def offered_slots(opcode: Opcode) -> list[Slot]:
    """Sources that take constants, and addresses of buffer and scratch accesses."""
    is_spellable = (
        all(slot.bits or slot.takes in ("field", "anything") for slot in opcode.slots)
        and "variadic" not in opcode.flags
    )
    if not is_spellable or {"dpp", "sdwa", "matrix", "terminator", "call"} & {*opcode.flags}:
        return []
    if {"buffer", "scratch"} & {*opcode.flags}:
        return [slot for slot in opcode.slots if slot.name in ("vaddr", "saddr")]
    if any(slot.takes == "constant" for slot in opcode.slots) and opcode.name not in MOVES:
        return [slot for slot in opcode.slots if slot.name in ("src0", "src1", "src2")]
    return []


def run(command: list[str], text: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False)


def split(text: str) -> dict[str, str]:
    return {
        found[1]: found[0] for found in re.finditer(r"^---\nname: +(\w+)\n.*?^\.\.\.\n", text, re.MULTILINE | re.DOTALL)
    }


def folded_lines(text: str) -> list[str]:
    """The instructions with a frame index, but for moves."""
    return [line.strip() for line in re.findall(r".*%stack\..*", text) if not any(move in line for move in MOVES)]


class Sweep:
    def __init__(self, subtarget: Subtarget, mirfold: str) -> None:
        self.subtarget, self.mirfold = subtarget, mirfold
        self.has_flat_scratch = bool({"architected-flat-scratch", "enable-flat-scratch"} & subtarget.features)
        self.failures: dict[str, str] = {}

    def llc(self, arguments: list[str], functions: dict[str, str]) -> str:
        """What llc makes of those functions that it accepts."""
        if not functions:
            return ""
        # In wave32, llc doesn't read the implicit operands that it writes.
        text = re.sub(
            r"(?m)(_e32 .*)$",
            lambda line: re.sub(r"(implicit[-\w ]* \$vcc)_lo", r"\1", line[0]),
            "".join(functions.values()),
        )
        done = run([*LLC, *self.subtarget.arguments, *arguments, "-o", "-"], text)
        if done.returncode == 0:
            return done.stdout
        names = list(functions)
        if len(names) == 1:
            cause = re.search(r"(Bad machine code|error|ERROR): .*", done.stderr)
            self.failures[names[0]] = f"llc fails: {cause[0] if cause else 'it crashes'}"
            return ""
        halves = names[: len(names) // 2], names[len(names) // 2 :]
        return "".join(self.llc(arguments, {name: functions[name] for name in half}) for half in halves)

    def lower(self, cases: dict[str, Case], folded: dict[str, str]) -> dict[str, str]:
        early = {name: text for name, text in folded.items() if cases[name].has_early_passes}
        folded = folded | split(self.llc([f"-run-pass={EARLY_PASSES}"], early))
        return split(self.llc(["-start-after=si-fold-operands,1", f"-stop-before={AFTER_LOWERING}"], folded))

    def assemble(self, lowered: dict[str, str]) -> None:
        """llc verifies what it reads, but its verifier doesn't see all that the assembler does."""
        assembly = self.llc([f"-start-before={AFTER_LOWERING}"], lowered)
        lines = re.findall(r"^(?:case\d+:|\t[a-z]).*", assembly, re.MULTILINE)
        command = ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", *self.subtarget.arguments, "-filetype=null"]
        done = run(command, "\n".join(lines))
        errors = re.findall(r"^<stdin>:(\d+):\d+: error: (.*)", done.stderr, re.MULTILINE)
        if done.returncode and not errors:
            sys.exit(done.stderr)
        for number, cause in errors:
            label = next(line for line in reversed(lines[: int(number)]) if line.startswith("case"))
            self.failures[label.split(":")[0]] = f"`{lines[int(number) - 1].strip()}` does not assemble: {cause}"

    def runnable(self, case: Case, lowered: str) -> tuple[str, str]:
        """The case with numbers for its frame indexes, and its lowered code with a number for the stack pointer."""
        offsets = dict(re.findall(r"id: (\d), name: '', type: default, offset: (\d+)", lowered))
        base = 0 if case.is_kernel else STACK_POINTER
        expected = re.sub(r"%stack\.(\d)", lambda index: str(base + int(offsets[index[1]])), case.text)
        pointer = STACK_POINTER * (1 if self.has_flat_scratch else self.subtarget.wave_size)
        # S_SETPRIO marks the end of the prologue.
        lowered = re.sub(
            r"(liveins: \$.*\n)(?s:.*)(?=    S_SETPRIO)", rf"\1    $sgpr32 = S_MOV_B32 {pointer}\n", lowered
        )
        return expected, lowered

    def compare(self, cases: dict[str, Case], lowered: dict[str, str]) -> None:
        pairs = [self.runnable(cases[name], text) for name, text in lowered.items()]
        with tempfile.TemporaryDirectory() as directory:
            paths = [f"{directory}/{name}.mir" for name in ("expected", "lowered")]
            for side, path in enumerate(paths):
                Path(path).write_text("".join(pair[side] for pair in pairs))
            done = run([self.mirfold, "check", *self.subtarget.arguments, "--allow-new-values", "--runs=32", *paths])
        findings = re.findall(r"^(case\d+): ((?:different|undecided).*)", done.stdout, re.MULTILINE)
        if done.returncode and not findings:
            sys.exit(done.stdout + done.stderr)
        self.failures |= dict(findings)


def sweep(subtarget: Subtarget, options: argparse.Namespace) -> tuple[int, int]:
    """How many cases were folded, and how many of those failed."""
    rng, cases = random.Random(f"{options.seed} {subtarget.name}"), dict[str, Case]()
    for opcode in subtarget.opcodes(filter(re.compile(options.opcodes).fullmatch, subtarget.tables.names)):
        for slot in offered_slots(opcode) * options.variants:
            name = f"case{len(cases)}"
            cases[name] = write_case(subtarget, opcode, slot, name, rng)
    texts = "".join(case.text for case in cases.values())
    done = run([options.mirfold, *subtarget.arguments, *options.fold_arguments], texts)
    if done.returncode:
        sys.exit(done.stderr)
    folded = {name: text for name, text in split(done.stdout).items() if folded_lines(text)}
    state = Sweep(subtarget, options.mirfold)
    if lowered := state.lower(cases, folded):
        state.compare(cases, lowered)
        state.assemble(lowered)
    for name, cause in state.failures.items():
        place = "kernel" if cases[name].is_kernel else "callee"
        print(f"{subtarget.name} {name}, {place}: {'; '.join(folded_lines(folded[name]))}: {cause}")
        if options.keep:
            (options.keep / f"{subtarget.name}.{name}.mir").write_text(cases[name].text)
    opcodes = Counter(cases[name].opcode for name in folded)
    print(
        f"{subtarget.name}: {len(folded)} of {len(cases)} folded, of {len(opcodes)} opcodes; {len(state.failures)} fail"
    )
    return len(folded), len(state.failures)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mirfold")
    parser.add_argument("fold_arguments", nargs="*")
    parser.add_argument("--subtarget", action="append", help="such as gfx1030+wavefrontsize64 (default: each family)")
    parser.add_argument("--opcodes", default="(S|V|BUFFER|SCRATCH)_.*", metavar="REGEX")
    parser.add_argument("--variants", type=int, default=12, help="cases for each operand of each opcode")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="write the cases that fail here")
    os.environ["LLVM_DISABLE_SYMBOLIZATION"] = "1"  # Or each crash takes seconds.
    options, tables = parser.parse_intermixed_args(), Tables()
    counts = [sweep(Subtarget(tables, name), options) for name in options.subtarget or SUBTARGETS]
    folded, failed = map(sum, zip(*counts, strict=True))
    print(f"{folded} cases were folded, and {failed} fail")
    return int(failed > 0 or folded == 0)


if __name__ == "__main__":
    sys.exit(main())
