"""What the learning reports share."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from reflectgit.base.console import BOLD, DIM, GREEN, RED, YELLOW, Line, Styled
from reflectgit.base.json_text import Json
from reflectgit.base.text import clip
from reflectgit.learning.curation.proposals import Proposal
from reflectgit.learning.model import Episode, Goal
from reflectgit.learning.predictions import scoring
from reflectgit.lesson.model import Lesson
from reflectgit.records.model import UNKNOWN

NO_RESULTS = (
    "No results yet. They come from two places:",
    '  git reflect predict "CLAIM" --confidence 0.7   and later `resolve ID --outcome confirmed`',
    "  a commit with a `Confidence: 0.7` line or a self-report, which git history resolves",
)
_DIGITS = 6


def data(value: Any) -> Any:
    """Records as JSON objects, at any depth."""
    if isinstance(value, Episode):
        return data(_episode_json(value))
    if isinstance(value, Proposal):
        return data(
            {
                **value._asdict(),
                "kind": value.kind,
                "reason": value.reason,
                "other": value.other or None,
            }
        )
    if isinstance(value, Lesson):
        return {"id": value.id, "title": value.title, "type": value.type}
    if hasattr(value, "_asdict") or isinstance(value, Mapping):
        fields = value if isinstance(value, Mapping) else value._asdict()
        return {key: data(item) for key, item in fields.items()}
    if isinstance(value, list | tuple):
        return list(map(data, value))
    return round(value, _DIGITS) if isinstance(value, float) else value


def _episode_json(episode: Episode) -> Json:
    return {
        **episode.hypothesis._asdict(),
        **episode.resolution._asdict(),
        "commit": episode.commit or None,
        "surprise": scoring.surprise(episode),
        "process": scoring.process(episode),
        "violation": episode.wrong,
        "reflection": scoring.reflection_due(episode),
    }


def name_of(episode: Episode) -> str:
    """What `resolve` takes."""
    return episode.commit[:10] or episode.hypothesis.id


def biased(agent: str, bias: str) -> str:
    return (
        f"self-reports with no agent's name are {bias}"
        if agent == UNKNOWN
        else f"{agent} is {bias}"
    )


def episode_row(episode: Episode) -> Line:
    claim, said = episode.hypothesis, episode.resolution
    state = f"due {claim.due}" if said.outcome == "open" and claim.due else said.outcome
    return (
        Styled(name_of(episode), YELLOW),
        f"  {claim.confidence:.2f}  ",
        Styled(state, RED if episode.wrong else GREEN if episode.right else DIM),
        f"  {clip(claim.claim, 100)}",
        Styled(f"  ({claim.category}{', inferred' if said.inferred else ''})", DIM),
    )


def section(title: str, lines: Iterable[Line], most: int | None = None) -> Iterator[Line]:
    """Nothing at all, if there are no lines."""
    listed = list(lines)
    if listed:
        yield from ("", [Styled(title, BOLD)])
        yield from (
            ("  ", line) if isinstance(line, str) else ("  ", *line) for line in listed[:most]
        )
        if rest := listed[len(listed[:most]) :]:
            yield [Styled(f"  and {len(rest):,} more", DIM)]


def joined(*parts: Iterable[Line]) -> list[Line]:
    """Sections, less the blank line above the first."""
    lines = [line for part in parts for line in part]
    return lines[1:] if lines[:1] == [""] else lines


def written(drafts: Iterable[Lesson], goals: Iterable[Goal], dry_run: bool) -> Iterator[Line]:
    for lesson in drafts:
        yield (
            "Would draft " if dry_run else "Drafted ",
            Styled(lesson.id, YELLOW),
            f"  {lesson.title}",
        )
    for goal in goals:
        yield "Would open " if dry_run else "Opened ", Styled(goal.id, YELLOW), f"  {goal.title}"
