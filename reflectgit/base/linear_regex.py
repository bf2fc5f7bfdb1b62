"""Other people's regular expressions. RE2 runs in linear time, whatever a clone asks of it."""

from collections.abc import Callable

import re2

from reflectgit.base.errors import MalformedError


def line_search(pattern: str) -> Callable[[str], object]:
    """Compile a pattern into a test of one line. An error's message follows the pattern's name."""
    options = re2.Options()
    options.log_errors = False
    try:
        search = re2.compile(pattern, options).search
    except (re2.error, UnicodeError) as error:
        why = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise MalformedError(
            f"is not a regular expression that we run ({why})",
            "Use RE2's syntax, which has no look-around and no back-references",
        ) from None
    return lambda line: search(line.encode("utf-8", "replace").decode())
