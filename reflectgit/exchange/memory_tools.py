"""Read the memories of Claude Code, Codex and Gemini, and the stores of other memory tools."""

import os
import re
from collections.abc import Mapping
from typing import Any

from reflectgit.base import MalformedError, dates, values, words
from reflectgit.base.json_text import items, mapping
from reflectgit.exchange import instructions, outline, reading
from reflectgit.exchange.reading import POINTER, UNREADABLE, Found, Reading, Skip, SourceFile
from reflectgit.lesson import draft_files
from reflectgit.lesson.model import Entity, Relation
from reflectgit.store import files, front_matter, places

_MEMORY_INDEX_ENTRY = r"\s*(?:[-*+]\s+)?\**\[[^\]]*\]\(([^)#]+\.md)\)"
_CODEX_TASK_GROUP = r"(?m)^# Task Group\b"
_CODEX_BOOKKEEPING = r"(?i)rollout_summary_files|keywords"

# With no `--files`, mulch lists every file that was changed at the time.
_CHOSEN_FILES = 2
# A failure that is told as what was done, like "Put the schema in a file", would read as advice.
_DEED = r"(?:[A-Z][a-z]+(?:ed|ing)|Put|Set|Ran|Run|Made|Wrote|Left|Kept|Read|Use|Add|Call|Split) "
_MULCH_TITLES = ("title", "name")
_MULCH_PROSE = ("content", "description", "rationale", "summary", "statement", "text")
_MULCH_BOOKKEEPING = words("""
    id type classification tags supersedes relates_to files dir_anchors status owner outcomes
    outcome evidence date archive_reason
""")

AINB_SIDECAR = ".entities.yaml"

_KAGE_STATE = (
    r"(?ms)(?:^#+ Kage state\n(?:(?!^#|^```).)*)?"
    r"^(`{3,}+|~{3,}+)[^\n]*\bkage-state\b.*?(?:^\1[ \t]*$|\Z)"
)
_KAGE_CITATIONS = r"(?m)^# Citations\n(?:\n|\[\d+\] .*\n?)*"


def read_memory(source: SourceFile) -> Reading:
    """Read the notes that Claude Code, Codex or Gemini keeps for itself."""
    text = source.text()
    page = reading.page(text)
    if re.search(_CODEX_TASK_GROUP, text):
        results = _codex_task_groups(source, text)
    elif page.text("name", "description") or "metadata" in page.fields:
        results = _memory_topic(source, page)
    else:
        results = _memory_index(source, text)
    # Notes are undated, and a copy in a checkout is only as old as the checkout.
    written = "" if source.inside else dates.day(files.modified(source.file))
    for result in results:
        if isinstance(result, Found) and not result.lesson.created:
            result = result.with_lesson(created=written)
        yield result


def _memory_topic(source: SourceFile, page: reading.Page) -> Reading:
    """Read a file that holds one memory. Its `name` is as often a slug as a title."""
    page = page._replace(fields={**mapping(page.fields.get("metadata")), **page.fields})
    name, description = page.text("name"), page.text("description")
    if description:
        body = "" if page.body.strip() == description else page.body
        lesson = reading.statement(description, body)
    elif " " in name or page.body.lstrip().startswith("#"):
        lesson = reading.lesson(*page.headed(name))
    else:
        lesson = reading.statement(page.body)
    kind = page.text("type")
    lesson = lesson._replace(
        type=reading.type_of(kind),
        tags=reading.tags(page.fields.get("tags")),
        created=reading.day(page.text("created"), page.text("modified")),
        entities=(Entity(name, "topic"),) if name and name != lesson.title else (),
    )
    yield source.found(lesson)._replace(personal=source.personal or kind == "user")


def _memory_index(source: SourceFile, text: str) -> Reading:
    """Read an index, less the lines that only sum up a topic file."""
    lines, folder = text.split("\n"), os.path.dirname(source.file)
    entries = {
        source.at(number)
        for number, line in enumerate(lines, 1)
        if (link := re.match(_MEMORY_INDEX_ENTRY, line))
        and os.path.basename(link[1]) in files.names_in(folder)
    }
    for result in instructions.read(source, of_lessons=True):
        yield Skip(result.where, POINTER) if result.where in entries else result


