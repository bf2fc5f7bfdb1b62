"""Read decision records and their status: one in a file (Nygard, MADR), or many in a log."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reflectgit.base import clip, one_line, words
from reflectgit.base.text import without_fences
from reflectgit.exchange import english, outline, reading
from reflectgit.exchange.reading import SUPERSEDED, Found, Page, Reading, SourceFile
from reflectgit.lesson import draft_files
from reflectgit.lesson.model import Entity
from reflectgit.lesson.titles import plain

_NUMBERED = (
    r"\[?(?:(?P<label>(?:(?i:adr|dec|decision|rfc|dr?)[- #]{0,2}|[A-Z]{1,5}-)(?P<n>\d{1,6}))\b\]?"
    r"|(?P<bare>\d{1,5})(?=[.:)] | - ))"
)
_DATE = r"[(\[]?\d{4}[-/]\d\d?[-/]\d\d?[)\]]?"
_PART_HEADING = (
    r"(?i)(?:status|date|context|decision(?: outcome| drivers)?|consequences|considered options"
    r"|(?:alternatives|options)(?: considered)?|rationale|pros and cons.*|links|references"
    r"|context and problem statement|more information):?$"
)
_ASIDE = r"(?i)(?:template|format|index|contents|table of contents|how to|about)\b.{0,20}$"
_UNDECIDED_HEADING = r"(?i)\W*(?:proposed|draft|pending|open|under review|wip)\b"
_DASHES = " :.-\u2013\u2014|"

_UNDECIDED = "not decided yet"
_UNREAD = "has a status that could not be read"
IN_PART = "is superseded in part"

_STATUS_LABEL = (
    r"(?:(?:current|decision|adr) )?(?:status|state|statut|estado|stato|état|zustand|статус|состояние"
    r"|durum|stav|tila|状态|狀態|状態|ステータス|상태)(?: history| log)?"
)
# Each word that we can read, by why its record is left out. One in force has no reason.
_STATUS_WORDS = {
    "": r"accepted|approved|adopted|active|current|decided|agreed|implemented|done|final|complete\w*"
    r"|amended|in (?:force|effect|use)|reinstated|aceptad[oa]|aceito|accepté\w*|akzeptiert|angenommen"
    r"|已接受|承認済み",
    SUPERSEDED: r"super[sc]eded|replaced|obsoleted by|reemplazad[oa]|sustituid[oa]|remplacé\w*|ersetzt",
    "deprecated": r"deprecated|obsolete|retired|stale|reverted|reversed|outdated|revoked|inactive"
    r"|rolled back|no longer|obsolet[oa]|obsolète|veraltet|已废弃|廃止",
    "archived": r"archived",
    "rejected": r"rejected|declined|withdrawn|abandoned|dropped|cancell?ed|won't (?:do|fix)"
    r"|(?:not|never) (?:accepted|approved|adopted)|rechazad[oa]|rejeitad[oa]|rejeté\w*|abgelehnt|已拒绝|却下",
    _UNDECIDED: r"proposed|proposal|draft|pending|open|(?:under|in) (?:review|discussion)|wip|deferred"
    r"|postponed|on hold|not yet \w+|to be (?:accepted|decided)|propuest[oa]|proposé\w*|vorgeschlagen",
}
_STATUS_WORD = "|".join(rf"\b({pattern})\b" for pattern in _STATUS_WORDS.values())
_ONLY_A_PART = (
    r"(?i)\bpart(?:ly|ially|s? of)\b|\b(?:in part|partial|only|except|sections?|portions?)\b|§"
    r"|['\u2019]s\b|\b(?:remains?|still) (?:valid|in|holds?|stands?|appl)"
)
_STATUS_SECTION = (
    rf"(?im)^(?:#+ [^\w\n]*{_STATUS_LABEL}[^\w\n]*|{_STATUS_LABEL}\n[-=]{{3,}}"
    rf"|\*\*{_STATUS_LABEL}:?\*\*:?[ \t]*)\n"
)
_STATUS_FIELD = (
    rf"(?im)(?:^[^\w\n]*|[|·•] *[*_]*|\*\*){_STATUS_LABEL}[*_ ]*[:\uff1a][*_ ]*([^\s*_].*)"
)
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


class _Status(NamedTuple):
    withheld: str = ""
    warning: str = ""
    text: str = ""  # as it was written, if a reader has to see it


def read(source: SourceFile) -> Reading:
    page = reading.page(source.text())
    name = os.path.basename(source.name)
    if re.search(r"(?i)decisions|decision[-_ ]?log", name) and not re.match(r"\d", name):
        yield from _log(source, page)
        return
    stem = os.path.splitext(name)[0]
    title, body = page.headed(stem.replace("-", " "))
    yield _decision(source, title, Page(page.fields, body, 0), _numbers(stem)[:1])


def _log(source: SourceFile, page: Page) -> Reading:
    sections = outline.sections(outline.blocks(page.body))
    above = {path[-1]: path[:-1] for path, _ in sections if path}
    titles = [head for head in above if not (head.is_label or re.match(_PART_HEADING, head.text))]
    if titles and titles[0].level == 1 and not re.match(_NUMBERED, titles[0].text):
        titles = titles if any(head.level == 1 for head in titles[1:]) else titles[1:]
    # A heading that is only a date or "Accepted" groups the decisions below it.
    titles = [head for head in titles if not _is_group(head.text)]
    numbered = [head for head in titles if re.match(_NUMBERED, head.text)]
    level = min((head.level for head in numbered or titles), default=0)
    if not level:
        yield from _listed(source, page.body, page.first_line)
    for head, body in outline.parts(page.body, level):
        line = page.first_line + head.line - 1
        if _is_group(head.text):
            yield from _listed(source, f"{head.raw}\n{body}", line)
        elif not re.match(_ASIDE, head.text):
            group = "".join(head.text for head in above[head][-1:] if _is_group(head.text))
            stated = {"status": _status_above(above[head]), "date": group}
            yield _decision(source, head.text, Page(stated, body, line))


def _status_above(headings: Sequence[outline.Block]) -> str:
    """Find the nearest heading that is a status, such as "Rejected ideas"."""
    short = (h.text for h in reversed(headings) if h.level > 1 and len(h.text.split()) < 4)
    return next((text for text in short if _read_status("", text).withheld), "")


def _is_group(heading: str) -> bool:
    rest = re.sub(rf"(?i){_DATE}|accepted|active|current|architecture|records?", "", heading)
    is_status = reading.withheld(rest) or re.match(_UNDECIDED_HEADING, rest)
    return english.is_generic(rest) or bool(is_status and len(rest.split()) < 3)


def _listed(source: SourceFile, text: str, first_line: int) -> Reading:
    """Read decisions that are the items of a list or the rows of a table."""
    for headings, blocks in outline.sections(outline.blocks(text, first_line)):
        group = headings[-1].text if headings else ""
        has_entries = any(block.kind != "paragraph" for block in blocks)
        for block in blocks:
            if block.kind == "table":
                yield from _rows(source, block)
            elif block.is_item or not has_entries:
                dated = re.match(rf"\**({_DATE})\**[{re.escape(_DASHES)}]*", block.text)
                lesson = reading.statement(block.text[dated.end() if dated else 0 :])
                day = dated[1].strip("([") if dated else group
                stated = {"date": day, "status": _status_above(headings)}
                yield _decision(source, lesson.title, Page(stated, lesson.body, block.line))


def _rows(source: SourceFile, table: outline.Block) -> Reading:
    lines = (line.strip().strip("|") for line in table.raw.split("\n"))
    names, *rows = ([cell.strip() for cell in re.split(r"(?<!\\)\|", line)] for line in lines)
    for line, row in enumerate(rows[1:], table.line + 2):
        cells = {name.strip("*").lower(): cell for name, cell in zip(names, row, strict=False)}
        label = cells.pop("id", "") or cells.pop("#", "")
        title = cells.pop("title", "") or cells.pop("decision", "") or max(row, key=len)
        body = "\n\n".join(f"{name.capitalize()}: {cell}" for name, cell in cells.items() if cell)
        yield _decision(source, f"{label}. {title}" if label else title, Page({}, body, line))


def _decision(source: SourceFile, title: str, page: Page, named: Sequence[int] = ()) -> Found:
    """Read one decision. A whole file's is at line 0, and `named` is the number in its name."""
    stated, body, line = page
    in_front = (reading.text(stated[key]) for key in stated if re.fullmatch(_STATUS_LABEL, key))
    latest = _read_status(body, next(in_front, ""))
    typed, body = _take("status", body)
    date, body = _take("date", body)
    tags, body = _take("tags", body)
    in_title = re.search(_DATE, title)
    title = re.sub(rf"^{_DATE}|{_DATE}$", "", plain(title)).strip(_DASHES) or title
    numbered = re.match(_NUMBERED, title)
    if numbered:
        named = named or [int(numbered["n"] or numbered["bare"])]
        if numbered["bare"]:
            title = title[numbered.end() :].strip(f"{_DASHES})") or title
    lesson = reading.lesson(title, _decision_first(body))._replace(
        type="decision",
        tags=reading.tags(tags, page.fields.get("tags")),
        created=reading.day(date, page.text("date"), in_title and in_title[0].strip("([")),
        entities=(Entity(numbered["label"], "decision"),) if numbered and numbered["label"] else (),
    )
    # The id is of the record without its status, so that a change of status makes no new draft.
    shown = reading.labelled("Status", latest.text, one_line(lesson.body))
    lesson = lesson._replace(
        id=draft_files.id_of(lesson.text),
        body=f"{shown}\n\n{lesson.body}".strip(),
        warnings=(latest.warning,) if latest.warning else (),
    )
    statuses = f"{page.text('status')}\n{typed}\n{body}"
    claims = re.findall(r"(?im)^\W*(?:accepted\W+)?((?:part\w+ )?)supersedes\b(.*)", statuses)
    claims.append(("", page.text("supersedes")))
    is_struck = re.search(r"(?i)^~~|[(\[]superseded", title)
    marked = re.search(r"[(\[](\w+)[)\]]$|^\[(\w+)\]", title)
    withheld = latest.withheld or (reading.withheld(marked[1] or marked[2]) if marked else "")
    successor = re.sub(r"(?i)^(?:none|n/a|null)$", "", page.text("superseded_by"))
    if is_struck or re.search(r"\w", successor):
        withheld = SUPERSEDED
    older = {n: _is_partial(part + claim) for part, claim in claims for n in _numbers(claim)}
    # Such as "Supersedes the logging section of ADR-2".
    of_parts = " ".join(claim for _, claim in claims if _is_partial(claim))
    older = {int(n): True for n in re.findall(r"(?i)\badr[- #]*(\d{1,6})", of_parts)} | older
    store = source.file if line else os.path.dirname(source.file)
    return source.found(lesson, line)._replace(
        key=f"{store}#{named[0]}" if named else "",
        replaces=tuple(f"{store}#{number}" for number, in_part in older.items() if not in_part),
        amends=tuple(f"{store}#{number}" for number, in_part in older.items() if in_part),
        withheld=withheld,
    )


