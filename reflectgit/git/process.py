"""Run git and collect what it says."""

import os
import select
import sys
from collections.abc import Iterable
from typing import NamedTuple

_CHUNK_BYTES = 1 << 16


class Done(NamedTuple):
    returncode: int
    stdout: bytes
    stderr: bytes


def git_text(output: bytes) -> str:
    """Decode git's output, which may hold any bytes. On Windows, `os.fsdecode` refuses some."""
    return output.decode(sys.getfilesystemencoding(), "surrogateescape")


def path_list(paths: Iterable[str]) -> bytes:
    """Encode paths for a command that reads them with `-z`."""
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def through_gits_shell(line: str) -> tuple[str, ...]:
    """The command that runs a line in git's own `sh`, which on Windows need not be on PATH."""
    return ("git", "-c", f"alias.reflect-shell=!{line}", "reflect-shell")


def run_git(args: tuple[str, ...], cwd: str, env: dict[str, str], stdin: bytes) -> Done:
    """Run git to its end. Raises `FileNotFoundError` if there is no git."""
    if not stdin and hasattr(select, "poll"):  # Windows and some builds for macOS have none
        return _without_input(("git", "-C", cwd, *args), env)
    import subprocess

    done = subprocess.run(("git", *args), cwd=cwd, env=env, input=stdin, capture_output=True)
    return Done(done.returncode, done.stdout, done.stderr)


def _without_input(command: tuple[str, ...], env: dict[str, str]) -> Done:
    """Run a command without `subprocess`, whose import takes as long as three runs of git."""
    (stdout, their_stdout), (stderr, their_stderr) = os.pipe(), os.pipe()
    actions = (
        (os.POSIX_SPAWN_DUP2, their_stdout, 1),
        (os.POSIX_SPAWN_DUP2, their_stderr, 2),
        (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
    )
    try:
        try:
            child = os.posix_spawnp(command[0], command, env, file_actions=actions)
        finally:
            os.close(their_stdout)
            os.close(their_stderr)
        outputs = _read_all(stdout, stderr)
    finally:
        os.close(stdout)
        os.close(stderr)
    try:
        status = os.waitpid(child, 0)[1]
    except ChildProcessError:  # our parent left SIGCHLD ignored, so the status is lost
        status = 0
    return Done(os.waitstatus_to_exitcode(status), *outputs)


def _read_all(*pipes: int) -> list[bytes]:
    """Read pipes side by side, or the child could wait for ever on a full one."""
    chunks: dict[int, list[bytes]] = {pipe: [] for pipe in pipes}
    poller, still_open = select.poll(), len(pipes)
    for pipe in pipes:
        poller.register(pipe, select.POLLIN)
    while still_open:
        for pipe, _ in poller.poll():
            if chunk := os.read(pipe, _CHUNK_BYTES):
                chunks[pipe].append(chunk)
            else:
                poller.unregister(pipe)
                still_open -= 1
    return [b"".join(pieces) for pieces in chunks.values()]
