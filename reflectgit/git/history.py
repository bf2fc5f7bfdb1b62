"""Stream long histories from git, without holding them in memory."""

from collections.abc import Iterator
from subprocess import DEVNULL, PIPE, Popen
from tempfile import TemporaryFile

from reflectgit.base.errors import GitError
from reflectgit.git import diff
from reflectgit.git.change import FileChange
from reflectgit.git.process import Done, git_text
from reflectgit.git.repo import Repo, complaint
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
    for heading, changed in diff.parse_diffs(fields):
        yield _commit(heading), [change.path for change in changed]


def output(repo: Repo, *args: str) -> str:
    """All that a slow command, such as blame, prints."""
    return "\0".join(_stream(repo, *args))


def _commit(heading: str) -> Commit:
    first, _, message = heading.partition("\n")
    commit, time, landed, *parents = first.split(" ")
    parent_ids = tuple(filter(None, parents))
    return Commit(commit, parent_ids, int(time or 0), message.strip(), int(landed or 0))


def _stream(repo: Repo, *args: str) -> Iterator[str]:
    """Yield the NUL-separated fields of a command's output as they come."""
    with (
        TemporaryFile() as stderr,
        Popen(
            ("git", *args), cwd=repo.root, env=repo.env, stdin=DEVNULL, stdout=PIPE, stderr=stderr
        ) as git,
    ):
        assert git.stdout
        rest = b""
        while chunk := git.stdout.read(_CHUNK):
            whole, separator, rest = (rest + chunk).rpartition(b"\0")
            if separator:
                yield from git_text(whole).split("\0")
        if rest.strip():
            yield git_text(rest)
        if git.wait():
            stderr.seek(0)
            reason = complaint(Done(git.returncode, b"", stderr.read()))
            raise GitError(f"git could not read the history: {reason}")
