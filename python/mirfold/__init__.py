"""Puts mirfold's LLVM plug-in into this process, or with `mirfold.triton` into Triton."""

import ctypes
import re
from pathlib import Path

from . import installation, triton
from .installation import Error

__all__ = ["Error", "load", "plugin_path", "triton"]


def plugin_path() -> Path:
    """The plug-in, for a compiler's `-fpass-plugin=` or llc's `-load=`."""
    return installation.find().plugin


def load(llvm: str | Path | None = None) -> Path:
    """Makes a shared libLLVM generate AMD GPU code with mirfold from now on, and returns that library's path.

    The library is `llvm`, or else the one that this process has loaded, or else the one that the plug-in was built for.
    """
    found = installation.find()
    path = Path(llvm or _loaded_llvm() or found.llvm_library)
    try:
        release = _release_of(ctypes.CDLL(str(path)))
    except (OSError, AttributeError) as error:
        raise Error(f"cannot load {path} as LLVM: {error}") from error
    # The plug-in itself would end the process.
    if release != found.llvm_release:
        wanted, given = (".".join(map(str, numbers)) for numbers in (found.llvm_release, release))
        raise Error(f"the plug-in was built for LLVM {wanted}, and {path} is LLVM {given}; use {found.llvm_library}")
    ctypes.CDLL(str(path), mode=ctypes.RTLD_GLOBAL)
    ctypes.CDLL(str(found.plugin))
    return path


def _loaded_llvm() -> str | None:
    mapped = re.search(r" (/.*/libLLVM[^/\n]*\.so[^/\n]*)$", Path("/proc/self/maps").read_text(), re.MULTILINE)
    return mapped[1] if mapped else None


def _release_of(library: ctypes.CDLL) -> tuple[int, int]:
    major, minor = ctypes.c_uint(), ctypes.c_uint()
    library.LLVMGetVersion(ctypes.byref(major), ctypes.byref(minor), None)
    return major.value, minor.value
