"""Change git's index, on exact paths: `git add` obeys ignore rules and sparse checkouts."""

import time
from collections.abc import Collection

from reflectgit.base.errors import GitError
from reflectgit.git.process import git_text, path_list
from reflectgit.git.repo import Repo

# With `core.autocrlf`, this check refuses a file that has plain newlines, as ours do.
ANY_LINE_ENDS = ("-c", "core.safecrlf=false")
_LOCK_WAITS = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8)


def stage(repo: Repo, paths: Collection[str]) -> None:
    _update(repo, paths, "--add", "--remove")


def unstage(repo: Repo, paths: Collection[str]) -> None:
    _update(repo, paths, "--force-remove")


def put_back(repo: Repo, paths: Collection[str]) -> None:
    """Make the index hold what HEAD does at these paths."""
    if paths:
        from_input = ("--pathspec-from-file=-", "--pathspec-file-nul")
        repo.run(
            "--literal-pathspecs", "reset", "-q", *from_input, repo.head, stdin=path_list(paths)
        )


def conflicts(repo: Repo, folder: str) -> dict[str, dict[int, str]]:
    """Map each unmerged path to its blobs by stage: 1 is the base, 2 ours and 3 theirs."""
    stages: dict[str, dict[int, str]] = {}
    for line in repo.fields("ls-files", "-z", "--unmerged", "--", folder):
        about, _, path = line.partition("\t")
        _, blob, stage = about.split(" ")
        stages.setdefault(path, {})[int(stage)] = blob
    return stages


def untracked(repo: Repo, folder: str) -> list[str]:
    return repo.fields("ls-files", "-z", "--others", "--exclude-standard", "--", folder)


def ignored(repo: Repo, paths: Collection[str]) -> set[str]:
    """Choose the untracked paths that git is told to ignore. They need not exist."""
    if not paths:
        return set()
    listed = path_list([f"./{path}" for path in paths])  # so that none is read as a pattern
    answer = git_text(repo.attempt("check-ignore", "-z", "--stdin", stdin=listed).stdout)
    return {path.removeprefix("./") for path in answer.split("\0")[:-1]}


def never_tracked(repo: Repo, paths: Collection[str]) -> set[str]:
    """Choose the paths that neither the index nor the history of HEAD has."""
    unknown = set(paths)
    history = ("log", "--format=", "--name-only", "--no-renames", repo.head)
    for command in (("ls-files",), history)[: 2 if repo.head else 1]:
        if unknown:
            unknown -= set(repo.fields("--literal-pathspecs", *command, "-z", "--", *unknown))
    return unknown


def blobs(repo: Repo) -> dict[str, str]:
    """Map every tracked path to its blob id."""
    entries = (line.partition("\t") for line in repo.fields("ls-files", "-z", "--stage"))
    return {path: about.split(" ")[1] for about, _, path in entries}


def _update(repo: Repo, paths: Collection[str], *options: str) -> None:
    if not paths:
        return
    listed = path_list(paths)
    for wait in (*_LOCK_WAITS, None):
        try:
            repo.run(*ANY_LINE_ENDS, "update-index", *options, "-z", "--stdin", stdin=listed)
            return
        except GitError as error:
            # An editor's background `git status` holds the lock for a moment.
            if wait is None or ".lock" not in error.message:
                raise
            time.sleep(wait)
