"""The self-review: its questions, and its result."""

from collections.abc import Iterator

from reflectgit.base.console import BOLD, Line, Styled
from reflectgit.base.json_text import Json
from reflectgit.base.text import plural
from reflectgit.records import rubric
from reflectgit.records.model import Rubric
from reflectgit.records.rubric_evidence import Evidence


def form_json(found: Evidence, counts: tuple[int, int]) -> Json:
    revising = found.earlier is not None and not found.earlier.complete
    return {
        "scale": found.scale,
        "revising": revising,
        "revision_rounds": rubric.SCALES[found.scale].revisions,
        "dimensions": {n: rubric.DIMENSIONS[n] for n in rubric.owed(found.scale, found.earlier)},
        "triggers": found.triggers,
        "questions": list(rubric.QUESTIONS) if found.triggers and not revising else [],
        "adversarial": {"fired": counts[0], "caught": counts[1]},
        "evidence": {
            "decisions": [{"id": e.id, "title": e.lesson.title} for e in found.decisions],
            "guardrails": [{"id": e.id, "title": e.lesson.title} for e in found.guardrails],
            "decision_files": found.decision_files,
            "missing_paths": found.missing_paths,
        },
    }


def form(asked: Json) -> Iterator[Line]:
    rounds = plural(asked["revision_rounds"], "revision round")
    yield [Styled(f"Self-review of a {asked['scale']} change ({rounds})", BOLD)]
    yield from (f"  {name}: {question}" for name, question in asked["dimensions"].items())
    if asked["questions"]:
        history = "asked {fired} times here, caught something in {caught}".format(
            **asked["adversarial"]
        )
        yield [
            Styled(f"Adversarial questions, for: {', '.join(asked['triggers'])} ({history})", BOLD)
        ]
        yield from (f"  {n}. {question}" for n, question in enumerate(asked["questions"], 1))
    titles = ("Decisions", "Guardrails", "Also read", "Named in new lines, but missing")
    for title, items in zip(titles, asked["evidence"].values(), strict=True):
        if items:
            yield [Styled(title, BOLD)]
            yield from (
                f"  {i if isinstance(i, str) else '{id}  {title}'.format(**i)}" for i in items
            )
    answers = ", one --answer for each question" if asked["questions"] else ""
    yield f"Answer with `git reflect assess --pass NAME=NOTE` or `--fail NAME=NOTE`{answers}."


def block(result: Rubric) -> Iterator[Line]:
    yield "## Self-reflection"
    for name, mark in result.marks.items():
        yield f"- {name}: {'pass' if mark.passed else 'fail'}. {mark.note}"
    for answer in result.adversarial:
        yield f"- {answer.question} {answer.answer}{' (caught something)' * answer.caught}"
    yield f"- Revisions made: {'; '.join(result.revisions) or 'none'}"
    if result.complete:
        yield from (f"- Open risk: {failure}" for failure in result.failures)
    else:
        yield from ("", f"Fix only what failed, then assess it again: {', '.join(result.failed)}.")
