"""Bring the index up to date, away from any hook."""

import time
from contextlib import suppress

from reflectgit.git.repo import Repo
from reflectgit.store import background, cache, places
from reflectgit.store.locks import locked

_SWEEP_SECONDS = 60


def sweep_if_due(repo: Repo) -> None:
    """Have every file looked at in the background, at most once a minute."""
    if not 0 <= time.time() - (cache.load(repo, "looked") or 0) < _SWEEP_SECONDS:
        cache.save(repo, "looked", now := time.time())
        if cache.load(repo, "looked") == now:  # or every hook would start one
            background.start(repo, "hook", "index")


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
