"""Completion, asked of the real shells."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

CASES = [
    ("git reflect calib", "calibration"),
    ("git reflect recall webhook --stri", "--strict"),
    ("git-reflect init --agent cod", "codex"),
]


@pytest.mark.parametrize(("typed", "wanted"), CASES[:2])
def test_bash_through_gits_own_completion(outside, typed, wanted):
    gits = Path(shutil.which("git")).parent.parent / "share/bash-completion/completions/git"
    if not gits.exists():
        pytest.skip("this git has no bash completion")
    script = f"""
        . {gits}; eval "$(git reflect completion bash)"
        COMP_WORDS=({typed}); COMP_CWORD={typed.count(" ")}; __git_wrap__git_main; echo $COMPREPLY
    """
    assert outside.run("bash", "-c", script).stdout.split() == [wanted]


@pytest.mark.tools
@pytest.mark.parametrize(("typed", "wanted"), CASES)
def test_fish(outside, typed, wanted):
    outside.write(
        "../home/.config/fish/completions/git-reflect.fish",
        outside.reflect("completion", "fish").stdout,
    )
    assert (
        outside.run(shutil.which("fish"), "-c", f"complete -C '{typed}'").stdout.split()[0]
        == wanted
    )


@pytest.mark.tools
@pytest.mark.parametrize(("typed", "wanted"), CASES)
def test_zsh(outside, typed, wanted):
    outside.write("../home/.zfunc/_git-reflect", outside.reflect("completion", "zsh").stdout)
    # Enter saves the completed line and leaves, in place of running it.
    outside.write(
        "../home/.zshrc",
        "fpath=(~/.zfunc $fpath); autoload -U compinit; compinit -u\n"
        "save() { print -r -- $BUFFER > ~/line; exit }; zle -N accept-line save\n",
    )
    pty = pytest.importorskip("pty", reason="needs a pseudo-terminal", exc_type=ImportError)
    leader, follower = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), follower)
    os.write(leader, f"{typed}\t\n".encode())
    subprocess.run(
        [shutil.which("zsh"), "-di"], cwd=outside.root, env=outside.env, timeout=60, **streams
    )
    os.close(leader)
    os.close(follower)
    assert (outside / "../home/line").read_text().split()[-1] == wanted
