#!/usr/bin/env python3
"""Counts the damaged functions that mirfold's verifier accepts and llc rejects, and the reverse.

Each case changes one word in the body of one function. The kinds are listed by their messages.
"""

import argparse
import random
import re
import subprocess
from collections import defaultdict
from pathlib import Path

WORD = re.compile(r"[%$]?[\w.-]+")
CODE = re.compile(r"  bb\.|    (?:liveins|successors):|    (?:.* = )?(?:[a-z-]+ )*[A-Z][A-Z_]\w+(?: |$)")
FLAGS = ["killed", "dead", "undef", "debug-use", "implicit", "implicit-def", "def", "early-clobber", "renamable"]
STRANGERS = ["$vgpr9", "$sgpr20", "$vcc", "$scc", "$m0", "$exec", "$noreg", "%stack.7", "vreg_1", "-1", "70000"]


def damaged(text: str, rng: random.Random) -> tuple[str, str]:
    """The text, and its changed line."""
    lines = text.split("\n")
    body = [number for number, line in enumerate(lines) if CODE.match(line)]
    number = rng.choice(body)
    before, line, after = lines[:number], lines[number], lines[number + 1 :]
    word = rng.choice(list(WORD.finditer(line)))
    alike = [it for other in body for it in WORD.findall(lines[other]) if it[0] == word[0][0]]
    new = rng.choice(
        [f"{rng.choice(FLAGS)} {word[0]}", rng.choice(STRANGERS), rng.choice(alike), f"{word[0]} {word[0]}", "", None]
    )
    line = "" if new is None else line[: word.start()] + new + line[word.end() :]
    return "\n".join([*before, line, *after]), line or f"without {lines[number].strip()}"


def complaint(program: str, cpu: str, text: str) -> str | None:
    flags = ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={cpu}", "-x=mir", "-run-pass=none", "-verify-machineinstrs"]
    done = subprocess.run([program, *flags, "-o", "-"], input=text, capture_output=True, text=True, check=False)
    if done.returncode == 0:
        return None
    found = re.search(r"Bad machine code: (.*) \*\*\*|error: (?:\S+: )?(?:\w+ in `.*?`: )?(.*)", done.stderr)
    return re.sub(r"'.*?'|`.*?`|[%$][\w.]+|-?\d+", "_", found[1] or found[2]) if found else "a crash"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a small .mir file that both accept")
    parser.add_argument("cpu")
    parser.add_argument("mirfold", help="the program")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--reverse", action="store_true", help="also give llc what mirfold rejects")
    options = parser.parse_args()

    text, rng, accepted = options.file.read_text(), random.Random(options.seed), 0
    kinds: dict[str, list[str]] = defaultdict(list)
    for _ in range(options.count):
        case, line = damaged(text, rng)
        ours = complaint(options.mirfold, options.cpu, case)
        accepted += ours is None
        if ours is None and (theirs := complaint("llc-22", options.cpu, case)):
            kinds[f"llc alone: {theirs}"].append(line)
        elif ours and options.reverse and not complaint("llc-22", options.cpu, case):
            kinds[f"mirfold alone: {ours}"].append(line)
    for kind, lines in sorted(kinds.items(), key=lambda item: -len(item[1])):
        print(f"{len(lines):5}  {kind}\n         {lines[0].strip()}")
    missed = sum(len(lines) for kind, lines in kinds.items() if kind.startswith("llc"))
    print(f"mirfold accepts {accepted} of {options.count}, and llc rejects {missed} of those")


if __name__ == "__main__":
    main()
