"""Tell the formats apart, and read a file in its own."""

import os
import re
from collections.abc import Callable
from itertools import islice

from reflectgit.base.errors import MalformedError
from reflectgit.base.layout import MARKDOWN
from reflectgit.exchange import decisions, fields, instructions, memory_tools, plain_formats
from reflectgit.exchange.model import (
    EMPTY,
    UNKNOWN,
    UNREADABLE,
    Format,
    Found,
    Reading,
    Skip,
    SourceFile,
)

READERS: dict[Format, Callable[[SourceFile], Reading]] = {
    "instructions": instructions.read,
    "memory": memory_tools.read_memory,
    "decisions": decisions.read,
    "mulch": memory_tools.read_mulch,
    "compound": memory_tools.read_compound,
    "ainb": memory_tools.read_ainb,
    "kage": memory_tools.read_kage,
    "markdown": plain_formats.read_markdown,
    "jsonl": plain_formats.read_jsonl,
}
JSON_LINES = (".jsonl", ".ndjson", ".json")

_SNIFFED_RECORDS = 50
_PLACES: dict[Format, str] = {
    "markdown": r"\.reflect/lessons/.+\.md",
    "mulch": r"\.mulch/(?:expertise|archive)/.+\.jsonl",
    "kage": r"\.agent_memory/packets/.+\.md",
    "instructions": r"\.(?:claude|cursor)/rules/.+\.mdc?|[^/]+\.instructions\.md",
    "compound": r"docs/solutions/.+\.md",
    "ainb": r"\.learnings/documents/.+\.md",
    "decisions": r"(?:decisions|decision[-_]log)\.md"
    r"|(?:adrs?|decisions|decision[-_]records|architecture[-_]decisions)/.+\.md",
    "memory": r"\.(?:agents|claude|codex|gemini)/(?:.+/)?memor(?:y|ies)(?:/.+)?\.md|(?-i:MEMORY)\.md",
}
_STORES = ("decisions", "compound", "kage", "ainb", "instructions")
_SCAFFOLDING = (
    r"(?i)(?:readme|index|toc|(?:0+|x+|n+)?[-_. ]*template|(?:m?adr|decision)[-_. ]template.*)\.md"
)


def by_place(path: str) -> Format | None:
    """The format that a tool keeps at this path, if any does."""
    if re.search(instructions.MAIN_FILES, path):
        return "instructions"
    for name, pattern in _PLACES.items():
        if re.search(rf"(?i)(?:^|/)(?:{pattern})$", path):
            return name
    return None


def read(source: SourceFile) -> Reading:
    """Read a file in its format. What is wrong with it is a skip, and stops no other file."""
    results: list[Found | Skip]
    try:
        name = source.format or _by_content(source)
        if name in _STORES and re.fullmatch(_SCAFFOLDING, os.path.basename(source.file)):
            results = [Skip(source.shown, "an index or a template")]
        else:
            results = list(READERS[name](source)) if name else [Skip(source.shown, UNKNOWN)]
    except MalformedError as error:
        results = [Skip(source.shown, UNREADABLE, str(error))]
    except OSError as error:
        results = [Skip(source.shown, UNREADABLE, error.strerror or str(error))]
    for result in results or [Skip(source.shown, EMPTY)]:
        is_blank = isinstance(result, Found) and not result.lesson.title
        yield Skip(result.where, EMPTY) if is_blank else result


def _by_content(source: SourceFile) -> Format | None:
    name = source.file.lower()
    if name.endswith(JSON_LINES):
        return _of_records(source)
    if name.endswith(".mdc"):
        return "instructions"
    if not name.endswith(MARKDOWN):
        return None
    page = fields.page(source.text())
    keys, folder = page.fields.keys(), os.path.dirname(source.file)
    headings = {text.lower() for text in re.findall(r"(?m)^#+ (\w+(?: [Oo]utcome)?)", page.body)}
    signs: dict[Format, object] = {
        "markdown": "id" in keys and "confidence" in keys and "key_insight" not in keys,
        "kage": any(key.startswith("x_kage") for key in keys) or "kage-state" in page.body,
        "ainb": "key_insight" in keys
        or os.path.isfile(source.file[:-3] + memory_tools.AINB_SIDECAR),
        "compound": keys & {"problem_type", "root_cause"},
        "instructions": keys & {"globs", "always_apply", "apply_to"},
        "decisions": {"context", "decision"} <= headings or "decision outcome" in headings,
        "memory": os.path.isfile(os.path.join(folder, "MEMORY.md"))
        or keys >= {"name", "description", "type"},
    }
    return next((name for name, shows in signs.items() if shows), "markdown")


def _of_records(source: SourceFile) -> Format | None:
    first = list(islice(source.records(), _SNIFFED_RECORDS))
    for keys in (record.fields.keys() for record in first if not isinstance(record, Skip)):
        if keys >= {"title", "body"} or keys >= {"title", "schema"}:
            return "jsonl"
        if "type" in keys and keys & {"classification", "recorded_at", "rationale", "resolution"}:
            return "mulch"
    return None if first else "jsonl"
