"""Self-reports and the outbox, as lines."""

from collections import Counter
from collections.abc import Iterator, Sequence

from reflectgit.base.console import DIM, Line, Styled
from reflectgit.base.text import one_line, plural
from reflectgit.records.model import UNKNOWN, Reflection, SelfReport
from reflectgit.store.outbox import OutboxItem

_KINDS = {"record": "record", "pending": "pending record", "lesson": "lesson", "edit": "edit"}


def self_report(record: Reflection, indent: str = "") -> Iterator[Line]:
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


def author(record: Reflection) -> str:
    agent = "" if record.agent == UNKNOWN else record.agent
    session = "" if record.session_id == UNKNOWN else f"session {record.session_id}"
    return ", ".join(filter(None, (agent, session)))


def outbox_summary(items: Sequence[OutboxItem]) -> str:
    counts = Counter(_KINDS.get(item.kind, "new file") for item in items)
    return ", ".join(plural(count, kind) for kind, count in sorted(counts.items()))
