"""Propose what to retire, merge or prune, and do what is picked."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, get_args

from reflectgit.authoring import edit
from reflectgit.base import Json, ReflectError, clip, dates, layout, one_line, plural
from reflectgit.base.console import DIM, YELLOW, Line, Styled
from reflectgit.git import Repo, objects
from reflectgit.learning import lesson_health
from reflectgit.learning.display import joined, section
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.lesson_health import Kind, Notice, Reasons, Remark, UsageStats, remark_rows
from reflectgit.learning.writer import Writer
from reflectgit.lesson import lesson_file
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import CONFIDENCES, EXAMPLE_KEYS, Lesson, Located, field_name
from reflectgit.lesson.rule_syntax import changes
from reflectgit.rules.backtest import failed_examples
from reflectgit.search.duplicates import overlaps
from reflectgit.store import files, markdown, places

Action = Literal["retire", "merge", "choose", "prune", "review"]

KINDS: tuple[Kind, ...] = get_args(Kind)
# `--all` leaves these: a look-alike takes a reading, and a week with no confirmation proves nothing.
WHOLESALE = frozenset(KINDS) - {"similar", "expired"}
_RECORDS = "records"
_OLD_RECORD_DAYS = 180
_VERBS = {"duplicate": "repeats", "similar": "may repeat", "contradiction": "contradicts"}

_JOINED = ("tags", "anchors", "passages", "entities", "relations", "supersedes", *EXAMPLE_KEYS)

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
    other_path: str = ""  # since a copied file has the same id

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
    protected = {e: name for e in stats if (name := lesson_health.protection(e, stats[e]))}
    reasons: dict[Entry, Reasons] = defaultdict(dict, _outdated(evidence, stats))
    partners: dict[Entry, Entry] = {}
    for kind, weaker, stronger in _pairs(evidence, stats):
        if weaker not in partners:
            reasons[weaker][kind], partners[weaker] = f"{_VERBS[kind]} {stronger.id}", stronger
    judged, absorbing = bool(evidence.events_of("confirm", "dispute")), set(partners.values())
    for entry in stats.keys() - protected.keys():
        if entry not in absorbing:
            reasons[entry] |= lesson_health.reasons_against(stats[entry], judged)

    proposals, attention = [], []
    for entry, why in reasons.items():
        proposal = _proposal(entry, why, partners.get(entry))
        if why and entry in protected and "lapsed" not in why:
            why["protected"] = f"it is {protected[entry]}"
            attention.append(proposal._replace(action="review"))
        elif why:
            proposals.append(proposal)
    proposals += _old_records(evidence)
    proposals.sort(key=lambda proposal: (KINDS.index(proposal.kind), proposal.paths))
    attention.sort(key=lambda proposal: proposal.paths)
    ineffective = _ineffective(evidence, stats) if local else ()
    return Curation(proposals, [*ineffective, *attention], stats)


def _proposal(entry: Entry, why: Reasons, other: Entry | None) -> Proposal:
    alone = Proposal(entry.id, entry.lesson.title, "retire", why, paths=(entry.path,))
    action: Action = "choose" if "contradiction" in why else "merge"
    return alone._replace(action=action, other=other.id, other_path=other.path) if other else alone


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
            is_gone = all(at.label == "gone" for at in use.anchors)
            reasons[entry] = {
                "gone": "every anchor is gone" if is_gone else "no anchor has a match"
            }
    return reasons


def _pairs(evidence: Evidence, stats: dict[Entry, UsageStats]) -> list[tuple[Kind, Entry, Entry]]:
    """List the overlapping lessons, weaker first.

    All else equal, the older of two duplicates stays, and the newer of two opponents.
    """

    def strength(entry: Entry) -> tuple[bool, int]:
        """Leave out this clone's use, so that a command on the team's page works in any clone."""
        feedback = stats[entry].feedback
        shared = stats[entry]._replace(retrievals=feedback.helped + feedback.disputed)
        return bool(lesson_health.protection(entry, shared)), CONFIDENCES.index(feedback.confidence)

    def age(entry: Entry) -> tuple[object, ...]:
        return entry.lesson.created, entry.id, evidence.added(entry.path), len(entry.path)

    pairs = []
    holding = [entry for entry in stats if not entry.lesson.has_expired(dates.day(evidence.now))]
    for overlap in overlaps(evidence.repo, holding):
        kind: Kind = "contradiction"
        if repeats := overlap.kind == "duplicate":
            kind = "similar" if overlap.reworded else "duplicate"
        by_age = sorted((overlap.one, overlap.other), key=age, reverse=repeats)
        weaker, stronger = sorted(by_age, key=strength)
        if not repeats or _can_merge(evidence, stronger, weaker, stats[weaker].anchors):
            pairs.append((kind, weaker, stronger))
    losers = {weaker for kind, weaker, _ in pairs if kind != "contradiction"}
    return [(kind, weaker, stronger) for kind, weaker, stronger in pairs if stronger not in losers]


def _can_merge(evidence: Evidence, kept: Entry, other: Entry, anchors: Sequence[Located]) -> bool:
    """Whether a merge would go through, and leave every rule as it is."""
    both = merged(kept.lesson, other.lesson)
    # Such an anchor means the code at its own lesson's commit.
    is_adrift = any(a.anchor.narrow and not a.anchor.blob and a.state != "fresh" for a in anchors)
    if not both or kept.problems or other.problems or is_adrift:
        return False
    # What a merge writes counts as written here, so a fetched command would stop waiting.
    guards = evidence.guards if both.require_command else ()
    is_waiting = any(each.waiting for each in guards if each.path in (kept.path, other.path))
    return not is_waiting and not any(failed_examples(evidence.repo, both))


def _old_records(evidence: Evidence) -> list[Proposal]:
    repo = evidence.repo
    committed = objects.files_in(repo, repo.head, layout.REFLECTIONS) if repo.head else {}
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
    for entry, (stopped, overridden, repeated, last_stopped, _) in evidence.tallied.items():
        command = shlex.join(("git", "reflect", "edit", entry.id))
        days_since_stop = (evidence.now - last_stopped) / dates.DAY
        was_seen_to = untouched.get(entry.key, days_since_stop) < days_since_stop
        is_overridden = stopped >= _LEAST_STOPS and 2 * overridden > stopped
        why: Reasons = {}
        if not entry.has_rules and repeated >= _LEAST_REPEATS:
            why["repeated"] = f"its correction was repeated {repeated} times, and it has no rule"
            command += " --forbid-command PATTERN"
            advice = f"Give it one: `{command}`, or --forbid, --protect or --require-command"
        elif entry.has_rules and is_overridden and not was_seen_to:
            why["overridden"] = f"its rule was overridden in {overridden} of {stopped} stops"
            approve = shlex.join(("git", "reflect", "drafts", "approve", entry.id))
            harden = approve if entry.origin == "draft" else "--enforce block"
            advice = f"Narrow the rule with `{command}`. If it is right as it is, `{harden}` makes it hold"
        if why and entry.is_editable:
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
    choices = {proposal.paths[0]: proposal for proposal in curation.proposals}
    for proposal in curation.attention:
        if proposal.other and "contradiction" not in proposal.reasons:
            choices[proposal.paths[0]] = proposal._replace(action="merge")
    for proposal in (each for each in curation.proposals if each.action == "choose"):
        one, other = library.by_path[proposal.paths[0]], library.by_path[proposal.other_path]
        if not lesson_health.protection(other, curation.stats[other]):
            why: Reasons = {"contradiction": f"contradicts {one.id}"}
            choices.setdefault(other.path, _proposal(other, why, one))
    for typed in ids:
        # These need not be one lesson's id: the records, and the copies of a file.
        named = [p for p in choices.values() if p.id == typed and p.action in ("prune", "merge")]
        if not named and (typed == _RECORDS or (entry := library.find(typed)).path not in choices):
            id_ = typed if typed == _RECORDS else entry.id
            raise ReflectError(
                f"nothing is proposed for `{id_}`: {protected.get(id_, 'it is doing well')}",
                f"To retire it anyway, run `git reflect retire {id_}`",
            )
        picked += named or [choices[entry.path]]
    return list({proposal.paths: proposal for proposal in picked}.values())


def apply(writer: Writer, picked: Sequence[Proposal]) -> None:
    if writer.dry_run:
        return
    repo, by_path = writer.repo, writer.evidence.library.by_path
    for proposal in sorted(picked, key=lambda proposal: proposal.action != "merge"):
        reason = proposal.reason
        if proposal.action == "merge":
            _absorb(repo, by_path[proposal.other_path], by_path[proposal.paths[0]])
            reason = f"merged into {proposal.other}"
        # A retired copy would still repeat the id.
        is_copy = proposal.action == "merge" and proposal.id.lower() == proposal.other.lower()
        if proposal.action == "prune" or is_copy:
            for path in proposal.paths:
                files.remove(places.in_tree(repo, path))
        else:
            edit.retire(repo, by_path[proposal.paths[0]], reason, allow_personal=True)


def _absorb(repo: Repo, kept: Entry, duplicate: Entry) -> None:
    """Rewrite the file of `kept` so that it holds its duplicate too."""
    edit.require_unicode(repo, duplicate)
    text = edit.source_to_change(repo, kept)  # as it is now: it may have absorbed another
    before = lesson_file.parse(text)[0]._replace(id=kept.id)
    if not (after := merged(before, duplicate.lesson)):
        raise ReflectError(f"`{kept.id}` and `{duplicate.id}` hold in different cases", "Keep both")
    added = after.body.removeprefix(before.body).strip("\n")
    body = f"{markdown.read(text).body}\n\n{added}"  # with any heading that gives its title
    fields = lesson_file.changed_fields(before, after)
    text = markdown.rewrite(text, fields, body if added else None)
    edit.edit(repo, kept, text, allow_personal=True, is_typed=False)


def merged(kept: Lesson, other: Lesson) -> Lesson | None:
    """Return `kept` with whatever only its duplicate says, unless that would change a rule.

    All of a lesson's rules share its anchors, its modifiers and its `enforce`.
    """
    known = one_line(kept.text.casefold())
    paragraphs = (other.title, *other.body.split("\n\n"))
    extra = [text for text in paragraphs if one_line(text.casefold()) not in known]
    ruling = other if other.rules and not kept.rules else kept
    other_id = (other.id,) if other.id.lower() != kept.id.lower() else ()
    linked = other._replace(supersedes=(*other.supersedes, *other_id))
    fields = {field_name(key): each for key, each in ruling.narrowing}
    fields |= {key: _joined(getattr(kept, key), getattr(linked, key)) for key in _JOINED}
    if any(lesson.has_scoped_rules and not lesson.anchors for lesson in (kept, other)):
        fields["anchors"] = ()  # its rule holds everywhere
    both = kept.with_rules(other.rules)._replace(
        body="\n\n".join(filter(None, (kept.body, *extra))),
        enforce=ruling.enforce,
        before=(kept if kept.require_command else other).before,
        always=kept.always or other.always,
        **fields,
    )
    for lesson in (kept, other):
        # Rules that both have held in the places of both.
        is_placed_alike = set(map(str, lesson.anchors)) == set(map(str, both.anchors))
        if is_placed_alike or set(kept.rules) == set(other.rules):
            lesson = lesson._replace(anchors=both.anchors)
        if any(changes(lesson, both)) or not set(lesson.narrowing) <= set(both.narrowing):
            return None
    return both


def _joined(first: tuple[object, ...], second: tuple[object, ...]) -> tuple[object, ...]:
    known = set(map(str, first))  # so that an anchor is the same however it is pinned
    return (*first, *(each for each in dict.fromkeys(second) if str(each) not in known))


def curation_lines(curation: Curation, remarks: Sequence[Remark], every: bool) -> Iterator[Line]:
    unconfirmed = [_described(p) for p in curation.proposals if p.kind == "expired"]
    most = None if every else _SHOWN_UNCONFIRMED
    proposals = [p for p in curation.proposals if p.kind != "expired"]
    advised = (p for p in curation.attention if p.advice)
    ineffective = (line for p in advised for line in (_described(p), f"  {p.advice}."))
    protected = (_described(p) for p in curation.attention if not p.advice)
    yield from joined(
        section("Not stopping the mistake", ineffective),
        section("Proposals", map(proposal_row, proposals)),
        section("Protected, but in need of a look", protected),
        section("Unconfirmed, with no sign of use. `--all` leaves these", unconfirmed, most),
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
