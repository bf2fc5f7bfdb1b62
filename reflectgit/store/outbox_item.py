"""One item of the outbox."""

import os
from typing import Literal, NamedTuple

Kind = Literal["lesson", "record", "file", "note", "pending"]


class OutboxItem(NamedTuple):
    """One item. `kind` is one of:

    - `lesson`, `record` or any other `file`: a payload to copy to `target`;
    - `note`: no payload, `target` is a new file of the work tree;
    - `pending`: a reflection on uncommitted work, to fold into that work's record.
    """

    file: str
    kind: Kind = "pending"
    target: str = ""
    branch: str = ""
    commit: str = ""
    parent: str = ""  # of `commit`, for a late record
    worktree: str = ""
    siblings: tuple[str, ...] = ()  # other branches that already held `commit`
    time: float = 0.0
    marker: str = ""  # a record that `commit` added, which a squash or a rebase keeps

    @property
    def name(self) -> str:
        return os.path.basename(self.file)
