"""The machinery shared by the credential and personal-data scans."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

_REVISITED_CHARS = 200


class Detector(NamedTuple):
    """A pattern whose group `it`, `quoted` or `bare`, or else whole match, is the sensitive text.

    It is compiled only when one of its lower-case `clues` is in the text: compiling them all
    would cost a hook more than everything else that it does. With `starts_at_clue`, it is tried
    only where a clue stands, which is many times quicker than a search.
    """

    kind: str
    clues: tuple[str, ...]
    pattern: str
    accept: Callable[[re.Match[str]], bool] | None = None
    starts_at_clue: bool = False


class SensitiveSpan(NamedTuple):
    """Where something sensitive is. It never holds the text itself."""

    kind: str
    start: int
    end: int

    def line(self, text: str) -> int:
        return text.count("\n", 0, self.start) + 1


def detect(
    text: str, detectors: Iterable[Detector], known: Iterable[SensitiveSpan] = ()
) -> list[SensitiveSpan]:
    """List the sensitive spans, with the `known` ones, in order. Those that overlap are joined."""
    lower = text.replace("İ", "i").lower()  # the one letter whose lower case is longer
    spans = list(known)
    for detector in detectors:
        if any(map(lower.__contains__, detector.clues)):
            spans += [_span(detector.kind, match) for match in _matches(detector, text, lower)]
    joined: list[SensitiveSpan] = []
    for span in sorted(spans, key=lambda span: span.start):
        if joined and span.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(joined[-1].end, span.end))
        else:
            joined.append(span)
    return joined


def _matches(detector: Detector, text: str, lower: str) -> Iterator[re.Match[str]]:
    pattern, accept = re.compile(detector.pattern), detector.accept or bool
    if not detector.starts_at_clue:
        yield from filter(accept, pattern.finditer(text))
        return
    done = 0
    for at in sorted(at for clue in detector.clues for at in _positions(clue, lower)):
        if at >= done and (match := pattern.match(text, at)):
            if accept(match):
                yield match
                done = match.end()
            else:
                # Its value may be the next secret's name. Looking only at its end keeps this linear.
                done = match.end() - _REVISITED_CHARS


def _positions(clue: str, lower: str) -> Iterator[int]:
    at = -1
    while (at := lower.find(clue, at + 1)) >= 0:
        yield at


def _span(kind: str, match: re.Match[str]) -> SensitiveSpan:
    groups = match.groupdict()
    group = next((name for name in ("it", "quoted", "bare") if groups.get(name)), 0)
    start, end = match.span(group)
    if group in ("bare", 0):  # a sentence's full stop is no part of it
        end = start + len(match[group].rstrip("."))
    return SensitiveSpan(kind, start, end)


def blank_out(text: str, spans: list[SensitiveSpan]) -> str:
    pieces, at = [], 0
    for span in spans:
        pieces += [text[at : span.start], "[redacted]"]
        at = span.end
    return "".join([*pieces, text[at:]])
