"""Propose what to retire, merge or prune, and do what is picked."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, get_args

from reflectgit.authoring import edit
from reflectgit.base import dates
from reflectgit.base.console import DIM, YELLOW, Line, Styled
from reflectgit.base.errors import ReflectError
from reflectgit.base.json_text import Json
from reflectgit.base.layout import REFLECTIONS
from reflectgit.base.text import clip, one_line, plural
from reflectgit.git import objects
from reflectgit.learning import lesson_health
from reflectgit.learning.display import joined, section
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.lesson_health import Kind, Notice, Reasons, Remark, UsageStats, remark_rows
from reflectgit.learning.writer import Writer
from reflectgit.lesson import lesson_file
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import CONFIDENCES, MOMENTS, Lesson, field_name
from reflectgit.search.duplicates import overlaps
from reflectgit.store import files, markdown, places

Action = Literal["retire", "merge", "choose", "prune", "review"]

KINDS: tuple[Kind, ...] = get_args(Kind)
# `--all` leaves these: a look-alike takes a reading, and a week with no confirmation proves nothing.
WHOLESALE = frozenset(KINDS) - {"similar", "expired"}
_RECORDS = "records"
_OLD_RECORD_DAYS = 180
_VERBS = {"duplicate": "repeats", "similar": "may repeat", "contradiction": "contradicts"}

_LEAST_STOPS = 3
_LEAST_REPEATS = 2

_SHOWN_REMARKS = 10
_SHOWN_UNCONFIRMED = 5


class Proposal(NamedTuple):
    id: str
    title: str
    action: Action
    reasons: Reasons
    other: str = ""  # the lesson to merge it into, or to choose against
    paths: tuple[str, ...] = ()
    command: str = ""  # what deals with it, where `curate apply` does not
    advice: str = ""

    @property
    def kind(self) -> Kind | Notice:
        return next(iter(self.reasons))

    @property
    def reason(self) -> str:
        return "; ".join(self.reasons.values())

    def to_json(self) -> Json:
        derived = {"kind": self.kind, "reason": self.reason, "other": self.other or None}
        return self._asdict() | derived


class Curation(NamedTuple):
    proposals: list[Proposal]
    attention: list[Proposal]  # what only a person can settle
    stats: dict[Entry, UsageStats]

    @property
    def stages(self) -> dict[lesson_health.Stage, int]:
        """How many lessons are at each stage. Empty where no use has been counted."""
        kept = ((use, use.retention) for use in self.stats.values())
        stages = (lesson_health.stage(1 if use.is_alive else n) for use, n in kept if n is not None)
        return dict(Counter(stages))


def propose(evidence: Evidence, *, local: bool = True) -> Curation:
    stats = lesson_health.usage_stats(evidence, local=local)
    protected = {e: name for e in stats if (name := lesson_health.protection(e.lesson, stats[e]))}
    reasons: dict[Entry, Reasons] = defaultdict(dict, _outdated(evidence, stats))
    partners: dict[Entry, str] = {}
    for kind, weaker, stronger in _pairs(evidence, stats, protected):
        if weaker not in partners:
            reasons[weaker][kind], partners[weaker] = f"{_VERBS[kind]} {stronger.id}", stronger.id
    judged, absorbing = bool(evidence.events_of("confirm", "dispute")), set(partners.values())
    for entry in stats.keys() - protected.keys():
        if entry.id not in absorbing:
            reasons[entry] |= lesson_health.reasons_against(stats[entry], judged)

    proposals, attention = [], []
    for entry, why in reasons.items():
        action: Action = "retire"
        if entry in partners:
            action = "choose" if "contradiction" in why else "merge"
        title, other = entry.lesson.title, partners.get(entry, "")
        if why and entry in protected and "lapsed" not in why:
            why["protected"] = f"it is {protected[entry]}"
            attention.append(Proposal(entry.id, title, "review", why, other, (entry.path,)))
        elif why:
            proposals.append(Proposal(entry.id, title, action, why, other, (entry.path,)))
    proposals += _old_records(evidence)
    proposals.sort(key=lambda proposal: (KINDS.index(proposal.kind), proposal.paths))
    attention.sort(key=lambda proposal: proposal.paths)
    ineffective = _ineffective(evidence, stats) if local else ()
    return Curation(proposals, [*ineffective, *attention], stats)


def _outdated(evidence: Evidence, stats: Mapping[Entry, UsageStats]) -> dict[Entry, Reasons]:
    library = evidence.library
    reasons: dict[Entry, Reasons] = {
        entry: {"superseded": f"superseded by {library.superseded[entry.key]}"}
        for entry in library.entries
        if not entry.is_private and library.status(entry) == "superseded"
    }
    for entry, use in stats.items():
        if entry.lesson.has_expired(dates.day(evidence.now)):
            reasons[entry] = {"lapsed": f"it expired after {entry.lesson.expires}"}
        elif use.anchors and all(at.state == "gone" for at in use.anchors):
            reasons[entry] = {"gone": "every anchor is gone"}
    return reasons


def _pairs(
    evidence: Evidence, stats: dict[Entry, UsageStats], protected: Collection[Entry]
) -> list[tuple[Kind, Entry, Entry]]:
    """List the overlapping lessons, weaker first.

    All else equal, the older of two duplicates stays, and the newer of two opponents.
    """
    pairs = []
    for overlap in overlaps(evidence.repo, list(stats)):
        kind: Kind = "contradiction"
        if repeats := overlap.kind == "duplicate":
            kind = "similar" if overlap.reworded else "duplicate"
        if repeats and not _can_merge(overlap.one.lesson, overlap.other.lesson):
            continue
        both = [overlap.one, overlap.other]
        both.sort(key=lambda e: (e.lesson.created, e.id), reverse=repeats)
        both.sort(key=lambda e: (e in protected, CONFIDENCES.index(stats[e].feedback.confidence)))
        pairs.append((kind, both[0], both[1]))
    losers = {weaker for kind, weaker, _ in pairs if kind != "contradiction"}
    return [(kind, weaker, stronger) for kind, weaker, stronger in pairs if stronger not in losers]


def _old_records(evidence: Evidence) -> list[Proposal]:
    repo = evidence.repo
    committed = objects.files_in(repo, repo.head, REFLECTIONS) if repo.head else {}
    old = tuple(
        path
        for path, record in evidence.records.items()
        if path in committed
        and record.report is None
        and (dates.days_since(record.timestamp, evidence.now) or 0) > _OLD_RECORD_DAYS
    )
    if not old:
        return []
    why = f"over {_OLD_RECORD_DAYS} days old, with no self-report; history keeps them"
    title = plural(len(old), "mechanical record")
    return [Proposal(_RECORDS, title, "prune", {"old-records": why}, paths=old)]


def _ineffective(evidence: Evidence, stats: Mapping[Entry, UsageStats]) -> Iterator[Proposal]:
    """Yield the lessons that do not stop their mistake. Only a person can mend one."""
    untouched = {entry.key: use.untouched_days for entry, use in stats.items()}
    for entry, counts in evidence.tallied.items():
        if not entry.is_editable:
            continue
        command = shlex.join(("git", "reflect", "edit", entry.id))
        days_since_stop = (evidence.now - counts.last_stopped) / dates.DAY
        was_seen_to = untouched.get(entry.key, days_since_stop) < days_since_stop
        is_overridden = counts.stopped >= _LEAST_STOPS and 2 * counts.overridden > counts.stopped
        why: Reasons = {}
        if not entry.has_rules and counts.repeated >= _LEAST_REPEATS:
            why["repeated"] = (
                f"its correction was repeated {counts.repeated} times, and it has no rule"
            )
            command += " --forbid-command PATTERN"
            advice = f"Give it one: `{command}`, or --forbid, --protect or --require-command"
        elif entry.has_rules and is_overridden and not was_seen_to:
            why["overridden"] = (
                f"its rule was overridden in {counts.overridden} of {counts.stopped} stops"
            )
            approve = shlex.join(("git", "reflect", "drafts", "approve", entry.id))
            harden = approve if entry.origin == "draft" else "--enforce block"
            advice = f"Narrow the rule with `{command}`. If it is right as it is, `{harden}` makes it hold"
        else:
            continue
        title = entry.lesson.title
        yield Proposal(entry.id, title, "review", why, "", (entry.path,), command, advice)


def pick(
    library: Library, curation: Curation, ids: Sequence[str], kinds: Collection[Kind]
) -> list[Proposal]:
    """Pick by id, or all of some kinds.

    Only an id settles a contradiction, or merges a protected lesson into its twin.
    """
    protected = {p.id: p.reasons.get("protected", p.reason) for p in curation.attention}
    in_use = {entry.id for entry, use in curation.stats.items() if use.recalled_lately}
    picked = [
        proposal
        for proposal in curation.proposals
        if proposal.action != "choose" and not set(kinds).isdisjoint(proposal.reasons)
        # Whatever else speaks against it, to apply it is to merge it.
        if "similar" in kinds or "similar" not in proposal.reasons
        # One that is still recalled more likely needs a new anchor.
        if not (proposal.reasons.keys() == {"gone"} and proposal.id in in_use)
    ]
    choices = {proposal.id: proposal for proposal in curation.proposals}
    for proposal in curation.attention:
        if proposal.other and "contradiction" not in proposal.reasons:
            choices[proposal.id] = proposal._replace(action="merge")
    for proposal in curation.proposals:
        other = library.by_id.get(proposal.other.lower())
        if proposal.action != "choose" or not other:
            continue
        if not lesson_health.protection(other.lesson, curation.stats[other]):
            why: Reasons = {"contradiction": f"contradicts {proposal.id}"}
            rival = Proposal(
                other.id, other.lesson.title, "choose", why, proposal.id, (other.path,)
            )
            choices.setdefault(other.id, rival)
    for typed in ids:
        id_ = typed if typed == _RECORDS else library.find(typed).id
        if id_ not in choices:
            raise ReflectError(
                f"nothing is proposed for `{id_}`: {protected.get(id_, 'it is doing well')}",
                f"To retire it anyway, run `git reflect retire {id_}`",
            )
        picked.append(choices[id_])
    return list({proposal.id: proposal for proposal in picked}.values())


def apply(writer: Writer, picked: Sequence[Proposal]) -> None:
    if writer.dry_run:
        return
    repo = writer.repo
    for proposal in sorted(picked, key=lambda proposal: proposal.action != "merge"):
        if proposal.action == "prune":
            for path in proposal.paths:
                files.remove(places.in_tree(repo, path))
            continue
        entry = writer.evidence.library.find(proposal.paths[0])
        if proposal.action == "merge":
            _absorb(writer.evidence.library.find(proposal.other), entry, writer)
        reason = f"merged into {proposal.other}" if proposal.action == "merge" else proposal.reason
        edit.retire(repo, entry, reason, allow_personal=True)


def _absorb(kept: Entry, duplicate: Entry, writer: Writer) -> None:
    """Rewrite the file of `kept` so that it holds its duplicate too."""
    edit.source_to_copy(writer.repo, duplicate)  # refuses text that is only a guess
    text = edit.source_to_change(writer.repo, kept)  # as it is now: it may have absorbed another
    before = lesson_file.parse(text)[0]
    after = merged(before, duplicate.lesson)
    added = after.body.removeprefix(before.body).strip("\n")
    body = f"{markdown.read(text).body}\n\n{added}"  # with any heading that gives its title
    updates = lesson_file.changed_fields(before, after)
    edit.edit(
        writer.repo,
        kept,
        markdown.rewrite(text, updates, body),
        allow_personal=True,
        is_typed=False,
    )


def merged(kept: Lesson, other: Lesson) -> Lesson:
    """Return `kept` with whatever only its duplicate says."""
    known = one_line(kept.text.casefold())
    paragraphs = (other.title, *other.body.split("\n\n"))
    extra = [text for text in paragraphs if one_line(text.casefold()) not in known]
    anchored = set(map(str, kept.anchors))
    anchors = (*kept.anchors, *(anchor for anchor in other.anchors if str(anchor) not in anchored))
    ruling = [lesson for lesson in (kept, other) if lesson.rules]
    # Rules with no anchors hold everywhere, and anchors would narrow them.
    everywhere = any(not lesson.anchors for lesson in ruling)
    return _with_rules_of(kept, other)._replace(
        body="\n\n".join(filter(None, (kept.body, *extra))),
        tags=tuple(dict.fromkeys((*kept.tags, *other.tags))),
        anchors=() if everywhere else anchors,
        entities=tuple(dict.fromkeys((*kept.entities, *other.entities))),
        relations=tuple(dict.fromkeys((*kept.relations, *other.relations))),
        supersedes=tuple(dict.fromkeys((*kept.supersedes, *other.supersedes, other.id))),
    )


def _with_rules_of(kept: Lesson, other: Lesson) -> Lesson:
    """Return `kept` with the rules of both, checked as hard and as early as either asked."""
    if not _can_merge(kept, other):
        raise ReflectError(f"`{kept.id}` and `{other.id}` hold in different cases", "Keep both")
    if not other.rules:
        return kept
    enforce = kept.enforce if kept.rules and kept.enforce != "warn" else other.enforce
    asked = [lesson.before for lesson in (kept, other) if lesson.require_command]
    before = [moment for moments in asked for moment in moments or MOMENTS[:1]]
    in_order = (moment for moment in dict.fromkeys((*MOMENTS, *before)) if moment in before)
    return kept.with_rules(other.rules)._replace(
        enforce=enforce,
        before=tuple(in_order) if any(asked) else (),
        stops=tuple(dict.fromkeys((*kept.stops, *other.stops))),
        allows=tuple(dict.fromkeys((*kept.allows, *other.allows))),
        **{field_name(key): value for key, value in other.narrowing},
    )


def _can_merge(one: Lesson, other: Lesson) -> bool:
    """Whether they can share their modifiers, which hold for all of a lesson's rules."""
    if one.narrowing == other.narrowing:
        return True
    plain, ruling = sorted((one, other), key=lambda lesson: bool(lesson.rules))
    return bool(ruling.rules) and not (plain.rules or plain.narrowing)


