"""Start git, feed it and read what it says. Every run of git goes through `Process`."""

import io
import os
import select
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from reflectgit.base import GitError, NotARepositoryError, ReflectError

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

CHUNK_BYTES = 1 << 16
_LINE_TOO_LONG = 206  # Windows's error code


class Done(NamedTuple):
    returncode: int
    stdout: bytes
    stderr: bytes


def run_git(args: tuple[str, ...], cwd: str, env: dict[str, str], stdin: bytes = b"") -> Done:
    """Run git to its end, whatever its exit status."""
    with Process(args, cwd, env) as git:
        git.send(stdin, last=True)
        return git.result()


def failure(args: tuple[str, ...], done: Done) -> GitError:
    command = next(arg for arg in args if arg[0] != "-" and "=" not in arg)
    return GitError(f"git {command} failed: {complaint(done)}")


def complaint(done: Done) -> str:
    """Return git's own reason for failing, on one line."""
    lines = git_text(done.stderr).strip().splitlines()
    reasons = [line for line in lines if line.startswith(("fatal:", "error:"))] or lines[-1:]
    reason = reasons[0] if reasons else f"exit status {done.returncode}"
    return reason.removeprefix("fatal: ").removeprefix("error: ").rstrip(".")


def git_text(output: bytes) -> str:
    """Decode git's output, which may hold any bytes. On Windows, `os.fsdecode` refuses some."""
    return output.decode(sys.getfilesystemencoding(), "surrogateescape")


def path_list(paths: Iterable[str]) -> bytes:
    """Encode paths for a command that reads them with `-z`."""
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def through_gits_shell(line: str) -> tuple[str, ...]:
    """Make the command that runs a line in git's own `sh`, which on Windows need not be on PATH."""
    return ("git", "-c", f"alias.reflect-shell=!{line}", "reflect-shell")


class Process(io.RawIOBase):
    """A running git, read as a file. Its input and its errors flow while its output is read."""

    _pipes: "_Polled | _Threaded | None" = None
    _done: Done

    def __init__(self, args: tuple[str, ...], cwd: str, env: dict[str, str]) -> None:
        if os.name == "nt":  # or a `git.exe` in a cloned folder would be found first
            os.environ["NoDefaultCurrentDirectoryInExePath"] = "1"  # noqa: SIM112
        if not os.path.isdir(cwd):
            raise NotARepositoryError(f"the folder {cwd} does not exist")
        self._args = args
        start = _Polled if hasattr(select, "poll") else _Threaded
        try:
            self._pipes = start(("git", "-C", cwd, *args), env)
        except (FileNotFoundError, NotADirectoryError) as error:
            if getattr(error, "winerror", 0) == _LINE_TOO_LONG:
                raise GitError("too many paths for one command on Windows", "Name fewer") from None
            raise ReflectError("git was not found on PATH", "Install git 2.30 or newer") from None

    def send(self, data: bytes, *, last: bool) -> None:
        """Give git input, without waiting. What was sent before must have been answered."""
        if self._pipes:
            self._pipes.send(data, last)

    def chunk(self, size: int = CHUNK_BYTES) -> bytes:
        """Return the next piece of the output, which is empty at its end."""
        return self._pipes.read(size) if self._pipes else b""

    def result(self) -> Done:
        """Read the output to its end."""
        stdout = b"".join(iter(self.chunk, b""))
        return self.wait()._replace(stdout=stdout)

    def wait(self) -> Done:
        """Close git's input and output, which ends it, and return how it ended."""
        if pipes := self._pipes:
            self._pipes = None
            self._done = pipes.finish()
        return self._done

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        chunk = self.chunk(min(len(view), CHUNK_BYTES))
        if not chunk and self.wait().returncode:
            raise failure(self._args, self._done)
        view[: len(chunk)] = chunk
        return len(chunk)

    def close(self) -> None:
        if self._pipes:
            self.wait()
        super().close()


