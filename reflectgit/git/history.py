"""Stream long histories through GitPython's command layer, the one module that imports it."""

import os
from collections.abc import Iterator

from reflectgit.base.errors import GitError
from reflectgit.base.layout import FileChange
from reflectgit.git import diff
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import Commit

_CHUNK = 1 << 16
_SETTINGS = ("-c", "log.showRoot=true", "-c", "diff.relative=false")
_FORMAT = ("--no-show-signature", "--no-follow", "--encoding=UTF-8", "--format=%H %at %ct %P%n%B")


def commits(repo: Repo, *selection: str) -> Iterator[Commit]:
    """The commits that `git log SELECTION` lists."""
    return map(_commit, filter(None, _stream(repo, "log", "-z", *_FORMAT, *selection)))


def changes(
    repo: Repo, *selection: str, lines: bool = True
) -> Iterator[tuple[Commit, list[FileChange]]]:
    """Those commits with their diffs, in one pass. A merge has no diff of its own."""
    options = [option for option in diff.OPTIONS if lines or option != "--numstat"]
    fields = _stream(repo, *_SETTINGS, "log", *_FORMAT, *options, *selection)
    return ((_commit(heading), changed) for heading, changed in diff.parse_diffs(fields))


def touched(repo: Repo, *selection: str) -> Iterator[tuple[Commit, list[str]]]:
    """Those commits with only their paths, for which git reads no file's content."""
    options = ("-z", "--raw", "--no-renames", "--no-abbrev")
    fields = _stream(repo, *_SETTINGS, "log", *_FORMAT, *options, *selection)
    return (
        (_commit(head), [c.path for c in changed]) for head, changed in diff.parse_diffs(fields)
    )


def output(repo: Repo, *args: str) -> str:
    """All that a slow command, such as blame, prints."""
    return "\0".join(_stream(repo, *args))


def _commit(heading: str) -> Commit:
    first, _, message = heading.partition("\n")
    commit, time, landed, *parents = first.split(" ")
    return Commit(
        commit, tuple(filter(None, parents)), int(time or 0), message.strip(), int(landed or 0)
    )


def _stream(repo: Repo, *args: str) -> Iterator[str]:
    import git  # slow to load, and a cache often answers without it

    process = git.Git(repo.root).execute(["git", *args], as_process=True, env=repo.env)
    rest = b""
    while chunk := process.stdout.read1(_CHUNK):
        whole, separator, rest = (rest + chunk).rpartition(b"\0")
        if separator:
            yield from os.fsdecode(whole).split("\0")
    if rest.strip():
        yield os.fsdecode(rest)
    try:
        process.wait()
    except git.GitCommandError as error:
        said = str(error.stderr).strip().removeprefix("stderr: ").strip("'\n")
        raise GitError(f"git could not read the history: {said}") from None
