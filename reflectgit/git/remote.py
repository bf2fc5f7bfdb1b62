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
    paths = (own, folder, os.path.join(own, "index"), own)
    env = {**dict(zip(LOCATING_VARIABLES, paths, strict=True)), "GIT_ALLOW_PROTOCOL": _PROTOCOLS}
    command.execute(["git", "init", "-q", "--template="], env=env)
    fetch = ("fetch", "--progress", "--depth=1", "--no-tags", "--", url, f"+HEAD:{TIP}")
    process = command.execute(["git", *fetch], as_process=True, env=env)
    output = ""
    while chunk := process.stderr.read1(4096).decode("utf-8", "replace"):
        output = (output + chunk)[-4096:]
        progress(output.replace("\r", "\n").rstrip().rpartition("\n")[2])
    if process.proc and process.proc.wait():
        fatal = [line for line in output.splitlines() if line.startswith("fatal: ")]
        reason = fatal[0].removeprefix("fatal: ") if fatal else output.strip()
        raise GitError(f"could not fetch: {reason}", "Check the address")
    return Repo(folder, inherit=False)
