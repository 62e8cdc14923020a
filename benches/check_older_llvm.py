#!/usr/bin/env python3
"""Compile each corpus file's IR with an older llc, by `mirfold splice --compare`, and give the totals of instructions.

It runs with both verifiers on. The IR is LLVM 22's, so the attributes and flags that LLVM 19 cannot read are dropped
first. A file that the plain llc does not build even so is listed and left out.
It fails if a compilation with mirfold does, or if mirfold's code for a file is longer.
"""

import re
import sys
import tempfile
from pathlib import Path

from common import corpus_files, corpus_parser, run, target
from corpus import compilation

RESPELLINGS = {
    r" captures\(none\)": " nocapture",
    r" (captures\([^)]*\)|samesign|dead_on_return|nocreateundeforpoison)": "",
    r", (errnomem|target_mem\d): \w+": "",
    r"memory\(errnomem: \w+\)": "",
    r", (atomGroup|atomRank|keyInstructions): \w+": "",
    r"(call void @llvm\.lifetime\.\w+\.p\d\()": r"\1i64 -1, ",
    r"(declare void @llvm\.lifetime\.\w+\.p\d\()": r"\1i64, ",
    r"DW_CC_LLVM_DeviceKernel": "DW_CC_normal",
    r"target datalayout = .*": "",
}


def for_llvm_19(module: str) -> str:
    for newer, older in RESPELLINGS.items():
        module = re.sub(newer, older, module)
    return module


def total_instructions(table: str) -> tuple[int, int]:
    (numbers,) = re.findall(r"^total +(\d+)(?: -> (\d+))?", table, re.MULTILINE)
    return int(numbers[0]), int(numbers[1] or numbers[0])


def cause(error: RuntimeError) -> str:
    return next((line[:200] for line in str(error).splitlines() if re.search("error|ERROR", line)), "it crashes")


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--llc", default="llc-19")
    parser.add_argument("--plugin", help="a plug-in that was built for that llc")
    args = parser.parse_args()
    splice = [args.folder, "splice", "--compare", "-verify-machineinstrs", "--llc", args.llc]
    splice += ["--plugin", args.plugin] if args.plugin else []
    failed, totals = False, [0, 0]
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "input.ll")
        for mir in corpus_files(args):
            original, flags = compilation(mir)
            source.write_text(for_llvm_19(original.read_text()))
            try:
                run(args.llc, *target(mir), *flags, source, "-filetype=null")
            except RuntimeError as error:
                print(f"{mir.stem:28}{args.llc} does not build it: {cause(error)}", flush=True)
                continue
            try:
                own, ours = total_instructions(run(*splice, *target(mir), source, "--", *flags))
            except RuntimeError as error:
                print(f"{mir.stem:28}FAILED: {error}", flush=True)
                failed = True
                continue
            print(f"{mir.stem:28}{own:8} ->{ours:8}{ours / own:8.3f}", flush=True)
            failed |= ours > own
            totals = [totals[0] + own, totals[1] + ours]
    if not totals[0]:
        sys.exit("no file was compared")
    print(f"{'all':28}{totals[0]:8} ->{totals[1]:8}{totals[1] / totals[0]:8.3f}")
    sys.exit(failed)


if __name__ == "__main__":
    main()
