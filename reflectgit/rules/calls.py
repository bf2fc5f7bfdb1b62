"""Check an agent's tool call against the rules, and keep track of what it did.

Most calls break nothing, and the rule book's clues show that without loading any of the checks.
"""

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from reflectgit.base.globs import matches_anywhere
from reflectgit.clients.protocol import ToolCall, Write
from reflectgit.git import Repo
from reflectgit.rules.effects import Activity, Effects, in_repository
from reflectgit.rules.rule_book import RuleBook
from reflectgit.store import files

if TYPE_CHECKING:
    from reflectgit.lesson.model import RuleKind
    from reflectgit.rules.model import Guard, Violation

_FILE_BYTES = 4 * 1024 * 1024
NEED_ACTIVITY: "tuple[RuleKind, ...]" = ("require_command", "require_change", "forbid")
NEED_TIMES: "tuple[RuleKind, ...]" = ("require_command", "forbid")  # those of each shell call
_MOST_ASKED = 200  # paths on one command line


def violations(
    repo: Repo, book: RuleBook, effects: Effects, activity: Activity
) -> "list[Violation]":
    """Find the rules that a call breaks."""
    found = list(_forbidden_tools(book, effects.call))
    if book.has("forbid_read"):
        found += _forbidden_reads(repo, book, effects)
    if book.has("protect") and effects.writes:
        found += _protected_paths(repo, book, effects)
    if book.has("forbid"):
        found += _forbidden_text(repo, book, effects)
    if any(each.guard.lesson.branch for each in found):
        from reflectgit.rules.commands import is_on_its_branch

        found = [each for each in found if is_on_its_branch(repo, each.guard, effects)]
    found += _in_commands(repo, book, effects)
    is_own = effects.is_past or effects.root == repo.root
    if is_own and book.has(*NEED_ACTIVITY) and may_fall_due(book, effects.words):
        from reflectgit.rules import required

        found += required.at_git_runs(repo, book, effects, activity)
    if not found:
        return []
    from reflectgit.rules.model import distinct

    return distinct(found)


def may_fall_due(book: RuleBook, words: str) -> bool:
    """Whether a shell line may be one before which something is required."""
    is_git = "git" in words and ("commit" in words or "push" in words)
    return is_git or bool(book.suspects("before", words))


def note_start(book: RuleBook, effects: Effects, activity: Activity) -> None:
    if effects.call.command and book.has(*NEED_TIMES):
        activity.note_call("began", effects.call.command)


def note_result(repo: Repo | None, book: RuleBook, effects: Effects, activity: Activity) -> None:
    """Note what a finished call changed, and which required commands it passed."""
    call = effects.call
    if not call.command and not call.failed:  # a rule for these may be made later on
        activity.note_writes(write.path for write in effects.writes)
    if not call.command or not book.has(*NEED_ACTIVITY):
        return
    if guards := book.suspects("require_command", effects.words):
        from reflectgit.rules.required import note_run

        note_run(repo, guards, effects, activity)
    elif not call.started:
        activity.note_writes(write.path for write in effects.writes)
    if not call.started:
        activity.note_call("ended", call.command)


def _in_commands(repo: Repo, book: RuleBook, effects: Effects) -> "Iterator[Violation]":
    banning = book.suspects("forbid_command", effects.words) if effects.words else []
    said = effects.words or effects.call.name
    wording = [*book.suspects("forbid_message", said), *book.suspects("require_message", said)]
    if banning or wording:
        from reflectgit.rules import commands

        yield from commands.banned(repo, banning, effects)
        yield from commands.in_messages(repo, wording, effects) if wording else ()


def _forbidden_tools(book: RuleBook, call: ToolCall) -> "Iterator[Violation]":
    for guard in book.suspects("forbid_tool", call.name):
        from reflectgit.lesson.command_pattern import fits, parse_tool
        from reflectgit.rules.model import Violation

        for rule in guard.rules("forbid_tool"):
            names, wanted = parse_tool(rule.pattern)
            given = {key: call.arguments[key] for key in wanted if key in call.arguments}
            if any(map(call.is_tool, names)) and all(
                key in given and fits(choice, given[key]) for key, choice in wanted.items()
            ):
                yield Violation(guard, rule, " ".join((call.tool, *map("=".join, given.items()))))


def _forbidden_reads(repo: Repo, book: RuleBook, effects: Effects) -> "Iterator[Violation]":
    named = f"{effects.folder} {effects.words}" if effects.words else "\n".join(effects.reads)
    is_glob = "*" in effects.words or "?" in effects.words
    for guard in book.guards("forbid_read") if is_glob else book.suspects("forbid_read", named):
        from reflectgit.rules.model import Violation

        for rule in guard.rules("forbid_read"):
            paths = in_repository(effects.reads)
            if rule.pattern.startswith("~/"):
                home = os.path.realpath(os.path.expanduser("~"))
                paths = [os.path.join(effects.root, p).replace(home, "~", 1) for p in effects.reads]
            if hits := _covered(repo, guard, rule.pattern, paths):
                yield Violation(guard, rule, path=hits[0])


