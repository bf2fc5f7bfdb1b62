"""Whether a program's run fits a rule's command pattern."""

from reflectgit.guardrails.shell import arguments
from reflectgit.guardrails.shell.arguments import Arguments
from reflectgit.guardrails.shell.model import Run
from reflectgit.lesson.command_pattern import Choice, CommandPattern, fits, is_option


def matches(pattern: CommandPattern, run: Run) -> bool:
    if not fits(pattern.programs, run.program):
        return False
    # `sudo -i` is not in `sudo sed -i`, but `uv run pytest -x` reads on into what is wrapped.
    given = run.arguments if pattern.arguments else run.arguments[: run.own_arguments]
    split = arguments.split(run.program, given)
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


def _has(given: Arguments, program: str, wanted: str) -> bool:
    """Whether one alternative of an option is there. `-A|.` has one that is a plain word."""
    if not is_option(wanted):
        return any(fits((wanted,), word) for word in given.plain)
    name, equals, value = wanted.partition("=")
    named = [option for option in given.options if fits((name,), option)]
    if equals:
        return any(fits((value,), each) for each in given.values(*named))
    is_joined = name[1:].isalpha() and arguments.joins_options(program)
    return bool(named) or (is_joined and all(f"-{letter}" in given.options for letter in name[1:]))


def _starts_with(given: Arguments, wanted: list[Choice]) -> bool:
    matched = {0}  # how many words may have been matched by now
    for word, may_be_value in given.operands:
        if len(wanted) in matched or not matched:
            break
        further = {count + 1 for count in matched if fits(wanted[count], word)}
        matched = further | matched if may_be_value else further
    return len(wanted) in matched
