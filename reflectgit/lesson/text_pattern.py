"""The patterns of `forbid`: a literal, or one that starts with `word:`, `re:` or `ast:`."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, Literal, NamedTuple

from reflectgit.base import MalformedError

Form = Literal["literal", "word", "re", "ast"]
_PREFIXES: dict[str, Form] = {"word": "word", "re": "re", "regex": "re", "ast": "ast"}


class TextPattern(NamedTuple):
    form: Form
    text: str


def parse(pattern: str) -> TextPattern:
    prefix, colon, rest = pattern.partition(":")
    if colon and prefix in _PREFIXES and not (prefix == "ast" and rest.startswith(":")):
        return TextPattern(_PREFIXES[prefix], rest.lstrip())
    # Slashes mark a regular expression too, but `/tmp/` is a path.
    in_slashes = len(pattern) > 2 and pattern[0] == pattern[-1] == "/"
    if in_slashes and any(char in pattern for char in "\\[(|+*^$?"):
        return TextPattern("re", pattern[1:-1])
    return TextPattern("literal", pattern)


def validate(pattern: str) -> None:
    form, text = parse(pattern)
    if not text.strip():
        raise MalformedError("is empty", "Say what no new line may have")
    if form == "ast":
        from reflectgit.lesson import syntax_pattern

        syntax_pattern.validate(text)
    elif "\n" in text.rstrip("\n"):
        raise MalformedError("has several lines", "Give one line, or an `ast:` pattern")
    else:
        line_test(pattern)


@cache
def line_test(pattern: str) -> Callable[[str], object]:
    """Make a test of one line, for any form but `ast:`."""
    form, text = parse(pattern.rstrip("\n"))
    if form == "re":
        from reflectgit.base.linear_regex import line_search

        return line_search(text)
    if form == "word":
        start = r"(?<!\w)" if re.match(r"\w", text) else ""
        end = r"(?!\w)" if re.match(r"\w", text[-1:]) else ""
        return re.compile(start + re.escape(text) + end).search
    return lambda line: text in line


def in_message(pattern: str, message: str) -> str:
    """Find the line of a message that matches, if any. `^` is the start of its first line."""
    form, text = parse(pattern)
    # Git reads a trailer in any case.
    if form != "re" and re.match(r"(?i)[a-z]+(?:-[a-z]+)+:", text):
        test = line_test(pattern.lower())
        return next((line for line in message.split("\n") if test(line.lower())), "")
    test, (subject, *body) = line_test(pattern), message.splitlines() or [""]
    if subject and test(subject):
        return subject
    if not test(message.rstrip()) and not any(test(f"{subject}\n{line}") for line in body):
        return ""
    return next((line for line in body if line.strip() and test(line)), subject)


def clues(pattern: str) -> tuple[str, ...]:
    """List lower-case texts, one of which is in whatever matches. The empty text is in all.

    They spare most edits the loading of RE2 and ast-grep.
    """
    form, text = parse(pattern.rstrip("\n"))
    if form == "ast":
        names = re.findall(r"\w+", re.sub(r"\$+[A-Z_0-9]*", " ", text))
        return (max(names, key=len, default="").lower(),)
    if form != "re":
        return (text.lower(),)
    if re.search(r"\[:|\[\[|\\[pPQ]|&&|--|\|\||~~", text):  # Python reads these otherwise
        return ("",)
    try:
        return _required(vars(re)["_parser"].parse(text))
    except (re.error, RecursionError, OverflowError):
        return ("",)


def _required(nodes: Iterable[tuple[Any, Any]]) -> tuple[str, ...]:
    """Find the most telling choice of literals that a parsed expression cannot match without."""
    choices, run = [], ""
    for operator, value in nodes:
        run = run + chr(value).lower() if operator.name == "LITERAL" and value < 128 else ""
        if operator.name == "SUBPATTERN":
            choices.append(_required(value[-1]))
        elif operator.name == "BRANCH":
            choices.append(tuple(clue for branch in value[1] for clue in _required(branch)))
        else:
            choices.append((run,))
    return max(choices, key=lambda choice: min(map(len, choice)), default=("",))
