"""Draft lessons from what was found in a conversation."""

from typing import TYPE_CHECKING, NamedTuple

from reflectgit.git.repo import Repo
from reflectgit.lesson.model import Lesson, LessonType
from reflectgit.sessions.findings import Finding, statements_in

if TYPE_CHECKING:
    from reflectgit.authoring.drafter import Drafter

_TYPES: dict[str, LessonType] = {
    "correction": "correction",
    "decision": "decision",
    "rule": "preference",
}


class Drafted(NamedTuple):
    new: list[Lesson]
    repeated: list[str]  # the ids of served lessons whose correction was made again


def source_of(client: str, session: str) -> str:
    """A lesson's `source`, for one that came from this conversation."""
    return f"{client} session {session[:8]}"


def draft_from_prompt(repo: Repo, prompt: str, client: str, session: str, trouble: str) -> Drafted:
    """Draft what a prompt says that can stand alone. `trouble` is a failure that came just before."""
    findings = statements_in(prompt, after_failure=bool(trouble))
    if not findings:
        return Drafted([], [])
    from reflectgit.authoring.drafter import Drafter
    from reflectgit.lesson import text_key

    drafter = Drafter(repo)
    said = {text_key.key(finding.statement) for finding in findings}
    repeated = [e.id for e in drafter.library.served if text_key.key(e.lesson.title) in said]
    for finding in findings:
        body = trouble if finding.kind == "correction" else ""
        offer_finding(drafter, finding, client, session, body)
    return Drafted(drafter.saved, repeated)


def offer_finding(
    drafter: "Drafter", finding: Finding, client: str, session: str, body: str = ""
) -> None:
    """Draft the finding's statement, if it has one."""
    from reflectgit.lesson.titles import title_and_body

    if finding.statement:
        title, rest = title_and_body(finding.statement)
        text = "\n\n".join(filter(None, (rest, body)))
        drafter.offer(
            Lesson("", title, text, _TYPES[finding.kind], source=source_of(client, session))
        )
