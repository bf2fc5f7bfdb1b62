"""Write the store's committed files, and read its folders of hypotheses, goals and the like."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Protocol, TypeVar

from reflectgit.base import MalformedError, Problem, ReflectError, encoding, limits
from reflectgit.git import Repo, objects
from reflectgit.safety import credentials, policy
from reflectgit.store import config, files, markdown, outbox, places

_Value = TypeVar("_Value")


class _Identified(Protocol):
    @property
    def id(self) -> str: ...


_Document = TypeVar("_Document", bound=_Identified)


class Reader:
    """Reads one document's fields, and gives a fault its line."""

    def __init__(self, path: str, text: str) -> None:
        document = markdown.read(text)
        self._fields, self._line, self.body = document.fields, document.line, document.body
        self.id = self.text("id") or os.path.basename(path).removesuffix(".md")

    def value(self, key: str, read: Callable[[str, str], _Value], default: _Value) -> _Value:
        try:
            return read(key, text) if (text := self.text(key)) else default
        except MalformedError as error:
            error.line = self._line(key)
            raise

    def text(self, key: str) -> str:
        value = self._fields.get(key) or ""
        if not isinstance(value, str):
            raise MalformedError(f"{key} must be text", "Put it in quotes", self._line(key))
        return value.strip()

    def texts(self, key: str) -> tuple[str, ...]:
        value = self._fields.get(key) or []
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) for item in items):
            hint = "Put each in quotes"
            raise MalformedError(f"{key} must be a list of texts", hint, self._line(key))
        return tuple(item.strip() for item in items)


def load(
    repo: Repo, folder: str, parse: Callable[[str, str], _Document], problems: list[Problem]
) -> list[_Document]:
    """Read a folder's documents, one for each id. A file that cannot be read goes into `problems`."""
    skipped = objects.skipped_files(repo, folder)
    unseen = objects.read_files(repo, skipped, limits.FILE_BYTES)
    paths = {*places.files_under(repo, folder, ".md"), *(p for p in skipped if p.endswith(".md"))}
    contents = {path: files.read_bytes(repo.path(path)) or unseen.get(path, b"") for path in paths}
    return parse_all(contents, parse, problems)


def parse_all(
    contents: dict[str, bytes], parse: Callable[[str, str], _Document], problems: list[Problem]
) -> list[_Document]:
    by_id: dict[str, _Document] = {}
    for path, data in sorted(contents.items()):
        try:
            document = parse(path, credentials.without_credentials(files.decode(data)))
            if by_id.setdefault(document.id.lower(), document) is not document:
                raise MalformedError(f"repeats the id `{document.id}`", "Give it another id")
        except MalformedError as error:
            problems.append(error.at(path))
    return list(by_id.values())


def update(repo: Repo, path: str, fields: Mapping[str, object]) -> None:
    """Set some of a document's fields, and keep its other bytes, or refuse."""
    old = files.read_bytes(places.in_tree(repo, path)) or b""
    try:
        text = markdown.rewrite(files.decode(old), fields)
        data = encoding.saved_like(old, text)
    except MalformedError as error:
        raise error.about(path) from None
    policy.refuse_credentials(text, os.path.basename(path))
    replace(repo, path, data)


def replace(repo: Repo, path: str, data: bytes, *, is_typed: bool = False) -> None:
    """Change a file of the store, and have the next commit carry the change."""
    config.load(repo).require_known_format()
    if (old := files.read_bytes(file := places.in_tree(repo, path))) is None:
        raise ReflectError(
            f"{path} is outside the sparse checkout", "Run `git sparse-checkout add .reflect` first"
        )
    files.write_bytes(file, data, scratch=places.scratch(repo))
    with suppress(OSError):  # the change itself is saved, and git shows it
        outbox.note_edit(repo, path, old, data, is_typed=is_typed)


def write_in_tree(repo: Repo, path: str, text: str, like: bytes = b"") -> None:
    """Write a file of the work tree, unless the store has a later release's format.

    The temporary file goes in the git folder, so a kill leaves nothing in the work tree.
    """
    config.load(repo).require_known_format()
    files.write_text(places.in_tree(repo, path), text, scratch=places.scratch(repo), like=like)
