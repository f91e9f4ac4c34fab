# shellcheck shell=bash
# What a suite starts with:  source "$(dirname "$0")/../lib.sh"
# It then stands in the project's root. Tools go under target/ci, except Debian's packages.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

export RICKBRAIN_SHARED=${RICKBRAIN_SHARED:-$(dirname "$PWD")/shared}
export CARGO_INCREMENTAL=${CARGO_INCREMENTAL:-0}
# With huge pages the compiler takes a third of the page faults.
export MALLOC_CONF=thp:always,metadata_thp:always
TOOLS=$PWD/target/ci
LAST_RELEASE=c868bd7
# Python compiles only the modules that it imports, once each, and leaves nothing in the tree.
export PYTHONPYCACHEPREFIX=$TOOLS/pycache
unset PYTHONDONTWRITEBYTECODE

fail() {
  echo "error: $*" >&2
  exit 1
}

# step TITLE COMMAND...: runs the command, and prints how long it took.
step() {
  local title=$1 started=$SECONDS
  shift
  echo "--- $title"
  "$@"
  echo "--- $title: $((SECONDS - started)) s"
}

# alone LOCK COMMAND...: suites run side by side, and an installer wants its files to itself.
alone() {
  mkdir -p "$TOOLS"
  flock "$TOOLS/$1.lock" "${@:2}"
}

# apt_install PACKAGE...
apt_install() {
  local installed
  installed=$(dpkg-query -W -f '${Status}\n' "$@" 2>/dev/null | grep -c 'ok installed' || true)
  ((installed < $#)) || return 0
  alone apt apt-get update -qq
  DEBIAN_FRONTEND=noninteractive alone apt apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

# pip_install ARGUMENT...: into one virtual environment, which goes first on PATH.
pip_install() {
  export PATH=$TOOLS/venv/bin:$PATH
  alone pip test -x "$TOOLS/venv/bin/pip" || alone pip python3 -m venv "$TOOLS/venv"
  alone pip test -x "$TOOLS/venv/bin/uv" || alone pip pip install --quiet uv==0.13.15
  uv pip install --quiet --python "$TOOLS/venv" "$@"
}

# conda_install NAME[=VERSION]: into $TOOLS/NAME, whose programs go last on PATH.
conda_install() {
  local prefix=$TOOLS/${1%%=*}
  [[ -d $prefix/conda-meta ]] ||
    alone conda micromamba create --quiet -y -p "$prefix" -c conda-forge "$1"
  export PATH=$PATH:$prefix/bin
}

require_shared() {
  [[ -d $RICKBRAIN_SHARED/data ]] || fail "no outside data in $RICKBRAIN_SHARED; set RICKBRAIN_SHARED"
}

# A copy, since the suites beside this one run cargo and maturin, which move the binary and link it anew.
take_binary() {
  local profile=$1
  export RICKBRAIN_BIN=$TOOLS/${0##*/}/rickbrain
  flock "target/$profile/.cargo-lock" install -D "target/$profile/rickbrain" "$RICKBRAIN_BIN"
}

# Sets RICKBRAIN_BIN to a release build, unless the caller has named a binary. Only the first
# suite to ask pays for it.
release_binary() {
  [[ -z ${RICKBRAIN_BIN:-} ]] || return 0
  step "release build" cargo build --release --locked --package rickbrain
  take_binary release
}

# As release_binary with --all. Otherwise it takes the binary that `cargo test` builds anyway.
any_binary() {
  [[ -z ${RICKBRAIN_RELEASE:-} ]] || release_binary
  [[ -z ${RICKBRAIN_BIN:-} ]] || return 0
  step "test build" cargo test --workspace --locked --no-run --quiet
  take_binary debug
}

# Sets RICKBRAIN_LAST_RELEASE to the last release's binary, which is built once, from the history.
last_release() {
  [[ -z ${RICKBRAIN_LAST_RELEASE:-} ]] || return 0
  local binary=$TOOLS/$LAST_RELEASE/rickbrain sources=$TOOLS/$LAST_RELEASE/sources
  if [[ ! -x $binary ]]; then
    git cat-file -e "$LAST_RELEASE" || fail "this clone lacks $LAST_RELEASE; set RICKBRAIN_LAST_RELEASE"
    mkdir -p "$sources"
    git archive "$LAST_RELEASE" | tar --extract --directory "$sources"
    (cd "$sources" && RICKBRAIN_COMMIT=$LAST_RELEASE \
      cargo build --release --locked --package rickbrain --target-dir target)
    mv "$sources/target/release/rickbrain" "$binary"
    rm -rf "$sources"
  fi
  export RICKBRAIN_LAST_RELEASE=$binary
}

# Sets RICKBRAIN_TERMINAL to the folder of the test terminal, built with the Expert Advisor in it.
test_terminal() {
  apt_install g++ libssl-dev make
  export RICKBRAIN_TERMINAL=$PWD/target/mql5
  step "test terminal" alone mql5 make --silent --jobs 2 --directory mql5 OUT="$RICKBRAIN_TERMINAL"
}
