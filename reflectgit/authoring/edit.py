"""Write lessons: add, edit, retire, restore and reanchor them."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from reflectgit.anchors.locator import Locator
from reflectgit.anchors.passages import pin, pin_paragraph
from reflectgit.anchors.trees import WorkTree
from reflectgit.base import Json, MalformedError, ReflectError, dates, encoding, ids, layout
from reflectgit.git import Repo, objects, process, worktree
from reflectgit.lesson import draft_files, lesson_file, rule_syntax
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import Anchor, Lesson, LessonRef, Located
from reflectgit.safety import credentials, policy
from reflectgit.store import documents, files, markdown, outbox, places, state


class Saved(NamedTuple):
    lesson: Lesson
    path: str
    notices: list[str]


class Reanchored(NamedTuple):
    rewritten: list[Located]
    lost: list[Located]
    dropped: list[Anchor]


def typed_anchors(repo: Repo, typed: Iterable[str]) -> tuple[Anchor, ...]:
    """Read anchors as typed on a command line: from the current folder, or else from the root."""
    anchors = []
    for text in typed:
        literal = os.path.lexists(os.path.join(repo.cwd, text))
        anchor = Anchor(text) if literal else lesson_file.parse_anchor(text)
        path = lesson_file.tree_path(repo.relative(anchor.path))
        if os.path.isdir(repo.path(path)) and not path.endswith("/"):
            path += "/"
        anchors.append(anchor._replace(path=path))
    return tuple(dict.fromkeys(anchors))


def typed_passages(repo: Repo, typed: Iterable[str]) -> tuple[Anchor, ...]:
    """Read passages as typed. `CLAUDE.md` is often a link, and then the file behind it is meant."""
    real = {each: os.path.realpath(repo.path(each.path)) for each in typed_anchors(repo, typed)}
    return tuple(a._replace(path=lesson_file.tree_path(repo.from_root(real[a]))) for a in real)


def add(
    repo: Repo,
    text: str,
    overrides: Mapping[str, Any] = {},
    *,
    draft: bool = False,
    personal: bool = False,
    allow_personal: bool = False,
    allow_credential: bool = False,
    is_unattended: bool = False,
) -> Saved:
    """Save Markdown as a new lesson. `overrides` take the place of its front matter's fields.

    One that `is_unattended` is an agent's draft, which nobody was asked to allow. It can call no
    credential harmless, and reads only what git tracks or a client loads as instructions.
    """
    text = lesson_file.rewrite(text, overrides) if overrides else text
    if is_unattended and credentials.harmless_digests(text):
        text = markdown.rewrite(text, {credentials.HARMLESS_KEY: ""})
    text = _with_harmless_listed(text) if allow_credential else text
    given = _checked(repo, text, allow_personal)
    library = Library.of_work_tree(repo) if given.supersedes or given.id else Library(repo)
    if given.id.lower() in library.by_id:
        raise ReflectError(f"a lesson with the id `{given.id}` exists", "Leave the id out")
    replaced = [library.find(old) for old in given.supersedes]
    # A link to a draft says so, to be valid in a clone that lacks it.
    links = (f"draft:{old.id}" if old.origin == "draft" else old.link for old in replaced)
    unread = _untracked(repo, given) if is_unattended else set()
    anchors = (a if a.blob or personal or a.path in unread else pin(repo, a) for a in given.anchors)
    lesson = given._replace(
        id=given.id or ids.id_from(os.urandom(16)),
        created=given.created or dates.day(time.time()),
        anchors=tuple(anchors),
        supersedes=tuple(dict.fromkeys(links)),
        passages=_tied(repo, given),
    )
    extra = markdown.read(text).fields
    fields = lesson_file.front_matter(lesson) | ({"scope": "user"} if personal and draft else {})
    read = lesson_file.keys_read(extra)
    fields |= {extra.typed_keys[key]: extra[key] for key in extra if key not in (*read, *fields)}
    rendered = markdown.write(fields, lesson.body)
    files.decode(rendered.encode("utf-8", "replace"))  # refuses one that grew past the limit

    tree = WorkTree(repo, {})
    unmatched = [anchor for anchor in lesson.anchors if not personal and not tree.has(anchor.path)]
    notices = [f"the anchor {anchor} matches no file yet" for anchor in unmatched]
    notices += (problem.message for problem in lesson_file.likely_mistakes("", text, given))
    for old in replaced:
        if personal and old.origin != "user":
            notices.append(f"{old.id} is still served: yours can replace only your own")
        elif not draft:  # whose approval says it
            notices += rule_changes(library, lesson._replace(supersedes=()), old)
    if draft:
        draft_files.mark_own(repo, lesson.id)
        for passage in lesson.passages:  # so that `audit` does not offer it again if it is rejected
            with suppress(OSError):
                state.put(repo, "audited", draft_files.passage_key(passage), lesson.id)
        draft_files.mark_new(repo, lesson.id, by_command=True)
        return Saved(lesson, draft_files.save(repo, lesson.id, lesson.title, rendered), notices)
    name = ids.file_name(lesson.title, lesson.id)
    path, more = place_personal(name, rendered) if personal else place_new(repo, name, rendered)
    return Saved(lesson, path, notices + more)


def place_personal(name: str, text: str, like: bytes = b"") -> tuple[str, list[str]]:
    file = places.user_store(layout.LESSONS, name)
    files.write_text(file, text, like=like)
    _commit_personal_store(f"Add {name}")
    return file, []


def place_new(
    repo: Repo, name: str, text: str, folder: str = layout.LESSONS, like: bytes = b""
) -> tuple[str, list[str]]:
    """Write an untracked file for the next commit to stage. Returns its path, and any notices."""
    path = f"{folder}/{name}"
    if os.path.lexists(repo.path(path)):
        raise ReflectError(f"{path} exists already", "Edit that file, or move it away")
    documents.write_in_tree(repo, path, text, like)
    if folder == layout.LESSONS:
        outbox.keep(repo, {path: files.read_bytes(repo.path(path)) or b""})
    if worktree.ignored(repo, [path]):
        return path, [f"git ignores {path}, so no commit will carry it"]
    try:
        outbox.note(repo, path)
    except OSError as error:
        return path, [f"it is saved, but no commit will stage it ({error.strerror}). `git add` it"]
    return path, []


def source_of(repo: Repo, entry: Entry) -> str:
    return files.decode(_bytes_of(repo, entry))


def source_to_change(repo: Repo, entry: Entry) -> str:
    """Read a lesson's file to be saved again, and refuse one that has unreadable bytes."""
    try:
        encoding.exactly(data := _bytes_of(repo, entry))
        return files.decode(data)
    except MalformedError as error:
        raise error.about(entry.path) from None


