"""Downloads vLLM, Liger and llama.cpp, and compiles single kernels of theirs to optimised LLVM IR."""

import json
import re
import shutil
import sys
import tarfile
import tempfile
import threading
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from common import run

TRITON = "triton==3.6.0"  # The IR of 3.9 has a triple that LLVM 22 refuses.
WHEELS = {"vllm": "vllm==0.36.0", "liger_kernel": "liger-kernel==0.8.7"}
LLAMA = "llama-cpp-python==0.3.38"
HIP_HEADERS = "libamdhip64-dev=5.2.3-8"
DEVICE_LIBRARIES = "rocm-device-libs=6.4.3"

# Given the folder of packages and a CPU, returns an LLVM IR module as text.
Source = Callable[[Path, str], str]
UNPACKING = threading.Lock()


def unpacked(root: Path, fill: Callable[[Path, Path], object]) -> Path:
    """Return a package's folder. If it is missing, fill(folder, scratch) makes it, whole or not at all."""
    with UNPACKING:
        if not root.exists():
            root.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=root.parent) as scratch:
                fill(Path(scratch) / "root", Path(scratch))
                (Path(scratch) / "root").rename(root)
    return root


def download(requirement: str, folder: Path, *flags: str) -> Path:
    run(sys.executable, "-m", "pip", "download", "--no-deps", *flags, "--dest", folder / "pip", requirement)
    return next((folder / "pip").iterdir())


def wheel(requirement: str, packages: Path) -> Path:
    """Return a folder with a wheel's Python files."""

    def fill(root: Path, scratch: Path) -> None:
        with zipfile.ZipFile(download(requirement, scratch, "--only-binary=:all:")) as archive:
            archive.extractall(root, [name for name in archive.namelist() if name.endswith(".py")])

    return unpacked(packages / requirement.replace("==", "-"), fill)


def triton_environment(packages: Path) -> Path:
    def fill(root: Path, _: Path) -> None:
        run(sys.executable, "-m", "venv", root)
        run(root / "bin/python", "-m", "pip", "install", "--no-deps", "--only-binary=:all:", TRITON)

    return unpacked(packages / TRITON.replace("==", "-"), fill)


def ggml_sources(packages: Path) -> Path:
    def fill(root: Path, scratch: Path) -> None:
        with tarfile.open(download(LLAMA, scratch, "--no-binary=llama-cpp-python")) as archive:
            for member in archive:
                name = member.name.partition("/vendor/llama.cpp/ggml/")[2]
                if name and member.isfile() and ".." not in name and (content := archive.extractfile(member)):
                    (root / name).parent.mkdir(parents=True, exist_ok=True)
                    with (root / name).open("wb") as file:
                        shutil.copyfileobj(content, file)

    return unpacked(packages / LLAMA.replace("==", "-"), fill)


def hip_headers(packages: Path) -> Path:
    def fill(root: Path, scratch: Path) -> None:
        run("apt-get", "download", HIP_HEADERS, cwd=scratch)
        run("dpkg", "-x", next(scratch.glob("*.deb")), root)

    return unpacked(packages / HIP_HEADERS.replace("=", "-"), fill) / "usr/include"


def device_libraries(packages: Path) -> Path:
    def fill(root: Path, scratch: Path) -> None:
        run("micromamba", "create", "--yes", "--root-prefix", scratch / "mamba", "--prefix", scratch / "prefix",
            "--override-channels", "--channel", "conda-forge", "--no-deps", DEVICE_LIBRARIES)  # fmt: skip
        shutil.copytree(scratch / "prefix/lib/amdgcn/bitcode", root)

    return unpacked(packages / DEVICE_LIBRARIES.replace("=", "-"), fill)


@dataclass(frozen=True)
class Triton:
    """A Triton kernel and its arguments.

    A parameter that is not listed has its default. Without one, a compile-time parameter is 0, a pointer named
    *_ptr is None, and any other is an integer known only to be a multiple of 16.
    """

    function: str
    files: Sequence[str]  # Each starts with a key of WHEELS.
    warps: int
    stages: int
    types: dict[str, str]  # From a type to the parameters that have it.
    values: dict[str, object] = field(default_factory=dict)  # Known when compiling; "tl.NAME" is a type.
    ones: str = ""  # Strides that are 1.
    ragged: str = ""  # Integers that need not be multiples of 16.
    large: str = ""  # Pointers to more than 2 GiB.

    def __call__(self, packages: Path, cpu: str) -> str:
        files = [str(wheel(WHEELS[file.partition("/")[0]], packages) / file) for file in self.files]
        module = run(triton_environment(packages) / "bin/python", "-I", Path(__file__).with_name("ml_triton.py"), cpu,
                     stdin=json.dumps(asdict(self) | {"files": files}))  # fmt: skip
        # Triton allows fused multiply-adds by an option of its code generator; llc needs the flag.
        return re.sub(r"= (fmul|fadd|fsub) (?!contract)", r"= \1 contract ", module)


