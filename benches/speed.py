#!/usr/bin/env python3
"""Measure mirfold beside llc-22 on the files that corpus.py writes.

Times are medians of runs that take turns, and each ratio is llc's figure over mirfold's.
  process   MIR in to MIR out, on every core and on one thread
  pass      the pass alone on one thread, by each program's -time-passes
  memory    the peak resident set of the process
  start-up  the process on a file with one small function
"""

import json
import re
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from common import PASS, corpus_files, corpus_parser, peak_megabytes, readable, run, seconds, target

Command = list[object]
ONE_FUNCTION = Path(__file__).resolve().parent.parent / "examples/fold.mir"


def medians(runs: int, *measures: Callable[[], float]) -> list[float]:
    rounds = [[measure() for measure in measures] for _ in range(runs)]
    return [statistics.median(side) for side in zip(*rounds, strict=True)]


def llc_pass_seconds(llc: Command) -> float:
    done = subprocess.run([*map(str, llc), "-time-passes"], capture_output=True, text=True, check=True)
    wall_time = re.search(r"([\d.]+) \( *[\d.]+%\)(?: +\d+)* +SI Fold Operands$", done.stderr, re.MULTILINE)
    if not wall_time:
        raise RuntimeError(f"llc gave no time for its pass:\n{done.stderr}")
    return float(wall_time[1])


def own_pass_seconds(folder: Command) -> float:
    return float(json.loads(run(*folder, "-j1", "--time-passes", "--json"))["pass_seconds"])


def measure(part: str, llc: Command, folder: Command, runs: int) -> list[float]:
    if part == "pass":
        return medians(runs, partial(llc_pass_seconds, llc), partial(own_pass_seconds, folder))
    if part == "memory":
        return [peak_megabytes(llc), peak_megabytes(folder), peak_megabytes([*folder, "-j1"])]
    return medians(runs, *(partial(seconds, command) for command in (llc, folder, [*folder, "-j1"])))


def print_row(name: str, figures: Sequence[float]) -> None:
    ours = "".join(f"{figure:11.4f}{figures[0] / figure:7.1f}" for figure in figures[1:])
    print(f"{name:28}{figures[0]:10.4f}{ours}", flush=True)


def print_table(part: str, inputs: Sequence[tuple[Path, list[str]]], folder: str, runs: int) -> None:
    sides = ["one thread"] if part == "pass" else ["mirfold", "one thread"]
    title = f"{part}, {'MB' if part == 'memory' else 'seconds'}"
    print(f"\n{title:28}{'llc':>10}" + "".join(f"{side:>11}{'ratio':>7}" for side in sides))
    rows = []
    for mir, flags in inputs:
        with tempfile.TemporaryDirectory() as scratch:
            source = Path(scratch) / "in.mir"
            source.write_text(readable(mir.read_text()))
            arguments = [*flags, f"-run-pass={PASS}", "-o", source.with_name("out.mir"), source]
            rows.append(measure(part, ["llc-22", *arguments], [folder, *arguments], runs))
        print_row(mir.stem, rows[-1])
    if part != "memory" and len(rows) > 1:
        print_row("total", [sum(column) for column in zip(*rows, strict=True)])


def main() -> None:
    parts = ["process", "pass", "memory", "start-up"]
    parser = corpus_parser(__doc__)
    parser.add_argument("--part", choices=parts, action="append", help="measure only this")
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    corpus = [(mir, target(mir)) for mir in corpus_files(args)]
    for part in args.part or parts:
        if part == "start-up":
            print_table(part, [(ONE_FUNCTION, ["-mtriple=amdgcn", "-mcpu=gfx1030"])], args.folder, 10 * args.runs)
        else:
            print_table(part, corpus, args.folder, args.runs)


if __name__ == "__main__":
    main()
