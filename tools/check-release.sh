#!/usr/bin/env bash
# Holds today's library and command to each released commit: its example builds and runs, its tables load, and its tests open.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

library=$(cargo test --locked --no-run --test usage --message-format=json | grep -o '/[^"]*/libmirfold-[^"]*\.rlib')
dependencies=$(dirname "$library")
mirfold=$dependencies/../mirfold

# usage: check COMMIT [CPU:TEST...]
# Those tests have an opcode that their CPU lacks, which the release failed to notice. They open, with a warning.
check() {
  local release=$scratch/$1
  mkdir "$release"
  git archive "$1" examples mir-tests targets | tar -x -C "$release"
  shift

  rustc --edition 2024 --extern "mirfold=$library" -L "$dependencies" -o "$release/back_end" "$release/examples/back_end.rs"
  "$release/back_end" | grep S_ENDPGM

  # The tests load the small tables. What they print may change, so only the exit status of each command counts.
  find "$release/mir-tests" -name '*.mir' -exec sed -i -E '/RUN:/s/\| *FileCheck[^|]*//' {} +
  for test in "$@"; do
    file=$release/mir-tests/${test#*:}.mir
    "$mirfold" "-mcpu=${test%:*}" -o "$release/folded.mir" "$file" 2>&1 | grep 'warning.*has no such opcode'
    rm "$file"
  done
  "$mirfold" test --strict "$release/mir-tests" | grep -v '^PASS'

  local tables=()
  for name in generated/{cpus,registers,opcodes,twins} limits amendments twins meanings; do
    tables+=("--target-file=$release/targets/amdgpu/$name.yaml")
  done
  "$mirfold" "${tables[@]}" -mcpu=gfx1030 -verify-machineinstrs --diff "$release/examples/fold.mir" | grep '^-  '
}

check 4093583 gfx1030:fold/one-run gfx1100:legalize/tied-half
check 3074408
