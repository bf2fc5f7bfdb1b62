"""compound-engineering: `docs/solutions/<category>/*.md`, a solved problem in each."""

import os

from reflectgit.importing import fields
from reflectgit.importing.formats import markdown
from reflectgit.importing.model import Reading, Source
from reflectgit.lesson.model import Entity


def read(source: Source) -> Reading:
    page = fields.page(source.text())
    title, body = page.headed(markdown.title_of_file(source))
    get = page.fields.get
    labelled = [
        fields.labelled(key.replace("_", " ").capitalize(), get(key), body)
        for key in ("symptoms", "root_cause", "applies_when", "severity")
    ]
    folder = os.path.basename(os.path.dirname(source.file))
    category = folder if "/solutions/" in source.name and folder != "solutions" else ""
    lesson = fields.lesson(title, *labelled[:-1], body, labelled[-1])._replace(
        type=fields.type_of(page.text("problem_type")),
        tags=fields.tags(get("tags"), get("module"), category or get("problem_type")),
        entities=tuple(
            Entity(name, key) for key in ("module", "component") if (name := page.text(key))
        ),
    )
    yield markdown.found(source, page, lesson)
