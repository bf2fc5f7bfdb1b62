"""Git, run as a program: only git itself reads every repository format and index."""

from reflectgit.git.change import FileChange
from reflectgit.git.repo import Repo

__all__ = ["FileChange", "Repo"]
