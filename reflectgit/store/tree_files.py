"""Write the files that are meant to be committed."""

from reflectgit.git.repo import Repo
from reflectgit.store import config, files, places


def write_in_tree(repo: Repo, path: str, text: str, like: bytes = b"") -> None:
    """Write a file of the work tree, unless the store has a later release's format.

    The temporary file goes in the git folder, so a kill leaves nothing in the work tree.
    """
    config.load(repo).require_known_format()
    files.write_text(places.in_tree(repo, path), text, scratch=places.scratch(repo), like=like)
