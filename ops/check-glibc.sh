#!/usr/bin/env bash
# Fails if a Linux binary needs a newer C library than Ubuntu 22.04's, or than the one given.
#   ops/check-glibc.sh target/release/rickbrain [2.35]
set -euo pipefail
(($# == 1 || $# == 2)) || { echo "usage: $0 BINARY [GLIBC_VERSION]" >&2; exit 2; }
floor=${2:-2.35}
needed=$(objdump --private-headers "$1" | grep -oP 'GLIBC_\K[0-9.]+' | sort -V | tail -1)
if ! printf '%s\n' "$needed" "$floor" | sort -V --check=quiet; then
  echo "error: $1 needs glibc $needed, and a release must run on $floor" >&2
  exit 1
fi
