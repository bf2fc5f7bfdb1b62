"""Search for `ast:` patterns in another process, which is ended if a pattern is too slow."""

import json
import subprocess
import sys
from collections.abc import Sequence

from reflectgit.base.errors import ReflectError

_SECONDS = 3.0
_SECONDS_A_FILE = 0.2


def run(searches: Sequence[tuple[str, str, list[str]]]) -> list[dict[str, list[list[int]]]]:
    """For each path, text and patterns, map a pattern to the first and last line of each match."""
    seconds = _SECONDS + _SECONDS_A_FILE * len(searches)
    command, asked = (sys.executable, "-E", "-P", "-m", __name__), json.dumps(searches).encode()
    try:
        answer = subprocess.check_output(
            command, input=asked, stderr=subprocess.DEVNULL, timeout=seconds
        )
    except subprocess.SubprocessError as error:
        is_slow = isinstance(error, subprocess.TimeoutExpired)
        why = f"took over {seconds:.0f} seconds" if is_slow else "failed"
        named = sorted({f"`{each}`" for _, _, patterns in searches for each in patterns})
        message = f"the search for {', '.join(named)} {why}, and was skipped"
        raise ReflectError(message, "Simplify the pattern") from None
    pairs = zip(searches, json.loads(answer), strict=True)
    return [dict(zip(patterns, found, strict=True)) for (_, _, patterns), found in pairs]


if __name__ == "__main__":
    from reflectgit.lesson import syntax_pattern

    json.dump([syntax_pattern.find(*search) for search in json.load(sys.stdin)], sys.stdout)
