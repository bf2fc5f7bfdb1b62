"""Each experiment beside its kill condition."""

from collections.abc import Iterator, Sequence

from reflectgit.base.console import BOLD, DIM, GREEN, RED, Line, Styled
from reflectgit.learning.predictions.experiment_rules import Experiment, all_pass


def lines(experiments: Sequence[Experiment]) -> Iterator[Line]:
    for each in experiments:
        style = {"pass": GREEN, "kill": RED}.get(each.status, DIM)
        yield Styled(each.id, BOLD), f"  {each.question}"
        yield "    ", Styled(_status(each), style), f": {each.result}"
        yield [Styled(f"    kill condition: {each.kill_condition}", DIM)]
    yield from ("", gate(experiments))


def markdown(experiments: Sequence[Experiment]) -> str:
    rows = "".join(
        f"| {each.id} | {each.question} | {each.result} | {each.kill_condition} | {_status(each)} |\n"
        for each in experiments
    )
    head = "| | Question | Result | Kill condition | Status |\n|---|---|---|---|---|\n"
    return f"{head}{rows}\n{gate(experiments)}\n"


def gate(experiments: Sequence[Experiment]) -> str:
    if all_pass(experiments):
        return "Automation is on: `predict` caps confidence, and `cycle` drafts workflow lessons."
    waiting = ", ".join(each.id for each in experiments if each.status != "pass")
    return f"Automation stays off until all three experiments pass. Not passed: {waiting}."


def _status(found: Experiment) -> str:
    if found.status != "insufficient":
        return found.status
    return (
        f"too little data ({found.n} of {found.needed})"
        if found.n < found.needed
        else "too little data"
    )
