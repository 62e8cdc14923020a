#!/usr/bin/env python3
"""Audits llc on LLVM's AMDGPU .ll tests, and lists each finding and each file that is not decided.

Of each file, one of the RUN lines that compile_llvm_tests.py takes is chosen at random. A file is decided if no pair of
stages is undecided. Files that llc refuses or crashes on are counted apart. The status is 1 if too few are decided.

    tools/audit_llvm_tests.py llvm/test/CodeGen/AMDGPU target/release/mirfold --sample 200
"""

import argparse
import json
import os
import random
import re
import shlex
import subprocess
import sys
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from compile_llvm_tests import MEMORY_LIMIT, Compilation, compilations

TARGET_OPTION = re.compile(r"--?(mcpu|mattr|mtriple|march)\b")
DECIDED = ("equal", "with a finding")
OUTCOMES = (*DECIDED, "undecided", "too slow", "crash llc", "refused")


def command(compilation: Compilation, args: argparse.Namespace) -> list[str]:
    own: list[str] = []
    for_llc: list[str] = []
    words = iter(compilation.arguments)
    for word in words:
        if not TARGET_OPTION.match(word):
            for_llc.append(word)
        else:
            own.append(word if "=" in word else f"{word}={next(words, '')}")
    return [
        args.mirfold,
        "audit",
        f"--llc={args.llc}",
        f"--runs={args.runs}",
        *own,
        str(compilation.test),
        "--",
        *for_llc,
    ]


def judge(compilation: Compilation, args: argparse.Namespace) -> tuple[str, list[str]]:
    """The outcome, and the messages to list for it."""
    program, _, *arguments = command(compilation, args)
    limits = ["prlimit", f"--cpu={args.timeout}", f"--as={4 * MEMORY_LIMIT}"]
    environment = os.environ | {"RAYON_NUM_THREADS": "1"}
    done = subprocess.run(
        [*limits, program, "audit", "--json", *arguments], capture_output=True, env=environment, check=False
    )
    if done.returncode < 0:
        return "too slow", []
    if done.returncode not in (0, 1, 3):
        return "refused", done.stderr.decode(errors="replace").splitlines()[:2]
    report = json.loads(done.stdout)
    if report["llc_failure"] is not None:
        is_slow = "SIGKILL" in report["llc_failure"] or "SIGXCPU" in report["llc_failure"]
        return "too slow" if is_slow else "crash llc", report["llc_failure"].splitlines()[:1]
    messages = []
    for function in report["functions"]:
        name = function["function"]
        messages += [f"{name}: {it['pass']}: invalid: {it['reason']}" for it in function["invalid"]]
        for stage in function["stages"]:
            if stage["verdict"] != "equal":
                messages.append(f"{name}: {stage['pass']}: {stage['verdict']}: {stage['detail'].splitlines()[0]}")
    return "undecided" if report["undecided"] else DECIDED[done.returncode], messages


def one_for_each_file(found: list[Compilation], rng: random.Random) -> list[Compilation]:
    by_file = defaultdict[Path, list[Compilation]](list)
    for compilation in found:
        by_file[compilation.test].append(compilation)
    return [rng.choice(choices) for choices in by_file.values()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tests", type=Path, help="the folder of LLVM's AMDGPU tests")
    parser.add_argument("mirfold", help="the command")
    parser.add_argument("--llc", default="llc-22")
    parser.add_argument("--only", default="", help="take only tests whose path has this regex")
    parser.add_argument("--sample", type=int, help="take this many files at random")
    parser.add_argument("--seed", type=int, default=0, help="of the RUN lines and the sample")
    parser.add_argument("--runs", type=int, default=16, help="inputs for each function")
    parser.add_argument("--least", type=float, default=95, help="fail if a smaller percentage is decided")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--timeout", type=int, default=600, help="seconds of processor time for each program")
    args = parser.parse_args()
    rng = random.Random(args.seed)
    chosen = one_for_each_file(compilations(args.tests, ""), rng)
    chosen = [it for it in chosen if re.search(args.only, str(it.test.relative_to(args.tests)))]
    if args.sample is not None and 0 <= args.sample < len(chosen):
        chosen = sorted(rng.sample(chosen, args.sample))
    if not chosen:
        parser.error(f"no test in {args.tests} has a RUN line to compile")

    counts = Counter[str]()
    with ThreadPoolExecutor(args.jobs) as pool:
        outcomes = pool.map(lambda compilation: judge(compilation, args), chosen)
        for compilation, (outcome, messages) in zip(chosen, outcomes, strict=True):
            counts[outcome] += 1
            if outcome != "equal":
                print(f"{outcome}: {shlex.join(command(compilation, args))}", *messages, sep="\n    ", flush=True)
    decided = sum(counts[outcome] for outcome in DECIDED)
    percent = 100 * decided / max(1, decided + counts["undecided"] + counts["too slow"])
    print(f"{len(chosen)} files:", ", ".join(f"{counts[it]} {it}" for it in OUTCOMES) + f"; {percent:.1f}% decided")
    return 0 if percent >= args.least else 1


if __name__ == "__main__":
    sys.exit(main())
