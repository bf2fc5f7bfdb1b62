"""Ids, file names and digests."""

import re
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from reflectgit.base.errors import ReflectError
from reflectgit.base.text import one_line

# `hashlib` loads OpenSSL, which takes a quarter as long as starting Python. Every hook and recall
# digests a few short strings, so they use the interpreter's own hashes, as `random` does.
if TYPE_CHECKING:
    from hashlib import sha1, sha256
else:
    try:
        sha1 = __import__("_sha1").sha1
        sha256 = __import__("_sha2" if sys.version_info >= (3, 12) else "_sha256").sha256
    except ImportError:
        from hashlib import sha1, sha256

# Crockford's base 32: no letters that pass for digits.
_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
_ID_CHARS = 8
_SLUG_CHARS = 48
_Item = TypeVar("_Item")


def digest(data: bytes | str, digits: int = 16) -> str:
    raw = data.encode("utf-8", "backslashreplace") if isinstance(data, str) else data
    return sha256(raw).hexdigest()[:digits]


def blob_id(data: bytes, algorithm: str) -> str:
    """The id that git gives these bytes."""
    hashed = sha256 if algorithm == "sha256" else sha1
    return hashed(b"blob %d\0%b" % (len(data), data)).hexdigest()


def id_from(seed: bytes) -> str:
    return "".join(_ALPHABET[byte % 32] for byte in sha256(seed).digest()[:_ID_CHARS])


def id_of_text(text: str) -> str:
    """Make an id that is the same however the words are wrapped or capitalised."""
    return id_from(one_line(text.casefold()).encode("utf-8", "replace"))


def slug(title: str) -> str:
    """Spell a title in ASCII, so that every file system and forge spells the name alike."""
    import unicodedata

    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    joined = "-".join(re.findall(r"[a-z0-9]+", plain.replace("'", "")))
    if len(joined) > _SLUG_CHARS:
        joined = joined[: _SLUG_CHARS + 1].rpartition("-")[0] or joined[:_SLUG_CHARS]
    return joined or "lesson"


def file_name(title: str, id_: str) -> str:
    return f"{slug(title)}-{re.sub(r'[^A-Za-z0-9_-]+', '-', id_)[:64]}.md"


def find_by_prefix(
    items: Sequence[_Item], typed: str, id_of: Callable[[_Item], str], noun: str, command: str
) -> _Item:
    """Find the one item with this id, or with an id that starts so. `command` lists the ids."""
    wanted = typed.strip().lower()
    matches = [item for item in items if id_of(item).lower() == wanted]
    if wanted and not matches:
        matches = [item for item in items if id_of(item).lower().startswith(wanted)]
    if not matches:
        raise ReflectError(f"no {noun} has the id `{typed}`", f"See the ids with `{command}`")
    if len(matches) > 1:
        some = ", ".join(sorted(map(id_of, matches))[:5])
        raise ReflectError(f"`{typed}` is ambiguous: it fits {some}", "Type more of the id")
    return matches[0]
