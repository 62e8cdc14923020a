#!/usr/bin/env python3
"""Hold the LLVM plug-in to the command and to plain llc, on each corpus file's IR.

same-folds   in both places, each function comes out as the command folds the same MIR
descriptors  llc's verifier is content, and descriptors and metadata are plain llc's but for counts and sizes
random       the plug-in and the command fold the fuzzer's functions alike

Any warning of the plug-in is a failure, since LLVM's pass would have done the work.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from check_corpus import first_difference
from check_splice import facts
from common import TRIPLE, corpus_files, corpus_parser, readable, run, target
from corpus import compilation

RANDOM_CPUS = ["gfx803", "gfx908", "gfx942", "gfx1030", "gfx1100", "gfx1200"]


def llc_with(plugin: Path, *arguments: object, stdin: str | None = None) -> str:
    words = ["llc-22", f"-load={plugin}", *map(str, arguments)]
    done = subprocess.run(words, input=stdin, capture_output=True, text=True, check=False)
    if done.returncode or "mirfold:" in done.stderr:
        raise RuntimeError(f"{' '.join(words)}\n{done.stderr[-2000:]}")
    return done.stdout


def bodies(mir: str) -> str:
    """Each function's name and body. An instruction that the plug-in inserts has a location, and the command's none."""
    text = "".join(map("".join, re.findall(r"^(name: .*?\n).*?^(body:.*?^\.\.\.\n)", mir, re.MULTILINE | re.DOTALL)))
    return re.sub(r",? debug-location (!\d+|!DILocation\(.*?\))", "", text)


def compare_folds(folder: Sequence[object], passes: str, before: str, after: str) -> str | None:
    """The command prints both, so that they are spelt alike."""
    expected = bodies(run(*folder, f"-run-pass={passes}", stdin=before))
    if not expected:
        return "there is no function to compare"
    return first_difference(expected, bodies(run(*folder, "-run-pass=none", stdin=after)))


def same_folds(folder: Sequence[object], plugin: Path, llc: Sequence[object], passes: str) -> str | None:
    for place in ("mirfold", "mirfold,1"):
        before, after = (llc_with(plugin, *llc, f"-stop-{side}={place}", "-o", "-") for side in ("before", "after"))
        if difference := compare_folds(folder, passes, before, after):
            return f"{place}: {difference}"
    return None


def descriptors(plugin: Path, llc: Sequence[object]) -> str | None:
    with tempfile.TemporaryDirectory() as scratch:
        plain, folded = Path(scratch, "plain.o"), Path(scratch, "folded.o")
        run("llc-22", *llc, "-filetype=obj", "-o", plain)
        llc_with(plugin, *llc, "-verify-machineinstrs", "-filetype=obj", "-o", folded)
        return first_difference(facts(plain), facts(folded))


def random_functions(folder: str, plugin: Path, cpu: str, count: int, passes: str) -> str | None:
    llc = [f"-mtriple={TRIPLE}", f"-mcpu={cpu}", "-x", "mir", "-o", "-"]
    mir = run(folder, "fuzz", f"-mcpu={cpu}", "--count", count, "--write-inputs", "-")
    before = run("llc-22", *llc, "-run-pass=none", stdin=mir)
    after = llc_with(plugin, *llc, "-run-pass=mirfold", "-verify-machineinstrs", stdin=readable(before))
    return compare_folds([folder, f"-mcpu={cpu}"], passes, before, after)


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("plugin", type=Path, help="libmirfold_llvm.so")
    parser.add_argument("--random", type=int, default=200, metavar="N", help="how many functions for each CPU")
    parser.add_argument("--run-pass", default="si-fold-operands", help="the passes for both places")
    args = parser.parse_args()
    plugin = args.plugin.resolve()
    os.environ["MIRFOLD_RUN_PASS"] = os.environ["MIRFOLD_SECOND_PASS"] = args.run_pass

    def results() -> Iterator[tuple[str, str, str | None]]:
        for cpu in RANDOM_CPUS if args.random else []:
            yield cpu, "random", random_functions(args.folder, plugin, cpu, args.random, args.run_pass)
        for mir in corpus_files(args):
            source, flags = compilation(mir)
            llc = [*target(mir), *flags, source]
            yield mir.stem, "same-folds", same_folds([args.folder, *target(mir)], plugin, llc, args.run_pass)
            yield mir.stem, "descriptors", descriptors(plugin, llc)

    failed = False
    for name, check, fault in results():
        print(f"{name:28}{check:13}{'ok' if fault is None else f'FAILED: {fault}'}", flush=True)
        failed |= fault is not None
    sys.exit(failed)


if __name__ == "__main__":
    main()
