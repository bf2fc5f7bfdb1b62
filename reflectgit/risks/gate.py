"""The verdict on the staged change or a range: reach it, acknowledge it, and show it."""

from typing import NamedTuple

from reflectgit.base.console import DIM, GREEN, RED, YELLOW, Styled
from reflectgit.base.errors import ReflectError
from reflectgit.git import diff, revisions
from reflectgit.git.change import FileChange
from reflectgit.git.repo import Repo
from reflectgit.risks.judge import judge
from reflectgit.risks.model import Risk, blobs_of, fingerprint
from reflectgit.store import config, outbox, state
from reflectgit.store.settings import RiskSettings


class Verdict(NamedTuple):
    risk: Risk
    changes: list[FileChange]
    acknowledged: bool = False
    base: str = ""  # the commit that the change is on top of

    @property
    def passes(self) -> bool:
        return self.acknowledged or not self.risk.needs_review


def settings_of(repo: Repo) -> RiskSettings:
    return config.risk_settings(repo, config.load(repo).checked())


def of(repo: Repo, revision_range: str = "") -> Verdict:
    """Judge a range, or else the staged change."""
    settings = settings_of(repo)
    if revision_range:
        commits = revisions.range_of(repo, revision_range)
        changes = diff.between(repo, commits.base, commits.tip)
        base = commits.base if commits.target else ""
        return Verdict(judge(repo, changes, settings), changes, base=base)
    changes = diff.staged(repo)
    return Verdict(
        judge(repo, changes, settings), changes, is_acknowledged(repo, changes), repo.head
    )


def acknowledge(repo: Repo, verdict: Verdict) -> Verdict:
    blobs = blobs_of(verdict.changes)
    if not blobs:
        raise ReflectError("nothing is staged", "Stage the change with `git add`, then ack it")
    state.put(repo, "ack", "", fingerprint(blobs))
    outbox.unsettle(repo)  # post-commit has to use it up
    return verdict._replace(acknowledged=True)


def is_acknowledged(repo: Repo, changes: list[FileChange]) -> bool:
    saved = state.get(repo, "ack")
    return bool(saved and saved == fingerprint(blobs_of(changes)))


def consume_acknowledgement(repo: Repo, committed: list[FileChange]) -> None:
    if is_acknowledged(repo, committed):
        state.delete(repo, "ack", "")


def verdict_line(risk: Risk, acknowledged: bool = False) -> list[str | Styled]:
    if not risk.needs_review:
        head = Styled("below the review floor", GREEN)
    elif acknowledged:
        head = Styled("needs review, acknowledged", YELLOW)
    else:
        head = Styled("needs review", RED)
    return [head, Styled(f" ({risk.surface}, {risk.score:.2f})", DIM), f": {risk.reason}"]
