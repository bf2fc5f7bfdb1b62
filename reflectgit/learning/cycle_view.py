"""What a cycle learned, and what awaits judgment."""

from collections.abc import Iterable, Iterator

from reflectgit.base.console import DIM, Line, Styled, plain
from reflectgit.base.json_text import Json
from reflectgit.base.markdown_text import markdown_text
from reflectgit.base.text import one_line, plural
from reflectgit.learning.curation.view import proposal_row, remark_rows
from reflectgit.learning.cycle import MODES, Cycle
from reflectgit.learning.outcomes import areas_view
from reflectgit.learning.patterns import corrections
from reflectgit.learning.patterns.view import weakness_row
from reflectgit.learning.predictions import calibration_view, experiments_view
from reflectgit.learning.predictions.experiments import all_pass
from reflectgit.learning.view import biased, data, episode_row, joined, section, written

_SHOWN = 5
_WRITTEN = 40


def to_json(cycle: Cycle) -> Json:
    totals = {"modes": MODES, "yield": cycle.artifacts / len(MODES)}
    return {**data(cycle), **data(totals), "automation": all_pass(cycle.experiments)}


def lines(cycle: Cycle, dry_run: bool) -> list[Line]:
    parts = [
        section(title, items, None if title == areas_view.TITLE else _SHOWN)
        for title, items in _sections(cycle, dry_run)
    ]
    body = joined(*parts) or ["Nothing new, and nothing awaits your judgment."]
    return [*body, "", *([Styled(line, DIM)] for line in _footer(cycle))]


def markdown(cycle: Cycle, dry_run: bool) -> str:
    parts = ["# Learning cycle"]
    for title, items in _sections(cycle, dry_run):
        bullets = [f"- {markdown_text(one_line(plain(item)))}" for item in items[:_WRITTEN]]
        if len(items) > _WRITTEN:
            bullets.append(f"- and {len(items) - _WRITTEN:,} more")
        if bullets:
            parts += [f"## {title}", "\n".join(bullets)]
    return "\n\n".join((*parts, *_footer(cycle))) + "\n"


def _sections(cycle: Cycle, dry_run: bool) -> Iterator[tuple[str, list[Line]]]:
    sections: dict[str, Iterable[Line]] = {
        "Learned": _learned(cycle),
        areas_view.TITLE: areas_view.rows(cycle.history),
        corrections.TITLE: map(corrections.row, cycle.corrections),
        "Weaknesses": map(weakness_row, cycle.patterns.weaknesses),
        "New": written(cycle.drafts, cycle.goals, dry_run),
        "Would curate" if dry_run else "Curated": map(proposal_row, cycle.applied),
        "Proposals to pick from: `git reflect curate`": map(proposal_row, cycle.proposals),
        "Stalled goals: `git reflect goals`": (
            f"{g.goal.id}  {g.goal.title}  ({g.suggestion}? {g.because})" for g in cycle.stalled
        ),
        "Past due: `git reflect resolve ID --outcome O`": map(episode_row, cycle.expired),
        "Owed a reflection: `git reflect resolve ID -m TEXT`": map(episode_row, cycle.unreflected),
        "Worth another look": (episode_row(episode) for episode in cycle.replay if episode.wrong),
        "Lint: `git reflect curate`": remark_rows(cycle.lint),
    }
    return ((title, list(items)) for title, items in sections.items())


def _learned(cycle: Cycle) -> Iterator[str]:
    if cycle.calibration.n:
        yield calibration_view.summary(cycle.calibration)
    yield from (biased(agent, bias) for agent, bias in cycle.biased_agents.items())
    if batch := cycle.batch.episodes:
        yield f"{sum(e.right for e in batch)} of {plural(len(batch), 'micro prediction')} held"


def _footer(cycle: Cycle) -> Iterator[str]:
    gap = cycle.cadence_days
    cadence = "First cycle" if gap is None else f"Cadence: {gap:.1f} days"
    unusual = [f"{d.name} for {kind}" for kind, d in cycle.depth.items() if d.name != "standard"]
    depth = f" Suggested depth: {', '.join(unusual)}." if unusual else ""
    yield f"{cadence}. New drafts, goals and applied proposals: {cycle.artifacts:,}.{depth}"
    if cycle.calibration.n:  # until then there is nothing to automate
        yield experiments_view.gate(cycle.experiments)
