"""The rules of a `forbid` list: literal text, or a regular expression after `re:` or in slashes."""

from collections.abc import Callable
from functools import cache

from reflectgit.base.errors import MalformedError
from reflectgit.base.values import shown


@cache
def matcher(rule: str) -> Callable[[str], object]:
    """A test of one line. RE2 runs in linear time, whatever a clone's lesson asks of it."""
    pattern = _pattern(rule)
    if pattern is None:
        return lambda line: rule in line

    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        search: Callable[[str], object] = re2.compile(pattern, options).search
    except (re2.error, UnicodeError) as error:
        why = error.args[0].decode() if isinstance(error.args[0], bytes) else error
        raise MalformedError(
            f"forbid has {shown(pattern)}, which is not a regular expression that we run ({why})",
            "Use RE2's syntax, which has no look-around and no back-references",
        ) from None
    return search


def _pattern(rule: str) -> str | None:
    if rule.startswith(("re:", "regex:")):
        return rule.partition(":")[2].lstrip()
    # `/tmp/` is a path.
    if len(rule) > 2 and rule[0] == rule[-1] == "/" and any(char in rule for char in "\\[(|+*^$?"):
        return rule[1:-1]
    return None
