#!/usr/bin/env python3
"""Measures how many one-operand corruptions of folded corpus code `mirfold check` catches.

Each corruption changes one explicit source of one instruction, drawn evenly from the whole corpus:
an immediate has one bit flipped, and a register becomes an earlier one of its class and block.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

INSTRUCTION = re.compile(r"^    (?P<results>(?:.*? = )?)(?:[a-z-]+ )*(?P<opcode>[A-Z]\w+) ")
DEFINITION = re.compile(r"%(\d+):(\w+)")
SOURCE = re.compile(r"(?<= )(?:%(?P<register>\d+)|(?P<immediate>-?\d+))(?=[,.( ]|$)")
TAIL = re.compile(r" :: |, implicit|, debug-")


@dataclass
class Function:
    file: Path
    name: str
    lines: list[str]


@dataclass
class Corruption:
    function: Function
    line: int
    text: str


def cpu_flag(file: Path) -> str:
    return "-mcpu=" + file.suffixes[-2][1:]


def folded_functions(mirfold: str, file: Path) -> list[Function]:
    command = [mirfold, cpu_flag(file), "-run-pass=si-fold-operands,dead-mi-elimination", str(file)]
    text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    documents = [document.splitlines() for document in text.split("\n---\n") if document.startswith("name:")]
    return [Function(file, lines[0].split()[1], lines) for lines in documents]


def corrupt(function: Function, number: int, rng: random.Random) -> Corruption | None:
    line = function.lines[number]
    head = INSTRUCTION.match(line)
    assert head
    tail = TAIL.search(line)
    sources = list(SOURCE.finditer(line, head.end() - 1, tail.start() if tail else len(line)))
    if not sources:
        return None
    source = rng.choice(sources)
    if source["immediate"]:
        value = int(source["immediate"])
        other: str | None = str(value ^ 1 << rng.randrange(max(1, min(value.bit_length(), 63))))
    elif head["opcode"] == "PHI":
        # A register of the PHI's own block doesn't reach its predecessors.
        other = None
    else:
        other = other_register(function, number, source["register"], rng)
    return Corruption(function, number, line[: source.start()] + other + line[source.end() :]) if other else None


def other_register(function: Function, number: int, register: str, rng: random.Random) -> str | None:
    own = re.search(rf"%{register}:(\w+)", "\n".join(function.lines))
    earlier = []
    for line in reversed(function.lines[:number]):
        if line.startswith("  bb."):
            break
        earlier += [name for name, kind in DEFINITION.findall(line) if own and kind == own[1] and name != register]
    return "%" + rng.choice(earlier) if earlier else None


def verdicts(mirfold: str, file: Path, corruptions: list[Corruption]) -> list[tuple[str, str]]:
    """Each with what `check` says of it."""
    with tempfile.TemporaryDirectory() as directory:
        before, after = Path(directory, "before.mir"), Path(directory, "after.mir")
        with before.open("w") as first, after.open("w") as second:
            for index, corruption in enumerate(corruptions):
                lines = [f"name: case{index}", *corruption.function.lines[1:]]
                print("---", *lines, sep="\n", file=first)
                lines[corruption.line] = corruption.text
                print("---", *lines, sep="\n", file=second)
        command = [mirfold, "check", cpu_flag(file), str(before), str(after)]
        result = subprocess.run(command, check=False, capture_output=True, text=True)
    if result.returncode not in (0, 1, 3):
        sys.exit(result.stderr)
    reports = re.findall(r"^case(\d+): (different|undecided)(.*)", result.stdout, re.MULTILINE)
    found = {int(number): (verdict, detail) for number, verdict, detail in reports}
    return [found.get(index, ("equal", "")) for index in range(len(corruptions))]


def summary(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in ("different", "undecided", "equal"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of NAME.CPU.mir files")
    parser.add_argument("mirfold", help="the program")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--least", type=float, default=90, help="fail if a smaller percentage is refused")
    options = parser.parse_args()

    functions = [f for file in sorted(options.corpus.glob("*.mir")) for f in folded_functions(options.mirfold, file)]
    places = [
        (function, number)
        for function in functions
        for number, line in enumerate(function.lines)
        if (head := INSTRUCTION.match(line)) and not head["opcode"].startswith("DBG_")
    ]
    if not places:
        sys.exit(f"{options.corpus} has no instructions")
    rng = random.Random(options.seed)
    by_file: dict[Path, list[Corruption]] = defaultdict(list)
    while sum(map(len, by_file.values())) < options.count:
        if corruption := corrupt(*rng.choice(places), rng):
            by_file[corruption.function.file].append(corruption)

    total: Counter[str] = Counter()
    for file, corruptions in sorted(by_file.items()):
        results = verdicts(options.mirfold, file, corruptions)
        counts = Counter(verdict for verdict, _ in results)
        total += counts
        for corruption, (verdict, detail) in zip(corruptions, results, strict=True):
            if verdict != "different":
                function = corruption.function
                print(f"{function.name}: {verdict}{detail}", function.lines[corruption.line], corruption.text, sep="\n")
        print(f"{file.name}: {summary(counts)}", flush=True)
    print(summary(total))
    sys.exit(100 * (total["different"] + total["undecided"]) < options.least * options.count)


if __name__ == "__main__":
    main()
