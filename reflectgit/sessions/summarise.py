"""Have the user's own agent word the lessons of a conversation, and check what it says."""

import json
from typing import Any

from reflectgit.anchors.trees import WorkTree
from reflectgit.base import values
from reflectgit.base.errors import MalformedError
from reflectgit.base.json_text import items
from reflectgit.base.text import clip
from reflectgit.clients import ask, payloads, protocol
from reflectgit.git.repo import Repo
from reflectgit.lesson import lesson_file
from reflectgit.lesson.model import Lesson
from reflectgit.sessions.drafting import source_of
from reflectgit.sessions.scan import Scanned
from reflectgit.store import markdown, places

SETTING = "reflect.distiller"
SECONDS = 300
_MOST_LESSONS = 3
_BODY_CHARS = 2_000
_LISTED_FINDINGS = 20
# It may not set a confidence, a guardrail or what it supersedes.
_ALLOWED = ("title", "type", "tags", "anchors", "entities", "relations")


def chosen_client(repo: Repo, own: str) -> str:
    """The client to ask, which is empty unless the user opted in.

    A local `include` is not followed: it could be committed.
    """
    setting = repo.ask("config", "--local", SETTING) or repo.ask(
        "config", "--global", "--includes", SETTING
    )
    chosen = values.choice(
        f"git config {SETTING}", setting or "off", (*protocol.names(), "auto", "off")
    )
    if chosen == "auto":
        return own if protocol.load(own).ABOUT.ask_arguments else ""
    return "" if chosen == "off" else chosen


def summarise(repo: Repo, client: str, scanned: Scanned) -> list[Lesson]:
    noticed = (
        f"{each.kind}: {each.text} {each.context}" for each in scanned.findings[-_LISTED_FINDINGS:]
    )
    parts = (places.shipped_text("templates", "distil.md"), "NOTICED", *noticed, "", "LAST TURNS")
    answer = ask.ask(client, "\n".join((*parts, *scanned.recent)), SECONDS)
    try:
        listed = json.JSONDecoder().raw_decode(answer, max(answer.find("{"), 0))[0]["lessons"]
    except (ValueError, KeyError, TypeError, RecursionError):
        listed = None
    if not isinstance(listed, list) or len(items(listed)) != len(listed):
        raise MalformedError(f"`{client}` did not answer with a list of lessons")
    source = f"{source_of(scanned.client, scanned.session)}, worded by {client}"
    return [_checked(repo, item)._replace(source=source) for item in listed[:_MOST_LESSONS]]


def _checked(repo: Repo, item: dict[str, Any]) -> Lesson:
    if not isinstance(item.get("title"), str) or not item["title"].strip():
        raise MalformedError("the agent worded a lesson with no title")
    fields = {key: item[key] for key in _ALLOWED if key in item}
    body = clip(payloads.text_in(item.get("body")), _BODY_CHARS)
    lesson, _ = lesson_file.parse(markdown.write(fields, body))  # a bad minor field is left out
    tree = WorkTree(repo, {})
    return lesson._replace(
        anchors=tuple(a for a in lesson.anchors if not a.narrow and tree.has(a.path))
    )
