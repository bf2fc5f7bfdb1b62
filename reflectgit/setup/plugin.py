"""Our hooks and skills as one plugin for every client."""

from reflectgit import __version__
from reflectgit.base.json_text import json_text
from reflectgit.clients import protocol
from reflectgit.setup.skills import skills

_MANIFEST = {
    "name": "reflectgit",
    "version": __version__,
    "description": "Recalls a repository's lessons, and saves corrections as drafts",
}


def plugin_files() -> dict[str, str]:
    """The text of each file, by path. Each folder that has hooks gets the skills too."""
    texts = {
        path: json_text(data)
        for client in protocol.all_clients().values()
        for path, data in client.plugin_files(_MANIFEST).items()
    }
    folders = {path.partition("/")[0] for path in texts if "/hooks/" in path}
    return texts | {
        f"{top}/skills/{path}": text for top in folders for path, text in skills().items()
    }
