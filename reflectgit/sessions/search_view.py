"""Passages of past conversations."""

from collections.abc import Iterator

from reflectgit.base import dates
from reflectgit.base.console import DIM, YELLOW, Line, Styled
from reflectgit.base.json_text import Json
from reflectgit.base.text import clip
from reflectgit.lesson.view import excerpt
from reflectgit.search import terms
from reflectgit.search.highlight import marker
from reflectgit.sessions.search import Passage


def to_json(found: list[Passage]) -> Json:
    hits: list[Json] = [
        {
            "id": each.session,
            "title": clip(each.text, 100),
            "body": each.text,
            "path": each.file,
            "score": round(each.score, 6),
            "confidence": None,
            "origin": "session",
            "anchors": [],
            "client": each.client,
            "speaker": each.speaker,
        }
        for each in found
    ]
    return {"hits": hits}


def lines(found: list[Passage], query: str) -> Iterator[Line]:
    mark = marker(frozenset(terms.of_text(query)))
    for each in found:
        about = f"  {each.client}, {dates.day(each.time)}, the {each.speaker}"
        yield Styled(each.session[:8], YELLOW), Styled(about, DIM)
        yield "  ", *mark(excerpt(each.text, mark), "")
    if not found:
        yield "No past conversation matches."
