"""Fetch another repository's latest commit, through GitPython's command layer."""

import os
from collections.abc import Callable
from shutil import rmtree

import git

from reflectgit.base import GitError
from reflectgit.git.process import complaint, run_git
from reflectgit.git.repo import LOCATING_VARIABLES, Repo, git_environment

TIP = "refs/source/tip"
# Not `ext::` and its like, which run a command that the address names.
_PROTOCOLS = "file:git:http:https:ssh"
_SHA256_DIGITS = 64


def fetch_tip(folder: str, url: str, progress: Callable[[str], None]) -> Repo:
    """Keep a shallow copy with no checkout in `folder`. `TIP` is the remote's HEAD."""
    os.makedirs(folder, exist_ok=True)
    command = git.Git(folder)
    # Set outright, in case the caller's environment points git at another repository.
    own = os.path.join(folder, ".git")
    paths = (own, folder, os.path.join(own, "index"), own)
    env = {**dict(zip(LOCATING_VARIABLES, paths, strict=True)), "GIT_ALLOW_PROTOCOL": _PROTOCOLS}
    env["GIT_OBJECT_DIRECTORY"] = os.path.join(own, "objects")
    _create(folder, url, git_environment() | env)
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


def _create(folder: str, url: str, env: dict[str, str]) -> None:
    """Make the copy's repository with the remote's hash function, unless it has been fetched."""
    if run_git(("rev-parse", "-q", "--verify", TIP), folder, env).returncode == 0:
        return
    rmtree(env["GIT_DIR"], ignore_errors=True)
    listed = run_git(("ls-remote", "--", url, "HEAD"), folder, env)
    if listed.returncode:
        raise GitError(f"could not fetch: {complaint(listed)}", "Check the address")
    hash_name = "sha256" if listed.stdout.find(b"\t") == _SHA256_DIGITS else "sha1"
    made = run_git(("init", "-q", "--template=", f"--object-format={hash_name}"), folder, env)
    if made.returncode:
        raise GitError(f"git init failed: {complaint(made)}")
