"""Make drafts of captured or imported text, and list, approve and reject them."""

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from threading import Lock
from typing import Any, Literal

from reflectgit.anchors.trees import WorkTree
from reflectgit.authoring import edit
from reflectgit.base import Json, ReflectError, clip, dates, ids
from reflectgit.base.console import BOLD, CYAN, DIM, RED, YELLOW, Line, Styled
from reflectgit.base.layout import EDIT_ENDING, LESSONS
from reflectgit.git import Repo, worktree
from reflectgit.lesson import draft_files, lesson_file, rule_syntax, view
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import CONFIDENCES, UNSCOPED_KINDS, Lesson
from reflectgit.safety import credentials, policy
from reflectgit.store import documents, files, front_matter, markdown

Refusal = Literal["approved or rejected before", "already known"]

FIRST_LOOK = 20  # as many as one reads in ten minutes

_LOCAL_ENDING = ".local.md"
_AT_ONCE = 16
_PERSONAL_STORE = Lock()

_READABLE_CHARS = range(30, 1_200)  # less is a fragment, and more is a page
_SOURCE_CHARS = 28
_TITLE_CHARS = range(30, 200)


class Drafter:
    """Saves text as drafts: redacted, and never the same one twice."""

    def __init__(
        self,
        repo: Repo,
        *,
        dry_run: bool = False,
        again: bool = False,
        clean: credentials.Clean = policy.redact,
    ) -> None:
        """With `again`, what was approved or rejected before counts as new."""
        self._repo = repo
        self._dry_run = dry_run
        self._again = again
        self._clean = clean
        self.saved: list[Lesson] = []

    def offer(self, lesson: Lesson, extra: Mapping[str, Any] = {}) -> Refusal | None:
        """Save a draft, or return why not. Without an id it gets a hash of its title."""
        lesson = redacted(lesson, self._clean)
        lesson = lesson._replace(
            id=lesson.id or ids.id_of_text(lesson.title),
            created=lesson.created or dates.day(time.time()),
            warnings=tuple(dict.fromkeys((*policy.warnings_for(lesson.text), *lesson.warnings))),
        )
        if refusal := self.refusal(lesson.id, draft_files.text_key(lesson.text)):
            return refusal
        fields = lesson_file.front_matter(lesson) | _scrubbed(extra, self._clean)
        self._save(lesson, markdown.write(fields, lesson.body), "")
        return None

    def offer_stated(self, lessons: Iterable[Lesson], source: str) -> list[Lesson]:
        """Draft what a person stated, and return all that is saved. One that gains a rule counts."""
        for lesson in (each._replace(source=source) for each in lessons):
            if lesson.rules and (clean := redacted(lesson)).rules == lesson.rules:
                self._offer_rules(clean)
            elif lesson.rules:  # a pattern held a credential, and could never match now
                self.offer(Lesson("", lesson.title, lesson.body, lesson.type, source=source))
            else:
                self.offer(lesson)
        return self.saved

    def copy(
        self, lesson: Lesson, front: str, path: str, extra: Mapping[str, Any]
    ) -> Refusal | None:
        """As `offer`, for a lesson of another store: it keeps its path and its front matter."""
        lesson = redacted(lesson, self._clean)
        if refusal := self.refusal(lesson.id):
            return refusal
        text = f"---\n{redacted_front(front, self._clean).rstrip()}\n---\n"
        if "title" not in markdown.read(text).fields:
            text = markdown.rewrite(text, {"id": lesson.id, "title": lesson.title})
        updates = lesson_file.changed_fields(lesson_file.parse(text)[0], lesson)
        text = markdown.rewrite(text, {**updates, **extra}, lesson.body)
        if draft_files.sounds_own(lesson) and not self._dry_run:
            draft_files.mark_own(self._repo, lesson.id, is_own=False)
        self._save(lesson, text, path if self._clean(path) == path else "")
        return None

    @cached_property
    def library(self) -> Library:
        """The lessons as they were before the first draft."""
        return Library.of_work_tree(self._repo)

    def refusal(self, id_: str, key: str = "") -> Refusal | None:
        """Say why a draft with this id, or this key of its text, would not be saved."""
        if not self._again and draft_files.decision_on(self._repo, id_):
            return "approved or rejected before"
        return "already known" if {id_.lower(), key} & self._known else None

    def _offer_rules(self, lesson: Lesson) -> None:
        """Draft a lesson with rules, unless they hold already or the person has turned it down."""
        lesson, served = lesson._replace(id=ids.id_of_text(lesson.title)), self.library.served
        enforced = (e.lesson for e in served if e.has_rules and _can_enforce(self._repo, e, lesson))
        if _holds(lesson, [*enforced, *self.saved]):
            return
        key = draft_files.text_key(lesson.title)
        known = (*served, *(entry for entry in self.library.entries if entry.summary.held))
        same = next((e for e in known if draft_files.text_key(e.lesson.title) == key), None)
        if same and same.origin == "draft" and not (same.has_rules or same.summary.held):
            narrowing = lesson.stated(("before", "enforce", "branch"))
            narrowing["anchors"] = lesson.anchors or same.lesson.anchors
            self.saved.append(ruled := same.lesson.with_rules(lesson.rules)._replace(**narrowing))
            if not self._dry_run:
                draft_files.mark_own(self._repo, same.id)
                edit.update(self._repo, same, lesson_file.changed_fields(same.lesson, ruled))
            return
        if same:  # it is not ours to change, so its rules become a draft beside it
            body = f"{lesson.body}\n\nThis gives lesson {same.link} a rule.".strip()
            lesson = lesson._replace(id=ids.id_of_text(f"rules of {lesson.title}"), body=body)
        if not self.refusal(lesson.id) and not self._dry_run:
            draft_files.mark_own(self._repo, lesson.id)
        self.offer(lesson)

    def _save(self, lesson: Lesson, text: str, path: str) -> None:
        lesson_file.parse(files.decode(text.encode("utf-8", "replace")))  # raises if it is unfit
        self._known.update((lesson.id.lower(), draft_files.text_key(lesson.text)))
        if not self._dry_run:
            draft_files.save(self._repo, lesson.id, lesson.title, text, path)
        self.saved.append(lesson)

    @cached_property
    def _known(self) -> set[str]:
        """The known ids and texts, and titles too, since agents repeat injected ones."""
        lessons = [entry.lesson for entry in self.library.entries]
        texts = (text for lesson in lessons for text in (lesson.title, lesson.text))
        return {*map(draft_files.text_key, texts), *(lesson.id.lower() for lesson in lessons)}


