"""A marked run of our lines inside someone else's file, which comes out without a trace."""

import re

from reflectgit.git.repo import Repo
from reflectgit.store import steps
from reflectgit.store.steps import Step

_START = "# >>> reflectgit"
_END = "# <<< reflectgit"
_NEW_FILE = " (made this file)"
_NEW_LINE = " (ended the line above)"
_BLOCK = re.compile(rf"(?ms)(\r?\n)?^[ \t]*{_START}([^\r\n]*)\r?$.*?^[ \t]*{_END}\r?\n?")


def has_block(text: str) -> bool:
    return _START in text


def inserted(text: str, lines: list[str], at: int | None = None, indent: str = "") -> str:
    """`text` with a block before its line number `at`, or at its end."""
    existing = text.splitlines(keepends=True)
    at = len(existing) if at is None else at
    head, newline = "".join(existing[:at]), "\r\n" if "\r\n" in text else "\n"
    unended = bool(head) and not head.endswith("\n")
    note = _NEW_LINE if unended else "" if text else _NEW_FILE
    block = "".join(f"{indent}{line}{newline}" for line in (_START + note, *lines, _END))
    return f"{head}{newline if unended else ''}{block}{''.join(existing[at:])}"


def made_the_file(text: str) -> bool:
    return _START + _NEW_FILE in text


def without_blocks(text: str) -> str:
    while match := _BLOCK.search(text):
        after = text[match.end() :]
        newline = "" if _NEW_LINE in match[2] and not after else match[1] or ""
        text = text[: match.start()] + newline + after
    return text


def removal(repo: Repo, file: str, preamble: str = "") -> list[Step]:
    """Take our blocks out, and the file too if we made it and it holds only our `preamble`."""
    text, where = steps.read(file), steps.shown(repo, file)
    if not has_block(text):
        return []
    rest = without_blocks(text)
    if made_the_file(text) and rest.strip() in ("", preamble.strip()):
        return steps.delete(f"remove {where}", file)
    return steps.write(f"take our lines out of {where}", file, rest)
