#!/usr/bin/env bash
# Packs a binary with ops/ and the manual, and writes its checksum beside it.
#   ops/package.sh target/release/rickbrain dist
# The binary says what it is, so run this on the platform that it was built for.
set -euo pipefail
(($# == 2)) || { echo "usage: $0 BINARY OUT_DIR" >&2; exit 2; }
binary=$(realpath "$1")
mkdir -p "$2"
out=$(realpath "$2")
cd "$(dirname "$0")/.."

about=$("$binary" version)
read -r _ version edition platform _ <<<"$about"
[[ $edition == full ]] && name=rickbrain || name=rickbrain-$edition
name=$name-${version%+*}-$platform
[[ $platform == windows-* ]] && file=$name.zip || file=$name.tar.gz

# The other files are taken from the binary's own commit, whatever is checked out.
git -c tar.umask=022 archive --output "$out/$file" --prefix "$name/" --add-file "$binary" \
  "${version#*+}" README.md CHANGELOG.md docs ops schemas ':!schemas/tests' ':!schemas/fixtures'
cd "$out"
sha256sum "$file" >"$file.sha256"
echo "$out/$file"
