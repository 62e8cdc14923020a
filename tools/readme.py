#!/usr/bin/env python3
"""Runs the commands of README.md as they are written, and checks the diff that it shows.

Each line of an `sh` block belongs to one stage. CI runs a stage where it needs that stage's build anyway, so nothing is
built twice. The commands run in a temporary directory that mirrors the repository and takes the files that they write.
Its `target` is CARGO_TARGET_DIR, and `cargo install` installs into it.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# A command belongs to the first stage whose pattern it matches. The last one takes any command, so none is left out.
STAGES = {
    "packages": r"^apt-get ",
    "tests": r"^cargo (test$|run --example )",
    "llvm-tests": r"^cargo test ",
    "plugin": r"mirfold[-_]llvm",
    "command": r"",
}

# Cargo has to see the sources at their usual path, or it might build them again.
PRELUDE = 'cargo() { env --chdir="$README_ROOT" cargo "$@"; }\n'


def lines_of_blocks(language: str) -> list[str]:
    blocks = re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / "README.md").read_text(), re.DOTALL | re.MULTILINE)
    return [line for block in blocks for line in block.splitlines() if line.strip()]


def stage_of(command: str) -> str:
    without_comment = command.split(" #")[0].strip()
    return next(stage for stage, pattern in STAGES.items() if re.search(pattern, without_comment))


def mirror_repository(directory: Path) -> None:
    for entry in ROOT.iterdir():
        if entry.is_dir() and entry.name not in ("target", ".git"):
            (directory / entry.name).symlink_to(entry)
    (directory / "target").symlink_to(ROOT / os.environ.get("CARGO_TARGET_DIR", "target"))


def run(command: str, directory: Path) -> None:
    installed = directory / "installed"
    environment = os.environ | {
        "README_ROOT": str(ROOT),
        "CARGO_INSTALL_ROOT": str(installed),
        "PATH": f"{installed / 'bin'}{os.pathsep}{os.environ['PATH']}",
    }
    shows_diff = "--diff" in command.split()
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", PRELUDE + command],
        cwd=directory,
        env=environment,
        stdout=subprocess.PIPE if shows_diff else None,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        sys.exit(f"README.md: status {done.returncode} from: {command}")
    if shows_diff and "\n".join(lines_of_blocks("diff")) not in done.stdout:
        sys.exit(f"README.md shows another diff than its command prints:\n{done.stdout}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stage", choices=STAGES)
    parser.add_argument("--dry-run", action="store_true", help="only list the commands")
    arguments = parser.parse_args()

    commands = [command for command in lines_of_blocks("sh") if stage_of(command) == arguments.stage]
    if not commands:
        sys.exit(f"README.md has no command for the stage {arguments.stage}")
    with tempfile.TemporaryDirectory() as directory:
        mirror_repository(Path(directory))
        for command in commands:
            print(f"$ {command}", flush=True)
            if not arguments.dry_run:
                run(command, Path(directory))


if __name__ == "__main__":
    main()
