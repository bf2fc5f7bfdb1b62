"""Have the person's distiller draft lessons for an audit's orders and repeats, each only once."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from reflectgit.agent import drain
from reflectgit.authoring import edit, rule_fields
from reflectgit.base.errors import MalformedError, ReflectError
from reflectgit.base.json_text import Json, first_text
from reflectgit.base.programs import find_program
from reflectgit.base.values import key_name
from reflectgit.clients import protocol
from reflectgit.git.repo import Repo
from reflectgit.lesson import draft_files, lesson_file
from reflectgit.lesson.model import RULE_KINDS, Anchor
from reflectgit.reports.audit import NOT_CHECKABLE, Audit
from reflectgit.safety.credentials import scrubbed
from reflectgit.safety.policy import redact
from reflectgit.store import markdown, places, state

_AT_ONCE = 30
_TOP_PATHS = 100
_ALLOWED = ("title", "tags", "anchors")
_ASKED = "asked"


class Item(NamedTuple):
    key: str  # of its mark in `state.db`
    source: str  # by which the answer names it
    shown: Json
    passage: Anchor | None = None


def distiller(repo: Repo, audit: Audit) -> str:
    """Name the client to ask. `auto` means the latest that was used here, or any that is installed."""
    names = (*(each.client for each in audit.conversations), *protocol.names())
    able = (name for name in names if protocol.load(name).ABOUT.ask_arguments)
    if client := drain.chosen_client(repo, next(filter(find_program, able), "claude")):
        return client
    hint = "Run `git config --global reflect.distiller auto`, or use the reflect-rules skill"
    raise ReflectError("--write needs a distiller: your own agent, which it would ask", hint)


def batches(repo: Repo, audit: Audit) -> list[list[Item]]:
    """Divide what the distiller has not been asked yet into questions."""
    items = []
    for order, *_ in audit.having("not yet looked at"):
        shown: Json = {"context": order.context, "text": order.text}
        items.append(Item(draft_files.passage_key(order.passage), str(order), shown, order.passage))
    for number, request in enumerate(audit.repeated, 1):
        shown = {"typed": request.examples, "conversations": request.conversations}
        items.append(Item(" ".join(request.key), f"request {number}", shown))
    for number, failure in enumerate(audit.failures, 1):
        shown = {"command": failure.command, "error": failure.error, "then worked": failure.fix}
        items.append(Item(failure.key, f"failure {number}", shown))
    marks = state.values(repo, "audited")
    new = [item for item in items if item.key not in marks]
    return [new[start : start + _AT_ONCE] for start in range(0, len(new), _AT_ONCE)]


def draft(repo: Repo, client: str, batch: list[Item]) -> Iterator[edit.Saved | str]:
    """Ask about a batch, and yield each draft or why it was refused."""
    marks = {item.key: NOT_CHECKABLE if item.passage else _ASKED for item in batch}
    by_source = {item.source: item for item in batch}
    for answer in drain.ask_for_lessons(client, _question(repo, batch)):
        source = re.sub(r"(?<=\d)-\d+$", "", first_text(answer, "source"))
        try:
            if not (item := by_source.get(source)):
                marks = dict.fromkeys(marks, _ASKED)  # it may have meant any of them
                raise MalformedError("it names nothing that was asked about")
            fields = {key_name(key.lstrip("-")): value for key, value in answer.items()}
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
    fields = {key: answer[key] for key in _ALLOWED if key in answer} | rule_fields.read(
        repo, answer
    )
    fields["source"] = f"audit, worded by {client}"
    text = markdown.write(scrubbed(fields, redact), redact(first_text(answer, "body")))
    passages = [lesson_file.anchor_fields(item.passage._replace(digest=""))] if item.passage else []
    return edit.add(repo, text, {"passages": passages}, draft=True)
