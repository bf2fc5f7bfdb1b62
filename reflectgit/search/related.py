"""One hop over the entities that lessons share, and the relations that they state."""

from typing import NamedTuple

from reflectgit.lesson import entities
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.model import Lesson
from reflectgit.search import terms
from reflectgit.search.index import Index

# An entity that more lessons than this name ties none of them together.
_MOST_HOLDERS = 8


class Link(NamedTuple):
    entry: Entry
    via: str
    stated: bool  # by a relation or a listed entity, and not merely by a name in the text


def neighbours(index: Index, by_id: dict[str, Entry], entry: Entry) -> list[Link]:
    """List the lessons linked to one: stated links first, then those by the rarest entity."""
    lesson = entry.lesson
    listed = entities.stated(lesson)
    ranked = []
    for name in (*entities.of_lesson(lesson), entry.key):
        positions = index.postings(terms.of_entity(name))
        if len(positions) > _MOST_HOLDERS + 1:
            continue
        holders = list(map(index.entry, positions))
        if name in listed:  # others may only have it in their text, or as their id
            holders += _mentioning(index, name) + ([by_id[name]] if name in by_id else [])
        others = [other for other in dict.fromkeys(holders) if other.path != entry.path]
        if len(others) > _MOST_HOLDERS:
            continue
        for other in others:
            is_stated = name in listed or name in entities.stated(other.lesson)
            link = Link(other, _relation(name, lesson, other.lesson), is_stated)
            ranked.append(((not is_stated, len(others), other.path), link))
    links: dict[Entry, Link] = {}
    for _, link in sorted(ranked, key=lambda pair: pair[0]):
        links.setdefault(link.entry, link)
    return list(links.values())


def _relation(name: str, *lessons: Lesson) -> str:
    """The first relation that these state about an entity, or else only its name."""
    relations = (
        f"{source or lesson.id} {kind} {target}"
        for lesson in lessons
        for source, kind, target in lesson.relations
        if name in (entities.key(source), entities.key(target))
    )
    return next(relations, name)


def _mentioning(index: Index, name: str) -> list[Entry]:
    holders = [set(index.postings(term)) for term in terms.of_text(name)]
    positions = set.intersection(*holders) if holders else set()
    candidates = map(
        index.entry, sorted(positions, key=index.numbers.__getitem__)[: 4 * _MOST_HOLDERS]
    )
    return [entry for entry in candidates if name in entities.key(entry.lesson.text)]
