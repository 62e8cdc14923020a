#!/usr/bin/env python3
"""Check what has to hold for mirfold on each file that corpus.py writes.

round-trip  llc reads the output of -run-pass=none as it reads the input
verifies    mirfold's verifier accepts the input and the folded output
settled     folding the folded output changes nothing
assembles   llvm-mc accepts each function's final assembly, if it accepts LLVM's own
"""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import PASS, TRIPLE, corpus_files, corpus_parser, readable, run, target


def round_trip(folder: str, mir: Path) -> str | None:
    llc = ["llc-22", *target(mir), "-x", "mir", "-run-pass=none", "-o", "-"]
    ours = run(*llc, stdin=run(folder, *target(mir), "-run-pass=none", mir))
    return first_difference(run(*llc, stdin=readable(mir.read_text())), ours)


def verifies(folder: str, mir: Path) -> str | None:
    run(folder, *target(mir), "-verify-machineinstrs", "-o", "/dev/null", mir)
    return None


def settled(folder: str, mir: Path) -> str | None:
    once = run(folder, *target(mir), mir)
    return first_difference(once, run(folder, *target(mir), stdin=once))


def assembly_with(folder: str, mir: Path) -> str:
    """The folder, which takes llc's arguments, stands in for both runs of LLVM's pass, and llc does the rest."""
    text = mir.read_text()
    for place, onwards in ((PASS, [f"-stop-before={PASS},1"]), (f"{PASS},1", [])):
        language = ["-x", "mir"] if folder == "llc-22" else []
        text = run(folder, *target(mir), *language, f"-run-pass={PASS}", "-o", "-", "-", stdin=readable(text))
        text = run("llc-22", *target(mir), "-x", "mir", f"-start-after={place}", *onwards, stdin=readable(text))
    return text


def assembles(folder: str, mir: Path) -> str | None:
    ours = rejected_functions(assembly_with(folder, mir), mir)
    theirs = rejected_functions(assembly_with("llc-22", mir), mir) if ours else {}
    return next((f"{name}: {error}" for name, error in ours.items() if name not in theirs), None)


def rejected_functions(assembly: str, mir: Path) -> dict[str, str]:
    """The first error of each function that has one."""
    command = ["llvm-mc-22", f"-triple={TRIPLE}", target(mir)[1], "-filetype=obj", "-o", "/dev/null"]
    done = subprocess.run(command, input=assembly, capture_output=True, text=True, check=False)
    lines, errors = assembly.splitlines(), dict[str, str]()
    for number, error in re.findall(r"^<stdin>:(\d+):\d+: error: (.*\n.*)", done.stderr, re.MULTILINE):
        starts = (line.split()[-1] for line in reversed(lines[: int(number)]) if "-- Begin function" in line)
        errors.setdefault(next(starts, "the file"), error)
    return errors or ({"the file": done.stderr[-2000:]} if done.returncode else {})


def first_difference(expected: str, found: str) -> str | None:
    pairs = zip([*expected.splitlines(), None], [*found.splitlines(), None], strict=False)
    return next((f"line {number}: {a!r} became {b!r}" for number, (a, b) in enumerate(pairs, 1) if a != b), None)


CHECKS = {check.__name__.replace("_", "-"): check for check in (round_trip, verifies, settled, assembles)}


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--check", choices=CHECKS, action="append", help="run only this check")
    args = parser.parse_args()
    jobs = [(mir, name) for mir in corpus_files(args) for name in args.check or CHECKS]

    def fault(job: tuple[Path, str]) -> str | None:
        try:
            return CHECKS[job[1]](args.folder, job[0])
        except RuntimeError as error:
            return str(error)

    failed = 0
    with ThreadPoolExecutor(2) as pool:
        for (mir, name), found in zip(jobs, pool.map(fault, jobs), strict=True):
            print(f"{mir.stem:28}{name:12}{'ok' if found is None else f'FAILED: {found}'}", flush=True)
            failed += found is not None
    if failed:
        sys.exit(f"{failed} of {len(jobs)} checks failed")


if __name__ == "__main__":
    main()
