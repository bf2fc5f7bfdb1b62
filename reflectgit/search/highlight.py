"""Highlight the words that a query matched."""

from collections.abc import Iterator

from reflectgit.base.console import MATCH, Styled
from reflectgit.lesson.view import Marker, unmarked
from reflectgit.search import terms


def marker(wanted: frozenset[str]) -> Marker:
    def mark(text: str, style: str) -> Iterator[str | Styled]:
        at = 0
        for token in terms.TOKEN.finditer(text):
            if not wanted.isdisjoint(terms.of_text(token[0], indexing=True)):
                yield from (*unmarked(text[at : token.start()], style), Styled(token[0], MATCH))
                at = token.end()
        yield from unmarked(text[at:], style)

    return mark if wanted else unmarked
