"""What one tool call would run and write, and what a conversation's calls have done so far."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import accumulate, chain, islice, pairwise
from typing import TYPE_CHECKING, Any, Literal, get_args

from reflectgit.base import globs, ids
from reflectgit.clients.protocol import ToolCall, Write
from reflectgit.git import Repo
from reflectgit.git.repo import in_gits_spelling, work_trees_around
from reflectgit.store.places import is_within
from reflectgit.store.state import State

if TYPE_CHECKING:
    from reflectgit.rules.shell.runs import Run, Target
    from reflectgit.rules.shell.script import Script


# Without one of these words or a redirection, a line writes nothing that we would know of.
WRITERS = frozenset(
    """rm unlink rmdir shred cp install ln rsync mv sed gsed perl ruby awk gawk tee sponge touch
    truncate dd patch apply -delete curl wget sort remove-item del erase rd ri copy-item copy cpi
    move-item move mi rename-item ren rni tee-object set-content sc add-content ac clear-content clc
    out-file new-item ni writealltext writealllines writeallbytes appendalltext""".split()  # noqa: SIM905
)
_HARMLESS_REDIRECTS = ("2>&1", ">&2", ">/dev/null", "> /dev/null", ">$null", ">\n")
_UNQUOTED = str.maketrans("", "", "'\"\\")
_APART = str.maketrans(dict.fromkeys(";&|()`/{}=:", " "))
_OPERATORS = str.maketrans(dict.fromkeys(";&|()<>=", " "))
_GUESSED_CHARS = 2_000
_CALL_SECONDS = 86_400  # no call runs for longer
_MOST_MATCHES = 1_000
_FOLDER_OPTIONS = {
    **dict.fromkeys(("go", "ninja", "cargo"), ("-C",)),
    **dict.fromkeys(("make", "poetry", "uv"), ("-C", "--directory")),
    **dict.fromkeys(("yarn", "bun"), ("--cwd",)),
    "git": ("-C", "--work-tree"),
    "npm": ("-C", "--prefix"),
    "pnpm": ("-C", "--dir"),
}
MOVERS = ("cd", "pushd", "popd", *dict.fromkeys(chain.from_iterable(_FOLDER_OPTIONS.values())))


# These belong to the work tree's content, whichever conversation they happened in.
_SharedStep = Literal[
    "wrote",  # a path
    "output",  # a path that a required command changed
    "passed",  # a required command
    "began",  # a shell call
    "ended",
    "checked",  # the work, when an agent stopped
]
_Step = Literal[
    _SharedStep,
    "visited",  # a work tree's root
    "stopped",  # by a rule
    "overridden",
    "awaited",  # an answer to a stop: a lesson's id, and on a second line any command that it requires
    "answered",
    "compacted",  # so that it has forgotten what stopped it
    "sent-back",  # to work, when it wanted to stop
]


class Effects:
    """What a call would do, as one work tree sees it.

    Paths are from `root` with slashes, or absolute where they are not that work tree's.
    """

    def __init__(self, call: ToolCall, cwd: str, root: str, first: "Effects | None" = None) -> None:
        self.call, self.root = call, root
        self.folder = os.path.join(cwd or root, call.folder)
        self._cwd, self._first = cwd, first or self
        # The command as the shell would see its words, for clues that spare the parsing.
        words = call.command.replace("\\\n", "").translate(_UNQUOTED).lower()
        self.words = words + _single_options(words)
        self.assumed_branch: str | None = None  # where the one that is checked out says nothing
        self.is_example = False  # of a lesson's own rules
        self.is_past = False  # or is an example, so that today's files say nothing

    def seen_from(self, root: str) -> "Effects":
        return self if root == self.root else Effects(self.call, self._cwd, root, self)

    @cached_property
    def script(self) -> "Script":
        if self._first is not self:
            return self._first.script
        from reflectgit.rules.shell.script import Script

        call = self.call
        return Script(call.command, self.folder, self.root, call.is_powershell, not self.is_past)

    def work_trees(self) -> Iterator[str]:
        """Yield the work trees that the call may act on. Its line is not parsed just for this."""
        command = self.call.command
        moves = _named_folders(command)
        folders = list(accumulate(moves, os.path.join, initial=self.folder))
        files = list(self.call.paths)
        if self._may_write:
            files += (word for word in _rough_words(command) if os.path.isabs(word) or ".." in word)
        files = [os.path.join(folders[-1], file) for file in files]
        leaves_at_once = len(moves) == 1 and command.startswith("cd ")
        if leaves_at_once or (files and not command):
            del folders[0]
        yield from (guessed := self._work_trees_of(folders, files))
        if "script" in vars(self):  # a rule has had it parsed by now
            folders = list(map(folder_of, self.script.runs))
            told = self._work_trees_of(folders, [target.path for target in self.script.targets])
            yield from (root for root in told if root not in guessed)

    def _work_trees_of(self, folders: list[str], files: list[str]) -> list[str]:
        spelt = (each for file in files for each in (os.path.normpath(file), _resolved(file)))
        real = map(_resolved, {*folders, *map(os.path.dirname, spelt)})
        return sorted({root for folder in real for root in self._owners(folder)})

    def is_here(self, run: "Run") -> bool:
        """Whether a run acts on this work tree, or on a submodule of it."""
        return _resolved(self.root) in self._owners(_resolved(folder_of(run)))

    def is_own(self, run: "Run") -> bool:
        """Whether a run of git would use this very work tree's index and branch."""
        return _resolved(self.root) == self._owners(_resolved(folder_of(run)))[0]

    @cached_property
    def writes(self) -> list[Write]:
        """Every write, by an edit tool or by the shell."""
        folder = ""
        if self.call.writes and _named_folders(self.call.command):  # as in `cd a && apply_patch`
            folder = next((run.folder for run in self.script.runs if "patch" in run.program), "")
        writes = [
            write._replace(path=path)
            for write in self.call.writes
            for path in self.spellings(os.path.join(folder, write.path))
        ]
        for target in self.shell_targets:
            is_whole = target.how in ("replace", "remove")
            paths = (path for each in _expanded(target.path) for path in self.spellings(each))
            writes += [Write(path, target.text, target.old_text, is_whole) for path in paths]
        return writes

    @cached_property
    def shell_targets(self) -> "list[Target]":
        return self.script.targets if self._may_write else []

    @cached_property
    def reads(self) -> list[str]:
        typed = self.script.reads if self.call.command else self.call.reads
        return [path for each in typed for file in _expanded(each) for path in self.spellings(file)]

    @cached_property
    def removed_folders(self) -> list[str]:
        removed = (target.path for target in self.shell_targets if target.how == "remove")
        folders = (path for each in removed for path in _expanded(each) if os.path.isdir(path))
        return [self.spellings(path)[0] for path in folders if not os.path.islink(path)]

    def spellings(self, typed: str) -> list[str]:
        """Spell a path as it was named, and as what it leads to if that is through a link."""
        named = os.path.normpath(os.path.join(self.folder, typed))
        inside = filter(None, map(self._inside, dict.fromkeys((named, _resolved(named)))))
        return list(dict.fromkeys(inside)) or [named]

    def _inside(self, path: str) -> str:
        path, top = in_gits_spelling(path, self.root), os.path.join(self.root, "")
        if path == self.root:
            return "."
        is_inside = path.startswith(top) and self.root in self._owners(os.path.dirname(path))
        return path[len(top) :].replace(os.sep, "/") if is_inside else ""

    def _owners(self, folder: str) -> list[str]:
        """List the work trees that a folder belongs to by the time that the line gets there."""
        first, folder = self._first, in_gits_spelling(folder, self.root)
        for made, is_worktree in first._made.items() if "script" in vars(first) else ():
            if is_within(folder, [made]):
                return [made, first.root] if is_worktree else work_trees_around(os.sep)
        if untold := [name for name in folder.split(os.sep) if name.startswith(("$", "`"))]:
            return work_trees_around(os.sep) if "mktemp" in untold[0] else [first.root]
        return work_trees_around(folder, (first.root, _resolved(first.root)))

    @cached_property
    def _made(self) -> dict[str, bool]:
        """The repositories and unknown folders that the line makes, and which are our worktrees."""
        made = {}
        for run in (run for run in self.script.runs if run.program in ("git", "mkdir")):
            given = run.split
            verb, *named = given.plain or [""]
            if run.program == "mkdir":
                named = [name for name in given.plain if name.startswith(("$", "`"))]
            elif verb == "init":
                named = [word for word, is_value in given.operands[1:] if not is_value] or ["."]
            elif verb == "clone" and named:  # into the folder that it names, or one like its source
                named = [named[-1], os.path.basename(named[-1]).removesuffix(".git")]
            elif given.plain[:2] != ["worktree", "add"]:
                continue
            for folder in (_resolved(os.path.join(folder_of(run), name)) for name in named):
                if not os.path.lexists(f"{folder}/.git" if verb == "init" else folder):
                    made[folder] = verb == "worktree"
        return made

    @cached_property
    def _may_write(self) -> bool:
        text = self.words
        for redirect in _HARMLESS_REDIRECTS:
            text = text.replace(redirect, " ")
        return ">" in text or not WRITERS.isdisjoint(text.translate(_APART).split())


