"""A lesson and its parts."""

import re
from collections.abc import Collection, Iterable
from typing import Any, Literal, NamedTuple, get_args

from reflectgit.base import globs, one_line

LessonType = Literal[
    "fact", "decision", "preference", "correction", "workflow", "guardrail", "strategy"
]
Confidence = Literal["single-incident", "verified", "user-confirmed"]  # lowest first
StatedStatus = Literal["active", "retired"]
Status = Literal["active", "retired", "superseded"]
AnchorState = Literal["fresh", "moved", "changed", "gone"]
# The team's own, a private draft, this user's own, or another repository's.
Origin = Literal["repo", "draft", "user", "source"]
EXISTING = "existing:"  # starts a `protect` pattern that covers only committed files
RuleKind = Literal[
    "forbid",
    "forbid_command",
    "protect",
    "require_command",
    "require_change",
    "forbid_message",
    "require_message",
    "forbid_tool",
    "forbid_read",
]
Enforcement = Literal["block", "warn"]
Moment = Literal["commit", "push", "stop"]  # by which a required command has to have run

TYPES: tuple[LessonType, ...] = get_args(LessonType)
CONFIDENCES: tuple[Confidence, ...] = get_args(Confidence)
STATUSES: tuple[StatedStatus, ...] = get_args(StatedStatus)
RULE_KINDS: tuple[RuleKind, ...] = get_args(RuleKind)
# These hold everywhere, whatever their lesson's anchors.
UNSCOPED_KINDS = frozenset(RULE_KINDS) - {"forbid", "require_command", "require_change"}
NARROWING_KEYS = ("unless", "except", "branch", "expires")
MODIFIER_KEYS = (*NARROWING_KEYS, "before")
EXAMPLE_KEYS = ("stops", "allows")
RULE_KEYS = (*RULE_KINDS, *MODIFIER_KEYS, "enforce", *EXAMPLE_KEYS)
ENFORCEMENTS: tuple[Enforcement, ...] = get_args(Enforcement)
MOMENTS: tuple[Moment, ...] = get_args(Moment)

_MOST_ENTITIES = 24
_ENTITY = (
    r"`(?P<quoted>[\w./:@-]{3,60})(?:\(\))?`"
    r"|(?<![\w/.-])(?=[^\sA-Z/_]{0,60}+[A-Z/_])(?:"  # the lookahead soon turns away a plain word
    r"(?P<file>(?:[\w.-]{1,60}/){1,12}[\w-]{1,60}\.[a-z]{1,5})"
    r"|(?P<decision>(?:DEC|ADR|RFC)-\d{1,6})"
    r"|(?P<error>[A-Z]\w{2,60}(?:Error|Exception)|E[A-Z]{2,}(?:RESET|REFUSED|OUT|ENT|USE|ACCES|SPC)"
    r"|[A-Z]{1,5}-?\d{3,6})"
    r"|(?P<symbol>[A-Za-z][a-z0-9]{1,30}(?:[A-Z][a-z0-9]{1,30}){1,8}|[A-Za-z]{2,30}(?:_[A-Za-z0-9]{1,30}){1,8})"
    r")(?![\w-])"
)


class Rule(NamedTuple):
    """A check that needs no model. docs/rules.md gives each kind's patterns."""

    kind: RuleKind
    pattern: str


class Entity(NamedTuple):
    """A file, symbol, library or error that a lesson is about."""

    name: str
    type: str = ""


class Relation(NamedTuple):
    """Such as `pool exhaustion causes TimeoutError`. With no `source`, the lesson itself is meant."""

    source: str
    type: str
    target: str


class LessonRef(NamedTuple):
    """How one lesson names another: `ID`, or `STORE:ID` for one not the team's. In lower case."""

    store: str
    key: str

    @classmethod
    def parse(cls, link: str) -> "LessonRef":
        store, _, key = link.lower().rpartition(":")
        return cls(store, key)

    def replaces(self, old: "LessonRef", link: str) -> bool:
        """Whether this lesson, by having `link` under `supersedes`, takes the place of `old`.

        Both are given with their stores. Only the team's lessons can replace another store's.
        """
        named = self.parse(link)
        if named.key != old.key or self.key == old.key or self.store not in ("repo", old.store):
            return False
        if named.store == "draft":  # it keeps its id when it is approved
            return old.store in ("draft", "repo")
        if {named.store, old.store} & {"repo", "draft", "user"}:
            return named.store in ("", old.store)
        return True  # each subscriber may have another name for a source


class Anchor(NamedTuple):
    """The code that a lesson is about: a path, folder or glob, narrowed to lines or a symbol.

    `blob` and `digest` remember the file and the passage as they were when it was anchored.
    """

    path: str
    symbol: str = ""
    lines: tuple[int, int] | None = None
    blob: str = ""
    digest: str = ""

    def __str__(self) -> str:
        if self.symbol:
            return f"{self.path}::{self.symbol}"
        if self.lines:
            return f"{self.path}:{self.lines[0]}-{self.lines[1]}"
        return self.path

    @property
    def narrow(self) -> bool:
        """Whether it names a passage of a file."""
        return bool(self.symbol or self.lines)

    @property
    def name(self) -> str:
        """The symbol without the classes or modules around it."""
        return self.symbol.replace("::", ".").rpartition(".")[2]


