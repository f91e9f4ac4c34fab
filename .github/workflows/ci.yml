# .ci/run needs root on Debian, micromamba and the outside data, so the runner is your own. Give it
# to no machine that trades. Pull requests do not start it, since a fork's code would run as root.
name: CI

on:
  push:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  all:
    runs-on: [self-hosted, linux, rickbrain-ci]
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          # A test installs from this clone's own URL.
          fetch-depth: 0
          persist-credentials: false
      - run: .ci/run --all
        env:
          RICKBRAIN_SHARED: ${{ vars.RICKBRAIN_SHARED }}
