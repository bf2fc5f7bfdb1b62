"""Short digests by which a passage or a file is known again when its old blob is not at hand."""

import re
import zlib
from itertools import accumulate
from typing import NamedTuple

from reflectgit.base import ids
from reflectgit.base.text import jaccard, squeezed
from reflectgit.lesson.model import AnchorState

Lines = tuple[int, int]

_HASH_DIGITS = 10
_SKETCH_LINES = 6
_SKETCH_DIGITS = 4
_ENDS_BLOCK = r"\s*(?:$|#|\||```|~~~|</?\w+>\s*$|<!--|[-=]{3,}\s*$)|.*-->\s*$"
_STARTS_BLOCK = rf"{_ENDS_BLOCK}|\s*(?:[-*+•]|\d+[.)])\s"
_BOILERPLATE = r"[#/*;-]|import\b|from\b|package\b|use\b|using\b|require\b"


class PassageMatch(NamedTuple):
    """A passage's state in one file. If it is not `certain`, other files are searched too."""

    state: AnchorState
    lines: Lines | None = None
    symbol: str = ""  # if it was renamed
    certain: bool = True


def cut(text: str, lines: Lines) -> str:
    return "\n".join(text.split("\n")[lines[0] - 1 : lines[1]])


def paragraph(text: str, lines: Lines) -> Lines:
    """Widen some lines of prose to their whole paragraphs, items of a list or rows of a table.

    A block of code belongs to the paragraph above it.
    """
    all_lines, (first, last) = ["", *text.split("\n"), ""], lines

    def goes_on(number: int) -> bool:
        above, line = all_lines[number - 1 : number + 1]
        return not re.match(_ENDS_BLOCK, above) and not re.match(_STARTS_BLOCK, line)

    while last < len(all_lines) - 1 and goes_on(first):
        first -= 1
    while last < len(all_lines) - 1 and goes_on(last + 1):
        last += 1
    code = re.match(r"(?s)\s*```.*?\n[ \t]*```", "\n".join(all_lines[last + 1 :]))
    if code and sum(line.lstrip().startswith("```") for line in all_lines[: last + 1]) % 2 == 0:
        last += code[0].count("\n") + 1
    return first, last


def most_like(old: str, text: str, lines: Lines) -> Lines:
    """Leave out each paragraph at either end of some lines, if the rest is as much like `old`."""
    parts = sorted({paragraph(text, (number, number)) for number in range(lines[0], lines[1] + 1)})

    def score(some: list[Lines]) -> float:
        return likeness(old, cut(text, (some[0][0], some[-1][1])))

    while (
        old and parts[1:] and score(fewer := max(parts[:-1], parts[1:], key=score)) >= score(parts)
    ):
        parts = fewer
    return parts[0][0], parts[-1][1]


def of_passage(text: str) -> str:
    """Hash all but the white space, and add its length, so that it can be looked for."""
    bare = squeezed(text)
    return f"{ids.digest(bare, _HASH_DIGITS)}{len(bare):x}"


def length(digest: str) -> int:
    size = digest[_HASH_DIGITS:]
    return int(size, 16) if re.fullmatch(r"[0-9a-f]{1,8}", size) else 0


def occurrences(text: str, digest: str) -> list[Lines]:
    """Find the runs of whole lines that have this digest."""
    lines = [(n, bare) for n, line in enumerate(text.split("\n"), 1) if (bare := squeezed(line))]
    whole, size = "".join(bare for _, bare in lines), length(digest)
    offsets = [0, *accumulate(len(bare) for _, bare in lines)]
    ending_at = {offset: number for offset, (number, _) in zip(offsets[1:], lines, strict=True)}
    return [
        (number, ending_at[start + size])
        for start, (number, _) in zip(offsets, lines, strict=False)
        if size
        and start + size in ending_at
        and digest.startswith(ids.digest(whole[start : start + size], _HASH_DIGITS))
    ]


def of_file(text: str) -> str:
    """Take the smallest hashes of its lines: a sample that an edit mostly leaves alone."""
    return "".join(sorted(_line_hashes(text))[:_SKETCH_LINES])


def resemblance(sketch: str, text: str) -> float:
    """Return the share of a file's sampled lines that `text` has."""
    sample = re.findall(f".{{{_SKETCH_DIGITS}}}", sketch)
    hashes = _line_hashes(text) if len(sample) > 1 else set()
    return sum(line_hash in hashes for line_hash in sample) / (len(sample) or 1)


def likeness(one: str, other: str) -> float:
    """Return the share of their words that two passages have in common."""
    return jaccard(set(re.findall(r"\w+", one)), set(re.findall(r"\w+", other)))


def _line_hashes(text: str) -> set[str]:
    telling = (line for line in text.split("\n") if not re.match(_BOILERPLATE, line.strip()))
    bare = map(squeezed, telling)
    return {f"{zlib.crc32(line.encode()) & 0xFFFF:04x}" for line in bare if len(line) > 6}
