"""Draft lessons from what a team already has."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reflectgit.authoring import triage
from reflectgit.authoring.drafter import Drafter
from reflectgit.base import dates
from reflectgit.base.errors import MalformedError, ReflectError, UnsafeError, UsageError
from reflectgit.base.progress import Progress
from reflectgit.git.repo import Repo
from reflectgit.importing import detect_format, discovery, fields, orders, status
from reflectgit.importing.anchoring import Anchorer
from reflectgit.importing.formats import commits
from reflectgit.importing.model import (
    SUPERSEDED,
    UNKNOWN,
    UNREADABLE,
    Bookmark,
    Found,
    Notice,
    Origin,
    Request,
    Results,
    Skip,
    Source,
)
from reflectgit.importing.reviews import origin as reviews
from reflectgit.lesson import text_key, titles
from reflectgit.lesson.model import Lesson
from reflectgit.safety import policy
from reflectgit.safety.credentials import without_credentials
from reflectgit.store import front_matter


class Report(NamedTuple):
    files: list[str]
    drafts: list[Lesson]
    best: list[Lesson]  # the same, best first
    skips: list[Skip]
    redacted: int
    notices: list[str]


# Each is searched, in this order, if `--from` names it.
_OUTSIDE_TREE: dict[str, Origin] = {
    "memory": lambda repo, *_: discovery.memories(repo),
    "user": lambda repo, *_: discovery.of_user(repo),
    "ainb": lambda repo, *_: discovery.learnings(repo),
    "history": lambda repo, request, progress: commits.read(repo, request.limit, progress),
    "reviews": reviews.read,
}
ORIGINS = tuple(dict.fromkeys(("history", "user", *detect_format.READERS, *_OUTSIDE_TREE)))


def draft_all(repo: Repo, request: Request, progress: Progress) -> Report:
    clean = without_credentials if request.allow_personal else policy.redact
    drafter = Drafter(repo, dry_run=request.dry_run, again=request.again, clean=clean)
    origin = _at_paths if request.paths else _discovered
    sources: dict[str, Source] = {}  # a file that is reached twice is read once
    others = []
    for result in origin(repo, request, progress):
        if isinstance(result, Source):
            sources.setdefault(result.file, result)
        else:
            others.append(result)
    files = list(sources.values())
    read = [item for file in progress("Reading files", files) for item in _dated(repo, file)]
    skips = list(dict.fromkeys(item for item in others if isinstance(item, Skip)))
    skips += (item for item in read if isinstance(item, Skip))
    candidates = [_identified(item) for item in (*read, *others) if isinstance(item, Found)]
    if request.paths and not candidates:
        _refuse_unusable(skips)
    anchorer = Anchorer(repo, dry_run=request.dry_run)
    for found in progress("Drafting", _merged(_current(candidates, drafter, skips), skips)):
        if skip := _draft(found, drafter, anchorer):
            skips.append(skip)
    for bookmark in others:
        if isinstance(bookmark, Bookmark) and not request.dry_run:
            bookmark.save()
    return Report(
        files=[file.shown for file in files],
        drafts=drafter.saved,
        best=triage.best_first(drafter.saved, anchorer.has),
        skips=[skip._replace(detail=without_credentials(skip.detail)) for skip in skips],
        redacted=sum("[redacted]" in lesson.text for lesson in drafter.saved),
        notices=[item.text for item in others if isinstance(item, Notice)],
    )


def _at_paths(repo: Repo, request: Request, progress: Progress) -> Results:
    if set(request.origins) == {"reviews"}:
        yield from reviews.read(repo, request, progress)
        return
    formats = [name for name in detect_format.READERS if [name] == list(request.origins)]
    if request.origins and not formats:
        raise UsageError(
            "with a PATH, --from names the one format to read it in",
            f"Use one of: {', '.join(detect_format.READERS)}, reviews",
        )
    for path in request.paths:
        yield from discovery.at(repo, path, *formats)


def _discovered(repo: Repo, request: Request, progress: Progress) -> Results:
    names = set(request.origins)
    if pathless := names & {"markdown", "jsonl"}:
        raise UsageError(f"--from {min(pathless)} needs a PATH", "Name the file or folder to read")
    if not names or detect_format.READERS.keys() & names:
        for source in discovery.in_repository(repo):
            if not names or (isinstance(source, Source) and source.format in names):
                yield source
    for name, origin in _OUTSIDE_TREE.items():
        if name in names:
            yield from origin(repo, request, progress)


def _dated(repo: Repo, source: Source) -> Iterator[Found | Skip]:
    """Read a file, and date what has no date by its last commit, which is the same in every clone."""
    day = None
    for item in detect_format.read(source):
        if isinstance(item, Found) and not item.lesson.created and not item.path:
            day = _last_commit_day(repo, source.file) if day is None else day
            item = item._replace(lesson=item.lesson._replace(created=day))
        yield item


def _last_commit_day(repo: Repo, file: str) -> str:
    """The day is empty for a file that no commit has."""
    asked = ("--literal-pathspecs", "rev-list", "-1", "--format=%at", "HEAD", "--", file)
    seconds = repo.ask(*asked).partition("\n")[2]
    return dates.day(int(seconds)) if seconds else ""


def _refuse_unusable(skips: list[Skip]) -> None:
    """Raise if no file at the typed paths could be read."""
    if skips and all(skip.reason in (UNREADABLE, UNKNOWN) for skip in skips):
        first = min(skips, key=lambda skip: not skip.detail)
        if first.detail:
            raise ReflectError(without_credentials(f"{first.where}: {first.detail}"))
        raise ReflectError(
            f"{first.where} is {first.reason}",
            "Name its format with --from, such as `--from markdown`; -h lists them",
        )


def _identified(found: Found) -> Found:
    """Give a lesson an id from its words, so that it has the same one in every clone."""
    lesson = found.lesson
    return found._replace(lesson=lesson._replace(id=lesson.id or text_key.id_of(lesson.text)))


def _current(candidates: list[Found], drafter: Drafter, skips: list[Skip]) -> Iterator[Found]:
    """Yield the lessons that still hold, linked to the approved ones that they supersede."""
    ids = {found.key: found.lesson.id for found in candidates if found.key}
    decided = (found for found in candidates if found.withheld in ("", SUPERSEDED))
    replaced = {key for found in decided for key in found.replaces if key != found.key}
    amended = {key: found for found in candidates if not found.withheld for key in found.amends}
    approved = {entry.id for entry in drafter.library.entries if entry.is_shared}
    for found in candidates:
        if reason := found.withheld or (SUPERSEDED if found.key in replaced else ""):
            skips.append(Skip(found.where, reason))
            continue
        lesson = found.lesson
        if newer := amended.get(found.key):
            body = f"Superseded in part by {newer.lesson.source}.\n\n{lesson.body}"
            lesson = lesson._replace(body=body, warnings=(*lesson.warnings, status.IN_PART))
        older = tuple(
            ids[k] for k in found.replaces if ids.get(k) in approved and ids[k] != lesson.id
        )
        yield found._replace(lesson=lesson._replace(supersedes=older or lesson.supersedes))


def _merged(candidates: Iterable[Found], skips: list[Skip]) -> list[Found]:
    """Keep one of each lesson, which holds wherever any of its copies does."""
    copies: dict[str, list[Found]] = {}
    for found in candidates:
        lesson = found.lesson
        same = copies.get(lesson.id)
        if same and found.path and same[0].lesson.text != lesson.text:  # a copy that kept its id
            found = found._replace(lesson=lesson._replace(id=text_key.id_of(lesson.text)))
        copies.setdefault(found.lesson.id, []).append(found)
    skips += (Skip(found.where, "a duplicate") for same in copies.values() for found in same[1:])
    return list(map(_as_one, copies.values()))


def _as_one(copies: list[Found]) -> Found:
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
        lesson=lesson if first.path else fields.briefly_titled(lesson),
        order=next((found.order for found in copies if found.order), ""),
    )


def _draft(found: Found, drafter: Drafter, anchorer: Anchorer) -> Skip | None:
    scope = {"scope": "user" if found.personal else ""}
    try:
        if found.path:
            reason = drafter.copy(found.lesson, found.front, found.path, scope)
        else:
            lesson = orders.with_rules(found, anchorer.has) if found.order else found.lesson
            if not found.personal:
                lesson = anchorer.anchored(lesson, touched=found.touched)
            extra = {**front_matter.load(found.front), **scope}
            reason = drafter.offer(lesson, extra)
    except (MalformedError, UnsafeError) as error:
        return Skip(found.where, "not fit to be a lesson", error.message)
    return Skip(found.where, reason) if reason else None
