"""Rules that a person has lifted for a while, in their own clone."""

import time
from collections.abc import Iterable

from reflectgit.git.repo import Repo
from reflectgit.rules.model import Violation
from reflectgit.store import state


def current(repo: Repo) -> dict[str, float]:
    """Map each paused lesson's lower-case id to when its pause ends."""
    saved = state.values(repo, "pause").items()
    return {key: end for key, end in saved if isinstance(end, float) and end > time.time()}


def set_end(repo: Repo, id_: str, end: float) -> None:
    """Pause a lesson's rules until `end`. A time in the past resumes them."""
    state.put(repo, "pause", id_.lower(), end, durable=True)


def unpaused(repo: Repo, violations: Iterable[Violation]) -> list[Violation]:
    """Leave out the violations that are waived, or whose lesson is paused."""
    paused = current(repo)
    return [each for each in violations if not each.waived and each.id.lower() not in paused]
