"""The whole loop, in order."""

from typing import NamedTuple

from reflectgit.base import dates
from reflectgit.base.json_text import Json
from reflectgit.learning import scoring, unstated
from reflectgit.learning.curation import lint, proposals
from reflectgit.learning.curation.lint import Remark
from reflectgit.learning.curation.proposals import Proposal
from reflectgit.learning.curation.rules import Kind
from reflectgit.learning.model import Episode, Execution, Goal, ReflectionType
from reflectgit.learning.outcomes.areas import TrackRecord
from reflectgit.learning.patterns import debrief, gather, goals
from reflectgit.learning.patterns.corrections import Correction
from reflectgit.learning.patterns.signatures import workflow_drafts
from reflectgit.learning.predictions import batch, calibration, experiments, pacing, replay
from reflectgit.learning.predictions.batch import Batch
from reflectgit.learning.predictions.calibration import Bias, Score
from reflectgit.learning.predictions.experiments import Experiment, all_pass
from reflectgit.learning.writer import Writer
from reflectgit.lesson.model import Lesson
from reflectgit.store import events

# The steps of `run`, as the report names them.
MODES = (
    *("micro batch", "executions", "goals", "hypotheses", "patterns", "calibration", "curation"),
    *("weaknesses", "replay", "lint"),
)
# These rest on facts that a reviewer can check in the diff. The rest need somebody's opinion.
_MECHANICAL: tuple[Kind, ...] = ("superseded", "gone", "duplicate", "old-records")
_OWED_DAYS = 30


class Cycle(NamedTuple):
    batch: Batch
    recurrences: list[Execution]
    stalled: list[goals.AdvisedGoal]
    unreflected: list[Episode]
    expired: list[Episode]
    patterns: gather.Patterns
    calibration: Score
    biased_agents: dict[str, Bias]
    proposals: list[Proposal]
    applied: list[Proposal]
    replay: list[Episode]
    lint: list[Remark]
    experiments: list[Experiment]
    drafts: list[Lesson]
    goals: list[Goal]
    depth: dict[ReflectionType, pacing.Depth]
    cadence_days: float | None
    history: TrackRecord
    corrections: list[Correction]
    is_idle: bool  # there was nothing yet to learn from

    @property
    def artifacts(self) -> int:
        return len(self.drafts) + len(self.goals) + len(self.applied)

    @property
    def has_news(self) -> bool:
        return any((self.artifacts, self.proposals, self.stalled, self.unreflected, self.expired))


def run(writer: Writer) -> Cycle:
    evidence = writer.evidence
    replay.draft_reverts(writer)
    micro = batch.reflect(writer)
    recurrences = debrief.recurrences(writer)
    stalled = [goal for goal in goals.goals_with_advice(evidence) if goal.suggestion]
    since = dates.timestamp(evidence.now - _OWED_DAYS * dates.DAY)
    lately = [episode for episode in evidence.predictions if episode.resolution.resolved >= since]
    patterns, tested = gather.gather(evidence), experiments.run(evidence)
    if all_pass(tested):
        for lesson in workflow_drafts(patterns.signatures, patterns.strategies):
            writer.draft(lesson)
    curation = proposals.propose(evidence, local=not writer.unattended)
    kinds = _MECHANICAL if writer.unattended else ()
    applied = proposals.pick(evidence.library, curation, (), kinds)
    goals.open_for(writer, patterns.weaknesses)
    to_replay = replay.to_replay(evidence)
    remarks = lint.remarks(evidence, curation.stats)
    proposals.apply(writer, applied)
    runs = [event.timestamp for event in evidence.events_of("cycle")]
    shares = pacing.helpful_shares(evidence)
    history, repeated = unstated.gather(evidence, local=not writer.unattended)
    waiting = [p for p in (*curation.proposals, *curation.attention) if p not in applied]
    if writer.unattended:  # it cannot see the recalls that keep such a lesson alive
        waiting = [proposal for proposal in waiting if proposal.kind != "expired"]
    stored = (evidence.episodes, evidence.library.entries, evidence.goals, evidence.events)
    found = (writer.drafts, writer.goals, curation.proposals, history.failed, repeated)
    cycle = Cycle(
        batch=micro,
        recurrences=recurrences,
        stalled=stalled,
        unreflected=scoring.unreflected(lately),
        expired=[episode for episode in lately if episode.overdue],
        patterns=patterns,
        calibration=calibration.score(evidence.episodes),
        biased_agents=calibration.biased_agents(evidence.episodes),
        proposals=waiting,
        applied=applied,
        replay=to_replay,
        lint=remarks,
        experiments=tested,
        drafts=writer.drafts,
        goals=writer.goals,
        depth={kind: pacing.depth(share) for kind, share in shares.items()},
        cadence_days=pacing.cadence_days([*runs, dates.timestamp(evidence.now)]),
        history=history,
        corrections=repeated,
        is_idle=not any((*stored, *found)),
    )
    writer.mark("replay", "results", to_replay)
    if not cycle.is_idle:
        details: Json = {
            "artifacts": cycle.artifacts,
            "modes": len(MODES),
            "weaknesses": [weakness.id for weakness in patterns.weaknesses],
            "proposed": [lesson.id for lesson in cycle.drafts if writer.unattended],
        }
        writer.event(events.new("cycle", "store", "reflectgit", **details))
    return cycle
