"""Tell whether a commit is a revert or a fix, mostly from its message.

There are three tests for a fix, since a wrong yes costs their callers differently. Patterns are
compiled on first use: post-commit imports this module, and needs few of them.
"""

import re
from typing import NamedTuple

from reflectgit.base.layout import in_store
from reflectgit.git import revisions
from reflectgit.git.repo import Repo

_ID = r"([0-9a-f]{7,64})\b"
_REVERTED_ID = rf"(?im)\b(?:this|partially) reverts\s+(?:commit\s+)?{_ID}|^reverts?:? {_ID}"
_REVERTED_SUBJECT = r'(?i)(?:revert|reapply):? "(.+)"(?: \(#\d+\))?$|revert: (.+)'
_REVERT_PREFIX = r"(?i)revert(?:s|ed)?(?:\([^)]*\))?!?[: ]\s*(.*)"

_FAULT_WORDS = (
    r"(?i)\b(?:(?:hot|bug)?fix(?:e[sd])?|bugs?|revert|regression|crash\w*|broken|fail\w*|errors?"
    r"|npe|\w*exception|leaks?|wrong|incorrect\w*)\b"
)
_MENDING_WORDS = (
    r"(?i)\b(?:(?:hot|bug)?fix(?:e[sd]|ing)?|bug|regression|crash\w*|deadlock|race|leak\w*"
    r"|prevent|avoid|work ?around|repair|resolves?|corrects?|mend|don't|do not|stop)\b"
)
_MENDING_BODY = (
    r"(?im)\broot cause\b|\bcaused by\b|\b(?:this|patch|commit) fixes\b|^fix(?:es|ed)?\b"
)
_OTHER_TYPE = r"(?i)(feat|docs?|style|refactor|perf|tests?|chore|build|ci)(?:\(.*?\))?!?:"
_REPAIRS = (
    r"(?i)(?<![\w-])(?:(?:hot|bug)-?)?fix(?:e[sd]|ing)?(?![\w-]| (?:width|size|length|point)\b)"
    r"|(?:^|[:\]] )(?:repair|correct|mend|unbreak)(?:s|ed)?\b"
)
_NO_REPAIR = (
    r"(?i)(?:n't|\bnot|\bnever) fix\b|\b(?:an?|the|use|using|with|is|are|was|were) fixed\b"
    r"|\badd fix (?!for\b)|\bbug (?:report|pattern|template|tracker)s?\b"
    r"|\bfix(?:e[sd])?:? (?:the |a |some )?(?:lint(?:er|ing)?|format(?:ting)?|style|spelling|docs"
    r"|whitespace|indentation|readme|changelog)(?: (?:errors?|issues?|warnings?))?\W*$"
    r"|\bfix\w*:? (?:a )?typos? in (?:the |an? )?(?:comment|doc|readme|changelog)"
)
# A fix to please a linter or a formatter, or of words that no program reads.
_COSMETIC = (
    r"(?i)^fix\((?:lint\w*|style|format|docs?|readme|deps[\w-]*|types)\)"
    r"|\bfix\w*\b.*\b(?:lint(?:s|ing)?|clippy|eslint|biome|prettier|rubocop|flake8|ruff|mypy|pylint"
    r"|(?:rust|go)fmt|shellcheck|code ?style|coding style|docstrings?|(?:doc|code) comments?"
    r"|(?:compiler?|compilation|build|unused\b.*) warnings?|merge conflicts?)\b"
    r"|\b(?:lint|clippy|mypy|ruff|style|formatting|docs?|documentation) fix"
    r"|^fix\w*:? (?:a |some |the )?warnings?\W*$"
)
_TROUBLE = r"(?i)\b(?:bugs?|regression|crash(?:es)?|broken|deadlock|off-by-one)\b"
_NEW_WORK = r"(?i)(?:^|[:\]] )(?:add|implement|introduce|document|test|create|update)"


class Reference(NamedTuple):
    """An earlier commit as a message names it. A rebase or a squash may have changed its id."""

    id: str = ""
    subject: str = ""


def reverted(message: str) -> list[Reference]:
    """List the commits that a message says it reverts, by id or by quoted subject."""
    if not re.search(r"(?i)revert|reapply", message):
        return []
    named = re.match(_REVERTED_SUBJECT, message.partition("\n")[0])
    subject = (named[1] or named[2]) if named else ""
    ids = [(match[1] or match[2]).lower() for match in re.finditer(_REVERTED_ID, message)]
    if len(ids) > 1:
        return [Reference(id_) for id_ in ids]
    return [Reference("".join(ids), subject)] if ids or subject else []


def after_revert_prefix(subject: str) -> str | None:
    """Return what follows `Revert` or `revert(scope):` in a subject, or else `None`."""
    match = re.match(_REVERT_PREFIX, subject)
    return match[1] if match else None


def is_revert(message: str) -> bool:
    """Whether a message undoes something, even if it does not say which commit."""
    return bool(reverted(message)) or after_revert_prefix(message.partition("\n")[0]) is not None


def deleted_by_revert(repo: Repo, commit: str, path: str) -> bool:
    """Whether `commit` deleted a path only because it undoes the commit that added it.

    Its message says so, or it changes every file that the other did, code among them.
    """
    from reflectgit.git import diff

    deleting = revisions.read_commit(repo, commit)
    if reverted(deleting.message):
        return True
    added = revisions.last_added(repo, path, *deleting.parents[:1]) if deleting.parents else None
    if added is None:
        return False
    carried, undone = (
        {path for change in diff.of_commit(repo, id_) for path in change.paths}
        for id_ in (added[0], commit)
    )
    return carried <= undone and not all(map(in_store, carried))


def mentions_fault(subject: str) -> bool:
    """Whether a subject names a fault: the loosest test, with which the likelihood was fitted."""
    return bool(re.search(_FAULT_WORDS, subject))


def may_explain_fix(message: str) -> bool:
    """Whether a message is worth reading for the cause of a fault."""
    subject = message.partition("\n")[0]
    if re.search(_MENDING_WORDS, subject):
        return True
    return bool(re.search(_MENDING_BODY, message)) and not re.match(r"(?i)feat|add\b", subject)


def is_repair(subject: str) -> bool:
    """Whether a commit mends a fault: the strictest test, as a yes marks earlier work as wrong."""
    if re.match(_OTHER_TYPE, subject) or subject.startswith(("Merge ", "fixup!", "squash!")):
        return False
    if re.search(_COSMETIC, subject):
        return False
    subject = re.sub(_NO_REPAIR, " ", subject)
    troubled = re.search(_TROUBLE, subject) and not re.search(_NEW_WORK, subject)
    return bool(troubled or re.search(_REPAIRS, subject))
