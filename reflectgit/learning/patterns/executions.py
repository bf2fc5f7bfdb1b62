"""Which pieces of work deserve a reflection."""

import re
from collections.abc import Iterable

from reflectgit.clients.model import Turn
from reflectgit.learning.model import Execution
from reflectgit.risks.surfaces import surfaces_of

_RUNS_TESTS = re.compile(
    r"(?i)\b(?:\w*tests?|tox|nox|jest|mocha|rspec|phpunit|playwright|cypress|make check|mvn verify)\b"
)
_ONLY_LOOKS = re.compile(r"\s*(?:cat|ls|grep|rg|sed|head|tail|find|git|echo)\b")


def triggers(execution: Execution, recurs: bool) -> list[str]:
    """None for routine work."""
    found = {
        "mistake": execution.mistake,
        "surprise": execution.surprise,
        "recurrence": recurs or execution.retried,
        "untested": execution.untested,
    }
    return [name for name, present in found.items() if present]


def is_untested(turns: Iterable[Turn]) -> bool:
    """Whether a conversation edited code, and ran no test afterwards."""
    untested = False
    for call in filter(None, (turn.call for turn in turns)):
        commands = re.split(r"[;&|\n]+", call.command)
        if call.edit and any("docs" not in surfaces_of(path) for path in call.paths):
            untested = True
        elif any(_RUNS_TESTS.search(each) and not _ONLY_LOOKS.match(each) for each in commands):
            untested = False
    return untested
