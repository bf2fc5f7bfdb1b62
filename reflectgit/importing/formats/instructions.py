"""The instruction files of Claude Code, Codex, Copilot, Gemini and Cursor."""

import posixpath
import re

from reflectgit.base.text import as_empty_lines, one_line
from reflectgit.importing import export_markers, fields, split_rules, wording
from reflectgit.importing.model import OURS, Found, Reading, Skip, Source
from reflectgit.lesson.model import Anchor

# Below the root, `agents.md` in lower case is a page of somebody's manual.
MAIN_FILES = (
    r"(?:^(?i:claude|agents?|gemini)|/(?:CLAUDE|AGENTS?|GEMINI))(?:\.local|\.override)?\.md$"
    r"|(?:^|/)(?:copilot-instructions\.md|\.cursorrules)$"
)
# What other memory tools write there is the manual of that tool.
_TOOL_BLOCKS = (
    r"(?s)<!-- (?:(?:mulch|seeds|canopy):start|KAGE_MEMORY_POLICY\w*) -->.*?"
    r"<!-- (?:(?:mulch|seeds|canopy):end|END_KAGE_MEMORY_POLICY\w*) -->"
)
_GLOB_KEYS = ("globs", "apply_to", "paths")
_ORDER = r"(?i)(?:^|: )(?:always|never|do not|don't|avoid|prefer|use|keep|no)\b|\b(?:must|should)\b"


def read(source: Source, *, of_lessons: bool = False) -> Reading:
    whole = source.text()
    text = export_markers.blanked(whole)
    if text != whole:
        yield Skip(source.shown, OURS)
    text, blocks = re.subn(_TOOL_BLOCKS, as_empty_lines, text)
    if blocks:
        yield Skip(source.shown, "another tool's own instructions")
    page = fields.page(text)
    body = page.body if source.name.lower().endswith((".md", ".mdc")) else _as_list(page.body)
    titled = not re.search(rf"{MAIN_FILES}|^MEMORY\.md", re.split("[ /]", source.name)[-1])
    anchors = _scope(source, page)
    condition = _condition(source, page)
    for result in split_rules.read(
        source, body, page.first_line, titled=titled, of_lessons=of_lessons, condition=condition
    ):
        if isinstance(result, Found):
            lesson = result.lesson._replace(anchors=anchors)
            if lesson.type == "fact" and re.search(_ORDER, lesson.title):
                lesson = lesson._replace(type="preference")
            result = result._replace(lesson=lesson)
        yield result


def _condition(source: Source, page: fields.Page) -> str:
    """Say when a file's rules apply, as far as its anchors do not."""
    if page.text("always_apply").lower() == "true":
        return ""
    globs = [glob for key in _GLOB_KEYS for glob in fields.texts(page.fields.get(key))]
    description = one_line(page.text("description"))
    if globs and not wording.has_condition(description):
        description = ""
    if not globs and not description and "always_apply" in page.fields:
        description = f"Only when the rule {posixpath.basename(source.name)} is asked for."
    excluded = ", ".join(f"`{glob[1:]}`" for glob in globs if glob.startswith("!"))
    return " ".join(filter(None, (description, excluded and f"Not for {excluded}.")))


def _scope(source: Source, page: fields.Page) -> tuple[Anchor, ...]:
    """The globs of Cursor, Copilot or Claude Code, or else the folder that the file governs."""
    folder = posixpath.dirname(source.name) if source.inside else ""
    folder = re.split(r"(?:^|/)\.(?:claude|cursor|github|gemini|codex|agents)(?:/|$)", folder)[0]
    if not re.search(rf"{MAIN_FILES}|/\.(?:claude|cursor)/", source.name):
        folder = ""
    globs = fields.anchors_of(*map(page.fields.get, _GLOB_KEYS))
    if not folder:
        return globs
    paths = (glob.path if "/" in glob.path else f"**/{glob.path}" for glob in globs)
    below = (path if path.startswith(f"{folder}/") else f"{folder}/{path}" for path in paths)
    return tuple(map(Anchor, below)) or (Anchor(f"{folder}/"),)


def _as_list(text: str) -> str:
    """Add bullets and headings to plain text that has a rule on each line."""
    if "```" in text:
        return text
    paragraphs = text.split("\n\n")
    for number, paragraph in enumerate(paragraphs):
        lines = [line for line in paragraph.split("\n") if line.strip()]
        if len(lines) > 1 and all(line[0].isupper() or line[0] == "#" for line in lines):
            if lines[0].istitle() and lines[0][-1].isalpha():
                paragraph = paragraph.replace(lines[0], f"## {lines[0]}", 1)
            paragraphs[number] = re.sub(r"(?m)^(?=[^#\s].*(?<!:)$)", "- ", paragraph)
    return "\n\n".join(paragraphs)
