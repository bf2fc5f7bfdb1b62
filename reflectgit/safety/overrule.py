"""A person's word that a value in one lesson is no credential.

It is a list of digests in the lesson's front matter, so it is reviewed with the lesson, and covers
neither another file nor a later value.
"""

import re

KEY = "harmless_values"
HOW = "If it is harmless, `add` and `edit` take --allow-credential"

_DIGITS = 16


def digest(value: str) -> str:
    import hashlib

    return hashlib.sha256(value.encode("utf-8", "replace")).hexdigest()[:_DIGITS]


def digests_in(file: str) -> frozenset[str]:
    """Read the digests that a lesson's front matter lists, in either of YAML's list styles."""
    if KEY not in file:
        return frozenset()
    front = re.match(r"(?s)\ufeff?\s*+---[ \t\r]*\n(.*?\n)---", file)
    listed = front and re.search(rf"(?m)^{KEY}:(.*(?:\n[ \t-].*)*)", front[1])
    return frozenset(re.findall(rf"\b[0-9a-f]{{{_DIGITS}}}\b", listed[1]) if listed else ())
