"""Propose what to retire, merge or prune, and do what is picked."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from reflectgit.anchors.locator import Locator
from reflectgit.authoring import edit as lessons
from reflectgit.base import dates
from reflectgit.base.errors import ReflectError
from reflectgit.base.layout import REFLECTIONS
from reflectgit.base.text import plural
from reflectgit.git import objects
from reflectgit.learning.curation import rules as curation
from reflectgit.learning.curation import usage_stats
from reflectgit.learning.curation.rules import UsageStats
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.writer import Writer
from reflectgit.lesson import lesson_file
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import CONFIDENCES
from reflectgit.search.duplicates import overlaps
from reflectgit.store import files, markdown, places

KINDS = (
    "superseded",
    "gone",
    "duplicate",
    "similar",
    "contradiction",
    "low-utility",
    "decay",
    "expired",
    "old-records",
)
RECORDS = "records"
_VERBS = {"duplicate": "repeats", "similar": "may repeat", "contradiction": "contradicts"}
_ACTIONS = {"duplicate": "merge", "similar": "merge", "contradiction": "choose"}


class Proposal(NamedTuple):
    """`action` is retire, merge (into `other`), choose (between it and `other`), prune or review."""

    id: str
    title: str
    action: str
    reasons: dict[str, str]  # by kind, the weightiest first
    other: str = ""
    paths: tuple[str, ...] = ()

    @property
    def kind(self) -> str:
        return next(iter(self.reasons))

    @property
    def reason(self) -> str:
        return "; ".join(self.reasons.values())


class Curation(NamedTuple):
    proposals: list[Proposal]
    attention: list[Proposal]  # about protected lessons, which only their owners can settle
    vitals: dict[Entry, UsageStats]

    @property
    def stages(self) -> dict[str, int]:
        """Empty where no use has been counted."""
        kept = (each.retention for each in self.vitals.values())
        return dict(Counter(curation.stage(value) for value in kept if value is not None))


def propose(ledger: Evidence, *, local: bool = True) -> Curation:
    library, vitals = ledger.library, usage_stats.of_lessons(ledger, local=local)
    protected = {e: name for e in vitals if (name := curation.protection(e.lesson, vitals[e]))}
    reasons: dict[Entry, dict[str, str]] = defaultdict(dict, _outdated(library, vitals))
    partners: dict[Entry, str] = {}
    for kind, weaker, stronger in _pairs(ledger, vitals, protected):
        if weaker not in partners:
            reasons[weaker][kind], partners[weaker] = f"{_VERBS[kind]} {stronger.id}", stronger.id
    judged, absorbing = bool(ledger.events_of("confirm", "dispute")), set(partners.values())
    for entry in vitals.keys() - protected.keys():
        if entry.id not in absorbing:
            reasons[entry] |= curation.reasons(vitals[entry], judged)

    proposals, attention = [], []
    for entry, why in reasons.items():
        action = next((_ACTIONS[kind] for kind in why if kind in _ACTIONS), "retire")
        proposal = Proposal(
            entry.id, entry.lesson.title, action, why, partners.get(entry, ""), (entry.path,)
        )
        if why and entry in protected:
            attention.append(
                proposal._replace(
                    action="review", reasons={**why, "protected": f"it is {protected[entry]}"}
                )
            )
        elif why:
            proposals.append(proposal)
    proposals += _old_records(ledger)
    proposals.sort(key=lambda proposal: (KINDS.index(proposal.kind), proposal.paths))
    return Curation(proposals, sorted(attention, key=lambda each: each.paths), vitals)


def pick(
    library: Library, found: Curation, ids: Sequence[str], kinds: Collection[str]
) -> list[Proposal]:
    """By id, or all of some kinds. Only an id settles a contradiction: that of the loser."""
    protected = {each.id: each.reasons["protected"] for each in found.attention}
    picked = [
        proposal
        for proposal in found.proposals
        if proposal.action != "choose" and not set(kinds).isdisjoint(proposal.reasons)
        # Whatever else speaks against it, to apply it is to merge it.
        if "similar" in kinds or "similar" not in proposal.reasons
    ]
    choices = {proposal.id: proposal for proposal in found.proposals}
    for proposal in found.proposals:
        other = library.by_id.get(proposal.other.lower())
        if (
            proposal.action == "choose"
            and other
            and not curation.protection(other.lesson, found.vitals[other])
        ):
            why = {"contradiction": f"contradicts {proposal.id}"}
            choices.setdefault(
                other.id,
                Proposal(other.id, other.lesson.title, "choose", why, proposal.id, (other.path,)),
            )
    for typed in ids:
        id_ = typed if typed == RECORDS else library.find(typed).id
        if id_ not in choices:
            raise ReflectError(
                f"nothing is proposed for `{id_}`: {protected.get(id_, 'it is doing well')}",
                f"To retire it anyway, run `git reflect retire {id_}`",
            )
        picked.append(choices[id_])
    return list({proposal.id: proposal for proposal in picked}.values())


def apply(writer: Writer, picked: Sequence[Proposal]) -> None:
    repo = writer.repo
    for proposal in (
        () if writer.dry_run else sorted(picked, key=lambda each: each.action != "merge")
    ):
        if proposal.action == "prune":
            for path in proposal.paths:
                files.remove(places.in_tree(repo, path))
            continue
        entry = writer.ledger.library.find(proposal.paths[0])
        if proposal.action == "merge":
            _absorb(writer.ledger.library.find(proposal.other), entry, writer)
        reason = f"merged into {proposal.other}" if proposal.action == "merge" else proposal.reason
        lessons.retire(repo, entry, reason, allow_personal=True)


def _absorb(kept: Entry, duplicate: Entry, writer: Writer) -> None:
    text = lessons.source_of(writer.repo, kept)  # as it is now: it may have absorbed another
    before = lesson_file.parse(text)[0]
    after = curation.merged(before, duplicate.lesson)
    added = after.body.removeprefix(before.body).strip("\n")
    body = f"{markdown.read(text).body}\n\n{added}"  # with any heading that gives its title
    updates = lesson_file.changed_fields(before, after)
    lessons.edit(writer.repo, kept, markdown.rewrite(text, updates, body), allow_personal=True)


def _outdated(library: Library, served: Collection[Entry]) -> dict[Entry, dict[str, str]]:
    found = {
        entry: {"superseded": f"superseded by {library.superseded[entry.key]}"}
        for entry in library.entries
        if not entry.is_private and library.status(entry) == "superseded"
    }
    with Locator(library) as locator:
        for entry in served:
            if entry.is_anchored and all(each.state == "gone" for each in locator.of(entry)):
                found[entry] = {"gone": "every anchor is gone"}
    return found


def _pairs(
    ledger: Evidence, vitals: dict[Entry, UsageStats], protected: Collection[Entry]
) -> Iterator[tuple[str, Entry, Entry]]:
    """Of two duplicates the older stays, and of two that disagree the newer, all else being equal."""
    found = []
    for kind, one, other, reworded in overlaps(ledger.repo, list(vitals)):
        pair = sorted(
            (one, other), key=lambda e: (e.lesson.created, e.id), reverse=kind == "duplicate"
        )
        pair.sort(key=lambda e: (e in protected, CONFIDENCES.index(vitals[e].standing.confidence)))
        found.append(("similar" if kind == "duplicate" and reworded else kind, pair[0], pair[1]))
    losers = {weaker for kind, weaker, _ in found if kind != "contradiction"}
    return (each for each in found if each[2] not in losers)


def _old_records(ledger: Evidence) -> list[Proposal]:
    repo = ledger.repo
    committed = objects.files_in(repo, repo.head, REFLECTIONS) if repo.head else {}
    old = tuple(
        path
        for path, record in ledger.records.items()
        if path in committed
        and record.report is None
        and (dates.days_since(record.timestamp, ledger.now) or 0) > curation.RECORD_DAYS
    )
    why = {
        "old-records": f"over {curation.RECORD_DAYS} days old, with no self-report; history keeps them"
    }
    return (
        [Proposal(RECORDS, plural(len(old), "mechanical record"), "prune", why, "", old)]
        if old
        else []
    )
