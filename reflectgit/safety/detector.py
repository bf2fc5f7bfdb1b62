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
    """List the sensitive spans in order of position. Those that overlap are joined."""
    lower = text.lower()
    spans = []
    for kind, clues, pattern, accept in detectors:
        if any(clue in lower for clue in clues):
            for match in re.finditer(pattern, text):
                if accept is None or accept(match):
                    group = "it" if "it" in match.re.groupindex else 0
                    spans.append(SensitiveSpan(kind, *match.span(group)))
    joined: list[SensitiveSpan] = []
    for span in sorted(spans, key=lambda span: span.start):
        if joined and span.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(joined[-1].end, span.end))
        else:
            joined.append(span)
    return joined


def blank_out(text: str, spans: list[SensitiveSpan]) -> str:
    pieces, at = [], 0
    for span in spans:
        pieces += [text[at : span.start], "[redacted]"]
        at = span.end
    return "".join([*pieces, text[at:]])
