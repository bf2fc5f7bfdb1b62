"""Say which orders are enforced, and which requests and failures keep coming back.

In doubt a paragraph or an item of an instruction file counts as an order, since it takes a model to
say which are not. The person's distiller can then draft lessons. It is asked about each only once.
"""

import json
import os
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from reflectgit.agent import instruction_files, repeats, scan
from reflectgit.anchors import fingerprints
from reflectgit.anchors.locator import Locator
from reflectgit.authoring import edit, rule_fields
from reflectgit.base import Progress, dates, values
from reflectgit.base.console import BOLD, CYAN, DIM, GREEN, YELLOW, Line, Styled
from reflectgit.base.errors import MalformedError, ReflectError
from reflectgit.base.json_text import Json, first_text
from reflectgit.base.programs import find_program
from reflectgit.base.text import clip, indent_of, one_line, plural
from reflectgit.clients import conversations, protocol
from reflectgit.clients.failures import before_pipe
from reflectgit.exchange import discovery, instructions, outline, reading
from reflectgit.git import Repo
from reflectgit.lesson import draft_files, lesson_file
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import RULE_KINDS, Anchor, Located
from reflectgit.rules import backtest
from reflectgit.safety.credentials import scrubbed
from reflectgit.safety.policy import redact
from reflectgit.store import markdown, places, state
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
        elif order.is_order:  # a draft that was approved may be on another branch
            decision = draft_files.decision_on(library.repo, last_draft := marks.get(order.key, ""))
            if decision == "approved" and last_draft.lower() not in library.by_id:
                yield order._replace(status="approved")
            else:
                yield order._replace(status="rejected" if decision == "rejected" else UNSEEN)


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
    found = (each for each in discovery.in_repository(repo) if not isinstance(each, reading.Skip))
    waiting, seen = [each.file for each in found if each.format == "instructions"], set()
    for file in waiting:
        path = repo.from_root(file)
        try:
            text = reading.SourceFile(file, path, path).text()
            if (folder_and_text := (os.path.dirname(path), text)) not in seen:
                seen.add(folder_and_text)
                yield from _of_file(path, text)
                imported = map(os.path.realpath, instruction_files.imports_of(file, text))
                pages = (each for each in imported if each.endswith(".md") and os.path.isfile(each))
                waiting += (each for each in pages if is_within(each, [repo.root]))
        except (ReflectError, OSError) as error:
            skipped.append(f"{path} cannot be read: {error}")


def _of_file(path: str, text: str) -> Iterator[Order]:
    page, lines, done = reading.page(instructions.own_text(text)), text.split("\n"), 0
    for headings, blocks in outline.sections(outline.blocks(page.body, page.first_line)):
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


_SHOWN_ORDERS, _SHOWN_REQUESTS, _SHOWN_FAILURES = 6, 5, 3
_BAN = r"(?i:\b(?:never|do not|don\W?t|avoid|instead of)\b)"
_STRICT = r"(?i:\b(?:always|must|before (?:you )?(?:commit|push|submit|open|finish)\w*)\b)"
_GIT = r"(?i)\b(?:commit|push|amend|rebase|edit)(?:s|ting|ing)?\b"
_PLACE_CHARS = 20
_CODE = r"(?ms)```\w*\n(.*?)```|`([^`\n]+)`"
_AT_ONCE = 30
_TOP_PATHS = 100
_ALLOWED = ("title", "tags", "anchors")
_ASKED = "asked"


class Audit:
    def __init__(self, library: Library, transcripts: Sequence[str], progress: Progress) -> None:
        self.repo, past = library.repo, conversations.past(library.repo, transcripts, progress)
        self.conversations, self.skipped = past.conversations, past.skipped
        listed = list(judged(library, self.skipped))
        if guards := backtest.guards_of(dict.fromkeys(e.entry for e in listed if e.entry)):
            commits = () if transcripts else backtest.recent_commits(self.repo)
            broken = backtest.run(self.repo, guards, commits, past.on_disk, progress).mistakes
            listed = [e._replace(broken=broken(e.entry.id)) if e.entry else e for e in listed]
        self.orders, lessons = listed, [entry.lesson for entry in library.served]
        self.repeated = repeats.requests(self.conversations, lessons=lessons)
        self.failures = repeats.failures(self.conversations, lessons=lessons)
        self.has_drafts = any(entry.origin == "draft" for entry in library.served)

    def having(self, status: Status) -> list[Order]:
        return [each for each in self.orders if each.status == status]


