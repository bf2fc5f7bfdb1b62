"""Read one program's run: its options and operands, the command that it wraps, and what it touches."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise, takewhile
from typing import Literal, NamedTuple, TypeVar

from reflectgit.base import MalformedError
from reflectgit.clients.payloads import hunks
from reflectgit.lesson.command_pattern import is_option
from reflectgit.rules.shell import programs

_Row = TypeVar("_Row")
_MOST_ITEMS = 20
_SUBSTITUTION = r"\s*s([^\w\s\\])((?:\\.|(?!\1)[^\\])+)\1(?:\\.|(?!\1)[^\\])*\1[g\d]*\s*(?:;|$)"


class Run(NamedTuple):
    """One program that the line runs. A wrapper and what it wraps are one each."""

    program: str
    arguments: tuple[str, ...]
    own_arguments: int  # how many come before the command that it wraps
    folder: str
    # The runs that must have succeeded for this one to start, as a set of bits by their position.
    after: int = 0
    wrappers: tuple["Run", ...] = ()  # those that it runs behind, outermost first
    assignments: tuple[str, ...] = ()  # each `NAME=VALUE` that the line sets for it
    text: str = ""  # its input, or the patch or message in a file that it names, if that is known

    @property
    def split(self) -> "Arguments":
        return split_arguments(self.program, self.arguments)

    def __str__(self) -> str:
        return " ".join((self.program, *self.arguments))


class Target(NamedTuple):
    """A path that the line writes. `text` is what goes there, where the line spells it out."""

    path: str
    how: Literal["replace", "append", "edit", "remove"] = "edit"
    text: str = ""
    runs_before: int = 0
    old_text: str = ""  # what a patch puts `text` in the place of
    replaces: str = ""  # a regular expression, without a match of which the file stays as it is
    is_generated: bool = False  # it takes a program's output, so it is not written by hand


class Operand(NamedTuple):
    word: str
    may_be_value: bool  # of the option before it


class Arguments(NamedTuple):
    options: dict[str, list[str]]  # joined short ones singly too, each with the words after it
    operands: list[Operand]
    program: str = ""

    @property
    def plain(self) -> list[str]:
        return [operand.word for operand in self.operands]

    def values(self, *names: str) -> list[str]:
        return [value for name in names for value in self.options.get(name, ())]

    def key_in(self, table: Mapping[str, object]) -> str:
        """Find the longest key of a table that the program and its subcommands spell, if any."""
        for named in (self.plain, [word for word, may_be in self.operands if not may_be]):
            for count in (2, 1):
                if (key := " ".join((self.program, *named[:count]))) in table:
                    return key
        return self.program if self.program in table else ""

    def row(self, table: Mapping[str, _Row], default: _Row) -> _Row:
        return table.get(self.key_in(table), default)

    @property
    def idle_options(self) -> list[str]:
        """The options by which the run does nothing: those of a dry run, and `--help`."""
        idle = (*self.row(programs.DRY_RUNS, frozenset(["--dry-run"])), "--help")
        given = () if "--no-dry-run" in self.options else filter(self.options.__contains__, idle)
        return [name for name in given if {"false", "none"}.isdisjoint(self.options[name])]


class Wrapped(NamedTuple):
    """What a wrapper runs: the words of commands, or a line for a shell."""

    own_arguments: int
    commands: Sequence[Sequence[str]] = ()
    line: str = ""
    passes_status: bool = True  # so that its success is the command's


def split_arguments(program: str, given: Sequence[str]) -> Arguments:
    """Tell a program's options from its other arguments."""
    arguments, valued = Arguments({}, [], program), programs.TAKE_A_VALUE.get(program)
    rest, last, command = iter(given), "", program
    for word in rest:
        if word == "--":
            arguments.operands.extend(Operand(each, False) for each in rest)
        elif is_option(word):
            names, value = _names(command, word, valued or frozenset())
            for name in names:
                arguments.options.setdefault(name, [])
            if value is None and valued and names[-1] in valued:
                value = next(rest, "")
            if value is not None:
                arguments.options[names[-1]].append(value)
            is_flag = valued is not None or word in programs.TAKE_NONE or word.startswith("--no-")
            last = "" if value is not None or is_flag else names[-1]
        else:
            if program == "git" and not arguments.operands:
                valued = programs.TAKE_A_VALUE.get(command := f"git {word}")
            if last:
                arguments.options[last].append(word)
            arguments.operands.append(Operand(word, bool(last)))
            last = ""
    _add_spellings(arguments)
    return arguments


