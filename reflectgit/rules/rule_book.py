"""The rules in force, with their clues, so that a call unpacks only the lessons it could break."""

import os
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal

from reflectgit.base.layout import LESSONS
from reflectgit.git import Repo
from reflectgit.lesson.catalog import Catalog
from reflectgit.store import cache, files, state

if TYPE_CHECKING:
    from reflectgit.lesson.model import RuleKind
    from reflectgit.rules.model import Guard, Violation
    from reflectgit.rules.query import Clues

_ALL_REFS = ("packed-refs", "reftable/tables.list")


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
