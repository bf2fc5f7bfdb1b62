"""Lint the tree of lessons, and write the cross-references that it lacks."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping

from reflectgit.authoring import edit as lessons
from reflectgit.base import dates
from reflectgit.learning.curation import lint_rules
from reflectgit.learning.curation.lint_rules import Remark
from reflectgit.learning.curation.rules import UsageStats
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.writer import Writer
from reflectgit.lesson import lesson_file
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.model import Relation
from reflectgit.records.model import UNKNOWN
from reflectgit.sessions import state as sessions


def remarks(ledger: Evidence, vitals: Mapping[Entry, UsageStats]) -> list[Remark]:
    recorded = {r.session_id: dates.seconds_of(r.timestamp) or 0 for r in ledger.records.values()}
    recorded.pop(UNKNOWN, None)
    # The team's sessions are known by their records, and this clone's by its hooks.
    clocks = [sorted(recorded.values()), sorted(sessions.times(ledger.repo))]
    found: list[Remark] = []
    for entry, each in vitals.items():
        touched = ledger.now - each.untouched_days * dates.DAY
        since = max(len(times) - bisect_right(times, touched) for times in clocks)
        found += lint_rules.of_lesson(entry.path, entry.lesson, each.retrievals, since)
    found += lint_rules.crowded(entry.path for entry in vitals)
    return [*found, *lint_rules.unlinked({entry.path: entry.lesson for entry in vitals})]


def link(writer: Writer, found: Iterable[Remark]) -> list[Remark]:
    """One side is enough: `show` and recall follow a link both ways."""
    missing = [remark for remark in found if remark.kind == "unlinked"]
    targets = defaultdict(list)
    for remark in missing:
        targets[remark.path].append(Relation("", "relates_to", remark.other))
    for path, relations in () if writer.dry_run else targets.items():
        entry = writer.ledger.library.find(path)
        linked = entry.lesson._replace(relations=(*entry.lesson.relations, *relations))
        lessons.update(writer.repo, entry, lesson_file.changed_fields(entry.lesson, linked))
    return missing
