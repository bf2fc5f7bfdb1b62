"""Match a path against a path, a folder or a glob. A plain name counts from the root only."""

from fnmatch import fnmatchcase


def is_glob(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern or "[" in pattern


def matches(pattern: str, path: str) -> bool:
    """Whether `pattern` names `path` or a folder above it.

    `*` stays inside one folder, `**` crosses them, and a glob with no slash applies at any depth.
    """
    bare = pattern.strip("/")
    if bare == "." or path == bare or path.startswith(f"{bare}/"):
        return True  # before globbing, because `app/[id]/page.tsx` is a plain path
    if not is_glob(bare):
        return False
    parts = bare.split("/")
    if "/" not in pattern.rstrip("/"):
        parts.insert(0, "**")
    return _matches_parts(parts, path.split("/"))


def _matches_parts(parts: list[str], names: list[str]) -> bool:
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
            for mark in "*?]/":
                ending = ending.rpartition(mark)[2]
            likely = (path for path in self.paths if ending in path or ending == ".")
            self._globbed[pattern] = next((p for p in likely if matches(pattern, p)), None)
        return self._globbed[pattern]
