"""Set a repository up, and take the hooks out again."""

import os
from collections.abc import Iterable
from functools import partial

from reflectgit.authoring.edit import place_new
from reflectgit.base.layout import CONFIG, STORE
from reflectgit.clients import protocol
from reflectgit.git.repo import Repo
from reflectgit.setup import client_settings, hook_routes
from reflectgit.store import config, places
from reflectgit.store.steps import Step, without_repeats

_TEMPLATES = {
    "config.toml": "config.toml",
    "README.md": "README.md",
    ".gitattributes": "attributes",
}


def init_steps(
    repo: Repo, hooks: hook_routes.Mode | None = None, agents: Iterable[str] = ()
) -> list[Step]:
    """Plan all that `init` has to do. In a teammate's fresh clone, that is only the hooks."""
    places.in_tree(repo, CONFIG)
    loaded = config.load(repo)
    loaded.require_known_format()
    steps = [
        Step(f"create {STORE}/{name}", partial(_create, repo, name, template))
        for name, template in _TEMPLATES.items()
        if not loaded.exists and not os.path.lexists(repo.path(f"{STORE}/{name}"))
    ]
    steps += hook_routes.install_steps(repo, hooks)
    for name in agents:
        steps += client_settings.install(repo, name)
    return without_repeats(steps)


def uninstall_steps(repo: Repo) -> list[Step]:
    """Plan to take the hooks out. Lessons, records, drafts and the outbox stay."""
    agents = [step for name in protocol.names() for step in client_settings.uninstall(repo, name)]
    return without_repeats(hook_routes.uninstall_steps(repo) + agents)


def _create(repo: Repo, name: str, template: str) -> None:
    place_new(repo, name, places.shipped_text("templates", "init", template), STORE)
