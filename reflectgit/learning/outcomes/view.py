"""Outcomes beside the self-reports that they settle."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from reflectgit.base import dates
from reflectgit.base.console import DIM, RED, YELLOW, Line, Styled
from reflectgit.base.json_text import Json
from reflectgit.base.text import clip, plural
from reflectgit.learning.outcomes.changes import JudgedChange
from reflectgit.learning.outcomes.doubts import WORDING
from reflectgit.learning.outcomes.find import Outcome
from reflectgit.learning.view import data
from reflectgit.records.model import UNKNOWN

SHOWN = 20


def to_json(
    outcomes: Sequence[Outcome], guesses: Sequence[Outcome], changes: Sequence[JudgedChange]
) -> Json:
    affected = _by_outcome(changes)
    listed = [
        {
            **_pair_json(outcome),
            "overruled": _is_overruled(affected[outcome]),
            "records": [path for change in affected[outcome] for path in change.records],
        }
        for outcome in outcomes
    ]
    return {
        "outcomes": listed,
        "weak_guesses": [{**_pair_json(guess), "doubt": guess.doubt} for guess in guesses],
        "reports": data([change.episode for change in changes if change.episode]),
    }


def _pair_json(outcome: Outcome) -> Json:
    return {
        "commit": outcome.commit.id,
        "kind": outcome.kind,
        "by": outcome.by.id,
        "subject": outcome.commit.subject,
        "by_subject": outcome.by.subject,
        "time": dates.timestamp(outcome.by.time),
        "evidence": outcome.evidence,
        "inferred": True,
    }


def guess_lines(guesses: Sequence[Outcome], most: int) -> Iterator[Line]:
    for guess in guesses[:most]:
        yield from _pair_lines(guess, [WORDING[guess.doubt]] if guess.doubt else [])
    yield from _earlier(guesses[most:])
    yield "None of these counts against anyone." if guesses else "No weak guess."


def _pair_lines(outcome: Outcome, notes: Sequence[str]) -> Iterator[Line]:
    yield Styled(outcome.commit.id[:10], YELLOW), f"  {clip(outcome.commit.subject, 80)}"
    verb = Styled("reverted", RED) if outcome.kind == "revert" else Styled("fixed", YELLOW)
    by = f" by {outcome.by.id[:10]} on {dates.day(outcome.by.time)}: {clip(outcome.by.subject, 60)}"
    perhaps = "perhaps " if outcome.doubt else ""
    yield f"  {perhaps}", verb, by, Styled(f"  ({'; '.join(notes)})", DIM)


def _earlier(rest: Sequence[Outcome]) -> Iterator[Line]:
    if rest:
        yield [Styled(f"and {len(rest):,} earlier: see them with -n or --json", DIM)]


def lines(
    outcomes: Sequence[Outcome], changes: Sequence[JudgedChange], most: int
) -> Iterator[Line]:
    affected = _by_outcome(changes)
    for outcome in outcomes[:most]:
        claims = [c.episode.hypothesis for c in affected[outcome] if c.episode]
        notes = [
            f"{'its author' if c.agent == UNKNOWN else c.agent} said {c.confidence:g}"
            for c in claims
        ]
        overruled = _is_overruled(affected[outcome])
        notes.append("overruled" if overruled else f"inferred from {outcome.evidence}")
        yield from _pair_lines(outcome, notes)
    if not outcomes:
        yield f"No revert or follow-up fix among {plural(len(changes), 'change')}."
    yield from _earlier(outcomes[most:])
    states = Counter[str](change.resolution.outcome for change in changes if change.episode)
    if states:
        counts = "{confirmed:,} right, {corrected:,} wrong, {open:,} open".format_map(states)
        yield from ("", f"Self-reported confidences: {counts}. See `git reflect calibration`.")


def _by_outcome(changes: Sequence[JudgedChange]) -> dict[Outcome, list[JudgedChange]]:
    by_outcome = defaultdict(list)
    for change in changes:
        for outcome in change.outcomes:
            by_outcome[outcome].append(change)
    return by_outcome


def _is_overruled(changes: list[JudgedChange]) -> bool:
    return bool(changes) and all(change.resolution.outcome != "corrected" for change in changes)
