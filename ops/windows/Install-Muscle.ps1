#Requires -Version 5.1
#Requires -RunAsAdministrator
<#
.SYNOPSIS
Installs the muscle as a service, closes its port to all but the brain, and has the terminal and its
Expert Advisor come back after a reboot.

.DESCRIPTION
Run it from an unpacked release, with nssm (2.24-101 or later), sops, age-keygen and git on the
system's PATH. It starts nothing. Run again, it keeps the program, the config, the keys and the secrets.

.EXAMPLE
.\Install-Muscle.ps1 -VpnAddress 100.64.0.1 -BrainAddress 100.64.0.2 -RecoveryKey age1... -TerminalUser trader
#>
[CmdletBinding()]
param(
    [Parameter(Mandatory)] [ipaddress] $VpnAddress,
    [Parameter(Mandatory)] [ipaddress] $BrainAddress,
    # The public half of an age key that you keep off this machine.
    [Parameter(Mandatory)] [ValidatePattern('^age1[0-9a-z]{58}$')] [string] $RecoveryKey,
    # The Windows user whose desktop runs the terminal.
    [Parameter(Mandatory)] [string] $TerminalUser,
    [string] $Terminal = "$env:ProgramFiles\MetaTrader 5\terminal64.exe",
    # Any symbol of the broker's, for the Expert Advisor's chart.
    [ValidatePattern('^\S+$')] [string] $ChartSymbol = 'BTCUSD',
    [string] $Preset = 'ftmo-swing',
    [ValidatePattern('^[A-Za-z]:\\[\w\\.-]+$')] [string] $Root = 'C:\RickBrain'
)
Set-StrictMode -Version Latest
$ErrorActionPreference = 'Stop'
Import-Module "$PSScriptRoot\Muscle.psm1" -Force

$Service = 'RickBrain'
$ServiceAccount = "NT SERVICE\$Service"
$Port = 8080
$PowerShell = "$env:SystemRoot\System32\WindowsPowerShell\v1.0\powershell.exe"
$Unattended = '-NoProfile -NonInteractive -ExecutionPolicy Bypass'

function Install-Folder {
    New-Item -ItemType Directory -Force $Root | Out-Null
    # Before any secret is written: administrators and SYSTEM alone, in any language of Windows.
    Invoke-Program icacls $Root /inheritance:r /grant:r '*S-1-5-32-544:(OI)(CI)F' '*S-1-5-18:(OI)(CI)F'
    foreach ($name in 'backup', 'bin', 'config', 'log', 'output', 'terminal') {
        New-Item -ItemType Directory -Force "$Root\$name" | Out-Null
    }
    Copy-Item "$PSScriptRoot\Muscle.psm1", "$PSScriptRoot\Invoke-WithSecrets.ps1" "$Root\bin"
    # Later builds arrive through `rickbrain deploy`.
    if (-not (Test-Path "$Root\bin\rickbrain.exe")) {
        Copy-Item "$PSScriptRoot\..\..\rickbrain.exe" "$Root\bin"
    }
}

function Install-Service {
    if (-not (Get-Service $Service -ErrorAction SilentlyContinue)) {
        Invoke-Program nssm install $Service $PowerShell
    }
    $settings = [ordered]@{
        AppParameters = "$Unattended -File $Root\bin\Invoke-WithSecrets.ps1 muscle muscle --config $Root\config"
        AppDirectory = $Root
        Start = 'SERVICE_AUTO_START'
        # The muscle stops by itself within 14 s of Ctrl-C.
        AppStopMethodConsole = 15000
        # It also exits while Tailscale's address is not up yet.
        AppRestartDelay = 3000
        AppStdout = "$Root\output\muscle.log"
        AppStderr = "$Root\output\muscle.log"
        AppRotateFiles = 1
        AppRotateOnline = 1
        AppRotateBytes = 20MB
    }
    foreach ($name in $settings.Keys) { Invoke-Program nssm set $Service $name $settings[$name] }
    Invoke-Program sc.exe config $Service obj= $ServiceAccount
    # So that it can read its own secrets and not the deploy's, and change neither program nor config.
    foreach ($path in 'bin', 'config') {
        Invoke-Program icacls "$Root\$path" /grant:r "${ServiceAccount}:(OI)(CI)RX"
    }
    foreach ($path in '.', 'keys\muscle.key', 'sealed\muscle.env') {
        Invoke-Program icacls "$Root\$path" /grant:r "${ServiceAccount}:RX"
    }
    foreach ($path in 'log', 'output') {
        Invoke-Program icacls "$Root\$path" /grant:r "${ServiceAccount}:(OI)(CI)M"
    }
}

