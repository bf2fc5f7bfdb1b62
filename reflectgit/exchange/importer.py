"""Draft lessons from what a team already has, anchor them to its code, and report on that."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import NamedTuple

from reflectgit.anchors import passages, trees
from reflectgit.authoring import drafts
from reflectgit.authoring.drafts import FIRST_LOOK, Drafter
from reflectgit.base import Progress, dates, layout
from reflectgit.base.console import BOLD, DIM, Line, Styled
from reflectgit.base.errors import MalformedError, ReflectError, UnsafeError, UsageError
from reflectgit.base.json_text import Json
from reflectgit.base.text import plural
from reflectgit.exchange import discovery, english, formats, history, reading, review_lessons
from reflectgit.exchange.decisions import IN_PART
from reflectgit.exchange.reading import Bookmark, Found, Notice, Results, Skip, SourceFile
from reflectgit.git import Repo
from reflectgit.lesson import draft_files, titles
from reflectgit.lesson.lesson_file import parse_anchor, tree_path
from reflectgit.lesson.model import Anchor, Lesson
from reflectgit.risks.file_kinds import role_of
from reflectgit.safety import policy
from reflectgit.safety.credentials import without_credentials
from reflectgit.store import front_matter

ORIGINS = ("history", "user", *formats.READERS, "reviews")
HISTORY_LESSONS = 50

_SHOWN_DRAFTS = 5
_SHOWN_DETAILS = 10

_MOST_MENTIONS = 5
_MOST_TOUCHED = 3
_IDENTIFIER = r"\b(?:[A-Za-z][a-z]+[A-Z]\w+|[A-Za-z]+_\w+|\w{4,}(?=\())"
_BOOKKEEPING_FILE = r"(?i)(?:^|/)(?:changelog|readme)[^/]*$|\.(?:lock|jsonl)$|-lock\.\w+$"
# A page for further reading, or a picture, is not what the text is about.
_ASIDES = (
    r"(?i)\b(?:see(?: also)?|follow|refer to) (?:\[[^\]]*\])?\S+\.md\b[`)]?|!\[[^\]]*\]\([^)]*\)"
)
_MENTION = (
    r"`([^`\s]{2,200})`|\]\((?:mdc:)?([^)\s]{2,200})\)|(?<![\w/.`-])((?:[\w.-]+/)+[\w-]+\.\w+)"
)


class ImportRequest(NamedTuple):
    paths: Sequence[str] = ()
    origins: Sequence[str] = ()
    limit: int = HISTORY_LESSONS
    dry_run: bool = False
    again: bool = False
    allow_personal: bool = False


class Import:
    """Reads the typed paths, or else the usual places, and drafts each lesson that is new."""

    def __init__(self, repo: Repo, request: ImportRequest, progress: Progress) -> None:
        self._request = request
        clean = without_credentials if request.allow_personal else policy.redact
        drafter = Drafter(repo, dry_run=request.dry_run, again=request.again, clean=clean)
        results = list((_at_paths if request.paths else _discovered)(repo, request, progress))
        sources: dict[str, SourceFile] = {}  # a file that is reached twice is read once
        for source in results:
            if isinstance(source, SourceFile):
                sources.setdefault(source.file, source)
        files = discovery.with_ignored_personal(repo, list(sources.values()))
        read = [item for file in progress("Reading files", files) for item in _dated(repo, file)]
        skips = list(dict.fromkeys(item for item in results if isinstance(item, Skip)))
        skips += (item for item in read if isinstance(item, Skip))
        candidates = [_identified(item) for item in (*read, *results) if isinstance(item, Found)]
        if request.paths and not candidates:
            _refuse_unusable(skips)
        anchorer = _Anchorer(repo, dry_run=request.dry_run)
        for found in progress("Drafting", _merged(_current(candidates, drafter, skips), skips)):
            if skip := _draft(found, drafter, anchorer):
                skips.append(skip)
        for bookmark in results:
            if isinstance(bookmark, Bookmark) and not request.dry_run:
                bookmark.save()
        self.files = [file.shown for file in files]
        self.drafts, self.best = drafter.saved, drafts.best_first(drafter.saved, anchorer.tree.has)
        self.skips = [skip._replace(detail=without_credentials(skip.detail)) for skip in skips]
        self.skipped = dict(Counter(skip.reason for skip in skips).most_common())
        self.redacted = sum("[redacted]" in lesson.text for lesson in self.drafts)
        self.notices = [item.text for item in results if isinstance(item, Notice)]

    def to_json(self) -> Json:
        drafted = [
            {
                **{key: getattr(lesson, key) for key in ("id", "title", "type", "tags", "source")},
                "anchors": list(map(str, lesson.anchors)),
                "warnings": lesson.warnings,
                "rules": [rule._asdict() for rule in lesson.rules],
            }
            for lesson in self.drafts
        ]
        return {
            "dry_run": self._request.dry_run,
            "files": self.files,
            "drafts": drafted,
            "redacted": self.redacted,
            "skipped": self.skipped,
            "skips": [skip._asdict() for skip in self.skips],
        }

    def lines(self, verbose: bool, width: int) -> Iterator[Line]:
        dry_run, is_bare = self._request.dry_run, not (self._request.paths or self._request.origins)
        shown = self.drafts if verbose else self.best[:_SHOWN_DRAFTS]
        yield from (drafts.row(lesson, width) for lesson in shown)
        if len(shown) < len(self.drafts):
            yield [Styled(f"and {len(self.drafts) - len(shown):,} more (-v lists all)", DIM)]
        summary = f"{'Would draft' if dry_run else 'Drafted'} {plural(len(self.drafts), 'lesson')}"
        summary += f" from {plural(len(self.files), 'file')}" if self.files else ""
        summary += f", {self.redacted:,} with something redacted" if self.redacted else ""
        yield [Styled(f"{summary}.", BOLD)]
        if is_bare and not self.files:
            yield "No instruction file, decision record or other tool's store was found. Give a PATH."
        # An imported draft cannot ask for a command until it is approved.
        ruled = sum(any(r.kind != "require_command" for r in each.rules) for each in self.drafts)
        if ruled and not dry_run:
            yield f"{ruled:,} of them can already stop an agent's call, once: see `git reflect guard`."
        if self.skips:
            yield f"Skipped {len(self.skips):,}:"
        for reason, count in self.skipped.items():
            yield f"  {count:>5,}  {reason}"
            skips = [s for s in self.skips if s.reason == reason and (verbose or s.detail)]
            for skip in skips if verbose else skips[:_SHOWN_DETAILS]:
                yield [Styled(f"         {skip.where}: {skip.detail}".removesuffix(": "), DIM)]
        if is_bare:
            more = "There may be more with `--from history`, `--from reviews` and `--from memory`."
            yield [Styled(more, DIM)]
        if self.drafts and not dry_run:
            best = f"--best {FIRST_LOOK}"
            yield f"See the best with `git reflect drafts {best}`, and decide with `drafts review {best}`."


def _at_paths(repo: Repo, request: ImportRequest, progress: Progress) -> Results:
    if set(request.origins) == {"reviews"}:
        yield from review_lessons.from_files(repo, request.paths, progress)
        return
    named = [name for name in formats.READERS if [name] == list(request.origins)]
    if request.origins and not named:
        raise UsageError(
            "with a PATH, --from names the one format to read it in",
            f"Use one of: {', '.join(formats.READERS)}, reviews",
        )
    for path in request.paths:
        yield from discovery.at(repo, path, *named)


def _discovered(repo: Repo, request: ImportRequest, progress: Progress) -> Results:
    names = set(request.origins)
    if pathless := names & {"markdown", "jsonl"}:
        raise UsageError(f"--from {min(pathless)} needs a PATH", "Name the file or folder to read")
    if not names or formats.READERS.keys() & names:
        for source in discovery.in_repository(repo):
            if not names or (isinstance(source, SourceFile) and source.format in names):
                yield source
    if "memory" in names:
        yield from discovery.memories(repo)
    if "user" in names:
        yield from discovery.of_user(repo)
    if "ainb" in names:
        yield from discovery.learnings(repo)
    if "history" in names:
        yield from history.read(repo, request.limit, progress)
    if "reviews" in names:
        yield from review_lessons.from_forge(repo, progress, again=request.again)


def _dated(repo: Repo, source: SourceFile) -> Iterator[Found | Skip]:
    """Read a file, and date what has no date by its last commit, which is the same in every clone."""
    asked = ("--literal-pathspecs", "rev-list", "-1", "--format=%at", "HEAD", "--", source.file)
    seconds = None
    for item in formats.read(source):
        if isinstance(item, Found) and not item.lesson.created and not item.path:
            seconds = repo.ask(*asked).partition("\n")[2] if seconds is None else seconds
            item = item.with_lesson(created=seconds and dates.day(int(seconds)))
        yield item


def _refuse_unusable(skips: list[Skip]) -> None:
    """Raise if no file at the typed paths could be read."""
    if skips and all(skip.reason in (reading.UNREADABLE, reading.UNKNOWN) for skip in skips):
        first = min(skips, key=lambda skip: not skip.detail)
        if first.detail:
            raise ReflectError(without_credentials(f"{first.where}: {first.detail}"))
        raise ReflectError(
            f"{first.where} is {first.reason}",
            "Name its format with --from, such as `--from markdown`; -h lists them",
        )


def _identified(found: Found) -> Found:
    """Give a lesson an id from its words, so that it has the same one in every clone."""
    return found if found.lesson.id else found.with_lesson(id=draft_files.id_of(found.lesson.text))


def _current(candidates: list[Found], drafter: Drafter, skips: list[Skip]) -> Iterator[Found]:
    """Yield the lessons that still hold, linked to the approved ones that they supersede."""
    ids = {found.key: found.lesson.id for found in candidates if found.key}
    decided = (found for found in candidates if found.withheld in ("", reading.SUPERSEDED))
    replaced = {key for found in decided for key in found.replaces if key != found.key}
    amended = {key: found for found in candidates if not found.withheld for key in found.amends}
    shared = {entry.id for entry in drafter.library.entries if entry.is_shared}
    approved = {key for key, id_ in ids.items() if id_ in shared}
    for found in candidates:
        if reason := found.withheld or (reading.SUPERSEDED if found.key in replaced else ""):
            skips.append(Skip(found.where, reason))
            continue
        lesson = found.lesson
        if newer := amended.get(found.key):
            body = f"Superseded in part by {newer.lesson.source}.\n\n{lesson.body}"
            found = found.with_lesson(body=body, warnings=(*lesson.warnings, IN_PART))
        older = tuple(ids[k] for k in found.replaces if k in approved and ids[k] != lesson.id)
        yield found.with_lesson(supersedes=older) if older else found


def _merged(candidates: Iterable[Found], skips: list[Skip]) -> list[Found]:
    """Keep one of each lesson, which holds wherever any of its copies does."""
    copies: dict[str, list[Found]] = {}
    for found in candidates:
        same, text = copies.get(found.lesson.id), found.lesson.text
        if same and found.path and same[0].lesson.text != text:  # a copy that kept its id
            found = found.with_lesson(id=draft_files.id_of(text))
        copies.setdefault(found.lesson.id, []).append(found)
    skips += (Skip(found.where, "a duplicate") for same in copies.values() for found in same[1:])
    return list(map(_as_one, copies.values()))


def _as_one(copies: list[Found]) -> Found:
    copies = [found for found in copies if not found.personal] or copies  # which adds nothing then
    first = min(copies, key=lambda found: bool(found.context))
    lessons = [found.lesson for found in copies]
    is_for_all = any(found.order and not found.lesson.anchors for found in copies)
    contexts = titles.OR.join(dict.fromkeys(found.context for found in copies))
    lesson = first.lesson._replace(
        title=first.lesson.title.replace(first.context, contexts, bool(first.context)),
        tags=tuple(dict.fromkeys(tag for each in lessons for tag in each.tags)),
        anchors=tuple(dict.fromkeys(a for each in lessons if not is_for_all for a in each.anchors)),
    )
    return first._replace(
        lesson=lesson if first.path else reading.briefly_titled(lesson),
        order=next((found.order for found in copies if found.order), ""),
    )


def _draft(found: Found, drafter: Drafter, anchorer: "_Anchorer") -> Skip | None:
    scope = {"scope": "user" if found.personal else ""}
    try:
        if found.path:
            reason = drafter.copy(found.lesson, found.front, found.path, scope)
        else:
            lesson = english.with_ordered_rules(found, anchorer.tree.has)
            if not found.personal:
                lesson = anchorer.anchored(lesson, touched=found.touched)
            if found.order and lesson.rules and not found.personal:
                lesson = anchorer.tied(lesson)
            reason = drafter.offer(lesson, {**front_matter.load(found.front), **scope})
    except (MalformedError, UnsafeError) as error:
        return Skip(found.where, "not fit to be a lesson", error.message)
    return Skip(found.where, reason) if reason else None


class _Anchorer:
    """Anchors imported lessons to the code that they name."""

    def __init__(self, repo: Repo, *, dry_run: bool) -> None:
        self._repo = repo
        self.tree = trees.WorkTree(repo, {})
        self._dry_run = dry_run
        self._pinned = cache(self._pin)

    def anchored(self, lesson: Lesson, *, touched: bool = False) -> Lesson:
        """Pin the stated anchors, even if their code is gone, and add the paths in the text.

        If they are all that was `touched` by a commit, keep those that the text is about.
        """
        stated = [self._spelled(anchor) for anchor in lesson.anchors]
        if touched:
            stated = self._about(lesson.text, stated)
        folder = next((anchor.path for anchor in stated if anchor.path.endswith("/")), "")
        # Anchors are the scope of a rule, which a file that is named in passing must not change.
        is_scope = lesson.forbid or lesson.require_command or lesson.require_change
        mentions = [] if is_scope else re.findall(_MENTION, re.sub(_ASIDES, "", lesson.text))
        typed = dict.fromkeys("".join(groups) for groups in mentions)
        paths = {anchor.path for anchor in stated}
        named = [a for text in typed if (a := self._named(text, folder)) and a.path not in paths]
        anchors = map(self._pinned, (*stated, *named[:_MOST_MENTIONS]))
        return lesson._replace(anchors=tuple(dict.fromkeys(anchors)))

    def _about(self, text: str, anchors: list[Anchor]) -> list[Anchor]:
        """Choose the files that the text names, or that hold the identifiers which it names."""
        folders = [anchor for anchor in anchors if anchor.path.endswith("/")]
        files = [anchor for anchor in anchors if anchor not in folders]
        code = [a for a in files if a.path in text or not re.search(_BOOKKEEPING_FILE, a.path)]
        names = set(re.findall(_IDENTIFIER, text))
        weights = {anchor: self._weight(anchor.path, text, names) for anchor in code}
        best = max(weights.values(), default=0)
        if not best:
            return [*folders, *(weights if len(weights) <= _MOST_TOUCHED else list(weights)[:1])]
        ranked = sorted(weights, key=lambda anchor: -weights[anchor])
        return folders + [each for each in ranked if 2 * weights[each] > best][:_MOST_TOUCHED]

    def _weight(self, path: str, text: str, names: set[str]) -> float:
        name = posixpath.basename(path)
        stem = re.escape(name.partition(".")[0] or name)
        content = self.tree.text(path) or ""
        weight = (
            3 * (name in text)
            + 2 * bool(re.search(rf"(?i)(?<![a-z]){stem}(?![a-z])", text))
            + 3 * sum(each in content for each in names) / (len(names) or 1)
        )
        return weight / 2 if role_of(path) == "test" else weight

    def _named(self, typed: str, folder: str) -> Anchor | None:
        """Find the file that prose names. A bare word is no path, and line numbers are dropped."""
        with suppress(ReflectError):
            anchor = parse_anchor(typed.removeprefix(f"{self._repo.root}/"))._replace(lines=None)
            path = tree_path(re.sub(r"^(?:\.\./)+", "", anchor.path))
            if re.search(r"\w/|\w\.\w", path) and not layout.in_store(path) and path[:5] != ".git/":
                for candidate in (folder + path, path, self._by_name.get(path, "")):
                    if candidate and self.tree.has(candidate):
                        return self._spelled(anchor._replace(path=candidate))
        return None

    def tied(self, lesson: Lesson) -> Lesson:
        """Tie a rule to the order that it was made from, if a file of this repository has that."""
        with suppress(ReflectError):
            order = parse_anchor(lesson.source)
            if self.tree.has(order.path) and not self._dry_run:  # to pin is to write a blob
                return lesson._replace(passages=(passages.pin_paragraph(self._repo, order),))
        return lesson

    def _spelled(self, anchor: Anchor) -> Anchor:
        is_folder = not anchor.path.endswith("/") and os.path.isdir(self._repo.path(anchor.path))
        return anchor._replace(path=f"{anchor.path}/") if is_folder else anchor

    def _pin(self, anchor: Anchor) -> Anchor:
        if anchor.blob or self._dry_run:
            return anchor
        try:
            return passages.pin(self._repo, anchor)
        except ReflectError:  # the passage is gone, and its file is the next best
            return passages.pin(self._repo, Anchor(anchor.path))

    @cached_property
    def _by_name(self) -> dict[str, str]:
        """The files whose name no other has."""
        paths = [path for path in self.tree.files if not layout.in_store(path)]
        counts = Counter(map(posixpath.basename, paths))
        return {name: path for path in paths if counts[name := posixpath.basename(path)] == 1}
