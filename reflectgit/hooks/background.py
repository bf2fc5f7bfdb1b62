"""The work that other hooks start in the background."""

from contextlib import suppress

from reflectgit.base.errors import ReflectError
from reflectgit.git.repo import Repo
from reflectgit.hooks.boundary import contained
from reflectgit.search.build import build_index
from reflectgit.sessions.drain import drain


def run(job: str) -> None:
    with suppress(ReflectError), contained(repo := Repo(), job):
        if job == "index":
            build_index(repo)
        else:
            drain(repo)