def _take(name: str, body: str) -> tuple[str, str]:
    """A field written as a section or as a line, and the body without it."""
    section = rf"(?im)^#+ {name}:?[ \t]*\n((?:(?!#).*+\n?){{1,8}})(?=^#|\Z)"
    line = rf"(?im)^(?:[-*|] +)?[*_]*{name}[*_ ]*[:|][*_ ]*(.+)\n?"
    match = re.search(section, body) or re.search(line, body)
    if not match:
        return "", body
    return match[1].strip("\n |"), body[: match.start()] + body[match.end() :]


def _numbers(text: str) -> list[int]:
    """List the record numbers in a text. A link counts by its target, and a date not at all."""
    text = re.sub(r"\[[^\]]*\]\((?:[^)]*/)?\D*(\d+)[^)]*\)", r" \1 ", re.sub(_DATE, "", text))
    listed = re.match(r"(?i)(?:\W+|and|[a-z]{1,5}-?(?= ?\d)|\d{1,6}\b)*", text)
    return list(map(int, re.findall(r"\d+", listed[0]))) if listed else []


def _decision_first(body: str) -> str:
    """Move what was decided before its context, since an excerpt shows a lesson's start."""
    match = re.search(r"(?ims)^#+ decision(?: outcome)?:?[ \t]*\n(.*?)(?=^#+ |\Z)", body)
    if not match or not match[1].strip() or match[1].count("```") % 2:
        return body
    return f"{match[1].strip()}\n\n{(body[: match.start()] + body[match.end() :]).strip()}"


