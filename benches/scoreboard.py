#!/usr/bin/env python3
"""Score the plug-in's final code against LLVM 22's, by `mirfold compare`, on a corpus.

The files are those that corpus.py writes, or with --ml those of ml_corpus.py.

Every ratio is mirfold's figure over LLVM's, so below 1 is better. It is a ratio of sums, except for `slots`: that is the
geometric mean over functions of the estimated issue slots, and `worst` is the greatest of those ratios. `waves` counts
the kernels whose occupancy rose and fell, and `shorter` and `longer` count functions. None of this says that the code
computes the right values.
"""

import json
import math
import os
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from common import corpus_files, corpus_parser, run, target
from corpus import compilation

# As in the JSON of `mirfold compare`.
Function = dict[str, Any]


def pairs(functions: list[Function], figure: str) -> list[tuple[int, int]]:
    both = [(function["llvm"][figure], function["mirfold"][figure]) for function in functions]
    return [pair for pair in both if None not in pair]


def ratio(functions: list[Function], figure: str) -> float:
    known = pairs(functions, figure)
    return sum(ours for _, ours in known) / (sum(llvm for llvm, _ in known) or math.nan)


def row(name: str, functions: list[Function]) -> str:
    slots = [max(ours, 1) / max(llvm, 1) for llvm, ours in pairs(functions, "slots")]
    ratios = [ratio(functions, figure) for figure in ("instructions", "bytes", "vgprs")]
    ratios += [statistics.geometric_mean(slots), max(slots)]
    length, scratch, waves = (
        [ours - llvm for llvm, ours in pairs(functions, figure)] for figure in ("instructions", "scratch", "occupancy")
    )
    return (
        f"{name:28}{sum(function['llvm']['instructions'] for function in functions):9}"
        + "".join(f"{value:8.4f}" for value in ratios)
        + f"{sum(scratch):+9}{sum(change > 0 for change in waves):+5}{-sum(change < 0 for change in waves):+3}"
        + f"{sum(change < 0 for change in length):8}{sum(change > 0 for change in length):7}{len(length):7}"
    )


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--plugin", type=Path, help="libmirfold_llvm.so, unless it is beside the program")
    parser.add_argument("--second-pass", default="", help="what the plug-in runs in the second place")
    parser.add_argument("--most", type=float, default=math.inf, help="fail if the total of insts is above this")
    parser.add_argument("--worst", type=int, default=0, help="list the N functions that grew most")
    parser.add_argument("--ml", action="store_true", help="the corpus is of machine-learning kernels")
    args = parser.parse_args()
    os.environ["MIRFOLD_SECOND_PASS"] = args.second_pass
    plugin = [f"--plugin={args.plugin}"] if args.plugin else []

    def compare(mir: Path) -> list[Function]:
        source, flags = (mir, ("-O3",)) if args.ml else compilation(mir)
        report = json.loads(run(args.folder, "compare", "--json", *plugin, *target(mir), source, "--", *flags))
        return [function | {"file": mir.stem} for function in report["compilations"][0]["functions"]]

    print(f"{'file':28}{'LLVM':>9}{'insts':>8}{'bytes':>8}{'vgprs':>8}{'slots':>8}{'worst':>8}"
          f"{'scratch':>9}{'waves':>8}{'shorter':>8}{'longer':>7}{'of':>7}")  # fmt: skip
    files, every = corpus_files(args, "*.ll" if args.ml else "*.mir"), []
    with ThreadPoolExecutor(2) as pool:
        for mir, functions in zip(files, pool.map(compare, files), strict=True):
            print(row(mir.stem, functions), flush=True)
            every += functions
    growth = [(it["mirfold"]["instructions"] - it["llvm"]["instructions"], it["file"], it["name"]) for it in every]
    for change, file, name in sorted(growth, reverse=True)[: args.worst]:
        print(f"  {change:+6} instructions  {file}:{name}")
    print(row("total", every))
    sys.exit(ratio(every, "instructions") > args.most)


if __name__ == "__main__":
    main()
