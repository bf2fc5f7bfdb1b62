"""Read and write records as files, each named by a hash of its bytes as we wrote them."""

import json
import os
from collections.abc import Iterable

from reflectgit.base import Json, MalformedError, ids, limits
from reflectgit.base.json_text import escaped_json, json_text, mapping, parse_json
from reflectgit.base.layout import REFLECTIONS
from reflectgit.git import FileChange, Repo, objects
from reflectgit.records.model import Record
from reflectgit.safety.credentials import scrubbed
from reflectgit.store import files, places


def is_record(path: str) -> bool:
    return path.startswith(f"{REFLECTIONS}/") and path.endswith(".json")


def render(record: Record) -> str:
    return _compact(scrubbed(record.to_json()))


def _compact(data: Json) -> str:
    """Write one key to a line. Inner keys are sorted, so that a formatter cannot lose their order."""
    lines = (
        f"  {json.dumps(key)}: {json.dumps(value, ensure_ascii=False, sort_keys=True)}"
        for key, value in data.items()
    )
    return escaped_json("{\n" + ",\n".join(lines) + "\n}\n")


def is_unedited(path: str, text: str, keys: Iterable[str] = ()) -> bool:
    """Whether a record or event has the values that it was named for, however it is laid out now.

    `keys` gives the order in which they were written.
    """
    data = mapping(parse_json(text))
    data = {key: data[key] for key in (*keys, *data) if key in data}
    layouts = (text, _compact(data), json_text(data))
    return os.path.basename(path) in (f"{ids.digest(layout)}.json" for layout in layouts)


def hashed_path(folder: str, timestamp: str, text: str) -> str:
    """Name a file by its own bytes: a hash of the diff would make two branches' records collide."""
    return f"{folder}/{timestamp[:7]}/{ids.digest(text)}.json"


def as_file(record: Record) -> tuple[str, bytes]:
    """Return the path and the bytes with which a record is committed."""
    text = render(record)
    return hashed_path(REFLECTIONS, record.timestamp, text), text.encode()


def parse(data: bytes) -> Record:
    return Record.from_json(parse_json(files.decode(data)))


def read(source: str | bytes) -> Record | None:
    """Read a file or its bytes, or give `None` if missing or broken; `check` reports those."""
    try:
        return parse(source if isinstance(source, bytes) else files.read_bytes(source) or b"")
    except (MalformedError, OSError):
        return None


def on_disk(repo: Repo) -> dict[str, Record]:
    """Read the work tree's valid records, by path."""
    paths = places.files_under(repo, REFLECTIONS, ".json")
    return {path: record for path in paths if (record := read(repo.path(path)))}


def added_by(repo: Repo, changes: Iterable[FileChange]) -> dict[str, Record]:
    """Read the valid records that a diff adds, by path."""
    added = {c.path: c.blob for c in changes if c.status in "AR" and is_record(c.path)}
    contents = objects.read_files(repo, added, limits.FILE_BYTES)
    return {path: record for path in added if (record := read(contents.get(path, b"")))}
