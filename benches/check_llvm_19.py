#!/usr/bin/env python3
"""Compile each corpus file's IR with llc-19, plainly and through `mirfold splice`, and count the instructions.

The spliced compilation runs with both verifiers on. The IR is LLVM 22's, so the attributes and flags that LLVM 19
cannot read are dropped first. A file that llc-19 does not build even so is listed and left out.
It fails if a spliced compilation does, or if the spliced code of a file is longer.
"""

import re
import sys
import tempfile
from pathlib import Path

from common import corpus_files, corpus_parser, run, target
from corpus import compilation

LLC = "llc-19"
RESPELLINGS = {
    r" captures\(none\)": " nocapture",
    r" (captures\([^)]*\)|samesign|dead_on_return|nocreateundeforpoison)": "",
    r", (errnomem|target_mem\d): \w+": "",
    r"memory\(errnomem: \w+\)": "",
    r", (atomGroup|atomRank|keyInstructions): \w+": "",
    r"(call void @llvm\.lifetime\.\w+\.p\d\()": r"\1i64 -1, ",
    r"(declare void @llvm\.lifetime\.\w+\.p\d\()": r"\1i64, ",
    r"DW_CC_LLVM_DeviceKernel": "DW_CC_LLVM_OpenCLKernel",
    r"target datalayout = .*": "",
}


def for_llvm_19(module: str) -> str:
    for newer, older in RESPELLINGS.items():
        module = re.sub(newer, older, module)
    return module


def instructions(assembly: str) -> int:
    return len(re.findall(r"^\t[a-z]+_\w+", assembly, re.MULTILINE))


def cause(error: RuntimeError) -> str:
    return next((line[:200] for line in str(error).splitlines() if re.search("error|ERROR", line)), "it crashes")


def main() -> None:
    args = corpus_parser(__doc__).parse_args()
    failed, totals = False, [0, 0]
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "input.ll")
        for mir in corpus_files(args):
            original, flags = compilation(mir)
            source.write_text(for_llvm_19(original.read_text()))
            try:
                own = instructions(run(LLC, *target(mir), *flags, source, "-o", "-"))
            except RuntimeError as error:
                print(f"{mir.stem:28}{LLC} does not build it: {cause(error)}", flush=True)
                continue
            try:
                splice = [args.folder, "splice", "--llc", LLC, "-verify-machineinstrs", *target(mir)]
                ours = instructions(run(*splice, source, "--", *flags))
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
