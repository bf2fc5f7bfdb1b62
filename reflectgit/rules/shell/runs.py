"""Read one program's run: its options and operands, the command that it wraps, and what it writes."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from reflectgit.base.text import words
from reflectgit.lesson.command_pattern import Choice, CommandPattern, fits, is_option


def _option_table(listed: dict[str, str]) -> dict[str, frozenset[str]]:
    """Give each name of a key such as `cp,mv` the options that are listed for it."""
    return {name: words(options) for names, options in listed.items() for name in names.split(",")}


# The options that take a value, by program or by program and subcommand. Where one is listed, its
# other options take none. For the rest, the word after an option may be its value or not.
_TAKE_A_VALUE = _option_table(
    {
        "git": "-C -c --git-dir --work-tree --namespace --config-env",
        "git commit": "-m -F -C -c -t --message --file --author --date --fixup --squash --trailer",
        "git tag,git stash,git merge,git notes": "-m -F -s -X -u --message --file",
        "git push": "-o --push-option --repo",
        "git checkout,git switch": "-b -B -c -C",
        "git log,git show,git diff": "-n -S -G -L --grep --author --since --until",
        "grep,egrep,git grep": "-e -f -A -B -C -m -d --include --exclude --exclude-dir --regexp",
        "sed,gsed": "-e -f -l --expression --file",
        "awk,gawk": "-f -v -F -i",
        "perl,ruby": "-e -E -I -M -r",
        "make": "-C -f -I -o -W --directory --file",
        "cp,mv,ln": "-t -S --target-directory",
        "install": "-t -m -o -g --target-directory",
        "touch": "-d -r -t",
        "truncate": "-s -r",
        "sort": "-o -k -t -T -S --output",
        "curl": "-o -X -H -d -u -F -A -e -b -c -m -w -T -x --output --request --header --data",
        "rm,tee": "",
    }
)
_TAKE_NONE = words(
    "-q -v -y -h -g --quiet --silent --verbose --yes --help --version --global --offline"
)
# Their long options have one dash, so `-run` is not `-r -u -n`.
_NEVER_JOIN = words("go find java javac terraform tofu gcc clang openssl ffmpeg xcodebuild pwsh")
_NEEDS_NO_SPACE = ("sed", "gsed", "perl", "ruby")  # in `-i.bak` and `-ibak`, the rest is an ending
# Each wrapper, with its options that take a value.
_WRAPPERS = _option_table(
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

_ALIASES = {
    **dict.fromkeys(("unlink", "rmdir", "shred"), "rm"),
    **dict.fromkeys(("install", "ln", "rsync"), "cp"),
    **dict.fromkeys(("gsed", "perl", "ruby"), "sed"),
    "sponge": "tee",
    "truncate": "touch",
    "gawk": "awk",
}
_OUTPUT_OPTIONS = {
    "curl": ("-o", "--output"),
    "wget": ("-O", "--output-document"),
    "sort": ("-o", "--output"),
}


class Run(NamedTuple):
    """One program that the line runs. A wrapper and what it wraps are one each."""

    program: str
    arguments: tuple[str, ...]
    own_arguments: int  # how many come before the command that it wraps
    folder: str
    # The runs that must have succeeded for this one to start, as a set of bits by their position.
    after: int = 0

    def __str__(self) -> str:
        return " ".join((self.program, *self.arguments))


class Target(NamedTuple):
    """A path that the line writes. `text` is what goes there, where the line spells it out."""

    path: str
    how: Literal["replace", "append", "edit", "remove"]
    text: str = ""
    runs_before: int = 0


class Script(NamedTuple):
    runs: list[Run]
    targets: list[Target]
    proven: int = 0  # the runs that succeeded if the whole line did, as in `Run.after`


class Operand(NamedTuple):
    word: str
    may_be_value: bool  # of the option before it


class Arguments(NamedTuple):
    options: dict[str, list[str]]  # joined short ones singly too, each with the words after it
    operands: list[Operand]

    @property
    def plain(self) -> list[str]:
        return [operand.word for operand in self.operands]

    def values(self, *names: str) -> list[str]:
        return [value for name in names for value in self.options.get(name, ())]


class Wrapped(NamedTuple):
    """What a wrapper runs: the words of commands, or a line for a shell."""

    own_arguments: int
    commands: Sequence[Sequence[str]] = ()
    line: str = ""
    passes_status: bool = True  # so that its success is the command's


def matches(pattern: CommandPattern, run: Run) -> bool:
    """Whether a run fits a rule's command pattern."""
    if not fits(pattern.programs, run.program):
        return False
    # `sudo -i` is not in `sudo sed -i`, but `uv run pytest -x` reads on into what is wrapped.
    given = run.arguments if pattern.arguments else run.arguments[: run.own_arguments]
    split = split_arguments(run.program, given)
    if not all(
        any(_has(split, run.program, each) for each in option) for option in pattern.options
    ):
        return False
    leading = [
        wanted
        for wanted, option in zip(pattern.arguments, pattern.option_before, strict=True)
        if not any(fits(wanted, value) for value in split.values(*option))
    ]
    return _starts_with(split, leading)


def split_arguments(program: str, given: Sequence[str]) -> Arguments:
    """Tell a program's options from its other arguments."""
    arguments, valued = Arguments({}, []), _TAKE_A_VALUE.get(program)
    rest, last = iter(given), ""
    for word in rest:
        if word == "--":
            arguments.operands.extend(Operand(each, False) for each in rest)
        elif is_option(word):
            names, value = _names(program, word, valued or frozenset())
            for name in names:
                arguments.options.setdefault(name, [])
            if value is None and valued and names[-1] in valued:
                value = next(rest, "")
            if value is not None:
                arguments.options[names[-1]].append(value)
            is_flag = valued is not None or word in _TAKE_NONE or word.startswith("--no-")
            last = "" if value is not None or is_flag else names[-1]
        else:
            if program == "git" and not arguments.operands:
                valued = _TAKE_A_VALUE.get(f"git {word}")
            if last:
                arguments.options[last].append(word)
            arguments.operands.append(Operand(word, bool(last)))
            last = ""
    return arguments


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


