"""Lets Triton compile its AMD kernels with mirfold.

Triton's own LLVM is hidden inside it, so no plug-in can reach that. Its stage from LLVM IR to assembly is therefore
replaced by a run of llc with the plug-in.
"""

import dataclasses
import importlib
import re
import subprocess
import sys
from typing import Any

from . import installation
from .installation import Error, Installation

# By the major version of the plug-in's LLVM, the releases of Triton whose IR it can read.
SUPPORTED = {22: ("3.4", "3.5", "3.6")}
TIME_LIMIT_SECONDS = 3600


def enable() -> None:
    """Takes effect for the kernels that this process has not compiled or launched yet."""
    found = installation.find()
    try:
        triton = importlib.import_module("triton")
    except ImportError as error:
        raise Error(f"cannot import Triton: {error}") from error
    if ".".join(triton.__version__.split(".")[:2]) not in SUPPORTED.get(found.llvm_release[0], ()):
        working = "; ".join(f"Triton {', '.join(releases)} with LLVM {llvm}" for llvm, releases in SUPPORTED.items())
        raise Error(
            f"LLVM {found.llvm_release[0]} is not known to read the IR of Triton {triton.__version__}. "
            f"These work: {working}"
        )
    backends = importlib.import_module("triton.backends").backends
    stock = importlib.import_module("triton.backends.amd.compiler").HIPBackend

    def cache_key(backend: Any) -> str:
        fingerprint = _output([str(found.command), "cc", f"--plugin={found.plugin}", "--fingerprint"])
        return f"{stock.hash(backend)}-mirfold-{fingerprint.strip()}"

    def make_amdgcn(_backend: Any, module: str, metadata: dict[str, Any], options: Any) -> str:
        (metadata["name"],) = re.findall(r"^define amdgpu_kernel void @(\w+)", module, re.MULTILINE)
        return _assembly(found, module, options.arch, options.enable_fp_fusion)

    compiler = type("MirfoldBackend", (stock,), {"hash": cache_key, "make_amdgcn": make_amdgcn})
    backends["amd"] = dataclasses.replace(backends["amd"], compiler=compiler)


def _assembly(found: Installation, module: str, cpu: str, fuses: bool) -> str:
    command = [str(found.llc), f"--load-pass-plugin={found.plugin}", "-O3", "-relocation-model=pic"]
    command += ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={cpu}"]
    if fuses:
        command.append("-fp-contract=fast")
    # As Triton does.
    if cpu.startswith("gfx11"):
        command.append("-mattr=-real-true16")
    return _output(command, module)


def _output(command: list[str], text: str = "") -> str:
    try:
        done = subprocess.run(
            command, input=text, capture_output=True, text=True, check=False, timeout=TIME_LIMIT_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Error(f"cannot run {command[0]}: {error}") from error
    if done.returncode:
        raise Error(f"{command[0]} failed:\n{done.stderr}")
    sys.stderr.write(done.stderr)
    return done.stdout
