"""Reads the AMDGPU tables, and spells instructions in MIR, for the scripts that test mirfold opcode by opcode."""

from __future__ import annotations

import bisect
import fnmatch
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

TABLES = Path(__file__).parent.parent / "targets" / "amdgpu"


@dataclass(frozen=True)
class Slot:
    """An explicit operand. One without a width takes no register."""

    name: str
    is_def: bool
    is_scalar: bool
    bits: int
    takes: str
    type: str
    is_tied: bool

    def register_class(self) -> str:
        if self.is_scalar:
            return "sreg_32_xm0_xexec" if self.bits <= 32 else "sreg_64_xexec"
        return f"vgpr_{self.bits}" if self.bits <= 32 else f"vreg_{self.bits}_align2"


@dataclass(frozen=True)
class Opcode:
    name: str
    slots: tuple[Slot, ...]
    flags: tuple[str, ...]
    reads: tuple[str, ...]
    writes: tuple[str, ...]

    def spell(self, operands: dict[str, str], dead: bool = False) -> str:
        """Fields that are not given are 0. `dead` is for the implicit results."""
        results = ", ".join(operands[slot.name] for slot in self.slots if slot.is_def)
        others = [operands.get(slot.name, "0") for slot in self.slots if not slot.is_def]
        others += [f"implicit-def {'dead ' * dead}${name}" for name in self.writes]
        others += [f"implicit ${name}" for name in self.reads]
        return f"{results}{' = ' * bool(results)}{self.name} {', '.join(others)}"


def expand(pattern: str) -> list[str]:
    if not (choices := re.search(r"\{(.*?)\}", pattern)):
        return [pattern]
    rests = expand(pattern[choices.end() :])
    return [pattern[: choices.start()] + choice + rest for choice in choices[1].split(",") for rest in rests]


class Tables:
    def __init__(self, directory: Path = TABLES) -> None:
        paths = sorted(directory.glob("generated/*.yaml")) + sorted(directory.glob("*.yaml"))
        self.files = [yaml.load(path.read_text(), yaml.CSafeLoader) for path in paths]
        self.signatures = {name: slots for file in self.files for name, slots in file.get("signatures", {}).items()}
        self.modes = {name: classes for file in self.files for name, classes in file.get("mode_classes", {}).items()}
        self.classes = {entry["name"]: entry for entry in self.entries("classes")}
        self.groups = {name: group for group in self.entries("opcodes") for name in group["names"]}
        self.names = sorted(self.groups)
        self.amendments: dict[str, list[Any]] = {name: [] for name in self.groups}
        for amendment in self.entries("amendments"):
            if "needs" in amendment or "operands" in amendment:
                for name in set(self.select(amendment["opcodes"])) - set(self.select(amendment.get("except", []))):
                    self.amendments[name].append(amendment)

    def entries(self, key: str) -> Iterator[Any]:
        return (entry for file in self.files for entry in file.get(key, []))

    def select(self, patterns: list[str]) -> list[str]:
        selected = []
        for glob in (glob for pattern in patterns for glob in expand(pattern)):
            prefix = glob.split("*")[0]
            start, end = (bisect.bisect_left(self.names, bound) for bound in (prefix, prefix + "~"))
            selected += fnmatch.filter(self.names[start:end], glob)
        return selected


class Subtarget:
    """A CPU with features, spelled as in `gfx1030+wavefrontsize64+enable-flat-scratch`."""

    def __init__(self, tables: Tables, name: str) -> None:
        self.tables, self.name = tables, name
        cpu, *added = name.split("+")
        self.arguments = [f"-mcpu={cpu}"] + [f"-mattr=+{feature}" for feature in added]
        self.features = {*added, *next(entry for entry in tables.entries("cpus") if entry["name"] == cpu)["features"]}
        rules = (rule for rule in tables.entries("limits") if self.has(rule.get("when", [])))
        limits = {key: value for rule in rules for key, value in rule["set"].items()}
        self.wave_size, self.mode, self.carry = limits.get("wave_size", 64), limits.get("mode", 0), limits["carry"]

    def has(self, condition: list[str]) -> bool:
        return all((feature.lstrip("-") in self.features) != feature.startswith("-") for feature in condition)

    def opcodes(self, names: Iterable[str]) -> Iterator[Opcode]:
        """Those of the names that it has."""
        for name in names:
            group, amendments = self.tables.groups[name], self.tables.amendments[name]
            if all(self.has(entry.get("needs", [])) for entry in [group, *amendments]):
                operands = list(self.tables.signatures.get(group.get("signature"), []))
                for position, change in (item for entry in amendments for item in entry.get("operands", {}).items()):
                    operands[position] = operands[position] | change
                lists = (tuple(group.get(key, [])) for key in ("flags", "reads", "writes"))
                yield Opcode(name, tuple(map(self.slot, operands)), *lists)

    def slot(self, operand: dict[str, Any]) -> Slot:
        modes = self.tables.modes.get(operand.get("class"), [operand.get("class")])
        members = self.tables.classes.get(modes[min(self.mode, len(modes) - 1)], {})
        is_scalar = not any(run["file"] in ("vgpr", "agpr") for run in members.get("runs", []))
        takes = operand.get("takes", "register" if members else "field")
        name, is_def, bits = operand.get("name", ""), operand.get("def", False), members.get("bits", 0)
        return Slot(name, is_def, is_scalar, bits, takes, operand.get("type", ""), "tied" in operand)
