"""The entry point, and the one boundary between a failure and the user."""

import gc
import io
import os
import sys
from contextlib import suppress


def run() -> None:
    # A run is short and makes few cycles, so collecting them only costs start-up time.
    gc.set_threshold(200_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="replace", newline="\n")
    status = main(sys.argv[1:])
    if sys.argv[1:2] in (["recall"], ["hook"]):
        # Someone waits for these on every prompt, and they leave nothing to clean up.
        with suppress(OSError, AttributeError):
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)
    gc.freeze()
    sys.exit(status)


def main(argv: list[str]) -> int:
    # Not at the top, so that `typing` loads after `run` has held off the collector.
    from reflectgit.base import ReflectError, UsageError

    try:
        return _dispatch(argv)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except ReflectError as error:
        _complain(error.message, error.hint)
        return 2 if isinstance(error, UsageError) else 1
    except OSError as error:
        about = f"{error.filename}: " if error.filename else ""
        _complain(f"{about}{error.strerror or error}", "Put that right and run it again")
        return 1
    except Exception as error:
        if os.environ.get("REFLECTGIT_DEBUG"):
            raise
        _report_bug(argv, error)
        return 1 if argv[:1] in (["hook"], ["capture"]) else 3


def _dispatch(argv: list[str]) -> int:
    if argv == ["capture"]:
        argv = ["hook", "stop"]
    if argv[:1] == ["hook"] and argv[1:2] not in (["-h"], ["--help"]):
        # Past argparse, which is slow to start and exits 2 on a surprise: that blocks an agent.
        from reflectgit.cli.hook import dispatch

        return dispatch(argv[1:] or [""])
    from reflectgit.cli.parser import dispatch as dispatch_command

    return dispatch_command(argv)


def _complain(message: str, hint: str) -> None:
    from reflectgit.base.console import DIM, RED, Console, Styled

    console = Console(sys.stderr)
    console.say(Styled("error: ", RED), message)
    if hint:
        console.say(Styled("hint: ", DIM), hint)


def _report_bug(argv: list[str], error: Exception) -> None:
    from reflectgit.base import ReflectError
    from reflectgit.git import Repo
    from reflectgit.store import error_log

    details = "the traceback from running it again with REFLECTGIT_DEBUG=1"
    with suppress(ReflectError, OSError):
        error_log.log(Repo(), " ".join(argv[:1]), error)
        details = "the traceback and versions from `git reflect errors -v`"
    _complain(f"a bug in reflectgit: {type(error).__name__}", f"Please report it with {details}")
