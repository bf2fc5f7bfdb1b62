"""Judge a change by its paths, its size and its lines. Every verdict comes from here."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from reflectgit.base import ids
from reflectgit.base.layout import in_store
from reflectgit.git import objects
from reflectgit.git.change import FileChange
from reflectgit.git.repo import Repo
from reflectgit.risks.file_kinds import Kinds, doubtful_topics, kinds_by_text, kinds_of
from reflectgit.risks.floor import floor
from reflectgit.risks.model import Risk, Signal
from reflectgit.risks.signals import detect, edits, patterns
from reflectgit.store import cache
from reflectgit.store.settings import RiskSettings

_MOST_CACHED = 100_000
_MOST_CHARS = 16_000_000  # of one change: what has more is a very large diff anyway
_LONG_EDIT_CHARS = 1_000_000

_BUMPED = {"build": "a workflow with new versions of its actions"}  # as a lock file is

_SignalRow = tuple[str, float, str, int, str, str]


class _Lines(NamedTuple):
    """What a change's lines tell the floor."""

    signals: tuple[Signal, ...]
    by_text: dict[str, Kinds]


def judge(
    repo: Repo, changes: Iterable[FileChange], settings: RiskSettings, *, on_disk: bool = False
) -> Risk:
    """Judge a staged change, a commit or a range. `on_disk` is for `worktree.uncommitted`."""
    changes = list(changes)
    with objects.one_reader(repo):
        lines = _read_lines(repo, _readable(changes, settings), settings, on_disk)
    return floor(changes, settings, *lines)


class CommitJudge:
    """Judges many commits with one git process, and keeps their signals for the next time."""

    def __init__(self, repo: Repo, settings: RiskSettings) -> None:
        self._repo, self._settings = repo, settings
        self._reading = objects.one_reader(repo)
        self._version = ids.digest(
            repr((settings.signals, patterns.ON_ADDING, patterns.ON_REMOVING, _Lines._fields))
        )
        saved = cache.load(repo, "signals") or {}
        self._known: dict[str, tuple[list[_SignalRow], dict[str, Kinds]]] = saved.get(
            self._version, {}
        )
        self._grew = False

    def judge(self, changes: Iterable[FileChange]) -> Risk:
        changes = list(changes)
        readable = _readable(changes, self._settings)
        # By content and not by commit: a shallow clone shows the same commit with another diff.
        key = ids.digest(repr([change[:5] for change in readable]))
        if key not in self._known:
            signals, by_text = _read_lines(self._repo, readable, self._settings)
            self._known[key], self._grew = ([signal[:] for signal in signals], by_text), True
        rows, by_text = self._known[key]
        return floor(changes, self._settings, tuple(Signal(*row) for row in rows), by_text)

    def __enter__(self) -> "CommitJudge":
        self._reading.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._reading.__exit__(None, None, None)
        if self._grew:
            newest = dict(list(self._known.items())[-_MOST_CACHED:])
            cache.save(self._repo, "signals", {self._version: newest})


def _readable(changes: list[FileChange], settings: RiskSettings) -> list[FileChange]:
    return sorted(
        change
        for change in changes
        if not change.is_submodule
        and not in_store(change.path)
        and (change.blob != change.old_blob or change.status == "R")
        and any(detect.reads(p, settings.signals) or doubtful_topics(p) for p in change.paths)
    )


def _read_lines(
    repo: Repo,
    changes: list[FileChange],
    settings: RiskSettings,
    on_disk: bool = False,
) -> _Lines:
    read = list(_edits(repo, changes, on_disk))
    by_text = {edit.new.path: _BUMPED for edit in read if edit.only_bumps_actions}
    for version in (version for edit in read for version in (edit.old, edit.new)):
        if kinds := kinds_by_text(version.path, version.text):
            by_text[version.path] = kinds_of(version.path) | kinds
    with suppress(MemoryError):
        return _Lines(detect.signals_in(read, settings.signals), by_text)
    read = [edit for edit in read if edit.chars <= _LONG_EDIT_CHARS]
    return _Lines(detect.signals_in(read, settings.signals), by_text)


def _edits(repo: Repo, changes: list[FileChange], on_disk: bool) -> Iterator[edits.FileEdit]:
    """Read the files. Long ones have an allowance of their own, so that they crowd out no others."""
    spent = {False: 0, True: 0}
    for change in changes:
        if spent[False] < _MOST_CHARS and (edit := edits.read(repo, change, on_disk)):
            is_long = edit.chars > _LONG_EDIT_CHARS
            if spent[is_long] < _MOST_CHARS:
                spent[is_long] += edit.chars
                yield edit
