"""Turn a file's bytes into text."""

from contextlib import suppress
from typing import NamedTuple

from reflectgit.base.errors import MalformedFileError


class Decoded(NamedTuple):
    text: str
    encoding: str


def decoded(data: bytes) -> Decoded:
    """Read UTF-8, UTF-16, UTF-32 or Windows-1252, less any byte-order mark."""
    is_wide = b"\0" in data[:2]
    if not is_wide:
        # Every hook reads some UTF-8, and importing the library costs a whole interpreter start.
        with suppress(UnicodeDecodeError):
            return Decoded(data.decode().lstrip("\ufeff"), "utf_8")
    from charset_normalizer import from_bytes

    # A short text reads as well in either byte order, so the zero byte decides which it has.
    unmarked = ("utf_16_le" if data[0] else "utf_16_be") if is_wide else "cp1252"
    allowed = ["utf_16", "utf_32", unmarked]
    best = from_bytes(data, cp_isolation=allowed, threshold=1e9, preemptive_behaviour=False).best()
    if best is None:
        raise MalformedFileError("is not text in UTF-8, UTF-16 or Windows-1252", "Save it as UTF-8")
    return Decoded(str(best).lstrip("\ufeff"), best.encoding)
