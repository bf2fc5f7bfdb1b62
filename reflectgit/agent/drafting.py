"""Draft lessons from what was found in a conversation."""

from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from reflectgit.agent.findings import Finding, statements_in
from reflectgit.git.repo import Repo
from reflectgit.lesson.model import Lesson, LessonType
from reflectgit.rules.stated.model import Exists

if TYPE_CHECKING:
    from reflectgit.anchors.trees import WorkTree
    from reflectgit.authoring.drafts import Drafter

_TYPES: dict[str, LessonType] = {
    "correction": "correction",
    "decision": "decision",
    "rule": "preference",
}


class Drafted(NamedTuple):
    new: list[Lesson]  # a draft that has just got its first rules counts as new
    repeated: list[str]  # the ids of served lessons whose correction was made again


def source_of(client: str, session: str) -> str:
    """A lesson's `source`, for one that came from this conversation."""
    return f"{client} session {session[:8]}"


def paths_of(repo: Repo) -> Exists:
    """Make a test of whether the repository has a path or a glob. It loads nothing until asked."""

    @cache
    def tree() -> "WorkTree":
        from reflectgit.anchors.trees import WorkTree

        return WorkTree(repo, {})

    return lambda pattern: tree().has(pattern)


def draft_from_prompt(repo: Repo, prompt: str, client: str, session: str, trouble: str) -> Drafted:
    """Draft what a prompt says that can stand alone. `trouble` is a failure that came just before."""
    findings = statements_in(prompt, after_failure=bool(trouble), exists=paths_of(repo))
    if not findings:
        return Drafted([], [])
    from reflectgit.agent.repeats import repeated_by
    from reflectgit.authoring.drafts import Drafter

    drafter, source = Drafter(repo), source_of(client, session)
    repeated = repeated_by([_lesson(each, source) for each in findings], drafter.library.served)
    for finding in findings:
        draft_finding(
            repo, drafter, finding, source, trouble if finding.kind == "correction" else ""
        )
    return Drafted(drafter.saved, repeated)


def draft_finding(
    repo: Repo,
    drafter: "Drafter",
    finding: Finding,
    source: str,
    trouble: str = "",
    *,
    dry_run: bool = False,
) -> None:
    """Draft the finding's statement, if it has one."""
    if not finding.statement:
        return
    lesson = _lesson(finding, source, trouble)
    if lesson.rules:
        from reflectgit.agent.rule_drafts import offer

        offer(repo, drafter, lesson, dry_run=dry_run)
    else:
        drafter.offer(lesson)


def _lesson(finding: Finding, source: str, trouble: str = "") -> Lesson:
    from reflectgit.lesson.titles import title_and_body

    title, rest = title_and_body(finding.statement)
    instruction = finding.instruction
    body = "\n\n".join(filter(None, (rest, instruction.detail if instruction else "", trouble)))
    lesson = Lesson("", title, body, _TYPES[finding.kind], source=source)
    return instruction.added_to(lesson) if instruction else lesson
