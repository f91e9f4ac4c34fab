#!/usr/bin/env bash
# Builds the wheel, which holds the Python module and the binary, and writes its checksum beside it.
#   ops/wheel.sh dist
set -euo pipefail
(($# == 1)) || { echo "usage: $0 OUT_DIR" >&2; exit 2; }
mkdir -p "$1"
out=$(realpath "$1")
cd "$(dirname "$0")/.."

# pip alone would mark a Linux wheel as fit for any C library.
python -m pip wheel --quiet --no-deps --config-settings build-args="--compatibility pypi" \
  --wheel-dir "$out" .
cd "$out"
for wheel in rickbrain-*.whl; do
  sha256sum "$wheel" >"$wheel.sha256"
  echo "$out/$wheel"
done
