# What the muscle's scripts share. Nothing here needs Windows, so the tests can run it.
Set-StrictMode -Version Latest
$ErrorActionPreference = 'Stop'
$env:SOPS_DISABLE_VERSION_CHECK = '1'

# PowerShell goes on after a program has failed, unless it is told not to.
function Invoke-Program {
    $program, $arguments = $args
    & $program @($arguments)
    if ($LASTEXITCODE -ne 0) { throw "$program failed with $LASTEXITCODE" }
}

function Get-MuscleProgram([string] $Root) {
    (Get-Item "$Root/bin/rickbrain", "$Root/bin/rickbrain.exe" -ErrorAction Ignore).FullName
}

# Without a byte-order mark, which Windows PowerShell's own cmdlets would add.
function Write-Text([string] $Path, [string[]] $Lines) {
    [IO.File]::WriteAllText($Path, ($Lines -join "`n") + "`n")
}

# Into this process's environment. Their plain text touches no disk.
function Import-Secret([string] $Root, [string] $Role) {
    [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)
    $env:SOPS_AGE_KEY_FILE = "$Root/keys/$Role.key"
    $lines = Invoke-Program sops --decrypt "$Root/sealed/$Role.env"
    Remove-Item Env:SOPS_AGE_KEY_FILE
    foreach ($line in $lines) {
        if ($line -cmatch '^([A-Z][A-Z0-9_]*)=(.*)$') {
            Set-Item "Env:$($Matches[1])" $Matches[2]
            $Matches[1]
        } elseif ($line -notmatch '^(#|$)') {
            throw 'Each secret is written NAME=value, with the name in capitals.'
        }
    }
}

# For the role's own key and the recovery key, and for no other.
function Protect-Secret([string] $Root, [string] $Role, [string] $RecoveryKey, [string[]] $Lines) {
    $key, $sealed = "$Root/keys/$Role.key", "$Root/sealed/$Role.env"
    if (-not (Test-Path $key)) { Invoke-Program age-keygen -o $key }
    if (Test-Path $sealed) { return }
    $plain = "$Root/fresh/$Role.env"
    Write-Text $plain $Lines
    $recipients = "$(Invoke-Program age-keygen -y $key),$RecoveryKey"
    Write-Text $sealed (Invoke-Program sops --encrypt --age $recipients $plain)
}

# The config, the deploy's plan and the sealed secrets, wherever they are missing.
function Initialize-Muscle([string] $Root, [string] $Listen, [string] $RecoveryKey, [string] $Preset) {
    $fresh, $program = "$Root/fresh", (Get-MuscleProgram $Root)
    New-Item -ItemType Directory -Force "$Root/config", "$Root/keys", "$Root/sealed" | Out-Null
    try {
        Invoke-Program $program init $fresh --preset $Preset | Out-Null
        foreach ($name in 'compliance.yaml', 'thresholds.json') {
            if (-not (Test-Path "$Root/config/$name")) { Copy-Item "$fresh/$name" "$Root/config" }
        }
        if (-not (Test-Path "$Root/sealed/deploy.env")) {
            Copy-Item -Recurse -Force "$fresh/tokens" "$Root/config"
        }
        $read = { param($name) (Get-Content -Raw "$fresh/secrets/$name").Trim() }
        Protect-Secret $Root muscle $RecoveryKey @(
            "RICKBRAIN_HOST_KEY=$(& $read host.key)"
            "RICKBRAIN_LINK_TOKEN=$(& $read link.token)"
            "RICKBRAIN_TERMINAL_SECRET=$(& $read terminal.secret)"
        )
        Protect-Secret $Root deploy $RecoveryKey "RICKBRAIN_TOKEN=$(& $read operator.token)"
    } finally {
        Remove-Item -Recurse -Force $fresh -ErrorAction Ignore
    }
    if (-not (Test-Path "$Root/config/host.toml")) {
        Write-Text "$Root/config/host.toml" @(
            '# docs/live.md and docs/mt5.md list every key.', 'log = "../log"', ''
            '[muscle]', "listen = `"$Listen`"", ''
            '[terminal]', 'mode = "shadow"', 'symbols = ["BTCUSD"]'
        )
    }
    if (-not (Test-Path "$Root/deploy.toml")) {
        Write-Text "$Root/deploy.toml" @(
            '# docs/deploy.md lists every key.', 'host = "muscle"'
            "program = `"bin/$(Split-Path -Leaf $program)`"", 'config = "config"', 'state = "deploy"'
            'stop = ["nssm", "stop", "RickBrain"]', 'start = ["nssm", "start", "RickBrain"]'
            '# repository = "git@github.com:you/rules.git"'
        )
    }
}

# The plain 2.24 stops waiting for a service after 2.75 s, and the muscle may take 14 to stop.
# It has no command that prints its version, so this takes the file's.
function Assert-Nssm($VersionInfo) {
    $found = [version]::new($VersionInfo.FileMajorPart, $VersionInfo.FileMinorPart, $VersionInfo.FileBuildPart)
    if ($found -lt [version] '2.24.101') {
        throw "$($VersionInfo.FileName) is too old. Put NSSM 2.24-101 or later first on the system's PATH."
    }
}

# Every IPv4 address but these, as ranges for a firewall rule.
function Get-OtherAddress([ipaddress[]] $Except) {
    $text = { param([long] $number) (24, 16, 8, 0 | ForEach-Object { ($number -shr $_) -band 255 }) -join '.' }
    $numbers = foreach ($address in $Except) {
        $number = [long] 0
        $address.GetAddressBytes() | ForEach-Object { $number = $number * 256 + $_ }
        $number
    }
    $from = [long] 0
    foreach ($number in @($numbers | Sort-Object) + 4294967296) {
        if ($from -lt $number) { "$(& $text $from)-$(& $text ($number - 1))" }
        $from = $number + 1
    }
}

Export-ModuleMember Assert-Nssm, Invoke-Program, Get-MuscleProgram, Import-Secret, Initialize-Muscle, Get-OtherAddress
