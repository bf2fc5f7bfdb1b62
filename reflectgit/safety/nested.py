"""Clean every text inside a nested value."""

from collections.abc import Callable, Mapping
from typing import Any

from reflectgit.safety import overrule
from reflectgit.safety.credentials import without_credentials

Clean = Callable[[str], str]


def scrubbed(value: Any, clean: Clean = without_credentials, *, keyed: bool = False) -> Any:
    """Apply `clean` to each text in a value, keys too: a file can be named after a token.

    With `keyed`, a text is judged behind its key, by which alone some credentials are known.
    A list of harmless values is dropped: text that we clean has no say in what is harmless.
    """

    def walk(item: Any, before: str = "") -> Any:
        if isinstance(item, str):
            return clean(before + item).removeprefix(before)
        if isinstance(item, Mapping):
            return {
                walk(key): walk(inner, f"{key}: " if keyed else "")
                for key, inner in item.items()
                if key != overrule.KEY
            }
        if type(item) in (tuple, list):
            return type(item)(map(walk, item))
        return item

    return walk(value)
