"""Set a repository up, and take the hooks out again."""

import os
from collections.abc import Collection
from functools import partial

from reflectgit.authoring.edit import place_new
from reflectgit.base.layout import CONFIG, STORE
from reflectgit.clients import protocol
from reflectgit.git.repo import Repo
from reflectgit.setup import ci, client_settings, formatters, hook_managers, hook_routes
from reflectgit.store import config, places
from reflectgit.store.steps import Step, without_repeats

_TEMPLATES = {
    "config.toml": "config.toml",
    "README.md": "README.md",
    ".gitattributes": "attributes",
}


def init_steps(
    repo: Repo,
    hooks: hook_routes.Mode | None = None,
    agents: Collection[str] = (),
    all_skills: bool = False,
    named: Collection[str] = (),  # by the person, who so wants its permit in any case
) -> list[Step]:
    """Plan all that `init` has to do. In a teammate's fresh clone, that is hooks and permits."""
    places.in_tree(repo, CONFIG)
    loaded = config.load(repo)
    loaded.require_known_format()
    steps = [
        Step(f"create {STORE}/{name}", partial(_create, repo, name, template), (repo.path(STORE),))
        for name, template in _TEMPLATES.items()
        if not loaded.exists and not os.path.lexists(repo.path(f"{STORE}/{name}"))
    ]
    steps += hook_routes.install_steps(repo, hooks)
    for name in agents:
        steps += client_settings.install(repo, name, all_skills)
    for name in dict.fromkeys([*agents, *client_settings.installed_agents(repo)]):
        steps += client_settings.grant_permit(repo, name, again=name in named)
    return without_repeats(steps)


def uninstall_steps(repo: Repo) -> list[Step]:
    """Plan to take the hooks out. Lessons, records, drafts and the outbox stay."""
    agents = [step for name in protocol.names() for step in client_settings.uninstall(repo, name)]
    agents += [
        step for name in protocol.names() for step in client_settings.revoke_permit(repo, name)
    ]
    unlisted = formatters.removals(repo, own_files(repo))
    return without_repeats([*hook_routes.uninstall_steps(repo), *agents, *unlisted])


def ignore_steps(
    repo: Repo, planned: list[Step], agents: Collection[str]
) -> tuple[list[Step], list[str]]:
    """Plan to have the team's formatters ignore our files, and list what is left for the user to do.

    That takes a plan which adds a file for the team, so a teammate's clone stays as it is.
    """
    created = [repo.from_root(file) for step in planned for file in step.creates]
    ours = own_files(repo)
    new = [path for path in created if path in ours]
    permit_of = {name: client.ABOUT.permit_file for name, client in protocol.all_clients().items()}
    private = (hook_managers.lefthook_file(repo), *permit_of.values())
    if all(path in private or repo.ask("check-ignore", "--", path) for path in new):
        return [], []
    new += (permit_of[name] for name in agents)
    found = list(formatters.additions(repo, ours | dict.fromkeys(new, True)))
    return [step for _, more, _ in found for step in more], [to_do for *_, to_do in found if to_do]


def own_files(repo: Repo) -> dict[str, bool]:
    """Map each path that `init` can create to whether it is there, and is ours."""
    others = client_settings.own_files(repo) | ci.own_files(repo) | hook_managers.own_files(repo)
    return {STORE: True} | others


def _create(repo: Repo, name: str, template: str) -> None:
    place_new(repo, name, places.shipped_text("templates", "init", template), STORE)
