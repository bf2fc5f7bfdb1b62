"""Record an agent's uncommitted work as a reflection.v1. It prints nothing and always exits 0.

It is the same as `hook stop`. It reads an optional JSON payload on stdin (session_id, cwd), and
these variables:
  REFLECTION_MODE             solo or orchestrated; anything else does nothing
  REFLECTION_INPUT            the path of a JSON self-report
  REFLECTION_DIR              write there, not to the outbox
  REFLECTION_TASK_REF, REFLECTION_AGENT, REFLECTION_RISK_THRESHOLD
"""

import os

from reflectgit.base.errors import ReflectError
from reflectgit.base.json_text import first_text
from reflectgit.base.limits import PAYLOAD_BYTES
from reflectgit.base.stdin import payload_in, read_input
from reflectgit.cli.command import Args, Output
from reflectgit.git.repo import Repo
from reflectgit.store.hook_runtime import contained
from reflectgit.store.settings import CAPTURING_MODES


def run(args: Args, console: Output) -> None:
    run_stop_script()


def run_stop_script() -> None:
    """Record the work, and print nothing whatever happens."""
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
