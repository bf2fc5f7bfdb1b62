"""Search this repository's past conversations."""

import heapq
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from reflectgit.base import Json, clip, dates, one_line
from reflectgit.base.console import DIM, YELLOW, Line, Styled
from reflectgit.clients import conversations, protocol
from reflectgit.git import Repo
from reflectgit.lesson.view import excerpt
from reflectgit.safety.policy import redact
from reflectgit.search import ranking, terms
from reflectgit.search.view import marker

_PASSAGE_CHARS = 2_000


class Passage(NamedTuple):
    client: str
    session: str
    file: str
    time: float
    speaker: str
    text: str
    score: float = 0.0


def search(repo: Repo, text: str, limit: int) -> list[Passage]:
    query = Counter(terms.of_text(text))
    passages: list[Passage] = []
    postings: dict[str, dict[int, float]] = {term: {} for term in query}
    lengths = []
    for file in conversations.transcripts(repo):
        transcript = conversations.Transcript(file)
        about = transcript.client, transcript.session, file
        for when, row in conversations.cached_turns(repo, transcript, "transcript", _spoken):
            speaker, spoken, held = row
            for term in query.keys() & held.keys():
                postings[term][len(passages)] = held[term]
            passages.append(Passage(*about, when, speaker, spoken))
            lengths.append(sum(held.values()))
    scores = ranking.Scorer(query, postings, lengths, len(lengths)).scores()
    hits = (each._replace(score=s) for each, s in zip(passages, scores, strict=True) if s)
    return heapq.nlargest(limit, hits, key=lambda hit: hit.score)


def passages_json(found: list[Passage]) -> Json:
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


def passage_lines(found: list[Passage], query: str) -> Iterator[Line]:
    mark = marker(frozenset(terms.of_text(query)))
    for each in found:
        about = f"  {each.client}, {dates.day(each.time)}, the {each.speaker}"
        yield Styled(each.session[:8], YELLOW), Styled(about, DIM)
        yield "  ", *mark(excerpt(each.text, mark), "")
    if not found:
        yield "No past conversation matches."


def _spoken(turn: protocol.Turn) -> tuple[str, str, dict[str, int]] | None:
    """Give who spoke, what they said, redacted, and its terms."""
    if turn.kind not in ("prompt", "reply"):
        return None
    spoken = one_line(redact(turn.text[: 2 * _PASSAGE_CHARS]))[:_PASSAGE_CHARS]
    speaker = "user" if turn.kind == "prompt" else "agent"
    return speaker, spoken, dict(Counter(terms.of_text(spoken, indexing=True)))
