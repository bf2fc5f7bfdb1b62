"""Each experiment beside its kill condition."""

import re
from collections.abc import Iterator, Sequence

from reflectgit.base.console import BOLD, DIM, GREEN, RED, Line, Styled
from reflectgit.learning.predictions.experiments import Experiment, all_pass

_KILL = (
    '"kill" means only that this repository\'s data does not support two automatic steps:',
    "capping stated confidence, and drafting workflow lessons. Lessons, rules and reports all work.",
)


def lines(experiments: Sequence[Experiment]) -> Iterator[Line]:
    for test in experiments:
        style = {"pass": GREEN, "kill": RED}.get(test.status, DIM)
        yield Styled(test.id, BOLD), f"  {test.question}"
        yield "    ", Styled(_status(test), style), f": {test.result}"
        yield [Styled(f"    kill condition: {test.kill_condition}", DIM)]
        if test.status == "kill":
            yield from (f"    {sentence}" for sentence in re.split(r"(?<=\.) ", test.advice))
    yield from ("", gate(experiments), *_meaning(experiments))
    yield from [test.advice for test in experiments if test.status == "insufficient"][:1]


def markdown(experiments: Sequence[Experiment]) -> str:
    rows = "".join(
        f"| {test.id} | {test.question} | {test.result} | {test.kill_condition} | {_status(test)} |\n"
        for test in experiments
    )
    head = "| | Question | Result | Kill condition | Status |\n|---|---|---|---|---|\n"
    advice = "".join(f"- {test.id}: {test.advice}\n" for test in experiments if test.advice)
    verdict = " ".join((gate(experiments), *_meaning(experiments)))
    return "\n".join(filter(None, (f"{head}{rows}", advice, f"{verdict}\n")))


def gate(experiments: Sequence[Experiment]) -> str:
    if all_pass(experiments):
        return "Automation is on: `predict` caps confidence, and `cycle` drafts workflow lessons."
    waiting = ", ".join(test.id for test in experiments if test.status != "pass")
    return f"Automation stays off until all three experiments pass. Not passed: {waiting}."


def _meaning(experiments: Sequence[Experiment]) -> Sequence[str]:
    return _KILL if any(test.status == "kill" for test in experiments) else ()


def _status(test: Experiment) -> str:
    counted = f" ({test.n} of {test.needed})" if test.n < test.needed else ""
    return f"too little data{counted}" if test.status == "insufficient" else test.status
