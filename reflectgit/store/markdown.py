"""Markdown with front matter, through python-frontmatter: the one module that imports it."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import frontmatter
from frontmatter.default_handlers import YAMLHandler

from reflectgit.base import MalformedError, MalformedFileError
from reflectgit.base.text import without_fences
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
    front = _one_document(front)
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
    """Set or remove some fields. Every other line stays as it was typed, and so do comments."""
    document = read(text)
    fields = document.fields
    if not document.first_line:
        return write(updates, document.body if body is None else body)
    starts = sorted(fields.lines.values())
    lines = document.front.split("\n")[:-1]
    if len(set(starts)) < len(starts) or any(line.lstrip()[:1] == "{" for line in lines[:1]):
        kept = {fields.typed_keys[key]: fields[key] for key in fields if key not in updates}
        lines = [*fields.comments.values(), *_field_lines({**kept, **updates}, "")]
    else:
        _replace_lines(lines, fields, updates)
    rest = _HANDLER.split(text.lstrip())[1] if body is None else f"\n{tidy(body)}\n"
    _require_kept(fields, "\n".join([*lines, ""]), updates)
    return "\n".join(["---", *lines, "---", rest])


def _replace_lines(lines: list[str], fields: Fields, updates: Mapping[str, Any]) -> None:
    starts = sorted(line for line in fields.lines.values() if line < len(lines))
    first = lines[starts[0]] if starts else ""
    indent = first[: len(first) - len(first.lstrip(" "))]
    for key in sorted(updates, key=lambda key: -fields.lines.get(key, -1)):
        start = end = fields.lines.get(key, len(lines))
        if key in fields:
            end = next((later for later in starts if later > start), len(lines))
            while end > start + 1 and lines[end - 1].rstrip()[:1] in ("", "#"):
                end -= 1
        comments = [
            indent + fields.comments[at] for at in range(start, end) if at in fields.comments
        ]
        lines[start:end] = [*comments, *_field_lines({key: updates[key]}, indent)]


def _field_lines(fields: Mapping[str, Any], indent: str) -> list[str]:
    text = front_matter.dump({key: value for key, value in fields.items() if _has_value(value)})
    return [indent + line for line in text.split("\n") if line]


def _require_kept(before: Fields, front: str, updates: Mapping[str, Any]) -> None:
    """Refuse a rewrite that would change a field which it was not meant to."""
    with suppress(MalformedError):
        after = _HANDLER.load(_one_document(front))
        is_kept = all(
            (after.get(k) or "") == (v or "") for k, v in before.items() if k not in updates
        )
        if is_kept and all(key in after for key, value in updates.items() if _has_value(value)):
            return
    raise MalformedError(
        f"`{'`, `'.join(updates)}` cannot be set without damage to the rest of the front matter",
        "Write it as plain `key: value` lines with no aliases, or make the change by hand",
    )


def _one_document(front: str) -> str:
    """Comment out the marks after which YAML would start another document."""
    return re.sub(r"(?m)^(?=(?:\.\.\.|---)\s)", "# ", front)


def tidy(body: str) -> str:
    """Strip the blank lines at either end. The first line keeps its indent."""
    body = body.rstrip()
    return body[body.rfind("\n", 0, len(body) - len(body.lstrip())) + 1 :]


def refuse_conflict_markers(text: str) -> None:
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return
    for number, line in enumerate(without_fences(text).split("\n"), 1):
        if re.match(r"(?:<{7}|>{7})(?: |$)", line):
            raise MalformedFileError(
                "has merge conflict markers",
                "Resolve the conflict; an example of one belongs in a code fence",
                number,
            )


def _has_value(value: object) -> bool:
    return value not in (None, "", (), [], {})
