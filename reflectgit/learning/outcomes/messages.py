"""What a commit's message says about earlier commits."""

import re
from typing import NamedTuple

from reflectgit.base.dates import DAY

WINDOW_DAYS = 30

_ID = r"(?P<id>[0-9a-f]{7,64})\b"
_REVERTS = re.compile(
    rf"(?im)\b(?:this|partially) reverts\s+(?:commit\s+)?{_ID}|^reverts?:? {_ID.replace('id', 'bare')}"
)
_FIXES = re.compile(
    r"(?im)(?:^[ \t]*(?:fixes|fixed)(?::|[ \t])|\b(?:introduced|broken|caused|regressed) (?:in|by)\s)"
    r"\s*(?:commit\s+|https?://\S+/commit/)?(?P<ids>[0-9a-f]{7,64}\b(?:, ?[0-9a-f]{7,64}\b)*)"
    r"""(?:\s*\("(?P<subject>.+)"\))?"""
)
_REVERT_SUBJECT = re.compile(r'(?i)(?:revert|reapply):? "(.+)"(?: \(#\d+\))?$|revert: (.+)')
_UNDOES = re.compile(r"(?i)\b(?:revert\w*|undo\w*|back(?:ed|ing)? ?out|roll(?:ed|ing)? ?back)\b")
_TYPE = re.compile(r"(?i)(feat|docs?|style|refactor|perf|tests?|chore|build|ci)(?:\(.*?\))?!?:")
_REPAIRS = re.compile(
    r"(?i)(?<![\w-])(?:(?:hot|bug)-?)?fix(?:e[sd]|ing)?(?![\w-]| (?:width|size|length|point)\b)"
    r"|(?:^|[:\]] )(?:repair|correct|mend|unbreak)(?:s|ed)?\b"
)
_NO_REPAIR = re.compile(
    r"(?i)(?:n't|\bnot|\bnever) fix\b|\b(?:an?|the|use|using|with) fixed\b|\badd fix (?!for\b)"
    r"|\bfix(?:e[sd])?:? (?:the |a |some )?(?:lint(?:er|ing)?|format(?:ting)?|style|spelling|docs"
    r"|whitespace|indentation|readme|changelog)(?: (?:errors?|issues?|warnings?))?\W*$"
    r"|\bfix\w*:? (?:a )?typos? in (?:the |an? )?(?:comment|doc|readme|changelog)"
)
_SQUASH = re.compile(r"\ASquashed commit of|\A.* \([#!]\d+\)$|^\* .*\n\n(?s:.*)^\* ", re.MULTILINE)
_TROUBLE = re.compile(r"(?i)\b(?:bugs?|regression|crash(?:es)?|broken|deadlock|off-by-one)\b")
_NEW_WORK = re.compile(r"(?i)(?:^|[:\]] )(?:add|implement|introduce|document|test|create|update)")


class Reference(NamedTuple):
    """An earlier commit as a message names it. A rebase or a squash may have changed its id."""

    id: str = ""
    subject: str = ""


def reverted(message: str) -> list[Reference]:
    named = _REVERT_SUBJECT.match(message.partition("\n")[0])
    subject = (named[1] or named[2]) if named else ""
    ids = [(found["id"] or found["bare"]).lower() for found in _REVERTS.finditer(message)]
    if len(ids) > 1:
        return [Reference(id_) for id_ in ids]
    return [Reference("".join(ids), subject)] if ids or subject else []


def fixed(message: str) -> list[Reference]:
    return [
        Reference(id_.strip().lower(), found["subject"] or "")
        for found in _FIXES.finditer(message)
        for id_ in found["ids"].split(",")
    ]


def says_undo(subject: str) -> bool:
    return bool(_UNDOES.search(subject))


def is_repair(subject: str) -> bool:
    """Stricter than `likelihood.is_fix`, since this one marks somebody's work as wrong."""
    if _TYPE.match(subject) or subject.startswith(("Merge ", "fixup!", "squash!")):
        return False
    subject = _NO_REPAIR.sub(" ", subject)
    troubled = _TROUBLE.search(subject) and not _NEW_WORK.search(subject)
    return bool(troubled or _REPAIRS.search(subject))


def is_squash(message: str) -> bool:
    """Whether it is what git or a forge writes for several commits made into one."""
    return bool(_SQUASH.search(message))


def follows_soon(written: int, landed: int, later: int) -> bool:
    """Whether `later` is within the window. A rebased change's window opens when it lands."""
    start = landed if written <= landed <= later else written
    return later - start <= WINDOW_DAYS * DAY
