"""A changed file's language and text, before and after, and the cheap search for clues in it."""

import os
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from itertools import chain, pairwise
from typing import TYPE_CHECKING, TypeVar

from reflectgit.git import FileChange, Repo, diff, large_files, objects
from reflectgit.git.objects import LARGE_BYTES
from reflectgit.risks.signals.patterns import Language

if TYPE_CHECKING:
    from reflectgit.risks.signals.context import SplitSource

_NEAR_LINES = 2
_EXCERPT_LINES = 4
_ACTION_VERSION = r"(?m)^([ -]*uses: *[\w./-]+)@(?:v?\d[\d.]*|[0-9a-f]{40})(?: +#.*)?$"

_Found = TypeVar("_Found")

# Endings and whole names. A language also stands for those that are written much like it.
_NAMES: dict[Language, str] = {
    "python": "py pyw",
    "js": "js jsx mjs cjs ts tsx mts cts vue svelte",
    "go": "go",
    "java": "java kt kts scala groovy gradle jenkinsfile",
    "ruby": "rb rake rakefile",
    "php": "php",
    "csharp": "cs",
    "rust": "rs",
    "c": "c h cc cpp cxx hpp",
    "shell": "sh bash zsh ksh mk makefile justfile dockerfile containerfile",
    "sql": "sql psql ddl",
    "yaml": "yml yaml toml ini cfg conf properties env npmrc",
    "terraform": "tf tfvars hcl",
    "json": "json",
}
_BY_NAME = {name: language for language, names in _NAMES.items() for name in names.split()}
_INTERPRETERS: dict[bytes, Language] = {
    b"python": "python",
    b"node": "js",
    b"ruby": "ruby",
    b"php": "php",
    b"sh": "shell",
}


class FileText:
    def __init__(self, path: str, data: bytes) -> None:
        if diff.is_binary(path, data[: large_files.SAMPLE_BYTES]):
            data = b""
        self.path, self.language = path, _language_of(path, data)
        self.text = diff.decoded(data).lstrip("\ufeff\ufffd").replace("\r\n", "\n")

    @cached_property
    def source(self) -> "SplitSource":
        from reflectgit.risks.signals.context import SplitSource

        return SplitSource(self.text, self.language or "json")


class FileEdit:
    def __init__(self, old_path: str, old: bytes, path: str, new: bytes) -> None:
        self.old, self.new = FileText(old_path, old), FileText(path, new)
        self.chars = len(self.old.text) + len(self.new.text)

    @cached_property
    def nearby(self) -> str:
        """The lines that differ and their neighbours, in lower case: where a clue must be."""
        return (self.excerpt if self._is_all_new else "\n".join(self._near)).lower()

    @cached_property
    def removed(self) -> str:
        """The lines that go, in lower case."""
        return (self.old.text if self._is_all_new else "\n".join(self._changed[0])).lower()

    @cached_property
    def excerpt(self) -> str:
        """Both versions of the passages that differ: where a pattern must match."""
        if self._is_all_new:
            return f"{self.old.text}\n{self.new.text}"
        sides = (_around(lines, self._near, _EXCERPT_LINES) for lines in self._lines)
        return "\n".join(chain.from_iterable(sides))

    @property
    def only_bumps_actions(self) -> bool:
        """Whether all that changes in a workflow is the versions of the actions that it uses."""
        if self.old.path != self.new.path or not self.new.path.startswith(".github/"):
            return False
        old, new = (re.sub(_ACTION_VERSION, r"\1@VERSION", v.text) for v in (self.old, self.new))
        return old == new and self.old.text != self.new.text

    @cached_property
    def _is_all_new(self) -> bool:
        """Whether any line may have a new meaning, as in a file that only moved."""
        if not self.old.text or not self.new.text or self.old.text == self.new.text:
            return True
        return any(map(_bounds_comment, chain(*self._changed)))

    @cached_property
    def _lines(self) -> tuple[list[str], list[str]]:
        return self.old.text.split("\n"), self.new.text.split("\n")

    @cached_property
    def _changed(self) -> tuple[set[str], set[str]]:
        """The lines of which there are fewer, and those of which there are more."""
        before, after = (Counter(_with_decorated(lines)) for lines in self._lines)
        differing = {line for line, _ in before.items() ^ after.items()}
        fewer = {line for line in differing if before[line] > after[line]}
        return _first_lines(fewer), _first_lines(differing - fewer)

    @cached_property
    def _near(self) -> set[str]:
        changed = set(filter(_has_content, chain(*self._changed)))
        sides = (_around(lines, changed, _NEAR_LINES) for lines in self._lines)
        return set(filter(_has_content, chain.from_iterable(sides)))


