"""Show the answer to a recall, or one lesson with its feedback and its neighbours."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from reflectgit.anchors.locator import Locator
from reflectgit.base import Json, plural
from reflectgit.base.console import BOLD, DIM, MATCH, YELLOW, Line, Styled
from reflectgit.lesson import view
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import RULE_KEYS, enforcement, entities_of
from reflectgit.search import recall, terms

if TYPE_CHECKING:
    from reflectgit.lesson.json_types import ExplainedHitJson, HitJson, RecallResult

_SHOWN_WORDS = 6


def to_json(library: Library, answer: recall.Answer, explain: bool = False) -> "RecallResult":
    return {
        "hits": [_hit_json(library, hit, explain) for hit in answer.hits],
        "omitted": answer.omitted,
        "suggestion": answer.suggestion or None,
        "problems": view.problems_json(library.problems),
    }


def lines(
    library: Library, answer: recall.Answer, now: float, width: int, explain: bool
) -> Iterator[Line]:
    mark = marker(answer.terms)
    for index, hit in enumerate(answer.hits):
        if index:
            yield ""
        entry = library.with_effective_confidence(hit.entry)
        yield from view.hit(entry, hit.anchors, now, mark, width)
        if hit.match.via:
            yield "  ", Styled(f"related to {hit.match.via}", DIM)
        if explain:
            yield "  ", Styled(_reasoning(hit), DIM)
    if answer.omitted:
        yield from ("", [Styled(f"{answer.omitted:,} more; raise -n to see them.", DIM)])
    if not answer.hits:
        first = 'No lessons yet. Save one: `git reflect add "TITLE"`'
        yield "No lessons match." if library.served else first
    if answer.suggestion:
        yield f"Did you mean: {answer.suggestion}"


def details_json(library: Library, entry: Entry) -> Json:
    lesson, feedback = entry.lesson, library.feedback(entry)
    with Locator(library) as locator:
        anchors = locator.of(entry)
    return {
        **view.whole_json(entry, anchors),
        "status": library.status(entry),
        "reason": lesson.reason or None,
        "source": lesson.source or None,
        "supersedes": list(lesson.supersedes),
        "superseded_by": library.superseded.get(entry.key),
        **{key: list(value or ()) for key, value in lesson.stated(RULE_KEYS).items()},
        "expires": lesson.expires or None,
        "enforce": enforcement(lesson, entry.origin) if lesson.rules else None,
        "helped": feedback.helped,
        "disputed": feedback.disputed,
        "entities": [
            {"name": name, "type": kind or None} for name, kind in entities_of(lesson).items()
        ],
        "relations": [relation._asdict() for relation in lesson.relations],
        "related": [
            {"id": link.entry.id, "title": link.entry.lesson.title, "via": link.via}
            for link in recall.related(library, entry)
        ],
    }


def details_lines(library: Library, entry: Entry, now: float) -> Iterator[Line]:
    status, feedback = library.status(entry), library.feedback(entry)
    by = f" by {library.superseded[entry.key]}" if status == "superseded" else ""
    with Locator(library) as locator:
        anchors = locator.of(entry)
    yield from view.whole(entry, status + by, anchors, now)
    if feedback.helped or feedback.disputed:
        yield ""
        yield f"Confirmed {plural(feedback.helped, 'time')}, disputed {feedback.disputed:,}."
    if links := recall.related(library, entry):
        yield from ("", [Styled("Related", BOLD)])
    for other, via, _ in links:
        yield "  ", Styled(other.id, YELLOW), f"  {other.lesson.title}", Styled(f"  ({via})", DIM)


def marker(wanted: frozenset[str]) -> view.Marker:
    """Make a function that highlights the words which a query matched."""

    def mark(text: str, style: str) -> Iterator[str | Styled]:
        at = 0
        for token in terms.TOKEN.finditer(text):
            if not wanted.isdisjoint(terms.of_text(token[0], indexing=True)):
                yield from view.unmarked(text[at : token.start()], style)
                yield Styled(token[0], MATCH)
                at = token.end()
        yield from view.unmarked(text[at:], style)

    return mark if wanted else view.unmarked


def _hit_json(library: Library, hit: recall.Hit, explain: bool) -> "HitJson":
    match = hit.match
    lesson = view.whole_json(library.with_effective_confidence(hit.entry), hit.anchors)
    result: HitJson = {**lesson, "score": hit.score, "via": match.via or None}
    if not explain:
        return result
    explained: ExplainedHitJson = {
        **result,
        "explain": {
            "base": round(match.score, 4),
            "terms": {term: round(share, 4) for term, share in _strongest_words(hit)},
            "meaning": None if match.cosine is None else round(match.cosine, 4),
            "boosts": {name: round(factor, 4) for name, factor in hit.boosts.items()},
            "relevance": round(match.relevance, 4),
        },
    }
    return explained


def _reasoning(hit: recall.Hit) -> str:
    match = hit.match
    words = ", ".join(f"{term} {share:.2f}" for term, share in _strongest_words(hit)[:_SHOWN_WORDS])
    parts = [f"score {hit.score:.2f} = {match.score:.2f} ({words or 'no word in common'})"]
    if match.cosine is not None:
        parts.append(f"with meaning {match.cosine:.2f}")
    parts += [f"x {factor:.2f} {name}" for name, factor in hit.boosts.items()]
    return f"{' '.join(parts)}; relevance {match.relevance:.2f}, and --strict wants 1"


def _strongest_words(hit: recall.Hit) -> list[tuple[str, float]]:
    return sorted(hit.match.words.items(), key=lambda item: -item[1])
