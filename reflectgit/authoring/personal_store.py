"""The user's own lessons: a git repository with the same layout, served in every project."""

import os

from reflectgit.base.layout import STORE
from reflectgit.git.process import run_git
from reflectgit.git.repo import Repo
from reflectgit.store import places


def open_store() -> Repo:
    folder = places.user_store()
    if not os.path.isdir(os.path.join(folder, ".git")):
        os.makedirs(folder, exist_ok=True)
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        run_git(("init", "-q", "--template="), folder, env)
    return Repo(folder, inherit=False)


def commit(message: str) -> None:
    """Commit the store. The files are the truth, so a commit that fails is left to the next."""
    store = open_store()
    options = ["-c", f"core.hooksPath={os.devnull}", "-c", "commit.gpgSign=false"]
    if not store.ask("config", "user.email"):
        options += ["-c", "user.name=reflectgit", "-c", "user.email="]
    store.attempt("add", "--force", "--", STORE)
    store.attempt(*options, "commit", "-q", "-m", message)