def _can_enforce(repo: Repo, entry: Entry, lesson: Lesson) -> bool:
    """Whether its rules could do the work of the lesson's. A stranger's cannot ask for a command."""
    is_own = entry.origin in ("repo", "user") or draft_files.is_own(repo, entry.id)
    return is_own or not lesson.require_command


def _holds(lesson: Lesson, known: list[Lesson]) -> bool:
    """Whether each of its rules is in force already, at least as widely."""
    scope = {str(anchor) for anchor in lesson.anchors}
    held = {
        rule
        for other in known
        for rule in other.rules
        if set(other.narrowing) <= set(lesson.narrowing)
        if rule.kind != "require_command" or other.before == lesson.before
        if rule.kind in UNSCOPED_KINDS
        or not other.anchors
        or (scope and scope <= {str(anchor) for anchor in other.anchors})
    }
    return held.issuperset(lesson.rules)


def source_of(client: str, session: str) -> str:
    """Name a conversation, as the `source` of a lesson that came from it."""
    return f"{client} session {session[:8]}"


def redacted(lesson: Lesson, clean: credentials.Clean = policy.redact) -> Lesson:
    return Lesson._make(_scrubbed(value, clean) for value in lesson)


def redacted_front(front: str, clean: credentials.Clean) -> str:
    """Redact front matter through its values, since `[redacted]` means a list to YAML."""
    fields = front_matter.load(front)
    kept = _scrubbed(fields, clean)
    return front if kept == fields and clean(front) == front else front_matter.dump(kept)


