"""Other tools' front matter and values. What cannot be read is left out, and the rest is kept."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from reflectgit.base import dates, globs
from reflectgit.base.errors import MalformedError
from reflectgit.base.limits import TITLE_CHARS
from reflectgit.base.text import clip, one_line, words
from reflectgit.base.values import key_name
from reflectgit.lesson import lesson_file, titles
from reflectgit.lesson.model import TYPES, Anchor, Lesson, LessonType
from reflectgit.safety import policy
from reflectgit.store import front_matter, markdown

_FRONT = re.compile(r"(?s)\s*(---|\+\+\+)[ \t]*\n((?:.*?\n)??)\1[ \t]*(?:\n|\Z)")
_OTHER_TYPE_NAMES: dict[LessonType, str] = {
    "preference": "convention policy best_practice user style",
    "workflow": "guide runbook procedure howto how_to playbook",
    "decision": "adr rationale tooling_decision",
    "strategy": "pattern architecture_pattern design_pattern",
    "correction": "failure feedback bug_fix",
    "guardrail": "constraint",
}
_TYPES = {
    name: type_ for type_ in TYPES for name in (type_, *words(_OTHER_TYPE_NAMES.get(type_, "")))
}
_WITHHELD = {
    "supersed|superced|replaced|merged": "superseded",
    "archived": "archived",
    "deprecated|obsolete|retired|stale|reverted|reversed": "deprecated",
    "rejected|declined|withdrawn|abandoned": "rejected",
}


class Page(NamedTuple):
    fields: Mapping[str, Any]
    body: str
    first_line: int  # the file's line at which the body starts

    def text(self, *keys: str) -> str:
        """The text of the first of these fields that has any."""
        return next(filter(None, (text(self.fields.get(key)) for key in keys)), "")

    def headed(self, fallback: str = "") -> tuple[str, str]:
        """Its title, stated or else its heading, and its body without that heading."""
        body, title = markdown.tidy(self.body), self.text("title")
        if not title:
            titled = re.match(r"#\s|.+\n=+\n", body) or not fallback
            return lesson_file.split_heading(body) if titled and body else (fallback, body)
        first, _, rest = body.partition("\n")
        repeats = first.startswith("#") and first.strip("# ").casefold() == title.casefold()
        return title, markdown.tidy(rest) if repeats else body


def page(whole: str) -> Page:
    """Split off the front matter. Cursor's is not YAML, so lines are the fallback."""
    markdown.refuse_conflict_markers(whole)
    front = _FRONT.match(whole)
    if not front or (front[2].strip() and not re.search(r"(?m)^[\w\"' -]+[:=]", front[2])):
        return Page({}, whole, 1)
    fields: Mapping[str, Any]
    try:
        fields = front_matter.load(front[2])
    except MalformedError:
        lines = re.findall(
            r"(?m)^([\w-]+)[ \t]*[:=]((?:[ \t]*\[[ \t]*\n[^:]*\]|.*)(?:\n[ \t]*- .*)*)", front[2]
        )
        fields = {key_name(key): _loosely(value) for key, value in lines}
    return Page(fields, whole[front.end() :], front[0].count("\n") + 1)


def _loosely(value: str) -> str | list[str]:
    first, *items = re.split(r"\n[ \t]*- ", value)
    listed = re.fullmatch(r"(?s)\[(?:(.*)\](?:\s+#.*)?|([^\]]*))", first.strip())
    if listed and not items:
        items = texts(listed[1] or listed[2])
    if not items:
        return first.strip().strip("\"'")
    return [re.sub(r"\s+#\s.*", "", item).strip().strip("\"'") for item in items]


def text(value: object) -> str:
    if isinstance(value, list):
        return "; ".join(filter(None, map(text, value)))
    if isinstance(value, Mapping):
        return ", ".join(f"{key}: {item}" for key in value if (item := text(value[key])))
    return "" if value is None else str(value).strip()


def texts(value: object) -> list[str]:
    """Read a list, or one text with commas. A comma between braces belongs to a glob."""
    items = (
        value if isinstance(value, list) else re.split(r",(?!(?:[^{}]|\{[^{}]*\})*\})", text(value))
    )
    return list(filter(None, map(text, items)))


def tags(*values: object) -> tuple[str, ...]:
    typed = (tag for value in values for tag in texts(value))
    return lesson_file.read_tags("tags", [re.sub(r"[\s,;]+", "-", tag) for tag in typed])


def day(*values: object) -> str:
    for value in values:
        with suppress(MalformedError):
            return dates.read_date("date", text(value))
    return ""


def type_of(name: str) -> LessonType:
    return _TYPES.get(key_name(name), TYPES[0])


def withheld(status: str) -> str:
    """Why a record with this status is not to be drafted, if it is not."""
    for pattern, reason in _WITHHELD.items():
        if re.match(rf"(?i)\W*(?:{pattern})", status):
            return reason
    return ""


def anchors_of(*values: object) -> tuple[Anchor, ...]:
    """Read anchors, less globs for everything and paths outside the repository."""
    anchors = []
    for typed in (path for value in values for item in texts(value) for path in _paths(item)):
        with suppress(MalformedError):
            anchor = lesson_file.parse_anchor(typed.strip("\"'`"))
            if anchor.path.strip("*/.") and not re.match(r"!|~|\w+://|[A-Z]:\\", anchor.path):
                anchors.append(anchor._replace(path=lesson_file.tree_path(anchor.path)))
    return tuple(dict.fromkeys(anchors))


def _paths(typed: str) -> list[str]:
    """Keep a glob whole, braces and all, and spell out a choice of plain paths."""
    return [typed] if "*" in typed else globs.alternatives(typed)


def lesson(title: str, *paragraphs: str) -> Lesson:
    """Make a lesson. A title that is too long is cut, and kept whole in the body."""
    title, body = one_line(title), "\n\n".join(filter(None, map(markdown.tidy, paragraphs)))
    if len(title) > TITLE_CHARS // 2:
        # Half of a credential would no longer be recognised.
        title, body = clip(policy.redact(title), TITLE_CHARS // 4), f"{title}\n\n{body}".strip()
    return Lesson("", title, body)


def statement(prose: str, *paragraphs: str) -> Lesson:
    """Make a lesson of prose, headed by its first sentence."""
    first, _, rest = prose.strip().partition("\n\n")
    sentence, others = titles.first_sentence(one_line(first))
    return lesson(titles.plain(sentence), others, rest, *paragraphs)


def headed(bare: Lesson, context: Sequence[str]) -> Lesson:
    """Put before a title the headings that govern it."""
    whole = lesson(": ".join((*context, bare.title)), bare.body) if context else bare
    return bare._replace(title=whole.title, body=whole.body)


def briefly_titled(cut: Lesson) -> Lesson:
    """Replace a title that was cut short with its first clause, if that can stand alone."""
    sentence, _, rest = cut.body.partition("\n\n")
    start = cut.title.removesuffix("…")
    if start == cut.title or not sentence.startswith(start):
        return cut
    clause, others = titles.first_clause(sentence)
    if not others:
        return cut
    return cut._replace(title=clause, body=f"{others.rstrip('.')}.\n\n{rest}".strip())


def labelled(label: str, value: object, body: str = "") -> str:
    """A field as a paragraph, unless the body says it already."""
    content = text(value)
    return f"{label}: {content}" if content and content not in body else ""
