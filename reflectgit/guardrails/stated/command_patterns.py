"""Turn a command that was named in an instruction into command patterns."""

import re
from collections.abc import Sequence

from reflectgit.guardrails.stated import programs
from reflectgit.lesson import command_pattern

_PLACEHOLDER = r"<.*>|\[.*\]|\{.*\}|\.\.\.|\u2026|\$\w+"
_SCRIPT = r"\./\S+|\S+\.(?:sh|bash)|(?:bin|scripts?)/\S+"


def is_command(text: str, *, is_run: bool = False) -> bool:
    """Whether it is a command. After "run", a program need not be one that we know."""
    first = text.partition(" ")[0]
    if first in programs.PROGRAMS or first in programs.OWNERS or re.fullmatch(_SCRIPT, first):
        return True
    has_option = re.search(r" --?[a-z]", text)
    return bool((is_run or has_option) and re.fullmatch(r"[a-z][\w./-]*", first))


def banned(command: str, replacements: Sequence[str]) -> list[str]:
    """Make the widest patterns for a command that stop none of its replacements."""
    if command.startswith("-"):
        owners = programs.OWNERS.get(command, ())
        return [each for owner in owners for each in banned(f"{owner} {command}", replacements)]
    said = _words(command)
    if not said:
        return []
    for pattern in (_widened(said), " ".join(said)):
        if not any(_would_stop(pattern, other.split()) for other in replacements):
            return [pattern]
    return []


def required(command: str) -> list[str]:
    """Make a pattern for each command of `a && b`, or none if one of them has none."""
    steps = [_words(step) for step in command.split("&&")]
    if command.startswith("-") or not all(steps):
        return []
    return [" ".join(word for word in step if word not in (".", "./...")) for step in steps]


def rivals(chosen: Sequence[str]) -> list[str]:
    """List the commands that the choice of a package manager rules out."""
    groups = [group for group in programs.RIVALS if group.keys() & set(chosen)]
    return [
        rival for group in groups for name, rival in group.items() if name not in chosen and rival
    ]


def _words(command: str) -> list[str]:
    said = [word for word in command.split() if not re.fullmatch(_PLACEHOLDER, word)]
    if any(re.search(r"[|;&<>'\"`$()#]", word) for word in said) or "=" in "".join(said[:1]):
        return []
    return said


def _widened(said: list[str]) -> str:
    """Add the other spellings of the program and of its words."""
    program, *rest = said
    names = next((same for same in programs.SAME_PROGRAMS if program in same), (program,))
    command = " ".join((names[0], *rest, ""))
    choices = [
        choice
        for start, listed in programs.SAME_WORDS.items()
        if command.startswith(f"{start} ")
        for choice in listed
    ]
    same = {word: choice for choice in choices for word in choice.split("|")}
    if program == "rm" or command.startswith("git clean "):
        rest = [single for word in rest for single in _unjoined(word)]
    return " ".join(("|".join(names), *(same.get(word, word) for word in rest)))


def _unjoined(word: str) -> list[str]:
    return [f"-{letter}" for letter in word[1:]] if re.fullmatch(r"-[a-zA-Z]+", word) else [word]


def _would_stop(pattern: str, command: list[str]) -> bool:
    """Whether a pattern could match a command, or what the command is there to run."""
    wanted = command_pattern.parse(pattern)
    names = [command_pattern.program_name(word) for word in command]
    is_manager = not programs.PACKAGE_MANAGERS.isdisjoint(wanted.programs)
    if command in (["uv"], ["poetry"], ["pipenv"], ["npx"]) or command[1:] in (["run"], ["exec"]):
        runs_it = not is_manager and not {"virtualenv", "pipx"} & set(wanted.programs)
        if runs_it and command[0] not in ("npm", "pnpm", "yarn", "bun", "mise"):
            return True
    for at, name in enumerate(names):
        is_wrapped = names[0] in programs.WRAPPERS and names[: at + 1] != ["uv", "pip"]
        if (at == 0 or is_wrapped) and command_pattern.fits(wanted.programs, name):
            rest = [each for word in command[at + 1 :] for each in (word, *_unjoined(word))]
            choices = (*wanted.arguments, *wanted.options)
            if all(any(command_pattern.fits(choice, word) for word in rest) for choice in choices):
                return True
    return False
