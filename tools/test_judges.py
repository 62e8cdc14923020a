#!/usr/bin/env python3
"""Check that the outside judges notice planted faults: test_judges.py MIRFOLD"""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from opcode_tables import TABLES

TOOLS = Path(__file__).parent
MIRFOLD = str(Path(sys.argv.pop(1)).resolve())
# A mirfold whose interpreter takes an unsigned minimum for a signed one, and a float ceiling for a floor.
FAULTY_INTERPRETER = """#!/bin/sh
[ "$1" = run ] || exec "$(dirname "$0")/mirfold" "$@"
sed 's/V_MIN_U32/V_MIN_I32/; s/V_CEIL_/V_FLOOR_/' | "$(dirname "$0")/mirfold" "$@"
"""


class PlantedFaults(unittest.TestCase):
    def setUp(self) -> None:
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def findings(self, script: str, *arguments: str | Path) -> str:
        done = subprocess.run([sys.executable, TOOLS / script, *arguments], capture_output=True, text=True, check=False)
        self.assertEqual((done.returncode, done.stderr), (1, ""), done.stdout)
        return done.stdout

    def test_the_manuals_reject_a_wrong_meaning_and_a_wrong_interpreter(self) -> None:
        meanings = shutil.copytree(TABLES, self.directory / "tables") / "meanings.yaml"
        meanings.write_text(meanings.read_text().replace('"ltu(a, b)"', '"leu(a, b)"'))
        faulty = self.directory / "faulty"
        faulty.write_text(FAULTY_INTERPRETER)
        faulty.chmod(0o755)
        (self.directory / "mirfold").symlink_to(MIRFOLD)
        opcodes = "--opcodes=S_SUB_U32|V_(MIN_U32|MAX_U32|CEIL_F32)_e64"
        findings = self.findings("check_manuals.py", faulty, opcodes, "--tables", meanings.parent)
        self.assertEqual(
            set(re.findall(r"(\w+): the (meaning|interpreter) differs", findings)),
            {("S_SUB_U32", "meaning"), ("V_MIN_U32_e64", "interpreter"), ("V_CEIL_F32_e64", "interpreter")},
        )

    def test_the_sweep_rejects_a_frame_index_in_a_reader_of_scc(self) -> None:
        table = self.directory / "anywhere.yaml"
        table.write_text("format: 1\nlimits:\n  - set: {any_frame_index: true}\n")
        arguments = ["--subtarget=gfx942", "--opcodes=S_CSELECT_B32", "--", f"--extend-target={table}"]
        self.assertRegex(self.findings("frame_sweep.py", MIRFOLD, *arguments), "S_CSELECT_B32.*: different")


if __name__ == "__main__":
    unittest.main()
