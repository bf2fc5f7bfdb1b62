"""List the orders of a repository's instruction files, and say which of them a rule enforces.

In doubt a paragraph or an item counts as one, since it takes a model to say which are not.
"""

import os
import re
import time
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from reflectgit.agent.instruction_files import imports_of
from reflectgit.anchors import fingerprints
from reflectgit.anchors.locator import Locator
from reflectgit.base import dates
from reflectgit.base.errors import ReflectError
from reflectgit.base.text import indent_of
from reflectgit.exchange import discovery, fields, instructions, outline
from reflectgit.exchange.model import Skip, SourceFile
from reflectgit.git.repo import Repo
from reflectgit.lesson import draft_files
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import Anchor, Located
from reflectgit.safety.credentials import scrubbed
from reflectgit.store import state
from reflectgit.store.places import is_within

Status = Literal[
    "enforced", "changed", "drafted", "approved", "rejected", "not checkable", "not yet looked at"
]

NOT_CHECKABLE: Status = "not checkable"
UNSEEN: Status = "not yet looked at"

_DEMAND = (
    r"(?i)\b(?:always|never|not|no|\w+n['\u2019]t|must|should|need|only|avoid|prefer\w*|instead|use"
    r"|requir\w+|forbidden|banned|before|after|when|if|keep|rules?|conventions?|style)\b|[\u3040-\ud7af]"
)
# A table, code, an entry such as "`src/` - the code", a sentence about something, or a few words.
_DESCRIPTION = (
    r"(?:[-*+] |\d+\. )?\**(?:[|`\[]|(?:The|This|These|There|It|An?|\w+ is) "
    r"|[^*\n]{1,40}\*\* ?[-:\u2014(]|(?:[ ,]*+[A-Za-z&-]++){1,3}$)"
)


class Order(NamedTuple):
    passage: Anchor
    line: int
    text: str
    context: list[str]  # the headings and lead-ins above it
    is_lead_in: bool  # so that the orders are what follows it
    status: Status = UNSEEN
    entry: Entry | None = None  # the lesson with its rule
    broken: int | None = None  # the mistakes that this rule would have stopped

    @property
    def key(self) -> str:
        return draft_files.passage_key(self.passage)

    @property
    def is_order(self) -> bool:
        """Whether it may be one, and not a heading, a lead-in or a plain description."""
        is_demand = re.search(_DEMAND, " ".join((*self.context[-2:], self.text)))
        return not self.is_lead_in and bool(is_demand or not re.match(_DESCRIPTION, self.text))

    def __str__(self) -> str:
        return f"{self.passage.path}:{self.line}"


def judged(library: Library, skipped: list[str]) -> Iterator[Order]:
    """Yield each order with its status. A file that cannot be read is named in `skipped`."""
    today = dates.day(time.time())
    with Locator(library) as locator:
        tied = [(entry, at) for entry in library.served for at in locator.passages_of(entry)]
    tied = [(entry, at) for entry, at in tied if not entry.lesson.has_expired(today)]
    tied.sort(key=lambda pair: (not pair[0].has_rules, pair[1].stale, pair[0].origin == "draft"))
    marks = state.values(library.repo, "audited")
    for order in _of_repository(library.repo, skipped):
        entry, located = next((pair for pair in tied if _is_at(*pair, order)), (None, None))
        if entry and located and entry.has_rules:
            status: Status = "drafted" if entry.origin == "draft" else "enforced"
            yield order._replace(status="changed" if located.stale else status, entry=entry)
        elif entry or marks.get(order.key) == NOT_CHECKABLE:
            yield order._replace(status=NOT_CHECKABLE)
        elif order.is_order:
            yield order._replace(status=_without_lesson(library, marks.get(order.key, "")))


def mark_not_checkable(library: Library, places: Sequence[Anchor]) -> None:
    """Remember that no rule can check the orders at these lines, for as long as their words stay."""
    listed, chosen = list(judged(library, [])), []
    for place in places:
        if not (there := [order for order in listed if _overlap(place, order.passage)]):
            raise ReflectError(f"there is no order at {place}", "`audit --json` lists their lines")
        chosen += there
    with state.transaction(library.repo):
        for order in chosen:
            state.put(library.repo, "audited", order.key, NOT_CHECKABLE)


def _without_lesson(library: Library, draft_id: str) -> Status:
    """Say what became of an order's last draft. One that was approved may be on another branch."""
    decision = draft_files.decision_on(library.repo, draft_id)
    if decision == "approved" and draft_id.lower() not in library.by_id:
        return "approved"
    return "rejected" if decision == "rejected" else UNSEEN


def _is_at(entry: Entry, located: Located, order: Order) -> bool:
    if not entry.is_about_this_repo:  # its lines may be another project's
        return draft_files.passage_key(located.anchor) == order.key
    return located.state != "gone" and _overlap(located.now, order.passage)


def _overlap(one: Anchor, other: Anchor) -> bool:
    if one.path != other.path or not one.lines or not other.lines:
        return False
    return one.lines[0] <= other.lines[1] and other.lines[0] <= one.lines[1]


def _of_repository(repo: Repo, skipped: list[str]) -> Iterator[Order]:
    """Read the instruction files and those that they import. A link or a copy is read once."""
    found = (each for each in discovery.in_repository(repo) if not isinstance(each, Skip))
    waiting, seen = [each.file for each in found if each.format == "instructions"], set()
    for file in waiting:
        path = repo.from_root(file)
        try:
            text = SourceFile(file, path, path).text()
            if (folder_and_text := (os.path.dirname(path), text)) not in seen:
                seen.add(folder_and_text)
                yield from _of_file(path, text)
                imported = map(os.path.realpath, imports_of(file, text))
                pages = (each for each in imported if each.endswith(".md") and os.path.isfile(each))
                waiting += (each for each in pages if is_within(each, [repo.root]))
        except (ReflectError, OSError) as error:
            skipped.append(f"{path} cannot be read: {error}")


def _of_file(path: str, text: str) -> Iterator[Order]:
    page, lines, done = fields.page(instructions.own_text(text)), text.split("\n"), 0
    for headings, blocks in outline.sections(page.body, page.first_line):
        lead_ins: list[tuple[int, str]] = []  # each with how far what it governs is indented
        for block in (*headings[-1:], *blocks):
            for line in () if instructions.why_skipped(block) else block.lines:
                if line <= done or not lines[line - 1].strip():
                    continue
                is_whole = block.kind in ("code", "table", "heading")
                span = line, block.lines[-1] if is_whole else line
                span = _, done = fingerprints.paragraph(text, span)
                said, indent = fingerprints.cut(text, span), indent_of(lines[line - 1])
                lead_ins = [each for each in lead_ins if block.is_item and each[0] <= indent]
                above = [head.title for head in headings if head != block]
                context = scrubbed([*above, *(lead_in for _, lead_in in lead_ins)])
                passage = Anchor(path, lines=span, digest=fingerprints.of_passage(said))
                is_lead_in = block.kind == "heading" or said.rstrip("*_ ").endswith(":")
                yield Order(passage, line, scrubbed(said.strip()), context, is_lead_in)
                if block.is_item or (is_lead_in and block.kind != "heading"):
                    lead_ins.append((indent + block.is_item, said.strip()))
