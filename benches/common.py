"""What the benchmark scripts share: running programs, and the corpus's conventions."""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

TRIPLE = "amdgcn-amd-amdhsa"
PASS = "si-fold-operands"


def run(*command: object, stdin: str | None = None, cwd: Path | None = None, timeout: float | None = None) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, input=stdin, cwd=cwd, capture_output=True, text=True, check=False, timeout=timeout)
    if done.returncode:
        raise RuntimeError(f"{' '.join(words)}\n{done.stderr[-2000:]}")
    return done.stdout


def seconds(command: Sequence[object]) -> float:
    start = time.perf_counter()
    run(*command)
    return time.perf_counter() - start


def peak_megabytes(command: Sequence[object]) -> float:
    """Uses GNU time, since a child of Python starts with Python's own peak."""
    with tempfile.NamedTemporaryFile("r") as report:
        run("time", "--format=%M", f"--output={report.name}", *command)
        return int(report.read()) / 1024


def readable(mir: str) -> str:
    """llc prints a wave32 opcode's implicit $vcc as $vcc_lo, then refuses to parse that."""
    return re.sub(r"(implicit(?:-def)?(?: dead| killed| undef)*) \$vcc_lo\b", r"\1 $vcc", mir)


def target(mir: Path) -> list[str]:
    """The flags for a file named NAME.CPU.mir or NAME.CPU.ll."""
    return [f"-mtriple={TRIPLE}", f"-mcpu={mir.suffixes[-2][1:]}"]


def parser(description: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)


def corpus_parser(description: str | None) -> argparse.ArgumentParser:
    arguments = parser(description)
    arguments.add_argument("corpus", type=Path, help="the directory that corpus.py wrote")
    arguments.add_argument("folder", help="the program to measure")
    arguments.add_argument("--only", default="", help="take only files whose name has this regex")
    return arguments


def corpus_files(args: argparse.Namespace, pattern: str = "*.mir") -> list[Path]:
    files = sorted(mir for mir in args.corpus.glob(pattern) if re.search(args.only, mir.name))
    if not files:
        sys.exit(f"no corpus file in {args.corpus} matches")
    return files