def _read_status(body: str, stated: str) -> _Status:
    """Read the latest status in the body. `stated` is the front matter's, or a heading's above."""
    body = without_fences(re.sub(r"(?s)<!--.*?-->", "", body))
    texts = [text for text in (stated, *_statuses(body)) if text.strip()]
    found = [_latest(text) for text in texts]
    if not found:
        return _Status(warning=_UNREAD) if _may_have_one(body) else _Status()
    # Where two places disagree, the one that says "dropped" was written later.
    dropped = (each for each in found if each.withheld not in ("", _UNDECIDED))
    warned = (each for each in found if each.warning)
    return next(dropped, None) or next(warned, None) or found[-1]


def _is_partial(claim: str) -> bool:
    return bool(re.search(_ONLY_A_PART, re.sub(r"\[[^\]]*\]\([^)]*\)", "", claim)))


def _statuses(body: str) -> Iterator[str]:
    """Yield the text of each place that gives a status."""
    # Further down, "Status: rejected" is about one of the options.
    head = re.split(r"(?im)^#+ .*\b(?:options?|alternatives?)\b", body)[0]
    for text in re.split(_STATUS_SECTION, body)[1:2]:
        yield re.split(r"(?m)^#|^.+\n[-=]{3,}$", text)[0]
    opening = re.split(r"(?im)^#+ (?:context|decision)", head)[0]
    lines = re.findall(_STATUS_FIELD, head)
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
        lines = (line.strip("|> ") for line in table.splitlines())
        rows = [[cell.strip("*_: ") for cell in line.split("|")] for line in lines]
        rows = [row for row in rows if "".join(row).strip("-")]
        for number, row in enumerate(rows):
            columns = (n for n, cell in enumerate(row) if re.fullmatch(_STATUS_LABEL, cell, re.I))
            for column in columns:
                beside = " ".join(row[column + 1 : column + 2])
                if beside and (number or re.search(_STATUS_WORD, beside, re.I)):
                    yield beside
                elif not number:
                    yield "\n".join(
                        " ".join(each[column : column + 1] + re.findall(_DAY, " ".join(each)))
                        for each in rows[1:]
                    )


