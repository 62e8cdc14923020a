"""Compile one Triton kernel to LLVM IR, without a GPU. ml_sources.py runs this in its virtual environment.

usage: ml_triton.py CPU <KERNEL.json >KERNEL.ll

The input holds the fields of ml_sources.Triton, with whole paths.
"""

import ast
import json
import os
import runpy
import sys
import tempfile
from pathlib import Path
from typing import Any

import triton  # type: ignore[import-untyped]
import triton.language as tl  # type: ignore[import-untyped]
from triton.backends.compiler import GPUTarget  # type: ignore[import-untyped]
from triton.compiler import ASTSource  # type: ignore[import-untyped]

# Stands in for the imports of the kernels' modules, which need torch.
IMPORTS = """
import triton
import triton.language as tl
from triton.language.extra.libdevice import rsqrt, tanh

class float8_info:
    min, max = -448.0, 448.0
"""


def device_code(path: Path) -> str:
    """Return a module's Triton functions and constants, without its host code and its autotuning."""
    kept: list[ast.stmt] = []
    for node in ast.parse(path.read_text()).body:
        if isinstance(node, ast.FunctionDef) and any("triton.jit" in ast.unparse(d) for d in node.decorator_list):
            node.decorator_list = [ast.parse("triton.jit", mode="eval").body]
            kept.append(node)
        elif isinstance(node, ast.Assign | ast.AnnAssign) and "= tl.constexpr(" in ast.unparse(node):
            kept.append(node)
    return "\n".join(map(ast.unparse, kept))


def specialised(function: Any, kernel: dict[str, Any]) -> ASTSource:
    """Tell the compiler about each parameter what Triton's launcher would learn from real arguments."""
    types = {name: kind for kind, names in kernel["types"].items() for name in names.split()}
    values = dict.fromkeys(kernel["ones"].split(), 1) | kernel["values"]
    ragged, large = kernel["ragged"].split(), kernel["large"].split()
    if unknown := {*types, *values, *ragged, *large} - set(function.arg_names):
        sys.exit(f"{kernel['function']} has no parameter {', '.join(sorted(unknown))}")
    signature: dict[str, str] = {}
    constants: dict[str, object] = {}
    hints: dict[tuple[int], list[list[object]]] = {}
    for index, parameter in enumerate(function.params):
        name = parameter.name
        if name in values:
            value = values[name]
            constants[name] = getattr(tl, value[3:]) if str(value).startswith("tl.") else value
        elif name not in types and parameter.has_default:
            constants[name] = parameter.default
        elif parameter.is_constexpr:
            constants[name] = 0
        elif name not in types and name.endswith("_ptr"):
            constants[name] = None
        kind = "constexpr" if name in constants else types.get(name) or parameter.annotation_type or "i32"
        signature[name] = kind
        if not kind.startswith(("constexpr", "fp")) and name not in ragged:
            hints[index,] = [["tt.divisibility", 16]]
            if kind.startswith("*") and name not in large:
                hints[index,].append(["tt.pointer_range", 32])
    return ASTSource(function, signature, constants, hints)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    cpu, kernel = sys.argv[1], json.load(sys.stdin)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(TRITON_CACHE_DIR=scratch, TRITON_DISABLE_LINE_INFO="1")
        module = Path(scratch) / "kernels.py"  # Triton reads a function's source from its file.
        module.write_text("\n".join([IMPORTS, *(device_code(Path(file)) for file in kernel["files"])]))
        compiled = triton.compile(
            specialised(runpy.run_path(str(module), run_name=module.stem)[kernel["function"]], kernel),
            target=GPUTarget("hip", cpu, 64 if cpu.startswith("gfx9") else 32),
            options={"num_warps": kernel["warps"], "num_stages": kernel["stages"]},
        )
        sys.stdout.write(compiled.asm["llir"])


if __name__ == "__main__":
    main()
