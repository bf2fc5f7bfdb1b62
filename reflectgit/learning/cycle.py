"""Run the whole loop in order, and report what it learned and what awaits judgment."""

from collections.abc import Iterable, Iterator, Sequence

from reflectgit.base import Json, dates, one_line, plural
from reflectgit.base.console import DIM, Line, Styled, plain
from reflectgit.base.text import markdown_text
from reflectgit.learning import calibration, experiments, goals, predictions, track_record
from reflectgit.learning.curation import apply, pick, proposal_row, propose
from reflectgit.learning.debrief import Depth, helpful_shares, recurring_mistakes
from reflectgit.learning.display import biased, episode_row, joined, section, written
from reflectgit.learning.lesson_health import Kind, lint, remark_rows
from reflectgit.learning.model import unreflected
from reflectgit.learning.patterns import Patterns, Weakness
from reflectgit.learning.writer import Writer, draft_reverts
from reflectgit.store import events

# The steps of a cycle, as the report names them.
_MODES = (
    *("micro batch", "executions", "goals", "hypotheses", "patterns", "calibration", "curation"),
    *("weaknesses", "replay", "lint"),
)
# These rest on facts that a reviewer can check in the diff. The rest need somebody's opinion.
_MECHANICAL: tuple[Kind, ...] = ("superseded", "lapsed", "gone", "duplicate", "old-records")
_OWED_DAYS = 30

_SHOWN = 5
_WRITTEN = 40


class Cycle:
    """One run of the loop, step by step. Each attribute is a key of its JSON."""

    def __init__(self, writer: Writer) -> None:
        evidence, local = writer.evidence, not writer.unattended
        draft_reverts(writer)
        self.batch = predictions.reflect_on_batch(writer)
        self.recurrences = recurring_mistakes(writer)
        self.stalled = [goal for goal in goals.goals_with_advice(evidence) if goal.suggestion]
        since = dates.timestamp(evidence.now - _OWED_DAYS * dates.DAY)
        lately = [e for e in evidence.predictions if e.resolution.resolved >= since]
        self.unreflected = unreflected(lately)
        self.expired = [episode for episode in lately if episode.overdue]
        self.patterns = Patterns(evidence)
        self.calibration = calibration.Score(evidence.episodes)
        self.biased_agents = calibration.biased_agents(evidence.episodes)
        curation = propose(evidence, local=local)
        applied = pick(evidence.library, curation, (), () if local else _MECHANICAL)
        waiting = (p for p in (*curation.proposals, *curation.attention) if p not in applied)
        # An unattended run cannot see the recalls that keep an expired lesson alive.
        self.proposals = [p for p in waiting if local or p.kind != "expired"]
        self.applied = applied
        self.replay = predictions.to_replay(evidence)
        self.lint = lint(evidence, curation.stats)
        self.experiments = experiments.run(evidence)
        self.drafts, self.goals = writer.drafts, writer.goals
        self.depth = {kind: Depth(share) for kind, share in helpful_shares(evidence).items()}
        runs = [event.timestamp for event in evidence.events_of("cycle")]
        self.cadence_days = cadence_days([*runs, dates.timestamp(evidence.now)])
        self.history = track_record.Failures(evidence)
        self.corrections = track_record.corrections(evidence) if local else []

        if experiments.all_pass(self.experiments):
            for lesson in self.patterns.workflow_drafts():
                writer.draft(lesson)
        goals.open_for(writer, self.patterns.weaknesses)
        apply(writer, applied)
        writer.mark("replay", "results", self.replay)
        stored = (evidence.episodes, evidence.library.entries, evidence.goals, evidence.events)
        found = (self.drafts, self.goals, curation.proposals, self.history.failed, self.corrections)
        self.is_idle = not any((*stored, *found))  # there was nothing yet to learn from
        if not self.is_idle:
            details: Json = {
                "artifacts": self.artifacts,
                "modes": len(_MODES),
                "weaknesses": [weakness.id for weakness in self.patterns.weaknesses],
                "proposed": [lesson.id for lesson in self.drafts if writer.unattended],
            }
            writer.event(events.new("cycle", "store", "reflectgit", **details))

    @property
    def artifacts(self) -> int:
        return len(self.drafts) + len(self.goals) + len(self.applied)

    @property
    def has_news(self) -> bool:
        return any((self.artifacts, self.proposals, self.stalled, self.unreflected, self.expired))

    def to_json(self) -> Json:
        totals = {"modes": _MODES, "yield": self.artifacts / len(_MODES)}
        return vars(self) | totals | {"automation": experiments.all_pass(self.experiments)}


def cadence_days(timestamps: Sequence[str]) -> float | None:
    """Return the mean gap between runs."""
    times = sorted(filter(None, map(dates.seconds_of, timestamps)))
    return (times[-1] - times[0]) / dates.DAY / (len(times) - 1) if len(times) > 1 else None


def lines(cycle: Cycle, dry_run: bool) -> list[Line]:
    parts = [
        section(title, items, None if title == track_record.FAILURES_TITLE else _SHOWN)
        for title, items in _sections(cycle, dry_run).items()
    ]
    body = joined(*parts) or ["Nothing new, and nothing awaits your judgment."]
    return [*body, "", *([Styled(line, DIM)] for line in _footer(cycle))]


def _sections(cycle: Cycle, dry_run: bool) -> dict[str, Iterable[Line]]:
    return {
        "Learned": _learned(cycle),
        track_record.FAILURES_TITLE: cycle.history.rows(),
        track_record.CORRECTIONS_TITLE: map(track_record.correction_row, cycle.corrections),
        "Weaknesses": map(Weakness.row, cycle.patterns.weaknesses),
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


def _learned(cycle: Cycle) -> Iterator[str]:
    if cycle.calibration.n:
        yield str(cycle.calibration)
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
        yield experiments.gate(cycle.experiments)


def markdown(cycle: Cycle, dry_run: bool) -> str:
    parts = ["# Learning cycle"]
    for title, rows in _sections(cycle, dry_run).items():
        items = list(rows)
        bullets = [f"- {markdown_text(one_line(plain(item)))}" for item in items[:_WRITTEN]]
        if len(items) > _WRITTEN:
            bullets.append(f"- and {len(items) - _WRITTEN:,} more")
        if bullets:
            parts += [f"## {title}", "\n".join(bullets)]
    return "\n\n".join((*parts, *_footer(cycle))) + "\n"
