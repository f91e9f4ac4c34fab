<#
.SYNOPSIS
Runs rickbrain with the secrets of a role, muscle or deploy, in its environment. The whole path of
another build may follow the role, and is then run in place of the installed one.

.EXAMPLE
C:\RickBrain\bin\Invoke-WithSecrets.ps1 deploy status --config C:\RickBrain\config
#>
Set-StrictMode -Version Latest
Import-Module "$PSScriptRoot/Muscle.psm1" -ErrorAction Stop
if ($args.Count -lt 2) { throw 'Give a role, and then the arguments for rickbrain.' }
$root, $role, $arguments = (Split-Path $PSScriptRoot), $args[0], $args[1..($args.Count - 1)]
$program = Get-MuscleProgram $root
if ([IO.Path]::IsPathRooted($arguments[0])) {
    $program, $arguments = (Get-Item -LiteralPath $arguments[0] -ErrorAction Stop).FullName, @($arguments | Select-Object -Skip 1)
}

$names = Import-Secret $root $role
try {
    # On Ctrl-C PowerShell waits for the program, which gets it too and stops in good order.
    & $program @arguments
    exit $LASTEXITCODE
} finally {
    # In an operator's window they would otherwise stay.
    $names | ForEach-Object { Remove-Item "Env:$_" -ErrorAction Ignore }
}
