"""Which drafts this user, or their agent, wrote here, as opposed to imported.

Only those may ask an agent to run a command. The mark is outside the draft, where no imported
text can forge it.
"""

import os

from reflectgit.base import ids
from reflectgit.git.repo import Repo
from reflectgit.store import files, places


def mark(repo: Repo, id_: str) -> None:
    """Mark a draft as the user's own. Do so before it is saved."""
    files.write_bytes(_marker(repo, id_), b"", durable=False)


def is_marked(repo: Repo, id_: str) -> bool:
    return os.path.exists(_marker(repo, id_))


def _marker(repo: Repo, id_: str) -> str:
    return places.private(repo, "own", ids.digest(id_.lower()))
