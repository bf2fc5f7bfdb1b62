"""Kage: `.agent_memory/packets/*.md`, each with a hidden copy of itself that is dropped."""

import re

from reflectgit.importing import fields
from reflectgit.importing.formats import markdown
from reflectgit.importing.model import Reading, Source

_STATE = (
    r"(?ms)(?:^#+ Kage state\n(?:(?!^#|^```).)*)?"
    r"^(`{3,}+|~{3,}+)[^\n]*\bkage-state\b.*?(?:^\1[ \t]*$|\Z)"
)
_CITATIONS = r"(?m)^# Citations\n(?:\n|\[\d+\] .*\n?)*"


def read(source: Source) -> Reading:
    page = fields.page(source.text())
    page = page._replace(body=re.sub(_CITATIONS, "", re.sub(_STATE, "", page.body)))
    title, body = page.headed(markdown.title_of_file(source))
    # The opening quotation is the description again, which is the start of the text, cut short.
    quoted = re.match(r"> (.*)\n\n(?=\S)", body)
    if quoted and page.text("description").startswith(quoted[1].rstrip("… ")):
        body = body[quoted.end() :]
    anchors = fields.anchors_of(page.fields.get("x_kage_paths") or page.text("resource"))
    lesson = fields.lesson(title, body or page.text("description"))._replace(
        type=fields.type_of(page.text("x_kage_type", "type")),
        anchors=tuple(anchor for anchor in anchors if not anchor.path.startswith(".agent_memory/")),
    )
    found = markdown.found(source, page, lesson)
    is_diff = "diff-proposal" in found.lesson.tags
    withheld = fields.withheld(page.text("x_kage_status")) or found.withheld
    yield found._replace(
        withheld=withheld or ("a generated summary of a diff" if is_diff else ""),
        personal=found.personal or page.text("x_kage_scope") == "personal",
    )
