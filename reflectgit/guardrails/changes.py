"""Check a change against the rules: at commit, in review, and in past commits."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby

from reflectgit.git import large_files, objects, patches
from reflectgit.git.change import FileChange
from reflectgit.git.patches import ChangedLine
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import CommitRange
from reflectgit.guardrails.forbidden_text import Version, hits
from reflectgit.guardrails.model import Guard, Violation, distinct
from reflectgit.guardrails.required_changes import missing_changes
from reflectgit.guardrails.scope import Scope
from reflectgit.lesson import text_pattern

_FILE_BYTES = 4 * 1024 * 1024
_MOST_SUSPECTS = 10_000
_LONG_FILE_LINES = 100_000
_WAIVER = "reflect-allow"


def violations(
    repo: Repo,
    guards: Sequence[Guard],
    changes: list[FileChange],
    scope: Scope,
    commits: CommitRange | None = None,
) -> list[Violation]:
    """Find what `commits`, or else the index, breaks. Waived hits are among them, marked."""
    paths = {path for change in changes for path in change.paths}
    forbidding = [guard for guard in guards if guard.lesson.forbid]
    watching = {
        change: watchers
        for change in changes
        if change.status != "D"
        and (watchers := [g for g in forbidding if scope.covers(g, change.path)])
    }
    long = [c for c in watching if c.status == "A" and c.added > _LONG_FILE_LINES]
    changed = chain(
        patches.changed_lines(repo, [c for c in watching if c not in long], commits),
        *(_lines_near_clues(repo, change, watching[change]) for change in long),
    )
    added = (line for line in changed if line.added)
    suspects = {
        change: kept
        for change, lines in groupby(added, lambda line: line.change)
        if (kept := _suspects(lines, watching[change]))
    }
    contents = objects.read_blobs(repo, (change.blob for change in suspects), _FILE_BYTES)
    versions = [
        Version(change.path, _text(contents.get(change.blob, b""), lines), watching[change])
        for change, lines in suspects.items()
    ]
    found = [hit for each in hits(repo, scope, versions, list(suspects.values())) for hit in each]
    found += missing_changes(scope, guards, paths)
    return sorted(distinct(found), key=lambda each: (each.path, each.line, each.id))


def _lines_near_clues(repo: Repo, change: FileChange, guards: list[Guard]) -> Iterator[ChangedLine]:
    """Yield a new file's lines without a diff, passing over each block that has no clue."""
    patterns = (pattern for guard in guards for pattern in guard.lesson.forbid)
    clues = {_WAIVER, *chain.from_iterable(map(text_pattern.clues, patterns))}
    first = 1
    for block in large_files.blocks(repo, change.blob):
        if first == 1 and patches.is_binary(change.path, block[: patches.SAMPLE_BYTES]):
            return
        text = patches.decoded(block)
        if any(map(text.lower().__contains__, clues)):
            for number, line in enumerate(text.removesuffix("\n").split("\n"), first):
                yield ChangedLine(change, True, number, line.rstrip("\r"))
        first += text.count("\n")


def _suspects(lines: Iterable[ChangedLine], guards: list[Guard]) -> dict[int, str]:
    """Keep, by number, only the lines that may be hits or waivers, however large the file is."""
    clues = {
        pattern: text_pattern.clues(pattern) for each in guards for pattern in each.lesson.forbid
    }
    every = {_WAIVER, *(clue for each in clues.values() for clue in each)}
    has_clue = re.compile("|".join(map(re.escape, every))).search
    kept: dict[int, str] = {}
    for line in lines:
        lower = line.text.lower()
        if len(kept) < _MOST_SUSPECTS and has_clue(lower):
            likely = (
                pattern for pattern, each in clues.items() if any(clue in lower for clue in each)
            )
            if _WAIVER in lower or any(_may_match(pattern, line.text) for pattern in likely):
                kept[line.number] = line.text
    return kept


def _may_match(pattern: str, line: str) -> bool:
    return text_pattern.parse(pattern).form == "ast" or bool(text_pattern.line_test(pattern)(line))


def _text(data: bytes, suspects: dict[int, str]) -> str:
    """The file's text, with its lines numbered as git does. Of a huge one, only the suspects."""
    if data and len(data) <= _FILE_BYTES:
        return patches.decoded(data).replace("\r\n", "\n")
    return "\n".join(suspects.get(number, "") for number in range(1, max(suspects) + 1))