class Activity:
    """What agents did in a worktree, as one context knows it. Without a `repo` it stays in memory."""

    def __init__(self, repo: Repo | None = None, session: str = "", subagent: str = "") -> None:
        self._database, self._worktree = repo and State.of(repo), repo and repo.worktree
        self._context = ids.digest(f"{session}\0{subagent}" if subagent else session)

    def note(self, kind: _Step, about: str, when: float = 0.0) -> None:
        # A replay is quicker than the clock, so there the order stands in for the time.
        row = kind, about, when or (time.time() if self._database else len(self._rows) + 1)
        if not self._database or "_rows" in vars(self):
            self._rows.append(row)
        if self._database:
            whose = "" if kind in get_args(_SharedStep) else self._context
            with suppress(OSError):
                self._database.insert("activity", [(self._worktree, whose, *row)])

    def note_call(self, kind: Literal["began", "ended"], command: str, when: float = 0.0) -> None:
        self.note(kind, ids.digest(self._context + command), when)

    def began(self, command: str) -> float:
        """Say when the call that is running a command began, which is never if that is not known."""
        key = ids.digest(self._context + command)
        began = self.latest("began").get(key, 0)
        return began if began > self.latest("ended").get(key, 0) else float("inf")

    def forget_old_calls(self) -> None:
        """Delete the times of shell calls, once the files that they changed have been noted."""
        asked = "DELETE FROM activity WHERE conversation = '' AND worktree = ? AND kind = ? AND time < ?"
        rows = ((self._worktree, kind, time.time() - _CALL_SECONDS) for kind in ("began", "ended"))
        if self._database:
            with suppress(OSError):
                self._database.change_each(asked, rows)

    def in_any_worktree(self, kind: _Step) -> dict[str, float]:
        """Do as `latest` does, for this context alone and in the whole clone."""
        mine = "conversation = ? AND kind = ? GROUP BY 1"
        return dict(self._select("about, max(time)", mine, self._context, kind))

    def remembered_stops(self) -> dict[str, float]:
        """Map each rule that has stopped this context since its last compaction to when it did."""
        since = self.in_any_worktree("compacted").get("", 0)
        return {key: when for key, when in self.in_any_worktree("stopped").items() if when > since}

    def conversations_with(self, kind: _Step, about: str) -> int:
        """Count the conversations of this clone in which something happened."""
        return len(self._select("DISTINCT conversation", "kind = ? AND about = ?", kind, about))

    def note_writes(self, paths: Iterable[str]) -> None:
        for path in in_repository(paths):
            self.note("wrote", path)

    def latest(self, kind: _Step, before: float = float("inf")) -> dict[str, float]:
        """Map each thing that this happened to, to the last time that it did."""
        rows = sorted((when, about) for each, about, when in self._rows if each == kind)
        return {about: when for when, about in rows if when < before}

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
        known = "conversation IN ('', ?) AND worktree = ? ORDER BY time"
        return self._select("kind, about, time", known, self._context, self._worktree)

    def _select(self, columns: str, where: str, *values: object) -> list[Any]:
        asked = f"SELECT {columns} FROM activity WHERE {where}"
        return self._database.rows(asked, *values) if self._database else []


