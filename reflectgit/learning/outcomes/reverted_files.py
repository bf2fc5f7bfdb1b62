"""Hypotheses and events that went with a reverted commit. What was said still counts."""

from contextlib import suppress
from typing import NamedTuple

from reflectgit.base.errors import MalformedError
from reflectgit.base.json_text import parse_json
from reflectgit.base.layout import EVENTS, HYPOTHESES
from reflectgit.base.limits import FILE_BYTES
from reflectgit.git import history, objects
from reflectgit.git.messages import reverted
from reflectgit.git.repo import Repo
from reflectgit.learning import hypothesis_file
from reflectgit.learning.model import Hypothesis
from reflectgit.safety.credentials import without_credentials
from reflectgit.store import files
from reflectgit.store.events import Event


class Reverted(NamedTuple):
    hypotheses: list[Hypothesis]
    events: list[Event]


def read(repo: Repo) -> Reverted:
    selection = ("--diff-filter=D", repo.head, "--", HYPOTHESES, EVENTS)
    if not repo.head or not repo.ask("log", "-1", "--format=%H", "--no-show-signature", *selection):
        return Reverted([], [])
    deleted = {
        change.path: change.old_blob
        for commit, changes in history.changes(repo, *selection, lines=False)
        if reverted(commit.message)
        for change in changes
    }
    contents = objects.read_blobs(repo, deleted.values(), FILE_BYTES)
    claims, events = [], []
    for path, blob in deleted.items():
        with suppress(MalformedError):
            text = without_credentials(files.decode(contents.get(blob, b"")))
            if path.startswith(HYPOTHESES):
                claims.append(hypothesis_file.parse(path, text))
            else:
                events.append(Event.from_json(parse_json(text)))
    return Reverted(claims, events)
