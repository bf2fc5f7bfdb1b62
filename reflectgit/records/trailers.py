"""Read `Lesson:` and self-report lines from anywhere in a commit message.

Git's own trailer parser misses them in the subject, above a `Co-Authored-By` paragraph, and when
they wrap without an indent.
"""

import re
from typing import NamedTuple

from reflectgit.base.text import one_line

_OURS = re.compile(
    r"(?i)\s*(?:[*-] )?(lesson|confidence|most[-_ ]likely[-_ ]wrong|(?:known[-_ ])?not[-_ ]in[-_ ]diff)"
    r"\s*:(.*)"
)
_FOREIGN = re.compile(
    r"(?i)\s*(?:\w+(?:-\w+)+|fixes|closes|resolves|refs?|see|cc|bug|link|issue|tested|reviewed):\s"
    r"|\s*(?:fixes|closes|resolves) #|\s*\(cherry picked from |# |\s*[*-] "
)


class Trailers(NamedTuple):
    lessons: tuple[str, ...]
    report: dict[str, str]
    confidences: tuple[str, ...]  # all of them: `report` has only the last


def read_trailers(message: str) -> Trailers:
    fields: list[tuple[str, list[str]]] = []
    continuing = False
    for line in message.splitlines():
        if ours := _OURS.match(line):
            fields.append((ours[1].lower(), [ours[2]]))
            continuing = ours[1].lower() != "confidence"
        elif not line.strip() or _FOREIGN.match(line):
            continuing = False
        elif continuing:
            fields[-1][1].append(line)
    texts = [(key, text) for key, lines in fields if (text := one_line(" ".join(lines)))]
    report = {key: text for key, text in texts if key != "lesson"}
    confidences = tuple(_number(text) for key, text in texts if key == "confidence")
    if confidences:
        report["confidence"] = confidences[-1]
    lessons = tuple(dict.fromkeys(text for key, text in texts if key == "lesson"))
    return Trailers(lessons, report, confidences)


def _number(text: str) -> str:
    """Drop the remark that may follow a number."""
    number = re.match(r"[0-9.,/]*[0-9] ?%?(?=[ ,;.]|$)", text)
    return number[0] if number else text
