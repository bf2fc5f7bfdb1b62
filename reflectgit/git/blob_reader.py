"""Read blobs one at a time from a single git process."""

from contextlib import suppress
from subprocess import DEVNULL, PIPE, Popen

from reflectgit.base.errors import GitError
from reflectgit.git.repo import Repo

_CHUNK_BYTES = 1 << 20


class BlobReader:
    """Starts `git cat-file` when the first blob is asked for."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._git: Popen[bytes] | None = None

    def read(self, blob: str, limit: int) -> bytes | None:
        """Return a blob, or `None` if there is none or it has more than `limit` bytes."""
        if not blob.strip("0"):
            return None
        if self._git is None:
            command, repo = ("git", "cat-file", "--batch"), self._repo
            self._git = Popen(
                command, cwd=repo.root, env=repo.env, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
            )
        assert self._git.stdin and self._git.stdout
        self._git.stdin.write(f"{blob}\n".encode())
        self._git.stdin.flush()
        header = self._git.stdout.readline().split()
        if not header:
            raise GitError(f"git could not read the blob {blob}", "Run `git fsck`")
        if not header[-1].isdigit():
            return None
        size = int(header[-1])
        if size <= limit:
            return self._git.stdout.read(size + 1)[:-1]
        for start in range(0, size + 1, _CHUNK_BYTES):
            self._git.stdout.read(min(_CHUNK_BYTES, size + 1 - start))
        return None

    def close(self) -> None:
        if self._git:
            with suppress(BrokenPipeError), self._git:
                self._git = None

    def __enter__(self) -> "BlobReader":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
