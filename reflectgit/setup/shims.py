"""The shell shims, and the line by which a shared file calls them."""

import os
import re
import shlex
import subprocess
import sys
from typing import Literal, get_args

from reflectgit.git.repo import Repo
from reflectgit.store import places, steps
from reflectgit.store.steps import Step

Event = Literal["pre-commit", "post-commit"]
EVENTS: tuple[Event, ...] = get_args(Event)
STOP = "reflect-stop"

_MARK = "# reflectgit shim."
_END = "# end of reflectgit shim\n"


def is_ours(text: str) -> bool:
    return _MARK in text[:200]


def appended_to(text: str) -> str:
    """The lines that someone added below a shim of ours."""
    return text.partition(_END)[2] if is_ours(text) else ""


def render(name: str, **words: str) -> str:
    """A file of `hooks/` with its empty variables set to these shell words."""
    text = places.shipped_text("hooks", name)
    if sys.platform == "win32":  # the pre-commit framework looks for the very file that is named
        text = text.replace("#!/bin/sh", "#!/usr/bin/env sh", 1)
    for variable, word in words.items():
        text = text.replace(f"\n{variable}=\n", f"\n{variable}={word}\n", 1)
    return text


def git_hook(event: str, python: str, earlier: str = "") -> str:
    return render("git-hook", event=event, python=quote(python), earlier=earlier)


def quote(path: str) -> str:
    return shlex.quote(path.replace(os.sep, "/"))


def locate(event: str) -> str:
    """The shell command that sets `$reflect` to this clone's shim, with no path of this user's."""
    return f'reflect="$(git rev-parse --git-common-dir)/reflect/hooks/{event}"'


def call(event: str) -> str:
    """The line for a hook manager's config. It is silent without us."""
    return f'{locate(event)}; [ ! -x "$reflect" ] || "$reflect"'


def private_steps(repo: Repo, python: str) -> list[Step]:
    """Plan the copies in the git folder that `call` and agents' Stop hooks run."""
    texts: dict[str, str] = {event: git_hook(event, python) for event in EVENTS}
    texts[STOP] = render(STOP, python=quote(python))
    return [
        step
        for name, text in texts.items()
        for step in steps.write("", places.private(repo, "hooks", name), text, executable=True)
    ]


def installed_python(repo: Repo) -> str:
    match = re.search(r"(?m)^python=(.+)$", steps.read(places.private(repo, "hooks", EVENTS[0])))
    return "".join(shlex.split(match[1])).replace("/", os.sep) if match else ""


def can_run(python: str) -> bool:
    if python == sys.executable:
        return True
    try:
        probe = (python, "-E", "-P", "-c", "import reflectgit")
        return subprocess.run(probe, capture_output=True, timeout=20).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False
