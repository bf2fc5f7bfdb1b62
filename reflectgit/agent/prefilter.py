"""Write the words by which `hooks/reflectgit-hook` knows that a call would get no reply.

They are the clues that the hook itself goes by, and the files that those were worked out from. The
script puts off a call that has no clue while no file has changed, and Python takes it in later.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import accumulate

from reflectgit.base import NotIndexedError
from reflectgit.clients.payloads import PATCH_START, READERS
from reflectgit.git import Repo
from reflectgit.git.repo import work_trees_around
from reflectgit.lesson.catalog import MANY_LESSONS, Catalog
from reflectgit.lesson.library import Library
from reflectgit.rules.calls import NEED_ACTIVITY, NEED_TIMES
from reflectgit.rules.effects import MOVERS, WRITERS
from reflectgit.rules.repositories import Repositories
from reflectgit.rules.rule_book import RuleBook
from reflectgit.safety import passwords, secret_values
from reflectgit.store import cache, files, places, state

_OF_CALLS = ("forbid_command", "before", "forbid_message", "require_message", "forbid_tool")
_MOST_TOLD = 50
_WRITES = (
    "|".join(("'>", *(f" {name} " for name in WRITERS - {"sed", "sort", "awk"}))),
    *(" sed | sort & -i| -o|--i|--o|$| cd ", " awk & -i|inplace| cd "),  # which mostly only filter
)
# Everyday commands have these clues of a credential, so the script asks for more of its form.
_EVERYDAY = {" as ", "-a ", "-u ", "://", ".login", "login", "pass", "pw", "sessionid"}
_FORMS = (
    "passw|passp|passc|pass=|pass =|pass:|pass,|pass is|pass_|_pass|-pass|storepass|requirepass",
    " login|.login=|sessionid=|sessionid:| pw |-pw|_pw",
    *("pw&=|:", " as & with | using ", "-u &:|,| -p ", "-a &http|xh", "://&@"),
)


def write_words(repo: Repo, setting: str) -> None:
    """Write a work tree's words, and date them just before anything was read for them."""
    root, file = repo.root, places.local(repo, "hooks", "words")
    if os.name == "nt" or not setting.endswith(f":{root}") or work_trees_around(root) != [root]:
        return
    os.makedirs(calls := places.private(repo, "hooks", "calls"), 0o700, exist_ok=True)
    os.makedirs(os.path.dirname(file), exist_ok=True)
    try:
        # Among the calls, it is cleared away even if we are killed.
        with open(temporary := f"{calls}/words.{os.getpid()}", "wb") as opened:
            began = os.fstat(opened.fileno()).st_ctime_ns  # by the file system's own clock
            with state.transaction(repo):
                pass  # whoever marked a change before now has finished writing
            if not (now := Repositories(root).project()):
                return
            lines = [f"words {began}", setting, calls, *_lines(Catalog.for_hook(now)), "end"]
            opened.write(os.fsencode("".join(f"{line}\n" for line in lines)))
        if not any("\n" in line for line in lines):
            os.utime(temporary, ns=(began - 1, began - 1))
            os.replace(temporary, file)
    finally:
        files.remove(temporary)


def _lines(catalog: Catalog) -> Iterator[str]:
    repo, book, is_large = catalog.repo, RuleBook.in_force(catalog), catalog.size > MANY_LESSONS
    yield "1" if is_large else "60"  # the minutes that they last
    yield "timed" if book.has(*NEED_TIMES) else "untimed"
    yield from (f" {' '.join(names)} " for names in (MOVERS, READERS))
    yield from (f"before {clues}" for clues in dict.fromkeys(_before(repo, book)))
    yield from (f"after {clues}" for clues in dict.fromkeys(_after(catalog, book)))
    owed = state.values(repo, "owed").items()
    yield from (f"owed {context}" for context, is_owed in owed if is_owed)
    yield from [f"told {context}" for context, is_owed in owed if not is_owed][-_MOST_TOLD:]
    # A repository around this one may make it a submodule.
    outer = work_trees_around(os.path.dirname(repo.root))
    watched = [__file__, state.change_mark(repo), *(os.path.join(o, ".gitmodules") for o in outer)]
    watched += [cache.Cache.of(repo).file] * is_large  # where a full look leaves its news
    watched += [*catalog.watched(), *RuleBook.watched(repo)]
    above = {top for path in watched for top in accumulate(path.split("/"), "{}/{}".format)}
    for path in dict.fromkeys((*watched, *filter(os.path.islink, above))):  # which may be turned
        yield f"{'watch' if os.path.exists(path) else 'no'} {path}"


def _before(repo: Repo, book: RuleBook) -> Iterator[str]:
    """Yield the clues of each reason that `hook._before_call` can have to stop a call."""
    yield from (f"reflect|{PATCH_START.lower()}", *_WRITES)  # nothing else can lift a rule
    yield from (_spelt(clues) for kind in _OF_CALLS for _, clues in book.clues.get(kind, ()))
    if book.has(*NEED_ACTIVITY):
        yield "git&commit|push"
    for _, clues in book.clues.get("forbid_read", ()):
        yield "*|?"
        yield _spelt(each for each in clues if not any(c in repo.root.lower() for c in each))
    if book.has(*NEED_TIMES):
        yield from _credentials()


def _after(catalog: Catalog, book: RuleBook) -> Iterator[str]:
    """Yield the clues of each reply to a call that went well, and of all that cannot wait."""
    repo, is_anchored = catalog.repo, True
    with suppress(NotIndexedError):
        served = Library.of_work_tree(repo, wait_for_index=False, catalog=catalog).served
        is_anchored = any(entry.is_anchored for entry in served)
    has_drafts = any(places.walk(places.private(repo, "drafts")))
    yield f"reflect|{PATCH_START.lower()}" + "|commit" * has_drafts + "|'reads" * is_anchored
    yield from _WRITES if book.has(*NEED_ACTIVITY) else ()
    yield from (_spelt(clues) for _, clues in book.clues.get("require_command", ()))
    yield from _credentials()


def _credentials() -> list[str]:
    """The script cannot redact, so it keeps no call that looks as if it held a credential."""
    detectors = (*secret_values.detectors_for(""), *passwords.DETECTORS)
    clues = {clue for each in detectors for clue in each.clues}
    return ["|".join(clues - _EVERYDAY), *_FORMS]


def _spelt(clues: Iterable[Iterable[str]]) -> str:
    """Spell clues for the script, each by its longest part that the script sees as it is."""
    parts = ([max(re.split("[^ -~]|[&|]", clue), key=len) for clue in each] for each in clues)
    return "&".join("|".join(choice) for choice in parts if all(choice))
