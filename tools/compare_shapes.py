#!/usr/bin/env python3
"""Lists the shapes of machine IR that only the plug-in hands to LLVM's later passes, and audits an example of each.

A shape is one operand of one opcode with the kind of thing that stands in it, or a kind of instruction that reads the
result of another kind. Later passes were tested only on the shapes that LLVM's own fold leaves, so any other is a
suspect. The status is 1 if the audit of a suspect finds a difference that plain llc's audit lacks.

    tools/compare_shapes.py target/release/mirfold target/release/libmirfold_llvm.so \\
        --tests llvm/test/CodeGen/AMDGPU --corpus corpus
"""

import argparse
import os
import random
import re
import shlex
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from compile_llvm_tests import Compilation, compilations, run

FUNCTION = re.compile(r"# Machine code for function (.*?): ")
INSTRUCTION = re.compile(r"  (?:(.*?) = )?(?:[a-z-]+ )*([A-Z]\w+) ?(.*?)(?:, debug-|; | :: |$)")
REGISTER = re.compile(r"(%\d+)(\.\w+)?:([a-z]+)")
# The first that matches names the kind of an opcode. Pseudo-instructions are kinds of their own.
KINDS = r"V_.*_sdwa V_.*_dpp V_CMP_CLASS V_CMP V_READ V_MFMA V_WMMA V_PK_ [A]?V_MOV V_ S_MOV S_CMP S_AND S_OR S_ DS_"
MEMORY = r"BUFFER_ GLOBAL_ FLAT_ SCRATCH_ IMAGE_ TBUFFER_"
INLINE_INTEGERS = range(-16, 65)


@dataclass(frozen=True)
class Example:
    compilation: Compilation
    function: str


def kind_of_opcode(opcode: str) -> str:
    return next((kind for kind in f"{KINDS} {MEMORY}".split() if re.match(kind, opcode)), opcode)


def kind_of_operand(operand: str) -> str:
    if register := REGISTER.search(operand):
        bank = {"s": "scalar", "v": "vector", "a": "accumulator"}.get(register[3][0], "other")
        return f"part of a {bank} register" if register[2] else f"{bank} register"
    if physical := re.search(r"\$[a-z]+", operand):
        return physical[0]
    if re.fullmatch(r"-?\d+", operand):
        return "small number" if int(operand) in INLINE_INTEGERS else "large number"
    return "frame index" if "stack." in operand else "symbol"


def shapes(dump: str) -> Iterator[tuple[str, str]]:
    """Each shape in llc's dumps, with its function."""
    function = ""
    definitions: dict[str, str] = {}
    for line in dump.splitlines():
        if header := FUNCTION.match(line):
            function = header[1]
            definitions = {}
        instruction = INSTRUCTION.match(line)
        if not instruction or instruction[2].startswith("DBG_"):
            continue
        results, opcode, sources = instruction.groups("")
        operands = [operand for operand in sources.split(", ") if operand and not operand.startswith("implicit")]
        is_list = opcode in ("PHI", "REG_SEQUENCE", "INLINEASM")
        for position, operand in enumerate(operands):
            yield f"{opcode}, operand {'any' if is_list else position}: {kind_of_operand(operand)}", function
            read = REGISTER.search(operand)
            if read and read[1] in definitions:
                part = "a part of " if read[2] else ""
                yield f"{kind_of_opcode(opcode)} reads {part}{definitions[read[1]]}", function
        kind = f"COPY of {kind_of_operand(sources)}" if opcode == "COPY" else kind_of_opcode(opcode)
        for result in REGISTER.finditer(results):
            definitions[result[1]] = kind


def shapes_after(fold: str, llc: list[str], compilation: Compilation, seconds: int) -> dict[str, Example]:
    arguments = (*compilation.arguments, f"-print-after={fold}", "-stop-after=si-shrink-instructions")
    dump = run(llc, Compilation(compilation.test, arguments), seconds, verifies=False).messages
    found: dict[str, Example] = {}
    for shape, function in shapes(dump):
        found.setdefault(shape, Example(compilation, function))
    return found


