"""The Stop script. It prints nothing, whatever happens."""

import os

from reflectgit.base.errors import ReflectError
from reflectgit.base.json_text import first_text
from reflectgit.base.limits import PAYLOAD_BYTES
from reflectgit.base.stdin import payload_in, read_input
from reflectgit.git.repo import Repo
from reflectgit.store.hook_runtime import contained
from reflectgit.store.settings import CAPTURING_MODES


def run() -> None:
    mode = os.environ.get("REFLECTION_MODE", "").strip().lower()
    if (mode and mode not in CAPTURING_MODES) or os.environ.get("REFLECTGIT_DISABLE"):
        return
    refused: ReflectError | None = None
    try:
        payload = payload_in(read_input(PAYLOAD_BYTES))
    except ReflectError as error:
        payload, refused = {}, error
    try:
        cwd = first_text(payload, "cwd")
        repo = Repo(cwd if os.path.isdir(cwd) else ".")
    except (ReflectError, OSError):
        return
    with contained(repo, "capture"):
        from reflectgit.records.capture import capture

        session = first_text(payload, "session_id", "sessionId")
        if capture(repo, os.environ, session, first_text(payload, "agent")) and refused:
            raise refused
