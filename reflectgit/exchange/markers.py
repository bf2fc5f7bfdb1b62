"""The block that `export` keeps in someone else's Markdown file."""

import re

from reflectgit.base.errors import MalformedFileError
from reflectgit.base.text import as_empty_lines

START = "<!-- reflectgit:start -->"
END = "<!-- reflectgit:end -->"
SKILL_KEY = "reflectgit-lesson"

# A marker inside a code fence is an example.
_MARKER = re.compile(
    r"(?ms)^ {0,3}(?P<fence>`{3,}(?=[^`\n]*$)|~{3,}).*?\n {0,3}(?P=fence)"
    rf"|(?:^|(?<=\A\ufeff))[ \t]*(?P<marker>{START}|{END})(?=[ \t]*\r?$)"
)


def bounds(text: str) -> tuple[int, int] | None:
    """Where the block starts and ends, with its markers, or `None` if there is none."""
    markers = [match for match in _MARKER.finditer(text) if match["marker"]]
    for match, expected in zip(markers, (START, END, *[""] * len(markers)), strict=False):
        if match["marker"] != expected or len(markers) == 1:
            raise MalformedFileError(
                f"has `{match['marker']}` out of place",
                f"Keep one `{START}` with one `{END}` after it, or delete the block",
                text.count("\n", 0, match.start()) + 1,
            )
    return (markers[0].start("marker"), markers[1].end()) if markers else None


def with_block(text: str, content: str) -> str:
    """Replace the block, or append one that ends its line only if the text did."""
    newline = "\r\n" if "\r\n" in text else "\n"
    block = f"{START}\n{content}\n{END}".replace("\n", newline)
    if old := bounds(text):
        return text[: old[0]] + block + text[old[1] :]
    if not text.lstrip("\ufeff"):
        return text + block + newline
    return text + newline + (block + newline if text.endswith("\n") else newline + block)


def without_block(text: str) -> str:
    if not (old := bounds(text)):
        return text
    before, after = text[: old[0]], text[old[1] :]
    if not after:
        return re.sub(r"(?:\r?\n){1,2}\Z", "", before)
    return re.sub(r"(?<=\n)\r?\n\Z", "", before) + re.sub(r"\A[ \t]*\r?\n", "", after)


def blanked(text: str) -> str:
    """Turn every block into empty lines, even one that has lost its end."""
    return re.sub(rf"(?ms)^[ \t]*{START}.*?(?:{END}|\Z)", as_empty_lines, text)
