"""What a commit's message says about earlier commits."""

import re

from reflectgit.base.dates import DAY
from reflectgit.git.messages import Reference

WINDOW_DAYS = 30

_FIXES = re.compile(
    r"(?im)(?:^[ \t]*(?:fixes|fixed)(?::|[ \t])|\b(?:introduced|broken|caused|regressed) (?:in|by)\s)"
    r"\s*(?:commit\s+|https?://\S+/commit/)?(?P<ids>[0-9a-f]{7,64}\b(?:, ?[0-9a-f]{7,64}\b)*)"
    r"""(?:\s*\("(?P<subject>.+)"\))?"""
)
_UNDOES = re.compile(r"(?i)\b(?:revert\w*|undo\w*|back(?:ed|ing)? ?out|roll(?:ed|ing)? ?back)\b")
_SQUASH = re.compile(r"\ASquashed commit of|\A.* \([#!]\d+\)$|^\* .*\n\n(?s:.*)^\* ", re.MULTILINE)


def fixed(message: str) -> list[Reference]:
    return [
        Reference(id_.strip().lower(), match["subject"] or "")
        for match in _FIXES.finditer(message)
        for id_ in match["ids"].split(",")
    ]


def says_undo(subject: str) -> bool:
    return bool(_UNDOES.search(subject))


def is_squash(message: str) -> bool:
    """Whether it is what git or a forge writes for several commits made into one."""
    return bool(_SQUASH.search(message))


def follows_soon(written: int, landed: int, later: int) -> bool:
    """Whether `later` is within the window. A rebased change's window opens when it lands."""
    start = landed if written <= landed <= later else written
    return later - start <= WINDOW_DAYS * DAY
