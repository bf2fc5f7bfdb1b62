"""Search for `ast:` patterns in another process, which is ended if a pattern is too slow."""

import json
import subprocess
import sys
from collections.abc import Sequence
from typing import NamedTuple

from reflectgit.base.errors import ReflectError

_SECONDS = 3.0
_SECONDS_A_FILE = 0.2


class Search(NamedTuple):
    path: str
    text: str
    patterns: list[str]


def run(searches: Sequence[Search]) -> list[list[list[list[int]]]]:
    """For each search and each of its patterns, list the first and last line of each match."""
    seconds = _SECONDS + _SECONDS_A_FILE * len(searches)
    command = (sys.executable, "-E", "-P", "-m", __name__)
    try:
        done = subprocess.run(
            command,
            input=json.dumps(searches).encode(),
            capture_output=True,
            timeout=seconds,
            check=True,
        )
    except subprocess.SubprocessError as error:
        why = (
            f"took over {seconds:.0f} seconds"
            if isinstance(error, subprocess.TimeoutExpired)
            else "failed"
        )
        patterns = ", ".join(
            sorted({f"`{each}`" for search in searches for each in search.patterns})
        )
        raise ReflectError(
            f"the search for {patterns} {why}, and was skipped", "Simplify the pattern"
        ) from None
    matches: list[list[list[list[int]]]] = json.loads(done.stdout)
    return matches


if __name__ == "__main__":
    from reflectgit.lesson import syntax_pattern

    json.dump([syntax_pattern.find(*search) for search in json.load(sys.stdin)], sys.stdout)
