"""Find the lessons for a question, or for some files."""

import heapq
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from math import prod
from typing import TYPE_CHECKING, NamedTuple

from reflectgit.anchors.locator import HOOK_SECONDS, Locator, anchored_to
from reflectgit.base import ReflectError
from reflectgit.base.limits import QUERY_CHARS
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import Lesson, Located, entities_of, entity_key, stated_entities
from reflectgit.search import ranking, semantic, terms
from reflectgit.search.index import Index
from reflectgit.search.ranking import Match, Matcher
from reflectgit.store import counts

if TYPE_CHECKING:
    from reflectgit.git import FileChange

DEFAULT_LIMIT = 5
# Boosts are bounded, so only the lessons near the top can gain by them.
_CONTENDERS = 25
_SEEDS = 3
_STATED_SHARE, _IMPLIED_SHARE = 0.5, 0.3  # of its seed's score, for a linked lesson
_SHORT_QUERY_WORDS = 6

# An entity that more lessons than this name ties none of them together.
_MOST_HOLDERS = 8

_SHORTEST_RESPELT = 4
_SPELLING_LIKENESS = 0.78


class Question(NamedTuple):
    """What to recall. With neither `text` nor `paths`, it is the newest lessons."""

    text: str | None = None
    paths: Sequence[str] | None = None
    tags: Sequence[str] = ()
    types: Sequence[str] = ()
    limit: int = DEFAULT_LIMIT
    strict: bool = False
    skip: Collection[str] = ()  # ids
    origins: Collection[str] = ()
    expand: bool = True
    staged: Sequence["FileChange"] = ()  # what is being done to some of `paths`
    hides: Callable[[Entry], bool] | None = None

    def admits(self, entry: Entry) -> bool:
        if entry.id in self.skip or (self.origins and entry.origin not in self.origins):
            return False
        if self.hides and self.hides(entry):
            return False
        return not (self.tags or self.types) or entry.lesson.fits(self.tags, self.types)


class Hit(NamedTuple):
    entry: Entry
    score: float
    anchors: list[Located]
    match: Match
    boosts: dict[str, float]


class Answer(NamedTuple):
    hits: list[Hit]
    omitted: int = 0
    terms: frozenset[str] = frozenset()
    suggestion: str = ""


class Link(NamedTuple):
    entry: Entry
    via: str
    stated: bool  # by a relation or a listed entity, and not merely by a name in the text


def recall(library: Library, question: Question, meaning: semantic.Meaning | None = None) -> Answer:
    text = question.text or ""
    if len(text) > QUERY_CHARS:
        raise ReflectError(
            f"the query is over the limit of {QUERY_CHARS:,} characters", "Send a shorter one"
        )
    query, hits = terms.of_query(text), []
    with Locator(library, budget=1e9 if library.patience.is_endless else HOOK_SECONDS) as locator:
        by_files = _by_files(library, locator, question)
        on_files = list(filter(question.admits, by_files))
        matches: dict[Entry, Match] = {}
        total, suggestion = 0, ""
        if query and library.served:
            matches, total, suggestion = _search(library, question, query, on_files, meaning)
        listed = on_files
        if question.paths is None and question.text is None:
            admitted = filter(question.admits, library.served)
            listed = sorted(admitted, key=lambda e: (e.lesson.created, e.path), reverse=True)
        unmatched = [entry for entry in listed if entry not in matches]
        for entry in unmatched[: max(question.limit, _CONTENDERS)]:
            match = by_files.get(entry, Match(0.0))
            # A change's scores are on another scale than a text's.
            matches[entry] = match._replace(score=0.0) if query else match
        for entry, match in matches.items():
            anchors, boosts = locator.of(entry), {}
            if query or not match.score:  # or else the change ranks it, exactly as in a hook
                feedback, stale = library.feedback(entry), any(each.stale for each in anchors)
                on_file = entry in by_files
                boosts = ranking.boosts(entry, feedback, query, on_file=on_file, stale=stale)
            score = round(match.score * prod(boosts.values()), 6)
            hits.append(Hit(entry, score, anchors, match, boosts))
    # The sort is stable: among hits with no score, the order of `listed` stands.
    hits.sort(key=lambda hit: (-hit.score, any(each.stale for each in hit.anchors)))
    hits = hits[: question.limit]
    return Answer(hits, total + len(unmatched) - len(hits), frozenset(query), suggestion)


def related(library: Library, entry: Entry) -> list[Link]:
    """List the lessons one hop from this one."""
    with closing(Index(library)) as index:
        return _neighbours(index, {e.key: e for e in library.served}, entry)[:DEFAULT_LIMIT]


def look_up(library: Library, question: Question, by_meaning: bool = True) -> Answer:
    """Answer a person's question, with the local model if one is set up, and count the top hits as used."""
    meaning = semantic.meaning(library) if by_meaning else None
    answer = recall(library, question, meaning)
    if question.text or question.paths:
        used = (hit.entry.id for hit in answer.hits[:DEFAULT_LIMIT])
        counts.add(library.repo, "shown", used)
    return answer


def _by_files(library: Library, locator: Locator, question: Question) -> dict[Entry, Match]:
    """Find the lessons for the files at hand: by the change if there is one, or for the gate."""
    paths = question.paths or ()
    if not (question.staged or (question.strict and paths)):
        return {match.entry: Match(0.0) for match in anchored_to(library.served, paths, locator)}
    from reflectgit.search import by_change

    edits = by_change.edits_of(library.repo, question.staged)
    base = library.repo.head if question.staged else ""
    return {
        fit.entry: Match(fit.relevance, fit.words, fit.relevance)
        for fit in by_change.rank(library, locator, edits, paths, base)
        if fit.is_relevant or not question.strict
    }


