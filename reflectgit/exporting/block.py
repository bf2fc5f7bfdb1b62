"""Keep a budgeted block of lessons in an instruction or memory file."""

import os
import re
from typing import NamedTuple

from reflectgit.anchors.locator import Locator
from reflectgit.base.errors import MalformedError, ReflectError, UsageError
from reflectgit.exporting import block_text, targets
from reflectgit.exporting.selection import Selection
from reflectgit.exporting.targets import Export, FileWrite
from reflectgit.git.repo import Repo
from reflectgit.importing import export_markers
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import CONFIDENCES
from reflectgit.store import steps
from reflectgit.store.files import text_if_readable
from reflectgit.store.places import is_within

_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md")
_MEMORY = ".agents/MEMORY.md"
_MARKERS = len(export_markers.with_block("", ""))


class Layout(NamedTuple):
    budget: int
    excerpt: int
    sectioned: bool


# An instruction file is in every request, and a memory file is read when it is wanted.
LAYOUTS = {"block": Layout(4_000, 200, False), "memory": Layout(24_000, 700, True)}


def default_files(repo: Repo, layout: str) -> list[str]:
    """The files that have the block already, or else the one that agents here read."""
    if layout == "memory":
        return [repo.path(_MEMORY)]
    present = [file for file in map(repo.path, _INSTRUCTIONS) if os.path.lexists(file)]
    inside = [file for file in present if is_within(os.path.realpath(file), [repo.root])]
    kept = [file for file in inside if export_markers.START in targets.read(file).text]
    return kept or present[:1] or [repo.path(_INSTRUCTIONS[0])]


def plan(library: Library, selection: Selection, files: list[str], layout: Layout) -> Export:
    """Plan the block for these files, or with none for standard output."""
    if layout.budget < block_text.SMALLEST_BUDGET:
        raise UsageError(
            f"a budget of {layout.budget} characters has no room for a lesson",
            f"Give it at least {block_text.SMALLEST_BUDGET}",
        )
    entries = selection.of(library, library.served)
    items = _best(library, entries, layout.budget // block_text.SHORTEST_LINE)
    room = layout.budget - _MARKERS
    text, ids = block_text.fitted(items, len(entries), room, layout.excerpt, layout.sectioned)
    real = dict.fromkeys(targets.resolved(library.repo, file) for file in files)
    changes = [_change(library.repo, file, text, create=bool(entries)) for file in real]
    return Export(
        [change for change in changes if change],
        ids,
        len(entries) - len(ids),
        "" if files else export_markers.with_block("", text),
        _claude_notice(library.repo, list(real)) if entries else (),
    )


def removal(repo: Repo, files: list[str]) -> Export:
    real = dict.fromkeys(targets.resolved(repo, file) for file in files)
    changes = (_change(repo, file, None, create=False) for file in real)
    return Export([change for change in changes if change], [])


def _change(repo: Repo, file: str, content: str | None, create: bool) -> FileWrite | None:
    text, encoding = targets.read(file)
    try:
        if not create and not export_markers.bounds(text):
            return None
        if content is None:
            after = export_markers.without_block(text)
        else:
            after = export_markers.with_block(text, content)
    except MalformedError as error:
        where = f"{steps.shown(repo, file)}:{error.line}"
        raise ReflectError(f"{where}: {error.message}", error.hint) from None
    return targets.change(file, after or None, encoding)


def _best(library: Library, entries: list[Entry], most: int) -> list[block_text.BlockEntry]:
    """Rank lessons by the repository alone, so that two people export the same block."""
    kinds = list(block_text.SECTIONS)

    def rank(entry: Entry) -> tuple[int, ...]:
        lesson, feedback = entry.lesson, library.feedback(entry)
        return (
            entry.origin == "draft",
            feedback.disputed > feedback.helped,
            lesson.type != "guardrail" and not lesson.rules,
            -CONFIDENCES.index(lesson.confidence),
            feedback.disputed - feedback.helped,
            kinds.index(lesson.type),
        )

    newest = sorted(entries, key=lambda entry: (entry.lesson.created, entry.id), reverse=True)
    with Locator(library) as locator:
        items = [
            block_text.BlockEntry(entry.lesson, locator.of(entry), entry.origin == "draft")
            for entry in sorted(newest, key=rank)[:most]
        ]
    return sorted(
        items, key=lambda item: (item.draft, any(anchor.stale for anchor in item.anchors))
    )


def _claude_notice(repo: Repo, written: list[str]) -> tuple[str, ...]:
    agents, claude = (os.path.realpath(repo.path(name)) for name in _INSTRUCTIONS)
    apart = written == [agents] != [claude] and os.path.dirname(claude) == repo.root
    if apart and (text := text_if_readable(claude)) and not re.search(r"@(?:\./)?AGENTS\.md", text):
        return (
            "Claude Code reads CLAUDE.md instead of AGENTS.md. "
            "Add the line `@AGENTS.md` to it, or run `git reflect export CLAUDE.md`",
        )
    return ()
