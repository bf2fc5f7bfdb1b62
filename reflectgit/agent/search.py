"""Search this repository's past conversations."""

import heapq
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from reflectgit.agent import queue
from reflectgit.base import dates, ids
from reflectgit.base.console import DIM, YELLOW, Line, Styled
from reflectgit.base.json_text import Json
from reflectgit.base.text import clip, one_line
from reflectgit.clients.transcripts import Transcript, of_repository
from reflectgit.git.repo import Repo
from reflectgit.lesson.view import excerpt
from reflectgit.safety.credentials import scrubbed
from reflectgit.safety.policy import redact
from reflectgit.search import terms
from reflectgit.search.ranking import Scorer
from reflectgit.search.view import marker
from reflectgit.store import cache, files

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
    known = (entry.transcript for entry in queue.everything(repo))
    passages: list[Passage] = []
    postings: dict[str, dict[int, float]] = {term: {} for term in query}
    lengths = []
    for file in of_repository(repo, known):
        client, session, spoken_turns = _passages(repo, file)
        for speaker, spoken, held in spoken_turns:
            for term in query.keys() & held.keys():
                postings[term][len(passages)] = held[term]
            passages.append(Passage(client, session, file, files.modified(file), speaker, spoken))
            lengths.append(sum(held.values()))
    scores = Scorer(query, postings, lengths, terms.EVERYDAY).scores()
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


def _passages(repo: Repo, file: str) -> tuple[str, str, list[tuple[str, str, dict[str, int]]]]:
    """Read what was spoken, redacted. With the cache, the next search reads only what is new."""
    key = ids.digest(file)
    spoken_turns: list[tuple[str, str, dict[str, int]]]
    offset, state, spoken_turns = cache.load(repo, "transcript", key) or (0, {}, [])
    transcript = Transcript(file, offset, state)
    spoken_turns = spoken_turns if transcript.offset else []
    for turn in transcript.turns():
        if turn.kind in ("prompt", "reply"):
            spoken = one_line(redact(turn.text[: 2 * _PASSAGE_CHARS]))[:_PASSAGE_CHARS]
            speaker = "user" if turn.kind == "prompt" else "agent"
            spoken_turns.append(
                (speaker, spoken, dict(Counter(terms.of_text(spoken, indexing=True))))
            )
    if transcript.offset != offset:
        saved = transcript.offset, scrubbed(transcript.state.to_json()), spoken_turns
        cache.save(repo, "transcript", saved, key)
    return transcript.client, transcript.session, spoken_turns
