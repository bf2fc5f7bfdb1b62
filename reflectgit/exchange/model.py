"""What an importer is given, and what it gives back."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from reflectgit.base.errors import MalformedError, MalformedFileError
from reflectgit.base.json_text import Json, parse_json
from reflectgit.lesson.model import Lesson
from reflectgit.store import files

Format = Literal[
    "instructions", "memory", "decisions", "mulch", "compound", "ainb", "kage", "markdown", "jsonl"
]

SCHEMA = "lesson.v1"  # of our JSON Lines
SKILL_KEY = "reflectgit-lesson"  # marks a skill that `export` wrote

HISTORY_LESSONS = 50
TEXT_BYTES = 4 * 1024 * 1024
LINES_BYTES = 256 * 1024 * 1024

UNREADABLE = "unreadable"
EMPTY = "holds no lesson"
SUPERSEDED = "superseded"
OURS = "exported by reflectgit"
POINTER = "only points to another file"
UNKNOWN = "in no known format"


class ImportRequest(NamedTuple):
    paths: Sequence[str] = ()
    origins: Sequence[str] = ()
    limit: int = HISTORY_LESSONS
    dry_run: bool = False
    again: bool = False
    allow_personal: bool = False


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


class JsonLine(NamedTuple):
    line: int
    fields: Json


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

    def records(self) -> Iterator[JsonLine | Skip]:
        """Yield the objects of a JSON Lines file. A damaged line costs only itself."""
        data = files.read_bytes(self.file, LINES_BYTES) or b""
        if len(data) > LINES_BYTES or b"\0" in data[:4]:  # too large, or UTF-16
            data = files.decode(data, LINES_BYTES).encode()
        for number, line in enumerate(data.splitlines(), 1):
            try:
                if not (text := files.decode(line, LINES_BYTES).strip()):
                    continue
                if not isinstance(record := parse_json(text), dict):
                    raise MalformedFileError("is not a JSON object")
                yield JsonLine(number, record)
            except MalformedError as error:
                yield Skip(self.at(number), UNREADABLE, str(error))


# An origin yields files to read, or else what it has read itself.
Results = Iterator[SourceFile | Found | Skip | Notice | Bookmark]
