"""Find credentials: by their shape, by the name that they are given, and by their place.

A person can declare a value in one lesson harmless. Its digest then stands in the lesson's front
matter, so it is reviewed with the lesson, and covers neither another file nor a later value.
"""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from reflectgit.safety import passwords, secret_values
from reflectgit.safety.detector import SensitiveSpan, blank_out, detect

Clean = Callable[[str], str]

HARMLESS_KEY = "harmless_values"
HOW_TO_OVERRULE = "If it is harmless, `add` and `edit` take --allow-credential"

_DIGEST_DIGITS = 16


def find_credentials(text: str, harmless: Collection[str] | None = None) -> list[SensitiveSpan]:
    """Find all but the values whose digests are `harmless`: by default, those that `text` lists."""
    detectors = (*secret_values.detectors_for(text), *passwords.DETECTORS)
    spans = detect(text, detectors, passwords.by_layout(text))
    if spans and harmless is None:
        harmless = harmless_digests(text)
    return [s for s in spans if not harmless or value_digest(text[s.start : s.end]) not in harmless]


def without_credentials(text: str) -> str:
    """Blank out every credential. Captured text cannot declare one harmless."""
    return blank_out(text, find_credentials(text, ()))


def scrubbed(value: Any, clean: Clean = without_credentials, *, keyed: bool = False) -> Any:
    """Apply `clean` to each text in a value, keys too: a file can be named after a token.

    With `keyed`, a text is judged behind its key, by which alone some credentials are known.
    A list of harmless values is dropped: text that we clean has no say in what is harmless.
    """

    def walk(item: Any, before: str = "") -> Any:
        if isinstance(item, str):
            return clean(before + item).removeprefix(before)
        if isinstance(item, Mapping):
            kept = (key for key in item if key != HARMLESS_KEY)
            return {walk(key): walk(item[key], f"{key}: " if keyed else "") for key in kept}
        if type(item) in (tuple, list):
            return type(item)(map(walk, item))
        return item

    return walk(value)


def credential_fault(kind: str, *, in_lesson: bool = True) -> str:
    fault = f"holds a credential: {kind}. Take it out, and revoke it if it was ever shared"
    return f"{fault}. {HOW_TO_OVERRULE}" if in_lesson else fault


def credential_digests(*texts: str) -> list[str]:
    """List the digests by which a lesson would declare all that is found in it harmless."""
    found = (text[start:end] for text in texts for _, start, end in find_credentials(text, ()))
    return sorted(set(map(value_digest, found)))


def harmless_digests(file: str) -> frozenset[str]:
    """Read the digests that a lesson's front matter lists, in either of YAML's list styles."""
    if HARMLESS_KEY not in file:
        return frozenset()
    front = re.match(r"(?s)\ufeff?\s*+---[ \t\r]*\n(.*?\n)---", file)
    listed = front and re.search(rf"(?m)^{HARMLESS_KEY}:(.*(?:\n[ \t-].*)*)", front[1])
    return frozenset(re.findall(rf"\b[0-9a-f]{{{_DIGEST_DIGITS}}}\b", listed[1]) if listed else ())


def value_digest(value: str) -> str:
    import hashlib

    return hashlib.sha256(value.encode("utf-8", "replace")).hexdigest()[:_DIGEST_DIGITS]
