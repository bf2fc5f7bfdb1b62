"""Find the lessons for a question, or for some files."""

import heapq
import time
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import closing
from itertools import compress
from math import prod
from typing import TYPE_CHECKING, NamedTuple

from reflectgit.anchors.locator import HOOK_SECONDS, Locator, anchored_to
from reflectgit.base import dates
from reflectgit.base.errors import ReflectError
from reflectgit.base.limits import QUERY_CHARS
from reflectgit.base.progress import Progress, quietly
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import Located
from reflectgit.search import ranking, relevance, terms
from reflectgit.search.index import Index
from reflectgit.search.matching import Match, Matches, Meaning, cosines_in, match_text

if TYPE_CHECKING:
    from reflectgit.search.edits import Change
    from reflectgit.search.related import Link
else:  # a quoted type in a named tuple starts Python's compiler, for over a millisecond
    Change = object

DEFAULT_LIMIT = 5
# Boosts are bounded, so only the lessons near the top can gain by them.
_CONTENDERS = 25
_SEEDS = 3
_STATED_SHARE, _IMPLIED_SHARE = 0.5, 0.3  # of its seed's score, for a linked lesson
_SHORT_QUERY_WORDS = 6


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
    change: Change | None = None  # what is being done to some of `paths`

    @property
    def is_filtered(self) -> bool:
        return any((self.skip, self.origins, self.tags, self.types))

    def admits(self, entry: Entry) -> bool:
        if entry.id in self.skip or (self.origins and entry.origin not in self.origins):
            return False
        return not (self.tags or self.types) or entry.lesson.fits(self.tags, self.types)


class Hit(NamedTuple):
    entry: Entry
    score: float
    anchors: list[Located]
    match: Match
    boosts: dict[str, float]

    @property
    def stale(self) -> bool:
        return any(located.stale for located in self.anchors)


class Answer(NamedTuple):
    hits: list[Hit]
    omitted: int = 0
    terms: frozenset[str] = frozenset()
    suggestion: str = ""


def recall(
    library: Library,
    question: Question,
    progress: Progress = quietly,
    meaning: Meaning | None = None,
) -> Answer:
    text = question.text or ""
    if len(text) > QUERY_CHARS:
        raise ReflectError(
            f"the query is over the limit of {QUERY_CHARS:,} characters", "Send a shorter one"
        )
    query = terms.of_query(text)
    with Locator(library, budget=1e9 if library.wait_for_index else HOOK_SECONDS) as locator:
        by_files = _by_files(library, locator, question, progress)
        on_files = list(filter(question.admits, by_files))
        matches, suggestion = Matches({}, 0), ""
        if query and library.served:
            matches, suggestion = _search(library, question, query, on_files, progress, meaning)
        wants_newest = question.paths is None and question.text is None
        listed = _newest(library, question) if wants_newest else on_files
        pool = max(question.limit, _CONTENDERS)
        unmatched = [entry for entry in listed if entry not in matches.best]
        hits = [_hit(library, locator, e, m, query, e in by_files) for e, m in matches.best.items()]
        for entry in unmatched[:pool]:
            match = by_files.get(entry, Match(0.0))
            if match.score and not query:  # ranked by the change, exactly as a hook ranks
                hits.append(Hit(entry, round(match.score, 6), locator.of(entry), match, {}))
            else:  # a change's scores are on another scale than a text's
                unscored = match._replace(score=0.0)
                hits.append(_hit(library, locator, entry, unscored, query, entry in by_files))
    # The sort is stable: among hits with no score, the order of `listed` stands.
    hits.sort(key=lambda hit: (-hit.score, hit.stale))
    hits = hits[: question.limit]
    return Answer(hits, matches.total + len(unmatched) - len(hits), frozenset(query), suggestion)


def related(library: Library, entry: Entry, limit: int = DEFAULT_LIMIT) -> list["Link"]:
    from reflectgit.search.related import neighbours

    with closing(Index(library.repo, library.served)) as index:
        return neighbours(index, _served_by_id(library), entry)[:limit]


