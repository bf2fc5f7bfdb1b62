"""Write the CI configuration: `review` on every pull request, `cycle` once a week."""

import json
import os
import re
from importlib import metadata
from typing import Literal, get_args

from reflectgit.base.errors import ReflectError
from reflectgit.git.repo import Repo
from reflectgit.store import places, steps
from reflectgit.store.steps import Step

Forge = Literal["github", "gitlab"]


FORGES: tuple[Forge, ...] = get_args(Forge)

# Each job's path in the work tree, and its template.
_JOBS: dict[Forge, dict[str, str]] = {
    forge: {f"{folder}/reflect-{job}.yml": f"{forge}-{job}.yml" for job in ("review", "cycle")}
    for forge, folder in zip(FORGES, (".github/workflows", ".gitlab"), strict=True)
}
_GITLAB_ROOT = ".gitlab-ci.yml"
_SOURCE = re.compile(r"""(?<=REFLECTGIT_SOURCE \|\| ')[^'\n]*|(?<=DEFAULT_SOURCE: ")[^"\n]*""")


def ci_steps(repo: Repo, forge: Forge, source: str = "") -> tuple[list[Step], list[str]]:
    """Plan to create a forge's missing files, and list what is left for the user to do.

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
            planned += _create(repo, path, _JOBS[forge][path], installed)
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
        planned += _create(repo, _GITLAB_ROOT, "gitlab-root.yml", "")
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


def own_files(repo: Repo) -> dict[str, bool]:
    """Map each path that `ci_steps` can create to whether it is one of our jobs, and is there."""
    paths = (path for jobs in _JOBS.values() for path in jobs)
    return {path: os.path.isfile(repo.path(path)) for path in paths} | {_GITLAB_ROOT: False}


def _create(repo: Repo, path: str, template: str, source: str) -> list[Step]:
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