def folder_of(run: "Run") -> str:
    """Find the folder that a run acts in: the shell's, or one that an option names."""
    from reflectgit.rules.shell.runs import split_arguments

    options, given = _FOLDER_OPTIONS.get(run.program, ()), run.arguments
    if run.program == "git" and (plain := split_arguments("git", given).plain):
        given = given[: given.index(plain[0])]  # after its subcommand, `-C` means other things
    named = split_arguments(run.program, given).values(*options) if options else ()
    return os.path.normpath(os.path.join(run.folder, *named))


def in_repository(paths: Iterable[str]) -> list[str]:
    """Keep, once each, the paths of `Effects` that lie inside the work tree."""
    return [path for path in dict.fromkeys(paths) if not os.path.isabs(path)]


def _named_folders(command: str) -> list[str]:
    """Guess, without parsing, the folders that a line moves to."""
    return [each for word, each in pairwise((*_rough_words(command), ".")) if word in MOVERS]


def _rough_words(command: str) -> list[str]:
    """Split a line with no parser and no regular expression, which would have to be compiled."""
    words = []
    for index, part in enumerate(command[:_GUESSED_CHARS].replace("'", '"').split('"')):
        words += [part] if index % 2 else part.translate(_OPERATORS).split()
    return [os.path.expanduser(word.replace("$HOME", "~").replace("\0", "")) for word in words]


def _single_options(words: str) -> str:
    """Spell each short option by itself, so that a clue finds `-f` in `-uf`."""
    options = (word for word in words.replace(",", " ").translate(_APART).split() if word[0] == "-")
    return "".join({f" -{letter}" for word in options if word[1:2] != "-" for letter in word[1:]})


def _resolved(path: str) -> str:
    return path if "\0" in path else os.path.realpath(path)


def _expanded(path: str) -> list[str]:
    """Add what a shell would make of the path's braces and stars."""
    if not any(mark in path for mark in "*?[{"):
        return [path]
    from glob import iglob

    spelled = globs.alternatives(path.replace("/**/", "/"))  # the deeper ones are for git to list
    return [*spelled, *islice((match for each in spelled for match in iglob(each)), _MOST_MATCHES)]
