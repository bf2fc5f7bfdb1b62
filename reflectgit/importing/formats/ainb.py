"""ainb reflect: `~/.learnings/documents/*.md`, with an `.entities.yaml` beside each."""

import os
from collections.abc import Mapping
from typing import Any

from reflectgit.base.errors import MalformedError
from reflectgit.base.values import key_name
from reflectgit.clients.tool_calls import items
from reflectgit.importing import fields
from reflectgit.importing.formats import markdown
from reflectgit.importing.model import UNREADABLE, Reading, Skip, Source
from reflectgit.lesson.model import Entity, Relation
from reflectgit.store import files, front_matter

SIDECAR = ".entities.yaml"


def read(source: Source) -> Reading:
    page = fields.page(source.text())
    insight = page.text("key_insight")
    title, body = page.headed(insight or markdown.title_of_file(source))
    graph: Mapping[str, Any] = {}
    try:
        graph = _sidecar(source.file)
    except (MalformedError, OSError) as error:
        yield Skip(os.path.splitext(source.shown)[0] + SIDECAR, UNREADABLE, str(error))
    entities = (_texts(entity, "name", "type") for entity in items(graph.get("entities")))
    relations = (_texts(e, "source", "type", "target") for e in items(graph.get("relationships")))
    is_new = insight != title and insight not in body
    lesson = fields.lesson(title, insight if is_new else "", body)._replace(
        tags=fields.tags(page.fields.get("tags"), page.fields.get("category")),
        confidence="verified" if page.text("confidence").lower() == "high" else "single-incident",
        entities=tuple(Entity(name, kind.lower()) for name, kind in entities if name),
        relations=tuple(
            Relation(start, key_name(kind) or "relates_to", end)
            for start, kind, end in relations
            if end
        ),
    )
    yield markdown.found(source, page, lesson)


def _sidecar(document: str) -> Mapping[str, Any]:
    for file in (os.path.splitext(document)[0] + SIDECAR, document + SIDECAR):
        if os.path.isfile(file) and not os.path.islink(file):
            return front_matter.load(files.read_text(file) or "")
    return {}


def _texts(record: Mapping[str, Any], *keys: str) -> list[str]:
    return [fields.text(record.get(key)) for key in keys]
