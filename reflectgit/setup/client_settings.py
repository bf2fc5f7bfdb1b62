"""Put our hooks, skills and permits in a client's settings or in a plugin, and take them out."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from reflectgit import __version__
from reflectgit.base import Json, MalformedError, MalformedFileError, ReflectError
from reflectgit.base.json_text import first_text, items, mapping
from reflectgit.clients import protocol
from reflectgit.clients.payloads import AUTHOR, COMMAND, SAVE, SCRIPT
from reflectgit.git import Repo, worktree
from reflectgit.lesson.model import Lesson
from reflectgit.setup import edits, formatters, hook_managers
from reflectgit.store import files, places, state, steps
from reflectgit.store.steps import Step

_SKILL_MARK = re.compile(r"(?m)^  source: reflectgit\r?$")
_DEFAULT_SKILLS = ("reflect", "reflect-rules", "reflect-self-review")

TO_CHECK_ALL = "Run `git reflect init`. If that does not mend it, edit the file"
_ALL_OFF = r'"disableAllHooks"\s*:\s*true|"hooksConfig"\s*:\s*\{[^{}]*"enabled"\s*:\s*false'
_BEFORE_TOOL = ("pretooluse", "beforetool")
_EVERY_TOOL = {"", "*", ".*"}
_NEED_EVERY_TOOL = {"forbid_tool", "forbid_read"}

_MANIFEST = {
    "name": "reflectgit",
    "version": __version__,
    "description": "Recalls a repository's lessons, and saves corrections as drafts",
}


def install(repo: Repo, name: str, all_skills: bool = False) -> list[Step]:
    client, path = protocol.load(name), _path(repo, name)
    ours, file = client.hooks(), places.in_tree(repo, path)
    text, planned = steps.read(file), []
    if isinstance(ours, str):
        if text and COMMAND not in text:
            raise ReflectError(f"{path} is not ours", "It was left alone. Give it another name")
        wanted = ours
    else:
        before = _parse(path, text, ours)
        hooks = dict(before.get("hooks", {}))
        for event, (entry,) in ours["hooks"].items():
            hooks[event] = _with_entry(hooks.get(event, []), entry)
        after = mapping(edits.joined(before, ours)) | {"hooks": hooks}
        wanted = text if after == before else _edited(repo, path, text, after)
    if os.path.isfile(file) and COMMAND not in text:
        # Kept as they were, to be given back byte for byte.
        planned.append(Step("", partial(state.put, repo, "original", name, text)))
    verb = "update our hooks in" if COMMAND in text else "add our hooks to"
    planned += steps.write(f"{verb} {path}", file, wanted)
    return planned + _install_skills(repo, client.ABOUT.skills, all_skills)


def uninstall(repo: Repo, name: str) -> list[Step]:
    client = protocol.load(name)
    without_skills = _uninstall_skills(repo, client.ABOUT.skills)
    if not _is_installed(repo, name):
        return without_skills
    path, original, ours = _path(repo, name), state.get(repo, "original", name), client.hooks()
    removal = Step(f"remove {path}", partial(steps.remove_with_folders, repo, path))
    if isinstance(ours, str):
        return [removal, *without_skills]
    file, description = repo.path(path), f"take our hooks out of {path}"
    text = steps.read(file)
    rest, comments = _theirs(path, text, ours)
    if original is not None and _theirs(path, original, ours) == (rest, comments):
        planned = steps.write(description, file, original)
    elif rest.keys() <= {"version"} and not comments:
        planned = [removal]
    else:
        planned = steps.write(description, file, _edited(repo, path, text, rest))
    return [*planned, Step("", partial(state.delete, repo, "original", name)), *without_skills]


def _is_installed(repo: Repo, name: str) -> bool:
    path = _path(repo, name)
    return not places.first_link(repo.root, path) and COMMAND in steps.read(repo.path(path))


def installed_agents(repo: Repo) -> list[str]:
    """List the clients whose project settings have our hooks."""
    return [name for name in protocol.names() if _is_installed(repo, name)]


def outdated(repo: Repo) -> list[str]:
    """List the clients that have our hooks, and whose entries or skills `install` would change."""
    found = []
    for name in installed_agents(repo):
        with suppress(ReflectError):  # `install` would refuse, so there is no update to offer
            if install(repo, name):
                found.append(name)
    return found


def own_files(repo: Repo) -> dict[str, bool]:
    """Map each path that `install` can create to whether it is there and holds only what is ours."""
    owned = {}
    for name, client in protocol.all_clients().items():
        path, ours = _path(repo, name), client.hooks()
        owned[path] = _is_installed(repo, name)
        owned[client.ABOUT.permit_file] = owned[path]  # each teammate's `init` makes one
        if owned[path] and not isinstance(ours, str):
            with suppress(ReflectError):
                theirs, _ = _theirs(path, steps.read(repo.path(path)), ours)
                owned[path] = theirs.keys() <= {"version"}
        owned |= _skills_in(repo, client.ABOUT.skills)
    return owned


def unchecked(repo: Repo, lessons: Iterable[Lesson]) -> Iterator[str]:
    """Say where a client's settings keep some rule of these lessons from being checked."""
    kinds = {rule.kind for lesson in lessons for rule in lesson.rules}
    for name in installed_agents(repo) if kinds else ():
        about, path = protocol.load(name).ABOUT, _path(repo, name)
        listed_in = dict.fromkeys(filter(None, (path, about.permit_file)))
        switched_off = [
            each for each in listed_in if re.search(_ALL_OFF, steps.read(repo.path(each)))
        ]
        matchers = _matchers(name, steps.read(repo.path(path)))
        reaches = [any(_fits(each, tool) for each in matchers) for tool in about.main_tools]
        if switched_off:
            yield f"{about.title} checks no rule, since {switched_off[0]} switches hooks off"
        elif not all(reaches):
            yield f"{about.title} misses rules, since {path} keeps commands or edits from our hook"
        elif (missed := kinds & _NEED_EVERY_TOOL) and not _EVERY_TOOL.intersection(matchers):
            listed = " or ".join(sorted(missed))
            yield f"{about.title} does not check {listed}, since {path} sends us only some tools"


