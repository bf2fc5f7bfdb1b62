"""The block that `export` keeps in someone else's Markdown file."""

import re

from reflectgit.base.errors import MalformedFileError

START = "<!-- reflectgit:start -->"
END = "<!-- reflectgit:end -->"
SKILL_KEY = "reflectgit-lesson"

# A marker inside a code fence is an example.
_MARKER = re.compile(
    r"(?ms)^ {0,3}(?P<fence>`{3,}(?=[^`\n]*$)|~{3,}).*?\n {0,3}(?P=fence)"
    rf"|(?:^|(?<=\A\ufeff))[ \t]*(?P<marker>{START}|{END})(?=[ \t]*\r?$)"
)


def span(text: str) -> tuple[int, int] | None:
    """From the start of the first marker to the end of the second."""
    markers = [found for found in _MARKER.finditer(text) if found["marker"]]
    for found, expected in zip(markers, (START, END, *[""] * len(markers)), strict=False):
        if found["marker"] != expected or len(markers) == 1:
            raise MalformedFileError(
                f"has `{found['marker']}` out of place",
                f"Keep one `{START}` with one `{END}` after it, or delete the block",
                text.count("\n", 0, found.start()) + 1,
            )
    return (markers[0].start("marker"), markers[1].end()) if markers else None


def with_block(text: str, content: str) -> str:
    """A new block goes last, and ends its line only if the text did, so it comes out cleanly."""
    newline = "\r\n" if "\r\n" in text else "\n"
    block = f"{START}\n{content}\n{END}".replace("\n", newline)
    if found := span(text):
        return text[: found[0]] + block + text[found[1] :]
    if not text.lstrip("\ufeff"):
        return text + block + newline
    return text + newline + (block + newline if text.endswith("\n") else newline + block)


def without_block(text: str) -> str:
    if not (found := span(text)):
        return text
    before, after = text[: found[0]], text[found[1] :]
    if not after:
        return re.sub(r"(?:\r?\n){1,2}\Z", "", before)
    return re.sub(r"(?<=\n)\r?\n\Z", "", before) + re.sub(r"\A[ \t]*\r?\n", "", after)


def blanked(text: str) -> str:
    """Every block as empty lines, even one that has lost its end, so that line numbers hold."""
    block = rf"(?ms)^[ \t]*{START}.*?(?:{END}|\Z)"
    return re.sub(block, lambda found: "\n" * found[0].count("\n"), text)
