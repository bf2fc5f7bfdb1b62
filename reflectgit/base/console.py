"""Styled lines, and the one place where they become terminal output.

Text from a repository is never trusted. It travels apart from its style, and control characters
are made visible here, so a view cannot forget to do it.
"""

import os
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


def printable(text: str) -> str:
    """Make text one line with nothing in it that a terminal would obey or hide."""
    return reveal(text, also="\n")


def plain(line: Line) -> str:
    spans = [line] if isinstance(line, str) else line
    return "".join(printable(span if isinstance(span, str) else span.text) for span in spans)


class Console:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self.is_terminal = stream.isatty()
        self.colour = not os.environ.get("NO_COLOR") and (
            self.is_terminal and os.environ.get("TERM") != "dumb"
        )

    @property
    def width(self) -> int:
        if not self.is_terminal:
            return _PIPE_WIDTH
        return max(40, min(os.get_terminal_size(self.stream.fileno()).columns or 80, 120))

    def say(self, *spans: str | Styled) -> None:
        self.show([spans])

    def show(self, lines: Iterable[Line]) -> None:
        self.write("".join(f"{self._render(line).rstrip()}\n" for line in lines))

    def json(self, data: object) -> None:
        self.write(json_text(data))

    def write(self, text: str) -> None:
        """Text that is safe already."""
        self.stream.write(text)
        self.stream.flush()

    def _render(self, line: Line) -> str:
        if isinstance(line, str) or not self.colour:
            return plain(line)
        return "".join(
            printable(span)
            if isinstance(span, str)
            else f"\x1b[{span.style}m{printable(span.text)}\x1b[0m"
            for span in line
        )