def _protected_paths(repo: Repo, book: RuleBook, effects: Effects) -> "Iterator[Violation]":
    paths = in_repository(write.path for write in effects.writes)
    if folders := in_repository(effects.removed_folders):
        paths += _listed(repo, effects, "ls-files", "-z", "--", *folders)
    in_bulk = _in_bulk(repo, effects)
    if not (guards := book.suspects("protect", "\n".join((*paths, *in_bulk)))):
        return
    from reflectgit.lesson.model import EXISTING
    from reflectgit.rules.model import Violation

    knows_head = not effects.is_past or effects.is_example
    for guard in guards:
        for rule in guard.rules("protect"):
            pattern = rule.pattern.removeprefix(EXISTING)
            covered = _covered(repo, guard, pattern, paths)
            hits = [path for path in covered if _is_by_hand(effects, path, pattern)]
            bulk = _covered(repo, guard, pattern, in_bulk)
            hits += [path for path in bulk if _would_change(effects, path, in_bulk[path])]
            if hits and pattern != rule.pattern:
                committed = ("ls-tree", "-z", "--name-only", "HEAD", "--", *hits[:_MOST_ASKED])
                hits = _listed(repo, effects, *committed) if knows_head else []
            if hits:
                yield Violation(guard, rule, path=hits[0])


def _covered(repo: Repo, guard: "Guard", pattern: str, paths: Iterable[str]) -> list[str]:
    # Where case is ignored, a new `.ENV` is the `.env` that programs will read.
    fold = str.lower if repo.ignores_case else str
    covered = (path for path in paths if matches_anywhere(fold(pattern), fold(path)))
    return [path for path in covered if not guard.leaves_alone(path)]


def _is_by_hand(effects: Effects, path: str, pattern: str) -> bool:
    """Whether a call does more to a path than send a generator's output there or clear a cache."""
    from reflectgit.rules.shell.programs import CACHES

    if any(name in CACHES and name not in pattern for name in path.split("/")):
        return False
    own = [each for each in effects.shell_targets if path in effects.spellings(each.path)]
    return not own or not all(target.is_generated for target in own)


def _in_bulk(repo: Repo, effects: Effects) -> dict[str, str]:
    """Map the files that `find` or `grep -l` may hand to a writer to what that one replaces."""
    found: dict[str, str] = {}
    for target in effects.shell_targets:
        top, is_bulk, name = target.path.partition(f"{os.sep}**{os.sep}")
        if is_bulk and (name != "{}" or target.replaces):
            tops = in_repository(effects.spellings(top))
            listed = _listed(repo, effects, "ls-files", "-z", "--", *tops) if tops else []
            named = (path for path in listed if name == "{}" or matches_anywhere(name, path))
            found |= dict.fromkeys(named, target.replaces)
    return found


def _would_change(effects: Effects, path: str, replaces: str) -> bool:
    from reflectgit.rules.shell.runs import may_change

    text = files.text_if_readable(os.path.join(effects.root, path), _FILE_BYTES)
    return may_change(replaces, text)


def _listed(repo: Repo, effects: Effects, *args: str) -> list[str]:
    """Ask git for paths of the work tree that is acted on, which may be an unrelated one."""
    return repo.ask("-C", effects.root, "--literal-pathspecs", *args).split("\0")[:-1]


def _forbidden_text(repo: Repo, book: RuleBook, effects: Effects) -> "Iterator[Violation]":
    by_path: dict[str, list[Write]] = {}
    for write in effects.writes:
        by_path.setdefault(write.path, []).append(write)
    for path in in_repository(by_path):
        if not any(write.new_text or write.old_text for write in by_path[path]):
            continue
        file = "" if effects.is_past else os.path.join(effects.root, path)
        before, after = _before_and_after(file, by_path[path])
        # A notebook is JSON, in which quotes and backslashes of the code are escaped.
        code = after.replace('\\"', '"').replace("\\\\", "\\") if path.endswith(".ipynb") else ""
        if code and (guards := book.suspects("forbid", f"{code}\n{after}")):
            from reflectgit.rules.forbidden_text import added_to_notebook

            yield from added_to_notebook(repo, guards, path, before, after, effects.call.arguments)
        is_cell = "new_source" in effects.call.arguments
        if not is_cell and (guards := book.suspects_of_edit(before, after)):
            from reflectgit.rules.forbidden_text import added_by_edit

            yield from added_by_edit(repo, guards, path, before, after)


def _before_and_after(file: str, writes: list[Write]) -> tuple[str, str]:
    """Work out a file's text before and after. An edit that cannot be placed stands alone."""
    before = after = files.text_if_readable(file, _FILE_BYTES)
    for write in writes:
        old, new = (text.replace("\r\n", "\n") for text in (write.old_text, write.new_text))
        if write.is_whole_file:
            after = new
        elif old and old in after:
            after = after.replace(old, new, -1 if write.replaces_all else 1)
        else:
            before, after = f"{before}\n{old}", f"{after}\n{new}"
    return before, after