def _cause(audit: Audit, failure: repeats.RepeatedFailure) -> Order | None:
    """Find the order that says to run the very command that fails."""
    ran = {before_pipe(each).strip() for each in (failure.command, *failure.command.split("&&"))}
    for order in audit.orders:
        blocks = map("".join, re.findall(_CODE, order.text))
        code = (line for block in blocks for line in block.split("\n"))
        told = {line.partition(" #")[0].strip().removeprefix("$ ") for line in code}
        parts = [said for said in told if " " in said and f"{said} " in failure.command]
        is_told = told & ran or (failure.fix and any(said not in failure.fix for said in parts))
        if is_told and failure.fix not in told and not _is_ban(order):
            return order
    return None


def _is_ban(order: Order) -> bool:
    return bool(re.search(_BAN, " ".join((*order.context[-1:], order.text))))


def audit_json(audit: Audit) -> Json:
    first, last = conversations.dates_of(audit.conversations)
    return {
        "orders": list(map(_order_json, audit.orders)),
        "repeated": [
            {"text": each.text, "conversations": len(each.sessions), "examples": each.examples}
            for each in audit.repeated
        ],
        "failures": [
            {
                "command": each.command,
                "error": each.error,
                "fix": each.fix or None,
                "conversations": len(each.sessions),
                "source": str(order) if (order := _cause(audit, each)) else None,
            }
            for each in audit.failures
        ],
        "conversations": len(audit.conversations),
        "first": first or None,
        "last": last or None,
        "skipped": audit.skipped,
        "next": _next_step(audit),
    }


def _order_json(order: Order) -> Json:
    entry = order.entry
    is_draft = entry and entry.origin == "draft"
    return {
        "path": order.passage.path,
        "line": order.line,
        "text": order.text,
        "context": order.context,
        "status": order.status,
        "lesson": entry.id if entry and not is_draft else None,
        "draft": entry.id if entry and is_draft else None,
        "broken": order.broken,
    }


def audit_lines(audit: Audit, width: int) -> Iterator[Line]:
    yield from _order_lines(audit, width)
    yield ""
    if not audit.conversations:
        yield "No conversation about this repository or its worktrees was found."
        titles = ", ".join(client.ABOUT.title for client in conversations.readers().values())
        yield [Styled(f"  Looked for those of {titles}.", DIM)]
    else:
        first, last = conversations.dates_of(audit.conversations)
        read = f"Read {plural(len(audit.conversations), 'conversation')}, from {first} to {last}"
        yield Styled(read, BOLD), "" if audit.repeated or audit.failures else ". Nothing recurs."
    yield from _repeat_lines(audit, width)
    yield from ("", (Styled("Next: ", BOLD), _next_step(audit)))


