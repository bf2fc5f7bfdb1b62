"""Decision records: one in a file (Nygard, MADR), or many in a log such as `DECISIONS.md`."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from reflectgit.base.text import one_line
from reflectgit.importing import fields, outline, status, wording
from reflectgit.importing.model import SUPERSEDED, Found, Reading, Source
from reflectgit.lesson import text_key
from reflectgit.lesson.model import Entity
from reflectgit.lesson.titles import plain

_NUMBERED = (
    r"\[?(?:(?P<label>(?:(?i:adr|dec|decision|rfc|dr?)[- #]{0,2}|[A-Z]{1,5}-)(?P<n>\d{1,6}))\b\]?"
    r"|(?P<bare>\d{1,5})(?=[.:)] | - ))"
)
_DATE = r"[(\[]?\d{4}[-/]\d\d?[-/]\d\d?[)\]]?"
_PARTS = (
    r"(?i)(?:status|date|context|decision(?: outcome| drivers)?|consequences|considered options"
    r"|(?:alternatives|options)(?: considered)?|rationale|pros and cons.*|links|references"
    r"|context and problem statement|more information):?$"
)
_ASIDE = r"(?i)(?:template|format|index|contents|table of contents|how to|about)\b.{0,20}$"
_UNDECIDED = r"(?i)\W*(?:proposed|draft|pending|open|under review|wip)\b"
_DASHES = " :.-\u2013\u2014|"


def read(source: Source) -> Reading:
    page = fields.page(source.text())
    is_log = re.search(r"(?i)decisions|decision[-_ ]?log", os.path.basename(source.name))
    if is_log and not re.match(r"\d", os.path.basename(source.name)):
        yield from _log(source, page)
        return
    stem = os.path.splitext(os.path.basename(source.name))[0]
    title, body = page.headed(stem.replace("-", " "))
    yield _record(source, 0, title, body, page.fields, _numbers(stem)[:1])


def _log(source: Source, page: fields.Page) -> Reading:
    above = {path[-1]: path[:-1] for path, _ in outline.sections(page.body) if path}
    titles = [
        head
        for head in above
        if head.level < outline.BOLD_LEVEL and not re.match(_PARTS, head.text)
    ]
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
            yield _record(source, line, head.text, body, stated)


def _status_above(headings: Sequence[outline.Block]) -> str:
    """Find the nearest heading that is a status, such as "Rejected ideas"."""
    texts = (heading.text for heading in reversed(headings) if heading.level > 1)
    return next(
        (text for text in texts if status.read("", text).withheld and len(text.split()) < 4), ""
    )


def _is_group(heading: str) -> bool:
    rest = re.sub(rf"(?i){_DATE}|accepted|active|current|architecture|records?", "", heading)
    is_status = fields.withheld(rest) or re.match(_UNDECIDED, rest)
    return wording.is_generic(rest) or bool(is_status and len(rest.split()) < 3)


def _listed(source: Source, text: str, first_line: int) -> Reading:
    """Read decisions that are the items of a list or the rows of a table."""
    for headings, blocks in outline.sections(text, first_line):
        group = headings[-1].text if headings else ""
        has_entries = any(block.kind != "paragraph" for block in blocks)
        for block in blocks:
            if block.kind == "table":
                yield from _rows(source, block)
            elif block.is_item or not has_entries:
                dated = re.match(rf"\**({_DATE})\**[{re.escape(_DASHES)}]*", block.text)
                lesson = fields.statement(block.text[dated.end() if dated else 0 :])
                day = dated[1].strip("([") if dated else group
                stated = {"date": day, "status": _status_above(headings)}
                yield _record(source, block.line, lesson.title, lesson.body, stated)


def _rows(source: Source, table: outline.Block) -> Reading:
    names, *rows = (
        [cell.strip() for cell in re.split(r"(?<!\\)\|", row.strip().strip("|"))]
        for row in table.raw.split("\n")
    )
    for line, row in enumerate(rows[1:], table.line + 2):
        cells = {name.strip("*").lower(): cell for name, cell in zip(names, row, strict=False)}
        label = cells.pop("id", "") or cells.pop("#", "")
        title = cells.pop("title", "") or cells.pop("decision", "") or max(row, key=len)
        body = "\n\n".join(f"{name.capitalize()}: {cell}" for name, cell in cells.items() if cell)
        yield _record(source, line, f"{label}. {title}" if label else title, body, {})


def _record(
    source: Source,
    line: int,
    title: str,
    body: str,
    stated: Mapping[str, Any],
    named: Sequence[int] = (),
) -> Found:
    """Read one decision. `stated` is its front matter, and `named` the number in its file's name."""
    page = fields.Page(stated, body, line)
    latest = status.read(page.body, status.in_front_matter(stated))
    typed, body = _take("status", page.body)
    date, body = _take("date", body)
    tags, body = _take("tags", body)
    in_title = re.search(_DATE, title)
    title = re.sub(rf"^{_DATE}|{_DATE}$", "", plain(title)).strip(_DASHES) or title
    numbered = re.match(_NUMBERED, title)
    if numbered:
        named = named or [int(numbered["n"] or numbered["bare"])]
        if numbered["bare"]:
            title = title[numbered.end() :].strip(f"{_DASHES})") or title
    lesson = fields.lesson(title, _decision_first(body))._replace(
        type="decision",
        tags=fields.tags(tags, page.fields.get("tags")),
        created=fields.day(date, page.text("date"), in_title and in_title[0].strip("([")),
        entities=(Entity(numbered["label"], "decision"),) if numbered and numbered["label"] else (),
    )
    # The id is of the record without its status, so that a change of status makes no new draft.
    shown = fields.labelled("Status", latest.text, one_line(lesson.body))
    lesson = lesson._replace(
        id=text_key.id_of(lesson.text),
        body=f"{shown}\n\n{lesson.body}".strip(),
        warnings=(latest.warning,) if latest.warning else (),
    )
    statuses = f"{page.text('status')}\n{typed}\n{body}"
    claims = re.findall(r"(?im)^\W*(?:accepted\W+)?((?:part\w+ )?)supersedes\b(.*)", statuses)
    claims.append(("", page.text("supersedes")))
    is_struck = re.search(r"(?i)^~~|[(\[]superseded", title)
    marked = re.search(r"[(\[](\w+)[)\]]$|^\[(\w+)\]", title)
    withheld = latest.withheld or (fields.withheld(marked[1] or marked[2]) if marked else "")
    if is_struck or re.search(
        r"\w", re.sub(r"(?i)^(?:none|n/a|null)$", "", page.text("superseded_by"))
    ):
        withheld = SUPERSEDED
    older = {n: status.is_partial(part + claim) for part, claim in claims for n in _numbers(claim)}
    # Such as "Supersedes the logging section of ADR-2".
    of_parts = " ".join(claim for _, claim in claims if status.is_partial(claim))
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