def targets(run: Run, stdin: str) -> Iterator[Target]:
    """List what a run writes, with the paths as they were typed."""
    program, given = _ALIASES.get(run.program.lower(), run.program.lower()), run.arguments
    split = split_arguments(run.program, given)
    if program == "git":
        yield from _git(split, stdin)
    elif program == "rm":
        yield from (Target(path, "remove") for path in split.plain)
    elif program == "touch":
        yield from (Target(path, "edit") for path in split.plain)
    elif program == "tee":
        appends = split.options.keys() & {"-a", "--append"}
        yield from (Target(path, "append" if appends else "replace", stdin) for path in split.plain)
    elif program in ("cp", "mv"):
        yield from _copied(run.folder, split, moves=program == "mv")
    elif program in ("sed", "awk"):
        yield from _edited_in_place(program, split)
    else:
        yield from (Target(path, "edit") for path in _other_paths(program, run, split, stdin))


def _names(program: str, word: str, valued: frozenset[str]) -> tuple[list[str], str | None]:
    """List the options in one word, with the value that is attached to the last."""
    name, equals, value = word.partition("=")
    if word.startswith("--") or program in _NEVER_JOIN:
        return [name], value if equals else None
    names = [name]
    for index, letter in enumerate(word[1:], 2):
        if not letter.isalnum():
            return names, word[index - 1 :].removeprefix("=")
        names.append(f"-{letter}")
        if names[-1] in valued or (letter == "i" and program in _NEEDS_NO_SPACE):
            return names, word[index:] or None
    return names, None


def _has(given: Arguments, program: str, wanted: str) -> bool:
    """Whether one alternative of an option is there. `-A|.` has one that is a plain word."""
    if not is_option(wanted):
        return any(fits((wanted,), word) for word in given.plain)
    name, equals, value = wanted.partition("=")
    named = [option for option in given.options if fits((name,), option)]
    if equals:
        return any(fits((value,), each) for each in given.values(*named))
    is_joined = name[1:].isalpha() and program not in _NEVER_JOIN
    return bool(named) or (is_joined and all(f"-{letter}" in given.options for letter in name[1:]))


def _starts_with(given: Arguments, wanted: list[Choice]) -> bool:
    matched = {0}  # how many words may have been matched by now
    for word, may_be_value in given.operands:
        if len(wanted) in matched or not matched:
            break
        further = {count + 1 for count in matched if fits(wanted[count], word)}
        matched = further | matched if may_be_value else further
    return len(wanted) in matched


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


def _found_by(given: Sequence[str]) -> str:
    """Make a path that stands for what `find` finds: its first folder, and the name it asks for."""
    top = given[0] if given and not is_option(given[0]) else "."
    named = [name for test, name in pairwise(given) if test in ("-name", "-iname")]
    return f"{top}/{named[0] if named else '{}'}"


def _find(given: Sequence[str]) -> Wrapped:
    found = _found_by(given)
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


def _other_paths(program: str, run: Run, split: Arguments, stdin: str) -> list[str]:
    if program == "dd":
        return [word[3:] for word in run.arguments if word.startswith("of=")]
    if program == "find" and "-delete" in run.arguments:
        return [_found_by(run.arguments)]
    if program == "patch" and "--dry-run" not in split.options:
        return split.plain[:1] or _patched(stdin)
    return split.values(*_OUTPUT_OPTIONS.get(program, ()))


def _git(split: Arguments, stdin: str) -> Iterator[Target]:
    """Restoring a file from git is no writing by hand."""
    subcommand, *paths = split.plain or [""]
    folder = os.path.join("", *split.values("-C"))
    if split.options.keys() & {"--check", "--dry-run", "-n", "--stat"}:
        return
    if subcommand in ("rm", "mv"):
        for index, path in enumerate(paths, 1):
            is_destination = subcommand == "mv" and index == len(paths)
            yield Target(os.path.join(folder, path), "edit" if is_destination else "remove")
    elif subcommand == "apply":
        yield from (Target(os.path.join(folder, path), "edit") for path in _patched(stdin))


def _copied(folder: str, split: Arguments, moves: bool) -> Iterator[Target]:
    sources = split.plain
    into = split.values("-t", "--target-directory")
    if not into and len(sources) < 2:
        return
    destination = into[0] if into else sources.pop()
    is_folder = (
        into or destination.endswith("/") or os.path.isdir(os.path.join(folder, destination))
    )
    for source in sources:
        name = os.path.basename(source.rstrip("/"))
        yield Target(os.path.join(destination, name) if is_folder else destination, "edit")
        if moves:
            yield Target(source, "remove")


def _edited_in_place(program: str, split: Arguments) -> Iterator[Target]:
    if program == "awk":
        in_place = "inplace" in split.values("-i")
    else:
        in_place = bool(split.options.keys() & {"-i", "--in-place"})
    paths = [word for word in split.plain if word]  # BSD's `-i ''`
    scripts = split.values("-e", "--expression", "-f", "--file")
    if in_place and paths:
        yield from (Target(path, "edit") for path in (paths if scripts else paths[1:]))


def _patched(patch: str) -> list[str]:
    paths = re.findall(r"(?m)^(?:\+\+\+|---) (?:[ab]/)?([^\t\n]+)", patch)
    return [path for path in paths if path != "/dev/null"]
