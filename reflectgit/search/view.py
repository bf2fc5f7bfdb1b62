"""The answer to a recall."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from reflectgit.base.console import DIM, Line, Styled
from reflectgit.lesson import view
from reflectgit.lesson.library import Library
from reflectgit.search.highlight import marker
from reflectgit.search.recall import Answer, Hit

if TYPE_CHECKING:
    from reflectgit.lesson.json_types import ExplainedHitJson, HitJson, RecallResult

_SHOWN_WORDS = 6


def to_json(library: Library, answer: Answer, explain: bool = False) -> "RecallResult":
    return {
        "hits": [_hit_json(library, hit, explain) for hit in answer.hits],
        "omitted": answer.omitted,
        "suggestion": answer.suggestion or None,
        "problems": view.problems_json(library.problems),
    }


def lines(
    library: Library, answer: Answer, now: float, width: int, explain: bool
) -> Iterator[Line]:
    mark = marker(answer.terms)
    for index, hit in enumerate(answer.hits):
        if index:
            yield ""
        yield from view.hit(
            library.with_effective_confidence(hit.entry), hit.anchors, now, mark, width
        )
        if hit.match.via:
            yield "  ", Styled(f"related to {hit.match.via}", DIM)
        if explain:
            yield "  ", Styled(_reasoning(hit), DIM)
    if answer.omitted:
        yield from ("", [Styled(f"{answer.omitted:,} more; raise -n to see them.", DIM)])
    if not answer.hits:
        yield (
            "No lessons match."
            if library.served
            else 'No lessons yet. Save one: `git reflect add "TITLE"`'
        )
    if answer.suggestion:
        yield f"Did you mean: {answer.suggestion}"


def _hit_json(library: Library, hit: Hit, explain: bool) -> "HitJson":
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


def _reasoning(hit: Hit) -> str:
    match = hit.match
    words = ", ".join(f"{term} {share:.2f}" for term, share in _strongest_words(hit)[:_SHOWN_WORDS])
    parts = [f"score {hit.score:.2f} = {match.score:.2f} ({words or 'no word in common'})"]
    if match.cosine is not None:
        parts.append(f"with meaning {match.cosine:.2f}")
    parts += [f"x {factor:.2f} {name}" for name, factor in hit.boosts.items()]
    return f"{' '.join(parts)}; relevance {match.relevance:.2f}, and --strict wants 1"


def _strongest_words(hit: Hit) -> list[tuple[str, float]]:
    return sorted(hit.match.words.items(), key=lambda item: -item[1])
