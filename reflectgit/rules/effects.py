"""What one tool call would run and write, and what a conversation's calls have done so far."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from reflectgit.base import ids
from reflectgit.clients.protocol import ToolCall, Write
from reflectgit.git.repo import Repo, in_gits_spelling
from reflectgit.store.state import State

if TYPE_CHECKING:
    from reflectgit.rules.shell.runs import Script


# Without one of these words or a redirection, a line writes nothing that we would know of.
_WRITERS = frozenset(
    """rm unlink rmdir shred cp install ln rsync mv sed gsed perl ruby awk gawk tee sponge touch
    truncate dd patch apply -delete curl wget sort remove-item del erase rd ri copy-item copy cpi
    move-item move mi rename-item ren rni tee-object set-content sc add-content ac clear-content clc
    out-file new-item ni writealltext writealllines writeallbytes appendalltext""".split()  # noqa: SIM905
)
_HARMLESS_REDIRECTS = ("2>&1", ">&2", ">/dev/null", "> /dev/null", ">$null")
_UNQUOTED = str.maketrans("", "", "'\"\\")
_APART = str.maketrans(dict.fromkeys(";&|()`/{}=:", " "))
_MOST_MATCHES = 1_000


_Step = Literal[
    "wrote",  # a path
    "passed",  # a required command
    "began",  # a shell call
    "ended",
    "stopped",  # by a rule
    "overridden",
    "sent-back",  # to work, when it wanted to stop
]


class Effects:
    """What a call would do. Paths are from `root` with slashes, or absolute where they lie outside it."""

    def __init__(self, call: ToolCall, cwd: str, root: str) -> None:
        self.call, self.root = call, root
        self.folder = os.path.join(cwd or root, call.folder)
        # The command as the shell would see its words, for clues that spare the parsing.
        self.words = call.command.replace("\\\n", "").translate(_UNQUOTED).lower()

    @cached_property
    def script(self) -> "Script":
        from reflectgit.rules.shell import script

        return script.read(
            self.call.command, self.folder, self.root, powershell=self.call.is_powershell
        )

    @cached_property
    def writes(self) -> list[Write]:
        """Every write, by an edit tool or by the shell."""
        writes = [
            write._replace(path=path)
            for write in self.call.writes
            for path in self.spellings(write.path)
        ]
        if not self._may_write:
            return writes
        for target in self.script.targets:
            is_whole = target.how in ("replace", "remove")
            paths = (path for each in _expanded(target.path) for path in self.spellings(each))
            writes += [Write(path, target.text, is_whole_file=is_whole) for path in paths]
        return writes

    @cached_property
    def removed_folders(self) -> list[str]:
        if not self._may_write:
            return []
        return [
            self.spellings(path)[0]
            for target in self.script.targets
            if target.how == "remove"
            for path in _expanded(target.path)
            if os.path.isdir(path) and not os.path.islink(path)
        ]

    def spellings(self, typed: str) -> list[str]:
        """Spell a path as it was named, and as what it leads to if that is through a link."""
        named = os.path.normpath(os.path.join(self.folder, typed))
        real = named if "\0" in named else os.path.realpath(named)
        return list(dict.fromkeys(filter(None, map(self._inside, (named, real))))) or [named]

    def _inside(self, path: str) -> str:
        path = in_gits_spelling(path, self.root)
        if not (path + os.sep).startswith(self.root + os.sep):
            return ""
        return path[len(self.root) + 1 :].replace(os.sep, "/") or "."

    @cached_property
    def _may_write(self) -> bool:
        text = self.words
        for redirect in _HARMLESS_REDIRECTS:
            text = text.replace(redirect, " ")
        return ">" in text or not _WRITERS.isdisjoint(text.translate(_APART).split())


class Activity:
    """What an agent did in one conversation and worktree. Without a `repo` it stays in memory."""

    def __init__(self, repo: Repo | None = None, session: str = "") -> None:
        self._database = repo and State.of(repo)
        self._whose = repo and repo.worktree, ids.digest(session)

    def note(self, kind: _Step, about: str, when: float = 0.0) -> None:
        # A replay is quicker than the clock, so there the order stands in for the time.
        row = kind, about, when or (time.time() if self._database else len(self._rows) + 1)
        if not self._database or "_rows" in vars(self):
            self._rows.append(row)
        if self._database:
            with suppress(OSError):
                self._database.insert("activity", [(*self._whose, *row)])

    def note_writes(self, paths: Iterable[str]) -> None:
        for path in in_repository(paths):
            self.note("wrote", path)

    def latest(self, kind: _Step) -> dict[str, float]:
        """Map each thing that this happened to, to the last time that it did."""
        rows = sorted(self._rows, key=lambda row: row[2])
        return {about: when for each, about, when in rows if each == kind}

    def was_in_a_call(self, moment: float) -> bool:
        """Whether one of the agent's shell calls was running then."""
        began: dict[str, float] = {}
        for kind, about, when in self._rows:
            if kind == "began":
                began[about] = when
            elif kind == "ended" and began.pop(about, when) <= moment < when:
                return True
        return False

    @cached_property
    def _rows(self) -> list[tuple[str, str, float]]:
        asked = "SELECT kind, about, time FROM activity WHERE worktree = ? AND conversation = ?"
        return self._database.rows(f"{asked} ORDER BY time", *self._whose) if self._database else []


def in_repository(paths: Iterable[str]) -> list[str]:
    """Keep, once each, the paths of `Effects` that lie inside the work tree."""
    return [path for path in dict.fromkeys(paths) if not os.path.isabs(path)]


def _expanded(path: str) -> list[str]:
    """Add what a shell would make of the path's braces and stars."""
    if not any(mark in path for mark in "*?[{"):
        return [path]
    from glob import iglob
    from itertools import islice

    from reflectgit.base.globs import alternatives

    spelled = alternatives(path)
    return [*spelled, *islice((match for each in spelled for match in iglob(each)), _MOST_MATCHES)]
