"""Draft lessons from what a team already has."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from reflectgit.authoring.drafter import Drafter
from reflectgit.base.errors import MalformedError, ReflectError, UnsafeError, UsageError
from reflectgit.base.progress import Progress
from reflectgit.git import revisions
from reflectgit.git.history import commits
from reflectgit.git.repo import Repo
from reflectgit.importing import detect_format, discovery
from reflectgit.importing.anchoring import Anchorer
from reflectgit.importing.formats import commits as history
from reflectgit.importing.model import SUPERSEDED, UNREADABLE, Found, Reading, Skip, Source
from reflectgit.lesson import text_key
from reflectgit.lesson.model import Lesson
from reflectgit.safety import policy
from reflectgit.safety.credentials import without_credentials
from reflectgit.store import front_matter

ORIGINS = ("history", "user", *detect_format.READERS)
HISTORY_LESSONS = 50


class Request(NamedTuple):
    paths: Sequence[str] = ()
    origins: Sequence[str] = ()
    limit: int = HISTORY_LESSONS
    dry_run: bool = False
    again: bool = False
    allow_personal: bool = False


class Report(NamedTuple):
    files: list[str]
    drafts: list[Lesson]
    skips: list[Skip]
    redacted: int
    notices: list[str]


def run(repo: Repo, request: Request, progress: Progress) -> Report:
    clean = without_credentials if request.allow_personal else policy.redact
    drafter = Drafter(repo, dry_run=request.dry_run, again=request.again, clean=clean)
    sources, skips = _sources(repo, request)
    read = [
        each for source in progress("Reading files", sources) for each in detect_format.read(source)
    ]
    notices = []
    if "history" in request.origins:
        read += _history(repo, request.limit, progress)
        if revisions.is_shallow(repo):
            notices.append("this clone is shallow. For all of its history, `git fetch --unshallow`")
    skips += (each for each in read if isinstance(each, Skip))
    found = [_identified(each) for each in read if isinstance(each, Found)]
    if request.paths and not found:
        _refuse_unusable(skips)
    anchorer, redacted = Anchorer(repo, dry_run=request.dry_run), 0
    for each in progress("Drafting", _merged(_current(found, drafter, skips), skips)):
        if skip := _draft(each, drafter, anchorer):
            skips.append(skip)
        else:
            redacted += "[redacted]" in drafter.saved[-1].text
    skips = [skip._replace(detail=without_credentials(skip.detail)) for skip in skips]
    return Report([source.shown for source in sources], drafter.saved, skips, redacted, notices)


def _sources(repo: Repo, request: Request) -> tuple[list[Source], list[Skip]]:
    """A file that is reached twice is read once."""
    sources: dict[str, Source] = {}
    skips = []
    for each in _at_paths(repo, request) if request.paths else _discovered(repo, request.origins):
        if isinstance(each, Skip):
            skips.append(each)
        else:
            sources.setdefault(each.file, each)
    return list(sources.values()), list(dict.fromkeys(skips))


def _at_paths(repo: Repo, request: Request) -> discovery.Sources:
    name, *more = request.origins or [""]
    if more or (name and name not in detect_format.READERS):
        raise UsageError(
            "with a PATH, --from names the one format to read it in",
            f"Use one of: {', '.join(detect_format.READERS)}",
        )
    for path in request.paths:
        yield from discovery.at(repo, path, name)


def _discovered(repo: Repo, origins: Sequence[str]) -> discovery.Sources:
    for name in {"markdown", "jsonl"}.intersection(origins):
        raise UsageError(f"--from {name} needs a PATH", "Name the file or folder to read")
    if not origins or detect_format.READERS.keys() & set(origins):
        for each in discovery.in_repository(repo):
            if not origins or (isinstance(each, Source) and each.format in origins):
                yield each
    outside = {"memory": discovery.memories, "user": discovery.of_user, "ainb": discovery.learnings}
    for name, find in outside.items():
        if name in origins:
            yield from find(repo)


def _history(repo: Repo, limit: int, progress: Progress) -> Reading:
    listed = commits(repo, "--no-merges", "--topo-order", repo.head, "--") if repo.head else ()
    return history.read(repo, progress("Reading commits", listed), limit)


def _refuse_unusable(skips: list[Skip]) -> None:
    """Asked for by name, a file that gives nothing but trouble is an error."""
    if skips and all(skip.reason in (UNREADABLE, detect_format.UNKNOWN) for skip in skips):
        first = min(skips, key=lambda skip: not skip.detail)
        if first.detail:
            raise ReflectError(without_credentials(f"{first.where}: {first.detail}"))
        raise ReflectError(
            f"{first.where} is {first.reason}",
            "Name its format with --from, such as `--from markdown`; -h lists them",
        )


def _identified(found: Found) -> Found:
    """The id comes from the words, so that every clone gives a lesson the same one."""
    lesson = found.lesson
    return found._replace(lesson=lesson._replace(id=lesson.id or text_key.id_of(lesson.text)))


def _current(found: list[Found], drafter: Drafter, skips: list[Skip]) -> Iterator[Found]:
    """Those that still hold. One that replaces a lesson of an earlier import says so."""
    ids = {each.key: each.lesson.id for each in found if each.key}
    decided = (each for each in found if each.withheld in ("", SUPERSEDED))
    replaced = {key for each in decided for key in each.replaces if key != each.key}
    approved = {entry.id for entry in drafter.library.entries if entry.is_shared}
    for each in found:
        if reason := each.withheld or (SUPERSEDED if each.key in replaced else ""):
            skips.append(Skip(each.where, reason))
            continue
        older = [
            ids[k] for k in each.replaces if ids.get(k) in approved and ids[k] != each.lesson.id
        ]
        yield each._replace(lesson=each.lesson._replace(supersedes=tuple(older))) if older else each


def _merged(found: Iterable[Found], skips: list[Skip]) -> list[Found]:
    """One of each, with the tags and anchors of its copies."""
    kept: dict[str, Found] = {}
    for each in found:
        lesson = each.lesson
        first = kept.get(lesson.id)
        if first and each.path and first.lesson.text != lesson.text:  # a copied file kept its id
            lesson = lesson._replace(id=text_key.id_of(lesson.text))
            first = kept.get(lesson.id)
        if first:
            skips.append(Skip(each.where, "a duplicate"))
            lesson = first.lesson._replace(
                tags=tuple(dict.fromkeys(first.lesson.tags + lesson.tags)),
                anchors=tuple(dict.fromkeys(first.lesson.anchors + lesson.anchors)),
            )
        kept[lesson.id] = (first or each)._replace(lesson=lesson)
    return list(kept.values())


def _draft(found: Found, drafter: Drafter, anchorer: Anchorer) -> Skip | None:
    scope = {"scope": "user" if found.personal else ""}
    try:
        if found.path:
            reason = drafter.copy(found.lesson, found.front, found.path, scope)
        else:
            lesson = found.lesson if found.personal else anchorer.anchored(found.lesson)
            reason = drafter.offer(lesson, {**front_matter.load(found.front), **scope})
    except (MalformedError, UnsafeError) as error:
        return Skip(found.where, "not fit to be a lesson", error.message)
    return Skip(found.where, reason) if reason else None
