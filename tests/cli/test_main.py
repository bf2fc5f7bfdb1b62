"""The first screen, each command's start, and what a bug looks like."""

import platform
import re
import sys

import pytest

from reflectgit import __version__
from reflectgit.cli.parser import COMMANDS, COMMON
from reflectgit.git.repo import Repo
from reflectgit.store.hook_runtime import contained


def listed(screen):
    return re.findall(r"(?m)^  (\S+)", screen)


@pytest.mark.parametrize("args", ["", "-h", "--help", "help"])
def test_the_first_screen_is_short_and_says_how_to_see_the_rest(outside, args):
    screen = outside.reflect(*args.split()).stdout
    assert set(listed(screen)) == COMMON
    assert len(COMMON) <= 20
    assert "`git reflect help --all`" in screen


@pytest.mark.parametrize("args", ["help --all", "help -a", "-h --all", "-h -a", "-a"])
def test_all_commands_can_be_listed(outside, args):
    assert listed(outside.reflect(*args.split()).stdout) == list(COMMANDS)


def test_every_command_has_help_and_completion(outside):
    completion = outside.reflect("completion", "bash").stdout
    for name in COMMANDS:
        assert outside.reflect("help", name).stdout.startswith(f"usage: git reflect {name} ")
        assert f"_shtab_git_reflect_{name}_" in completion


@pytest.mark.slow
@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_starts_as_a_process(outside, name):
    assert outside.spawn(name, "-h").stdout.startswith(f"usage: git reflect {name} ")


def test_a_misspelt_command(outside):
    assert "Did you mean `calibration`?" in outside.refusal("calibraton", status=2)


def run_with_a_bug(sandbox, *args):
    """Run a command that cannot open its lessons. Return its exit status and what it says."""
    program = f"""
import contextlib, sys
from reflectgit.cli import main, options
options.open_library = None
with contextlib.redirect_stderr(open("../said", "w")):
    print(main.main({list(args)}))
"""
    status = sandbox.run(sys.executable, "-c", program).stdout
    return int(status), (sandbox / "../said").read_text()


def test_a_bug_says_so_and_its_log_names_the_versions(repo, logs_errors):
    status, message = run_with_a_bug(repo, "list")
    assert status == 3
    assert "a bug in reflectgit: TypeError" in message
    shown = repo.reflect("errors", "-v").stdout
    assert "reflectgit has a bug: TypeError" in shown
    assert "Traceback" in shown
    for version in (f"reflectgit {__version__}", repo.git("version"), platform.python_version()):
        assert version in shown
    assert platform.system() in shown


def test_a_bug_in_a_hook_is_logged_as_one(in_process, logs_errors):
    with contained(Repo(), "pre-commit"):
        raise KeyError("x")
    (error,) = in_process.json("errors")["errors"]
    assert error["message"] == "reflectgit has a bug: KeyError: 'x'"
    assert error["versions"].startswith(f"reflectgit {__version__}, git version ")


def test_a_bug_outside_a_repository_says_how_to_get_the_traceback(outside):
    status, message = run_with_a_bug(outside, "list")
    assert status == 3
    assert "REFLECTGIT_DEBUG=1" in message
