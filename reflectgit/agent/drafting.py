"""Draft lessons from what was found in a conversation."""

from collections.abc import Sequence

from reflectgit.agent import rule_drafts
from reflectgit.agent.findings import Finding
from reflectgit.authoring.drafts import Drafter
from reflectgit.base.text import jaccard
from reflectgit.git.repo import Repo
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.model import Lesson, LessonType
from reflectgit.lesson.titles import title_and_body
from reflectgit.search import similarity, terms
from reflectgit.store import counts

_TYPES: dict[str, LessonType] = {
    "correction": "correction",
    "rule": "preference",
}


def draft_from_prompt(repo: Repo, findings: Sequence[Finding], source: str) -> list[Lesson]:
    """Draft a prompt's statements, and count the lessons that they say once more.

    A draft that gets its first rules counts as new.
    """
    drafter = Drafter(repo)
    repeated = _repeated_by([_lesson(each, source) for each in findings], drafter.library.served)
    for finding in findings:
        draft_finding(repo, drafter, finding, source)
    counts.add(repo, "repeated", repeated)
    return drafter.saved


def draft_finding(
    repo: Repo,
    drafter: Drafter,
    finding: Finding,
    source: str,
    *,
    dry_run: bool = False,
) -> None:
    """Draft the finding's statement, if it has one."""
    if not finding.statement:
        return
    lesson = _lesson(finding, source)
    if lesson.rules:
        rule_drafts.offer(repo, drafter, lesson, dry_run=dry_run)
    else:
        drafter.offer(lesson)


def source_of(client: str, session: str) -> str:
    """Name a conversation, as the `source` of a lesson that came from it."""
    return f"{client} session {session[:8]}"


def _lesson(finding: Finding, source: str) -> Lesson:
    title, rest = title_and_body(finding.statement)
    instruction = finding.instruction
    body = "\n\n".join(filter(None, (rest, instruction.detail if instruction else "")))
    lesson = Lesson("", title, body, _TYPES[finding.kind], source=source)
    return instruction.added_to(lesson) if instruction else lesson


def _repeated_by(said: Sequence[Lesson], served: Sequence[Entry]) -> list[str]:
    """List the ids of the lessons that have one of these rules, or nearly one of these titles."""
    rules = {rule for lesson in said for rule in lesson.rules}
    statements = [_statement(lesson.title) for lesson in said]
    # A stem's first letters are enough to pass over most of a large store.
    starts = [{term[:3] for term in statement.title} for statement in statements]
    repeated = []
    for entry in served:
        title = entry.lesson.title
        lower = title.lower()
        alike = [
            statement
            for statement, each in zip(statements, starts, strict=True)
            if 2 * sum(start in lower for start in each) > len(each)
        ]
        has_rule = entry.has_rules and not rules.isdisjoint(entry.lesson.rules)
        if has_rule or any(_says_the_same(statement, _statement(title)) for statement in alike):
            repeated.append(entry.id)
    return repeated


def _statement(title: str) -> similarity.Statement:
    plain = similarity.without_polarity(title).replace("instead of", "").replace("rather than", "")
    return similarity.statement(title, frozenset(terms.of_text(plain)), frozenset())


def _says_the_same(one: similarity.Statement, other: similarity.Statement) -> bool:
    return jaccard(one.title, other.title) >= similarity.NEAR and not one.opposes(other)
