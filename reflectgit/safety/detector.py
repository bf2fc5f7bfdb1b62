"""The machinery shared by the credential and personal-data scans."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple


class Detector(NamedTuple):
    """A pattern whose group `it`, or whole match, is the sensitive text.

    It is compiled only when one of its lower-case `clues` is in the text: compiling them all
    would cost a hook more than everything else that it does.
    """

    kind: str
    clues: tuple[str, ...]
    pattern: str
    accept: Callable[[re.Match[str]], bool] | None = None


class SensitiveSpan(NamedTuple):
    """Where something sensitive is. It never holds the text itself."""

    kind: str
    start: int
    end: int

    def line(self, text: str) -> int:
        return text.count("\n", 0, self.start) + 1


def detect(text: str, detectors: Iterable[Detector]) -> list[SensitiveSpan]:
    """Findings in order of position; those that overlap are joined."""
    lower = text.lower()
    found = []
    for kind, clues, pattern, accept in detectors:
        if any(clue in lower for clue in clues):
            for match in re.finditer(pattern, text):
                if accept is None or accept(match):
                    found.append(
                        SensitiveSpan(kind, *match.span("it" if "it" in match.groupdict() else 0))
                    )
    joined: list[SensitiveSpan] = []
    for finding in sorted(found, key=lambda finding: finding.start):
        if joined and finding.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(joined[-1].end, finding.end))
        else:
            joined.append(finding)
    return joined


def blank_out(text: str, findings: list[SensitiveSpan]) -> str:
    pieces, at = [], 0
    for finding in findings:
        pieces += [text[at : finding.start], "[redacted]"]
        at = finding.end
    return "".join([*pieces, text[at:]])
