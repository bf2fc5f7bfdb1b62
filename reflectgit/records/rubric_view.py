"""The self-review: its questions, and its result."""

from collections.abc import Iterator

from reflectgit.base.console import BOLD, Line, Styled
from reflectgit.base.json_text import Json
from reflectgit.base.text import plural
from reflectgit.records import rubric
from reflectgit.records.model import Rubric
from reflectgit.records.rubric_evidence import Evidence


def form_json(evidence: Evidence, counts: tuple[int, int]) -> Json:
    revising = evidence.earlier is not None and not evidence.earlier.complete
    return {
        "scale": evidence.scale,
        "revising": revising,
        "revision_rounds": rubric.SCALES[evidence.scale].revisions,
        "dimensions": {
            n: rubric.DIMENSIONS[n] for n in rubric.owed(evidence.scale, evidence.earlier)
        },
        "triggers": evidence.triggers,
        "questions": list(rubric.QUESTIONS) if evidence.triggers and not revising else [],
        "adversarial": {"fired": counts[0], "caught": counts[1]},
        "evidence": {
            "decisions": [{"id": e.id, "title": e.lesson.title} for e in evidence.decisions],
            "guardrails": [{"id": e.id, "title": e.lesson.title} for e in evidence.guardrails],
            "decision_files": evidence.decision_files,
            "missing_paths": evidence.missing_paths,
        },
    }


def form(asked: Json) -> Iterator[Line]:
    rounds = plural(asked["revision_rounds"], "revision round")
    yield [Styled(f"Self-review of a {asked['scale']} change ({rounds})", BOLD)]
    yield from (f"  {name}: {question}" for name, question in asked["dimensions"].items())
    if asked["questions"]:
        fired, caught = asked["adversarial"].values()
        history = f"asked {fired} times here, caught something in {caught}"
        triggers = ", ".join(asked["triggers"])
        yield [Styled(f"Adversarial questions, for: {triggers} ({history})", BOLD)]
        yield from (f"  {n}. {question}" for n, question in enumerate(asked["questions"], 1))
    titles = ("Decisions", "Guardrails", "Also read", "Named in new lines, but missing")
    for title, items in zip(titles, asked["evidence"].values(), strict=True):
        if items:
            yield [Styled(title, BOLD)]
        for item in items:
            yield f"  {item}" if isinstance(item, str) else f"  {item['id']}  {item['title']}"
    answers = ", one --answer for each question" if asked["questions"] else ""
    yield f"Answer with `git reflect assess --pass NAME=NOTE` or `--fail NAME=NOTE`{answers}."


def block(result: Rubric) -> Iterator[Line]:
    yield "## Self-reflection"
    for name, mark in result.marks.items():
        yield f"- {name}: {'pass' if mark.passed else 'fail'}. {mark.note}"
    for answer in result.adversarial:
        yield f"- {answer.question} {answer.answer}{' (caught something)' if answer.caught else ''}"
    yield f"- Revisions made: {'; '.join(result.revisions) or 'none'}"
    if result.complete:
        yield from (f"- Open risk: {failure}" for failure in result.failures)
    else:
        yield from ("", f"Fix only what failed, then assess it again: {', '.join(result.failed)}.")