def _search(
    library: Library,
    question: Question,
    query: Counter[str],
    on_files: list[Entry],
    meaning: semantic.Meaning | None,
) -> tuple[dict[Entry, Match], int, str]:
    """Give the best matches for the text, how many match in all, and a better spelling."""
    text, pool = question.text or "", max(question.limit, _CONTENDERS)
    with closing(Index(library)) as index:
        cosines = None
        if meaning and (found := meaning(library.served, text)):
            cosines = [found[number] if number >= 0 else 0.0 for number in index.numbers]
        # A lesson that was already shown still sets the standard, or each prompt would get the next.
        rivals = question._replace(skip=()) if question.strict else question
        is_filtered = rivals.skip or rivals.origins or rivals.tags or rivals.types or rivals.hides
        matcher = Matcher(index, query)
        best, count = matcher.best(pool, on_files, rivals.admits if is_filtered else None, cosines)
        matcher.weigh_passages(best, question.strict)
        if question.strict:
            passing = ranking.passing(best, query, len(index)).union(on_files)
            best = {e: m for e, m in best.items() if e in passing and question.admits(e)}
            count = len(best)
        before, is_short = len(best), len(text.split()) <= _SHORT_QUERY_WORDS
        named = library.by_id.get(text.strip().lower()) if is_short else None
        if named and library.status(named) == "active" and question.admits(named):
            best[named] = Match(2 * max((m.score for m in best.values()), default=1.0))
        if question.expand and not question.strict:
            _expand(library, index, question, best)
        respelt = text
        if count < question.limit and is_short and not question.strict:
            respelt = terms.TOKEN.sub(lambda token: _respelt(index, token[0]) or token[0], text)
    # The repository's own lesson wins a tie.
    order = sorted(best, key=lambda entry: (not entry.is_shared, entry.path))
    suggestion = "" if respelt == text else respelt
    return {entry: best[entry] for entry in order}, count + len(best) - before, suggestion


def _expand(library: Library, index: Index, question: Question, best: dict[Entry, Match]) -> None:
    """Bring in the lessons one hop from the best ones: the cause, from the symptom."""
    seeds = heapq.nlargest(_SEEDS, best.items(), key=lambda item: item[1].score)
    for seed, match in seeds:
        by_id = {e.key: e for e in library.served} if seed.lesson.relations else {}
        for entry, via, stated in _neighbours(index, by_id, seed):
            own = best.get(entry, Match(0.0))
            share = (_STATED_SHARE if stated else _IMPLIED_SHARE) * match.score
            if share > own.score and question.admits(entry):
                best[entry] = own._replace(score=share, via=f"{seed.id}: {via}")


def _neighbours(index: Index, by_id: dict[str, Entry], entry: Entry) -> list[Link]:
    """List the lessons linked to one: stated links first, then those by the rarest entity."""
    lesson = entry.lesson
    listed = stated_entities(lesson)
    ranked = []
    for name in (*entities_of(lesson), entry.key):
        positions = index.postings(terms.of_entity(name)).positions
        if len(positions) > _MOST_HOLDERS + 1:
            continue
        holders = list(map(index.entry, positions))
        if name in listed:  # others may only have it in their text, or as their id
            holders += _mentioning(index, name) + ([by_id[name]] if name in by_id else [])
        others = [other for other in dict.fromkeys(holders) if other.path != entry.path]
        if len(others) > _MOST_HOLDERS:
            continue
        for other in others:
            is_stated = name in listed or name in stated_entities(other.lesson)
            link = Link(other, _relation(name, lesson, other.lesson), is_stated)
            ranked.append(((not is_stated, len(others), other.path), link))
    links: dict[Entry, Link] = {}
    for _, link in sorted(ranked, key=lambda pair: pair[0]):
        links.setdefault(link.entry, link)
    return list(links.values())


def _relation(name: str, *lessons: Lesson) -> str:
    """Give the first relation that these state about an entity, or else only its name."""
    relations = (
        f"{source or lesson.id} {kind} {target}"
        for lesson in lessons
        for source, kind, target in lesson.relations
        if name in (entity_key(source), entity_key(target))
    )
    return next(relations, name)


def _mentioning(index: Index, name: str) -> list[Entry]:
    holders = [set(index.postings(term).positions) for term in terms.of_text(name)]
    positions = set.intersection(*holders) if holders else set()
    first = sorted(positions, key=index.numbers.__getitem__)[: 4 * _MOST_HOLDERS]
    return [entry for entry in map(index.entry, first) if name in entity_key(entry.lesson.text)]


def _respelt(index: Index, word: str) -> str:
    """Find a near word for one that no visible lesson has."""
    stems = terms.of_text(word)
    if len(stems) != 1 or len(word) < _SHORTEST_RESPELT or not word.isalpha():
        return ""
    stem = stems[0]
    if stem in terms.EVERYDAY or index.postings(stem):
        return ""
    from difflib import get_close_matches

    # Sorted, so that what other branches put in the index cannot change the answer.
    near = sorted(term for term in index.terms_from(stem[0]) if abs(len(term) - len(stem)) < 4)
    spellings = []
    for term in get_close_matches(stem, near, len(near) or 1, _SPELLING_LIKENESS - 0.1):
        # The index has stems, so the word itself comes from a lesson that uses it.
        if holders := [index.entry(at) for at in index.postings(term).positions]:
            tokens = terms.TOKEN.findall(min(holders, key=lambda entry: entry.path).lesson.text)
            spellings += [token.lower() for token in tokens if terms.of_text(token) == [term]]
    return next(iter(get_close_matches(word.lower(), spellings, 1, _SPELLING_LIKENESS)), "")
