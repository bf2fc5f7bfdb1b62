"""What a cycle learned, and what awaits judgment."""

from collections.abc import Iterator

from reflectgit.base.console import DIM, Line, Styled, plain
from reflectgit.base.json_text import Json
from reflectgit.base.markdown_text import markdown_text
from reflectgit.base.text import plural
from reflectgit.learning.curation import view as upkeep
from reflectgit.learning.cycle import MODES, Cycle
from reflectgit.learning.patterns import view as patterns
from reflectgit.learning.predictions import calibration_view, experiments_view
from reflectgit.learning.predictions.experiment_rules import all_pass
from reflectgit.learning.view import biased, data, episode_row, joined, section, written

_SHOWN = 5
_WRITTEN = 40


def to_json(cycle: Cycle) -> Json:
    totals = {
        "modes": MODES,
        "yield": cycle.artifacts / len(MODES),
        "automation": all_pass(cycle.experiments),
    }
    found: Json = data({**cycle._asdict(), **totals})
    return found


def lines(cycle: Cycle, dry_run: bool) -> list[Line]:
    parts = (section(title, items, _SHOWN) for title, items in _sections(cycle, dry_run))
    return joined(*parts, ["", *([Styled(line, DIM)] for line in _footer(cycle))])


def markdown(cycle: Cycle, dry_run: bool) -> str:
    parts = ["# Learning cycle"]
    for title, items in _sections(cycle, dry_run):
        bullets = [f"- {markdown_text(' '.join(plain(item).split()))}" for item in items[:_WRITTEN]]
        rest = [f"- and {len(items) - _WRITTEN:,} more"] if len(items) > _WRITTEN else []
        parts += [f"## {title}", "\n".join(bullets + rest)] if items else []
    return "\n\n".join((*parts, *_footer(cycle))) + "\n"


def _sections(cycle: Cycle, dry_run: bool) -> Iterator[tuple[str, list[Line]]]:
    learned: list[Line] = (
        [calibration_view.summary(cycle.calibration)] if cycle.calibration.n else []
    )
    learned += [biased(agent, bias) for agent, bias in cycle.biased_agents.items()]
    if batch := cycle.batch.episodes:
        learned += [
            f"{sum(e.right for e in batch)} of {plural(len(batch), 'micro prediction')} held"
        ]
    yield "Learned", learned
    yield "Weaknesses", list(map(patterns.weakness, cycle.patterns.weaknesses))
    yield "New", list(written(cycle.drafts, cycle.goals, dry_run))
    yield "Would curate" if dry_run else "Curated", list(map(upkeep.proposal, cycle.applied))
    yield (
        "Proposals to pick from: `git reflect curate`",
        list(map(upkeep.proposal, cycle.proposals)),
    )
    stalled: list[Line] = [
        f"{g.goal.id}  {g.goal.title}  ({g.suggestion}? {g.because})" for g in cycle.stalled
    ]
    yield "Stalled goals: `git reflect goals`", stalled
    yield "Past due: `git reflect resolve ID --outcome O`", list(map(episode_row, cycle.expired))
    yield (
        "Owed a reflection: `git reflect resolve ID -m TEXT`",
        list(map(episode_row, cycle.unreflected)),
    )
    yield "Worth another look", [episode_row(episode) for episode in cycle.replay if episode.wrong]
    yield "Lint: `git reflect curate`", list(map(upkeep.remark, cycle.lint))


def _footer(cycle: Cycle) -> Iterator[str]:
    gap = cycle.cadence_days
    cadence = "First cycle" if gap is None else f"Cadence: {gap:.1f} days"
    unusual = [
        f"{depth.name} for {kind}"
        for kind, depth in cycle.depth.items()
        if depth.name != "standard"
    ]
    yield (
        f"{cadence}. Yield: {plural(cycle.artifacts, 'artifact')} from {len(MODES)} modes. "
        f"Suggested depth: {', '.join(unusual) or 'standard'}."
    )
    yield experiments_view.gate(cycle.experiments)
