"""Parsed lessons by blob id, so that YAML is read once for each version of a file."""

import marshal
import time
from collections.abc import Collection
from typing import Any

from reflectgit.base.errors import MalformedError, NotIndexedError
from reflectgit.git.repo import Repo
from reflectgit.lesson.model import Anchor, Lesson
from reflectgit.store import cache, files, places

# A packed lesson, or how far its start and its end are from the end of the catalog's file.
Packed = bytes | tuple[int, int]
# What a scan of every lesson needs comes first, and the lesson stays packed until it is wanted:
# id, retired, supersedes, anchors, faults as (line, message), the lesson or nothing if it is
# broken, and whether it forbids anything.
Card = tuple[str, bool, tuple[str, ...], tuple[Any, ...], tuple[tuple[int, str], ...], Packed, bool]

# Versions that only other branches have are kept until there are this many.
_SPARE_CARDS = 1_000
HOOK_LESSONS = 200  # as many as a hook will stop to parse, or to index
_HOOK_SECONDS = 0.5


class Catalog:
    def __init__(self, repo: Repo, patient: bool = True) -> None:
        """Unless `patient`, it gives up on a long run of lessons that it has not seen."""
        self._patient = patient
        self._parsing_seconds = 0.0
        self._file = places.private(repo, "index", "catalog")
        saved, self._saved_bytes = cache.load_mapped(self._file)
        self.cards: dict[str, Card] = saved or {}
        self.grown = False

    def expect(self, lessons: int) -> None:
        """A hook gives up before it has read any, if it is plain that there are too many."""
        if not self._patient and lessons - len(self.cards) > HOOK_LESSONS:
            raise NotIndexedError

    def add(self, blob: str, data: bytes) -> None:
        if blob not in self.cards:
            if not self._patient and self._parsing_seconds > _HOOK_SECONDS:
                raise NotIndexedError
            started = time.monotonic()
            self.cards[blob] = card_of(data)
            self._parsing_seconds += time.monotonic() - started
            self.grown = True

    def lesson(self, card: Card) -> Lesson:
        return unpack(self._packed(card))

    def save(self, in_use: Collection[str]) -> None:
        """Writers may overwrite each other: a lost card is only parsed again."""
        spare = [blob for blob in self.cards if blob not in in_use]
        dropped = set(spare[: -max(_SPARE_CARDS, len(in_use) // 4)] if in_use else ())
        # A copy, since Windows will not replace a file that is mapped.
        self._saved_bytes = memoryview(bytes(self._saved_bytes))
        cards, lessons, end = {}, [], 0
        for blob, card in self.cards.items():
            if blob not in dropped:
                lessons.append(packed := self._packed(card))
                cards[blob] = (*card[:5], (end + len(packed), end) if packed else b"", card[6])
                end += len(packed)
        cache.save(self._file, cards, b"".join(reversed(lessons)))

    def _packed(self, card: Card) -> bytes | memoryview:
        if isinstance(packed := card[5], bytes):
            return packed
        size = len(self._saved_bytes)
        return self._saved_bytes[size - packed[0] : size - packed[1]]


def card_of(data: bytes) -> Card:
    from reflectgit.lesson import lesson_file
    from reflectgit.safety.credentials import find_credentials, without_credentials

    faults = []
    try:
        text = files.decode(data)
        for finding in find_credentials(text):
            faults.append((finding.line(text), credential_fault(finding.kind)))
        lesson, errors = lesson_file.parse(text)
    except MalformedError as error:
        faults.append((error.line, without_credentials(str(error))))
        return "", False, (), (), tuple(faults), b"", False
    fields: Any = (*lesson._replace(anchors=()), tuple(map(tuple, lesson.anchors)))
    if faults:
        fields = _redacted(fields)
    faults += [(error.line, without_credentials(str(error))) for error in errors]
    packed = marshal.dumps(fields, 4)
    lesson = unpack(packed)
    retired, forbids = lesson.status == "retired", bool(lesson.forbid)
    return lesson.id, retired, lesson.supersedes, fields[-1], tuple(faults), packed, forbids


def credential_fault(kind: str) -> str:
    return f"holds a credential: {kind}. Take it out, and revoke it if it was ever shared"


def unpack(packed: bytes | memoryview) -> Lesson:
    *fields, anchors = marshal.loads(packed)
    return Lesson(*fields)._replace(anchors=tuple(Anchor(*anchor) for anchor in anchors))


def _redacted(value: Any) -> Any:
    from reflectgit.safety.credentials import without_credentials

    if isinstance(value, tuple):
        return tuple(map(_redacted, value))
    return without_credentials(value) if isinstance(value, str) else value
