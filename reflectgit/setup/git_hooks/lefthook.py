"""lefthook renames any hook but its own, so ours are commands in `lefthook-local.yml`."""

import os
import re

from reflectgit.git.repo import Repo
from reflectgit.setup.git_hooks import marked_lines, shims, yaml_edit
from reflectgit.store import places, steps
from reflectgit.store.steps import Step

_PREFIXES = ("lefthook", ".lefthook", ".config/lefthook")
_ENDINGS = ("yml", "yaml", "toml", "json")


def local_file(repo: Repo) -> str:
    """The local YAML config's name. Empty without lefthook, or if its local config is not YAML."""

    def existing(suffix: str) -> list[str]:
        names = (f"{prefix}{suffix}.{ending}" for prefix in _PREFIXES for ending in _ENDINGS)
        return [name for name in names if os.path.isfile(repo.path(name))]

    if local := existing("-local"):
        return local[0] if local[0].endswith(("yml", "yaml")) else ""
    return f"{existing('')[0].rpartition('.')[0]}-local.yml" if existing("") else ""


def install(repo: Repo) -> list[Step]:
    name = local_file(repo)
    file = places.in_tree(repo, name)
    text = original = steps.read(file)
    for event in shims.EVENTS:
        if shims.call(event) not in text:
            text = yaml_edit.verified(_with_command(text, event, name), name, f"hooks/{event}")
    planned = steps.write(f"call reflectgit from {name}", file, text)
    exclude = _exclude_file(repo)
    if not original and not marked_lines.has_block(steps.read(exclude)):
        planned += steps.write(
            "", exclude, marked_lines.inserted(steps.read(exclude), [f"/{name}"])
        )
    return planned


def uninstall(repo: Repo) -> list[Step]:
    name = local_file(repo)
    if not name or places.first_link(repo.root, name):
        return []
    files = repo.path(name), _exclude_file(repo)
    return [step for file in files for step in marked_lines.removal(repo, file)]


def _with_command(text: str, event: str, name: str) -> str:
    command = ["reflectgit:", f"  run: {shims.call(event)}"]
    commands = ["commands:", *(f"  {line}" for line in command)]
    lines = text.splitlines()
    at = yaml_edit.key_line(lines, event, range(len(lines)))
    if at is None:
        if re.search(rf"(?m)^\W?{event}\W?:", text):
            raise yaml_edit.unable(name)
        return marked_lines.inserted(text, [f"{event}:", *(f"  {line}" for line in commands)])
    within, indent = yaml_edit.children(lines, at)
    listed = yaml_edit.key_line(lines, "commands", within, indent or "  ")
    if listed is None:
        return marked_lines.inserted(text, commands, at + 1, indent or "  ")
    deeper = yaml_edit.children(lines, listed)[1] or f"{indent}  "
    return marked_lines.inserted(text, command, listed + 1, deeper)


def _exclude_file(repo: Repo) -> str:
    return os.path.join(repo.common_dir, "info", "exclude")