def _codex_task_groups(source: SourceFile, text: str) -> Reading:
    """Read this project's groups from the one file that Codex keeps for all projects."""
    for head, group in outline.parts(text, 1):
        folders = re.findall(r"cwd=([^;,\s]+)", " ".join(re.findall(r"applies_to:.*", group)))
        ours = any(places.is_within(os.path.expanduser(path), source.roots) for path in folders)
        if source.roots and folders and not ours:
            yield Skip(source.at(head.line), "about another project")
            continue
        topic = head.text.partition(":")[2].strip()
        for part, notes in outline.parts(group, 2):
            if not part.text.startswith("Task ") and not re.match(_CODEX_BOOKKEEPING, part.text):
                notes = re.sub(r" ?\[Task \d+\]", "", notes)
                here = source._replace(personal=source.personal and not ours)
                line = head.line + part.line
                yield from instructions.split_page(here, f"## {topic}\n{notes}", line)


def read_mulch(source: SourceFile) -> Reading:
    """Read `.mulch/expertise/<domain>.jsonl`, where a union merge may leave older versions too."""
    latest: dict[str, tuple[str, Found]] = {}  # each with when it was recorded
    for record in source.records():
        if isinstance(record, Skip):
            yield record
            continue
        found = _mulch_lesson(source, record)
        version = record.text("recorded_at"), found
        if (key := found.key or found.where) in latest:
            (_, older), version = sorted((latest[key], version), key=lambda one: one[0])
            yield Skip(older.where, "an older version of a record")
        latest[key] = version
    yield from (found for _, found in latest.values())


def _mulch_lesson(source: SourceFile, page: reading.Page) -> Found:
    record, title, kind = page.fields, page.text(*_MULCH_TITLES), page.text("type")
    prose = [text for key in _MULCH_PROSE if (text := page.text(key))]
    # A custom type names its own fields.
    others = {
        key.replace("_", " ").capitalize(): text
        for key in record
        if key not in (*_MULCH_TITLES, *_MULCH_PROSE, *_MULCH_BOOKKEEPING)
        and not key.endswith("_at")
        if (text := page.text(key))
    }
    if not title and not prose and others:
        prose = [others.pop(next(iter(others)))]
    rest = [reading.labelled(label, text) for label, text in others.items()]
    if prose and " " not in title:  # a slug makes a poor title by itself
        lesson = reading.statement(": ".join(filter(None, (title, prose[0]))), *prose[1:], *rest)
    else:
        lesson = reading.lesson(title, *prose, *rest)
    if kind == "failure" and re.match(_DEED, lesson.title):
        marked = reading.headed(lesson, ["Mistake"])
        lesson = marked._replace(id=draft_files.id_of(lesson.text))
    evidence, listed = mapping(record.get("evidence")), reading.texts(record.get("files"))
    folders = [f"{folder.rstrip('/')}/" for folder in reading.texts(record.get("dir_anchors"))]
    domain = os.path.splitext(os.path.basename(source.file))[0]
    lesson = lesson._replace(
        type=reading.type_of(kind),
        tags=reading.tags([domain], record.get("tags")),
        created=reading.day(record.get("date"), record.get("recorded_at")),
        anchors=reading.anchors_of(listed, folders, evidence.get("file")),
    )
    archived = os.path.basename(os.path.dirname(source.file)) == "archive"
    return source.found(lesson, page.first_line)._replace(
        order=lesson.text if kind == "convention" else "",
        touched=len(listed) > (0 if evidence.get("commit") else _CHOSEN_FILES),
        key=_mulch_key(page.text("id")),
        replaces=tuple(map(_mulch_key, reading.texts(record.get("supersedes")))),
        withheld="archived" if archived else reading.withheld(page.text("status")),
    )


def _mulch_key(reference: str) -> str:
    """Make the key of a reference, which may start with its domain."""
    return reference and f"mulch {reference.rpartition(':')[2]}"