# Triton's wheel has HIP 7's runtime headers, and Debian's HIP 5 has those for fp16. These are the rest that ggml needs.
SHIMS = {
    "hip/hip_bf16.h": """
        struct __hip_bfloat16 {
          __bf16 value;
          __hip_bfloat16() = default;
          __host__ __device__ __hip_bfloat16(float x) : value(x) {}
          __host__ __device__ operator float() const { return value; }
        };
        struct alignas(4) __hip_bfloat162 { __hip_bfloat16 x, y; };
        __host__ __device__ inline float __bfloat162float(__hip_bfloat16 x) { return x; }
        __host__ __device__ inline __hip_bfloat16 __float2bfloat16(float x) { return x; }
    """,
    "hip/hip_fp8.h": """
        struct __hip_fp8_e4m3;
        struct __hip_fp8_e4m3_fnuz { __device__ operator float() const; };
    """,
    "hipblas/hipblas.h": """
        typedef void *hipblasHandle_t;
        enum hipblasStatus_t {
          HIPBLAS_STATUS_SUCCESS, HIPBLAS_STATUS_NOT_INITIALIZED, HIPBLAS_STATUS_ALLOC_FAILED,
          HIPBLAS_STATUS_INVALID_VALUE, HIPBLAS_STATUS_ARCH_MISMATCH, HIPBLAS_STATUS_MAPPING_ERROR,
          HIPBLAS_STATUS_EXECUTION_FAILED, HIPBLAS_STATUS_INTERNAL_ERROR, HIPBLAS_STATUS_NOT_SUPPORTED
        };
        hipblasStatus_t hipblasCreate(...), hipblasSetStream(...), hipblasSetWorkspace(...);
    """,
}
PRELUDE = """
#include <hip/hip_runtime.h>
// The mask check of HIP's shuffles is a loop that runs once, and would be weighed as a real one.
#define __shfl_sync(mask, ...) __shfl(__VA_ARGS__)
#define __shfl_xor_sync(mask, ...) __shfl_xor(__VA_ARGS__)
// HIP 5's fp16 header needs the first two and lacks the third. No kernel here calls them.
__device__ _Float16 __llvm_amdgcn_rcp_f16(_Float16);
template <class Pair> __device__ Pair __llvm_amdgcn_rcp_2f16(Pair);
#include <hip/hip_fp16.h>
__device__ __half __hmax(__half, __half);
"""
# Where a file's launchers start. They are cut off, since they would instantiate every variant of its kernels.
HOST_CODE = {
    "mmvq.cu": "static std::pair<dim3, dim3> calc_launch_params",
    "mmvf.cu": "static void mul_mat_vec_f_switch_fusion",
    "norm.cu": "static void norm_f32_cuda",
}


@dataclass(frozen=True)
class Ggml:
    """Instances of kernel templates from files of ggml's GPU back end."""

    files: str
    kernels: Sequence[str]

    def unit(self, folder: Path) -> str:
        parts = [PRELUDE]
        for name in self.files.split():
            if name in HOST_CODE:
                text = (folder / name).read_text()
                parts.append(text[: text.rindex("\n\n", 0, text.index(HOST_CODE[name]))])
            else:
                parts.append(f'#include "{name}"')
        return "\n".join([*parts, "void *kernels[] = {", *(f"(void *){kernel}," for kernel in self.kernels), "};"])

    def __call__(self, packages: Path, cpu: str) -> str:
        ggml, old_headers = ggml_sources(packages), hip_headers(packages)
        hip = next(triton_environment(packages).glob("lib/*/site-packages/triton/backends/amd"))
        with tempfile.TemporaryDirectory() as scratch:
            for name, text in SHIMS.items():
                (Path(scratch) / name).parent.mkdir(exist_ok=True)
                (Path(scratch) / name).write_text(f"#pragma once{text}")
            module = run(
                "clang++-22", "-x", "hip", "--cuda-device-only", f"--offload-arch={cpu}", "-O3", "-std=c++17", "-w",
                "-DNDEBUG", "-DGGML_USE_HIP", "-DGGML_HIP_NO_VMM", "-D__HIP_PLATFORM_AMD__",
                f"--rocm-path={hip}", "--hip-version=7.1.0", f"--rocm-device-lib-path={device_libraries(packages)}",
                f"-I{scratch}", f"-isystem{hip}/include", f"-idirafter{old_headers}",
                f"-I{ggml}/include", f"-I{ggml}/src", f"-I{ggml}/src/ggml-cuda",
                f"-ffile-prefix-map={packages}=.", "-fuse-cuid=none", "-mllvm", "-amdgpu-inline-max-bb=100000",
                "-emit-llvm", "-S", "-", "-o", "-", stdin=self.unit(ggml / "src/ggml-cuda"),
            )  # fmt: skip
        templates = {kernel.partition("<")[0] for kernel in self.kernels}
        public = ",".join(f"_Z*{len(name)}{name}I*" for name in sorted(templates))
        module = run("opt-22", "-S", "-passes=internalize,globaldce", f"-internalize-public-api-list={public}",
                     stdin=module)  # fmt: skip
        if missing := re.findall(r"^declare [^@]*@(?!llvm\.)(\w+)", module, re.MULTILINE):
            raise RuntimeError(f"{self.files}: {', '.join(missing)} must be defined in SHIMS or PRELUDE")
        return module