def _matchers(name: str, text: str) -> list[str]:
    """List the matcher of each entry of ours that runs before a tool."""
    client = protocol.load(name)
    if isinstance(client.hooks(), str):  # an older plugin lists its tools
        return [".+" if "GUARDED_TOOLS" in text else ""]
    try:
        hooks = mapping(mapping(edits.read_json(_editable(text))).get("hooks"))
    except MalformedError:
        return []
    before = (entries for event, entries in hooks.items() if event.lower() in _BEFORE_TOOL)
    return [first_text(e, "matcher") for entries in before for e in items(entries) if _is_ours(e)]


def _fits(matcher: str, tool: str) -> bool:
    return matcher in _EVERY_TOOL or matcher == ".+" or tool in re.findall(r"\w+", matcher)


def _path(repo: Repo, name: str) -> str:
    return _through_links(repo, protocol.load(name).ABOUT.settings)


def _parse(shown: str, text: str, ours: Json) -> Json:
    try:
        data = edits.read_json(_editable(text))
        if not isinstance(data, dict) or not isinstance(hooks := data.get("hooks", {}), dict):
            raise MalformedFileError("is not a settings object")
        if not all(isinstance(hooks.get(e, []), list) for e in ours["hooks"]):
            raise MalformedFileError("has an event under `hooks` that is not a list")
    except MalformedError as error:
        raise ReflectError(
            str(error.at(shown)),
            "It was left alone. Mend it, or use `git reflect plugin`",
        ) from None
    return data


def _editable(text: str) -> str:
    """Decode UTF-16, as PowerShell writes it. Other text keeps its bytes."""
    return files.decode(text.encode("utf-8", "surrogateescape"), 1 << 24) if "\0" in text else text


def _edited(repo: Repo, path: str, text: str, data: Json) -> str:
    layout = formatters.layout(repo, path) if text else edits.Layout()
    return edits.edit_json(_editable(text), data, layout)


def _theirs(path: str, text: str, ours: Json) -> tuple[Json, list[str]]:
    """Return the team's own settings and comments."""
    beside = {key: value for key, value in ours.items() if key not in ("hooks", "version")}
    rest = edits.parted(_without_ours(_parse(path, text, ours)), beside)
    return rest, edits.comments(_editable(text))


def _is_ours(entry: Any) -> bool:
    return COMMAND in json.dumps(entry)


def _with_entry(entries: list[Any], ours: Json) -> list[Any]:
    """Put our entry in the place of an older one, or else at the end.

    Nothing is reordered, since Codex ties its approval of a hook to the hook's position.
    """
    ours_start = rf'(?:["!]|try {{ |<\'\'; |exec {SCRIPT} [\w ]+; ){COMMAND}'
    if COMMAND in re.sub(ours_start, "", json.dumps(entries)):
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


def shipped_skills() -> dict[str, str]:
    """Map each skill's path below a skills folder to its text."""
    names = files.names_in(places.shipped("templates", "skills"))
    return {
        f"{n}/SKILL.md": places.shipped_text("templates", "skills", n, "SKILL.md") for n in names
    }


def _install_skills(repo: Repo, folder: str, all_skills: bool) -> list[Step]:
    """Plan to add the skills asked for, and update any of ours. The team's own of a name stay."""
    writes = []
    for path, text in shipped_skills().items():
        file = places.in_tree(repo, _through_links(repo, f"{folder}/{path}"))
        now = steps.read(file)
        is_wanted = all_skills or os.path.dirname(path) in _DEFAULT_SKILLS
        if _SKILL_MARK.search(now) if now else is_wanted:
            writes += steps.write("", file, text)
    return steps.together(f"write our skills in {_real_folder(repo, folder)}", writes)


def _skills_in(repo: Repo, folder: str) -> dict[str, bool]:
    """Map the path of each skill that we ship to whether ours is there."""
    return {
        path: not places.first_link(repo.root, path)
        and bool(_SKILL_MARK.search(steps.read(repo.path(path))))
        for path in (_through_links(repo, f"{folder}/{name}") for name in shipped_skills())
    }


