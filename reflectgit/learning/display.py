"""The lines and the JSON that the learning commands share."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from reflectgit.base import clip
from reflectgit.base.console import BOLD, DIM, GREEN, RED, YELLOW, Line, Styled
from reflectgit.learning.model import Episode, Goal
from reflectgit.lesson.model import Lesson
from reflectgit.records.model import UNKNOWN

NO_RESULTS = (
    "No results yet. They come from a stated confidence, in two places:",
    '  git reflect predict "CLAIM" --confidence 0.7   and later `resolve ID --outcome confirmed`',
    "  a commit with a `Confidence: 0.7` line or a self-report, which git history resolves",
)
_DIGITS = 6


def data(value: Any) -> Any:
    """Turn results into JSON values, at any depth. A plain object gives its attributes."""
    if isinstance(value, Lesson):
        return {"id": value.id, "title": value.title, "type": value.type}
    if hasattr(value, "to_json"):
        return data(value.to_json())
    if hasattr(value, "_asdict"):
        return data(value._asdict())
    if isinstance(value, Mapping):
        return {key: data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(data, value))
    if hasattr(value, "__dict__"):
        return data(vars(value))
    return round(value, _DIGITS) if isinstance(value, float) else value


def biased(agent: str, bias: str) -> str:
    subject = "self-reports with no agent's name are" if agent == UNKNOWN else f"{agent} is"
    return f"{subject} {bias}"


def episode_row(episode: Episode) -> Line:
    claim, resolution = episode.prediction, episode.resolution
    state = f"due {claim.due}" if resolution.outcome == "open" and claim.due else resolution.outcome
    return (
        Styled(episode.name, YELLOW),
        f"  {claim.confidence:.2f}  ",
        Styled(state, RED if episode.wrong else GREEN if episode.right else DIM),
        f"  {clip(claim.claim, 100)}",
        Styled(f"  ({claim.category}{', inferred' if resolution.inferred else ''})", DIM),
    )


def section(title: str, lines: Iterable[Line], most: int | None = None) -> Iterator[Line]:
    """Yield a heading with its lines indented, unless there are no lines."""
    listed = list(lines)
    if listed:
        yield from ("", [Styled(title, BOLD)])
    for line in listed[:most]:
        yield ("  ", line) if isinstance(line, str) else ("  ", *line)
    if most is not None and len(listed) > most:
        yield [Styled(f"  and {len(listed) - most:,} more", DIM)]


def joined(*parts: Iterable[Line]) -> list[Line]:
    """Join sections, less the blank line above the first."""
    lines = [line for part in parts for line in part]
    return lines[1:] if lines[:1] == [""] else lines


def written(drafts: Iterable[Lesson], goals: Iterable[Goal], dry_run: bool) -> Iterator[Line]:
    """Yield a line for each new draft and goal."""
    verb = "Would draft " if dry_run else "Drafted "
    for lesson in drafts:
        yield verb, Styled(lesson.id, YELLOW), f"  {clip(lesson.title, 100)}"
    for goal in goals:
        yield "Would open " if dry_run else "Opened ", Styled(goal.id, YELLOW), f"  {goal.title}"
