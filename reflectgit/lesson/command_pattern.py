"""The patterns of commands and of tools: a name, with its arguments and options."""

import re
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import NamedTuple

from reflectgit.base import MalformedError, values

Choice = tuple[str, ...]  # the alternatives of `a|b`
_OPERATORS = frozenset(("&&", "||", "|", "&", ";", ">", ">>", "<", "2>&1"))


class CommandPattern(NamedTuple):
    programs: Choice
    arguments: tuple[Choice, ...]  # leading, and in order
    options: tuple[Choice, ...]  # in any order
    option_before: tuple[Choice, ...]  # for each argument, an option whose value it may be instead
    assignments: tuple[Choice, ...] = ()  # `NAME=VALUE` before the program


def program_name(word: str) -> str:
    """The name by which a program is known: no folder, and no Windows ending."""
    name = word.replace("\\", "/").rpartition("/")[2]
    stem, _, ending = name.rpartition(".")
    return stem if stem and ending.lower() in ("exe", "cmd", "bat") else name


def alternatives(pattern: str) -> list[str]:
    """Split a required command's `A || B`."""
    return [each.strip() for each in re.split(r"(?<!\S)\|\|(?!\S)", pattern)]


def is_named_in(pattern: str, prose: str) -> bool:
    """Whether some prose has each word of a pattern, in any order."""
    parsed = parse(pattern)
    words = {word.rstrip(".:") for word in re.findall(r"[^\s`'\"(),;!?]+", prose.lower())}
    return all(
        any(fnmatchcase(word, wanted.lower()) for wanted in choice for word in words)
        for choice in (parsed.programs, *parsed.arguments, *parsed.options)
    )


def parse_required(pattern: str) -> list[CommandPattern]:
    return list(map(parse, alternatives(pattern)))


def parse_excuse(pattern: str) -> CommandPattern:
    """Read a pattern of `unless`, which may start with assignments."""
    assignments = []
    while assigned := re.match(r"""\w+=(?:"[^"]*"|'[^']*'|[^\s"'])*\s+""", pattern):
        name, _, value = _split(assigned[0])[0].partition("=")
        assignments.append(tuple(f"{name}={each}" for each in value.split("|")))
        pattern = pattern[assigned.end() :]
    return parse(pattern)._replace(assignments=tuple(assignments))


def parse_tool(pattern: str) -> tuple[Choice, dict[str, Choice]]:
    """Read a pattern of `forbid_tool`: its names, and the values of its arguments."""
    name, *arguments = _split(pattern) or [""]
    # Claude Code's own name for an MCP tool is the one that people see.
    names = [re.sub(r"^mcp__(.+?)__", r"\1/", each) for each in name.split("|")]
    hint = "Write it like github/merge_pull_request, or WebFetch url=*internal*"
    if not all(re.fullmatch(r"[\w.*-]+(?:/[\w.*/-]+)?", each) for each in names):
        raise MalformedError("does not start with a tool's name", hint)
    if not all(re.match(r"[\w.-]+=.", each) for each in arguments):
        raise MalformedError("has a word that is not ARGUMENT=GLOB", hint)
    pairs = (each.split("=", 1) for each in arguments)
    return tuple(names), {key: tuple(value.split("|")) for key, value in pairs}


def parse(pattern: str) -> CommandPattern:
    words = _split(pattern)
    is_list = len(values.split_list(pattern, r",\s|;|&&|\n")) > 1
    if is_list or _OPERATORS.intersection(words) or "," in "".join(words[:1]):
        hint = "Give each a pattern of its own. A choice is a|b, with no spaces"
        raise MalformedError("is more than one command", hint)
    if re.search(r"[\s|][\u2010-\u2015\u2212]", pattern):
        raise MalformedError("has a typographic dash, so it names no option", "Type - or --")
    choices = [tuple(word.split("|")) for word in words]
    if not choices or any("" in choice for choice in choices):
        raise MalformedError("has an empty word or choice", "Write it like: git push --force|-f")
    programs = tuple(map(program_name, choices[0]))
    if any(name.startswith("-") or "=" in name or not name.strip("*") for name in programs):
        raise MalformedError("does not start with a program", "Write it like: git push --force")
    if any(name.startswith(("re:", "regex:", "ast:", "word:")) for name in programs):
        raise MalformedError("has a prefix that only `forbid` takes", "Use words, a|b and *")
    rest = [choice for choice in choices[1:] if choice != ("--",)]
    options = tuple(choice for choice in rest if is_option(choice[0]))
    plain = [(before, choice) for before, choice in pairwise([(), *rest]) if choice not in options]
    option_before = tuple(before if before in options else () for before, _ in plain)
    return CommandPattern(programs, tuple(choice for _, choice in plain), options, option_before)


def is_option(word: str) -> bool:
    """Whether a word is an option, as `-m"two words"` is and `"--force is bad"` is not."""
    if word.startswith("--"):
        return word != "--" and " " not in word.partition("=")[0]
    return word.startswith("-") and bool(word[1:2].strip())


def fits(choice: Choice, word: str) -> bool:
    """Whether a word is one of the alternatives, in which `*` stands for any characters."""
    starred = (each.replace("[", "[[]").replace("?", "[?]") for each in choice if "*" in each)
    return word in choice or any(fnmatchcase(word, wanted) for wanted in starred)


def _split(pattern: str) -> list[str]:
    if "'" not in pattern and '"' not in pattern:
        return pattern.split()
    import shlex

    try:
        return shlex.split(pattern)
    except ValueError:
        raise MalformedError("has a quote that is not closed", "Close it") from None
