"""Read a self-report, from JSON, flags or commit message lines."""

from collections.abc import Mapping
from typing import Any

from reflectgit.base import values
from reflectgit.base.errors import MalformedError, MalformedFileError
from reflectgit.base.json_text import parse_json
from reflectgit.base.limits import REPORT_FIELD_CHARS
from reflectgit.base.text import clip
from reflectgit.records.model import SelfReport
from reflectgit.store.settings import WEIGHTS


def read_report(data: object) -> SelfReport:
    """Read and redact a self-report. Other keys are dropped, so it sets no mechanical field."""
    if not isinstance(data, Mapping):
        raise MalformedError("a self-report must be a JSON object")
    given = _by_key(data)
    surface, wrong = _most_likely_wrong(given.get("most_likely_wrong"))
    confidence = given.get("confidence")
    unstated = str(confidence).strip().lower() in ("none", "null", "", "n/a", "unknown")
    not_in_diff = given.get("known_not_in_diff", given.get("not_in_diff"))
    report = SelfReport(
        confidence=None if unstated else values.share("confidence", confidence),
        most_likely_wrong=wrong,
        surface=surface if wrong else "",
        known_not_in_diff=_text("known_not_in_diff", not_in_diff),
    )
    if report == SelfReport():
        raise MalformedError(
            "the self-report says nothing",
            "Give a confidence, what is most likely wrong, or what is not in the diff",
        )
    return report


def parse_report_object(text: str) -> dict[str, Any]:
    """Parse a JSON object, with normalised keys. Agents like to wrap it in a code fence."""
    data = parse_json(text.strip().removeprefix("```json").strip("`"))
    if not isinstance(data, dict):
        raise MalformedFileError("is not a JSON object")
    return _by_key(data)


def read_report_lines(lines: Mapping[str, str]) -> tuple[SelfReport | None, str]:
    """Read a commit message's report and its fault. A bad confidence does not cost the rest."""
    try:
        return read_report(lines) if lines else None, ""
    except MalformedError as error:
        rest = {key: text for key, text in lines.items() if key != "confidence"}
        return read_report(rest) if rest else None, str(error)


def merge_reports(old: SelfReport | None, new: SelfReport | None) -> SelfReport | None:
    """Return `new`, with its gaps filled from `old`."""
    if old is None or new is None:
        return new or old
    wrong = new if new.most_likely_wrong else old
    return SelfReport(
        old.confidence if new.confidence is None else new.confidence,
        wrong.most_likely_wrong,
        wrong.surface,
        new.known_not_in_diff or old.known_not_in_diff,
        new.rubric or old.rubric,
    )


def _by_key(data: Mapping[object, object]) -> dict[str, object]:
    return {values.key_name(key): value for key, value in data.items()}


def _most_likely_wrong(value: object) -> tuple[str, str | None]:
    if isinstance(value, Mapping):
        given = _by_key(value)
        surface = _text("surface", given.get("surface")) or ""
        known = surface.lower() if surface.lower() in WEIGHTS else surface
        return known, _text("description", given.get("description"))
    text = _text("most_likely_wrong", value)
    label, _, rest = (text or "").partition(": ")
    return (label.lower(), rest) if rest and label.lower() in WEIGHTS else ("", text)


def _text(name: str, value: object) -> str | None:
    from reflectgit.safety.policy import redact

    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "; ".join(value)
    if value is None:
        return None
    if not isinstance(value, str):
        raise MalformedError(f"{name} must be text")
    return clip(redact(value.strip()), REPORT_FIELD_CHARS) or None