def listed(library: Library) -> list[Entry]:
    """List the drafts, oldest first."""
    drafts = [entry for entry in library.entries if entry.origin == "draft"]
    return sorted(drafts, key=lambda entry: (entry.lesson.created, entry.path))


def best(library: Library, most: int) -> list[Entry]:
    """List at most so many drafts, best first."""
    entries = {entry.lesson: entry for entry in listed(library)}
    return [entries[each] for each in best_first(entries, WorkTree(library.repo, {}).has)[:most]]


def best_first(lessons: Iterable[Lesson], exists: Callable[[str], bool]) -> list[Lesson]:
    """Rank drafts by what can be counted, those with a rule first. An agent can judge their words."""

    def rank(lesson: Lesson) -> tuple[object, ...]:
        # A glob may be for files that are yet to be written.
        present = [exists(anchor.path) for anchor in lesson.anchors if "*" not in anchor.path]
        is_doubtful = bool(lesson.warnings) or (bool(present) and not any(present))
        is_readable = len(lesson.text) in _READABLE_CHARS
        signs = lesson.type in ("correction", "guardrail", "decision"), "`" in lesson.title, present
        count = CONFIDENCES.index(lesson.confidence) + sum(map(bool, signs))
        return not lesson.rules, is_doubtful, not is_readable, -count, lesson.id

    return sorted(lessons, key=rank)


def find(library: Library, typed: str) -> Entry:
    entry = library.find(typed)
    entry = next((e for e in listed(library) if e.is_edit and e.key == entry.key), entry)
    if entry.origin != "draft":
        raise ReflectError(f"`{entry.id}` is not a draft", "See them with `git reflect drafts`")
    return entry


def private_files(repo: Repo, paths: set[str]) -> set[str]:
    """Choose the files whose words are one person's: those that git ignores, or should."""
    local = [path for path in paths if path.endswith(_LOCAL_ENDING)]
    return worktree.ignored(repo, paths) | worktree.never_tracked(repo, local)


def is_personal(repo: Repo, entry: Entry) -> bool:
    """Whether approval makes a draft one person's: by its scope, or else by the file it came from."""
    if scope := markdown.read(edit.source_of(repo, entry)).fields.get("scope"):
        return str(scope).strip().lower() == "user"
    named = {re.sub(r":[\d-]+$", "", entry.lesson.source), *(p.path for p in entry.passages)}
    inside = (path for path in named if not os.path.isabs(path) and not path.startswith(".."))
    paths = {path for path in inside if os.path.isfile(repo.path(path))}
    return not entry.is_edit and bool(private_files(repo, paths))


def preview(repo: Repo, entry: Entry) -> Iterator[Line]:
    """Show where approval puts a draft, and every word that it writes there."""
    name, text = _approved(repo, entry, edit.source_of(repo, entry))
    where = "for you alone, in every project" if is_personal(repo, entry) else f"{LESSONS}/{name}"
    yield Styled(entry.id, YELLOW), "  ", Styled(where, BOLD)
    yield from ((Styled("  | ", DIM), line) for line in text.rstrip().split("\n"))
    yield from view.warnings(entry.lesson.warnings, "  ")


