"""Check what an agent's work owes when it commits, pushes or stops: a command, a file, or mending."""

import os
import re
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from math import inf

from reflectgit.base import globs
from reflectgit.git import Repo, diff, history, objects, worktree
from reflectgit.git.objects import LARGE_BYTES
from reflectgit.lesson.model import MOMENTS, Moment
from reflectgit.rules import commands, forbidden_text
from reflectgit.rules.effects import Activity, Effects, in_repository
from reflectgit.rules.model import Guard, Scope, Violation, distinct, missing_changes
from reflectgit.rules.rule_book import RuleBook
from reflectgit.rules.shell import matching
from reflectgit.rules.shell.runs import Run
from reflectgit.store import files, state

_Times = Mapping[str, float]
_Versions = tuple[str, Mapping[str, str], str]
_ALL_RUNS = -1  # as a set of bits
# Git writes one of these just after the files that it brings from another commit.
_REPLAYS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "SQUASH_MSG")
# At a stop, no `git add` has told a new source file from a note or a log.
_SCRATCH = r"[^/]*\.(md|txt)|.*\.(log|out|tmp|bak|orig|diff|patch)|\.?(tmp|temp|scratch)[/._-].*"


class Work:
    """What agents have written in a work tree, and what of it a commit or a push would carry.

    `changed` says when an agent last changed each file: by a write, or during a shell call.
    """

    def __init__(self, repo: Repo, activity: Activity) -> None:
        self._repo, self._activity = repo, activity
        # A folder is listed only if it is another repository.
        self.status = {path: xy for path, xy in worktree.status(repo).items() if path[-1] != "/"}
        self.changed, self._output = activity.latest("wrote"), activity.latest("output")
        self._replayed = max(files.modified(os.path.join(repo.git_dir, name)) for name in _REPLAYS)
        self._expected: Collection[str] = ()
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
        same = tested.keys() - self._expected
        return (path for path in paths if path not in same or tested[path] != self._digest(path))

    def expect(self, paths: Collection[str]) -> None:
        """Add to the status the files that a line is about to write, unless git ignores them."""
        self._expected = paths
        if new := [path for path in paths if path not in self.status]:
            tracked = objects.ids_of(self._repo, [f":0:{path}" for path in new])
            for path in set(new) - worktree.ignored(self._repo, new):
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
        landed = ((p, commit.landed) for commit, touched in found for p in touched if p in paths)
        return {path for path, when in landed if not after_write or when >= int(self.changed[path])}

    def added_by_line(self, runs: Sequence[Run]) -> set[str]:
        """Work out which files a line's `git add`s and commits would take from the work tree."""
        paths: set[str] = set()
        for run in (run for run in runs if run.program == "git"):
            given = run.split
            subcommand, *named = given.plain or [""]
            if subcommand not in ("add", "commit", "mv", "rm"):
                continue
            takes_all = given.options.keys() & {"-a", "-A", "-u", "--all", "--update"}
            takes_new = subcommand != "commit" and not given.options.keys() & {"-u", "--update"}
            pathspecs = named or (["."] if takes_all else [])
            taken = (path for path, letters in self.status.items() if takes_new or letters != "??")
            paths |= {path for path in taken if any(_names(each, path) for each in pathspecs)}
        return paths

    def versions(
        self, paths: Collection[str], base: str, staged: Collection[str] = ()
    ) -> Iterator[_Versions]:
        """Yield each file with its earlier texts, by path, and its text now.

        What a merge brought is earlier text. So, for a new file, is each that is gone.
        """
        repo, gone = self._repo, [path for path, letters in self.status.items() if "D" in letters]
        names = [f"{commit}:{path}" for commit in (base, "MERGE_HEAD") for path in (*paths, *gone)]
        blobs = objects.read_blobs(repo, [*names, *(f":0:{path}" for path in staged)], LARGE_BYTES)
        texts = {name: diff.decoded(data).replace("\r\n", "\n") for name, data in blobs.items()}
        moved = {path: texts.get(f"{base}:{path}", "") for path in gone}
        for path in sorted(path for path in paths if not os.path.islink(repo.path(path))):
            own = texts.get(f"{base}:{path}", "") + texts.get(f"MERGE_HEAD:{path}", "")
            before = {path: own} if f"{base}:{path}" in texts else moved | {path: own}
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


