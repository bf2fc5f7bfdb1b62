"""What the readers of all formats share: their files, their results, and other tools' values.

A value that cannot be read is left out, and the rest is kept.
"""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from reflectgit.base import MalformedError, MalformedFileError, clip, dates, globs, one_line, words
from reflectgit.base.json_text import parse_json
from reflectgit.base.limits import TITLE_CHARS
from reflectgit.base.values import key_name
from reflectgit.lesson import lesson_file, titles
from reflectgit.lesson.model import TYPES, Anchor, Lesson, LessonType
from reflectgit.safety import policy
from reflectgit.store import files, front_matter, markdown

Format = Literal[
    "instructions", "memory", "decisions", "mulch", "compound", "ainb", "kage", "markdown", "jsonl"
]

SCHEMA = "lesson.v1"  # of our JSON Lines
SKILL_KEY = "reflectgit-lesson"  # marks a skill that `export` wrote

TEXT_BYTES = 4 * 1024 * 1024
LINES_BYTES = 256 * 1024 * 1024

UNREADABLE = "unreadable"
EMPTY = "holds no lesson"
SUPERSEDED = "superseded"
OURS = "exported by reflectgit"
POINTER = "only points to another file"
UNKNOWN = "in no known format"

DATE_KEYS = ("created", "date", "timestamp", "created_at")
_FRONT = re.compile(r"(?s)\s*(---|\+\+\+)[ \t]*\n((?:.*?\n)??)\1[ \t]*(?:\n|\Z)")
_FIELD = r"(?m)^([\w-]+)[ \t]*[:=]((?:[ \t]*\[[ \t]*\n[^:]*\]|.*)(?:\n[ \t]*- .*)*)"
_COMMA = r",(?!(?:[^{}]|\{[^{}]*\})*\})"  # one between braces belongs to a glob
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


class Skip(NamedTuple):
    """Something left out, counted by `reason`. With a `detail`, it is the user's to put right."""

    where: str
    reason: str
    detail: str = ""


class Notice(NamedTuple):
    text: str


class Bookmark(NamedTuple):
    """How far an origin has read. It is saved once the drafts are, and never in a dry run."""

    save: Callable[[], None]


class Found(NamedTuple):
    """A lesson, and what its format says about it that a lesson has no field for."""

    lesson: Lesson
    where: str
    key: str = ""  # its id in its own store
    replaces: tuple[str, ...] = ()  # the keys of those that it supersedes
    amends: tuple[str, ...] = ()  # and of those that it supersedes in part
    withheld: str = ""  # why it is not to be drafted
    personal: bool = False
    front: str = ""  # front matter to keep, as YAML
    path: str = ""  # set for a lesson of ours, which is copied as it is: its path in the store
    context: str = ""  # the headings and lead-ins that its title starts with
    order: str = ""  # its words as an instruction that always holds, to read rules from
    touched: bool = False  # its anchors are all that a commit changed, whatever it is about

    def with_lesson(self, **fields: Any) -> "Found":
        """Replace some fields of its lesson."""
        return self._replace(lesson=self.lesson._replace(**fields))


Reading = Iterator[Found | Skip]


class SourceFile(NamedTuple):
    """One file. `name` goes into lessons, so unlike `shown` it says nothing of this machine."""

    file: str
    shown: str
    name: str
    format: Format | None = None
    inside: bool = False  # in this work tree, where `name` is its path
    personal: bool = False
    roots: tuple[str, ...] = ()  # the project's folders, for a file that covers other projects too

    def text(self) -> str:
        return files.read_text(self.file, TEXT_BYTES) or ""

    def at(self, line: int) -> str:
        return f"{self.shown}:{line}"

    def found(self, lesson: Lesson, line: int = 0) -> Found:
        source = f"{self.name}:{line}" if line else self.name
        where = self.at(line) if line else self.shown
        return Found(lesson._replace(source=source), where, personal=self.personal)

    def records(self) -> Iterator["Page | Skip"]:
        """Yield each object of a JSON Lines file as a page. A damaged line costs only itself."""
        data = files.read_bytes(self.file, LINES_BYTES) or b""
        if len(data) > LINES_BYTES or b"\0" in data[:4]:  # too large, or UTF-16
            data = files.decode(data, LINES_BYTES).encode()
        for number, line in enumerate(data.splitlines(), 1):
            try:
                if not (text := files.decode(line, LINES_BYTES).strip()):
                    continue
                if not isinstance(record := parse_json(text), dict):
                    raise MalformedFileError("is not a JSON object")
                yield Page(record, "", number)
            except MalformedError as error:
                yield Skip(self.at(number), UNREADABLE, str(error))


# An origin yields files to read, or else what it has read itself.
Results = Iterator[SourceFile | Found | Skip | Notice | Bookmark]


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
        fields = {key_name(key): _loosely(value) for key, value in re.findall(_FIELD, front[2])}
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
    """Read a list, or one text with commas."""
    items = value if isinstance(value, list) else re.split(_COMMA, text(value))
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


def found(source: SourceFile, page: Page, lesson: Lesson) -> Found:
    """Add the tags, date and status, which most tools' front matter gives in the same words."""
    in_name = re.search(r"\d{4}-\d\d-\d\d", os.path.basename(source.name))
    lesson = lesson._replace(
        tags=lesson.tags or tags(page.fields.get("tags")),
        created=day(*map(page.text, DATE_KEYS), in_name and in_name[0]),
    )
    why = SUPERSEDED if page.text("superseded_by") else withheld(page.text("status"))
    return source.found(lesson)._replace(withheld=why)


def title_of_file(source: SourceFile) -> str:
    stem = os.path.splitext(os.path.basename(source.name))[0]
    return re.sub(r"[-_]+", " ", stem).capitalize()
