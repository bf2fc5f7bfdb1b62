"""Run `git reflect` inside the test's process, with a sandbox's folder, environment and streams."""

import os
import sys
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from subprocess import CompletedProcess
from tempfile import TemporaryFile

import pytest

from reflectgit.cli.main import main


def enter(patch, folder, env):
    """Give this process a sandbox's folder and environment, until `patch` is undone."""
    for name in os.environ.keys() - {"PYTEST_CURRENT_TEST"}:
        patch.delenv(name)
    for name, value in env.items():
        patch.setenv(name, value)
    patch.chdir(folder)


def run(args, folder, env, stdin):
    with ExitStack() as stack:
        # Real files, since the commands ask for their descriptors.
        typed, out, err = (
            stack.enter_context(TemporaryFile("w+", encoding="utf-8", errors=errors))
            for errors in ("surrogateescape", "replace", "replace")
        )
        typed.write(stdin)
        typed.seek(0)
        with pytest.MonkeyPatch.context() as patch, redirect_stdout(out), redirect_stderr(err):
            enter(patch, folder, env)
            patch.setattr(sys, "stdin", typed)
            try:
                status = main(args)
            except SystemExit as stop:  # argparse's way out
                status = stop.code
        out.seek(0)
        err.seek(0)
        return CompletedProcess(args, status, out.read(), err.read())
