"""Builds the wheel with maturin, and puts the LLVM plug-in into it if LLVM's headers are at hand."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import maturin  # type: ignore[import-untyped]

# pyproject.toml names it too. What is in its folder `data` is installed under the environment's prefix.
WHEEL_DATA = Path("target/wheel")

get_requires_for_build_wheel = maturin.get_requires_for_build_wheel


def output(*command: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def add_plugin(prefix: Path) -> None:
    config = os.environ.get("LLVM_CONFIG", "llvm-config-22")
    has_headers = shutil.which(config) and Path(output(config, "--includedir"), "llvm/Pass.h").is_file()
    if not has_headers and "LLVM_CONFIG" not in os.environ:
        print("LLVM 22's headers are missing, so mirfold is installed without its plug-in", file=sys.stderr)
        return
    subprocess.run(["cargo", "build", "--locked", "--release", "-p", "mirfold-llvm"], check=True)
    built = Path(json.loads(output("cargo", "metadata", "--no-deps", "--format-version=1"))["target_directory"])
    for folder in ("lib", "share/mirfold"):
        (prefix / folder).mkdir(parents=True)
    shutil.copy(built / "release/libmirfold_llvm.so", prefix / "lib")
    llvm = {key: output(config, f"--{key}") for key in ("version", "bindir", "libdir")}
    (prefix / "share/mirfold/llvm.json").write_text(json.dumps(llvm))


def build_wheel(
    wheel_directory: str, config_settings: Mapping[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    shutil.rmtree(WHEEL_DATA, ignore_errors=True)
    (WHEEL_DATA / "data").mkdir(parents=True)
    add_plugin(WHEEL_DATA / "data")
    return str(maturin.build_wheel(wheel_directory, config_settings, metadata_directory))
