"""What can be learned with no stated confidence: from the history, and from this clone's tally."""

from typing import NamedTuple

from reflectgit.learning.evidence import Evidence
from reflectgit.learning.outcomes.areas import TrackRecord, track_record
from reflectgit.learning.patterns.corrections import Correction, recurring


class Unstated(NamedTuple):
    history: TrackRecord
    corrections: list[Correction]


def gather(evidence: Evidence, *, local: bool = True) -> Unstated:
    """Gather both. Unless `local`, the tally is left out, since it is private."""
    history = track_record(evidence.results, evidence.roles, evidence.with_verdicts)
    return Unstated(history, recurring(evidence) if local else [])
