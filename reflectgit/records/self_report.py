"""Read self-reports from JSON, flags or commit messages, merge them and show them."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from reflectgit.base import limits, values
from reflectgit.base.console import DIM, Line, Styled
from reflectgit.base.errors import MalformedError, MalformedFileError
from reflectgit.base.json_text import parse_json
from reflectgit.base.text import clip, one_line, plural
from reflectgit.records.model import UNKNOWN, Record, SelfReport
from reflectgit.store.outbox import OutboxItem
from reflectgit.store.settings import WEIGHTS

# Left to compile when first used: pre-commit loads this module and reads no message.
_OURS = (
    r"(?i)\s*(?:[*-] )?(lesson|confidence|most[-_ ]likely[-_ ]wrong|(?:known[-_ ])?not[-_ ]in[-_ ]diff)"
    r"\s*:(.*)"
)
_FOREIGN = (
    r"(?i)\s*(?:\w+(?:-\w+)+|fixes|closes|resolves|refs?|see|cc|bug|link|issue|tested|reviewed):\s"
    r"|\s*(?:fixes|closes|resolves) #|\s*\(cherry picked from |# |\s*[*-] "
)

_OUTBOX_KINDS = {
    "record": "record",
    "pending": "pending record",
    "lesson": "lesson",
    "edit": "edit",
}


class Trailers(NamedTuple):
    lessons: tuple[str, ...]
    report: dict[str, str]
    confidences: tuple[str, ...]  # all of them: `report` has only the last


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


def read_trailers(message: str) -> Trailers:
    """Read `Lesson:` and self-report lines from anywhere in a commit message.

    Git's own trailer parser misses them in the subject, above a `Co-Authored-By` paragraph, and
    when they wrap without an indent. Code, a list of fields and wrapped prose have no such lines.
    """
    fields: list[tuple[str, list[str]]] = []
    continuing = is_introduced = may_be_lower = False
    if message.startswith("Squashed commit of the following:"):
        message = re.sub(r"(?m)^ {4}", "", message)
    for line in re.sub(r"(?ms)^ *(```|~~~).*?^ *\1", "", message).splitlines():
        ours, is_flush = re.match(_OURS, line), line[:1].isalpha()
        is_capital = bool(ours and ours[1][0].isupper())
        if is_introduced:
            ours = ours if is_capital and is_flush else None
        elif not is_capital:
            ours = ours if is_flush and may_be_lower else None
        # What follows a colon is a list or a quotation, until plain text starts again.
        is_listed = is_introduced and (not is_flush or line[0].islower())
        is_introduced = not ours and (is_listed or line.rstrip().endswith(":"))
        may_be_lower = bool(ours) or not line.strip()
        if ours:
            fields.append((ours[1].lower(), [ours[2]]))
            continuing = ours[1].lower() != "confidence"
        elif not line.strip() or re.match(_FOREIGN, line):
            continuing = False
        elif continuing:
            fields[-1][1].append(line)
    texts = [(key, text) for key, lines in fields if (text := one_line(" ".join(lines)))]
    report = {key: text for key, text in texts if key != "lesson"}
    confidences = tuple(_number(text) for key, text in texts if key == "confidence")
    if confidences:
        report["confidence"] = confidences[-1]
    lessons = tuple(dict.fromkeys(text for key, text in texts if key == "lesson"))
    return Trailers(lessons, report, confidences)


def report_lines(record: Record, indent: str = "") -> Iterator[Line]:
    for label, text in statements(record.report or SelfReport()):
        yield indent, Styled(f"{label}: ", DIM), one_line(text)


def statements(report: SelfReport) -> Iterator[tuple[str, str]]:
    texts = {
        "confidence": None if report.confidence is None else f"{report.confidence:g}",
        "most likely wrong": report.most_likely_wrong,
        "not in the diff": report.known_not_in_diff,
    }
    yield from ((label, text) for label, text in texts.items() if text)
    if rubric := report.rubric:
        passed = len(rubric.marks) - len(rubric.failed)
        yield "self-review", f"{passed} of {len(rubric.marks)} dimensions pass ({rubric.scale})"
        yield from (("open risk", failure) for failure in rubric.failures)


def author(record: Record) -> str:
    agent = "" if record.agent == UNKNOWN else record.agent
    session = "" if record.session_id == UNKNOWN else f"session {record.session_id}"
    return ", ".join(filter(None, (agent, session)))


def outbox_summary(items: Sequence[OutboxItem]) -> str:
    counts = Counter(_OUTBOX_KINDS.get(item.kind, "new file") for item in items)
    return ", ".join(plural(count, kind) for kind, count in sorted(counts.items()))


def has_report(record: Record, report: SelfReport) -> bool:
    """Whether the record says all that `report` does."""
    old, new = record.report, merge_reports(record.report, report._replace(surface=""))
    return bool(old and new and new == old._replace(surface=new.surface))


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
    return clip(redact(value.strip()), limits.REPORT_FIELD_CHARS) or None


def _number(text: str) -> str:
    """Drop the remark that may follow a number."""
    number = re.match(r"[0-9.,/]*[0-9] ?%?(?=[ ,;.]|$)", text)
    return number[0] if number else text
