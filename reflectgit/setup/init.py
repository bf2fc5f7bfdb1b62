"""Set a repository up, with its CI if asked, and take the hooks out again."""

import json
import os
import re
from collections.abc import Collection, Iterator
from functools import partial
from importlib import metadata
from typing import Literal, get_args

from reflectgit.authoring.edit import place_new
from reflectgit.base import ReflectError
from reflectgit.base.layout import CONFIG, STORE
from reflectgit.clients import protocol
from reflectgit.git import Repo
from reflectgit.setup import client_settings, formatters, hook_managers, hook_routes
from reflectgit.store import config, places, steps
from reflectgit.store.steps import Step

_TEMPLATES = {
    "config.toml": "config.toml",
    "README.md": "README.md",
    ".gitattributes": "attributes",
}

Forge = Literal["github", "gitlab"]
FORGES: tuple[Forge, ...] = get_args(Forge)

# Each job's path in the work tree, and its template.
_JOBS: dict[Forge, dict[str, str]] = {
    forge: {f"{folder}/reflect-{job}.yml": f"{forge}-{job}.yml" for job in ("review", "cycle")}
    for forge, folder in zip(FORGES, (".github/workflows", ".gitlab"), strict=True)
}
_GITLAB_ROOT = ".gitlab-ci.yml"
_SOURCE = re.compile(r"""(?<=REFLECTGIT_SOURCE \|\| ')[^'\n]*|(?<=DEFAULT_SOURCE: ")[^"\n]*""")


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
    planned = [
        Step(f"create {STORE}/{name}", partial(_create, repo, name, template), (repo.path(STORE),))
        for name, template in _TEMPLATES.items()
        if not loaded.exists and not os.path.lexists(repo.path(f"{STORE}/{name}"))
    ]
    planned += hook_routes.install_steps(repo, hooks)
    for name in agents:
        planned += client_settings.install(repo, name, all_skills)
    for name in dict.fromkeys([*agents, *client_settings.installed_agents(repo)]):
        planned += client_settings.grant_permit(repo, name, again=name in named)
    return steps.without_repeats(planned)


def uninstall_steps(repo: Repo) -> list[Step]:
    """Plan to take the hooks out. Lessons, records, drafts and the outbox stay."""
    plans = client_settings.uninstall, client_settings.revoke_permit
    agents = [step for plan in plans for name in protocol.names() for step in plan(repo, name)]
    unlisted = formatters.removals(repo, own_files(repo))
    return steps.without_repeats([*hook_routes.uninstall_steps(repo), *agents, *unlisted])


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


def kept_from_team(repo: Repo, planned: list[Step], agents: Collection[str]) -> Iterator[str]:
    """Say which of these clients' hooks, and which of our skills, git would leave out of a commit."""
    for path in (protocol.load(name).ABOUT.settings for name in agents):
        if repo.ask("check-ignore", "--", path):
            yield f"git ignores {path}, so teammates get no hooks. Run `git add -f {path}`"
    created = {repo.from_root(file) for step in planned for file in step.creates}
    ours = client_settings.own_files(repo)
    wanted = (path for path in ours if path in created or (agents and ours[path]))
    skills = [path for path in wanted if path.endswith("/SKILL.md")]
    if ignored := skills and repo.ask("check-ignore", "--", *skills).replace("\n", " "):
        yield f"git ignores our skills, so teammates get none. Run `git add -f {ignored}`"


def own_files(repo: Repo) -> dict[str, bool]:
    """Map each path that `init` can create to whether it is there, and is ours."""
    jobs = {path: os.path.isfile(repo.path(path)) for paths in _JOBS.values() for path in paths}
    ci = jobs | {_GITLAB_ROOT: False}  # which is the team's, even if we made it
    others = client_settings.own_files(repo) | ci | hook_managers.own_files(repo)
    return {STORE: True} | others


def _create(repo: Repo, name: str, template: str) -> None:
    place_new(repo, name, places.shipped_text("templates", "init", template), STORE)


def ci_steps(repo: Repo, forge: Forge, source: str = "") -> tuple[list[Step], list[str]]:
    """Plan to create a forge's missing files, and list what is left for the user to do.

    The jobs run `review` on every pull request, and `cycle` once a week.
    A job that exists is left as it is, except that it takes a new `source`.
    """
    if not re.fullmatch(r"[\w.+:/@=<>~\[\], -]*", source) or re.search(r"//[^/]*:[^/]*@", source):
        raise ReflectError(
            "--ci-source must be a plain pip requirement, with no password in it",
            "Put a private one in the CI variable REFLECTGIT_SOURCE",
        )
    texts = {path: steps.read(places.in_tree(repo, path)) for path in _JOBS[forge]}
    found = (each for text in texts.values() for each in _SOURCE.findall(text) if each)
    installed = source or next(found, "") or _installed_from()
    planned, notices = [], []
    for path, text in texts.items():
        if not os.path.exists(repo.path(path)):
            planned += _create_job(repo, path, _JOBS[forge][path], installed)
        elif source and _SOURCE.search(text):
            planned += steps.write(f"update {path}", repo.path(path), _SOURCE.sub(source, text))
        elif source and source not in text:
            notices.append(
                f"{path} no longer has our line for the source. Have it install {source}"
            )
    if planned and not installed:
        notices.append(
            "set the CI variable REFLECTGIT_SOURCE to what pip should install us from, such as git+URL@TAG"
        )
    if forge == "github":
        return planned, notices

    root = places.in_tree(repo, _GITLAB_ROOT)
    if not os.path.exists(root):
        planned += _create_job(repo, _GITLAB_ROOT, "gitlab-root.yml", "")
        notices.append(
            f"if your tests run from Auto DevOps or another file, include them in "
            f"{_GITLAB_ROOT}, or the merge request pipeline will pass without them"
        )
    elif wanted := [path for path in texts if path not in steps.read(root)]:
        notices.append(
            f"add {' and '.join(wanted)} to the `include` list of {_GITLAB_ROOT}. The jobs join "
            "your merge request or branch pipelines in the .post stage, and start none of their own"
        )
    return planned, notices


def _create_job(repo: Repo, path: str, template: str, source: str) -> list[Step]:
    text = places.shipped_text("templates", "ci", template).replace("@SOURCE@", source)
    return steps.write(f"create {path}", repo.path(path), text)


def _installed_from() -> str:
    """The public git address that pip installed us from, pinned to its commit; else empty."""
    try:
        recorded = metadata.distribution("reflectgit").read_text("direct_url.json")
    except metadata.PackageNotFoundError:
        return ""
    origin = json.loads(recorded or "{}")
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    return f"git+{url}@{commit}" if commit and re.fullmatch(r"https://[^@]+", url) else ""
