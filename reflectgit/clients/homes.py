"""Where each client keeps its own files for this user."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from glob import escape, glob

from reflectgit.base.errors import ReflectError
from reflectgit.clients import tool_calls
from reflectgit.clients.transcripts import Transcript
from reflectgit.store import files
from reflectgit.store.places import is_within

_VARIABLES = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME", "copilot": "COPILOT_HOME"}
_SLUG_CHARS = 200


def home(client: str) -> str:
    return os.environ.get(_VARIABLES.get(client, "")) or os.path.expanduser(f"~/.{client}")


def slug(path: str) -> str:
    """Claude's name for a project's folder."""
    return re.sub(r"[^A-Za-z0-9]", "-", path)


def is_folder_of(name: str, root: str) -> bool:
    """A long name is cut, and ends with a hash."""
    whole = slug(root)
    return name.startswith(whole[:_SLUG_CHARS]) if len(whole) > _SLUG_CHARS else name == whole


def claude_folders(start: str = "") -> list[str]:
    return sorted(glob(f"{escape(home('claude'))}/projects/{start}*"))


def claude_projects(root: str) -> list[str]:
    """The folders whose name starts as this one's would: a neighbour's may be among them."""
    return claude_folders(slug(root)[:_SLUG_CHARS])


def claude_start(folder: str) -> tuple[str, str]:
    """The path and the branch that a conversation in this folder began in, if one is left."""
    for file in sorted(glob(f"{escape(folder)}/*.jsonl")):
        with suppress(OSError, ReflectError):
            if cwd := Transcript(file).cwd:
                branch = re.search(rb'"gitBranch": ?"([^"]*)"', files.read_bytes(file) or b"")
                return cwd, os.fsdecode(branch[1]) if branch else ""
    return "", ""


def claude_moved_memory() -> str:
    """By the user's own settings. A repository's could point anywhere."""
    settings = files.read_state(os.path.join(home("claude"), "settings.json"))
    return os.path.expanduser(tool_calls.text_in(settings.get("autoMemoryDirectory")))


def gemini_folders() -> list[tuple[str, str]]:
    """Each project's path, with its folder."""
    listed = files.read_state(os.path.join(home("gemini"), "projects.json"))
    return [
        (path, os.path.join(home("gemini"), "tmp", name))
        for path, name in tool_calls.mapping(listed.get("projects", listed)).items()
        if isinstance(name, str)
    ]


def gemini_projects(roots: Sequence[str]) -> list[str]:
    return [folder for path, folder in gemini_folders() if is_within(path, roots)]


def copilot_transcript(session: str) -> str:
    return os.path.join(home("copilot"), "session-state", os.path.basename(session), "events.jsonl")


def transcripts(roots: Sequence[str]) -> Iterator[str]:
    """Those of the conversations that were held in one of these folders."""
    for folder in gemini_projects(roots):
        yield from glob(f"{escape(folder)}/chats/session-*.json*")
    patterns = (
        *(f"{escape(folder)}/*.jsonl" for root in roots for folder in claude_projects(root)),
        f"{escape(home('codex'))}/sessions/*/*/*/*.jsonl",
        f"{escape(home('copilot'))}/session-state/*/events.jsonl",
    )
    for file in (file for pattern in patterns for file in glob(pattern)):
        if is_within(Transcript(file).cwd, roots):
            yield file
