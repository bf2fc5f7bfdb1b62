"""Cut a text into the sentences that are the writer's own."""

import re
from collections.abc import Iterator

from reflectgit.base.text import split_sentences, without_fences

_READ_CHARS = 20_000
_LONGEST = 400
_QUOTES = str.maketrans("\u2018\u2019\u00b4\u201c\u201d\u00a0", "'''\"\" ")
_BULLET = r"(?:[-*\u2022]|\d+[.)])\s+(?:\[[ x]\] )?"
# What follows such a line is someone else's, or is to be written somewhere.
_PASTE_FOLLOWS = (
    r"(?i)\b(?:says?|said|wrote|printed|reads?|got|comments?|review|output|errors?|logs?|message"
    r"|text|readme|docs?|example|e\.g\.|translate|summari[sz]e|rewrite|proofread|feedback)\b[^:.]*:$"
)
_OPEN_LEAD_IN = r"(?i)\b(?:never|not|don't|avoid|always|use|run|edit|touch|modify)$"
_BAN_HEADING = (
    r"(?i)(?:\w+ )?(?:don'?ts|forbidden|banned|prohibited|not allowed|off.limits)(?: \w+)?"
)
_NEUTRAL_LEAD_IN = (
    r"(?i)\b(?:rules?|things|notes?|remember|conventions?|guidelines?|important|reminders?|\w+\.md"
    r"|from now on|going forward|future|instructions)\b"
)


def sentences(text: str) -> Iterator[str]:
    """Yield each sentence. An item of a list is joined to the line that leads into it."""
    lead_in = ""
    for line in _own_lines(text):
        bullet = re.match(_BULLET, line)
        if bullet:
            line = _under(lead_in, line[bullet.end() :])
        elif line:
            lead_in = _split(line)[-1][:-1] if line.endswith(":") else ""
        yield from (each for each in _split(line) if 0 < len(each) <= _LONGEST)


def _own_lines(text: str) -> Iterator[str]:
    unfenced = without_fences(text[:_READ_CHARS].translate(_QUOTES), mid_line=True)
    held = ""
    for raw in unfenced.splitlines():
        line = " ".join(raw.split())
        is_indented = raw.startswith(("    ", "\t")) and not re.match(_BULLET, line)
        if is_indented or line.startswith((">", "+", "//", "$ ", "|")):
            continue
        line = re.sub(r"(?<![\w/*])\*\*([^*/]+)\*\*(?![/*])", r"\1", line)
        line = re.sub(r"^(?:#+ |[^\x00-\x7f\w\u2022]+ ?)", "", line)
        if re.search(_PASTE_FOLLOWS, line):
            yield from (held, line)
            return
        # A line that starts in lower case after a long, unfinished one is its wrapped rest.
        if len(held) > 60 and held[-1] not in ".!?:" and re.match(r"[a-z`]", line):
            held = f"{held} {line}"
        else:
            yield held
            held = line
    yield held


def _under(lead_in: str, item: str) -> str:
    if re.fullmatch(_BAN_HEADING, lead_in):
        lead_in = "Never"
    if re.search(_OPEN_LEAD_IN, lead_in):
        is_repeated = re.match(r"(?i)never|do not|don't|always|avoid", item)
        return item if is_repeated else f"{lead_in} {item[:1].lower()}{item[1:]}"
    if not lead_in or re.search(_NEUTRAL_LEAD_IN, lead_in):
        return item
    return f"{lead_in}, {item[:1].lower()}{item[1:]}"


def _split(line: str) -> list[str]:
    """Split a line into sentences, but keep "Use pnpm. Not npm." as one."""
    parts = split_sentences(line, any_case=True)
    if parts[1:] and re.fullmatch(r"(?i)not \S+(?: \S+)?", parts[-1]):
        parts[-2:] = [" ".join(parts[-2:])]
    return parts
