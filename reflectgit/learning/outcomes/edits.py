"""The places where a commit changes what a file does, leaving out layout, comments and imports."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from typing import NamedTuple

from reflectgit.base.text import jaccard, squeezed

# Quotes, brackets, commas and semicolons are left out, since formatters change them.
_TOKEN = re.compile(r"\w+|[-+*/%<>=!&|^~?]")
_INERT = re.compile(
    r"\s*(?:$|//|/\*|\*(?:\s|/|$)|<!--|--\s|#(?!\s*(?:define|if|ifn?def|el\w+|undef)\b|[!\[])"
    r"|(?:import|use|using|require)\s[^=]*$|from \S+ import\s"
    r"""|(?:\w+ )*[\W_]*version[\W_]*[=:>]\s*["']?v?\d+\.\d)""",
    re.IGNORECASE,
)
_TRAILING_COMMENT = re.compile(r"\s(?:#|//)\s.*")
_LINE_CHARS = 1000
_SAME_LINE = 0.5  # two lines that share this much of their tokens are versions of one


class Edit(NamedTuple):
    """One run of changed lines."""

    rewritten: dict[int, str]  # the old lines by number; none if it only adds
    added: int
    tokens: frozenset[str]  # those that it takes away or brings in


def edits_between(old: list[str], new: list[str]) -> Iterator[Edit]:
    matcher = SequenceMatcher(None, list(map(squeezed, old)), list(map(squeezed, new)))
    runs = [run[1:] for run in matcher.get_opcodes() if run[0] != "equal"]
    arrived = {squeezed(line) for _, _, start, end in runs for line in new[start:end]}
    for start, end, new_start, new_end in runs:
        before = {n: line for n, line in enumerate(old[start:end], start + 1) if _tokens([line])}
        after = [line for line in new[new_start:new_end] if _tokens([line])]
        changed = _difference(before.values(), after)
        if changed or _grouping(before.values()) != _grouping(after):
            # A line that is still there was wrapped or moved. Alone, its move is the edit.
            gone = {n: line for n, line in before.items() if squeezed(line) not in arrived}
            yield Edit(gone or before, len(after), changed)


def was_inherited(line: str, edit: Edit, growth: Mapping[str, int]) -> bool:
    """Whether what `edit` changes in a line is older than the commit that last touched it.

    `growth` says how many copies of each line that commit added to the file, or took away.
    """
    if growth.get(line.strip(), 1) <= 0:
        return True  # it only moved the line
    own = set(_tokens([line]))
    replaced = {other: set(_tokens([other])) for other, count in growth.items() if count < 0}
    earlier = max(replaced, key=lambda other: jaccard(own, replaced[other]), default=None)
    if earlier is None:
        return False
    if jaccard(own, replaced[earlier]) < _SAME_LINE:
        return any(squeezed(line) in squeezed(other) for other in replaced)  # it wrapped that line
    return edit.tokens.isdisjoint(_difference([earlier], [line]))


def _grouping(lines: Iterable[str]) -> list[str]:
    """The tokens with the brackets among them, which are all that a fix of precedence changes."""
    return re.findall(rf"{_TOKEN.pattern}|[()\[\]]", _code(lines))


def _difference(old: Iterable[str], new: Iterable[str]) -> frozenset[str]:
    before, after = _tokens(old), _tokens(new)
    if counted := (Counter(before) - Counter(after)) + (Counter(after) - Counter(before)):
        return frozenset(counted)
    return frozenset(one for one, other in zip(before, after, strict=True) if one != other)


def _tokens(lines: Iterable[str]) -> list[str]:
    return _TOKEN.findall(_code(lines))


def _code(lines: Iterable[str]) -> str:
    starts = (line[:_LINE_CHARS] for line in lines)
    return "\n".join(_TRAILING_COMMENT.sub("", line) for line in starts if not _INERT.match(line))
