"""Reach, acknowledge and show the verdict on a change, by its paths, its size and its lines."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from reflectgit.base import ReflectError, ids, layout
from reflectgit.base.console import DIM, GREEN, RED, YELLOW, Styled
from reflectgit.git import FileChange, Repo, diff, objects, revisions
from reflectgit.risks.file_kinds import Kinds, doubtful_topics, kinds_by_text, kinds_of
from reflectgit.risks.floor import floor
from reflectgit.risks.model import Risk, Signal, blobs_of, fingerprint
from reflectgit.risks.signals import detect, edits, patterns
from reflectgit.store import cache, config, outbox, state
from reflectgit.store.settings import RiskSettings

_MOST_CACHED = 100_000
_MOST_CHARS = 16_000_000  # of one change: what has more is a very large diff anyway
_LONG_EDIT_CHARS = 1_000_000

_BUMPED = {"build": "a workflow with new versions of its actions"}  # as a lock file is


class Verdict(NamedTuple):
    risk: Risk
    changes: list[FileChange]
    acknowledged: bool = False
    base: str = ""  # the commit that the change is on top of

    @property
    def passes(self) -> bool:
        return self.acknowledged or not self.risk.needs_review


def judge(
    repo: Repo, changes: list[FileChange], settings: RiskSettings, *, on_disk: bool = False
) -> Risk:
    """Judge a staged change, a commit or a range. `on_disk` is for `diff.uncommitted`."""
    with objects.one_reader(repo):
        signals, by_text = _read_lines(repo, _readable(changes, settings), settings, on_disk)
    return floor(changes, settings, signals, by_text)


@contextmanager
def commit_judge(
    repo: Repo, settings: RiskSettings
) -> Iterator[Callable[[Sequence[FileChange]], Risk]]:
    """Judge many commits with one git process, and keep their signals for the next time."""
    version = ids.digest(repr((settings.signals, patterns.ON_ADDING, patterns.ON_REMOVING)))
    known = (cache.load(repo, "signals") or {}).get(version, {})
    saved = len(known)

    def judge_commit(changes: Sequence[FileChange]) -> Risk:
        readable = _readable(changes, settings)
        # By content and not by commit: a shallow clone shows the same commit with another diff.
        key = ids.digest(repr([change[:5] for change in readable]))
        if key not in known:
            signals, by_text = _read_lines(repo, readable, settings)
            known[key] = [tuple(signal) for signal in signals], by_text
        rows, by_text = known[key]
        return floor(changes, settings, tuple(map(Signal._make, rows)), by_text)

    try:
        with objects.one_reader(repo):
            yield judge_commit
    finally:
        if len(known) > saved:
            cache.save(repo, "signals", {version: dict(list(known.items())[-_MOST_CACHED:])})


def settings_of(repo: Repo) -> RiskSettings:
    return config.risk_settings(repo, config.load(repo).checked())


def of(repo: Repo, revision_range: str = "") -> Verdict:
    """Judge a range, or else the staged change."""
    settings = settings_of(repo)
    if revision_range:
        commits = revisions.range_of(repo, revision_range)
        changes = diff.between(repo, commits.base, commits.tip)
        base = commits.base if commits.target else ""
        return Verdict(judge(repo, changes, settings), changes, base=base)
    changes = diff.staged(repo)
    risk = judge(repo, changes, settings)
    return Verdict(risk, changes, is_acknowledged(repo, changes), repo.head)


def acknowledge(repo: Repo, verdict: Verdict) -> Verdict:
    blobs = blobs_of(verdict.changes)
    if not blobs:
        raise ReflectError("nothing is staged", "Stage the change with `git add`, then ack it")
    state.put(repo, "ack", "", fingerprint(blobs))
    outbox.unsettle(repo)  # post-commit has to use it up
    return verdict._replace(acknowledged=True)


def is_acknowledged(repo: Repo, changes: list[FileChange]) -> bool:
    saved = state.get(repo, "ack")
    return bool(saved and saved == fingerprint(blobs_of(changes)))


def consume_acknowledgement(repo: Repo, committed: list[FileChange]) -> None:
    if is_acknowledged(repo, committed):
        state.delete(repo, "ack", "")


def verdict_line(risk: Risk, acknowledged: bool = False) -> list[str | Styled]:
    if not risk.needs_review:
        head = Styled("below the review floor", GREEN)
    elif acknowledged:
        head = Styled("needs review, acknowledged", YELLOW)
    else:
        head = Styled("needs review", RED)
    return [head, Styled(f" ({risk.surface}, {risk.score:.2f})", DIM), f": {risk.reason}"]


def _readable(changes: Sequence[FileChange], settings: RiskSettings) -> list[FileChange]:
    return sorted(
        change
        for change in changes
        if not change.is_submodule
        and not layout.in_store(change.path)
        and (change.blob != change.old_blob or change.status == "R")
        and any(detect.reads(p, settings.signals) or doubtful_topics(p) for p in change.paths)
    )


def _read_lines(
    repo: Repo, changes: list[FileChange], settings: RiskSettings, on_disk: bool = False
) -> tuple[tuple[Signal, ...], dict[str, Kinds]]:
    """Find what a change's lines tell the floor: its signals, and what its files really are."""
    read = list(_edits(repo, changes, on_disk))
    by_text = {edit.new.path: _BUMPED for edit in read if edit.only_bumps_actions}
    shown = ((v.path, kinds_by_text(v.path, v.text)) for e in read for v in (e.old, e.new))
    by_text |= {path: kinds_of(path) | kinds for path, kinds in shown if kinds}
    with suppress(MemoryError):
        return detect.signals_in(read, settings.signals), by_text
    read = [edit for edit in read if edit.chars <= _LONG_EDIT_CHARS]
    return detect.signals_in(read, settings.signals), by_text


def _edits(repo: Repo, changes: list[FileChange], on_disk: bool) -> Iterator[edits.FileEdit]:
    """Read the files. Long ones have an allowance of their own, so that they crowd out no others."""
    spent = {False: 0, True: 0}
    for change in changes:
        if spent[False] < _MOST_CHARS and (edit := edits.read(repo, change, on_disk)):
            is_long = edit.chars > _LONG_EDIT_CHARS
            if spent[is_long] < _MOST_CHARS:
                spent[is_long] += edit.chars
                yield edit