# A folder that was there before may grant more, and a file that was moved in keeps the rights it had.
function Protect-Log {
    $everyone, $signedIn, $users = '*S-1-1-0', '*S-1-5-11', '*S-1-5-32-545'
    Invoke-Program icacls $Root /remove:g $everyone $signedIn $users
    foreach ($path in "$Root\backup", "$Root\log", "$Root\output") {
        Invoke-Program icacls $path /inheritance:e /remove:g $everyone $signedIn $users
        # A running muscle's files come and go, so one that is missed does not end the install.
        if (Test-Path "$path\*") { icacls "$path\*" /reset /T /C /Q }
    }
}

function Install-Firewall {
    Get-NetFirewallRule -Group $Service -ErrorAction SilentlyContinue | Remove-NetFirewallRule
    $rule = @{ Group = $Service; Direction = 'Inbound'; Protocol = 'TCP'; LocalPort = $Port }
    New-NetFirewallRule @rule -DisplayName 'RickBrain: the brain' -Action Allow `
        -LocalAddress "$VpnAddress" -RemoteAddress "$BrainAddress" | Out-Null
    # Tailscale adds a rule that admits the whole VPN, and only a block outweighs that.
    New-NetFirewallRule @rule -DisplayName 'RickBrain: all others' -Action Block `
        -LocalAddress "$VpnAddress" -RemoteAddress (Get-OtherAddress $BrainAddress, $VpnAddress) | Out-Null
    if (Get-NetFirewallProfile | Where-Object { -not $_.Enabled }) {
        Write-Warning 'A firewall profile is off. Turn it on once Remote Desktop is allowed in it.'
    }
}

function Install-Task {
    Invoke-Program icacls "$Root\terminal" /grant:r "${TerminalUser}:(OI)(CI)RX"
    # The terminal does not save a chart that this opens, so the Expert Advisor is never attached twice.
    Set-Content "$Root\terminal\start.ini" -Encoding Unicode -Value @(
        '[Experts]', 'Enabled=1', 'AllowLiveTrading=1', 'AllowDllImport=0'
        '[StartUp]', 'Expert=RickBrain\RickBrain', "Symbol=$ChartSymbol", 'Period=M5'
    )
    # The repeating trigger brings back a terminal that has crashed, and does nothing while it runs.
    $task = @{
        TaskName = 'RickBrain terminal'
        Action = New-ScheduledTaskAction -Execute $Terminal -Argument "/config:$Root\terminal\start.ini"
        Trigger = @(
            New-ScheduledTaskTrigger -AtLogOn -User $TerminalUser
            New-ScheduledTaskTrigger -Once -At (Get-Date) -RepetitionInterval (New-TimeSpan -Minutes 1)
        )
        Principal = New-ScheduledTaskPrincipal -UserId $TerminalUser -LogonType Interactive
        Settings = New-ScheduledTaskSettingsSet -MultipleInstances IgnoreNew -Priority 4 `
            -ExecutionTimeLimit ([timespan]::Zero) -AllowStartIfOnBatteries -DontStopIfGoingOnBatteries
    }
    Register-ScheduledTask @task -Force | Out-Null

    # NSSM starts new files, and never removes the old ones.
    $prune = "Get-ChildItem $Root\output\muscle-*.log | Sort-Object Name | Select-Object -SkipLast 30 | Remove-Item"
    Register-ScheduledTask -TaskName 'RickBrain old output' -User SYSTEM -Force `
        -Action (New-ScheduledTaskAction -Execute $PowerShell -Argument "$Unattended -Command `"$prune`"") `
        -Trigger (New-ScheduledTaskTrigger -Daily -At 03:00) | Out-Null

    $logon = Get-Item 'HKLM:\SOFTWARE\Microsoft\Windows NT\CurrentVersion\Winlogon'
    if ($logon.GetValue('AutoAdminLogon') -ne '1') {
        Write-Warning "The terminal needs a desktop. Have Sysinternals Autologon log $TerminalUser on at boot."
    }
}

Get-Command nssm, sops, age-keygen, git -CommandType Application | Out-Null
Assert-Nssm (Get-Item @(Get-Command nssm -CommandType Application)[0].Path).VersionInfo
if (-not (Test-Path $Terminal)) { throw "There is no terminal at $Terminal; give -Terminal." }
Install-Folder
Initialize-Muscle -Root $Root -Listen "${VpnAddress}:$Port" -RecoveryKey $RecoveryKey -Preset $Preset
Install-Service
Protect-Log
Install-Firewall
Install-Task
Write-Output 'Installed. docs\runbook.md goes on from here.'