def _latest(typed: str) -> _Status:
    text = re.sub(r"(?s)~~.*?~~|<(s|del|strike)>.*?</\1>|\[ \] *\w+", "", typed)
    if not re.search(r"\w", text):
        return _Status("deprecated" if "~~" in typed else "")
    text = re.sub(_OTHERS, "", re.sub(r"\[[^\]]*\]\([^)]*\)", _link_text, text))
    steps, shown = _steps(text), clip(one_line(typed), _SHOWN_CHARS)
    if not steps or re.search(_TEMPLATE, text):
        return _Status(warning=_UNREAD, text=shown) if re.search(r"\w", text) else _Status()
    # "Accepted, pending the rollout" is accepted.
    decided = [(reason, line) for reason, line in steps if reason != _UNDECIDED]
    withheld, line = (decided or steps)[-1]
    if withheld not in ("", _UNDECIDED) and _is_partial(line):
        return _Status(warning=IN_PART, text=shown)
    return _Status(withheld, text=shown if re.search(r"(?i)\bamended\b", text) else "")


def _steps(text: str) -> list[tuple[str, str]]:
    """List a record's statuses, oldest first: why each leaves it out, and the line that says so."""
    steps = [
        (reason, line)
        for line in text.split("\n")
        for part in re.split(r"[,;:(]|\. |→|-+>|=>| - |\b(?:then|but|now|later)\b", line)
        if (reason := _reason(part)) is not None
    ]
    if all(re.search(_DAY, line) for _, line in steps):
        steps.sort(key=lambda step: re.findall(_DAY, step[1])[0])
    return steps


def _link_text(link: re.Match[str]) -> str:
    """Keep a link's text if it is a status, and not if it is another record's title."""
    text = link[0][1:].partition("]")[0]
    return text if re.match(_STATUS_WORD, text, re.I) else "0"


def _reason(step: str) -> str | None:
    """Read one step of a status. It is `None` for a remark."""
    word = re.search(_STATUS_WORD, step, re.I)
    if not word or not word.lastindex:
        return None
    before = re.findall(r"[^\W\d_]+", step[: word.start()].lower())
    return list(_STATUS_WORDS)[word.lastindex - 1] if _LEAD.issuperset(before) else None


def _may_have_one(body: str) -> bool:
    """Whether a record that is not in English opens with a field or section of a word or two."""
    if re.search(r"(?i)\b(?:the|we|and|of|is|use)\b", body):
        return False
    short = r"[^\W\d]+(?: \S+){0,3}[ \t]*$"
    label = r"#+ (?!context|decision|consequences)\S+\n+|\W*[^\W\d]+\W*[:\uff1a|][*_ ]*"
    return bool(re.search(rf"(?im)^(?:{label}){short}", body))
