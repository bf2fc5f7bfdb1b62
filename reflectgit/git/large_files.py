"""Read a large file in blocks. To diff a file of short lines, git takes eight times its size."""

from collections.abc import Iterator

from reflectgit.base.errors import GitError
from reflectgit.git.repo import Repo

_BLOCK_BYTES = 1 << 20
_GITS_SAMPLE_BYTES = 8000


def blocks(repo: Repo, blob: str) -> Iterator[bytes]:
    """Yield a blob in pieces that end where a line does."""
    from subprocess import DEVNULL, PIPE, Popen

    command = ("git", "cat-file", "blob", blob)
    with Popen(
        command, cwd=repo.root, env=repo.env, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL
    ) as git:
        assert git.stdout
        while block := git.stdout.read(_BLOCK_BYTES):
            yield block + git.stdout.readline()
    if git.returncode:
        raise GitError(f"git could not read the blob {blob}", "Run `git fsck`")


def count_lines(repo: Repo, path: str, blob: str) -> int:
    """Count a file's lines as `--numstat` does: one that git takes for binary has none."""
    if repo.fields("check-attr", "-z", "diff", "--", path)[-1] == "unset":
        return 0
    lines = 0
    for block in blocks(repo, blob):
        if not lines and b"\0" in block[:_GITS_SAMPLE_BYTES]:
            return 0
        lines += block.count(b"\n") + (not block.endswith(b"\n"))
    return lines