class Located(NamedTuple):
    """Where an anchor's code is now."""

    anchor: Anchor
    state: AnchorState
    path: str
    lines: tuple[int, int] | None = None
    symbol: str = ""  # if it was renamed

    def __str__(self) -> str:
        return str(self.now)

    @property
    def now(self) -> Anchor:
        """The anchor as one would type it today."""
        if self.anchor.symbol:
            return Anchor(self.path, self.symbol or self.anchor.symbol)
        return Anchor(self.path, lines=self.lines or self.anchor.lines)

    @property
    def is_file(self) -> bool:
        return not self.path.endswith("/") and "*" not in self.path

    @property
    def stale(self) -> bool:
        return self.state in ("changed", "gone")

    @property
    def label(self) -> str:
        """Its state in words. A glob may be for files to come, so nothing need have gone."""
        is_glob = globs.is_glob(self.path) and not self.anchor.blob
        return "unmatched" if is_glob and self.state == "gone" else self.state


class Lesson(NamedTuple):
    id: str
    title: str
    body: str = ""
    type: LessonType = "fact"
    tags: tuple[str, ...] = ()
    confidence: Confidence = "single-incident"
    status: StatedStatus = "active"
    created: str = ""
    anchors: tuple[Anchor, ...] = ()
    supersedes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    source: str = ""
    reason: str = ""
    forbid: tuple[str, ...] = ()
    entities: tuple[Entity, ...] = ()
    relations: tuple[Relation, ...] = ()
    forbid_command: tuple[str, ...] = ()
    protect: tuple[str, ...] = ()
    require_command: tuple[str, ...] = ()
    require_change: tuple[str, ...] = ()
    before: tuple[str, ...] = ()  # each a `Moment` or a command pattern
    enforce: Enforcement | None = None  # as hard as its origin allows, unless it says
    held: bool = False  # a draft in a stranger's words, which is not served until it is approved
    forbid_message: tuple[str, ...] = ()
    require_message: tuple[str, ...] = ()
    forbid_tool: tuple[str, ...] = ()
    forbid_read: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()  # commands that excuse a `forbid_command`
    except_: tuple[str, ...] = ()  # paths that the rules leave alone
    branch: tuple[str, ...] = ()
    expires: str = ""  # the last day on which the rules hold
    stops: tuple[str, ...] = ()  # shell lines, by which the rules are tested
    allows: tuple[str, ...] = ()
    passages: tuple[Anchor, ...] = ()  # of an instruction file, which it enforces
    always: bool = False  # it concerns every task

    def stated(self, keys: Iterable[str]) -> dict[str, Any]:
        """Give the values of some keys of the front matter."""
        return {key: getattr(self, field_name(key)) for key in keys}

    @property
    def narrowing(self) -> tuple[tuple[str, Any], ...]:
        """The keys that narrow its rules, with their values. Most lessons have none."""
        return tuple(item for item in self.stated(NARROWING_KEYS).items() if item[1])

    def has_expired(self, today: str) -> bool:
        return "" < self.expires < today

    @property
    def rules(self) -> list[Rule]:
        return [Rule(kind, pattern) for kind in RULE_KINDS for pattern in getattr(self, kind)]

    @property
    def has_scoped_rules(self) -> bool:
        """Whether its anchors say where one of its rules holds."""
        return any(rule.kind not in UNSCOPED_KINDS for rule in self.rules)

    def with_rules(self, rules: Iterable[Rule]) -> "Lesson":
        """Copy the lesson, with these rules beside its own."""
        both = dict.fromkeys((*self.rules, *rules))
        lists: dict[str, Any] = {
            kind: tuple(rule.pattern for rule in both if rule.kind == kind) for kind in RULE_KINDS
        }
        return self._replace(**lists)

    @property
    def text(self) -> str:
        return f"{self.title}\n{self.body}"

    def fits(self, tags: Collection[str], types: Collection[str]) -> bool:
        """Whether it has all of `tags`, and one of `types` if there are any."""
        return set(tags) <= set(self.tags) and (not types or self.type in types)


def field_name(key: str) -> str:
    """Name the field of `Lesson` that holds a key. Python keeps `except` for itself."""
    return "except_" if key == "except" else key


def enforcement(lesson: Lesson, origin: Origin) -> Enforcement:
    """How hard a lesson's rules are. What nobody here has approved can only warn."""
    return "warn" if origin in ("draft", "source") else lesson.enforce or "block"


def plain(value: Any) -> Any:
    """Turn named tuples into the plain ones that the cache takes."""
    return tuple(map(plain, value)) if isinstance(value, tuple) else value


def from_plain(fields: Iterable[Any]) -> Lesson:
    lesson = Lesson._make(fields)
    return lesson._replace(
        anchors=tuple(map(Anchor._make, lesson.anchors)),
        passages=tuple(map(Anchor._make, lesson.passages)),
        entities=tuple(map(Entity._make, lesson.entities)),
        relations=tuple(map(Relation._make, lesson.relations)),
    )


def entity_key(name: str) -> str:
    return one_line(name.casefold())


def stated_entities(lesson: Lesson) -> dict[str, str]:
    """Map the entities in a lesson's front matter to their types."""
    ends = (end for source, _, target in lesson.relations for end in (source, target) if end)
    listed = {entity_key(name): kind for name, kind in lesson.entities}
    return dict.fromkeys(map(entity_key, ends), "") | listed


def entities_of(lesson: Lesson) -> dict[str, str]:
    """Map the entities that a lesson states or mentions to their types; of very many, the first."""
    types = {entity_key(anchor.symbol): "symbol" for anchor in lesson.anchors if anchor.symbol}
    for match in re.finditer(_ENTITY, lesson.text):
        if len(types) == _MOST_ENTITIES:
            break
        group = match.lastgroup or "symbol"
        inner = re.fullmatch(_ENTITY, match[group]) if group == "quoted" else match
        types.setdefault(entity_key(match[group]), (inner and inner.lastgroup) or "symbol")
    stated = stated_entities(lesson)
    return types | {name: kind or types.get(name, "") for name, kind in stated.items()}
