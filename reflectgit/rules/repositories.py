"""Find the repositories that a call acts on, each with the rules that hold there."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from reflectgit.base import ReflectError
from reflectgit.base.layout import CONFIG
from reflectgit.clients.protocol import ToolCall
from reflectgit.git import Repo
from reflectgit.git.repo import git_folders, work_trees_around
from reflectgit.lesson.catalog import Catalog
from reflectgit.rules.effects import Effects
from reflectgit.rules.rule_book import RuleBook
from reflectgit.store.state import State

_WAIT_SECONDS = 1.0  # for the database: a client lets a call through if its hook takes too long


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
