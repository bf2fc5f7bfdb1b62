"""Notice a call by which an agent would lift a `block` rule, or make one. Only the person may."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise, takewhile

from reflectgit.base import ReflectError, globs, layout
from reflectgit.base.text import squeezed
from reflectgit.clients import payloads, protocol
from reflectgit.clients.protocol import Write
from reflectgit.git import Repo
from reflectgit.lesson.model import RULE_KEYS, RULE_KINDS
from reflectgit.rules.effects import Effects
from reflectgit.rules.forbidden_text import waived_ids, waives
from reflectgit.rules.model import Guard
from reflectgit.rules.shell.runs import Run, may_change
from reflectgit.store import files, places, steps
from reflectgit.store.state import State

_HARMLESS = ("-h", "--help", "--dry-run")
_SETS_ANOTHER_KEY = r"\s*(?:\.\w[\w.]*\s*[-+|]?=(?!=)|del\(\.\w)"  # a filter of jq's
# These take no value.
_FLAGS = ("--json", "--allow-personal", "--allow-credential", "--always", "--new-id")


def lifted(repo: Repo, guards: list[Guard], effects: Effects) -> list[Guard]:
    """List the guards that a call would pause, waive, retire, edit, replace or delete."""
    blocking = [guard for guard in guards if guard.enforce == "block" and guard.lesson.rules]
    found: list[Guard] = []
    if "reflect" in effects.words:
        for run in effects.script.runs:
            reached = (each for each in blocking if each.origin == "user" or effects.is_here(run))
            found += _by_command(list(reached), _our_arguments(run))
            if run.program.startswith("sqlite") and State.name in " ".join(run.arguments):
                return blocking
    for write in effects.writes:
        found += _by_write(repo, blocking, write, effects)
    for folder in effects.removed_folders:
        if any(_is_below(path, folder) for path in _hook_files(repo)):
            return blocking
        found += (g for g in blocking if _is_below(effects.spellings(repo.path(g.path))[0], folder))
    return list({guard.lesson.id: guard for guard in found}.values())


def confirmed(guards: list[Guard], effects: Effects) -> list[Guard]:
    """List the guards whose fetched commands a call would let through by confirming them."""
    waiting = [guard for guard in guards if guard.waiting]
    lines = map(_our_arguments, effects.script.runs) if waiting else ()
    named = [word for given in lines if given[:1] == ("confirm",) for word in given[1:]]
    return [guard for guard in waiting if any(_names(word, guard) for word in named)]


def approved(effects: Effects) -> list[str] | None:
    """If a call would approve drafts, list the ids that it names."""
    for command, *rest in _our_commands(effects):
        words = [word for word in rest if not word.startswith("-")]
        if command == "drafts" and {"approve", "review"}.intersection(words):
            return [word for word in words if word not in ("approve", "review")]
    return None


def made_rule(repo: Repo, guards: list[Guard], effects: Effects) -> str:
    """Say by what a call would make or change a rule that is no draft, if it would."""
    for command, *rest in _our_commands(effects):
        options = [word.partition("=")[0] for word in rest if word.startswith("-")]
        if command == "add" and not _has(options, ["draft"]):
            is_unseen = not rest or rest[0].startswith("-")  # the whole lesson may be in a file
            is_unseen &= bool(re.search(r"(?<!<)<(?!<)|cat [^<|]*\|", effects.call.command))
            if _has(options, RULE_KINDS) or is_unseen or _has_rule_key(effects.call.command):
                return "`add` without --draft"
        elif command in ("edit", "restore") and _changes_rules(repo, command, rest, options):
            return f"`{command}`"
    targets = effects.script.targets if effects.call.command else ()
    removed = (each.path for each in targets if each.how == "remove")
    gone = {path for file in removed for path in effects.spellings(file)}
    ruling = {os.path.normpath(repo.path(guard.path)) for guard in guards}
    stores = [repo.path(layout.LESSONS), places.user_store(layout.LESSONS)]
    for write in (each for each in effects.writes if each.path not in gone):
        file = os.path.normpath(os.path.join(repo.root, write.path))
        is_unseen = not write.new_text and not write.old_text  # as when it is copied there
        may_rule = is_unseen or _has_rule_key(write.new_text) or file in ruling
        if may_rule and places.is_within(file, stores):
            return f"a write to {write.path}"
    return ""


def _changes_rules(repo: Repo, command: str, words: list[str], options: list[str]) -> bool:
    """Whether a command leaves a lesson that is no draft with new or changed rules."""
    from reflectgit.lesson.library import Library

    is_in_editor = command == "edit" and not set(options) - {"--json"}
    gives_rule = is_in_editor or _has(options, (*RULE_KINDS, "unlink"))
    pairs = pairwise(["--json", *words])
    named = (word for last, word in pairs if last in _FLAGS or last[:1] != "-" or "=" in last)
    try:
        library = Library.of_work_tree(repo, wait_for_index=False)
        entry = library.find(next((word for word in named if word[:1] != "-"), ""), broken=True)
    except ReflectError:  # the shell may work out the id
        return gives_rule
    is_changed = command == "restore" or _has(options, (*RULE_KEYS, "file", "new_id"))
    return entry.origin != "draft" and (gives_rule or (entry.has_rules and is_changed))


def _has(options: list[str], keys: Iterable[str]) -> bool:
    """Whether one of the options sets one of the keys. It may be cut short."""
    flags = [f"--{key.replace('_', '-')}" for key in keys]
    return any(flag.startswith(each) for flag in flags for each in options if len(each) > 2)


def _has_rule_key(text: str) -> bool:
    keys = "|".join(kind.replace("_", "[-_ ]?") for kind in RULE_KINDS)
    return bool(re.search(rf"""(?im)(?:^|\\n|[{{,])[ \t"']*(?:{keys})s?["' ]*[:=]""", text))


def _our_commands(effects: Effects) -> Iterator[tuple[str, ...]]:
    """Yield the words of each of our commands that the call runs in earnest, up to any `--`."""
    for given in map(_our_arguments, effects.script.runs if "reflect" in effects.words else ()):
        words = tuple(takewhile(lambda word: word != "--", given))
        if words and not any(word in _HARMLESS for word in words):
            yield words if words[0] == "add" else tuple(word for word in given if word != "--")


def _our_arguments(run: Run) -> tuple[str, ...]:
    if run.program in ("git-reflect", "reflectgit"):
        return run.arguments
    if run.program.startswith("python") and run.arguments[:2] == ("-m", "reflectgit"):
        return run.arguments[2:]
    if run.program == "git" and run.split.plain[:1] == ["reflect"]:
        return run.arguments[run.arguments.index("reflect") + 1 :]
    return ()


def _by_command(guards: list[Guard], given: tuple[str, ...]) -> list[Guard]:
    if not given or any(word in _HARMLESS for word in given):
        return []
    command, *rest = given
    words = [part for w in rest for part in (w.split("=", 1) if w.startswith("--") else [w])]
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


def _by_write(repo: Repo, guards: list[Guard], write: Write, effects: Effects) -> Iterator[Guard]:
    file = os.path.join(repo.root, write.path)
    if _switches_all_off(repo, write, file, effects):
        yield from guards
    before = write.old_text
    if write.is_whole_file and os.path.isfile(file):
        before = files.text_if_readable(file, 1 << 24)
    old_ids, new_ids = waived_ids(before), waived_ids(write.new_text)
    new_lesson = write.new_text.lower() if globs.matches(layout.LESSONS, write.path) else ""
    superseded = new_lesson.partition("supersedes")[2].partition("---")[0]
    for guard in guards:
        is_its_file = os.path.normpath(repo.path(guard.path)) == os.path.normpath(file)
        had, has = (sum(waives([id_], guard) for id_ in ids) for ids in (old_ids, new_ids))
        is_waived = has > had and guard.lesson.forbid
        if is_its_file or is_waived or guard.lesson.id.lower() in superseded:
            yield guard


def _switches_all_off(repo: Repo, write: Write, file: str, effects: Effects) -> bool:
    """Whether it writes the pauses' database, deletes the config, or takes our hook out."""
    if os.path.normpath(file).startswith(State.of(repo).file):
        return True
    if write.path == layout.CONFIG:
        return write.is_whole_file and not write.new_text
    is_settings = write.path.endswith(("settings.json", "settings.local.json"))
    is_unseen = not (write.new_text or write.old_text or write.is_whole_file)
    is_spelt_out = '"disableAllHooks":true' in squeezed(write.new_text)
    if is_settings and (is_spelt_out or (is_unseen and "disableallhooks" in effects.words)):
        return True
    now = _hook_files(repo).get(write.path)
    if now is None or (is_unseen and _spares_hooks(write.path, now, effects)):
        return False
    after = now.replace(write.old_text, write.new_text) if write.old_text else write.new_text
    return (
        not write.path.endswith(".json")  # a plugin, all of which is ours
        or after.count(payloads.COMMAND) < now.count(payloads.COMMAND)
        or write.new_text.count(payloads.COMMAND) < write.old_text.count(payloads.COMMAND)
    )


def _spares_hooks(path: str, now: str, effects: Effects) -> bool:
    """Whether a line edits a client's settings by `sed` or `jq`, and plainly elsewhere than its hooks."""
    try:
        hooks = json.dumps({"hooks": json.loads(now)["hooks"]}, indent=2)
    except (ValueError, KeyError, TypeError):
        return False
    edits = [each for each in effects.shell_targets if path in effects.spellings(each.path)]
    jq_runs = (run.arguments for run in effects.script.runs if run.program == "jq")
    filters = (w for given in jq_runs if os.path.basename(path) in " ".join(given) for w in given)
    if any(re.match(_SETS_ANOTHER_KEY, each) for each in filters) and "hook" not in effects.words:
        return len(edits) == 1  # which puts its output in the file's place
    return bool(edits) and not any(may_change(each.replaces, hooks) for each in edits)


def _hook_files(repo: Repo) -> dict[str, str]:
    """Map the real path of each client's file that runs our hook to its text."""
    listed = (repo.path(client.ABOUT.settings) for client in protocol.all_clients().values())
    real = (repo.relative(os.path.realpath(file)) for file in listed)
    texts = {path: steps.read(repo.path(path)) for path in real if not path.startswith("..")}
    return {path: text for path, text in texts.items() if payloads.COMMAND in text}


def _is_below(path: str, folder: str) -> bool:
    return folder == "." or path.startswith(f"{folder}/")