def at_git_runs(
    repo: Repo, book: RuleBook, effects: Effects, activity: Activity
) -> Iterator[Violation]:
    """Check each commit and push of a shell line."""
    scope, runs = Scope(repo), effects.script.runs
    guards = book.guards("require_command")
    for index, run in enumerate(runs):
        moment = _moment_of(run, effects)
        asking = [guard for guard in guards if _is_due(guard, moment, effects, run)]
        if not moment and not asking:
            continue
        found: list[Violation] = []
        work = None if effects.is_past else Work(repo, activity)
        changed, passed = activity.latest("wrote"), activity.latest("passed")
        # What this very line does comes after all that has been done.
        now = max((*changed.values(), *passed.values(), 0)) + 1
        written = {p: now + at for p, at in _targets(guards, effects).items() if at <= index}
        passed |= {p: now + at for p, at in passed_patterns(guards, effects, run.after).items()}
        paths = own = {*changed, *written}
        if work:
            work.expect(written)
            line = list(filter(effects.is_own, runs[: index + 1]))
            paths, own = _carried(repo, work, run, line, moment or "")
            own = own | (paths & written.keys())
            if moment == "commit":
                base = "HEAD^" if "--amend" in run.split.options else "HEAD"
                read = own - written.keys()
                staged = (read & work.status.keys()) - work.added_by_line(line)
                found += _forbidden_text(repo, book, work.versions(read, base, staged))
        due = {path: when for path, when in (changed | written).items() if path in own}
        found += _owed_commands(scope, asking, due, passed, work)
        if moment == "commit" and (not work or not repo.has_state("MERGE_HEAD")):
            found += missing_changes(scope, book.guards("require_change"), paths)
        for each in found:
            if commands.is_on_its_branch(repo, each.guard, effects, run):
                yield each if each.rule.kind == "forbid" else each._replace(text=str(run))


def at_stop(
    repo: Repo, book: RuleBook, activity: Activity, *, is_past: bool = False
) -> list[Violation]:
    """Find the commands that have to pass before the agent stops, and forbidden text that is new."""
    guards = [guard for guard in book.guards("require_command") if "stop" in guard.lesson.before]
    checked = activity.latest("checked").get("", 0)
    acted = max((*activity.latest("wrote").values(), *activity.latest("ended").values(), 0))
    if not guards and (is_past or acted <= checked or not book.has("forbid")):
        return []
    work, found = None if is_past else Work(repo, activity), list[Violation]()
    changed = activity.latest("wrote")
    if work:
        activity.note("checked", "")
        own = work.uncommitted(work.without_scratch())
        new = {path for path, when in changed.items() if when > checked}
        found += _forbidden_text(repo, book, work.versions(own & new, "HEAD"))
        own |= work.committed(new, "HEAD")
        changed = {path: changed[path] for path in own}
    found += _owed_commands(Scope(repo), guards, changed, activity.latest("passed"), work)
    return distinct(each for each in found if each.guard.holds_on([repo.branch]))


def note_run(repo: Repo | None, guards: list[Guard], effects: Effects, activity: Activity) -> None:
    """Note what a call that may have run a required command wrote, and which of them it passed."""
    call, work, meanwhile = effects.call, None, list[str]()
    proven = 0 if call.failed or call.is_unproven else effects.script.proven
    passed, began = passed_patterns(guards, effects, proven), activity.began(call.command)
    if call.started:  # it ended in the background, and has not seen the edits since
        for pattern in passed:
            activity.note("passed", pattern, call.started)
        return
    if repo and passed_patterns(guards, effects, _ALL_RUNS):
        work = Work(repo, activity)
        meanwhile = [path for path, when in work.changed.items() if when > began]
    targets = _targets(guards, effects)
    reports = {effects.spellings(target.path)[0] for target in effects.script.targets} - {*targets}
    activity.note_writes(write.path for write in effects.writes if write.path not in reports)
    if work:
        work.note_output(began)
    for pattern, index in passed.items():
        activity.note("passed", pattern)
        later = [*meanwhile, *(path for path, at in targets.items() if at > index)]
        activity.note_writes(later)
        if work:
            work.note_tested(pattern, but=later)


def passed_patterns(guards: Iterable[Guard], effects: Effects, succeeded: int) -> dict[str, int]:
    """Map each required pattern that one of the runs in `succeeded` fits to that run's position."""
    patterns = {pattern for guard in guards for pattern in guard.lesson.require_command}
    return {
        pattern: index
        for index, run in enumerate(effects.script.runs)
        if succeeded >> index & 1
        for pattern in patterns
        if matching.meets(pattern, run) and effects.is_here(run)
    }


