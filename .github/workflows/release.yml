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
        include:
          # Built on the runner itself, the binary would need a newer C library than Debian 12 has.
          - os: ubuntu-24.04
            container: rust:1-bookworm
          - os: windows-2025
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    defaults:
      run:
        shell: bash
    env:
      # So that a bare Windows server needs no Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
      BINARY: target/release/rickbrain${{ startsWith(matrix.os, 'windows') && '.exe' || '' }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - if: matrix.container
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          apt-get update -qq
          apt-get install -qq -y python3-venv
          python3 -m venv /opt/python
          echo /opt/python/bin >>"$GITHUB_PATH"
      - if: ${{ !matrix.container }}
        uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: |
          cargo build --release --locked --package rickbrain
          [[ $RUNNER_OS != Linux ]] || ops/check-glibc.sh "$BINARY"
          ops/package.sh "$BINARY" dist
          ops/wheel.sh dist
          cargo build --release --locked --package rickbrain --no-default-features
          ops/package.sh "$BINARY" dist
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.os }}
          path: dist

  # Never run: see the workflow.
  metaeditor:
    uses: ./.github/workflows/metaeditor.yml

  publish:
    needs: [build, metaeditor]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - run: |
          sha256sum --check ./*.sha256
          gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" ./*
        env:
          GH_TOKEN: ${{ github.token }}