def _order_lines(audit: Audit, width: int) -> Iterator[Line]:
    if not audit.orders:
        yield "No instruction file with an order in it was found."
        looked_for = "AGENTS.md, CLAUDE.md, GEMINI.md, and Claude's, Cursor's and Copilot's rules"
        yield [Styled(f"  Looked for {looked_for}.", DIM)]
        return
    paths = list(dict.fromkeys(each.passage.path for each in audit.orders))
    where = " and ".join(paths) if len(paths) < 3 else f"{paths[0]} and {len(paths) - 1} more files"
    counts = Counter({"enforced": 0, NOT_CHECKABLE: 0, UNSEEN: 0})
    counts.update(each.status for each in audit.orders)
    yield [Styled(f"{plural(len(audit.orders), 'order')} in {where}", BOLD)]
    yield "  " + ", ".join(f"{count:,} {status}" for status, count in counts.items())
    unseen = sorted(audit.having(UNSEEN), key=_promise, reverse=True)
    ruled = [each for each in audit.orders if each.entry]
    ruled.sort(key=lambda each: (each.status == "changed", each.broken), reverse=True)
    shown = [*ruled[: _SHOWN_ORDERS - len(unseen[:2])], *unseen][:_SHOWN_ORDERS]
    room = min(max((len(str(each)) for each in shown), default=0), _PLACE_CHARS)
    for order in shown:
        broken = plural(order.broken or 0, "time")
        note = f"  {order.status}, broken {broken}" if order.entry else ""
        said = re.sub(r"^(?:[-*+]|\d+[.)]) |\*\*|```\w*", "", order.text)
        if not re.search(_BAN, said) and _is_ban(order):
            said = f"{order.context[-1].strip('-*: ')}: {said}"
        said = clip(one_line(said), max(width - max(room, len(str(order))) - len(note) - 4, 30))
        style = GREEN if order.status == "enforced" else YELLOW
        yield Styled(f"  {order!s:<{room}}  ", CYAN), said, Styled(note, style)
    if len(audit.orders) > len(shown):
        yield [Styled("  --json lists them all", DIM)]


def _promise(order: Order) -> int:
    """Score an order for being short and strict, and for naming a command or a path."""
    start = order.text[:80]
    signs = (
        2 * bool(_is_ban(order._replace(text=start)) or re.search(_STRICT, start)),
        2 * bool(re.search(rf"(?:{_BAN}|{_STRICT}|\brun)\W+(?:\w+ ){{0,3}}\W*`", start, re.I)),
        2 * bool(re.search(_GIT, start)),
        "`" in start,
        len(order.text) < 160,
        2 * ("/" not in order.passage.path),
    )
    return sum(signs)


def _repeat_lines(audit: Audit, width: int) -> Iterator[Line]:
    def row(label: str, text: str, style: str = DIM) -> Line:
        return Styled(f"{label:>20}  ", style), clip(one_line(text), width - 22)

    if audit.repeated:
        yield "  Requests that keep being typed"
    for request in audit.repeated[:_SHOWN_REQUESTS]:
        yield row(plural(len(request.sessions), "conversation"), request.text, YELLOW)
    if audit.failures:
        yield "  Commands that keep failing"
    for failure in audit.failures[:_SHOWN_FAILURES]:
        yield row(plural(len(failure.sessions), "conversation"), failure.command, YELLOW)
        cause = _cause(audit, failure)
        told = {"error": failure.error, "then worked": failure.fix, "as told by": cause}
        yield from (row(label, str(text)) for label, text in told.items() if text)
    if more := len(audit.repeated[_SHOWN_REQUESTS:]) + len(audit.failures[_SHOWN_FAILURES:]):
        yield [Styled(f"  --json lists {more} more", DIM)]


def _next_step(audit: Audit) -> str:
    if order := next(iter(audit.having("changed")), None):
        confirm = f"git reflect confirm {order.entry and order.entry.id}"
        return f"{order} changed. If its rule still holds, `{confirm}`."
    has_more = audit.having(UNSEEN) or audit.repeated or audit.failures
    if audit.having("drafted") or (audit.has_drafts and not has_more):
        return "approve or reject the drafts, with `git reflect drafts review`."
    if not has_more:
        return "nothing for now. Audit again after some more work with an agent."
    clients = protocol.all_clients()
    skills = (audit.repo.path(f"{each.ABOUT.skills}/reflect-rules") for each in clients.values())
    if any(map(os.path.isdir, skills)):
        return 'tell your agent to "use the reflect-rules skill", which drafts rules from this.'
    used = Counter(each.client for each in audit.conversations).most_common(1)
    agent = used[0][0] if used else "NAME"
    named = "" if used else f", with one of {', '.join(clients)}"
    return f"`git reflect init --agent {agent}`{named}."


