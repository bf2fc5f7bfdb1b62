"""PowerShell's lines, from a client's payload to the refusal. None of them is run."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflectgit.rules.shell import powershell, script

WRITES = r"""
    Set-Content gen\api.py 'x'
    set-content -Encoding utf8 -NoNewline .\gen\api.py -Value x
    Set-Content -Value (Get-Date) -Path:"gen\api.py"
    Add-Content -Lit 'gen\api.py' x
    (Get-Content gen\api.py) -replace 'a', 'b' | Set-Content gen\api.py
    "x" | Out-File -Append -FilePath gen\api.py
    'x' > gen\api.py
    cat a *>>gen\api.py
    cat a | tee gen\api.py
    Clear-Content gen\api.py
    New-Item -ItemType File -Path gen -Name api.py -Force
    Remove-Item -Recurse -Force gen
    rm -r -fo a.txt, gen\api.py
    Copy-Item -Destination gen\api.py -Path a.txt
    copy web\api.py gen
    Move-Item gen\api.py b.py
    ren gen\old.py api.py
    Push-Location gen; ni api.py
    $file = 'gen\api.py'; sc $File x
    Remove-Item "$pwd\gen\api.py"
    if (Test-Path gen\api.py) { Remove-Item gen\api.py }
    [System.IO.File]::WriteAllText("gen\api.py", $text, $utf8)
    cmd /c del /q gen\api.py
"""
RUNS = r"""
    $env:CI = '1'; npm.cmd ci 2>&1 | Out-Null
    & 'C:\Program Files\nodejs\npm.cmd' ci
    cd web; if ($?) { npm ci }
    foreach ($each in 'a', 'b') { npm i $each }
    ls | ForEach-Object { npm i $_.Name }
    try { npm ci } catch { exit 1 }
    Write-Host "in $(npm root)"
    Invoke-Expression 'npm ci'
    Start-Process -Wait npm -ArgumentList 'ci', '-q'
    bash -c 'cd web && npm ci'
"""
HARMLESS = r"""
    Get-Content gen\api.py 2>$null | Select-String npm > found.txt
    Copy-Item -Destination b.py gen\api.py
    Set-Content notes.md 'rm gen\api.py; npm ci'
    Remove-Item gen\api.py -WhatIf
    'npm' | Out-File notes.md # npm ci
    git commit -m "Don't run `"npm ci`"; use pnpm"
    <# npm ci #> pnpm i
"""


def refusal(repo, command, tool="PowerShell"):
    payload = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(repo.root)}
    payload |= {"tool_name": tool, "tool_input": {"command": command}}
    return repo.reflect("hook", "claude", stdin=json.dumps(payload)).stdout


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


def test_rules_see_the_usual_lines(repo, unhooked):
    repo.sh("save gen/api.py")
    repo.add("Generated", "--protect", "gen/api.py")
    repo.add("Use pnpm", "--forbid-command", "npm")
    repo.add("Use the logger", "--forbid", "print(")
    assert [line for line in lines(WRITES) if "Generated" not in refusal(repo, line)] == []
    assert [line for line in lines(RUNS) if "Use pnpm" not in refusal(repo, line)] == []
    assert [line for line in lines(HARMLESS) if refusal(repo, line)] == []
    assert "Generated" in refusal(repo, r"powershell -NoProfile -Command 'del gen\api.py'", "Bash")
    written = refusal(repo, "@'\r\nnpm = 'it\\'s'\r\nprint(npm)\r\n'@ |\r\n  Set-Content src\\a.py")
    assert "src/a.py:2" in written
    assert "Use pnpm" not in written


@pytest.mark.parametrize(
    ("line", "is_sure"),
    [
        ("lint; if ($?) { commit }", True),
        ("lint\nif ($LASTEXITCODE -eq 0) { commit }", True),
        ("lint && commit", True),
        ("lint; commit", False),
        ("lint; if (-not $?) { commit }", False),
    ],
)
def test_what_must_have_passed_before_a_command(line, is_sure):
    runs = script.Script(line, "/r", "/r", powershell=True).runs
    programs = [run.program for run in runs]
    assert bool(runs[programs.index("commit")].after >> programs.index("lint") & 1) == is_sure


def test_which_shell_a_line_is_for():
    assert all(map(powershell.is_likely, ["Remove-Item a", r"del gen\a", r"ls >.\a", "$env:A=1"]))
    in_sh = [r"grep 'a\b' f", "cat > f <<EOF\nSet-Cookie\nEOF", r"find . -exec rm {} \;", "ls"]
    assert not any(map(powershell.is_likely, in_sh))


@given(st.lists(st.sampled_from([*"(){}'\"`$,;|&>\n #\\=", "@'\n", "sc ", "ren ", "start ", "-p"])))
def test_any_line_can_be_read(pieces):
    assert "ls" in [
        run.program
        for run in script.Script("ls\n" + "".join(pieces), "/", "/", powershell=True).runs
    ]
