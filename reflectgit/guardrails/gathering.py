"""Find the lessons that have rules, without parsing the others."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from reflectgit.base import globs
from reflectgit.base.errors import MalformedError
from reflectgit.base.ids import blob_id
from reflectgit.base.layout import LESSONS
from reflectgit.base.limits import FILE_BYTES
from reflectgit.base.text import clip
from reflectgit.git import objects
from reflectgit.git.repo import Repo
from reflectgit.guardrails.model import Guard
from reflectgit.guardrails.rule_book import Clues, RuleBook
from reflectgit.lesson import command_pattern, draft_files, rule_syntax, text_pattern
from reflectgit.lesson.listing import MARKDOWN, lessons_among
from reflectgit.lesson.model import EXISTING, RULE_KINDS, Lesson, LessonRef, Origin, Rule
from reflectgit.lesson.packing import pack, unpack
from reflectgit.lesson.parse_cache import summarise
from reflectgit.store import files, places
from reflectgit.store import mapped_cache as cache
from reflectgit.store.stamps import stamp_at

# A key that makes or ends a rule, however it was typed; or text that is not UTF-8.
_TELLTALE = rb"(?:forbid|protect|require|supersedes)[\w -]{0,9}[\"']? *:|\0"
_REASON_CHARS = 1_000
# A file that gains its first rule by an edit in place leaves its folder's stamp alone. So in a
# small store every file is watched. In a larger one that would be too slow for every call, and all
# are looked at again once that costs under this share of the time.
_WATCHED_FILES = 300
_SWEEP_SHARE = 0.01
_SWEEP_SECONDS = (5, 60)


class Gathered(NamedTuple):
    guards: list[Guard]
    stamps: dict[str, int]  # of the paths that would show a change
    seconds_good: float


class _Store(NamedTuple):
    origin: Origin
    name: str
    folder: str


def in_work_tree(repo: Repo) -> Gathered:
    """Gather the committed guards too: one holds until its removal is committed."""
    started, reader = time.monotonic(), _Reader(repo)
    sources = places.private(repo, "sources")
    stamps = {sources: stamp_at(sources)}
    stores = [
        _Store("draft", "draft", places.private(repo, "drafts")),
        _Store("user", "user", places.user_store(LESSONS)),
        *(_Store("source", name, f"{sources}/{name}/lessons") for name in files.names_in(sources)),
    ]
    if not places.first_link(repo.root, LESSONS):
        stores.insert(0, _Store("repo", "repo", repo.path(LESSONS)))
    present = [guard for store in stores for guard in reader.in_folder(store, stamps)]
    committed = _served(repo, reader.in_commit(repo.head))
    guards = {(guard.store, guard.blob): guard for guard in (*committed, *_served(repo, present))}
    reader.save()
    if len(reader.stamps) <= _WATCHED_FILES:
        watched = {file: stamp for file, (stamp, _) in reader.stamps.items()}
        return Gathered(list(guards.values()), stamps | watched, float("inf"))
    stamps |= {file: stamp for file, (stamp, blob) in reader.stamps.items() if reader.lessons[blob]}
    least, most = _SWEEP_SECONDS
    seconds = min(max((time.monotonic() - started) / _SWEEP_SHARE, least), most)
    return Gathered(list(guards.values()), stamps, seconds)


def in_commit(repo: Repo, commit: str) -> list[Guard]:
    return _served(repo, _Reader(repo).in_commit(commit))


def guard_of(lesson: Lesson, origin: Origin, store: str, path: str, blob: str) -> Guard:
    """Make a guard of a lesson's valid rules. `check` names the others."""
    bare = lesson._replace(body=clip(lesson.body, _REASON_CHARS), **dict.fromkeys(RULE_KINDS, ()))  # type: ignore[arg-type]
    return Guard(bare.with_rules(filter(_is_valid, lesson.rules)), origin, store, path, blob)


def book_of(guards: Iterable[Guard]) -> RuleBook:
    book = RuleBook([], {})
    for index, guard in enumerate(guards):
        book.packed.append((pack(guard.lesson), *guard[1:]))
        for rule in guard.lesson.rules:
            book.clues.setdefault(rule.kind, []).append((index, _clues(rule)))
    return book


