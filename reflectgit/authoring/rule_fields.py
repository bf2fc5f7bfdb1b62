"""The fields of a rule, as `add` and `edit`, the MCP tool and the distiller take them."""

import os
from collections.abc import Mapping
from typing import Any

from reflectgit.base import MalformedError, dates
from reflectgit.git import Repo
from reflectgit.lesson.model import EXISTING

# Each key of the front matter, with a name for its value and what it means.
LISTS = {
    "forbid": ("TEXT", "text, word:TEXT, re:PATTERN or ast:PATTERN that no edit may add"),
    "forbid_command": ("PATTERN", "a command that may not be run, such as 'git push --force'"),
    "protect": ("PATH", "a path, folder or glob that may not be written by hand"),
    "require_command": ("PATTERN", "a command, or 'A || B', that has to pass after a change"),
    "require_change": ("PATH", "a path, folder or glob that has to change with its files"),
    "forbid_message": ("TEXT", "text that no commit message or pull request may have"),
    "require_message": ("TEXT", "text that each of them has to have, such as 're:^(feat|fix)'"),
    "forbid_tool": ("PATTERN", "a tool that may not be called: NAME [ARGUMENT=GLOB...]"),
    "forbid_read": ("PATH", "a path, folder or glob that may not be read"),
    "unless": ("PATTERN", "a command that excuses a forbidden one, such as 'uv run pytest'"),
    "except": ("PATH", "files that the rules leave alone, or a folder where a command may run"),
    "branch": ("NAME", "a branch or glob on which alone the rules hold; for a push, its target"),
    "before": ("WHEN", "when a required command is due: commit (default), push, stop or a command"),
    "stops": ("LINE", "a shell line that the rules must stop; it is checked, and never run"),
    "allows": ("LINE", "a shell line that they must let through"),
}
SINGLE = {
    "expires": ("DATE", "the last day on which the rules hold"),
    "enforce": ("HOW", "block: refuse every time (the default); warn: stop once in a conversation"),
}
_PATHS = ("protect", "require_change", "forbid_read", "except")
ALWAYS = "it concerns every task, so agents get it at the start of each conversation"


def read(repo: Repo, given: Mapping[str, Any]) -> dict[str, Any]:
    """Turn the values that were given into front matter. A list of one may come as its text."""
    fields: dict[str, Any] = {}
    for key in filter(given.get, LISTS):
        patterns = given[key] if isinstance(given[key], list) else [given[key]]
        if not all(isinstance(pattern, str) and pattern.strip() for pattern in patterns):
            raise MalformedError(f"{key} has an empty pattern", "Say what the rule is about")
        fields[key] = [_rule_path(repo, key, p) for p in patterns] if key in _PATHS else patterns
    if len(fields.get("before", ())) == 1:
        fields["before"] = fields["before"][0]
    if given.get("expires") is not None:
        fields["expires"] = dates.read_date("expires", str(given["expires"]))
    return fields | {key: given[key] for key in ("enforce", "always") if given.get(key)}


def _rule_path(repo: Repo, key: str, typed: str) -> str:
    """Spell a path from the root, if it is plainly meant from here. Any other stays as typed."""
    if key == "protect" and typed.startswith(EXISTING):
        return EXISTING + _rule_path(repo, key, typed.removeprefix(EXISTING))
    home = os.path.expanduser("~/")
    if key == "forbid_read" and typed.startswith(home) and not typed.startswith(repo.root):
        return f"~/{typed.removeprefix(home)}"  # as it was before the shell expanded it
    if typed.startswith(("./", "../")):
        path = repo.relative(typed)
        return path if "/" in path.rstrip("/") or path == "." else f"/{path}"
    if typed.startswith("/"):
        top = typed.split("/")[1]
        is_rooted = os.path.lexists(repo.path(typed[1:])) or not os.path.lexists(f"/{top}")
        return typed if is_rooted or typed.rstrip("/") == f"/{top}" else repo.relative(typed)
    return repo.relative(typed) if os.path.lexists(os.path.join(repo.cwd, typed)) else typed
