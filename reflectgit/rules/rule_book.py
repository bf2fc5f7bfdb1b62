"""The rules in force in each repository that a call acts on, with the clues that spare most checks."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, Literal

from reflectgit.base import ReflectError
from reflectgit.base.layout import CONFIG, LESSONS
from reflectgit.clients.protocol import ToolCall
from reflectgit.git import Repo
from reflectgit.git.repo import git_folders, work_trees_around
from reflectgit.lesson.catalog import Catalog
from reflectgit.rules.effects import Effects
from reflectgit.store import cache, files, state
from reflectgit.store.state import State

if TYPE_CHECKING:
    from reflectgit.lesson.model import RuleKind
    from reflectgit.rules.model import Guard, Violation
    from reflectgit.rules.query import Clues

_ALL_REFS = ("packed-refs", "reftable/tables.list")

_WAIT_SECONDS = 1.0  # for the database: a client lets a call through if its hook takes too long


class RuleBook:
    """`packed` has each guard as bytes, and `clues` each rule's, with its guard's index."""

    def __init__(
        self,
        packed: list[bytes],
        clues: "dict[str, list[tuple[int, Clues]]]",
        personal: Sequence[int] = (),
    ) -> None:
        self.packed, self.clues, self.personal = packed, clues, personal
        self._guards: dict[int, Guard] = {}

    @classmethod
    def of(cls, guards: "list[Guard]") -> "RuleBook":
        from reflectgit.rules.query import clues_of

        personal = [index for index, guard in enumerate(guards) if guard.origin == "user"]
        return cls([guard.packed() for guard in guards], clues_of(guards), personal)

    @classmethod
    def in_force(cls, catalog: Catalog) -> "RuleBook":
        """Load the rules that hold in a work tree. It needs no index, lock or write."""
        repo = catalog.repo
        saved: dict[str, Any] = cache.load(repo, "rules") or {}
        book = cls(*saved.get("book", ([], {})))
        is_same = bool(catalog.key) and saved.get("key") == _key_of(catalog)
        is_same = is_same and not any(state.get(repo, "trusted", key) for key in saved["waiting"])
        stamps = _stamps(repo, saved.get("refs", ()))
        if is_same and all(stamps) and saved["seen"] == (repo.head, stamps):
            return book
        # Most commits leave the lessons alone.
        if not is_same or saved["history"] != _history(repo, saved["refs"], saved["names"]):
            from reflectgit.git.revisions import default_branch
            from reflectgit.rules.query import APPROVED_HERE, in_work_tree, trust_key

            default = default_branch(repo)
            stamps, names = _stamps(repo, default.refs), default.names
            history = _history(repo, default.refs, names)
            earlier = list(map(book._guard, saved.get("uncommitted", ())))
            guards, uncommitted = in_work_tree(catalog, default, history[1], earlier)
            book = cls.of(guards)
            saved = {
                "book": (book.packed, book.clues, book.personal),
                "uncommitted": uncommitted,
                "waiting": [trust_key(g.lesson.id, each) for g in guards for each in g.waiting],
                "refs": default.refs,
                "names": names,
                # Any commit may end a rule that was approved here.
                "history": all(guard.store != APPROVED_HERE for guard in guards) and history,
            }
        cache.save(repo, "rules", saved | {"key": _key_of(catalog), "seen": (repo.head, stamps)})
        return book

    @staticmethod
    def watched(repo: Repo) -> list[str]:
        """List the files, beside the catalog's, without a change to which `in_force` stays the same."""
        refs = (cache.load(repo, "rules") or {}).get("refs") or ["refs"]
        shared = (*refs, f"refs/heads/{repo.branch}", *_ALL_REFS, "config")
        return [
            *(os.path.join(repo.common_dir, name) for name in shared),
            *(os.path.join(repo.git_dir, name) for name in ("HEAD", *_ALL_REFS)),
            state.State.of(repo).damaged_file,
        ]

    def personal_bans(self) -> "RuleBook":
        """Keep the rules that hold outside our repositories, where nothing is known to be owed."""
        clues = {
            kind: [rule for rule in rules if rule[0] in self.personal]
            for kind, rules in self.clues.items()
            if kind not in ("require_command", "require_change")
        }
        return RuleBook(self.packed, clues)

    def has(self, *kinds: "RuleKind") -> bool:
        return any(kind in self.clues for kind in kinds)

    def guards(self, kind: "RuleKind | None" = None) -> "list[Guard]":
        """List all the guards, or those with a rule of one kind."""
        indexes = dict(self.clues.get(kind, ())) if kind else range(len(self.packed))
        return self._unexpired(indexes)

    def suspects(self, kind: "RuleKind | Literal['before']", text: str) -> "list[Guard]":
        """List the guards with a rule of this kind that the text could break."""
        text = text.lower()
        indexes = {
            index: None
            for index, clues in self.clues.get(kind, ())
            if all(any(clue in text for clue in choice) for choice in clues)
        }
        return self._unexpired(indexes)

    def _unexpired(self, indexes: Iterable[int]) -> "list[Guard]":
        return [guard for guard in map(self._guard, indexes) if not guard.has_expired]

    def suspects_of_edit(self, before: str, after: str) -> "list[Guard]":
        added = Counter(after.split("\n")) - Counter(before.split("\n"))
        return self.suspects("forbid", "\n".join(added))

    def _guard(self, index: int) -> "Guard":
        from reflectgit.rules.model import Guard

        if index not in self._guards:
            self._guards[index] = Guard.unpacked(self.packed[index])
        return self._guards[index]


def _key_of(catalog: Catalog) -> tuple[str, bool, int]:
    repo = catalog.repo
    remotes = files.stamp_at(os.path.join(repo.common_dir, "config"))
    return catalog.key, os.path.exists(state.State.of(repo).damaged_file), remotes


