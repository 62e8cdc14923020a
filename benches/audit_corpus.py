#!/usr/bin/env python3
"""Audit llc's machine passes on the corpus, and fail on a finding or on too many undecided pairs of stages."""

import json
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from common import corpus_files, corpus_parser, target
from corpus import compilation

VERDICTS = ("equal", "different", "undecided")


def audit(mirfold: str, mir: Path, options: list[str]) -> Counter[str]:
    """Prints each pair of stages that is not equal, and a line for the file."""
    source, flags = compilation(mir)
    start = time.perf_counter()
    command = [mirfold, "audit", "--json", *target(mir), *options, str(source), "--", *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1, 3):
        sys.exit(f"{mir.name}: {done.stderr}")
    report = json.loads(done.stdout)
    if report["llc_failure"] is not None:
        sys.exit(f"{mir.name}: {report['llc_failure']}")
    counts: Counter[str] = Counter()
    for function in report["functions"]:
        for stage in function["invalid"]:
            counts["invalid"] += 1
            print(f"{function['function']}: {stage['pass']}: invalid: {stage['reason']}")
        for stage in function["stages"]:
            counts.update({stage["verdict"]: 1, "blocks": stage["blocks"], "reached": stage["blocks_reached"]})
            if stage["verdict"] != "equal":
                print(f"{function['function']}: {stage['pass']}: {stage['verdict']}: {stage['detail']}")
    print(f"{mir.stem}: {summary(counts)}, in {time.perf_counter() - start:.0f} s", flush=True)
    return counts


def summary(counts: Counter[str]) -> str:
    verdicts = ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS)
    return f"{verdicts}; {counts['reached'] / max(1, counts['blocks']):.0%} of the blocks"


def main() -> None:
    arguments = corpus_parser(__doc__)
    arguments.add_argument("--plugin", help="audit llc with this build of mirfold's plug-in")
    arguments.add_argument("--least", type=float, default=95, help="fail if a smaller percentage is decided")
    args = arguments.parse_args()
    options = [f"--plugin={args.plugin}"] if args.plugin else []
    total = sum((audit(args.folder, mir, options) for mir in corpus_files(args)), Counter[str]())
    print(f"all: {summary(total)}")
    pairs = sum(total[verdict] for verdict in VERDICTS)
    sys.exit(total["different"] + total["invalid"] > 0 or 100 * (pairs - total["undecided"]) < args.least * pairs)


if __name__ == "__main__":
    main()
