"""Read review comments out of GitHub's and GitLab's JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from reflectgit.base.json_text import Json, json_fault
from reflectgit.clients.tool_calls import mapping

_BOT_LOGIN = r"(?i)\[bot\]$|[-_]bot$|^bot$|^(?:project|group)_\d+_bot|^(?:copilot|gitlabduo)$"
_SPACE = re.compile(r"\s*")


class Place(NamedTuple):
    """The commented lines: the last `length` of `hunk`, or those that end at `line` in `commit`."""

    path: str = ""
    line: int = 0
    length: int = 1
    commit: str = ""
    hunk: str = ""


class Comment(NamedTuple):
    body: str
    url: str
    pull: str  # the number of its pull request
    thread: str
    is_reply: bool
    is_bot: bool
    names: tuple[str, ...]  # its author's login and name, which are only for taking out of texts
    created: str
    place: Place

    @property
    def where(self) -> str:
        return self.url or f"review of !{self.pull}".removesuffix(" of !")


def json_values(text: str) -> Iterator[Any]:
    """Parse JSON values that follow one another, as the pages of `gh api --paginate` do."""
    decoder, at = json.JSONDecoder(), 0
    try:
        while (at := _SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            value, at = decoder.raw_decode(text, at)
            yield value
    except (ValueError, RecursionError) as error:
        raise json_fault(error) from None


def comments_in(value: object, project_url: str = "") -> Iterator[Comment | None]:
    """Yield the comments in a list, a list of pages or a discussion, and `None` for anything else.

    GitLab's notes have no address of their own, so they get one below `project_url`.
    """
    waiting = [value]
    while waiting:
        match waiting.pop():
            case list(items) | {"comments": list(items)}:
                waiting += reversed(items)
            case {"notes": list(notes)} as discussion:
                for index, note in enumerate(notes):
                    thread = _text(mapping(discussion), "id")
                    yield _of_gitlab(mapping(note), project_url, thread, is_reply=index > 0)
            case dict(note) if note.keys() & {"noteable_type", "noteable_iid", "system", "author"}:
                yield _of_gitlab(note, project_url, _text(note, "id"), is_reply=False)
            case {"body": str() | None} as comment:
                yield _of_github(mapping(comment))
            case _:
                yield None


def _of_github(fields: Json) -> Comment:
    user, url = mapping(fields.get("user")), _link(fields, "html_url")
    pull = re.search(r"/pulls?/(\d+)", f"{_text(fields, 'pull_request_url')} {url}")
    end, start = ("original_line", "original_start_line")
    if not _number(fields, end):
        end, start = ("line", "start_line")
    line = _number(fields, end)
    place = Place(_text(fields, "path"))
    if fields.get("subject_type") != "file":
        length = line - (_number(fields, start) or line) + 1
        commit = _text(fields, "commit_id" if end == "line" else "original_commit_id")
        is_removed = fields.get("side") == "LEFT"
        hunk = _text(fields, "diff_hunk")
        place = Place(place.path, 0 if is_removed else line, max(length, 1), commit, hunk)
    return Comment(
        body=_text(fields, "body"),
        url=url,
        pull=pull[1] if pull else "",
        thread=_text(fields, "in_reply_to_id") or _text(fields, "id"),
        is_reply=bool(fields.get("in_reply_to_id")),
        is_bot=user.get("type") == "Bot" or bool(re.search(_BOT_LOGIN, _text(user, "login"))),
        names=(_text(user, "login"), _text(user, "name")),
        created=_text(fields, "created_at"),
        place=place,
    )


def _of_gitlab(note: Json, project_url: str, thread: str, *, is_reply: bool) -> Comment | None:
    if "body" not in note:
        return None
    author, position = mapping(note.get("author")), mapping(note.get("position"))
    pull, line = _text(note, "noteable_iid"), _number(position, "new_line")
    start = _number(mapping(mapping(position.get("line_range")).get("start")), "new_line") or line
    page = f"{project_url}/-/merge_requests/{pull}#note_{_text(note, 'id')}"
    is_bot = note.get("system") or author.get("bot")
    return Comment(
        body=_text(note, "body"),
        url=_link(note, "web_url") or _link(note, "url") or (page if project_url and pull else ""),
        pull=pull or _text(note, "noteable_id"),
        thread=thread,
        is_reply=is_reply,
        is_bot=bool(is_bot or re.search(_BOT_LOGIN, _text(author, "username"))),
        names=(_text(author, "username") or _text(author, "login"), _text(author, "name")),
        created=_text(note, "created_at"),
        place=Place(
            path=_text(position, "new_path") or _text(position, "old_path"),
            line=line,
            length=max(line - start + 1, 1),
            commit=_text(position, "head_sha"),
        ),
    )


def _text(fields: Json, key: str) -> str:
    value = fields.get(key)
    text = str(value) if type(value) in (str, int) else ""
    return re.sub("[\0\ud800-\udfff]", "", text).replace("\r\n", "\n")


def _number(fields: Json, key: str) -> int:
    value = fields.get(key)
    return value if type(value) is int and value > 0 else 0


def _link(fields: Json, key: str) -> str:
    text = _text(fields, key)
    return text if re.fullmatch(r"https?://\S{1,500}", text) else ""
