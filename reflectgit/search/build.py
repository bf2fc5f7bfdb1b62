"""Bring the index up to date, away from any hook."""

from contextlib import suppress

from reflectgit.git.repo import Repo
from reflectgit.store import places
from reflectgit.store.locks import locked


def build_index(repo: Repo) -> None:
    """Index the served lessons, unless another process is at it."""
    from reflectgit.lesson.library import Library
    from reflectgit.search import semantic
    from reflectgit.search.index import Index

    with suppress(TimeoutError), locked(places.private(repo, "locks", "background"), 0):
        served = Library.of_work_tree(repo).served
        Index(repo, served).close()
        if model := semantic.model(repo, for_hook=True):
            model.learn(model.missing(served))
