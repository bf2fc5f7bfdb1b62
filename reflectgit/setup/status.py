"""The state of the hooks, the lessons and the queues in this work tree."""

from collections import Counter

from reflectgit.agent import queue
from reflectgit.base.layout import STORE
from reflectgit.git import Repo, worktree
from reflectgit.lesson.catalog import Catalog
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import entities_of
from reflectgit.rules.rule_book import RuleBook
from reflectgit.search.index import index_is_damaged, segments
from reflectgit.setup import client_settings, hook_routes
from reflectgit.store import config, error_log, outbox


class Status:
    """Each attribute is a key of `status --json`."""

    def __init__(self, repo: Repo) -> None:
        loaded, is_damaged = config.load(repo), index_is_damaged(repo)
        library = Library.of_work_tree(repo)
        counts = Counter(library.status(e) if e.is_shared else e.origin for e in library.entries)
        items = outbox.by_place(repo)
        self.initialised = loaded.exists
        self.branch = repo.branch
        self.hooks = hook_routes.active_routes(repo)
        self.gate = config.at(repo, repo.head).settings.risk.gate
        self.mode = loaded.settings.capture.mode if loaded.exists else "off"
        self.lessons = counts["active"]
        self.retired = counts["retired"]
        self.superseded = counts["superseded"]
        in_force = RuleBook.in_force(Catalog(repo)).guards()
        self.rules = len({guard.lesson.id for guard in in_force if guard.lesson.rules})
        self.drafts = counts["draft"]
        self.outbox = items["waiting"]
        self.elsewhere = len(items["elsewhere"])  # of other branches and worktrees
        self.stranded = len(items["stranded"])
        self.dropped = outbox.dropped(repo)
        self.uncommitted = sorted(worktree.status(repo, STORE))
        self.errors = len(error_log.unacknowledged(repo))
        self.agents = client_settings.installed_agents(repo)
        self.queue = len(queue.waiting(repo))
        self.set_aside = sum(entry.set_aside for entry in queue.everything(repo))
        self.with_entities = sum(bool(entities_of(e.lesson)) for e in library.served if e.is_shared)
        self.index_health = "damaged" if is_damaged else _progress_of_index(library)
        self.problems = [*loaded.problems, *library.problems]


def _progress_of_index(library: Library) -> str:
    indexed = {blob for segment in segments(library.repo) for blob in segment.blobs}
    return "ready" if all(entry.blob in indexed for entry in library.served) else "behind"
