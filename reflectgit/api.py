"""The Python API. Each function returns what its command prints with `--json`.

`repo` is any folder of a work tree. A failure that the caller can put right is a `ReflectError`.
"""

import os
import time
from collections.abc import Sequence

from reflectgit.anchors.by_path import typed_paths
from reflectgit.authoring import edit as writing
from reflectgit.base.errors import ReflectError, UsageError
from reflectgit.base.json_text import Json
from reflectgit.git import revisions
from reflectgit.git.repo import Repo
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.predictions import calibration_view
from reflectgit.lesson import lesson_file, usage
from reflectgit.lesson import view as lesson_views
from reflectgit.lesson.library import Library
from reflectgit.reviewing import check as checking
from reflectgit.reviewing import report as reviewing
from reflectgit.reviewing import sections as review_views
from reflectgit.risks import fix_history, gate
from reflectgit.risks.view import risk_json
from reflectgit.search import recall as recalling
from reflectgit.search import semantic
from reflectgit.search import view as hits
from reflectgit.store import markdown

__all__ = ["ReflectError", "add", "calibration", "check", "lessons", "recall", "review", "risk"]

Folder = str | os.PathLike[str]


def recall(
    query: str = "",
    *,
    files: Sequence[str] = (),
    limit: int = recalling.DEFAULT_LIMIT,
    strict: bool = False,
    branch: str | None = None,
    repo: Folder = ".",
) -> Json:
    """Find the lessons for a question or some files, best first."""
    if limit < 1:
        raise UsageError("the limit must be above zero")
    library = _library(repo, branch)
    paths = typed_paths(library.repo, _each(files)) or None
    question = recalling.Question(query or None, paths, limit=limit, strict=strict)
    answer = recalling.recall(library, question, meaning=semantic.meaning(library))
    served = answer.hits[: recalling.DEFAULT_LIMIT] if query or paths else ()
    usage.record(library.repo, (hit.entry.id for hit in served), time.time())
    return hits.to_json(library, answer)


def add(
    title: str,
    body: str = "",
    *,
    type: str = "fact",
    tags: Sequence[str] = (),
    files: Sequence[str] = (),
    source: str = "",
    draft: bool = False,
    repo: Folder = ".",
) -> Json:
    """Save a lesson, anchored to `files`: each a path, folder, glob, path:10-24 or path::symbol."""
    if not title.strip():
        raise ReflectError("the title is empty", "State the lesson in one line")
    found = _open(repo)
    anchors = list(map(lesson_file.anchor_fields, writing.typed_anchors(found, _each(files))))
    fields = {
        "title": title,
        "type": type,
        "tags": _each(tags),
        "anchors": anchors,
        "source": source,
    }
    saved = writing.add(found, markdown.write(fields, body), draft=draft)
    return {"id": saved.lesson.id, "path": saved.path, "warnings": list(saved.lesson.warnings)}


def lessons(*, branch: str | None = None, repo: Folder = ".") -> Json:
    """List the lessons that are served, newest first."""
    library = _library(repo, branch)
    approved = sorted((e for e in library.served if e.origin != "draft"), key=lambda e: e.path)
    newest = sorted(approved, key=lambda entry: entry.lesson.created, reverse=True)
    return {
        "lessons": [
            lesson_views.to_json(library.with_effective_confidence(entry)) for entry in newest
        ]
    }


def risk(range: str = "", *, repo: Folder = ".") -> Json:
    """Say whether the staged change, or a range, needs review."""
    found = gate.of(opened := _open(repo), range)
    likely, files = fix_history.of_change(opened, found.changes, found.base)
    return {**risk_json(found.risk, likely, files), "acknowledged": found.acknowledged}


def review(range: str = "", *, repo: Folder = ".") -> Json:
    """Report on a range, or else on this branch, for its reviewer."""
    return review_views.to_json(reviewing.review(_open(repo), range))


def check(*, branch: str | None = None, repo: Folder = ".") -> Json:
    """Validate the whole store."""
    problems = checking.check(_library(repo, branch, private=False))
    listed = [problem._asdict() for problem in problems]
    return {"ok": not any(problem.fault for problem in problems), "problems": listed, "fixed": []}


def calibration(*, repo: Folder = ".") -> Json:
    """Compare stated confidence with what happened."""
    return calibration_view.to_json(Evidence(_open(repo)).episodes)


def _open(folder: Folder) -> Repo:
    # A hook's `GIT_DIR` is meant for the current folder, and not for one that the caller names.
    return Repo(folder, inherit=folder == ".")


def _library(folder: Folder, branch: str | None, private: bool = True) -> Library:
    repo = _open(folder)
    if branch is None:
        return Library.of_work_tree(repo, private=private)
    return Library.of_commit(repo, revisions.resolve(repo, branch))


def _each(given: Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)
