"""When two texts are the same lesson."""

import re

from reflectgit.base import ids
from reflectgit.safety import policy


def key(text: str) -> str:
    """Make a key that is the same however the words are wrapped, capitalised, emphasised or ended."""
    return ids.id_of_text(re.sub(r"`|\*\*|(?<=\S)[.!](?=\s|$)", "", text))


def id_of(text: str) -> str:
    """An id for captured text, which says nothing of what is redacted from it."""
    return key(policy.redact(text))
