"""What pre-commit did in the current attempt to commit, kept in case the attempt is aborted."""

import json
from typing import NamedTuple

from reflectgit.git.repo import Repo
from reflectgit.store import files, places


class Journal(NamedTuple):
    head: str = ""
    staged: dict[str, str] = {}  # noqa: RUF012  # path to blob id
    written: tuple[str, ...] = ()  # the staged files that we also created
    record: str = ""
    folded: dict[str, str] = {}  # noqa: RUF012  # outbox item to a digest of what it held
    replay: bool = False  # a merge, pick or revert, whose changes have records already


def read(repo: Repo) -> Journal:
    return files.read_record(places.local(repo, "journal"), Journal())


def write(repo: Repo, journal: Journal) -> None:
    data = json.dumps(journal._asdict()).encode()
    files.write_bytes(places.local(repo, "journal"), data, durable=False)


def clear(repo: Repo) -> None:
    files.remove(places.local(repo, "journal"))
