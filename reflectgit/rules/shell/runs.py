"""A program's run in a shell line: its options, its operands, and the patterns that it fits."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from reflectgit.base.text import words
from reflectgit.lesson.command_pattern import Choice, CommandPattern, fits, is_option


def option_table(listed: dict[str, str]) -> dict[str, frozenset[str]]:
    """Give each name of a key such as `cp,mv` the options that are listed for it."""
    return {name: words(options) for names, options in listed.items() for name in names.split(",")}


# The options that take a value, by program or by program and subcommand. Where one is listed, its
# other options take none. For the rest, the word after an option may be its value or not.
_TAKE_A_VALUE = option_table(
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


def _joins_options(program: str) -> bool:
    return program not in _NEVER_JOIN


def _names(program: str, word: str, valued: frozenset[str]) -> tuple[list[str], str | None]:
    """List the options in one word, with the value that is attached to the last."""
    name, equals, value = word.partition("=")
    if word.startswith("--") or not _joins_options(program):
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
    is_joined = name[1:].isalpha() and _joins_options(program)
    return bool(named) or (is_joined and all(f"-{letter}" in given.options for letter in name[1:]))


def _starts_with(given: Arguments, wanted: list[Choice]) -> bool:
    matched = {0}  # how many words may have been matched by now
    for word, may_be_value in given.operands:
        if len(wanted) in matched or not matched:
            break
        further = {count + 1 for count in matched if fits(wanted[count], word)}
        matched = further | matched if may_be_value else further
    return len(wanted) in matched