def _by_files(
    library: Library, locator: Locator, question: Question, progress: Progress
) -> dict[Entry, Match]:
    """Find the lessons for the files at hand: by the change if there is one, or for the gate."""
    paths = question.paths or ()
    if not (question.change or (question.strict and paths)):
        return {match.entry: Match(0.0) for match in anchored_to(library.served, paths, locator)}
    from reflectgit.search import by_change, edits

    change = (question.change or edits.Change(())).with_files(paths)
    return {
        fit.entry: Match(fit.relevance, fit.words, fit.relevance)
        for fit in by_change.rank(library, locator, change, progress)
        if fit.is_relevant or not question.strict
    }


def _search(
    library: Library,
    question: Question,
    query: Counter[str],
    on_files: list[Entry],
    progress: Progress,
    meaning: Meaning | None,
) -> tuple[Matches, str]:
    text, pool = question.text or "", max(question.limit, _CONTENDERS)
    with closing(Index(library.repo, library.served, progress, library.wait_for_index)) as index:
        cosines = cosines_in(index, meaning, text) if meaning else None
        # A lesson that was already shown still sets the standard, or each prompt would get the next.
        rivals = question._replace(skip=()) if question.strict else question
        admits = rivals.admits if rivals.is_filtered else None
        best, count = match_text(index, query, admits, pool, on_files, cosines, question.strict)
        if question.strict:
            passing = _passing(best, query, len(index))
            best = {e: m for e, m in best.items() if e in passing or e in on_files}
            best = {entry: match for entry, match in best.items() if question.admits(entry)}
            count = len(best)
        before, is_short = len(best), len(text.split()) <= _SHORT_QUERY_WORDS
        named = library.by_id.get(text.strip().lower()) if is_short else None
        if named and library.status(named) == "active" and question.admits(named):
            best[named] = Match(2 * max((m.score for m in best.values()), default=1.0))
        if question.expand and not question.strict:
            _expand(library, index, question, best)
        suggestion = ""
        if count < question.limit and is_short and not question.strict:
            from reflectgit.search import spelling

            suggestion = spelling.corrected(index, text)
    # The repository's own lesson wins a tie.
    order = sorted(best, key=lambda entry: (not entry.is_shared, entry.path))
    return Matches({entry: best[entry] for entry in order}, count + len(best) - before), suggestion


def _passing(best: dict[Entry, Match], query: Counter[str], lessons: int) -> set[Entry]:
    if all(match.relevance < 1 for match in best.values()):
        return set()
    scored = [
        (match.score * (ranking.TAGGED if _is_tagged(entry, query) else 1), match.relevance)
        for entry, match in best.items()
    ]
    return set(compress(best, relevance.passing(scored, lessons)))


def _is_tagged(entry: Entry, query: Counter[str]) -> bool:
    return not query.keys().isdisjoint(terms.of_text(" ".join(entry.lesson.tags)))


def _expand(library: Library, index: Index, question: Question, best: dict[Entry, Match]) -> None:
    """Bring in the lessons one hop from the best ones: the cause, from the symptom."""
    from reflectgit.search.related import neighbours

    seeds = heapq.nlargest(_SEEDS, best.items(), key=lambda item: item[1].score)
    for seed, match in seeds:
        by_id = _served_by_id(library) if seed.lesson.relations else {}
        for entry, via, stated in neighbours(index, by_id, seed):
            own = best.get(entry, Match(0.0))
            share = (_STATED_SHARE if stated else _IMPLIED_SHARE) * match.score
            if share > own.score and question.admits(entry):
                best[entry] = own._replace(score=share, via=f"{seed.id}: {via}")


def _served_by_id(library: Library) -> dict[str, Entry]:
    return {entry.key: entry for entry in library.served}


def _newest(library: Library, question: Question) -> list[Entry]:
    admitted = filter(question.admits, library.served)
    return sorted(admitted, key=lambda entry: (entry.lesson.created, entry.path), reverse=True)


def _hit(
    library: Library,
    locator: Locator,
    entry: Entry,
    match: Match,
    query: Counter[str],
    on_file: bool,
) -> Hit:
    anchors = locator.of(entry)
    boosts = ranking.boosts(
        library.feedback(entry),
        dates.days_since(entry.lesson.created, time.time()),
        tagged=_is_tagged(entry, query),
        on_file=on_file,
        stale=any(located.stale for located in anchors),
        unreviewed=entry.origin == "draft",
    )
    return Hit(entry, round(match.score * prod(boosts.values()), 6), anchors, match, boosts)