class _Polled:
    """A child's pipes without `subprocess`, whose import takes as long as three runs of git."""

    def __init__(self, command: tuple[str, ...], env: dict[str, str]) -> None:
        pipes = os.pipe(), os.pipe(), os.pipe()
        ours = self._stdin, self._stdout, self._stderr = pipes[0][1], pipes[1][0], pipes[2][0]
        theirs = pipes[0][0], pipes[1][1], pipes[2][1]
        actions = [(os.POSIX_SPAWN_DUP2, pipe, number) for number, pipe in enumerate(theirs)]
        self._open = {*ours, *theirs}
        try:
            self._child = os.posix_spawnp(command[0], command, env, file_actions=actions)
        except OSError:
            self._close(*ours)
            raise
        finally:
            self._close(*theirs)
        os.set_blocking(self._stdin, False)
        self._unsent, self._is_last, self._errors = memoryview(b""), False, b""

    def send(self, data: bytes, last: bool) -> None:
        self._unsent, self._is_last = memoryview(data), last
        self._write()

    def read(self, size: int) -> bytes:
        """Serve all three pipes until there is output, or git could wait for ever on a full one."""
        while True:
            poller = select.poll()
            for pipe in self._open - {self._stdin}:
                poller.register(pipe, select.POLLIN)
            if self._unsent:
                poller.register(self._stdin, select.POLLOUT)
            ready = dict(poller.poll())
            if self._unsent and self._stdin in ready:
                self._write()
            if self._stderr in ready:
                self._read_errors()
            if self._stdout in ready:
                return os.read(self._stdout, size)

    def finish(self) -> Done:
        self._close(self._stdin, self._stdout)
        while self._stderr in self._open:
            self._read_errors()
        status = 0
        with suppress(ChildProcessError):  # our parent left SIGCHLD ignored: the status is lost
            status = os.waitpid(self._child, 0)[1]
        return Done(os.waitstatus_to_exitcode(status), b"", self._errors)

    def _write(self) -> None:
        try:
            self._unsent = self._unsent[os.write(self._stdin, self._unsent) :]
        except BlockingIOError:
            return
        except BrokenPipeError:  # git has ended, and its status says why
            self._unsent = memoryview(b"")
        if self._is_last and not self._unsent:
            self._close(self._stdin)

    def _read_errors(self) -> None:
        if chunk := os.read(self._stderr, CHUNK_BYTES):
            self._errors += chunk
        else:
            self._close(self._stderr)

    def _close(self, *pipes: int) -> None:
        for pipe in self._open.intersection(pipes):
            self._open.remove(pipe)
            os.close(pipe)


class _Threaded:
    """A child's pipes where they cannot be polled: on Windows, and in some builds for macOS."""

    def __init__(self, command: tuple[str, ...], env: dict[str, str]) -> None:
        from subprocess import PIPE, Popen
        from tempfile import TemporaryFile

        self._errors = TemporaryFile()  # noqa: SIM115
        self._child = Popen(command, env=env, stdin=PIPE, stdout=PIPE, stderr=self._errors)
        assert self._child.stdin and self._child.stdout
        self._stdin, self._stdout = self._child.stdin, self._child.stdout

    def send(self, data: bytes, last: bool) -> None:
        from threading import Thread

        Thread(target=self._write, args=(data, last), daemon=True).start()

    def read(self, size: int) -> bytes:
        return os.read(self._stdout.fileno(), size)

    def finish(self) -> Done:
        self._stdout.close()
        self._write(b"", last=True)
        status = self._child.wait()
        with self._errors:
            self._errors.seek(0)
            return Done(status, b"", self._errors.read())

    def _write(self, data: bytes, last: bool) -> None:
        with suppress(OSError, ValueError):  # git has ended, and its status says why
            self._stdin.write(data)
            self._stdin.flush()
        if last:
            with suppress(OSError):
                self._stdin.close()
