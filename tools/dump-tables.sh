#!/usr/bin/env bash
# Regenerates the AMDGPU tables from Debian's llvm-22-dev and clang-22.
# usage: tools/dump-tables.sh [OUT_DIR]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
out=${1:-$root/targets/amdgpu/generated}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# libLLVM.so hides the AMDGPU functions that the dumper calls, so link statically.
# shellcheck disable=SC2046
clang++-22 $(llvm-config-22 --cxxflags) -isystem "$(llvm-config-22 --includedir)" -Wall -Wextra -Werror \
  "$root/tools/dump-tables/main.cpp" -o "$scratch/dump" \
  $(llvm-config-22 --ldflags --link-static --libs amdgpucodegen amdgpuasmparser amdgpudisassembler) \
  -l:libz.so.1 -l:libzstd.so.1
mkdir -p "$out"
"$scratch/dump" "$out"
