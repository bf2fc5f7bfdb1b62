"""The state of the hooks, the lessons and the queues in this work tree."""

from collections import Counter
from typing import Literal, NamedTuple

from reflectgit.agent import queue
from reflectgit.base.errors import Problem
from reflectgit.base.layout import STORE
from reflectgit.git import worktree
from reflectgit.git.repo import Repo
from reflectgit.lesson.catalog import Catalog
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import entities_of
from reflectgit.rules.rule_book import RuleBook
from reflectgit.search.index import index_is_damaged, segments
from reflectgit.setup import hook_routes
from reflectgit.setup.client_settings import installed_agents
from reflectgit.store import config, error_log, outbox

IndexHealth = Literal["damaged", "ready", "behind"]


class Status(NamedTuple):
    initialised: bool
    branch: str
    hooks: dict[str, str]  # each event with the way it reaches us; empty if none
    gate: str
    mode: str
    lessons: int
    retired: int
    superseded: int
    rules: int  # the lessons and drafts whose rules are in force
    drafts: int
    outbox: list[outbox.OutboxItem]
    elsewhere: int  # the outbox items of other branches and worktrees
    stranded: int
    dropped: list[outbox.OutboxItem]
    uncommitted: list[str]
    errors: int
    agents: list[str]
    queue: int
    set_aside: int
    with_entities: int  # of the active lessons
    index_health: IndexHealth
    problems: list[Problem]


def read_status(repo: Repo) -> Status:
    loaded, damaged = config.load(repo), index_is_damaged(repo)
    library = Library.of_work_tree(repo)
    counts = Counter(library.status(e) if e.is_shared else e.origin for e in library.entries)
    items = outbox.by_place(repo)
    return Status(
        initialised=loaded.exists,
        branch=repo.branch,
        hooks=hook_routes.active_routes(repo),
        gate=config.at(repo, repo.head).settings.risk.gate,
        mode=loaded.settings.capture.mode if loaded.exists else "off",
        lessons=counts["active"],
        retired=counts["retired"],
        superseded=counts["superseded"],
        rules=len(
            {
                guard.lesson.id
                for guard in RuleBook.in_force(Catalog(repo)).guards()
                if guard.lesson.rules
            }
        ),
        drafts=counts["draft"],
        outbox=items["waiting"],
        elsewhere=len(items["elsewhere"]),
        stranded=len(items["stranded"]),
        dropped=outbox.dropped(repo),
        uncommitted=sorted(worktree.status(repo, STORE)),
        errors=len(error_log.unacknowledged(repo)),
        agents=installed_agents(repo),
        queue=len(queue.waiting(repo)),
        set_aside=sum(entry.set_aside for entry in queue.everything(repo)),
        with_entities=sum(bool(entities_of(e.lesson)) for e in library.served if e.is_shared),
        index_health="damaged" if damaged else "ready" if _is_indexed(library) else "behind",
        problems=[*loaded.problems, *library.problems],
    )


def _is_indexed(library: Library) -> bool:
    indexed = {blob for segment in segments(library.repo) for blob in segment.blobs}
    return all(entry.blob in indexed for entry in library.served)