def _targets(guards: list[Guard], effects: Effects) -> dict[str, int]:
    """Map each file that a line writes to how many runs come first. A check's log is left out."""
    is_check = passed_patterns(guards, effects, _ALL_RUNS)
    return {
        path: target.runs_before
        for target in effects.script.targets
        if not is_check or target.text or target.how not in ("replace", "append")
        for path in in_repository(effects.spellings(target.path)[:1])
    }


def _carried(
    repo: Repo, work: Work, run: Run, line: list[Run], moment: str
) -> tuple[set[str], set[str]]:
    """List the files that a run acts on after the rest of its `line`, and those that agents wrote."""
    paths = work.added_by_line(line) | {p for p, xy in work.status.items() if xy[0] not in " ?"}
    earlier: set[str] = set()
    if moment != "commit":
        paths |= {path for path, letters in work.status.items() if letters != "??"}
        refspecs = run.split.plain[2:] if moment == "push" else ()
        sources = (each.lstrip("+").partition(":")[0] for each in refspecs)
        every = ["--branches"] if {"--all", "--mirror"}.intersection(run.arguments) else []
        tips = ("HEAD", *every, *(each for each in sources if each[:1].isalnum()))
        unpushed = ("--not", "--remotes") if moment == "push" else ()
        earlier = work.committed(work.changed, *tips, *unpushed)
    elif "--amend" in run.split.options and repo.head:
        earlier = {p for _, touched in history.touched(repo, "-1", "HEAD", "--") for p in touched}
    elif not paths and "--allow-empty" not in run.arguments and not repo.has_state("MERGE_HEAD"):
        paths = set(work.status)  # so the line stages them in a way that we cannot read
    return paths | earlier, work.uncommitted(paths) | (earlier & work.changed.keys())


def _forbidden_text(
    repo: Repo, book: RuleBook, versions: Iterable[_Versions]
) -> Iterator[Violation]:
    scope, every = Scope(repo), book.guards("forbid")

    def known(path: str, earlier: Mapping[str, str], guard: Guard) -> str:
        kept = (old for old in earlier if not scope.is_entered(guard, old, path, every))
        return "\n".join(earlier[old] for old in kept)

    for path, earlier, after in versions if every else ():
        covering = (each for each in book.suspects("forbid", after) if scope.covers(each, path))
        for before, alike in groupby(covering, partial(known, path, earlier)):
            suspects = book.suspects_of_edit(before, after)
            if guards := [guard for guard in alike if guard in suspects]:
                yield from forbidden_text.added_by_edit(repo, guards, path, before, after)


def _is_due(guard: Guard, moment: Moment | None, effects: Effects, run: Run) -> bool:
    """Whether a guard's commands have to have passed before a run."""
    before = guard.lesson.before or ("commit",)
    # What is due before a commit is due before a push too.
    if moment and (moment in before or "commit" in before):
        return True
    named = (pattern for pattern in before if pattern not in MOMENTS)
    return any(matching.breaks(pattern, run) for pattern in named) and effects.is_here(run)


def _owed_commands(
    scope: Scope, guards: list[Guard], changed: _Times, passed: _Times, work: Work | None
) -> Iterator[Violation]:
    """Find the commands that are due, given when each path changed and each pattern passed."""
    latest_first = sorted(changed, key=changed.__getitem__, reverse=True)
    for guard in guards:
        for rule in guard.rules("require_command"):
            last_passed = passed.get(rule.pattern, -inf)
            since = (path for path in latest_first if last_passed < changed[path])
            paths = work.untested(rule.pattern, since) if work else since
            if path := next((path for path in paths if scope.covers(guard, path)), ""):
                yield Violation(guard, rule, path=path)


def _moment_of(run: Run, effects: Effects) -> Moment | None:
    if run.program != "git" or matching.does_nothing(run):
        return None
    subcommand, *named = run.split.plain or [""]
    if subcommand not in ("commit", "push") or not effects.is_own(run):
        return None
    if subcommand == "commit":
        return "commit"
    only_deletes = named[1:] and all(refspec.lstrip("+").startswith(":") for refspec in named[1:])
    return None if only_deletes or {"-d", "--delete"}.intersection(run.arguments) else "push"
