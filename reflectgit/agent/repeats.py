"""Notice that a correction has been made before."""

from collections.abc import Sequence

from reflectgit.base.text import jaccard
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.model import Lesson
from reflectgit.search import similarity, terms


def repeated_by(said: Sequence[Lesson], served: Sequence[Entry]) -> list[str]:
    """List the ids of the lessons that have one of these rules, or nearly one of these titles."""
    rules = {rule for lesson in said for rule in lesson.rules}
    statements = [_statement(lesson.title) for lesson in said]
    # A stem's first letters are enough to pass over most of a large store.
    starts = [{term[:3] for term in statement.title} for statement in statements]
    repeated = []
    for entry in served:
        title = entry.lesson.title
        lower = title.lower()
        alike = [
            statement
            for statement, each in zip(statements, starts, strict=True)
            if 2 * sum(start in lower for start in each) > len(each)
        ]
        has_rule = entry.has_rules and not rules.isdisjoint(entry.lesson.rules)
        if has_rule or any(_says_the_same(statement, _statement(title)) for statement in alike):
            repeated.append(entry.id)
    return repeated


def _statement(title: str) -> similarity.Statement:
    plain = similarity.without_polarity(title).replace("instead of", "").replace("rather than", "")
    return similarity.statement(title, frozenset(terms.of_text(plain)), frozenset())


def _says_the_same(one: similarity.Statement, other: similarity.Statement) -> bool:
    return jaccard(one.title, other.title) >= similarity.NEAR and not one.opposes(other)
