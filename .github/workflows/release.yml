# A tag becomes a draft release: both editions and the wheel for both platforms, with checksums.
name: Release

on:
  push:
    tags: [v*]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        # The older Ubuntu's C library lets the binary run on Debian 12.
        os: [ubuntu-22.04, windows-2022]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      # So that a bare Windows server needs no Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
      BINARY: target/release/rickbrain${{ startsWith(matrix.os, 'windows') && '.exe' || '' }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: |
          cargo build --release --locked --package rickbrain
          ops/package.sh "$BINARY" dist
          ops/wheel.sh dist
          cargo build --release --locked --package rickbrain --no-default-features
          ops/package.sh "$BINARY" dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist

  # Never run: see the workflow.
  metaeditor:
    uses: ./.github/workflows/metaeditor.yml

  publish:
    needs: [build, metaeditor]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          sha256sum --check ./*.sha256
          gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" ./*
        env:
          GH_TOKEN: ${{ github.token }}