def read(repo: Repo, change: FileChange, on_disk: bool) -> FileEdit | None:
    """Read both versions of a file, unless the new one is too large or cannot be had."""
    versions = change.versions(on_disk)
    blobs = dict(objects.each_blob(repo, (v.blob for v in versions if v.is_blob), LARGE_BYTES))
    if change.status == "D":
        new: bytes | None = b""
    else:
        new = _read_file(repo.path(change.path)) if on_disk else blobs.get(change.blob)
    if new is None:
        return None
    return FileEdit(versions[0].path, blobs.get(change.old_blob) or b"", change.path, new)


def unpaired(
    ours: list[_Found], theirs: list[_Found], *keys: Callable[[_Found], Hashable]
) -> tuple[list[_Found], list[_Found]]:
    """Pair things off by each key in turn, and return what is left of both sides."""
    for key in keys:
        ours, theirs = _without(ours, theirs, key), _without(theirs, ours, key)
    return ours, theirs


def is_decorator(line: str) -> bool:
    """Whether a line is a decorator, an annotation or an attribute."""
    return line.lstrip().startswith(("@", "[", "#["))


def may_be_code(path: str) -> bool:
    """Whether a file is worth opening. One with no ending may be a script."""
    return "." not in path.rpartition("/")[2] or _language_of(path) is not None


def _without(
    ours: list[_Found], theirs: list[_Found], key: Callable[[_Found], Hashable]
) -> list[_Found]:
    spare, left = Counter(map(key, theirs)), []
    for found in ours:
        spare[key(found)] -= 1
        if spare[key(found)] < 0:
            left.append(found)
    return left


def _language_of(path: str, data: bytes = b"") -> Language | None:
    name = path.rpartition("/")[2].lower()
    if language := _BY_NAME.get(name.rpartition(".")[2]):
        return language
    if name.startswith(("dockerfile.", ".env.")):
        return "shell"
    first = data[:100].partition(b"\n")[0] if data.startswith(b"#!") else b""
    return next((language for word, language in _INTERPRETERS.items() if word in first), None)


def _read_file(file: str) -> bytes | None:
    if os.path.islink(file) or not os.path.isfile(file) or not os.access(file, os.R_OK):
        return None
    with open(file, "rb") as opened:
        data = opened.read(LARGE_BYTES + 1)
    return data if len(data) <= LARGE_BYTES else None


def _bounds_comment(line: str) -> bool:
    """Whether a line opens a block that may hide code."""
    bare = line.strip()
    if bare.startswith("/*"):
        return not bare.startswith("/**") and "*/" not in bare
    return bare in ('"""', "'''", "=begin", "#if 0")


def _with_decorated(lines: list[str]) -> list[str]:
    """Add each decorator joined to its next line, so that one which changes owner differs."""
    return lines + [f"{line}\n{below}" for line, below in pairwise(lines) if is_decorator(line)]


def _first_lines(texts: set[str]) -> set[str]:
    return {text.partition("\n")[0] for text in texts}


def _has_content(line: str) -> bool:
    return len(line.strip()) > 3


def _around(lines: list[str], wanted: set[str], reach: int) -> Iterator[str]:
    """Yield the wanted lines with those within `reach` of them, in order."""
    done = 0
    for index in [index for index, line in enumerate(lines) if line in wanted]:
        yield from lines[max(index - reach, done) : index + reach + 1]
        done = index + reach + 1
