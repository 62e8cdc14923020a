#!/usr/bin/env python3
"""Compare the object that `mirfold splice` makes of each corpus file's IR with plain llc's.

Every field of every kernel descriptor and all metadata have to agree, apart from the counts of
registers and the sizes of code and stack. Both are read back from the objects by LLVM's tools.
"""

import re
import struct
import sys
import tempfile
from pathlib import Path

from check_corpus import first_difference
from common import corpus_files, corpus_parser, run, target
from corpus import compilation

# By the word of a descriptor: the size of the stack, of the code and of the registers, and whether there is a stack.
BITS_FROM_CODE = {1: 0xFFFFFFFF, 11: 0xFFF, 12: 0x3FF, 13: 1}
METADATA_FROM_CODE = re.compile(r"\.(private_segment_fixed_size|[asv]gpr_(spill_)?count):")


def descriptors(file: Path) -> list[str]:
    rodata = file.with_suffix(".rodata")
    run("llvm-objcopy-22", "--output-target=binary", "--only-section=.rodata", file, rodata)
    lines = []
    for address, name in re.findall(r"^(\w+) . (.*\.kd)$", run("llvm-nm-22", file), re.MULTILINE):
        words = struct.unpack_from("<16I", rodata.read_bytes(), int(address, 16))
        lines.append(" ".join([name, *(f"{word & ~BITS_FROM_CODE.get(at, 0):x}" for at, word in enumerate(words))]))
    return lines


def facts(file: Path) -> str:
    metadata = run("llvm-readelf-22", "--notes", file).split("AMDGPU Metadata:")[1].splitlines()
    return "\n".join([*descriptors(file), *(line for line in metadata if not METADATA_FROM_CODE.search(line))])


def main() -> None:
    args = corpus_parser(__doc__).parse_args()
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        plain, spliced = Path(scratch, "plain.o"), Path(scratch, "spliced.o")
        for mir in corpus_files(args):
            source, flags = compilation(mir)
            run("llc-22", *target(mir), *flags, "-filetype=obj", source, "-o", plain)
            run(args.folder, "splice", *target(mir), source, "-o", spliced, "--", *flags)
            difference, kernels = first_difference(facts(plain), facts(spliced)), len(descriptors(plain))
            print(f"{mir.stem:28}{kernels:4} kernels  {difference or 'ok'}", flush=True)
            failed |= difference is not None
    sys.exit(failed)


if __name__ == "__main__":
    main()
