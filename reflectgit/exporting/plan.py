"""Work out which format an export is in, and what it would write."""

import os
from collections.abc import Sequence
from typing import Literal, NamedTuple

from reflectgit.base.errors import UsageError
from reflectgit.exporting import block, jsonl, skills
from reflectgit.exporting.selection import Selection
from reflectgit.exporting.targets import Export
from reflectgit.lesson.library import Library

Format = Literal["block", "memory", "skill", "jsonl"]

_ENDINGS: dict[Format, tuple[str, ...]] = {
    "skill": ("skill.md",),
    "memory": ("memory.md",),
    "jsonl": (".jsonl", ".ndjson"),
    "block": (".md", ".mdc", ".markdown", ".txt", ".cursorrules"),
}


class Request(NamedTuple):
    format: Format
    file: str  # as typed: empty for the usual place, and `-` for standard output
    skills: Sequence[str]
    budget: int | None
    remove: bool
    check: bool
    dry_run: bool

    @property
    def is_printed(self) -> bool:
        return self.file == "-" or (self.format == "jsonl" and not self.file)

    def require_consistent(self) -> None:
        if self.skills and self.format != "skill":
            raise UsageError(f"--skill does not go with --format {self.format}")
        if (self.budget or self.remove) and self.format not in block.LAYOUTS:
            raise UsageError(
                f"--budget and --remove are for a block, not for the format {self.format}"
            )
        if (self.check or self.remove) and self.is_printed:
            raise UsageError("--check and --remove need a file, not standard output", "Give a FILE")


def format_of(file: str) -> Format:
    for name, endings in _ENDINGS.items():
        if file.lower().endswith(endings):
            return name
    if file in ("", "-"):
        return "block"
    raise UsageError(f"the name {file} does not say which format to write", "Add --format")


def plan(library: Library, selection: Selection, request: Request) -> Export:
    file = os.path.expanduser(request.file)
    if request.format == "skill":
        return skills.plan(library, selection, request.skills, file)
    if request.format == "jsonl":
        return jsonl.plan(library, selection, "" if request.is_printed else file)
    files = []
    if not request.is_printed:
        files = [file] if file else block.default_files(library.repo, request.format)
    if request.remove:
        return block.removal(library.repo, files)
    layout = block.LAYOUTS[request.format]
    return block.plan(
        library, selection, files, layout._replace(budget=request.budget or layout.budget)
    )
