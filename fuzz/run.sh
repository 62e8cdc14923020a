#!/usr/bin/env bash
# Runs one coverage-guided target on stable Rust, seeded from mir-tests/. Findings go to fuzz/artifacts/.
# `cargo fuzz run -s none TARGET` works too, without the seeds.
# usage: fuzz/run.sh reader|tables|checks [SECONDS [LIBFUZZER_FLAG...]]
set -euo pipefail
cd "$(dirname "$0")"
name=$1
seconds=${2:-600}
host=$(rustc --print host-tuple)

mkdir -p "corpus/$name" "artifacts/$name"
if [ "$name" = tables ]; then
  for test in ../mir-tests/targets/pebble*.mir; do
    cat ../targets/pebble.yaml "$test" >"corpus/tables/$(basename "$test")"
  done
else
  find ../mir-tests -name '*.mir' -exec cp -f {} "corpus/$name" \;
fi

# Naming the target keeps the instrumentation out of build scripts.
RUSTFLAGS="--cfg fuzzing -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 \
  -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
  -Cllvm-args=-sanitizer-coverage-trace-compares" \
  cargo build --release --target "$host" --bin "$name"
exec "target/$host/release/$name" "corpus/$name" -artifact_prefix="artifacts/$name/" \
  -max_total_time="$seconds" -max_len=16384 -timeout=10 -rss_limit_mb=2048 "${@:3}"
