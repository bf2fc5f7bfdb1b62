"""One row of the outbox's table."""

import os
from typing import Literal, NamedTuple

from reflectgit.base import ids
from reflectgit.store import files

Kind = Literal[
    "note",  # `target` is a new file of the work tree, which has no payload here
    "edit",  # `target` is a committed file that a command changed. What was typed is the payload.
    "lesson",  # these three are payloads to put at `target`
    "record",
    "file",
    "pending",  # a record of uncommitted work, to fold into that work's record
    "copy",  # of a lesson that this clone wrote. It is never queued.
]
Stage = Literal["queued", "kept", "rescued", "dropped"]


class OutboxItem(NamedTuple):
    kind: Kind
    name: str
    state: Stage = "queued"
    target: str = ""
    branch: str = ""
    commit: str = ""  # HEAD when it was made
    parent: str = ""  # of `commit`, for a late record
    worktree: str = ""
    siblings: str = ""  # the other branches that already held `commit`, with spaces between
    time: float = 0.0
    marker: str = ""  # a record that `commit` added, which a squash or a rebase keeps
    blob: str = ""  # of the work tree's file when the payload was copied from it
    before: str = ""  # of that file before an edit
    holder: str = ""  # the ref or file that has what the work tree lacks; once rescued, the draft
    stamp: int = 0  # of the holder when it was found
    reason: str = ""  # why it was dropped
    payload: str = ""

    @property
    def data(self) -> bytes:
        return self.payload.encode("utf-8", "surrogateescape")

    def with_data(self, data: bytes) -> "OutboxItem":
        """Copy the item with these very bytes as its payload, or refuse a credential in them."""
        from reflectgit.safety.policy import refuse_credentials

        refuse_credentials(files.decode(data), os.path.basename(self.target) or self.name)
        return self._replace(payload=data.decode("utf-8", "surrogateescape"))


def name_of(kind: Kind, key: str) -> str:
    return f"{kind}-{ids.digest(key)}"
