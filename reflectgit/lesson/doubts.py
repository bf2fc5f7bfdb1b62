"""Find what a lesson's author may have meant otherwise than it is read."""

import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches

from reflectgit.base.errors import Problem
from reflectgit.base.text import without_fences
from reflectgit.base.values import key_name, shown, split_list
from reflectgit.lesson import lesson_file
from reflectgit.lesson.model import RULE_KINDS, Lesson, Rule
from reflectgit.store import markdown
from reflectgit.store.markdown import Document

# Names that people give a key, and that are not spelt like it.
_SYNONYMS = {"file": "anchors", "files": "anchors", "replaces": "supersedes"}
_LIKENESS = 0.8


def in_lesson(path: str, text: str, lesson: Lesson) -> list[Problem]:
    """List a warning for each doubt about `text`, from which `lesson` was read."""
    document = markdown.read(text)
    found = [
        *((document.first_line + line + 1, message) for line, message in document.fields.doubts),
        *_unread_keys(document),
        *_keys_in_body(document, text),
        *_odd_patterns(document, lesson),
    ]
    return [Problem(path, line, message, fault=False) for line, message in found]


def _unread_keys(document: Document) -> Iterator[tuple[int, str]]:
    read = lesson_file.keys_read(document.fields)
    for key, value in document.fields.items():
        if key in read or not value:
            continue
        typed, line = shown(document.fields.typed_keys[key]), document.line(key)
        parts = value if isinstance(value, list) else [value]
        inside = [
            kind for kind in RULE_KINDS for p in parts if isinstance(p, Mapping) and kind in p
        ]
        likeness = 0.5 if key.startswith(("forbid", "protect", "require")) else _LIKENESS
        word = _SYNONYMS.get(key, key)
        close = get_close_matches(
            word, [n for n in Lesson._fields if n[0] == word[:1]], 1, likeness
        )
        if inside:
            yield line, f"`{inside[0]}` is not read under {typed}. Start it at the margin"
        elif close == ["body"]:
            yield line, f"the key {typed} is not read. The body goes below the closing `---`"
        elif close:
            yield line, f"the key {typed} is not read. Did you mean `{close[0]}`?"


def _keys_in_body(document: Document, text: str) -> Iterator[tuple[int, str]]:
    keys = RULE_KINDS if document.first_line else (*RULE_KINDS, "id", "title", "tags", "anchors")
    front_lines = document.first_line + document.front.count("\n")
    for number, line in enumerate(without_fences(text).split("\n"), 1):
        typed = re.match(r"([a-z_-]+):", line)
        if number > front_lines and typed and key_name(typed[1]) in keys:
            message = f"`{typed[1]}` is outside the front matter, so it is not read"
            yield number, f"{message}. Keys go at the top, between two lines of `---`"
            return


def _odd_patterns(document: Document, lesson: Lesson) -> Iterator[tuple[int, str]]:
    for rule in lesson.rules:
        oddity = _oddity(rule, is_listed=isinstance(document.fields[rule.kind], list))
        if oddity and not any(f"{mark}{rule.pattern}{mark}" in document.front for mark in "\"'"):
            yield document.line(rule.kind), f"{rule.kind} has {shown(rule.pattern)}, {oddity}"


def _oddity(rule: Rule, *, is_listed: bool) -> str:
    if re.fullmatch(r"`[^`]+`|[“”„‘’].+[“”‘’]", rule.pattern):  # noqa: RUF001
        return "with its marks as part of it. Use straight quotes"
    if hidden := re.search("[\xa0\u200b\u202f\ufeff]", rule.pattern):
        return f"with the invisible character U+{ord(hidden[0]):04X}. Type it again"
    if rule.kind == "forbid" and not is_listed and split_list(rule.pattern, r",\s")[1:]:
        return "as one text. Write a list as [a, b], or put the text in quotes"
    if rule.kind in ("protect", "require_change") and split_list(rule.pattern, r"[,;|\s]")[1:]:
        return "as one path. Write a list as [a, b], or put the path in quotes"
    return ""
