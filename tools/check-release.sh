#!/usr/bin/env bash
# Holds today's library and command to a released commit: its example builds and runs, its tables load, and its tests open.
set -euo pipefail
cd "$(dirname "$0")/.."
release=${1:-4093583}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
git archive "$release" examples mir-tests targets | tar -x -C "$scratch"

library=$(cargo test --locked --no-run --test usage --message-format=json | grep -o '/[^"]*/libmirfold-[^"]*\.rlib')
dependencies=$(dirname "$library")
mirfold=$dependencies/../mirfold
rustc --edition 2024 --extern "mirfold=$library" -L "$dependencies" -o "$scratch/back_end" "$scratch/examples/back_end.rs"
"$scratch/back_end" | grep S_ENDPGM

# The tests load the small tables. What they print may change, so only the exit status of each command counts.
find "$scratch/mir-tests" -name '*.mir' -exec sed -i -E '/RUN:/s/\| *FileCheck[^|]*//' {} +
# Two of them have an opcode that their CPU lacks, which the release failed to notice. They open, with a warning.
for test in gfx1030:fold/one-run gfx1100:legalize/tied-half; do
  file=$scratch/mir-tests/${test#*:}.mir
  "$mirfold" "-mcpu=${test%:*}" -o "$scratch/folded.mir" "$file" 2>&1 | grep 'warning.*has no such opcode'
  rm "$file"
done
"$mirfold" test --strict "$scratch/mir-tests" | grep -v '^PASS'

tables=()
for name in generated/{cpus,registers,opcodes,twins} limits amendments twins meanings; do
  tables+=("--target-file=$scratch/targets/amdgpu/$name.yaml")
done
"$mirfold" "${tables[@]}" -mcpu=gfx1030 -verify-machineinstrs --diff "$scratch/examples/fold.mir" | grep '^-  '
