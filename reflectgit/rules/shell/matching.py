"""Judge a run by a command pattern: whether it breaks a ban, meets a requirement, or is excused."""

import posixpath
from collections.abc import Iterator, Sequence

from reflectgit.lesson import command_pattern
from reflectgit.lesson.command_pattern import Choice, CommandPattern, fits, is_option
from reflectgit.rules.shell import programs
from reflectgit.rules.shell.runs import Arguments, Operand, Run, split_arguments


def breaks(pattern: str, run: Run) -> bool:
    """Whether a run does what a pattern of `forbid_command` or of `before` names."""
    parsed = command_pattern.parse(pattern)
    if run.program in programs.GROUP_TASKS:
        grouped = tuple((*choice, *(f"{word}:*" for word in choice)) for choice in parsed.arguments)
        parsed = parsed._replace(arguments=grouped)
    return _matches(parsed, run) and not does_nothing(run, parsed) and not _lists(parsed, run)


def meets(pattern: str, run: Run) -> bool:
    """Whether a run does what a pattern of `require_command` asks for."""
    for parsed in command_pattern.parse_required(pattern):
        if _matches(parsed, run) and not does_nothing(run, parsed):
            is_as_asked = len(run.arguments) == len(parsed.arguments) + len(parsed.options)
            if is_as_asked or not (_lists(parsed, run) or run.arguments[-1] in ("-h", "--version")):
                return True
    return False


def excuses(pattern: str, run: Run) -> bool:
    """Whether a pattern of `unless` fits a run, by itself or with a wrapper that it is behind."""
    parsed = command_pattern.parse_excuse(pattern)
    assigned = [word for outer in run.wrappers for word in outer.arguments[: outer.own_arguments]]
    values = {word.partition("=")[0]: word for word in (*assigned, *run.assignments)}.values()
    if not all(any(fits(wanted, word) for word in values) for wanted in parsed.assignments):
        return False
    # `uv run python -m pytest` is also `uv run pytest`.
    inner = run.program, *run.arguments
    directly = (w._replace(arguments=w.arguments[: w.own_arguments] + inner) for w in run.wrappers)
    return any(_covers(parsed, each) for each in (run, *run.wrappers, *directly))


def does_nothing(run: Run, pattern: CommandPattern | None = None) -> bool:
    """Whether it is a dry run or asks for help, by an option that the pattern does not name."""
    split = _own_part(pattern, run) if pattern else run.split
    depth = len(split.key_in(programs.HAND_ON).split())
    if pattern and len(pattern.arguments) < depth <= len(split.operands):
        return False
    idle = split.idle_options
    if run.program in programs.SHORT_HELP and "-h" in split.options and run.arguments[-1] == "-h":
        idle.append("-h")
    named = [word for choice in (pattern.options if pattern else ()) for word in choice]
    return bool(idle) and not any(word.partition("=")[0] in idle for word in named)


def _matches(pattern: CommandPattern, run: Run) -> bool:
    if not fits(pattern.programs, run.program):
        return False
    # `sudo -i` is not in `sudo sed -i`, but `uv run pytest -x` reads on into what is wrapped.
    return _fits(pattern, run.split if pattern.arguments else _own_part(pattern, run))


def _own_part(pattern: CommandPattern, run: Run) -> Arguments:
    """Split a run's arguments, without the command that it wraps if the pattern ends before that."""
    own = split_arguments(run.program, run.arguments[: run.own_arguments])
    is_enough = len(pattern.arguments) <= sum(not each.may_be_value for each in own.operands)
    return own if is_enough else run.split


def _fits(pattern: CommandPattern, given: Arguments) -> bool:
    if not all(any(_has(given, each) for each in option) for option in pattern.options):
        return False
    pairs = zip(pattern.arguments, pattern.option_before, strict=True)
    leading = [w for w, option in pairs if not any(fits(w, each) for each in given.values(*option))]
    if given.program in programs.MANY_TARGETS:
        return all(any(fits(wanted, word) for word in given.plain) for wanted in leading)
    return any(_starts_with(operands, leading) for operands in _spellings(given))


def _covers(pattern: CommandPattern, run: Run) -> bool:
    """Whether a run fits a pattern and, if that ends in a path, has no operand outside it."""
    if not fits(pattern.programs, run.program):
        return False
    given, last = _own_part(pattern, run), pattern.arguments[-1] if pattern.arguments else ()
    is_path = last and (run.program in programs.TAKE_PATHS or "/" in "".join(last))
    if not is_path or pattern.option_before[-1]:
        return _fits(pattern, given)
    paths = tuple(posixpath.normpath(path) + below for path in last for below in ("", "/*"))
    operands = [Operand(posixpath.normpath(word), may_be) for word, may_be in given.operands]
    wanted = (*pattern.arguments[:-1], paths)
    return _fits(pattern._replace(arguments=wanted), given._replace(operands=operands)) and all(
        (may_be_value and "/" not in word) or any(fits(choice, word) for choice in wanted)
        for word, may_be_value in operands
    )


def _lists(pattern: CommandPattern, run: Run) -> bool:
    """Whether the pattern names just a subcommand, which this run only uses to list or show."""
    if len(pattern.arguments) != 1 or pattern.options:
        return False
    split = run.split
    given = split.options.keys() - {"-C", "-c", "--no-pager"}
    bare = split.row(programs.BARE_LISTINGS, frozenset())
    if bare and len(split.operands) == 1 and given <= bare:
        return True
    return not split.row(programs.LISTINGS, frozenset()).isdisjoint((*given, *split.plain[1:2]))


def _spellings(given: Arguments) -> Iterator[list[Operand]]:
    """Yield the operands as typed and, for a package's script, with and without `run`."""
    operands = given.operands
    yield operands
    if given.program == "yarn" and given.plain[:1] == ["workspace"]:
        yield (operands := operands[2:])
    words, own = [each.word for each in operands], programs.OWN_COMMANDS.get(given.program, ())
    if not own and given.program != "npm":
        return
    sure = next((at for at, each in enumerate(operands) if not each.may_be_value), len(words) - 1)
    for at, word in enumerate(words[: sure + 1]):
        script = operands[at + 1 :] if word in programs.RUN_SCRIPT else operands[at:]
        is_own = any(each in own for each in words[at : sure + 1])
        name = script[0].word if script else None
        needs_no_run = script and (name not in own if own else name in programs.NPM_SCRIPTS)
        if word in programs.RUN_SCRIPT or (needs_no_run and not is_own):
            yield from ([Operand(each, False), *script] for each in programs.RUN_SCRIPT)
            yield from [script] if needs_no_run else []


def _has(given: Arguments, wanted: str) -> bool:
    """Whether one alternative of an option is there. `-A|.` has one that is a plain word."""
    if not is_option(wanted):
        return any(fits((wanted,), word) for word in given.plain)
    name, equals, value = wanted.partition("=")
    named = [option for option in given.options if fits((name,), option)]
    if equals:
        return any(fits((value,), each) for each in given.values(*named))
    is_joined = name[1:].isalpha() and given.program not in programs.NEVER_JOIN
    return bool(named) or (is_joined and all(f"-{letter}" in given.options for letter in name[1:]))


def _starts_with(operands: Sequence[Operand], wanted: Sequence[Choice]) -> bool:
    matched = {0}  # how many words may have been matched by now
    for word, may_be_value in operands:
        if len(wanted) in matched or not matched:
            break
        further = {count + 1 for count in matched if fits(wanted[count], word)}
        matched = further | matched if may_be_value else further
    return len(wanted) in matched
