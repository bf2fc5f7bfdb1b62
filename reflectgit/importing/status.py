"""Read a decision record's status, wherever it is laid out."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from reflectgit.base.text import clip, one_line, without_fences, words
from reflectgit.importing import fields
from reflectgit.importing.model import SUPERSEDED

UNDECIDED = "not decided yet"
UNREAD = "has a status that could not be read"
IN_PART = "is superseded in part"

_NAME = (
    r"(?:(?:current|decision|adr) )?(?:status|state|statut|estado|stato|état|zustand|статус|состояние"
    r"|durum|stav|tila|状态|狀態|状態|ステータス|상태)(?: history| log)?"
)
# Each word that we can read, by why its record is left out. One in force has no reason.
_WORDS = {
    "": r"accepted|approved|adopted|active|current|decided|agreed|implemented|done|final|complete\w*"
    r"|amended|in (?:force|effect|use)|reinstated|aceptad[oa]|aceito|accepté\w*|akzeptiert|angenommen"
    r"|已接受|承認済み",
    SUPERSEDED: r"super[sc]eded|replaced|obsoleted by|reemplazad[oa]|sustituid[oa]|remplacé\w*|ersetzt",
    "deprecated": r"deprecated|obsolete|retired|stale|reverted|reversed|outdated|revoked|inactive"
    r"|rolled back|no longer|obsolet[oa]|obsolète|veraltet|已废弃|廃止",
    "archived": r"archived",
    "rejected": r"rejected|declined|withdrawn|abandoned|dropped|cancell?ed|won't (?:do|fix)"
    r"|(?:not|never) (?:accepted|approved|adopted)|rechazad[oa]|rejeitad[oa]|rejeté\w*|abgelehnt|已拒绝|却下",
    UNDECIDED: r"proposed|proposal|draft|pending|open|(?:under|in) (?:review|discussion)|wip|deferred"
    r"|postponed|on hold|not yet \w+|to be (?:accepted|decided)|propuest[oa]|proposé\w*|vorgeschlagen",
}
_WORD = "|".join(rf"\b({pattern})\b" for pattern in _WORDS.values())
_PART = (
    r"(?i)\bpart(?:ly|ially|s? of)\b|\b(?:in part|partial|only|except|sections?|portions?)\b|§"
    r"|['\u2019]s\b|\b(?:remains?|still) (?:valid|in|holds?|stands?|appl)"
)
_SECTION = rf"(?im)^(?:#+ [^\w\n]*{_NAME}[^\w\n]*|{_NAME}\n[-=]{{3,}}|\*\*{_NAME}:?\*\*:?[ \t]*)\n"
_FIELD = rf"(?im)(?:^[^\w\n]*|[|·•] *[*_]*|\*\*){_NAME}[*_ ]*[:\uff1a][*_ ]*([^\s*_].*)"
_SUCCESSOR = (
    r"(?im)^[^\w\n]*((?:part\w+ )?(?:super[sc]eded|replaced)(?: in part)?[ -]by\W+\w*\W?\d.*)"
)
# What it supersedes, or was before, is not its own status.
_OTHERS = (
    r"(?i)\b(?:super[sc]edes|replaces|amends|previously|formerly|originally)\b[^\n;)]*|\(was\b[^)]*"
)
_TEMPLATE = r"(?i)\w\W* [|/] \W*(?:rejected|accepted)\W* [|/] "
# Above the first section, such as "> This decision was reversed in May."
_BANNER = (
    r"(?im)^[^\w\n]*(?:(?:note|warning|update)\b[^:\n]*:\W*)?"
    r"(this (?:adr|decision|record) (?:is|was|has been) .*"
    r"|(?:deprecated|rejected|withdrawn|obsolete|superseded)(?:[*_]*[:.]| in | on |\W*$).*)"
)
_SHOWN_CHARS = 300
_DAY = r"\d{4}-\d\d-\d\d"
# What may stand before a status, where other words make it a remark about something else.
_LEAD = words("""
    adr and been currently decision fully has is it largely mostly part partially partly record
    since status this was x jan feb mar apr may jun jul aug sep oct nov dec january february march
    april june july august september october november december
