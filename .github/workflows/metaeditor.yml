# NEVER RUN: this was written from public projects' workflows, with no Windows machine to try it on.
# Compiles the Expert Advisor and its service in MetaEditor, as `rickbrain init` lays them out.
# No login is needed, and no terminal trades.
name: MetaEditor

on:
  push:
    branches: ['**']
  workflow_call:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  compile:
    runs-on: windows-2025
    timeout-minutes: 45
    defaults:
      run:
        shell: pwsh
    env:
      TERMINAL: C:\Program Files\MetaTrader 5
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Write the sources
        run: cargo run --locked --package rickbrain --no-default-features -- init "$env:RUNNER_TEMP\config"
      - name: Install MetaTrader 5
        run: |
          $setup = "$env:RUNNER_TEMP\mt5setup.exe"
          $address = 'https://download.mql5.com/cdn/web/metaquotes.software.corp/mt5/mt5setup.exe'
          Invoke-WebRequest $address -OutFile $setup -MaximumRetryCount 3
          # -Wait would also wait for the terminal that the installer starts.
          $installer = Start-Process -PassThru $setup /auto
          if (-not $installer.WaitForExit(600000)) { Write-Warning 'The installer has not ended.' }
          # Its exit code says nothing, and it may leave a copy of itself to finish the work.
          $editor = "$env:TERMINAL\MetaEditor64.exe"
          for ($tries = 0; $tries -lt 60 -and -not (Test-Path $editor); $tries++) { Start-Sleep 5 }
          if (-not (Test-Path $editor)) { throw 'MetaTrader 5 was not installed.' }
          New-Item -ItemType Directory -Force "$env:TERMINAL\MQL5" | Out-Null
      - name: Compile
        run: >
          .\ops\windows\Install-Expert.ps1 -From "$env:RUNNER_TEMP\config" -DataFolder $env:TERMINAL
          -MetaEditor "$env:TERMINAL\MetaEditor64.exe" -Portable