def audit_command(example: Example, args: argparse.Namespace, plugin: list[str]) -> list[str]:
    arguments = example.compilation.arguments
    target = [word for word in arguments if re.match(r"--?m(cpu|attr|triple)=", word)]
    others = [word for word in arguments if word not in target]
    options = [f"--llc={args.llc}", f"--function={example.function}", f"--timeout={args.timeout}", "--runs=8"]
    return [str(args.mirfold), "audit", *plugin, *options, *target, str(example.compilation.test), "--", *others]


def audit(example: Example, args: argparse.Namespace) -> str:
    def status(plugin: list[str]) -> int:
        return subprocess.run(audit_command(example, args, plugin), capture_output=True, check=False).returncode

    ours = status([f"--plugin={args.plugin}"])
    if ours == 0:
        return "no difference"
    if status([]) != 0:
        return "plain llc fails the audit too"
    return "DIFFERENT"


def inputs(args: argparse.Namespace) -> list[Compilation]:
    chosen = compilations(args.tests, "") if args.tests else []
    if args.sample is not None and 0 <= args.sample < len(chosen):
        chosen = sorted(random.Random(args.seed).sample(chosen, args.sample))
    for file in sorted(args.corpus.glob("*.ll")) if args.corpus else []:
        if re.search(args.only, file.name):
            selector = ("-global-isel",) if "-gisel" in file.name else ()
            chosen.append(Compilation(file, (f"-mcpu={file.stem.rpartition('.')[2]}", *selector)))
    return chosen


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mirfold", type=Path, help="the command")
    parser.add_argument("plugin", type=Path, help="the plug-in")
    parser.add_argument("--tests", type=Path, help="the folder of LLVM's AMDGPU tests")
    parser.add_argument("--corpus", type=Path, help="the folder that benches/corpus.py has written")
    parser.add_argument("--only", default="", help="take only those files of the corpus whose name has this regex")
    parser.add_argument("--sample", type=int, help="take this many of the tests' compilations at random")
    parser.add_argument("--seed", type=int, default=0, help="of the sample")
    parser.add_argument("--llc", default="llc-22")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--timeout", type=int, default=120, help="seconds for each run of llc")
    args = parser.parse_args()
    chosen = inputs(args)
    if not chosen:
        parser.error("there is nothing to compile; give --tests or --corpus")

    with_plugin = [args.llc, f"--load-pass-plugin={args.plugin.resolve()}"]
    stock: set[str] = set()
    ours: dict[str, Example] = {}
    with ThreadPoolExecutor(args.jobs) as pool:
        for found in pool.map(lambda one: shapes_after("si-fold-operands", [args.llc], one, args.timeout), chosen):
            stock.update(found)
        for found in pool.map(lambda one: shapes_after("mirfold", with_plugin, one, args.timeout), chosen):
            ours = found | ours
        suspects = {shape: example for shape, example in sorted(ours.items()) if shape not in stock}
        examples = list(dict.fromkeys(suspects.values()))
        verdicts = dict(zip(examples, pool.map(lambda example: audit(example, args), examples), strict=True))

    for shape, example in suspects.items():
        print(f"{shape}: {verdicts[example]}")
        if verdicts[example] == "DIFFERENT":
            print("   ", shlex.join(audit_command(example, args, [f"--plugin={args.plugin}"])))
    counts = Counter(verdicts[example] for example in suspects.values())
    print(f"{len(chosen)} compilations: {len(stock)} shapes from LLVM's fold, {len(ours)} from the plug-in")
    print(f"{len(suspects)} suspects:", ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))
    return 0 if ours and not counts["DIFFERENT"] else 1


if __name__ == "__main__":
    sys.exit(main())
