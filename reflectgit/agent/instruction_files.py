"""Tell whether a client has a lesson's words in its context already, from its instruction files.

It goes by what the files say now, and not by where a lesson came from. So it holds in any clone,
and ends when either text changes. In doubt a lesson counts as not loaded.
"""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from reflectgit.base import globs
from reflectgit.clients import protocol
from reflectgit.git import Repo
from reflectgit.lesson.model import Lesson
from reflectgit.lesson.titles import CONTEXT, OR
from reflectgit.store import files, places

_IMPORT_DEPTH = 5
_MEMORY_LINES = 200
_IMPORT = r"(?s)```.*?```|`[^`\n]*`|(?<!\S)@((?:\\ |\S)+)"
_OWN_LINE = r"(?m)^(#+ .*|.+\n[-=]{3,}$|</?\w.*>$|```.*|\*\*[^*\n]+\*\*$)"
_BREAK = r"(?m)[.!?:;][*_`]*(?:\s|$)|。| \u2014 |\n\s*\n|^\s*(?:[-*+•]|\d+[.)])\s+(?:\[[ xX]\])?"


class Loaded:
    """What one client has loaded. Each file is read once, and only if a lesson is asked about."""

    def __init__(self, repo: Repo, client: str, paths: Iterable[str] = ()) -> None:
        """`paths` are the files that it has read, from the root. It works in `repo.cwd`."""
        self._repo, self._client, self._paths = repo, protocol.load(client), list(paths)
        self._about = self._client.ABOUT
        self._texts: dict[str, str] = {}  # by real path

    def has(self, lesson: Lesson) -> bool:
        if not self._files:
            return False
        if lesson.passages:
            from reflectgit.anchors.fingerprints import occurrences

            if any(occurrences(text, p.digest) for p in lesson.passages for text in self._files):
                return True
        # A title that was cut short is whole in the body. Of merged headings, a file has only one.
        title = "" if lesson.title.endswith("…") and lesson.body else lesson.title
        title = re.sub(rf"^[^`]*{OR}[^`]*?: ", "", title) if lesson.source else title
        said = _phrases(f"{title}\n\n{lesson.body}") - {CONTEXT.lower()}
        return any(
            (said and said <= phrases) or _is_exported(lesson, text)
            for text, phrases in self._files.items()
        )

    @cached_property
    def _files(self) -> dict[str, frozenset[str]]:
        """Map the text of each loaded file to its phrases."""
        about, home, texts = self._about, self._client.home(), self._texts
        for folder in self._folders():
            for file in _first_of_each(folder, about.instructions):
                self._read(file, self._repo.root)
        for file in _first_of_each(home, about.user_instructions):
            self._read(file)
        for file in self._rules(self._repo.root, about.rules, about.rule_ending):
            self._read(file, self._repo.root)
        for file in self._rules(home, about.user_rules, about.rule_ending):
            self._read(file)
        if about.loads_memory:
            from reflectgit.clients.known.claude import slug

            project = slug(os.path.dirname(self._repo.common_dir))
            file = os.path.join(home, "projects", project, "memory", "MEMORY.md")
            texts[file] = "\n".join(files.text_if_readable(file).split("\n")[:_MEMORY_LINES])
        return {text: _phrases(text) for text in texts.values() if text}

    def _folders(self) -> list[str]:
        here = self._repo.from_root(self._repo.cwd)
        nested = (path.rpartition("/")[0] for path in self._paths if self._about.loads_nested)
        lists = [folder.split("/") for folder in (here, *nested) if not folder.startswith("..")]
        above = ("/".join(parts[:n]) for parts in lists for n in range(1, len(parts) + 1))
        return [self._repo.path(folder) for folder in dict.fromkeys(("", *above))]

    def _rules(self, top: str, folder: str, ending: str) -> Iterator[str]:
        """List the rule files that are for every path, or for one that the client has read."""
        if not folder or not os.path.isdir(os.path.join(top, folder)):
            return
        for entry in places.walk(os.path.join(top, folder)):
            if not entry.name.endswith(ending) or not _may_read(entry.path, top):
                continue
            front = re.match(r"(?s)\s*---\n(.*?)\n---", files.text_if_readable(entry.path))
            scope = front and re.search(r"(?ms)^(?:paths|applyTo|globs):(.*?)(?=^\w|\Z)", front[1])
            patterns = re.findall(r"(?:\{[^}]*\}|[^\s,\"'\[\]])+", scope[1]) if scope else []
            is_for_all = bool({"**", "**/*"} & set(patterns)) or not (
                patterns or ".instructions." in entry.name
            )
            if ending == ".mdc":  # with neither this nor `globs`, it is loaded only on request
                is_for_all = bool(front and re.search(r"(?m)^alwaysApply: *true", front[1]))
            if is_for_all or any(globs.matches(p, path) for p in patterns for path in self._paths):
                yield entry.path

    def _read(self, file: str, inside: str = "", depth: int = 0) -> None:
        """Add a file and its imports. A project's files may only lead to others `inside` it."""
        about, texts, real = self._about, self._texts, os.path.realpath(file)
        if real in texts or (inside and not _may_read(real, inside)):
            return
        text = files.text_if_readable(real).encode()[: about.loaded_bytes].decode(errors="ignore")
        texts[real] = text = re.sub(r"(?s)(```.*?```|`[^`\n]*`)|<!--.*?-->", r"\1", text)
        if about.follows_imports and depth < _IMPORT_DEPTH:
            for imported in imports_of(file, text):
                self._read(imported, inside, depth + 1)


def imports_of(file: str, text: str) -> Iterator[str]:
    """List the files that an instruction file names as `@path`."""
    for typed in filter(None, re.findall(_IMPORT, text)):
        path = os.path.expanduser(typed.replace("\\ ", " ").rstrip(".,;:)"))
        yield os.path.join(os.path.dirname(file), path)


def _may_read(file: str, inside: str) -> bool:
    return places.is_within(os.path.realpath(file), [os.path.realpath(inside)])


def _first_of_each(folder: str, groups: Iterable[tuple[str, ...]]) -> Iterator[str]:
    for names in groups:
        paths = (os.path.join(folder, name) for name in names)
        yield from [path for path in paths if os.path.isfile(path)][:1]


def _phrases(text: str) -> frozenset[str]:
    """Cut text into headings and clauses, and keep their words alone.

    Whole clauses are compared, since "use npm" is also a part of "never use npm".
    """
    text = re.sub(_OWN_LINE, r"\n\1\n", text)
    return frozenset(filter(None, map(_words, re.split(_BREAK, text))))


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.lower()))


def _is_exported(lesson: Lesson, text: str) -> bool:
    """Whether our exported block has all of the lesson's words, and not only their start."""
    lines = [line for line in text.split("\n") if f"(id {lesson.id}" in line]
    prose = re.sub(r"(?m)^ *```.*", "", lesson.text)
    return any(_words(line.rpartition("(id ")[0]) == _words(prose) for line in lines)
