"""Get review comments from GitHub and GitLab, through `gh` or `glab`, which hold the user's login."""

import json
import os
import re
import subprocess
import time
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

from reflectgit.base import Json, MalformedError, ReflectError, clip, dates, one_line, programs
from reflectgit.base.json_text import items, json_fault, mapping
from reflectgit.git import Repo
from reflectgit.safety.credentials import without_credentials

_PROGRAMS = {"github": "gh", "gitlab": "glab"}
_SECONDS = 120
_OR_A_FILE = "or save the comments as JSON and give that PATH"

_BOT_LOGIN = r"(?i)\[bot\]$|[-_]bot$|^bot$|^(?:project|group)_\d+_bot|^(?:copilot|gitlabduo)$"
_SPACE = re.compile(r"\s*")


class RateLimitError(ReflectError):
    """The forge answers no more for now. The hint says when it will."""


class Project(NamedTuple):
    host: str
    path: str  # such as `owner/name`

    @property
    def url(self) -> str:
        return f"https://{self.host}/{self.path}"


class CommentedLines(NamedTuple):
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
    place: CommentedLines

    @property
    def where(self) -> str:
        return self.url or f"review of !{self.pull}".removesuffix(" of !")


class Forge:
    """Pages through the comments that changed at or after `since`, the oldest change first.

    `since` moves on as they are read, so a download that fails can go on where it stopped.
    """

    def __init__(self, repo: Repo) -> None:
        """Choose the program by the host's name, or else by which of them is logged in there."""
        if not (project := project_of(repo)):
            hint = f"Add one, {_OR_A_FILE}"
            raise ReflectError("this repository has no remote on GitHub or GitLab", hint)
        self.project, self._root, self.since = project, repo.root, ""
        named = [program for word, program in _PROGRAMS.items() if word in project.host]
        status = ("auth", "status", "--hostname", project.host)
        for program in named or filter(programs.find_program, _PROGRAMS.values()):
            self.program = program
            if named or not self._run(*status).returncode:
                return
        raise ReflectError(
            f"neither `gh` nor `glab` is logged in to {project.host}",
            f"Run `auth login --hostname {project.host}` with the one that fits, {_OR_A_FILE}",
        )

    def __iter__(self) -> Iterator[Comment]:
        for item in self._items():
            yield from filter(None, comments_in(item, self.project.url))

    def _items(self) -> Iterator[Json]:
        path = self.project.path
        if self.program == "gh":
            endpoint = f"repos/{path}/pulls/comments?sort=updated&direction=asc"
            yield from self._changed(endpoint, "since")
            return
        base = f"projects/{quote(path, safe='')}/merge_requests"
        for request in self._changed(f"{base}?order_by=updated_at&sort=asc", "updated_after"):
            if request.get("user_notes_count") != 0:
                yield from self._all(f"{base}/{quote(str(request.get('iid')))}/discussions")

    def _all(self, endpoint: str) -> Iterator[Json]:
        for number in count(1):
            page, has_next = self._get(f"{endpoint}?per_page=100&page={number}")
            yield from page
            if not has_next:
                return

    def _changed(self, endpoint: str, parameter: str) -> Iterator[Json]:
        """Page by time, since an edit meanwhile would shift the numbered pages and hide an item."""
        seen: set[str] = set()
        number = 1
        while True:
            start = self.since
            after = f"&{parameter}={quote(start, safe=':')}" if start else ""
            page, has_next = self._get(f"{endpoint}{after}&per_page=100&page={number}")
            for item in page:
                if (id_ := str(item.get("id"))) not in seen:
                    seen.add(id_)
                    yield item
                self.since = max(self.since, str(item.get("updated_at") or ""))
            if not has_next:
                return
            number = number + 1 if self.since == start else 1

    def _get(self, endpoint: str) -> tuple[list[Json], bool]:
        """Fetch a page, and tell if more follow. Parameters go in `endpoint`: a field makes a POST."""
        done = self._run("api", "--hostname", self.project.host, "--include", endpoint)
        head, body = "", done.stdout
        if body.startswith("HTTP/"):
            head, _, body = body.partition("\n\n")
        headers = {name.lower(): value for name, value in re.findall(r"(?m)^(\S+): *(.*)", head)}
        if done.returncode:
            raise self._failure(head.partition("\n")[0], headers, done.stderr or body)
        try:
            lists = list(json_values(body))
        except MalformedError as error:
            raise error.about(f"the answer of `{self.program}`") from None
        if not all(isinstance(each, list) for each in lists):
            raise ReflectError(f"the answer of `{self.program}` is not a list")
        page = [item for each in lists for item in items(each)]
        has_next = 'rel="next"' in headers.get("link", "") or headers.get("x-next-page")
        return page, bool(page and has_next)

    def _run(self, *args: str) -> subprocess.CompletedProcess[str]:
        program = programs.find_program(self.program)
        if program is None or not os.path.isabs(program):
            raise ReflectError(
                f"`{self.program}` is not on PATH, and {self.project.host} is read through it",
                f"Install it and run `{self.program} auth login`, {_OR_A_FILE}",
            )
        try:
            return subprocess.run(
                (program, *args),
                cwd=self._root,
                env={**os.environ, "NO_COLOR": "1", "CLICOLOR_FORCE": "0", "GH_FORCE_TTY": ""},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise ReflectError(f"`{self.program}` gave no answer in {_SECONDS} seconds") from None

    def _failure(self, status: str, headers: dict[str, str], complaint: str) -> ReflectError:
        host = self.project.host
        is_spent = headers.get("x-ratelimit-remaining") == "0"
        # GitHub's secondary limit can be a plain 403, which only its message tells from a refusal.
        is_named = re.search(r"(?i)rate limit|HTTP\S* 429", f"{status}\n{complaint}")
        if is_spent or is_named or "retry-after" in headers:
            return RateLimitError(f"the rate limit of {host} is reached", _when_to_go_on(headers))
        reason = clip(one_line(without_credentials(complaint)), 300).rstrip(".")
        return ReflectError(
            f"`{self.program}` could not read {self.project.url}: {reason}",
            f"Check `{self.program} auth status --hostname {host}`",
        )


def project_of(repo: Repo) -> Project | None:
    """Find where the repository is hosted. A fork's reviews are upstream, so that remote is first."""
    remotes = repo.ask("remote").split()
    remotes.sort(key=lambda name: (name != "upstream", name != "origin"))
    urls = (repo.ask("remote", "get-url", "--", name) for name in remotes)
    return next(filter(None, map(_project, urls)), None)


def _project(url: str) -> Project | None:
    if "://" not in url:  # as in git@host:owner/name
        url = "ssh://" + url.replace(":", "/", 1) if ":" in url else ""
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    host, path = parts.hostname or "", parts.path.strip("/").removesuffix(".git")
    if not re.fullmatch(r"\w[\w.-]+", host) or not re.fullmatch(r"[\w.-]+(?:/[\w.-]+)+", path):
        return None
    # People with two accounts give the host an SSH alias, such as `github.com-work`.
    public = re.fullmatch(r"(?:\w*ssh\.|www\.)?(github|gitlab)(?:\.com)?(?:[-_][\w-]+)?", host)
    return Project(f"{public[1]}.com" if public else host, path)


def _when_to_go_on(headers: dict[str, str]) -> str:
    wait = headers.get("retry-after", "")
    reset = headers.get("ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0":
        reset = headers.get("x-ratelimit-reset", "")
    if re.fullmatch(r"[0-9]{1,6}", wait):
        moment = time.time() + int(wait)
    elif re.fullmatch(r"[0-9]{1,10}", reset):
        moment = int(reset)
    else:
        return "Run this again in a few minutes to go on"
    return f"Run this again after {dates.timestamp(moment).replace('T', ' ')[:-1]} UTC to go on"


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
            case list(listed) | {"comments": list(listed)}:
                waiting += reversed(listed)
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
    place = CommentedLines(_text(fields, "path"))
    if fields.get("subject_type") != "file":
        when = "original_" if _number(fields, "original_line") else ""
        line, commit = _number(fields, f"{when}line"), _text(fields, f"{when}commit_id")
        length = max(line - (_number(fields, f"{when}start_line") or line) + 1, 1)
        line = 0 if fields.get("side") == "LEFT" else line  # it was removed
        place = CommentedLines(place.path, line, length, commit, _text(fields, "diff_hunk"))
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
    path = _text(position, "new_path") or _text(position, "old_path")
    return Comment(
        body=_text(note, "body"),
        url=_link(note, "web_url") or _link(note, "url") or (page if project_url and pull else ""),
        pull=pull or _text(note, "noteable_id"),
        thread=thread,
        is_reply=is_reply,
        is_bot=bool(is_bot or re.search(_BOT_LOGIN, _text(author, "username"))),
        names=(_text(author, "username") or _text(author, "login"), _text(author, "name")),
        created=_text(note, "created_at"),
        place=CommentedLines(path, line, max(line - start + 1, 1), _text(position, "head_sha")),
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
