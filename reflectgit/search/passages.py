"""Find the passage of a long lesson that a query is about."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from reflectgit.base.text import clip, one_line
from reflectgit.lesson.model import Lesson
from reflectgit.search import ranking, terms

_PASSAGE_WORDS = 200
_LONG_WORDS = 300
_MOST_WORDS = 10_000  # of one lesson
_ROOT_CHARS = 4


def best_score(lesson: Lesson, weights: Mapping[str, float]) -> float | None:
    """Score the best passage, with the title and tags. `None` for a short lesson."""
    words = lesson.body.split(maxsplit=_MOST_WORDS)[:_MOST_WORDS]
    if len(words) <= _LONG_WORDS:
        return None
    heading = [term for term in terms.of_heading(lesson) if term in weights]
    held, step = _terms_by_word(words, weights), _PASSAGE_WORDS // 2
    passages = (
        Counter(heading + _joined(held[start : start + _PASSAGE_WORDS]))
        for start in range(0, len(words) - step, step)
    )
    return max(ranking.passage_score(counts, weights) for counts in passages)


def quote(body: str, weights: Mapping[str, float], chars: int) -> str:
    """Give the body on one line, or as much as fits from the sentence where it matches best."""
    if len(whole := one_line(body)) <= chars or not weights:
        return clip(whole, chars)
    words: list[str] = []
    starts = []
    for line in body.splitlines():
        for place, word in enumerate(line.split()):
            if not place or words[-1].endswith((".", "?", "!")):
                starts.append(len(words))
            words.append(word)
    held = _terms_by_word(words[:_MOST_WORDS], weights)
    fitting = chars * len(words) // len(whole)

    def score(start: int) -> float:
        return ranking.passage_score(Counter(_joined(held[start : start + fitting])), weights)

    # Only the opening may begin with a sentence that has no match, and it wins a tie.
    ends = [*starts[1:], len(words)]
    matching = (start for start, end in zip(starts, ends, strict=True) if any(held[start:end]))
    best = max((0, *matching), key=score)
    return clip(f"{'…' if best else ''}{' '.join(words[best : best + chars])}", chars)


def _terms_by_word(words: Sequence[str], wanted: Collection[str]) -> list[Sequence[str]]:
    """List each word's wanted terms. Stemming is slow, so a word must first look like one."""
    roots = {term[: max(len(term) - 1, 2)][:_ROOT_CHARS] for term in wanted}
    found = {
        word: [term for term in terms.of_text(word) if term in wanted]
        for word in set(words)
        if any(map(word.lower().__contains__, roots))
    }
    return [found.get(word, ()) for word in words]


def _joined(held: Sequence[Sequence[str]]) -> list[str]:
    return [term for of_word in held for term in of_word]
