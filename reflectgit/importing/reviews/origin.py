"""`import --from reviews`: read the comments from saved files or the forge, and keep the bookmark."""

import os
from collections.abc import Iterator

from reflectgit.base import ids
from reflectgit.base.errors import MalformedError, ReflectError
from reflectgit.base.progress import Progress
from reflectgit.base.text import plural
from reflectgit.git.repo import Repo
from reflectgit.importing import discovery
from reflectgit.importing.model import LINES_BYTES, Bookmark, Notice, Request, Results, Source
from reflectgit.importing.reviews.comments import Comment, comments_in, json_values
from reflectgit.importing.reviews.download import Download
from reflectgit.importing.reviews.forge import RateLimitError, forge_of, project_of
from reflectgit.importing.reviews.lessons import lessons_in
from reflectgit.importing.reviews.recurrence import Topics
from reflectgit.safety.credentials import scrubbed
from reflectgit.store import files, places, state


def read(repo: Repo, request: Request, progress: Progress) -> Results:
    return (_from_files if request.paths else _from_forge)(repo, request, progress)


def _from_files(repo: Repo, request: Request, progress: Progress) -> Results:
    project = project_of(repo)
    comments: list[Comment] = []
    for typed in request.paths:
        url = project.url if project else ""
        items = [item for file in _files_at(repo, typed) for item in _saved_in(file, url)]
        if items and not any(items):
            raise ReflectError(
                f"{typed} holds no review comments",
                "Save them with `gh api --paginate 'repos/{owner}/{repo}/pulls/comments'`",
            )
        if others := items.count(None):
            yield Notice(f"{typed}: passed over {plural(others, 'item')} with no comment in it")
        comments += filter(None, items)
    yield from lessons_in(repo, comments, Topics(), progress)


def _files_at(repo: Repo, typed: str) -> list[str]:
    if os.path.isdir(typed):
        entries = (entry for entry in places.walk(typed) if entry.is_file(follow_symlinks=False))
        return sorted(entry.path for entry in entries if entry.name.endswith(".json"))
    return [each.file for each in discovery.at(repo, typed, "jsonl") if isinstance(each, Source)]


def _saved_in(file: str, project_url: str) -> Iterator[Comment | None]:
    try:
        for value in json_values(files.read_text(file, LINES_BYTES) or ""):
            yield from comments_in(value, project_url)
    except MalformedError as error:
        raise ReflectError(str(error.at(file.removeprefix(os.getcwd() + os.sep)))) from None


def _from_forge(repo: Repo, request: Request, progress: Progress) -> Results:
    forge = forge_of(repo)
    key = ids.digest(forge.project.url.lower())
    saved = {} if request.again else state.get(repo, "reviews", key) or {}
    download, topics = Download(forge, str(saved.get("since") or "")), Topics(saved.get("topics"))
    comments: list[Comment] = []
    try:
        for comment in progress("Reading comments", download):
            comments.append(comment)  # what came before a failure is kept
    except ReflectError as error:
        if not comments and not isinstance(error, RateLimitError):
            raise
        yield Notice(f"stopped after {plural(len(comments), 'comment')}, which are kept: {error}")
    yield from lessons_in(repo, comments, topics, progress)
    reached = {"since": download.since, "topics": topics.all}
    yield Bookmark(lambda: state.put(repo, "reviews", key, scrubbed(reached)))
