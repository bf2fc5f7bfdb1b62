"""Merge our hooks and skills into a project's client settings, and take them out again."""

import json
import os
import re
from functools import partial
from typing import Any

from reflectgit.base.errors import MalformedError, MalformedFileError, ReflectError
from reflectgit.base.json_text import parse_json
from reflectgit.clients import hook_config, tool_calls
from reflectgit.git.repo import Repo
from reflectgit.store import files, places, steps
from reflectgit.store.steps import Step

_OUR_SKILL = "  source: reflectgit\n"


def install(repo: Repo, name: str) -> list[Step]:
    client = hook_config.CLIENTS[name]
    file = places.in_tree(repo, client.settings)
    text = steps.read(file)
    before, ours = _parse(client.settings, file), hook_config.hooks(name)
    # Appended, never reordered: Codex ties its approval of a hook to the hook's position.
    hooks = dict(before.get("hooks", {}))
    for event, entries in ours["hooks"].items():
        if not any(map(_is_ours, hooks.get(event, []))):
            hooks[event] = [*hooks.get(event, []), *entries]
    found = []
    if hooks != before.get("hooks"):
        after = {
            **before,
            **{key: before.get(key, value) for key, value in ours.items()},
            "hooks": hooks,
        }
        if text and not is_installed(repo, name):
            found += steps.write("", _original(repo, name), text)
        found += steps.write(f"add our hooks to {client.settings}", file, _dump(after, text))
    written = [
        step
        for path, skill in hook_config.skills().items()
        if _OUR_SKILL
        in (steps.read(target := places.in_tree(repo, f"{client.skills}/{path}")) or skill)
        for step in steps.write("", target, skill)
    ]
    return found + steps.together(f"write our skills in {client.skills}", written)


def uninstall(repo: Repo, name: str) -> list[Step]:
    client, found = hook_config.CLIENTS[name], []
    if is_installed(repo, name):
        file = repo.path(client.settings)
        rest = _without_ours(_parse(client.settings, file))
        original = _original(repo, name)
        description = f"take our hooks out of {client.settings}"
        if os.path.exists(original) and _without_ours(_parse(original, original)) == rest:
            found += steps.write(description, file, steps.read(original))
        elif rest.keys() <= {"version"}:
            found.append(Step(f"remove {client.settings}", partial(_remove, repo, client.settings)))
        else:
            found += steps.write(description, file, _dump(rest, steps.read(file)))
        found += steps.delete("", original)
    paths = [f"{client.skills}/{path}" for path in hook_config.skills()]
    removals = [
        Step("", partial(_remove, repo, path))
        for path in paths
        if not places.first_link(repo.root, path) and _OUR_SKILL in steps.read(repo.path(path))
    ]
    return found + steps.together(f"remove our skills from {client.skills}", removals)


def is_installed(repo: Repo, name: str) -> bool:
    path = hook_config.CLIENTS[name].settings
    return not places.first_link(repo.root, path) and hook_config.COMMAND in steps.read(
        repo.path(path)
    )


def _original(repo: Repo, name: str) -> str:
    """A copy of the file as it was, to give it back byte for byte."""
    return places.local(repo, "agents", name)


def _parse(shown: str, file: str) -> dict[str, Any]:
    try:
        data = parse_json((files.read_text(file, 1 << 24) or "").strip() or "{}")
        hooks = data.get("hooks", {}) if isinstance(data, dict) else None
        if not isinstance(data, dict) or not isinstance(hooks, dict):
            raise MalformedFileError("is not a settings object")
        if not all(
            isinstance(hooks.get(e, []), list)
            for c in hook_config.CLIENTS.values()
            for e in c.events
        ):
            raise MalformedFileError("has an event under `hooks` that is not a list")
    except MalformedError as error:
        raise ReflectError(
            str(error.at(shown)),
            "It was left alone. Mend it, or take its comments out, or use `git reflect plugin`",
        ) from None
    return data


def _dump(data: dict[str, Any], like: str) -> str:
    indent = re.search(r'(?m)^[ \t]+(?=")', like)
    text = json.dumps(data, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    return text.replace("\n", "\r\n") if "\r\n" in like else text


def _is_ours(entry: Any) -> bool:
    return hook_config.COMMAND in json.dumps(entry)


def _without_ours(data: dict[str, Any]) -> dict[str, Any]:
    hooks = {}
    for event, entries in data.get("hooks", {}).items():
        kept = []
        for entry in entries if _is_ours(entries) else ():
            theirs = [
                hook
                for hook in tool_calls.items(tool_calls.mapping(entry).get("hooks"))
                if not _is_ours(hook)
            ]
            kept += (
                [entry] if not _is_ours(entry) else [{**entry, "hooks": theirs}] if theirs else []
            )
        if rest := kept if _is_ours(entries) else entries:
            hooks[event] = rest
    return {
        key: hooks if key == "hooks" else value
        for key, value in data.items()
        if key != "hooks" or hooks
    }


def _remove(repo: Repo, path: str) -> None:
    files.remove(repo.path(path))
    while path := os.path.dirname(path):
        steps.remove_if_empty(repo.path(path))
