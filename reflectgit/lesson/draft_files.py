"""Keep the lessons that await approval, in the clone's git folder, and know them again."""

import os
import re
import time
from contextlib import suppress
from typing import Literal

from reflectgit.base import MalformedError, encoding, ids, layout
from reflectgit.git import Repo
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.model import Anchor, Lesson
from reflectgit.safety import credentials, policy
from reflectgit.store import files, places, state

# No source, a conversation, a commit's `Lesson:` line, `resolve` or `debrief`.
_OWN_SOURCE = r"$|\w+ session |commit message$|violation |execution "


def save(repo: Repo, id_: str, title: str, text: str, path: str = "") -> str:
    """Write a draft, and return its file. `path` is its place below `lessons/`, if it has one."""
    from reflectgit.store import config  # a prompt only reads the drafts

    config.load(repo).require_known_format()
    file = places.private(repo, "drafts", path)
    if not path or os.path.lexists(file):
        file = os.path.join(os.path.dirname(file), ids.file_name(title, id_))
    files.write_text(file, text)
    return file


def from_lesson(path: str, data: bytes) -> tuple[Lesson, str]:
    """Read a lesson that has left the work tree, and give it the text that it has as a draft."""
    from reflectgit.lesson import lesson_file
    from reflectgit.store import markdown

    text = credentials.without_credentials(files.decode(data))
    lesson, _ = lesson_file.parse(text)
    if lesson.id:
        return lesson, text
    id_ = os.path.basename(path).rpartition(".")[0]
    return lesson._replace(id=id_), markdown.rewrite(text, {"id": id_})


def save_again(
    repo: Repo, path: str, data: bytes, is_edit: bool = False
) -> tuple[str, str, bytes] | None:
    """Draft the lesson that was at `path`, where an approval will put it back, in its encoding.

    Returns its title, its place among the drafts and its bytes, unless it is broken or retired.
    """
    try:
        lesson, text = from_lesson(path, data)
    except MalformedError:
        return None
    if lesson.status == "retired":
        return None
    place = path.removeprefix(f"{layout.LESSONS}/")
    file = places.private(repo, "drafts", f"{place}{layout.EDIT_ENDING}" if is_edit else place)
    try:
        data = encoding.saved_like(data, text)
    except MalformedError:  # it has a stray byte, which stays unless a credential has to go
        saved = files.decode(data)
        data = data if saved == credentials.without_credentials(saved) else text.encode()
    if not is_edit and files.read_bytes(file) not in (None, data):
        file = os.path.join(os.path.dirname(file), ids.file_name(lesson.title, lesson.id))
    files.write_bytes(file, data)
    return lesson.title, path_of(repo, file), data


def path_of(repo: Repo, file: str) -> str:
    """Say where a draft goes below `lessons/` once it is approved."""
    return os.path.relpath(file, places.private(repo, "drafts")).replace(os.sep, "/")


def mark_decided(repo: Repo, id_: str, decision: Literal["approved", "rejected"]) -> None:
    """Remember an approval or a rejection, so that the same draft is never offered again."""
    state.put(repo, "decided", _key(id_), decision)


def decision_on(repo: Repo, id_: str) -> object:
    """Say what became of a draft. Earlier releases kept only that it was decided."""
    return state.get(repo, "decided", _key(id_))


def passage_key(passage: Anchor) -> str:
    """Name a passage of an instruction file by its words, wherever in the file it is."""
    return f"{passage.path} {passage.digest}"


def mark_own(repo: Repo, id_: str, *, is_own: bool = True) -> None:
    """Mark a draft as written here by the user or their agent, before it is saved.

    Only those may ask an agent to run a command. No imported text can forge a mark outside it.
    """
    state.put(repo, "own", _key(id_), is_own)


def is_own(repo: Repo, id_: str) -> bool:
    return bool(state.get(repo, "own", _key(id_)))


def awaits_review(repo: Repo, entry: Entry) -> bool:
    """Whether it is a draft that neither the person nor their agent wrote, which hooks pass over."""
    if entry.origin != "draft":
        return False
    is_marked = state.get(repo, "own", _key(entry.id))
    return not (sounds_own(entry.lesson) if is_marked is None else is_marked)


def sounds_own(lesson: Lesson) -> bool:
    return bool(re.match(_OWN_SOURCE, lesson.source))


def mark_new(repo: Repo, id_: str, *, by_command: bool = False) -> None:
    """Have an agent's hook announce a draft: at its next event, or after the call that saved it."""
    with suppress(OSError):
        state.put(repo, "new draft", id_.lower(), time.time() if by_command else True)


def text_key(text: str) -> str:
    """Make a key that is the same however the words are wrapped, capitalised, emphasised or ended."""
    return ids.id_of_text(re.sub(r"`|\*\*|(?<=\S)[.!](?=\s|$)", "", text))


def id_of(text: str) -> str:
    """Make an id for captured text, which says nothing of what is redacted from it."""
    return text_key(policy.redact(text))


def _key(id_: str) -> str:
    return ids.digest(id_.lower())
