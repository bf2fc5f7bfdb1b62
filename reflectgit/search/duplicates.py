"""Near-duplicates and contradictions among lessons."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from reflectgit.git import Repo
from reflectgit.lesson.entry import Entry
from reflectgit.search import semantic, similarity

# With all-MiniLM-L6-v2, one-line lessons that only share a subject reach a cosine of about 0.75.
_SAME_MEANING = 0.8


class Overlap(NamedTuple):
    kind: similarity.OverlapKind
    one: Entry
    other: Entry
    reworded: bool  # so that it takes a reader to say whether they are the same


def overlaps(
    repo: Repo, entries: Sequence[Entry], subjects: Collection[Entry] | None = None
) -> list[Overlap]:
    """List the overlaps among `entries`: all, or those that involve one of `subjects`."""
    indexes = [n for n, entry in enumerate(entries) if subjects is None or entry in subjects]
    if not indexes:
        return []
    statements = [similarity.statement(e.lesson.title, e.lesson.body) for e in entries]
    kinds = similarity.near_pairs(statements, indexes)
    if model := semantic.model(repo):  # it also finds the same thing in other words
        model.learn(entries)
        for one, other in model.near_pairs(entries, indexes, _SAME_MEANING):
            opposed = statements[one].opposes(statements[other])
            kinds.setdefault((one, other), "contradiction" if opposed else "duplicate")
    return [
        Overlap(kind, entries[one], entries[other], statements[one].rewords(statements[other]))
        for (one, other), kind in sorted(kinds.items())
    ]