def wrapped(program: str, given: Sequence[str], stdin: str) -> Wrapped | None:
    """Find what a program runs in its turn, or `None` if it is no wrapper."""
    if program in programs.SHELLS:
        return _shell(given, stdin)
    if program in ("eval", "invoke-expression", "iex"):
        return Wrapped(0, line=" ".join(given))
    if program == "find":
        return _find(given)
    if program.startswith("py") and re.fullmatch(r"py(?:thon|py)?[0-9.]*", program):
        return _python(given)
    for index, word in enumerate(given):
        if word.lower() in programs.WINDOWS_SHELLS.get(program, ()):
            return Wrapped(index + 1, line=" ".join(given[index + 1 :]))
        if word in programs.COMMAND_OPTIONS.get(program, ()):
            return Wrapped(index + 1, [given[index + 1 :]])
    prefixed = _prefix(program, given)
    if program == "xargs" and prefixed and prefixed.commands:
        command, items = prefixed.commands[0], stdin.split()[:_MOST_ITEMS]
        mark = "".join(split_arguments(program, given[: prefixed.own_arguments]).values("-I"))
        each = [[word.replace(mark, item) for word in command] for item in items if mark]
        return prefixed._replace(commands=each or [[*command, *items]])
    return prefixed


def targets(run: Run, stdin: str) -> Iterable[Target]:
    """List what a run writes, with the paths as they were typed."""
    program, split = run.program.lower(), run.split
    if split.idle_options:
        return ()
    if program == "patch":
        return _patched(split, stdin, split.plain[:1])
    if program == "git":
        return _git(run.folder, split, stdin)
    if program in programs.REMOVERS:
        return (Target(path, "remove") for path in split.plain)
    if program in ("tee", "sponge"):
        appends = split.options.keys() & {"-a", "--append"}
        return (Target(path, "append" if appends else "replace", stdin) for path in split.plain)
    if program in programs.COPIERS:
        return _copied(run.folder, split, moves=program == "mv")
    if program in programs.EDITORS:
        return _edited_in_place(split, is_awk=program.endswith("awk"))
    return map(Target, _other_paths(program, run, split))


def reads(run: Run) -> list[str]:
    """List the files that a run shows, as they were typed."""
    split = run.split
    if run.program in programs.SEARCHERS:
        if "-i" in split.options and run.program in ("sed", "gsed"):
            return []
        return split.plain[0 if split.values("-e", "-f", "--regexp", "--expression") else 1 :]
    if run.program == "git" and programs.GIT_READERS.intersection(split.plain[:1]):
        return [word.rpartition(":")[2] for word in split.plain[1:]]  # as in `HEAD:.env`
    return split.plain if run.program in programs.READERS else []


def may_change(replaces: str, text: str) -> bool:
    """Whether an edit could change a text, given its `Target.replaces`."""
    from reflectgit.base.linear_regex import line_search

    try:
        return not replaces or bool(line_search(replaces)(text))
    except MalformedError:
        return True


def input_file(run: Run) -> str:
    """Name the file from which a run takes a patch or a message. Standard input is `-`."""
    if run.program not in ("git", "gh", "patch"):
        return ""
    split = run.split
    if run.program == "patch" or split.plain[:1] == ["apply"]:
        named = split.values("-i", "--input") if run.program == "patch" else split.plain[1:]
        return (named or ["-"])[-1]
    named = split.values(*split.row(programs.MESSAGES, ((),))[-1])
    return "".join(named[-1:]).replace("/dev/stdin", "-")


