#!/usr/bin/env python3
"""Score a folder against LLVM 22's si-fold-operands on the files that corpus.py writes.

The folder is a program that takes llc's arguments:
    FOLDER -mtriple=amdgcn-amd-amdhsa -mcpu=CPU -run-pass=si-fold-operands -o OUT IN

Quality: LLVM runs its pass twice. The folder stands in for both runs, llc does the rest with
its verifier on at each hand-over, and the final assembly is counted. Every ratio is
folder / LLVM, so below 1 is better. 'no fold' is what doing nothing scores. 'cycles' is llvm-mca's
estimate for one pass over each function's code, or nan if that program hangs. 'waves' counts the kernels
whose occupancy rose and fell.
Speed: whole processes, MIR in to MIR out, median of 5 pairs, as LLVM's time / the folder's.
Neither says that the folded code computes the right values.
"""

import json
import math
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import PASS, corpus_files, corpus_parser, readable, run, seconds, target

FIELDS = {"bytes": "codeLenInByte =", "vgprs": "NumVgprs:", "scratch": "ScratchSize:", "waves": "Occupancy:"}

# Folds the first file into the second.
Fold = Callable[[Path, Path], None]
# Function name -> figure name -> value.
Counts = dict[str, dict[str, int]]


def program(folder: str, mir: Path, passes: str = PASS) -> Fold:
    def fold(source: Path, result: Path) -> None:
        run(folder, *target(mir), f"-run-pass={passes}", "-o", result, source)

    return fold


def no_fold(source: Path, result: Path) -> None:
    result.write_text(readable(source.read_text()))


def llvm_fold(mir: Path) -> Fold:
    def fold(source: Path, result: Path) -> None:
        command = ["llc-22", *target(mir), "-x", "mir", f"-run-pass={PASS}", "-o", "-"]
        result.write_text(readable(run(*command, stdin=readable(source.read_text()))))

    return fold


def assembly_with(fold: Fold, mir: Path, second_fold: Fold | None = None) -> str:
    llc = ["llc-22", *target(mir)]
    with tempfile.TemporaryDirectory() as scratch:
        first, middle, second = (Path(scratch) / f"{n}.mir" for n in ("first", "middle", "second"))
        fold(mir, first)
        run(*llc, f"-start-after={PASS}", f"-stop-before={PASS},1", first, "-o", middle)
        (second_fold or fold)(middle, second)
        return run(*llc, f"-start-after={PASS},1", second, "-o", "-")


def cycles(functions: list[str], mir: Path) -> list[int]:
    code = (re.findall(r"^(?:\t[a-z]+_\w+|\.LBB).*", text, re.MULTILINE) for text in functions)
    # The assembler looks past the end of some instructions, and so would see a marker right after one twice.
    regions = "".join("; LLVM-MCA-BEGIN\n" + "\n".join(lines) + "\n.text\n; LLVM-MCA-END\n" for lines in code)
    command = ["llvm-mca-22", *target(mir), "-iterations=1", "-all-views=false", "-summary-view"]
    try:
        report = run(*command, stdin=regions, timeout=10 + len(regions) / 10_000)
    except subprocess.TimeoutExpired:
        # It never issues a matrix instruction that comes at a certain cycle after the loads of its sources.
        return [0] * len(functions)
    return [int(number) for number in re.findall(r"^Total Cycles: +(\d+)$", report, re.MULTILINE)]


def count(assembly: str, mir: Path) -> Counts:
    counts, functions = {}, assembly.split("; -- Begin function ")[1:]
    for text, estimate in zip(functions, cycles(functions, mir), strict=True):
        figures = {"insts": len(re.findall(r"^\t[a-z]+_\w+", text, re.MULTILINE)), "cycles": estimate}
        for field, label in FIELDS.items():
            found = re.search(rf"^; {label} (\d+)$", text, re.MULTILINE)
            figures[field] = int(found[1]) if found else 0
        counts[text.split()[0]] = figures
    return counts


def baselines(mir: Path) -> dict[str, Counts]:
    cache = mir.with_suffix(".baselines")
    if not cache.exists() or cache.stat().st_mtime < mir.stat().st_mtime:
        folds = {"llvm": llvm_fold(mir), "none": no_fold}
        cache.write_text(json.dumps({side: count(assembly_with(fold, mir), mir) for side, fold in folds.items()}))
    return dict(json.loads(cache.read_text()))


def total(counts: Counts, field: str) -> int:
    return sum(figures[field] for figures in counts.values())