def _uninstall_skills(repo: Repo, folder: str) -> list[Step]:
    paths = (path for path, is_ours in _skills_in(repo, folder).items() if is_ours)
    removals = [Step("", partial(steps.remove_with_folders, repo, path)) for path in paths]
    return steps.together(f"remove our skills from {_real_folder(repo, folder)}", removals)


def _through_links(repo: Repo, path: str) -> str:
    """Follow the links to a file's folder if they stay in the work tree, as clients often share one."""
    folder, _, name = path.rpartition("/")
    return f"{_real_folder(repo, folder)}/{name}"


def _real_folder(repo: Repo, folder: str) -> str:
    real, root = os.path.realpath(repo.path(folder)), os.path.realpath(repo.root)
    parts = real.removeprefix(root + os.sep).split(os.sep)
    is_in_tree = real.startswith(root + os.sep) and ".git" not in map(str.lower, parts)
    return "/".join(parts) if is_in_tree else folder


def plugin_files() -> dict[str, str]:
    """The text of each file, by path. Each folder that has hooks gets the skills too."""
    name = _MANIFEST["name"]
    listing = {"name": name, "source": "./plugin", "description": _MANIFEST["description"]}
    # Codex and Copilot install from Claude's marketplace too.
    marketplace = {"name": name, "owner": AUTHOR, "plugins": [listing]}
    contents: Json = {".claude-plugin/marketplace.json": marketplace}
    for client in protocol.all_clients().values():
        if (about := client.ABOUT).plugin_manifest:
            contents[about.plugin_manifest] = {**_MANIFEST, **about.manifest_keys}
            contents[about.plugin_hooks] = client.hooks()
    texts = {path: edits.edit_json("", data, edits.Layout()) for path, data in contents.items()}
    folders = {path.partition("/")[0] for path in texts if "/hooks/" in path}
    return texts | {
        f"{top}/skills/{path}": text for top in folders for path, text in shipped_skills().items()
    }


def grant_permit(repo: Repo, name: str, *, again: bool = False) -> list[Step]:
    """Plan to let the client's agent save private drafts unasked.

    That is each person's choice, so no commit has it, and one taken out comes back only `again`.
    """
    about = protocol.load(name).ABOUT
    path, permit = about.permit_file, about.permit
    if not _is_ours_to_write(repo, path) or (state.get(repo, "permit", name) and not again):
        return []
    text = steps.read(file := repo.path(path))
    if isinstance(permit, str):
        wanted = text if permit in text else edits.with_block(text, permit.split("\n"))
    else:
        try:
            both = edits.joined(edits.read_json(text), permit)
        except MalformedError as error:
            raise ReflectError(str(error.at(path)), "It was left alone. Mend it") from None
        wanted = edits.edit_json(text, both, formatters.layout(repo, path))
    allowed = f"let {about.title} run `{SAVE} …` {about.permit_means}, in this clone only: {path}"
    if not (writes := steps.write(allowed, file, wanted)):
        return []
    mark = Step("", partial(state.put, repo, "permit", name, True))
    return [Step("", partial(_exclude, repo, path)), *writes, mark]


def revoke_permit(repo: Repo, name: str) -> list[Step]:
    about = protocol.load(name).ABOUT
    path, permit = about.permit_file, about.permit
    if not state.get(repo, "permit", name) or not _is_ours_to_write(repo, path):
        return []
    rest = text = steps.read(file := repo.path(path))
    if isinstance(permit, str):
        rest = edits.without_blocks(text)
    else:
        with suppress(MalformedError):
            theirs = edits.parted(mapping(edits.read_json(text)), permit)
            rest = edits.what_remains(text, theirs, edits.Layout())
    forget = Step("", partial(state.delete, repo, "permit", name))
    if rest.strip():
        return [*steps.write(f"take our permit out of {path}", file, rest), forget]
    return [Step(text and f"remove {path}", partial(_remove_permit, repo, path)), forget]


def _is_ours_to_write(repo: Repo, path: str) -> bool:
    if not path or places.first_link(repo.root, path):
        return False
    return not repo.ask("ls-files", "--", path)


def _exclude(repo: Repo, path: str) -> None:
    """Add a plain line, since marked ones go when the git hooks change their route."""
    if not repo.ask("check-ignore", "--", path):
        text = steps.read(file := hook_managers.exclude_file(repo))
        ending = "\n" if text and not text.endswith("\n") else ""
        steps.save(file, f"{text}{ending}/{path}\n")


def _remove_permit(repo: Repo, path: str) -> None:
    steps.remove_with_folders(repo, path)
    # Another worktree may have a permit too.
    if not any(os.path.lexists(os.path.join(root, path)) for root in worktree.roots(repo)):
        text = steps.read(file := hook_managers.exclude_file(repo))
        for step in steps.write("", file, text.replace(f"/{path}\n", "")):
            step.apply()
