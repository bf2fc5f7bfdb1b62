"""Put this repository's data to the three experiments."""

from reflectgit.base import dates
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.outcomes.changes import JudgedChange
from reflectgit.learning.outcomes.messages import WINDOW_DAYS
from reflectgit.learning.predictions import experiment_rules
from reflectgit.learning.predictions.experiment_rules import Experiment
from reflectgit.learning.predictions.scoring import CONFIDENT
from reflectgit.search import terms

_SHARED_WORDS = 2


def run(ledger: Evidence) -> list[Experiment]:
    window = WINDOW_DAYS * dates.DAY
    observed = [change for change in ledger.changes if change.records or change.report]
    failures = [change for change in observed if change.resolution.outcome == "corrected"]
    matured = [change for change in ledger.changes if change.commit.landed + window <= ledger.now]
    return [
        experiment_rules.p1(ledger.episodes),
        experiment_rules.p2(
            [_was_foreseen(each) and not each.risk.needs_review for each in failures]
        ),
        experiment_rules.p3([_shows_outcome(change, window) for change in matured]),
    ]


def _was_foreseen(change: JudgedChange) -> bool:
    """Its author was in doubt, or named what the fix then spoke of."""
    if not (report := change.report):
        return False
    if report.confidence is not None and report.confidence < CONFIDENT:
        return True
    feared = set(
        terms.of_text(f"{report.most_likely_wrong or ''} {report.known_not_in_diff or ''}")
    )
    # A revert repeats the change's own subject, which foresaw nothing.
    messages = (each.by.message.replace(change.commit.subject, "") for each in change.outcomes)
    happened = terms.of_text(
        " ".join((*messages, "" if change.outcomes else change.resolution.actual))
    )
    return bool(feared) and len(feared.intersection(happened)) >= min(_SHARED_WORDS, len(feared))


def _shows_outcome(change: JudgedChange, window: int) -> bool:
    stated = None if change.resolution.inferred else dates.seconds_of(change.resolution.resolved)
    in_time = stated is not None and stated <= change.commit.landed + window
    return in_time or any(outcome.is_prompt for outcome in change.outcomes)
