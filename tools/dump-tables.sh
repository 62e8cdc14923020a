#!/usr/bin/env bash
# Dumps the AMDGPU tables of an LLVM, for `mirfold --llvm-tables OUT_DIR`. Without arguments it regenerates LLVM 22's.
# usage: [CXX=COMPILER] tools/dump-tables.sh [OUT_DIR [LLVM_CONFIG]]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
out=${1:-$root/targets/amdgpu/generated}
config=${2:-llvm-config-22}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# libLLVM.so hides the AMDGPU functions that the dumper calls, so link statically.
library=$("$config" --libdir)/libLLVMAMDGPUUtils.a
if [[ ! -f $library ]]; then
  echo "error: $library is missing; install the development package of this LLVM" >&2
  exit 2
fi
types=$(nm --demangle --defined-only "$library" 2>/dev/null | sed -n 's/.* llvm::AMDGPU::getNamedOperandIdx(\(.*\))$/\1/p')

# Older GNU linkers relax some of a newer GCC's relocations wrongly.
# shellcheck disable=SC2046
"${CXX:-clang++-22}" $("$config" --cxxflags) -std=c++20 -isystem "$("$config" --includedir)" -Wall -Wextra -Werror \
  -DOPCODE_TYPE="${types%,*}" -DOPERAND_NAME_TYPE="${types#*,}" "$root/tools/dump-tables/main.cpp" -o "$scratch/dump" \
  $("$config" --ldflags --link-static --libs amdgpucodegen amdgpuasmparser amdgpudisassembler) \
  -l:libz.so.1 -l:libzstd.so.1 -Wl,--no-relax
mkdir -p "$scratch/tables" "$out"
"$scratch/dump" "$scratch/tables"
mv "$scratch"/tables/* "$out"
