"""The drafts and goals that the loop words by itself."""

from reflectgit.base import ids
from reflectgit.base.text import clip, one_line
from reflectgit.learning.model import GENERAL, Episode, Execution, Goal, ReflectionType
from reflectgit.lesson.model import Lesson

_TITLE_CHARS = 160


def of_episode(episode: Episode, source: ReflectionType, lesson: str = "") -> Lesson:
    claim, resolution = episode.hypothesis, episode.resolution
    lines = {
        "Expected": f"{claim.claim} (confidence {claim.confidence:g})",
        "Actual": resolution.actual or ("it held" if episode.right else "it did not hold"),
        "Cause": resolution.cause.replace("-", " "),
        "When": "; ".join(claim.conditions),
        "Consequence": resolution.consequence,
    }
    verdict = "Held against expectation" if episode.right else "Not so"
    return Lesson(
        id=ids.id_of_text(f"hypothesis {claim.id} {resolution.outcome}"),
        title=_title(lesson or f"{verdict}: {claim.claim}"),
        body=_labelled(lines),
        type="fact" if episode.right else "correction",
        tags=_tags(claim.category),
        source=f"{source} {claim.id}",
    )


def of_execution(execution: Execution) -> Lesson:
    lines = {
        "Task": execution.summary,
        "Mistake": execution.mistake,
        "Surprise": execution.surprise,
    }
    title = _title(execution.lesson or execution.mistake or execution.surprise)
    return Lesson(
        id=ids.id_of_text(title),
        title=title,
        body=_labelled(lines),
        type="correction" if execution.mistake else "fact",
        tags=_tags(execution.category),
        source=f"execution {execution.id}",
    )


def category_goal(category: str) -> Goal:
    """Word a goal with no date or count, so that two branches that open it merge cleanly."""
    body = (
        f"Claims about {category} went wrong repeatedly. Find out why, and save it as a lesson or a "
        "guardrail.\n\n`git reflect goals` shows the evidence."
    )
    title = _title(f"Investigate: repeated misses in {category}")
    return Goal(ids.id_of_text(f"goal {category}"), title, category, body=body)


def mistake_goal(first: Execution) -> Goal:
    body = "The same mistake was made twice. Find a lesson or a guardrail that prevents it."
    title = _title(f"Investigate: {first.mistake}")
    return Goal(ids.id_of_text(f"goal {first.mistake}"), title, first.category, body=body)


def _labelled(lines: dict[str, str]) -> str:
    return "\n".join(f"- {label}: {one_line(text)}" for label, text in lines.items() if text)


def _title(text: str) -> str:
    return clip(one_line(text), _TITLE_CHARS)


def _tags(category: str) -> tuple[str, ...]:
    return () if category == GENERAL else (category,)


def workflow(id_: str, title: str, where: str, record: str, *steps: str) -> Lesson:
    numbered = "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
    body = f"Use this when the work is about {where}. So far {record}.\n\n{numbered}"
    tags = _tags(where.partition(",")[0])
    return Lesson(id_, _title(title), body, "workflow", tags, source=f"pattern {id_}")
