"""Match a path against a path, a folder or a glob. A plain name counts from the root only."""

import re
from fnmatch import fnmatchcase

_MOST_ALTERNATIVES = 256
LONGEST = 500  # a longer pattern is a plain path: matching takes time by the square of its length


def is_glob(pattern: str) -> bool:
    has_mark = "*" in pattern or "?" in pattern or "[" in pattern or "{" in pattern
    return has_mark and len(pattern) <= LONGEST


def alternatives(pattern: str) -> list[str]:
    """Spell out the choices in braces: `*.{js,ts}` gives `*.js` and `*.ts`."""
    done: list[str] = []
    todo = [pattern]
    while todo and len(done) + len(todo) < _MOST_ALTERNATIVES:
        text = todo.pop()
        if (
            choice := "{" in text
            and len(text) <= LONGEST
            and re.search(r"\{([^{}]*,[^{}]*)\}", text)
        ):
            head, tail = text[: choice.start()], text[choice.end() :]
            todo += [head + each.strip() + tail for each in reversed(choice[1].split(","))]
        else:
            done.append(text)
    return done + todo


def matches_anywhere(pattern: str, path: str) -> bool:
    """Match as `.gitignore` does, where a name with no slash before its end counts at any depth."""
    return any(
        matches(each if "/" in each.rstrip("/") else f"**/{each}", path) or matches(each, path)
        for each in alternatives(pattern)
    )


def matches(pattern: str, path: str) -> bool:
    """Whether `pattern` names `path` or a folder above it.

    `*` stays inside one folder, `**` crosses them, and a glob with no slash applies at any depth.
    """
    bare = pattern.strip("/")
    if bare == "." or path == bare or path.startswith(f"{bare}/"):
        return True  # before globbing, because `app/[id]/page.tsx` is a plain path
    if not is_glob(bare):
        return False
    if "{" in bare and (choices := alternatives(pattern)) != [pattern]:
        return any(_matches_one(choice, path) for choice in choices)
    return _matches_one(pattern, path)


def _matches_one(pattern: str, path: str) -> bool:
    parts = pattern.strip("/").split("/")
    if is_glob(pattern) and "/" not in pattern.rstrip("/"):
        parts.insert(0, "**")
    names = path.split("/")
    # Tracking every position at once keeps a hostile `**/**/**` linear.
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {
                at + 1
                for at in reached
                if at < len(names) and (names[at] == part or fnmatchcase(names[at], part))
            }
        if not reached:
            return False
    return True


class PathSet:
    """Many paths, arranged so that a plain pattern is answered without a scan."""

    def __init__(self, paths: list[str]) -> None:
        self.paths = paths
        self._first_under: dict[str, str] = {}
        for path in paths:
            name = path
            while name and name not in self._first_under:
                self._first_under[name] = path
                name = name.rpartition("/")[0]
        self._globbed: dict[str, str | None] = {}

    def first(self, pattern: str) -> str | None:
        """The first path that `pattern` matches."""
        if path := self._first_under.get(pattern.strip("/")):
            return path
        if not is_glob(pattern) and pattern.strip("/") != ".":
            return None
        if pattern not in self._globbed:
            ending = pattern.rstrip("/")
            for mark in "*?]}/":
                ending = ending.rpartition(mark)[2]
            likely = (path for path in self.paths if ending in path or ending == ".")
            self._globbed[pattern] = next((p for p in likely if matches(pattern, p)), None)
        return self._globbed[pattern]