class _Reader:
    """Reads each version of a file once, and remembers it between runs."""

    def __init__(self, repo: Repo) -> None:
        self._repo, self._file = repo, places.local(repo, "tmp", "rule-files")
        saved: Any = cache.load(self._file) or ({}, {})
        self._old_stamps, self._old_lessons = saved
        self.stamps: dict[str, tuple[int, str]] = {}  # each file's stamp and blob id
        self.lessons: dict[str, bytes] = {}  # by blob id; empty for one that bears on no rule

    def in_folder(self, store: _Store, folder_stamps: dict[str, int]) -> Iterator[Guard]:
        for file in _lesson_files(store.folder, folder_stamps):
            stamp = stamp_at(file)
            old_stamp, blob = self._old_stamps.get(file, (0, ""))
            if not (stamp and stamp == old_stamp and self._recall(blob)):
                data = b""
                with suppress(OSError):
                    data = files.read_bytes(file) or b""
                self._parse(blob := blob_id(data, self._repo.hash_name), data)
            self.stamps[file] = stamp, blob
            if self.lessons[blob]:
                inside = self._repo.from_root(file)
                yield self._guard(
                    store.origin, store.name, inside if store.origin == "repo" else file, blob
                )

    def in_commit(self, commit: str) -> list[Guard]:
        listed = objects.files_in(self._repo, commit, LESSONS) if commit else {}
        blobs = lessons_among(listed)
        unknown = [blob for blob in blobs.values() if not self._recall(blob)]
        for blob, data in objects.read_blobs(self._repo, unknown, FILE_BYTES).items():
            self._parse(blob, data)
        return [self._guard("repo", "repo", p, b) for p, b in blobs.items() if self.lessons.get(b)]

    def save(self) -> None:
        if (self.stamps, self.lessons) != (self._old_stamps, self._old_lessons):
            cache.save(self._file, (self.stamps, self.lessons))

    def _recall(self, blob: str) -> bool:
        if blob in self._old_lessons:
            self.lessons[blob] = self._old_lessons[blob]
        return blob in self.lessons

    def _parse(self, blob: str, data: bytes) -> None:
        if self._recall(blob):
            return
        self.lessons[blob] = b""
        summary = summarise(data) if re.search(_TELLTALE, data.lower()) else None
        if (
            summary
            and isinstance(summary.packed, bytes)
            and (summary.has_rules or summary.supersedes)
        ):
            self.lessons[blob] = pack(guard_of(unpack(summary.packed), "repo", "", "", "").lesson)

    def _guard(self, origin: Origin, store: str, path: str, blob: str) -> Guard:
        lesson = unpack(self.lessons[blob])
        id_ = lesson.id or os.path.basename(path).rpartition(".")[0]
        return Guard(lesson._replace(id=id_), origin, store, path, blob)


def _lesson_files(top: str, folder_stamps: dict[str, int]) -> Iterator[str]:
    folders = [top]
    while folders:
        folder = folders.pop()
        folder_stamps[folder] = stamp_at(folder)
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.startswith("."):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                elif entry.name.endswith(MARKDOWN) and entry.is_file(follow_symlinks=False):
                    yield entry.path


def _served(repo: Repo, guards: list[Guard]) -> list[Guard]:
    """Keep those that are in force."""
    claims = defaultdict(list)
    for guard in guards:
        for link in guard.lesson.supersedes:
            claims[LessonRef.parse(link).key].append((_ref(guard), link))
    served = []
    for guard in sorted(guards, key=lambda guard: guard.path):
        lesson = guard.lesson
        old = _ref(guard)
        is_replaced = any(new.replaces(old, link) for new, link in claims[old.key])
        # A stranger's text may forbid things, but may not have an agent run a command.
        if guard.origin == "source" or (
            guard.origin == "draft" and not draft_files.is_own(repo, lesson.id)
        ):
            lesson = lesson._replace(require_command=())
        if lesson.rules and lesson.status == "active" and not lesson.held and not is_replaced:
            served.append(guard._replace(lesson=lesson))
    return served


def _ref(guard: Guard) -> LessonRef:
    return LessonRef(guard.store, guard.lesson.id.lower())


def _is_valid(rule: Rule) -> bool:
    try:
        rule_syntax.validate(rule)
    except MalformedError:
        return False
    return True


def _clues(rule: Rule) -> Clues:
    if rule.kind == "forbid":
        return (text_pattern.clues(rule.pattern),)
    if rule.kind in ("protect", "require_change"):
        paths = globs.alternatives(rule.pattern.removeprefix(EXISTING))
        pieces = (re.split(r"\[.*\]|[*?/]", each.lower()) for each in paths)
        return (tuple(max(each, key=len).strip(".") for each in pieces),)
    pattern = command_pattern.parse(rule.pattern)
    choices = (pattern.programs, *pattern.arguments, *pattern.options)
    return tuple(tuple(map(_word_clue, choice)) for choice in choices)


def _word_clue(word: str) -> str:
    """A short option may be joined to others, and a value may be set apart from its option."""
    if word.startswith("-") and not word.startswith("--"):
        return "-"
    return max(re.split(r"[*=$~\\'\"]|^/.*", word.lower()), key=len)
