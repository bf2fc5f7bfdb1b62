"""The Python API. Each function returns what its command prints with `--json`.

`repo` is any folder of a work tree. A failure that the caller can put right is a `ReflectError`.
"""

import os
from collections.abc import Sequence
from typing import Literal, TypedDict, cast

from reflectgit.anchors.locator import typed_paths
from reflectgit.authoring import edit
from reflectgit.base import Json, ReflectError, UsageError
from reflectgit.git import Repo, revisions
from reflectgit.learning import track_record
from reflectgit.learning.calibration import calibration_json
from reflectgit.learning.display import data
from reflectgit.learning.evidence import Evidence
from reflectgit.lesson import lesson_file
from reflectgit.lesson.json_types import AddResult, LessonsResult, RecallResult
from reflectgit.lesson.library import Library
from reflectgit.lesson.view import list_json, saved_json
from reflectgit.reports.check import CheckResult, check_store
from reflectgit.reports.review import Review, ReviewResult, review_json
from reflectgit.risks import gate, report
from reflectgit.risks.report import RiskResult
from reflectgit.rules import backtest
from reflectgit.search import view
from reflectgit.search.recall import DEFAULT_LIMIT, Question, look_up
from reflectgit.store import markdown

__all__ = ["ReflectError", "add", "calibration", "check", "lessons", "recall", "review", "risk"]
__all__ += ["AddResult", "CalibrationResult", "CheckResult", "LessonsResult", "RecallResult"]
__all__ += ["ReviewResult", "RiskResult"]

Folder = str | os.PathLike[str]


class ScoreJson(TypedDict):
    n: int
    confidence: float | None
    accuracy: float | None
    brier: float | None
    ece: float | None
    bias: Literal["overconfident", "underconfident", "none"]
    cap: float | None
    provisional: bool


class BinJson(TypedDict):
    low: float
    high: float
    n: int
    confidence: float | None
    accuracy: float | None


class CalibrationResult(ScoreJson):
    inferred: int
    open: int
    expired: int
    unresolvable: int
    bins: list[BinJson]
    by_category: dict[str, ScoreJson]
    by_agent: dict[str, ScoreJson]
    history: Json  # which areas were reverted or fixed
    corrections: list[Json]  # those that keep coming


def recall(
    query: str = "",
    *,
    files: Sequence[str] = (),
    limit: int = DEFAULT_LIMIT,
    strict: bool = False,
    branch: str | None = None,
    repo: Folder = ".",
) -> RecallResult:
    """Find the lessons for a question or some files, best first."""
    if limit < 1:
        raise UsageError("the limit must be above zero")
    library = _library(repo, branch)
    paths = typed_paths(library.repo, _as_list(files)) or None
    question = Question(query or None, paths, limit=limit, strict=strict)
    return view.to_json(library, look_up(library, question))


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
) -> AddResult:
    """Save a lesson, anchored to `files`: each a path, folder, glob, path:10-24 or path::symbol."""
    if not title.strip():
        raise ReflectError("the title is empty", "State the lesson in one line")
    opened = _open(repo)
    anchors = list(map(lesson_file.anchor_fields, edit.typed_anchors(opened, _as_list(files))))
    fields = {
        "title": title,
        "type": type,
        "tags": _as_list(tags),
        "anchors": anchors,
        "source": source,
    }
    saved = edit.add(opened, markdown.write(fields, body), draft=draft)
    return saved_json(saved.lesson, saved.path, backtest.prove(opened, saved.lesson))


def lessons(*, branch: str | None = None, repo: Folder = ".") -> LessonsResult:
    """List the lessons that are served, newest first."""
    library = _library(repo, branch)
    return list_json(library, library.newest_first())


def risk(range: str = "", *, repo: Folder = ".") -> RiskResult:
    """Say whether the staged change, or a range, needs review."""
    opened = _open(repo)
    return report.to_json(opened, gate.of(opened, range))


def review(range: str = "", *, repo: Folder = ".") -> ReviewResult:
    """Report on a range, or else on this branch, for its reviewer."""
    return review_json(Review(_open(repo), range))


def check(*, branch: str | None = None, repo: Folder = ".") -> CheckResult:
    """Validate the whole store."""
    return check_store(_library(repo, branch, private=False))


def calibration(*, repo: Folder = ".") -> CalibrationResult:
    """Compare stated confidence with what happened."""
    evidence = Evidence(_open(repo))
    stated = calibration_json(evidence.episodes)
    return cast(CalibrationResult, {**stated, **data(track_record.read_track_record(evidence))})


def _open(folder: Folder) -> Repo:
    # A hook's `GIT_DIR` is meant for the current folder, and not for one that the caller names.
    return Repo(folder, inherit=folder == ".")


def _library(folder: Folder, branch: str | None, private: bool = True) -> Library:
    repo = _open(folder)
    if branch is None:
        return Library.of_work_tree(repo, private=private)
    return Library.of_commit(repo, revisions.resolve(repo, branch))


def _as_list(given: Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)
