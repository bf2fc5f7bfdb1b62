"""Record an agent's uncommitted work as a reflection.v1. It prints nothing and always exits 0.

It is the same as `hook stop`. It reads an optional JSON payload on stdin (session_id, cwd), and
these variables:
  REFLECTION_MODE             solo or orchestrated; anything else does nothing
  REFLECTION_INPUT            the path of a JSON self-report
  REFLECTION_DIR              write there, not to the outbox
  REFLECTION_TASK_REF, REFLECTION_AGENT, REFLECTION_RISK_THRESHOLD
"""

from reflectgit.cli.command import Args, Output
from reflectgit.records.capture import run_stop_script


def run(args: Args, console: Output) -> None:
    run_stop_script()
