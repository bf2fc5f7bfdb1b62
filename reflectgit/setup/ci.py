"""Write the CI configuration: `review` on every pull request, and `cycle` once a week."""

import json
import os
import re
from importlib import metadata
from typing import Literal

from reflectgit.base.errors import ReflectError
from reflectgit.git.repo import Repo
from reflectgit.store import places, steps
from reflectgit.store.steps import Step

Forge = Literal["github", "gitlab"]

_FOLDERS: dict[Forge, str] = {"github": ".github/workflows", "gitlab": ".gitlab"}
_JOBS = ("review", "cycle")
FORGES = tuple(_FOLDERS)
_GITLAB_ROOT = ".gitlab-ci.yml"


def ci_steps(repo: Repo, forge: Forge, source: str) -> tuple[list[Step], list[str]]:
    """The steps, and what is left for the user to do. A file that exists is theirs now."""
    if not re.fullmatch(r"[\w.+:/@=<>~\[\], -]*", source) or re.search(r"//[^/]*:[^/]*@", source):
        raise ReflectError(
            "--ci-source must be a plain pip requirement, with no password in it",
            "Put a private one in the CI variable REFLECTGIT_SOURCE",
        )
    planned, notices = [], []
    paths = {f"{forge}-{job}.yml": f"{_FOLDERS[forge]}/reflect-{job}.yml" for job in _JOBS}
    for template, path in paths.items():
        if not os.path.exists(file := places.in_tree(repo, path)):
            text = places.shipped_text("templates", "ci", template).replace("@SOURCE@", source)
            planned += steps.write(f"create {path}", file, text)
    if planned and not source:
        notices.append("set the CI variable REFLECTGIT_SOURCE to what pip should install us from")
    if forge == "gitlab":
        root = places.in_tree(repo, _GITLAB_ROOT)
        wanted = [path for path in paths.values() if path not in steps.read(root)]
        include = "include:\n" + "".join(f"  - local: {path}\n" for path in wanted)
        if not os.path.exists(root):
            planned += steps.write(f"create {_GITLAB_ROOT}", root, include)
        elif wanted:
            notices.append(f"add {' and '.join(wanted)} to the `include` list of {_GITLAB_ROOT}")
    return planned, notices


def installed_from() -> str:
    """The public git address that pip installed us from, pinned to its commit; else empty."""
    try:
        recorded = metadata.distribution("reflectgit").read_text("direct_url.json")
    except metadata.PackageNotFoundError:
        return ""
    origin = json.loads(recorded or "{}")
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    return f"git+{url}@{commit}" if commit and re.fullmatch(r"https://[^@]+", url) else ""
