"""Each lesson with all that is known about it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from reflectgit.anchors.locator import Locator
from reflectgit.base.layout import LESSONS
from reflectgit.base.progress import Progress
from reflectgit.browse import markdown_tree
from reflectgit.exporting.selection import Selection
from reflectgit.git import history, revisions, worktree
from reflectgit.git.change import FileChange
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import Commit
from reflectgit.guardrails.tally import Tally
from reflectgit.learning.evidence import Evidence
from reflectgit.lesson import usage
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import Located, Status
from reflectgit.store.events import Event

# A lesson is only `present` in the commit where a shallow clone's history ends.
Action = Literal["added", "edited", "renamed", "present"]


class Edit(NamedTuple):
    action: Action
    commit: Commit


class PrivateCounts(NamedTuple):
    """What happened in this clone."""

    served: int
    stopped: int
    overridden: int
    repeated: int


class LessonDetails(NamedTuple):
    entry: Entry
    status: Status
    successor: str  # the id of the lesson that superseded it
    anchors: list[Located]
    edits: list[Edit]
    feedback: list[Event]  # oldest first
    uncommitted: bool
    body: list[markdown_tree.Node]
    counts: PrivateCounts | None = None


def gather(evidence: Evidence, selection: Selection, progress: Progress) -> list[LessonDetails]:
    """List the lessons, newest first. What is private is not read unless `selection` asks for it."""
    repo = evidence.repo
    library = Library.of_work_tree(repo) if selection.drafts or selection.user else evidence.library
    entries = selection.of(library, library.entries)
    entries.sort(key=lambda entry: entry.lesson.created, reverse=True)
    edited = _edits(repo, (entry.path for entry in entries))
    changed = worktree.status(repo, LESSONS)
    bodies = markdown_tree.of_lessons(repo, progress("Rendering lessons", entries))
    with Locator(library) as locator:
        return [
            LessonDetails(
                entry=entry,
                status=library.status(entry),
                successor=library.superseded.get(entry.key, ""),
                anchors=locator.of(entry),
                edits=edited.get(entry.path, []),
                feedback=_feedback(evidence, entry),
                uncommitted=entry.is_shared and (entry.is_private or entry.path in changed),
                body=bodies[entry.blob],
            )
            for entry in progress("Following anchors", entries)
        ]


def with_private_counts(repo: Repo, lessons: Iterable[LessonDetails]) -> list[LessonDetails]:
    used, tally = usage.load(repo), Tally(repo)

    def counts(id_: str) -> PrivateCounts:
        rules = tally.of(id_)
        return PrivateCounts(used.of(id_).times, rules.stopped, rules.overridden, rules.repeated)

    return [details._replace(counts=counts(details.entry.id)) for details in lessons]


def _feedback(evidence: Evidence, entry: Entry) -> list[Event]:
    events = evidence.about.get(entry.key, ())
    return [event for event in events if event.kind in ("confirm", "dispute")]


def _edits(repo: Repo, paths: Iterable[str]) -> dict[str, list[Edit]]:
    """List each lesson's commits by today's path, newest first, from one pass over the history."""
    if not repo.head:
        return {}
    today = {path: path for path in paths}
    cut_off = revisions.shallow_commits(repo)
    edits = defaultdict(list)
    selection = ("--topo-order", repo.head, "--", LESSONS)
    for commit, changes in history.changes(repo, *selection, lines=False):
        followed = [(c, today.pop(c.path)) for c in changes if c.path in today and c.status != "D"]
        for change, path in followed:
            action: Action = "present" if commit.id in cut_off else _action(change)
            edits[path].append(Edit(action, commit))
            if change.status != "A":  # before that, the name was another lesson's or nobody's
                today[change.old_path] = path
    return dict(edits)


def _action(change: FileChange) -> Action:
    if change.status == "A":
        return "added"
    return "renamed" if change.blob == change.old_blob else "edited"
