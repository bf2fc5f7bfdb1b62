"""Styled lines, and the one place where they become terminal output.

Text from a repository is never trusted. It travels apart from its style, and control characters
are made visible here, so a view cannot forget to do it.
"""

import errno
import os
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TextIO

from reflectgit.base.json_text import json_text
from reflectgit.base.text import reveal


class Styled(NamedTuple):
    text: str
    style: str


Line = str | Sequence[str | Styled]

BOLD, DIM, RED, GREEN, YELLOW, CYAN, MATCH = "1", "2", "1;31", "32", "33", "36", "1;35"
_PIPE_WIDTH = 100
_OBEY_ESCAPES = 0x4  # Windows's ENABLE_VIRTUAL_TERMINAL_PROCESSING


def printable(text: str) -> str:
    """Make text one line with nothing in it that a terminal would obey or hide."""
    return reveal(text, also="\n")


def plain(line: Line) -> str:
    pieces = [line] if isinstance(line, str) else line
    return "".join(printable(piece if isinstance(piece, str) else piece.text) for piece in pieces)


def is_terminal(stream: TextIO) -> bool:
    """Whether a person is at the stream. On Windows, `isatty` says so of `NUL` too."""
    return stream.isatty() and _set_console_mode(stream, 0)


def _set_console_mode(stream: TextIO, wanted: int) -> bool:
    """Add to the mode of a Windows console, and tell whether it is one and took it."""
    if sys.platform != "win32":
        return True
    import ctypes
    import msvcrt

    kernel, mode = ctypes.windll.kernel32, ctypes.c_ulong()
    handle = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))
    if not kernel.GetConsoleMode(handle, ctypes.byref(mode)):
        return False
    return not wanted or bool(kernel.SetConsoleMode(handle, mode.value | wanted))


class Console:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self.is_terminal = is_terminal(stream)
        is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        self.colour = self.is_terminal and not is_plain and _set_console_mode(stream, _OBEY_ESCAPES)

    @property
    def width(self) -> int:
        if not self.is_terminal:
            return _PIPE_WIDTH
        return max(40, min(os.get_terminal_size(self.stream.fileno()).columns or 80, 120))

    def say(self, *pieces: str | Styled) -> None:
        self.show([pieces])

    def show(self, lines: Iterable[Line]) -> None:
        self.write("".join(f"{self._render(line).rstrip()}\n" for line in lines))

    def json(self, data: object) -> None:
        self.write(json_text(data))

    def write(self, text: str) -> None:
        """Write text that is safe already."""
        try:
            self.stream.write(text)
            self.stream.flush()
        except OSError as error:
            if sys.platform == "win32" and error.errno == errno.EINVAL:  # the reader has gone
                raise BrokenPipeError from None
            raise

    def _render(self, line: Line) -> str:
        if isinstance(line, str) or not self.colour:
            return plain(line)
        return "".join(
            printable(piece)
            if isinstance(piece, str)
            else f"\x1b[{piece.style}m{printable(piece.text)}\x1b[0m"
            for piece in line
        )
