"""The programs that run another command, and where in their arguments it is."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from reflectgit.base.text import words
from reflectgit.guardrails.shell.arguments import option_table
from reflectgit.lesson.command_pattern import is_option


class Wrapped(NamedTuple):
    """What a wrapper runs: the words of commands, or a line for a shell."""

    own_arguments: int
    commands: Sequence[Sequence[str]] = ()
    line: str = ""
    passes_status: bool = True  # so that its success is the command's


# Each wrapper, with its options that take a value.
_WRAPPERS = option_table(
    {
        "env": "-u -C --unset --chdir",
        "sudo,doas": "-u -g -h -p -C -D -R -T -U -r -t --user --group --chdir",
        "time": "-f -o --format --output",
        "timeout,gtimeout": "-s -k --signal --kill-after",
        "nohup,command,builtin,setsid,caffeinate,busybox,corepack,unbuffer,chronic,coproc,{": "",
        "exec": "-a",
        "nice,ionice,watch": "-n -c --adjustment --interval",
        "stdbuf": "-i -o -e",
        "flock": "-w -E --timeout",
        "xargs": "-I -n -P -d -E -L -s -a -J --max-args --max-procs --delimiter --arg-file",
        "npx,bunx,pnpx,npm exec,npm x,pnpm dlx,yarn dlx,bun x": "-p -w --package --workspace --prefix",
        "pnpm exec,yarn exec": "-C -F --dir --filter --cwd",
        "uv run,uvx,uv tool run": """-p -w --python --with --with-requirements --with-editable --from
            --extra --group --only-group --no-group --package --project --directory --env-file --index""",
        "poetry run,pipenv run,pdm run,hatch run,rye run,pixi run,bundle exec,mise exec,mise x": "-C -e",
        "pipx run": "--spec --python",
        "conda run,mamba run,micromamba run": "-n -p --name --prefix --cwd",
    }
)
_OPERANDS_FIRST = {"timeout": 1, "gtimeout": 1, "flock": 1}
_HIDE_STATUS = words("xargs watch setsid coproc")
_SHELLS = words("sh bash zsh dash ksh ash fish")
_LINE_OPTIONS = {
    "env": ("-S", "--split-string"),
    "npx": ("-c", "--call"),
    "su": ("-c", "--command"),
    "flock": ("-c",),
}
_WINDOWS_SHELLS = {
    "cmd": ("/c", "/k", "//c"),
    "pwsh": ("-c", "-command"),
    "powershell": ("-c", "-command"),
}
_FIND_RUNS = ("-exec", "-execdir", "-ok", "-okdir")


def wrapped(program: str, given: Sequence[str], stdin: str) -> Wrapped | None:
    """Find what a program runs in its turn, or `None` if it is no wrapper."""
    if program in _SHELLS:
        return _shell(given, stdin)
    if program in ("eval", "invoke-expression", "iex"):
        return Wrapped(0, line=" ".join(given))
    if program == "find":
        return _find(given)
    if program.startswith("py") and re.fullmatch(r"py(?:thon|py)?[0-9.]*", program):
        return _python(given)
    for index, word in enumerate(given):
        if word.lower() in _WINDOWS_SHELLS.get(program, ()):
            return Wrapped(index + 1, line=" ".join(given[index + 1 :]))
    return _prefix(program, given)


def _prefix(program: str, given: Sequence[str]) -> Wrapped | None:
    """Read a wrapper that is followed by its options and then the command."""
    family = {name: each for name, each in _WRAPPERS.items() if name.partition(" ")[0] == program}
    valued = frozenset[str]().union(*family.values())
    name, index, operands = program, 0, _OPERANDS_FIRST.get(program, 0)
    while index < len(given) and (family or program in _LINE_OPTIONS):
        word = given[index]
        if word in _LINE_OPTIONS.get(program, ()):
            return Wrapped(index + 1, line=" ".join(given[index + 1 :]))
        if program == "command" and word in ("-v", "-V"):  # it only looks the name up
            return None
        if is_option(word) or word in ("-", "--"):
            index += word in valued
        elif name not in family:
            name = f"{name} {word}"
        elif operands:
            operands -= 1
        elif not re.match(r"\w+=" if program != "mise" else r"\w+[=@]", word):
            if program == "watch":
                return Wrapped(index, line=" ".join(given[index:]), passes_status=False)
            command = [re.sub(r"(?<=\w)(?:@|==).*", "", word), *given[index + 1 :]]
            return Wrapped(index, [command], passes_status=program not in _HIDE_STATUS)
        index += 1
    return None


def _shell(given: Sequence[str], stdin: str) -> Wrapped | None:
    has_line, strict, rest = False, "", iter(enumerate(given))
    for index, word in rest:
        if not word.startswith(("-", "+")):
            # Without `-c` it runs a script, which is a program like any other.
            return (
                Wrapped(index, line=strict + word) if has_line else Wrapped(index, [given[index:]])
            )
        letters = "" if word.startswith("--") else word[1:]
        has_line |= "c" in letters
        strict += "set -e\n" if "e" in letters else ""
        if letters.endswith(("o", "O")) or word in ("--rcfile", "--init-file"):
            strict += "set -o pipefail\n" if next(rest, (0, ""))[1] == "pipefail" else ""
        if "n" in letters:  # it only checks the syntax
            return None
    return Wrapped(len(given), line=strict + stdin)


def _python(given: Sequence[str]) -> Wrapped | None:
    index = 0
    while index < len(given) and is_option(word := given[index]) and not word.startswith("-c"):
        if module := re.fullmatch(r"-[bBdEIOPqsSuv]*m(.*)", word):
            command = [*filter(None, [module[1]]), *given[index + 1 :]]
            return Wrapped(index + 1, [command])
        index += 2 if word in ("-W", "-X") else 1
    return None


def found_by(given: Sequence[str]) -> str:
    """Make a path that stands for what `find` finds: its first folder, and the name it asks for."""
    top = given[0] if given and not is_option(given[0]) else "."
    named = [name for test, name in pairwise(given) if test in ("-name", "-iname")]
    return f"{top}/{named[0] if named else '{}'}"


def _find(given: Sequence[str]) -> Wrapped:
    found = found_by(given)
    commands: list[list[str]] = []
    is_inside = False
    for word in given:
        if not is_inside and word in _FIND_RUNS:
            commands.append([])
            is_inside = True
        elif word == ";" or (word == "+" and is_inside):
            is_inside = False
        elif is_inside:
            commands[-1].append(word.replace("{}", found))
    own = next((at + 1 for at, word in enumerate(given) if word in _FIND_RUNS), len(given))
    return Wrapped(own, commands, passes_status=False)
