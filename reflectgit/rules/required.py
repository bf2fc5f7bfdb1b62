"""Check the rules that ask for something: a command that has to pass, or a file that has to change."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from math import inf

from reflectgit.base import globs
from reflectgit.git import worktree
from reflectgit.git.process import git_text, path_list
from reflectgit.git.repo import Repo
from reflectgit.lesson import command_pattern
from reflectgit.lesson.model import Moment
from reflectgit.rules.effects import Activity, Effects
from reflectgit.rules.model import Guard, Violation, distinct
from reflectgit.rules.rule_book import RuleBook
from reflectgit.rules.scope import Scope, missing_changes
from reflectgit.rules.shell.runs import Run, matches, split_arguments

# For each moment, the values of `before` that fall due then.
_DUE: dict[Moment, set[Moment]] = {
    "commit": {"commit"},
    "push": {"commit", "push"},
    "stop": {"stop"},
}
_DOES_NOTHING = {"--dry-run", "--help", "-h", "--version"}


def at_git_runs(
    repo: Repo, book: RuleBook, effects: Effects, activity: Activity, *, is_past: bool
) -> Iterator[Violation]:
    """Check each commit and push of a shell line. For a past call, today's files say nothing."""
    scope, script, today = Scope(repo), effects.script, None if is_past else repo
    guards = [*book.guards("require_command"), *book.guards("require_change")]
    for index, run in enumerate(script.runs):
        if (moment := _moment_of(run, effects)) is None:
            continue
        status = {} if is_past else worktree.status(repo)
        changed, passed = _changed_files(today, activity, status), activity.latest("passed")
        # What this very line does comes after all that has been done.
        now, written = max((*changed.values(), *passed.values(), 0)) + 1, {}
        for target in script.targets:
            path = effects.spellings(target.path)[0]
            if target.runs_before <= index and not os.path.isabs(path):
                written[path] = now + target.runs_before
        written = _unignored(today, written)
        passed |= {p: now + at for p, at in passed_patterns(guards, effects, run.after).items()}
        found = list(_owed_commands(scope, guards, moment, changed | written, passed))
        if moment == "commit":
            paths = changed if is_past else _committed_paths(run, script.runs[:index], status)
            found += missing_changes(scope, guards, {*paths, *written})
        yield from (violation._replace(text=str(run)) for violation in found)


def at_stop(
    repo: Repo, book: RuleBook, activity: Activity, *, is_past: bool = False
) -> list[Violation]:
    """Find the commands that have to pass before the agent stops."""
    guards = [guard for guard in book.guards("require_command") if "stop" in guard.lesson.before]
    if not guards:
        return []
    today, status = (None, {}) if is_past else (repo, worktree.status(repo))
    changed, passed = _changed_files(today, activity, status), activity.latest("passed")
    return distinct(_owed_commands(Scope(repo), guards, "stop", changed, passed))


def passed_patterns(guards: Iterable[Guard], effects: Effects, succeeded: int) -> dict[str, int]:
    """Map each required pattern that one of the runs in `succeeded` fits to that run's position."""
    patterns = {pattern for guard in guards for pattern in guard.lesson.require_command}
    return {
        pattern: index
        for index, run in enumerate(effects.script.runs)
        if succeeded >> index & 1
        and _DOES_NOTHING.isdisjoint(run.arguments)
        and effects.is_here(run)
        for pattern in patterns
        if matches(command_pattern.parse(pattern), run)
    }


def _owed_commands(
    scope: Scope,
    guards: Iterable[Guard],
    moment: Moment,
    changed: Mapping[str, float],
    passed: Mapping[str, float],
) -> Iterator[Violation]:
    """Find the commands that are due, given when each path changed and each pattern passed."""
    latest_first = sorted(changed, key=changed.__getitem__, reverse=True)
    for guard in guards:
        if _DUE[moment].intersection(guard.lesson.before or ["commit"]):
            path = next((path for path in latest_first if scope.covers(guard, path)), "")
            for rule in guard.rules("require_command"):
                if path and passed.get(rule.pattern, -inf) < changed[path]:
                    yield Violation(guard, rule, path=path)


def _changed_files(
    repo: Repo | None, activity: Activity, status: Mapping[str, str]
) -> dict[str, float]:
    """Find when the agent last changed each file: by a write that we saw, or during a shell call."""
    changed = activity.latest("wrote")
    if repo is None:
        return changed
    for path in status:
        with suppress(OSError):
            modified = os.lstat(repo.path(path)).st_mtime
            if modified > changed.get(path, 0) and activity.was_in_a_call(modified):
                activity.note("wrote", path, modified)  # for the push that follows its commit
                changed[path] = modified
    return _unignored(repo, changed)


def _unignored(repo: Repo | None, changed: dict[str, float]) -> dict[str, float]:
    """Leave out what git ignores, such as a log that a command's output went to."""
    if repo is None or not changed:
        return changed
    answer = repo.attempt("check-ignore", "-z", "--stdin", stdin=path_list(changed)).stdout
    ignored = set(git_text(answer).split("\0"))
    return {
        p: when for p, when in changed.items() if p not in ignored and not p.startswith(".git/")
    }


def _moment_of(run: Run, effects: Effects) -> Moment | None:
    if run.program != "git" or _DOES_NOTHING.intersection(run.arguments):
        return None
    subcommand = "".join(split_arguments("git", run.arguments).plain[:1])
    if subcommand not in ("commit", "push"):
        return None
    if not effects.is_own(run):
        return None
    return "commit" if subcommand == "commit" else "push"


def _committed_paths(commit: Run, earlier: list[Run], status: Mapping[str, str]) -> list[str]:
    """Work out what a commit would hold, after the `git add`s of its own line."""
    paths = [path for path, letters in status.items() if letters[0] not in " ?"]
    for run in (*earlier, commit):
        given = split_arguments(run.program, run.arguments)
        subcommand, *named = given.plain or [""]
        if run.program != "git" or subcommand not in ("add", "commit"):
            continue
        takes_all = given.options.keys() & {"-a", "-A", "-u", "--all", "--update"}
        takes_new = subcommand == "add" and not given.options.keys() & {"-u", "--update"}
        paths += [
            path
            for path, letters in status.items()
            if (takes_new or letters != "??")
            and (takes_all or any(_names(each, path) for each in named))
        ]
    return paths or list(status)


def _names(pathspec: str, path: str) -> bool:
    """Match a pathspec loosely, since it starts in the folder that the command runs in."""
    below = "/".join(part for part in pathspec.split("/") if part not in ("", ".", ".."))
    return not below or globs.matches(f"**/{below}", path)
