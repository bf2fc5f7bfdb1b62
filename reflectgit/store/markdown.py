"""Markdown with front matter, through python-frontmatter: the one module that imports it."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import frontmatter
from frontmatter.default_handlers import YAMLHandler

from reflectgit.base.errors import MalformedError, MalformedFileError
from reflectgit.store import front_matter
from reflectgit.store.front_matter import Fields


class _Handler(YAMLHandler):
    FM_BOUNDARY = re.compile(r"^-{3,}[ \t]*$\n?", re.MULTILINE)

    def load(self, fm: str, **kwargs: object) -> Fields:
        return front_matter.load(fm)

    def export(self, metadata: dict[str, object], **kwargs: object) -> str:
        return front_matter.dump(metadata)


_HANDLER = _Handler()


class Document(NamedTuple):
    fields: Fields
    body: str
    first_line: int = 0  # the lines above the front matter's own, or 0 if there is none
    front: str = ""

    def line(self, key: str) -> int:
        return self.first_line + self.fields.lines.get(key, 0) + 1


def read(text: str) -> Document:
    refuse_conflict_markers(text)
    trimmed = text.lstrip()
    if trimmed.startswith("+++\n"):
        raise MalformedFileError(
            "has TOML front matter", "Write it as YAML, between lines of `---`"
        )
    if not _HANDLER.detect(trimmed):
        return Document(Fields(), tidy(text))
    first_line = text.count("\n", 0, len(text) - len(trimmed)) + 1
    try:
        front, body = _HANDLER.split(trimmed)
    except ValueError:
        raise MalformedError(
            "the front matter never ends", "Close it with a line of `---`", first_line
        ) from None
    front = re.sub(r"(?m)^(?=(?:\.\.\.|---)\s)", "# ", front)  # or what follows is another document
    try:
        return Document(_HANDLER.load(front), tidy(body), first_line, front)
    except MalformedError as error:
        error.line += first_line
        raise


def write(fields: Mapping[str, Any], body: str) -> str:
    """Render a document, leaving out the fields that have no value."""
    post = frontmatter.Post(tidy(body))
    post.metadata = {key: value for key, value in fields.items() if _has_value(value)}
    return f"{frontmatter.dumps(post, handler=_HANDLER)}\n"


def rewrite(text: str, updates: Mapping[str, Any], body: str | None = None) -> str:
    """Set or remove some fields. Every other line stays as it was typed."""
    document = read(text)
    starts = sorted(document.fields.lines.values())
    lines = document.front.split("\n")[:-1]
    if not starts or len(set(starts)) < len(starts) or lines[starts[0]][0] in " {":
        return write({**document.fields, **updates}, document.body if body is None else body)
    for key in sorted(updates, key=lambda key: -document.fields.lines.get(key, -1)):
        start = end = document.fields.lines.get(key, len(lines))
        if key in document.fields:
            end = next((later for later in starts if later > start), len(lines))
            while not lines[end - 1].strip() or lines[end - 1].startswith("#"):
                end -= 1
        value = updates[key]
        lines[start:end] = front_matter.dump({key: value}).split("\n") if _has_value(value) else []
    rest = _HANDLER.split(text.lstrip())[1] if body is None else f"\n{tidy(body)}\n"
    return "\n".join(["---", *lines, "---", rest])


def tidy(body: str) -> str:
    """Strip the blank lines at either end. The first line keeps its indent."""
    body = body.rstrip()
    return body[body.rfind("\n", 0, len(body) - len(body.lstrip())) + 1 :]


def refuse_conflict_markers(text: str) -> None:
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return
    fenced = False
    for number, line in enumerate(text.split("\n"), 1):
        if line.lstrip().startswith(("```", "~~~")):
            fenced = not fenced
        elif not fenced and re.match(r"(?:<{7}|>{7})(?: |$)", line):
            raise MalformedFileError(
                "has merge conflict markers",
                "Resolve the conflict; an example of one belongs in a code fence",
                number,
            )


def _has_value(value: object) -> bool:
    return value not in (None, "", (), [], {})
