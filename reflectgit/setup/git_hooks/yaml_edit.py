"""Find places in a YAML file by indentation, so that it can be added to without reformatting."""

import re

import yaml

from reflectgit.base.errors import ReflectError


def key_line(lines: list[str], key: str, within: range, indent: str = "") -> int | None:
    return next((at for at in within if re.match(rf"{indent}{key}:\s*(#.*)?$", lines[at])), None)


def children(lines: list[str], at: int) -> tuple[range, str | None]:
    """The lines under the key on line `at`, and their indent if there are any."""
    depth, end, indent = _depth(lines[at]), at + 1, None
    for number in range(at + 1, len(lines)):
        text = lines[number].strip()
        if text and not text.startswith("#"):
            if _depth(lines[number]) < (depth if text.startswith("- ") else depth + 1):
                break
            end = number + 1
            if indent is None:
                indent = " " * _depth(lines[number])
    return range(at + 1, end), indent


def verified(text: str, name: str, mention: str) -> str:
    try:
        if mention in str(yaml.load(text, Loader=yaml.BaseLoader)):
            return text
    except (yaml.YAMLError, RecursionError):
        pass
    raise unable(name)


def unable(name: str) -> ReflectError:
    return ReflectError(
        f"{name} is laid out in a way that reflectgit cannot add to",
        "Add the hooks by hand as docs/hooks.md shows, or run `git reflect init --hooks plain`",
    )


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip(" "))