def require_unicode(repo: Repo, entry: Entry) -> None:
    """Refuse a lesson whose encoding is a guess, before its text joins another's."""
    source_to_change(repo, entry)
    if not encoding.decoded(_bytes_of(repo, entry)).encoding.startswith("utf"):
        raise MalformedError(f"{entry.path} is not valid UTF-8", "Save it as UTF-8")


def edit(
    repo: Repo,
    entry: Entry,
    text: str,
    *,
    allow_personal: bool = False,
    allow_credential: bool = False,
    is_typed: bool = True,
) -> Saved:
    """Replace a lesson's file. Personal data that it held already is not refused again.

    Text that `is_typed` by someone is rescued if it vanishes before it is safely committed.
    """
    before = "" if entry.broken else entry.lesson.text
    text = _with_harmless_listed(text) if allow_credential else text
    lesson = _checked(repo, text, allow_personal, before)
    is_renamed = not entry.broken and lesson.id not in ("", entry.id)
    if is_renamed and entry.key not in Library.of_work_tree(repo).twins:
        raise ReflectError(
            f"the id changed from `{entry.id}` to `{lesson.id}`, which would break links to it",
            "Keep the id, or add a new lesson with --supersedes",
        )
    known = () if entry.broken else entry.lesson.anchors
    anchors = tuple(a if a.blob or a in known else pin(repo, a) for a in lesson.anchors)
    if (pinned := lesson._replace(anchors=anchors, passages=_tied(repo, lesson))) != lesson:
        text = lesson_file.rewrite(text, lesson_file.changed_fields(lesson, pinned))
    if list(lesson.warnings) != (markdown.read(text).fields.get("warnings") or []):
        text = markdown.rewrite(text, {"warnings": lesson.warnings})
    _overwrite(repo, entry, text, is_typed=is_typed)
    if entry.origin == "draft":
        draft_files.mark_new(repo, entry.id, by_command=True)
    notices = [problem.message for problem in lesson_file.likely_mistakes("", text, lesson)]
    return Saved(lesson._replace(id=lesson.id or entry.id), entry.path, notices)


def rule_changes(library: Library, new: Lesson, old: Entry | None = None) -> Iterator[str]:
    """Say which rules end or change if `new` replaces `old`, or its namesake, and what it supersedes."""
    links = [link for link in new.supersedes if not old or link not in old.lesson.supersedes]
    named = (library.by_id.get(LessonRef.parse(link).key) for link in links)
    today = dates.day(time.time())
    for entry in dict.fromkeys((old or library.by_id.get(new.id.lower()), *named)):
        if entry and library.status(entry) == "active" and not entry.lesson.has_expired(today):
            yield from rule_syntax.changes(entry.lesson, new if new.status == "active" else None)


