"""What agents have written in a work tree, and what of it a commit or a push would carry."""

import os
import re
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from math import inf

from reflectgit.base import globs
from reflectgit.git import diff, history, objects, worktree
from reflectgit.git.large_files import LARGE_BYTES
from reflectgit.git.process import git_text, path_list
from reflectgit.git.repo import Repo
from reflectgit.rules.effects import Activity
from reflectgit.rules.shell.runs import Run
from reflectgit.store import files, state

# Git writes one of these just after the files that it brings from another commit.
_REPLAYS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "SQUASH_MSG")
# At a stop, no `git add` has told a new source file from a note or a log.
_SCRATCH = r"[^/]*\.(md|txt)|.*\.(log|out|tmp|bak|orig|diff|patch)|\.?(tmp|temp|scratch)[/._-].*"


class Work:
    """`changed` says when an agent last changed each file: by a write, or during a shell call."""

    def __init__(self, repo: Repo, activity: Activity) -> None:
        self._repo, self._activity = repo, activity
        # A folder is listed only if it is another repository.
        self.status = {path: xy for path, xy in worktree.status(repo).items() if path[-1] != "/"}
        self.changed, self._output = activity.latest("wrote"), activity.latest("output")
        self._replayed = max(files.modified(os.path.join(repo.git_dir, name)) for name in _REPLAYS)
        for path, modified in self._unexplained():
            if activity.was_in_a_call(modified):
                self._note(path, modified)
        activity.forget_old_calls()

    def note_output(self, began: float) -> None:
        """Account for what a required command changed, so that two never make each other due again.

        A new file is its report. Another counts as changed once, as after a formatter.
        """
        for path, modified in self._unexplained():
            if modified >= began:
                is_source = self.status[path] != "??" or path in self.changed
                if is_source and self._output.get(path, 0) < self.changed.get(path, inf):
                    self._note(path, modified)
                self._activity.note("output", path, modified)

    def note_tested(self, pattern: str, but: Collection[str]) -> None:
        """Remember the content that a command passed on, in case it is only written again."""
        paths = (path for path in self.status if path in self.changed and path not in but)
        with suppress(OSError):
            state.put(self._repo, "tested", pattern, {path: self._digest(path) for path in paths})

    def untested(self, pattern: str, paths: Iterable[str]) -> Iterator[str]:
        tested = state.get(self._repo, "tested", pattern) or {}
        return (path for path in paths if path not in tested or tested[path] != self._digest(path))

    def expect(self, paths: Collection[str]) -> None:
        """Add to the status the files that a line is about to write, unless git ignores them."""
        if new := [path for path in paths if path not in self.status]:
            tracked = objects.ids_of(self._repo, [f":0:{path}" for path in new])
            asked = self._repo.attempt("check-ignore", "-z", "--stdin", stdin=path_list(new))
            for path in set(new).difference(git_text(asked.stdout).split("\0")):
                if not path.startswith(".git/"):
                    self.status[path] = " M" if f":0:{path}" in tracked else "??"

    def without_scratch(self) -> list[str]:
        return [p for p, xy in self.status.items() if xy != "??" or not re.fullmatch(_SCRATCH, p)]

    def uncommitted(self, paths: Iterable[str]) -> set[str]:
        """Keep the paths with an agent's change, and not someone's after that was committed."""
        written = {path: self.changed[path] for path in paths if path in self.changed}
        last_commit = files.modified(os.path.join(self._repo.git_dir, "COMMIT_EDITMSG"))
        doubtful = [p for p, when in written.items() if when < min(last_commit, self._modified(p))]
        return written.keys() - self.committed(doubtful, "HEAD", after_write=True)

    def committed(self, paths: Collection[str], *tips: str, after_write: bool = False) -> set[str]:
        """Keep the paths that the commits below `tips` have changed, since the first was written."""
        if not paths or not self._repo.head:
            return set()
        since = f"--max-age={int(min(self.changed[path] for path in paths))}"
        found = history.touched(self._repo, "--ignore-missing", since, *tips, "--")
        return {
            path
            for commit, touched in found
            for path in touched
            if path in paths and (not after_write or commit.landed >= int(self.changed[path]))
        }

    def added_by_line(self, runs: Sequence[Run]) -> set[str]:
        """Work out which files a line's `git add`s and commits would take from the work tree."""
        paths = set()
        for run in (run for run in runs if run.program == "git"):
            given = run.split
            subcommand, *named = given.plain or [""]
            if subcommand not in ("add", "commit", "mv", "rm"):
                continue
            takes_all = given.options.keys() & {"-a", "-A", "-u", "--all", "--update"}
            takes_new = subcommand != "commit" and not given.options.keys() & {"-u", "--update"}
            paths |= {
                path
                for path, letters in self.status.items()
                if (takes_new or letters != "??")
                and ((takes_all and not named) or any(_names(each, path) for each in named))
            }
        return paths

    def versions(
        self, paths: Collection[str], base: str, staged: Collection[str] = ()
    ) -> Iterator[tuple[str, str, str]]:
        """Yield each file with its text before and now. What a merge or a move brought is not new."""
        repo, gone = self._repo, [path for path, letters in self.status.items() if "D" in letters]
        names = [f"{commit}:{path}" for commit in (base, "MERGE_HEAD") for path in (*paths, *gone)]
        blobs = objects.read_blobs(repo, [*names, *(f":0:{path}" for path in staged)], LARGE_BYTES)
        texts = {name: diff.decoded(data).replace("\r\n", "\n") for name, data in blobs.items()}
        moved = "\n".join(texts.get(f"{base}:{path}", "") for path in gone)
        for path in sorted(path for path in paths if not os.path.islink(repo.path(path))):
            before = texts.get(f"{base}:{path}", moved) + texts.get(f"MERGE_HEAD:{path}", "")
            now = texts.get(f":0:{path}") or files.text_if_readable(repo.path(path), LARGE_BYTES)
            yield path, before, now

    def _unexplained(self) -> Iterator[tuple[str, float]]:
        for path in self.status:
            known = max(self.changed.get(path, 0), self._output.get(path, 0), self._replayed)
            if known < (modified := self._modified(path)) < inf:
                yield path, modified

    def _note(self, path: str, modified: float) -> None:
        self._activity.note("wrote", path, modified)  # for the push that follows its commit
        self.changed[path] = modified

    def _modified(self, path: str) -> float:
        try:
            return os.lstat(self._repo.path(path)).st_mtime
        except OSError:
            return inf

    def _digest(self, path: str) -> float:
        """Sum up a file's content, or give its time if it is missing, large or unreadable."""
        with suppress(OSError):
            file = self._repo.path(path)
            data = files.read_bytes(file, LARGE_BYTES) if os.path.isfile(file) else None
            if data is not None and len(data) <= LARGE_BYTES:
                return zlib.crc32(data)
        return min(self._modified(path), 1e12)


def _names(pathspec: str, path: str) -> bool:
    """Match a pathspec loosely, since it starts in the folder that the command runs in."""
    below = "/".join(part for part in pathspec.split("/") if part not in ("", ".", ".."))
    return not below or pathspec[0] in "$`:" or globs.matches(f"**/{below}", path)
