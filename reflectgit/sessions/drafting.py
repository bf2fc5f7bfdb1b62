"""Draft lessons from what was found in a conversation."""

from reflectgit.authoring.drafter import Drafter
from reflectgit.lesson.model import Lesson, LessonType
from reflectgit.lesson.titles import title_and_body
from reflectgit.sessions.findings import Finding

_TYPES: dict[str, LessonType] = {
    "correction": "correction",
    "decision": "decision",
    "rule": "preference",
}


def source_of(client: str, session: str) -> str:
    """A lesson's `source`, for one that came from this conversation."""
    return f"{client} session {session[:8]}"


def offer_finding(
    drafter: Drafter, finding: Finding, client: str, session: str, body: str = ""
) -> None:
    """Draft the finding's statement, if it has one."""
    if finding.statement:
        title, rest = title_and_body(finding.statement)
        text = "\n\n".join(filter(None, (rest, body)))
        drafter.offer(
            Lesson("", title, text, _TYPES[finding.kind], source=source_of(client, session))
        )