def curation_lines(curation: Curation, remarks: Sequence[Remark], every: bool) -> Iterator[Line]:
    unconfirmed = [p for p in curation.proposals if p.kind == "expired"]
    proposals = [p for p in curation.proposals if p.kind != "expired"]
    advised = (p for p in curation.attention if p.advice)
    ineffective = (line for p in advised for line in (_described(p), f"  {p.advice}."))
    protected = (_described(p) for p in curation.attention if not p.advice)
    yield from joined(
        section("Not stopping the mistake", ineffective),
        section("Proposals", map(proposal_row, proposals)),
        section("Protected, but in need of a look", protected),
        section(
            "Unconfirmed, with no sign of use. `--all` leaves these",
            map(_described, unconfirmed),
            None if every else _SHOWN_UNCONFIRMED,
        ),
        section("Lint", remark_rows(remarks), _SHOWN_REMARKS),
    )
    if curation.proposals:
        yield ""
        yield "Pick with `git reflect curate apply ID...`, `--kind KIND` or `--all`. `confirm ID` keeps one."
    elif not curation.attention and not remarks:
        first_use = "No lessons yet, so nothing to curate."
        yield "Nothing to curate." if curation.stats else first_use
    if unconfirmed and not curation.stages:
        uncounted = "This clone has not counted any use yet, so it cannot tell what is unused."
        yield [Styled(uncounted, DIM)]


def _described(proposal: Proposal) -> list[str | Styled]:
    title, reason = f"  {clip(proposal.title, 70)}", f"  ({proposal.reason})"
    return [Styled(proposal.id, YELLOW), title, Styled(reason, DIM)]


def proposal_row(proposal: Proposal) -> Line:
    return f"{proposal.action:<7}", *_described(proposal)
