#!/usr/bin/env python3
"""Compare the object that `mirfold splice` makes of each corpus file's IR with plain llc's.

Every field of every kernel descriptor and all metadata have to agree, apart from the counts of
registers and the sizes of code and stack. Both are read back from the objects by LLVM's tools.
"""

import re
import sys
import tempfile
from pathlib import Path

from check_corpus import first_difference
from common import corpus_files, corpus_parser, run, target

FROM_CODE = re.compile(
    r"next_free_[sv]gpr|accum_offset|inst_pref_size|private_segment_(fixed_size|wavefront_offset)"
    r"|enable_private_segment|\.[asv]gpr_(spill_)?count",
    re.IGNORECASE,
)


def module_of(mir: Path) -> str:
    lines = mir.read_text().split("\n...\n", 1)[0].splitlines()[1:]
    return "\n".join(line.removeprefix("  ") for line in lines)


def facts(file: Path) -> str:
    symbols = run("llvm-nm-22", "--defined-only", "--format=just-symbols", file).splitlines()
    descriptors = ",".join(symbol for symbol in symbols if symbol.endswith(".kd"))
    listing = run("llvm-objdump-22", f"--disassemble-symbols={descriptors}", file) if descriptors else ""
    lines = [line for line in listing.splitlines() if str(file) not in line]
    lines += run("llvm-readelf-22", "--notes", file).partition("AMDGPU Metadata:")[2].splitlines()
    return "\n".join(line for line in lines if not FROM_CODE.search(line))


def main() -> None:
    args = corpus_parser(__doc__).parse_args()
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        source, plain, spliced = (Path(scratch, name) for name in ("in.ll", "plain.o", "spliced.o"))
        for mir in corpus_files(args):
            source.write_text(module_of(mir))
            run("llc-22", *target(mir), "-filetype=obj", source, "-o", plain)
            run(args.folder, "splice", *target(mir), source, "-o", spliced)
            expected = facts(plain)
            difference = first_difference(expected, facts(spliced))
            kernels = expected.count(".end_amdhsa_kernel")
            print(f"{mir.stem:28}{kernels:4} kernels  {difference or 'ok'}", flush=True)
            failed |= difference is not None
    sys.exit(failed)


if __name__ == "__main__":
    main()
