"""Tell whether the commit that is being made amends HEAD.

Git does not tell a hook, so this reads the command line of the `git commit` above it.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from reflectgit.git import revisions
from reflectgit.git.repo import Repo

_MOST_ANCESTORS = 12  # hook managers put a few processes between git and us
_TAKE_TEXT = ("--message", "--file", "--trailer", "--author")


def is_amend(repo: Repo) -> bool:
    if not repo.head or os.name == "nt":  # which shows no process's command line
        return False
    for words in _from_proc() if os.path.isdir("/proc/self") else _from_ps(repo):
        if words and os.path.basename(words[0]) == "git" and "commit" in words:
            return asks_to_amend(words[words.index("commit") + 1 :])
    return False


def asks_to_amend(arguments: Sequence[str]) -> bool:
    """Read the arguments of `git commit`, which may shorten an option or quote one in a message."""
    amend, words = False, iter(arguments)
    for word in words:
        is_short = word.startswith("-") and word[1:].isalpha()
        if word == "--":
            break
        if word in _TAKE_TEXT or (is_short and word.find("m") == len(word) - 1):
            next(words, None)
        elif word.startswith(("--am", "--no-am")):
            amend = word.startswith("--am")
    return amend


def _from_proc() -> Iterator[list[str]]:
    process = os.getppid()
    with suppress(OSError):
        for _ in range(_MOST_ANCESTORS):
            with open(f"/proc/{process}/cmdline", "rb") as file:
                yield os.fsdecode(file.read()).split("\0")
            with open(f"/proc/{process}/stat", "rb") as file:
                process = int(file.read().rpartition(b")")[2].split()[1])


def _from_ps(repo: Repo) -> Iterator[list[str]]:
    """Ask `ps`, which is slow and loses quotes, but only if the commit keeps HEAD's author date."""
    date = f"@{revisions.read_commit(repo, repo.head).time} "
    if not repo.env.get("GIT_AUTHOR_DATE", "").startswith(date):
        return
    import subprocess

    process = str(os.getppid())
    with suppress(OSError, ValueError):
        for _ in range(_MOST_ANCESTORS):
            asked = ("/bin/ps", "-ww", "-o", "ppid=", "-o", "args=", "-p", process)
            process, *words = os.fsdecode(subprocess.run(asked, capture_output=True).stdout).split()
            yield words