def update(repo: Repo, entry: Entry, fields: Mapping[str, Any]) -> None:
    """Set some front matter fields, leaving every other line alone."""
    _overwrite(repo, entry, lesson_file.rewrite(source_to_change(repo, entry), fields))


def retire(repo: Repo, entry: Entry, reason: str = "", *, allow_personal: bool = False) -> None:
    if not allow_personal:
        policy.refuse_personal_data(reason, "the reason")
    update(repo, entry, {"status": "retired", "reason": reason or entry.lesson.reason})


def restore(library: Library, entry: Entry) -> list[str]:
    """Serve a lesson again. Returns the ids of those that no longer supersede it."""
    links = [each for each in library.replacements if each.old.key == entry.key]
    newer = list(dict.fromkeys(each.new for each in links))
    for other in newer:  # so that a refusal leaves all as they were
        _require_editable(other)
        source_to_change(library.repo, other)
    ended = {each.link for each in links}
    for other in newer:
        rest = [link for link in other.lesson.supersedes if link not in ended]
        update(library.repo, other, {"supersedes": rest})
    if entry.lesson.status == "retired":
        update(library.repo, entry, {"status": "", "reason": ""})
    return [other.id for other in newer]


def reanchor(
    library: Library, entry: Entry, anchors: tuple[Anchor, ...], *, dry_run: bool, drop_gone: bool
) -> Reanchored:
    """Pin a lesson that still holds to today's code, or to other `anchors`."""
    if not anchors:
        with Locator(library) as locator:
            return follow_anchors(locator, entry, changed=True, dry_run=dry_run, drop=drop_gone)
    pinned = [pin(library.repo, anchor) for anchor in anchors]
    if not dry_run:
        update(library.repo, entry, _anchor_fields(library.repo, entry, {a: a for a in pinned}))
    return Reanchored([Located(a, "fresh", a.path, a.lines) for a in anchors], [], [])


def follow_anchors(
    locator: Locator, entry: Entry, changed: bool = False, dry_run: bool = False, drop: bool = False
) -> Reanchored:
    """Pin afresh the anchors and passages that moved and, if asked, those that `changed`."""
    repo, now = locator.repo, locator.of(entry) + locator.passages_of(entry)
    anchors: dict[Anchor, Anchor] = {}
    passages: dict[Anchor, Anchor] = {}
    rewritten, lost, dropped = [], [], []
    is_scoped = entry.lesson.has_scoped_rules or entry.summary.may_have_lost_rule
    has_place = any(at.state != "gone" and at.anchor not in entry.passages for at in now)
    for located in now:
        pinned, is_passage = None, located.anchor in entry.passages
        if located.state == "moved" or (changed and located.state == "changed"):
            with suppress(ReflectError):
                pinned = (pin_paragraph if is_passage else pin)(repo, located.now)
                rewritten.append(located)
        # A rule must not spread to a whole file or to every file, nor lose the files to come.
        is_needed = is_scoped and not is_passage and not (has_place and located.label == "gone")
        if located.stale and not pinned and drop and not is_needed:
            pinned = pin(repo, Anchor(located.path))
            if is_passage or is_scoped or not pinned.blob:
                dropped.append(located.anchor)
                continue
            rewritten.append(Located(pinned, "fresh", pinned.path))
        if located.stale and not pinned:
            lost.append(located)
        (passages if is_passage else anchors)[pinned or located.anchor] = located.anchor
    if (rewritten or dropped) and not dry_run:
        tied = {"passages": list(map(lesson_file.anchor_fields, passages))}
        update(repo, entry, _anchor_fields(repo, entry, anchors) | (tied if entry.passages else {}))
    return Reanchored(rewritten, lost, dropped)


def personal_store() -> Repo:
    """Open the repository of the user's own lessons, which are served in every project."""
    folder = places.user_store()
    if not os.path.isdir(os.path.join(folder, ".git")):
        os.makedirs(folder, exist_ok=True)
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        process.run_git(("init", "-q", "--template="), folder, env)
    return Repo(folder, inherit=False)


def _with_harmless_listed(text: str) -> str:
    """List all that looks like a credential in a lesson as harmless, and nothing else."""
    with suppress(MalformedError):  # `_checked` says what is wrong
        digests = credentials.credential_digests(text, _typed_text(lesson_file.parse(text)[0]))
        return markdown.rewrite(text, {credentials.HARMLESS_KEY: digests})
    return text


def _typed_text(lesson: Lesson) -> str:
    return "\n".join((lesson.text, *lesson.tags, lesson.source, lesson.reason))