""")


class Status(NamedTuple):
    withheld: str = ""
    warning: str = ""
    text: str = ""  # as it was written, if a reader has to see it


class _Step(NamedTuple):
    withheld: str
    line: str


def read(body: str, stated: str) -> Status:
    """Read the latest status in the body. `stated` is the front matter's, or a heading's above."""
    body = without_fences(re.sub(r"(?s)<!--.*?-->", "", body))
    texts = [text for text in (stated, *_statuses(body)) if text.strip()]
    found = [_latest(text) for text in texts]
    if not found:
        return Status(warning=UNREAD) if _may_have_one(body) else Status()
    # Where two places disagree, the one that says "dropped" was written later.
    dropped = (each for each in found if each.withheld not in ("", UNDECIDED))
    warned = (each for each in found if each.warning)
    return next(dropped, None) or next(warned, None) or found[-1]


def in_front_matter(stated: Mapping[str, Any]) -> str:
    return next((fields.text(stated[key]) for key in stated if re.fullmatch(_NAME, key)), "")


def is_partial(claim: str) -> bool:
    return bool(re.search(_PART, re.sub(r"\[[^\]]*\]\([^)]*\)", "", claim)))


def _statuses(body: str) -> Iterator[str]:
    """Yield the text of each place that gives a status."""
    # Further down, "Status: rejected" is about one of the options.
    head = re.split(r"(?im)^#+ .*\b(?:options?|alternatives?)\b", body)[0]
    for text in re.split(_SECTION, body)[1:2]:
        yield re.split(r"(?m)^#|^.+\n[-=]{3,}$", text)[0]
    opening = re.split(r"(?im)^#+ (?:context|decision)", head)[0]
    lines = re.findall(_FIELD, head)
    yield "\n".join(line for line in lines if line in opening or _steps(line))
    yield from _in_tables(re.sub(r"</t[dh]>\s*|<[^>]+>", _as_markdown, opening))
    yield from re.findall(r"(?i)shields\.io/badge/status-(\w+)", head)
    notices = re.findall(_BANNER, re.split(r"(?m)^##+ ", head)[0]) + re.findall(_SUCCESSOR, body)
    yield from (notice for notice in notices if _steps(notice))


def _as_markdown(tag: re.Match[str]) -> str:
    """Write an HTML table's tag as Markdown does."""
    return "|" if tag[0].startswith(("</td", "</th")) else "\n" * (tag[0] == "</tr>")


def _in_tables(text: str) -> Iterator[str]:
    """Yield the cell beside the word "Status", or the column below it."""
    for table in re.findall(r"(?m)(?:^.*\|.*\n?)+", text):
        rows = [
            [cell.strip("*_: ") for cell in row.strip("|> ").split("|")]
            for row in table.splitlines()
        ]
        rows = [row for row in rows if "".join(row).strip("-")]
        for number, row in enumerate(rows):
            for column in (n for n, cell in enumerate(row) if re.fullmatch(_NAME, cell, re.I)):
                beside = " ".join(row[column + 1 : column + 2])
                if beside and (number or re.search(_WORD, beside, re.I)):
                    yield beside
                elif not number:
                    yield "\n".join(
                        " ".join(each[column : column + 1] + re.findall(_DAY, " ".join(each)))
                        for each in rows[1:]
                    )


def _latest(typed: str) -> Status:
    text = re.sub(r"(?s)~~.*?~~|<(s|del|strike)>.*?</\1>|\[ \] *\w+", "", typed)
    if not re.search(r"\w", text):
        return Status("deprecated" if "~~" in typed else "")
    text = re.sub(_OTHERS, "", re.sub(r"\[[^\]]*\]\([^)]*\)", _link_text, text))
    steps, shown = _steps(text), clip(one_line(typed), _SHOWN_CHARS)
    if not steps or re.search(_TEMPLATE, text):
        return Status(warning=UNREAD, text=shown) if re.search(r"\w", text) else Status()
    # "Accepted, pending the rollout" is accepted.
    decided = [step for step in steps if step.withheld != UNDECIDED]
    withheld, line = (decided or steps)[-1]
    if withheld not in ("", UNDECIDED) and is_partial(line):
        return Status(warning=IN_PART, text=shown)
    return Status(withheld, text=shown if re.search(r"(?i)\bamended\b", text) else "")


def _steps(text: str) -> list[_Step]:
    """List the statuses that a record has had, oldest first."""
    steps = [
        _Step(reason, line)
        for line in text.split("\n")
        for part in re.split(r"[,;:(]|\. |→|-+>|=>| - |\b(?:then|but|now|later)\b", line)
        if (reason := _reason(part)) is not None
    ]
    if all(re.search(_DAY, step.line) for step in steps):
        steps.sort(key=lambda step: re.findall(_DAY, step.line)[0])
    return steps


def _link_text(link: re.Match[str]) -> str:
    """Keep a link's text if it is a status, and not if it is another record's title."""
    text = link[0][1:].partition("]")[0]
    return text if re.match(_WORD, text, re.I) else "0"


def _reason(step: str) -> str | None:
    """Read one step of a status. It is `None` for a remark."""
    word = re.search(_WORD, step, re.I)
    if not word or not word.lastindex:
        return None
    before = re.findall(r"[^\W\d_]+", step[: word.start()].lower())
    return list(_WORDS)[word.lastindex - 1] if _LEAD.issuperset(before) else None


def _may_have_one(body: str) -> bool:
    """Whether a record that is not in English opens with a field or section of a word or two."""
    if re.search(r"(?i)\b(?:the|we|and|of|is|use)\b", body):
        return False
    short = r"[^\W\d]+(?: \S+){0,3}[ \t]*$"
    label = r"#+ (?!context|decision|consequences)\S+\n+|\W*[^\W\d]+\W*[:\uff1a|][*_ ]*"
    return bool(re.search(rf"(?im)^(?:{label}){short}", body))
