#!/usr/bin/env python3
"""Measure mirfold beside llc-22 on the files that corpus.py writes.

Each time is the least of several runs that take turns, and each ratio is llc's figure over mirfold's.
  process   MIR in to MIR out, on every core and on one thread
  pass      the pass alone on one thread, by each program's -time-passes
  memory    the peak resident set of the process
  start-up  the process on a file with one small function

With --plugin there are two more parts, in which each ratio is the figure with the plug-in over plain llc's.
  compile   IR in to object out: processor time, also of llc without MachineCSE, and the peak resident set
  load      llc on an empty module, so that the difference is the time to load the plug-in
"""

import json
import re
import resource
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from common import PASS, corpus_files, corpus_parser, peak_megabytes, readable, run, seconds, target
from corpus import compilation

Command = list[object]
# The IR, and llc's flags for it.
Compilation = tuple[Path, list[str]]
ONE_FUNCTION = Path(__file__).resolve().parent.parent / "examples/fold.mir"


def least(runs: int, *measures: Callable[[], float]) -> list[float]:
    """A busy host only ever adds time."""
    rounds = [[measure() for measure in measures] for _ in range(runs)]
    return [min(side) for side in zip(*rounds, strict=True)]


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
        return least(runs, partial(llc_pass_seconds, llc), partial(own_pass_seconds, folder))
    if part == "memory":
        return [peak_megabytes(llc), peak_megabytes(folder), peak_megabytes([*folder, "-j1"])]
    return least(runs, *(partial(seconds, command) for command in (llc, folder, [*folder, "-j1"])))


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


def processor_seconds(command: Command) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run(*command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def corpus_compilations(corpus: Sequence[Path]) -> list[Compilation]:
    return [(source, [*target(source), *flags]) for source, flags in map(compilation, corpus)]


def print_compilations(compilations: Sequence[Compilation], load: str, runs: int) -> None:
    def print_figures(name: str, times: Sequence[float], megabytes: Sequence[float] = ()) -> None:
        ratios = "".join(f"{time / times[0]:10.3f}" for time in times[1:])
        print(f"{name:28}{times[0]:10.2f}{ratios}" + "".join(f"{peak:10.1f}" for peak in megabytes), flush=True)

    columns = ["llc, s", "plug-in", "no CSE", "llc, MB", "plug-in"]
    print(f"\n{'compile':28}" + "".join(f"{column:>10}" for column in columns))
    times = []
    for source, flags in compilations:
        plain: Command = ["llc-22", *flags, "-filetype=obj", "-o", "/dev/null", source]
        sides = [plain, [*plain, load], [*plain, "-disable-machine-cse"]]
        times.append(least(runs, *(partial(processor_seconds, side) for side in sides)))
        print_figures(source.stem, times[-1], [peak_megabytes(side) for side in sides[:2]])
    print_figures("total", [sum(column) for column in zip(*times, strict=True)])


def print_load(load: str, runs: int) -> None:
    empty: Command = ["llc-22", "-mtriple=amdgcn", "-filetype=null", "/dev/null"]
    plain, ours = least(runs, partial(processor_seconds, empty), partial(processor_seconds, [*empty, load]))
    print(f"\nload: llc {1000 * plain:.1f} ms, and {1000 * (ours - plain):.1f} ms more with the plug-in")


def main() -> None:
    parts, plugin_parts = ["process", "pass", "memory", "start-up"], ["compile", "load"]
    parser = corpus_parser(__doc__)
    parser.add_argument("--part", choices=parts + plugin_parts, action="append", help="measure only this")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--plugin", type=Path, help="libmirfold_llvm.so")
    more_ir = "with the part `compile`, also compile each NAME.CPU.ll in this directory, at -O3"
    parser.add_argument("--more-ir", type=Path, action="append", default=[], metavar="DIR", help=more_ir)
    args = parser.parse_args()
    if not args.plugin and set(args.part or []) & set(plugin_parts):
        parser.error("that part needs --plugin")
    load = f"--load-pass-plugin={args.plugin and args.plugin.resolve()}"
    corpus = [(mir, target(mir)) for mir in corpus_files(args)]
    for part in args.part or parts + (plugin_parts if args.plugin else []):
        if part == "compile":
            print_compilations(corpus_compilations(corpus_files(args)), load, args.runs)
            for folder in args.more_ir:
                sources = sorted(source for source in folder.glob("*.ll") if re.search(args.only, source.name))
                print_compilations([(source, [*target(source), "-O3"]) for source in sources], load, args.runs)
        elif part == "load":
            print_load(load, 20 * args.runs)
        elif part == "start-up":
            print_table(part, [(ONE_FUNCTION, ["-mtriple=amdgcn", "-mcpu=gfx1030"])], args.folder, 10 * args.runs)
        else:
            print_table(part, corpus, args.folder, args.runs)


if __name__ == "__main__":
    main()
