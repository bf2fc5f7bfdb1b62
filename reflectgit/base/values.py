"""Read single values as people type them."""

import re
from collections.abc import Sequence
from typing import TypeVar

from reflectgit.base.errors import MalformedError
from reflectgit.base.text import code_span

_SHOWN_CHARS = 60
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_IN_QUOTES = r"""(?<![\w\\])(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')"""
_Choice = TypeVar("_Choice", bound=str)


def key_name(key: object) -> str:
    """Normalise a key: `Most-Likely-Wrong`, `mostLikelyWrong` and `most likely wrong` are one."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", str(key).strip())
    return "_".join(text.lower().replace("-", " ").split())


def shown(value: object) -> str:
    """A value as an error message quotes it."""
    text = str(value)
    return code_span(f"{text[:_SHOWN_CHARS]}…" if len(text) > _SHOWN_CHARS else text)


def split_list(text: str, separator: str = ",") -> list[str]:
    """Split at each separator, a regular expression, that is outside quotes and closed brackets."""
    cuts: list[tuple[int, int]] = []
    opened: list[tuple[str, int]] = []  # the bracket that would close each, and the cuts before it
    for mark in re.finditer(rf"{_IN_QUOTES}|[][(){{}}]|(?P<cut>{separator})", text):
        if mark["cut"]:
            cuts.append(mark.span())
        elif mark[0] in _CLOSING:
            opened.append((_CLOSING[mark[0]], len(cuts)))
        elif opened and mark[0] == opened[-1][0]:
            del cuts[opened.pop()[1] :]
    edges = [0, *(edge for cut in cuts for edge in cut), len(text)]
    items = (text[start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True))
    return [item for item in items if item]


def quoted_list(text: str) -> list[str] | None:
    """Read a list as JSON or Python writes it, such as `["a", "b"]`. Other text gives `None`."""
    if not re.fullmatch(rf"\s*\[\s*(?:(?:{_IN_QUOTES})\s*(?:,\s*|(?=\])))*\]\s*", text):
        return None
    import json

    try:
        return list(json.loads(text))
    except ValueError:
        return [item[1:-1] for item in re.findall(_IN_QUOTES, text)]


def choice(name: str, value: object, choices: Sequence[_Choice]) -> _Choice:
    """Read one of a closed set of words."""
    wanted = re.sub(r"[\s_]+", "-", str(value).strip().lower())
    for known in choices:
        if known == wanted:
            return known
    raise MalformedError(f"{name} is {shown(value)}", f"Use one of: {', '.join(choices)}")


def share(name: str, value: object) -> float:
    """A number from 0 to 1, given as `0.7`, `"0.7"`, `0,7`, `70%` or `7/10`."""
    text = str(value).strip().replace(",", ".")
    top, _, bottom = text.replace("%", "/100").partition("/")
    try:
        number = float(top) / float(bottom or 1)
    except (ValueError, ZeroDivisionError):
        number = -1.0
    if 0 <= number <= 1:
        return round(number, 6) + 0.0  # adding zero turns -0.0 into 0.0
    if 1 < number <= 100 and not bottom:
        scale = "out of 10 or out of 100" if number <= 10 else "a percentage or a slip"
        raise MalformedError(
            f"{name} is {shown(value)}, which could be {scale}",
            "Write a number from 0 to 1, or a percentage such as 70%",
        )
    raise MalformedError(f"{name} is {shown(value)}", "Write a number from 0 to 1, such as 0.7")


def count(name: str, value: object) -> int:
    """A whole number above zero."""
    text = str(value).strip().removesuffix(".0")
    if re.fullmatch(r"[0-9]{1,12}|[0-9]{1,3}(?:[,_][0-9]{3}){1,3}", text):
        number = int(text.replace(",", ""))
        if number > 0:
            return number
    raise MalformedError(f"{name} is {shown(value)}", "Write a whole number above zero")


def flag(name: str, value: object) -> bool:
    return choice(name, value, ("true", "false", "yes", "no", "on", "off")) in ("true", "yes", "on")
