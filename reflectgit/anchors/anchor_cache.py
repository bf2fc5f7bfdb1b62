"""What the locator remembers between runs. It is saved as plain tuples, which `marshal` takes."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

from reflectgit.git.repo import Repo
from reflectgit.lesson.model import AnchorState
from reflectgit.store import cache

_MOST_ENTRIES = 50_000


class PassageMatch(NamedTuple):
    """A passage's state in one file. If it is not `certain`, other files are searched too."""

    state: AnchorState
    lines: tuple[int, int] | None = None
    symbol: str = ""  # if it was renamed
    certain: bool = True


class MoveSearch(NamedTuple):
    """How a search of the other files ended: at `path`, or in vain at `commit` and `dirty`."""

    path: str = ""
    blob: str = ""
    match: PassageMatch | None = None
    commit: str = ""
    dirty: Mapping[str, str] = {}


class AnchorCache:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        blank: dict[str, Any] = {"stamps": {}, "verdicts": {}, "pursuits": {}, "mentions": {}}
        self._loaded = cache.load(repo, "anchors") or blank
        self._tables = {name: dict(table) for name, table in self._loaded.items()}
        self.stamps: dict[str, tuple[int, str]] = self._tables["stamps"]
        # By path, symbol and blob: whether the file holds the symbol's name.
        self.mentions: dict[tuple[str, str, str], bool] = self._tables["mentions"]

    def match(self, key: Hashable, blob: str) -> PassageMatch | None:
        saved = self._tables["verdicts"].get((key, blob))
        return PassageMatch._make(saved) if saved else None

    def add_match(self, key: Hashable, blob: str, match: PassageMatch) -> None:
        self._tables["verdicts"][key, blob] = tuple(match)

    def search(self, key: Hashable) -> MoveSearch:
        saved = MoveSearch(*self._tables["pursuits"].get(key, ()))
        return saved._replace(match=PassageMatch(*saved.match) if saved.match else None)

    def add_search(self, key: Hashable, search: MoveSearch) -> None:
        path, blob, match, commit, dirty = search
        plain = (match.state, match.lines, match.symbol) if match else ()
        self._tables["pursuits"][key] = path, blob, plain, commit, dirty

    def save(self) -> None:
        if self._tables != self._loaded:
            too_many = sum(map(len, self._tables.values())) > _MOST_ENTRIES
            cache.save(self._repo, "anchors", None if too_many else self._tables)
