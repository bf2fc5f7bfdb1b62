"""Gather how each of the team's lessons is doing, judge it by that, and lint the tree."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Literal, NamedTuple

from reflectgit.anchors.locator import Locator
from reflectgit.authoring import edit
from reflectgit.base import dates, layout, plural
from reflectgit.base.console import Line
from reflectgit.git import worktree
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.writer import Writer
from reflectgit.lesson import lesson_file, model
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Feedback
from reflectgit.lesson.model import CONFIDENCES, Lesson, Located, Relation
from reflectgit.records.model import UNKNOWN
from reflectgit.store import files, state
from reflectgit.store.counts import Counts

Kind = Literal[
    "superseded", "lapsed", "gone", "duplicate", "similar", "contradiction",
    "low-utility", "decay", "expired", "old-records",
]  # fmt: skip
# These are for a person to see to, and are never applied.
Notice = Literal["protected", "overridden", "repeated"]
Reasons = dict[Kind | Notice, str]  # each with its wording, the weightiest first
Stage = Literal["active", "aging", "candidate"]

_DAILY_DECAY = 0.95
_PER_RETRIEVAL = 0.15
_ACTIVE = 0.7
_AGING = 0.4
_JUDGED_FROM = 5  # retrievals, from which the share that helped counts
_HELPFUL = 0.5
_UNHELPFUL = 0.2
_INCIDENT_DAYS = 7
_RECENT_DAYS = 30
_DISPUTES = 2  # it takes this many to outweigh signs of life

# The lint asks about a lesson used more often than this, and not updated for this many sessions.
_USES = 10
_SESSIONS = 5
_SUBFOLDERS = 8
_LINES = 80
_MOST_HOLDERS = 4  # an entity that more lessons name is a topic, and ties no two of them


class UsageStats(NamedTuple):
    feedback: Feedback
    retrievals: int
    untouched_days: float  # since it was written, edited or confirmed
    idle_days: float | None  # `None` where this clone has not been counting use
    recalled_lately: bool = False
    anchors: tuple[Located, ...] = ()

    @property
    def is_alive(self) -> bool:
        """Whether it was recalled lately, or has an anchor that holds. A whole file may change."""
        holding = (not at.stale if at.anchor.narrow else at.state != "gone" for at in self.anchors)
        return self.recalled_lately or any(holding)

    @property
    def retention(self) -> float | None:
        return None if self.idle_days is None else retention(self.idle_days, self.retrievals)


class Remark(NamedTuple):
    kind: Literal["overworked", "unlinked", "crowded", "long"]
    path: str
    message: str
    id: str = ""
    other: str = ""  # the id to link to


def usage_stats(evidence: Evidence, *, local: bool = True) -> dict[Entry, UsageStats]:
    """Gather the figures of the team's lessons. Unless `local`, this clone's use is left out."""
    library, now = evidence.library, evidence.now
    used = Counts(evidence.repo if local else None, "shown")
    changed = worktree.status(evidence.repo, layout.LESSONS)
    shared = [entry for entry in library.served if entry.is_shared and not entry.is_private]
    with Locator(library) as locator:
        anchors = {entry: tuple(locator.of(entry)) for entry in shared if entry.is_anchored}
    stats = {}
    for entry in shared:
        feedback, use = library.feedback(entry), used.of("shown", entry.id)
        # One with a source is dated by that, which may be long before anyone here saw it.
        created = None if entry.lesson.source else dates.seconds_of(entry.lesson.created)
        added = created or evidence.added(entry.path)
        if "M" in changed.get(entry.path, ""):
            edited = files.modified(evidence.repo.path(entry.path))
        else:
            edited = evidence.edited(entry.path)
        touched = max(added, edited, dates.seconds_of(feedback.confirmed) or 0)
        active = max(touched, use.last, used.shown_since or 0)
        stats[entry] = UsageStats(
            feedback=feedback,
            # Each word of feedback followed a retrieval, in whichever clone.
            retrievals=max(use.times, feedback.helped + feedback.disputed),
            untouched_days=max(now - touched, 0) / dates.DAY,
            idle_days=None if used.shown_since is None else max(now - active, 0) / dates.DAY,
            recalled_lately=now - use.last <= _RECENT_DAYS * dates.DAY,
            anchors=anchors.get(entry, ()),
        )
    return stats


def protection(entry: Entry, stats: UsageStats) -> str:
    """Say why curation may not retire it. Empty if it may."""
    if entry.lesson.type == "decision":
        return "a decision"
    if entry.lesson.type == "guardrail" or entry.has_rules or entry.summary.may_have_lost_rule:
        return "a guardrail"
    if stats.feedback.confidence == CONFIDENCES[-1]:
        return CONFIDENCES[-1]
    helpful = stats.feedback.helped >= _HELPFUL * stats.retrievals
    return "often helpful" if helpful and stats.retrievals >= _JUDGED_FROM else ""


def reasons_against(stats: UsageStats, feedback_is_given: bool) -> Reasons:
    """List what speaks against a lesson. Where nobody gives feedback, its lack says nothing."""
    against: Reasons = {}
    feedback, kept = stats.feedback, stats.retention
    if stats.is_alive and feedback.disputed < _DISPUTES:
        return against
    judged = feedback_is_given and stats.retrievals >= _JUDGED_FROM
    if judged and feedback.helped < _UNHELPFUL * stats.retrievals:
        against["low-utility"] = f"helpful in {feedback.helped} of {stats.retrievals} retrievals"
    if stats.is_alive:
        return against
    if kept is not None and stage(kept) == "candidate":
        idle = plural(int(stats.idle_days or 0), "day")
        against["decay"] = f"unused for {idle} (retention {kept:.2f})"
    if feedback.confidence == CONFIDENCES[0] and int(stats.untouched_days) > _INCIDENT_DAYS:
        against["expired"] = f"a single incident, unconfirmed for {int(stats.untouched_days)} days"
    return against


def retention(idle_days: float, retrievals: int) -> float:
    return min(1.0, float(_DAILY_DECAY**idle_days) * (1 + _PER_RETRIEVAL * retrievals))


def stage(kept: float) -> Stage:
    return "active" if kept >= _ACTIVE else "aging" if kept >= _AGING else "candidate"


def lint(evidence: Evidence, stats: Mapping[Entry, UsageStats]) -> list[Remark]:
    """List the overworked and long lessons, the crowded folders and the missing links."""
    recorded = {r.session_id: dates.seconds_of(r.timestamp) or 0 for r in evidence.records.values()}
    recorded.pop(UNKNOWN, None)
    # The team's sessions are known by their records, and this clone's by its hooks.
    clocks = [sorted(recorded.values()), sorted(state.times(evidence.repo, "conversation"))]
    lint: list[Remark] = []
    for entry, use in stats.items():
        touched = evidence.now - use.untouched_days * dates.DAY
        sessions = max(len(times) - bisect_right(times, touched) for times in clocks)
        # A rule that is wrong shows in its overrides, which curation reads.
        if use.retrievals > _USES and sessions >= _SESSIONS and not entry.has_rules:
            facts = f"used {use.retrievals} times, and not updated for {sessions} sessions"
            lint.append(Remark("overworked", entry.path, f"{facts}. Is it still right?", entry.id))
        if (lines := len(entry.lesson.body.splitlines())) > _LINES:
            lint.append(Remark("long", entry.path, f"has {lines} lines. Split it", entry.id))
    lint += _crowded(entry.path for entry in stats)
    return [*lint, *_unlinked({entry.path: entry.lesson for entry in stats})]


def _crowded(paths: Iterable[str]) -> Iterator[Remark]:
    inside = defaultdict(set)
    for path in paths:
        folders = path.split("/")[:-1]
        for depth in range(1, len(folders)):
            inside["/".join(folders[:depth])].add(folders[depth])
    for folder, names in sorted(inside.items()):
        if len(names) > _SUBFOLDERS:
            yield Remark("crowded", f"{folder}/", f"has {len(names)} sub-folders. Group them")


def _unlinked(lessons: Mapping[str, Lesson]) -> Iterator[Remark]:
    """Yield the pairs that share an entity but no link, given the lessons by path."""
    holders = defaultdict(list)
    for path in sorted(lessons):
        for name in model.entities_of(lessons[path]):
            holders[name].append(path)
    shared: dict[tuple[str, str], str] = {}
    for name, paths in sorted(holders.items()):
        stated = lessons[paths[0]].relations
        linked_ids = {
            to.lower() for start, kind, to in stated if kind == "relates_to" and not start
        }
        if len(paths) <= _MOST_HOLDERS and name not in linked_ids:
            for pair in combinations(paths, 2):
                shared.setdefault(pair, name)
    for (path, other_path), name in sorted(shared.items()):
        one, other = lessons[path], lessons[other_path]
        if not _links(one, other) and not _links(other, one):
            message = f"shares `{name}` with {other.id}, and neither links to the other"
            yield Remark("unlinked", path, message, one.id, other.id)


def _links(lesson: Lesson, other: Lesson) -> bool:
    words = model.entity_key(lesson.body).split()
    named = {*model.stated_entities(lesson), *map(str.lower, lesson.supersedes), *words}
    return other.id.lower() in named or f"{other.id}.md" in lesson.body


def add_links(writer: Writer, lint: Iterable[Remark]) -> list[Remark]:
    """Write the missing links. One side is enough: `show` and recall follow a link both ways."""
    missing = [remark for remark in lint if remark.kind == "unlinked"]
    if writer.dry_run:
        return missing
    targets = defaultdict(list)
    for remark in missing:
        targets[remark.path].append(Relation("", "relates_to", remark.other))
    for path, relations in targets.items():
        entry = writer.evidence.library.find(path)
        linked = entry.lesson._replace(relations=(*entry.lesson.relations, *relations))
        edit.update(writer.repo, entry, lesson_file.changed_fields(entry.lesson, linked))
    return missing


def remark_rows(remarks: Sequence[Remark]) -> Iterator[Line]:
    """Yield a row for each remark, and one for all the missing links, which one command mends."""
    yield from (f"{each.path}: {each.message}" for each in remarks if each.kind != "unlinked")
    if unlinked := sum(remark.kind == "unlinked" for remark in remarks):
        pairs = plural(unlinked, "pair of lessons shares", "pairs of lessons share")
        yield f"{pairs} an entity but no link. `git reflect curate link` writes the links."
