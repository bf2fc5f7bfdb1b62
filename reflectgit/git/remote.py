"""Fetch another repository's latest commit, through GitPython's command layer."""

import os
from collections.abc import Callable

import git

from reflectgit.base.errors import GitError
from reflectgit.git.repo import LOCATING_VARIABLES, Repo

TIP = "refs/source/tip"
# Not `ext::` and its like, which run a command that the address names.
_PROTOCOLS = "file:git:http:https:ssh"


def fetch_tip(folder: str, url: str, progress: Callable[[str], None]) -> Repo:
    """Keep a shallow copy with no checkout in `folder`. `TIP` is the remote's HEAD."""
    os.makedirs(folder, exist_ok=True)
    command = git.Git(folder)
    # Set outright, in case the caller's environment points git at another repository.
    own = os.path.join(folder, ".git")
    places = (own, folder, os.path.join(own, "index"), own)
    env = {**dict(zip(LOCATING_VARIABLES, places, strict=True)), "GIT_ALLOW_PROTOCOL": _PROTOCOLS}
    command.execute(["git", "init", "-q", "--template="], env=env)
    fetch = ("fetch", "--progress", "--depth=1", "--no-tags", "--", url, f"+HEAD:{TIP}")
    process = command.execute(["git", *fetch], as_process=True, env=env)
    said = ""
    while chunk := process.stderr.read1(4096).decode("utf-8", "replace"):
        said = (said + chunk)[-4096:]
        progress(said.replace("\r", "\n").rstrip().rpartition("\n")[2])
    if process.proc and process.proc.wait():
        reasons = [line for line in said.splitlines() if line.startswith("fatal: ")] or [
            said.strip()
        ]
        raise GitError(
            f"could not fetch: {reasons[0].removeprefix('fatal: ')}", "Check the address"
        )
    return Repo(folder, inherit=False)