def approve(repo: Repo, entry: Entry) -> edit.Saved:
    """Make a draft a lesson, as it was when it was read. It keeps its id, confidence and encoding."""
    name, text = _approved(repo, entry, edit.source_to_change(repo, entry))
    like = files.read_bytes(entry.path) or b""
    if ids.blob_id(like, repo.hash_name) != entry.blob:
        raise ReflectError(f"`{entry.id}` has changed since it was shown", "Approve it again")
    notices: list[str] = []
    if entry.is_edit and os.path.lexists(repo.path(path := f"{LESSONS}/{name}")):
        policy.refuse_credentials(text, name)
        documents.replace(repo, path, like, is_typed=True)
    elif is_personal(repo, entry):
        with _PERSONAL_STORE:  # each makes a commit there
            path, notices = edit.place_personal(name, text, like)
    else:
        path, notices = edit.place_new(repo, name, text, like=like)
    draft_files.mark_decided(repo, entry.id, "approved")
    files.remove(entry.path)
    return edit.Saved(entry.lesson, path, notices)


def approve_all(repo: Repo, entries: list[Entry]) -> Iterator[tuple[Entry, edit.Saved]]:
    """Approve drafts, and yield each in order. One that fails stops no other, and raises last."""
    failures = []
    # Nearly all of an approval is waiting for the disk, so many wait at once.
    pool = ThreadPoolExecutor(_AT_ONCE)
    try:
        for entry, saved in [(entry, pool.submit(approve, repo, entry)) for entry in entries]:
            try:
                yield entry, saved.result()
            except ReflectError as error:
                failures.append(error)
    finally:
        pool.shutdown(cancel_futures=True)  # so that Ctrl-C approves no more
    if failures:
        raise failures[0]


def reject(repo: Repo, entry: Entry) -> None:
    draft_files.mark_decided(repo, entry.id, "rejected")
    files.remove(entry.path)


def to_json(entry: Entry) -> Json:
    said = {"body": entry.lesson.body, "source": entry.lesson.source or None}
    return {**view.to_json(entry), **said, "rules": [rule._asdict() for rule in entry.lesson.rules]}


def row(lesson: Lesson, width: int) -> Line:
    """Show a draft on one line. Only a terminal has a `width`."""
    rule = "  [rule]" if lesson.rules else ""
    warning = "  [warning]" if lesson.warnings else ""
    source = f"  {_short(lesson.source)}".rstrip()
    room = width - len(f"{lesson.id}  {rule}{warning}{source}") if width else _TITLE_CHARS.stop
    title = clip(lesson.title, max(room, _TITLE_CHARS.start))
    marks = Styled(rule, CYAN), Styled(warning, RED), Styled(source, DIM)
    return Styled(lesson.id, YELLOW), f"  {title}", *marks


def drafted_lines(lessons: Iterable[Lesson], *, dry_run: bool = False) -> Iterator[Line]:
    verb = "Would draft " if dry_run else "Drafted "
    for lesson in lessons:
        yield verb, Styled(lesson.id, YELLOW), f"  {lesson.title}"
        yield from (f"  rule: {rule_syntax.in_words(rule, lesson)}" for rule in lesson.rules)


def _approved(repo: Repo, entry: Entry, text: str) -> tuple[str, str]:
    """Return a draft's path below `lessons/`, and its text without the keys that only drafts have."""
    if entry.lesson.held:
        text = markdown.rewrite(text, {"held": ""})
    if not entry.is_edit and markdown.read(text).fields.get("scope") in ("user", "repo"):
        text = markdown.rewrite(text, {"scope": ""})
    return draft_files.path_of(repo, entry.path).removesuffix(EDIT_ENDING * entry.is_edit), text


def _scrubbed(value: Any, clean: credentials.Clean) -> Any:
    return credentials.scrubbed(value, lambda text: clean(text.replace("\0", "")), keyed=True)


def _short(source: str) -> str:
    """Keep the file's own folder if it fits, since many folders have a `CLAUDE.md`."""
    with_folder = "/".join(source.split("/")[-2:])
    if len(with_folder) <= _SOURCE_CHARS:
        return with_folder
    return clip(source.rpartition("/")[2], _SOURCE_CHARS)
