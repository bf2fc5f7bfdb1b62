"""The whole loop, in order."""

from typing import NamedTuple

from reflectgit.base import dates
from reflectgit.learning import draft_text
from reflectgit.learning.curation import lint
from reflectgit.learning.curation import proposals as curate
from reflectgit.learning.curation.lint_rules import Remark
from reflectgit.learning.curation.proposals import Proposal
from reflectgit.learning.model import Episode, Execution, Goal
from reflectgit.learning.patterns import debrief, goals
from reflectgit.learning.patterns import gather as patterns
from reflectgit.learning.predictions import calibration, experiments, pacing, predict, scoring
from reflectgit.learning.predictions import replay as revisit
from reflectgit.learning.predictions.experiment_rules import Experiment, all_pass
from reflectgit.learning.writer import Writer
from reflectgit.lesson.model import Lesson
from reflectgit.store import events

MODES = (
    *("micro batch", "executions", "goals", "hypotheses", "patterns", "calibration", "curation"),
    *("weaknesses", "replay", "lint"),
)
# These rest on facts that a reviewer can check in the diff. The rest need somebody's opinion.
_MECHANICAL = ("superseded", "gone", "duplicate", "old-records")
_OWED_DAYS = 30


class Cycle(NamedTuple):
    batch: scoring.Batch
    recurrences: list[Execution]
    stalled: list[goals.Groomed]
    unreflected: list[Episode]
    expired: list[Episode]
    patterns: patterns.Patterns
    calibration: calibration.Score
    biased_agents: dict[str, str]
    proposals: list[Proposal]
    applied: list[Proposal]
    replay: list[Episode]
    lint: list[Remark]
    experiments: list[Experiment]
    drafts: list[Lesson]
    goals: list[Goal]
    depth: dict[str, pacing.Depth]
    cadence_days: float | None
    is_idle: bool  # there was nothing yet to learn from

    @property
    def artifacts(self) -> int:
        return len(self.drafts) + len(self.goals) + len(self.applied)

    @property
    def has_news(self) -> bool:
        return bool(
            self.artifacts or self.proposals or self.stalled or self.unreflected or self.expired
        )


def run(writer: Writer) -> Cycle:
    ledger = writer.ledger
    revisit.draft_reverts(writer)
    batch = predict.micro_batch(writer)
    recurrences = debrief.recurrences(writer)
    stalled = [each for each in goals.goals_with_advice(ledger) if each.suggestion]
    since = dates.timestamp(ledger.now - _OWED_DAYS * dates.DAY)
    lately = [episode for episode in ledger.predictions if episode.resolution.resolved >= since]
    found, tested = patterns.gather(ledger), experiments.run(ledger)
    if all_pass(tested):
        _draft_workflows(writer, found)
    curation = curate.propose(ledger, local=not writer.unattended)
    applied = curate.pick(ledger.library, curation, (), _MECHANICAL if writer.unattended else ())
    goals.open_for(writer, found.weaknesses)
    replay = revisit.to_replay(ledger)
    remarks = lint.remarks(ledger, curation.vitals)
    curate.apply(writer, applied)
    runs = [event.timestamp for event in ledger.events_of("cycle")]
    cycle = Cycle(
        batch=batch,
        recurrences=recurrences,
        stalled=stalled,
        unreflected=scoring.unreflected(lately),
        expired=[episode for episode in lately if episode.overdue],
        patterns=found,
        calibration=calibration.score(ledger.episodes),
        biased_agents=calibration.biased_agents(ledger.episodes),
        proposals=[p for p in (*curation.proposals, *curation.attention) if p not in applied],
        applied=applied,
        replay=replay,
        lint=remarks,
        experiments=tested,
        drafts=writer.drafts,
        goals=writer.goals,
        depth={kind: pacing.depth(share) for kind, share in revisit.helpful_shares(ledger).items()},
        cadence_days=pacing.cadence_days([*runs, dates.timestamp(ledger.now)]),
        is_idle=not any(
            (
                ledger.episodes,
                ledger.library.entries,
                ledger.goals,
                ledger.events,
                writer.drafts,
                writer.goals,
                curation.proposals,
            )
        ),
    )
    revisit.mark_replayed(writer, replay)
    if not cycle.is_idle:
        _stamp(writer, cycle)
    return cycle


def _draft_workflows(writer: Writer, found: patterns.Patterns) -> None:
    for signature in found.signatures:
        if signature.status == "validated":
            writer.draft(draft_text.of_signature(signature))
    for strategy in found.strategies:
        if strategy.status == "validated" and not strategy.lesson:
            writer.draft(draft_text.of_strategy(strategy))


def _stamp(writer: Writer, cycle: Cycle) -> None:
    details = {
        "artifacts": cycle.artifacts,
        "modes": len(MODES),
        "weaknesses": [weakness.id for weakness in cycle.patterns.weaknesses],
        "proposed": [lesson.id for lesson in cycle.drafts if writer.unattended],
    }
    writer.event(events.new("cycle", "store", "reflectgit", "", **details))