def ratio_of(ours: Counts, llvm: Counts, field: str) -> float:
    """Cycles count only for the functions that have an estimate on both sides."""
    pairs = [(ours[name][field], llvm[name][field]) for name in llvm]
    pairs = [pair for pair in pairs if field != "cycles" or all(pair)]
    return sum(pair[0] for pair in pairs) / (sum(pair[1] for pair in pairs) or math.nan)


def quality_row(name: str, ours: Counts, llvm: Counts, none: Counts) -> str:
    ratios = [ratio_of(ours, llvm, field) for field in ("insts", "bytes", "vgprs", "cycles")]
    change = [ours[function]["insts"] - llvm[function]["insts"] for function in llvm]
    waves = [ours[function]["waves"] - llvm[function]["waves"] for function in llvm]
    return (
        f"{name:28}{total(llvm, 'insts'):9}{total(none, 'insts') / total(llvm, 'insts'):9.4f}"
        + "".join(f"{ratio:8.4f}" for ratio in ratios)
        + f"{total(ours, 'scratch') - total(llvm, 'scratch'):+9}"
        + f"{sum(w > 0 for w in waves):+5}{-sum(w < 0 for w in waves):+3}"
        + f"{sum(c < 0 for c in change):8}{sum(c > 0 for c in change):7}{len(change):7}"
    )


def quality(files: list[Path], folder: str, second_pass: str, worst: int) -> float | None:
    """The total ratio of instructions, unless a file failed."""

    def score(mir: Path) -> Counts | RuntimeError:
        known = baselines(mir)
        try:
            counts = count(assembly_with(program(folder, mir), mir, program(folder, mir, second_pass)), mir)
        except RuntimeError as error:
            return error
        return counts if counts.keys() == known["llvm"].keys() else RuntimeError("lost functions")

    print(f"{'file':28}{'LLVM':>9}{'no fold':>9}{'insts':>8}{'bytes':>8}{'vgprs':>8}{'cycles':>8}"
          f"{'scratch':>9}{'waves':>8}{'better':>8}{'worse':>7}{'of':>7}")  # fmt: skip
    every: dict[str, Counts] = {"ours": {}, "llvm": {}, "none": {}}
    failed = 0
    with ThreadPoolExecutor(2) as pool:
        for mir, ours in zip(files, pool.map(score, files), strict=True):
            if isinstance(ours, RuntimeError):
                print(f"{mir.stem:28}FAILED: {ours}", flush=True)
                failed += 1
                continue
            sides = {"ours": ours, **baselines(mir)}
            print(quality_row(mir.stem, **sides), flush=True)
            for side, counts in sides.items():
                every[side].update({f"{mir.stem}:{name}": c for name, c in counts.items()})
    if failed:
        print(f"{failed} of {len(files)} files failed")
        return None
    loss = {name: c["insts"] - every["llvm"][name]["insts"] for name, c in every["ours"].items()}
    for name in sorted(loss, key=loss.__getitem__, reverse=True)[:worst]:
        print(f"  {loss[name]:+6} instructions  {name}")
    print(quality_row("total", **every))
    return total(every["ours"], "insts") / total(every["llvm"], "insts")


def speed(files: list[Path], folder: str) -> None:
    sums = [0.0, 0.0]
    print(f"{'file':28}{'LLVM s':>9}{'folder s':>10}{'speed-up':>10}")
    for mir in files:
        with tempfile.TemporaryDirectory() as scratch:
            source = Path(scratch) / "in.mir"
            no_fold(mir, source)
            arguments = [*target(mir), f"-run-pass={PASS}", "-o", source.with_name("out.mir"), source]
            pairs = [[seconds([name, *arguments]) for name in ("llc-22", folder)] for _ in range(5)]
        llvm, ours = (statistics.median(side) for side in zip(*pairs, strict=True))
        sums = [sums[0] + llvm, sums[1] + ours]
        print(f"{mir.stem:28}{llvm:9.3f}{ours:10.3f}{llvm / ours:10.1f}", flush=True)
    print(f"{'total':28}{sums[0]:9.3f}{sums[1]:10.3f}{sums[0] / sums[1]:10.1f}")


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--second-pass", default=PASS, help="what the folder runs in the second place")
    parser.add_argument("--most", type=float, default=math.inf, help="fail if the total of insts is above this")
    parser.add_argument("--worst", type=int, default=0, help="list the N functions that lost most")
    part = parser.add_mutually_exclusive_group()
    part.add_argument("--quality", action="store_true")
    part.add_argument("--speed", action="store_true")
    args = parser.parse_args()
    files = corpus_files(args)
    if not args.speed:
        ratio = quality(files, args.folder, args.second_pass, args.worst)
        if ratio is None or ratio > args.most:
            sys.exit(1)
    if not args.quality:
        speed(files, args.folder)


if __name__ == "__main__":
    main()
