#!/usr/bin/env python3
"""Time mirfold, and take its peak memory, on each shape of shapes.py at two sizes a factor of ten apart.

Each time is the least of three runs of the whole process, and the sizes take turns.
It fails if a figure grows more than 15 times.
"""

import sys
import tempfile
from pathlib import Path

from common import PASS, parser, peak_megabytes, seconds
from shapes import CPU, OPTIONS, SHAPES, function

MOST_GROWTH = 15


def measure(folder: str, options: list[str], files: list[Path]) -> list[list[float]]:
    """The seconds for each file, and then the megabytes."""
    commands = [[folder, f"-mcpu={CPU}", *options, "-o", mir.with_suffix(".out"), mir] for mir in files]
    rounds = [[seconds(command) for command in commands] for _ in range(3)]
    return [[min(times) for times in zip(*rounds, strict=True)], [peak_megabytes(command) for command in commands]]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("folder", help="the program to measure")
    arguments.add_argument("--size", type=int, default=1_000_000, help="the larger number of instructions")
    arguments.add_argument("--shape", choices=SHAPES, action="append", help="take only this shape")
    arguments.add_argument("--passes", default=f"{PASS},regalloc-prepass", help="each is run alone")
    args = arguments.parse_args()
    sizes = [args.size // 10, args.size]
    print(f"{'':34}" + "".join(f"{f'{sizes[0]:,}':>10}{f'{sizes[1]:,} {u}':>14}{'growth':>8}" for u in ("s", "MB")))
    most = 0.0
    for shape in args.shape or SHAPES:
        with tempfile.TemporaryDirectory() as scratch:
            files = [Path(scratch) / f"{size}.mir" for size in sizes]
            for file, size in zip(files, sizes, strict=True):
                file.write_text(function(shape, size))
            for pass_name in args.passes.split(","):
                pairs = measure(args.folder, [f"-run-pass={pass_name}", *OPTIONS.get(shape, [])], files)
                cells = "".join(f"{small:10.3f}{large:14.3f}{large / small:8.1f}" for small, large in pairs)
                print(f"{shape:16}{pass_name:18}{cells}", flush=True)
                most = max(most, *(large / small for small, large in pairs))
    if most > MOST_GROWTH:
        sys.exit(f"a figure grew {most:.1f} times")


if __name__ == "__main__":
    main()