def listed(run: Run) -> str:
    """Make a glob that stands for the files which a run lists. `{}` is a name that is not known."""
    if run.program == "find":
        return _found_by(run.arguments)
    split = run.split
    is_git = run.program == "git"
    searcher, *named = split.plain or [""] if is_git else [run.program, *split.plain]
    is_search = searcher in ("grep", "egrep", "rg") and "-l" in split.options
    if not is_search and searcher != "ls-files":
        return ""
    tops = named[1:] if is_search and "-e" not in split.options else named
    is_narrowed = any(name.startswith(("--exclude", "-g", "-t")) for name in split.options)
    is_narrowed |= any(top.startswith(":") for top in tops)
    below = "{}" if is_narrowed else f"**/{(split.values('--include') or ['{}'])[0]}"
    return " ".join(
        f"./**/{top}" if top.startswith("*") and not is_narrowed else f"{top}/{below}"
        for top in tops or ["."]
    )


def _names(program: str, word: str, valued: frozenset[str]) -> tuple[list[str], str | None]:
    """List the options in one word, with the value that is attached to the last."""
    name, equals, value = word.partition("=")
    if word.startswith("--") or program in programs.NEVER_JOIN:
        return [name], value if equals else None
    names = [name]
    for index, letter in enumerate(word[1:], 2):
        if not letter.isalnum():
            return names, word[index - 1 :].removeprefix("=")
        names.append(f"-{letter}")
        if names[-1] in valued or names[-1] in programs.ATTACHED.get(program, ()):
            return names, word[index:] or None
    return names, None


def _add_spellings(arguments: Arguments) -> None:
    """Give each option under its other names too, and add those that a push implies."""
    options, same = arguments.options, arguments.row(programs.SAME_OPTIONS, frozenset())
    groups = [group.split("|") for group in same]
    for typed in [name for name in options if len(name) >= programs.SHORTEST_OPTION]:
        fitting = sorted(name for group in groups for name in group if name.startswith(typed))
        if fitting and all(name.startswith(fitting[0]) for name in fitting):
            options.setdefault(fitting[0], [])
    if arguments.program == "git" and arguments.plain[:1] == ["push"]:
        given = {*options, *(spec[0] for spec in arguments.plain[2:] if spec[1:])}
        implied = (name for name, by in programs.PUSH_IMPLIES.items() if given.intersection(by))
        options.update({name: [] for name in implied})
    for group in groups:
        if options.keys() & group:
            options.update({name: options.get(name, []) for name in group})


def _prefix(program: str, given: Sequence[str]) -> Wrapped | None:
    """Read a wrapper that is followed by its options and then the command."""
    family = [name for name in programs.WRAPPERS if name.partition(" ")[0] == program]
    valued = {option for name in family for option in programs.WRAPPERS[name]}
    name, index, operands = program, 0, programs.OPERANDS_FIRST.get(program, 0)
    while index < len(given) and (family or program in programs.LINE_OPTIONS):
        word = given[index]
        if word in programs.LINE_OPTIONS.get(program, ()):
            return Wrapped(index + 1, line=" ".join(given[index + 1 :]))
        if program == "command" and word in ("-v", "-V"):  # it only looks the name up
            return None
        if is_option(word) or word in ("-", "--"):
            index += word in valued and "--" not in given[index + 1 : index + 2]
        elif name not in family or f"{name} {word}" in family:
            name = f"{name} {word}"
        elif operands:
            operands -= 1
        elif not re.match(r"\w+=" if program != "mise" else r"\w+[=@]", word):
            if program == "watch":
                return Wrapped(index, line=" ".join(given[index:]), passes_status=False)
            command = [re.sub(r"(?<=\w)(?:@|==).*", "", word), *given[index + 1 :]]
            return Wrapped(index, [command], passes_status=program not in programs.HIDE_STATUS)
        index += 1
    return None


def _shell(given: Sequence[str], stdin: str) -> Wrapped | None:
    has_line, strict, rest = False, "", iter(enumerate(given))
    for index, word in rest:
        if not word.startswith(("-", "+")):
            if has_line:
                return Wrapped(index, line=strict + word)
            return Wrapped(index, [given[index:]])  # a script is a program like any other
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
    """Make a glob that stands for what `find` finds: its first folder, and the name it asks for."""
    top = given[0] if given and not is_option(given[0]) else "."
    named = [name for test, name in pairwise(given) if test in ("-name", "-iname")]
    tests = takewhile(lambda word: word not in programs.FIND_RUNS, given)
    is_plain = all(word in programs.FIND_PLAIN for word in tests if is_option(word) or word == "!")
    return f"{top}/{'**/' * is_plain}{named[0] if named else '{}'}"


