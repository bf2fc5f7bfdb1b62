"""Signs that the tree of lessons needs tidying."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

from reflectgit.lesson import entities
from reflectgit.lesson.model import Lesson

_USES = 10
_SESSIONS = 5
_SUBFOLDERS = 8
_LINES = 80
_MOST_HOLDERS = 4  # an entity that more lessons name is a topic, and ties no two of them


class Remark(NamedTuple):
    """`kind` is overworked, unlinked, crowded or long."""

    kind: str
    path: str
    message: str
    id: str = ""
    other: str = ""  # the id to link to


def of_lesson(path: str, lesson: Lesson, uses: int, sessions_since: int) -> Iterator[Remark]:
    if uses > _USES and sessions_since >= _SESSIONS:
        said = (
            f"used {uses} times, and not updated for {sessions_since} sessions. Is it still right?"
        )
        yield Remark("overworked", path, said, lesson.id)
    if (lines := len(lesson.body.splitlines())) > _LINES:
        yield Remark("long", path, f"has {lines} lines. Split it", lesson.id)


def crowded(paths: Iterable[str]) -> Iterator[Remark]:
    inside = defaultdict(set)
    for path in paths:
        folders = path.split("/")[:-1]
        for depth in range(1, len(folders)):
            inside["/".join(folders[:depth])].add(folders[depth])
    for folder, names in sorted(inside.items()):
        if len(names) > _SUBFOLDERS:
            yield Remark("crowded", f"{folder}/", f"has {len(names)} sub-folders. Group them")


def unlinked(lessons: Mapping[str, Lesson]) -> Iterator[Remark]:
    """Given the lessons by path."""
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
            said = f"shares `{name}` with {other.id}, and neither links to the other"
            yield Remark("unlinked", path, said, one.id, other.id)


def _ids_named(lesson: Lesson) -> set[str]:
    return {
        target.lower()
        for source, kind, target in lesson.relations
        if kind == "relates_to" and not source
    }


def _links(lesson: Lesson, other: Lesson) -> bool:
    named = {
        *entities.stated(lesson),
        *map(str.lower, lesson.supersedes),
        *entities.key(lesson.body).split(),
    }
    return other.id.lower() in named or f"{other.id}.md" in lesson.body
