"""Run the whole loop in order, and report what it learned and what awaits judgment."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from reflectgit.base import dates
from reflectgit.base.console import DIM, Line, Styled, plain
from reflectgit.base.json_text import Json
from reflectgit.base.text import markdown_text, one_line, plural
from reflectgit.learning import calibration, experiments, goals, track_record
from reflectgit.learning.calibration import Bias, Score
from reflectgit.learning.curation import Proposal, apply, pick, proposal_row, propose
from reflectgit.learning.debrief import Depth, helpful_shares, recurring_mistakes, suggested_depth
from reflectgit.learning.display import biased, data, episode_row, joined, section, written
from reflectgit.learning.experiments import Experiment, all_pass
from reflectgit.learning.lesson_health import Kind, Remark, lint, remark_rows
from reflectgit.learning.model import Episode, Execution, Goal, ReflectionType, unreflected
from reflectgit.learning.patterns import Patterns, find_patterns, weakness_row, workflow_drafts
from reflectgit.learning.predictions import Batch, reflect_on_batch, to_replay
from reflectgit.learning.writer import Writer, draft_reverts
from reflectgit.lesson.model import Lesson
from reflectgit.store import events

# The steps of `run`, as the report names them.
_MODES = (
    *("micro batch", "executions", "goals", "hypotheses", "patterns", "calibration", "curation"),
    *("weaknesses", "replay", "lint"),
)
# These rest on facts that a reviewer can check in the diff. The rest need somebody's opinion.
_MECHANICAL: tuple[Kind, ...] = ("superseded", "lapsed", "gone", "duplicate", "old-records")
_OWED_DAYS = 30

_SHOWN = 5
_WRITTEN = 40


class Cycle(NamedTuple):
    batch: Batch
    recurrences: list[Execution]
    stalled: list[goals.AdvisedGoal]
    unreflected: list[Episode]
    expired: list[Episode]
    patterns: Patterns
    calibration: Score
    biased_agents: dict[str, Bias]
    proposals: list[Proposal]
    applied: list[Proposal]
    replay: list[Episode]
    lint: list[Remark]
    experiments: list[Experiment]
    drafts: list[Lesson]
    goals: list[Goal]
    depth: dict[ReflectionType, Depth]
    cadence_days: float | None
    history: track_record.Failures
    corrections: list[track_record.Correction]
    is_idle: bool  # there was nothing yet to learn from

    @property
    def artifacts(self) -> int:
        return len(self.drafts) + len(self.goals) + len(self.applied)

    @property
    def has_news(self) -> bool:
        return any((self.artifacts, self.proposals, self.stalled, self.unreflected, self.expired))


def run(writer: Writer) -> Cycle:
    evidence = writer.evidence
    draft_reverts(writer)
    micro = reflect_on_batch(writer)
    recurrences = recurring_mistakes(writer)
    stalled = [goal for goal in goals.goals_with_advice(evidence) if goal.suggestion]
    since = dates.timestamp(evidence.now - _OWED_DAYS * dates.DAY)
    lately = [episode for episode in evidence.predictions if episode.resolution.resolved >= since]
    patterns, tested = find_patterns(evidence), experiments.run(evidence)
    if all_pass(tested):
        for lesson in workflow_drafts(patterns.signatures, patterns.strategies):
            writer.draft(lesson)
    curation = propose(evidence, local=not writer.unattended)
    kinds = _MECHANICAL if writer.unattended else ()
    applied = pick(evidence.library, curation, (), kinds)
    goals.open_for(writer, patterns.weaknesses)
    replay = to_replay(evidence)
    remarks = lint(evidence, curation.stats)
    apply(writer, applied)
    runs = [event.timestamp for event in evidence.events_of("cycle")]
    shares = helpful_shares(evidence)
    history, repeated = track_record.read_track_record(evidence, local=not writer.unattended)
    waiting = [p for p in (*curation.proposals, *curation.attention) if p not in applied]
    if writer.unattended:  # it cannot see the recalls that keep such a lesson alive
        waiting = [proposal for proposal in waiting if proposal.kind != "expired"]
    stored = (evidence.episodes, evidence.library.entries, evidence.goals, evidence.events)
    found = (writer.drafts, writer.goals, curation.proposals, history.failed, repeated)
    cycle = Cycle(
        batch=micro,
        recurrences=recurrences,
        stalled=stalled,
        unreflected=unreflected(lately),
        expired=[episode for episode in lately if episode.overdue],
        patterns=patterns,
        calibration=calibration.score(evidence.episodes),
        biased_agents=calibration.biased_agents(evidence.episodes),
        proposals=waiting,
        applied=applied,
        replay=replay,
        lint=remarks,
        experiments=tested,
        drafts=writer.drafts,
        goals=writer.goals,
        depth={kind: suggested_depth(share) for kind, share in shares.items()},
        cadence_days=cadence_days([*runs, dates.timestamp(evidence.now)]),
        history=history,
        corrections=repeated,
        is_idle=not any((*stored, *found)),
    )
    writer.mark("replay", "results", replay)
    if not cycle.is_idle:
        details: Json = {
            "artifacts": cycle.artifacts,
            "modes": len(_MODES),
            "weaknesses": [weakness.id for weakness in patterns.weaknesses],
            "proposed": [lesson.id for lesson in cycle.drafts if writer.unattended],
        }
        writer.event(events.new("cycle", "store", "reflectgit", **details))
    return cycle


def cadence_days(timestamps: Sequence[str]) -> float | None:
    """Return the mean gap between runs."""
    times = sorted(filter(None, map(dates.seconds_of, timestamps)))
    return (times[-1] - times[0]) / dates.DAY / (len(times) - 1) if len(times) > 1 else None


def to_json(cycle: Cycle) -> Json:
    totals = {"modes": _MODES, "yield": cycle.artifacts / len(_MODES)}
    return {**data(cycle), **data(totals), "automation": all_pass(cycle.experiments)}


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
        track_record.FAILURES_TITLE: track_record.failure_rows(cycle.history),
        track_record.CORRECTIONS_TITLE: map(track_record.correction_row, cycle.corrections),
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


def _learned(cycle: Cycle) -> Iterator[str]:
    if cycle.calibration.n:
        yield calibration.summary(cycle.calibration)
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
