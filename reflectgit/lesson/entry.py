"""One lesson file, and the parser that reads each version of a file once."""

import os
import re
from collections.abc import Collection
from typing import Any, Literal, NamedTuple

from reflectgit.base import MalformedError, Problem, ids
from reflectgit.base.layout import EDIT_ENDING, MARKDOWN
from reflectgit.base.limits import FILE_BYTES
from reflectgit.git import Repo, objects
from reflectgit.lesson import model
from reflectgit.lesson.model import Anchor, Confidence, Lesson, Origin, from_plain, plain
from reflectgit.store import cache, files

HOOK_LESSONS = 200  # as many as a hook will stop to parse, or to index
# Versions that only other branches have are kept until there are this many.
_SPARE_VERSIONS = 1_000
# A row read alone costs as much as this many read together.
_ROWS_PER_QUERY = 10
# No file without one of these has a rule, ends one, or has lost one to damage: such a key however
# it is typed, an escape that could spell one, text that is not UTF-8, or no text at all.
_RULE_SIGN = rb"""(?:forbid|protect|require|supersedes)[\w\s"'\xa0\xc2-]{0,20}:|\\[xu]|\0|\A\s*\Z"""

_Part = Literal["summary", "lesson"]


class Summary(NamedTuple):
    """What a pass over every lesson needs."""

    id: str = ""
    retired: bool = False
    held: bool = False
    supersedes: tuple[str, ...] = ()
    anchors: tuple[tuple[Any, ...], ...] = ()
    faults: tuple[tuple[int, str], ...] = ()  # each a line and a message
    broken: bool = False
    has_rules: bool = False
    may_have_lost_rule: bool = False  # it is broken, or one of its rules or their modifiers is
    is_tied: bool = False  # to a passage of an instruction file
    always: bool = False


class Entry:
    """A lesson file. `path` is from the repository's root, or absolute for a private file.

    `store` is the origin as users read it, which for a subscribed source is that source's name.
    One that `is_waiting` is in the outbox, and a commit will put it at its path.
    """

    __slots__ = ("_lesson", "_parser", "_summary", "blob", "is_waiting", "origin", "path", "store")

    def __init__(
        self,
        parser: "Parser",
        path: str,
        blob: str,
        origin: Origin,
        store: str,
        is_waiting: bool = False,
    ) -> None:
        self.path, self.blob, self.store, self.is_waiting = path, blob, store, is_waiting
        self.origin: Origin = origin
        self._parser = parser
        self._summary: Summary | None = None
        self._lesson: Lesson | None = None

    @property
    def summary(self) -> Summary:
        if self._summary is None:
            # `_make` would check the length, which adds up in a large store.
            self._summary = tuple.__new__(Summary, self._parser.part_of("summary", self))
        return self._summary

    @property
    def id(self) -> str:
        return self.summary.id or os.path.basename(self.path).rpartition(".")[0]

    @property
    def key(self) -> str:
        """The id as it is compared, in lower case."""
        return self.id.lower()

    @property
    def lesson(self) -> Lesson:
        if self._lesson is None:
            self._lesson = self._as_stated()._replace(id=self.id)
        return self._lesson

    def with_confidence(self, confidence: Confidence) -> "Entry":
        """Copy the entry, with another confidence in its lesson."""
        copy = Entry(self._parser, self.path, self.blob, self.origin, self.store, self.is_waiting)
        copy._lesson = self.lesson._replace(confidence=confidence)
        return copy

    @property
    def stated_confidence(self) -> Confidence:
        return self._as_stated().confidence

    @property
    def is_shared(self) -> bool:
        """Whether it is the team's: approved, and in this repository."""
        return self.origin == "repo"

    @property
    def is_about_this_repo(self) -> bool:
        """Whether it was written here, so that its anchors can be followed."""
        return self.origin in ("repo", "draft")

    @property
    def is_editable(self) -> bool:
        return self.origin != "source"

    @property
    def is_private(self) -> bool:
        """Whether it is kept outside the work tree."""
        return self.is_waiting or os.path.isabs(self.path)

    @property
    def is_edit(self) -> bool:
        """Whether it is a draft that would take the place of the lesson with its id."""
        return self.origin == "draft" and self.path.endswith(EDIT_ENDING)

    @property
    def link(self) -> str:
        """How another lesson names it."""
        return self.id if self.is_about_this_repo else f"{self.store}:{self.id}"

    @property
    def provenance(self) -> str:
        """What a reader is told about a lesson that is not the team's."""
        labels = {"repo": "", "draft": "unreviewed draft", "user": "personal"}
        return labels.get(self.origin, f"from {self.store}")

    @property
    def anchors(self) -> list[Anchor]:
        return list(map(Anchor._make, self.summary.anchors))

    @property
    def passages(self) -> tuple[Anchor, ...]:
        return self.lesson.passages if self.summary.is_tied else ()

    @property
    def is_anchored(self) -> bool:
        return bool(self.summary.anchors)

    @property
    def has_rules(self) -> bool:
        return self.summary.has_rules

    @property
    def broken(self) -> bool:
        return self.summary.broken

    @property
    def problems(self) -> list[Problem]:
        return [Problem(self.path, line, message) for line, message in self.summary.faults]

    def _as_stated(self) -> Lesson:
        return from_plain(self._parser.part_of("lesson", self))