def _find(given: Sequence[str]) -> Wrapped:
    found, rest, commands = _found_by(given), iter(given), []
    for word in rest:
        if word in programs.FIND_RUNS:
            command = takewhile(lambda each: each not in (";", "+"), rest)
            commands.append([each.replace("{}", found) for each in command])
    own = next((at + 1 for at, word in enumerate(given) if word in programs.FIND_RUNS), len(given))
    return Wrapped(own, commands, passes_status=False)


def _other_paths(program: str, run: Run, split: Arguments) -> list[str]:
    if program in ("touch", "truncate"):
        return split.plain
    if program == "dd":
        return [word[3:] for word in run.arguments if word.startswith("of=")]
    if program == "find" and "-delete" in run.arguments:
        return [_found_by(run.arguments)]
    return split.values(*programs.OUTPUT_OPTIONS.get(program, ()))


def _git(cwd: str, split: Arguments, stdin: str) -> Iterable[Target]:
    """Restoring a file from git is no writing by hand."""
    subcommand, *paths = split.plain or [""]
    folder = os.path.join("", *split.values("-C"))
    found: Iterable[Target] = ()
    if "--cached" in split.options:
        return found
    if subcommand == "rm":
        found = (Target(path, "remove") for path in paths)
    elif subcommand == "mv":
        found = _copied(os.path.join(cwd, folder), Arguments({}, split.operands[1:]), moves=True)
    elif subcommand == "apply":
        found = _patched(split, stdin, [])
    return (target._replace(path=os.path.join(folder, target.path)) for target in found)


def _copied(folder: str, split: Arguments, moves: bool) -> Iterator[Target]:
    sources = split.plain
    into = split.values("-t", "--target-directory")
    if not into and len(sources) < 2:
        return
    to = into[0] if into else sources.pop()
    is_folder = into or to.endswith("/") or os.path.isdir(os.path.join(folder, to))
    for source in sources:
        yield Target(os.path.join(to, os.path.basename(source.rstrip("/"))) if is_folder else to)
        if moves:
            yield Target(source, "remove")


def _edited_in_place(split: Arguments, *, is_awk: bool) -> Iterator[Target]:
    has_option = split.options.keys() & {"-i", "--in-place"}
    in_place = "inplace" in split.values("-i") if is_awk else has_option
    paths = [word for word in split.plain if word]  # BSD's `-i ''`
    scripts = split.values("-e", "--expression", "-f", "--file")
    if in_place and paths:
        replaces = "" if is_awk else _replaced(split, scripts or paths[:1])
        yield from (Target(path, replaces=replaces) for path in (paths if scripts else paths[1:]))


def _replaced(split: Arguments, scripts: list[str]) -> str:
    """Make one regular expression of what `s/a/b/` scripts look for. It is empty for any other."""
    if any(re.sub(_SUBSTITUTION, "", script) for script in scripts):
        return ""
    sought = [found[1] for script in scripts for found in re.findall(_SUBSTITUTION, script)]
    if split.program in ("sed", "gsed") and not split.options.keys() & {"-E", "-r"}:
        # In sed's own syntax, these are special only with a backslash.
        swap = r"\\([(){}+?|])|([(){}+?|])|(\\.)"
        sought = [re.sub(swap, lambda m: m[1] or m[3] or f"\\{m[2]}", each) for each in sought]
    return "(?m)" + re.sub(r"\\[<>]", r"\\b", "|".join(sought))


def _patched(split: Arguments, patch: str, named: list[str]) -> Iterator[Target]:
    """List a unified diff's changes, in the file that is `named` or else in its own."""
    yield from map(Target, named)
    _, *parts = re.split(r"(?m)^(?:\+\+\+|---) (?:[ab]/)?([^\t\n]+).*\n?", patch)
    for path, rest in zip(parts[::2], parts[1::2], strict=True):
        if path != "/dev/null":
            yield Target(path := (named or [path])[0])
            for hunk in hunks(path, rest.split("\n")) if "-R" not in split.options else ():
                yield Target(path, "edit", hunk.new_text, old_text=hunk.old_text)