def _checked(repo: Repo, text: str, allow_personal: bool, before: str = "") -> Lesson:
    try:
        lesson, faults = lesson_file.parse(files.decode(text.encode("utf-8", "replace")))
        if faults:
            raise faults[0]
    except MalformedError as error:
        policy.refuse_credentials(text, "the lesson")  # before an error message quotes one
        raise error.about("the lesson") from None
    typed, harmless = _typed_text(lesson), credentials.harmless_digests(text)
    policy.refuse_credentials(typed, "the lesson", harmless)
    policy.refuse_credentials(text, "the lesson's front matter", harmless)
    if not allow_personal:
        old = set(before.split("\n"))
        new = "\n".join("" if line in old else line for line in typed.split("\n"))
        policy.refuse_personal_data(new, "the lesson")
    if lesson.stops or lesson.allows:
        from reflectgit.rules.backtest import failed_examples

        for _, fault in failed_examples(repo, lesson):
            raise MalformedError(fault)
    return lesson


def _waiting_item(repo: Repo, entry: Entry) -> outbox.OutboxItem | None:
    waiting = outbox.waiting(repo, "lesson") if entry.is_waiting else ()
    return next((item for item in waiting if item.target == entry.path), None)


def _bytes_of(repo: Repo, entry: Entry) -> bytes:
    item = _waiting_item(repo, entry)
    data = item.data if item else files.read_bytes(repo.path(entry.path))
    if data is None:  # outside a sparse checkout
        data = objects.read_blobs(repo, [entry.blob]).get(entry.blob, b"")
    return data


def _require_editable(entry: Entry) -> None:
    if not entry.is_editable:
        raise ReflectError(
            f"`{entry.id}` belongs to the source {entry.store}",
            f"Change it there, or replace it here with `git reflect add --supersedes {entry.id}`",
        )


def _overwrite(repo: Repo, entry: Entry, text: str, *, is_typed: bool = False) -> None:
    _require_editable(entry)
    policy.refuse_credentials(text, os.path.basename(entry.path))
    try:
        data = encoding.saved_like(_bytes_of(repo, entry), text)
        files.decode(data)  # refuses one that grew past the limit
    except MalformedError as error:
        raise error.about(entry.path) from None
    if item := _waiting_item(repo, entry):
        with state.transaction(repo, durable=True):
            outbox.save(repo, item.with_data(data))
            outbox.keep(repo, {entry.path: data}, only_known=True)
    elif not entry.is_private:
        documents.replace(repo, entry.path, data, is_typed=is_typed)
    else:
        files.write_bytes(entry.path, data)
        if entry.origin == "user":
            _commit_personal_store(f"Edit {os.path.basename(entry.path)}")


def _untracked(repo: Repo, lesson: Lesson) -> set[str]:
    """List the paths of a lesson that git does not track. Refuse a passage that is in one."""
    from reflectgit.clients import protocol

    paths = {each.path for each in (*lesson.anchors, *lesson.passages)}
    if paths:
        paths -= set(repo.fields("--literal-pathspecs", "ls-files", "-z", "--", *paths))
    for path in paths.intersection(each.path for each in lesson.passages):
        is_loaded = any(client.ABOUT.loads(path) for client in protocol.all_clients().values())
        if not is_loaded and os.path.lexists(repo.path(path)):
            cause = f"{path} is no instruction file, and git does not track it"
            raise ReflectError(cause, "Name another, or leave --source out")
    return paths


def _tied(repo: Repo, lesson: Lesson) -> tuple[Anchor, ...]:
    """Pin the passages that are new. A file that git does not track has to be Markdown."""
    for passage in lesson.passages:
        is_prose = passage.digest or passage.path.lower().endswith((*layout.MARKDOWN, ".mdc"))
        if not is_prose and not repo.fields("ls-files", "-z", "--", f":(literal){passage.path}"):
            raise ReflectError(f"{passage.path} is no instruction file", "Name one, and its line")
    return tuple(each if each.digest else pin_paragraph(repo, each) for each in lesson.passages)


def _anchor_fields(repo: Repo, entry: Entry, anchors: dict[Anchor, Anchor]) -> Json:
    """Spell the keys of `anchors`, each with what was noted beside the anchor that it replaces."""
    notes = lesson_file.anchor_notes(source_of(repo, entry)) if entry.is_anchored else {}
    written = []
    for new, old in anchors.items():
        fields = lesson_file.anchor_fields(new)
        if noted := notes.get(old):
            fields = ({"path": fields} if isinstance(fields, str) else fields) | noted
        written.append(fields)
    return {"anchors": written}


def _commit_personal_store(message: str) -> None:
    """Commit the store. The files are the truth, so a commit that fails is left to the next."""
    store = personal_store()
    options = ["-c", f"core.hooksPath={os.devnull}", "-c", "commit.gpgSign=false"]
    if not store.ask("config", "user.email"):
        options += ["-c", "user.name=reflectgit", "-c", "user.email="]
    store.attempt("add", "--force", "--", layout.STORE)
    store.attempt(*options, "commit", "-q", "-m", message)