def read_ainb(source: SourceFile) -> Reading:
    """Read one of ainb's `~/.learnings/documents/*.md`, with the entities file beside it."""
    page = reading.page(source.text())
    insight = page.text("key_insight")
    title, body = page.headed(insight or reading.title_of_file(source))
    graph: Mapping[str, Any] = {}
    try:
        graph = _ainb_sidecar(source.file)
    except (MalformedError, OSError) as error:
        yield Skip(os.path.splitext(source.shown)[0] + AINB_SIDECAR, UNREADABLE, str(error))
    entities = (_texts(entity, "name", "type") for entity in items(graph.get("entities")))
    edges = (_texts(edge, "source", "type", "target") for edge in items(graph.get("relationships")))
    relations = (Relation(a, values.key_name(kind) or "relates_to", b) for a, kind, b in edges if b)
    is_new = insight != title and insight not in body
    lesson = reading.lesson(title, insight if is_new else "", body)._replace(
        tags=reading.tags(page.fields.get("tags"), page.fields.get("category")),
        confidence="verified" if page.text("confidence").lower() == "high" else "single-incident",
        entities=tuple(Entity(name, kind.lower()) for name, kind in entities if name),
        relations=tuple(relations),
    )
    yield reading.found(source, page, lesson)


def _ainb_sidecar(document: str) -> Mapping[str, Any]:
    for file in (os.path.splitext(document)[0] + AINB_SIDECAR, document + AINB_SIDECAR):
        if os.path.isfile(file) and not os.path.islink(file):
            return front_matter.load(files.read_text(file) or "")
    return {}


def _texts(record: Mapping[str, Any], *keys: str) -> list[str]:
    return [reading.text(record.get(key)) for key in keys]


def read_kage(source: SourceFile) -> Reading:
    """Read one of Kage's `.agent_memory/packets/*.md`, less its hidden copy of itself."""
    page = reading.page(source.text())
    page = page._replace(body=re.sub(_KAGE_CITATIONS, "", re.sub(_KAGE_STATE, "", page.body)))
    title, body = page.headed(reading.title_of_file(source))
    # The opening quotation is the description again, which is the start of the text, cut short.
    quoted = re.match(r"> (.*)\n\n(?=\S)", body)
    if quoted and page.text("description").startswith(quoted[1].rstrip("… ")):
        body = body[quoted.end() :]
    anchors = reading.anchors_of(page.fields.get("x_kage_paths") or page.text("resource"))
    lesson = reading.lesson(title, body or page.text("description"))._replace(
        type=reading.type_of(page.text("x_kage_type", "type")),
        anchors=tuple(anchor for anchor in anchors if not anchor.path.startswith(".agent_memory/")),
    )
    found = reading.found(source, page, lesson)
    is_diff = "diff-proposal" in found.lesson.tags
    withheld = reading.withheld(page.text("x_kage_status")) or found.withheld
    yield found._replace(
        withheld=withheld or ("a generated summary of a diff" if is_diff else ""),
        personal=found.personal or page.text("x_kage_scope") == "personal",
    )


def read_compound(source: SourceFile) -> Reading:
    """Read a solved problem in compound-engineering's `docs/solutions/<category>/*.md`."""
    page = reading.page(source.text())
    title, body = page.headed(reading.title_of_file(source))
    get = page.fields.get
    labelled = [
        reading.labelled(key.replace("_", " ").capitalize(), get(key), body)
        for key in ("symptoms", "root_cause", "applies_when", "severity")
    ]
    folder = os.path.basename(os.path.dirname(source.file))
    category = folder if "/solutions/" in source.name and folder != "solutions" else ""
    parts = {key: page.text(key) for key in ("module", "component")}
    lesson = reading.lesson(title, *labelled[:-1], body, labelled[-1])._replace(
        type=reading.type_of(page.text("problem_type")),
        tags=reading.tags(get("tags"), get("module"), category or get("problem_type")),
        entities=tuple(Entity(name, key) for key, name in parts.items() if name),
    )
    yield reading.found(source, page, lesson)
