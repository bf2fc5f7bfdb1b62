"""The one writer: every write is atomic, and text is scanned for credentials first."""

import os
import re
import stat
from contextlib import suppress
from typing import NamedTuple, TypeVar

from reflectgit.base.errors import MalformedError
from reflectgit.base.limits import FILE_BYTES
from reflectgit.git.repo import Repo
from reflectgit.store import places

TEMPORARY = ".reflect-tmp-"

_Record = TypeVar("_Record", bound=NamedTuple)


def write_text(file: str, text: str, scratch: str = "") -> None:
    from reflectgit.safety.policy import refuse_credentials

    refuse_credentials(text, os.path.basename(file))
    write_bytes(file, text.encode("utf-8", "replace"), scratch=scratch)


def write_in_tree(repo: Repo, path: str, text: str) -> None:
    """The temporary file goes in the git folder, so a kill leaves nothing in the work tree."""
    write_text(places.in_tree(repo, path), text, scratch=places.local(repo))


def write_json(file: str, data: object) -> None:
    write_text(file, json_text(data))


def json_text(data: object) -> str:
    """JSON that is safe to print: characters that a terminal would obey are escaped."""
    import json

    return f"{escaped_json(json.dumps(data, indent=2, ensure_ascii=False))}\n"


def escaped_json(text: str) -> str:
    if text.isascii() and "\x7f" not in text:
        return text
    unsafe = "[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
    return re.sub(unsafe, lambda found: f"\\u{ord(found[0]):04x}", text)


def write_bytes(
    file: str, data: bytes, *, scratch: str = "", executable: bool = False, durable: bool = True
) -> None:
    """Replace a file whole, unscanned: for caches of scanned text, and other tools' files."""
    folder = os.path.dirname(file)
    os.makedirs(folder, exist_ok=True)
    if scratch:
        # It may be read-only or on another file system; the file's own folder is next.
        with suppress(OSError):
            os.makedirs(scratch, exist_ok=True)
            _replace(file, data, scratch, executable, durable)
            return
    try:
        _replace(file, data, folder, executable, durable)
    except OSError as error:
        raise OSError(error.errno, error.strerror, file) from None


def _replace(file: str, data: bytes, scratch: str, executable: bool, durable: bool) -> None:
    temporary = os.path.join(scratch, f"{TEMPORARY}{os.urandom(6).hex()}")
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    try:
        with open(os.open(temporary, flags, 0o777 if executable else 0o666), "wb") as opened:
            opened.write(data)
            opened.flush()
            if durable:
                os.fsync(opened.fileno())
        with suppress(FileNotFoundError):
            kept = stat.S_IMODE(os.stat(file).st_mode)
            os.chmod(temporary, kept | 0o111 if executable else kept)
        os.replace(temporary, file)
    finally:
        remove(temporary)


def append(file: str, lines: str) -> int:
    """Add to a private tally in one write, which others' cannot split. Returns its new size."""
    os.makedirs(os.path.dirname(file), exist_ok=True)
    with open(file, "ab", buffering=0) as opened:
        opened.write(lines.encode())
        return opened.tell()


def remove(file: str) -> None:
    with suppress(FileNotFoundError, NotADirectoryError):
        os.unlink(file)


def read_bytes(file: str, limit: int = FILE_BYTES) -> bytes | None:
    """Nothing if the file is missing. At most `limit + 1` bytes, enough to see an excess."""
    try:
        with open(file, "rb") as opened:
            size = os.fstat(opened.fileno()).st_size
            return opened.read(limit + 1 if size > limit or not size else -1)
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_text(file: str, limit: int = FILE_BYTES) -> str | None:
    data = read_bytes(file, limit)
    return None if data is None else decode(data, limit)


def read_state(file: str) -> dict[str, object]:
    """A JSON object of our own. One that is missing or damaged reads as empty."""
    try:
        if not (saved := read_bytes(file, 1 << 26)):
            return {}
        import json

        data = json.loads(saved)
    except (ValueError, OSError):
        return {}
    return data if isinstance(data, dict) else {}


def read_record(file: str, blank: _Record) -> _Record:
    """`blank` with the fields saved in a file of our own. One that is damaged gives `blank`."""
    fields = {
        key: tuple(value) if isinstance(value, list) else value
        for key, value in read_state(file).items()
        if key in blank._fields
    }
    fits = all(type(value) is type(getattr(blank, key)) for key, value in fields.items())
    return blank._replace(**fields) if fits else blank


def modified(file: str) -> float:
    """When a file last changed; 0 if it is missing."""
    try:
        return os.stat(file).st_mtime
    except FileNotFoundError:
        return 0.0


def names_in(folder: str) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except (FileNotFoundError, NotADirectoryError):
        return []


def decode(data: bytes, limit: int = FILE_BYTES) -> str:
    """Text however an editor saved it, with plain newlines."""
    if len(data) > limit:
        raise MalformedError(f"is larger than the limit of {limit // 1024:,} KiB", "Shorten it")
    try:
        text = data.decode(_encoding(data))
    except UnicodeDecodeError:
        text = data.decode("cp1252", "replace")
    if "\0" in text:
        raise MalformedError("is not text", "Save it as UTF-8")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _encoding(data: bytes) -> str:
    if data.startswith((b"\xff\xfe\0\0", b"\0\0\xfe\xff")):
        return "utf-32"
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return "utf-16"
    if b"\0" in data[:2]:
        return "utf-16-be" if data[0] == 0 else "utf-16-le"
    return "utf-8"
