"""Notice a call by which an agent would lift a `block` rule. Only the person may do that."""

import os
from collections.abc import Iterator
from itertools import pairwise

from reflectgit.base import globs
from reflectgit.base.layout import CONFIG, LESSONS
from reflectgit.clients import protocol
from reflectgit.clients.payloads import COMMAND
from reflectgit.clients.protocol import Write
from reflectgit.git.repo import Repo
from reflectgit.rules.effects import Effects
from reflectgit.rules.forbidden_text import waived_ids, waives
from reflectgit.rules.model import Guard
from reflectgit.rules.shell.runs import Run, split_arguments
from reflectgit.store import files, steps
from reflectgit.store.state import State

_HARMLESS = ("-h", "--help", "--dry-run")


def lifted(repo: Repo, guards: list[Guard], effects: Effects) -> list[Guard]:
    """List the guards that a call would pause, waive, retire, edit, replace or delete."""
    blocking = [guard for guard in guards if guard.enforce == "block" and guard.lesson.rules]
    found: list[Guard] = []
    if "reflect" in effects.words:
        for run in effects.script.runs:
            found += _by_command(blocking, _our_arguments(run))
            if run.program.startswith("sqlite") and State.name in " ".join(run.arguments):
                return blocking
    for write in effects.writes:
        found += _by_write(repo, blocking, write)
    for folder in effects.removed_folders:
        if any(_is_below(path, folder) for path in _hook_files(repo)):
            return blocking
        for guard in blocking:
            if _is_below(effects.spellings(repo.path(guard.path))[0], folder):
                found.append(guard)
    return list({guard.lesson.id: guard for guard in found}.values())


def confirmed(guards: list[Guard], effects: Effects) -> list[Guard]:
    """List the guards whose fetched commands a call would let through by confirming them."""
    waiting = [guard for guard in guards if guard.waiting]
    lines = map(_our_arguments, effects.script.runs) if waiting else ()
    named = [word for given in lines if given[:1] == ("confirm",) for word in given[1:]]
    return [guard for guard in waiting if any(_names(word, guard) for word in named)]


def _our_arguments(run: Run) -> tuple[str, ...]:
    if run.program in ("git-reflect", "reflectgit"):
        return run.arguments
    if run.program == "git" and split_arguments("git", run.arguments).plain[:1] == ["reflect"]:
        return run.arguments[run.arguments.index("reflect") + 1 :]
    return ()


def _by_command(guards: list[Guard], given: tuple[str, ...]) -> list[Guard]:
    if not given or any(word in _HARMLESS for word in given):
        return []
    command, *rest = given
    words = [
        part for word in rest for part in (word.split("=", 1) if word.startswith("--") else [word])
    ]
    pairs = pairwise(["", *words])
    if command == "uninstall":
        return guards
    if command in ("retire", "edit") or (command == "curate" and "apply" in words):
        named = [word for before, word in pairs if before not in ("-m", "--title", "--tag")]
    elif command == "confirm" and any("--file".startswith(word) for word in words if len(word) > 2):
        named = words  # it moves the anchors, which say where the rules apply
    else:
        option = {"guard": "--pause", "add": "--supersedes"}.get(command, "")
        named = [word for before, word in pairs if len(before) > 2 and option.startswith(before)]
    return [guard for guard in guards if any(_names(word, guard) for word in named)]


def _names(word: str, guard: Guard) -> bool:
    """Whether a typed id, prefix or path is the guard's. What the shell works out may be any."""
    key = word.lower().rpartition(":")[2]
    is_path = word.endswith(os.path.basename(guard.path))
    return bool(key) and (guard.lesson.id.lower().startswith(key) or is_path or word[0] in "$`")


def _by_write(repo: Repo, guards: list[Guard], write: Write) -> Iterator[Guard]:
    file = os.path.join(repo.root, write.path)
    if _switches_all_off(repo, write, file):
        yield from guards
    before = write.old_text
    if write.is_whole_file and os.path.isfile(file):
        before = files.text_if_readable(file, 1 << 24)
    old_ids, new_ids = waived_ids(before), waived_ids(write.new_text)
    new_lesson = write.new_text.lower() if globs.matches(LESSONS, write.path) else ""
    superseded = new_lesson.partition("supersedes")[2].partition("---")[0]
    for guard in guards:
        is_its_file = os.path.normpath(repo.path(guard.path)) == os.path.normpath(file)
        had, has = (sum(waives([id_], guard) for id_ in ids) for ids in (old_ids, new_ids))
        is_waived = has > had and guard.lesson.forbid
        if is_its_file or is_waived or guard.lesson.id.lower() in superseded:
            yield guard


def _switches_all_off(repo: Repo, write: Write, file: str) -> bool:
    """Whether it writes the pauses' database, deletes the config, or takes our hook out."""
    if os.path.normpath(file).startswith(State.of(repo).file):
        return True
    if write.path == CONFIG:
        return write.is_whole_file and not write.new_text
    is_settings = write.path.endswith(("settings.json", "settings.local.json"))
    if is_settings and '"disableAllHooks":true' in "".join(write.new_text.split()):
        return True
    now = _hook_files(repo).get(write.path)
    if now is None:
        return False
    after = now.replace(write.old_text, write.new_text) if write.old_text else write.new_text
    return (
        not write.path.endswith(".json")  # a plugin, all of which is ours
        or after.count(COMMAND) < now.count(COMMAND)
        or write.new_text.count(COMMAND) < write.old_text.count(COMMAND)
    )


def _hook_files(repo: Repo) -> dict[str, str]:
    """Map the real path of each client's file that runs our hook to its text."""
    listed = (repo.path(client.ABOUT.settings) for client in protocol.all_clients().values())
    real = (repo.relative(os.path.realpath(file)) for file in listed)
    texts = {path: steps.read(repo.path(path)) for path in real if not path.startswith("..")}
    return {path: text for path, text in texts.items() if COMMAND in text}


def _is_below(path: str, folder: str) -> bool:
    return folder == "." or path.startswith(f"{folder}/")
