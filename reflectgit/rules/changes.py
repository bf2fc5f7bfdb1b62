"""Check a change against the rules: at commit, in review, and in past commits."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby

from reflectgit.base.layout import in_store
from reflectgit.git import FileChange, Repo, diff, objects, revisions
from reflectgit.git.objects import LARGE_BYTES
from reflectgit.lesson import text_pattern
from reflectgit.rules.forbidden_text import FileVersion, added_to_notebook, hits
from reflectgit.rules.model import Guard, Scope, Violation, distinct, missing_changes

_MOST_SUSPECTS = 10_000
_WAIVER = "reflect-allow"

_Watching = dict[FileChange, list[Guard]]


def violations(
    repo: Repo,
    guards: Sequence[Guard],
    changes: list[FileChange],
    scope: Scope,
    commits: revisions.CommitRange | None = None,
    whole: Sequence[FileChange] = (),
    branches: Sequence[str] = (),
) -> list[Violation]:
    """Find what `commits`, or else the index, breaks. Waived hits are among them, marked.

    `whole` is all that an amended commit will hold.
    """
    guards = _holding(repo, guards, branches)
    paths = {path for change in whole or changes for path in change.paths}
    forbidding = [guard for guard in guards if guard.lesson.forbid]
    edited: _Watching = defaultdict(list)
    moved_in: _Watching = defaultdict(list)
    for change in (change for change in changes if change.status != "D"):
        old_path, path = change.old_path, change.path
        for guard in (guard for guard in forbidding if scope.covers(guard, path)):
            if change.status == "R" and scope.is_entered(guard, old_path, path, forbidding):
                moved_in[FileChange(path, "A", change.blob, path)].append(guard)
            else:
                edited[change].append(guard)
    # Apart, since git would pair a file with its old name in a diff that has both.
    found = [hit for each in (edited, moved_in) for hit in _added(repo, each, scope, commits)]
    found += missing_changes(scope, guards, paths)
    return sorted(distinct(found), key=lambda each: (each.path, each.line, each.id))


def _added(
    repo: Repo, watching: _Watching, scope: Scope, commits: revisions.CommitRange | None
) -> Iterator[Violation]:
    """Find the forbidden text that the changes add."""
    with objects.one_reader(repo):
        suspects = _suspects(repo, watching, commits)
        blobs = dict(objects.each_blob(repo, {change.blob for change in suspects}, LARGE_BYTES))
    versions = [
        FileVersion(change.path, watching[change], *_excerpt(blobs.get(change.blob), lines))
        for change, lines in suspects.items()
    ]
    yield from chain.from_iterable(hits(repo, scope, versions))
    for change in (change for change in watching if change.path.endswith(".ipynb")):
        read = objects.read_blobs(repo, filter(None, (change.old_blob, change.blob)), LARGE_BYTES)
        old, new = (diff.decoded(read.get(blob, b"")) for blob in (change.old_blob, change.blob))
        yield from added_to_notebook(repo, watching[change], change.path, old, new, {})


def _holding(repo: Repo, guards: Sequence[Guard], branches: Sequence[str]) -> list[Guard]:
    """Keep the guards that hold today on one of `branches`, or else on the current one."""
    unexpired = (guard for guard in guards if not guard.has_expired)
    return [g for g in unexpired if not g.lesson.branch or g.holds_on(branches or [repo.branch])]


def in_messages(
    repo: Repo,
    guards: Sequence[Guard],
    commits: Iterable[tuple[revisions.Commit, list[FileChange]]],
    branches: Sequence[str] = (),
) -> Iterator[Violation]:
    """Find what the messages of commits break. Each is reported at its lesson's file."""
    from reflectgit.rules import commands

    guards = _holding(repo, guards, branches)
    for commit, changes in commits:
        if len(commit.parents) < 2:
            # We word a commit of the store alone ourselves, so nothing is required of it.
            is_ours = bool(changes) and all(in_store(change.path) for change in changes)
            for each in commands.in_message(guards, commands.Message(commit.message, not is_ours)):
                yield each._replace(text=f"{commit.id[:10]} {each.text}", path=each.guard.path)


def _suspects(
    repo: Repo, watching: _Watching, commits: revisions.CommitRange | None
) -> dict[FileChange, dict[int, str]]:
    """Find the added lines that may be hits or waivers. A file with no clue in it is not diffed."""
    patterns = {p for guards in watching.values() for guard in guards for p in guard.lesson.forbid}
    clues = set(chain.from_iterable(map(text_pattern.clues, patterns)))
    read = objects.each_blob(repo, {change.blob for change in watching}, LARGE_BYTES)
    texts = ((blob, diff.decoded(data).lower()) for blob, data in read if data is not None)
    clueless = {blob for blob, text in texts if not any(clue in text for clue in clues)}
    clued = [change for change in watching if change.blob not in clueless]
    changed = diff.changed_lines(repo, clued, commits, clues={_WAIVER, *clues})
    added = groupby((line for line in changed if line.added), lambda line: line.change)
    return {c: kept for c, lines in added if (kept := _suspects_among(lines, watching[c]))}


def _suspects_among(lines: Iterable[diff.ChangedLine], guards: list[Guard]) -> dict[int, str]:
    """Keep, by number, only the lines that may be hits or waivers, however large the file is."""
    clues = {p: text_pattern.clues(p) for guard in guards for p in guard.lesson.forbid}
    every = {_WAIVER, *chain.from_iterable(clues.values())}
    has_clue = re.compile("|".join(map(re.escape, every))).search
    kept: dict[int, str] = {}
    size = 0
    for line in lines:
        lower = line.text.lower()
        if len(kept) < _MOST_SUSPECTS and size <= LARGE_BYTES and has_clue(lower):
            likely = (p for p, each in clues.items() if any(clue in lower for clue in each))
            if _WAIVER in lower or any(_may_match(pattern, line.text) for pattern in likely):
                kept[line.number] = kept.get(line.number, "") + line.text  # a long one is in pieces
                size += len(line.text)
    return kept


def _may_match(pattern: str, line: str) -> bool:
    return text_pattern.parse(pattern).form == "ast" or bool(text_pattern.line_test(pattern)(line))


def _excerpt(data: bytes | None, suspects: dict[int, str]) -> tuple[str, dict[int, int]]:
    """Take a file's whole text or, of a large one, only the suspects. Map their numbers to the file's."""
    if data:
        return diff.decoded(data).replace("\r\n", "\n"), {n: n for n in suspects}
    lines: list[str] = []
    numbers = {}
    for number, text in suspects.items():
        # A blank line marks a gap, since a waiver covers the line below it.
        lines += [text] if number - 1 in suspects else ["", text]
        numbers[len(lines)] = number
    return "\n".join(lines), numbers
