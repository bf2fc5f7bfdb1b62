"""A goal as Markdown."""

from functools import partial

from reflectgit.base import values
from reflectgit.base.errors import Problem
from reflectgit.base.layout import GOALS
from reflectgit.git.repo import Repo
from reflectgit.learning.model import GOAL_STATUSES, Goal, GoalStatus
from reflectgit.lesson import lesson_file
from reflectgit.store import documents, markdown


def load(repo: Repo, problems: list[Problem]) -> list[Goal]:
    return documents.load(repo, GOALS, parse, problems)


def parse(path: str, text: str) -> Goal:
    read = documents.Reader(path, text)
    title = read.text("title")
    title, body = (title, read.body) if title else lesson_file.split_heading(read.body)
    status: GoalStatus = read.value("status", partial(values.choice, choices=GOAL_STATUSES), "open")
    category = read.text("category").lower()
    return Goal(read.id, title, category, status, read.text("reason"), body, path)


def render(goal: Goal) -> str:
    return markdown.write(goal._asdict() | {"body": "", "path": ""}, goal.body)
