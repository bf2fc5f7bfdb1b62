"""Merge our hooks and skills into a project's client settings, and take them out again."""

import json
import os
import re
from functools import partial
from typing import Any

from reflectgit.base.errors import MalformedError, MalformedFileError, ReflectError
from reflectgit.base.json_text import Json, parse_json
from reflectgit.clients import protocol
from reflectgit.clients.payloads import COMMAND
from reflectgit.clients.tool_calls import items, mapping
from reflectgit.git.repo import Repo
from reflectgit.setup import skills
from reflectgit.store import files, places, steps
from reflectgit.store.steps import Step


def install(repo: Repo, name: str) -> list[Step]:
    client = protocol.load(name)
    path, ours = client.ABOUT.settings, client.hooks()
    file = places.in_tree(repo, path)
    text, before = steps.read(file), _parse(name, path, file)
    hooks = dict(before.get("hooks", {}))
    for event, (entry,) in ours["hooks"].items():
        hooks[event] = _with_entry(hooks.get(event, []), entry)
    planned = []
    if hooks != before.get("hooks"):
        if text and not is_installed(repo, name):
            planned += steps.write("", _original(repo, name), text)
        after = (
            before | {key: before.get(key, value) for key, value in ours.items()} | {"hooks": hooks}
        )
        verb = "update our hooks in" if is_installed(repo, name) else "add our hooks to"
        planned += steps.write(f"{verb} {path}", file, _dump(after, text))
    return planned + skills.install(repo, client.ABOUT.skills)


def uninstall(repo: Repo, name: str) -> list[Step]:
    about = protocol.load(name).ABOUT
    if not is_installed(repo, name):
        return skills.uninstall(repo, about.skills)
    path, original = about.settings, _original(repo, name)
    file, description = repo.path(path), f"take our hooks out of {path}"
    rest = _without_ours(_parse(name, path, file))
    if os.path.exists(original) and _without_ours(_parse(name, original, original)) == rest:
        planned = steps.write(description, file, steps.read(original))
    elif rest.keys() <= {"version"}:
        planned = [Step(f"remove {path}", partial(skills.remove_with_folders, repo, path))]
    else:
        planned = steps.write(description, file, _dump(rest, steps.read(file)))
    return planned + steps.delete("", original) + skills.uninstall(repo, about.skills)


def is_installed(repo: Repo, name: str) -> bool:
    path = protocol.load(name).ABOUT.settings
    return not places.first_link(repo.root, path) and COMMAND in steps.read(repo.path(path))


def installed_agents(repo: Repo) -> list[str]:
    """List the clients whose project settings have our hooks."""
    return [name for name in protocol.names() if is_installed(repo, name)]


def _original(repo: Repo, name: str) -> str:
    """Where the settings are kept as they were, to give them back byte for byte."""
    return places.local(repo, "agents", name)


def _parse(name: str, shown: str, file: str) -> Json:
    try:
        data = parse_json((files.read_text(file, 1 << 24) or "").strip() or "{}")
        if not isinstance(data, dict) or not isinstance(hooks := data.get("hooks", {}), dict):
            raise MalformedFileError("is not a settings object")
        if not all(
            isinstance(hooks.get(e, []), list) for e in protocol.load(name).hooks()["hooks"]
        ):
            raise MalformedFileError("has an event under `hooks` that is not a list")
    except MalformedError as error:
        raise ReflectError(
            str(error.at(shown)),
            "It was left alone. Mend it, or take its comments out, or use `git reflect plugin`",
        ) from None
    return data


def _dump(data: Json, like: str) -> str:
    indent = re.search(r'(?m)^[ \t]+(?=")', like)
    text = json.dumps(data, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    return text.replace("\n", "\r\n") if "\r\n" in like else text


def _is_ours(entry: Any) -> bool:
    return COMMAND in json.dumps(entry)


def _with_entry(entries: list[Any], ours: Json) -> list[Any]:
    """Put our entry in the place of an older one, or else at the end.

    Nothing is reordered, since Codex ties its approval of a hook to the hook's position.
    """
    if re.search(rf'"(?:command|bash)": "[^"]+{COMMAND}', json.dumps(entries)):
        return entries  # the team starts us in a way of its own, such as through `uv run`
    merged, is_placed = [], False
    for entry in entries:
        theirs = _their_part(entry)
        shares_group = not is_placed and theirs not in (None, entry)
        if shares_group and entry.get("matcher") == ours.get("matcher"):
            handlers = [ours["hooks"][0] if _is_ours(each) else each for each in entry["hooks"]]
            merged.append({**entry, "hooks": handlers})
            is_placed = True
        elif theirs is not None:
            merged.append(theirs)
        elif not is_placed:
            merged.append(ours)
            is_placed = True
    return merged if is_placed else [*merged, ours]


def _without_ours(data: Json) -> Json:
    hooks = {}
    for event, entries in data.get("hooks", {}).items():
        if _is_ours(entries):
            entries = list(filter(None, map(_their_part, entries)))
        if entries:
            hooks[event] = entries
    return {
        key: value for key, value in (data | {"hooks": hooks}).items() if key != "hooks" or hooks
    }


def _their_part(entry: Any) -> Any:
    """What is left of an entry without our handler, or `None`."""
    if not _is_ours(entry):
        return entry
    theirs = [hook for hook in items(mapping(entry).get("hooks")) if not _is_ours(hook)]
    return {**entry, "hooks": theirs} if theirs else None