def _stamps(repo: Repo, refs: Sequence[str]) -> list[int]:
    """Stamp the files that git changes when it moves one of these refs."""
    return [files.stamp_at(os.path.join(repo.common_dir, name)) for name in (*refs, *_ALL_REFS)]


def _history(repo: Repo, refs: list[str], default: list[str]) -> tuple[bytes, str]:
    """Name the lessons of HEAD and of each ref and, if they differ, HEAD's fork from `default`."""
    asked = "".join(f"{name}:{LESSONS}\n" for name in ("HEAD", *refs))
    listing = ("cat-file", "--batch-check=%(objectname)")
    trees = repo.offline().attempt(*listing, stdin=os.fsencode(asked)).stdout
    lines = zip(("HEAD", *refs), trees.splitlines(), strict=False)
    by_name = {name: tree for name, tree in lines if b" " not in tree}  # or it is missing
    found = {by_name.get(name, b"") for name in ("HEAD", *default)}
    return trees, repo.ask("merge-base", "HEAD", *default) if len(found) > 1 else ""


def current_pauses(repo: Repo) -> dict[str, float]:
    """Map the lower-case id of each lesson that a person has paused in this clone to the end."""
    saved = state.values(repo, "pause").items()
    return {key: end for key, end in saved if isinstance(end, float) and end > time.time()}


def pause_until(repo: Repo, id_: str, end: float) -> None:
    """Pause a lesson's rules until `end`. A time in the past resumes them."""
    state.put(repo, "pause", id_.lower(), end, durable=True)


def unpaused(repo: Repo, violations: "Iterable[Violation]") -> "list[Violation]":
    """Leave out the violations that are waived, or whose lesson is paused."""
    paused = current_pauses(repo)
    return [each for each in violations if not each.waived and each.id.lower() not in paused]


class Repositories:
    """Opens the work trees that use reflectgit. Git is started only for one that may."""

    def __init__(self, cwd: str, *fallbacks: str, opened: Repo | None = None) -> None:
        """The project is the work tree around `cwd`, or else around one of `fallbacks`."""
        self._cwd = cwd
        self._started_in = [*filter(None, fallbacks)] or ["."]
        self._opened: dict[str, Repo | None] = {opened.root: opened} if opened else {}
        self._projects = self._used_around(cwd or ".", *fallbacks)

    def project(self) -> Repo | None:
        """Open the work tree that the conversation is about."""
        opened = filter(None, map(self.open, self._projects))
        return next(filter(_is_initialised, opened), None)

    @contextmanager
    def contained(self, where: str) -> Iterator[None]:
        """Log any failure in the first repository that was opened, and carry on."""
        try:
            yield
        except Exception as error:  # noqa: BLE001
            from reflectgit.store import error_log

            if repo := next(filter(None, self._opened.values()), None):
                error_log.log(repo, where, error)

    def acted_on(
        self, call: ToolCall, catalog_of: Callable[[Repo], Catalog]
    ) -> Iterator[tuple[Repo, RuleBook, Effects]]:
        """Yield a call as each work tree sees it. Elsewhere, the project lends the personal rules."""
        projects = self._projects or self._used_around(".")  # where the client started the hook
        effects = Effects(call, self._cwd, (*projects, os.sep)[0])
        books: dict[Repo, RuleBook] = {}
        for root in effects.work_trees():
            own = self.open(root)
            if not (repo := own or next(filter(None, map(self.open, projects)), None)):
                continue
            if repo not in books:
                books[repo] = RuleBook.in_force(catalog_of(repo))
                yield repo, books[repo], effects.seen_from(repo.root)
            if not own and books[repo].personal:
                yield repo, books[repo].personal_bans(), effects.seen_from(root)

    def _used_around(self, *folders: str) -> list[str]:
        roots: list[str] = []
        for folder in filter(None, folders):
            with suppress(OSError, ValueError):
                roots += work_trees_around(os.path.realpath(folder))
        return [root for root in roots if root in self._opened or _may_use_us(root)]

    def open(self, root: str) -> Repo | None:
        if root not in self._opened:
            self._opened[root] = None
            with suppress(ReflectError, OSError, ValueError):
                if _may_use_us(root) and _has_rules(repo := self._safely_opened(root)):
                    State.of(repo).wait_seconds = _WAIT_SECONDS
                    self._opened[root] = repo
        return self._opened[root]

    def _safely_opened(self, root: str) -> Repo:
        """Obey the config of the person's own clone alone: a hook runs outside the agent's sandbox."""
        repo = Repo(root, inherit=False)
        own = (git_folders(each)[1] for each in self._used_around(*self._started_in))
        if repo.common_dir not in map(os.path.realpath, own):
            repo.run_no_configured_program()
        return repo


def _may_use_us(root: str) -> bool:
    if os.path.isfile(os.path.join(root, CONFIG)):
        return os.path.lexists(os.path.join(root, ".git"))
    own, common = git_folders(root)
    return os.path.isdir(f"{common}/reflect") or os.path.isfile(f"{own}/info/sparse-checkout")


def _is_initialised(repo: Repo) -> bool:
    if os.path.isfile(repo.path(CONFIG)):
        return True
    return repo.sparse and bool(repo.ask("ls-files", "--", CONFIG))


def _has_rules(repo: Repo) -> bool:
    """Whether rules hold in a work tree, as they do on a branch from before `init` too."""
    if _is_initialised(repo):
        return True
    from reflectgit.git.revisions import default_branch

    tips = default_branch(repo).tips
    added = ("rev-list", "-1", *tips, *([f"^{repo.head}"] if repo.head else []), "--", CONFIG)
    return bool(tips and repo.ask(*added))
