"""Lint the tree of lessons, and write the cross-references that it lacks."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from typing import Literal, NamedTuple

from reflectgit.authoring import edit
from reflectgit.base import dates
from reflectgit.learning.curation.rules import UsageStats
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.writer import Writer
from reflectgit.lesson import entities, lesson_file
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.model import Lesson, Relation
from reflectgit.records.model import UNKNOWN
from reflectgit.sessions import state

_USES = 10
_SESSIONS = 5
_SUBFOLDERS = 8
_LINES = 80
_MOST_HOLDERS = 4  # an entity that more lessons name is a topic, and ties no two of them


class Remark(NamedTuple):
    kind: Literal["overworked", "unlinked", "crowded", "long"]
    path: str
    message: str
    id: str = ""
    other: str = ""  # the id to link to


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
        for name in entities.of_lesson(lessons[path]):
            holders[name].append(path)
    shared: dict[tuple[str, str], str] = {}
    for name, paths in sorted(holders.items()):
        if len(paths) <= _MOST_HOLDERS and name not in _ids_named(lessons[paths[0]]):
            for pair in combinations(paths, 2):
                shared.setdefault(pair, name)
    for (path, other_path), name in sorted(shared.items()):
        one, other = lessons[path], lessons[other_path]
        if not _links(one, other) and not _links(other, one):
            message = f"shares `{name}` with {other.id}, and neither links to the other"
            yield Remark("unlinked", path, message, one.id, other.id)


def _ids_named(lesson: Lesson) -> set[str]:
    return {
        to.lower() for source, kind, to in lesson.relations if kind == "relates_to" and not source
    }


def _links(lesson: Lesson, other: Lesson) -> bool:
    words = entities.key(lesson.body).split()
    named = {*entities.stated(lesson), *map(str.lower, lesson.supersedes), *words}
    return other.id.lower() in named or f"{other.id}.md" in lesson.body


def remarks(evidence: Evidence, stats: Mapping[Entry, UsageStats]) -> list[Remark]:
    recorded = {r.session_id: dates.seconds_of(r.timestamp) or 0 for r in evidence.records.values()}
    recorded.pop(UNKNOWN, None)
    # The team's sessions are known by their records, and this clone's by its hooks.
    clocks = [sorted(recorded.values()), sorted(state.times(evidence.repo))]
    lint: list[Remark] = []
    for entry, use in stats.items():
        touched = evidence.now - use.untouched_days * dates.DAY
        sessions = max(len(times) - bisect_right(times, touched) for times in clocks)
        # A rule that is wrong shows in its overrides, which curation reads.
        if use.retrievals > _USES and sessions >= _SESSIONS and not entry.has_rules:
            uses = use.retrievals
            message = (
                f"used {uses} times, and not updated for {sessions} sessions. Is it still right?"
            )
            lint.append(Remark("overworked", entry.path, message, entry.id))
        if (lines := len(entry.lesson.body.splitlines())) > _LINES:
            lint.append(Remark("long", entry.path, f"has {lines} lines. Split it", entry.id))
    lint += _crowded(entry.path for entry in stats)
    return [*lint, *_unlinked({entry.path: entry.lesson for entry in stats})]


def link(writer: Writer, lint: Iterable[Remark]) -> list[Remark]:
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
