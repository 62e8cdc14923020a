"""The files that were installed with this package, and the LLVM that the plug-in was built for."""

import json
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path


class Error(RuntimeError):
    """mirfold cannot do what was asked. The message says why."""


@dataclass(frozen=True)
class Installation:
    command: Path
    plugin: Path
    # Its major and minor number.
    llvm_release: tuple[int, int]
    llvm_library: Path
    llc: Path


def find() -> Installation:
    try:
        files = {file.name: Path(str(file.locate())).resolve() for file in metadata.files("mirfold") or []}
    except metadata.PackageNotFoundError as error:
        raise Error("mirfold is not installed; run `pip install .` in its checkout") from error
    if "libmirfold_llvm.so" not in files:
        raise Error(
            "mirfold was installed without its plug-in; install LLVM's headers (llvm-22-dev on Debian) "
            "or set LLVM_CONFIG, and install mirfold again"
        )
    llvm = json.loads(files["llvm.json"].read_text())
    major, minor = map(int, llvm["version"].split(".")[:2])
    return Installation(
        command=files["mirfold"],
        plugin=files["libmirfold_llvm.so"],
        llvm_release=(major, minor),
        llvm_library=Path(llvm["libdir"], f"libLLVM-{major}.so"),
        llc=Path(llvm["bindir"], "llc"),
    )
