"""The lessons that do not stop their mistake. Only a person can mend one, so nothing applies these."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from reflectgit.base import dates
from reflectgit.learning.curation.rules import UsageStats
from reflectgit.learning.evidence import Evidence
from reflectgit.lesson.entry import Entry

_LEAST_STOPS = 3
_LEAST_REPEATS = 2


class Lapse(NamedTuple):
    entry: Entry
    kind: Literal["overridden", "repeated"]
    reason: str
    command: str
    advice: str


def lapses(evidence: Evidence, stats: Mapping[Entry, UsageStats]) -> Iterator[Lapse]:
    untouched = {entry.key: use.untouched_days for entry, use in stats.items()}
    for entry, counts in evidence.tallied.items():
        if not entry.is_editable:
            continue
        edit = shlex.join(("git", "reflect", "edit", entry.id))
        if not entry.has_rules:
            if counts.repeated >= _LEAST_REPEATS:
                reason = f"its correction was repeated {counts.repeated} times, and it has no rule"
                command = f"{edit} --forbid-command PATTERN"
                advice = f"Give it one: `{command}`, or --forbid, --protect or --require-command"
                yield Lapse(entry, "repeated", reason, command, advice)
            continue
        days_since_stop = (evidence.now - counts.last_stopped) / dates.DAY
        was_seen_to = untouched.get(entry.key, days_since_stop) < days_since_stop
        mostly = counts.stopped >= _LEAST_STOPS and counts.overridden > counts.complied
        if mostly and not was_seen_to:
            reason = f"its rule was overridden in {counts.overridden} of {counts.stopped} stops"
            harden = "`--enforce block`"
            if entry.origin == "draft":
                harden = f"`{shlex.join(('git', 'reflect', 'drafts', 'approve', entry.id))}`"
            advice = (
                f"Narrow the rule with `{edit}`. If it is right as it is, {harden} makes it hold"
            )
            yield Lapse(entry, "overridden", reason, edit, advice)
