#!/usr/bin/env python3
"""Compiles LLVM's AMDGPU .ll tests with the plug-in, and lists each failure and fallback that plain llc lacks.

Each RUN line that starts with llc is compiled to an object with LLVM's verifier on. CHECK lines are not read. Plain llc
runs only where the plug-in's run fails. The status is 1 if anything is listed.

    tools/compile_llvm_tests.py llvm/test/CodeGen/AMDGPU target/release/libmirfold_llvm.so --sample 200
"""

import argparse
import os
import random
import re
import shlex
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# Options that cut the pipeline short, choose or add to the output, or ask for a pipeline without the plug-in.
DROPPED = re.compile(r"--?(stop-|start-|print-|debug|stats|filetype|verify-machine|enable-new-pm|pass-remarks|o=)|.*%")
# Lines that never reach the fold. Tests of GlobalISel's first passes may hang its later ones.
SKIPPED = re.compile(r"r600|-O=?0|-stop-\w+[= ](irtranslator|legalizer|regbankselect)")
MEMORY_LIMIT = 4 << 30
# Where the arguments of llc end, but for its input.
END = re.compile(r"\||&&|;|2?>")


@dataclass(frozen=True, order=True)
class Compilation:
    test: Path
    arguments: tuple[str, ...]


@dataclass(frozen=True)
class Run:
    has_failed: bool
    messages: str


def run_lines(test: Path) -> Iterator[str]:
    line = ""
    for piece in re.findall(r"^\s*;+\s*RUN:(.*)", test.read_text(errors="replace"), re.MULTILINE):
        line += piece.rstrip()
        if line.endswith("\\"):
            line = line.removesuffix("\\")
        else:
            yield line
            line = ""


def llc_arguments(line: str) -> tuple[str, ...] | None:
    """None unless the line has llc compile the test itself, for amdgcn, at a level where the fold runs."""
    try:
        words = shlex.split(END.split(line)[0].replace("<", " "))
    except ValueError:
        return None
    if words[:1] != ["llc"] or "%s" not in line or SKIPPED.search(line):
        return None
    arguments = []
    rest = iter(words[1:])
    for word in rest:
        if word in ("-o", "-stop-after", "-stop-before", "-start-after", "-start-before", "-filetype"):
            next(rest, None)
        elif word != "-" and not DROPPED.match(word):
            arguments.append(word)
    return tuple(arguments)


def compilations(folder: Path, only: str) -> list[Compilation]:
    found = set()
    for test in folder.rglob("*.ll"):
        if re.search(only, str(test.relative_to(folder))):
            for line in run_lines(test):
                arguments = llc_arguments(line)
                if arguments is not None:
                    found.add(Compilation(test, arguments))
    return sorted(found)


def run(llc: list[str], compilation: Compilation, seconds: int, verifies: bool = True) -> Run:
    # Processor time, unlike the clock's, does not depend on what else the machine is doing.
    limits = ["prlimit", f"--cpu={seconds}", f"--as={MEMORY_LIMIT}"]
    verifier = ["-verify-machineinstrs"] if verifies else []
    options = [*compilation.arguments, *verifier, "-filetype=obj", "-o", "-", str(compilation.test)]
    environment = os.environ | {"LLVM_DISABLE_SYMBOLIZATION": "1"}
    done = subprocess.run([*limits, *llc, *options], capture_output=True, env=environment, check=False)
    messages = done.stderr.decode(errors="replace")
    if done.returncode < 0:
        messages += f"\nerror: ended by signal {-done.returncode}"
    return Run(done.returncode != 0, messages)


def judge(compilation: Compilation, args: argparse.Namespace) -> tuple[str, list[str]]:
    """The outcome, and the messages to list for it."""
    folded = run([args.llc, f"--load-pass-plugin={args.plugin.resolve()}"], compilation, args.timeout)
    lines = folded.messages.splitlines()
    if folded.has_failed and not run([args.llc], compilation, args.timeout).has_failed:
        causes = [line for line in lines if re.search(r"error|Bad machine code|Running pass", line, re.IGNORECASE)]
        return "fail", list(dict.fromkeys(causes))[:4] or ["llc failed without a message"]
    fallbacks = [line for line in lines if line.startswith("mirfold: warning:")]
    if fallbacks:
        return "fall back", fallbacks
    return ("fail in plain llc too" if folded.has_failed else "compile"), []


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tests", type=Path, help="the folder of LLVM's AMDGPU tests")
    parser.add_argument("plugin", type=Path, help="the plug-in")
    parser.add_argument("--llc", default="llc-22")
    parser.add_argument("--only", default="", help="take only tests whose path has this regex")
    parser.add_argument("--sample", type=int, help="take this many compilations at random")
    parser.add_argument("--seed", type=int, default=0, help="of the sample")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--timeout", type=int, default=60, help="seconds of processor time for each run of llc")
    args = parser.parse_args()
    if not args.plugin.is_file():
        parser.error(f"{args.plugin} is no file")
    chosen = compilations(args.tests, args.only)
    if args.sample is not None and 0 <= args.sample < len(chosen):
        chosen = sorted(random.Random(args.seed).sample(chosen, args.sample))
    if not chosen:
        parser.error(f"no test in {args.tests} has a RUN line to compile")

    counts = Counter[str]()
    with ThreadPoolExecutor(args.jobs) as pool:
        outcomes = pool.map(lambda compilation: judge(compilation, args), chosen)
        for compilation, (outcome, messages) in zip(chosen, outcomes, strict=True):
            counts[outcome] += 1
            if messages:
                command = shlex.join([args.llc, *compilation.arguments, str(compilation.test)])
                print(f"{outcome}: {command}", *messages, sep="\n    ", flush=True)
    outcomes_in_order = ("compile", "fall back", "fail", "fail in plain llc too")
    print(f"{len(chosen)} compilations:", ", ".join(f"{counts[outcome]} {outcome}" for outcome in outcomes_in_order))
    return 0 if counts["compile"] and not counts["fall back"] + counts["fail"] else 1


if __name__ == "__main__":
    sys.exit(main())