class Parser:
    """Parses lessons when they are first asked for, and keeps them in the cache by blob id."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.saves_at_once = False  # for when only a lost row could need parsing
        self.expected = 0  # lessons, by which it judges when to read the whole cache
        self._known: dict[_Part, dict[str, Any]] = {"summary": {}, "lesson": {}}
        self._queries: dict[_Part, int | None] = {"summary": 0, "lesson": 0}  # until all are read
        self._new: list[str] = []

    def part_of(self, part: _Part, entry: Entry) -> Any:
        if (known := self._cached(part, entry.blob)) is not None:
            return known
        data = files.read_bytes(self.repo.path(entry.path)) or b""
        if ids.blob_id(data, self.repo.hash_name) != entry.blob:  # it is a commit's, or has changed
            data = objects.read_blobs(self.repo, [entry.blob], FILE_BYTES).get(entry.blob, data)
        self._parse(blob := ids.blob_id(data, self.repo.hash_name), data)
        if self.saves_at_once:
            self.save()
        return self._known[part][blob]

    def add(self, blob: str, data: bytes) -> None:
        if self._cached("summary", blob) is None or self._cached("lesson", blob) is None:
            self._parse(blob, data)

    def bears_on_rules(self, blob: str, data: bytes) -> bool:
        """Whether a file has rules, may end another's or has lost its own. Few need parsing for it."""
        if self._cached("summary", blob) is None:
            if not re.search(_RULE_SIGN, data.lower()):
                return False
            self._parse(blob, data)
        summary = tuple.__new__(Summary, self._known["summary"][blob])
        return summary.has_rules or summary.may_have_lost_rule or bool(summary.supersedes)

    def of_blobs(
        self, blobs: dict[str, str], *, parse_all: bool = False
    ) -> tuple[list[Entry], list[Entry], list[Problem]]:
        """List the lessons among a commit's files, those that bear on rules, and those absent."""
        blobs = {p: blob for p, blob in blobs.items() if p.endswith(MARKDOWN) and "/." not in p}
        self.expected = max(self.expected, len(blobs))
        unknown = {blob for blob in blobs.values() if self._cached("summary", blob) is None}
        contents = objects.read_blobs(self.repo, unknown, FILE_BYTES)
        for blob in contents if parse_all else ():
            self._parse(blob, contents[blob])
        absent = unknown - contents.keys()
        present = {path: blob for path, blob in blobs.items() if blob not in absent}
        entries = [Entry(self, path, blob, "repo", "repo") for path, blob in present.items()]
        with_rules = [e for e in entries if self.bears_on_rules(e.blob, contents.get(e.blob, b""))]
        fault = "is not in this clone. Fetch it"
        missing = [Problem(path, 1, fault) for path, blob in blobs.items() if blob in absent]
        return entries, with_rules, missing

    def unparsed(self, entries: Collection[Entry]) -> list[Entry]:
        return [entry for entry in entries if self._cached("summary", entry.blob) is None]

    def save(self, in_use: Collection[str] = ()) -> None:
        """Cache what was parsed. Given all the blobs `in_use`, drop the oldest of the others."""
        if not self._new:
            return
        spare = [blob for blob in self._known["summary"] if in_use and blob not in in_use]
        for part in ("lesson", "summary"):
            cache.save_all(self.repo, part, {blob: self._known[part][blob] for blob in self._new})
            cache.delete(self.repo, part, spare[: -max(_SPARE_VERSIONS, len(in_use) // 4)])
        self._new = []

    def _cached(self, part: _Part, blob: str) -> Any:
        known, queries = self._known[part], self._queries[part]
        if blob not in known and queries is not None:
            if queries * _ROWS_PER_QUERY > max(self.expected, HOOK_LESSONS):
                self._known[part] = known = cache.load_all(self.repo, part) | known
                self._queries[part] = None
            else:
                self._queries[part] = queries + 1
                if (saved := cache.load(self.repo, part, blob)) is not None:
                    known[blob] = saved
        return known.get(blob)

    def _parse(self, blob: str, data: bytes) -> None:
        summary, lesson = parse(data)
        self._known["summary"][blob], self._known["lesson"][blob] = tuple(summary), plain(lesson)
        self._new.append(blob)


def parse(data: bytes) -> tuple[Summary, Lesson]:
    """Parse a lesson's file. A credential in it is a fault, and is left out of the result."""
    from reflectgit.lesson import lesson_file
    from reflectgit.safety.credentials import credential_fault, find_credentials, scrubbed

    faults = []
    try:
        text = files.decode(data)
        faults += [(s.line(text), credential_fault(s.kind)) for s in find_credentials(text)]
        lesson, errors = lesson_file.parse(text)
    except MalformedError as error:
        faults.append((error.line, scrubbed(str(error))))
        return Summary(faults=tuple(faults), broken=True, may_have_lost_rule=True), Lesson("", "")
    lesson = from_plain(scrubbed(plain(lesson))) if faults else lesson
    summary = Summary(
        id=lesson.id,
        retired=lesson.status == "retired",
        held=lesson.held,
        supersedes=lesson.supersedes,
        anchors=plain(lesson.anchors),
        faults=(*faults, *((error.line, scrubbed(str(error))) for error in errors)),
        has_rules=bool(lesson.rules),
        is_tied=bool(lesson.passages),
        always=lesson.always,
        may_have_lost_rule=_is_about(errors, model.RULE_KINDS)
        or (bool(lesson.rules) and _is_about(errors, model.MODIFIER_KEYS)),
    )
    return summary, lesson


def _is_about(errors: list[MalformedError], keys: tuple[str, ...]) -> bool:
    return any(error.message.removeprefix("each ").startswith(keys) for error in errors)
