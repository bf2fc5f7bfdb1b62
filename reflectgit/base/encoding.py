"""Turn a file's bytes into text, and back without damage."""

from contextlib import suppress
from typing import NamedTuple

from reflectgit.base.errors import MalformedFileError

# Any bytes pass for it, so it is only ever a guess: they may be Cyrillic or Japanese.
GUESSED = "cp1252"


class Decoded(NamedTuple):
    text: str
    encoding: str


def decoded(data: bytes) -> Decoded:
    """Read UTF-8, UTF-16, UTF-32 or Windows-1252, less any byte-order mark.

    A byte that means nothing there is read as U+FFFD. Only `exactly` gives text that may be saved.
    """
    with suppress(MalformedFileError):
        return exactly(data)
    encoding = "utf_8" if _is_mostly_utf_8(data) else GUESSED
    return Decoded(data.decode(encoding, "replace").lstrip("\ufeff"), encoding)


def exactly(data: bytes) -> Decoded:
    """Read as `decoded` does, or refuse if a byte would be lost."""
    is_wide = b"\0" in data[:2]
    try:
        # Every hook reads some UTF-8, and importing the library costs a whole interpreter start.
        if not is_wide:
            return Decoded(data.decode().lstrip("\ufeff"), "utf_8")
        stray = 0
    except UnicodeDecodeError as error:
        stray = error.start
    from charset_normalizer import from_bytes

    # A short text reads as well in either byte order, so the zero byte decides which it has.
    unmarked = ("utf_16_le" if data[0] else "utf_16_be") if is_wide else GUESSED
    allowed = ["utf_16", "utf_32", unmarked]
    best = from_bytes(data, cp_isolation=allowed, threshold=1e9, preemptive_behaviour=False).best()
    if best is None or (best.encoding == GUESSED and _is_mostly_utf_8(data)):
        line = data.count(b"\n", 0, stray) + 1
        raise MalformedFileError(
            f"is not valid UTF-8: line {line} has the byte 0x{data[stray]:02X}",
            "Save it as UTF-8",
            line,
        )
    return Decoded(str(best).lstrip("\ufeff"), best.encoding)


def encoded(text: str, encoding: str) -> bytes:
    """Encode a file's new text, or refuse if its encoding lacks one of the characters."""
    try:
        return text.encode(encoding, "surrogateescape")
    except UnicodeEncodeError as error:
        lacking = f"U+{ord(text[error.start]):04X}"
        raise MalformedFileError(
            f"is not in UTF-8, so it cannot hold the character {lacking}", "Save it as UTF-8"
        ) from None


def saved_like(old: bytes, text: str) -> bytes:
    """Encode the text that replaces `old`, with its line ends. What was only guessed at stays."""
    before = exactly(old)
    text = text.replace("\n", "\r\n") if "\r\n" in before.text else text
    return encoded(text, GUESSED if before.encoding == GUESSED else "utf_8")


def _is_mostly_utf_8(data: bytes) -> bool:
    """Whether its well-formed characters outside ASCII are as many as its stray bytes."""
    text = data.decode(errors="ignore")
    well_formed = len(text) - len(text.encode("ascii", "ignore"))
    return well_formed >= max(1, len(data) - len(text.encode()))
