"""The work tree and the index: what is not committed yet.

The index is changed on exact paths, since `git add` obeys ignore rules and sparse checkouts.
"""

import os
import time
from collections.abc import Collection

from reflectgit.base import GitError, ids
from reflectgit.git.objects import SKIP_LARGE, WITHOUT_RECORDS, entries
from reflectgit.git.process import git_text, path_list
from reflectgit.git.repo import Repo

# With `core.autocrlf`, this check refuses a file that has plain newlines, as ours do.
ANY_LINE_ENDS = ("-c", "core.safecrlf=false")
_C_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n", "\r": r"\r"})
_LOCK_WAITS = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8)


def status(repo: Repo, *paths: str) -> dict[str, str]:
    """Map each changed or untracked path to its status letters; by default, no record or event."""
    options = ("--porcelain", "-z", "-uall", "--no-renames")
    listed = repo.fields(*SKIP_LARGE, "status", *options, "--", *(paths or WITHOUT_RECORDS))
    letters: dict[str, str] = {}
    for line in listed:
        letters.setdefault(line[3:], line[:2])
    return letters


def roots(repo: Repo) -> list[str]:
    """List every work tree of this clone, the main one first."""
    listed = repo.ask("worktree", "list", "--porcelain").splitlines()
    return [os.path.normpath(line[9:]) for line in listed if line.startswith("worktree ")]


def hash_files(repo: Repo, paths: list[str]) -> dict[str, str]:
    """Give the blob id that each link and readable file would have in a commit."""
    links = {path for path in paths if os.path.islink(repo.path(path))}
    blobs = {p: ids.blob_id(os.fsencode(os.readlink(repo.path(p))), repo.hash_name) for p in links}
    regular = (path for path in paths if path not in links and os.path.isfile(repo.path(path)))
    if files := [path for path in regular if os.access(repo.path(path), os.R_OK)]:
        quoted = os.fsencode("".join(f'"{path.translate(_C_ESCAPES)}"\n' for path in files))
        hashed = repo.run(*SKIP_LARGE, "hash-object", "--stdin-paths", stdin=quoted)
        blobs.update(zip(files, hashed.decode().split(), strict=True))
    return blobs


def stage(repo: Repo, paths: Collection[str]) -> None:
    _update(repo, paths, "--add", "--remove")


def unstage(repo: Repo, paths: Collection[str]) -> None:
    _update(repo, paths, "--force-remove")


def put_back(repo: Repo, paths: Collection[str]) -> None:
    """Make the index hold what HEAD does at these paths."""
    if paths:
        reset = ("reset", "-q", "--pathspec-from-file=-", "--pathspec-file-nul", repo.head)
        repo.run("--literal-pathspecs", *reset, stdin=path_list(paths))


def conflicts(repo: Repo, folder: str) -> dict[str, dict[int, str]]:
    """Map each unmerged path to its blobs by stage: 1 is the base, 2 ours and 3 theirs."""
    stages: dict[str, dict[int, str]] = {}
    for _, blob, stage, path in entries(repo, "ls-files", "-z", "--unmerged", "--", folder):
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
    return {path: blob for _, blob, _, path in entries(repo, "ls-files", "-z", "--stage")}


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
