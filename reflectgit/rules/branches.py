"""What other branches mean for the rules: they lend some, and a fetched command awaits its merge."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

from reflectgit.base import ids
from reflectgit.base.layout import LESSONS
from reflectgit.git import history, objects
from reflectgit.git.repo import Repo
from reflectgit.lesson import draft_files
from reflectgit.lesson.entry import Entry, Parser
from reflectgit.lesson.model import Lesson, LessonRef
from reflectgit.rules.model import Guard
from reflectgit.store import outbox, state

APPROVED_HERE = "approved here"  # the store of a lesson that only another branch or worktree has


def lent_by_default(
    repo: Repo, theirs: list[Guard], at_fork: list[Guard], here: list[Guard], fork: str
) -> list[Guard]:
    """List the rules that the default branch gained since the fork, and that this one never had."""
    had = {(guard.lesson.id, rule) for guard in (*at_fork, *here) for rule in guard.lesson.rules}
    forked = {guard.lesson.id for guard in at_fork}
    kept = {guard.lesson.id for guard in here}
    gained = [
        guard.with_only(rules)
        for guard in theirs
        if (rules := [rule for rule in guard.lesson.rules if (guard.lesson.id, rule) not in had])
        and (guard.lesson.id in kept or guard.lesson.id not in forked)
    ]
    if not (gained and fork):
        return gained
    # After a squash, both have added the lesson since the fork, and this one's version stands.
    own = (repo.head, f"^{fork}", "--full-history", "--", LESSONS)
    touched = {path for _, paths in history.touched(repo, *own) for path in paths}
    return [guard for guard in gained if guard.lesson.id in forked or guard.path not in touched]


def approved_elsewhere(
    parser: Parser, present: Mapping[str, Entry], tips: Collection[str]
) -> Iterator[Entry]:
    """Yield the drafts approved in this clone that neither HEAD nor the default branch has had."""
    repo = parser.repo
    asked = "SELECT target FROM outbox WHERE kind = 'copy' AND state = 'kept'"
    absent = (path for (path,) in state.State.of(repo).rows(asked) if path not in present)
    for item in filter(None, (outbox.find(repo, "copy", path) for path in absent)):
        entry = Entry(parser, item.target, item.blob, "repo", APPROVED_HERE)
        if parser.bears_on_rules(item.blob, item.data) and draft_files.decision_on(repo, entry.id):
            since = filter(None, (repo.head, *tips, item.commit and f"^{item.commit}"))
            search = ("rev-list", "-1", "--full-history", "--ignore-missing", *since)
            if not repo.ask(*search, "--", f":(literal){item.target}"):
                yield entry


def as_warnings(lent: list[Guard], present: list[Entry]) -> Iterator[Guard]:
    """Make lent rules warn, leaving out the lessons that this branch has retired or superseded."""
    team = [entry for entry in present if entry.is_shared]
    ended = {LessonRef.parse(link).key for entry in team for link in entry.summary.supersedes}
    ended |= {entry.key for entry in team if entry.summary.retired}
    for guard in lent:
        if guard.lesson.id.lower() not in ended:
            yield guard._replace(lesson=guard.lesson._replace(enforce="warn"))


def without_fetched_commands(
    parser: Parser, guard: Guard, merged: list[Guard], tips: Collection[str]
) -> Guard:
    """Set aside as `waiting` each required command that nobody merged, wrote or confirmed here."""
    lesson = guard.lesson
    known = {p for g in merged if g.lesson.id == lesson.id for p in g.lesson.require_command}
    waiting = [
        pattern
        for pattern in lesson.require_command
        if pattern not in known
        and not state.get(parser.repo, "trusted", trust_key(lesson.id, pattern))
        and not _was_written_here(parser, guard, pattern, tips)
    ]
    if not waiting:
        return guard
    holding = tuple(pattern for pattern in lesson.require_command if pattern not in waiting)
    return guard._replace(lesson=lesson._replace(require_command=holding), waiting=tuple(waiting))


def trust(repo: Repo, lesson: Lesson) -> None:
    """Let a lesson require its present commands in this clone, wherever they came from."""
    for pattern in lesson.require_command:
        state.put(repo, "trusted", trust_key(lesson.id, pattern), True)


def trust_key(id_: str, pattern: str) -> str:
    return ids.digest(f"{id_.lower()}\0{pattern}")


def _was_written_here(parser: Parser, guard: Guard, pattern: str, tips: Collection[str]) -> bool:
    """Whether a commit that was made in this clone added the command, or no commit has it yet."""
    repo = parser.repo

    def has_it(blob: str) -> bool:
        version = Entry(parser, guard.path, blob, "repo", "repo")
        return bool(blob.strip("0")) and pattern in version.lesson.require_command

    unmerged = ("--ignore-missing", "--all", "--reflog", "FETCH_HEAD", *(f"^{tip}" for tip in tips))
    only_it = ("--full-history", "--", f":(literal){guard.path}")
    adding = {
        commit.id
        for commit, changes in history.changes(repo, *unmerged, *only_it, lines=False)
        if any(has_it(change.blob) and not has_it(change.old_blob) for change in changes)
    }
    if adding:
        is_own = not adding.isdisjoint(history.made_here(repo))
    else:
        held = objects.ids_of(repo, [f"{name}:{guard.path}" for name in ("HEAD", "MERGE_HEAD")])
        is_own = not any(map(has_it, held.values()))
    if is_own:
        with suppress(OSError):  # to outlast the reflog
            trust(repo, guard.lesson._replace(require_command=(pattern,)))
    return is_own
