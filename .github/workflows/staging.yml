# Compiles the Expert Advisor in MetaEditor, and runs the doctor against a real terminal. The runner
# is a staging machine with a demo login: the script refuses one on which a muscle is installed.
name: Staging

on:
  push:
    branches: [main]
    paths: [mql5/**, crates/mt5/**, ops/windows/**]
  workflow_dispatch:

permissions:
  contents: read

concurrency: staging

jobs:
  doctor:
    runs-on: [self-hosted, windows, rickbrain-staging]
    environment: staging
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: cargo build --release --locked --package rickbrain --no-default-features
        shell: powershell
      - run: ops\windows\Test-Staging.ps1 -Binary target\release\rickbrain.exe -TerminalFolder $env:TERMINAL
        shell: powershell
        env:
          TERMINAL: ${{ vars.STAGING_TERMINAL_FOLDER }}
