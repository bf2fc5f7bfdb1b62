"""Find a repository's forge, and ask its API through `gh` or `glab`, which hold the user's login."""

import os
import re
import subprocess
import time
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from reflectgit.base import dates
from reflectgit.base.errors import MalformedError, ReflectError
from reflectgit.base.json_text import Json
from reflectgit.base.programs import find_program
from reflectgit.base.text import clip, one_line
from reflectgit.git.repo import Repo
from reflectgit.importing.reviews.comments import json_values
from reflectgit.safety.credentials import without_credentials

Program = Literal["gh", "glab"]

_PROGRAMS: dict[str, Program] = {"github": "gh", "gitlab": "glab"}
_SECONDS = 120
_OR_A_FILE = "or save the comments as JSON and give that PATH"


class RateLimitError(ReflectError):
    """The forge answers no more for now. The hint says when it will."""


class Project(NamedTuple):
    host: str
    path: str  # such as `owner/name`

    @property
    def url(self) -> str:
        return f"https://{self.host}/{self.path}"


class Page(NamedTuple):
    items: list[Json]
    has_next: bool


class Forge(NamedTuple):
    program: Program
    project: Project
    folder: str

    def get(self, endpoint: str) -> Page:
        """Fetch one page of a list. Parameters go in `endpoint`, since a field would make a POST."""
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
        if not all(isinstance(items, list) for items in lists):
            raise ReflectError(f"the answer of `{self.program}` is not a list")
        return Page(
            [item for items in lists for item in items if isinstance(item, dict)],
            'rel="next"' in headers.get("link", "") or bool(headers.get("x-next-page")),
        )

    def is_logged_in(self) -> bool:
        if not find_program(self.program):
            return False
        return not self._run("auth", "status", "--hostname", self.project.host).returncode

    def _run(self, *args: str) -> subprocess.CompletedProcess[str]:
        program = find_program(self.program)
        if program is None or not os.path.isabs(program):
            raise ReflectError(
                f"`{self.program}` is not on PATH, and {self.project.host} is read through it",
                f"Install it and run `{self.program} auth login`, {_OR_A_FILE}",
            )
        try:
            return subprocess.run(
                (program, *args),
                cwd=self.folder,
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
    return next(
        filter(None, (_project(repo.ask("remote", "get-url", "--", r)) for r in remotes)), None
    )


def forge_of(repo: Repo) -> Forge:
    """Choose the program by the host's name, or else by which of them is logged in there."""
    project = project_of(repo)
    if project is None:
        raise ReflectError(
            "this repository has no remote on GitHub or GitLab", f"Add one, {_OR_A_FILE}"
        )
    forges = {word: Forge(program, project, repo.root) for word, program in _PROGRAMS.items()}
    for word, forge in forges.items():
        if word in project.host:
            return forge
    for forge in forges.values():
        if forge.is_logged_in():
            return forge
    raise ReflectError(
        f"neither `gh` nor `glab` is logged in to {project.host}",
        f"Run `auth login --hostname {project.host}` with the one that fits, {_OR_A_FILE}",
    )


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