class Item(NamedTuple):
    key: str  # of its mark in `state.db`
    source: str  # by which the answer names it
    shown: Json
    passage: Anchor | None = None


def choose_distiller(audit: Audit) -> str:
    """Name the client to ask. `auto` means the latest that was used here, or any that is installed."""
    names = (*(each.client for each in audit.conversations), *protocol.names())
    able = (name for name in names if protocol.load(name).ABOUT.ask_arguments)
    if client := scan.chosen_client(audit.repo, next(filter(find_program, able), "claude")):
        return client
    hint = "Run `git config --global reflect.distiller auto`, or use the reflect-rules skill"
    raise ReflectError("--write needs a distiller: your own agent, which it would ask", hint)


def batches(audit: Audit) -> list[list[Item]]:
    """Divide what the distiller has not been asked yet into questions."""
    items = []
    for order in audit.having(UNSEEN):
        shown: Json = {"context": order.context, "text": order.text}
        items.append(Item(order.key, str(order), shown, order.passage))
    for number, request in enumerate(audit.repeated, 1):
        shown = {"typed": request.examples, "conversations": len(request.sessions)}
        items.append(Item(" ".join(request.key), f"request {number}", shown))
    for number, failure in enumerate(audit.failures, 1):
        shown = {"command": failure.command, "error": failure.error, "then worked": failure.fix}
        items.append(Item(failure.key, f"failure {number}", shown))
    marks = state.values(audit.repo, "audited")
    new = [item for item in items if item.key not in marks]
    return [new[start : start + _AT_ONCE] for start in range(0, len(new), _AT_ONCE)]


def draft(repo: Repo, client: str, batch: list[Item]) -> Iterator[edit.Saved | str]:
    """Ask about a batch, and yield each draft or why it was refused."""
    marks = {item.key: NOT_CHECKABLE if item.passage else _ASKED for item in batch}
    by_source = {item.source: item for item in batch}
    for answer in scan.ask_for_lessons(client, _question(repo, batch)):
        source = re.sub(r"(?<=\d)-\d+$", "", first_text(answer, "source"))
        try:
            if not (item := by_source.get(source)):
                marks = dict.fromkeys(marks, _ASKED)  # it may have meant any of them
                raise MalformedError("it names nothing that was asked about")
            fields = {values.key_name(key.lstrip("-")): value for key, value in answer.items()}
            if not item.passage or any(map(fields.get, RULE_KINDS)):
                marks[item.key] = _ASKED
                yield _saved(repo, client, item, fields)
        except ReflectError as error:
            yield redact(f"the draft for {source or 'no source'} was refused: {error.message}")
    with state.transaction(repo):
        for key, mark in marks.items():
            if not state.get(repo, "audited", key):  # where a draft has not left its id
                state.put(repo, "audited", key, mark)


def _question(repo: Repo, batch: list[Item]) -> str:
    skill = places.shipped_text("templates", "skills", "reflect-rules", "SKILL.md")
    top = repo.ask("ls-tree", "--name-only", "HEAD").split("\n")[:_TOP_PATHS]
    parts = (
        places.shipped_text("templates", "audit.md"),
        skill[skill.index("## Writing a rule") :],
        f"At the repository's root: {redact(' '.join(top))}\n",
        *(json.dumps({"source": item.source, **item.shown}, ensure_ascii=False) for item in batch),
    )
    return "\n".join(parts)


def _saved(repo: Repo, client: str, item: Item, answer: Json) -> edit.Saved:
    fields = {key: answer[key] for key in _ALLOWED if key in answer}
    fields |= rule_fields.read(repo, answer)
    fields["source"] = f"audit, worded by {client}"
    text = markdown.write(scrubbed(fields, redact), redact(first_text(answer, "body")))
    passages = [lesson_file.anchor_fields(item.passage._replace(digest=""))] if item.passage else []
    return edit.add(repo, text, {"passages": passages}, draft=True)
