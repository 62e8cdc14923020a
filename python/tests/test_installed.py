"""Tests the installed package. It needs Triton and tinygrad, and no GPU."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import mirfold

TRITON_KERNEL = """
import sys, triton, triton.language as tl, mirfold
from triton.backends.compiler import GPUTarget

@triton.jit
def unpack(words, out, count, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    word = tl.load(words + at, mask=at < count).to(tl.uint64) * 0x9E3779B97F4A7C15
    for _ in range(count):
        word = (word ^ (word >> 29 | word << 35) ^ word >> 7) + 0x1234567
    tl.store(out + at, (word >> 40).to(tl.float32), mask=at < count)

if sys.argv[1] == "mirfold":
    mirfold.triton.enable()
signature = {"words": "*u32", "out": "*fp32", "count": "i32", "BLOCK": "constexpr"}
source = triton.compiler.ASTSource(unpack, signature, {"BLOCK": 512})
kernel = triton.compile(source, target=GPUTarget("hip", "gfx942", 64))
assert kernel.asm["hsaco"].startswith(b"\\x7fELF") and kernel.metadata.name == "unpack"
print(kernel.asm[sys.argv[2]])
"""

JIT = """
import os, sys, mirfold
os.environ["LLVM_PATH"] = str(mirfold.load())
from tinygrad.runtime.support.compiler_llvm import AMDLLVMCompiler
assert AMDLLVMCompiler("gfx1100").compile(open(sys.argv[1]).read()).startswith(b"\\x7fELF")
"""

KERNELS = Path(__file__).resolve().parents[2] / "examples/kernels.ll"


def instructions(assembly):
    return len(re.findall(r"^\t[a-z]+_\w+", assembly, re.MULTILINE))


class Installed(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def python(self, script, *arguments, succeeds=True, **environment):
        (self.directory / "script.py").write_text(script)
        environment = os.environ | environment | {"TRITON_CACHE_DIR": str(self.directory / "cache")}
        command = [sys.executable, "script.py", *arguments]
        done = subprocess.run(command, cwd=self.directory, env=environment, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode == 0, succeeds, done.stderr)
        return done

    def test_the_command_finds_the_plugin(self):
        command = [Path(sys.executable).with_name("mirfold"), "compare", "-mcpu=gfx90a", KERNELS]
        self.assertIn("total", subprocess.check_output(command, cwd=self.directory, text=True))
        self.assertTrue(mirfold.plugin_path().is_file())

    def test_triton_gets_shorter_code_under_a_key_of_its_own(self):
        module = self.python(TRITON_KERNEL, "stock", "llir").stdout
        llc = ["llc-22", "-O3", "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-fp-contract=fast"]
        plain = subprocess.check_output(llc, input=module, text=True)
        folded = self.python(TRITON_KERNEL, "mirfold", "amdgcn").stdout
        limited = self.python(TRITON_KERNEL, "mirfold", "amdgcn", MIRFOLD_MAX_REWRITES="0").stdout
        self.assertLess(instructions(folded), instructions(plain))
        self.assertLess(instructions(folded), instructions(limited))

    def test_another_triton_is_refused(self):
        script = "import mirfold, triton\ntriton.__version__ = '3.9.0'\nmirfold.triton.enable()"
        self.assertRegex(self.python(script, succeeds=False).stderr, r"Triton 3\.9\.0\. These work: .*3\.6")

    def test_a_jit_folds_after_load(self):
        done = self.python(JIT, str(KERNELS), MIRFOLD_STATS="1")
        self.assertRegex(done.stderr, r"[1-9]\d*  rewrites in scale")

    def test_another_llvm_is_refused(self):
        done = self.python("import mirfold\nmirfold.load('libLLVM-19.so')", succeeds=False)
        self.assertRegex(done.stderr, r"Error: the plug-in was built for LLVM 22.1, and .* is LLVM 19")


if __name__ == "__main__":
    unittest.main()
