"""The answer to a recall."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from reflectgit.base.console import DIM, Line, Styled
from reflectgit.lesson import view as lessons
from reflectgit.lesson.library import Library
from reflectgit.search.highlight import marker
from reflectgit.search.recall import Answer, Hit

if TYPE_CHECKING:  # its module takes a recall two milliseconds to import
    from reflectgit.base.json_text import Json

_SHOWN_WORDS = 6


def to_json(library: Library, answer: Answer, explain: bool = False) -> "Json":
    hits = [
        {
            **lessons.to_json(library.with_effective_confidence(hit.entry), hit.anchors),
            "score": hit.score,
            "via": hit.match.via or None,
            **({"explain": _explanation(hit)} if explain else {}),
        }
        for hit in answer.hits
    ]
    return {
        "hits": hits,
        "omitted": answer.omitted,
        "suggestion": answer.suggestion or None,
        "problems": [problem._asdict() for problem in library.problems],
    }


def lines(
    library: Library, answer: Answer, now: float, width: int, explain: bool
) -> Iterator[Line]:
    mark = marker(answer.terms)
    for place, hit in enumerate(answer.hits):
        yield from [""] * bool(place)
        yield from lessons.hit(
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


def _explanation(hit: Hit) -> "Json":
    match = hit.match
    words = sorted(match.words.items(), key=lambda item: -item[1])
    return {
        "base": round(match.score, 4),
        "terms": {term: round(share, 4) for term, share in words},
        "meaning": None if match.cosine is None else round(match.cosine, 4),
        "boosts": {name: round(factor, 4) for name, factor in hit.boosts.items()},
        "relevance": round(match.relevance, 4),
    }


def _reasoning(hit: Hit) -> str:
    said = _explanation(hit)
    words = ", ".join(
        f"{term} {share:.2f}" for term, share in [*said["terms"].items()][:_SHOWN_WORDS]
    )
    parts = [f"score {hit.score:.2f} = {said['base']:.2f} ({words or 'no word in common'})"]
    parts += [] if said["meaning"] is None else [f"with meaning {said['meaning']:.2f}"]
    parts += [f"x {factor:.2f} {name}" for name, factor in said["boosts"].items()]
    return f"{' '.join(parts)}; relevance {said['relevance']:.2f}, and --strict wants 1"
