"""An instruction that rules can check."""

import re
from collections.abc import Callable
from typing import NamedTuple

from reflectgit.lesson.model import Anchor, Lesson, Moment, Rule

Exists = Callable[[str], bool]  # whether the repository has a path or a glob

# No rule can see that the person agreed, so such an instruction must let a repeat through.
_ASK_FIRST = (
    r"(?i)\balways ask\b|\bwithout (?:\w+ ){0,3}(?:asking|checking|permission|approval|ok)\b"
)


class Instruction(NamedTuple):
    statement: str  # the sentence that gives it, or the two if it points back
    detail: str  # what was said next, which is often the reason or the replacement
    rules: tuple[Rule, ...]
    before: tuple[Moment, ...]
    scope: tuple[str, ...]

    def added_to(self, lesson: Lesson) -> Lesson:
        anchors = [Anchor(path) for path in self.scope if path not in map(str, lesson.anchors)]
        if re.search(_ASK_FIRST, self.statement):
            lesson = lesson._replace(enforce="warn")
        return lesson.with_rules(self.rules)._replace(
            before=lesson.before or self.before, anchors=(*lesson.anchors, *anchors)
        )
