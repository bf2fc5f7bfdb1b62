"""Find credentials: by their shape, by the name that they are given, and by their place."""

from collections.abc import Collection

from reflectgit.safety import named_secrets, overrule, placed_secrets, token_formats
from reflectgit.safety.detector import SensitiveSpan, blank_out, detect

_BY_CONTEXT = (*placed_secrets.DETECTORS, *named_secrets.DETECTORS)


def find_credentials(text: str, harmless: Collection[str] | None = None) -> list[SensitiveSpan]:
    """Find all but the values whose digests are `harmless`: by default, those that `text` lists."""
    spans = detect(text, (*token_formats.detectors_for(text), *_BY_CONTEXT))
    if spans and harmless is None:
        harmless = overrule.digests_in(text)
    if not harmless:
        return spans
    return [span for span in spans if overrule.digest(text[span.start : span.end]) not in harmless]


def credential_digests(*texts: str) -> list[str]:
    """List the digests by which a lesson would declare all that is found in it harmless."""
    found = (text[start:end] for text in texts for _, start, end in find_credentials(text, ()))
    return sorted(set(map(overrule.digest, found)))


def without_credentials(text: str) -> str:
    """Blank out every credential. Captured text cannot declare one harmless."""
    return blank_out(text, find_credentials(text, ()))


def credential_fault(kind: str, *, in_lesson: bool = True) -> str:
    fault = f"holds a credential: {kind}. Take it out, and revoke it if it was ever shared"
    return f"{fault}. {overrule.HOW}" if in_lesson else fault
