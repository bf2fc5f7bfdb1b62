"""Suggest a word that the visible lessons have, for one that they do not."""

from difflib import get_close_matches

from reflectgit.search import terms
from reflectgit.search.index import Index

_SHORTEST = 4
_CLOSE = 0.78


def corrected(index: Index, query: str) -> str:
    """The query with its unknown words replaced; empty if none is."""
    mended = terms.TOKEN.sub(lambda token: _suggestion(index, token[0]) or token[0], query)
    return mended if mended != query else ""


def _suggestion(index: Index, word: str) -> str:
    stems = terms.of_text(word)
    if len(stems) != 1 or len(word) < _SHORTEST or not word.isalpha():
        return ""
    stem = stems[0]
    if stem in terms.EVERYDAY or index.postings(stem):
        return ""
    # Sorted, so that what other branches put in the index cannot change the answer.
    near = sorted(term for term in index.terms_from(stem[0]) if abs(len(term) - len(stem)) < 4)
    spellings = []
    for term in get_close_matches(stem, near, len(near) or 1, _CLOSE - 0.1):
        # The index has stems, so the word itself comes from a lesson that uses it.
        if holders := [index.entry(at) for at in index.postings(term)]:
            tokens = terms.TOKEN.findall(min(holders, key=lambda entry: entry.path).lesson.text)
            spellings += [token.lower() for token in tokens if terms.of_text(token) == [term]]
    return next(iter(get_close_matches(word.lower(), spellings, 1, _CLOSE)), "")
